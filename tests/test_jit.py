import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import ctwzip

CALL = "from ctwzip.outer import f; print(f(), len(f.stats.cache_hits))"


@pytest.fixture
def package(tmp_path):
    """A package with the real compile policy, and a kernel whose step is in another file."""
    folder = tmp_path / "ctwzip"
    folder.mkdir()
    shutil.copy(Path(ctwzip.__file__).with_name("jit.py"), folder)
    (folder / "__init__.py").touch()
    (folder / "constants.py").write_text("ANSWER = 1\n")
    (folder / "inner.py").write_text(
        "from ctwzip.constants import ANSWER\nfrom ctwzip.jit import step\n@step\ndef g(): return ANSWER\n"
    )
    (folder / "outer.py").write_text(
        "from ctwzip.inner import g\nfrom ctwzip.jit import kernel\n@kernel\ndef f(): return g()\n"
    )
    return folder


def answer_and_cache_hits(package, **variables):
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"} | variables
    command = [sys.executable, "-B", "-c", CALL]
    return subprocess.check_output(command, cwd=package.parent, env=environment, text=True).split()


def test_an_edit_two_imports_away_invalidates_the_cache(package):
    assert answer_and_cache_hits(package) == ["1", "0"]
    assert answer_and_cache_hits(package) == ["1", "1"]
    (package / "constants.py").write_text("ANSWER = 2\n")
    assert answer_and_cache_hits(package) == ["2", "0"]


def test_kernels_run_where_no_folder_is_writable(package):
    blocker = package / "__pycache__"  # Not even root can make a folder where a file stands.
    blocker.touch()
    for _ in range(2):
        assert answer_and_cache_hits(package, HOME=str(blocker), XDG_CACHE_HOME=str(blocker)) == ["1", "0"]


def test_a_damaged_cache_is_compiled_again(package):
    answer_and_cache_hits(package)
    for suffix in "nbc", "nbi":
        [file] = package.glob(f"__pycache__/*.{suffix}")
        file.write_bytes(file.read_bytes()[:40])
        assert answer_and_cache_hits(package) == ["1", "0"]
    assert answer_and_cache_hits(package) == ["1", "1"]
