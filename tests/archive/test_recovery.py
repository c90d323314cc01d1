import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctwzip import FormatError, compress, recover


def rescue(*pieces):
    output = io.BytesIO()
    losses = recover(io.BytesIO(b"".join(pieces)), output)
    return output.getvalue(), [(loss.start, loss.size) for loss in losses]


@pytest.fixture(scope="module")
def blocks(text, split_blocks):
    return split_blocks(compress(text[:2000], block_size=500))


def test_an_intact_file_loses_nothing(blocks, text):
    assert rescue(*blocks, *blocks) == (text[:2000] * 2, [])


@given(st.integers(0, 2), st.integers(1, 60), st.sampled_from([b"", b"!?", b"\x89CTW\x01" * 9]))
def test_damage_costs_only_its_own_block(blocks, text, index, position, insert):
    damaged = blocks[index][:position] + insert + blocks[index][position + 3 :]
    start = 500 * index
    expected = text[:start] + bytes(500) + text[start + 500 : 2000]
    assert rescue(*blocks[:index], damaged, *blocks[index + 1 :]) == (expected, [(start, 500)])


def test_dropped_repeated_and_cut_blocks(blocks, text):
    one, two, _, four = blocks
    assert rescue(one, four) == (text[:500] + bytes(1000) + text[1500:2000], [(500, 1000)])
    assert rescue(one, two, *blocks[1:]) == (text[:2000], [(1000, 0)])
    assert rescue(one, two) == (text[:1000], [(1000, None)])
    assert rescue(*blocks, b"garbage") == (text[:2000], [(2000, None)])


def test_damage_across_two_streams_is_not_taken_for_one(blocks, text, noise, split_blocks):
    _, other = split_blocks(compress(noise[:600], block_size=500))
    assert rescue(blocks[0], other) == (text[:500] + bytes(500) + noise[500:600], [(500, None), (500, 500)])


def test_a_file_within_a_stored_block_is_not_taken_for_a_block(noise):
    inner = compress(noise[:1000])
    outer = compress(inner + b"tail", block_size=len(inner))
    assert rescue(outer[1:]) == (bytes(len(inner)) + b"tail", [(0, len(inner))])


def test_an_absurd_offset_is_not_filled(forge):
    assert rescue(forge(b"abc", flags=3, offset=2**60)) == (b"abc", [(0, None)])


def test_a_file_with_no_block_gives_no_output(tmp_path):
    with pytest.raises(FormatError, match="no block"):
        recover(io.BytesIO(b"plain text"), tmp_path / "out")
    assert not (tmp_path / "out").exists()
