"""Users' files to sequences and to columns of numbers."""

from ctwzip.readers.sequences import FORMATS, FileSymbols, read_sequences
from ctwzip.readers.table import Table, read_table

__all__ = ["FORMATS", "FileSymbols", "Table", "read_sequences", "read_table"]
