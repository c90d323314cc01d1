import io
import os
import pickle
import shutil
import subprocess
import sys
import tarfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

import ctwzip
from ctwzip import FormatError, InputError, compress, decompress


class Trickle(io.RawIOBase):
    """An unseekable file that moves seven bytes at a time."""

    def __init__(self, data=b""):
        self.inner = io.BytesIO(data)

    def read(self, size):
        return self.inner.read(min(size, 7))

    def write(self, data):
        return self.inner.write(data[:7])


def test_text_mode_appends_and_iterates(tmp_path):
    for mode, line in [("xt", "één\n"), ("at", "два\n")]:
        with ctwzip.open(tmp_path / "a.ctw", mode, encoding="utf-8") as file:
            file.write(line)
    with ctwzip.open(os.fsencode(tmp_path / "a.ctw"), "rt", encoding="utf-8") as file:
        assert list(file) == ["één\n", "два\n"]


def test_short_reads_and_writes_lose_nothing_and_the_file_stays_open(text):
    with ctwzip.open(target := Trickle(), "wb", block_size=1000) as file:
        shutil.copyfileobj(io.BytesIO(text), file, 777)
        assert file.tell() == len(text)
    assert not target.closed and target.inner.getvalue() == compress(text, block_size=1000)
    with ctwzip.open(Trickle(target.inner.getvalue() * 2)) as file:
        assert not file.seekable()
        assert file.readlines() == (text * 2).splitlines(keepends=True)


def test_tarfile_and_pickle_work_over_it(tmp_path, text):
    (tmp_path / "log").write_bytes(text)
    with ctwzip.open(tmp_path / "t.ctw", "wb", block_size=4000) as file, tarfile.open(None, "w", file) as tar:
        tar.add(tmp_path / "log", "one")
        tar.add(tmp_path / "log", "two")
    with ctwzip.open(tmp_path / "t.ctw") as file, tarfile.open(fileobj=file) as tar:
        assert [tar.extractfile(name).read() for name in ("two", "one")] == [text, text]
    with ctwzip.open(tmp_path / "p.ctw", "wb") as file:
        pickle.dump({"log": bytearray(text)}, file, protocol=5)
    with ctwzip.open(tmp_path / "p.ctw") as file:
        assert pickle.load(file) == {"log": text}


@given(st.lists(st.tuples(st.integers(-700, 700), st.integers(0, 2), st.integers(0, 250)), max_size=6))
def test_seeks_agree_with_slicing(noise, moves):
    data, position = noise[:600], 0
    source = io.BytesIO(b"skip" + compress(data[:250], block_size=100) + compress(b"") + compress(data[250:]))
    source.seek(4)
    with ctwzip.open(source, threads=2) as file:
        for offset, whence, size in moves:
            position = min(max([0, position, 600][whence] + offset, 0), 600)
            assert file.seek(offset, whence) == position
            assert file.read(size) == data[position : position + size]
            position = min(position + size, 600)


def test_a_seek_skips_a_damaged_block_and_a_read_keeps_failing_on_it(text, split_blocks):
    first, second, third = split_blocks(compress(text, block_size=2000))
    with ctwzip.open(io.BytesIO(first + second[:-1] + bytes([second[-1] ^ 1]) + third)) as file:
        assert file.read(2000) == text[:2000]
        for _ in range(2):
            with pytest.raises(FormatError, match="block 2 is damaged"):
                file.read(1)
        file.seek(4000)
        assert file.read() == text[4000:]


@pytest.mark.parametrize(("mode", "options"), [("wb", {"level": 0}), ("wt", {"encoding": "?"}), ("w+", {})])
def test_a_bad_option_leaves_the_file_alone(tmp_path, mode, options):
    (path := tmp_path / "a.ctw").write_bytes(b"precious")
    with pytest.raises((InputError, LookupError)):
        ctwzip.open(path, mode, **options)
    assert path.read_bytes() == b"precious"


def test_a_closed_file_and_the_wrong_direction_are_refused():
    with ctwzip.open(io.BytesIO(), "wb") as file, pytest.raises(io.UnsupportedOperation):
        file.read()
    file.close()
    with pytest.raises(ValueError, match="closed"):
        file.write(b"late")


def test_a_file_left_open_is_ended_at_exit(tmp_path):
    script = "import ctwzip; f = ctwzip.open('a.ctw', 'wt', threads=2, block_size=500); f.write('abc' * 200)"
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True).stderr == b""
    assert decompress((tmp_path / "a.ctw").read_bytes()) == b"abc" * 200
