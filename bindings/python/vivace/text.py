"""Keras 2's text preprocessing, for models that take ids.

>>> tokenizer = vivace.text.Tokenizer.load("tokenizer.pickle")  # doctest: +SKIP
>>> vivace.text.pad_sequences(tokenizer.texts_to_sequences(texts), maxlen=50)  # doctest: +SKIP
"""

import json
import os
from collections.abc import Iterable, Mapping
from typing import Any, Literal, NoReturn

import numpy as np
from numpy.typing import NDArray

from vivace import _core
from vivace._errors import InputError
from vivace._padding import pad_sequences

__all__ = ["Tokenizer", "pad_sequences"]


class _Table(dict[Any, Any]):
    """A dict that refuses changes, since they would not reach the tokenizer."""

    def _refuse(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError("a tokenizer's tables are read-only: change a copy()")

    __setitem__ = __delitem__ = __ior__ = _refuse
    clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (self.copy(),)


class Tokenizer:
    """A fitted ``keras.preprocessing.text.Tokenizer``, which gives the ids that Keras gives.

    Make one with `load`. It is read-only, may be shared between threads, and can be pickled.
    """

    def __init__(self, native: _core.Tokenizer) -> None:
        if not isinstance(native, _core.Tokenizer):
            raise TypeError("vivace does not fit tokenizers: open a saved one with Tokenizer.load")
        self._native = native
        self._tables: dict[str, _Table] = {}
        self._parsed_config: dict[str, Any] = {}

    @classmethod
    def load(cls, source: str | os.PathLike[str] | bytes) -> "Tokenizer":
        """Open a tokenizer that Keras saved.

        Parameters
        ----------
        source : path or bytes
            A file, or its contents: the output of ``to_json``, that written with ``json.dump``, or
            a pickle. Nothing in a pickle is executed.

        Raises
        ------
        FileNotFoundError, FormatError, UnsupportedError
        """
        if isinstance(source, (bytes, bytearray, memoryview)):
            return cls(_core.load_tokenizer_bytes(bytes(source)))
        return cls(_core.load_tokenizer_path(os.fsencode(source)))

    def texts_to_sequences(self, texts: Iterable[str | list[str]]) -> list[list[int]]:
        """Return the ids of each text. A text that is a list is taken to be split already."""
        return self._native.texts_to_sequences(texts)

    def sequences_to_texts(self, sequences: Iterable[Iterable[int]]) -> list[str]:
        """Return the words of each sequence of ids, joined by spaces."""
        words, limit = self.index_word, self.num_words or float("inf")
        unknown = self.oov_token

        def word(number: int) -> str | None:
            return words.get(number, unknown) if number < limit else unknown

        return [" ".join(w for w in map(word, ids) if w is not None) for ids in sequences]

    def texts_to_matrix(
        self,
        texts: Iterable[str | list[str]],
        mode: Literal["binary", "count", "freq", "tfidf"] = "binary",
    ) -> NDArray[np.float64]:
        """Return a row for each text and a column for each id, holding what `mode` names."""
        if mode not in ("binary", "count", "freq", "tfidf"):
            raise InputError(f"Unknown vectorization mode: {mode}")
        sequences = self.texts_to_sequences(texts)
        matrix = np.zeros((len(sequences), self.num_words or len(self.word_index) + 1))
        for row, sequence in zip(matrix, sequences, strict=True):
            ids, counts = np.unique([i for i in sequence if i < len(row)], return_counts=True)
            if len(ids) > 0:
                row[ids] = self._weigh(mode, ids, counts, len(sequence))
        return matrix

    def to_json(self) -> str:
        """Return what Keras's ``to_json`` would."""
        return self._native.to_json()

    @property
    def word_index(self) -> Mapping[str, int]:
        """The id of each word, whether or not it is below `num_words`."""
        return self._table("word_index")

    @property
    def index_word(self) -> Mapping[int, str]:
        """The word of each id."""
        return self._table("index_word")

    @property
    def word_counts(self) -> Mapping[str, int]:
        """How often each word occurred in the texts that the tokenizer was fitted on."""
        return self._table("word_counts")

    @property
    def num_words(self) -> int | None:
        """Ids from this one up are treated as unknown words."""
        limit = self._config.get("num_words")
        return None if limit is None else int(limit)

    @property
    def oov_token(self) -> str | None:
        """The token that stands for unknown words. Without one they are left out."""
        token = self._config.get("oov_token")
        return token if token is None or isinstance(token, str) else json.dumps(token)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).load, (self.to_json().encode(),)

    @property  # Not cached_property, whose lock does not survive a fork.
    def _config(self) -> dict[str, Any]:
        if not self._parsed_config:
            self._parsed_config = json.loads(self.to_json())["config"]
        return self._parsed_config

    def _table(self, name: str) -> _Table:
        if name not in self._tables:
            table = json.loads(self._config[name])
            if name == "index_word" and not table:  # Keras has had this one since 2.2.
                table = {number: word for word, number in self.word_index.items()}
            key = int if name.startswith("index") else str
            self._tables[name] = _Table((key(k), v) for k, v in table.items())
        return self._tables[name]

    def _weigh(self, mode: str, ids: NDArray[Any], counts: NDArray[Any], length: int) -> Any:
        if mode != "tfidf":
            return {"binary": 1, "count": counts, "freq": counts / length}[mode]
        documents = np.array([self._table("index_docs").get(i, 0) for i in ids])
        return (1 + np.log(counts)) * np.log(1 + self._config["document_count"] / (1 + documents))
