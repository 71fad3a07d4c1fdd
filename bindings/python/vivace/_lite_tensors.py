"""The tensors of `vivace.lite`, described and checked in TensorFlow Lite's words."""

from __future__ import annotations

from typing import Any

import numpy as np

from vivace import _core

_STAND_INS = {"STRING": np.bytes_, "INT4": np.int8, "INT2": np.int8, "UINT4": np.uint8}


def _scalar_type(name: str) -> Any:
    """Return NumPy's scalar class for one of the file's types, or ``object_`` if it has none."""
    return _STAND_INS.get(name) or np.sctypeDict.get(name.lower(), np.object_)


def _int32s(numbers: Any) -> Any:
    return np.array(numbers, np.int64).astype(np.int32)


def _sparsity(fields: tuple[Any, ...] | None) -> dict[str, Any]:
    if fields is None:
        return {}
    order, block_map, levels = fields
    return {
        "traversal_order": _int32s(order),
        **({"block_map": _int32s(block_map)} if block_map else {}),
        "dim_metadata": [
            {"format": 1, "array_segments": _int32s(segments), "array_indices": _int32s(indices)}
            if compressed
            else {"format": 0, "dense_size": size}
            for compressed, size, segments, indices in levels
        ],
    }


def details(lite: _core.Lite, subgraph: int, index: int) -> dict[str, Any]:
    """Describe a tensor as ``get_input_details`` does."""
    fields = lite.describe(subgraph, index)
    name, kind, shape, signature, scales, zero_points, axis, block_size, sparsity = fields
    return {
        "name": name,
        "index": index,
        "shape": _int32s(shape),
        "shape_signature": _int32s(signature),
        "dtype": _scalar_type(kind),
        "quantization": (scales[0], zero_points[0]) if len(scales) == 1 else (0.0, 0),
        "quantization_parameters": {
            "scales": np.array(scales, np.float32),
            "zero_points": _int32s(zero_points),
            "quantized_dimension": axis,
            "block_size": block_size,
        },
        "sparsity_parameters": _sparsity(sparsity),
    }


def get(lite: _core.Lite, subgraph: int, index: int, copy: bool = True) -> Any:
    """Return a tensor's value. One number with no axes comes as a NumPy scalar."""
    array = lite.get(subgraph, index, copy)
    return array if array.ndim or array.dtype == object else array[()]


def convert_and_set(lite: _core.Lite, subgraph: int, index: int, value: Any) -> None:
    """Set a tensor to a value that ``Lite.set`` did not take as it was, or say why not."""
    name, kind, shape, *_ = lite.describe(subgraph, index)
    array = np.asarray(value)
    given = "STRING" if array.dtype.kind in "OSU" else array.dtype.name.upper()
    if given != kind:
        fault = f"Got value of type {given} but expected type {kind} for input {index}"
        raise ValueError(f"Cannot set tensor: {fault}, name: {name} ")
    mismatch = "Cannot set tensor: Dimension mismatch. Got {} but expected {} for {}input {}."
    if array.ndim != len(shape):
        raise ValueError(mismatch.format(array.ndim, len(shape), "", index))
    for axis, (size, expected) in enumerate(zip(array.shape, shape)):
        if size != expected:
            raise ValueError(mismatch.format(size, expected, f"dimension {axis} of ", index))
    if kind == "STRING":
        lite.set_strings(subgraph, index, np.array(array, object, order="C"))
    elif not lite.set(subgraph, index, np.array(array, array.dtype.name, order="C")):
        raise ValueError(
            "Cannot set tensor: Tensor is unallocated. Try calling allocate_tensors() first"
        )
