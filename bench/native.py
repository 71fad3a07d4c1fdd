"""Contenders whose calls are made and timed in C++, by native.cc."""

from __future__ import annotations

import ctypes
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from peers import for_peer
from timing import Contender
from workloads import Array


class Request(ctypes.Structure):
    _fields_ = (
        ("model", ctypes.c_char_p),
        ("dtype", ctypes.c_char_p),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("rank", ctypes.c_int),
        ("threads", ctypes.c_int),
        ("output_bytes", ctypes.c_size_t),
        ("library", ctypes.c_char_p),
        ("input_name", ctypes.c_char_p),
        ("output_name", ctypes.c_char_p),
    )


def _onnx_runtime_fields(model: Path) -> list[bytes]:
    import onnx
    import onnxruntime

    (library,) = (Path(onnxruntime.__file__).parent / "capi").glob("libonnxruntime.so*")
    graph = onnx.load(model).graph
    return [bytes(library), graph.input[0].name.encode(), graph.output[0].name.encode()]


def contender(library: Path, model: Path, threads: int, x: Array, y: Array) -> Contender:
    """Open a model, for inputs like `x` and outputs like `y`: in ONNX Runtime if it is .onnx."""
    native = ctypes.CDLL(str(library))
    native.bench_open.restype = ctypes.c_void_p
    native.bench_run.restype = ctypes.c_double
    peer = model.suffix == ".onnx"
    request = Request(
        bytes(model),
        for_peer(x).dtype.name.encode(),
        (ctypes.c_int64 * x.ndim)(*x.shape),
        x.ndim,
        threads,
        y.nbytes,
        *(_onnx_runtime_fields(model) if peer else ()),
    )
    handle = ctypes.c_void_p(native.bench_open(ctypes.byref(request)))
    if not handle:
        raise RuntimeError(f"cannot open {model}")
    output = np.empty_like(y)

    def time(inputs: Sequence[Array]) -> float:
        # A C++ program would hold its numbers in the model's own type.
        held = {id(x): for_peer(x) for x in inputs}
        pointers = (ctypes.c_void_p * len(inputs))(*(held[id(x)].ctypes.data for x in inputs))
        count = ctypes.c_int64(len(inputs))
        return float(native.bench_run(handle, pointers, count, ctypes.c_void_p(output.ctypes.data)))

    def call(x: Array) -> Array:
        time([x])
        return output.copy()

    return Contender("ONNX Runtime" if peer else "vivace", call, time)
