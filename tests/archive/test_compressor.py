import array
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ctwzip
from ctwzip import Compressor, CtwzipError, InputError, compress, decompress


def test_every_small_length_comes_back_with_little_overhead(text, noise):
    for length in range(301):
        for data in (text[:length], noise[:length]):
            blob = compress(data)
            assert decompress(blob) == data
            assert len(blob) <= length + 24


@pytest.mark.parametrize("length", [499, 500, 501, 999, 1000, 1001])
def test_sizes_around_a_block_boundary(text, noise, split_blocks, length):
    for data in (text[:length], noise[:length], (text[:500] + noise)[:length]):
        blob = compress(data, block_size=500)
        assert decompress(blob) == data
        assert len(split_blocks(blob)) == -(-length // 500)


def test_a_stored_block_is_laid_out_as_specified(forge):
    assert compress(b"") == forge(b"")
    assert compress(b"a") == forge(b"a")


def test_the_magic_within_content_is_escaped(noise, split_blocks):
    data = noise[:99] + b"\x89CTW\x01" + noise[99:200] + b"\x89CTW\x00\x89CTW"
    assert len(split_blocks(compress(data))) == 1
    assert decompress(compress(data)) == data
    assert decompress(compress(data[-4:])) == data[-4:]


@given(st.lists(st.integers(0, 2000), max_size=6), st.integers(1, 3))
def test_chunking_and_threads_do_not_change_the_bytes(text, cuts, threads):
    edges = [0, *sorted(cuts), 2000]
    compressor = Compressor(threads=threads, block_size=500)
    pieces = [compressor.compress(text[start:stop]) for start, stop in pairwise(edges)]
    assert b"".join(pieces) + compressor.flush() == compress(text[:2000], threads=1, block_size=500)


def test_a_byte_at_a_time_from_a_buffer_that_is_reused(text):
    compressor, buffer, blob = Compressor(threads=2, block_size=300), bytearray(1), b""
    for buffer[0] in text[:900]:
        blob += compressor.compress(buffer)
    assert blob + compressor.flush() == compress(text[:900], block_size=300)


@pytest.mark.parametrize(
    "buffer",
    [
        array.array("d", range(50)),
        np.arange(60, dtype=">i4").reshape(6, 10),
        np.arange(60).reshape(6, 10).T,
        np.empty((0, 3)),
        memoryview(b"abcdef")[::2],
    ],
)
def test_any_buffer_is_accepted(buffer):
    assert decompress(bytearray(compress(buffer))) == buffer.tobytes()


def test_several_threads_may_call_at_once(text):
    pieces = [text[start:] for start in range(0, 6000, 500)]
    with ThreadPoolExecutor(4) as pool:
        blobs = list(pool.map(compress, pieces))
        assert list(pool.map(decompress, blobs)) == pieces
    assert blobs == [compress(piece) for piece in pieces]


@pytest.mark.parametrize("threads", [1, 3])
def test_progress_adds_up_to_the_input_in_the_callers_thread(text, threads):
    calls = []
    options = {"threads": threads, "progress": lambda count: calls.append((count, threading.get_ident()))}
    blob = compress(text, block_size=1000, **options)
    assert sum(count for count, _ in calls) == len(text)
    decompress(blob, **options)
    assert sum(count for count, _ in calls) == len(text) + len(blob)
    assert {thread for _, thread in calls} == {threading.get_ident()}


def test_an_interrupted_compressor_refuses_to_go_on(text):
    def interrupt(_count):
        raise KeyboardInterrupt

    compressor = Compressor(threads=2, block_size=500, progress=interrupt)
    with pytest.raises(KeyboardInterrupt):
        compressor.compress(text)
    with pytest.raises(CtwzipError, match="earlier KeyboardInterrupt"):
        compressor.flush()


def test_a_flushed_compressor_takes_no_more():
    compressor = Compressor()
    compressor.flush()
    with pytest.raises(InputError, match="flushed"):
        compressor.compress(b"late")


@pytest.mark.parametrize(
    ("option", "value"), [("level", 10), ("threads", -1), ("model", "lz"), ("depth", 3), ("block_size", 0)]
)
def test_a_bad_option_is_named(option, value):
    with pytest.raises(InputError, match=option.replace("_", " ")):
        compress(b"", **{option: value})


@pytest.mark.parametrize("depth", [None, 0, 4])
def test_the_exact_model_codes_four_letters_in_two_bits_each(depth):
    data = np.random.default_rng(0).choice(list(b"ACGT"), 4000).astype(np.uint8).tobytes()
    blob = compress(data, model="exact", depth=depth)
    assert decompress(blob) == data
    assert len(blob) <= 1000 + 64


@pytest.mark.parametrize("dtype", ["?", "i1", "<u2", ">i2", "i4", ">u8", "i8"])
@pytest.mark.parametrize("shape", [(), (0, 3), (700,), (10, 7, 9)])
def test_an_array_keeps_its_dtype_and_shape(dtype, shape):
    symbols = np.asarray(np.random.default_rng(0).choice([-1, 0, 0, 0, 0, 7], shape)).astype(dtype).T
    restored = ctwzip.decompress_symbols(ctwzip.compress_symbols(symbols, block_size=1001))
    np.testing.assert_array_equal(restored, symbols, strict=True)
    assert restored.flags.writeable


def test_what_is_not_one_array_of_symbols_is_refused(forge):
    with pytest.raises(InputError, match="float64"):
        ctwzip.compress_symbols([0.5])
    for blob, cause in [
        (compress(b"ab"), "not an array"),
        (ctwzip.compress_symbols([1]) * 2, "several streams"),
        (forge(b"ab", flags=5, extra=b"|u1\x01\x03"), "does not fit"),
    ]:
        with pytest.raises(ctwzip.FormatError, match=cause):
            ctwzip.decompress_symbols(blob)
