"""Times vivace's tokenizer and padding beside Keras 2's. Run it where both are installed.

The texts are made up: words of 1 to 14 letters, drawn by Zipf's law, with capitals and punctuation.
"""

import itertools
import random
import string
import time
from collections.abc import Callable
from functools import partial

from tensorflow.keras.preprocessing import sequence, text

import vivace


def make_texts(count: int, length: int) -> list[str]:
    rng = random.Random(0)
    sizes = [rng.randint(1, min(3 + rank // 20, 14)) for rank in range(30_000)]
    words = ["".join(rng.choices(string.ascii_lowercase, k=size)) for size in sizes]
    shares = list(itertools.accumulate(1 / rank for rank in range(1, len(words) + 1)))

    def sentence() -> str:
        return " ".join(rng.choices(words, cum_weights=shares, k=10)).capitalize() + rng.choice(
            ".,!"
        )

    return [" ".join(sentence() for _ in range(length // 10)) for _ in range(count)]


def compare(
    label: str, keras: Callable[[], object], ours: Callable[[], object], calls: int
) -> None:
    """Print the best of several turns, which alternate so that both meet the same noise."""
    best = [float("inf")] * 2
    for _, (side, function) in itertools.product(range(7), enumerate([keras, ours])):
        start = time.perf_counter()
        for _ in range(calls):
            function()
        best[side] = min(best[side], (time.perf_counter() - start) / calls * 1e6)
    print(f"{label:<34}{best[0]:>12.1f}{best[1]:>12.2f}{best[0] / best[1]:>8.1f}")


def main() -> None:
    keras = text.Tokenizer(num_words=20_000, oov_token="<OOV>")
    keras.fit_on_texts(make_texts(2_000, 200))
    ours = vivace.text.Tokenizer.load(keras.to_json().encode())
    print(f"{'':<34}{'Keras, µs':>12}{'vivace, µs':>12}{'ratio':>8}")
    for count, length in [(1, 20), (10_000, 20), (2_000, 200)]:
        texts = make_texts(count, length)
        ids = keras.texts_to_sequences(texts)
        assert ours.texts_to_sequences(texts) == ids
        calls = 1_000 if count == 1 else 1
        size = f"{count} x {length} words"
        compare(
            f"tokenize {size}",
            partial(keras.texts_to_sequences, texts),
            partial(ours.texts_to_sequences, texts),
            calls,
        )
        compare(
            f"pad {size}",
            partial(sequence.pad_sequences, ids, 100),
            partial(vivace.text.pad_sequences, ids, 100),
            calls,
        )


if __name__ == "__main__":
    main()
