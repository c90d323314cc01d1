import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpora.sources import DNA, SPIKE_TRAIN, TERNARY_CHAIN
from ctwzip import ContextTree, CtwzipError, FormatError, LimitError
from ctwzip.tree import coding
from tests.format.plain_exact import decode as plain_decode


def ignore(_):
    pass


def check_both_decoders(values, depth):
    payload = coding.encode(values, depth, ignore)
    decoded = coding.decode(payload, len(values), values.dtype, ignore)
    assert decoded.dtype == values.dtype
    assert decoded.tolist() == plain_decode(payload, len(values)) == values.tolist()


@given(st.data(), st.sampled_from([np.uint8, np.uint16, np.uint64]), st.none() | st.integers(0, 40))
def test_any_block_comes_back(data, dtype, depth):
    alphabet = data.draw(st.lists(st.integers(0, np.iinfo(dtype).max), min_size=1, max_size=12))
    values = data.draw(st.lists(st.sampled_from(alphabet))) * data.draw(st.integers(1, 20))
    check_both_decoders(np.array(values, dtype), depth)


@pytest.mark.parametrize(("size", "depth"), [(2, 140), (3, 9), (40, 4), (300, 3)])
def test_the_specification_holds_where_odds_leave_the_range_of_a_float(size, depth):
    rng = np.random.default_rng(size)
    values = np.resize(rng.integers(size, size=3 * size), 4000)
    values[rng.integers(4000, size=40)] = rng.integers(size, size=40)
    check_both_decoders(values.astype(np.uint16), depth)


@pytest.mark.parametrize(
    ("values", "depth"),
    [
        (DNA.sample(100_000), 8),
        (SPIKE_TRAIN.sample(300_000), 40),
        (TERNARY_CHAIN.sample(50_000), 0),
        (np.tile(np.uint8([0, 0, 1]), 100_000), 5),
        (np.random.default_rng(0).integers(20_000, size=60_000).astype(np.uint16), 1),
    ],
)
def test_the_payload_is_as_long_as_the_code_length(values, depth):
    values = np.unique(values, return_inverse=True)[1].astype(values.dtype)
    done = []
    payload = coding.encode(values, depth, done.append)
    tree = ContextTree(depth).fit(values)
    ideal = (tree.code_length + depth * math.log2(len(tree.alphabet))) / 8
    assert ideal - 8 < len(payload) < 1.001 * ideal + 16
    assert np.array_equal(coding.decode(payload, len(values), values.dtype, done.append), values)
    assert sum(done) == 2 * len(values)


@given(st.binary(max_size=4), st.binary(max_size=60), st.booleans())
def test_any_bytes_give_values_or_a_format_error(start, rest, sound_header):
    payload = (bytes([7, 1, 0, 4]) if sound_header else start) + rest
    try:
        decoded = coding.decode(payload, 500, np.uint8, ignore)
    except FormatError:
        assert not sound_header
    else:
        assert decoded.tolist() == plain_decode(payload, 500)


@pytest.mark.parametrize(
    ("payload", "length"),
    [
        (b"", 5),
        (b"\x06\x01\x00\x01", 5),
        (b"\x00\x00", 5),
        (b"\x00\x01\xff\x01\x01", 5),
        (b"\0\1\0\1", 1 << 40),
    ],
)
def test_a_header_out_of_range_is_refused(payload, length):
    with pytest.raises(FormatError):
        coding.decode(payload, length, np.uint8, ignore)


def test_a_tree_past_the_memory_limit_is_refused(monkeypatch):
    values = DNA.sample(5000)
    payload = coding.encode(values, 12, ignore)
    monkeypatch.setattr(coding, "_ENTRY_LIMIT", 1000)
    with pytest.raises(LimitError, match="smaller depth"):
        coding.encode(values, 12, ignore)
    with pytest.raises(FormatError, match="limit"):
        coding.decode(payload, 5000, np.uint8, ignore)


def test_a_kernel_that_computes_other_bits_writes_nothing(monkeypatch):
    coding._check_arithmetic.cache_clear()
    monkeypatch.setattr(coding, "_KNOWN_CHECKSUM", 1)
    with pytest.raises(CtwzipError, match="compiled wrongly"):
        coding.encode(np.uint8([0, 1]), 0, ignore)
