"""Sparse inputs, which are made dense a few rows at a time."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

PIECE_ELEMENTS = 1 << 21


class InPieces(Exception):
    """Raised for inputs that `predict` should take through `pieces`."""


def is_sparse(x: Any) -> bool:
    return hasattr(x, "tocsr") or hasattr(x, "dense_shape")  # SciPy's, or TensorFlow's.


def to_dense(x: Any) -> Any:
    return x.toarray() if hasattr(x, "tocsr") else _Rows(x)[0 : int(x.dense_shape[0])]


def inputs_of(given: Any) -> list[Any]:
    if isinstance(given, Mapping):
        return list(given.values())
    return list(given) if isinstance(given, (list, tuple)) else [given]


def is_large(given: Any) -> bool:
    is_list = isinstance(given, (list, tuple)) and given and not hasattr(given[0], "shape")
    return not is_list and any(
        is_sparse(x) and math.prod(x.shape) > PIECE_ELEMENTS for x in inputs_of(given)
    )


def pieces(given: Any, batch_size: int) -> Iterator[Any]:
    """Yield dense inputs, nested as those given. Each has a whole number of batches."""
    inputs = inputs_of(given)
    rows = max(x.shape[0] if hasattr(x, "shape") else len(x) for x in inputs)
    width = sum(math.prod(x.shape[1:]) for x in inputs if is_sparse(x))
    step = max(PIECE_ELEMENTS // width // batch_size, 1) * batch_size
    inputs = [_Rows(x) if is_sparse(x) else x for x in inputs]
    for start in range(0, rows, step):
        piece = [x[start : min(start + step, rows)] for x in inputs]
        yield dict(zip(given, piece)) if isinstance(given, Mapping) else piece


def join(results: list[Any]) -> Any:
    first = results[0]
    if isinstance(first, dict):
        return {key: join([result[key] for result in results]) for key in first}
    if isinstance(first, (list, tuple)):
        return type(first)(join(list(outputs)) for outputs in zip(*results))
    return np.concatenate(results)


class _Rows:
    def __init__(self, x: Any) -> None:
        self._matrix = x.tocsr() if hasattr(x, "tocsr") else None
        if self._matrix is None:
            order = np.argsort(np.asarray(x.indices)[:, 0], kind="stable")
            self._places = np.asfortranarray(np.asarray(x.indices)[order])
            self._values, self._shape = np.asarray(x.values)[order], np.asarray(x.dense_shape)

    def __getitem__(self, rows: slice) -> Any:
        if self._matrix is not None:
            return self._matrix[rows].toarray()
        first, last = np.searchsorted(self._places[:, 0], [rows.start, rows.stop])
        shape = (min(rows.stop, self._shape[0]) - rows.start, *self._shape[1:])
        array = np.zeros(shape, self._values.dtype)
        places = self._places[first:last].T
        np.add.at(array, (places[0] - rows.start, *places[1:]), self._values[first:last])
        return array
