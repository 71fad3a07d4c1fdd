"""Between the engine's calls for a custom layer and the function that a user gave for it."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from typing import Any

from vivace import _core
from vivace._errors import Error, InputError
from vivace.ops import Tensor, Weights

CustomLayer = Callable[[dict[str, Any], Weights, list[Tensor]], Tensor | Sequence[Tensor]]


def adapt(key: str, function: CustomLayer) -> Callable[..., Any]:
    """Return what the engine calls in place of `function`."""
    if isinstance(function, type) or not callable(function):
        raise InputError(
            f"custom_layers[{key!r}] is {function!r}, but must be a function of (config, weights, "
            "inputs) that builds the layer with vivace.ops. A Keras class cannot run in vivace."
        )

    def call(
        name: str,
        config: str,
        weights: list[tuple[str, _core.Handle]],
        inputs: list[_core.Handle],
        masks: list[_core.Handle | None],
    ) -> list[tuple[_core.Handle, _core.Handle | None]]:
        tensors = [Tensor(x, Tensor(mask) if mask else None) for x, mask in zip(inputs, masks)]
        named = Weights([(path, Tensor(handle)) for path, handle in weights])
        try:
            result = function(json.loads(config) or {}, named, tensors)
        except Error as error:
            raise type(error)(f'custom layer "{name}": {error}') from error
        outputs: list[Any] = list(result) if isinstance(result, (list, tuple)) else [result]
        if not outputs or not all(isinstance(y, Tensor) for y in outputs):
            raise InputError(f'custom layer "{name}" returned {result!r}, not tensors')
        return [(y._handle, None if y.mask is None else y.mask._handle) for y in outputs]

    return call
