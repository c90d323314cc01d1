"""The texts of a table's cells, or of a file's tokens, as labels or as real numbers."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ctwzip.binning import real_values
from ctwzip.errors import InputError
from ctwzip.readers.batches import Batch, distinct, reals
from ctwzip.symbols import MAX_ALPHABET, Alphabet, Symbols, alphabet_labels, to_symbols

# Where the cell with this index stands in its file, as in "line 12".
Place = Callable[[int], str]

MISSING = frozenset({"", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NAN", "NULL", "null"})

_MAX_TEXTS = 2 * MAX_ALPHABET  # Room for the largest alphabet, with a second spelling of each symbol.
_STRAY_SHARE = 0.02  # A spelling that is rarer than this, beside its usual form, is a slip.
_DECIMAL_COMMA = re.compile(r"[+-]?\d*,\d+([eE][+-]?\d+)?")
_THOUSANDS_COMMA = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_NOT_SYMBOLS = (
    "these are measurements, times or names rather than symbols: "
    "give real values `bins` (--bins) and event times `bin_width` (--bin-width)"
)


def number(text: str) -> int | float | None:
    """The number that a text spells, if any. A missing value is NaN."""
    text = text.strip().replace("\N{MINUS SIGN}", "-")
    if text in MISSING or text == "None":  # Among words, None is as likely to be a label.
        return math.nan
    if "_" in text:  # Python would read the label 1_2 as twelve.
        return None
    try:
        value = float(text)
    except ValueError:
        return None
    if not value.is_integer():
        return value
    return int(text) if text.lstrip("+-").isdecimal() else int(value)


def looks_numeric(text: str) -> bool:
    """Whether a text is a number in any of the usual notations, and is not a missing value."""
    value = number(re.sub(r"[,\s]", "", text))
    return value is not None and value == value


class NumberCells:
    """Gathers cells, a batch at a time, as real numbers with NaN for the missing ones."""

    def __init__(self, place: Place, missing: Sequence[Any] = ()) -> None:
        self._place = place
        self._missing = set(map(str, missing))
        self._batches = [np.empty(0)]

    def add(self, cells: Batch) -> None:
        try:
            self._batches.append(reals(cells))
        except ValueError:
            self._batches.append(self._one_by_one(cells))

    def result(self) -> NDArray[np.float64]:
        return real_values(np.concatenate(self._batches), self._missing)

    def _one_by_one(self, cells: Batch) -> NDArray[np.float64]:
        texts, indices = distinct(cells)
        values = _numbers(["" if text.strip() in self._missing else text for text in texts])
        if None in values:
            first = int(np.argmax(np.array([value is None for value in values])[indices]))
            place = self._place(sum(map(len, self._batches)) + first)
            raise InputError(_not_a_number(place, texts[indices[first]]))
        return np.array(values, np.float64)[indices]


class LabelCells:
    """Gathers cells, a batch at a time, as symbols: numbers if all of them are numbers, or else strings.

    The labels of a stated `alphabet` are taken as they are, however much they look like slips.
    """

    def __init__(self, place: Place, alphabet: Alphabet | None, missing: Sequence[Any]) -> None:
        self._place = place
        self._stated = None if alphabet is None else alphabet_labels(alphabet)
        self._missing = set(map(str, missing))
        self._indices: defaultdict[str, int] = defaultdict(count().__next__)
        self._batches = [np.empty(0, np.int32)]

    def add(self, cells: Batch) -> None:
        texts, indices = distinct(cells)
        self._batches.append(np.array([self._indices[text] for text in texts], np.int32)[indices])
        if len(self._indices) > _MAX_TEXTS:
            raise InputError(f"there are over {_MAX_TEXTS:,} different values, so {_NOT_SYMBOLS}")

    def result(self) -> Symbols:
        values = self._values([unicodedata.normalize("NFC", text.strip()) for text in self._indices])
        labels = sorted(set(values) - {None})
        code_of = {label: code for code, label in enumerate(labels)} | {None: -1}
        codes = np.array([code_of[value] for value in values], np.int32)[np.concatenate(self._batches)]
        if not labels:
            raise InputError("every value is missing")
        if self._stated is None:
            self._refuse_slips(codes, labels)
        if not isinstance(labels[0], str):
            return to_symbols(np.array([*labels, *[math.nan] * (None in values)])[codes], self._stated)
        if all(len(label) == 1 for label in labels):  # They may be bases, with their ambiguity codes.
            letters = np.array([*map(ord, labels), ord("\n")], "<u4")[codes].tobytes().decode("utf-32-le")
            return to_symbols(letters, self._stated, missing="\n")
        numbered = to_symbols(codes, len(labels), missing=[-1])
        return to_symbols(replace(numbered, alphabet=tuple(labels), stated=False), self._stated)

    def _values(self, texts: list[str]) -> Sequence[Any]:
        """What each text stands for, with None for a missing value."""
        texts = ["" if text in self._missing else text for text in texts]
        numbers, stated = _numbers(texts), self._stated or ()
        spelt_out = any(isinstance(label, str) for label in stated)
        if None in numbers or spelt_out or _padding_matters(texts, numbers):
            return [None if text in MISSING and text not in stated else text for text in texts]
        return [None if value != value or str(value) in self._missing else value for value in numbers]

    def _refuse_slips(self, codes: NDArray[np.int32], labels: Sequence[Any]) -> None:
        """Raise for a stray word among numbers, or a rare respelling: each would pass for one more symbol."""
        counts = np.bincount(codes + 1)[1:]
        total = int(counts.sum())
        if total >= 50 and len(labels) > 0.9 * total:
            raise InputError(
                f"nearly all values differ ({labels[0]!r}, {labels[1]!r}, ...), so {_NOT_SYMBOLS}"
            )
        if not isinstance(labels[0], str):
            return
        texts = [str(label) for label in labels]
        way_out = "correct it, or list every symbol in `alphabet` (--alphabet)"

        def place(code: int) -> str:
            return self._place(int(np.argmax(codes == code)))

        words = [code for code, value in enumerate(_numbers(texts)) if value is None]
        words.sort(key=lambda code: counts[code])
        if words and total >= 10 and counts[words].sum() <= max(1, 2 * _STRAY_SHARE * total):
            raise InputError(f"{place(words[0])}: {texts[words[0]]!r} stands among numbers: {way_out}")
        if punctuated := [code for code in words if looks_numeric(texts[code])]:
            raise InputError(_not_a_number(place(punctuated[0]), texts[punctuated[0]]))
        usual: dict[str, int] = {}
        for code in np.argsort(-counts, kind="stable").tolist():
            key = unicodedata.normalize("NFKC", texts[code]).casefold().rstrip(".")
            other = usual.setdefault(key, code)
            if key and counts[code] <= max(1, _STRAY_SHARE * counts[other]) < counts[other] / 4:
                raise InputError(f"{place(code)}: {texts[code]!r} is elsewhere {texts[other]!r}: {way_out}")


def _numbers(texts: Sequence[str]) -> list[int | float | None]:
    """Each text's number. A comma is a decimal mark if no text has a point and some cannot be thousands."""
    with_comma = [text.strip() for text in texts if "," in text]
    if (
        all(map(_DECIMAL_COMMA.fullmatch, with_comma))
        and not all(map(_THOUSANDS_COMMA.fullmatch, with_comma))
        and not any("." in text for text in texts)
    ):
        texts = [text.replace(",", ".") for text in texts]
    return [number(text) for text in texts]


def _padding_matters(texts: Sequence[str], numbers: Sequence[int | float | None]) -> bool:
    """Whether codes such as 01 and 001 are both there, which would be one symbol as numbers."""
    padded = {(value, text) for text, value in zip(texts, numbers, strict=True) if text.isdecimal()}
    return len(dict(padded)) < len(padded)


def _not_a_number(place: str, text: str) -> str:
    advice = "with no thousands separator" if looks_numeric(text) else "or leave a missing one empty or NA"
    return f"{place}: {text.strip()[:40]!r} is not a plain number: write numbers like 1234.5, {advice}"
