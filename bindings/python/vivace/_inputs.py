"""From whatever a caller passes to the dense arrays that the engine reads."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import accumulate, chain
from typing import TYPE_CHECKING, Any

import numpy as np

from vivace._errors import InputError
from vivace._sparse import is_sparse, to_dense

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from vivace._specs import Signature, TensorSpec


def arrange(given: Any, signature: Signature, predicting: bool) -> list[NDArray[Any]]:
    """Return an array for each input, or several for a ragged one, in the signature's order."""
    specs = signature.inputs
    if hasattr(given, "columns") and len(specs) > 1:  # A table, with a column for each input.
        given = {spec.name: given[spec.name] for spec in specs if spec.name in given.columns}
    if isinstance(given, Mapping):
        return _by_name(given, specs)
    if signature.needs_input_names:
        raise InputError(
            f"the model knows its inputs by name, not by order. Pass a dict of {_names(specs)}."
        )
    if len(specs) == 1 and not _is_list_of_inputs(given, specs[0], predicting):
        given = [given]
    if isinstance(given, (list, tuple)):
        if len(given) == len(specs):
            return [part for x, spec in zip(given, specs) for part in _parts(x, spec)]
        if len(given) == sum(1 + spec.ragged_rank for spec in specs):
            return _flattened(given, specs)
    count = len(given) if isinstance(given, (list, tuple)) else 1
    raise InputError(
        f"{count} inputs were given, but the model takes {len(specs)}: {_names(specs)}. "
        "Pass a list in that order, or a dict by name."
    )


def in_input_order(
    columns: Sequence[Any], named: Mapping[str, Any], signature: Signature
) -> Sequence[Any]:
    """Return a table's columns, given in a row or by keyword, in the order of the inputs."""
    if not named and not signature.needs_input_names:
        return columns
    found = {x: x for x in columns if isinstance(x, str)} | dict(named)
    names = [spec.name for spec in signature.inputs]
    if len(found) != len(columns) + len(named) or set(found) != set(names):
        raise InputError(
            f"the columns do not have the names of the inputs: {_names(signature.inputs)}. "
            "Pass each as a keyword."
        )
    return [found[name] for name in names]


def dense(x: Any, what: str, text: bool = False) -> NDArray[Any]:
    """Return `x` as a contiguous array, in a dtype that the engine reads."""
    try:
        array = _as_array(x, text)
        if text and array.dtype.kind in "SUT":
            array = array.astype(object)
        elif not text and array.dtype.kind in "OV":  # Mixed pandas columns, bfloat16, huge ints.
            array = _as_numbers(array)
    except (ValueError, TypeError, OverflowError, BufferError, RuntimeError) as error:
        uneven = "inhomogeneous" in str(error)
        reason = "its rows differ in length. Pad them to one length." if uneven else error
        raise InputError(f"{what} cannot be made an array: {reason}") from None
    if not text and array.dtype.kind not in "biuf" and array.dtype != np.complex64:
        example = f", such as {array.flat[0]!r:.80}" if array.size else ""
        raise InputError(f"{what} holds {array.dtype}{example}, but the model takes numbers")
    dtype = np.dtype(np.float64) if array.dtype == np.longdouble else array.dtype
    array = np.asarray(array, dtype if dtype.isnative else dtype.newbyteorder("="), order="C")
    return array if array.flags.aligned else array.copy()


def _as_array(x: Any, text: bool) -> NDArray[Any]:
    if is_sparse(x):
        x = to_dense(x)
    if hasattr(x, "__dlpack__") and not hasattr(x, "__array__"):
        return np.from_dlpack(x)
    if hasattr(x, "detach"):  # PyTorch gives no array of a tensor that takes gradients.
        x = x.detach()
    return np.asarray(x, dtype=object if text and not isinstance(x, np.ndarray) else None)


def _as_numbers(array: NDArray[Any]) -> NDArray[Any]:
    if array.dtype.kind == "V":
        return array.astype(np.float32) if array.dtype.names is None else array
    numbers = np.array(array.tolist())
    if numbers.dtype.kind != "O":
        return numbers
    if any(item is None for item in numbers.flat):
        raise TypeError("it holds None")
    return numbers.astype(np.float64)


