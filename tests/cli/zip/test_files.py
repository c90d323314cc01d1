"""The command's treatment of files, run within this process."""

import errno
import os
from pathlib import Path

import pytest

from ctwzip import compress, decompress
from ctwzip.cli.zip import main


@pytest.fixture
def ctwzip(data, capfdbinary):
    def run(line):
        status = main(line.split())
        output, errors = capfdbinary.readouterr()
        return status, output, errors.decode()

    return run


def test_a_round_trip_keeps_the_content_mode_and_time(ctwzip, data, names):
    Path("a").chmod(0o640)
    os.utime("a", ns=(1, 1_234_567_890_123))
    assert ctwzip("--rm a") == (0, b"", "")
    assert names() == ["a.ctw"]
    assert ctwzip("-t a.ctw") == ctwzip("a.ctw -d") == (0, b"", "")
    status = Path("a").stat()
    assert (Path("a").read_bytes(), status.st_mode & 0o777, status.st_mtime_ns) == (
        data,
        0o640,
        1_234_567_890_123,
    )
    assert names() == ["a", "a.ctw"]


def test_flags_combine_and_files_join_on_standard_output(ctwzip, data):
    Path("-b").write_bytes(b"dash")
    assert ctwzip("-1kcT2 a -- -b") == (0, compress(data, 1) + compress(b"dash", 1), "")
    assert ctwzip("-c --model exact --depth 2 a")[1] == compress(data, model="exact", depth=2)


def test_an_existing_output_needs_force_and_survives_a_failure(ctwzip, data, names):
    Path("a.ctw").write_bytes(compress(b"other")[:-1])
    assert ctwzip("a") == (1, b"", "ctwzip: a: the output a.ctw exists: -f replaces it\n")
    assert ctwzip("-df --rm a.ctw") == (1, b"", "ctwzip: a.ctw: block 1 is cut short (4 of 5 bytes)\n")
    assert (Path("a").read_bytes(), names()) == (data, ["a", "a.ctw"])
    assert ctwzip("-f a")[0] == 0
    assert decompress(Path("a.ctw").read_bytes()) == data


@pytest.mark.parametrize(
    ("line", "status"), [("-f -o a", 1), ("-f -o link", 1), ("-o /dev/null", 0), ("-c", 0)]
)
def test_rm_keeps_an_input_that_has_no_file_to_replace_it(ctwzip, data, line, status):
    Path("link").symlink_to("a")
    assert ctwzip(f"--rm a {line}")[0] == status
    assert Path("a").read_bytes() == data


def test_rm_follows_the_syncs_and_spares_an_input_that_changed(ctwzip, monkeypatch, names):
    seen = []
    monkeypatch.setattr(os, "fsync", lambda _: seen.append((Path("a").exists(), Path("a.ctw").exists())))
    assert ctwzip("--rm a")[0] == 0
    assert seen == [(True, False), (True, True)]
    monkeypatch.setattr(os, "fsync", lambda _: os.utime("a.ctw", (1, 1)))
    assert "changed while it was read" in ctwzip("-d --rm a.ctw")[2]
    assert names() == ["a", "a.ctw"]


def test_odd_files_are_skipped_as_xz_skips_them(ctwzip, data):
    Path("folder").mkdir()
    Path("link").symlink_to("a")
    Path("b.ctw").touch()
    os.mkfifo("pipe")
    for line, cause in [
        ("folder", "is a directory"),
        ("link", "is a symbolic link"),
        ("-f pipe", "is not a regular file"),
        ("b.ctw", "already has the .ctw suffix"),
        ("-d a", "has an unknown suffix"),
    ]:
        assert ctwzip(line) == (2, b"", f"ctwzip: {line.split()[-1]}: {cause}, skipping\n")
    assert ctwzip("-q folder") == (2, b"", "")
    assert ctwzip("-c link") == (0, compress(data), "")


def test_one_bad_file_does_not_stop_the_rest_and_its_name_stays_text(ctwzip, names):
    assert ctwzip("gone\x1b[2J . a")[::2] == (
        1,
        "ctwzip: gone\\x1b[2J: No such file or directory\nctwzip: .: is a directory, skipping\n",
    )
    assert names() == ["a", "a.ctw"]


def test_a_tree_of_files_goes_there_and_back(ctwzip, names):
    Path("d/e").mkdir(parents=True)
    for index in range(20):
        Path(f"d/e/{index}.txt").write_text("x" * index)
    before = names()
    assert ctwzip("-r --rm -T3 .") == (0, b"", "")
    assert sum(name.endswith(".ctw") for name in names()) == 21
    assert ctwzip("-dr --rm -T3 .") == (0, b"", "")
    assert (names(), Path("d/e/19.txt").read_text()) == (before, "x" * 19)


def test_a_listing_counts_streams_blocks_and_bytes(ctwzip, data):
    Path("a.ctw").write_bytes(blob := compress(data, block_size=1000) * 2)
    lines = ctwzip("-lv a.ctw")[1].decode().splitlines()
    assert lines[1].split()[:4] == ["2", "6", f"{len(blob):,}", "6,000"]
    assert len(lines) == 2 + 6


def test_recovery_names_what_is_lost_and_keeps_the_input(ctwzip, data, names):
    Path("b.ctw").write_bytes(compress(data, block_size=1000)[1:])
    message = "ctwzip: b.ctw: bytes 0 to 999 are lost, and written as zeros\n"
    assert ctwzip("-d --recover --rm b.ctw") == (1, b"", message)
    assert (Path("b").read_bytes(), names()) == (bytes(1000) + data[1000:], ["a", "b", "b.ctw"])


@pytest.mark.parametrize(
    "line", ["-0 a", "-Tx a", "--depth 3 a", "--recover a", "-o b a a", "--block-size 0 a"]
)
def test_bad_usage_is_one_line(ctwzip, line, names):
    status, _, errors = ctwzip(line)
    assert (status, errors.count("\n"), names()) == (1, 1, ["a"])


def test_an_input_that_is_a_link_to_its_own_output_is_refused(ctwzip, data):
    Path("a").rename("a.ctw")
    Path("a").symlink_to("a.ctw")
    assert ctwzip("-f a") == (1, b"", "ctwzip: a: the output is the input itself\n")
    assert Path("a").read_bytes() == data


def test_rm_keeps_a_link_that_is_named_with_an_output(ctwzip, names):
    Path("link").symlink_to("a")
    assert ctwzip("--rm link -o b")[0] == 0
    assert names() == ["a", "b", "link"]


def test_a_system_with_the_calls_of_windows_keeps_mode_and_time(ctwzip, monkeypatch, names):
    Path("a").chmod(0o640)
    os.utime("a", (1, 12345))
    for name in "fchmod", "fchown", "O_DIRECTORY":
        monkeypatch.delattr(os, name)
    monkeypatch.setattr(os, "supports_fd", set())
    assert (ctwzip("--rm a"), names()) == ((0, b"", ""), ["a.ctw"])
    assert (Path("a.ctw").stat().st_mode & 0o777, Path("a.ctw").stat().st_mtime) == (0o640, 12345)


def test_a_file_system_without_modes_still_gets_the_file_and_its_time(ctwzip, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOTSUP, "Operation not supported")

    os.utime("a", (1, 12345))
    monkeypatch.setattr(os, "chmod", refuse)
    assert ctwzip("a") == (0, b"", "")
    assert (Path("a.ctw").stat().st_mode & 0o777, Path("a.ctw").stat().st_mtime) == (0o600, 12345)
