"""What the applications do to `Symbols`: cut them, join them, and read new data as a model's was read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ctwzip.binning import count_events
from ctwzip.errors import InputError, LimitError
from ctwzip.symbols import Symbols, alphabet_labels, code_type, to_symbols


def part(symbols: Symbols, start: int, stop: int) -> Symbols:
    """The codes from `start` to `stop`, with each of their runs as a sequence."""
    bounds = np.unique(np.clip(symbols.bounds, start, stop)) - start
    lengths = tuple(np.diff(bounds).tolist())
    return Symbols(symbols.codes[start:stop], symbols.alphabet, bounds, bounds[:-1], lengths, True)


def joined(parts: Sequence[Symbols]) -> Symbols:
    """The sequences of several `Symbols` of one alphabet, one after another."""
    codes = np.cumsum([0, *map(len, parts)])
    values = np.cumsum([0, *(sum(each.lengths) for each in parts)])
    bounds = [each.bounds[:-1] + offset for each, offset in zip(parts, codes, strict=False)]
    return Symbols(
        np.concatenate([each.codes for each in parts], dtype=code_type(len(parts[0].alphabet))),
        parts[0].alphabet,
        np.concatenate([*bounds, codes[-1:]]),
        np.concatenate([each.origins + offset for each, offset in zip(parts, values, strict=False)]),
        tuple(length for each in parts for length in each.lengths),
        True,
    )


def on_one_clock(trains: Sequence[Any], bin_width: Any) -> list[Symbols]:
    """Count each train of event times in the same bins, from the first event of any to the last.

    >>> [each.labels() for each in on_one_clock([[0.5, 2.5], [1.5, 3.1, 3.2]], 1)]
    [[1, 0, 1, 0], [0, 1, 0, 2]]
    """
    arrays = [np.asarray(train) for train in trains]
    if any(times.ndim != 1 or not len(times) for times in arrays):
        raise InputError("with a bin width, each series must be one list of event times, and not empty")
    for times in arrays:
        count_events(times, bin_width)  # Refuses what are no times, before they are compared.
    ends = [min(times.min() for times in arrays), max(times.max() for times in arrays)]
    counted = [count_events(np.append(times, ends), bin_width) for times in arrays]
    for counts in counted:
        counts[0] -= 1
        counts[-1] -= 1
    return [to_symbols(counts) for counts in counted]


@dataclass(frozen=True)
class Vocabulary:
    """The symbols that a model was trained on. Unless they were stated, one more code stands for any other.

    >>> Vocabulary(("a", "b"), stated=False).read("abxay").codes.tolist()
    [0, 1, 2, 0, 2]
    """

    labels: tuple[Any, ...]
    stated: bool
    edges: tuple[float, ...] | None = None
    bin_width: Any = None

    @property
    def size(self) -> int:
        return len(self.labels) + (not self.stated)

    @property
    def beta(self) -> float | None:
        """The default prior of the labels alone: the extra code should not make trees smaller."""
        return 1 - 2.0 ** (1 - max(len(self.labels), 2)) if len(self.labels) < 50 else None

    def read(self, data: Any) -> Symbols:
        """The data, in the alphabet 0 to `size` - 1."""
        try:
            symbols = to_symbols(data, self.labels, bins=self.edges, bin_width=self.bin_width)
        except LimitError:
            raise
        except InputError:
            if self.edges is not None:
                raise
            symbols = self._with_strangers(to_symbols(data, bin_width=self.bin_width))
        codes = np.minimum(symbols.codes.astype(np.int32), len(self.labels)).astype(code_type(self.size))
        return Symbols(
            codes, alphabet_labels(self.size), symbols.bounds, symbols.origins, symbols.lengths, True
        )

    def _with_strangers(self, found: Symbols) -> Symbols:
        spelling = {str(label): label for label in self.labels}  # One file's "0" is another's 0.
        labels = tuple(spelling.get(str(label), label) for label in found.alphabet)
        alphabet = self.labels if self.stated else tuple(dict.fromkeys(self.labels + labels))
        return to_symbols(replace(found, alphabet=labels), alphabet)
