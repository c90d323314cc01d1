"""The `.ctw` container, and the interfaces that write and read it."""

from ctwzip.archive.arrays import compress_symbols, decompress_symbols
from ctwzip.archive.compressor import Compressor, compress
from ctwzip.archive.decompressor import Decompressor, decompress
from ctwzip.archive.file import CtwFile, open
from ctwzip.archive.recovery import Loss, recover

__all__ = [
    "Compressor",
    "CtwFile",
    "Decompressor",
    "Loss",
    "compress",
    "compress_symbols",
    "decompress",
    "decompress_symbols",
    "open",
    "recover",
]
