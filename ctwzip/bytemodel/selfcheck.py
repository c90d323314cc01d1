"""The kernel is compiled on the user's machine, so it must pass a known vector before it writes data."""

import json
import zlib
from functools import cache

import numpy as np

from ctwzip.bytemodel.description import FEATURES
from ctwzip.bytemodel.machine import Machine
from ctwzip.bytemodel.settings import Settings
from ctwzip.coder import Encoder
from ctwzip.errors import CtwzipError

_KNOWN_CHECKSUM = 0x3BA1DDCA

# Every feature, with and without weighting.
DESCRIPTION = json.dumps(
    {
        "contexts": [
            {"masks": feature, "parent": index, "stop_weight": 140 * (index < 4)}
            for index, feature in enumerate(FEATURES)
        ],
        "selectors": [{"masks": "match:00ff0000"}],
        "keys": [{"masks": "recent"}],
        "tuning": {},
    }
).encode()


def known_vector_checksum() -> int:
    lines = (f"{n * n} (is the Square of {n}),\t{chr(n * 7)} as every line here says\n" for n in range(24))
    data = np.frombuffer("".join(lines).encode(), np.uint8)
    encoder = Encoder()
    Machine(Settings(DESCRIPTION, effort=1, slot_bits=10, streams=2, skip=4), len(data)).encode(data, encoder)
    return zlib.crc32(encoder.finish())


@cache
def check_kernel() -> None:
    if known_vector_checksum() != _KNOWN_CHECKSUM:
        raise CtwzipError(
            "the model compiled on this machine fails its self-check, so nothing was written: "
            "reinstall ctwzip and numba"
        )
