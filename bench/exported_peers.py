"""Each engine on an exported model, as a function from named inputs to the one output.

A peer is told the shapes of `example` wherever that can make it faster.
"""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

import peers
from exported import Feed

Call = Callable[[Feed], Any]


def litert(path: Path, threads: int, example: Feed) -> Call:
    from ai_edge_litert.interpreter import Interpreter

    interpreter = Interpreter(model_path=str(path), num_threads=threads)
    details = interpreter.get_signature_runner().get_input_details()
    sources = {name: details[name]["index"] for name in example}
    for name, index in sources.items():
        interpreter.resize_tensor_input(index, example[name].shape)
    interpreter.allocate_tensors()
    result = interpreter.get_output_details()[0]["index"]

    def call(feed: Feed) -> Any:
        for name, index in sources.items():
            interpreter.set_tensor(index, feed[name])
        interpreter.invoke()
        return interpreter.get_tensor(result)

    return call


def onnx_runtime(path: Path, threads: int, example: Feed) -> Call:
    import onnx

    declared = onnx.load(path).graph.input
    dtypes = {
        x.name: onnx.helper.tensor_dtype_to_np_dtype(x.type.tensor_type.elem_type) for x in declared
    }
    sizes = {
        dim.dim_param: size
        for x in declared
        for dim, size in zip(x.type.tensor_type.shape.dim, example[x.name].shape, strict=True)
        if dim.dim_param
    }
    session = peers.onnx_session(path, threads, sizes)
    return lambda feed: session.run(
        None, {name: feed[name].astype(dtype, copy=False) for name, dtype in dtypes.items()}
    )[0]


def openvino(path: Path, threads: int, example: Feed) -> Call:
    core = peers.openvino_core()
    model = core.read_model(str(path))
    # A .tflite file calls its inputs serving_default_NAME:0.
    names = [
        next(name for name in example if any(name in alias for alias in port.names))
        for port in model.inputs
    ]
    model.reshape({i: list(example[name].shape) for i, name in enumerate(names)})
    request = peers.openvino_request(core, model, threads)
    sources = {name: request.get_input_tensor(i).data for i, name in enumerate(names)}

    def call(feed: Feed) -> Any:
        for name, source in sources.items():
            source[...] = feed[name]
        request.infer(share_outputs=True)
        return request.get_output_tensor(0).data.copy()

    return call


def tensorflow(path: Path) -> Call:
    """Its thread count is the process's."""
    import tensorflow as tf

    loaded = tf.saved_model.load(str(path))

    def call(feed: Feed) -> Any:
        inputs = {name: tf.constant(x) for name, x in feed.items()}
        (output,) = loaded.signatures["serving_default"](**inputs).values()
        return output.numpy()

    return call
