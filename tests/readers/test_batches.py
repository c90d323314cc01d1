import csv
import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ctwzip import read_sequences
from ctwzip.readers import batches
from ctwzip.readers.batches import cut_columns, distinct, reals

CELLS = st.sampled_from(["", " ", "a", "é猫", '"q"', '"', '"a,b"', '""', "eight ch", "nine char", "x" * 70])


def texts(batch):
    kinds, indices = distinct(batch)
    assert len(set(kinds)) == len(kinds)
    return [kinds[index] for index in indices]


@settings(max_examples=300)
@given(st.lists(st.lists(CELLS, min_size=2, max_size=3).map(",".join), min_size=1, max_size=3))
def test_rows_are_cut_as_the_csv_module_cuts_them_or_left_to_it(lines):
    piece = "\n".join(lines) + "\n"
    rows = [row for row in csv.reader(io.StringIO(piece)) if "".join(row).strip()]
    columns = cut_columns(piece, ",", 2, [0, 1])
    if columns is None:
        assert '"' in piece or len(rows) < len(lines) or any(len(row) != 2 for row in rows)
    else:
        assert list(map(list, zip(*map(texts, columns), strict=True))) == rows


@settings(max_examples=300)
@given(st.from_regex(r"-?[0-9]{0,8}\.?[0-9]{0,8}", fullmatch=True) | st.text("1-.e ", max_size=4))
def test_numbers_are_those_of_float(text):
    batch = np.array([b"7", text[:16].encode()], "S16")
    try:
        expected = [7.0, float(text[:16])]
    except ValueError:
        with pytest.raises(ValueError, match="float"):
            reals(batch)
    else:
        assert reals(batch).tolist() == expected


def test_texts_that_share_a_key_stay_apart(monkeypatch):
    monkeypatch.setattr(batches, "_MIXER", np.uint64(0))
    assert texts(np.array([b"walking 1", b"running 1", b"walking 1"], "S16"))[:2] == [
        "walking 1",
        "running 1",
    ]


def test_tokens_do_not_depend_on_where_pieces_end(monkeypatch):
    for size in range(1, 12):
        monkeypatch.setattr(batches, "_PIECE_CHARACTERS", size)
        symbols = read_sequences(io.StringIO("10, 2,,3, \n\n2,10,\n3"), "tokens", join_lines=False)
        assert (symbols.labels(), symbols.lengths) == ([10, 2, None, 3, 2, 10, 3], (4, 2, 1))
