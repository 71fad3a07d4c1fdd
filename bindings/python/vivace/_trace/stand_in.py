"""A Lambda layer whose bytecode came from a file. vivace translates it; Python never runs it."""

from __future__ import annotations

import json
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from vivace import _core
from vivace._model import Model
from vivace._trace.library import is_keras3, layers_in
from vivace._trace.nests import leaves, map_nest
from vivace._trace.program import input_entry, source


def stand_in_class(keras: Any, version: str) -> Any:
    """Return the class for files of this version. Its name is part of the paths of weights."""

    class Lambda(keras.layers.Layer):  # type: ignore[misc]
        def __init__(self, saved: str, **options: Any) -> None:
            super().__init__(**options)
            self.saved_entry = saved
            self.number = 0

        def call(self, inputs: Any) -> Any:
            tf = sys.modules.get("tensorflow")
            if tf is None or not tf.is_symbolic_tensor(leaves(inputs)[0]):
                return self._compute(inputs)
            specs = self._translate(inputs).outputs
            outputs = tf.raw_ops.PyFuncStateless(
                input=leaves(inputs), token=f"vivace:{self.number}", Tout=[x.dtype for x in specs]
            )
            for y, spec in zip(outputs, specs):
                y.set_shape(spec.shape)
            return _unwrapped(outputs)

        def compute_output_spec(self, inputs: Any) -> Any:
            specs = self._translate(inputs).outputs
            return _unwrapped([keras.KerasTensor(x.shape, x.dtype.name) for x in specs])

        def _compute(self, inputs: Any) -> Any:
            if is_keras3(keras):
                to_array, to_tensor = keras.ops.convert_to_numpy, keras.ops.convert_to_tensor
            else:
                to_array, to_tensor = np.asarray, sys.modules["tensorflow"].constant
            arrays = map_nest(to_array, inputs)
            outputs = self._translate(arrays).run(leaves(arrays))
            return _unwrapped([to_tensor(y) for y in outputs.values()])

        def _translate(self, inputs: Any) -> Model:
            entry = json.loads(self.saved_entry)
            references = [{"@": "value", "n": i} for i in range(len(leaves(inputs)))]
            argument = references if isinstance(inputs, (list, tuple)) else references[0]
            config = {
                "inputs": [
                    input_entry(f"x{i}", getattr(x.dtype, "name", x.dtype), list(x.shape))
                    for i, x in enumerate(leaves(inputs))
                ],
                "fixed_batch": leaves(inputs)[0].shape[0] is not None,
                "layers": [entry],
                "steps": [{"layer": 0, "args": [argument]}],
                "summary": [],
            }
            self.takes_list = isinstance(inputs, (list, tuple))
            options = _core.LoadOptions(b"", [], 1, False, False, {}, "", None, [])
            return Model(_core.load_keras_parts(b"", source(config, version, []), options), {})

    return Lambda


def _unwrapped(outputs: Sequence[Any]) -> Any:
    return outputs[0] if len(outputs) == 1 else list(outputs)


def entry_of(stand_in: Any) -> dict[str, Any]:
    return {**json.loads(stand_in.saved_entry), "takes_list": stand_in.takes_list}


def number_stand_ins(model: Any) -> list[Any]:
    """Number the model's stand-ins, and return their entries."""
    found = [layer for layer in layers_in(model) if hasattr(layer, "takes_list")]
    for number, layer in enumerate(found):
        layer.number = number
    return [entry_of(layer) for layer in found]
