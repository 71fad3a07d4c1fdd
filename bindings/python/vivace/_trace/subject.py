"""A live model, and how to call it and leave it as it was."""

from __future__ import annotations

import contextlib
import sys
import warnings
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from vivace._errors import UnsupportedError
from vivace._trace.library import PACKAGES, is_keras3, keras_of, layers_in, package_of
from vivace._trace.nests import leaves, map_nest, refill, without_none


class Subject:
    def __init__(self, model: Any) -> None:
        self.model = model
        self.keras = keras_of(type(model))
        self.backend = self.keras.backend.backend()
        self.input_nest: Any = 0  # As the model takes its inputs. The leaves do not matter.
        self._usual = {*vars(self.keras.layers.Layer(name="usual")), "inputs", "outputs"}

    def call(self, inputs: Sequence[Any]) -> Any:
        """Return what `predict` would for one batch of the back end's tensors."""
        x = refill(self.input_nest, inputs)
        with warnings.catch_warnings(record=True):  # Keras would give its own several times over.
            if package_of(type(self.model).predict_step) not in PACKAGES and self.backend != "jax":
                return without_none(self.model.predict_step((x,) if is_keras3(self.keras) else x))
            return without_none(self.model(x, training=False))

    def tensor(self, array: Any) -> Any:
        if hasattr(array, "row_splits"):
            return array
        if self.backend == "tensorflow" or array.dtype.kind == "O":
            return sys.modules["tensorflow"].constant(array)
        return self.keras.ops.convert_to_tensor(array)

    def array(self, tensor: Any) -> Any:
        if hasattr(tensor, "dense_shape"):
            tensor = sys.modules["tensorflow"].sparse.to_dense(tensor)
        if hasattr(tensor, "row_splits"):
            return tensor
        torch = self.backend == "torch"
        array = np.asarray(self.keras.ops.convert_to_numpy(tensor) if torch else tensor)
        return array.astype(np.float32) if array.dtype.name == "bfloat16" else array

    def answer(self, arrays: Sequence[Any]) -> Any:
        return map_nest(self.array, self.call([self.tensor(x) for x in arrays]))

    def reset_states(self) -> None:
        for state in self._states():
            state.assign(np.zeros(tuple(state.shape)))

    def refuse_python_state(self, arrays: Sequence[Any]) -> None:
        before = self._counters()
        self.answer(arrays)
        for (layer, name), value in self._counters().items():
            if before.get((layer, name), value) != value:
                raise UnsupportedError(
                    f"layer {layer!r} keeps state in Python, which a graph cannot: "
                    f"a call changes its attribute {name!r}"
                )

    @contextlib.contextmanager
    def keeping_attributes(self) -> Iterator[None]:
        """Undo what the user's layers note down in a call, such as their attention scores."""
        saved = [(layer, self._attributes(layer)) for layer in self._custom_layers()]
        try:
            yield
        finally:
            for layer, attributes in saved:
                for name in self._attributes(layer).keys() - attributes.keys():
                    del vars(layer)[name]
                vars(layer).update(attributes)

    @contextlib.contextmanager
    def keeping_variables(self) -> Iterator[None]:
        """Undo changes such as those to the statistics of a batch normalization."""
        variables = [x for x in [*self.model.weights, *self._states()] if hasattr(x, "assign")]
        saved = [np.array(self.array(x)) for x in variables]
        try:
            yield
        finally:
            for variable, value in zip(variables, saved):
                if not np.array_equal(self.array(variable), value):
                    variable.assign(value)

    def _states(self) -> list[Any]:
        stateful = [x for x in layers_in(self.model) if getattr(x, "stateful", False)]
        states = leaves([getattr(layer, "states", None) for layer in stateful])
        return [state for state in states if state is not None]

    def _custom_layers(self) -> list[Any]:
        return [x for x in layers_in(self.model) if package_of(type(x)) not in PACKAGES]

    def _attributes(self, layer: Any) -> dict[str, Any]:
        return {name: value for name, value in vars(layer).items() if name not in self._usual}

    def _counters(self) -> dict[tuple[str, str], Any]:
        counters: dict[tuple[str, str], Any] = {}
        for layer in self._custom_layers():
            for name, value in self._attributes(layer).items():
                if isinstance(value, (int, float, np.number, np.ndarray)):
                    counters[layer.name, name] = np.asarray(value).tobytes()
                elif isinstance(value, (list, dict, deque)):
                    counters[layer.name, name] = len(value)
        return counters
