"""The usual estimators of an entropy rate, in bits a symbol."""

import lzma
import math

import numba
import numpy as np

ANTROPY_LIMIT = 10**4  # Its time is quadratic: minutes for each sample of 10^6.


def plug_ins(data: np.ndarray, size: int, orders: range) -> list[float]:
    """For each order from 0 up: the empirical entropy of a symbol given so many before it."""
    blocks, rates = data.astype(np.int64), []
    for order in orders:
        if order:
            blocks = blocks[:-1] * size + data[order:]
        rates.append(_entropy(blocks) - _entropy(blocks // size))
    return rates


def _entropy(values: np.ndarray) -> float:
    shares = np.unique(values, return_counts=True)[1] / len(values)
    return float(-shares @ np.log2(shares))


def lempel_ziv(data: np.ndarray, size: int) -> float:
    """c log n / n for c phrases. Long data is parsed here, by a method that is checked against antropy's."""
    from antropy import lziv_complexity

    phrases = lziv_complexity(data[:ANTROPY_LIMIT].astype(np.int64))
    assert phrases == _phrases(data[:ANTROPY_LIMIT], size)
    if len(data) > ANTROPY_LIMIT:
        phrases = _phrases(data, size)
    return phrases * math.log2(len(data)) / len(data)


@numba.njit
def _phrases(data: np.ndarray, size: int) -> int:
    """Each phrase is the shortest string that started nowhere earlier. A suffix automaton finds them."""
    room = 2 * len(data) + 1
    move = np.zeros((room, size), np.int32)
    link, length, first_end = np.full(room, -1), np.zeros(room, np.int64), np.zeros(room, np.int64)
    last, states = 0, 1
    for end, symbol in enumerate(data):
        state, last, states = last, states, states + 1
        link[last], length[last], first_end[last] = 0, end + 1, end
        while state >= 0 and not move[state, symbol]:
            move[state, symbol], state = last, link[state]
        if state < 0:
            continue
        old = link[last] = move[state, symbol]
        if length[old] > length[state] + 1:
            move[states], link[states], first_end[states] = move[old], link[old], first_end[old]
            length[states], link[old], link[last] = length[state] + 1, states, states
            while state >= 0 and move[state, symbol] == old:
                move[state, symbol], state = states, link[state]
            states += 1
    count, state = 0, 0
    for end, symbol in enumerate(data):
        count += state == 0
        state = move[state, symbol] if first_end[move[state, symbol]] < end else 0
    return count


def xz(data: np.ndarray, size: int) -> float:
    """LZMA2 at -9e with no container, on the better of a byte for each symbol and symbols packed in bytes."""
    bits = np.unpackbits(data[:, None], axis=1)[:, -(size - 1).bit_length() :]
    filters = [{"id": lzma.FILTER_LZMA2, "preset": 9 | lzma.PRESET_EXTREME, "dict_size": 1 << 20}]
    forms = data.tobytes(), np.packbits(bits).tobytes()
    return 8 * min(len(lzma.compress(form, lzma.FORMAT_RAW, filters=filters)) for form in forms) / len(data)
