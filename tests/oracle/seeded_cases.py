"""What the scripts share that write a case for each seed of the random Keras models."""

import argparse
import contextlib
import warnings
from collections.abc import Callable
from pathlib import Path

import keras
from keras_models import Sample, generate

# Writes one model's case to a folder, and tells whether it could.
Writer = Callable[[Path, Sample], bool]


def write_each(write_case: Writer, folder: Path, seeds: range) -> int:
    """Writes a case for each seed that Keras can run and save, and counts them."""
    written = 0
    for seed in seeds:
        with contextlib.suppress(Exception):  # Keras builds some models that it cannot run.
            written += write_case(folder / f"keras{keras.__version__}-{seed}", generate(seed))
    return written


def run_script(write_case: Writer, description: str) -> None:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, nargs=2, required=True, metavar=("FIRST", "END"))
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    print(f"{write_each(write_case, arguments.folder, range(*arguments.seeds))} models written")
