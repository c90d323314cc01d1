import lzma

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctwzip import FormatError, bytemodel
from ctwzip.bytemodel.levels import LEVELS
from ctwzip.bytemodel.payload import decode_block, encode_block


def round_trip(data, level=6):
    """The payload's size, having checked the bytes that come back and the progress reported."""
    data, ticks = np.frombuffer(bytes(data), np.uint8), []
    payload = encode_block(data, LEVELS[level], ticks.append)
    assert sum(ticks) == len(data)
    assert np.array_equal(decode_block(payload, len(data), ticks.append), data)
    assert sum(ticks) == 2 * len(data)
    return len(payload)


@pytest.mark.parametrize("kind", ["text", "x86", "dna", "noise"])
def test_every_short_length_comes_back(make, kind):
    data = make(kind, 300)
    for length in range(1, 301):
        round_trip(data[:length])


@pytest.mark.parametrize("kind", ["text", "binary", "x86", "records", "samples", "dna"])
def test_every_kind_beats_xz_and_gains_from_higher_levels(make, kind):
    data = make(kind, 70_001)
    fast, default, best = (round_trip(data, level) for level in (1, 6, 9))
    assert default < len(lzma.compress(data))
    assert max(default, best) < 1.01 * fast


@given(
    st.lists(
        st.tuples(st.binary(min_size=1, max_size=9), st.sampled_from([1, 7, 63, 64, 65, 900])), min_size=1
    )
)
def test_runs_and_matches_may_end_anywhere(runs):
    round_trip(b"".join(piece * count for piece, count in runs), level=1)


def test_a_mixed_block_costs_about_what_its_members_do(make):
    members = [make(kind, 10 << 15) for kind in ("text", "noise", "samples", "dna", "x86")]
    assert round_trip(np.concatenate(members), 2) < 1.005 * sum(round_trip(member, 2) for member in members)


def test_noise_is_stored_but_its_repeats_are_found(make):
    noise = make("noise", 100_000)
    assert bytemodel.encode(noise, 6) is None
    assert round_trip(np.tile(noise, 8)) < 100_100


def test_zeros_cost_almost_nothing():
    assert round_trip(bytes(1 << 24)) < 60


@pytest.mark.parametrize("genome", ["enterophage", "gene_s", "sars_cov_2", "simian_40"])
@pytest.mark.parametrize("width", [60, 70, 80])
def test_wrapped_genomes_cost_under_two_bits_a_base(public_data, genome, width):
    digits = (public_data / "sequences" / f"{genome}.txt").read_bytes().strip()
    bases = digits.translate(bytes.maketrans(b"0123", b"ACGT"))
    lines = b"".join(bases[at : at + width] + b"\n" for at in range(0, len(bases), width))
    assert 8 * round_trip(lines) < 2 * len(bases)


def test_code_length_is_near_the_entropy_of_independent_bytes():
    chances = np.array([0.5, 0.25, 0.125, 0.125])
    data = np.random.default_rng(0).choice(np.array([3, 90, 97, 250], np.uint8), 200_000, p=chances)
    assert 1.74 < bytemodel.code_length(data) / len(data) < 1.8


@pytest.mark.parametrize(
    ("payload", "cause"),
    [
        (b"", "ends too soon"),
        (b"\xfa\x60\x00", "unknown"),
        (b"\x03\x60\xe0", "too large"),
        (b"\x01short", "ends too soon"),
        (b"\x02\x02{}\x60\x00", "description"),
        (b"\x03\x60\x02\x01\xff\xff" + bytes(16), "leads nowhere"),
        (b"\x00\x01\x00\x50\x01", "out of range"),
        (b"\x00\x00\x01\x00\x05", "add up"),
    ],
)
def test_an_absurd_payload_is_refused_with_its_cause(payload, cause):
    with pytest.raises(FormatError, match=cause):
        bytemodel.decode(payload, 100)
