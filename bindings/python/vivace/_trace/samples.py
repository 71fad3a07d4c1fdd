"""What a live model takes, and inputs of several sizes that its Keras accepts."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from vivace._errors import InputError, UnsupportedError
from vivace._trace.library import layers_in
from vivace._trace.nests import leaves, map_nest
from vivace._trace.subject import Subject

# Pairs of lengths to try for open axes. Convolutions need long ones, and tables of positions short.
LENGTHS = ((5, 12), (32, 64), (3, 2), (128, 256), (224, 448))


@dataclass(frozen=True)
class Input:
    name: str
    dtype: str
    shape: tuple[int | None, ...]  # None for an open axis.
    sizes: tuple[tuple[int, int], ...] = ()  # Two for each axis after the batch.
    ragged: bool = False
    example: Any = None


@dataclass(frozen=True)
class Samples:
    subject: Subject
    inputs: tuple[Input, ...]
    ids: int = 0  # If not 0, numbers in vectors and matrices are ids below this.

    def make(self, rows: int, size: int, seed: int = 0) -> list[Any]:
        """Return an array for each input, with its first sizes or its second."""
        random = np.random.default_rng([rows, size, seed])
        return [self._array(x, rows, size, random) for x in self.inputs]

    def pair(self) -> list[list[Any]]:
        """Return two samples that differ on each open axis."""
        fixed = self.fixed_rows
        return [self.make(fixed or 2, 0), self.make(fixed or 3, 1)]

    @property
    def fixed_rows(self) -> int:
        return self.inputs[0].shape[0] or 0

    def with_rows(self, rows: int | None) -> Samples:
        return replace(
            self, inputs=tuple(replace(x, shape=(rows, *x.shape[1:])) for x in self.inputs)
        )

    def fault(self) -> Exception | None:
        """Return what Keras raises for either of the pair."""
        try:
            for arrays in self.pair():
                self.subject.answer(arrays)
        except Exception as error:
            return error
        return None

    def _array(self, x: Input, rows: int, size: int, random: np.random.Generator) -> Any:
        shape = (rows, *(pair[size] for pair in x.sizes))
        if x.example is not None:
            places = [
                random.permutation(max(n, m))[:n] % m for n, m in zip(shape[:1], x.example.shape)
            ]
            places += [np.arange(n) % m for n, m in zip(shape[1:], x.example.shape[1:])]
            array = x.example[np.ix_(*places)]
        elif x.dtype == "string":
            array = np.array(self._texts(), object)[random.integers(len(self._texts()), size=shape)]
        elif "float" in x.dtype and (not self.ids or len(shape) > 2):
            array = random.random(shape).astype("float32" if x.dtype == "bfloat16" else x.dtype)
        else:
            array = random.integers(1, max(self.ids, 2), shape).astype(x.dtype)
            array[random.random(shape) < 0.3] = 0
            if len(shape) == 2 and shape[1] > 1:
                array[:, 0] = 1  # No row is all padding.
        if not x.ragged:
            return array
        lengths = np.maximum(shape[1] - np.arange(rows), 1)
        return sys.modules["tensorflow"].RaggedTensor.from_tensor(array, lengths)

    def _texts(self) -> list[str]:
        layers = [x for x in layers_in(self.subject.model) if hasattr(x, "get_vocabulary")]
        words = [str(word) for x in layers for word in list(x.get_vocabulary())[2:12]] or ["a"]
        return [*words, " ".join(words), f"{words[0].upper()}, <br /> {words[-1]}!"]


def find_samples(subject: Subject, example: Any) -> list[Samples]:
    """Return the ways to declare the model's inputs, from the freest on, and set its input_nest."""
    fault = None
    is_declared = bool(getattr(subject.model, "inputs", None))
    ways = _declared(subject, example) if is_declared else _undeclared(subject, example)
    for samples in ways:
        error = samples.fault()
        if error is None:
            return [samples] if is_declared else _opened(samples)
        fault = fault or error
    raise InputError(
        f"Keras itself cannot run the model on the inputs that were tried, so pass an example= "
        f"that it takes. {type(fault).__name__}: {fault}"
    ) from fault


def _id_limits(subject: Subject) -> list[int]:
    tables = [x for x in layers_in(subject.model) if isinstance(x, subject.keras.layers.Embedding)]
    return [*dict.fromkeys([min(x.input_dim for x in tables), 2, 0])] if tables else [0, 2]


def _names(nest: Any, fallback: list[str]) -> list[str]:
    is_flat_dict = isinstance(nest, Mapping) and len(nest) == len(fallback)
    return sorted(nest) if is_flat_dict else fallback


def _dtype_name(dtype: Any) -> str:
    return str(getattr(dtype, "name", dtype))


