"""A file in any of the formats as symbols, with an account of how it was read."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from io import BytesIO
from typing import Any

import numpy as np

from ctwzip.binning import Bins
from ctwzip.errors import InputError
from ctwzip.readers import text
from ctwzip.readers.cells import LabelCells, NumberCells, Place
from ctwzip.readers.detect import detect_format
from ctwzip.readers.layout import check_separator
from ctwzip.readers.source import File, Source, load, naming
from ctwzip.readers.table import Column, Table
from ctwzip.symbols import Alphabet, Symbols, alphabet_labels, to_symbols

FORMATS = ("chars", "tokens", "values", "csv", "fasta", "fastq", "npy", "bytes", "bits")


@dataclass(frozen=True, eq=False, repr=False)
class FileSymbols(Symbols):
    """The symbols of a file. Every function that takes a sequence takes these."""

    name: str = ""
    format: str = ""
    description: str = ""  # How the file was read, in words.


def read_sequences(
    file: File,
    format: str | None = None,
    *,
    column: Column | None = None,
    alphabet: Alphabet | None = None,
    bins: Bins | None = None,
    bin_width: float | None = None,
    missing: Iterable[Any] = (),
    header: bool | None = None,
    separator: str | None = None,
    join_lines: bool | None = None,
) -> FileSymbols:
    r"""Read the sequences in a path, an open file, or standard input for "-". It may be gzipped or `.ctw`.

    `format` is one of `FORMATS`. It, `header`, `separator` and `join_lines` (one wrapped sequence, rather
    than one on each line) are told from the file unless they are given. `column` is a name, or a number
    from 1. `alphabet`, `bins`, `bin_width` and `missing` mean what they do for values in memory.

    >>> from io import StringIO
    >>> reads = read_sequences(StringIO(">one\nGATTNaca\n>two\nccgg\n"))
    >>> reads.description, reads.alphabet, reads.lengths, reads.missing
    ('FASTA, 2 records', ('A', 'C', 'G', 'T'), (8, 4), 1)
    """
    if format is not None and format not in FORMATS:
        raise InputError(f"there is no format {format!r}, only {', '.join(FORMATS)}")
    if column is not None and format not in (None, "csv"):
        raise InputError(f"only a table has columns, and the format is given as {format!r}")
    check_separator(separator)
    source = load(file)
    stated = None if alphabet is None else alphabet_labels(alphabet)
    reader = _Reader(source, stated, bins, bin_width, tuple(missing), header, separator, join_lines)
    with naming(source.name):
        if not source.data:
            raise InputError("there is no data")
        format = format or ("csv" if column is not None else detect_format(source, reader.real_values))
        symbols, description = reader.table(column) if format == "csv" else getattr(reader, format)()
        if not len(symbols):
            raise InputError("every value is missing" if symbols.missing else "there is no data")
    if source.packing and format != "csv":
        description += f", unpacked from {source.packing}"
    parts = {field.name: getattr(symbols, field.name) for field in fields(Symbols)}
    return FileSymbols(**parts, name=source.name, format=format, description=description)


@dataclass(frozen=True)
class _Reader:
    """A method for each format, which gives the symbols and says how it read them."""

    source: Source
    alphabet: tuple[Any, ...] | None
    bins: Bins | None
    bin_width: float | None
    missing: tuple[Any, ...]
    header: bool | None
    separator: str | None
    join_lines: bool | None

    @property
    def real_values(self) -> bool:
        return self.bins is not None or self.bin_width is not None

    def chars(self) -> tuple[Symbols, str]:
        self._refuse_bins("characters")
        body = text.without_titles(self.source.text, list, self.header)
        lines = text.character_lines(body.text)
        symbols = to_symbols("".join(lines), self.alphabet, missing=map(str, self.missing))
        lengths, layout = self._lines(list(map(len, lines)), body)
        return _cut(symbols, lengths), f"a symbol for each character{layout}"

    def tokens(self) -> tuple[Symbols, str]:
        body = text.without_titles(self.source.text, text.words_of, self.header)
        cells = self._cells(lambda index: f"token {index + 1:,}")
        rows = text.inner_lists(body.text)
        counts = text.gather_tokens(rows or body.text, self.separator, cells)
        lengths = counts[counts > 0].tolist()
        if rows and not self.join_lines:
            layout = f", a sequence in each of {len(lengths):,} lists"
        else:
            lengths, layout = self._lines(lengths, body)
        return self._from_cells(cells, lengths), f"separated tokens{layout}"

    def values(self) -> tuple[Symbols, str]:
        body = text.without_titles(self.source.text, text.words_of, self.header)

        def place(index: int) -> str:
            filled = [number for number, line in enumerate(body.text.split("\n"), 1) if line.strip()]
            return f"line {body.lines_above + filled[index]:,}"

        cells = self._cells(place)
        count = int(text.gather_tokens(body.text, "\n", cells).sum())
        return self._from_cells(cells, [count]), f"one value a line{_under(body)}"

    def table(self, column: Column | None) -> tuple[Symbols, str]:
        table = Table(self.source, [] if column is None else [column], self.header, self.separator)
        columns = [_sole_column(table) if column is None else column]
        if self.real_values:
            return self._from_values(table.numbers(columns, missing=self.missing)[:, 0]), table.describe(
                columns
            )
        return table.symbols(columns, self.alphabet, missing=self.missing)[0], table.describe(columns)

    def fasta(self) -> tuple[Symbols, str]:
        return self._records("FASTA", text.fasta_records(self.source.text))

    def fastq(self) -> tuple[Symbols, str]:
        return self._records("FASTQ", text.fastq_records(self.source.text))

    def npy(self) -> tuple[Symbols, str]:
        try:
            array = np.lib.format.read_array(BytesIO(self.source.data), allow_pickle=False)
        except ValueError as error:
            raise InputError(f"not a .npy file of numbers or strings: {error}") from None
        if array.dtype.names:
            raise InputError("the array has named fields: save the one that holds the sequence")
        symbols = self._from_values(array)
        rows = ", a sequence in each row" * (len(symbols.lengths) > 1)
        return symbols, f"a NumPy array of {array.dtype.name}{rows}"

    def bytes(self) -> tuple[Symbols, str]:
        self._refuse_bins("bytes")
        return self._from_values(self.source.data), "raw bytes"

    def bits(self) -> tuple[Symbols, str]:
        self._refuse_bins("bits")
        bits = np.unpackbits(np.frombuffer(self.source.data, np.uint8))
        return to_symbols(bits, self.alphabet or 2), "raw bits, the highest of each byte first"

    def _records(self, kind: str, records: list[str]) -> tuple[Symbols, str]:
        self._refuse_bins(kind)
        residues = "".join(records)
        # Only proteins have these letters. In them N is asparagine, and X alone is unknown.
        unknown = "X*-." if any(letter in residues for letter in "EFILPQ") else "NRYSWKMBDHVX*-."
        missing = (set(unknown) - set(self.alphabet or ())) | {str(label).upper() for label in self.missing}
        symbols = _cut(to_symbols(residues, self.alphabet, missing=missing), list(map(len, records)))
        return symbols, f"{kind}, {len(records):,} record{'s' * (len(records) > 1)}"

    def _lines(self, counts: list[int], body: text.Body) -> tuple[list[int], str]:
        """The lengths of the sequences on lines with these numbers of symbols, and that choice in words."""
        if len(counts) < 2:
            return [sum(counts)], _under(body)
        if text.is_wrapped(counts, body.text) if self.join_lines is None else self.join_lines:
            return [sum(counts)], f", {len(counts):,} lines joined into one sequence{_under(body)}"
        return counts, f", a sequence on each of {len(counts):,} lines{_under(body)}"

    def _cells(self, place: Place) -> LabelCells | NumberCells:
        return (
            NumberCells(place, self.missing)
            if self.real_values
            else LabelCells(place, self.alphabet, self.missing)
        )

    def _from_cells(self, cells: LabelCells | NumberCells, lengths: Sequence[int]) -> Symbols:
        if isinstance(cells, LabelCells):
            return _cut(cells.result(), lengths)
        return self._from_values(np.split(cells.result(), np.cumsum(lengths)[:-1]))

    def _from_values(self, values: Any) -> Symbols:
        return to_symbols(
            values, self.alphabet, bins=self.bins, bin_width=self.bin_width, missing=self.missing
        )

    def _refuse_bins(self, kind: str) -> None:
        if self.real_values:
            raise InputError(
                f"bins are for numbers, and the file reads as {kind}: give its format (--format)"
            )


def _sole_column(table: Table) -> int:
    """The only column, apart from one that numbers the rows, as pandas and R write."""
    if len(table.names) == 1:
        return 1
    if len(table.names) == 2:
        with suppress(InputError):
            steps = np.diff(table.numbers([1])[:, 0])
            if len(steps) > 2 and (steps == 1).all():
                return 2
    raise InputError(
        f"this is a table with the columns {table.listing()}: choose one with `column` (--column), "
        "or take the whole file with the format tokens or bytes (--format)"
    )


def _under(body: text.Body) -> str:
    return "" if body.title is None else f", under the title {body.title[:40]!r}"


def _cut(symbols: Symbols, lengths: Sequence[int]) -> Symbols:
    """One sequence as several of these lengths."""
    if len(lengths) < 2 or not len(symbols):
        return symbols
    starts = np.cumsum(lengths)[:-1]
    run = np.searchsorted(symbols.origins, starts, "right") - 1
    offsets = starts - symbols.origins[run]
    inside = (run >= 0) & (offsets < np.diff(symbols.bounds)[run])
    return replace(
        symbols,
        bounds=np.union1d(symbols.bounds, (symbols.bounds[run] + offsets)[inside]),
        origins=np.union1d(symbols.origins, starts[inside]),
        lengths=tuple(lengths),
    )
