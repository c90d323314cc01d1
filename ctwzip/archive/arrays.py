"""Arrays of symbols, coded by the exact tree, in the same container as bytes."""

import io
import math
from concurrent.futures import Executor
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ctwzip.archive.blocks import Coded
from ctwzip.archive.compressor import StreamWriter
from ctwzip.archive.decompressor import decompress
from ctwzip.archive.jobs import Jobs, Progress
from ctwzip.archive.layout import SYMBOL_WIDTHS, ArrayLayout
from ctwzip.archive.models import ExactTree
from ctwzip.archive.scanner import Scanner
from ctwzip.archive.streams import Buffer, byte_view
from ctwzip.errors import FormatError, InputError

_KIND_OF_WIDTH = {width: kind for kind, width in SYMBOL_WIDTHS.items()}


def compress_symbols(
    symbols: ArrayLike,
    depth: int | None = None,
    threads: int | None = None,
    *,
    block_size: int | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> bytes:
    """Compress an array of integers or booleans, in C order. The options are `compress`'s.

    >>> blob = compress_symbols(np.tile(np.int16([-1, 0, 0, 300]), (250, 1)))
    >>> array = decompress_symbols(blob)
    >>> array.dtype, array.shape, array[-1].tolist()
    (dtype('int16'), (250, 4), [-1, 0, 0, 300])
    """
    array = np.asarray(symbols)
    if array.dtype.kind not in "biu":
        raise InputError(
            f"symbols must be integers or booleans, not {array.dtype}: compress() takes any bytes"
        )
    if np.ma.is_masked(symbols):
        raise InputError("the mask of a masked array would be lost: fill it first")
    model = ExactTree(_KIND_OF_WIDTH[array.itemsize], depth)
    jobs = Jobs[Coded](threads, executor, progress)
    writer = StreamWriter(model, block_size, jobs, ArrayLayout(array.dtype.str, array.shape))
    return writer.write_all(array.ravel().data)


def decompress_symbols(
    data: Buffer,
    threads: int | None = None,
    *,
    max_size: int | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> NDArray[Any]:
    """The array given to `compress_symbols`, with its dtype and shape. The options are `decompress`'s.

    >>> decompress_symbols(compress_symbols([True, False, True])).tolist()
    [True, False, True]
    """
    first, *others = Scanner(io.BytesIO(byte_view(data))).headers()
    if first.array is None:
        raise FormatError("this holds bytes, not an array: decompress() reads it")
    if any(header.link is None for header in others):
        raise FormatError("this holds several streams, and an array is one: decompress() gives their bytes")
    dtype, shape = np.dtype(first.array.dtype), first.array.shape
    size = sum(header.coding.size for header in (first, *others))
    extent = math.prod(filter(None, shape)) * dtype.itemsize  # numpy bounds this even for an empty array.
    if size != math.prod(shape) * dtype.itemsize or extent > np.iinfo(np.intp).max:
        raise FormatError(f"an array of shape {shape} does not fit the content's {size:,} bytes")
    content = decompress(data, threads, max_size=max_size, executor=executor, progress=progress)
    return np.frombuffer(content, dtype).reshape(shape).copy()
