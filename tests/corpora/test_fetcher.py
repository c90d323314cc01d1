import gzip
import hashlib
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from corpora.fetcher import Entry, FetchError, fetch, manifest

DATA = b"a small corpus"


@pytest.fixture
def entry_at(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (tmp_path / "good.gz").write_bytes(gzip.compress(DATA))
    (tmp_path / "wrong.gz").write_bytes(gzip.compress(DATA + b"!"))
    with zipfile.ZipFile(tmp_path / "good.zip", "w") as archive:
        archive.writestr("file", DATA)
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        digest = hashlib.sha256(DATA).hexdigest()
        yield lambda name: Entry(
            "set/file", len(DATA), digest, f"http://127.0.0.1:{server.server_port}/{name}"
        )
        server.shutdown()


@pytest.mark.parametrize("name", ["good.gz", "good.zip"])
def test_a_file_is_unpacked_and_fetched_only_once(entry_at, tmp_path, name):
    assert fetch(entry_at(name), tmp_path).read_bytes() == DATA
    assert fetch(entry_at("absent"), tmp_path) == tmp_path / "corpora/set/file"


@pytest.mark.parametrize(("name", "cause"), [("wrong.gz", "SHA-256"), ("absent", "404")])
def test_a_bad_download_is_not_kept(entry_at, tmp_path, name, cause):
    with pytest.raises(FetchError, match=cause):
        fetch(entry_at(name), tmp_path)
    assert not (tmp_path / "corpora").exists()


def test_the_manifest_describes_the_public_files(public_data):
    for entry in manifest():
        data = (public_data / "corpora" / entry.name).read_bytes()
        assert len(data) == entry.size and entry.matches(data)
