"""Pictures of context trees: a row for each leaf, with its branch, its law and its count."""

from collections.abc import Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ctwzip.errors import InputError, LimitError
from ctwzip.plot.canvas import COLOURS, GREY, canvas, plain
from ctwzip.tree import FittedTree, TreeModel
from ctwzip.tree.labels import Path, show

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_LEAVES = 100_000
MAX_PANELS = 6

_ROW_INCHES = 0.17
_ROWS = 60  # The most leaves that are listed beside a tree.
_SMALL_CHANCE = 0.1
_LABEL_LETTERS = 32
_COLOURED_SYMBOLS = 7
_OTHER = "#cccccc"
_CHANGED = "#ffe9a8"
_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def plot_tree(model: TreeModel) -> "Figure":
    """A tree with each leaf's law. A `FittedTree` adds its counts and, on two symbols, 95% intervals.

    A tree of over 60 leaves is drawn whole, and its busiest leaves are listed.

    >>> figure = plot_tree(TreeModel({"1": [0.9, 0.1], "00": [0.5, 0.5], "01": [0.2, 0.8]}))
    >>> [label.get_text() for label in figure.axes[0].get_yticklabels()]
    ['00', '01', '1']
    """
    palette = _Palette(model)
    with canvas(9 if len(model.paths) <= _ROWS else 11, _height([model])) as figure:
        _panel(figure, model, palette)
        figure.suptitle(_summary(model), x=0.01, ha="left")
        palette.add_legend(figure)
    return figure


