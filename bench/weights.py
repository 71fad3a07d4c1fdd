"""Measure the memory that loading bilstm takes, and the time of set_weights on dqn."""

from __future__ import annotations

import argparse
import subprocess
import sys
import timeit
from pathlib import Path

import keras
import workloads

import vivace

# In a new process, whose peak is not yet that of TensorFlow.
LOAD = """
import re, sys, numpy, vivace
def status(field):
    return 1024 * int(re.search(field + r":\\s*(\\d+)", open("/proc/self/status").read())[1])
before = status("VmRSS")
model = vivace.load(sys.argv[1])
model.predict(numpy.ones((1, 50), "int32"))
print(status("VmHWM") - before, sum(w.nbytes for w in model.get_weights()))
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=Path("build/workloads"))
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    named = {workload.name: workload for workload in workloads.WORKLOADS}

    text_model = named["bilstm"].build(keras)
    for path in (folder / "bilstm-keras3.h5", folder / "bilstm-keras3.keras"):
        text_model.save(path)
        peak, weights = map(
            int, subprocess.check_output([sys.executable, "-c", LOAD, path]).split()
        )
        print(
            f"{path.name}: {peak / 1e6:.1f} MB at the peak, for {weights / 1e6:.1f} MB of weights"
        )

    live = named["dqn"].build(keras)
    model, values = vivace.from_keras(live), live.get_weights()
    for name, call in (
        ("Keras get_weights", live.get_weights),
        ("vivace set_weights", lambda: model.set_weights(values)),
    ):
        print(f"dqn, {name}: {min(timeit.repeat(call, number=200, repeat=9)) / 200 * 1e6:.1f} µs")


if __name__ == "__main__":
    main()
