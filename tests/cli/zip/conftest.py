from pathlib import Path

import pytest

from corpora.generators import csv_table


@pytest.fixture
def data(tmp_path, monkeypatch):
    """The content of the file `a`, alone in the working directory."""
    monkeypatch.chdir(tmp_path)
    Path("a").write_bytes(content := csv_table(3000, 0))
    return content


@pytest.fixture
def names(tmp_path):
    return lambda: sorted(str(path.relative_to(tmp_path)) for path in tmp_path.rglob("*"))
