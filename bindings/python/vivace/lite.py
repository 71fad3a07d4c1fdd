"""A stand-in for ``tf.lite``, ``tflite_runtime.interpreter`` and ``ai_edge_litert.interpreter``.

>>> from vivace.lite import Interpreter
>>> interpreter = Interpreter("detector.tflite")  # doctest: +SKIP

As there, a wrong argument is a ValueError, and a failure to allocate or run a RuntimeError.
"""

from __future__ import annotations

import enum
import os
from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any, NoReturn

import numpy as np

from vivace import _core
from vivace import _lite_tensors as tensors
from vivace._errors import Error

__all__ = [
    "Delegate",
    "Interpreter",
    "InterpreterWithCustomOps",
    "OpResolverType",
    "SignatureRunner",
    "experimental",
    "load_delegate",
]

Details = dict[str, Any]

_VIEWS_ALIVE = (
    "There is at least 1 reference to internal data in the interpreter in the form of a numpy "
    "array or slice. Keep the function that tensor() returns, and not the array that it gives."
)


class OpResolverType(enum.Enum):
    """Which kernels run. ``BUILTIN_REF`` picks vivace's reference loops, and the rest are alike."""

    AUTO = 0
    BUILTIN = 1
    BUILTIN_REF = 2
    BUILTIN_WITHOUT_DEFAULT_DELEGATES = 3


class Delegate:
    """Cannot be made: see `load_delegate`."""

    def __init__(self, library: str, options: dict[str, Any] | None = None) -> None:
        load_delegate(library, options)


def load_delegate(library: str, options: dict[str, Any] | None = None) -> NoReturn:
    """Raise the ValueError on which programs fall back to the CPU: vivace uses no delegates."""
    raise ValueError(f"Failed to load delegate from {library}\nvivace runs on the CPU alone.")


# Where tf.lite has these two.
experimental = SimpleNamespace(OpResolverType=OpResolverType, load_delegate=load_delegate)


def _attempt(action: Callable[..., None], *arguments: Any) -> None:
    try:
        action(*arguments)
    except Error as error:
        raise RuntimeError(str(error)) from None


def _open(path: Any, content: Any, *options: Any) -> _core.Lite:
    if path and content:
        raise ValueError("Can't both provide `model_path` and `model_content`")
    if not path and not content:
        raise ValueError("`model_path` or `model_content` must be specified.")
    source = os.fsencode(path) if path else bytes(memoryview(content))
    try:
        return _core.Lite(source, bool(path), *options)
    except OSError as error:
        raise ValueError(f"Could not open '{os.fsdecode(path)}'.") from error
    except Error as error:
        raise ValueError(f"The model is not a valid Flatbuffer buffer: {error}") from None


