"""What the user's code is given in place of tensors, while its calls of keras.ops are recorded."""

from __future__ import annotations

import operator
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NoReturn, Protocol

from vivace._errors import UnsupportedError


@dataclass(eq=False)
class Step:
    """A call. `head` says of what, and its arguments are nests that hold symbols."""

    head: dict[str, Any]
    args: tuple[Any, ...] = ()
    kwargs: dict[str, Any] = field(default_factory=dict)
    outputs: int = 1
    guards: list[Step] = field(default_factory=list)  # They run if it does.


@dataclass(frozen=True)
class Reference:
    kind: str
    number: int  # Of a part, or among the outputs of `step`.
    step: Step | None = None


class Recording(Protocol):
    def apply(self, name: str, function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any: ...
    def sizes(self, x: Symbol) -> tuple[Any, ...]: ...


class Symbol:
    """A tensor, or a size, with its real values for two inputs of different sizes."""

    __array_ufunc__ = None  # So that NumPy's operators defer to these.

    def __init__(self, recording: Recording, reference: Reference, values: tuple[Any, Any]) -> None:
        self.recording = recording
        self.reference = reference
        self.values = values
        self.sizes: tuple[Any, ...] | None = None
        self._keras_mask: Symbol | None = None

    @property
    def dtype(self) -> Any:
        plain = {bool: "bool", int: "int32", float: "float32"}
        return plain.get(type(self.values[0])) or self.values[0].dtype

    @property
    def static_shape(self) -> tuple[int | None, ...]:
        shapes = (getattr(value, "shape", ()) for value in self.values)
        return tuple(int(a) if a == b else None for a, b in zip(*shapes, strict=True))

    @property
    def shape(self) -> tuple[Any, ...]:
        # Keras's own code expects None for an open size. A user's, written for JAX, a number.
        if sys._getframe(1).f_globals.get("__name__", "").startswith(("keras.", "keras_hub.")):
            return self.static_shape
        return self.recording.sizes(self)

    @property
    def ndim(self) -> int:
        return len(self.static_shape)

    def __getitem__(self, key: Any) -> Any:
        return self.recording.apply("operator.getitem", operator.getitem, self, key)

    def __len__(self) -> int:
        return operator.index(self.recording.sizes(self)[0])

    def __iter__(self) -> Iterator[Any]:
        return (self[i] for i in range(len(self)))

    def __hash__(self) -> int:
        return id(self)

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise UnsupportedError(
            "its Python branches on, or asks for, a tensor's value or a size that is open. "
            "Use keras.ops alone, such as cond or where"
        )

    __bool__ = __index__ = __int__ = __float__ = numpy = item = _refuse


def _define(name: str, reflected: bool = False) -> None:
    function = getattr(operator, name)

    def method(self: Symbol, *others: Any) -> Any:
        operands = (*others, self) if reflected else (self, *others)
        return self.recording.apply(f"operator.{name}", function, *operands)

    setattr(Symbol, f"__{'r' * reflected}{name.rstrip('_')}__", method)


for _name in "add sub mul truediv floordiv mod pow matmul and_ or_ xor".split():  # noqa: SIM905
    _define(_name)
    _define(_name, reflected=True)
for _name in "eq ne lt le gt ge neg pos abs invert".split():  # noqa: SIM905
    _define(_name)
