"""Compare a traced model with the live one."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from vivace._errors import UnsupportedError
from vivace._model import Model
from vivace._trace.library import layers_in
from vivace._trace.nests import leaves
from vivace._trace.samples import Samples

# As shares of an output's largest value. They tell another computation from other rounding.
TOLERANCE = 5e-4
TOLERANCE_IN_16_BITS = 5e-2
# Rounding can tip an argmax or a quantizer, so one sample that differs proves nothing.
TRIES = 3
DRAWS = 48
MOST_ELEMENTS = 256


def check(traced: Model, samples: Samples) -> None:
    """Raise UnsupportedError unless the two agree on inputs of each size."""
    if written := [name for name in traced._engine.variables() if name.startswith("weights/")]:
        raise UnsupportedError(f"it keeps state: a call changes {written[0]}")
    subject = samples.subject
    names = [x.name for x in samples.inputs]
    dtypes = {str(layer.compute_dtype) for layer in layers_in(subject.model)}
    tolerance = TOLERANCE_IN_16_BITS if dtypes & {"float16", "bfloat16"} else TOLERANCE
    compare = _distribution_fault if traced._engine.is_random() else _fault
    subject.reset_states()
    session = traced.session()

    def fault_on(arrays: list[Any]) -> str:
        return compare(
            lambda: _arrays(session.predict(dict(zip(names, arrays)))),
            lambda: _arrays(subject.answer(arrays)),
            tolerance,
        )

    calls = [(samples.fixed_rows or 3, 1), (samples.fixed_rows or 2, 0)]
    if not samples.fixed_rows and samples.with_rows(1).fault() is None:
        calls.append((1, 0))
    for rows, size in calls:
        faults = (fault_on(samples.make(rows, size, seed)) for seed in range(TRIES))
        first = next(faults)
        if first and all(faults):
            shapes = [tuple(x.shape) for x in samples.make(rows, size)]
            raise UnsupportedError(
                f"its traced graph differs from Keras on inputs of shapes {shapes}: {first}. "
                "Its Python may keep state, draw numbers with NumPy, or branch on a size"
            )


def _arrays(nest: Any) -> list[Any]:
    arrays = []
    for y in leaves(nest):
        while hasattr(y, "row_splits"):
            arrays.append(np.asarray(y.row_splits))
            y = y.values
        arrays.append(np.asarray(y))
    return arrays


def _slack(expected: Any, tolerance: float) -> float:
    if expected.dtype.kind not in "fc":
        return 0
    return 1e-6 + tolerance * float(np.abs(expected[np.isfinite(expected)]).max(initial=0))


def _fault(ours: Callable[[], list[Any]], theirs: Callable[[], list[Any]], tolerance: float) -> str:
    for i, (actual, expected) in enumerate(zip(ours(), theirs(), strict=True)):
        if actual.shape != expected.shape:
            return f"output {i} has shape {actual.shape}, not {expected.shape}"
        if expected.dtype.kind in "fc":
            same = np.isclose(actual, expected, 0, _slack(expected, tolerance), equal_nan=True)
        else:
            same = np.asarray(actual == expected)
        if not same.all():
            return f"output {i} has {actual[~same][0]!s:.40}, not {expected[~same][0]!s:.40}"
    return ""


def _distribution_fault(
    ours: Callable[[], list[Any]], theirs: Callable[[], list[Any]], tolerance: float
) -> str:
    """By the Kolmogorov-Smirnov test of each element, and of each draw's distance from the mean."""
    draws = [side() for side in (ours, theirs) for _ in range(DRAWS)]
    for i, outputs in enumerate(zip(*draws, strict=True)):
        shapes = [{y.shape for y in side} for side in (outputs[:DRAWS], outputs[DRAWS:])]
        if len(shapes[1]) == 1 and shapes[0] != shapes[1]:
            return f"output {i} has shape {shapes[0].pop()}, not {shapes[1].pop()}"
        if len(shapes[1]) > 1 or outputs[0].dtype.kind not in "biuf" or not outputs[0].size:
            continue
        both = np.stack(outputs).reshape(2 * DRAWS, -1)
        slack = _slack(both, tolerance)
        both = np.nan_to_num(
            both[:, :: both.shape[1] // MOST_ELEMENTS | 1].astype(float), False, 0, 1e30, -1e30
        )
        distances = np.abs(both - both.mean(0))
        usual = distances.mean(0)
        spread = (distances / np.where(usual > 100 * slack, usual, np.inf)).mean(1, keepdims=True)
        most = math.sqrt(math.log(2e4 * (both.shape[1] + 1)) / DRAWS)
        if max(_gap(both, slack), _gap(spread, 1e-3)) > most:
            return f"the draws of output {i} have another distribution"
    return ""


def _gap(both: Any, slack: float) -> float:
    """Return the largest gap between the cumulative distributions of a column's two halves."""

    def share(half: Any, margin: float) -> Any:
        return (half[None] <= both[:, None] + margin).mean(1)

    a, b = both[:DRAWS], both[DRAWS:]
    return float(max((share(a, 0) - share(b, slack)).max(), (share(b, 0) - share(a, slack)).max()))
