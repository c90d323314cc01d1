"""The `.ctw` format as a compression of fsspec."""

from ctwzip.archive import CtwFile
from ctwzip.archive.layout import SUFFIX
from ctwzip.errors import import_extra


def register_fsspec() -> None:
    """Make fsspec know the compression "ctw", and infer it from the suffix `.ctw`.

    >>> import fsspec
    >>> register_fsspec()
    >>> with fsspec.open("greeting.txt.ctw", "wt", compression="infer") as file:
    ...     file.write("hello")
    5
    """
    compression = import_extra("fsspec.compression", "fsspec")
    compression.register_compression("ctw", CtwFile, SUFFIX.removeprefix("."), force=True)
