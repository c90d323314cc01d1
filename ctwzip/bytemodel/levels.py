"""What each compression level spends. A stream records these choices, so they can change freely."""

from typing import NamedTuple


class Level(NamedTuple):
    effort: int  # More patterns: smaller and slower.
    slot_bits: int  # A larger table forgets less, and misses the processor's cache more.
    streams: int  # More streams hide the wait for memory, and learn less from what is near.
    stream_bytes: int  # The least for each stream: short ones lose the most.
    skip: int  # A lower bar for the gate skips the model more often.
    block_bits: int  # Larger blocks learn more, and leave fewer for threads to share.
    shortest_repeat: int  # Copying is far faster than modelling, but costs more for a short repeat.


_MIB = 1 << 20

LEVELS = {
    # effort, slot_bits, streams, stream_bytes, skip, block_bits, shortest_repeat
    1: Level(1, 20, 4, 1 * _MIB, 3, 23, 512),
    2: Level(2, 20, 4, 1 * _MIB, 3, 24, 512),
    3: Level(3, 21, 4, 1 * _MIB, 4, 24, 512),
    4: Level(4, 21, 4, 1 * _MIB, 4, 24, 1024),
    5: Level(5, 21, 2, 1 * _MIB, 5, 24, 1024),
    6: Level(6, 21, 2, 2 * _MIB, 6, 24, 2048),
    7: Level(7, 22, 2, 2 * _MIB, 6, 24, 2048),
    8: Level(8, 22, 2, 2 * _MIB, 7, 25, 2048),
    9: Level(9, 23, 2, 4 * _MIB, 8, 25, 2048),
}
