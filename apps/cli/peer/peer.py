"""Run a model in this Python's own TensorFlow, Keras or LiteRT, for `vivace verify` and `bench`.

The vivace program carries this file. It sends a request on each line of the socket that is standard
input, as JSON, and reads an answer for each. Arrays travel in .npz files, as "0", "1" and so on.
It needs Python 3.7, NumPy, and one of TensorFlow 2.4 or later, Keras 3 and LiteRT.
"""

from __future__ import annotations

import importlib
import importlib.util
import json
import os
import platform
import re
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

LIBRARIES = ("tensorflow", "keras", "tf_keras", "ai_edge_litert", "tflite_runtime", "numpy", "h5py")
MOST_SAMPLES = 128


def installed(name: str) -> bool:
    return importlib.util.find_spec(name) is not None


def tensorflow(threads: int) -> Any:
    """Import TensorFlow, and keep it to the CPU."""
    tf = importlib.import_module("tensorflow")
    tf.config.set_visible_devices([], "GPU")
    tf.config.threading.set_intra_op_parallelism_threads(threads)
    return tf


def flatten(value: Any) -> Iterator[Any]:
    """Yield the arrays of a nest in TensorFlow's order. A ragged one is its values and splits."""
    if isinstance(value, Mapping):
        value = [value[key] for key in sorted(value)]
    if isinstance(value, (list, tuple)):
        for item in value:
            yield from flatten(item)
    elif hasattr(value, "nested_row_splits"):
        yield from flatten([value.flat_values, *value.nested_row_splits])
    else:
        array = np.asarray(value)
        if array.dtype.kind == "O":
            array = np.array([*array.flat], "S").reshape(array.shape)
        yield array.astype("float32") if array.dtype.name == "bfloat16" else array


class Runtime:
    """A model in one library. The constructor imports, so that `load` can be timed by itself."""

    name: str
    threadsafe = True

    def __init__(self, model: dict[str, Any]) -> None:
        self.model = model

    def load(self) -> None:
        raise NotImplementedError

    def calls(self, inputs: list[Any]) -> dict[str, Callable[[], Any]]:
        """Return each way to call the model on these inputs, by name. The usual one is first."""
        raise NotImplementedError


class Keras(Runtime):
    def __init__(self, model: dict[str, Any]) -> None:
        super().__init__(model)
        tf = tensorflow(model["threads"]) if installed("tensorflow") else None
        self.keras = tf.keras if tf else importlib.import_module("keras")
        self.name = f"TensorFlow {tf.__version__}" if tf else f"Keras {self.keras.__version__}"

    def load(self) -> None:
        path, weights = self.model["path"], self.model["weights"]
        if weights:
            self.network = self.keras.models.model_from_json(Path(path).read_text("utf-8"))
            self.network.load_weights(weights)
        else:
            self.network = self.keras.models.load_model(path, compile=False)

    def arrange(self, inputs: list[Any]) -> Any:
        """Nest the inputs as the model has them."""
        if any(getattr(x, "dtype", None) == "O" for x in inputs):
            constant = sys.modules["tensorflow"].constant  # Keras 3 refuses NumPy's strings.
            inputs = [constant(x) if isinstance(x, np.ndarray) else x for x in inputs]
        nest = getattr(self.network, "input", None)
        if isinstance(nest, Mapping):
            named = dict(zip(self.model["inputs"], inputs))
            return named if set(named) == set(nest) else dict(zip(sorted(nest), inputs))
        return inputs[0] if len(inputs) == 1 else inputs

    def calls(self, inputs: list[Any]) -> dict[str, Callable[[], Any]]:
        x, network = self.arrange(inputs), self.network
        rows = inputs[0].shape[0]
        return {
            "predict_on_batch": lambda: network.predict_on_batch(x),
            "predict": lambda: network.predict(x, batch_size=rows, verbose=0),
            "call": lambda: network(x, training=False),
        }

    def layer_outputs(self, inputs: list[Any]) -> dict[str, Any]:
        """Return the first output of each layer, in the order in which they run."""
        seen: dict[str, Any] = {}

        def watch(layer: Any) -> None:
            call = layer.call

            def watched(*arguments: Any, **keywords: Any) -> Any:
                result = call(*arguments, **keywords)
                seen.setdefault(layer.name, next(flatten(result)))
                return result

            watched.__wrapped__ = call  # type: ignore[attr-defined]  # Keras reads its signature.
            layer.call = watched

        for layer in self.network.layers:
            watch(layer)
        self.calls(inputs)["call"]()
        return seen


class Graph(Runtime):
    """A SavedModel or a frozen graph."""

    def __init__(self, model: dict[str, Any]) -> None:
        super().__init__(model)
        self.tf = tensorflow(model["threads"])
        self.name = f"TensorFlow {self.tf.__version__}"

    def load(self) -> None:
        path = Path(self.model["path"])
        path = path.parent if path.name == "saved_model.pb" else path
        self.frozen = not path.is_dir()
        if self.frozen:
            self.function = self.thaw(path.read_bytes())
        else:
            self.saved = self.tf.saved_model.load(str(path))  # It owns the variables.
            self.function = self.saved.signatures[self.model["signature"]]

    def thaw(self, data: bytes) -> Any:
        v1 = self.tf.compat.v1
        definition = v1.GraphDef.FromString(data)
        whole = v1.wrap_function(lambda: v1.import_graph_def(definition, name=""), [])
        feeds, fetches = (
            [whole.graph.get_tensor_by_name(n if ":" in n else f"{n}:0") for n in self.model[role]]
            for role in ("inputs", "outputs")
        )
        return whole.prune(feeds, fetches)

    def calls(self, inputs: list[Any]) -> dict[str, Callable[[], Any]]:
        tensors = [self.tf.constant(x) if isinstance(x, np.ndarray) else x for x in inputs]
        if self.frozen:
            return {"call": lambda: self.function(*tensors)}
        named: dict[str, Any] = {}
        for name, parts, x in zip(self.model["inputs"], self.model["parts"], tensors):
            named.update(zip(parts, [x.flat_values, *x.nested_row_splits]) if parts else {name: x})

        def call() -> list[Any]:
            results = self.function(**named)
            return [results[name] for name in self.model["outputs"]]

        return {"call": call}


