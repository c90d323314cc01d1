from itertools import pairwise, product

import numpy as np
import pytest

from ctwzip import ContextTree, TreeModel, entropy_rate
from ctwzip.plot.canvas import save
from ctwzip.plot.posterior import plot_entropy_posterior, plot_order, plot_traces
from ctwzip.plot.trees import plot_tree, plot_trees


def names(axes):
    return [label.get_text() for label in axes.get_yticklabels()]


def test_each_row_has_its_own_leafs_law_and_count():
    model = ContextTree(2).fit("aabacbcc" * 30).map_tree()
    branches, laws, counts = plot_tree(model).axes
    rows = [model.leaves.index(tuple(name)) for name in names(branches)]
    assert sorted(rows) == list(range(len(model.leaves)))
    widths = np.array([[bar.get_width() for bar in bars] for bars in laws.containers[:3]]).T
    assert widths == pytest.approx(model.probabilities[rows])
    assert names(counts) == [str(total) for total in model.totals[rows]]


def test_a_thousand_leaves_list_the_busiest_without_overlap():
    tree = ContextTree(10).fit(np.random.default_rng(0).random(5000) < 0.3)
    model = tree.model(product((False, True), repeat=10))
    figure = plot_tree(model)
    figure.draw_without_rendering()
    assert sorted(map(int, names(figure.axes[2]))) == sorted(model.totals)[-60:]
    boxes = [label.get_window_extent() for label in figure.axes[0].get_yticklabels()]
    assert not any(upper.overlaps(lower) for upper, lower in pairwise(boxes))


def test_the_leaves_that_the_first_tree_lacks_are_marked():
    tree = ContextTree(2).fit("aab" * 20)
    first, _, second, _ = plot_trees([tree.model("ab"), tree.model(["aa", "ab", "b"])]).axes
    assert not first.patches
    assert [names(second)[round(patch.get_y() + 0.5)] for patch in second.patches] == ["aa", "ab"]


@pytest.mark.parametrize("labels", [["a"], ["$x^{", "_$"], [f"${n}$" for n in range(20)]])
def test_any_labels_stay_text(labels, tmp_path):
    law = np.full(len(labels), 1 / len(labels))
    figure = plot_tree(TreeModel({(label,): law for label in labels}, labels))
    save(figure, tmp_path / "tree.svg")
    assert [
        name.replace("\\$", "$").lstrip("\N{ZERO WIDTH SPACE}") for name in names(figure.axes[0])
    ] == labels


def test_pictures_of_a_certain_posterior():
    tree = ContextTree(0).fit("ab" * 10)
    assert [bar.get_height() for bar in plot_order(tree.order_posterior()).axes[0].patches] == [1]
    assert plot_traces(tree.mcmc(2500)).axes[1].lines[0].get_ydata().tolist() == [1] * 834
    assert names(plot_tree(tree.map_tree()).axes[0]) == ["(root)"]
    assert plot_entropy_posterior(entropy_rate("a" * 20, "posterior")).axes[0].lines[0].get_xdata()[0] == 0
