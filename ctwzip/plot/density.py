"""Pictures of densities of real values."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ctwzip.plot.canvas import COLOURS, GREY, canvas, plain

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Floats = NDArray[np.float64]

_COLOUR_MAP = "Blues"
_MOST_POINTS = 1000
_BRIGHTEST_QUANTILE = 0.999  # A few spikes must not leave the rest of a surface blank.


def span(values: Floats, points: int, margin: float = 0.1) -> Floats:
    """An even grid over the values and a margin beyond them, which leaves out far outliers.

    >>> span(np.array([*range(101), 1e9]), 3, margin=0).round()
    array([  0., 100., 199.])
    """
    low, high = np.quantile(values, [0.01, 0.99], method="nearest")
    reach = (high - low) or np.ptp(values)
    low, high = max(values.min(), low - reach), min(values.max(), high + reach)
    beyond = margin * (high - low) if high > low else max(1.0, abs(low) / 1e6)
    return np.linspace(low - beyond, high + beyond, points, dtype=np.float64)


def plot_curve(grid: Floats, density: Floats, values: Floats, name: str = "x") -> "Figure":
    """A density of one column, over a histogram of the values.

    >>> grid = np.linspace(0, 1, 5)
    >>> plot_curve(grid, 2 * grid, np.sqrt(grid), "share").axes[0].get_xlabel()
    'share'
    """
    counts, edges = np.histogram(values, int(np.clip(np.sqrt(len(values)), 5, 100)), (grid[0], grid[-1]))
    with canvas() as figure:
        axes = figure.subplots()
        axes.stairs(
            counts / len(values) / np.diff(edges), edges, fill=True, color=GREY, alpha=0.3, label="data"
        )
        axes.plot(grid, density, color=COLOURS[0], label="density")
        axes.set(xlabel=plain(name), ylabel="Density", xlim=(grid[0], grid[-1]))
        axes.legend()
    return figure


def plot_surface(
    x: Floats,
    y: Floats,
    density: Floats,
    points: Floats,
    names: tuple[str, str] = ("x", "y"),
    *,
    conditional: bool = False,
) -> "Figure":
    """A joint density, or that of y given x, under some of the points. `density` has a row for each y."""
    shown = points[:: 1 + (len(points) - 1) // _MOST_POINTS]
    with canvas(6.5, 5) as figure:
        axes = figure.subplots()
        image = _shade(axes, x, y, density, _brightest(density))
        axes.scatter(shown[:, 0], shown[:, 1], s=3, color=COLOURS[3], alpha=0.6, linewidths=0)
        axes.set(xlabel=plain(names[0]), ylabel=plain(names[1]), xlim=(x[0], x[-1]), ylim=(y[0], y[-1]))
        label = f"Density of {names[1]} given {names[0]}" if conditional else "Density"
        figure.colorbar(image, label=plain(label))
    return figure


def plot_surfaces(x: Floats, y: Floats, densities: Mapping[str, Floats]) -> "Figure":
    """Densities on one grid and one colour scale, side by side under their titles."""
    brightest = _brightest(np.array(list(densities.values())))
    with canvas(1.7 * len(densities), 1.95) as figure:
        panels = figure.subplots(1, len(densities), squeeze=False)[0]
        for axes, (title, density) in zip(panels, densities.items(), strict=True):
            _shade(axes, x, y, density, brightest)
            axes.set(title=plain(title), box_aspect=1)
            axes.set_axis_off()
    return figure


def _brightest(density: Floats) -> float:
    return float(np.quantile(density, _BRIGHTEST_QUANTILE))


def _shade(axes: Any, x: Floats, y: Floats, density: Floats, brightest: float) -> Any:
    return axes.pcolormesh(x, y, density, cmap=_COLOUR_MAP, vmin=0, vmax=brightest, rasterized=True)
