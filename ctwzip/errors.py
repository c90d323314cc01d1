"""The errors that ctwzip raises. A command prints any of them as one line."""

from importlib import import_module
from types import ModuleType


class CtwzipError(Exception):
    """The base of every error of this package."""


class FormatError(CtwzipError):
    """A `.ctw` file or a saved tree is damaged, cut short, or from a newer version."""


class InputError(CtwzipError, ValueError):
    """The data or an argument cannot be used as given."""


class LimitError(InputError):
    """The job is past a stated limit of size or depth."""


class MissingExtraError(CtwzipError, ImportError):
    """A feature needs an optional dependency that is not installed."""


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say which extra brings it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"this needs {error.name}: install the '{extra}' extra, as in pip install '.[{extra}]'"
        ) from error
