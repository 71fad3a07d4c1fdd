"""Bounds on what a file or a call may ask for."""

from typing import NamedTuple

from vivace import _core


class Limits(NamedTuple):
    """The limits in force. Each starts from its environment variable, as ``VIVACE_MAX_MEMORY=2G``.

    Attributes
    ----------
    max_memory : int
        Bytes of weights, tensors and scratch memory held at once, by all models together.
    max_unpacked : int
        Bytes that one compressed member of an archive, dataset or picture unpacks to.
    max_iterations : int
        Turns of one loop in a graph.
    max_nesting : int
        Levels of whatever a file nests: JSON values, layers, calls of functions.
    max_nodes : int
        Layers or ops in a model, once every call of a function is written out; and the nodes of
        a graph that they become.
    """

    max_memory: int
    max_unpacked: int
    max_iterations: int
    max_nesting: int
    max_nodes: int


def get_limits() -> Limits:
    """Return the limits in force. Going past one raises `LimitError`."""
    return Limits(*_core.get_limits())


def set_limits(**limits: int) -> Limits:
    """Change some of the limits, for the whole process.

    Parameters
    ----------
    **limits : int
        Positive values, by their names in `Limits`.

    Returns
    -------
    Limits
        Those that held before.
    """
    previous = get_limits()
    _core.set_limits(*previous._replace(**limits))
    return previous
