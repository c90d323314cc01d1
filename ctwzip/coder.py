"""The arithmetic coder: a model's choices to 32-bit words, and back.

A kernel narrows an *interval* of the integers below 2**24, one choice after another. When too little
is left for the next choice, the interval is closed and a fresh one opens. constriction's range encoder
turns closed intervals into words, in batches. A decoder needs each choice before it can predict the
next, so its step is written here, and runs inside the kernel.

The same kernel serves both directions: it passes the choice that it would encode, and goes on with the
choice that it is given back. Damaged words give wrong choices, never a read out of bounds.
"""

from functools import cache
from typing import Any, NamedTuple

import constriction
import numpy as np
from numpy.typing import NDArray

from ctwzip.errors import CtwzipError
from ctwzip.jit import kernel, step

PRECISION = 24
TOTAL = 1 << PRECISION
# A fresh interval leaves a count at each end, so that it is always the middle one of three categories.
FRESH = TOTAL - 2
# A binary choice gets at least this many counts to split.
BIT_ROOM = 1 << 16

_STATE = np.dtype(
    [
        ("decoding", np.int64),
        ("low", np.int64),  # The open interval is [low, low + size).
        ("size", np.int64),
        ("target", np.int64),  # Decoding: where the encoder's choices lead, counted from `low`.
        ("cursor", np.int64),  # Intervals closed, or words read.
        ("point", np.uint64),  # Decoding: the coded number, within the range coder's `width`.
        ("width", np.uint64),
    ]
)


class Channel(NamedTuple):
    """What a kernel sees of an encoder or a decoder."""

    state: Any
    words: NDArray[np.uint32]
    weights: NDArray[np.float32]


@step
def _next_word(channel: Channel) -> np.uint64:
    cursor = channel.state.cursor
    channel.state.cursor += 1
    return np.uint64(channel.words[cursor] if cursor < len(channel.words) else 0)


@step
def _open_interval(channel: Channel) -> None:
    state = channel.state
    state.low, state.size = 1, FRESH
    if state.decoding:
        quantile = state.point // (state.width >> np.uint64(PRECISION))
        state.target = max(np.int64(min(quantile, np.uint64(FRESH))) - 1, np.int64(0))


@step
def close_interval(channel: Channel) -> None:
    """Commit the choices made so far, and open an interval of `FRESH` counts."""
    state = channel.state
    if state.decoding:
        scale = state.width >> np.uint64(PRECISION)
        state.point -= scale * np.uint64(state.low)
        state.width = scale * np.uint64(state.size)
        if state.width < np.uint64(1 << 32):
            state.point = state.point << np.uint64(32) | _next_word(channel)
            state.width <<= np.uint64(32)
    else:
        # constriction's fast quantiser adds a count to each category. Weights that then sum to
        # 2**24 come through unrounded, and float32 holds them exactly.
        channel.weights[state.cursor, 0] = state.low - 1
        channel.weights[state.cursor, 1] = state.size - 1
        channel.weights[state.cursor, 2] = TOTAL - state.low - state.size - 1
        state.cursor += 1
    _open_interval(channel)


@step
def make_room(channel: Channel, least: int) -> int:
    """The counts that the next choice may split: `least` or more, for `least` up to `FRESH`."""
    if channel.state.size < least:
        close_interval(channel)
    size: int = channel.state.size
    return size


@step
def narrow(channel: Channel, start: int, size: int) -> None:
    """Choose `size` counts from `start`. A decoder picks the part that holds `channel.state.target`."""
    channel.state.low += start
    channel.state.target -= start
    channel.state.size = size


@step
def code_bit(channel: Channel, chance_of_one: float | np.floating, bit: int) -> int:
    """Encode `bit`, or decode one in its place. The chance lies in [0, 1]. Closes one interval at most."""
    size = make_room(channel, BIT_ROOM)
    ones = 1 + int(np.float64(chance_of_one) * np.float64(size - 2))
    bit = int(channel.state.target < ones) if channel.state.decoding else bit
    narrow(channel, ones & (bit - 1), ones if bit else size - ones)
    return bit


@step
def spare_intervals(channel: Channel) -> int:
    """How many intervals may close before the kernel must return for a `drain`."""
    return TOTAL if channel.state.decoding else len(channel.weights) - int(channel.state.cursor) - 1


@kernel
def _start_or_finish(channel: Channel, starting: bool) -> None:
    if starting:
        channel.state.point = _next_word(channel) << np.uint64(32) | _next_word(channel)
        _open_interval(channel)
    elif channel.state.size < FRESH:
        close_interval(channel)


def _channel(decoding: bool, words: NDArray[np.uint32], capacity: int) -> Channel:
    state = np.array([(decoding, 1, FRESH, 0, 0, 0, 2**64 - 1)], _STATE)[0]
    return Channel(state, words, np.empty((capacity, 3), np.float32))


class Encoder:
    """Collects a kernel's intervals. Call `drain` between slices of work, and `finish` at the end."""

    def __init__(self, capacity: int = 1 << 16) -> None:
        _check_quantiser()
        self.channel = _channel(False, np.empty(0, np.uint32), capacity)
        self._range_encoder = constriction.stream.queue.RangeEncoder()
        self._closed_bits = 0.0

    @property
    def bits(self) -> float:
        """The code length of the choices so far, without rounding up to words."""
        self.drain()
        return self._closed_bits + float(np.log2(FRESH / self.channel.state["size"]))

    def drain(self) -> None:
        """Encode the closed intervals, which makes room for `capacity - 1` more."""
        weights = self.channel.weights[: self.channel.state["cursor"]]
        self._closed_bits -= float(np.log2((weights[:, 1] + 1) / TOTAL).sum(dtype=np.float64))
        _encode(self._range_encoder, weights)
        self.channel.state["cursor"] = 0

    def finish(self) -> bytes:
        """The words, most significant byte first, without the zero bytes at their end."""
        _start_or_finish(self.channel, False)
        self.drain()
        return bytes(self._range_encoder.get_compressed().astype(">u4").tobytes().rstrip(b"\0"))


class Decoder:
    """Gives a kernel back the choices that an `Encoder` took."""

    def __init__(self, coded: bytes | memoryview) -> None:
        words = np.frombuffer(bytes(coded) + bytes(-len(coded) % 4), ">u4").astype(np.uint32)
        self.channel = _channel(True, words, 0)
        _start_or_finish(self.channel, True)

    def drain(self) -> None:
        """Nothing piles up when decoding: this lets one loop drive both directions."""


def _encode(range_encoder: Any, weights: NDArray[np.float32]) -> None:
    if len(weights):
        middles = np.ones(len(weights), np.int32)
        range_encoder.encode(middles, constriction.stream.model.Categorical(perfect=False), weights)


@cache
def _check_quantiser() -> None:
    """Refuse to write with a constriction that rounds intervals in another way."""
    intervals = [(1, FRESH), (1, 1), (TOTAL - 2, 1), (5_000_001, 77), (12_345, 9_999_999), (8_388_609, 3)]
    weights = np.array([(low, size, TOTAL - low - size) for low, size in intervals], np.float32) - 1
    range_encoder = constriction.stream.queue.RangeEncoder()
    _encode(range_encoder, weights)
    if range_encoder.get_compressed().tolist() != [767, 4277947467, 196463468]:
        raise CtwzipError("this version of constriction codes differently: install constriction 0.5")
