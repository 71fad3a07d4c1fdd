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
