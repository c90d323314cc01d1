import io

import numpy as np
import pandas as pd
import pytest

from ctwzip import InputError, read_sequences
from ctwzip.readers import read_table

RANDOM = np.random.default_rng(1)
MOVES = RANDOM.choice(["up", "down", "no change"], 60).tolist()
PRICES = RANDOM.normal(1500, 300, 60).round(2).tolist()
FRAME = pd.DataFrame({"day": range(60), "move": MOVES, "price": PRICES})
CLEAN = FRAME.to_csv(index=False)

SAVED = {
    "clean": CLEAN,
    "index": FRAME.to_csv(),
    "tabs": FRAME.to_csv(index=False, sep="\t"),
    "spaces": FRAME.to_csv(index=False, sep=" "),
    "european": FRAME.to_csv(index=False, sep=";", decimal=","),
    "quoted": FRAME.to_csv(index=False, quoting=1, decimal=","),
    "row names": FRAME.to_csv(index_label=False, sep="\t"),
    "windows": "\ufeffsep=,\r\n" + CLEAN.replace("\n", "\r\n"),
    "padded": CLEAN.replace(",", " , "),
    "capitals": CLEAN.replace("move,price", "MOVE,Price"),
    "title": "# exported today\nReport,,\n,,\n" + CLEAN,
    "units": CLEAN.replace("price\n", "price\n-,,$\n"),
    "empty rows": CLEAN.replace("\n5,", "\n\n  \n,,\n5,") + ",,\n\n",
    "last separator": CLEAN.replace("\n", ",\n"),
}


@pytest.mark.parametrize("style", SAVED)
@pytest.mark.parametrize("hint", [(), ("move", "price")])
def test_every_way_of_saving_gives_the_same_columns(style, hint):
    table = read_table(io.StringIO(SAVED[style]), hint)
    assert table.numbers(["price", "day"]).tolist() == [[price, day] for day, price in enumerate(PRICES)]
    assert table.symbols(["move"])[0].labels() == MOVES


def test_columns_stay_aligned_across_missing_cells():
    table = read_table(io.StringIO("a,b\nx,1\n,2\ny,NA\nx,1.0\n"))
    assert [column.labels() for column in table.symbols(["a", "b"])] == [
        ["x", None, "y", "x"],
        [1, 2, None, 1],
    ]
    assert table.symbols(["b"], bins=[1.5])[0].labels() == [0, 1, None, 0]


def test_a_table_with_no_header_has_numbered_columns():
    text = FRAME.to_csv(index=False, header=False)
    assert read_table(io.StringIO(text)).names == ("1", "2", "3")
    assert read_sequences(io.StringIO(text), column="2").labels() == MOVES
    assert read_sequences(io.StringIO(text), column=2, header=True).labels() == MOVES[1:]


def test_one_column_may_hold_decimal_commas_and_spaces():
    assert read_table(io.StringIO("x\n1,5\n2,25\n3,5\n")).numbers([1]).ravel().tolist() == [1.5, 2.25, 3.5]
    text = "stage\n" + "deep sleep\nlight sleep\n" * 9
    assert read_sequences(io.StringIO(text), "csv").labels() == ["deep sleep", "light sleep"] * 9


def test_a_long_table_may_turn_irregular_late():
    rows = [f"{index},{index % 7}" for index in range(30_000)]
    rows[15_000] += "\n"
    rows[25_000] = f'"two\nlines",{25_000 % 7}'
    text = "\n".join(["t,x", *rows])
    assert read_sequences(io.StringIO(text), column="x").labels() == [index % 7 for index in range(30_000)]
    with pytest.raises(InputError, match="line 30,004, column 'x': 'end'"):
        read_sequences(io.StringIO(text + "\n0,end"), column="x")


@pytest.mark.parametrize(
    ("text", "column", "cause"),
    [
        (CLEAN, "cost", "no column 'cost', only 'day', 'move', 'price'"),
        (CLEAN, "move", "line 2, column 'move': '.*' is not a plain number"),
        (CLEAN + "60,up,1,234.5\n", "price", "line 62 has 4 cells"),
        (CLEAN + "60,up\n", "price", "line 62 has 2 cells"),
        ("a;b\n1;1,234\n2;5,678\n", "b", "thousands"),
        ("a;b\n1;1.234\n2;5,5\n", "b", "'5,5' is not a plain number"),
        ("a,a\n1,2\n", "a", "several columns"),
        ("a,b\n", "a", "no rows"),
    ],
)
def test_ambiguous_or_bad_tables_are_refused(text, column, cause):
    with pytest.raises(InputError, match=cause):
        read_table(io.StringIO(text), [column]).numbers([column])


def test_a_column_holds_numbers_or_not_and_a_mix_is_refused():
    table = read_table(io.StringIO("n,word,blank,mixed\n1,a,,1\n,b,,oops\n3,a,,2\n"), ["n"])
    assert [table.holds_numbers(name) for name in ("n", "word", "blank")] == [True, False, False]
    with pytest.raises(InputError, match="line 3, column 'mixed'"):
        table.holds_numbers("mixed")


def test_another_encoding_is_named():
    with pytest.raises(InputError, match="UTF-8"):
        read_table(io.BytesIO(CLEAN.encode("utf-16")))
