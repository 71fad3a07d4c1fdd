import os
from pathlib import Path

import numpy as np
import pytest
from api_models import FOLDER

import vivace


def resident_bytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


@pytest.mark.counts_memory
def test_a_million_calls_leave_memory_flat():
    model = vivace.load(FOLDER / "sum.keras")
    batches = [np.ones((rows, 3), dtype) for rows in range(1, 6) for dtype in ("f4", "f8")]

    def resident_after(calls):
        for _ in range(calls // (2 * len(batches))):
            for x in batches:
                model.predict(x)
                model.run({"x": x})
        return resident_bytes()

    before = resident_after(20_000)
    # The smallest leak, of one block for each call of one kind, would be 4 MB.
    assert resident_after(1_000_000) - before < 1 << 20
