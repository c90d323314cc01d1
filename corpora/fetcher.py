"""Downloads the public corpora that `manifest.csv` lists, and checks each file against its digest.

Calgary, Canterbury, large and artificial are the University of Canterbury's (http://corpus.canterbury.ac.nz).
Silesia is Sebastian Deorowicz's. The manifest points at public mirrors, which keep each file compressed.
They go in `corpora/`. The symbol sequences that some tests read from `sequences/` are not fetched.
"""

import csv
import gzip
import hashlib
import io
import zipfile
import zlib
from pathlib import Path
from typing import NamedTuple
from urllib.request import urlopen

_TIMEOUT_SECONDS = 60


class FetchError(Exception):
    """A download failed, or is not the file that the manifest lists."""


class Entry(NamedTuple):
    name: str  # corpus/file
    size: int
    sha256: str
    url: str

    def matches(self, data: bytes) -> bool:
        return hashlib.sha256(data).hexdigest() == self.sha256


def manifest() -> list[Entry]:
    rows = csv.DictReader(Path(__file__).with_name("manifest.csv").read_text().splitlines())
    return [Entry(row["name"], int(row["size"]), row["sha256"], row["url"]) for row in rows]


def fetch(entry: Entry, folder: Path) -> Path:
    """Put the file at `folder/corpora/NAME`, unless it is there already."""
    path = folder / "corpora" / entry.name
    if path.exists() and entry.matches(path.read_bytes()):
        return path
    try:
        with urlopen(entry.url, timeout=_TIMEOUT_SECONDS) as response:
            data = _unpack(entry, response.read())
    except (OSError, EOFError, KeyError, zipfile.BadZipFile, zlib.error) as error:
        raise FetchError(f"{entry.url}: {error}") from error
    if not entry.matches(data):
        raise FetchError(f"{entry.url}: the SHA-256 is not that of {entry.name}")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


def _unpack(entry: Entry, download: bytes) -> bytes:
    packed = io.BytesIO(download)
    is_zip = entry.url.endswith(".zip")
    with zipfile.ZipFile(packed).open(Path(entry.name).name) if is_zip else gzip.open(packed) as file:
        return file.read(entry.size + 1)
