"""The parts of a traced model, as src/import/keras/layers/traced.h describes them."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from vivace._inputs import dense
from vivace._trace.library import named_weights, version_of
from vivace._trace.nests import leaves
from vivace._trace.samples import Samples

Parts = list[tuple[str, Any]]


def text_part(text: str | bytes) -> Any:
    return np.frombuffer(text.encode() if isinstance(text, str) else text, np.uint8)


def source(config: dict[str, Any], version: str, parts: Parts) -> Parts:
    """Return all the parts of a traced model. Those given keep their places."""
    texts = {
        "config": json.dumps({"class_name": "Traced", "config": config}),
        "container": "Keras model, traced",
        "version": version,
        "backend": "",
    }
    return [*parts, *((name, text_part(text)) for name, text in texts.items())]


def input_entry(name: str, dtype: str, shape: Sequence[int | None], ragged: bool = False) -> Any:
    config = {"name": name, "dtype": dtype, "batch_shape": shape, "ragged": ragged}
    return {"class_name": "InputLayer", "config": config}


class Program:
    """Gathers the weights, which come first and in Keras's order, and the constants."""

    def __init__(self, samples: Samples) -> None:
        self._samples = samples
        self._model = samples.subject.model
        self._parts = [(f"weights/{name}", x) for name, x in named_weights(self._model)]

    def add(self, array: Any) -> int:
        text = np.asarray(array).dtype.kind in "OSU"
        self._parts.append(("constant", dense(array, "a constant", text)))
        return len(self._parts) - 1

    def finish(self, body: dict[str, Any], result: Any) -> Parts:
        """Return the model's parts. `result` is nested as its outputs are."""
        inputs, nest = self._samples.inputs, self._samples.subject.input_nest
        count = len(leaves(result))
        names = list(getattr(self._model, "output_names", None) or ())
        if isinstance(result, Mapping):
            names = sorted(result)
        config = {
            **body,
            "name": self._model.name,
            "inputs": [input_entry(x.name, x.dtype, x.shape, x.ragged) for x in inputs],
            "by_name": isinstance(nest, Mapping) and list(nest) != sorted(nest),
            "fixed_batch": self._samples.fixed_rows > 0,
            "output_names": names
            if len(names) == count
            else [f"output_{i + 1}" for i in range(count)],
            "summary": [_summary(layer) for layer in self._model.layers],
        }
        return source(config, version_of(self._samples.subject.keras), self._parts)


def _summary(layer: Any) -> dict[str, Any]:
    nodes = getattr(layer, "_inbound_nodes", ())
    outputs = [x for x in leaves(nodes[-1].output_tensors) if hasattr(x, "shape")] if nodes else []
    return {
        "name": layer.name,
        "kind": type(layer).__name__,
        "shapes": [list(x.shape) for x in outputs if getattr(x.shape, "rank", 0) is not None],
        "parameters": sum(
            math.prod(n or 0 for n in getattr(x, "shape", [0])) for x in layer.weights
        ),
    }
