"""Values in memory to symbols. Every feature reads its data through `to_symbols`."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from ctwzip.binning import Bins, bin_edges, bin_values, count_events, real_values
from ctwzip.errors import InputError
from ctwzip.symbols.containers import factorise, join, present, sequences_in
from ctwzip.symbols.labels import clean_labels, refuse_measurements
from ctwzip.symbols.numbered import (
    MAX_ALPHABET,
    Alphabet,
    Symbols,
    alphabet_labels,
    code_table,
    code_type,
    in_order,
    into_runs,
)

__all__ = ["MAX_ALPHABET", "Alphabet", "Symbols", "alphabet_labels", "code_type", "to_symbols"]


def to_symbols(
    data: Any,
    alphabet: Alphabet | None = None,
    *,
    bins: Bins | None = None,
    bin_width: Any = None,
    missing: Iterable[Hashable] = (),
) -> Symbols:
    """Number the values of one sequence, or of several.

    `data` is a string, bytes, a list, an array or a pandas Series; a list of those, or the rows of a 2-D
    array, are several sequences. `alphabet` is a size or the labels; by default, the labels present, sorted.
    Real values need `bins`: a count of equally filled bins, or their edges. Event times need `bin_width`.
    None, NaN, "", the ambiguity codes of DNA and the labels in `missing` break a sequence.

    >>> symbols = to_symbols("GATNNACA")
    >>> symbols.alphabet, symbols.missing, [run.tolist() for run in symbols.runs()]
    (('A', 'C', 'G', 'T'), 2, [[2, 0, 3], [0, 1, 0]])
    """
    stated = None if alphabet is None else alphabet_labels(alphabet)
    if bins is not None and bin_width is not None:
        raise InputError("give bins for real values or bin_width for event times, not both")
    marks, edges = frozenset(missing), None
    if not isinstance(data, Symbols):
        sequences = sequences_in(data, stated)
    elif not data.stated and (bins is not None or bin_width is not None):
        sequences = _as_lists(data)
    else:
        return _restate(data, stated, marks)
    if bin_width is not None:
        sequences, marks = [count_events(times, bin_width, marks) for times in sequences], frozenset()
        stated = stated or alphabet_labels(max(2, *(int(counts.max(initial=0)) + 1 for counts in sequences)))
    values, lengths = join(sequences), tuple(map(len, sequences))
    if bins is not None:
        reals, marks = real_values(values, marks), frozenset()
        edges = bin_edges(reals, bins)
        values, stated = bin_values(reals, edges), stated or alphabet_labels(len(edges) - 1)
    if stated is None and hasattr(getattr(values, "dtype", None), "categories"):
        stated = alphabet_labels(values.dtype.categories)
    indices, found = factorise(values)
    labels = clean_labels(found, indices, stated, marks)
    if stated is None:
        refuse_measurements(labels, sequences)
    known = stated or alphabet_labels(in_order(label for label in labels if label is not None), least=0)
    symbols = into_runs(indices, code_table(labels, known), known, lengths)
    return replace(symbols, stated=stated is not None, edges=edges)


def _as_lists(symbols: Symbols) -> list[list[Any]]:
    labels = symbols.labels()
    return [labels[start:stop] for start, stop in pairwise(accumulate(symbols.lengths, initial=0))]


def _restate(symbols: Symbols, stated: tuple[Any, ...] | None, marks: frozenset[Any]) -> Symbols:
    """Symbols that have been read already, in another alphabet or with more labels missing."""
    if not marks and stated in (None, symbols.alphabet):
        return symbols if stated is None else replace(symbols, stated=True)
    used = present(symbols.codes, len(symbols.alphabet))
    found = [label if seen else None for label, seen in zip(symbols.alphabet, used, strict=True)]
    alphabet = stated or tuple(label for label in symbols.alphabet if marks.isdisjoint((label, str(label))))
    table = code_table([*clean_labels(found, symbols.codes, alphabet, marks), None], alphabet)
    indices = symbols.spread(symbols.codes.astype(np.int32), len(found)) if symbols.missing else symbols.codes
    restated = into_runs(indices, table, alphabet, symbols.lengths)
    return replace(restated, stated=symbols.stated or stated is not None, edges=symbols.edges)
