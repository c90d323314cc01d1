"""The byte model's streams, features, match and gate, as docs/byte-model-format.md gives them."""

from collections import defaultdict
from string import ascii_lowercase, ascii_uppercase, digits

from tests.format.plain_fields import RangeDecoder
from tests.format.plain_mixer import Mixer

START, WORD = 65600, 2**32 - 1
FEATURES = (
    *("recent", "older", "oldest", "match", "word", "word1", "word2"),
    *("shape", "above", "column", "followers", "nesting", "bases", "activity"),
)
LETTERS = {byte: byte for byte in [*ascii_lowercase.encode(), *range(128, 256)]}
SHAPES = dict.fromkeys(LETTERS, ord("a")) | dict.fromkeys(digits.encode(), ord("0"))
SHAPES |= dict.fromkeys(ascii_uppercase.encode(), ord("A"))
LETTERS |= {byte: byte + 32 for byte in ascii_uppercase.encode()}


def four(*values):
    return int.from_bytes(bytes(values), "big")


def push(value, byte, bits):
    return value >> 8 | byte << (bits - 8)


def stir(value, shift):
    value &= WORD
    return value ^ value >> shift


def masks_of(pattern):
    """The mask of each feature that is named. Any other adds nothing to a hash."""
    terms = (term.partition(":") for term in pattern["masks"].split())
    return {name: int(mask or "ffffffff", 16) for name, _, mask in terms}


class Stream:
    def __init__(self, start, end):
        self.position, self.line, self.end = start, start, end
        self.features, self.misses = dict.fromkeys(FEATURES, 0), 0xFFFF
        self.line_length = self.column = self.match = self.match_length = self.group = 0
        self.hashes, self.checks, self.lookups = [], [], []
        self.gate = self.in_hand = None
        self.begun = False


