"""Columns of a CSV or TSV file, row for row, as symbols or as real numbers."""

import csv
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from io import StringIO
from itertools import chain, islice
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ctwzip.binning import Bins
from ctwzip.errors import InputError
from ctwzip.readers.batches import Batch, cut_columns, distinct, pieces_of
from ctwzip.readers.cells import LabelCells, NumberCells, looks_numeric
from ctwzip.readers.layout import SEPARATORS, check_separator, find_layout, name_key, split_rows
from ctwzip.readers.source import File, Source, lines_of, load, naming
from ctwzip.symbols import Alphabet, Symbols, to_symbols

# A column's name, in any letter case, or its number, counted from 1.
Column = str | int
Cells = TypeVar("Cells", LabelCells, NumberCells)

_BATCH_ROWS = 4096
_ENDING_CHARACTERS = 1 << 20


def read_table(
    file: File, columns: Sequence[Column] = (), *, header: bool | None = None, separator: str | None = None
) -> "Table":
    r"""Open a CSV or TSV file. Naming the `columns` that you need helps to find a header under titles.

    >>> from io import StringIO
    >>> table = read_table(StringIO("Day;Sky;Rain\n1;grey;2,5\n2;blue;\n3;grey;0,5\n"))
    >>> table.names
    ('Day', 'Sky', 'Rain')
    >>> table.numbers(["day", "rain"]).tolist()
    [[1.0, 2.5], [2.0, nan], [3.0, 0.5]]
    >>> table.symbols(["sky"])[0].labels()
    ['grey', 'blue', 'grey']
    """
    return Table(load(file), columns, header, separator)


