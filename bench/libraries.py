"""Times TensorFlow Text's tokenizers and YDF's forests beside vivace, on one core."""

import os
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
import tensorflow_text as text
import ydf
from exported import SENTENCES
from huggingface_hub import hf_hub_download

import vivace

ROUNDS = 15
TREES = 300
Table = dict[str, Any]


def race(label: str, peer: str, theirs: Callable[[], Any], ours: Callable[[], Any]) -> None:
    """Print the medians of rounds that alternate, so that both meet the same noise."""
    np.testing.assert_allclose(ours(), theirs(), rtol=1e-4, atol=1e-5)
    times: list[list[float]] = [[], []]
    for _ in range(ROUNDS):
        for own, function in zip(times, (theirs, ours)):
            start, calls = time.perf_counter(), 0
            while (elapsed := time.perf_counter() - start) < 0.05:
                function()
                calls += 1
            own.append(elapsed / calls * 1e6)
    slow, fast = map(statistics.median, times)
    print(f"| {label} | {peer} | {slow:,.0f} µs | {fast:,.1f} µs | {slow / fast:.1f} |", flush=True)


def race_tokenizer(label: str, tokenizer: Any, folder: Path) -> None:
    def ids(x: Any) -> Table:
        rows = tokenizer.tokenize(x)
        return {"ids": rows.flat_values, "splits": rows.row_splits}

    module = tf.Module()
    module.tokenizer = tokenizer
    module.serve = tf.function(ids, input_signature=[tf.TensorSpec([None], tf.string)])
    tf.saved_model.save(module, str(folder), module.serve)
    model = vivace.load(folder, threads=1)
    rng = np.random.default_rng(0)
    texts = [" ".join(rng.choice(SENTENCES, 3)) for _ in range(1000)]
    tensor = tf.constant(texts)
    race(
        f"{label}, 1,000 texts",
        "TensorFlow Text",
        lambda: module.serve(tensor)["ids"].numpy(),
        lambda: model.run({"x": texts})["ids"],
    )


def customers(rows: int) -> tuple[Table, Any]:
    """Return twenty numbers and four categories, and a noisy label that depends on them."""
    rng = np.random.default_rng(rows)
    numbers = rng.normal(size=(20, rows)).astype("float32")
    kinds = rng.integers(0, 12, (4, rows))
    score = np.sin(numbers[:10] * numbers[10:]).sum(0) + numbers[:4].sum(0) + (kinds % 3).sum(0) - 4
    table = {f"x{i}": x for i, x in enumerate(numbers)}
    table |= {
        f"kind{i}": np.char.add("k", kind.astype(str)).astype("S") for i, kind in enumerate(kinds)
    }
    return table, score + rng.normal(size=rows) > 0


def race_forest(label: str, learner: Any, folder: Path) -> None:
    table, truth = customers(20_000)
    forest = learner.train(table | {"y": truth}, verbose=0)
    assert forest.num_trees() == TREES
    forest.to_tensorflow_saved_model(str(folder), mode="tf")
    model, loaded = vivace.load(folder, threads=1), tf.saved_model.load(str(folder))
    many, one = customers(1000)[0], customers(1)[0]
    tensors = {name: tf.constant(x) for name, x in one.items()}
    signature = loaded.signatures["serving_default"]
    race(
        f"{label}, 1,000 rows",
        "YDF",
        lambda: forest.predict(many, num_threads=1),
        lambda: model.predict(many),
    )
    engine = forest.benchmark(many, benchmark_duration=1, batch_size=1000, num_threads=1)
    print(f"| | YDF's engine alone | {engine.duration_per_example * 1e9:,.0f} µs | | |")
    race(
        f"{label}, 1 row",
        "TensorFlow",
        lambda: next(iter(signature(**tensors).values())).numpy(),
        lambda: model.predict(one),
    )


def main() -> None:
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    tf.config.threading.set_intra_op_parallelism_threads(1)
    tf.config.threading.set_inter_op_parallelism_threads(1)
    words = hf_hub_download("distilbert/distilbert-base-uncased", "vocab.txt")
    vocabulary = Path(words).read_text("utf-8").splitlines()
    pieces = Path(hf_hub_download("google-t5/t5-small", "spiece.model")).read_bytes()
    tokenizers = {
        "FastBertTokenizer": text.FastBertTokenizer(vocabulary, lower_case_nfd_strip_accents=True),
        "BertTokenizer": text.BertTokenizer(words, lower_case=True),
        "SentencepieceTokenizer": text.SentencepieceTokenizer(pieces),
    }
    learners = {
        "Boosted trees": ydf.GradientBoostedTreesLearner(
            "y", num_trees=TREES, early_stopping="NONE", validation_ratio=0.0
        ),
        "Random forest": ydf.RandomForestLearner("y", num_trees=TREES),
    }
    print("| workload | peer | its time | vivace | ratio |\n|---|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        for name, tokenizer in tokenizers.items():
            race_tokenizer(name, tokenizer, Path(scratch, name))
        for name, learner in learners.items():
            race_forest(name, learner, Path(scratch, name))


if __name__ == "__main__":
    main()
