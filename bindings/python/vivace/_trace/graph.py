"""Trace a model on TensorFlow into a GraphDef, whose variables stay outside it."""

from __future__ import annotations

import sys
from typing import Any

from vivace._errors import UnsupportedError
from vivace._trace.nests import leaves, refill, to_json
from vivace._trace.program import Parts, Program, text_part
from vivace._trace.samples import Samples
from vivace._trace.stand_in import number_stand_ins


def trace_graph(samples: Samples) -> Parts:
    try:
        return _trace(samples, autograph=False)
    except Exception as error:
        if "as a Python `bool`" in str(error):
            raise UnsupportedError(
                f"its Python branches on a tensor's value. Use cond or where. {error}"
            ) from error
    return _trace(samples, autograph=True)  # Loops over a tensor or its length need it.


def _trace(samples: Samples, autograph: bool) -> Parts:
    tf, subject = sys.modules["tensorflow"], samples.subject
    results = []

    def call(*inputs: Any) -> list[Any]:
        results.append(subject.call(inputs))
        return [
            tf.sparse.to_dense(y)
            if isinstance(y, tf.SparseTensor)
            else y.with_row_splits_dtype("int64")
            if isinstance(y, tf.RaggedTensor)
            else tf.convert_to_tensor(y)
            for y in leaves(results[-1])
        ]

    specs = [
        tf.RaggedTensorSpec(x.shape, x.dtype, 1) if x.ragged else tf.TensorSpec(x.shape, x.dtype)
        for x in samples.inputs
    ]
    layers = number_stand_ins(subject.model)
    with subject.keeping_attributes():
        function = tf.function(call, autograph=autograph).get_concrete_function(*specs)

    graph, program = function.graph, Program(samples)
    feeds = graph.inputs[: len(graph.inputs) - len(function.captured_inputs)]
    step = {
        "args": [_value(i) for i in range(len(specs))],
        "graph": program.add(text_part(graph.as_graph_def().SerializeToString())),
        "feeds": [x.name for x in feeds],
        "fetches": [y.name for y in graph.outputs]
        + [f"^{op.name}" for op in graph.control_outputs],
        "captures": _captures(function, graph.inputs[len(feeds) :], subject.model, program),
    }
    outputs, number = [], len(specs)
    for y in function.structured_outputs:
        rank = getattr(y, "ragged_rank", 0)
        outputs.append(_value(number))
        if rank:
            outputs[-1]["splits"] = [_value(number + 1 + level) for level in range(rank)]
        number += 1 + rank
    places = refill(results[-1], range(len(outputs)))
    body = {"layers": layers, "steps": [step], "result": to_json(places, outputs.__getitem__)}
    return program.finish(body, places)


def _value(number: int) -> dict[str, Any]:
    return {"@": "value", "n": number}


def _captures(function: Any, nodes: list[Any], model: Any, program: Program) -> list[Any]:
    weights = {id(x.handle): i for i, x in enumerate(model.weights) if hasattr(x, "handle")}
    variables = {id(x.handle): x for x in function.graph.variables}
    captures = []
    for tensor, node in zip(function.captured_inputs, nodes):
        capture: dict[str, Any]
        if tensor.dtype.name != "resource":
            capture = {
                "kind": "constant",
                "part": program.add(tensor.numpy()),
                "dtype": tensor.dtype.name,
            }
        elif id(tensor) in weights:
            variable = model.weights[weights[id(tensor)]]
            dtype = getattr(variable.dtype, "name", variable.dtype)
            capture = {"kind": "weight", "part": weights[id(tensor)], "dtype": dtype}
        elif id(tensor) in variables:
            variable = variables[id(tensor)]
            kind = "seed" if "seed_generator_state" in variable.name else "variable"
            capture = {
                "kind": kind,
                "part": program.add(variable.numpy()),
                "dtype": variable.dtype.name,
            }
        else:
            owner: Any = getattr(tensor, "_parent_trackable", lambda: None)()
            if not hasattr(owner, "export"):
                raise UnsupportedError(f"it uses a {type(owner).__name__}. Export a SavedModel")
            keys, values = (program.add(x.numpy()) for x in owner.export())
            capture = {"kind": "table", "part": keys, "values": values}
        captures.append({"node": node.name, **capture})
    return captures
