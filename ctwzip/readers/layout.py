"""How a table is laid out: its separator, its width, its header, and the line on which its data starts."""

import csv
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from ctwzip.errors import InputError
from ctwzip.readers.cells import MISSING, looks_numeric
from ctwzip.readers.source import lines_of

# In order of preference: a comma between semicolons is a decimal mark, and a space is mostly part of a label.
SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "spaces"}

_SAMPLE_LINES = 500
_TITLE_LINES = 20  # The header is among this many rows at the top, apart from comments.


@dataclass(frozen=True)
class Layout:
    separator: str
    width: int
    names: tuple[str, ...] | None
    lines_above_data: int


def split_rows(lines: Iterable[str], separator: str) -> Any:
    """A `csv.reader`, whose `line_num` counts the lines that it has taken."""
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def check_separator(separator: str | None) -> None:
    if separator is not None and (len(separator.encode()) != 1 or separator in '"\r\n'):
        raise InputError(f"a separator is one ASCII character, such as a comma: got {separator!r}")


def name_key(name: str) -> str:
    """What is compared of a column's name: not its case, nor the spaces around it."""
    return unicodedata.normalize("NFKC", name).strip().casefold()


def find_layout(
    text: str, wanted: Collection[str] = (), header: bool | None = None, separator: str | None = None
) -> Layout:
    """Work out a table's layout from its first lines. A row that holds all `wanted` names is the header."""
    lines = list(islice(lines_of(text), _SAMPLE_LINES))
    separator = separator or _find_separator(lines)
    rows = _filled_rows(lines, separator)
    if not rows:
        raise InputError("there is no data")
    ends, cells = list(rows), list(rows.values())
    width = _usual_width(cells)
    keys = set(map(name_key, wanted))
    named = [index for index, row in enumerate(cells[:_TITLE_LINES]) if keys <= set(map(name_key, row))]
    if keys and named and header is not False:
        top, header = named[0], True
    else:
        top = _first_full_row(cells, width)
        if width == 1 and len(cells) > 2 and ends[1] > ends[0] + 1 and _is_header(cells[1], cells[2:]):
            top = 1  # A title, an empty row, and then the header.
        header = _is_header(cells[top], cells[top + 1 :]) if header is None else header
    if not header:
        return Layout(separator, width, None, ends[top] - 1 - "".join(cells[top]).count("\n"))
    names = [name.strip() for name in cells[top]]
    if len(names) == width - 1 and all(row[-1].strip() for row in cells[top + 1 :]) and width > 2:
        names.insert(0, "")  # R writes no name above its row names.
    if top + 2 < len(cells) and _holds_units(cells[top + 1], cells[top + 2 :]):
        top += 1
    return Layout(separator, len(names), tuple(names), ends[top])


def _filled_rows(lines: list[str], separator: str) -> dict[int, list[str]]:
    """The rows that are neither blank nor comments at the top, by the number of their last line."""
    rows: dict[int, list[str]] = {}
    comments = next((index for index, line in enumerate(lines) if not _is_comment(line)), 0)
    reader = split_rows(lines[comments:], separator)
    try:
        for row in reader:
            if "".join(row).strip():
                rows[comments + reader.line_num] = row
    except csv.Error as error:
        raise InputError(f"line {comments + reader.line_num} is not a row of a table: {error}") from None
    return rows


def _is_comment(line: str) -> bool:
    return line.startswith(("# ", "##", "#\n", "sep=", "```")) or not line.strip()


def _find_separator(lines: list[str]) -> str:
    """The first separator that cuts nearly all rows into the same number of cells."""
    for separator in SEPARATORS:
        rows = list(_filled_rows(lines, separator).values()) if separator in "".join(lines) else []
        body = rows[min(len(rows) // 2, _TITLE_LINES) :]
        width = _usual_width(rows) if rows else 1
        if width > 1 and sum(len(row) == width for row in body) >= 0.8 * len(body):
            # Under a header of one cell, commas are decimal marks and spaces belong to labels.
            alone = (
                len(rows[0]) == 1 and width == 2 and separator in ", " and not _is_header(rows[1], rows[2:])
            )
            if not alone:
                return separator
    return "\t" if any("," in line for line in lines) else ","


def _usual_width(rows: Sequence[list[str]]) -> int:
    return Counter(map(len, reversed(rows))).most_common(1)[0][0]


def _first_full_row(rows: Sequence[list[str]], width: int) -> int:
    """The first row that is not a title: a title leaves most of its cells empty."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    usual = sorted(filled)[len(filled) // 2]
    for index, row in enumerate(rows[:_TITLE_LINES]):
        unnamed_index = len(row) == width and not row[0].strip()
        if unnamed_index or any(map(looks_numeric, row)) or filled[index] >= max(usual - 1, min(usual, 2)):
            return index
    return 0


def _columns(row: Sequence[str], body: Sequence[list[str]]) -> Iterator[tuple[str, list[str]]]:
    """Each cell of a row, with the values that stand below it."""
    for index, cell in enumerate(row):
        below = (other[index].strip() for other in body if index < len(other))
        yield cell.strip(), [value for value in below if value not in MISSING]


def _is_numeric(column: Sequence[str]) -> bool:
    return sum(map(looks_numeric, column)) > 0.9 * len(column)


def _is_header(row: Sequence[str], body: Sequence[list[str]]) -> bool:
    """Whether a row has a word above numbers, or above labels that repeat and never include it."""
    columns = list(_columns(row, body))
    if not body:
        return not any(map(looks_numeric, row))
    if not columns[0][0] and columns[0][1][:3] == ["0", "1", "2"]:  # The index that pandas writes.
        return True
    if all(cell == str(index) and cell not in column for index, (cell, column) in enumerate(columns)):
        return len(body) >= 10  # The names that pandas gives.
    if numeric := [cell for cell, column in columns if _is_numeric(column) and cell not in MISSING]:
        return not any(map(looks_numeric, numeric))
    labelled = [(cell, set(column)) for cell, column in columns if len(set(column)) <= len(column) / 2]
    return bool(labelled) and all(
        cell not in labels and cell not in MISSING and (len(cell) > 1 or len(body) >= 10 * len(labels))
        for cell, labels in labelled
        if labels
    )


def _holds_units(row: Sequence[str], body: Sequence[list[str]]) -> bool:
    """Whether the row under a header has words, and no number, above the columns of numbers."""
    columns = list(_columns(row, body))
    if any(cell in column for cell, column in columns):  # It shares a value with the data.
        return False
    above_numbers = [cell for cell, column in columns if _is_numeric(column)]
    return len(row) > 1 and not any(map(looks_numeric, above_numbers)) and not set(above_numbers) <= MISSING
