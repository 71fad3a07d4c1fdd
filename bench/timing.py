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

ROUND_SECONDS = 0.02
# Idle workers of the last engine may still be spinning, which would slow the next.
SETTLING_SECONDS = 0.03


@dataclass(frozen=True)
class Contender:
    """An engine with a model loaded. `time` makes a call for each input, and returns seconds."""

    name: str
    call: Callable[[Array], Any]
    time: Callable[[Sequence[Array]], float]

    @staticmethod
    def in_python(name: str, call: Callable[[Array], Any]) -> Contender:
        def timed(inputs: Sequence[Array]) -> float:
            start = time.perf_counter()
            for x in inputs:
                call(x)
            return time.perf_counter() - start

        return Contender(name, call, timed)


def first_output(result: Any) -> Array:
    while isinstance(result, (list, tuple, dict)):
        result = next(iter(result.values())) if isinstance(result, dict) else result[0]
    return np.asarray(result)


def disagreement(ours: Contender, theirs: Contender, inputs: Sequence[Array]) -> float:
    """Return the largest difference in the first output, as a share of that output's range."""
    worst = 0.0
    for x in inputs[:4]:
        a, b = first_output(ours.call(x)), first_output(theirs.call(x))
        scale = 255 if a.dtype.itemsize == 1 else max(float(np.abs(a).max(initial=0)), 1e-6)
        difference = np.abs(a.astype(np.float64) - b.reshape(a.shape)).max(initial=0)
        worst = max(worst, float(np.nan_to_num(difference / scale, nan=np.inf)))
    return worst


def race(
    contenders: Sequence[Contender], inputs: Sequence[Array], rounds: int, threads: int
) -> dict[str, list[float]]:
    """Return, for each contender, the mean seconds of a call in each round."""
    supply: Iterator[Array] = cycle(inputs)

    def per_call(contender: Contender, count: int) -> float:
        return contender.time(list(islice(supply, count))) / count

    counts = {}
    for contender in contenders:
        per_call(contender, 2)
        counts[contender.name] = max(1, int(ROUND_SECONDS / per_call(contender, 3)))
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
