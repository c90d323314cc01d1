from contextlib import suppress
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctwzip import Decompressor, FormatError, LimitError, compress, decompress


@pytest.fixture(scope="module")
def blob(text, noise):
    return compress(text[:400] + noise[:20], block_size=200)


def test_every_truncation_is_caught(blob):
    for length in range(len(blob)):
        with pytest.raises(FormatError, match=r"cut short|empty"):
            decompress(blob[:length], threads=1)


def test_every_flipped_bit_is_caught(noise):
    blob = compress(b"a" * 200 + noise[:5], block_size=200)
    for position, bit in product(range(len(blob)), range(8)):
        damaged = bytearray(blob)
        damaged[position] ^= 1 << bit
        with pytest.raises(FormatError):
            decompress(damaged, threads=1)


def test_blocks_out_of_their_order_are_caught(blob, split_blocks):
    blocks = split_blocks(blob)
    for length in range(1, 5):
        for order in set(product(range(3), repeat=length)) - {(0, 1, 2)}:
            with pytest.raises(FormatError):
                decompress(b"".join(blocks[index] for index in order), threads=1)


def test_a_block_from_a_file_that_began_alike_is_caught(split_blocks):
    ours, theirs = (split_blocks(compress(data, block_size=2)) for data in (b"aabbcc", b"aaxxcc"))
    with pytest.raises(FormatError, match="block 3 is out of place"):
        decompress(ours[0] + theirs[1] + ours[2])


@pytest.mark.parametrize("tail", [b"\0", b"garbage", b"\x89CT", b"\x89CTW\x01\x10" + bytes(30)])
def test_trailing_garbage_or_a_damaged_second_stream_is_caught(blob, tail):
    with pytest.raises(FormatError):
        decompress(blob + tail)


def test_a_newer_file_is_called_so(blob, forge):
    for newer in (blob[:4] + b"\x02" + blob[5:], forge(b"a", kind=6), forge(b"a", flags=9)):
        with pytest.raises(FormatError, match="newer ctwzip"):
            decompress(newer)


@pytest.mark.parametrize(
    "fields",
    [
        {"size": 2**26 + 1},
        {"size": 2**70},
        {"payload_size": 2**40},
        {"kind": 3},
        {"extra": b"?"},
        {"flags": 5, "extra": b"<f8\x00"},
        {"flags": 3},
    ],
)
def test_an_absurd_header_is_refused(forge, fields):
    with pytest.raises(FormatError, match="impossible header"):
        decompress(forge(b"abc", **fields))


@given(st.binary(max_size=60), st.integers(0, 5))
def test_a_false_payload_with_right_checksums_gives_no_wrong_bytes(forge, payload, kind):
    with pytest.raises(FormatError):
        decompress(forge(payload, content=bytes(range(64)), kind=kind))


@given(st.binary(max_size=40))
def test_any_header_fields_give_a_format_error_or_the_content(forge, extra):
    for flags in range(8):
        with suppress(FormatError):
            assert decompress(forge(b"abc", flags=flags, extra=extra)) == b"abc"


def test_the_cap_on_output_counts_all_streams(blob):
    assert len(decompress(blob + compress(b"") + blob, max_size=840)) == 840
    with pytest.raises(LimitError, match="840 bytes"):
        decompress(blob + blob, max_size=839)


def test_a_byte_at_a_time_ends_exactly_at_the_last(blob, text, noise):
    decompressor, content = Decompressor(), b""
    for byte in blob:
        assert decompressor.needs_input and not decompressor.eof
        content += decompressor.decompress(bytes([byte]))
    assert (content, decompressor.eof, decompressor.unused_data) == (text[:400] + noise[:20], True, b"")
    with pytest.raises(EOFError):
        decompressor.decompress(b"")


@pytest.mark.parametrize("max_length", [1, 199, 200, 420, 421])
def test_max_length_holds_output_back(blob, text, noise, max_length):
    decompressor = Decompressor(threads=2)
    assert decompressor.decompress(blob + b"next", 0) == b""
    pieces = []
    while not decompressor.eof:
        assert not decompressor.needs_input
        pieces.append(decompressor.decompress(b"", max_length))
    content = text[:400] + noise[:20]
    assert pieces == [content[start : start + max_length] for start in range(0, 420, max_length)]
    assert decompressor.unused_data == b"next"


def test_input_and_output_may_run_out_together(blob, split_blocks):
    decompressor = Decompressor()
    assert len(decompressor.decompress(split_blocks(blob)[0], 200)) == 200
    assert decompressor.needs_input and not decompressor.eof
