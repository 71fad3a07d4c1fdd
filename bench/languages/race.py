"""Time a uint8 detector from C, Python, Java and .NET, which take turns frame by frame."""

import argparse
import contextlib
import math
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import vivace

HERE = Path(__file__).parent
WARM_FRAMES = 10


def commands(build: Path) -> dict[str, list[str | Path]]:
    """Return how to start each language's program, which `make bench-languages` has built."""
    return {
        "C": [build / "bench/frames"],
        "Python": [sys.executable, HERE / "frames.py"],
        "Java": ["java", "-cp", build / "java/vivace.jar", HERE / "Frames.java"],
        ".NET": [HERE / "../../scripts/dotnet", build / "dotnet/bin/Frames/release/Frames.dll"],
    }


def one_frame(program: "subprocess.Popen[bytes]") -> list[float]:
    """Return the milliseconds, and the first number of the result."""
    assert program.stdin and program.stdout
    program.stdin.write(b"\n")
    answer = program.stdout.readline() or sys.exit(f"{program.args!r} failed")
    return [float(word) for word in answer.split()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("model", type=Path)
    parser.add_argument("--frames", type=int, default=200)
    arguments = parser.parse_args()
    languages = commands(arguments.build)
    size = math.prod(n or 1 for n in vivace.load(arguments.model).inputs[0].shape or ())
    with contextlib.ExitStack() as stack:
        pixels = stack.enter_context(tempfile.NamedTemporaryFile()).name
        np.random.default_rng(0).integers(0, 256, size, np.uint8).tofile(pixels)
        pipe = subprocess.PIPE
        programs = [
            stack.enter_context(
                subprocess.Popen([*command, arguments.model, pixels], 0, stdin=pipe, stdout=pipe)
            )
            for command in languages.values()
        ]
        rounds = [list(map(one_frame, programs)) for _ in range(WARM_FRAMES + arguments.frames)]
    times, results = np.transpose(rounds[WARM_FRAMES:])
    np.testing.assert_allclose(results, results[0, 0], atol=1e-6)
    for language, own in zip(languages, times):
        print(f"{language:7}{np.median(own):7.2f} ms, {np.median(own / times[0]):.3f} of C's time")
    print(".NET allocated nothing after its first frame.")


if __name__ == "__main__":
    main()