class Model:
    def __init__(self, part):
        self.part, self.tuning = part, part.tuning
        contexts, selectors, keys = part.contexts(), part.patterns("selectors"), part.patterns("keys")
        self.masks = [masks_of(pattern) for pattern in [*contexts, *selectors.values(), *keys.values()]]
        self.first_key = len(contexts) + len(selectors)
        self.coder = RangeDecoder(part.coded)
        self.mixer = Mixer(part, contexts, self.coder)
        self.seen = bytearray(START + part.n + 1)
        self.summary_mask = 2 ** min(part.slot_bits, 16) - 1
        self.index, self.after_byte, self.after_pair = defaultdict(int), defaultdict(int), defaultdict(int)
        self.gates = {}

    def decode(self):
        part = self.part
        unit = max(part.stride, 1) * part.sample_size
        starts = [START + part.n * s // part.streams // unit * unit for s in range(part.streams)]
        streams = [Stream(*span) for span in zip(starts, [*starts[1:], START + part.n], strict=True)]
        while streams := [stream for stream in streams if stream.position < stream.end]:
            for stream in streams:
                self.take_turn(stream)
        return bytes(self.seen[START : START + part.n])

    def take_turn(self, stream):
        modelled = stream.begun and stream.in_hand is None
        stream.begun = True
        if modelled:
            checks = stream.checks[: self.first_key]
            outcome = self.mixer.decode_exit(stream.group, checks, stream.features["match"])
            if outcome >= 256:
                stream.group = outcome - 256
                self.compute_checks(stream)
                return
            stream.in_hand = outcome
        for _ in range(64):
            if stream.in_hand is not None:
                self.update_gate(stream, stream.in_hand)
                self.follow_match(stream, stream.in_hand)
                self.note_byte(stream, stream.in_hand)
                if stream.position == stream.end:
                    return
                if modelled:
                    self.seek_match(stream)
                self.note_match(stream)
            if not self.open_gate(stream):
                stream.in_hand, stream.group = None, 0
                self.hash_patterns(stream)
                self.compute_checks(stream)
                return
            stream.in_hand, modelled = self.seen[stream.match], False

    def hash_patterns(self, stream):
        def term(name, mask):
            factor = 0x2F0B4A87 + FEATURES.index(name) * 0x1B873592
            return stir(stir(stream.features[name] & mask, 16) * factor, 15)

        stream.hashes = [
            (p + 1) * 0x9E3779B1 + sum(term(name, mask) for name, mask in masks.items())
            for p, masks in enumerate(self.masks)
        ]

    def compute_checks(self, stream):
        stream.checks = [stir((each + stream.group * 0x3D4D51CB) * 0x2C9277B5, 15) for each in stream.hashes]
        if stream.group == 0:
            stream.lookups = stream.checks[self.first_key :]

    def note_byte(self, stream, byte):
        self.seen[stream.position] = byte
        stream.position += 1
        features, old = stream.features, stream.features["recent"]
        features["oldest"] = push(features["oldest"], features["older"] & 255, 32)
        features["older"] = push(features["older"], old & 255, 32)
        features["recent"] = push(old, byte, 32)
        if byte in LETTERS:
            features["word"] = stir((features["word"] + LETTERS[byte]) * 0x2F0B4A87, 13)
            features["bases"] = features["bases"] >> 2 | (byte >> 1 & 3) << 30
        elif features["word"]:
            features["word2"], features["word1"], features["word"] = features["word1"], features["word"], 0
        if SHAPES.get(byte, byte) != features["shape"] >> 24:
            features["shape"] = push(features["shape"], SHAPES.get(byte, byte), 32)
        features["column"], features["above"] = self.column_and_above(stream, byte)
        features["followers"] = self.followers(old, features["recent"], byte)
        features["nesting"] = self.nesting(features["nesting"], byte)
        features["activity"] = self.activity(features["activity"], stream.position)

    def column_and_above(self, stream, byte):
        seen, position = self.seen, stream.position
        stream.column += 1
        if stream.column == self.part.stride if self.part.stride else byte == 10:
            stream.line, stream.line_length, stream.column = position, min(stream.column, 32767), 0
        up, first = max(stream.line_length, 2), seen[stream.line] if stream.column else 0
        column = min(stream.column, 65535) << 16 | first << 8 | (stream.column + 1 == up) << 4 | position & 7
        q = position - up
        return column, four(seen[q + 1], seen[q], seen[q - 1], seen[q - up])

    def followers(self, old, recent, byte):
        def pair(value):
            return stir(value >> 16, 9) & self.summary_mask

        self.after_byte[old >> 24] = push(self.after_byte[old >> 24], byte, 16)
        self.after_pair[pair(old)] = push(self.after_pair[pair(old)], byte, 16)
        return self.after_byte[byte] << 16 | self.after_pair[pair(recent)]

    @staticmethod
    def nesting(feature, byte):
        brackets, count = divmod(feature, 256)
        if byte in b"([{<":
            brackets = push(brackets, byte, 24)
        elif byte in b")]}>":
            brackets = brackets << 8 & 0xFFFFFF
        return brackets << 8 | (0 if byte == 10 else (count + (byte in b",;\t| ")) % 256)

    def activity(self, feature, position):
        z, stride = self.part.sample_size, self.part.stride
        if position % z:
            return feature + 1

        def v(q):
            return int.from_bytes(self.seen[q : q + z], "big")

        def g(x):
            e = (x + 1).bit_length() - 1
            return 4 * e + (4 * (x + 1) >> e) - 4

        q = position - (stride if stride >= 2 * z else 4 * z)
        behind = 2 * v(position - z) + v(position - 2 * z) + v(position - 3 * z)
        over = 2 * v(q) + v(q - z) + v(q + z)
        return four(g(behind + over), g(behind), g(over), 0)

    def follow_match(self, stream, byte):
        hit = self.seen[stream.match] == byte
        stream.match_length = stream.match_length + 1 if hit else 0
        stream.misses = (stream.misses << 1 | (not hit)) & 0xFFFF
        stream.match = min(stream.match + 1, START + self.part.n)

    def seek_match(self, stream):
        seen, features = self.seen, stream.features
        for lookup in stream.lookups:
            place, tag = lookup >> (32 - min(self.part.slot_bits + 2, 22)), (lookup & 31) << 27
            candidate, self.index[place] = self.index[place] ^ tag, tag | stream.position
            wanted = stream.match_length < self.tuning["match_enough"]
            if not (0 < candidate < 2**27 and wanted and candidate != stream.match):
                continue
            past = (features["recent"] << 32 | features["older"]).to_bytes(8, "big")
            past += seen[stream.position - 32 : stream.position - 8][::-1]
            count = next((i for i in range(32) if seen[candidate - 1 - i] != past[i]), 32)
            if count > stream.match_length and count >= self.tuning["match_least"]:
                stream.match, stream.match_length, stream.misses = candidate, count, 0

    def note_match(self, stream):
        if stream.misses == 0:
            state = 4 + sum(step <= stream.match_length for step in (8, 12, 16, 24, 32, 48, 63))
        else:
            state = 1 + min(stream.match_length // 2, 2) if stream.misses.bit_count() <= 2 else 0
        stream.features["match"] = state and four(self.seen[stream.match], state, stream.misses & 255, 0)

    def read_gate(self, stream):
        return self.gates.get(stream.gate) or ((2**24 - 1) // min(stream.match_length, 1024), 4)

    def open_gate(self, stream):
        """Whether the match holds."""
        stream.gate, features = None, stream.features
        if self.part.skip == 0 or stream.match_length < self.tuning["gate_least"]:
            return False
        mixed = features["recent"] >> 8 ^ (features["match"] >> 16) * 0x9E3779
        stream.gate = mixed * 0x2C9277B5 >> 20 & self.summary_mask
        failure = self.read_gate(stream)[0] >> 8
        if failure >= 65536 >> self.part.skip:
            return False
        self.coder.make_room(65536)
        if self.coder.split(1 + ((2 * failure + 1) * (self.coder.size - 2) >> 17)) == 0:
            return True
        features["match"] |= 15 << 16
        return False

    def update_gate(self, stream, byte):
        if stream.gate is not None:
            chance, visits = self.read_gate(stream)
            goal = 0 if self.seen[stream.match] == byte else 2**24 - 1
            chance += (goal - chance) * (65535 // (visits + 1)) >> 16
            self.gates[stream.gate] = chance, min(visits + 1, 255)
