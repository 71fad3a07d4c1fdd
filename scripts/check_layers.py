"""Check that each folder of src/ includes only those below it. See docs/architecture.md."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from pathlib import Path

SOURCES = Path(__file__).resolve().parent.parent / "src"
LEAVES = ["formats", "text", "image", "kernels"]  # These include base/ alone.
LAYERS = ["base", *LEAVES, "graph", "ops", "eval", "import", "passes", "runtime", "lite", "c"]


def faults(path: Path) -> Iterator[str]:
    layer = path.relative_to(SOURCES).parts[0]
    allowed = ["base", layer] if layer in LEAVES else LAYERS[: LAYERS.index(layer) + 1]
    for included in re.findall(r'^#include "(\w+)/', path.read_text(encoding="utf-8"), re.M):
        if included in LAYERS and included not in allowed:
            yield f"{path.relative_to(SOURCES.parent)} may not include {included}/"


if __name__ == "__main__":
    files = sorted(path for pattern in ("*.h", "*.cc") for path in SOURCES.rglob(pattern))
    sys.exit("\n".join(fault for path in files for fault in faults(path)) or None)
