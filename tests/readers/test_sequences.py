import gzip
import io
import json
import textwrap

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctwzip import InputError, LimitError, read_sequences
from ctwzip.readers import source
from ctwzip.symbols import to_symbols

DIGITS = np.random.default_rng(0).integers(0, 3, 250).tolist()
LINE = "".join(map(str, DIGITS))
WORDS = [("up", "down", "flat")[digit] for digit in DIGITS]
PROSE = "It was late, and the ferry had gone. We sat on the quay and counted the gulls!\nNobody came.\n"


def wrap(text, width):
    return "\n".join(textwrap.wrap(text, width)) + "\n"


@pytest.fixture
def read(tmp_path):
    def read(content, name="data.txt", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_sequences(tmp_path / name, **options)

    return read


SPELLINGS = {
    "one line": LINE,
    "wrapped": wrap(LINE, 60),
    "wrapped evenly": wrap(LINE, 10),
    "blocks": wrap(" ".join(textwrap.wrap(LINE, 10)), 66),
    "comment": f"# made by a die\n{LINE}",
    "title": f"Song of a bird\n\n{wrap(LINE, 70)}",
    "fence": f"```\n{LINE}\n```",
    "spaces": " ".join(LINE),
    "commas": ",".join(LINE),
    "tabs": "\t".join(LINE),
    "list": str(DIGITS),
    "wrapped tokens": wrap(", ".join(LINE), 72),
    "titled tokens": "trial 7\n" + " ".join(LINE),
    "values": "\n".join(LINE),
    "values under a name": "state\n" + "\n".join(LINE),
    "values apart": "\n\n".join(LINE),
    "savetxt": "\n".join(f"{digit:.18e}" for digit in DIGITS),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize(("start", "line_end", "end"), [("", "\n", ""), ("\ufeff", "\r\n", "\r\n\r\n")])
def test_every_spelling_gives_the_same_sequence(read, spelling, start, line_end, end):
    symbols = read(start + SPELLINGS[spelling].replace("\n", line_end) + end)
    assert (symbols.codes.tolist(), symbols.lengths, len(symbols.alphabet)) == (DIGITS, (250,), 3)


@pytest.mark.parametrize(
    "text",
    [" ".join(WORDS), "\n".join(["move", *WORDS]), wrap(" ".join(WORDS), 50), str(WORDS), ";".join(WORDS)],
)
def test_words_are_labels(read, text):
    symbols = read(text)
    assert (symbols.labels(), symbols.lengths) == (WORDS, (250,))


@pytest.mark.parametrize(
    "values",
    [[10, -3, 10, 250, -3], ["deep sleep", "awake", "awake"] * 10, ["é", "猫", "é"], ["01", "1"] * 4],
)
def test_one_value_a_line(read, values):
    assert read("\n".join(map(str, values))).labels() == values


def test_none_is_missing_among_numbers_and_a_label_among_words(read):
    assert read("1 None 2").labels() == [1, None, 2]
    assert read("Mild\nNone\nMild\n").labels() == ["Mild", "None", "Mild"]


@pytest.mark.parametrize(("name", "file"), [("x", "data.txt"), ("x", "data.csv"), ("0", "data.csv")])
def test_a_short_name_is_not_a_symbol(read, name, file):
    tosses = ["HT"[digit % 2] for digit in DIGITS]
    assert read("\n".join([name, *tosses]), file).labels() == tosses


def test_a_first_label_that_never_recurs_is_a_title_unless_told(read):
    text = "\n".join(["start", *WORDS])
    assert "'start'" in read(text).description
    assert read(text, header=False).labels() == ["start", *WORDS]


@pytest.mark.parametrize("separator", ["", " ", ","])
def test_ragged_lines_are_separate_sequences(read, separator):
    text = "\n".join(separator.join(part) for part in (LINE[:30], LINE[30:200], LINE[200:]))
    assert read(text).lengths == (30, 170, 50)
    assert read(text, join_lines=True).lengths == (250,)


def test_long_equal_lines_are_trials(read):
    assert read(f"{LINE}\n{LINE}\n").lengths == (250, 250)


@given(st.lists(st.text("ACGTN", max_size=6), min_size=1, max_size=6))
def test_records_break_where_sequences_in_memory_do(records):
    records = [*records, "ACGT"]
    text = "".join(f">{index}\n{record}\n" for index, record in enumerate(records))
    found, expected = read_sequences(io.StringIO(text), "fasta"), to_symbols([list(r) for r in records])
    assert found.lengths == expected.lengths
    for part in ("codes", "bounds", "origins"):
        assert getattr(found, part).tolist() == getattr(expected, part).tolist()


def test_fasta_and_fastq(read):
    for text in (
        ";old\n>a x\r\nacgt\r\nNRAC\r\n\r\n>b\r\nGG-T\r\n",
        "@a\nACGTNRAC\n+\n>IIIIIII\n@b\nGGNT\n+\n@III\n",
    ):
        symbols = read(text)
        assert [run.tolist() for run in symbols.runs()] == [[0, 1, 2, 3], [0, 1], [2, 2], [3]]
        assert (symbols.alphabet, symbols.missing, symbols.lengths) == (tuple("ACGT"), 3, (8, 4))


def test_n_is_an_amino_acid(read):
    assert read(">p\nMNLEXK*\n").labels() == [*"MNLE", None, "K", None]


def test_missing_tokens_break_the_sequence(read):
    assert read("1,2,,1,NA,2,-1", missing=[-1]).labels() == [1, 2, None, 1, None, 2, None]
    assert read("01?10", missing="?").labels() == ["0", "1", None, "1", "0"]


def test_real_values_and_event_times(read):
    for text in ("0.5\n2.5\n-1.5\n", "0,5;2,5;-1,5", "0.5 2.5 -1.5"):
        assert read(text, bins=[0, 1]).labels() == [1, 2, 0]
        with pytest.raises(InputError, match="bins"):
            read(text)
    assert read("0.001\n0.0042\n0.005\n", bin_width=0.001).labels() == [1, 0, 0, 1, 1]


def test_npy(read):
    buffer = io.BytesIO()
    np.save(buffer, np.array([[5, -1, 5], [7, 7, 5]]))
    symbols = read(buffer.getvalue(), "any.name")
    assert (symbols.labels(), symbols.lengths) == ([5, -1, 5, 7, 7, 5], (3, 3))
    with pytest.raises(InputError, match=r"not a \.npy file"):
        read(buffer.getvalue()[:-5])


def test_a_pickle_is_not_loaded(read):
    buffer = io.BytesIO()
    np.save(buffer, np.array([{}, 1], object))
    with pytest.raises(InputError, match="Object arrays"):
        read(buffer.getvalue())


@pytest.mark.parametrize("content", [PROSE.encode(), bytes(range(256)), b"\0\1\0\r\n", b"caf\xe9\n"])
def test_prose_and_binaries_are_bytes(read, content):
    symbols = read(content)
    assert (symbols.format, bytes(symbols.labels())) == ("bytes", content)


def test_the_format_can_be_given(read):
    assert read("01\n", format="bytes").labels() == [48, 49, 10]
    assert read(b"\xc1", format="bits").labels() == [1, 1, 0, 0, 0, 0, 0, 1]
    assert read("10\n11\n", format="chars").labels() == list("1011")


def test_gzip_and_standard_input(read, monkeypatch):
    packed = gzip.compress(b"move\nup\ndown\n\nup\nup\ndown\n")
    assert read(packed, "DATA.CSV.GZ").labels() == ["up", "down", None, "up", "up", "down"]
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(b"0110\n"))))
    assert read_sequences("-").labels() == list("0110")
    with pytest.raises(InputError, match="cut short"):
        read(packed[:-6])