class Interpreter:
    """Runs a ``.tflite`` model with the methods of ``tf.lite.Interpreter``, one thread at a time.

    Parameters
    ----------
    model_path : path, optional
    model_content : bytes, optional
        The model, in place of a path.
    experimental_delegates : list, optional
        Not used: every op runs on vivace's kernels. The same goes for the options not named here.
    num_threads : int, optional
        One by default.
    experimental_op_resolver_type : OpResolverType
    experimental_preserve_all_tensors : bool
        Whether `get_tensor` can read the tensors between ops. That keeps ops from being fused.
    """

    def __init__(
        self,
        model_path: str | os.PathLike[str] | None = None,
        model_content: bytes | None = None,
        experimental_delegates: Sequence[Any] | None = None,
        num_threads: int | None = None,
        experimental_op_resolver_type: enum.Enum = OpResolverType.AUTO,
        experimental_preserve_all_tensors: bool = False,
        experimental_disable_delegate_clustering: bool = False,
        experimental_default_delegate_latest_features: bool = False,
        experimental_compress_quantization_zero_points: bool = False,
        experimental_disable_delegate_node_fusion: bool = False,
        experimental_force_delegate_node_profiling: bool = False,
    ) -> None:
        # By name, so that TensorFlow's own enum will do.
        resolver = getattr(experimental_op_resolver_type, "name", None)
        if resolver not in OpResolverType.__members__:
            raise ValueError(
                f"Unrecognized passed in op resolver type: {experimental_op_resolver_type}"
            )
        if not isinstance(num_threads, int | None):
            raise ValueError("type of num_threads should be int")
        if num_threads is not None and num_threads < 1:
            raise ValueError("num_threads should >= 1")
        optimize, preserve = resolver != "BUILTIN_REF", bool(experimental_preserve_all_tensors)
        self._lite = _open(model_path, model_content, int(num_threads or 1), optimize, preserve)
        self._subgraphs = self._lite.subgraphs()
        self.experimental_compress_quantization_zero_points = (
            experimental_compress_quantization_zero_points
        )

    def allocate_tensors(self) -> None:
        """Work out shapes and make room. Needed before the first call, and after a resize."""
        self._require_no_views()
        _attempt(self._lite.allocate, 0)

    def resize_tensor_input(self, input_index: int, tensor_size: Any, strict: bool = False) -> None:
        """Change the shape of a tensor. If `strict`, only where the model leaves it open."""
        self._require_no_views()
        shape = np.array(tensor_size, np.int32)
        if shape.ndim != 1:
            raise ValueError(f"Shape should be 1D instead of {shape.ndim}.")
        _attempt(self._lite.resize, 0, input_index, shape.tolist(), bool(strict))

    def set_tensor(self, tensor_index: int, value: Any) -> None:
        """Copy a value, of exactly the tensor's dtype and shape, into it."""
        if not self._lite.set(0, tensor_index, value):
            tensors.convert_and_set(self._lite, 0, tensor_index, value)

    def invoke(self) -> None:
        """Run the model. Other Python threads run meanwhile."""
        self._require_no_views()
        _attempt(self._lite.invoke, 0)

    def get_tensor(self, tensor_index: int, subgraph_index: int = 0) -> Any:
        """Return a copy of a tensor's value."""
        return tensors.get(self._lite, subgraph_index, tensor_index)

    def tensor(self, tensor_index: int) -> Callable[[], Any]:
        """Return a function that gives a writable view of a tensor. Drop a view before `invoke`."""
        return lambda: tensors.get(self._lite, 0, tensor_index, copy=False)

    def reset_all_variables(self) -> None:
        """Zero the state of fused recurrent ops. Resource variables keep their values."""
        _attempt(self._lite.reset_variables)

    def get_input_details(self) -> list[Details]:
        """Describe each input: its name, index, shape, dtype and quantization."""
        return [tensors.details(self._lite, 0, index) for index in self._subgraphs[0][1]]

    def get_output_details(self) -> list[Details]:
        """Describe each output."""
        return [tensors.details(self._lite, 0, index) for index in self._subgraphs[0][2]]

    def get_tensor_details(self, subgraph_index: int = 0) -> list[Details]:
        """Describe each tensor of a subgraph."""
        if not 0 <= subgraph_index < self.num_subgraphs():
            raise ValueError(
                f"subgraph_index is out of range: {subgraph_index} for the model, "
                f"which has {self.num_subgraphs()} subgraphs."
            )
        count = self._subgraphs[subgraph_index][0]
        return [tensors.details(self._lite, subgraph_index, index) for index in range(count)]

    def num_subgraphs(self) -> int:
        """Return how many subgraphs the file has."""
        return len(self._subgraphs)

    def get_signature_list(self) -> dict[str, dict[str, list[str]]]:
        """Return the names of the inputs and outputs of each signature."""
        return {
            key: {"inputs": list(inputs), "outputs": list(outputs)}
            for key, (_, inputs, outputs) in self._lite.signatures().items()
        }

    def get_signature_runner(self, signature_key: str | None = None) -> SignatureRunner:
        """Return a function that runs a signature, by default the only one."""
        if signature_key is None:
            keys = list(self._lite.signatures())
            if len(keys) != 1:
                raise ValueError(
                    f"SignatureDef signature_key is None and model has {len(keys)} Signatures. "
                    "None is only allowed when the model has 1 SignatureDef"
                )
            signature_key = keys[0]
        return SignatureRunner(self, signature_key)

    # Tools call the next four, in spite of their names.

    def _get_full_signature_list(self) -> dict[str, dict[str, dict[str, int]]]:
        return {
            key: {"inputs": inputs, "outputs": outputs}
            for key, (_, inputs, outputs) in self._lite.signatures().items()
        }

    def _get_tensor_details(self, tensor_index: int, subgraph_index: int) -> Details:
        return tensors.details(self._lite, subgraph_index, tensor_index)

    def _get_op_details(self, op_index: int) -> Details:
        return self._get_ops_details()[op_index]

    def _get_ops_details(self) -> list[Details]:

        def types(indices: list[int]) -> list[Any]:
            return [tensors.details(self._lite, 0, i)["dtype"] for i in indices if i >= 0]

        return [
            {
                "index": index,
                "op_name": name,
                "inputs": np.array(inputs, np.int32),
                "outputs": np.array(outputs, np.int32),
                "operand_types": types(inputs),
                "result_types": types(outputs),
            }
            for index, (name, inputs, outputs) in enumerate(self._lite.operators())
        ]

    def _require_no_views(self) -> None:
        if self._lite.has_views():
            raise RuntimeError(_VIEWS_ALIVE)


class InterpreterWithCustomOps(Interpreter):
    """An `Interpreter` that accepts functions to register custom ops, and does not call them.

    It runs the custom ops that vivace has, and reports any other when tensors are allocated.
    """

    def __init__(self, custom_op_registerers: Sequence[Any] | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)


class SignatureRunner:
    """Runs one signature of an interpreter, on that interpreter's tensors."""

    def __init__(self, interpreter: Interpreter, signature_key: str) -> None:
        self._lite = interpreter._lite
        signatures = self._lite.signatures()
        if signature_key not in signatures:
            raise ValueError(f'Invalid signature_key provided: "{signature_key}".')
        self._subgraph, self._inputs, self._outputs = signatures[signature_key]

    def __call__(self, /, **inputs: Any) -> dict[str, Any]:
        """Run on arrays given by name, resizing as needed, and return the outputs by name."""
        lite, subgraph = self._lite, self._subgraph
        if len(inputs) != len(self._inputs):
            raise ValueError(
                "Invalid number of inputs provided for running a SignatureDef, "
                f"expected {len(self._inputs)} vs provided {len(inputs)}"
            )
        for name, value in inputs.items():
            if name not in self._inputs:
                raise ValueError(f"Invalid Input name ({name}) for SignatureDef")
            _attempt(lite.resize, subgraph, self._inputs[name], list(value.shape), False)
        _attempt(lite.allocate, subgraph)
        for name, value in inputs.items():
            if not lite.set(subgraph, self._inputs[name], value):
                tensors.convert_and_set(lite, subgraph, self._inputs[name], value)
        _attempt(lite.invoke, subgraph)
        return {name: tensors.get(lite, subgraph, index) for name, index in self._outputs.items()}

    def get_input_details(self) -> dict[str, Details]:
        """Describe each input, by name."""
        return self._describe(self._inputs)

    def get_output_details(self) -> dict[str, Details]:
        """Describe each output, by name."""
        return self._describe(self._outputs)

    def _describe(self, indices: dict[str, int]) -> dict[str, Details]:
        return {name: tensors.details(self._lite, self._subgraph, i) for name, i in indices.items()}
