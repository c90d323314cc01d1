"""A picture of noisy symbols over the posterior of the clean ones."""

from typing import TYPE_CHECKING, Any

import numpy as np

from ctwzip.plot.canvas import canvas, plain
from ctwzip.symbols import to_symbols

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ctwzip.analysis.filtering import Filtered

_MOST_TICKS = 16


def plot_filtered(noisy: Any, found: "Filtered", title: str = "", last: int = 500) -> "Figure":
    """The `last` positions, where the model has learnt most. `noisy` is what was filtered."""
    symbols, stop = to_symbols(noisy), len(found.probabilities)
    start = max(stop - last, 0)
    seen = (
        symbols.spread(symbols.codes.astype(np.int32), -1)[start:]
        == np.arange(len(symbols.alphabet))[:, None]
    )
    panels = ("Seen", seen, symbols.alphabet), ("Clean", found.probabilities[start:].T, found.alphabet)
    with canvas(9, 3.5) as figure:
        both = figure.subplots(2, sharex=True)
        for axes, (name, chances, alphabet) in zip(both, panels, strict=True):
            extent = start - 0.5, stop - 0.5, -0.5, len(alphabet) - 0.5
            style = {"cmap": "Blues", "vmin": 0, "vmax": 1, "aspect": "auto", "interpolation": "nearest"}
            image = axes.imshow(chances, extent=extent, origin="lower", **style)
            ticks = range(0, len(alphabet), -(-len(alphabet) // _MOST_TICKS))
            axes.set_yticks(ticks, [plain(alphabet[code]) for code in ticks])
            axes.set_ylabel(name)
        both[0].set_title(plain(title))
        both[1].set_xlabel("Position")
        both[1].xaxis.set_major_formatter("{x:,.0f}")
        figure.colorbar(image, ax=both, label="Probability", pad=0.02)
    return figure