def _examples(subject: Subject, example: Any) -> Any:
    """Return a nest of arrays. Nested lists of plain numbers or strings are one array."""
    if isinstance(example, Mapping):
        return {key: _examples(subject, item) for key, item in example.items()}
    if isinstance(example, (list, tuple)) and all(getattr(x, "shape", ()) for x in example):
        return [_examples(subject, item) for item in example]
    array = subject.array(example) if hasattr(example, "shape") else np.asarray(example)
    if not isinstance(array, np.ndarray) or array.ndim == 0 or array.size == 0:
        raise InputError(f"an example is a dense batch of at least one row, not {example!r:.80}")
    if array.dtype.kind in "SU":
        return array.astype(object)
    return array.astype(subject.keras.backend.floatx()) if array.dtype == np.float64 else array


def _declared(subject: Subject, example: Any) -> Iterator[Samples]:
    model = subject.model
    nest = model.inputs if isinstance(model, subject.keras.Sequential) else model.input
    nest = nest[0] if isinstance(nest, list) and len(nest) == 1 else nest
    subject.input_nest = map_nest(lambda _: 0, nest)
    tensors = leaves(nest)
    names = _names(nest, [x._keras_history[0].name for x in tensors])
    examples = [None] * len(tensors) if example is None else leaves(_examples(subject, example))
    if len(examples) != len(tensors):
        raise InputError(f"the example has {len(examples)} inputs, and the model {len(tensors)}")
    for rows, lengths, ids in product((None, tensors[0].shape[0]), LENGTHS, _id_limits(subject)):
        inputs = []
        for name, x, given in zip(names, tensors, examples):
            dtype, shape = _dtype_name(x.dtype), tuple(x.shape)
            if given is not None:
                given = given.reshape(*given.shape, *[1] * (len(shape) - given.ndim))
                given = given if dtype == "string" else given.astype(dtype)
            sizes = tuple(lengths if n is None else (n, n) for n in shape[1:])
            ragged = bool(getattr(x, "ragged", False)) or hasattr(
                getattr(x, "type_spec", 0), "ragged_rank"
            )
            inputs.append(Input(name, dtype, (rows, *shape[1:]), sizes, ragged, given))
        yield Samples(subject, tuple(inputs), ids)


def _undeclared(subject: Subject, example: Any) -> Iterator[Samples]:
    """For a subclassed model: from the example, or else what it was built on."""
    if example is None:
        nest, dtypes = _built_on(subject.model), ["float32", "int32", "string"]
    else:
        nest = map_nest(
            lambda x: Input("", _dtype_name(x.dtype), x.shape, example=x),
            _examples(subject, example),
        )
        dtypes = [""]
    subject.input_nest = map_nest(lambda _: 0, nest)
    found = leaves(nest)
    names = _names(nest, [f"input_{i + 1}" for i in range(len(found))])
    for rows, dtype, ids, lengths in product(
        (None, found[0].shape[0]), dtypes, _id_limits(subject), LENGTHS[:2]
    ):
        inputs = [
            replace(
                x,
                name=name,
                dtype=(x.dtype or dtype).replace("object", "string"),
                shape=(rows, *x.shape[1:]),
                sizes=tuple(lengths if n is None else (n, n) for n in x.shape[1:]),
            )
            for name, x in zip(names, found)
        ]
        yield Samples(subject, tuple(inputs), ids)


def _built_on(model: Any) -> Any:
    def of_shapes(shapes: Any) -> Any:
        if isinstance(shapes, Mapping):
            return {key: of_shapes(item) for key, item in shapes.items()}
        if all(n is None or isinstance(n, int) for n in shapes):
            return Input("", "", tuple(shapes))
        return [of_shapes(item) for item in shapes]

    if called := getattr(model, "save_spec", lambda: None)():  # Keras 2 keeps the dtypes too.
        return map_nest(lambda x: Input("", x.dtype.name, tuple(x.shape)), called[0][0])
    shapes = (model.get_build_config() or {}).get("input_shape") if model.built else None
    if not shapes:
        raise UnsupportedError("nothing says what inputs this model takes. Pass an example=")
    return of_shapes(shapes)


def _opened(fixed: Samples) -> list[Samples]:
    """Open each axis on which Keras takes another size. Equal axes of the inputs go together."""
    opened = fixed
    axes = {(axis, n) for x in fixed.inputs for axis, n in enumerate(x.shape) if axis and n}
    for axis, n in sorted(axes):
        for other in dict.fromkeys((n // 2, 2 * n) if n > 3 else (2 * n + 1,) if n > 1 else ()):
            inputs = tuple(
                replace(
                    x,
                    shape=(*x.shape[:axis], None, *x.shape[axis + 1 :]),
                    sizes=(*x.sizes[: axis - 1], (n, other), *x.sizes[axis:]),
                )
                if x.shape[axis : axis + 1] == (n,)
                else x
                for x in opened.inputs
            )
            if replace(opened, inputs=inputs).fault() is None:
                opened = replace(opened, inputs=inputs)
                break
    return [fixed] if opened is fixed else [opened, fixed]
