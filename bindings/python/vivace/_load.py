"""The ways to make a model."""

from __future__ import annotations

import copyreg
import json
import operator
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from vivace import _core
from vivace._custom import CustomLayer, adapt
from vivace._errors import InputError, UnsupportedError
from vivace._inputs import dense
from vivace._model import Model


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

    Raises
    ------
    FileNotFoundError, FormatError, UnsupportedError
    """
    settings: dict[str, Any] = {
        "threads": threads,
        "custom_layers": custom_layers,
        "optimize": optimize,
    }
    options = _options(weights=weights, outputs=outputs, mmap=mmap, precision=precision, **settings)
    if isinstance(source, (bytes, bytearray, memoryview)):
        return Model(_core.load_bytes(bytes(source), options), settings)
    return Model(_core.load_path(os.fsencode(source), options), settings)


def from_keras(
    model: Any,
    *,
    threads: int | None = None,
    custom_layers: Mapping[str, CustomLayer] | None = None,
    optimize: bool = True,
    precision: str | None = None,
) -> Model:
    """Make a model of a live Sequential or functional one, of Keras 2 or 3, with no file.

    It has a copy of the weights: after more training, pass ``model.get_weights()`` to
    `Model.set_weights`. The other parameters are those of `load`.
    """
    packages = (kind.__module__.partition(".")[0] for kind in type(model).__mro__)
    package = next((name for name in packages if name in ("keras", "tf_keras", "tensorflow")), None)
    if package is None or not hasattr(model, "to_json"):
        raise InputError(f"from_keras takes a Keras model, not {type(model).__name__}")
    try:
        architecture = model.to_json()
    except NotImplementedError as error:
        raise UnsupportedError(f"Keras cannot describe this model: {error}") from error
    config = json.loads(architecture)
    version = config.get("keras_version") or sys.modules[package].__version__
    if version.startswith("3"):
        for layer, layer_config in _layers_with_configs(model, config["config"]):
            _add_vocabulary(layer, layer_config)
            _add_lora_scales(layer, layer_config)
        architecture = json.dumps(config)
    weights = []
    for variable, value in zip(model.weights, model.get_weights()):
        name = str(getattr(variable, "path", None) or getattr(variable, "name", ""))
        text = np.asarray(value).dtype.kind in "OSU"
        weights.append((name, dense(value, f"weight {name}", text)))
    settings: dict[str, Any] = {
        "threads": threads,
        "custom_layers": custom_layers,
        "optimize": optimize,
    }
    options = _options(precision=precision, **settings)
    return Model(_core.load_keras(architecture, version, weights, options), settings)


def _layers_with_configs(layer: Any, config: dict[str, Any]) -> Iterator[tuple[Any, Any]]:
    yield layer, config
    inner = {child.name: child for child in getattr(layer, "layers", ())}
    for entry in config.get("layers", ()) if inner else ():
        if entry["config"].get("name") in inner:
            yield from _layers_with_configs(inner[entry["config"]["name"]], entry["config"])


def _add_vocabulary(layer: Any, config: dict[str, Any]) -> None:
    """Put what `adapt` found into the config: Keras 3 has it in neither that nor the weights."""
    if hasattr(layer, "get_vocabulary") and config.get("vocabulary") is None:
        if config.get("output_mode") == "tf_idf":
            lookup = getattr(layer, "_lookup_layer", layer)
            config["idf_weights"] = np.asarray(lookup.idf_weights).tolist()
        config["vocabulary"] = [np.asarray(word).item() for word in layer.get_vocabulary()]


def _add_lora_scales(layer: Any, config: dict[str, Any]) -> None:
    """Note LoRA in inner layers that have no config, such as the projections of attention."""
    for attribute, inner in vars(layer).items():
        if attribute.endswith("_dense") and getattr(inner, "lora_enabled", False):
            scale = getattr(inner, "lora_alpha", inner.lora_rank) / inner.lora_rank
            config.setdefault("lora_scales", {})[f"{attribute.lstrip('_')}/kernel"] = scale


def _options(
    threads: int | None,
    custom_layers: Mapping[str, CustomLayer] | None,
    optimize: bool,
    weights: str | os.PathLike[str] | None = None,
    outputs: str | Sequence[str] | None = None,
    mmap: bool = False,
    precision: str | None = None,
) -> _core.LoadOptions:
    if threads is not None and not 0 < threads < 2**31:
        raise InputError(f"threads is {threads}, but must be positive")
    return _core.LoadOptions(
        b"" if weights is None else os.fsencode(weights),
        [outputs] if isinstance(outputs, str) else list(outputs or ()),
        operator.index(threads or 0),
        bool(optimize),
        bool(mmap),
        {key: adapt(key, function) for key, function in (custom_layers or {}).items()},
        "" if precision is None else str(precision),
    )
