"""The ways to make a model."""

from __future__ import annotations

import copyreg
import os
import sys
from collections.abc import Mapping, Sequence
from typing import Any

from vivace import _core
from vivace._custom import CustomLayer
from vivace._model import Model
from vivace._options import Options, names


def _restore(data: bytes, settings: dict[str, Any]) -> Model:
    """Pickles name this function, so it keeps its place and its arguments."""
    return load(data, **settings)


def _reduce(model: Model) -> tuple[Any, ...]:
    return _restore, (model.serialize(), model._settings)


copyreg.pickle(Model, _reduce)


def load(
    source: str | os.PathLike[str] | bytes | bytearray | memoryview,
    *,
    weights: str | os.PathLike[str] | None = None,
    outputs: str | Sequence[str] | None = None,
    threads: int | None = None,
    custom_layers: Mapping[str, CustomLayer] | None = None,
    optimize: bool = True,
    mmap: bool = False,
    precision: str | None = None,
    seed: int | None = None,
    inputs: str | Sequence[str] | None = None,
    custom_objects: Mapping[str, Any] | None = None,
    example: Any = None,
) -> Model:
    """Open a trained model. Afterwards the model no longer depends on its file.

    Parameters
    ----------
    source : path or bytes
        A model file or folder, or the contents of a file. The format is told from the content.
    weights : path, optional
        The weights that go with a Keras architecture in JSON.
    outputs : list of str, optional
        The nodes to fetch from a frozen graph. By default, those that nothing consumes. Or the
        layers to fetch from a Keras model.
    threads : int, optional
        The most threads that one call may use. By default ``VIVACE_THREADS``, or every usable CPU.
    custom_layers : dict, optional
        By the name of a Keras layer, its class or an activation: a function of ``(config, weights,
        inputs)`` that builds it with `vivace.ops`, and returns its output or a list of them.
    optimize : bool
        If false, the model runs on plain reference loops: slowly, as a second opinion.
    mmap : bool
        Leave large weights mapped from the file, which must then not change.
    precision : {"float16", "bfloat16", "int8", "int4"}, optional
        Narrow large float32 weights, which changes the answers. By default the model keeps the
        precision that it was saved with.
    seed : int, optional
        Makes a random model repeat its answers. Without it, each load draws afresh.
    inputs : list of str, optional
        The nodes to feed in a frozen graph, which cuts off their producers.
    custom_objects : dict, optional
        As in Keras: your own classes and functions, by name. They are traced with your Keras.
        Registered ones need not be listed.
    example : array-like, or a list or dict of them, optional
        A batch that the model takes, for tracing one that does not say what its inputs are.

    Raises
    ------
    FileNotFoundError, FormatError, UnsupportedError
    """
    settings = _settings(threads, custom_layers, optimize, seed)
    options = Options(
        **settings,
        precision=precision,
        weights=weights,
        outputs=names(outputs),
        inputs=inputs,
        mmap=mmap,
    )
    is_path = not isinstance(source, (bytes, bytearray, memoryview))
    data = os.fsencode(source) if is_path else bytes(source)  # type: ignore[arg-type]
    # Only a Keras that has been imported can have anything registered.
    if custom_objects or "keras" in sys.modules or "tf_keras" in sys.modules:
        from vivace._trace.opening import open_file

        return Model(open_file(data, is_path, options, custom_objects or {}, example), settings)
    return Model(
        (_core.load_path if is_path else _core.load_bytes)(data, options.native()), settings
    )


def from_keras(
    model: Any,
    example: Any = None,
    *,
    threads: int | None = None,
    custom_layers: Mapping[str, CustomLayer] | None = None,
    optimize: bool = True,
    precision: str | None = None,
    seed: int | None = None,
) -> Model:
    """Make a model of a live one, of Keras 2 or 3, with no file. The user's own code is traced.

    It has a copy of the weights: after more training, pass ``model.get_weights()`` to
    `Model.set_weights`. The other parameters are those of `load`.
    """
    from vivace._trace.opening import open_live

    settings = _settings(threads, custom_layers, optimize, seed)
    return Model(open_live(model, Options(**settings, precision=precision), example), settings)


def _settings(
    threads: int | None,
    custom_layers: Mapping[str, CustomLayer] | None,
    optimize: bool,
    seed: int | None,
) -> dict[str, Any]:
    """Return the options that a pickle keeps."""
    return {"threads": threads, "custom_layers": custom_layers, "optimize": optimize, "seed": seed}
