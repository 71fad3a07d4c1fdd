"""Write large models with known answers, for scale.py.

Keras itself needs minutes for ten thousand layers, so its files are written here directly.
"""

from __future__ import annotations

import json
import sys
import zipfile
from pathlib import Path
from typing import Any, NamedTuple

import h5py
import numpy as np

WIDTH = 4
TABLE_WIDTH = 1024


class Layer(NamedTuple):
    kind: str
    config: dict[str, Any]
    weights: dict[str, Any]
    inputs: tuple[int, ...] = (1,)  # How many layers back each one is.


def write_keras(
    path: Path, shape: list[int], dtype: str, layers: list[Layer], asset: str = ""
) -> None:
    """Write a functional model as Keras 2 does, as .h5 or .keras."""
    source = Layer("InputLayer", {"batch_input_shape": [None, *shape], "dtype": dtype}, {}, ())
    layers = [source, *layers]
    entries = []
    for i, layer in enumerate(layers):
        node = [[f"l{i - back}", 0, 0, {}] for back in layer.inputs]
        entry = {"class_name": layer.kind, "name": f"l{i}", "inbound_nodes": [node] if node else []}
        entries.append(entry | {"config": {"name": f"l{i}", **layer.config}})
    ends = {"input_layers": [["l0", 0, 0]], "output_layers": [[f"l{len(layers) - 1}", 0, 0]]}
    config = {"class_name": "Functional", "config": {"name": "model", "layers": entries, **ends}}
    if path.suffix == ".h5":
        write_h5(path, json.dumps(config), layers)
    else:
        write_archive(path, json.dumps(config), layers, asset)


