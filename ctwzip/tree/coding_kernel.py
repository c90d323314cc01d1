"""The exact tree on the arithmetic coder. One kernel encodes and decodes: see docs/exact-coding.md."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ctwzip.coder import Channel, code_bit, make_room, spare_intervals
from ctwzip.jit import kernel, step
from ctwzip.tree.nodes import SLICE, Tree
from ctwzip.tree.walking import Walker, descend, has_room, learn, mix_levels

# More than the coder's own least, so that the rare symbols of a sparse train keep their precision.
_ROOM = 1 << 19
_MOST_CHOICES = 16  # For one symbol.
# A place in a level's row, and the sum of the counts before it: at the range's start, and at its middle.
_CURSOR = np.dtype([(name, np.int32) for name in ("low", "below_low", "middle", "below_middle")])


class Halving(NamedTuple):
    """A symbol is coded by halving the range of symbols, which needs each level's counts below the middle."""

    cursors: NDArray[Any]  # For each level below the root.
    lower_half: NDArray[np.int32]  # The root's count of each range's lower half, by the range's middle.

    @classmethod
    def start(cls, tree: Tree) -> "Halving":
        return cls(np.empty(tree.depth + 1, _CURSOR), np.zeros(tree.width, np.int32))


@step
def _count_below(tree: Tree, halving: Halving, level: int, node: int, middle: int, moved: bool) -> int:
    """A level's count of the symbols below `middle`. `moved` says that the last choice was the upper half."""
    record, cursor = tree.nodes[np.uint64(node)], halving.cursors[np.uint64(level)]
    if moved:
        cursor.low, cursor.below_low = cursor.middle, cursor.below_middle
    place, count = cursor.low, cursor.below_low
    while place < record.size and tree.entries[np.uint64(record.start + place)].symbol < middle:
        count += tree.entries[np.uint64(record.start + place)].count
        place += 1
    cursor.middle, cursor.below_middle = place, count
    return int(count)


@step
def _code_symbol(
    tree: Tree, walker: Walker, channel: Channel, halving: Halving, levels: int, symbol: int
) -> int:
    mixed, floor = mix_levels(tree, walker, levels)  # With no levels, all symbols are equally likely.
    below, through = 0.0, floor * tree.width
    for level in range(mixed):
        place = walker.path[level]
        through += place.weight * tree.nodes[np.uint64(place.node)].total
        halving.cursors[level].middle = halving.cursors[level].below_middle = 0
    low, high, root_below, upper = 0, tree.width, 0, True
    while high - low > 1:
        middle = (low + high) >> 1
        cut = floor * middle
        if mixed:
            cut += walker.path[0].weight * (root_below + halving.lower_half[middle])
        for level in range(1, mixed):
            place = walker.path[level]
            if place.weight:
                cut += place.weight * _count_below(tree, halving, level, place.node, middle, upper)
        make_room(channel, _ROOM)
        upper = code_bit(channel, (through - cut) / (through - below), int(symbol >= middle)) == 1
        if upper:
            low, below, root_below = middle, cut, root_below + halving.lower_half[middle]
        else:
            high, through = middle, cut
            halving.lower_half[middle] += levels > 0
    return low


@kernel
def code_some(
    tree: Tree, walker: Walker, channel: Channel, halving: Halving, position: int
) -> tuple[int, bool]:
    """Code a slice of the text, or decode into it. Returns the next position, and whether room ran out."""
    work = 0
    while position < len(tree.text) and work < 4 * SLICE and spare_intervals(channel) >= _MOST_CHOICES:
        levels = parting = 0
        if position >= tree.depth:
            levels, parting = descend(tree, walker, tree.text, position, tree.depth)
            if not has_room(tree, levels):
                return position, True
        symbol = _code_symbol(tree, walker, channel, halving, levels, int(np.int64(tree.text[position])))
        tree.text[position] = symbol
        if levels:
            learn(tree, walker, levels, parting, position, symbol)
        position += 1
        work += 2 + levels + (tree.depth + tree.width) // 16
    return position, False
