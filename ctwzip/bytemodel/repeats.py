"""Long repeats, which are cut out of a block before it is modelled and copied back afterwards."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ctwzip.jit import kernel, step
from ctwzip.lanes import eight_bytes, i64

# Places are entered at one interval and looked up at another. The two share no factor, so they meet
# within any repeat as long as their product.
_ENTER_EVERY, _LOOK_EVERY = 32, 31
_KEY_BYTES = 32
_ALIGNMENT = 8  # Of a repeat's length, so that what is left of an array of numbers stays in step.


class Repeat(NamedTuple):
    gap: int  # Bytes since the end of the repeat before.
    length: int
    distance: int


def find_repeats(data: NDArray[np.uint8], shortest: int) -> list[Repeat]:
    if len(data) < 4 * shortest:
        return []
    found = np.empty((len(data) // shortest, 3), np.int64)
    places = np.zeros(1 << (len(data) // _ENTER_EVERY).bit_length(), np.uint32)
    return [Repeat(*row) for row in found[: _scan(data, shortest, places, found)].tolist()]


def cut_repeats(data: NDArray[np.uint8], repeats: list[Repeat]) -> NDArray[np.uint8]:
    """What lies between the repeats."""
    pieces, at = [], 0
    for gap, length, _ in repeats:
        pieces.append(data[at : at + gap])
        at += gap + length
    return np.concatenate([*pieces, data[at:]]) if repeats else data


def paste_repeats(rest: NDArray[np.uint8], repeats: list[Repeat]) -> NDArray[np.uint8]:
    """The reverse of `cut_repeats`. No repeat may reach before the start."""
    if not repeats:
        return rest
    data = np.empty(len(rest) + sum(repeat.length for repeat in repeats), np.uint8)
    at = 0
    for gap, length, distance in repeats:
        data[at : at + gap], rest = rest[:gap], rest[gap:]
        at += gap
        source, end = at - distance, at + length
        while at < end:  # A repeat that overlaps its source doubles in each round.
            size = min(at - source, end - at)
            data[at : at + size] = data[source : source + size]
            at += size
    data[at:] = rest
    return data


@step
def _key(data: NDArray[np.uint8], at: int, slots: int) -> int:
    key = np.uint64(0)
    for offset in range(0, _KEY_BYTES, 8):
        key = (key ^ key >> np.uint64(29) ^ eight_bytes(data, at + offset)) * np.uint64(0x9E3779B97F4A7C15)
    return int(i64(key >> np.uint64(36)) & (slots - 1))


@kernel
def _scan(
    data: NDArray[np.uint8], shortest: int, places: NDArray[np.uint32], found: NDArray[np.int64]
) -> int:
    count = covered = entered = 0
    at = _LOOK_EVERY
    while at <= len(data) - _KEY_BYTES:
        while entered < at:
            places[_key(data, entered, len(places))] = entered
            entered += _ENTER_EVERY
        distance = at - i64(places[_key(data, at, len(places))])
        start = end = at
        while end <= len(data) - 8 and eight_bytes(data, end) == eight_bytes(data, end - distance):
            end += 8
        while end > at and start > max(covered, distance) and data[start - 1] == data[start - 1 - distance]:
            start -= 1
        length = (end - start) // _ALIGNMENT * _ALIGNMENT
        if length >= shortest:
            found[count, 0], found[count, 1], found[count, 2] = start - covered, length, distance
            count += 1
            covered = start + length
            entered = max(entered, covered - shortest) // _ENTER_EVERY * _ENTER_EVERY
        at = max(at + _LOOK_EVERY, covered)
    return count
