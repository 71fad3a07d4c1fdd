"""Where a model's time goes."""

from __future__ import annotations

import json
import os
from collections import defaultdict
from dataclasses import asdict, dataclass
from pathlib import Path


@dataclass(frozen=True)
class Step:
    """One kernel call, with its mean cost in one call of the model.

    Attributes
    ----------
    layer : str
        The model's own name for it. Layers that run as one are joined by " + ".
    op, kernel : str
        What is computed, and by which code. These names may change.
    depth : int
        The steps of a loop or a branch follow it, one deeper.
    seconds : float
        This includes the time of deeper steps.
    multiply_adds : float
        Those that define a product, a convolution or a recurrent layer.
    """

    layer: str
    op: str
    kernel: str
    depth: int
    seconds: float
    multiply_adds: float


@dataclass(frozen=True)
class Profile:
    """The steps of a model in the order in which they run. It prints as a table of layers."""

    model: str
    steps: tuple[Step, ...]

    @property
    def seconds(self) -> float:
        """The time of one call, less the cost of making it."""
        return sum(step.seconds for step in self.steps if step.depth == 0)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a file that ``vivace profile`` reads, in this and every later release."""
        document = {"format": "vivace-profile", "version": 1, **asdict(self)}
        Path(path).write_text(json.dumps(document) + "\n", encoding="utf-8")

    def __repr__(self) -> str:
        times: dict[str, float] = defaultdict(float)
        work: dict[str, float] = defaultdict(float)
        for step in self.steps:
            if step.depth == 0:
                layer = step.layer
                times[layer] += step.seconds
            work[layer] += step.multiply_adds
        width = max(map(len, ["Layer", *times]))
        lines = [f"{'Layer':{width}}  {'Time, µs':>10}  {'Share':>6}  Multiply-adds/s"]
        for layer, seconds in sorted(times.items(), key=lambda item: -item[1]):
            share = seconds / self.seconds if seconds else 0
            rate = f"{work[layer] / seconds / 1e9:13.1f} G" if work[layer] and seconds else ""
            lines.append(f"{layer:{width}}  {seconds * 1e6:10.3f}  {share:6.1%}  {rate}".rstrip())
        return "\n".join(lines)