def test_content_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(source, "MAX_BYTES", 1000)
    with pytest.raises(LimitError, match="limit"):
        read(gzip.compress(bytes(2000)))


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("", {}, "no data"),
        ("NA\nNA\nNA\n", {}, "every value is missing"),
        ("0120", {"alphabet": 2}, "'2' is not in the alphabet"),
        ("\n".join(["0", "oops", *LINE]), {}, "line 2: 'oops' stands among numbers"),
        ("\n".join([*WORDS[:40], "Up", *WORDS]), {}, "line 41: 'Up' is elsewhere 'up'"),
        ("\n".join(f"{2 * time} {digit}" for time, digit in enumerate(DIGITS)), {}, "--column"),
        (">a\nAC1GT\n", {"format": "fasta"}, "record 1 holds '1'"),
        ("@a\nACGT\n+\nIIII\n@b\nAC\n", {}, "line 5"),
        ("\n".join(str(1_700_000_000 + 7 * step) for step in range(99)), {}, "bin_width"),
        (PROSE, {"bins": 3}, "bins are for numbers"),
    ],
)
def test_bad_input_names_the_file_and_the_cause(read, text, options, cause):
    with pytest.raises(InputError, match=rf"data\.txt: .*{cause}"):
        read(text, **options)


def test_public_files_are_told_apart(public_data):
    for path in (public_data / "sequences").glob("*.txt"):
        assert "".join(read_sequences(path).labels()) == path.read_text().strip()
    for path in (public_data / "corpora").glob("ca*/*"):
        assert read_sequences(path).format == "bytes"


