"""Check that what a release stored still opens, whole.

    check_released.py PROGRAM FOLDER...

A release's folder holds bench.json, profile.json, and folders with one model twice: as
model.vivace, whose answers are checked elsewhere, and as model.pickle.
"""

import json
import pickle
import subprocess
import sys
from pathlib import Path
from typing import Any

import vivace


def answer(program: str, *arguments: str | Path) -> Any:
    """Return what the program prints as JSON."""
    return json.loads(subprocess.check_output([program, *map(str, arguments), "--json"]))


def faults_of(program: str, release: Path) -> list[str]:
    """Return the files that do not give back what was stored."""
    faults = []
    for path in sorted(release.glob("*/model.pickle")):
        model = pickle.loads(path.read_bytes())
        if model.serialize() != vivace.load(path.with_suffix(".vivace")).serialize():
            faults.append(str(path))
    bench, profile = release / "bench.json", release / "profile.json"
    if answer(program, "compare", bench, bench)["regression"]:
        faults.append(str(bench))
    if answer(program, "profile", profile)["steps"] != json.loads(profile.read_text())["steps"]:
        faults.append(str(profile))
    return faults


if __name__ == "__main__":
    found = [fault for name in sys.argv[2:] for fault in faults_of(sys.argv[1], Path(name))]
    sys.exit(f"These no longer open as they were stored: {', '.join(found)}" if found else 0)
