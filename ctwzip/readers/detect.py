"""Which format a file is in, judged from its name and its first lines."""

import re
from collections.abc import Sequence

from ctwzip.errors import InputError
from ctwzip.readers.cells import MISSING, looks_numeric, number
from ctwzip.readers.source import Source
from ctwzip.readers.text import SAMPLE_CHARACTERS, TITLE_LINES, without_comments, words_of

_NPY_MAGIC = b"\x93NUMPY"
_TABLE_SUFFIXES = (".csv", ".tsv", ".tab")
_FASTA_SUFFIXES = (".fasta", ".fa", ".fna", ".faa", ".fas")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]")
_FASTA = re.compile(r"(?:;.*\n)*(?:>.*\n+)+[A-Za-z*.-]+ *(?:\n|$)")
_FASTQ = re.compile(r"@.*\n[A-Za-z*.-]+ *\n\+.*\n")
_LABEL = re.compile(r"""[\["']*[^\s()<>{}=!?]*[^\s()<>{}=!?.:]["'\]]*|.""")
_MARKUP = re.compile(r"[(){}<>=\\]|://|^#[!a-z]")

_RICH = 24  # Writing uses at least so many different characters.
_LONGEST_VALUE = 9  # Longer words of one length are blocks of characters, as in wrapped lines.
_MOST_LABELS = 256  # Words with a larger vocabulary are prose.
_WIDEST_TABLE = 9  # Longer lines with no header are wrapped tokens.


def detect_format(source: Source, real_values: bool) -> str:
    """One of `FORMATS`. What fits none of the others is "bytes"."""
    if source.data.startswith(_NPY_MAGIC):
        return "npy"
    if source.suffix in _TABLE_SUFFIXES and not _is_one_row_of_data(source.text):
        return "csv"
    if source.suffix in _FASTA_SUFFIXES:
        return "fasta"
    try:
        text = without_comments(source.text[: 2 * SAMPLE_CHARACTERS]).text
    except InputError:
        return "bytes"
    if not text or _CONTROL.search(text):
        return "bytes"
    if _FASTA.match(text):
        return "fasta"
    if _FASTQ.match(text):
        return "fastq"
    lines = [line for line in text[:SAMPLE_CHARACTERS].split("\n") if line.strip()]
    if len(text) > SAMPLE_CHARACTERS and len(lines) > TITLE_LINES:
        lines.pop()  # It may be cut short.
    return "bytes" if _is_writing(lines) else _format_of_lines(lines, real_values)


def _is_writing(lines: list[str]) -> bool:
    """Whether the lines are code, markup or a list of words, which can have the shape of any format."""
    if lines[0].startswith('{"'):
        return True
    body = lines[1:] or lines  # A header may hold anything.
    if len(set("".join(body))) < _RICH:
        return False
    if sum(map(bool, map(_MARKUP.search, set(body)))) > len(body) / 10:
        return True
    words = {line for line in body if line.isalpha() and line.islower()}
    return len(body) >= 50 and len(words) > 0.9 * len(body) and not _are_blocks(body)


def _is_one_row_of_data(text: str) -> bool:
    """Whether a text is a single line, and not a header with nothing under it."""
    line = without_comments(text).text
    words = words_of(line[:SAMPLE_CHARACTERS])
    names = len(set(words)) == len(words) and all(word[0].isalpha() and len(word) < 32 for word in words)
    return "\n" not in line and not names


def _format_of_lines(lines: list[str], real_values: bool) -> str:
    body = _below_any_titles(lines)
    rows = [words_of(line) for line in body]
    words = [word for row in rows for word in row]
    if not words:
        return "chars"
    numeric = _are_numbers(words)
    if len(words) == len(rows) and not any(mark in line for line in body for mark in ",;"):
        real_values |= numeric and any(word.count(".") == 1 and len(word) < 32 for word in words)
        times = numeric and len(words) > 2 and not words[0].startswith("0") and words == sorted(set(words))
        if real_values or times or (len(lines) > 1 and _are_values(words)):
            return "values"
        characters = "".join(words)
        scrap = len(body) < len(lines) and len(characters) < 4 * len(set(characters))  # A note's last line.
        return "bytes" if scrap else "chars"
    if _is_table(lines, body):
        return "csv"
    if _are_blocks(words) and not real_values and "." not in words[0]:
        return "chars"
    if numeric:
        return "tokens"
    if len(set(body)) <= min(len(body) / 4, _MOST_LABELS) and max(map(len, rows)) <= 4:
        return "values"  # Labels with spaces in them.
    return "tokens" if _are_labels(words) else "bytes"


def _below_any_titles(lines: list[str]) -> list[str]:
    """The lines without the first few, as far as they are a small part of the whole."""
    spare = sum(map(len, lines)) // 3
    for index, line in enumerate(lines[:TITLE_LINES]):
        spare -= len(line)
        if spare < 0:
            return lines[index:]
    return lines[TITLE_LINES:]


def _are_numbers(words: Sequence[str]) -> bool:
    """Whether nearly all the words are numbers."""
    others = {word for word in set(words) if number(word.strip("[]")) is None and not looks_numeric(word)}
    return sum(word in others for word in words) <= 0.05 * len(words)


def _are_blocks(words: Sequence[str]) -> bool:
    return len(words[0]) > _LONGEST_VALUE and len(set(map(len, words[:-1]))) <= 1


def _are_values(words: Sequence[str]) -> bool:
    """Whether words that stand one on a line are each a symbol, rather than each a run of characters."""
    if _are_blocks(words):
        return False
    if 2 * len(set(words)) <= len(words):
        return max(map(len, words)) < 64
    padded = any(len(word) > 3 and word.isdecimal() and word.startswith("0") for word in words)
    bases = len(words[0]) > 3 and set("".join(words).upper()) <= set("ACGTN")
    return not (padded or bases) and max(map(len, words)) <= _LONGEST_VALUE


def _are_labels(words: Sequence[str]) -> bool:
    """Whether a few words recur, without the punctuation of prose or of code."""
    kinds = set(words)
    odd = {word for word in kinds if not _LABEL.fullmatch(word)}
    recur = len(kinds) <= min(len(words) / 2, _MOST_LABELS) or all(len(word) == 1 for word in kinds)
    return recur and sum(word in odd for word in words) <= 0.01 * len(words)


def _is_table(lines: Sequence[str], body: Sequence[str]) -> bool:
    """Whether there are several lines with the same few cells, or with a header above numbers."""
    for separator in ("\t", ";", ",", None):
        rows = [line.split(separator) for line in body]
        width = len(rows[0])
        if len(lines) < 3 or width < 2 or any(len(row) != width for row in rows):
            continue
        numbers = [all(looks_numeric(cell) for cell in column if cell.strip() not in MISSING)
                   for column in zip(*rows[-100:], strict=True)]  # fmt: skip
        top = lines[0].split(separator)
        named = len(top) == width and any(numbers) and not any(map(looks_numeric, top))
        words = [word for line in body for word in words_of(line)]
        short_phrase = separator is None and width > 3 and not any(numbers)
        cells = any(numbers) or (_are_labels(words) and not short_phrase)
        if named or (width <= _WIDEST_TABLE and cells and not _are_blocks(words)):
            return True
    return False
