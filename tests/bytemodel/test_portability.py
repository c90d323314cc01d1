"""Each test here compiles the kernels afresh in another process."""

import os
import pickle
import platform
import subprocess
import sys

import numpy as np
import pytest

import ctwzip
from ctwzip import bytemodel

COMPRESS = "import sys, ctwzip; sys.stdout.buffer.write(ctwzip.compress(sys.stdin.buffer.read()))"

FUZZ = """
import pickle, random, resource, sys
from ctwzip import FormatError, bytemodel

cases, rng, refused, decoded = pickle.load(sys.stdin.buffer), random.Random(0), 0, 0
if sys.platform == "linux":
    resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))
for payload, length, rounds in cases:
    for _ in range(rounds):
        damaged = bytearray(payload[: rng.choice([len(payload), rng.randrange(len(payload)) + 1])])
        for _ in range(rng.randint(1, 3)):
            damaged[rng.randrange(min(len(damaged), rng.choice([4, 40, 10**9])))] = rng.randrange(256)
        try:
            assert len(bytemodel.decode(bytes(damaged), length)) == length
            decoded += 1
        except FormatError:
            refused += 1
print(refused, decoded)
"""


def run(script, given, folder, **variables):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder)} | variables
    return subprocess.check_output([sys.executable, "-c", script], input=given, env=environment)


def has_avx2():
    from llvmlite.binding import get_host_cpu_features

    return platform.machine() in ("x86_64", "AMD64") and get_host_cpu_features().get("avx2")


@pytest.mark.parametrize(
    "processor",
    [
        {"NUMBA_CPU_NAME": "generic"},
        pytest.param(
            {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2"},
            marks=pytest.mark.skipif(not has_avx2(), reason="this processor has no AVX2"),
        ),
    ],
    ids=["generic", "avx2"],
)
def test_other_processors_write_the_same_bytes(make, tmp_path, processor):
    data = np.concatenate(
        [make("text", 9 << 15), *(make(kind, 1 << 17) for kind in ("x86", "samples", "dna"))]
    )
    assert run(COMPRESS, data.tobytes(), tmp_path, **processor) == ctwzip.compress(data)


def test_damaged_payloads_never_read_out_of_bounds(make, tmp_path):
    blocks = [(make(kind, 900), 300) for kind in ("text", "binary", "x86", "records", "dna")]
    blocks += [
        (np.tile(make("text", 700), 6), 300),
        (make("samples", 1 << 15), 60),
        (make("text", 1 << 18), 25),
    ]
    cases = [(bytemodel.encode(data, 1), len(data), rounds) for data, rounds in blocks]
    refused, decoded = map(int, run(FUZZ, pickle.dumps(cases), tmp_path, NUMBA_BOUNDSCHECK="1").split())
    assert refused > 100
    assert decoded > 100
