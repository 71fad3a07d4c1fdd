"""Make a file's config safe for Keras to build.

Keras imports modules that a config names, calls what it finds in them, and unmarshals bytecode.
What leaves here names only Keras's own layers, and what the user passed or registered.
"""

from __future__ import annotations

import inspect
import json
import sys
from collections.abc import Iterator, Mapping
from typing import Any

from vivace import _core
from vivace._errors import UnsupportedError
from vivace._trace.library import FOR_TRAINING, PACKAGES, is_keras3
from vivace._trace.stand_in import stand_in_class

DATA: tuple[str, ...] = (
    "__tuple__",
    "__keras_tensor__",
    "__tensor__",
    "__numpy__",
    "__bytes__",
    "__slice__",
)
DATA += ("__ellipsis__", "__tensorshape__", "TensorShape", "TypeSpec")
# These load or call what their configs name.
UNSAFE: tuple[str, ...] = (
    "TorchModuleWrapper",
    "TFSMLayer",
    "JaxLayer",
    "FlaxLayer",
    "InstanceMethod",
)
UNSAFE += ("InstanceProperty", "VocabularyFileCategoricalColumn")
HOMES = (
    "layers",
    "initializers",
    "regularizers",
    "constraints",
    "dtype_policies",
    "mixed_precision",
)


def names_in(config: Any) -> Iterator[str]:
    """Yield each name in a config that could be that of a class or function needed at inference."""
    if isinstance(config, list):
        for item in config:
            yield from names_in(item) if isinstance(item, (list, dict)) else ()
    for key, value in config.items() if isinstance(config, dict) else ():
        if key.endswith(FOR_TRAINING) or key in ("name", "compile_config", "inbound_nodes"):
            continue
        if key == "function" and not isinstance(value, str) and config.get("class_name") is None:
            yield _core.describe_keras_function(json.dumps(value))[0]
        yield from (value, value.rpartition(">")[2]) if isinstance(value, str) else names_in(value)


