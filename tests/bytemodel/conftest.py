import numpy as np
import pytest

from corpora import generators


def machine_code(size, seed):
    """A few instructions in any order, with near calls of a few functions."""
    random = np.random.default_rng(seed)
    instructions = [random.bytes(length) for length in random.integers(1, 6, 40)]
    functions, code = random.integers(0, size, 20), bytearray()
    while len(code) < size:
        code += b"".join(instructions[pick] for pick in random.integers(0, 40, 5))
        code += b"\xe8" + int(random.choice(functions) - len(code) - 5).to_bytes(4, "little", signed=True)
    return bytes(code[:size])


def records(size, seed):
    """Rows of 13 bytes in which each column has its own few values."""
    random = np.random.default_rng(seed)
    values = random.integers(0, 256, (13, 2), np.uint8)
    return values[np.arange(13), (random.random((size // 13 + 1, 13)) < 0.1).astype(int)].tobytes()[:size]


MAKERS = {
    "text": generators.json_lines,
    "binary": generators.sqlite_database,
    "x86": machine_code,
    "records": records,
    "samples": generators.int16_audio,
    "dna": generators.fasta,
    "noise": generators.random_bytes,
}


@pytest.fixture(scope="session")
def make():
    """`make(kind, size)`: seeded bytes of one kind, as a read-only array."""
    return lambda kind, size, seed=0: np.frombuffer(MAKERS[kind](size, seed)[:size], np.uint8)
