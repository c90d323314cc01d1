"""Pictures of the entropy rate, the Markov order and the sampler's traces."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ctwzip.errors import InputError
from ctwzip.plot.canvas import COLOURS, GREY, canvas

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ctwzip.analysis.entropy import EntropyPosterior, RunningEntropyRate
    from ctwzip.tree import McmcRun, OrderPosterior

_TRACE_POINTS = 1000
_FAR = 0.002  # The share of draws at each end that may be left outside the picture.


def plot_entropy_posterior(rate: "EntropyPosterior") -> "Figure":
    """A histogram of the draws, with their mean and credible interval."""
    if not hasattr(rate, "draws"):
        raise InputError("this estimate has no draws: use entropy_rate(data, method='posterior')")
    low, high = np.quantile(rate.draws, [_FAR, 1 - _FAR])
    near = rate.draws[abs(rate.draws - (low + high) / 2) <= 0.75 * (high - low)]
    counts, edges = np.histogram(near, int(np.clip(np.sqrt(len(near)), 5, 80)))
    with canvas() as figure:
        axes = figure.subplots()
        interval = f"{100 * rate.credibility:g}% interval: {rate.interval[0]:.4f} to {rate.interval[1]:.4f}"
        axes.axvspan(*rate.interval, color=GREY, alpha=0.15, lw=0, label=interval)
        axes.stairs(counts / len(rate.draws) / np.diff(edges), edges, fill=True, color=COLOURS[0])
        axes.axvline(rate.bits, color=COLOURS[1], label=f"Mean: {rate.bits:.4f}")
        title = f"Posterior of the entropy rate, from {len(rate.draws):,} draws"
        axes.set(xlabel="Bits a symbol", ylabel="Density", title=title)
        figure.legend(loc="outside lower center", ncols=2)
    return figure


def plot_running(running: "RunningEntropyRate") -> "Figure":
    """The code length for each symbol as the data grows."""
    with canvas() as figure:
        axes = figure.subplots()
        axes.plot(running.n, running.bits, marker="." if len(running.n) < 50 else None)
        final = running.final.bits
        axes.axhline(final, color=GREY, ls=":", lw=1, label=f"All the data: {final:.4f}")
        title = f"Running estimate of the entropy rate ({running.final.model})"
        axes.set(xscale="log", xlabel="Symbols scored", ylabel="Bits a symbol", title=title)
        axes.legend()
    return figure


def plot_order(order: "OrderPosterior") -> "Figure":
    """The posterior of the Markov order, beside its prior."""
    depths = np.arange(min(len(order.probabilities), order.interval(0.999)[1] + 4))
    with canvas() as figure:
        axes = figure.subplots()
        axes.bar(depths, order.probabilities[depths], 0.8 if len(depths) < 60 else 1, label="Posterior")
        size = 4 if len(depths) < 60 else 1.5
        axes.plot(depths, order.prior[depths], "o", color=COLOURS[1], markersize=size, label="Prior")
        axes.locator_params(axis="x", integer=True, min_n_ticks=1)
        axes.set(xlabel="Length of the longest context", ylabel="Probability", title="Markov order")
        figure.legend(loc="outside lower center", ncols=2)
    return figure


def plot_traces(run: "McmcRun") -> "Figure":
    """The log posterior, size and depth of the tree at each step. A long run shows means and ranges."""
    traces = {"Log posterior": run.log_posterior, "Leaves": run.n_leaves, "Depth": run.depth}
    with canvas(8, 6) as figure:
        panels = figure.subplots(len(traces), sharex=True)
        for axes, (name, trace) in zip(panels, traces.items(), strict=True):
            _trace(axes, np.asarray(trace))
            axes.set_ylabel(name)
            axes.locator_params(axis="y", integer=name != "Log posterior", min_n_ticks=1)
        visited = f"{run.n_models:,} trees visited, which hold {run.mass:.1%} of the posterior"
        panels[0].set_title(f"{run.acceptance_rate:.1%} of moves accepted; {visited}")
        panels[-1].set(xlabel="Step", xlim=(0, run.steps))
        panels[-1].xaxis.set_major_formatter("{x:,.0f}")
        figure.align_ylabels()
    return figure


def _trace(axes: Any, trace: NDArray[Any]) -> None:
    starts = np.arange(0, len(trace), 1 + (len(trace) - 1) // _TRACE_POINTS)
    low, high = np.minimum.reduceat(trace, starts), np.maximum.reduceat(trace, starts)
    axes.fill_between(starts + 1, low, high, color=COLOURS[5], alpha=0.4, lw=0)
    axes.plot(
        starts + 1, np.add.reduceat(trace, starts, dtype=float) / np.diff(starts, append=len(trace)), lw=0.8
    )
