"""A picture of a sequence's change points."""

from typing import TYPE_CHECKING

import numpy as np

from ctwzip.plot.canvas import COLOURS, canvas, plain

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ctwzip.analysis.changes import ChangePoints

_BARS = 400
_LEAST_SHOWN = 1e-3


def plot_changes(found: "ChangePoints", title: str = "") -> "Figure":
    """Where changes are likely, each segment's entropy rate, and the posterior of the number of changes."""
    step = -(-found.n // _BARS)
    edges = np.append(np.arange(0, found.n, step), found.n)
    with canvas(9, 4.5) as figure:
        axes = figure.subplot_mosaic("PN;RN", width_ratios=[4, 1])
        places, rates, numbers = axes["P"], axes["R"], axes["N"]
        places.sharex(rates)
        places.stairs(np.add.reduceat(found.probabilities, edges[:-1]), edges, fill=True, zorder=2)
        places.set(ylabel="Chance of a change" + f"\nin {step:,} positions" * (step > 1), title=plain(title))
        places.tick_params(labelbottom=False)
        rates.stairs(
            [each.bits for each in found.segments], [0, *found.locations, found.n], baseline=None, lw=2
        )
        rates.set(xlabel="Position", ylabel="Entropy rate, bits", xlim=(0, found.n))
        rates.xaxis.set_major_formatter("{x:,.0f}")
        for panel in places, rates:
            for index, (low, high) in enumerate(found.intervals):
                label = None if index else "Credible intervals"
                panel.axvspan(low, high + 1, color=COLOURS[1], alpha=0.35, lw=0.5, zorder=0, label=label)
        if found.intervals:
            places.legend(loc="lower right", bbox_to_anchor=(1, 1), borderaxespad=0)

        likely = np.flatnonzero(found.number_posterior >= _LEAST_SHOWN)
        shown = np.arange(max(likely[0] - 1, 0), min(likely[-1] + 2, len(found.number_posterior)))
        numbers.bar(shown, found.number_posterior[shown])
        numbers.set(xlabel="Number of changes", ylabel="Probability", ylim=(0, 1))
        numbers.locator_params(axis="x", integer=True, min_n_ticks=1)
    return figure
