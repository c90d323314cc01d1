"""Sequences that are written out as text: characters, tokens, one value a line, FASTA and FASTQ."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ctwzip.errors import InputError
from ctwzip.readers.batches import cut_tokens, pieces_of
from ctwzip.readers.cells import MISSING, LabelCells, NumberCells, looks_numeric
from ctwzip.readers.source import lines_of

SAMPLE_CHARACTERS = 1 << 16  # How much of a file is looked at to tell its format and its titles.
TITLE_LINES = 10

_WIDEST_WRAP = 200  # Equal lines that are longer than this are trials.
_BLANKS_AT_LINE_END = re.compile(r"(?<![ \t])[ \t]+(?=\n)")
_WORD = re.compile(r"[^\s,;]+")
_COMMENTS = re.compile(r"(?:[ \t]*\n|#(?:[ \t].*|#+ .*|[^\W\d][^#\n]*)?\n|```\w*\n)*")


class Body(NamedTuple):
    """A text without its comments and titles, and the lines that they took."""

    text: str
    lines_above: int
    title: str | None = None


def words_of(text: str) -> list[str]:
    return _WORD.findall(text)


def without_comments(text: str) -> Body:
    """Drop the blank lines and `#` comments at the top, and a code fence around the rest."""
    top = _COMMENTS.match(text)
    assert top is not None  # It can be empty.
    return Body(text[top.end() :].rstrip().removesuffix("\n```"), top.group().count("\n"))


def without_titles(text: str, symbols_of: Callable[[str], Collection[str]], header: bool | None) -> Body:
    """Drop the comments, and the first lines if they are not made of the symbols that the rest is."""
    body = without_comments(text)
    lines = list(islice(lines_of(body.text), TITLE_LINES + 1))[:-1]
    titles = 1 if header else 0
    start = 0
    for count, line in enumerate(lines if header is None else (), 1):
        start += len(line)
        if start > SAMPLE_CHARACTERS // 16:
            break
        if _is_title(line, body.text, start, symbols_of):
            titles = count
        elif line.strip():
            break
    if not titles or not lines:
        return body
    below = without_comments(body.text[sum(map(len, lines[:titles])) :])
    return Body(below.text, body.lines_above + titles + below.lines_above, lines[0].strip())


def _is_title(line: str, text: str, end: int, symbols_of: Callable[[str], Collection[str]]) -> bool:
    own = set(symbols_of(line)) - MISSING - {" ", "\t", "\n"}
    below = symbols_of(text[end : end + SAMPLE_CHARACTERS])
    if not own or not any(map(str.isalpha, line)) or all(map(looks_numeric, own)):
        return False
    kinds = set(below) - MISSING - {" ", "\t", "\n"}
    if symbols_of is not list and kinds and all(map(looks_numeric, kinds)):
        return True
    if len(below) < (4 if len(line.strip()) > 1 else 10) * max(len(kinds), len(own)):
        return False
    if symbols_of is list:
        return 2 * sum(text.find(symbol, end) < 0 for symbol in own) > len(own)
    return not any(symbol in kinds or _recurs(symbol, text, end + SAMPLE_CHARACTERS) for symbol in own)


def _recurs(word: str, text: str, start: int) -> bool:
    return bool(re.compile(rf"{re.escape(word)}(?![^\s,;])").search(text, start))


def character_lines(text: str) -> list[str]:
    """The lines that hold anything, without their white space."""
    lines = text.split("\n")
    if not text.isascii() or " " in text or "\t" in text:
        lines = ["".join(line.split()) for line in lines]
    return list(filter(None, lines))


def inner_lists(text: str) -> str | None:
    """A list of several lists, as Python, numpy or JSON prints it, with each on one line."""
    if not re.match(r"\[\s*\[", text):
        return None
    rows = re.findall(r"\[([^][]*)\]", text)
    return "\n".join(" ".join(row.split()) for row in rows) if len(rows) > 1 else None


def gather_tokens(text: str, separator: str | None, cells: LabelCells | NumberCells) -> NDArray[np.int32]:
    """Add the tokens to `cells`, and count those of each line. A list's brackets and quotes are dropped."""
    if text.startswith("[") and text.endswith("]"):
        text = text.replace("[", "").replace("]", "")
    if (quote := text.lstrip()[:1]) in ("'", '"'):
        text = text.replace(2 * quote, "NA").replace(quote, "")
    separator = separator or next((mark for mark in ";,\t" if mark in text[:SAMPLE_CHARACTERS]), " ")
    counts, begun = [], 0  # `begun` tokens of the current line were in earlier pieces.
    for piece in pieces_of(text + "\n", separator + "\n"):
        if separator != " " and any(blank in piece and f"{blank}\n" in piece for blank in " \t"):
            piece = _BLANKS_AT_LINE_END.sub("", piece)
        batch, before_line_ends = cut_tokens(piece, separator)
        cells.add(batch)
        steps = np.diff(before_line_ends, prepend=-begun, append=len(batch))
        counts.append(steps[:-1].astype(np.int32))
        begun = int(steps[-1])
    return np.concatenate(counts)


def is_wrapped(counts: Sequence[int], text: str) -> bool:
    """Whether lines with these numbers of symbols are one sequence, cut at a fixed count or a fixed width."""
    if len(counts) < 2:
        return True
    if len(set(counts[:-1])) == 1 and counts[-1] <= counts[0]:
        return counts[0] <= _WIDEST_WRAP or (counts[-1] < counts[0] and len(counts) > 2)
    lines = [line.rstrip() for line in text[:SAMPLE_CHARACTERS].split("\n")[:-1] if line.strip()]
    words = [words_of(line) for line in lines]
    if len(lines) < 2 or max(map(len, words)) < 2:
        return False
    slack = 2 + max(len(word) for line in words for word in line)
    return max(map(len, lines)) <= min(_WIDEST_WRAP, min(map(len, lines)) + slack)


def fasta_records(text: str) -> list[str]:
    """The sequence of each record, in capitals."""
    text = without_comments(text).text
    if ";" in text:
        text = re.sub(r"(?m)^;.*\n?", "", text)
    if not text.startswith(">"):
        raise InputError("a FASTA file starts with '>'")
    return _residues(record.partition("\n")[2] for record in text.split("\n>"))


def fastq_records(text: str) -> list[str]:
    """The sequence of each record of four lines, in capitals."""
    lines = text.strip().split("\n")
    for index in range(0, len(lines), 4):
        record = lines[index : index + 4]
        if len(record) < 4 or not (record[0].startswith("@") and record[2].startswith("+")):
            raise InputError(f"line {index + 1:,} does not start a FASTQ record of four lines")
    return _residues(lines[1::4])


def _residues(records: Iterable[str]) -> list[str]:
    sequences = ["".join(record.split()).upper() for record in records]
    points = np.frombuffer("".join(sequences).encode(), np.uint8)
    if not (((points >= ord("A")) & (points <= ord("Z"))) | np.isin(points, list(b"*-."))).all():
        for number, sequence in enumerate(sequences, 1):
            if stray := re.search(r"[^A-Z*.-]", sequence):
                raise InputError(f"record {number:,} holds {stray.group()!r}, which is no base or amino acid")
    return sequences