def plot_trees(models: Sequence[TreeModel], titles: Sequence[str] | None = None) -> "Figure":
    """The first six of some trees on one alphabet. The leaves that the first tree lacks are highlighted."""
    models = models[:MAX_PANELS]
    if not models:
        raise InputError("there are no trees to draw")
    if len(models) == 1 and titles is None:
        return plot_tree(models[0])
    columns = 2 if len(models) == 4 else min(len(models), 3)
    rows, palette = -(-len(models) // columns), _Palette(models[0])
    with canvas(5 * max(columns, 1.5), rows * _height(models)) as figure:
        panels = figure.subfigures(rows, columns, squeeze=False).flat
        for place, (panel, model) in enumerate(zip(panels, models, strict=False)):
            _panel(panel, model, palette, models[0])
            title = f"{place + 1}. {_summary(model)}" + (f"\n{plain(titles[place])}" if titles else "")
            panel.suptitle(title, x=0.02, ha="left", fontsize=10)
        palette.add_legend(figure, changes=len(models) > 1)
    return figure


class _Palette:
    """A colour for each of the likeliest symbols, and grey for the rest."""

    def __init__(self, model: TreeModel) -> None:
        weights = model.counts if isinstance(model, FittedTree) else model.probabilities
        self.frequencies = weights.sum(axis=0)
        self.codes = np.sort(np.argsort(-self.frequencies, kind="stable")[:_COLOURED_SYMBOLS])
        self.names = [plain(show(model.alphabet[code]))[:_LABEL_LETTERS] for code in self.codes]
        self.colours = np.full(len(model.alphabet), _OTHER)
        self.colours[self.codes] = COLOURS[: len(self.codes)]

    def add_legend(self, figure: "Figure", changes: bool = False) -> None:
        from matplotlib.patches import Patch

        entries = list(zip(self.names, self.colours[self.codes], strict=True))
        entries += [("other symbols", _OTHER)] * (len(self.codes) < len(self.colours))
        entries += [("not in tree 1", _CHANGED)] * changes
        handles = [Patch(color=colour, label=name) for name, colour in entries]
        figure.legend(handles=handles, loc="outside lower center", ncols=len(handles), handlelength=1)


def _height(models: Sequence[TreeModel]) -> float:
    leaves = max(len(model.paths) for model in models)
    if leaves > MAX_LEAVES:
        raise LimitError(f"a tree of {leaves:,} leaves is past the limit of {MAX_LEAVES:,} for a picture")
    return 1.7 + _ROW_INCHES * min(max(leaves, 6), _ROWS)


def _summary(model: TreeModel) -> str:
    size = f"{len(model.paths):,} leaves, depth {model.depth:,}" if model.depth else "The root alone"
    if not isinstance(model, FittedTree):
        return size
    chance = f"{model.posterior:.3g}" if model.posterior else f"exp({model.log_posterior:,.0f})"
    return f"{size}, posterior {chance}"


def _panel(figure: Any, model: TreeModel, palette: _Palette, first: TreeModel | None = None) -> None:
    """A panel that stands alone shows counts. One of several marks the leaves that the `first` tree lacks."""
    usual = set((first or model).paths)
    changed = np.array([path not in usual for path in model.paths])
    leaves = _listed_leaves(model, changed)
    counted = first is None and isinstance(model, FittedTree)
    widths = [3 if len(leaves) == len(model.paths) else 5, 2, 1][: 2 + counted]
    branches, laws, *counts = figure.subplots(1, len(widths), width_ratios=widths)
    for axes in branches, laws, *counts:
        axes.set(ylim=(len(leaves) - 0.4, -0.6), yticks=[])
        axes.spines["left"].set_visible(False)
        axes.tick_params(labelsize=8, left=False)
    _draw_branches(branches, model, leaves, palette)
    branches.set_yticks(range(len(leaves)), [_label(model.paths[leaf], model.alphabet) for leaf in leaves])
    branches.tick_params(axis="y", labelleft=False, labelright=True)
    for row in np.flatnonzero(changed[leaves]):
        branches.axhspan(row - 0.5, row + 0.5, color=_CHANGED, lw=0, zorder=0)
    (_draw_chances if len(model.alphabet) == 2 else _draw_laws)(laws, model, leaves, palette)
    if len(leaves) < len(model.paths):
        laws.set_title(f"{len(leaves)} of the {len(model.paths):,} leaves", fontsize=9)
    if counts:
        _draw_counts(counts[0], _totals(model)[leaves])


def _totals(model: TreeModel) -> NDArray[np.int64]:
    """A model that was written down has no counts: its leaves are all alike."""
    return model.totals if isinstance(model, FittedTree) else np.ones(len(model.paths), np.int64)


def _listed_leaves(model: TreeModel, changed: NDArray[np.bool_]) -> NDArray[np.intp]:
    """The leaves that get a row, top to bottom. Of too many: those that changed, then the busiest."""
    totals = _totals(model)
    chosen = np.lexsort((-totals, ~changed, totals == 0))[:_ROWS]
    if len(totals) > _ROWS:
        chosen = chosen[: max(np.count_nonzero(totals), _ROWS // 2)]
    return np.array(sorted(chosen, key=model.paths.__getitem__))


def _draw_branches(axes: Any, model: TreeModel, leaves: NDArray[np.intp], palette: _Palette) -> None:
    """The whole tree, with its root at the left, and a guide from each listed leaf to its row."""
    (first_child, leaf_at), size, count = model.shape, len(model.alphabet), len(model.paths)
    # Half of the height goes to the listed leaves, so that they stand clear however many the rest are.
    room = np.full(count, len(leaves) / count / 2)
    room[leaves] += 0.5
    order = np.array(sorted(range(count), key=model.paths.__getitem__))
    places = np.empty(count)
    places[order] = room[order].cumsum() - room[order] / 2 - 0.5
    inner, heights, lengths = np.flatnonzero(first_child), places[leaf_at], np.zeros(len(leaf_at))
    children = first_child[inner, None] + np.arange(size)
    for node, below in zip(inner, children, strict=True):
        lengths[below] = lengths[node] + 1
    for node, below in zip(inner[::-1], children[::-1], strict=True):
        heights[node] = (heights[below[0]] + heights[below[-1]]) / 2
    width, reach = min(2, max(0.6, 150 / count)), max(model.depth, 1)
    axes.vlines(lengths[inner], heights[children[:, 0]], heights[children[:, -1]], GREY, lw=width / 2.5)
    ends, colours = lengths[children.ravel()], np.tile(palette.colours, len(inner)).tolist()
    axes.hlines(heights[children.ravel()], ends - 1, ends, colours, lw=width)
    axes.plot(0, heights[0], "o", color="black", markersize=4)
    edge = reach * (1.01 if len(leaves) == count else 1.2)
    for row, leaf in enumerate(leaves):
        guide = [len(model.paths[leaf]), reach, edge], [places[leaf], places[leaf], row]
        axes.plot(*guide, ":", color=GREY, lw=0.5, zorder=1)
    axes.locator_params(axis="x", integer=True)
    axes.set(xlim=(-0.03 * reach, edge), xlabel="Symbols into the past")
    axes.set_xticks([tick for tick in axes.get_xticks() if 0 <= tick <= reach])


def _draw_laws(axes: Any, model: TreeModel, leaves: NDArray[np.intp], palette: _Palette) -> None:
    """A bar for each leaf, cut into the chances of the next symbol. Those that rest on no data are pale."""
    ends = np.pad(model.probabilities[leaves][:, palette.codes].cumsum(axis=1), [(0, 0), (1, 1)])
    ends[:, -1] = 1
    for part, colour in enumerate([*palette.colours[palette.codes], _OTHER]):
        axes.barh(range(len(leaves)), ends[:, part + 1] - ends[:, part], left=ends[:, part], color=colour)
    axes.barh(np.flatnonzero(_totals(model)[leaves] == 0), 1, 0.9, color="white", alpha=0.7)
    axes.set(xlim=(0, 1), xlabel="Law of the next symbol")


def _draw_chances(axes: Any, model: TreeModel, leaves: NDArray[np.intp], palette: _Palette) -> None:
    """On two symbols: the chance of the rarer one, on a scale that shows it however small it is."""
    code = int(palette.frequencies[1] <= palette.frequencies[0])
    chances, rows = model.probabilities[leaves, code], np.arange(len(leaves))
    colours = np.where(_totals(model)[leaves] > 0, palette.colours[code], _OTHER).tolist()
    if isinstance(model, FittedTree):
        axes.hlines(rows, *model.credible_intervals()[leaves, code].T, colours, alpha=0.5)
    axes.scatter(chances, rows, 14, colours, zorder=3)
    if chances.min() > 0 and np.median(chances) < _SMALL_CHANCE and chances.max() > _SMALL_CHANCE:
        axes.set(xscale="log", xlim=(chances.min() / 2, 1.2))
    else:
        top = 1.0 if chances.max() > _SMALL_CHANCE else 1.3 * chances.max() or 1.0
        axes.set(xlim=(-0.02 * top, 1.02 * top))
    axes.grid(axis="x", color=_OTHER, lw=0.4)
    axes.set(xlabel=f"Chance of {palette.names[code]} next")


def _draw_counts(axes: Any, totals: NDArray[np.int64]) -> None:
    axes.barh(range(len(totals)), totals, color=GREY)
    axes.set_yticks(range(len(totals)), [f"{total:,}" for total in totals])
    axes.tick_params(axis="y", labelleft=False, labelright=True)
    axes.set(xscale="log", xlim=(0.5, max(totals.max(), 10)), xlabel="Count")


def _label(path: Path, alphabet: tuple[Any, ...]) -> str:
    """A context, most recent symbol first, with its long runs as powers.

    >>> _label((0,) * 12 + (1, 1, 0), (0, 1))
    '0¹²110'
    """
    parts = []
    for code, run in groupby(path):
        name, length = show(alphabet[code]), len(list(run))
        parts += [name + str(length).translate(_RAISED)] if length > 6 else [name] * length
    text = ("" if all(len(show(label)) == 1 for label in alphabet) else " ").join(parts) or "(root)"
    half = _LABEL_LETTERS // 2
    return plain(text if len(text) <= _LABEL_LETTERS else f"{text[:half]}…{text[-half:]}")
