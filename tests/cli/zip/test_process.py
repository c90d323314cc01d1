"""The command as a process: pipes, signals, terminals and limits."""

import os
import pty
import shlex
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE

import pytest

from ctwzip import compress

COMMAND = [sys.executable, "-m", "ctwzip"]


def on_a_terminal(command):
    """The exit status, and what the terminal showed."""
    screen, terminal = pty.openpty()
    process = subprocess.Popen(command, stdout=terminal, stderr=terminal, env={**os.environ, "TERM": "xterm"})
    os.close(terminal)
    shown = b""
    with suppress(OSError), os.fdopen(screen, "rb", 0) as file:
        while more := file.read(4096):
            shown += more
    return process.wait(), shown.decode()


def test_tar_drives_it_through_pipes(data):
    tar = ["tar", "-I", shlex.join(COMMAND), "-f", "t.tar.ctw"]
    subprocess.run([*tar, "-c", "a"], check=True)
    assert Path("t.tar.ctw").read_bytes().startswith(b"\x89CTW")
    assert subprocess.check_output([*tar, "-xO", "a"]) == data


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_no_partial_file(data, names, number):
    Path("out").write_bytes(b"old")
    Path("out").chmod(0o600)
    # A test run in the background would pass on an ignored SIGINT.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with subprocess.Popen([*COMMAND, "-fo", "out"], stdin=PIPE, stderr=PIPE) as process:
        signal.signal(signal.SIGINT, previous)
        while len(names()) < 3 and process.poll() is None:
            time.sleep(0.02)
        assert Path(names()[0]).stat().st_mode & 0o777 == 0o600
        process.send_signal(number)
        assert (process.wait(), process.stderr.read()) == (-number, b"")
    assert (names(), Path("out").read_bytes()) == (["a", "out"], b"old")


def test_a_disk_that_takes_no_more_leaves_the_input_and_no_partial_file(data, names):
    Path("b.ctw").write_bytes(compress(b"x"))
    line = f"ulimit -f 0; exec {shlex.join(COMMAND)} -d --rm b.ctw"
    result = subprocess.run(["sh", "-c", line], capture_output=True)
    assert (result.returncode, result.stderr, names()) == (1, b"ctwzip: b: File too large\n", ["a", "b.ctw"])


@pytest.mark.parametrize(("flags", "status"), [("-d", 0), ("-dc", 1)])
def test_closed_standard_streams_fail_only_a_job_that_needs_them(data, flags, status):
    Path("b.ctw").write_bytes(compress(b"x"))
    assert subprocess.call(["sh", "-c", f"{shlex.join(COMMAND)} {flags} b.ctw <&- >&- 2>&-"]) == status


def test_a_closed_pipe_ends_it_quietly():
    with subprocess.Popen([*COMMAND, "-d"], stdin=PIPE, stdout=PIPE, stderr=PIPE) as process:
        process.stdout.close()
        process.stdin.write(compress(b"x"))
        process.stdin.close()
        assert (process.wait(), process.stderr.read()) == (141, b"")


def test_compressed_data_is_not_written_to_a_terminal(data):
    status, shown = on_a_terminal([*COMMAND, "-cf", "a"])
    assert status == 1 and shown.startswith("ctwzip: a: compressed data is not written to a terminal")


def test_a_terminal_shows_one_compile_notice_and_a_bar():
    script = """if True:
        import time
        from ctwzip.cli import console

        def work():
            with console.progress_bar("[red]name", 10, unit="bytes") as advance:
                import numba
                numba.njit(lambda: 1)()
                time.sleep(0.6)
                advance(5)

        console.run("demo", work)
    """
    status, shown = on_a_terminal([sys.executable, "-c", script])
    assert status == 0 and shown.count("demo: compiling") == 1
    assert "[red]name" in shown and "50%" in shown


@pytest.mark.parametrize("line", ["--help", "-l a.ctw"])
def test_help_and_listing_do_not_load_numba(data, line):
    Path("a.ctw").write_bytes(compress(data))
    result = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], *line.split()], capture_output=True
    )
    assert result.returncode == 0 and b"ctwzip.cli" in result.stderr and b"numba" not in result.stderr


def test_a_process_that_survives_its_own_signal_still_ends():
    script = """if True:
        import os, signal, time
        from ctwzip.cli import console

        signal.raise_signal = lambda number: None  # As for the first process of a container.
        console.run("demo", lambda: (os.kill(os.getpid(), signal.SIGTERM), time.sleep(20)) and 0)
    """
    assert subprocess.call([sys.executable, "-c", script]) == 128 + signal.SIGTERM


@pytest.mark.parametrize(("flags", "has_bar"), [("-dc", False), ("-dcv", True), ("-d", True)])
def test_no_bar_draws_over_content_on_the_screen(data, flags, has_bar):
    Path("b.ctw").write_bytes(compress(b"x"))
    script = "from ctwzip.cli import console, zip; console._BAR_DELAY_SECONDS = 0; zip.main()"
    assert ("100%" in on_a_terminal([sys.executable, "-c", script, flags, "b.ctw"])[1]) == has_bar