class Table:
    """A table whose layout is known. Each call reads the columns that it names, row for row."""

    def __init__(
        self, source: Source, columns: Sequence[Column], header: bool | None, separator: str | None
    ) -> None:
        self.name = source.name
        self._packing = source.packing
        check_separator(separator)
        with naming(self.name):
            wanted = [column for column in columns if isinstance(column, str) and not column.isdecimal()]
            self._layout = layout = find_layout(source.text, wanted, header, separator)
        above = sum(map(len, islice(lines_of(source.text), layout.lines_above_data)))
        ending = source.text[max(above, len(source.text) - _ENDING_CHARACTERS) :]
        spare = len(ending) - len(ending.rstrip("\n").removesuffix("\n```"))  # Empty rows, or a code fence.
        self._body = source.text[above : len(source.text) - spare] + "\n"
        names = layout.names or ("",) * layout.width
        while len(names) > 1 and layout.names and not names[-1]:  # Each row ends in a separator.
            names = names[:-1]
        # The header's names. A column with no name goes by its number.
        self.names = tuple(name or str(number) for number, name in enumerate(names, 1))

    def describe(self, columns: Sequence[Column]) -> str:
        """How these columns are read, in words."""
        names = ", ".join(repr(self.names[self.index(column)]) for column in columns)
        separator = SEPARATORS.get(self._layout.separator, repr(self._layout.separator))
        facts = [f"column{'s' * (len(columns) > 1)} {names} of a table"]
        facts += [f"separated by {separator}"] * (self._layout.width > 1)
        facts += ["no header"] * (self._layout.names is None)
        facts += [f"data from line {self._layout.lines_above_data + 1}"]
        facts += [f"unpacked from {self._packing}"] * bool(self._packing)
        return ", ".join(facts)

    def index(self, column: Column) -> int:
        """Where a column stands in `names`."""
        if isinstance(column, str):
            for key in (str, name_key):
                found = [index for index, name in enumerate(self.names) if key(name) == key(column)]
                if len(found) == 1:
                    return found[0]
                if found:
                    raise InputError(f"{self.name}: several columns are named {column!r}: give its number")
        if str(column).isdecimal() and 1 <= int(column) <= len(self.names):
            return int(column) - 1
        raise InputError(f"{self.name}: there is no column {column!r}, only {self.listing()}")

    def listing(self) -> str:
        """The names of the columns, for a message."""
        return ", ".join(map(repr, self.names[:12])) + ", ..." * (len(self.names) > 12)

    def numbers(self, columns: Sequence[Column], *, missing: Sequence[Any] = ()) -> NDArray[np.float64]:
        """An array with a row for each of the table's, and NaN where a value is missing."""
        indices = [self.index(column) for column in columns]
        with naming(self.name):
            empty = [NumberCells(partial(self._place, index), missing) for index in indices]
            return np.column_stack([cells.result() for cells in self._gather(indices, empty)])

    def holds_numbers(self, column: Column) -> bool:
        """Whether a column holds numbers, rather than labels or nothing. A mix of the two is an error."""
        try:
            return not np.isnan(self.numbers([column])).all()
        except InputError:
            with suppress(InputError, StopIteration):
                first_texts, _ = distinct(next(self._batches([self.index(column)]))[0])
                if not any(map(looks_numeric, first_texts)):
                    return False
            raise

    def symbols(
        self,
        columns: Sequence[Column],
        alphabet: Alphabet | None = None,
        *,
        bins: Bins | None = None,
        missing: Sequence[Any] = (),
    ) -> list[Symbols]:
        """Each column as a sequence with an alphabet, or bins, of its own. An empty cell is missing."""
        if bins is not None:
            numbers = self.numbers(columns, missing=missing)
            with naming(self.name):
                return [to_symbols(values, alphabet, bins=bins) for values in numbers.T]
        indices = [self.index(column) for column in columns]
        with naming(self.name):
            empty = [LabelCells(partial(self._place, index), alphabet, missing) for index in indices]
            return [cells.result() for cells in self._gather(indices, empty)]

    def _gather(self, indices: Sequence[int], gatherers: list[Cells]) -> list[Cells]:
        if self._body.isspace():
            raise InputError("there are no rows of data under the header")
        for batches in self._batches(indices):
            for batch, gatherer in zip(batches, gatherers, strict=True):
                gatherer.add(batch)
        return gatherers

    def _batches(self, indices: Sequence[int]) -> Iterator[list[Batch]]:
        """The cells of these columns, some rows at a time. The csv module reads what is not regular."""
        first_line = self._layout.lines_above_data
        pieces = pieces_of(self._body)
        for piece in pieces:
            if batches := cut_columns(piece, self._layout.separator, self._layout.width, indices):
                yield batches
                first_line += len(batches[0])
            else:
                rest = chain([piece], pieces) if '"' in piece else [piece]  # A cell may run on past its end.
                rows = self._rows(chain.from_iterable(map(StringIO, rest)), first_line)
                picked = (row[index] for _, row in rows for index in indices)
                while cells := list(islice(picked, _BATCH_ROWS * len(indices))):
                    yield [cells[start :: len(indices)] for start in range(len(indices))]
                first_line += piece.count("\n")

    def _rows(self, lines: Iterator[str], first_line: int) -> Iterator[tuple[int, list[str]]]:
        """Each row of data, after its line's number. Only in a table of one column is a blank row a value."""
        width = self._layout.width
        reader = split_rows(lines, self._layout.separator)
        try:
            for row in reader:
                line = first_line + reader.line_num
                if width > 1 and not "".join(row).strip():
                    continue
                if len(row) != width:
                    if 0 < len(row) < len(self.names) or "".join(row[width:]).strip():
                        raise InputError(f"line {line:,} has {len(row)} cells where the table has {width}")
                    row = (row + [""] * width)[:width]
                yield line, row
        except csv.Error as error:
            raise InputError(f"line {first_line + reader.line_num:,}: {error}: is a quote open?") from None

    def _place(self, column: int, row: int) -> str:
        line, _ = next(islice(self._rows(lines_of(self._body), self._layout.lines_above_data), row, None))
        return f"line {line:,}, column {self.names[column]!r}"
