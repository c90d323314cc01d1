"""The coding loop. The one kernel here encodes, decodes and measures."""

import numpy as np
from numpy.typing import NDArray

from ctwzip.bytemodel.features import hash_patterns, note_byte
from ctwzip.bytemodel.matching import (
    follow_match,
    note_match,
    open_gate,
    plan_lookups,
    refute_match,
    seek_match,
    update_gate,
)
from ctwzip.bytemodel.mixing import learn, mix
from ctwzip.bytemodel.state import Model, Stream, Tables
from ctwzip.bytemodel.weighting import locate_slots
from ctwzip.coder import BIT_ROOM, Channel, code_bit, make_room, narrow, spare_intervals
from ctwzip.jit import kernel, step
from ctwzip.lanes import i64

UNSTARTED = 255  # The group of a stream before its first turn.
# A stream's group may also be this plus a byte that has passed the gate, and that the stream has yet to note.
_GATED = 256
_LONGEST_SKIP = 64  # Bytes that pass the gate in one turn.
_MOST_INTERVALS_A_TURN = _LONGEST_SKIP + 1


@kernel
def take_turns(
    model: Model,
    streams: NDArray[np.void],
    tables: Tables,
    data: NDArray[np.uint8],
    channel: Channel,
    rounds: int,
) -> int:
    """Give every stream up to `rounds` turns, and return how many bytes are left. A decoder has no `data`."""
    left = 0
    for _ in range(rounds):
        left = 0
        for index in range(len(streams)):
            stream = streams[index]
            if stream.position < stream.end:
                _take_turn(model, stream, tables, data, channel)
                left += i64(stream.end) - i64(stream.position)
        if left == 0 or spare_intervals(channel) < len(streams) * _MOST_INTERVALS_A_TURN:
            break
    return left


@step
def _take_turn(
    model: Model, stream: Stream, tables: Tables, data: NDArray[np.uint8], channel: Channel
) -> None:
    """Code the choice within one group. Then prepare the next, whose slots arrive while others take turns."""
    to = i64(stream.group) - _GATED
    modelled = stream.group < UNSTARTED
    if modelled:
        mix(model, stream, tables.vectors)
        way = _code_exit(model, channel, i64(model.routes[stream.group, _next_byte(model, stream, data)]))
        if model.learning:
            learn(model, stream, tables.vectors, way)
        to = i64(model.exits[stream.group, np.uintp(way)])
    if to >= 256:
        stream.group = to - 256
    elif not _reach_next_byte(model, stream, tables, data, channel, to, modelled):
        return
    locate_slots(model, stream, tables.vectors)
    if stream.group == 0:
        plan_lookups(model, stream, tables)


@step
def _next_byte(model: Model, stream: Stream, data: NDArray[np.uint8]) -> int:
    return int(data[np.uintp(stream.position - model.origin)]) if len(data) else 0


@step
def _code_exit(model: Model, channel: Channel, wanted: int) -> int:
    """Split the interval down the four levels of a group, leaving a count for every exit."""
    size = make_room(channel, BIT_ROOM)
    decoding, target = channel.state.decoding != 0, channel.state.target
    node, start = 1, 0
    for level in range(3, -1, -1):
        chance = 2 * i64(model.chances[np.uintp(node)]) + 32769
        ones = (1 << level) + (chance * (size - (2 << level)) >> 16)
        turn = i64((decoding & (target < start + ones)) | (~decoding & (wanted >> level & 1 != 0)))
        start += ones & (turn - 1)
        size = ones + ((size - 2 * ones) & (turn - 1))
        node = 2 * node + turn
    narrow(channel, start, size)
    return node & 15


@step
def _reach_next_byte(
    model: Model,
    stream: Stream,
    tables: Tables,
    data: NDArray[np.uint8],
    channel: Channel,
    byte: int,
    modelled: bool,
) -> bool:
    """Pass `byte`, if any, and those that the gate codes. Say whether the model must code the one after."""
    for _ in range(_LONGEST_SKIP):
        if byte >= 0:
            update_gate(model, stream, tables, byte)
            follow_match(stream, tables, byte)
            note_byte(model, stream, tables, byte)
            if stream.position == stream.end:
                return False
            if modelled:
                seek_match(model, stream, tables)
            note_match(model, stream, tables)
        modelled = False
        failure = open_gate(model, stream, tables)
        if failure < model.skip_below:
            byte = i64(tables.seen[stream.match])
            if not code_bit(channel, (failure + 0.5) / 65536, i64(_next_byte(model, stream, data) != byte)):
                continue
            refute_match(stream)
        hash_patterns(model, stream)
        stream.group = 0
        return True
    stream.group = _GATED + byte
    return False
