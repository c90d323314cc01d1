"""Settings and fixtures for the tests, the docstrings and the examples in the docs."""

import json
import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def public_data():
    """The folder that holds `corpora/` and `sequences/`. Tests that need it are skipped without it."""
    folder = os.environ.get("CTWZIP_CORPORA")
    if not (folder and Path(folder, "sequences").is_dir()):
        pytest.skip("CTWZIP_CORPORA does not name a folder with the public corpora and sequences")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def reference(public_data):
    """The right answers for the public sequences."""
    return json.loads((public_data / "sequences" / "reference.json").read_text())


@pytest.fixture(autouse=True)
def _examples_run_in_a_scratch_folder(request):
    if isinstance(request.node, pytest.DoctestItem):
        request.getfixturevalue("monkeypatch").chdir(request.getfixturevalue("tmp_path"))
