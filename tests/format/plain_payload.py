"""The byte model's layout, parts, filters and descriptions, as docs/byte-model-format.md gives them."""

import json
import struct
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from tests.format.plain_fields import Fields, require
from tests.format.plain_model import Model

STORED, INLINE = 1, 2
CALLS, WORDS = 1, 5
SAMPLE_SIZES = {2: 1, 3: 2, 4: 4}

PRESETS_FILE = Path(__file__).parents[2] / "ctwzip/bytemodel/presets.json"
PRESETS = {preset["id"]: preset for preset in json.loads(PRESETS_FILE.read_text()).values()}
PATTERN_DEFAULTS = {"effort": 1}
CONTEXT_DEFAULTS = {"parent": 0, "stop_weight": 0, "first_rate": 90, "last_rate": 3, "mix_share": 16}
TUNING_DEFAULTS = {
    "rate_decay": 22000,
    "weight_memory": 27000,
    "weight_prior": 18000,
    "mix_start": 12000,
    "mix_first_rate": 4000,
    "mix_short_rate": 900,
    "mix_long_rate": 400,
    "mix_decay": 60,
    "echo_rate": 32767,
    "selector_rate": 32767,
    "match_least": 5,
    "match_enough": 16,
    "gate_least": 12,
}
DEFAULT_TREE = [list(range(257, 273))] + [list(range(start, start + 16)) for start in range(0, 256, 16)]


@dataclass
class Part:
    id: int
    n: int
    coded: bytes = b""
    description: dict = field(default_factory=dict)
    carried_tree: list | None = None
    effort: int = 0
    skip: int = 0
    slot_bits: int = 0
    streams: int = 0
    stride: int = 0
    filter: int = 0
    coefficients: tuple = ()
    codes: list = field(default_factory=list)
    singles: int = 0
    doubles: int = 0

    @property
    def sample_size(self):
        return SAMPLE_SIZES.get(self.filter, 1)

    @property
    def tree(self):
        return self.carried_tree or self.description.get("tree", DEFAULT_TREE)

    @property
    def tuning(self):
        return TUNING_DEFAULTS | self.description.get("tuning", {})

    def patterns(self, key):
        """Those that the part's effort keeps, by their place in the description, counted from 1."""
        filled = [PATTERN_DEFAULTS | pattern for pattern in self.description.get(key, [])]
        return {place: each for place, each in enumerate(filled, 1) if each["effort"] <= self.effort}

    def contexts(self):
        """Those that are kept. Each one's parent is counted from 1 among them."""
        every = [CONTEXT_DEFAULTS | context for context in self.description.get("contexts", [])]
        places = [0, *self.patterns("contexts")]

        def nearest(place):
            return places.index(place) if place in places else nearest(every[place - 1]["parent"])

        return [every[place - 1] | {"parent": nearest(every[place - 1]["parent"])} for place in places[1:]]


def read_part(data, length):
    fields = Fields(data)
    part = Part(fields.byte(), length)
    if part.id != STORED:
        require(part.id == INLINE or part.id in PRESETS, "id")
        inline = part.id == INLINE
        part.description = json.loads(fields.take(fields.number(65536))) if inline else PRESETS[part.id]
        part.effort, part.skip = divmod(fields.byte(), 16)
        packed = fields.byte()
        part.slot_bits, part.streams = (packed >> 4) + 10, 1 << (packed >> 2 & 3)
        require(part.slot_bits <= min(23, max(10, 3 + length.bit_length())), "slot_bits")
        if packed & 2:
            part.carried_tree = read_tree(fields)
        if packed & 1:
            read_shape(fields, part)
    part.coded = fields.rest()
    return part


def read_tree(fields):
    groups = fields.number(64)
    tops, lows = fields.bits(2 * groups), fields.take(16 * groups)
    exits = [top << 8 | low for top, low in zip(tops, lows, strict=True)]
    return [exits[16 * group : 16 * group + 16] for group in range(groups)]


def read_shape(fields, part):
    part.stride, part.filter = fields.number(32767), fields.number(5)
    if part.filter in SAMPLE_SIZES:
        part.coefficients = struct.unpack("<10h", fields.take(20))
    if part.filter == WORDS:
        part.codes = [byte for byte, bit in enumerate(fields.bits(16), 128) if bit]
        part.singles = fields.number(len(part.codes))
        part.doubles = fields.number((len(part.codes) - part.singles) * len(part.codes))
        part.n = fields.number(part.n)


