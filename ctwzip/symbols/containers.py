"""Users' containers, from strings to pandas Series, as sequences and then as indices into their labels."""

import io
import os
from collections.abc import Hashable, Iterable, Mapping, Set
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ctwzip.errors import InputError
from ctwzip.symbols.numbered import CHUNK, MAX_ALPHABET, code_type

_LONG = 20  # A string or a tuple of this length is more likely a sequence than a label.


def sequences_in(data: Any, stated: tuple[Any, ...] | None) -> list[Any]:
    """The sequences in `data`: each a string, a list, or a 1-D array or Series."""
    if isinstance(data, bytes | bytearray | memoryview):
        return [np.frombuffer(bytes(data), np.uint8)]
    if isinstance(data, str):
        return [data]
    if isinstance(data, os.PathLike | io.IOBase):
        raise InputError("this is a file, not a sequence: read it with ctwzip.read_sequences")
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
    if items and (
        not isinstance(items[0], Hashable) or _are_trials(items, stated) or _are_reads(items, stated)
    ):
        return [sequence for item in items for sequence in sequences_in(item, stated)]
    return [items]


def _are_trials(items: list[Any], stated: tuple[Any, ...] | None) -> bool:
    """Whether these are tuples that each hold a sequence, rather than tuples that are each a label."""
    if not all(isinstance(item, tuple) for item in items):
        return False
    if stated is not None:
        return not any(isinstance(label, tuple) for label in stated)
    return max(map(len, items)) >= _LONG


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
        return longest >= _LONG and few_letters
    return longest >= _LONG or few_letters


def join(sequences: list[Any]) -> Any:
    """The sequences end to end, as a string or an array if they all are."""
    if len(sequences) == 1:
        return sequences[0]
    if all(isinstance(sequence, str) for sequence in sequences):
        return "".join(sequences)
    if all(isinstance(sequence, np.ndarray) for sequence in sequences):
        return np.concatenate([sequence for sequence in sequences if len(sequence)] or sequences)
    return list(chain(*sequences))


def factorise(values: Any) -> tuple[NDArray[np.integer], list[Any]]:
    """Indices and labels, with values[i] == labels[indices[i]]. A label that no index names is None."""
    if isinstance(values, str):
        encoding, dtype = ("ascii", "u1") if values.isascii() else ("utf-32-le", "<u4")
        indices, points = factorise(np.frombuffer(values.encode(encoding, "surrogatepass"), dtype))
        return indices, [point if point is None else chr(point) for point in points]
    if not isinstance(values, np.ndarray):
        values = values if isinstance(values, list) else list(values)  # A NaN equals only its own object.
        if values and type(values[0]) is int:
            with suppress(TypeError, ValueError):  # Small whole numbers convert ten times faster.
                return factorise(np.frombuffer(bytearray(values), np.uint8))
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
            used = present(indices, high - low + 1)
            return indices, [label(low + index) if seen else None for index, seen in enumerate(used)]
    labels = np.unique(values)
    return np.searchsorted(labels, values), labels.tolist()


def present(indices: NDArray[np.integer], size: int) -> NDArray[np.bool_]:
    """Which of the indices below `size` occur."""
    seen = np.zeros(size, bool)
    for start in range(0, len(indices), CHUNK):
        seen[indices[start : start + CHUNK]] = True
        if seen.all():
            break
    return seen
