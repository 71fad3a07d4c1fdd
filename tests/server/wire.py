"""Protocol buffers as dicts by field number, so that the tests need no generated code."""

import struct
from collections import defaultdict


def varint(number):
    number &= 2**64 - 1
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def encode(message):
    """A list is a repeated field, and a dict a nested message."""
    out = b""
    for field, values in message.items():
        for value in values if isinstance(values, list) else [values]:
            if isinstance(value, int):
                out += varint(field << 3) + varint(value)
            elif isinstance(value, float):
                out += varint(field << 3 | 5) + struct.pack("<f", value)
            else:
                data = encode(value) if isinstance(value, dict) else value
                data = data.encode() if isinstance(data, str) else data
                out += varint(field << 3 | 2) + varint(len(data)) + data
    return out


def decode(data):
    """Returns a list of ints, floats or bytes for each field."""
    stream = iter(data)

    def take(count):
        return bytes(next(stream) for _ in range(count))

    def number(first):
        return first if first < 128 else first & 127 | number(next(stream)) << 7

    fields = defaultdict(list)
    for first in stream:
        field, kind = divmod(number(first), 8)
        value = struct.unpack("<f", take(4))[0] if kind == 5 else number(next(stream))
        fields[field].append(take(value) if kind == 2 else value)
    return fields


def select(data, field, *deeper):
    """Returns all the values at a path of field numbers."""
    values = decode(data)[field]
    return [inner for value in values for inner in select(value, *deeper)] if deeper else values
