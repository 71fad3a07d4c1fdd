"""Run trained TensorFlow and Keras models on CPUs, without TensorFlow.

>>> model = vivace.load("sentiment.h5")  # doctest: +SKIP
>>> model.predict(x)  # doctest: +SKIP
"""

import importlib

from vivace import _binding  # noqa: F401

# isort: split
from vivace import lite, ops, text
from vivace._core import instruction_set
from vivace._core import version as __version__
from vivace._errors import (
    CancelledError,
    DeadlineError,
    Error,
    FormatError,
    InputError,
    LimitError,
    MemoryLimitError,
    UnsupportedError,
)
from vivace._limits import Limits, get_limits, set_limits
from vivace._load import from_keras, load
from vivace._model import Model, Session
from vivace._profile import Profile, Step
from vivace._ragged import Ragged
from vivace._specs import Quantization, Signature, TensorSpec

__all__ = [
    "CancelledError",
    "DeadlineError",
    "Error",
    "FormatError",
    "InputError",
    "LimitError",
    "Limits",
    "MemoryLimitError",
    "Model",
    "Profile",
    "Quantization",
    "Ragged",
    "Session",
    "Signature",
    "Step",
    "TensorSpec",
    "UnsupportedError",
    "__version__",
    "from_keras",
    "get_limits",
    "instruction_set",
    "lite",
    "load",
    "ops",
    "set_limits",
    "text",
]


def __getattr__(name: str) -> object:
    if name == "spark":  # Imported on first use, since it needs PySpark.
        return importlib.import_module("vivace.spark")
    raise AttributeError(f"module 'vivace' has no attribute {name!r}")
