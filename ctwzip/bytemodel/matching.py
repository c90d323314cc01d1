"""The match model: the byte that followed when the past last looked the same.

Its guess is a feature and an input of the mixer. Where a long match has seldom failed, a gate codes just
whether it holds, and the rest of the model is skipped.
"""

import numpy as np
from numba.cpython.unsafe.numbers import leading_zeros

from ctwzip.bytemodel.features import MATCH, RECENT
from ctwzip.bytemodel.state import Model, Stream, Tables
from ctwzip.jit import step
from ctwzip.lanes import eight_bytes, i64, prefetch

# Match states: 0 is no match, 1 to 3 a match that has just missed, and then ever longer matches.
LENGTH_STEPS = (8, 12, 16, 24, 32, 48, 63)
FIRST_LENGTH_STATE = 4
REFUTED = 15  # The gate has said that the guess is wrong.

_VERIFIED = 32  # Bytes of a candidate that are compared.
_PLACE_BITS = 27  # An index entry is a place in `seen`, under five bits of its key.
_PLACE = (1 << _PLACE_BITS) - 1
_GATE_VISITS = 255


@step
def follow_match(stream: Stream, tables: Tables, byte: int) -> None:
    """Step along the match. One that misses is kept, since it often carries on after a changed byte."""
    hit = i64(tables.seen[stream.match] == byte)
    stream.match_length = (stream.match_length + 1) & -hit
    stream.misses = (i64(stream.misses) << 1 | 1 - hit) & 0xFFFF
    stream.match = min(i64(stream.match) + 1, len(tables.seen) - 1)


@step
def plan_lookups(model: Model, stream: Stream, tables: Tables) -> None:
    """Fetch the keys' entries now, to read them after the next byte."""
    for key in range(i64(model.keys)):
        lookup = i64(stream.checks[model.contexts + model.selectors + np.uintp(key)])
        stream.lookups[key] = lookup
        prefetch(tables.places, lookup >> model.index_shift)


@step
def seek_match(model: Model, stream: Stream, tables: Tables) -> None:
    """Enter this place under each key, and take up the place that was there if it matches for longer."""
    for key in range(i64(model.keys)):
        lookup = i64(stream.lookups[key])
        at = np.uintp(lookup >> model.index_shift)
        tag = (lookup & 31) << _PLACE_BITS
        candidate = i64(tables.places[at]) ^ tag
        if model.learning:
            tables.places[at] = tag | stream.position
        if (
            (0 < candidate <= _PLACE)
            & (stream.match_length < model.match_enough)
            & (candidate != stream.match)
        ):
            length = _common_length(stream, tables, candidate)
            if (length > stream.match_length) & (length >= model.match_least):
                stream.match, stream.match_length, stream.misses = candidate, length, 0


@step
def _common_length(stream: Stream, tables: Tables, candidate: int) -> int:
    length = 0
    difference = eight_bytes(tables.seen, candidate - 8) ^ stream.window
    while difference == 0 and length < _VERIFIED - 8:
        length += 8
        here = i64(stream.position) - 8 - length
        difference = eight_bytes(tables.seen, candidate - 8 - length) ^ eight_bytes(tables.seen, here)
    return int(length + (i64(leading_zeros(difference)) >> 3))


@step
def note_match(model: Model, stream: Stream, tables: Tables) -> None:
    """The match as a feature: the guess, then its state, then which of the last eight guesses missed."""
    misses, length = i64(stream.misses), i64(stream.match_length)
    but_one = misses & (misses - 1)
    recovering = 0 if but_one & (but_one - 1) else 1 + min(length >> 1, 2)
    state = recovering if misses else i64(model.match_states[min(length, 63)])
    guess = i64(tables.seen[stream.match]) << 24 | state << 16 | (misses & 255) << 8
    stream.features[MATCH] = guess if state else 0


@step
def refute_match(stream: Stream) -> None:
    stream.features[MATCH] |= REFUTED << 16


@step
def open_gate(model: Model, stream: Stream, tables: Tables) -> int:
    """Find this byte's gate, and its chance in 65536ths that the match fails. Short matches have none."""
    stream.gate = 0
    if stream.match_length < model.gate_least or not model.skip_below:
        return 1 << 16
    situation = i64(stream.features[RECENT]) >> 8 ^ (i64(stream.features[MATCH]) >> 16) * 0x9E3779
    stream.gate = 1 + (situation * 0x2C9277B5 >> 20 & i64(model.summary_mask))
    return _gate(stream, tables) >> 16


@step
def _gate(stream: Stream, tables: Tables) -> int:
    """A chance of failure in 2**-32, with the visits in its lowest byte. A new one trusts the length."""
    gate = i64(tables.gates[stream.gate])
    return int(gate if gate else ((1 << 24) - 1) // min(i64(stream.match_length), 1024) << 8 | 4)


@step
def update_gate(model: Model, stream: Stream, tables: Tables, byte: int) -> None:
    if stream.gate and model.learning:
        gate = _gate(stream, tables)
        chance, visits = gate >> 8, gate & 255
        target = 0 if tables.seen[stream.match] == byte else (1 << 24) - 1
        chance += (target - chance) * i64(model.reciprocals[visits]) >> 16
        tables.gates[stream.gate] = chance << 8 | min(visits + 1, _GATE_VISITS)
