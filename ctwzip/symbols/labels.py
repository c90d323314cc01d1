"""What the labels found in data stand for: symbols, missing values, or measurements that are neither."""

from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ctwzip.binning import is_missing
from ctwzip.errors import InputError
from ctwzip.symbols.numbered import CHUNK, plain

_BASES = frozenset("ACGTU")
_AMBIGUOUS_BASES = frozenset("NRYSWKMBDHV-")


def clean_labels(
    found: list[Any], indices: NDArray[np.integer], stated: tuple[Any, ...] | None, missing: frozenset[Any]
) -> list[Any]:
    """The labels as the alphabet spells them, with None for those that stand for a missing value."""
    labels = [None if is_missing(label) else plain(label) for label in found]
    labels = [int(label) if isinstance(label, float) and label.is_integer() else label for label in labels]
    if missing:  # The mark "-1", as a command line gives it, suits the label -1.
        labels = [None if label in missing or str(label) in missing else label for label in labels]
    if stated is not None:
        # The string "0110" suits alphabet=2.
        spelling: dict[Any, Any] = {str(label): label for label in stated}
        if len(stated) == 4 and {str(label).upper() for label in stated} < _BASES:
            spelling |= {str(label).swapcase(): label for label in stated}
            spelling |= dict.fromkeys(chain(_AMBIGUOUS_BASES, map(str.lower, _AMBIGUOUS_BASES)))
        spelling |= {label: label for label in stated}
        return [spelling.get(label, label) for label in labels]
    if not _is_dna(labels, indices):
        return labels
    mixed_case = not _BASES.isdisjoint(labels)
    labels = [label.upper() if label and mixed_case else label for label in labels]
    return [label if label and label.upper() in _BASES else None for label in labels]


def _is_dna(labels: list[Any], indices: NDArray[np.integer]) -> bool:
    """Whether the labels are three bases with any number of N, or all four with a few other codes too."""
    letters = {label.upper() if isinstance(label, str) else label for label in labels} - {None}
    if not letters <= _BASES | _AMBIGUOUS_BASES or len(letters & _BASES) < 3:
        return False
    rare = [label is not None and label.upper() in _AMBIGUOUS_BASES - {"N", "-"} for label in labels]
    if not any(rare):
        return True
    return len(letters & _BASES) > 3 and bool(_tally(indices, len(labels))[rare].sum() <= len(indices) / 10)


def _tally(indices: NDArray[np.integer], size: int) -> NDArray[np.int64]:
    counts = np.zeros(size, np.int64)
    for start in range(0, len(indices), CHUNK):
        counts += np.bincount(indices[start : start + CHUNK], minlength=size)
    return counts


def refuse_measurements(labels: list[Any], sequences: list[Any]) -> None:
    """Raise for real values and event times, which would pass for a vast alphabet."""
    for label in labels:
        if isinstance(label, float):
            raise InputError(
                f"{label!r} is a real value, not a symbol: give bins (a count, or edges) for measurements, "
                "or a bin width (bin_width) for event times"
            )
    numbers = [label for label in labels if label is not None]
    seldom_recur = len(numbers) >= 32 and 2 * len(numbers) > sum(map(len, sequences))
    if seldom_recur and all(isinstance(label, int) or hasattr(label, "timestamp") for label in numbers):
        times = ([time for time in sequence if not is_missing(time)] for sequence in sequences)
        if getattr(sequences[0], "dtype", None) != np.uint8 and all(run == sorted(run) for run in times):
            raise InputError(
                "the values only rise, as event times do: give a bin width (bin_width), or state the alphabet"
            )
