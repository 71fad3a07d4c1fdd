"""The errors that vivace raises."""


class Error(Exception):
    """The base of vivace's errors. A file that cannot be opened raises an `OSError` instead."""

    __module__ = "vivace"


class FormatError(Error):
    """The file is damaged, or is not a model."""

    __module__ = "vivace"


class UnsupportedError(Error):
    """The file is valid, but uses something that vivace does not compute."""

    __module__ = "vivace"


class InputError(Error, ValueError):
    """The arguments of a call do not fit the model. The model and its state are unchanged."""

    __module__ = "vivace"


class LimitError(Error):
    """A file or a call asks for more than a limit allows. See `set_limits`."""

    __module__ = "vivace"


class MemoryLimitError(LimitError, MemoryError):
    """That limit is ``max_memory``."""

    __module__ = "vivace"


class CancelledError(Error):
    """A call was stopped in mid-run. The model and its state are unchanged."""

    __module__ = "vivace"


class DeadlineError(CancelledError, TimeoutError):
    """It was stopped because its ``timeout`` had passed."""

    __module__ = "vivace"
