import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from ctwzip.cli.stat import commands
from ctwzip.cli.stat.report import Report, table

NEW_COMMAND = '''"""Draw a line."""
from ctwzip.cli.stat.arguments import add_plot_option
from ctwzip.cli.stat.report import Report
from ctwzip.plot.canvas import canvas

def add_arguments(parser):
    add_plot_option(parser, "a line")

def draw():
    with canvas() as figure:
        figure.subplots().plot([0, 1])
    return figure

def run(options):
    return Report({}, [["worked"]], draw)
'''


def test_help_loads_no_models():
    script = (
        "import contextlib, sys; from ctwzip.cli.stat import main\n"
        "with contextlib.suppress(SystemExit): main(['--help'])\n"
        "sys.exit(sorted({'numba', 'scipy', 'matplotlib', 'sklearn'} & set(sys.modules)) or None)"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
    assert "simulate" in result.stdout


def test_a_new_module_is_a_subcommand_whose_plot_is_checked_first(ctwstat, tmp_path, monkeypatch):
    (tmp_path / "line.py").write_text(NEW_COMMAND)
    monkeypatch.setattr(commands, "__path__", [*commands.__path__, str(tmp_path)])
    assert ctwstat("line", "--plot", "no/line.png") == (
        1,
        "",
        "ctwstat: no/line.png: there is no folder no\n",
    )
    assert ctwstat("line", "--plot", "line.png").out == "worked\n"
    assert Path("line.png").read_bytes().startswith(b"\x89PNG")


def test_a_missing_file_is_one_line(ctwstat):
    assert ctwstat("entropy", "absent.txt") == (1, "", "ctwstat: absent.txt: No such file or directory\n")


@pytest.mark.parametrize("words", [["--depth", "-1"], ["--bins", "few"], ["--format", "xlsx"]])
def test_a_bad_option_is_a_usage_error(ctwstat, words):
    with pytest.raises(SystemExit, match="2"):
        ctwstat("entropy", "data.txt", *words)


def test_tables_align_wide_characters_and_escape_controls():
    report = Report({}, [table(("Name", "N"), [("猫", 1200), ("\x1b[2J", 0.5)])])
    assert "".join(report.text()) == "Name         N\n猫       1,200\n\\x1b[2J    0.5\n"


def test_json_has_no_nan():
    report = Report({"a": np.array([1.5, np.nan]), "b": (np.int64(2), float("inf"))}, [])
    assert "".join(report.json()) == '{"a": [1.5, null], "b": [2, null]}\n'
