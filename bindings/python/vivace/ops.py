"""The ops that a custom layer is built from.

Each function here has the name and the arguments of one in ``keras.ops``, such as ``ops.matmul``,
``ops.softmax`` or ``ops.einsum``; docs/coverage.md lists them. They run once, while the model
loads, and add to its graph. So the layer is then as fast as a built-in one, and needs no Python.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, overload

import numpy as np

from vivace import _core
from vivace._errors import InputError, UnsupportedError
from vivace._inputs import dense


def _operator(name: str, reflected: bool = False) -> Callable[..., Tensor]:
    def method(self: Tensor, *other: Any) -> Tensor:
        result: Tensor = _call(f"operator.{name}", (*other, self) if reflected else (self, *other))
        return result

    return method


class Tensor:
    """Stands for an array that each call will have. It takes Python's operators and subscripts.

    Attributes
    ----------
    mask : Tensor or None
        An input's Keras mask. An output has one only if it is given one by `with_mask`.
    """

    __array_ufunc__ = None  # So that `array * tensor` comes here.

    def __init__(self, handle: _core.Handle, mask: Tensor | None = None) -> None:
        self._handle = handle
        self.mask = mask

    @property
    def shape(self) -> tuple[int | None, ...]:
        """Has None for a size that each call chooses. ``ops.shape`` gives those too."""
        return self._handle.shape()

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self.shape)

    @property
    def dtype(self) -> str:
        """Such as ``"float32"``."""
        return self._handle.dtype()

    def with_mask(self, mask: Tensor | None) -> Tensor:
        """Return this tensor with a mask for the layers after it."""
        return Tensor(self._handle, mask)

    def __repr__(self) -> str:
        return f"<vivace.ops.Tensor {self.dtype}{self.shape}>"

    def __bool__(self) -> bool:
        raise TypeError("a tensor has no value while the model loads: choose with ops.where")

    def __iter__(self) -> Iterator[Tensor]:
        if not self.shape or self.shape[0] is None:
            raise TypeError(f"the length of {self!r} is not known while the model loads")
        return (self[i] for i in range(self.shape[0]))

    __getitem__ = _operator("getitem")
    __neg__, __invert__, __abs__ = _operator("neg"), _operator("invert"), _operator("abs")
    __add__, __radd__ = _operator("add"), _operator("add", True)
    __sub__, __rsub__ = _operator("sub"), _operator("sub", True)
    __mul__, __rmul__ = _operator("mul"), _operator("mul", True)
    __truediv__, __rtruediv__ = _operator("truediv"), _operator("truediv", True)
    __floordiv__, __rfloordiv__ = _operator("floordiv"), _operator("floordiv", True)
    __mod__, __rmod__ = _operator("mod"), _operator("mod", True)
    __pow__, __rpow__ = _operator("pow"), _operator("pow", True)
    __matmul__, __rmatmul__ = _operator("matmul"), _operator("matmul", True)
    __and__, __or__, __xor__ = _operator("and_"), _operator("or_"), _operator("xor")
    __lt__, __le__ = _operator("lt"), _operator("le")
    __gt__, __ge__ = _operator("gt"), _operator("ge")
    __eq__, __ne__ = _operator("eq"), _operator("ne")  # type: ignore[assignment]
    __hash__ = object.__hash__


class Weights(Sequence[Tensor]):
    """A layer's weights: by position, or by the end of the name that the file gives them.

    An HDF5 file has them in the order of ``get_weights``, with names such as ``attention/W:0``,
    which ``weights["W"]`` finds. A ``.keras`` file has the layer's own first, as ``vars/0``, and
    then those of the layers inside it, by attribute, as ``dense/vars/0``.
    """

    def __init__(self, named: Sequence[tuple[str, Tensor]]) -> None:
        self.names = [name for name, _ in named]
        self._tensors = [tensor for _, tensor in named]

    def __len__(self) -> int:
        return len(self._tensors)

    @overload
    def __getitem__(self, key: int | str) -> Tensor: ...
    @overload
    def __getitem__(self, key: slice) -> list[Tensor]: ...
    def __getitem__(self, key: int | str | slice) -> Tensor | list[Tensor]:
        if not isinstance(key, str):
            return self._tensors[key]
        paths = [f"/{name.removesuffix(':0')}" for name in self.names]
        ending = f"/{key.removesuffix(':0')}"
        found = [i for i, path in enumerate(paths) if path.endswith(ending)]
        if ending in paths:
            found = [paths.index(ending)]
        if len(found) != 1:
            raise InputError(f"{len(found)} weights are named {key!r}, among {self.names}")
        return self._tensors[found[0]]


def _to_engine(value: Any) -> Any:
    if isinstance(value, Tensor):
        return value._handle
    if isinstance(value, (list, tuple)):
        items = map(_to_engine, value)
        return list(items) if isinstance(value, list) else tuple(items)
    if isinstance(value, slice):
        return slice(*map(_to_engine, (value.start, value.stop, value.step)))
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, (np.dtype, type)):
        return np.dtype(value).name
    if value is None or value is Ellipsis or isinstance(value, (int, float, str)):
        return value
    array = dense(value, "an argument")
    return array.astype(np.float32) if array.dtype == np.float64 else array  # As Keras does.


def _from_engine(value: Any) -> Any:
    if isinstance(value, (list, tuple)):
        return type(value)(map(_from_engine, value))
    return Tensor(value) if isinstance(value, _core.Handle) else value


def _call(name: str, positional: tuple[Any, ...], /, **keywords: Any) -> Any:
    named = {key: _to_engine(value) for key, value in keywords.items()}
    return _from_engine(_core.call_op(name, _to_engine(positional), named))


class _MissingOpError(UnsupportedError, AttributeError):
    pass


def __getattr__(name: str) -> Callable[..., Any]:
    if not _core.has_op(f"ops.{name}"):
        raise _MissingOpError(f"vivace.ops has no {name!r}")
    return lambda *positional, **keywords: _call(f"ops.{name}", positional, **keywords)
