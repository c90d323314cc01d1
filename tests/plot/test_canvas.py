import sys

import matplotlib
import pytest

from ctwzip.errors import InputError, MissingExtraError
from ctwzip.plot.canvas import canvas, check_destination, plain, save


def test_users_text_is_drawn_as_written(tmp_path):
    labels = [r"$\nosuch{$", "_hidden", "<b>&"]
    before = dict(matplotlib.rcParams)
    with canvas() as figure:
        axes = figure.subplots()
        for label in labels:
            axes.plot([0, 1], label=plain(label))
        axes.legend()
    assert dict(matplotlib.rcParams) == before
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        save(figure, tmp_path / "picture.SVG")
    picture = (tmp_path / "picture.SVG").read_text()
    assert all(f"{text}</text>" in picture for text in (r"$\nosuch{$", "_hidden", "&lt;b&gt;&amp;"))


@pytest.mark.parametrize(("name", "cause"), [("data.csv", "must end in"), ("no/picture.png", "no folder")])
def test_a_bad_destination_is_refused(tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        check_destination(tmp_path / name)


def test_the_missing_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(MissingExtraError, match="'plot' extra"):
        check_destination(tmp_path / "picture.png")
