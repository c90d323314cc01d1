import json
from itertools import zip_longest
from pathlib import Path

import numpy as np
import pytest

import ctwzip
from corpora.sources import HIDDEN_MARKOV, NoisyChain
from ctwzip.cli.stat.commands import anomalies

STICKY, COIN = NoisyChain(0.05, 0), NoisyChain(0.5, 0)


def write(name, values, separator=""):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(separator.join(map(str, values)) + "\n")
    return name


def is_picture(name):
    return Path(name).read_bytes().startswith(b"\x89PNG")


def disturbed():
    return np.concatenate([STICKY.sample(400, 1), COIN.sample(150), STICKY.sample(400, 2)])


def test_changes_reports_what_the_function_finds(ctwstat):
    found = ctwzip.change_points(disturbed(), 2)
    data = ctwstat("changes", write("x.txt", disturbed()), "-D", 2, "--json").json
    assert data["locations"] == found.locations == pytest.approx([400, 550], abs=20)
    assert [len(segment["tree"]["leaves"]) for segment in data["segments"]] == [2, 1, 2]
    text = ctwstat("changes", "x.txt", "-D", 2, "--trees", "--plot", "x.png").out
    assert f"From {found.locations[1]} to 950" in text
    assert is_picture("x.png")


def test_changes_says_so_when_there_are_none(ctwstat):
    outcome = ctwstat("changes", write("x.txt", COIN.sample(500)), "--plot", "x.png")
    assert "Changes   0" in outcome.out
    assert is_picture("x.png")


def test_anomalies_lists_spans_and_positions(ctwstat):
    words = (
        "anomalies",
        write("x.txt", disturbed()),
        "--normal",
        write("n.txt", STICKY.sample(5000)),
        "--each",
    )
    data = ctwstat(*words, "--json").json
    (span,) = data["spans"]
    assert span["start"] < 400 < 550 < span["stop"]
    assert len(data["surprisal"]) == 950
    assert "Window's bits" in ctwstat(*words, "--plot", "x.png").out
    assert is_picture("x.png")


@pytest.mark.parametrize(
    ("labels", "separator"), [("01", ""), ("αβ", ""), (["up", "down"], "\n"), (["up", "down"], " ")]
)
def test_a_followed_stream_has_the_spans_of_the_whole_file(ctwstat, monkeypatch, labels, separator):
    monkeypatch.setattr(anomalies, "_CHUNK_BYTES", 37)
    labels = np.array([*labels])
    normal = write("n.txt", labels[STICKY.sample(5000)], separator)
    words = "anomalies", write("x.txt", labels[disturbed()], separator), "--normal", normal, "--json"
    (span,) = ctwstat(*words).json["spans"]
    *alarms, closed, totals = map(json.loads, ctwstat(*words, "--follow").out.splitlines())
    assert closed == pytest.approx({"event": "span", **span})
    assert all(alarm["event"] == "alarm" and alarm["start"] == span["start"] for alarm in alarms)
    assert (totals["n"], totals["n_spans"]) == (950, 1)


def test_causality_takes_files_or_columns(ctwstat):
    rain, other = COIN.sample(1000), COIN.sample(1000, 1)
    wet = np.roll(rain, 2)
    files = ctwstat("causality", write("a.txt", rain), write("b.txt", wet), "--json").json
    assert files["bits"] == pytest.approx(1, abs=0.02)
    write("two.csv", ["rain,wet", *map("{},{}".format, rain, wet)], "\n")
    assert ctwstat("causality", "two.csv", "--json").json["bits"] == files["bits"]
    assert ctwstat("causality", "two.csv", "--source", "wet", "--json").json["backward"]["lags"] == [2]
    write("three.csv", ["rain,wet,wind", *map("{},{},{}".format, rain, wet, other)], "\n")
    assert "rain → wet" in ctwstat("causality", "three.csv", "--given", "wind").out
    assert "name two columns" in ctwstat("causality", "three.csv").err
    assert "one length" in ctwstat("causality", "a.txt", write("c.txt", wet[1:])).err


def test_causality_counts_event_times_on_one_clock(ctwstat):
    spikes = np.flatnonzero(COIN.sample(1000)) / 100
    files = write("a.txt", spikes, "\n"), write("b.txt", spikes[:-5] + 0.031, "\n")
    write(
        "both.csv",
        ["a,b", *(f"{a},{b}" for a, b in zip_longest(spikes, spikes[:-5] + 0.031, fillvalue=""))],
        "\n",
    )
    for words in files, ["both.csv"]:
        assert ctwstat("causality", *words, "--bin-width", 0.01, "--json").json["forward"]["lags"] == [3]


def test_filter_prints_the_clean_symbols(ctwstat):
    noisy = HIDDEN_MARKOV.sample(1000)
    expected = list(map(str, ctwzip.filter_symbols(noisy, 0.2).symbols))
    words = "filter", write("x.txt", noisy), "--channel"
    assert ctwstat(*words, "0.2", "--symbols", "--plot", "x.png").out.split() == expected
    assert is_picture("x.png")
    assert list(map(str, ctwstat(*words, "0.8,0.2/0.2,0.8", "--json").json["symbols"])) == expected
    assert "P(1)" in ctwstat(*words, "0.2", "--each").out
    assert "x.txt: the channel cannot be inverted" in ctwstat(*words, "0.5").err


def test_classify_labels_each_record_or_the_whole_file(ctwstat):
    write("quick/one.fa", [">1", "ACGT" * 50], "\n")
    write("quick/two.fa", [">2", "CGTA" * 50], "\n")
    write("s.fa", [">3", "AACCGGTT" * 50], "\n")
    write("reads.fa", [">a", "GTACGTACGTAC", ">b", "CCGGTTAA", ">c", "NNN"], "\n")
    words = "classify", "reads.fa", "-e", "quick", "-e", "slow=s.fa"
    assert [each["label"] for each in ctwstat(*words, "--json").json["results"]] == ["quick", "slow", None]
    assert len(ctwstat(*words, "--whole", "--json").json["results"]) == 1
    assert "Sequence" in ctwstat(*words).out
    assert "two classes" in ctwstat(*words[:4]).err


def test_classify_compares_all_files_as_bytes_if_one_class_is_binary(ctwstat):
    Path("blob.bin").write_bytes(bytes(range(256)) * 4)
    Path("piece").write_bytes(bytes(range(48, 58)))
    data = ctwstat(
        "classify", "piece", "-e", "blob.bin", "-e", write("coins.txt", COIN.sample(500)), "--json"
    ).json
    assert (data["model"], data["results"][0]["label"]) == ("byte model", "blob")
