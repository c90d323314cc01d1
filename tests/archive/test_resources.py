"""Memory, very long streams, and inputs that only look like bytes or like a file."""

import io
import os

import numpy as np
import pytest

import ctwzip
from ctwzip import workers
from ctwzip.archive.blocks import encode_block
from ctwzip.archive.jobs import Jobs
from ctwzip.archive.layout import Coding, Kind, pack_header, parse_header
from ctwzip.archive.models import DEFAULT_LEVEL, LEVELS, ByteModel, ExactTree, model_for_reading
from ctwzip.ticks import no_tick


def expected_memory(level):
    return model_for_reading(Coding(Kind.BYTES, ByteModel(level).block_size, 0, 0, 0)).memory_needed


def test_a_reader_expects_enough_memory_for_each_level_and_no_more_for_the_default():
    assert all(expected_memory(level) >= ByteModel(level).memory_needed for level in LEVELS)
    assert expected_memory(DEFAULT_LEVEL) < ByteModel(max(LEVELS)).memory_needed


def test_fewer_blocks_run_at_once_when_a_later_one_needs_more_memory(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8), raising=False)
    monkeypatch.setattr(workers, "_memory_bytes", lambda: 5 * ExactTree().memory_needed)
    monkeypatch.setattr(workers.Pipeline, "ready", False)
    jobs, full = Jobs(None, None, None), []
    for model in ByteModel(1), ByteModel(1), ExactTree():
        jobs.submit(lambda tick: None, model, 1, 1, alone=False)
        full.append(jobs.must_take)
    jobs.cancel()
    assert full == [False, False, True]


def test_a_stream_may_pass_4_gib():
    model, blob, link = ByteModel(1), b"", None
    zeros, end = (
        encode_block(content, model, no_tick) for content in (bytearray(1 << 23), bytearray(b"end"))
    )
    for block in [zeros] * 513 + [end]:
        header = pack_header(block.coding, block is end, link)
        blob, link = blob + header + block.payload, parse_header(header).next_link
    with ctwzip.open(io.BytesIO(blob)) as file:
        assert file.seek(-5, io.SEEK_END) == (513 << 23) - 2
        assert file.read() == b"\0\0end"


@pytest.mark.parametrize("dtype", [object, [("name", object), ("n", int)]])
def test_the_addresses_of_objects_are_not_taken_for_data(dtype):
    with pytest.raises(TypeError, match="Python objects"):
        ctwzip.compress(np.zeros(3, dtype))
    assert ctwzip.decompress(ctwzip.compress(np.zeros(3, [("Open", "u1")]))) == bytes(3)


@pytest.mark.parametrize("option", ["block_size", "threads"])
def test_a_count_that_is_not_whole_is_refused_before_the_file_is_emptied(tmp_path, option):
    (path := tmp_path / "a.ctw").write_bytes(b"old")
    with pytest.raises(ctwzip.InputError, match="whole"):
        ctwzip.open(path, "w", **{option: 1e3})
    assert path.read_bytes() == b"old"


def test_a_pause_in_a_non_blocking_pipe_is_not_taken_for_the_end():
    reading, writing = os.pipe()
    os.set_blocking(reading, False)
    with os.fdopen(reading, "rb") as source, os.fdopen(writing, "wb", 0) as sink:
        sink.write(ctwzip.compress(b"the first stream"))
        with pytest.raises(BlockingIOError), ctwzip.open(source) as file:
            file.read()
