"""The saved-tree format of docs/context-trees.md: settings and data, from which the tree is refitted."""

import json
import os
import secrets
import struct
import zlib
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ctwzip.binning import bin_edges
from ctwzip.errors import FormatError, InputError
from ctwzip.symbols import Symbols, alphabet_labels, code_type
from ctwzip.tree.labels import as_label, json_label
from ctwzip.tree.nodes import MAX_SYMBOLS
from ctwzip.tree.prior import check_settings

MAGIC = b"\x89CTWTREE"
VERSION = 1
_START = struct.Struct("<8sII")  # Magic, version, length of the header.
_CHECK = struct.Struct("<I")


class Saved(NamedTuple):
    depth: int
    beta: float | None
    symbols: Symbols
    stated: bool
    missing: int
    ended: bool  # Whether the next symbol starts a new run.


def write(saved: Saved) -> bytes:
    symbols = saved.symbols
    for label in symbols.alphabet:
        if as_label(json_label(label)) != label:
            raise InputError(f"the symbol {label!r} cannot be saved: use strings, numbers or tuples of them")
    fields = {
        "depth": saved.depth,
        "beta": saved.beta,
        "alphabet": json_label(symbols.alphabet),
        "stated": saved.stated,
        "cuts": None if symbols.edges is None else symbols.edges[1:-1],
        "missing": saved.missing,
        "ended": saved.ended,
        "runs": len(symbols.lengths),
        "symbols": len(symbols),
    }
    header = json.dumps(fields).encode()
    data = (
        np.array(symbols.lengths, "<u4").tobytes() + symbols.codes.astype(_stored(symbols.alphabet)).tobytes()
    )
    blob = _START.pack(MAGIC, VERSION, len(header)) + header + zlib.compress(data, 1)
    return blob + _CHECK.pack(zlib.crc32(blob))


def read(blob: bytes) -> Saved:
    if not blob.startswith(MAGIC) or len(blob) < _START.size + _CHECK.size:
        raise FormatError("this is not a saved context tree")
    _, version, header_size = _START.unpack_from(blob)
    if version != VERSION:
        raise FormatError(
            f"the tree was saved in format {version}, and this ctwzip reads {VERSION}: upgrade it"
        )
    if _CHECK.pack(zlib.crc32(blob[: -_CHECK.size])) != blob[-_CHECK.size :]:
        raise FormatError("the saved tree is damaged or cut short: its checksum does not match")
    body = blob[_START.size : -_CHECK.size]
    try:
        return _parse(json.loads(body[:header_size]), body[header_size:])
    except (KeyError, TypeError, ValueError, RecursionError, zlib.error) as error:
        raise FormatError(f"the saved tree is malformed: {error}") from error


def _parse(fields: dict[str, Any], packed: bytes) -> Saved:
    check_settings(fields["depth"], fields["beta"])
    alphabet, runs, length = alphabet_labels(as_label(fields["alphabet"])), fields["runs"], fields["symbols"]
    if not 0 <= runs <= length <= MAX_SYMBOLS or not isinstance(fields["missing"], int):
        raise ValueError("its sizes are out of range")
    size = 4 * runs + _stored(alphabet).itemsize * length
    data = zlib.decompressobj().decompress(packed, size + 1)
    lengths = np.frombuffer(data, "<u4", runs).astype(np.int64)
    codes = np.frombuffer(data[4 * runs :], _stored(alphabet)).astype(code_type(len(alphabet)))
    if (
        len(data) != size
        or lengths.sum() != length
        or not lengths.all()
        or codes.max(initial=0) >= len(alphabet)
    ):
        raise ValueError("its data does not match its header")
    bounds = np.append(0, lengths.cumsum())
    edges = None if fields["cuts"] is None else bin_edges(np.empty(0), [-np.inf, *fields["cuts"], np.inf])
    symbols = Symbols(codes, alphabet, bounds, bounds[:-1], tuple(lengths.tolist()), True, edges)
    stated, ended = bool(fields["stated"]), bool(fields["ended"])
    return Saved(fields["depth"], fields["beta"], symbols, stated, fields["missing"], ended)


def _stored(alphabet: tuple[Any, ...]) -> np.dtype[Any]:
    return np.dtype(code_type(len(alphabet))).newbyteorder("<")


def replace_file(path: str | os.PathLike[str], blob: bytes) -> None:
    """Write a file so that a failure midway leaves the old one whole."""
    target = Path(path).resolve()
    partial = target.with_name(f"{target.name}.{secrets.token_hex(4)}.partial")
    try:
        partial.touch(target.stat().st_mode & 0o777 if target.exists() else 0o666, exist_ok=False)
        partial.write_bytes(blob)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
