"""Have the user's Keras build a file's model. It sees only a vetted copy of what vivace read."""

from __future__ import annotations

import importlib
import json
import sys
import tempfile
import warnings
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from vivace._errors import Error, UnsupportedError
from vivace._trace.library import keras_of, version_of
from vivace._trace.program import Parts
from vivace._trace.vetting import Vetting


def text_of(parts: Parts, name: str) -> str:
    return next(bytes(x).decode() for key, x in parts if key == name)


def imported_kerases() -> list[Any]:
    return [
        sys.modules[name]
        for name in ("keras", "tf_keras")
        if hasattr(sys.modules.get(name), "utils")
    ]


def choose_keras(version: str, objects: list[Any]) -> Any:
    """Return the Keras that the user's classes are written for, or else that of the file."""
    for thing in objects:
        if keras := keras_of(thing if isinstance(thing, type) else type(thing)):
            return keras
    is_keras3 = version.startswith("3")
    kerases = imported_kerases() or [importlib.import_module("keras")]
    return max(kerases, key=lambda keras: version_of(keras).startswith("3") == is_keras3)


def build(parts: Parts, config: Any, keras: Any, given: Mapping[str, Any]) -> Any:
    version = text_of(parts, "version")
    if version.startswith("1.") or text_of(parts, "layout") == "names":
        raise UnsupportedError(
            "no Keras builds files of Keras 1 or TensorFlow.js. Pass custom_layers=..."
        )
    vetting = Vetting(keras, version, given)
    vetted = json.dumps(vetting.vet(config))
    with tempfile.TemporaryDirectory() as folder:
        write = _write_archive if text_of(parts, "layout") == "paths" else _write_h5
        path = write(Path(folder), vetted, parts)
        try:
            # A class that compiles itself would warn that its optimizer's state was left out.
            with (
                keras.utils.custom_object_scope(vetting.objects),
                warnings.catch_warnings(record=True),
            ):
                return keras.models.load_model(str(path), vetting.objects, compile=False)
        except Error:
            raise
        except Exception as error:
            raise UnsupportedError(
                f"Keras {version_of(keras)} cannot build this model of Keras {version}. "
                f"{type(error).__name__}: {str(error)[-1000:]}"
            ) from error


def _open_h5(path: Path) -> Any:
    return importlib.import_module("h5py").File(path, "w", libver="latest")  # Keras depends on it.


def _write_archive(folder: Path, config: str, parts: Parts) -> Path:
    with _open_h5(folder / "weights") as weights:
        for group in dict.fromkeys(["", *text_of(parts, "groups").splitlines()]):
            weights.create_group(f"{group}/vars")
        for name, value in parts:
            if name.startswith("weights/"):
                weights[name.removeprefix("weights/")] = value
    with zipfile.ZipFile(folder / "model.keras", "w") as archive:
        archive.writestr("config.json", config)
        archive.writestr("metadata.json", json.dumps({"keras_version": text_of(parts, "version")}))
        archive.write(folder / "weights", "model.weights.h5")
        for name, value in parts:
            if name.startswith("assets/") and ".." not in name.split("/"):
                archive.writestr(name, value.tobytes())
    return folder / "model.keras"


def _write_h5(folder: Path, config: str, parts: Parts) -> Path:
    layers: dict[str, list[Any]] = {}
    for name, value in parts:
        if name.startswith(("weights/", "generators/")):
            layers.setdefault(name.partition("/")[2].partition("//")[0], []).append(value)
    with _open_h5(folder / "model.h5") as file:
        weights = file.create_group("model_weights")
        for group in (file, weights):
            group.attrs["keras_version"] = text_of(parts, "version")
            group.attrs["backend"] = text_of(parts, "backend") or "tensorflow"
        file.attrs["model_config"] = config
        weights.attrs["layer_names"] = [str(i) for i in range(len(layers))]
        for i, values in enumerate(layers.values()):
            group = weights.create_group(str(i))
            group.attrs["weight_names"] = [str(j) for j in range(len(values))]
            for j, value in enumerate(values):
                group[str(j)] = value
    return folder / "model.h5"