class Vetting:
    def __init__(self, keras: Any, version: str, given: Mapping[str, Any]) -> None:
        self._keras = keras
        self._version = version
        self._given = given
        self._missing: dict[str, None] = {}
        self.objects: dict[str, Any] = dict(given)  # For Keras's custom_objects.

    def vet(self, config: Any) -> Any:
        vetted = self._vet(config)
        if self._missing:
            raise UnsupportedError(
                f"the code of {', '.join(self._missing)} is not in the file, and was not passed as "
                "custom_objects=... or registered"
            )
        return vetted

    def _find(self, *names: Any) -> Any:
        names = tuple(name for name in names if isinstance(name, str))
        for name in (*names, *(name.rpartition(">")[2] for name in names)):
            found = self._keras.utils.get_registered_object(name)
            if name in self._given or found is not None:
                return self._given.get(name, found)
        return None

    def _vet(self, node: Any) -> Any:
        if isinstance(node, list):
            return [self._vet(item) for item in node]
        if not isinstance(node, dict):
            return node
        if node.get("class_name") == "Lambda" and self._find("Lambda") is None:
            return self._lambda(node)
        if "lambda" in (
            node.get("function_type"),
            node.get("output_shape_type"),
            node.get("mask_type"),
        ):
            self._missing["a function that is saved as bytecode"] = None
        vetted = {
            key: self._option(key, value) for key, value in node.items() if key != "compile_config"
        }
        return (
            vetted | self._identity(node, vetted.get("config")) if "class_name" in node else vetted
        )

    def _option(self, key: str, value: Any) -> Any:
        if key.endswith(FOR_TRAINING) and isinstance(value, (str, dict)):
            return "zeros" if key.endswith("initializer") else None  # Its code is not needed.
        if key == "vocabulary" and isinstance(value, str):
            return None  # It is the path of a file on this machine.
        if key.endswith("activation") and value == "hard_sigmoid" and self._find(value) is None:
            if is_keras3(self._keras) and not self._version.startswith("3"):
                ops = self._keras.ops
                self.objects["hard_sigmoid_2"] = lambda x: ops.clip(0.2 * x + 0.5, 0, 1)
                return "hard_sigmoid_2"
        elif key.endswith("activation") and isinstance(value, str) and self._find(value):
            self.objects[value] = self._find(value)
        return self._vet(value)

    def _identity(self, entry: dict[str, Any], config: Any) -> dict[str, Any]:
        """Return the members that tell Keras which class or function an entry is."""
        kind, module = entry["class_name"], entry.get("module")
        if (
            kind in DATA
            or not isinstance(kind, str)
            or ("config" not in entry and kind[:2] != "__")
        ):
            return {}
        name = str(entry["config"]) if kind == "function" else kind
        registered = entry.get("registered_name")
        is_from_keras = isinstance(module, str) and module.partition(".")[0] in PACKAGES
        found = self._find(registered if registered != "function" else None, name)
        if found is not None and not (is_from_keras and registered is None and self._is_own(entry)):
            self.objects[name] = found
            members: dict[str, Any] = (
                {"module": "vivace", "registered_name": name} if "module" in entry else {}
            )
            if unwanted := self._options_refused_by(found):
                members["config"] = {k: v for k, v in config.items() if k not in unwanted}
            return members
        if kind == "function" and callable(getattr(self._keras.activations, name, None)):
            if is_from_keras or module == "builtins":
                return {"module": "keras.activations", "registered_name": name}
        elif (is_from_keras or module is None) and self._is_own(entry):
            return (
                {"registered_name": kind if registered == kind else None}
                if "module" in entry
                else {}
            )
        self._missing[repr(name)] = None
        return {}

    def _options_refused_by(self, kind: Any) -> set[str]:
        """Keras saves these for every layer, though many a class does not take them."""
        base = self._keras.layers.Layer
        if not (isinstance(kind, type) and issubclass(kind, base)):
            return set()
        parameters = inspect.signature(kind.__init__).parameters  # type: ignore[misc]
        takes_any = any(x.kind == x.VAR_KEYWORD for x in parameters.values())
        if takes_any or kind.from_config.__func__ is not base.from_config.__func__:  # type: ignore[attr-defined]
            return set()
        return {"name", "trainable", "dtype"} - set(parameters)

    def _is_own(self, entry: dict[str, Any]) -> bool:
        kind, config, module = entry["class_name"], entry.get("config"), str(entry.get("module"))
        if kind in UNSAFE or not isinstance(config, (dict, list)):
            return False
        if kind.endswith("OpLambda") and isinstance(config, dict):
            return _core.has_keras_function(f"tf.{config.get('function')}")
        if kind == "TensorFlowOpLayer" and isinstance(config, dict):
            return _core.has_keras_function(f"raw.{config['node_def']['op']}")
        homes = [getattr(self._keras, home, None) for home in HOMES]
        if module.startswith("keras.src.ops."):
            found = getattr(sys.modules.get(module), kind, None)
            return isinstance(found, type) and issubclass(found, self._keras.Operation)
        return (
            kind in (*_core.keras_layers(), "Feature", "Cross")
            or kind.endswith("Column")
            or any(isinstance(getattr(home, kind, None), type) for home in homes)
        )

    def _lambda(self, entry: dict[str, Any]) -> dict[str, Any]:
        """Have Keras call the user's function of that name, or else vivace's translation."""
        config = entry["config"]
        name, parameters = _core.describe_keras_function(json.dumps(config["function"]))
        function, keras = self._find(name), self._keras
        options = {"name": config.get("name"), "dtype": self._vet(config.get("dtype"))}
        mask = config.get("mask")
        if mask is not None:
            mask = self._find(_core.describe_keras_function(json.dumps(mask))[0])
        if (config.get("mask") is not None and (mask is None or function is None)) or (
            function is None and "mask" in parameters
        ):
            self._missing[f"the functions of {config.get('name')!r}, which uses masks,"] = None
        saved = json.dumps({"class_name": "Lambda", "config": config})
        stand_in = stand_in_class(keras, self._version)
        arguments = self._vet(config.get("arguments") or {})

        class Lambda(keras.layers.Lambda):  # type: ignore[misc, name-defined]
            if is_keras3(keras):  # Its own way fails for functions that use TensorFlow.
                compute_output_shape = keras.layers.Layer.compute_output_shape

        class Maker:
            @classmethod
            def from_config(cls, config: dict[str, Any]) -> Any:
                if function is None:
                    return stand_in(saved, **options)
                given = _tuples(arguments)
                return Lambda(function, mask=mask, arguments=given, **options)

        key = f"Lambda{len(self.objects)}"
        self.objects[key] = Maker
        made = {"class_name": key, "config": {"name": options["name"]}}
        made |= {"module": "vivace", "registered_name": key} if "module" in entry else {}
        if (shape := config.get("batch_input_shape")) is not None and not is_keras3(keras):
            options["batch_input_shape"] = _tuples(shape)
        return made | {
            key: self._vet(entry[key]) for key in ("name", "inbound_nodes") if key in entry
        }


def _tuples(node: Any) -> Any:
    if isinstance(node, dict) and node.get("class_name") == "__tuple__":
        items = node.get("items", node.get("config"))
        return tuple(_tuples(items["value"] if isinstance(items, dict) else items))
    if isinstance(node, dict):
        return {key: _tuples(value) for key, value in node.items()}
    return [_tuples(item) for item in node] if isinstance(node, list) else node
