"""Contexts and labels as users write and read them."""

from collections.abc import Iterable
from typing import Any

from ctwzip.errors import InputError

Path = tuple[int, ...]  # A context as indices into the alphabet, most recent first.


def context_paths(contexts: Iterable[Any], alphabet: tuple[Any, ...]) -> list[Path]:
    """A context is a tuple or list of symbols, a string of one-character symbols, or one symbol alone."""
    index = {str(label): code for code, label in enumerate(alphabet)}
    index |= {label: code for code, label in enumerate(alphabet)}
    words = {label for label in alphabet if isinstance(label, str)}
    paths = []
    for context in contexts:
        alone = not isinstance(context, Iterable) or (isinstance(context, str) and context in words)
        try:
            paths.append(tuple(index[symbol] for symbol in ([context] if alone else context)))
        except (KeyError, TypeError) as error:
            raise InputError(f"the context {context!r} has a symbol that is not in the alphabet") from error
    return paths


def show(label: Any) -> str:
    """A label as visible text, with no control characters."""
    text = str(label)
    return text if text.isprintable() and text == text.strip() else ascii(text)


def spell(path: Path, alphabet: tuple[Any, ...]) -> str:
    """A context as text."""
    shown = [show(alphabet[code]) for code in path]
    short = all(len(show(label)) == 1 for label in alphabet)
    return ("" if short else " ").join(shown) if path else "the root"


def json_label(label: Any) -> Any:
    """A label as JSON holds it exactly, or else as text."""
    if isinstance(label, tuple):
        return [json_label(part) for part in label]
    return label if label is None or isinstance(label, str | int | float) else str(label)


def as_label(value: Any) -> Any:
    """A value from JSON, with its lists as tuples."""
    return tuple(map(as_label, value)) if isinstance(value, list) else value
