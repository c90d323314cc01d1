"""Sequences as numbers: the `Symbols` that every feature works on, and their alphabet."""

from collections.abc import Hashable, Iterable, Iterator, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ctwzip.errors import InputError, LimitError

MAX_ALPHABET = 1 << 16
CHUNK = 1 << 16  # numpy widens indices to 8 bytes each: a chunk at a time stays in the cache.

Alphabet: TypeAlias = int | Iterable[Hashable]
Codes: TypeAlias = NDArray[np.uint8] | NDArray[np.uint16]


@dataclass(frozen=True, eq=False)
class Symbols:
    """Sequences as numbers. A *run* is an unbroken stretch of one sequence: no context crosses its ends."""

    codes: Codes  # Indices into `alphabet`: the runs end to end, without the missing values.
    alphabet: tuple[Any, ...]  # The users' labels.
    bounds: NDArray[np.int64]  # Run i is codes[bounds[i] : bounds[i + 1]]. No run is empty.
    origins: NDArray[np.int64]  # Where each run starts in the input, its sequences taken end to end.
    lengths: tuple[int, ...]  # Of each input sequence, missing values included.
    stated: bool = False  # Whether the alphabet was given, rather than found in the data.
    edges: tuple[float, ...] | None = None  # The bins that were used: pass them as `bins` to bin alike.

    def __len__(self) -> int:
        return len(self.codes)

    def __repr__(self) -> str:
        sizes = f"{len(self):,} of {len(self.alphabet):,} kinds, runs={len(self.origins):,}"
        return f"Symbols({sizes}, missing={self.missing:,})"

    @property
    def missing(self) -> int:
        """How many values were missing."""
        return sum(self.lengths) - len(self.codes)

    def runs(self) -> Iterator[Codes]:
        return (self.codes[start:stop] for start, stop in pairwise(self.bounds.tolist()))

    def positions(self) -> NDArray[np.int64]:
        """Where each code stands in the input."""
        return np.arange(len(self)) + np.repeat(self.origins - self.bounds[:-1], np.diff(self.bounds))

    def spread(self, values: NDArray[Any], gap: Any) -> NDArray[Any]:
        """Lay one value (or row) for each code out along the input, with `gap` where a value was missing."""
        if not self.missing:
            return values
        spread = np.full((sum(self.lengths), *values.shape[1:]), gap, values.dtype)
        spread[self.positions()] = values
        return spread

    def labels(self) -> list[Any]:
        """The input in the users' labels, with None where a value was missing."""
        labels = (*self.alphabet, None)
        return [labels[code] for code in self.spread(self.codes.astype(np.int32), -1).tolist()]


def alphabet_labels(alphabet: Alphabet, least: int = 1) -> tuple[Any, ...]:
    """The labels of an alphabet that is given as a size or as labels."""
    if isinstance(alphabet, int | np.integer):
        alphabet = range(alphabet)
    elif not isinstance(alphabet, Iterable):
        raise InputError(f"an alphabet is a size or a list of symbols, not {alphabet!r}")
    listed = alphabet if isinstance(alphabet, Sequence) else [*alphabet]
    if len(listed) > MAX_ALPHABET:
        raise LimitError(f"{len(listed):,} different symbols are past the limit of {MAX_ALPHABET:,}")
    labels = tuple(map(plain, in_order(listed) if isinstance(alphabet, Set) else listed))
    if len(labels) < least or len(set(labels)) < len(labels):
        raise InputError("an alphabet needs at least one symbol, and lists each only once")
    return labels


def code_type(size: int) -> type[Any]:
    """The type of the codes of an alphabet of this size."""
    return np.uint8 if size <= 256 else np.uint16


def plain(label: Any) -> Any:
    """A numpy scalar as Python's own."""
    return label.item() if isinstance(label, np.generic) else label


def in_order(labels: Iterable[Any]) -> list[Any]:
    """The distinct labels, sorted if they can be."""
    distinct = list(dict.fromkeys(labels))
    with suppress(TypeError):  # Labels of mixed types keep the order in which they came.
        return sorted(distinct)
    return distinct


def code_table(labels: list[Any], alphabet: tuple[Any, ...]) -> NDArray[np.int32]:
    """The code of each label, and -1 for None."""
    index = {label: code for code, label in enumerate(alphabet)} | {None: -1}
    try:
        return np.array([index[label] for label in labels], np.int32)
    except KeyError as error:
        shown = ", ".join(map(repr, alphabet[:8])) + (", ..." if len(alphabet) > 8 else "")
        raise InputError(
            f"the symbol {error.args[0]!r} is not in the alphabet ({shown}): state an alphabet that has it"
        ) from None


def into_runs(
    indices: NDArray[np.integer],
    table: NDArray[np.int32],
    alphabet: tuple[Any, ...],
    lengths: tuple[int, ...],
) -> Symbols:
    """Look up the codes, drop the missing values, and note where sequences start and break."""
    codes = np.empty(len(indices), code_type(len(alphabet)))
    gaps = [np.empty(0, np.int64)]
    if np.array_equal(table, np.arange(len(table))):
        codes[:] = indices
    else:
        for start in range(0, len(indices), CHUNK):
            codes[start : start + CHUNK] = chunk = table.take(indices[start : start + CHUNK])
            if chunk.min() < 0:
                gaps.append(start + np.flatnonzero(chunk < 0))
    holes = np.concatenate(gaps)
    origins = np.cumsum((0, *lengths))
    if len(holes):
        codes, origins = np.delete(codes, holes), np.sort(np.concatenate([origins, holes + 1]))
    bounds = origins - np.searchsorted(holes, origins)
    filled = bounds[:-1] < bounds[1:]
    return Symbols(codes, alphabet, np.append(bounds[:-1][filled], len(codes)), origins[:-1][filled], lengths)