def _names(specs: Sequence[TensorSpec]) -> str:
    return ", ".join(f'"{spec.name}"' for spec in specs)


def _is_list_of_inputs(given: Any, spec: TensorSpec, predicting: bool) -> bool:
    """For a model with one input: whether `given` wraps that input, rather than being it."""
    if not isinstance(given, (list, tuple)):
        return False
    if not predicting:
        return True
    if len(given) != 1:
        return False
    if hasattr(given[0], "row_splits"):
        return True
    if spec.shape is None:
        return hasattr(given[0], "shape")
    return _depth(given[0]) >= len(spec.shape) or (
        hasattr(given[0], "shape") and spec.shape[1:] == (1,)
    )


def _depth(x: Any) -> int:
    if isinstance(x, (list, tuple)):
        return 1 + (_depth(x[0]) if x else 0)
    return len(getattr(x, "shape", ()))


def _by_name(given: Mapping[Any, Any], specs: Sequence[TensorSpec]) -> list[NDArray[Any]]:
    arrays: list[NDArray[Any]] = []
    unused = dict(given)
    missing = []
    for spec in specs:
        if spec.part_names and all(name in unused for name in spec.part_names):
            arrays += _flattened([unused.pop(name) for name in spec.part_names], [spec])
        elif spec.name in unused:
            arrays += _parts(unused.pop(spec.name), spec)
        else:
            missing.append(spec)
    faults = [f'there is no input "{name}"' for name in unused]
    if missing:
        faults.append(f"nothing was given for {_names(missing)}")
    if faults:
        raise InputError(f"{'; '.join(faults)}. The model takes {_names(specs)}.")
    return arrays


def _flattened(given: Sequence[Any], specs: Sequence[TensorSpec]) -> list[NDArray[Any]]:
    items = iter(given)
    arrays = []
    for spec in specs:
        arrays.append(_values(next(items), spec))
        arrays += [_splits(next(items), spec) for _ in range(spec.ragged_rank)]
    return arrays


def _values(x: Any, spec: TensorSpec) -> NDArray[Any]:
    array = dense(x, f'input "{spec.name}"', spec.dtype.kind == "O")
    if array.shape == (0,) and spec.shape and not isinstance(x, np.ndarray):
        # An empty list says nothing of its rows' shape.
        return array.reshape(0, *(size or 0 for size in spec.shape[1 + spec.ragged_rank :]))
    return array


def _splits(x: Any, spec: TensorSpec) -> NDArray[Any]:
    what = f'the row splits of input "{spec.name}"'
    array = dense(x, what)
    if array.dtype.kind not in "iu":
        raise InputError(f"{what} are {array.dtype}, but must be integers")
    return array


def _parts(x: Any, spec: TensorSpec) -> list[NDArray[Any]]:
    if not spec.ragged and hasattr(x, "row_splits"):
        raise InputError(f'input "{spec.name}" is ragged, but the model takes rows of one length')
    if not spec.ragged and isinstance(x, (str, bytes)) and spec.shape:
        x = [x]  # One text is a batch of one.
    splits = []
    for _ in range(spec.ragged_rank):
        x, level = _peel(x, spec)
        splits.append(level)
    return [_values(x, spec), *splits]


def _peel(x: Any, spec: TensorSpec) -> tuple[Any, NDArray[Any]]:
    """Split off the outermost ragged axis: return all the rows joined, and where each begins."""
    if hasattr(x, "row_splits"):  # Ours, or TensorFlow's.
        return x.values, _splits(x.row_splits, spec)
    if len(getattr(x, "shape", ())) >= 2:
        array = _values(x, spec)
        rows, length, *rest = array.shape
        return array.reshape(rows * length, *rest), np.arange(rows + 1) * length
    try:
        if any(isinstance(row, (str, bytes)) for row in x):
            raise TypeError
        splits = np.fromiter(accumulate(map(len, x), initial=0), np.int64)
    except TypeError:
        raise InputError(
            f'input "{spec.name}" is ragged, and takes a list of rows or a vivace.Ragged, '
            f"not {x!r:.80}"
        ) from None
    return list(chain.from_iterable(x)), splits