@pytest.mark.parametrize(
    ("header", "row"),
    [(",x\n", "{},{}\n"), ('"","x"\n', '"{}",{}\n'), ("", "{} {}\n")],
    ids=["pandas", "R", "bare"],
)
def test_a_column_that_numbers_the_rows_leaves_no_choice(read, header, row):
    symbols = read(header + "".join(row.format(*cells) for cells in enumerate(DIGITS)))
    assert symbols.labels() == DIGITS


@pytest.mark.parametrize("spell", [json.dumps, lambda rows: json.dumps(rows, indent=1), np.array])
def test_a_list_of_lists_is_a_sequence_in_each(read, spell):
    symbols = read(str(spell([DIGITS[:125], DIGITS[125:]])), format="tokens")
    assert symbols.labels() == DIGITS and symbols.lengths == (125, 125)


@pytest.mark.parametrize("mark", ["-999", "?"])
@pytest.mark.parametrize("name", ["data.txt", "data.csv"])
def test_a_mark_of_a_missing_value_goes_in_no_bin(read, mark, name):
    symbols = read(f"1.5\n{mark}\n2.5\n3.5\n4.5\n", name, bins=2, missing=[mark])
    assert symbols.labels() == [0, None, 0, 1, 1]


def test_a_mark_given_as_text_suits_the_numbers_of_an_array(read):
    saved = io.BytesIO()
    np.save(saved, [3, -1, 4])
    assert read(saved.getvalue(), missing=["-1"]).labels() == [3, None, 4]


def test_a_first_record_may_be_empty(read):
    assert read(">none\n>some\nGATTACA\n").lengths == (0, 7)


@pytest.mark.parametrize(
    "text",
    [
        json.dumps({"states": DIGITS}),
        "".join(f'{{"id": {place}, "move": "{word}"}}\n' for place, word in enumerate(WORDS)),
        "".join(f"https://example.org/{place}/{word}\n" for place, word in enumerate(WORDS)),
        "".join(f"Option_{place}={word}\n" for place, word in enumerate(WORDS)),
        "".join(f"{first}{rest}\n" for first in "bcdfghjklmnpqrstvwxz" for rest in ("ay", "ize", "ound")),
    ],
    ids=["JSON", "JSON lines", "addresses", "settings", "words"],
)
def test_writing_in_the_shape_of_a_sequence_is_bytes(read, text):
    assert read(text).format == "bytes"


def test_a_first_row_with_a_slip_in_another_column_is_not_a_row_of_units(read):
    rows = "".join(f"{place or '#REF!'},{word}\n" for place, word in enumerate(WORDS))
    assert read(f"day,move\n{rows}", column="move").labels() == WORDS
