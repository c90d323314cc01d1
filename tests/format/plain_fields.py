"""The field types and the range decoder, which the pages of the specification share."""

from itertools import chain, islice, repeat


class Invalid(Exception):
    """The file breaks a rule of the specification."""


def require(holds, rule):
    if not holds:
        raise Invalid(rule)


class Fields:
    def __init__(self, data):
        self.data, self.position = data, 0

    @property
    def ended(self):
        return self.position == len(self.data)

    def take(self, count):
        self.position += count
        require(self.position <= len(self.data), "cut short")
        return self.data[self.position - count : self.position]

    def rest(self):
        return self.take(len(self.data) - self.position)

    def byte(self):
        return self.take(1)[0]

    def crc(self):
        return int.from_bytes(self.take(4), "little")

    def number(self, most=2**63 - 1):
        value = 0
        for shift in range(0, 70, 7):
            byte = self.byte()
            value |= (byte & 127) << shift
            if byte < 128:
                require(value <= most, "a number past its bound")
                return value
        raise Invalid("a number of over 10 bytes")

    def bits(self, count):
        """The bits of `count` bytes, the highest of each first."""
        return [byte >> shift & 1 for byte in self.take(count) for shift in reversed(range(8))]


class RangeDecoder:
    def __init__(self, coded):
        self.bytes = chain(coded, repeat(0))
        self.point, self.width = self.word() << 32 | self.word(), 2**64 - 1
        self.open()

    def word(self):
        return int.from_bytes(bytes(islice(self.bytes, 4)), "big")

    def open(self):
        self.low, self.size = 1, 2**24 - 2
        self.target = max(min(self.point // (self.width >> 24), 2**24 - 2) - 1, 0)

    def make_room(self, least):
        if self.size < least:
            scale = self.width >> 24
            self.point, self.width = (self.point - scale * self.low) % 2**64, scale * self.size
            if self.width < 2**32:
                self.point, self.width = (self.point << 32 | self.word()) % 2**64, self.width << 32
            self.open()

    def split(self, ones):
        if self.target < ones:
            self.size = ones
            return 1
        self.low, self.target, self.size = self.low + ones, self.target - ones, self.size - ones
        return 0
