"""What each compression level spends. A stream records these choices, so they can change freely."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Level:
    effort: int  # More patterns: smaller and slower.
    slot_bits: int  # A larger table forgets less, and misses the processor's cache more.
    streams: int  # More streams hide the wait for memory, and learn less from what is near.
    skip: int  # A lower bar for the gate skips the model more often.
    block_bits: int  # Larger blocks learn more, and leave fewer for threads to share.
    shortest_repeat: int  # Copying is far faster than modelling, but costs more for a short repeat.


LEVELS = {
    1: Level(effort=1, slot_bits=19, streams=4, skip=3, block_bits=23, shortest_repeat=512),
    2: Level(effort=2, slot_bits=20, streams=4, skip=4, block_bits=24, shortest_repeat=512),
    3: Level(effort=3, slot_bits=21, streams=4, skip=4, block_bits=24, shortest_repeat=512),
    4: Level(effort=4, slot_bits=21, streams=2, skip=5, block_bits=24, shortest_repeat=1024),
    5: Level(effort=5, slot_bits=22, streams=2, skip=5, block_bits=24, shortest_repeat=1024),
    6: Level(effort=6, slot_bits=22, streams=2, skip=6, block_bits=24, shortest_repeat=2048),
    7: Level(effort=7, slot_bits=23, streams=1, skip=7, block_bits=25, shortest_repeat=2048),
    8: Level(effort=8, slot_bits=23, streams=1, skip=7, block_bits=25, shortest_repeat=2048),
    9: Level(effort=9, slot_bits=23, streams=1, skip=8, block_bits=25, shortest_repeat=2048),
}
