"""Racing engines fairly: outputs checked first, then many short rounds in turn."""

from __future__ import annotations

import gc
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from typing import Any

import numpy as np
from workloads import Array

Input = Any  # An array, or arrays by name.

ROUND_SECONDS = 0.02
# Idle workers of the last engine may still be spinning, which would slow the next.
SETTLING_SECONDS = 0.03


@dataclass(frozen=True)
class Contender:
    """An engine with a model loaded. `time` makes a call for each input, and returns seconds."""

    name: str
    call: Callable[[Input], Any]
    time: Callable[[Sequence[Input]], float]

    @staticmethod
    def in_python(name: str, call: Callable[[Input], Any]) -> Contender:
        def timed(inputs: Sequence[Input]) -> float:
            start = time.perf_counter()
            for x in inputs:
                call(x)
            return time.perf_counter() - start

        return Contender(name, call, timed)


def first_output(result: Any) -> Array:
    while isinstance(result, (list, tuple, dict)):
        result = next(iter(result.values())) if isinstance(result, dict) else result[0]
    return np.asarray(result)


def scale_of(output: Array) -> float:
    """Return the range of floats or quantized numbers. Wider integers are ids, and must match."""
    if output.dtype.kind == "f":
        return max(float(np.abs(output).max(initial=0)), 1e-6)
    return 255 if output.dtype.itemsize == 1 else 1


def disagreement(ours: Contender, theirs: Contender, inputs: Sequence[Input]) -> float:
    """Return the largest difference in the first output, as a share of that output's range."""
    worst = 0.0
    for x in inputs[:4]:
        a, b = first_output(ours.call(x)), first_output(theirs.call(x))
        if a.size != b.size:
            return np.inf
        difference = np.abs(a.astype(np.float64) - b.reshape(a.shape)).max(initial=0)
        worst = max(worst, float(np.nan_to_num(difference / scale_of(a), nan=np.inf)))
    return worst


def race(
    contenders: Sequence[Contender], inputs: Sequence[Input], rounds: int, threads: int
) -> dict[str, list[float]]:
    """Return, for each contender, the mean seconds of a call in each round."""
    # Where time depends on the input, a shared supply could give one contender all the slow ones.
    supply: dict[str, Iterator[Input]] = {each.name: cycle(inputs) for each in contenders}

    def per_call(contender: Contender, count: int) -> float:
        return contender.time(list(islice(supply[contender.name], count))) / count

    counts = {}
    for contender in contenders:
        per_call(contender, 1)
        is_long = per_call(contender, 1) >= ROUND_SECONDS
        counts[contender.name] = 1 if is_long else int(ROUND_SECONDS / per_call(contender, 3)) or 1
    samples: dict[str, list[float]] = {contender.name: [] for contender in contenders}
    gc.disable()
    try:
        for _ in range(rounds):
            for contender in contenders:
                if threads > 1:
                    time.sleep(SETTLING_SECONDS)
                per_call(contender, 1)  # Brings its weights back into the cache.
                samples[contender.name].append(per_call(contender, counts[contender.name]))
    finally:
        gc.enable()
    return samples