def write_h5(path: Path, config: str, layers: list[Layer]) -> None:
    with h5py.File(path, "w") as file:
        file.attrs.update(model_config=config, keras_version="2.15.0", backend="tensorflow")
        names = np.array([f"l{i}" for i in range(len(layers))], "S")
        weights = file.create_group("model_weights")
        for i, chunk in enumerate(np.array_split(names, 1 + len(names) // 5000)):
            weights.attrs[f"layer_names{i}"] = chunk
        for name, layer in zip(names, layers, strict=True):
            group = weights.create_group(name)
            group.attrs["weight_names"] = np.array(list(layer.weights), "S")
            group.update(layer.weights)


def write_archive(path: Path, config: str, layers: list[Layer], asset: str) -> None:
    weights = path.with_suffix(".weights.h5")
    seen: dict[str, int] = {}
    with h5py.File(weights, "w") as file:
        for layer in layers:
            kind = "".join(f"_{c.lower()}" if c.isupper() else c for c in layer.kind)[1:]
            count = seen[kind] = seen.get(kind, -1) + 1
            group = file.create_group(f"layers/{kind}{f'_{count}' if count else ''}/vars")
            group.update({str(i): value for i, value in enumerate(layer.weights.values())})
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("metadata.json", json.dumps({"keras_version": "2.15.0"}))
        archive.writestr("config.json", config)
        archive.write(weights, "model.weights.h5")
        if asset:
            archive.writestr("assets/layers/string_lookup/vocabulary.txt", asset)
    weights.unlink()


# Each of these models of `count` layers passes a positive input through unchanged.


def residual_layers(path: Path, count: int) -> None:
    ones, zeros = np.ones(WIDTH, "f4"), np.zeros(WIDTH, "f4")
    dense = {"kernel": np.eye(WIDTH, dtype="f4"), "bias": zeros}
    statistics = {"gamma": ones, "beta": zeros, "moving_mean": zeros, "moving_variance": ones}
    block = [
        Layer("Dense", {"units": WIDTH}, dense),
        Layer("BatchNormalization", {"axis": [1], "epsilon": 0}, statistics),
        Layer("Activation", {"activation": "relu"}, {}),
        Layer("Average", {}, {}, (1, 4)),
    ]
    write_keras(path, [WIDTH], "float32", block * (count // len(block)))


def elementwise_layers(path: Path, count: int) -> None:
    block = [Layer("Rescaling", {"scale": scale}, {}) for scale in (2.0, 0.5)]
    block += [Layer("ReLU", {}, {}), Layer("Reshape", {"target_shape": [WIDTH]}, {})]
    write_keras(path, [WIDTH], "float32", block * (count // len(block)))


def saved_model_layers(path: Path, count: int) -> None:
    import tensorflow as tf

    module = tf.Module()
    module.kernels = [tf.Variable(np.eye(WIDTH, dtype="f4")) for _ in range(count // 2)]

    def chain(x: Any) -> Any:
        for kernel in module.kernels:
            x = tf.nn.relu(x @ kernel)
        return x

    serve = tf.function(chain, input_signature=[tf.TensorSpec([None, WIDTH])], autograph=False)
    options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
    tf.saved_model.save(module, str(path), serve, options)


def tflite_layers(path: Path, count: int) -> None:
    sys.path.append(str(Path(__file__).parents[1] / "tests" / "fixtures"))
    from tflite_writer import Graph, Op, Tensor, table, write

    rows = np.ones((1, WIDTH), "f4")
    x = Tensor("input", rows)
    ops = []
    for _ in range(count):
        kernel, y = Tensor("constant", np.eye(WIDTH, dtype="f4")), Tensor("result", rows)
        ops.append(Op("FULLY_CONNECTED", [x, kernel, None], [y], table("FullyConnectedOptions")))
        x = y
    path.write_bytes(write([Graph(ops)]))


def vocabulary(path: Path, count: int) -> None:
    """Give the word "w7" the id 8."""
    words = "\n".join(["[UNK]", *(f"w{i}" for i in range(count))])
    lookup = Layer("StringLookup", {"vocabulary_size": count + 1}, {})
    write_keras(path, [], "string", [lookup], words)


def tokenizer(path: Path, count: int) -> None:
    """Give the word "w7" the id 8."""
    index = json.dumps({f"w{i}": i + 1 for i in range(count)})
    config = {"filters": "", "lower": True, "split": " ", "word_index": index}
    path.write_text(json.dumps({"class_name": "Tokenizer", "config": config}))


def loop(path: Path, _: int) -> None:
    """Give the running sums of a sequence, by a loop that fills a list."""
    import tensorflow as tf

    spec = tf.TensorSpec([None, WIDTH])
    serve = tf.function(lambda x: tf.scan(tf.add, x), input_signature=[spec])
    tf.saved_model.save(tf.Module(), str(path), serve)


def growing_loop(path: Path, _: int) -> None:
    """Give the same, by a loop that appends to a list."""
    import tensorflow as tf

    def step(x: Any, i: Any, total: Any, sums: Any) -> tuple[Any, ...]:
        return x, i + 1, total + x[i], sums.write(i, total + x[i])

    def sum_up(x: Any) -> Any:
        start = (x, 0, tf.zeros(WIDTH), tf.TensorArray(tf.float32, 0, dynamic_size=True))
        return tf.while_loop(lambda x, i, *_: i < tf.shape(x)[0], step, start)[3].stack()

    serve = tf.function(sum_up, input_signature=[tf.TensorSpec([None, WIDTH])])
    tf.saved_model.save(tf.Module(), str(path), serve)


def last_row_of_ones(size: int) -> Any:
    table = np.zeros((size // (4 * TABLE_WIDTH), TABLE_WIDTH), "f4")
    table[-1] = 1
    return table


def keras_weights(path: Path, size: int) -> None:
    """Give the last element of the input, in each column, by a kernel of `size` bytes."""
    kernel = last_row_of_ones(size)
    dense = Layer("Dense", {"units": TABLE_WIDTH, "use_bias": False}, {"kernel": kernel})
    write_keras(path, [len(kernel)], "float32", [dense])


def saved_model_weights(path: Path, size: int) -> None:
    """Give the same, by looking the last row up in a table."""
    import tensorflow as tf

    module = tf.Module()
    module.table = tf.Variable(last_row_of_ones(size))
    rows = module.table.shape[0]
    serve = tf.function(
        lambda x: tf.gather(module.table, rows - tf.cast(x[:, -1], tf.int32)),
        input_signature=[tf.TensorSpec([None, rows])],
    )
    tf.saved_model.save(module, str(path), serve)
