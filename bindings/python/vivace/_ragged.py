"""Ragged arrays."""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray


class Ragged:
    """Rows of different lengths, as in ``tf.RaggedTensor``.

    Parameters
    ----------
    values : array-like or Ragged
        All the rows, one after another.
    row_splits : array-like of int
        Row ``i`` is ``values[row_splits[i]:row_splits[i + 1]]``.
    """

    __module__ = "vivace"

    def __init__(self, values: ArrayLike | Ragged, row_splits: ArrayLike) -> None:
        if not isinstance(values, Ragged):
            array = np.asarray(values)
            # NumPy's own string types drop trailing zero bytes.
            values = np.asarray(values, dtype=object) if array.dtype.kind in "SU" else array
        self.values: NDArray[Any] | Ragged = values
        self.row_splits: NDArray[Any] = np.asarray(row_splits)

    def __len__(self) -> int:
        return len(self.row_splits) - 1

    def __repr__(self) -> str:
        return f"Ragged({self.values!r}, {self.row_splits!r})"

    def to_list(self) -> list[Any]:
        """Return the rows as nested lists."""
        values = self.values.to_list() if isinstance(self.values, Ragged) else self.values.tolist()
        splits = self.row_splits.tolist()
        return [values[begin:end] for begin, end in pairwise(splits)]
