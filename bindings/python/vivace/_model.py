"""Models and their sessions."""

from __future__ import annotations

import os
import time
from typing import TYPE_CHECKING, Any

from vivace import _core, _sparse
from vivace._errors import InputError
from vivace._inputs import arrange, dense
from vivace._profile import Profile, Step
from vivace._specs import Signature, TensorSpec, read_signature

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from numpy.typing import ArrayLike, NDArray


class _Callable(_core.Runner):
    """What a model and a session share. The calls themselves are the base class's, in C++."""

    def __init__(self, engine: _core.Engine, own_stream: bool) -> None:
        super().__init__(engine, own_stream)
        self._engine = engine
        self._described: list[Signature] = []

    # Before Python 3.12, cached_property takes a lock, which a forked child could wait on for ever.
    @property
    def _signatures(self) -> list[Signature]:
        if not self._described:
            self._described = [read_signature(fields) for fields in self._engine.signatures()]
        return self._described

    @property
    def signatures(self) -> dict[str, Signature]:
        """The ways to call the model, by name. The first is the default."""
        return {signature.name: signature for signature in self._signatures}

    @property
    def inputs(self) -> list[TensorSpec]:
        """The inputs of the default signature, in order."""
        return list(self._signatures[0].inputs)

    @property
    def outputs(self) -> list[TensorSpec]:
        """The outputs of the default signature, in order."""
        return list(self._signatures[0].outputs)

    def _arrange(self, given: Any, signature: int, predicting: bool) -> list[NDArray[Any]]:
        if predicting and _sparse.is_large(given):
            raise _sparse.InPieces
        try:
            return arrange(given, self._signatures[signature], predicting)
        except InputError as error:
            name = self._engine.name()
            raise InputError(f"{name}: {error}" if name else str(error)) from None

    def _predict_in_pieces(self, x: Any, batch_size: int, timeout: Any, cancel: Any) -> Any:
        deadline = None if timeout is None else time.monotonic() + timeout
        results = []
        for piece in _sparse.pieces(x, batch_size or 32):
            left = None if deadline is None else max(deadline - time.monotonic(), 1e-9)
            results.append(self.predict(piece, batch_size or None, timeout=left, cancel=cancel))
        return _sparse.join(results)


class Session(_Callable):
    """One stream of calls to a model, with its own state. It serves one thread at a time.

    Made by `Model.session`, and called as the model is.
    """

    __module__ = "vivace"

    def __enter__(self) -> Session:
        return self

    def __exit__(self, *exception: object) -> None:
        self.reset_states()


class Model(_Callable):
    """A trained model, ready to run. Any number of threads may call it at once.

    Made by `load`. It can be pickled and copied, with its current weights and a fresh state.
    """

    __module__ = "vivace"

    def __init__(self, engine: _core.Engine, settings: dict[str, Any]) -> None:
        super().__init__(engine, False)
        self._settings = settings

    def __repr__(self) -> str:
        names = [[spec.name for spec in specs] for specs in (self.inputs, self.outputs)]
        return f"<vivace.Model {self._engine.name()!r}: {names[0]} -> {names[1]}>"

    @property
    def threads(self) -> int:
        """The most threads that one call uses."""
        return self._engine.threads()

    @property
    def labels(self) -> list[str]:
        """The names of the classes, where the file has them."""
        return list(self._engine.labels())

    @property
    def detector_outputs(self) -> dict[str, str]:
        """For a ``.tflite`` detector: which output is "boxes", "classes", "scores" and "count"."""
        places = _core.detector_outputs(self._engine)
        return {role: self.outputs[place].name for role, place in places.items()}

    def session(self) -> Session:
        """Start a stream of calls with its own state. It follows the model's weights."""
        return Session(self._engine, True)

    def summary(self, print_fn: Callable[[str], object] | None = print) -> Summary:
        """Print a table of the signatures and layers, as Keras does, and return it.

        Parameters
        ----------
        print_fn : callable or None
            Called with the text. None prints nothing.
        """
        text = self._engine.summary().rstrip("\n")
        if print_fn is not None:
            print_fn(text)
        return Summary(text)

    def graph(self, signature: str | None = None) -> str:
        """Return the ops that a signature runs, as text for people. Its form may change."""
        return self._engine.graph(self._place_of(signature))

    def profile(self, x: Any, seconds: float = 0.5, signature: str | None = None) -> Profile:
        """Time each step of the model, over repeated calls. The model's state is not touched.

        Parameters
        ----------
        x : array-like, or a list or dict of them
            As for `predict`. It runs as one batch.
        seconds : float
            For how long to repeat the call.
        signature : str, optional
            A key of `signatures`. The default is the first.
        """
        place = self._place_of(signature)
        steps = self._engine.profile(arrange(x, self._signatures[place], True), place, seconds)
        return Profile(self._engine.name(), tuple(Step(*fields) for fields in steps))

    def _place_of(self, signature: str | None) -> int:
        if signature is not None and signature not in self.signatures:
            raise InputError(f"there is no signature {signature!r}, only {list(self.signatures)}")
        return list(self.signatures).index(signature) if signature else 0

    def get_weights(self) -> list[NDArray[Any]]:
        """Return copies of the weights, in Keras's order."""
        return list(self._engine.get_weights())

    def set_weights(self, weights: Iterable[ArrayLike]) -> None:
        """Replace all the weights, given in Keras's order.

        Other threads may go on predicting: each call sees the old weights or the new.
        """
        self._engine.set_weights(list(weights), _as_weight)

    def serialize(self) -> bytes:
        """Return bytes that `load`, in this and every later release, makes the model from."""
        return self._engine.serialize()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the bytes of `serialize` to a file, atomically. Its name should end in .vivace."""
        self._engine.save(os.fsencode(path))


class Summary(str):
    """Text that a prompt or a notebook does not echo, since it has just been printed."""

    __slots__ = ()

    def __repr__(self) -> str:
        return ""


def _as_weight(value: ArrayLike, position: int) -> NDArray[Any]:
    return dense(value, f"weight {position}")
