"""Train the demo's model, which tells the language of a sentence from its bytes.

The text is the translations that ship with Django, written by its volunteer translators and
published under the 3-clause BSD licence.

    pip install tensorflow keras django
    python examples/language/train.py
"""

from __future__ import annotations

import re
import zlib
from pathlib import Path

import django
import keras
import numpy as np
from demo import LANGUAGES, MODEL, encode

# A message id, or its translation: a keyword, then one or more quoted lines.
MESSAGE = re.compile(r'^(msgid|msgstr)\S* ((?:".*"\n)+)', re.MULTILINE)
MARKUP = re.compile(r'%\(\w+\)\w|%\w|\{\w*\}|<[^>]*>|\\.|"\n"|"')


def sentences(code: str) -> list[tuple[str, str]]:
    """Return the language's messages of three words or more, each beside its English original."""
    found = {}
    for path in sorted(Path(django.__file__).parent.glob(f"**/locale/{code}/LC_MESSAGES/*.po")):
        original = ""
        for keyword, quoted in MESSAGE.findall(path.read_text(encoding="utf-8")):
            text = " ".join(MARKUP.sub("", quoted).split())
            if keyword == "msgid":
                original = text
            if original and (keyword == "msgid") == (code == "en") and text.count(" ") >= 2:
                found[text] = original
    return list(found.items())


def main() -> None:
    keras.utils.set_random_seed(0)
    rng = np.random.default_rng(0)
    training, held_out = [], []
    for label, code in enumerate(LANGUAGES):
        for text, original in sentences(code):
            if zlib.crc32(original.encode()) % 10 == 0:
                held_out.append((text, label))
                continue
            # Pieces that start at other words give the model more to learn from.
            words = text.split()
            starts = {0, *rng.integers(0, len(words) - 2, len(words) // 2)}
            training += [(" ".join(words[start:]), label) for start in sorted(starts)]

    model = keras.Sequential(
        [
            keras.Input((None,), dtype="int32", name="text"),
            keras.layers.Embedding(256, 16, mask_zero=True, name="bytes"),
            keras.layers.Bidirectional(keras.layers.LSTM(32, return_sequences=True), name="bilstm"),
            keras.layers.GlobalAveragePooling1D(name="mean"),
            keras.layers.Dropout(0.2, name="dropout"),
            keras.layers.Dense(len(LANGUAGES), "softmax", name="language"),
        ],
        name="language",
    )
    epochs, batch_size = 8, 128
    rate = keras.optimizers.schedules.CosineDecay(0.02, epochs * len(training) // batch_size)
    model.compile(keras.optimizers.Adam(rate), "sparse_categorical_crossentropy", metrics=["acc"])
    (x, y), test = (
        (encode([text for text, _ in rows], 48), np.array([label for _, label in rows]))
        for rows in (training, held_out)
    )
    model.fit(x, y, batch_size, epochs, validation_data=test, verbose=2)
    model.save(MODEL, include_optimizer=False)


if __name__ == "__main__":
    main()
