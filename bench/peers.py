"""Each engine, set up as a careful user would, as a function from one input to its first output."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from workloads import Array

Call = Callable[[Array], Any]


def for_peer(x: Array) -> Array:
    """The peers take no float64, so their callers pay for this."""
    return x.astype(np.float32) if x.dtype == np.float64 else x


def _converting(call: Call, example: Array) -> Call:
    return (lambda x: call(x.astype(np.float32))) if example.dtype == np.float64 else call


def vivace_predict(path: Path, threads: int) -> Callable[[Any], Any]:
    import vivace

    return vivace.load(path, threads=threads).predict


def litert(path: Path, threads: int, example: Array) -> Call:
    from ai_edge_litert.interpreter import Interpreter

    interpreter = Interpreter(model_path=str(path), num_threads=threads)
    interpreter.allocate_tensors()
    source = interpreter.get_input_details()[0]["index"]
    result = interpreter.get_output_details()[0]["index"]
    put, invoke, get = interpreter.set_tensor, interpreter.invoke, interpreter.get_tensor
    # Its fused LSTM would otherwise carry its state from one call to the next.
    has_state = b"UNIDIRECTIONAL_SEQUENCE_LSTM" in repr(interpreter._get_ops_details()).encode()
    narrows = example.dtype == np.float64

    def call(x: Array) -> Any:
        if has_state:
            interpreter.reset_all_variables()
        put(source, x.astype(np.float32) if narrows else x)
        invoke()
        return get(result)

    return call


def onnx_session(path: Path, threads: int, sizes: Mapping[str, int]) -> Any:
    """`sizes` fixes those of the model's sizes that have names."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    for name, size in sizes.items():
        options.add_free_dimension_override_by_name(name, size)
    return onnxruntime.InferenceSession(str(path), options, ["CPUExecutionProvider"])


def onnx_runtime(path: Path, threads: int, example: Array) -> Call:
    session = onnx_session(path, threads, {})
    name, outputs = session.get_inputs()[0].name, [session.get_outputs()[0].name]
    return _converting(lambda x: session.run(outputs, {name: x})[0], example)


def openvino_core() -> Any:
    import sys

    # Without this module, OpenVINO falls back on a stub and reports nothing of its use.
    sys.modules.setdefault("openvino_telemetry", None)  # type: ignore[arg-type]
    import openvino

    return openvino.Core()


def openvino_request(core: Any, model: Any, threads: int) -> Any:
    settings = {
        "INFERENCE_PRECISION_HINT": "f32",
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_NUM_THREADS": threads,
        "ENABLE_CPU_PINNING": False,
    }
    return core.compile_model(model, "CPU", settings).create_infer_request()


def openvino(path: Path, threads: int, example: Array) -> Call:
    request = openvino_request(openvino_core(), str(path), threads)
    source = request.get_input_tensor(0).data

    def call(x: Array) -> Any:
        source[...] = x
        request.infer(share_outputs=True)
        return request.get_output_tensor(0).data.copy()

    return call


def keras_predict(model: Any) -> Call:
    return lambda x: model.predict(x, batch_size=len(x), verbose=0)


def tf_function(model: Any, example: Array) -> Call:
    import tensorflow as tf

    spec = tf.TensorSpec(example.shape, model.inputs[0].dtype)
    function = tf.function(lambda x: model(x, training=False)).get_concrete_function(spec)
    return _converting(lambda x: function(tf.constant(x)).numpy(), example)


def numpy_by_hand(model: Any) -> Call | None:
    """The arithmetic written out, for a model of relu layers under a linear one."""
    if any(type(layer).__name__ != "Dense" for layer in model.layers):
        return None
    *hidden, last = model.layers
    if last.activation.__name__ != "linear":
        return None
    weights = [layer.get_weights() for layer in hidden]
    last_kernel, last_bias = last.get_weights()

    def call(x: Array) -> Any:
        for kernel, bias in weights:
            x = np.maximum(x.dot(kernel) + bias, 0)
        return x.dot(last_kernel) + last_bias

    return call
