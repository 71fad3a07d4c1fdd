"""What a model says about its inputs and outputs."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

# The dtypes that NumPy has no name for, and those that stand in for them.
_STAND_INS = {"string": "object", "bfloat16": "float32"}


@dataclass(frozen=True)
class Quantization:
    """How integers stand for real numbers: ``real = scale * (integer - zero_point)``.

    There is one scale and zero point for the whole tensor, or one for each position along `axis`.
    """

    scales: tuple[float, ...]
    zero_points: tuple[int, ...]
    axis: int

    @property
    def scale(self) -> float:
        """The one scale of a tensor that is quantized as a whole."""
        (scale,) = self.scales
        return scale

    @property
    def zero_point(self) -> int:
        """The one zero point of a tensor that is quantized as a whole."""
        (zero_point,) = self.zero_points
        return zero_point


@dataclass(frozen=True)
class TensorSpec:
    """One input or output.

    Attributes
    ----------
    name : str
    dtype : numpy.dtype
        ``object`` for strings.
    shape : tuple or None
        Has None for a size that each call chooses, and is None if even the rank is open.
    ragged_rank : int
        How many axes after the first are ragged.
    quantization : Quantization or None
    part_names : tuple of str
        The names of a ragged tensor's values and row splits, where the file has them.
    """

    name: str
    dtype: np.dtype[Any]
    shape: tuple[int | None, ...] | None
    ragged_rank: int = 0
    quantization: Quantization | None = None
    part_names: tuple[str, ...] = ()

    @property
    def ragged(self) -> bool:
        """Whether its rows may differ in length."""
        return self.ragged_rank > 0


@dataclass(frozen=True)
class Signature:
    """One way to call a model.

    Attributes
    ----------
    refusal : str
        Empty, or why vivace cannot run it.
    needs_input_names : bool
        Whether the model knows its inputs by name alone, and so takes a dict and no list.
    """

    name: str
    inputs: list[TensorSpec]
    outputs: list[TensorSpec]
    refusal: str = ""
    needs_input_names: bool = False


def _read_spec(fields: tuple[Any, ...]) -> TensorSpec:
    name, dtype, shape, ragged_rank, quantization, part_names = fields
    if quantization is not None:
        scales, zero_points, axis = quantization
        quantization = Quantization(tuple(scales), tuple(zero_points), axis)
    dtype = np.dtype(_STAND_INS.get(dtype, dtype))
    return TensorSpec(name, dtype, shape, ragged_rank, quantization, part_names)


def read_signature(fields: tuple[Any, ...]) -> Signature:
    """Make a signature of the tuple that the engine describes it by."""
    name, inputs, outputs, *rest = fields
    return Signature(name, [*map(_read_spec, inputs)], [*map(_read_spec, outputs)], *rest)
