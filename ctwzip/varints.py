"""Whole numbers as bytes: seven bits to a byte, lowest first, with the top bit set on all but the last."""

from ctwzip.errors import FormatError


def pack(*numbers: int) -> bytes:
    packed = bytearray()
    for number in numbers:
        while number >= 128:
            packed.append(number & 127 | 128)
            number >>= 7
        packed.append(number)
    return bytes(packed)


class Reader:
    """Takes a payload apart from its front. Anything missing or out of range is a `FormatError`."""

    def __init__(self, payload: bytes | memoryview) -> None:
        self.rest = memoryview(payload)

    def take(self, count: int) -> memoryview:
        if count > len(self.rest):
            raise FormatError("the payload ends too soon")
        taken, self.rest = self.rest[:count], self.rest[count:]
        return taken

    def number(self, most: int, least: int = 0) -> int:
        number = 0
        for shift in range(0, 70, 7):
            [byte] = self.take(1)
            number |= (byte & 127) << shift
            if byte < 128:
                break
        if byte >= 128 or not least <= number <= most:
            raise FormatError("a number in the payload is out of range")
        return number
