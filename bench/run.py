"""Race vivace against its peers on the same models, in the same run."""

from __future__ import annotations

import argparse
import json
import multiprocessing
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict
from functools import partial
from importlib import metadata
from pathlib import Path
from typing import Any

import exported
import exported_peers
import native
import numpy as np
import peers
import report
import workloads
from timing import Contender, Input, disagreement, first_output, race
from workloads import Array, Workload

import vivace

FORMAT_VERSION = 1
PEER_PACKAGES = ("ai-edge-litert", "onnxruntime", "openvino", "tensorflow", "numpy")
DOCS = Path(__file__).resolve().parent.parent / "docs"
# How far an output may be from vivace's, as a share of its range.
FLOAT_TOLERANCE = 1e-3
QUANTIZED_TOLERANCE = 0.1

EXPORTED = {workload.name: workload for workload in exported.WORKLOADS}

Entrants = Iterator[tuple[str, Callable[[], Callable[[Input], Any] | None]]]


def onnx_model(workload: Workload, folder: Path) -> Path:
    path = folder / f"{workload.name}.onnx"
    if not path.exists():
        import to_onnx

        to_onnx.convert(load_keras(workloads.keras_model(workload, folder)), workload.shape, path)
    return path


def load_keras(path: Path) -> Any:
    import tf_keras

    return tf_keras.models.load_model(path, compile=False)


def workload_peers(
    workload: Workload, args: argparse.Namespace, threads: int, x: Array
) -> Entrants:
    folder = args.folder
    if workload.form == "int8":
        yield from file_peers(workloads.tflite_model(workload, folder), threads, x)
        return
    yield "LiteRT", lambda: peers.litert(workloads.tflite_model(workload, folder), threads, x)
    yield "ONNX Runtime", lambda: peers.onnx_runtime(onnx_model(workload, folder), threads, x)
    yield "OpenVINO", lambda: peers.openvino(onnx_model(workload, folder), threads, x)
    if threads == 1 and not args.quick:
        model = load_keras(workloads.keras_model(workload, folder))
        yield "NumPy", lambda: peers.numpy_by_hand(model)
        yield "tf.function", lambda: peers.tf_function(model, x)
        yield "Keras predict", lambda: peers.keras_predict(model)


def file_peers(path: Path, threads: int, x: Array) -> Entrants:
    if path.suffix == ".tflite":
        yield "LiteRT", lambda: peers.litert(path, threads, x)
    if path.suffix in (".h5", ".keras"):
        yield "tf.function", lambda: peers.tf_function(load_keras(path), x)
        yield "Keras predict", lambda: peers.keras_predict(load_keras(path))
    else:
        yield "OpenVINO", lambda: peers.openvino(path, threads, x)


def random_inputs(path: Path) -> list[Array]:
    specs = vivace.load(path).inputs
    if len(specs) != 1 or specs[0].shape is None or specs[0].dtype.kind not in "fiu":
        raise SystemExit(f"{path}: the benchmark makes inputs only for one array of numbers")
    shape = (8, *(size or (16 if axis else 1) for axis, size in enumerate(specs[0].shape)))
    highest = 256 if specs[0].dtype.itemsize == 1 else 1 if specs[0].dtype.kind == "f" else 8
    values = np.random.default_rng(0).uniform(0, highest, shape)
    return list((values if highest == 1 else values.astype(int)).astype(specs[0].dtype))


def admit(
    name: str, ours: Contender, entrants: Entrants, inputs: Sequence[Input], tolerance: float
) -> tuple[list[Contender], dict[str, str]]:
    """Return the entrants that agree with `ours`, and for each of the others why it is absent."""
    admitted, absent = [], {}
    for peer, make in entrants:
        try:
            if (call := make()) is None:
                continue
            theirs = Contender.in_python(peer, call)
            difference = disagreement(ours, theirs, inputs)
        except Exception as error:  # Peers refuse a model in many ways.
            print(f"{name}: {peer} refuses: {str(error).strip()[-200:]}", file=sys.stderr)
            absent[peer] = "refuses"
            continue
        if difference <= tolerance:
            admitted.append(theirs)
        else:
            print(f"{name}: {peer} differs from vivace by {difference:.2g}", file=sys.stderr)
            absent[peer] = "differs"
    return admitted, absent


def compete(
    name: str, path: Path, entrants: Entrants, inputs: list[Array], threads: int, rounds: int
) -> report.Result:
    ours = Contender.in_python("vivace", peers.vivace_predict(path, threads))
    tolerance = QUANTIZED_TOLERANCE if inputs[0].dtype.itemsize == 1 else FLOAT_TOLERANCE
    theirs, absent = admit(name, ours, entrants, inputs, tolerance)
    samples = race([ours, *theirs], inputs, rounds, threads)
    return report.Result(name, "Python", threads, samples, absent)


def exported_entrants(
    model: exported.Model, args: argparse.Namespace, threads: int, x: exported.Feed
) -> Entrants:
    """Each peer on each file that it reads, named "ENGINE: FILE"."""
    files = exported.vivace_files(model, args.folder)
    onnx = partial(exported.onnx_file, model, args.folder)
    yield "LiteRT: .tflite", lambda: exported_peers.litert(files[".tflite"], threads, x)
    yield "ONNX Runtime: .onnx", lambda: exported_peers.onnx_runtime(onnx(), threads, x)
    yield "OpenVINO: .onnx", lambda: exported_peers.openvino(onnx(), threads, x)
    for form in () if args.quick else (".tflite", "SavedModel"):
        yield f"OpenVINO: {form}", partial(exported_peers.openvino, files[form], threads, x)
    yield "TensorFlow: SavedModel", lambda: exported_peers.tensorflow(files["SavedModel"])


