"""Keras's pad_sequences."""

import operator
from collections.abc import Collection
from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike, NDArray

from vivace import _core
from vivace._errors import InputError

End = Literal["pre", "post"]


def pad_sequences(
    sequences: Collection[Any],
    maxlen: int | None = None,
    dtype: DTypeLike = "int32",
    padding: End = "pre",
    truncating: End = "pre",
    value: Any = 0.0,
) -> NDArray[Any]:
    """Bring sequences to one length, as ``keras.utils.pad_sequences`` does.

    Parameters
    ----------
    sequences : list of sequences
        Of numbers, of strings, or of arrays of one shape.
    maxlen : int, optional
        The length of the result's rows. By default, that of the longest sequence.
    dtype : dtype
        That of the result. Use ``object`` for strings.
    padding, truncating : {"pre", "post"}
        The end at which a short sequence is filled up, and at which a long one is cut.
    value : float or str
        What to fill with.

    Raises
    ------
    InputError
        Where Keras raises a ``ValueError``, which this also is.
    """
    for name, end in (("Padding", padding), ("Truncating", truncating)):
        if end not in ("pre", "post"):
            raise InputError(f'{name} type "{end}" not understood: use "pre" or "post"')
    width = _width(sequences, maxlen)
    kind = np.dtype(dtype)
    if isinstance(value, str) and kind.kind not in "OU":
        raise InputError(
            f"`dtype` {dtype} is not compatible with a string `value`: use dtype=object"
        )

    if (
        type(sequences) is list
        and kind == np.int32
        and type(value) in (int, float)
        and abs(value) < 2**31
    ):
        padded = _core.pad_lists(
            sequences, width, padding == "pre", truncating == "pre", int(value)
        )
        if padded is not None:
            return padded

    sample = next((np.asarray(row).shape[1:] for row in sequences if len(row)), ())
    padded = np.full((len(sequences), width, *sample), value, kind)
    for i, row in enumerate(sequences):
        count = min(len(row), width)
        if count == 0:
            continue
        kept = np.asarray(row[-count:] if truncating == "pre" else row[:count], kind)
        if kept.shape[1:] != sample:
            raise InputError(
                f"Shape of sample {kept.shape[1:]} of sequence at position {i} is different from "
                f"expected shape {sample}"
            )
        padded[i, slice(-count, None) if padding == "pre" else slice(count)] = kept
    return padded


def _width(sequences: Collection[Any], maxlen: int | None) -> int:
    if not hasattr(sequences, "__len__"):
        raise InputError("`sequences` must be iterable, and have a length")
    try:
        longest = max(map(len, sequences), default=None)
    except TypeError as error:
        raise InputError(f"`sequences` must be a list of iterables: {error}") from None
    width = longest if maxlen is None else operator.index(maxlen)
    if width is None:
        raise InputError("there are no sequences, so `maxlen` must be given")
    if not 0 <= width < 2**31:
        raise InputError(f"`maxlen` is {width}, which is not a length")
    return width
