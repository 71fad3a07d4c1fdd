"""From recorded steps to the config of a traced layer."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from vivace._errors import UnsupportedError
from vivace._trace.nests import leaves, to_json
from vivace._trace.symbols import Reference, Step


@dataclass(frozen=True)
class Operand:
    """A tensor, and the mask that it had when it was passed."""

    value: Reference
    mask: Reference | None = None


def write_body(inputs: Step, steps: list[Step], result: Any) -> dict[str, Any]:
    """Return the steps that the result needs. Those of losses and metrics are left out."""
    needed = set(_producers(result))
    for step in reversed(steps):
        if step in needed:
            needed.update(_producers([step.args, step.kwargs]))
    needed.update(guard for step in [inputs, *needed] for guard in step.guards)
    firsts, count = {inputs: 0}, inputs.outputs

    def reference(x: Reference) -> dict[str, Any]:
        if x.step is not None and x.step not in firsts:
            raise UnsupportedError("a cell or a wrapped layer uses a tensor from outside its call")
        return {"@": x.kind, "n": x.number + (firsts[x.step] if x.step else 0)}

    def leaf(x: Any) -> Any:
        if not isinstance(x, Operand):
            return x
        return reference(x.value) | ({"mask": reference(x.mask)} if x.mask else {})

    layers: list[Any] = []
    written = []
    for step in steps:
        if step not in needed:
            continue
        head = dict(step.head)
        if "layer" in head:
            if not any(entry is head["layer"] for entry in layers):
                layers.append(head["layer"])
            head["layer"] = [id(entry) for entry in layers].index(id(head["layer"]))
        written.append(
            head | {"args": to_json(list(step.args), leaf), "kwargs": to_json(step.kwargs, leaf)}
        )
        firsts[step] = count
        count += step.outputs
    return {"layers": layers, "steps": written, "result": to_json(result, leaf)}


def _producers(nest: Any) -> Iterator[Step]:
    for x in leaves(nest):
        if isinstance(x, Operand):
            yield from (part.step for part in (x.value, x.mask) if part and part.step)
