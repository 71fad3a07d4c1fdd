"""Lists, tuples and dicts of tensors, in the engine's order: that of a dict is by key."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any


def map_nest(function: Callable[[Any], Any], nest: Any) -> Any:
    """Return a plain copy of the nest, with `function` of each leaf, called in order."""
    if isinstance(nest, Mapping):
        mapped = {key: map_nest(function, nest[key]) for key in sorted(nest)}
        return {key: mapped[key] for key in nest}
    if isinstance(nest, (list, tuple)):
        items = [map_nest(function, item) for item in nest]
        return items if isinstance(nest, list) else tuple(items)
    if isinstance(nest, slice):
        return slice(*map_nest(function, [nest.start, nest.stop, nest.step]))
    return function(nest)


def leaves(nest: Any) -> list[Any]:
    found: list[Any] = []
    map_nest(found.append, nest)
    return found


def refill(nest: Any, values: Iterable[Any]) -> Any:
    rest = iter(values)
    return map_nest(lambda _: next(rest), nest)


def without_none(nest: Any) -> Any:
    if isinstance(nest, Mapping):
        return {key: without_none(item) for key, item in nest.items() if item is not None}
    if isinstance(nest, (list, tuple)):
        items = [without_none(item) for item in nest if item is not None]
        return items if isinstance(nest, list) else tuple(items)
    return nest


def to_json(nest: Any, leaf: Callable[[Any], Any]) -> Any:
    """Return the nest as Keras would write it in a config."""
    if isinstance(nest, Mapping):
        return {str(key): to_json(item, leaf) for key, item in nest.items()}
    if isinstance(nest, (list, tuple)):
        items = [to_json(item, leaf) for item in nest]
        return items if isinstance(nest, list) else {"class_name": "__tuple__", "config": items}
    if isinstance(nest, slice):
        return {key: to_json(getattr(nest, key), leaf) for key in ("start", "stop", "step")}
    return {"class_name": "__ellipsis__"} if nest is Ellipsis else leaf(nest)
