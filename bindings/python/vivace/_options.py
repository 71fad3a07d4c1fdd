"""How to load a model, on its way to the engine."""

from __future__ import annotations

import operator
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from vivace import _core
from vivace._custom import CustomLayer, adapt
from vivace._errors import InputError


@dataclass(frozen=True)
class Options:
    """`load` describes each."""

    threads: int | None
    custom_layers: Mapping[str, CustomLayer] | None
    optimize: bool
    seed: int | None
    precision: str | None
    weights: str | os.PathLike[str] | None = None
    outputs: str | Sequence[str] | None = None
    inputs: str | Sequence[str] | None = None
    mmap: bool = False

    def __post_init__(self) -> None:
        if self.threads is not None and not 0 < self.threads < 2**31:
            raise InputError(f"threads is {self.threads}, but must be positive")
        seed = self.seed
        if seed is not None and not (hasattr(seed, "__index__") and 0 <= seed < 2**64):
            raise InputError(f"seed is {seed!r}, but must be an integer from 0 to 2**64 - 1")

    def for_checking(self) -> Options:
        """Return options that keep the original's answers, and use up no seed."""
        return replace(self, precision=None, seed=None)

    def native(self) -> _core.LoadOptions:
        return _core.LoadOptions(
            b"" if self.weights is None else os.fsencode(self.weights),
            names(self.outputs),
            operator.index(self.threads or 0),
            bool(self.optimize),
            bool(self.mmap),
            {key: adapt(key, function) for key, function in (self.custom_layers or {}).items()},
            "" if self.precision is None else str(self.precision),
            None if self.seed is None else operator.index(self.seed),
            names(self.inputs),
        )


def names(given: str | Sequence[str] | None) -> list[str]:
    return [given] if isinstance(given, str) else list(given or ())
