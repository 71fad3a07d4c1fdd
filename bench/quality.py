"""Measure what each precision costs on real tasks, with Python's language reference as text."""

from __future__ import annotations

import argparse
import os
from pathlib import Path
from pydoc_data.topics import topics

import exported
import numpy as np
import report
from narrow import DOCS, PRECISIONS

import vivace

WINDOWS = 40
WINDOW = 256


def paragraphs() -> list[str]:
    """Those of prose, in the order of the topics' names, and each once."""
    blocks = (block for name in sorted(topics) for block in topics[name].split("\n\n"))
    prose = (" ".join(block.split()) for block in blocks if block[:1].isupper())
    return [text for text in dict.fromkeys(prose) if text.count(" ") >= 25]


def retrieval(saved: Path, precision: str) -> str:
    """How often the first half of a paragraph finds its second half, among those of all."""
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained("sentence-transformers/all-MiniLM-L6-v2")
    model = vivace.load(saved, precision=precision)

    def embed(words: list[str]) -> np.ndarray:
        tokens = tokenizer(" ".join(words), return_tensors="np", truncation=True)
        mean = model.run(dict(tokens))["last_hidden_state"][0].mean(0)
        return np.asarray(mean / np.linalg.norm(mean))

    texts = [text.split() for text in paragraphs()]
    queries = np.array([embed(words[: len(words) // 2]) for words in texts])
    answers = np.array([embed(words[len(words) // 2 :]) for words in texts])
    return f"{np.mean((queries @ answers.T).argmax(1) == np.arange(len(texts))):.1%}"


def save_language_model(folder: Path) -> None:
    import tensorflow as tf

    model = exported.pretrained("TFGPT2LMHeadModel", exported.GPT2)
    spec = tf.TensorSpec((1, WINDOW), tf.int32, "input_ids")
    exported.save_function(
        model, lambda **x: {"scores": tf.nn.log_softmax(model(**x).logits)}, [spec], folder
    )


def perplexity(saved: Path, precision: str) -> str:
    from transformers import AutoTokenizer

    ids = AutoTokenizer.from_pretrained(exported.GPT2)("\n".join(paragraphs())).input_ids
    model = vivace.load(saved, precision=precision)
    scores = [
        model.run([window])["scores"][0, np.arange(WINDOW - 1), window[0, 1:]]
        for window in np.reshape(ids[: WINDOWS * WINDOW], (WINDOWS, 1, WINDOW))
    ]
    return f"{np.exp(-np.mean(scores)):.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=Path("build/workloads"))
    parser.add_argument("--write-docs", action="store_true", help="update docs/precision.md")
    args = parser.parse_args()
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    encoder = exported.saved_model(exported.MINILM, args.folder)
    decoder = exported.saved_model(
        exported.Model("distilgpt2-scores", save_language_model), args.folder
    )
    lines = [["precision", "MiniLM, recall at 1", "DistilGPT2, perplexity"], ["---", "--:", "--:"]]
    for precision in ("float32", *PRECISIONS):
        lines.append([precision, retrieval(encoder, precision), perplexity(decoder, precision)])
    text = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    print(text)
    if args.write_docs:
        report.replace_section(DOCS / "precision.md", "quality", text)


if __name__ == "__main__":
    main()
