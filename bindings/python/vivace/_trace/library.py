"""The user's Keras, and what in a live model is Keras's own."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

from vivace._inputs import dense

PACKAGES = ("keras", "tf_keras", "tensorflow")
# Options of a layer that change nothing at inference.
FOR_TRAINING = ("initializer", "regularizer", "constraint")


def package_of(thing: Any) -> str:
    return (getattr(thing, "__module__", None) or "").partition(".")[0]


def keras_of(kind: type) -> Any:
    """Return the Keras that a class derives from, or None."""
    for base in kind.__mro__:
        if package_of(base) in PACKAGES:
            package = sys.modules[package_of(base)]
            return (
                getattr(package, "keras", package) if package.__name__ == "tensorflow" else package
            )
    return None


def version_of(keras: Any) -> str:
    return str(getattr(keras, "__version__", None) or sys.modules["tensorflow"].__version__)


def is_keras3(keras: Any) -> bool:
    return version_of(keras).startswith("3")


def layers_in(layer: Any) -> list[Any]:
    """Return a layer and all those inside it."""
    return list(getattr(layer, "_flatten_layers", lambda: [layer])())


def foreign_functions(layer: Any) -> list[str]:
    """Return the attributes of a layer, such as its activation, that are a user's functions."""
    return [
        name
        for name, value in vars(layer).items()
        if callable(value)
        and not name.endswith(FOR_TRAINING)
        and not hasattr(value, "_flatten_layers")
        and name.lstrip("_") in ("activation", "recurrent_activation", "standardize", "split")
        and package_of(value) not in PACKAGES
    ]


def is_own(layer: Any) -> bool:
    """Return whether the layer, apart from those inside it, runs none of the user's code."""
    return package_of(type(layer)) in PACKAGES and not foreign_functions(layer)


def named_weights(model: Any) -> list[tuple[str, Any]]:
    weights = []
    for variable, value in zip(model.weights, model.get_weights()):
        name = str(getattr(variable, "path", None) or getattr(variable, "name", ""))
        text = np.asarray(value).dtype.kind in "OSU"
        weights.append((name, dense(value, f"weight {name}", text)))
    return weights


def complete_config(layer: Any, config: dict[str, Any]) -> None:
    """Add what Keras 3 has in neither a layer's config nor its weights."""
    for inner, inner_config in _with_configs(layer, config):
        _add_vocabulary(inner, inner_config)
        _add_lora_scales(inner, inner_config)


def _with_configs(layer: Any, config: dict[str, Any]) -> Iterator[tuple[Any, Any]]:
    yield layer, config
    inner = {child.name: child for child in getattr(layer, "layers", ())}
    for entry in config.get("layers", ()) if inner else ():
        if entry["config"].get("name") in inner:
            yield from _with_configs(inner[entry["config"]["name"]], entry["config"])


def _add_vocabulary(layer: Any, config: dict[str, Any]) -> None:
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
