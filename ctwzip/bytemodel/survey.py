"""What each stretch of a block holds, so that like can be coded with like."""

from collections import Counter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ctwzip.jit import kernel
from ctwzip.lanes import i64

_CHUNK = 1 << 15
_OWN_PART = 1 << 17  # Less content than this gains more from sharing a model than from having its own.
_STRIDE_WINDOW, _LONGEST_RECORD = 1 << 12, 1 << 10
_SHORTEST_NOISE = 1 << 10

_CONTROLS = [byte for byte in range(1, 32) if byte not in b"\b\t\n\f\r\x1b"]
_BASES = list(b"ACGTNacgtn\r\n")


class Content(NamedTuple):
    kind: str  # "noise", or the name of a preset.
    stride: int = 0


NOISE = Content("noise")


def survey(data: NDArray[np.uint8]) -> list[tuple[Content, int]]:
    """The block as runs of one content, each with its length."""
    count = max(len(data) // _CHUNK, 1)
    chunks = np.split(data, np.arange(1, count) * _CHUNK)
    strides: list[int] = []
    contents = [_classify(chunk, strides) for chunk in chunks]

    totals = Counter(content for content in contents if content != NOISE)
    kept = [content for content, total in totals.most_common() if total * _CHUNK >= _OWN_PART]
    kept = kept or [content for content, _ in totals.most_common(1)]
    host = kept[0] if kept else NOISE
    runs: list[tuple[Content, int]] = []
    for content, chunk in zip(contents, chunks, strict=True):
        if content != NOISE:
            content = host = content if content in kept else host
        before = runs.pop()[1] if runs and runs[-1][0] == content else 0
        runs.append((content, before + len(chunk)))
    return runs


def byte_counts(data: NDArray[np.uint8]) -> NDArray[np.int64]:
    counts = np.zeros(256, np.int64)
    _count_bytes(data, counts)
    return counts


def _classify(chunk: NDArray[np.uint8], strides: list[int]) -> Content:
    """One chunk's content. `strides` gathers those found so far, which are preferred to new ones."""
    counts = np.zeros(256, np.int64)
    calls = _count_bytes(chunk, counts)
    filled = len(chunk) - counts[0]  # Archives pad their members with zeros.
    if counts[_BASES].sum() > 0.85 * filled > 0:
        return Content("dna")
    if counts[_CONTROLS].sum() < 0.004 * filled and 2 * filled > len(chunk):
        return Content("text")
    if _is_noise(chunk, counts):
        return NOISE
    if calls > len(chunk) / 400:
        return Content("x86")
    stride = _find_stride(chunk, strides)
    return Content("records", stride) if stride else Content("binary")


def _is_noise(chunk: NDArray[np.uint8], counts: NDArray[np.int64]) -> bool:
    """Whether the bytes are nearly uniform, and seldom what followed the same bytes before."""
    if len(chunk) < _SHORTEST_NOISE:
        return False
    unevenness = (256 * float(counts @ counts) / len(chunk) - len(chunk) - 255) / len(chunk)
    return unevenness < 0.1 and _count_echoes(chunk, np.zeros(1 << 14, np.uint8)) < 0.025 * len(chunk)


def _find_stride(chunk: NDArray[np.uint8], strides: list[int]) -> int:
    """The distance at which bytes recur far more often than at others, or 0."""
    longest = min(_LONGEST_RECORD, len(chunk) // 4)
    start = max(longest, (len(chunk) - _STRIDE_WINDOW) // 2)
    scores = np.zeros(longest + 1, np.int64)
    changes = _score_strides(chunk[start - longest : start + _STRIDE_WINDOW], scores)
    best = scores.max()
    if changes < 32:  # Nearly constant: any model will do.
        return strides[0] if strides else 0
    if best < 1.5 * scores.mean() + 0.1 * changes:
        return 0
    for stride in strides:
        if stride <= longest and scores[stride] >= 0.5 * best:
            return stride
    peak = int(np.argmax(scores >= 0.85 * best))
    strides.insert(0, next(s for s in range(2, peak + 1) if peak % s == 0 and scores[s] >= 0.7 * best))
    return strides[0]


@kernel
def _count_bytes(chunk: NDArray[np.uint8], counts: NDArray[np.int64]) -> int:
    """Count each byte, and return how many x86 near calls there seem to be."""
    for byte in chunk:
        counts[byte] += 1
    calls = 0
    for at in range(len(chunk) - 4):
        calls += (
            (chunk[at] == 0xE8) & (np.uint8(chunk[at + 4] + 1) < 2) & (np.uint8(chunk[at + 3] + 64) < 128)
        )
    return calls


@kernel
def _count_echoes(chunk: NDArray[np.uint8], followers: NDArray[np.uint8]) -> int:
    """How often a byte is the one that last followed the same byte, or the same pair."""
    echoes = last = pair = 0
    for byte in chunk:
        at = 256 + (pair * 0x2F0B4A87 >> 16 & 0x1FFF)
        echoes += (followers[at] == byte) | (followers[last] == byte)
        followers[at] = followers[last] = byte
        pair, last = last << 8 | i64(byte), i64(byte)
    return echoes


@kernel
def _score_strides(window: NDArray[np.uint8], scores: NDArray[np.int64]) -> int:
    """Among the bytes that differ from the one before, count those that recur at each distance."""
    longest = len(scores) - 1
    here, before = window[longest:], window[max(longest - 1, 0) :]
    for stride in range(longest + 1):
        above, score = window[longest - stride :], np.uint16(0)
        for at in range(len(here)):
            score = np.uint16(score + ((here[at] == above[at]) & (here[at] != before[at])))
        scores[stride] = score
    changes, scores[0] = scores[0], 0
    return int(changes)
