"""Open a file or a live model, and trace it only if it needs the user's own code."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from vivace import _core
from vivace._errors import Error, FormatError, InputError, UnsupportedError
from vivace._options import Options
from vivace._trace import library
from vivace._trace.file import build, choose_keras, imported_kerases, text_of
from vivace._trace.live import trace
from vivace._trace.program import text_part
from vivace._trace.vetting import names_in


def open_file(
    source: bytes, is_path: bool, options: Options, given: Mapping[str, Any], example: Any
) -> _core.Engine:
    if not isinstance(given, Mapping):
        raise InputError(f"custom_objects is {given!r:.80}, but must be a dict by name")
    refusal = None
    try:
        engine = (_core.load_path if is_path else _core.load_bytes)(source, options.native())
        if not _code_for(json.loads(_core.keras_config(engine)), given, options):
            return engine
    except (UnsupportedError, FormatError) as error:
        refusal = error
    try:
        parts = _core.read_keras_parts(source, is_path, options.native())
        config = json.loads(text_of(parts, "config")) if parts else None
    except (Error, ValueError):
        parts = []
    if not parts and refusal is None:
        return engine  # It was serialized, and needs no code.
    if not parts:
        raise refusal  # type: ignore[misc]

    name = source if is_path else b""
    numbers = {key: x for key, x in given.items() if isinstance(x, (int, float, str, list, tuple))}
    _give_globals(config, numbers)
    if code := _code_for(config, given, options):
        try:
            model = build(parts, config, choose_keras(text_of(parts, "version"), code), given)
            return trace(_fetching(model, options), example, replace(options, outputs=()), name)
        except Error as error:
            raise type(error)(f"{os.fsdecode(name)}: {error}" if name else str(error)) from error
    if refusal and not numbers:
        raise refusal
    parts = [(key, text_part(json.dumps(config)) if key == "config" else x) for key, x in parts]
    return _core.load_keras_parts(name, parts, options.native())


def open_live(model: Any, options: Options, example: Any) -> _core.Engine:
    is_keras = any(library.package_of(base) in library.PACKAGES for base in type(model).__mro__)
    if not is_keras or not hasattr(model, "to_json"):
        raise InputError(f"from_keras takes a Keras model, not {type(model).__name__}")
    if options.custom_layers:
        return _described(model, options)
    if not all(map(library.is_own, library.layers_in(model))):
        return trace(model, example, options)
    try:
        return _described(model, options)
    except UnsupportedError:
        return trace(model, example, options)


def _described(model: Any, options: Options) -> _core.Engine:
    try:
        config = json.loads(model.to_json())
    except (NotImplementedError, TypeError, ValueError) as error:
        raise UnsupportedError(f"Keras cannot describe this model: {error}") from error
    version = config.get("keras_version") or library.version_of(library.keras_of(type(model)))
    if version.startswith("3"):
        library.complete_config(model, config["config"])
    weights = library.named_weights(model)
    return _core.load_keras(json.dumps(config), version, weights, options.native())


def _code_for(config: Any, given: Mapping[str, Any], options: Options) -> list[Any]:
    """Return the user's classes and functions that a config names."""
    if not isinstance(config, dict) or config.get("class_name") == "Traced":
        return []
    try:
        names = [*dict.fromkeys(names_in(config))]
    except Error:  # A Lambda layer is damaged, which the engine has reported.
        return []
    if any(name in (options.custom_layers or ()) for name in names) and not given:
        return []
    finders = [given.get, *(keras.utils.get_registered_object for keras in imported_kerases())]
    found = (find(name) for name in names for find in finders)
    return [x for x in found if callable(x) and not _is_keras_class(x)]


def _is_keras_class(thing: Any) -> bool:
    return isinstance(thing, type) and library.package_of(thing) in library.PACKAGES


def _give_globals(node: Any, numbers: dict[str, Any]) -> None:
    """As in Keras 2, plain values among the custom objects are globals of each Lambda layer."""
    if isinstance(node, dict) and node.get("class_name") == "Lambda" and numbers:
        node["config"]["globals"] = numbers
    elif isinstance(node, (dict, list)):
        for item in node.values() if isinstance(node, dict) else node:
            _give_globals(item, numbers)


def _fetching(model: Any, options: Options) -> Any:
    if not options.outputs:
        return model
    if unknown := set(options.outputs) - {layer.name for layer in model.layers}:
        raise FormatError(f"outputs=... names {min(unknown)!r}, which is not one of its layers")
    outputs = [model.get_layer(name).output for name in options.outputs]
    return library.keras_of(type(model)).Model(
        model.inputs, outputs[0] if len(outputs) == 1 else outputs
    )