def read_body(body, size):
    """The repeats, the runs and the parts."""
    if body[0] != 0:
        return [], [(0, size)], [read_part(body, size)]
    fields = Fields(body[1:])
    repeats = [(fields.number(), fields.number(), fields.number()) for _ in range(fields.number(size // 64))]
    runs = [(fields.number(1023), fields.number()) for _ in range(fields.number(1 + size // 64))]
    lengths = Counter()
    for part, length in runs:
        lengths[part] += length
    require(runs and lengths.total() + sum(length for _, length, _ in repeats) == size, "lengths")
    sizes = [fields.number() for _ in range(max(lengths) + 1)]
    return repeats, runs, [read_part(fields.take(each), lengths[part]) for part, each in enumerate(sizes)]


def undo_calls(data):
    data, i = bytearray(data), 0
    while i + 4 < len(data):
        if data[i] != 0xE8:
            i += 1
            continue
        a, b, c, s = data[i + 1 : i + 5]
        if s in (0, 255):
            t = (((s & 1) << 24 | a << 16 | b << 8 | c) - i) % 2**25
            data[i + 1 : i + 5] = t.to_bytes(4, "little")[:3] + (b"\xff" if t >> 24 else b"\0")
        i += 5
    return bytes(data)


def undo_samples(data, part):
    size = part.sample_size
    whole, modulus, row = len(data) // size * size, 256**size, part.stride // size
    x = [int.from_bytes(data[start : start + size], "big") for start in range(0, whole, size)]
    taps = [2, 3, row - 1, row, row + 1, row + 2, 2 * row - 1, 2 * row, 2 * row + 1, row - 2]
    if row < 10:
        taps = range(2, 12)

    def signed(value):
        return (value + modulus // 2) % modulus - modulus // 2

    for i in range(1, len(x)):
        pairs = zip(part.coefficients, taps, strict=True)
        change = 512 + sum(weight * signed(x[max(i - tap, 0)] - x[i - 1]) for weight, tap in pairs)
        x[i] = (x[i - 1] + (change >> 10) + (x[i] // 2 if x[i] % 2 == 0 else -(x[i] + 1) // 2)) % modulus
    return b"".join(sample.to_bytes(size, "little") for sample in x) + data[whole:]


def undo_words(data, part):
    codes, singles = part.codes, part.singles
    *words, text = data.split(b"\n", singles + part.doubles)
    require(len(words) == singles + part.doubles, "too few words")
    meanings = {bytes([codes[k]]): word for k, word in enumerate(words[:singles])}
    for k, word in enumerate(words[singles:]):
        sharing = -(-part.doubles // (len(codes) - singles))
        meanings[bytes([codes[singles + k // sharing], codes[k % sharing]])] = word
    beginnings = {code[:1] for code in meanings if len(code) == 2}

    fields, output, flip = Fields(text), bytearray(), 0
    while not fields.ended:
        piece = fields.take(1)
        if piece == b"\2":
            flip = 32
            continue
        if piece == b"\1":
            piece = fields.take(1)
        elif piece in beginnings:
            pair = piece + fields.take(1)
            piece = meanings.get(pair, pair[1:])
        else:
            piece = meanings.get(piece, piece)
        for byte in piece:
            output.append(byte ^ flip)
            flip = 0
    return bytes(output)


def decode_part(part):
    if part.id == STORED:
        return part.coded
    data = Model(part).decode()
    if part.filter == CALLS:
        return undo_calls(data)
    if part.filter in SAMPLE_SIZES:
        return undo_samples(data, part)
    return undo_words(data, part) if part.filter == WORDS else data


def decode(body, size):
    repeats, runs, parts = read_body(body, size)
    decoded = [Fields(decode_part(part)) for part in parts]
    rest, output = Fields(b"".join(decoded[part].take(length) for part, length in runs)), bytearray()
    for gap, length, distance in repeats:
        output += rest.take(gap)
        require(1 <= distance <= len(output), "distance")
        for _ in range(length):
            output.append(output[-distance])
    return bytes(output + rest.rest())
