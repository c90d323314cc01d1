from pathlib import Path

import numpy as np
import pytest
from scipy import stats


@pytest.fixture
def table(ctwstat):
    """x is standard normal, y is 2x plus noise of deviation 0.5, and z is noise."""
    x, noise, z = np.random.default_rng(0).normal(size=(3, 1200))
    lines = [
        f"{a:.4f},{2 * a + b / 2:.4f},{'ab'[c > 0]},{c:.4f}"
        for a, b, c in zip(x, noise, z.tolist(), strict=True)
    ]
    Path("t.csv").write_text("\n".join(["x,y,kind,z", *lines, "0.1,,a,0"]))
    return "t.csv"


def test_the_density_of_one_column(ctwstat, table):
    result = ctwstat("density", table, "--column", "X", "--at", "0", "--at=-1", "--json").json
    assert result["density"] == pytest.approx(stats.norm.pdf([0, -1]), abs=0.03)
    assert result["bits"] == pytest.approx(stats.norm.entropy() / np.log(2), abs=0.1)


def test_takes_every_column_of_numbers_and_every_complete_row(ctwstat, table):
    result = ctwstat("density", table, "--json").json
    assert (result["columns"], result["n"], result["input"]["missing"]) == (["x", "y", "z"], 1200, 1)
    assert result["nats"] == pytest.approx(3 * stats.norm.entropy() + np.log(0.5), abs=0.15)


def test_columns_of_text_are_skipped_and_named(ctwstat):
    lines = [f"day {i},{'flat' if i else 'FLAT'},${i},{i * i % 17}" for i in range(80)]
    Path("t.csv").write_text("\n".join(["when,kind,price,x", *lines]))
    result = ctwstat("density", "t.csv", "--json").json
    assert (result["columns"], result["input"]["skipped_columns"]) == (["x"], ["when", "kind", "price"])
    assert "when, kind, price" in ctwstat("density", "t.csv").out


def test_a_conditional_density(ctwstat, table):
    result = ctwstat("density", table, "--column", "y", "--given", "x", "--at", "1", "--json").json
    found = [result[key][0] for key in ("low", "median", "mean", "high")]
    assert found == pytest.approx([1.18, 2, 2, 2.82], abs=0.1)


@pytest.mark.parametrize("choice", ["--column x", "", "--column y --given x --given z"])
def test_prints_a_table_and_draws_a_picture(ctwstat, table, choice):
    outcome = ctwstat("density", table, *choice.split(), "--plot", "p.png")
    assert "Entropy" in outcome.out
    assert Path("p.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("text", "words", "cause"),
    [
        ("x\n1\n2\n", "", "needs 4 complete rows, not 2"),
        ("x\n1\n2\ninf\n4\n", "", "column 'x' has an infinite value"),
        ("x,y\n1,1\n2,oops\n3,2\n4,5\n", "", "line 3, column 'y': 'oops' is not a plain number"),
        ("x,y\na,b\nb,a\n", "--header", "no column holds numbers"),
        ("x,y,z\n" + "1,2,3\n" * 5, "--given x", "--given needs one --column"),
        ("x,y\n" + "1,2\n" * 5, "--given x --column x", "named twice"),
        ("x,y\n" + "1,2\n" * 5, "--at 1", "--at needs one value for each"),
    ],
)
def test_bad_input_gets_one_line(ctwstat, text, words, cause):
    Path("bad.csv").write_text(text)
    outcome = ctwstat("density", "bad.csv", *words.split())
    assert outcome.status == 1
    assert cause in outcome.err
    assert outcome.err.count("\n") == 1
