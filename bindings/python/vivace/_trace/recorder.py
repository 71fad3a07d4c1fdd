"""Trace a model of Keras 3 on any back end, by recording its calls of keras.ops and of layers.

The model runs on symbols. Each call is also made for real, on two inputs of different sizes, which
tells the dtypes of its results and which of their sizes are open.
"""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from vivace._trace.body import Operand, write_body
from vivace._trace.entries import Entries
from vivace._trace.hooks import hooked
from vivace._trace.nests import leaves, map_nest, refill
from vivace._trace.program import Parts, Program
from vivace._trace.samples import Samples
from vivace._trace.symbols import Reference, Step, Symbol


def record(samples: Samples) -> Parts:
    subject = samples.subject
    recorder = Recorder(samples)
    values = [[subject.tensor(x) for x in arrays] for arrays in samples.pair()]
    with subject.keeping_attributes(), hooked(recorder):
        body, result = recorder.body(list(zip(*values)), subject.call)
    return recorder.program.finish(body, result)


class Recorder:
    def __init__(self, samples: Samples) -> None:
        self.subject = samples.subject
        self.keras = samples.subject.keras
        self.program = Program(samples)
        self.entries = Entries(self)
        self.paused = False  # While a call is made for real.
        self.origin = self.subject.model.name
        self._masks = sys.modules["keras.src.backend.common.masking"]
        self._steps: list[Step] = []
        self._weights = {
            id(x): Symbol(self, Reference("weight", i), (x.value, x.value))
            for i, x in enumerate(self.subject.model.weights)
        }

    def body(
        self, values: Sequence[tuple[Any, Any]], call: Callable[[list[Symbol]], Any]
    ) -> tuple[dict[str, Any], Any]:
        """Return the config of a layer that does what `call` does, and the symbols it returns."""
        outer, self._steps = self._steps, []
        inputs = Step({}, outputs=len(values))
        symbols = [Symbol(self, Reference("value", i, inputs), x) for i, x in enumerate(values)]
        result = map_nest(self._with_own_dtype, call(symbols))
        steps, self._steps = self._steps, outer
        return write_body(inputs, steps, map_nest(self._operand, result)), result

    def weight(self, variable: Any) -> Symbol | None:
        return None if self.paused else self._weights.get(id(variable))

    def holds_symbols(self, nest: Any) -> bool:
        return any(isinstance(x, Symbol) or id(x) in self._weights for x in leaves(nest))

    def apply(self, name: str, function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        """Record a call of a function, and return its result as symbols."""
        if name == "operator.getitem" and isinstance(args[1], list):
            args = (args[0], np.array(args[1]))
        return self._record({"function": name, "origin": self.origin}, function, args, kwargs)

    def apply_layer(self, entry: Any, call: Callable[..., Any], args: Any, kwargs: Any) -> Any:
        result = self._record({"layer": entry}, call, args, kwargs)
        # Some layers put masks on their outputs within the call, or take them off their inputs.
        for y in leaves(result):
            masks = [self._masks.get_keras_mask(value) for value in getattr(y, "values", [None])]
            if masks[0] is not None:
                mask = Reference("mask", y.reference.number, y.reference.step)
                y._keras_mask = Symbol(self, mask, (masks[0], masks[1]))
        for x in leaves([args, kwargs]):
            if isinstance(x, Symbol) and self._masks.get_keras_mask(x.values[0]) is None:
                x._keras_mask = None
        return result

    def sizes(self, x: Symbol) -> tuple[Any, ...]:
        """Return a number for each size that is the same in both calls, and else a symbol."""
        if x.reference.step is None:
            return x.static_shape
        if x.sizes is None:
            symbols = self.apply(
                "ops.shape",
                lambda x: tuple(map(int, np.shape(x) if isinstance(x, int) else x.shape)),
                x,
            )
            x.sizes = tuple(s if n is None else n for s, n in zip(symbols, x.static_shape))
            guards = [
                Step({"expect": n}, (self._operand(symbol),), outputs=0)
                for symbol, n in zip(symbols, x.static_shape)
                if n is not None
            ]
            x.reference.step.guards += [self._steps[-1], *guards]
            self._steps += guards
        return x.sizes

    @contextlib.contextmanager
    def for_real(self) -> Iterator[None]:
        before, self.paused = self.paused, True
        try:
            yield
        finally:
            self.paused = before

    def _record(self, head: Any, function: Callable[..., Any], args: Any, kwargs: Any) -> Any:
        args, kwargs = map_nest(lambda x: self._weights.get(id(x), x), [args, kwargs])
        step = Step(head, *map_nest(self._operand, [args, kwargs]))
        with self.for_real():
            results = []
            for side in (0, 1):
                real = map_nest(
                    partial(self._real, side=side, with_mask="layer" in head), [args, kwargs]
                )
                results.append(function(*real[0], **real[1]))
        pairs = list(zip(*map(leaves, results), strict=True))
        step.outputs = len(pairs)
        self._steps.append(step)
        return refill(
            results[0], (Symbol(self, Reference("value", i, step), x) for i, x in enumerate(pairs))
        )

    def _real(self, x: Any, side: int, with_mask: bool) -> Any:
        if not isinstance(x, Symbol):
            return x
        if with_mask and hasattr(x.values[side], "shape"):
            mask = x._keras_mask
            self._masks.set_keras_mask(x.values[side], None if mask is None else mask.values[side])
        return x.values[side]

    def _operand(self, x: Any) -> Any:
        if isinstance(x, Symbol):
            mask = x._keras_mask
            return Operand(x.reference, mask.reference if isinstance(mask, Symbol) else None)
        if x is None or x is Ellipsis or isinstance(x, (bool, int, float, str)):
            return x
        if isinstance(x, np.generic):
            return x.item()
        with self.for_real():
            if isinstance(x, type) or not hasattr(x, "shape") or isinstance(x, np.dtype):
                return self.keras.backend.standardize_dtype(x)
            array = self.subject.array(x)
        array = (
            array.astype(np.float32) if isinstance(x, np.ndarray) and x.dtype == float else array
        )
        return Operand(Reference("constant", self.program.add(array)))

    def _with_own_dtype(self, y: Any) -> Any:
        """Back ends differ in the widths of their integers."""
        dtype = self.keras.backend.standardize_dtype(y.dtype)
        return self.apply("ops.cast", lambda x, _: x, y, dtype)