class Lite(Runtime):
    threadsafe = False

    def __init__(self, model: dict[str, Any]) -> None:
        super().__init__(model)
        for package, name in (("ai_edge_litert", "LiteRT"), ("tflite_runtime", "tflite-runtime")):
            if installed(package):
                self.make = importlib.import_module(f"{package}.interpreter").Interpreter
                self.name = f"{name} {sys.modules[package].__version__}"
                return
        tf = importlib.import_module("tensorflow")
        self.make, self.name = tf.lite.Interpreter, f"TensorFlow Lite {tf.__version__}"

    def load(self) -> None:
        self.interpreter = self.make(self.model["path"], num_threads=self.model["threads"])
        self.interpreter.allocate_tensors()

    def calls(self, inputs: list[Any]) -> dict[str, Callable[[], Any]]:
        interpreter = self.interpreter
        if not self.model["default_signature"]:
            runner = interpreter.get_signature_runner(self.model["signature"])
            named = dict(zip(self.model["inputs"], inputs))
            return {"invoke": lambda: [*map(runner(**named).get, self.model["outputs"])]}
        feeds = [detail["index"] for detail in interpreter.get_input_details()]
        fetches = [detail["index"] for detail in interpreter.get_output_details()]
        for index, x in zip(feeds, inputs):
            interpreter.resize_tensor_input(index, x.shape)
        interpreter.allocate_tensors()

        def invoke() -> list[Any]:
            for index, x in zip(feeds, inputs):
                interpreter.set_tensor(index, x)
            interpreter.invoke()
            return [interpreter.get_tensor(index) for index in fetches]

        return {"invoke": invoke}


def time_calls(call: Callable[[], Any], seconds: float, samples: list[float]) -> None:
    """Call for that long, and three times at least, adding each call's time to the samples."""
    start = now = time.perf_counter()
    count = 0
    while count < 3 or now - start < seconds:
        before = time.perf_counter()
        call()
        now = time.perf_counter()
        samples.append(now - before)
        count += 1


class Peer:
    """Each public method answers the request of its name."""

    def load(self, **model: Any) -> dict[str, Any]:
        self.runtime = {"keras": Keras, "tensorflow": Graph, "tflite": Lite}[model["family"]](model)
        start = time.perf_counter()
        self.runtime.load()
        seconds = time.perf_counter() - start
        versions = {name: getattr(sys.modules.get(name), "__version__", "") for name in LIBRARIES}
        versions["python"] = platform.python_version()
        return {
            "name": self.runtime.name,
            "seconds": seconds,
            "threadsafe": self.runtime.threadsafe,
            "libraries": {name: version for name, version in versions.items() if version},
        }

    def feed(self, path: str) -> list[str]:
        """Take the inputs for the calls that follow, and return the names of the ways to call."""
        with np.load(path) as stored:
            arrays = [stored[str(i)] for i in range(len(stored.files))]
        rest = iter([x.astype(object) if x.dtype.kind == "S" else x for x in arrays])
        self.inputs = []
        for rank in self.runtime.model["ragged_ranks"]:
            x, splits = next(rest), [next(rest) for _ in range(rank)]
            if splits:
                x = sys.modules["tensorflow"].RaggedTensor.from_nested_row_splits(x, splits)
            self.inputs.append(x)
        self.calls = self.runtime.calls(self.inputs)
        return list(self.calls)

    def run(self, path: str) -> float:
        """Call the model once, save its outputs, and return how long the call took."""
        start = time.perf_counter()
        outputs = next(iter(self.calls.values()))()
        seconds = time.perf_counter() - start
        self._save(path, list(flatten(outputs)))
        return seconds

    def layers(self, path: str) -> list[str]:
        """Save each Keras layer's output, and return the layers' names."""
        assert isinstance(self.runtime, Keras)
        outputs = self.runtime.layer_outputs(self.inputs)
        self._save(path, list(outputs.values()))
        return list(outputs)

    def measure(self, method: str, seconds: float, callers: int) -> dict[str, Any]:
        """Time one round."""
        call = self.calls[method]
        call()  # This traces, or warms the caches that other runtimes have had since.
        samples: list[float] = []
        others = [
            threading.Thread(target=time_calls, args=(call, seconds, samples))
            for _ in range(callers - 1)
        ]
        start = time.perf_counter()
        for thread in others:
            thread.start()
        time_calls(call, seconds, samples)
        for thread in others:
            thread.join()
        return {
            "seconds": time.perf_counter() - start,
            "calls": len(samples),
            "samples": samples[:: len(samples) // MOST_SAMPLES + 1],
        }

    def memory(self) -> int:
        """Return the peak in bytes."""
        return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024

    def _save(self, path: str, arrays: list[Any]) -> None:
        np.savez(path, **{str(i): array for i, array in enumerate(arrays)})


def main() -> None:
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
    channel = socket.socket(fileno=0)
    peer = Peer()
    for line in channel.makefile(encoding="utf-8"):
        request, arguments = json.loads(line)
        try:
            answer = {"result": getattr(peer, request)(**arguments)}
        except Exception as error:
            answer = {"error": f"{type(error).__name__}: {error}"}
        channel.sendall(json.dumps(answer).encode() + b"\n")


if __name__ == "__main__":
    main()
