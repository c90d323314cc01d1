"""Summaries of the past, and the hashes of the patterns that are cut from them."""

import numpy as np

from ctwzip.bytemodel.description import FEATURES
from ctwzip.bytemodel.settings import MAX_STRIDE
from ctwzip.bytemodel.state import Model, Stream, Tables
from ctwzip.jit import step
from ctwzip.lanes import eight_bytes, i64, load, store

RECENT, OLDER, OLDEST, MATCH, WORD, WORD1, WORD2, SHAPE = range(8)
ABOVE, COLUMN, FOLLOWERS, NESTING, BASES, ACTIVITY = range(8, len(FEATURES))

_WORDS = 1 << WORD | 1 << WORD1 | 1 << WORD2
_LAYOUT = 1 << ABOVE | 1 << COLUMN
_BEYOND_BYTES = (1 << len(FEATURES)) - (1 << WORD)
_NEWLINE = 10
OPENING, CLOSING, SEPARATING = b"([{<", b")]}>", b",;\t| "
_OPENS, _CLOSES, _SEPARATES = 1, 2, 3
NESTING_ROLES = {_OPENS: OPENING, _CLOSES: CLOSING, _SEPARATES: SEPARATING}


@step
def note_byte(model: Model, stream: Stream, tables: Tables, byte: int) -> None:
    """Move past a byte, and bring up to date the features that the model uses."""
    features = stream.features
    tables.seen[stream.position] = byte
    stream.position += 1
    before = i64(features[RECENT]) >> 16
    features[OLDEST] = i64(features[OLDEST]) >> 8 | i64(features[OLDER]) << 24
    stream.window = stream.window >> np.uint64(8) | np.uint64(byte) << np.uint64(56)
    features[RECENT] = stream.window >> np.uint64(32)
    features[OLDER] = stream.window
    used = model.features_used
    if used & _BEYOND_BYTES:
        if used & _WORDS:
            _note_word(stream, i64(model.letters[byte]))
        if used & 1 << SHAPE:
            _note_shape(stream, i64(model.shapes[byte]))
        if used & _LAYOUT:
            _note_layout(model, stream, tables, byte)
        if used & 1 << FOLLOWERS:
            _note_followers(model, stream, tables, before, byte)
        if used & 1 << NESTING:
            _note_nesting(stream, i64(model.roles[byte]), byte)
        if used & 1 << BASES and model.letters[byte]:
            features[BASES] = i64(features[BASES]) >> 2 | (byte >> 1 & 3) << 30
        if used & 1 << ACTIVITY:
            _note_activity(model, stream, tables)


@step
def _note_word(stream: Stream, letter: int) -> None:
    """Hashes of the word in progress and of the two before it, in either case."""
    features = stream.features
    word, word1, word2 = features[WORD], features[WORD1], features[WORD2]
    ended = (letter == 0) & (word != 0)
    features[WORD2] = word1 if ended else word2
    features[WORD1] = word if ended else word1
    longer = (i64(word) + letter) * 0x2F0B4A87 & 0xFFFFFFFF
    features[WORD] = (longer ^ longer >> 13) & -i64(letter != 0)


@step
def _note_shape(stream: Stream, shape: int) -> None:
    """The last four runs of small letters, of capitals, of digits, or of one other byte."""
    shapes = i64(stream.features[SHAPE])
    stream.features[SHAPE] = shapes if shapes >> 24 == shape else shapes >> 8 | shape << 24


@step
def _note_layout(model: Model, stream: Stream, tables: Tables, byte: int) -> None:
    """The column, and the bytes above: in records of a fixed stride, or else in lines."""
    position = i64(stream.position)
    column = i64(stream.column) + 1
    if column == model.stride if model.stride else byte == _NEWLINE:
        stream.line, stream.line_length, column = position, min(column, MAX_STRIDE), 0
    stream.column = column
    up = max(i64(stream.line_length), 2)
    first = i64(tables.seen[stream.line]) & -i64(column != 0)
    at_last_length = i64(column + 1 == up)
    stream.features[COLUMN] = min(column, 0xFFFF) << 16 | first << 8 | at_last_length << 4 | position & 7
    three_above = i64(eight_bytes(tables.seen, position - up - 6) >> np.uint64(40))
    stream.features[ABOVE] = three_above << 8 | i64(tables.seen[np.uintp(position - 2 * up)])


@step
def _note_followers(model: Model, stream: Stream, tables: Tables, before: int, byte: int) -> None:
    """The two bytes that came after the last occurrences of the latest byte, and of the latest pair."""
    followers = tables.followers
    if model.learning:
        for at in before >> 8, 256 + _pair_slot(model, before):
            followers[at] = followers[at] >> 8 | byte << 8
    pair = _pair_slot(model, i64(stream.features[RECENT]) >> 16)
    stream.features[FOLLOWERS] = i64(followers[byte]) << 16 | i64(followers[256 + pair])


@step
def _pair_slot(model: Model, pair: int) -> int:
    return int((pair ^ pair >> 9) & i64(model.summary_mask))


@step
def _note_nesting(stream: Stream, role: int, byte: int) -> None:
    """The three innermost open brackets, and how many separators the line has had."""
    nesting = i64(stream.features[NESTING])
    brackets, field = nesting >> 8, nesting & 255
    brackets = brackets >> 8 | byte << 16 if role == _OPENS else brackets
    brackets = brackets << 8 if role == _CLOSES else brackets
    field = (field + i64(role == _SEPARATES)) & (0 if byte == _NEWLINE else 255)
    stream.features[NESTING] = brackets << 8 | field


@step
def _note_activity(model: Model, stream: Stream, tables: Tables) -> None:
    """The size of the nearest residuals (all, those behind, those above), then the place in the sample."""
    size = i64(model.sample_size)
    place = i64(stream.position) & (size - 1)
    if place:
        stream.features[ACTIVITY] += 1
        return
    last = i64(stream.position) - size
    up = last + size - i64(model.stride) if model.stride >= 2 * size else last - 3 * size
    behind = 2 * _magnitude(tables, last, size) + _magnitude(tables, last - size, size)
    behind += _magnitude(tables, last - 2 * size, size)
    above = 2 * _magnitude(tables, up, size) + _magnitude(tables, up - size, size)
    above += _magnitude(tables, up + size, size)
    stream.features[ACTIVITY] = _octaves(behind + above) << 24 | _octaves(behind) << 16 | _octaves(above) << 8


@step
def _magnitude(tables: Tables, at: int, size: int) -> int:
    value = 0
    for offset in range(size):
        value = value << 8 | i64(tables.seen[np.uintp(at + offset)])
    return value


@step
def _octaves(value: int) -> int:
    """4 log2(value + 1), straight between the powers of two and rounded down."""
    return int((np.float64(value + 1).view(np.int64) >> 50) - (1023 << 2))


@step
def hash_patterns(model: Model, stream: Stream) -> None:
    """Hash the masked features of eight patterns at a time."""
    term = 0
    for vector in range(i64(model.hash_vectors)):
        total = load(model.salts, vector)
        while term < model.term_ends[vector]:
            masked = load(model.term_masks, term) & stream.features[model.term_features[np.uintp(term)]]
            mixed = (masked ^ masked >> 16) * load(model.term_factors, term)
            total = total + (mixed ^ mixed >> 15)
            term += 1
        store(stream.hashes, vector, total)
