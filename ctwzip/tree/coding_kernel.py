"""The exact tree on the arithmetic coder. One kernel encodes and decodes, as docs/exact-coding.md specifies."""

import numpy as np
from numpy.typing import NDArray

from ctwzip.coder import Channel, code_bit, make_room, spare_intervals
from ctwzip.jit import kernel, step
from ctwzip.tree.nodes import SLICE, Tree
from ctwzip.tree.walking import Walker, descend, has_room, learn, predict

# More than the coder's own least, so that the rare symbols of a sparse train keep their precision.
_ROOM = 1 << 19
_MOST_CHOICES = 16  # For one symbol.


@step
def _code_symbol(channel: Channel, chances: NDArray[np.float64], symbol: int) -> int:
    """Halve the range of symbols until one is left. `chances` are turned into their running sums."""
    for index in range(1, len(chances)):
        chances[index] += chances[index - 1]
    low, high, below, through = 0, len(chances), 0.0, chances[len(chances) - 1]
    while high - low > 1:
        middle = (low + high) >> 1
        cut = chances[middle - 1]
        make_room(channel, _ROOM)
        if code_bit(channel, (through - cut) / (through - below), int(symbol >= middle)):
            low, below = middle, cut
        else:
            high, through = middle, cut
    return low


@kernel
def code_some(
    tree: Tree, walker: Walker, channel: Channel, chances: NDArray[np.float64], position: int
) -> tuple[int, bool]:
    """Code a slice of the tree's text, or decode into it. Returns the next position, and whether room ran out."""
    work = 0
    while position < len(tree.text) and work < 4 * SLICE and spare_intervals(channel) >= _MOST_CHOICES:
        levels = parting = 0
        if position >= tree.depth:
            levels, parting = descend(tree, walker, tree.text, position, tree.depth)
            if not has_room(tree, levels):
                return position, True
        predict(tree, walker, levels, chances)  # With no levels, all symbols are equally likely.
        symbol = _code_symbol(channel, chances, int(np.int64(tree.text[position])))
        tree.text[position] = symbol
        if levels:
            learn(tree, walker, levels, parting, position, symbol)
        position += 1
        work += 2 + levels + (tree.depth + tree.width * (1 + levels)) // 16
    return position, False
