import json
from typing import NamedTuple

import pytest

from ctwzip.cli.stat import main


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def ctwstat(capsys, tmp_path, monkeypatch):
    """Runs the command in a scratch folder."""
    monkeypatch.chdir(tmp_path)

    def run(*words):
        return Outcome(main([str(word) for word in words]), *capsys.readouterr())

    return run
