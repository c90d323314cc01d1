import json
import struct
import zlib
from datetime import date

import pytest

from ctwzip import ContextTree, FormatError, InputError


def written_from_the_docs(version=1, codes=(0, 1, 0, 0, 1), **changes):
    fields = {"depth": 1, "beta": None, "alphabet": ["a", [1, 2]], "stated": False, "cuts": None}
    fields |= {"missing": 1, "ended": False, "runs": 2, "symbols": 5} | changes
    header = json.dumps(fields).encode()
    blob = b"\x89CTWTREE" + struct.pack("<II", version, len(header)) + header
    blob += zlib.compress(struct.pack("<II", 3, 2) + bytes(codes))
    return blob + struct.pack("<I", zlib.crc32(blob))


def test_the_documented_format_loads():
    tree = ContextTree.from_bytes(written_from_the_docs())
    assert (tree.alphabet, tree.counts("a").tolist(), tree.missing) == (("a", (1, 2)), [0, 2], 1)


@pytest.mark.parametrize(
    ("tree", "more"),
    [
        (ContextTree(2, 0.3).fit("GATTNACAGATTACA").update("T"), "ACAT"),
        (ContextTree(1).fit([True, False, True, None]), [True, True]),
        (ContextTree(1).fit([0.5, 2.5, 1.5, 3.5], bins=2), [0.1, 9.0]),
        (ContextTree(1, alphabet=300).fit([299, 0, 299]), [0, 299]),
        (ContextTree(1, alphabet="xy"), "xyx"),
    ],
)
def test_a_loaded_tree_goes_on_like_the_original(tree, more, tmp_path):
    tree.save(tmp_path / "tree")
    loaded = ContextTree.load(tmp_path / "tree").update(more)
    assert repr((loaded, loaded.alphabet, loaded.beta)) == repr((tree.update(more), tree.alphabet, tree.beta))
    assert loaded.log_evidence == pytest.approx(tree.log_evidence)
    assert [path.name for path in tmp_path.iterdir()] == ["tree"]


def test_damage_is_refused():
    blob = written_from_the_docs()
    damaged = [blob[:end] for end in range(len(blob))]
    damaged += [blob[:place] + bytes([blob[place] ^ 4]) + blob[place + 1 :] for place in range(len(blob))]
    changes = {"codes": (0, 1, 0, 0, 2)}, {"symbols": 10**12}, {"runs": 1}, {"depth": -1}, {"alphabet": [{}]}
    for bad in damaged + [written_from_the_docs(**change) for change in changes]:
        with pytest.raises(FormatError):
            ContextTree.from_bytes(bad)
    with pytest.raises(FormatError, match="format 2"):
        ContextTree.from_bytes(written_from_the_docs(version=2))


def test_a_label_that_would_not_come_back_is_refused():
    with pytest.raises(InputError, match="cannot be saved"):
        ContextTree(0).fit([date(2020, 1, 1), date(2020, 1, 2)]).to_bytes()
