"""Route Keras 3's back end, its layers and its variables to a recorder, for one thread."""

from __future__ import annotations

import contextlib
import functools
import inspect
import sys
import threading
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any
from unittest.mock import patch

from vivace._errors import UnsupportedError
from vivace._trace.library import foreign_functions, layers_in, package_of
from vivace._trace.nests import leaves, refill
from vivace._trace.symbols import Symbol

if TYPE_CHECKING:
    from vivace._trace.recorder import Recorder

# The back end's modules, and what the engine calls their functions.
PREFIXES = dict.fromkeys(("core", "numpy", "nn", "math", "linalg"), "ops.")
PREFIXES |= {"image": "ops.image.", "random": "random."}
LOOPS = ("while_loop", "scan", "map", "vectorized_map", "associative_scan", "switch")

_one_at_a_time = threading.RLock()


@contextlib.contextmanager
def hooked(recorder: Recorder) -> Iterator[None]:
    thread = threading.get_ident()

    def diverted(original: Callable[..., Any], hook: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(original)
        def function(*args: Any, **kwargs: Any) -> Any:
            if recorder.paused or threading.get_ident() != thread:
                return original(*args, **kwargs)
            return hook(original, *args, **kwargs)

        return function

    with _one_at_a_time, contextlib.ExitStack() as stack:
        for module, name, known_as in list(_functions(recorder.subject.model)):
            hook = functools.partial(_call_function, recorder, known_as)
            stack.enter_context(patch.object(module, name, diverted(getattr(module, name), hook)))
        for layer in layers_in(recorder.subject.model):
            hook = functools.partial(_call_layer, recorder, layer)
            stack.enter_context(_attribute(layer, "call", diverted(layer.call, hook)))
        stack.enter_context(_scope(recorder))
        yield


@contextlib.contextmanager
def _attribute(layer: Any, name: str, value: Any) -> Iterator[None]:
    """Set an attribute for a while, unseen by Keras's tracking."""
    before = {key: item for key, item in vars(layer).items() if key == name}
    vars(layer)[name] = value
    try:
        yield
    finally:
        del vars(layer)[name]
        vars(layer).update(before)


def _functions(model: Any) -> Iterator[tuple[Any, str, str]]:
    """Yield each place that holds a function of the back end, and the engine's name for that."""
    backend = sys.modules["keras.src.backend"]
    homes = [backend, getattr(backend, "ops", backend)]
    known = {}
    for key, prefix in PREFIXES.items():
        module = getattr(homes[1], key, None) or getattr(backend, key)
        for name, function in vars(module).items():
            if (
                inspect.isfunction(function)
                and function.__module__ == module.__name__
                and name[0] != "_"
            ):
                known[function] = prefix + name
                yield module, name, prefix + name
    for layer in layers_in(model):
        for operation in getattr(layer, "operations", ()):
            if (function := getattr(operation, "call_fn", None)) in known:
                yield operation, "call_fn", known[function]
    for home in dict.fromkeys(homes):
        for name, function in vars(home).items():
            if inspect.isfunction(function) and function in known:
                yield home, name, known[function]


def _call_function(
    recorder: Recorder, name: str, original: Callable[..., Any], /, *args: Any, **kwargs: Any
) -> Any:
    short = name.removeprefix("ops.")
    if name.startswith("random.") and "seed" in inspect.signature(original).parameters:
        bound = inspect.signature(original).bind(*args, **kwargs).arguments
        if not isinstance(bound.get("seed"), int):
            bound.pop("seed", None)
            return recorder.apply(name, functools.partial(original, seed=0), **bound)
    if short == "fori_loop":
        lower, upper, body, value = inspect.signature(original).bind(*args, **kwargs).args
        return functools.reduce(lambda value, i: body(i, value), range(lower, upper), value)
    if short == "cond":
        condition, *branches = inspect.signature(original).bind(*args, **kwargs).args
        if not isinstance(condition, Symbol):
            return branches[0]() if condition else branches[1]()
        yes, no = (branch() for branch in branches)
        where = recorder.keras.ops.where
        return refill(yes, (where(condition, a, b) for a, b in zip(leaves(yes), leaves(no))))
    if short in LOOPS:
        raise UnsupportedError(f"keras.ops.{short} is traced on the TensorFlow back end only")
    if not recorder.holds_symbols([args, kwargs]):
        with recorder.for_real():
            return original(*args, **kwargs)
    x = args[0] if args else None
    if short == "is_tensor":
        return isinstance(x, Symbol)
    if short == "shape":
        return recorder.sizes(x) if isinstance(x, Symbol) else tuple(args[0].shape)
    if short == "convert_to_numpy":
        return bool(x)  # It raises.
    if short in ("cast", "convert_to_tensor") and isinstance(x, Symbol) and x.ndim > 0:
        dtype = args[1] if len(args) > 1 else kwargs.get("dtype")
        standardize = recorder.keras.backend.standardize_dtype
        if dtype is None or standardize(dtype) == standardize(x.dtype):
            return x
    return recorder.apply(name, original, *args, **kwargs)


def _call_layer(
    recorder: Recorder, layer: Any, original: Callable[..., Any], /, *args: Any, **kwargs: Any
) -> Any:
    entries = recorder.entries
    if entries.is_built_in(layer) or entries.is_wrapper(layer) or hasattr(layer, "saved_entry"):
        first = leaves([args, kwargs])[0]
        entry = entries.of(layer, getattr(first, "values", None), kwargs.get("training"))
        return recorder.apply_layer(entry, original, args, kwargs)
    if package_of(type(layer)) == "keras" and foreign_functions(layer) == ["activation"]:
        with _attribute(layer, "activation", recorder.keras.activations.linear):
            is_last = entries.is_built_in(layer) and not hasattr(layer, "state_size")
            sums = _call_layer(recorder, layer, original, *args, **kwargs) if is_last else None
        if is_last:
            return layer.activation(sums)
    outer, recorder.origin = recorder.origin, layer.name
    try:
        return original(*args, **kwargs)
    finally:
        recorder.origin = outer


def _scope(recorder: Recorder) -> Any:
    """Return a scope in which weights read as symbols, and no variable changes."""
    layers = layers_in(recorder.subject.model)
    metrics = {id(x) for layer in layers for metric in layer.metrics for x in metric.variables}

    class Scope(recorder.keras.StatelessScope):  # type: ignore[misc, name-defined]
        def get_current_value(self, variable: Any) -> Symbol | None:
            return recorder.weight(variable)

        def add_update(self, update: tuple[Any, Any]) -> None:
            if not recorder.paused and id(update[0]) not in metrics:
                raise UnsupportedError(f"it keeps state: a call changes {update[0].path}")

    return Scope()
