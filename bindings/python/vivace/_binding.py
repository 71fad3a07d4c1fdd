"""Loads the engine so that it calls its own RE2 and FarmHash.

TensorFlow 2.21 puts its own, of another layout, among the process's global symbols, where the
loader would look first. Only then does the engine bind deeply, which sanitizers do not allow.
"""

import ctypes
import importlib
import os
import sys

_flags = sys.getdlopenflags()
if hasattr(ctypes.pythonapi, "_ZN3re23RE2D1Ev"):
    sys.setdlopenflags(_flags | os.RTLD_DEEPBIND)
try:
    importlib.import_module("vivace._core")
finally:
    sys.setdlopenflags(_flags)
