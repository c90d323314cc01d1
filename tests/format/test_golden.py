"""Files of format 1 decode for good. If one of these fails, mend the code: never the golden file."""

import json
import struct
import zlib

import numpy as np
import pytest

import ctwzip
from tests.format import plain_container, plain_payload
from tests.format.make_golden import GOLDEN, MAKERS, description_digests, fingerprint, read_manifest
from tests.format.plain_fields import Invalid
from tests.format.plain_model import Model

MANIFEST = read_manifest()
FILES = [name for name in MAKERS if name.endswith(".ctw")]
SMALL_FILES = [name for name in FILES if not name.startswith("large-")]


def golden(name):
    return (GOLDEN / name).read_bytes()


def blocks_of(*names):
    return [
        block for name in names for stream in plain_container.read_streams(golden(name)) for block in stream
    ]


def bodies_of(*names):
    return [plain_payload.read_body(block.body, block.size) for block in blocks_of(*names) if block.kind == 1]


def parts_of(*names):
    return [part for _, _, parts in bodies_of(*names) for part in parts]


def test_every_golden_file_is_there_and_listed():
    assert {path.name for path in GOLDEN.iterdir()} == {*MAKERS, "manifest.json"}
    assert set(MANIFEST["files"]) == set(MAKERS)
    assert sum(path.stat().st_size for path in GOLDEN.iterdir()) < 300_000


@pytest.mark.parametrize("name", FILES)
def test_ctwzip_decodes(name):
    assert fingerprint(ctwzip.decompress(golden(name))) == MANIFEST["files"][name]


@pytest.mark.parametrize("name", SMALL_FILES)
def test_the_specification_decodes(name):
    assert fingerprint(plain_container.decode(golden(name))) == MANIFEST["files"][name]


@pytest.mark.parametrize(
    ("name", "dtype", "shape"), [("exact-16.ctw", ">i2", (20, 30)), ("exact-64.ctw", "<i8", (2, 3, 100))]
)
def test_an_array_keeps_its_dtype_and_shape(name, dtype, shape):
    array = ctwzip.decompress_symbols(golden(name))
    assert (array.dtype.str, array.shape) == blocks_of(name)[0].array == (dtype, shape)
    assert fingerprint(array.tobytes()) == MANIFEST["files"][name]


def test_the_saved_tree_is_as_specified_and_loads():
    file = golden("saved.tree")
    magic, version, length = struct.unpack_from("<8sII", file)
    assert (magic, version, file[-4:]) == (b"\x89CTWTREE", 1, struct.pack("<I", zlib.crc32(file[:-4])))
    header = json.loads(file[16 : 16 + length])
    symbols = zlib.decompress(file[16 + length : -4])[4 * header["runs"] :]
    assert fingerprint(symbols) == MANIFEST["files"]["saved.tree"]

    loaded = ctwzip.ContextTree.load(GOLDEN / "saved.tree")
    refitted = ctwzip.ContextTree(5, beta=0.6).fit(np.frombuffer(symbols, np.uint8))
    assert list(loaded.alphabet) == header["alphabet"] == ["down", "flat", "up"]
    assert loaded.log_evidence == pytest.approx(refitted.log_evidence, rel=1e-12)


def test_a_saved_tree_keeps_its_bins_trials_and_gaps():
    loaded = ctwzip.ContextTree.load(GOLDEN / "binned.tree")
    assert (len(loaded.alphabet), loaded.missing, loaded.n_scored) == (300, 1, 599 - 3 * 2)
    loaded.update([0.5, 37.5])  # Each value is 37 above the one before, modulo 300.
    assert np.argmax(loaded.predict_proba()) == 74


def test_no_preset_or_default_has_changed():
    """To retune a preset, add an entry with a new id, and a golden file that uses it."""
    assert description_digests() == MANIFEST["descriptions"]


def test_the_small_files_cover_the_container():
    blocks = blocks_of(*SMALL_FILES)
    assert {block.kind for block in blocks} == set(range(len(plain_container.KINDS)))
    assert {block.flags for block in blocks} >= {0, 1, 3, 4}
    assert any(block.payload != block.body for block in blocks)
    assert len(plain_container.read_streams(golden("concatenated.ctw"))) == 3
    assert [block.size for block in blocks_of("empty.ctw")] == [0]


def test_the_small_files_cover_the_byte_model():
    parts, bodies = parts_of(*SMALL_FILES), bodies_of(*SMALL_FILES)
    levels = parts_of(*(f"level-{level}.ctw" for level in range(1, 10)))
    assert len(levels) == 9 and levels[0].effort < levels[5].effort < levels[8].effort
    assert {part.id for part in parts if part.effort == 15} == set(plain_payload.PRESETS)
    assert {part.id for part in parts} >= {plain_payload.STORED, plain_payload.INLINE}
    assert {part.filter for part in parts} == set(range(6))
    assert {part.streams for part in parts} >= {1, 2, 4, 8}
    assert any(part.carried_tree for part in parts)
    assert any(part.singles and part.doubles for part in parts)
    assert any(part.n > 2**16 and part.slot_bits >= 20 for part in parts)
    assert any(len(runs) > len(parts) > 1 for _, runs, parts in bodies)
    assert {length > distance for repeats, _, _ in bodies for _, length, distance in repeats} == {False, True}


def test_the_gate_both_holds_and_fails_in_a_small_file():
    outcomes = set()

    class Watched(Model):
        def open_gate(self, stream):
            holds = super().open_gate(stream)
            outcomes.add("holds" if holds else stream.features["match"] >> 16 & 15)
            return holds

    Watched(*parts_of("streams-8.ctw")).decode()
    assert outcomes >= {"holds", 15}


def test_both_decoders_refuse_every_cut_and_flip():
    file = golden("exact-32.ctw")
    flipped = [file[:at] + bytes([file[at] ^ 1 << at % 8]) + file[at + 1 :] for at in range(len(file))]
    for damaged in [*(file[:end] for end in range(len(file))), *flipped, file + b"\0"]:
        with pytest.raises(Invalid):
            plain_container.decode(damaged)
        with pytest.raises(ctwzip.FormatError):
            ctwzip.decompress(damaged)
