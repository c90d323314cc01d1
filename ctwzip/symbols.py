"""Values in memory to symbols. Every feature reads its data through `to_symbols`."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ctwzip.binning import Bins, bin_edges, bin_values, count_events, is_missing
from ctwzip.errors import InputError, LimitError

MAX_ALPHABET = 1 << 16

Alphabet: TypeAlias = int | Iterable[Hashable]
Codes: TypeAlias = NDArray[np.uint8] | NDArray[np.uint16]

_BASES = frozenset("ACGTU")
_AMBIGUOUS_BASES = frozenset("NRYSWKMBDHV-")
_CHUNK = 1 << 16  # numpy widens indices to 8 bytes each: a chunk at a time stays in the cache.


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

    @classmethod
    def of_codes(cls, codes: NDArray[np.integer], alphabet: Alphabet) -> "Symbols":
        """One run of valid indices into `alphabet`, unchecked."""
        labels = alphabet_labels(alphabet)
        bounds = np.array([0, len(codes)] if len(codes) else [0], np.int64)
        return cls(
            np.asarray(codes, code_type(len(labels))), labels, bounds, bounds[:-1], (len(codes),), True
        )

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
    if isinstance(data, Symbols):
        return data if stated is None else _restate(data, stated)
    if bins is not None and bin_width is not None:
        raise InputError("give bins for real values or bin_width for event times, not both")
    sequences, edges = _sequences(data, stated), None
    if bin_width is not None:
        sequences = [count_events(times, bin_width) for times in sequences]
        stated = stated or alphabet_labels(max(2, *(int(counts.max(initial=0)) + 1 for counts in sequences)))
    values, lengths = _joined(sequences), tuple(map(len, sequences))
    if bins is not None:
        edges = bin_edges(values, bins)
        values, stated = bin_values(values, edges), stated or alphabet_labels(len(edges) - 1)
    if stated is None and hasattr(getattr(values, "dtype", None), "categories"):
        stated = alphabet_labels(values.dtype.categories)
    indices, found = _factorise(values)
    labels = _clean_labels(found, indices, stated, frozenset(missing))
    if stated is None:
        _refuse_measurements(labels, sequences)
    known = stated or alphabet_labels(_sorted(label for label in labels if label is not None), least=0)
    symbols = _into_runs(indices, _code_table(labels, known), known, lengths)
    return replace(symbols, stated=stated is not None, edges=edges)


def alphabet_labels(alphabet: Alphabet, least: int = 1) -> tuple[Any, ...]:
    """The labels of an alphabet that is given as a size or as labels."""
    if isinstance(alphabet, int | np.integer):
        alphabet = range(alphabet)
    elif not isinstance(alphabet, Iterable):
        raise InputError(f"an alphabet is a size or a list of symbols, not {alphabet!r}")
    listed = alphabet if isinstance(alphabet, Sequence) else [*alphabet]
    if len(listed) > MAX_ALPHABET:
        raise LimitError(f"{len(listed):,} different symbols are past the limit of {MAX_ALPHABET:,}")
    labels = tuple(map(_plain, _sorted(listed) if isinstance(alphabet, Set) else listed))
    if len(labels) < least or len(set(labels)) < len(labels):
        raise InputError("an alphabet needs at least one symbol, and lists each only once")
    return labels


def code_type(size: int) -> type[Any]:
    """The type of the codes of an alphabet of this size."""
    return np.uint8 if size <= 256 else np.uint16


def _sequences(data: Any, stated: tuple[Any, ...] | None) -> list[Any]:
    """The sequences in `data`: each a string, a list, or a 1-D array or Series."""
    if isinstance(data, bytes | bytearray | memoryview):
        return [np.frombuffer(bytes(data), np.uint8)]
    if isinstance(data, str):
        return [data]
    if not isinstance(data, Iterable) or isinstance(data, Mapping | Set) or getattr(data, "ndim", 1) == 0:
        raise InputError(f"expected a sequence of symbols, not {type(data).__name__}")
    if hasattr(data, "columns"):
        if len(data.columns) != 1:
            raise InputError(f"the table has {len(data.columns)} columns: pass one, or a list of them")
        data = data.squeeze(axis="columns")  # type: ignore[attr-defined]
    if isinstance(data, np.ma.MaskedArray):
        data = data.tolist()
    if isinstance(data, np.ndarray) and data.ndim > 1:
        if data.ndim > 2:
            raise InputError(f"expected a sequence, or one in each row, not {data.ndim} dimensions")
        return [data.ravel()] if data.shape[1] == 1 or not data.size else list(data)
    dtype = getattr(data, "dtype", None)
    if hasattr(dtype, "categories"):
        return [data]
    if isinstance(dtype, np.dtype) and dtype.kind in "biufmM":
        return [np.asarray(data)]
    items = data.tolist() if hasattr(data, "tolist") else data if isinstance(data, list) else list(data)
    if items and (not isinstance(items[0], Hashable) or _are_reads(items, stated)):
        return [sequence for item in items for sequence in _sequences(item, stated)]
    return [items]


def _are_reads(items: list[Any], stated: tuple[Any, ...] | None) -> bool:
    """Whether these are strings that each hold a sequence, rather than words that are each a label."""
    if not isinstance(items[0], str | bytes) or not all(type(item) is type(items[0]) for item in items):
        return False
    distinct = set(items)
    longest = max(map(len, distinct))
    if stated is not None:
        letters = all(len(str(label)) == 1 for label in stated) or isinstance(items[0], bytes)
        mostly_long = 2 * sum(len(item) > 1 for item in items) >= len(items)
        return letters and mostly_long and not {item for item in distinct if len(item) > 1} & set(stated)
    few_letters = longest > 3 and set(chain(*distinct)) <= set("ACGTNacgtn01")
    if 2 * len(distinct) <= len(items):  # Labels recur.
        return longest >= 20 and few_letters
    return longest >= 20 or few_letters


def _joined(sequences: list[Any]) -> Any:
    if len(sequences) == 1:
        return sequences[0]
    if all(isinstance(sequence, str) for sequence in sequences):
        return "".join(sequences)
    if all(isinstance(sequence, np.ndarray) for sequence in sequences):
        return np.concatenate([sequence for sequence in sequences if len(sequence)] or sequences)
    return list(chain(*sequences))


def _factorise(values: Any) -> tuple[NDArray[np.integer], list[Any]]:
    """Indices and labels, with values[i] == labels[indices[i]]. A label that no index names is None."""
    if isinstance(values, str):
        encoding, dtype = ("ascii", "u1") if values.isascii() else ("utf-32-le", "<u4")
        indices, points = _factorise(np.frombuffer(values.encode(encoding, "surrogatepass"), dtype))
        return indices, [point if point is None else chr(point) for point in points]
    if not isinstance(values, np.ndarray):
        values = values if isinstance(values, list) else list(values)  # A NaN equals only its own object.
        if values and type(values[0]) is int:
            with suppress(TypeError, ValueError):  # Small whole numbers convert ten times faster.
                return _factorise(np.frombuffer(bytearray(values), np.uint8))
        try:
            index = {label: place for place, label in enumerate(dict.fromkeys(values))}
        except TypeError as error:
            raise InputError(f"each symbol must be hashable, and each sequence flat: {error}") from error
        return np.fromiter(map(index.__getitem__, values), np.int32, len(values)), list(index)
    if values.dtype.kind in "mM":
        raise InputError("these are event times: give a bin width (bin_width), such as timedelta(seconds=1)")
    if values.dtype.kind in "biu" and len(values):
        low, high = int(values.min()), int(values.max())
        low = 0 if low > 0 and high < 256 else low
        if high - low < min(MAX_ALPHABET, 256 + len(values)):
            label = bool if values.dtype.kind == "b" else int
            unsigned = values.view(values.dtype.str.replace("i", "u").replace("b", "u"))
            indices = unsigned - unsigned.dtype.type(low % 256**values.itemsize) if low else unsigned
            indices = indices.astype(code_type(high - low + 1), copy=False)
            present = _present(indices, high - low + 1)
            return indices, [label(low + index) if seen else None for index, seen in enumerate(present)]
    labels = np.unique(values)
    return np.searchsorted(labels, values), labels.tolist()


def _present(indices: NDArray[np.integer], size: int) -> NDArray[np.bool_]:
    present = np.zeros(size, bool)
    for start in range(0, len(indices), _CHUNK):
        present[indices[start : start + _CHUNK]] = True
        if present.all():
            break
    return present


def _tally(indices: NDArray[np.integer], size: int) -> NDArray[np.int64]:
    counts = np.zeros(size, np.int64)
    for start in range(0, len(indices), _CHUNK):
        counts += np.bincount(indices[start : start + _CHUNK], minlength=size)
    return counts


def _plain(label: Any) -> Any:
    return label.item() if isinstance(label, np.generic) else label


def _clean_labels(
    found: list[Any], indices: NDArray[np.integer], stated: tuple[Any, ...] | None, missing: frozenset[Any]
) -> list[Any]:
    """The labels as the alphabet spells them, with None for those that stand for a missing value."""
    labels = [None if is_missing(label) or label in missing else _plain(label) for label in found]
    labels = [int(label) if isinstance(label, float) and label.is_integer() else label for label in labels]
    if stated is not None:
        spelling: dict[Any, Any] = {
            str(label): label for label in stated
        }  # The string "0110" suits alphabet=2.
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
    """Whether the labels are at least three of the bases, with any number of N and few other codes."""
    letters = {label.upper() if isinstance(label, str) else label for label in labels} - {None}
    if not letters <= _BASES | _AMBIGUOUS_BASES or len(letters & _BASES) < 3:
        return False
    rare = [label is not None and label.upper() in _AMBIGUOUS_BASES - {"N", "-"} for label in labels]
    return not any(rare) or bool(_tally(indices, len(labels))[rare].sum() <= len(indices) / 10)


def _refuse_measurements(labels: list[Any], sequences: list[Any]) -> None:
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


def _sorted(labels: Iterable[Any]) -> list[Any]:
    distinct = list(dict.fromkeys(labels))
    with suppress(TypeError):  # Labels of mixed types keep the order in which they came.
        return sorted(distinct)
    return distinct


def _code_table(labels: list[Any], alphabet: tuple[Any, ...]) -> NDArray[np.int32]:
    """The code of each label, and -1 for None."""
    index = {label: code for code, label in enumerate(alphabet)} | {None: -1}
    try:
        return np.array([index[label] for label in labels], np.int32)
    except KeyError as error:
        shown = ", ".join(map(repr, alphabet[:8])) + (", ..." if len(alphabet) > 8 else "")
        raise InputError(
            f"the symbol {error.args[0]!r} is not in the alphabet ({shown}): state an alphabet that has it"
        ) from None


def _into_runs(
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
        for start in range(0, len(indices), _CHUNK):
            codes[start : start + _CHUNK] = chunk = table.take(indices[start : start + _CHUNK])
            if chunk.min() < 0:
                gaps.append(start + np.flatnonzero(chunk < 0))
    holes = np.concatenate(gaps)
    origins = np.cumsum((0, *lengths))
    if len(holes):
        codes, origins = np.delete(codes, holes), np.sort(np.concatenate([origins, holes + 1]))
    bounds = origins - np.searchsorted(holes, origins)
    filled = bounds[:-1] < bounds[1:]
    return Symbols(codes, alphabet, np.append(bounds[:-1][filled], len(codes)), origins[:-1][filled], lengths)


def _restate(symbols: Symbols, alphabet: tuple[Any, ...]) -> Symbols:
    if alphabet == symbols.alphabet:
        return replace(symbols, stated=True)
    used = _present(symbols.codes, len(symbols.alphabet))
    found = [label if seen else None for label, seen in zip(symbols.alphabet, used, strict=True)]
    table = _code_table([*_clean_labels(found, symbols.codes, alphabet, frozenset()), None], alphabet)
    indices = symbols.spread(symbols.codes.astype(np.int32), len(found)) if symbols.missing else symbols.codes
    return replace(_into_runs(indices, table, alphabet, symbols.lengths), stated=True, edges=symbols.edges)
