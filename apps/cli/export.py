"""Trace a model's custom code in this Python, for `vivace export`, which carries this file."""

import sys

if sys.path[0] == "":  # Files that lie beside a model are not modules.
    del sys.path[0]

import importlib
import importlib.util
import json
import os
from pathlib import Path
from types import ModuleType
from typing import Any


def import_file(name: str, path: Path) -> ModuleType:
    spec = importlib.util.spec_from_file_location(name, path)
    if spec is None or spec.loader is None:
        raise ImportError(f"{path} is not a Python file")
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def import_vivace(program: Path) -> Any:
    """Import this Python's own package, or else the one that came with the program."""
    if importlib.util.find_spec("vivace"):
        return importlib.import_module("vivace")
    tag = "{}{}".format(*sys.version_info)
    for pattern in ("python", "lib/python*/site-packages"):
        for core in program.parents[1].glob(f"{pattern}/vivace/_core.cpython-{tag}*"):
            return import_file("vivace", core.with_name("__init__.py"))
    raise ImportError(f"{sys.executable} lacks the vivace package. Install it there")


def definitions(name: str) -> dict[str, Any]:
    """Return what a file or module has that a config could name, apart from Keras's own."""
    path = Path(name).resolve()
    if name.endswith(".py"):
        sys.path.append(str(path.parent))
    module = (
        import_file(f"vivace_{path.stem}", path)
        if name.endswith(".py")
        else importlib.import_module(name)
    )
    return {
        key: value
        for key, value in vars(module).items()
        if not key.startswith("__")
        and str(getattr(value, "__module__", "")).partition(".")[0]
        not in ("keras", "tf_keras", "tensorflow")
    }


def main() -> int:
    program, form, model, output, weights, precision, outputs, *imports = sys.argv[1:]
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
    try:
        vivace = import_vivace(Path(program))
        objects = {key: value for name in imports for key, value in definitions(name).items()}
        options = {"weights": weights or None, "precision": precision or None}
        vivace.load(model, custom_objects=objects, outputs=json.loads(outputs), **options).save(
            output
        )
    except Exception as error:
        print(f"vivace: {type(error).__name__}: {error}", file=sys.stderr)
        if form == "json":
            print(json.dumps({"error": str(error)}))
        return 1
    print(json.dumps({"output": output}) if form == "json" else f"Wrote {output}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
