"""Write a model as ONNX, in the form that ONNX Runtime runs fastest.

A chain of embedding, recurrent and dense layers is written directly, to be sure of the fused LSTM,
GRU and Gemm operators. Any other model goes through tf2onnx.
"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

OPSET = 17
# The place in Keras's order of each gate in ONNX's.
GATES = {"LSTM": [0, 3, 1, 2], "GRU": [0, 1, 2]}
ACTIVATIONS = {"relu": "Relu", "sigmoid": "Sigmoid"}


class Chain:
    """ONNX nodes, each fed by the one before it and by constants."""

    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self.last = "x"

    def constant(self, value: Any) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(value), f"c{len(self.constants)}"))
        return str(self.constants[-1].name)

    def add(self, op: str, inputs: list[str], skipped_outputs: int = 0, **attributes: Any) -> None:
        self.last = f"v{len(self.nodes)}"
        outputs = [""] * skipped_outputs + [self.last]
        self.nodes.append(helper.make_node(op, inputs, outputs, **attributes))


def add_recurrent(chain: Chain, directions: list[Any]) -> None:
    kind, units = type(directions[0]).__name__, directions[0].units

    def reorder(weights: Any) -> Any:
        gates = np.split(weights, len(GATES[kind]), axis=-1)
        return np.concatenate([gates[i] for i in GATES[kind]], axis=-1)

    kernel, recurrent, bias = (
        np.stack([reorder(layer.get_weights()[i]) for layer in directions]) for i in range(3)
    )
    bias = np.concatenate([bias, 0 * bias], 1) if kind == "LSTM" else bias.reshape(len(bias), -1)
    weights = [chain.constant(w) for w in (kernel.swapaxes(1, 2), recurrent.swapaxes(1, 2), bias)]
    options: dict[str, Any] = {"linear_before_reset": 1} if kind == "GRU" else {}
    direction = "bidirectional" if len(directions) == 2 else "forward"
    chain.add("Transpose", [chain.last], perm=[1, 0, 2])
    chain.add(kind, [chain.last, *weights], 1, hidden_size=units, direction=direction, **options)
    chain.add("Transpose", [chain.last], perm=[1, 0, 2])
    chain.add("Flatten", [chain.last])


def as_chain(model: Any) -> Chain | None:
    chain = Chain()
    for layer in model.layers:
        kind = type(layer).__name__
        if kind == "Embedding":
            chain.add("Gather", [chain.constant(layer.get_weights()[0]), chain.last])
        elif kind == "Bidirectional":
            add_recurrent(chain, [layer.forward_layer, layer.backward_layer])
        elif kind in GATES:
            add_recurrent(chain, [layer])
        elif kind == "Dense":
            chain.add("Gemm", [chain.last, *map(chain.constant, layer.get_weights())])
            if layer.activation.__name__ != "linear":
                chain.add(ACTIVATIONS[layer.activation.__name__], [chain.last])
        else:
            return None
    return chain


def convert(model: Any, shape: tuple[int, ...], path: Path) -> None:
    """Write the model for inputs of this shape."""
    chain = as_chain(model)
    if chain is None:
        import tensorflow as tf
        import tf2onnx

        spec = [tf.TensorSpec(shape, model.inputs[0].dtype, "x")]
        function = tf.function(lambda x: model(x, training=False))
        tf2onnx.convert.from_function(function, spec, opset=OPSET, output_path=str(path))
        return
    kind = TensorProto.INT32 if model.inputs[0].dtype == "int32" else TensorProto.FLOAT
    x = helper.make_tensor_value_info("x", kind, shape)
    y = helper.make_tensor_value_info(chain.last, TensorProto.FLOAT, None)
    graph = helper.make_graph(chain.nodes, "model", [x], [y], chain.constants)
    opsets = [helper.make_opsetid("", OPSET)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=8), path)


def write_erfc_of_gelu(graph: Any, node: Any, name: str, _: Any) -> None:
    """ONNX lacks the erfc(-x / √2) of TensorFlow's GELU. Its engines fuse erf(x / √2) + 1."""
    x = node.inputs[0].inputs[0].input[0]
    root = graph.make_const(f"{name}/root", np.array(np.sqrt(2), np.float32))
    one = graph.make_const(f"{name}/one", np.array(1, np.float32))
    erf = graph.make_node("Erf", graph.make_node("Div", [x, *root.output]).output)
    node.type = "Add"
    graph.replace_inputs(node, [*erf.output, *one.output])


def convert_saved_model(saved: Path, path: Path) -> None:
    """Write the default signature, with its inputs' names and unknown sizes."""
    import tf2onnx

    graph, inputs, outputs = tf2onnx.tf_loader.from_saved_model(
        str(saved), None, None, "serve", ["serving_default"]
    )
    # Keras has XLA compile a grouped convolution, and tf2onnx takes only calls that it can inline.
    for holder in (*graph.node, *graph.library.function):
        for mark in {"_XlaMustCompile", "_noinline"} & set(holder.attr):
            del holder.attr[mark]
    tf2onnx.convert.from_graph_def(
        graph,
        input_names=inputs,
        output_names=outputs,
        opset=OPSET,
        custom_op_handlers={"Erfc": (write_erfc_of_gelu, [])},
        tensors_to_rename={name: name.removesuffix(":0") for name in inputs},
        output_path=str(path),
    )
