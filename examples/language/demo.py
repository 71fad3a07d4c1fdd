"""Tell the language of a sentence with a small Keras BiLSTM, and time it.

python examples/language/demo.py "Où est la gare, s'il vous plaît ?"
"""

from __future__ import annotations

import sys
import time
import timeit
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

MODEL = Path(__file__).with_name("language.h5")
LANGUAGES = {
    "en": "English",
    "de": "German",
    "es": "Spanish",
    "fi": "Finnish",
    "fr": "French",
    "it": "Italian",
    "nl": "Dutch",
    "pl": "Polish",
    "pt": "Portuguese",
    "sv": "Swedish",
    "tr": "Turkish",
}
SENTENCES = (
    "The train to the coast leaves in the morning.",
    "Der Zug zur Küste fährt am frühen Morgen ab.",
    "Le train pour la côte part tôt le matin.",
    "El tren hacia la costa sale por la mañana.",
    "Pociąg nad morze odjeżdża wcześnie rano.",
    "Juna rannikolle lähtee aikaisin aamulla.",
)


def encode(texts: Sequence[str], length: int = 200) -> NDArray[np.int32]:
    """Return the first bytes of each text in lower case, padded with zeros to the longest."""
    rows = [text.lower().encode()[:length] for text in texts]
    ids = np.zeros((len(rows), max(map(len, rows))), np.int32)
    for padded, row in zip(ids, rows):
        padded[: len(row)] = list(row)
    return ids


def main() -> None:
    import vivace  # Here, so that train.py can use this file without it.

    start = time.perf_counter()
    model = vivace.load(MODEL)
    print(f"Loaded {MODEL.name} in {(time.perf_counter() - start) * 1e3:.1f} ms.\n")
    for text in sys.argv[1:] or SENTENCES:
        x = encode([text])
        (scores,) = model.predict(x)
        timer = timeit.Timer("predict(x)", globals={"predict": model.predict, "x": x})
        seconds = min(timer.repeat(5, 200)) / 200
        language = list(LANGUAGES.values())[scores.argmax()]
        print(f"{language:<10} {scores.max():4.0%} {seconds * 1e6:6.1f} µs   {text}")


if __name__ == "__main__":
    main()
