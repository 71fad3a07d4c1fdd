"""Time SavedModels: load plus first answer, calls beside .h5, and ever-changing ragged shapes.

python bench/saved_models.py FOLDER
"""

from __future__ import annotations

import argparse
import contextlib
import io
import resource
import statistics
import time
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import workloads
from timing import Contender, disagreement, first_output, race
from workloads import Array

import vivace

RNG = np.random.default_rng(0)
IDS = 10_000
MEAN_LENGTH = 50


def mean_model(keras: Any, ragged: bool) -> Any:
    layers = keras.layers
    ids = keras.Input((None,), dtype="int64", ragged=ragged)
    mean = layers.GlobalAveragePooling1D()(layers.Embedding(IDS, 32)(ids))
    return keras.Model(ids, layers.Dense(1)(layers.Dense(32)(mean)))


def export(folder: Path) -> None:
    """Write the models that are not there yet. Each bilstm has its twin in .h5."""
    import keras
    import tf_keras

    for name in ("dense", "ragged"):
        if not (folder / name).exists():
            mean_model(tf_keras, name == "ragged").save(folder / name)
    for name, module in (("keras2", tf_keras), ("keras3", keras)):
        for masked in (False, True):
            path = folder / f"bilstm-{name}{'-masked' if masked else ''}"
            if path.exists():
                continue
            model = workloads.text_model(module, masked)
            model.save(path.with_suffix(".h5"))
            with contextlib.redirect_stdout(io.StringIO()):
                (model.export if module is keras else model.save)(str(path))


def medians(jobs: Mapping[str, Callable[[], object]], rounds: int) -> dict[str, float]:
    """Return the median milliseconds of each job, run in turn. Freeing its result is not timed."""
    samples: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(rounds):
        for name, job in jobs.items():
            start = time.perf_counter()
            result = job()
            samples[name].append(1000 * (time.perf_counter() - start))
            del result
    return {name: statistics.median(times) for name, times in samples.items()}


def ours(path: Path, inputs: list[Array]) -> Any:
    model = vivace.load(path, threads=1)
    return model, model.run(inputs)


def theirs(path: Path, inputs: list[Array]) -> Any:
    import tensorflow as tf

    model = tf.saved_model.load(str(path))
    function = model.signatures["serving_default"]
    names = sorted(function.structured_input_signature[1])
    return model, function(**{name: tf.constant(x) for name, x in zip(names, inputs)})


def ragged_row(length: int) -> list[Array]:
    return [RNG.integers(0, IDS, length), np.array([0, length])]


def time_small_loads(folder: Path) -> None:
    row = ragged_row(MEAN_LENGTH)
    inputs = {"dense": [row[0][None]], "ragged": row}
    jobs = {
        f"{name} {f.__name__}": partial(f, folder / name, inputs[name])
        for name in inputs
        for f in (ours, theirs)
    }
    ms = medians(jobs, 21)  # All in turn, since the difference between ours is what counts.
    for name in inputs:
        keys = (f"{name} ours", f"{name} theirs")
        actual, expected = (first_output(jobs[key]()[1]) for key in keys)
        np.testing.assert_allclose(actual, expected, atol=1e-5)
        print(f"{name}: load and answer {ms[keys[0]]:.2f} ms, TensorFlow {ms[keys[1]]:.0f} ms")


def time_bilstm(path: Path) -> None:
    inputs = workloads.WORKLOADS[0].inputs()
    shard = next(path.glob("variables/*.data-*"))
    weights = workloads.VOCABULARY * 34 * 4  # Keras 3 saves them twice.
    jobs = {
        "ours": partial(ours, path, inputs[:1]),
        "read": partial(np.fromfile, shard, np.uint8, weights),
    }
    ms = medians(jobs, 11)
    twins = [
        Contender.in_python(name, vivace.load(file, threads=1).predict)
        for name, file in (("saved", path), ("h5", path.with_suffix(".h5")))
    ]
    assert disagreement(twins[0], twins[1], inputs) < 1e-4
    us = {
        name: 1e6 * statistics.median(times) for name, times in race(twins, inputs, 15, 1).items()
    }
    print(
        f"{path.name}: load and answer {ms['ours']:.1f} ms, a plain read {ms['read']:.1f} ms; "
        f"a call {us['saved']:.2f} us, from .h5 {us['h5']:.2f} us"
    )


def time_ragged_calls(path: Path) -> None:
    """Make a million calls of each kind."""
    run = vivace.load(path, threads=1).run
    kinds: dict[str, list[Any]] = {
        "one shape": [ragged_row(MEAN_LENGTH) for _ in range(5000)],
        "changing shapes": [ragged_row(n) for n in RNG.integers(1, 2 * MEAN_LENGTH, 5000)],
    }

    def resident() -> int:
        return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()

    jobs = {
        name: partial(Contender.in_python(name, run).time, rows) for name, rows in kinds.items()
    }
    medians(jobs, 1)
    before = resident()
    ms = medians(jobs, 200)
    calls = ", ".join(
        f"{name} {1000 * ms[name] / len(rows):.2f} us" for name, rows in kinds.items()
    )
    print(f"ragged: a call with {calls}; memory grew by {resident() - before} bytes")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the models are kept")
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    export(folder)
    time_small_loads(folder)
    for twin in sorted(folder.glob("bilstm-*.h5")):
        time_bilstm(twin.with_suffix(""))
    time_ragged_calls(folder / "ragged")


if __name__ == "__main__":
    main()
