"""The byte model: context-tree weighting tuned for files. See docs/byte-model.md.

numba is loaded by the first call that needs it.
"""

import numpy as np
from numpy.typing import NDArray

from ctwzip.bytemodel.levels import LEVELS
from ctwzip.bytemodel.primed import Primed
from ctwzip.ticks import Tick, no_tick

__all__ = ["Primed", "block_size", "code_length", "decode", "encode", "memory_needed"]


def block_size(level: int) -> int:
    """The bytes in a full block."""
    return 1 << LEVELS[level].block_bits


def memory_needed(level: int) -> int:
    """The most bytes that one thread takes: the slots, the match index, and some copies of the block."""
    return (64 << LEVELS[level].slot_bits) + (24 << 20) + 6 * block_size(level)


def encode(data: NDArray[np.uint8], level: int, tick: Tick = no_tick) -> bytes | None:
    """A block's payload, or None if the block is better stored as it is."""
    from ctwzip.bytemodel.payload import encode_block

    payload = encode_block(data, LEVELS[level], tick)
    return payload if len(payload) < len(data) else None


def decode(payload: bytes, length: int, tick: Tick = no_tick) -> NDArray[np.uint8]:
    """The block of `length` bytes that a payload holds. Damage gives a `FormatError` or other bytes."""
    from ctwzip.bytemodel.payload import decode_block

    return decode_block(payload, length, tick)


def code_length(data: NDArray[np.uint8], level: int = 6, tick: Tick = no_tick) -> float:
    """The bits that the data compresses to, without the container's."""
    size = block_size(level)
    blocks = (data[start : start + size] for start in range(0, len(data), size))
    return 8.0 * sum(len(encode(block, level, tick) or block) for block in blocks)
