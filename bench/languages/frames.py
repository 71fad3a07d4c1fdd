"""frames.py MODEL PIXELS: for each line of standard input, print the time of one frame."""

import sys
import time

import numpy as np

import vivace

if __name__ == "__main__":
    model = vivace.load(sys.argv[1])
    shape = [size or 1 for size in model.inputs[0].shape or ()]
    frame = np.fromfile(sys.argv[2], np.uint8).reshape(shape)
    for _ in sys.stdin:
        start = time.perf_counter()
        boxes = model.predict(frame)[0]
        print(1000 * (time.perf_counter() - start), boxes.flat[0], flush=True)
