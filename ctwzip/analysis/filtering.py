"""Filtering: the clean symbols behind a known noisy channel, from a model of the noisy ones alone.

The noisy symbol's predictive is the clean one's, passed through the channel. Undoing the channel gives the
clean symbol's law given the past, and Bayes' rule adds the present.
"""

from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ctwzip.binning import Bins
from ctwzip.errors import InputError, LimitError
from ctwzip.symbols import Alphabet, Symbols, alphabet_labels, code_type, to_symbols
from ctwzip.tree import ContextTree, choose_depth

MAX_CELLS = 1 << 28  # Of the posterior: positions times symbols.
MAX_CHANNEL = 2048

_MAX_CONDITION = 1e6
_SUM_TOLERANCE = 1e-3  # Thirds are typed as 0.3333.
_FLOOR = 1e-6  # A chance that the estimate puts at 0 or below is merely small.
_CHUNK_CELLS = 1 << 16


@dataclass(frozen=True, eq=False)
class Filtered:
    """Arrays and lists have an item for each value of the input, its sequences taken end to end."""

    probabilities: NDArray[np.float64]  # [position, clean symbol]; NaN where a value is missing.
    estimates: Symbols  # The likeliest clean symbols.
    expected_error_rate: float  # The mean chance that the likeliest is wrong.
    changed: int | None  # How many differ from what was seen; None if the two alphabets differ.
    depth: int

    @property
    def alphabet(self) -> tuple[Any, ...]:
        return self.estimates.alphabet

    @property
    def symbols(self) -> list[Any]:
        """The likeliest clean symbols in the users' labels; None where a value is missing."""
        return self.estimates.labels()

    def __repr__(self) -> str:
        changed = "" if self.changed is None else f"changed={self.changed:,}, "
        error = f"expected_error_rate={self.expected_error_rate:.3f}"
        return f"Filtered(n={len(self.estimates):,}, {changed}{error}, depth={self.depth})"


def filter_symbols(
    data: Any,
    channel: float | ArrayLike,
    depth: int | None = None,
    *,
    beta: float | None = None,
    alphabet: Alphabet | None = None,
    clean_alphabet: Alphabet | None = None,
    bins: Bins | None = None,
    bin_width: Any = None,
) -> Filtered:
    """The posterior of each clean symbol, given the noisy ones up to and including its own.

    `channel[x][y]` is the chance that the clean symbol x is seen as y, in the order of `clean_alphabet` and
    of `alphabet`, which for a square matrix are by default the same. One number is the chance of an error,
    with all errors equally likely. `depth` is chosen from all the data unless it is given.

    >>> "".join(filter_symbols("a" * 200 + "baa" + "b" * 200, 0.1, depth=3).symbols[198:203])
    'aaaaa'
    """
    symbols = to_symbols(data, alphabet, bins=bins, bin_width=bin_width)
    if not len(symbols):
        raise InputError("there are no symbols to filter")
    symbols, matrix = _channel_of(symbols, channel)
    square = matrix.shape[0] == matrix.shape[1]
    usual = symbols.alphabet if square else len(matrix)
    clean = alphabet_labels(usual if clean_alphabet is None else clean_alphabet)
    if len(clean) != len(matrix):
        raise InputError(f"the channel has {len(matrix)} rows, and the clean alphabet {len(clean)} symbols")
    if len(symbols) * matrix.shape[1] > MAX_CELLS:
        raise LimitError(f"the length times the alphabet's size is past the limit of {MAX_CELLS:,}")

    tree = ContextTree(choose_depth(symbols, beta) if depth is None else depth, beta, symbols.alphabet)
    outputs = tree.state.learner.outputs(len(symbols), distributions=True)
    tree.state.learn(symbols, outputs)
    if not tree.n_scored:
        raise InputError(f"no symbol has {tree.depth} before it: give more data, or a smaller depth")
    posterior = _posterior(outputs.distributions, symbols.codes, matrix)
    codes = posterior.argmax(axis=1)
    return Filtered(
        symbols.spread(posterior, np.nan),
        replace(symbols, codes=codes.astype(code_type(len(clean))), alphabet=clean),
        1 - float(posterior[np.arange(len(codes)), codes].mean()),
        int(np.count_nonzero(codes != symbols.codes)) if clean == symbols.alphabet else None,
        tree.depth,
    )


def _posterior(
    predictive: NDArray[np.float64], seen: NDArray[np.integer], matrix: NDArray[np.float64]
) -> NDArray[np.float64]:
    """It takes the place of `predictive`."""
    inverse, posterior = np.linalg.pinv(matrix), predictive[:, : len(matrix)]
    rows = _CHUNK_CELLS // len(matrix)
    for start in range(0, len(seen), rows):
        chunk = slice(start, start + rows)
        joint = np.maximum(predictive[chunk] @ inverse, _FLOOR) * matrix.T[seen[chunk]]
        posterior[chunk] = joint / (joint @ np.ones((len(matrix), 1)))
    return posterior


def _channel_of(symbols: Symbols, channel: float | ArrayLike) -> tuple[Symbols, NDArray[np.float64]]:
    """The channel as a checked matrix, and the symbols with an alphabet that matches its columns."""
    if len(symbols.alphabet) > MAX_CHANNEL:
        raise LimitError(
            f"a channel of {len(symbols.alphabet):,} symbols is past the limit of {MAX_CHANNEL:,}"
        )
    if isinstance(channel, Real):
        size, error = max(len(symbols.alphabet), 2), float(channel)
        if not 0 <= error <= 1:
            raise InputError(f"the chance of an error must lie between 0 and 1, not {channel!r}")
        channel = np.where(np.eye(size), 1 - error, error / (size - 1))
    try:
        matrix = np.array(channel, np.float64)
    except (TypeError, ValueError):
        matrix = np.empty(0)
    if matrix.ndim != 2 or not matrix.size:
        raise InputError("a channel is the chance of an error, or a matrix with a row for each clean symbol")
    if not (matrix.min() >= 0 and abs(matrix.sum(axis=1) - 1).max() <= _SUM_TOLERANCE):
        raise InputError("each row of the channel must hold chances from 0 up that sum to 1")
    matrix /= matrix.sum(axis=1, keepdims=True)
    if len(matrix) > matrix.shape[1] or np.linalg.cond(matrix) > _MAX_CONDITION:
        raise InputError(
            "the channel cannot be inverted: different clean sources would look alike through it"
        )
    symbols = _with_outputs(symbols, matrix.shape[1])
    for code in np.flatnonzero(~matrix.any(axis=0)):
        if code in symbols.codes:
            raise InputError(f"the data has {symbols.alphabet[code]!r}, which the channel never gives")
    return symbols, matrix


def _with_outputs(symbols: Symbols, size: int) -> Symbols:
    """Digits keep their own columns, even where some never occur."""
    if len(symbols.alphabet) == size:
        return symbols
    for labels in range(size), [str(digit) for digit in range(size)]:
        if not symbols.stated and set(symbols.alphabet) <= set(labels):
            return to_symbols(symbols, labels)
    raise InputError(
        f"the channel gives {size} symbols, and the data has {len(symbols.alphabet)}: "
        "state an alphabet with a symbol for each of its columns"
    )
