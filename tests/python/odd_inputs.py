"""Inputs that an op may reject, each made by one change to a sound call."""

from base64 import b64decode

import numpy as np


def decode(tensor):
    chunks = [b64decode(chunk) for chunk in tensor["bytes"]]
    text = tensor["dtype"] == "object"
    flat = np.array(chunks, object) if text else np.frombuffer(chunks[0], tensor["dtype"])
    return flat.reshape(tensor["shape"])


def resized(x, axis, size):
    return x.take(np.arange(size) % x.shape[axis], axis)


def with_element(x, place, value):
    x = x.copy()
    x.flat[place] = value
    return x


def changes(x):
    for axis, size in enumerate(x.shape):
        for other in sorted({0, 1, size + 1} - {size}):
            yield f"axis {axis} of size {other}", resized(x, axis, other)
    if x.dtype.kind in "if":
        for value in (-3, -1, 0, 40):
            yield f"first {value}", with_element(x, 0, value)
            if x.size > 1 and x.dtype.kind == "i":
                yield f"last {value}", with_element(x, -1, value)
    if x.dtype.kind in "if" and x.ndim > 0 and len(x) > 1:
        yield "reversed", x[::-1]
        yield "first repeated", x[[0, 0, *range(2, len(x))]]


def odd_inputs(inputs):
    """Returns them by a label that says what was changed."""
    calls = {
        f"{name}: {label}": inputs | {name: changed}
        for name, x in inputs.items()
        if x.size > 0
        for label, changed in changes(x)
    }
    if len(inputs) > 1:
        calls["no rows"] = {name: x[:0] if x.ndim else x for name, x in inputs.items()}
    return calls
