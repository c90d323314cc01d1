"""Text cut into batches of cells by array operations, with no Python object for each cell."""

import re
from collections.abc import Iterator, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

# Cells as strings, or as UTF-8 padded to a width that is a multiple of eight bytes.
Batch: TypeAlias = list[str] | NDArray[np.bytes_]
Places: TypeAlias = NDArray[np.intp]

_PIECE_CHARACTERS = 1 << 18  # Small enough that a piece's arrays stay in the cache.
_WIDEST_PADDED = 64
_LOW_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], "<u8")
_EXACT_DIGITS = 15
_POWERS_OF_TEN = np.array([10**power for power in range(_EXACT_DIGITS + 1)], np.float64)
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_NEWLINE, _QUOTE, _SPACE, _TAB = b'\n" \t'


def pieces_of(text: str, marks: str = "\n") -> Iterator[str]:
    """A text in pieces, each of which ends after one of the `marks`, or with the text."""
    mark = re.compile(f"[{re.escape(marks)}]")
    start = 0
    while start < len(text):
        found = mark.search(text, start + _PIECE_CHARACTERS)
        end = found.end() if found else len(text)
        yield text[start:end]
        start = end


def cut_tokens(piece: str, separator: str) -> tuple[Batch, Places]:
    """The tokens of a piece, and how many of them come before each line end.

    A space stands for any run of blanks. Other separators may have an empty token between them.
    """
    data = np.frombuffer(piece.encode(), np.uint8)
    marks = (data == ord(separator)) | (data == _NEWLINE)
    starts, ends = _cells_ending_at(marks | (data == _TAB) if separator == " " else marks)
    last_of_line = data[ends] == _NEWLINE
    kept = starts < ends if separator == " " else (starts < ends) | ~last_of_line
    return _batch(data, starts[kept], ends[kept]), np.cumsum(kept)[last_of_line]


def cut_columns(piece: str, separator: str, width: int, columns: Sequence[int]) -> list[Batch] | None:
    """Some columns of whole rows. None for a ragged or blank row, or for a quote within a cell."""
    data = np.frombuffer(piece.encode(), np.uint8)
    line_ends = data == _NEWLINE
    starts, ends = _cells_ending_at(line_ends | (data == ord(separator)))
    if len(ends) != width * np.count_nonzero(line_ends) or not line_ends[ends[width - 1 :: width]].all():
        return None
    if separator == " " and (starts == ends).any():
        return None
    if quotes := np.count_nonzero(data == _QUOTE):
        wrapped = (data[starts] == _QUOTE) & (data[ends - 1] == _QUOTE) & (ends - starts >= 2)
        if quotes != 2 * np.count_nonzero(wrapped):
            return None
        starts, ends = starts + wrapped, ends - wrapped
    maybe_blank = np.arange(0, len(ends), width)
    for _ in range(width if width > 1 else 0):
        first, last = data[starts[maybe_blank]], data[ends[maybe_blank] - 1]
        empty = starts[maybe_blank] == ends[maybe_blank]
        maybe_blank = maybe_blank[empty | ((first <= _SPACE) & (last <= _SPACE))] + 1
    if width > 1 and len(maybe_blank):
        return None
    return [_batch(data, starts[column::width], ends[column::width]) for column in columns]


def distinct(batch: Batch) -> tuple[list[str], Places]:
    """The different texts of a batch, and each cell's index among them."""
    if isinstance(batch, np.ndarray):
        words = batch.view("<u8").reshape(len(batch), batch.itemsize // 8)
        keys = words[:, 0]
        for word in words.T[1:]:
            keys = (keys ^ keys >> np.uint64(29)) * _MIXER + word
        ordered = np.sort(keys)
        ordered = np.concatenate([ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]])
        indices = np.searchsorted(ordered, keys)
        examples = np.empty(len(ordered), np.intp)
        examples[indices] = np.arange(len(batch))
        if words.shape[1] == 1 or np.array_equal(words[examples][indices], words):
            return [text.decode() for text in batch[examples].tolist()], indices
        batch = [text.decode() for text in batch.tolist()]  # Two texts share a key.
    index_of = {text: index for index, text in enumerate(dict.fromkeys(batch))}
    return list(index_of), np.fromiter(map(index_of.__getitem__, batch), np.intp, len(batch))


def reals(batch: Batch) -> NDArray[np.float64]:
    """What `float` makes of each cell, or its ValueError."""
    if isinstance(batch, np.ndarray):
        if batch.itemsize <= 16 and (values := _short_decimals(batch)) is not None:
            return values
        batch = batch.tolist()
    return np.fromiter(map(float, batch), np.float64, len(batch))


def _short_decimals(batch: NDArray[np.bytes_]) -> NDArray[np.float64] | None:
    """The values, if all are like -12.5. One division of exact numbers rounds as `float` does."""
    characters = batch.view(np.uint8).reshape(len(batch), batch.itemsize).T.copy()
    negative = characters[0] == ord("-")
    whole = np.zeros(len(batch), np.int64)
    digits, decimals, points = np.zeros((3, len(batch)), np.uint8)
    for row in filter(np.ndarray.any, characters):
        value = row - np.uint8(ord("0"))
        is_digit = value < 10
        whole *= 1 + np.uint8(9) * is_digit
        whole += value * is_digit
        digits += is_digit
        decimals += is_digit * points
        points += row == ord(".")
    plain = (digits + points + negative == np.strings.str_len(batch)) & (points <= 1)
    if not (plain & (digits >= 1) & (digits <= _EXACT_DIGITS)).all():
        return None
    return np.asarray(np.copysign(whole / _POWERS_OF_TEN[decimals], 0.5 - negative))


def _cells_ending_at(marks: NDArray[np.bool_]) -> tuple[Places, Places]:
    ends = np.flatnonzero(marks)
    return np.concatenate([[0], ends + 1])[:-1], ends


def _batch(data: NDArray[np.uint8], starts: Places, ends: Places) -> Batch:
    lengths = ends - starts
    longest = int(lengths.max(initial=1))
    if longest > _WIDEST_PADDED:
        return [data[start:end].tobytes().decode() for start, end in zip(starts, ends, strict=True)]
    padded = np.concatenate([data, np.zeros(_WIDEST_PADDED + 8, np.uint8)])
    word_at = np.ndarray(len(padded) - 7, "<u8", padded, strides=(1,))
    words = np.empty((len(starts), -(-longest // 8)), "<u8")
    for index in range(words.shape[1]):
        words[:, index] = word_at[starts + 8 * index] & _LOW_BYTES.take(lengths - 8 * index, mode="clip")
    return words.view(f"S{8 * words.shape[1]}").ravel()