def compete_on_files(name: str, args: argparse.Namespace, threads: int) -> report.Result:
    """Race an exported model. This needs a new process, where TensorFlow's threads can be set."""
    os.environ["TF_NUM_INTRAOP_THREADS"] = str(threads)
    workload = EXPORTED[name]
    inputs = workload.inputs()
    ours = [
        Contender.in_python(f"vivace: {form}", peers.vivace_predict(path, threads))
        for form, path in exported.vivace_files(workload.model, args.folder).items()
    ]
    for other in ours[1:]:
        if disagreement(ours[0], other, inputs) > FLOAT_TOLERANCE:
            raise RuntimeError(f"{name}: {ours[0].name} and {other.name} differ")
    entrants = exported_entrants(workload.model, args, threads, inputs[0])
    theirs, absent = admit(name, ours[0], entrants, inputs, FLOAT_TOLERANCE)
    files: dict[str, dict[str, report.Rounds]] = {}
    for entrant, rounds in race([*ours, *theirs], inputs, args.rounds, threads).items():
        engine, form = entrant.split(": ")
        files.setdefault(engine, {})[form] = rounds
    absent = {entrant.split(": ")[0]: why for entrant, why in absent.items()}
    return report.Result.of_files(name, threads, files, absent)


def compete_natively(workload: Workload, path: Path, args: argparse.Namespace) -> report.Result:
    inputs = workload.inputs()
    y = first_output(vivace.load(path).predict(inputs[0]))
    models = (path, onnx_model(workload, args.folder))
    ours, theirs = (native.contender(args.native, model, 1, inputs[0], y) for model in models)
    if disagreement(ours, theirs, inputs) > FLOAT_TOLERANCE:
        raise SystemExit(f"{workload.name}: vivace and ONNX Runtime differ, from C++")
    return report.Result(workload.name, "C++", 1, race([ours, theirs], inputs, args.rounds, 1), {})


def races(name: str, args: argparse.Namespace) -> Iterator[report.Result]:
    if name in EXPORTED:
        for threads in args.threads:
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                yield process.submit(compete_on_files, name, args, threads).result()
        return
    workload = next((w for w in workloads.WORKLOADS if w.name == name), None)
    if workload is None:
        path = Path(name)
        inputs = random_inputs(path)
    else:
        build = workloads.keras_model if workload.form == "h5" else workloads.tflite_model
        path, inputs = build(workload, args.folder), workload.inputs()
    for threads in args.threads:
        if workload is None:
            entrants = file_peers(path, threads, inputs[0])
        else:
            entrants = workload_peers(workload, args, threads, inputs[0])
        result = compete(name, path, entrants, inputs, threads, args.rounds)
        yield result
        if result.seconds("vivace") < 100e-6:  # Such a call stays on one thread anyway.
            break
    if workload is not None and workload.form == "h5" and args.native:
        yield compete_natively(workload, path, args)


def describe_cpu() -> str:
    lines = Path("/proc/cpuinfo").read_text().split("\n\n")[0].splitlines()
    fields = {key.strip(): value.strip() for key, _, value in (x.partition(":") for x in lines)}
    name = fields.get("model name", "an unnamed CPU")
    if "cpu family" in fields:
        name += f" (family {fields['cpu family']}, model {fields['model']})"
    return f"{name}, {vivace.instruction_set()}"


def versions() -> dict[str, str]:
    found = {dist.name.replace("_", "-"): dist.version for dist in metadata.distributions()}
    found.setdefault("tensorflow", found.get("tensorflow-cpu", "absent"))
    return {name: found.get(name, "absent") for name in PEER_PACKAGES}


def parse_arguments() -> argparse.Namespace:
    names = [workload.name for workload in workloads.WORKLOADS]
    names += [name for name, workload in EXPORTED.items() if workload.by_default]
    others = [name for name in EXPORTED if name not in names]
    listed = f"paths, or: {', '.join(names)}; and, only when named: {', '.join(others)}"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=names, help=listed)
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--quick", action="store_true", help="leave out peers that seldom win")
    parser.add_argument("--folder", type=Path, default=Path("build/workloads"))
    parser.add_argument("--native", type=Path, help="libbench_native.so, to race from C++ too")
    parser.add_argument("--write-docs", action="store_true", help="update docs/performance.md")
    return parser.parse_args()


def main() -> None:
    args = parse_arguments()
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    # TensorFlow races on one thread, but for the exported models.
    os.environ |= {"TF_NUM_INTRAOP_THREADS": "1", "TF_NUM_INTEROP_THREADS": "1"}
    args.folder.mkdir(parents=True, exist_ok=True)
    results = [result for name in args.models for result in races(name, args)]

    cpu, peer_versions = describe_cpu(), versions()
    listed = ", ".join(f"{name} {version}" for name, version in peer_versions.items())
    text = f"{cpu}. Peers: {listed}.\n\n{report.tables(results)}"
    print(text)
    saved = {"version": FORMAT_VERSION, "cpu": cpu, "peers": peer_versions}
    saved |= {"vivace": vivace.__version__, "results": [asdict(result) for result in results]}
    (args.folder / "results.json").write_text(json.dumps(saved, indent=1))
    if args.write_docs:
        report.replace_section(DOCS / "performance.md", "races", text)
        report.draw(results, cpu, DOCS / "performance.svg")


if __name__ == "__main__":
    main()
