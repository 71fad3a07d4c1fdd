"""The layers that the engine builds by itself, so that they keep their fused kernels."""

from __future__ import annotations

import inspect
import json
from typing import TYPE_CHECKING, Any

from vivace import _core
from vivace._trace.library import FOR_TRAINING, complete_config, is_own, layers_in
from vivace._trace.nests import leaves, refill
from vivace._trace.stand_in import entry_of

if TYPE_CHECKING:
    from vivace._trace.recorder import Recorder

# Keras runs these, and what they call is recorded.
OPENED = ("Functional", "Model", "Sequential", "Pipeline", "Lambda", "InputLayer")
RECURRENT_OPTIONS = (
    "return_sequences",
    "return_state",
    "go_backwards",
    "stateful",
    "zero_output_for_mask",
)


class Entries:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._keras = recorder.keras
        self._built_in = set(_core.keras_layers()).difference(OPENED)
        self._places = {id(x): i for i, x in enumerate(recorder.subject.model.weights)}
        self._known: dict[int, Any] = {}

    def is_built_in(self, layer: Any) -> bool:
        """Return whether the engine has the layer and all inside it."""
        return type(layer).__name__ in self._built_in and all(
            is_own(x) and type(x).__name__ != "Lambda" for x in layers_in(layer)
        )

    def is_wrapper(self, layer: Any) -> bool:
        """Return whether it is a loop that the engine has, around code that it may not."""
        kinds = self._keras.layers
        return any(
            isinstance(layer, kind)
            and inspect.unwrap(type(layer).call).__module__.startswith("keras.")
            for kind in (kinds.RNN, kinds.Bidirectional, kinds.TimeDistributed)
        )

    def of(self, layer: Any, x: Any, training: Any) -> Any:
        """Return the layer's entry. `x` has the real values of its first input."""
        if id(layer) not in self._known:
            self._known[id(layer)] = self._describe(layer, x, training)
        return self._known[id(layer)]

    def _describe(self, layer: Any, x: Any, training: Any) -> Any:
        kinds = self._keras.layers
        if hasattr(layer, "saved_entry"):
            return entry_of(layer)
        if self.is_built_in(layer):
            with self._recorder.for_real():
                config = {
                    k: v for k, v in layer.get_config().items() if not k.endswith(FOR_TRAINING)
                }
                config = json.loads(json.dumps(self._keras.saving.serialize_keras_object(config)))
                complete_config(layer, config)
            places = [self._places[id(weight)] for weight in layer.weights]
            return {"class_name": type(layer).__name__, "config": config, "weights": places}
        config = {"name": layer.name}
        if isinstance(layer, kinds.Bidirectional):
            config["merge_mode"] = layer.merge_mode
            config["layer"] = self._describe(layer.forward_layer, x, training)
            config["backward_layer"] = self._describe(layer.backward_layer, x, training)
            return {"class_name": "Bidirectional", "config": config}
        with self._recorder.for_real():
            step = tuple(value[:, 0] for value in x)
        if isinstance(layer, kinds.TimeDistributed):
            body, _ = self._recorder.body(
                [step], lambda inputs: layer.layer(inputs[0], training=training)
            )
            config["layer"] = {"class_name": "Traced", "config": {"name": layer.layer.name, **body}}
            return {"class_name": "TimeDistributed", "config": config}
        config |= {option: getattr(layer, option) for option in RECURRENT_OPTIONS}
        config["cell"] = self._cell(layer, step, training)
        return {"class_name": "RNN", "config": config}

    def _cell(self, layer: Any, step: tuple[Any, ...], training: Any) -> Any:
        with self._recorder.for_real():
            states = [layer.get_initial_state(int(x.shape[0])) for x in step]

        def call(inputs: list[Any]) -> list[Any]:
            return leaves(layer.cell(inputs[0], refill(states[0], inputs[1:]), training=training))

        body, results = self._recorder.body([step, *zip(*map(leaves, states))], call)
        sizes = [y.static_shape[1:] for y in results]
        config = {
            "name": layer.cell.name,
            "output_size": sizes[0],
            "state_sizes": sizes[1:],
            **body,
        }
        return {"class_name": "Traced", "config": config}
