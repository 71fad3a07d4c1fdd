"""Drives the vivace program: VIVACE_PROGRAM, or else the one built beside the Python package."""

import json
import os
import struct
import subprocess
import zlib
from pathlib import Path

import numpy as np

import vivace

ROOT = Path(__file__).parents[2]
FIXTURES = ROOT / "tests" / "fixtures"
API = FIXTURES / "api"
ARRAYS = dict(np.load(API / "arrays.npz"))  # Inputs, and Keras's outputs.
PROGRAM = os.environ.get("VIVACE_PROGRAM") or Path(vivace.__file__).parents[2] / "bin" / "vivace"


def call(*arguments, status=0, **options):
    command = [PROGRAM, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
    assert status in (None, done.returncode), done.stderr
    return done


def answer(*arguments, **options):
    return json.loads(call(*arguments, "--json", **options).stdout)


def failure(*arguments, status=1):
    return call(*arguments, status=status).stderr


def write(path, text):
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def png(colour, size):
    def chunk(data):
        return struct.pack(">I", len(data) - 4) + data + struct.pack(">I", zlib.crc32(data))

    header = chunk(b"IHDR" + struct.pack(">IIBBBBB", size, size, 8, 2, 0, 0, 0))
    pixels = chunk(b"IDAT" + zlib.compress((b"\0" + bytes(colour) * size) * size))
    return b"\x89PNG\r\n\x1a\n" + header + pixels + chunk(b"IEND")


def assert_close(actual, expected):
    assert np.shape(actual) == np.shape(expected)
    np.testing.assert_allclose(actual, expected, rtol=1e-5, atol=1e-5)
