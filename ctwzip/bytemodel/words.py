"""A filter for text: common words become codes of one or two bytes, which the model takes in fewer steps.

The filtered text begins with its own dictionary, a word to a line. Codes are high bytes that the text
seldom uses.
"""

import numpy as np
from numpy.typing import NDArray

from ctwzip.bytemodel.settings import Dictionary
from ctwzip.errors import FormatError
from ctwzip.jit import kernel, step
from ctwzip.lanes import i64

_ESCAPE, _CAPITAL = 1, 2  # The next byte stands for itself; the next word starts with a capital.
_OTHER, _RESERVED, _UPPER, _LOWER = range(4)  # What a byte is to the encoder.

_LONGEST_WORD = 16
_LEAST_COUNT = 16  # A rarer word costs more in the dictionary than it saves.
_RARE_BYTE = 1 / 20_000
_PROBES = 8
_NEWLINE = 10


def shorten(
    text: NDArray[np.uint8], counts: NDArray[np.int64]
) -> tuple[NDArray[np.uint8], Dictionary] | None:
    """The filtered text, given the count of each byte, or None if there are too few spare bytes for codes."""
    codes = [byte for byte in range(128, 256) if counts[byte] <= _RARE_BYTE * len(text)]
    if len(codes) < 8:
        return None
    roles = np.full(256, _OTHER, np.uint8)
    roles[65:91], roles[97:123], roles[128:] = _UPPER, _LOWER, _LOWER
    roles[[_ESCAPE, _CAPITAL, *codes]] = _RESERVED
    # A row is a word, as two numbers, and its count. Then its code takes the place of its count.
    table = np.zeros((1 << min((len(text) // 16).bit_length(), 18), 3), np.uint64)
    _scan(text, roles, table, np.empty(0, np.uint8))

    rows = np.flatnonzero(table[:, 2] >= _LEAST_COUNT)
    rows = rows[np.argsort(-table[rows, 2].astype(np.int64), kind="stable")]
    words = table[rows, :2].view(f"S{_LONGEST_WORD}").ravel().tolist()
    ranked = list(zip(words, rows.tolist(), strict=True))
    singles = sorted(ranked[: len(codes) // 3])
    room = (len(codes) - len(singles)) * len(codes)
    doubles = sorted([entry for entry in ranked[len(singles) :] if len(entry[0]) > 2][:room])

    dictionary = Dictionary(tuple(codes), len(singles), len(doubles), length=0)
    table[:, 2] = 0
    table[[row for _, row in singles + doubles], 2] = _code_list(dictionary)
    listing = np.frombuffer(b"".join(word + b"\n" for word, _ in singles + doubles), np.uint8)
    filtered = np.empty(len(listing) + 2 * len(text), np.uint8)
    filtered[: len(listing)] = listing
    length = len(listing) + _scan(text, roles, table, filtered[len(listing) :])
    return filtered[:length], dictionary._replace(length=length)


def lengthen(filtered: NDArray[np.uint8], dictionary: Dictionary, length: int) -> NDArray[np.uint8]:
    """The reverse of `shorten`."""
    codes = _code_list(dictionary)
    bounds = np.append(0, 1 + np.flatnonzero(filtered == _NEWLINE)[: len(codes)])
    if len(bounds) <= len(codes):
        raise FormatError("the dictionary of words is cut short")
    # From a code, or else the first byte of a longer one, to the number of its word.
    words = np.full(1 << 16, -1, np.int32)
    words[codes[dictionary.singles :] & 255] = -2
    words[codes] = np.arange(len(codes))
    text = np.empty(length, np.uint8)
    if _expand(filtered, bounds, words, text) != length:
        raise FormatError("the words do not add up to the part's length")
    return text


def _code_list(dictionary: Dictionary) -> NDArray[np.int64]:
    """Each word's code, with its first byte lowest. Neighbours in the dictionary share a first byte."""
    codes, singles = np.array(dictionary.codes, np.int64), dictionary.singles
    sharing = max(-(-dictionary.doubles // max(len(codes) - singles, 1)), 1)
    first, second = np.divmod(np.arange(dictionary.doubles), sharing)
    return np.append(codes[:singles], codes[singles + first] | codes[second] << 8)


@kernel
def _scan(
    text: NDArray[np.uint8], roles: NDArray[np.uint8], table: NDArray[np.uint64], out: NDArray[np.uint8]
) -> int:
    """Count the words in the table; or, given room in `out`, write their codes and return the length."""
    counting, at, written = len(out) == 0, 0, 0
    while at < len(text):
        role, end, code = roles[text[at]], at + 1, 0
        if role >= _UPPER:
            while end < len(text) and roles[text[end]] == _LOWER:
                end += 1
            if 2 <= end - at <= _LONGEST_WORD:
                code = _visit(table, text, at, end, role == _UPPER, counting)
        if not counting:
            out[written] = _CAPITAL if code else _ESCAPE
            written += (code != 0) & (role == _UPPER) | (role == _RESERVED)
            for source in range(at, at if code else end):
                out[written] = text[source]
                written += 1
            while code:
                out[written] = code
                written, code = written + 1, code >> 8
        at = end
    return written


@step
def _visit(
    table: NDArray[np.uint64], text: NDArray[np.uint8], start: int, end: int, capital: bool, counting: bool
) -> int:
    """A word's entry in the table, or 0. Counting adds one to it first, if there is room."""
    low = high = np.uint64(0)
    for at in range(end - 1, start - 1, -1):
        high = high << np.uint64(8) | low >> np.uint64(56)
        low = low << np.uint64(8) | np.uint64(text[np.uintp(at)])
    low |= np.uint64(32 * capital)
    home = i64((low + high * np.uint64(0x2545F4914F6CDD1D)) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(46))
    for probe in range(_PROBES):
        row = (home + probe) & (len(table) - 1)
        if counting and table[row, 0] == 0:
            table[row, 0], table[row, 1] = low, high
        if table[row, 0] == low and table[row, 1] == high:
            table[row, 2] += np.uint64(counting)
            return i64(table[row, 2])
    return 0


@kernel
def _expand(
    filtered: NDArray[np.uint8], bounds: NDArray[np.int64], words: NDArray[np.int32], text: NDArray[np.uint8]
) -> int:
    """Write the text, and return its length, or -1 if it does not fit."""
    at, written, case = bounds[-1], 0, 0
    while at < len(filtered):
        byte = i64(filtered[at])
        after = i64(filtered[at + 1]) if at + 1 < len(filtered) else 0
        if byte == _CAPITAL:
            at, case = at + 1, 32
            continue
        pair = (byte == _ESCAPE) | (words[byte] == -2)
        word = words[byte | after << 8] if pair else words[byte]
        at += 1 + pair
        start, end = (bounds[word], bounds[word + 1] - 1) if word >= 0 else (at - 1, at)
        if at > len(filtered) or written + end - start > len(text):
            return -1
        for source in range(start, end):
            text[written] = filtered[source] ^ case
            written, case = written + 1, 0
    return written
