"""From a live Keras model to an engine that has been seen to agree with it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from vivace import _core
from vivace._errors import LimitError, UnsupportedError
from vivace._model import Model
from vivace._options import Options
from vivace._trace.check import check
from vivace._trace.graph import trace_graph
from vivace._trace.library import is_keras3
from vivace._trace.program import Parts
from vivace._trace.recorder import record
from vivace._trace.samples import Samples, find_samples
from vivace._trace.subject import Subject


def trace(model: Any, example: Any, options: Options, name: bytes = b"") -> _core.Engine:
    subject = Subject(model)
    if not model.built and example is None and not getattr(model, "inputs", None):
        raise UnsupportedError("the model is not built yet. Call it once, or pass an example=")
    first_error = None
    with subject.keeping_variables():
        ways = find_samples(subject, example)
        subject.refuse_python_state(ways[0].pair()[1])
        for tracer, samples, checked in _attempts(subject, ways):
            try:
                subject.reset_states()
                parts = tracer(samples)
                engine = _core.load_keras_parts(name, parts, options.for_checking().native())
                check(Model(engine, {}), checked)
            except LimitError:
                raise
            except Exception as error:
                first_error = first_error or error
                continue
            if options == options.for_checking():
                return engine
            del engine
            return _core.load_keras_parts(name, parts, options.native())
    cause = "" if isinstance(first_error, UnsupportedError) else f"{type(first_error).__name__}: "
    raise UnsupportedError(
        f"{model.name!r} cannot be traced: {cause}{first_error}"
    ) from first_error


def _attempts(
    subject: Subject, ways: list[Samples]
) -> Iterator[tuple[Callable[[Samples], Parts], Samples, Samples]]:
    """Yield a tracer, the inputs to trace for and those to check on, from the best result on."""
    tracers = [trace_graph] * (subject.backend == "tensorflow") + [record] * is_keras3(
        subject.keras
    )
    for samples in ways:
        for tracer in tracers:
            yield tracer, samples, samples
    # Code that reads x.shape[0] needs a number there, and `predict` can feed it a row at a time.
    if subject.backend == "tensorflow" and not ways[0].fixed_rows:
        for samples in ways:
            yield trace_graph, samples.with_rows(1), samples
