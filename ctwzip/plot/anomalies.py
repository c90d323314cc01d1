"""A picture of the surprisal along a sequence."""

from typing import TYPE_CHECKING

import numpy as np

from ctwzip.plot.canvas import COLOURS, GREY, canvas, plain

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ctwzip.analysis.anomalies import Anomalies

_POINTS = 2000


def plot_anomalies(found: "Anomalies", title: str = "") -> "Figure":
    """Each window's mean surprisal at its last position, the threshold, and the flagged spans."""
    means = found.window_surprisal
    starts = np.arange(0, len(means), -(-len(means) // _POINTS))
    with canvas(9, 3.5) as figure:
        axes = figure.subplots()
        # The range at each point, for a thinned line would lose the peaks.
        lows, highs = np.fmin.reduceat(means, starts), np.fmax.reduceat(means, starts)
        axes.fill_between(starts, lows, highs, color=COLOURS[0], lw=0.8, label=f"Windows of {found.window:,}")
        axes.axhline(found.threshold, color=GREY, ls="--", lw=1, label="Threshold")
        if found.spans:
            bars = [(span.start, span.stop - span.start) for span in found.spans]
            style = {"color": COLOURS[1], "alpha": 0.35, "zorder": 0, "label": "Flagged"}
            axes.broken_barh(bars, (0, 1), transform=axes.get_xaxis_transform(), **style)  # type: ignore[arg-type]
        axes.set(
            xlabel="Position", ylabel="Surprisal, bits a symbol", xlim=(0, len(means)), title=plain(title)
        )
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=3, borderaxespad=0)
    return figure
