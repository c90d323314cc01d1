"""Density estimation: held-out loss above that of the true density, in nats, and CPU time."""

from collections.abc import Callable, Sequence
from itertools import count, starmap

import numpy as np
from scipy.stats import gaussian_kde
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import KernelDensity

from benchmarks.measure import print_table, timed
from corpora import densities
from corpora.densities import Floats, Source
from ctwzip.covers import CoverDensity
from ctwzip.plot.canvas import save
from ctwzip.plot.density import plot_surfaces

TUNED = densities.SMOOTH, densities.SPIKY, densities.RING
TEST_ROWS = 10_000
# A kernel estimate costs rows × queries, so it answers at most this many pairs, and at least 2,000 queries.
KERNEL_PAIRS = 10**8
VALIDATION_ROWS = 2000
BIC_PATIENCE = 3


def bic_mixture(rows: Floats) -> GaussianMixture:
    """Add components until the BIC has failed to improve three times running."""
    best, best_bic = None, np.inf
    for components in count(1):
        mixture = GaussianMixture(components, random_state=0).fit(rows)
        if (bic := mixture.bic(rows)) < best_bic:
            best, best_bic = mixture, bic
        elif components >= best.n_components + BIC_PATIENCE:
            break
    return best


def validated_kde(rows: Floats) -> KernelDensity:
    """The best of 12 bandwidths, by five-fold cross-validation until 2,000 rows have been held out."""
    size = min(len(rows) // 5, VALIDATION_ROWS)
    folds = [np.roll(rows, size * fold, axis=0) for fold in range(min(5, VALIDATION_ROWS // size))]

    def score(bandwidth: float) -> float:
        return sum(_kde(bandwidth, fold[size:]).score(fold[:size]) for fold in folds)

    spread = np.subtract(*np.percentile(rows, [75, 25], axis=0)).mean()
    return _kde(max(spread * np.geomspace(0.001, 0.5, 12), key=score), rows)


def _kde(bandwidth: float, rows: Floats) -> KernelDensity:
    return KernelDensity(bandwidth=bandwidth, rtol=1e-3).fit(rows)


def _excess(source: Source, log_density: Callable[[Floats], Floats], queries: Floats) -> str:
    return f"{np.mean(source.log_density(queries) - log_density(queries)):.3f}"


def _losses(source: Source, size: int) -> list[str]:
    rows, test = source.sample(size, seed=10), source.sample(TEST_ROWS, seed=11)
    few = test[: max(KERNEL_PAIRS // size, 2000)]
    return [
        source.name,
        f"{size:,}",
        _excess(source, CoverDensity(random_state=0).fit(rows).score_samples, test),
        _excess(source, lambda queries: gaussian_kde(rows.T).logpdf(queries.T), few),
        _excess(source, validated_kde(rows).score_samples, few),
        _excess(source, bic_mixture(rows).score_samples, test),
    ]


def _compare(cases: Sequence[tuple[Source, int]]) -> None:
    header = ["Density", "Rows", "Covers", "scipy KDE", "Cross-validated KDE", "BIC mixture"]
    print_table(header, starmap(_losses, cases))


def _race(source: Source) -> list[str]:
    rows, test = source.sample(10**5, seed=10), source.sample(TEST_ROWS, seed=11)
    ours, our_fit = timed(lambda: CoverDensity(random_state=0).fit(rows))
    _, mixture_fit = timed(lambda: bic_mixture(rows))
    kde, few = gaussian_kde(rows.T), test[:200]
    our_query = timed(lambda: ours.score_samples(test))[1] / len(test)
    scipy_query = timed(lambda: kde.pdf(few.T))[1] / len(few)  # Faster than its logpdf.
    fits = f"{our_fit:.2f}", f"{mixture_fit:.2f}", f"{mixture_fit / our_fit:.1f}×"
    queries = f"{our_query * 1e6:.1f}", f"{scipy_query * 1e6:,.0f}", f"{scipy_query / our_query:.0f}×"
    return [source.name, *fits, *queries]


def speed() -> None:
    header = ["At 100,000 rows", "Fit, s", "BIC mixture", "Ratio", "Query, µs", "scipy", "Ratio"]
    print_table(header, map(_race, TUNED))


def tuned() -> None:
    _compare(
        [(source, 10**power) for source in TUNED for power in (3, 4, 5)] + [(densities.MIXTURE_8D, 10**4)]
    )


def untuned() -> None:
    sources = densities.CLAW, densities.LOGNORMAL, densities.CAUCHY, densities.BANANA, densities.MIXTURE_4D
    _compare([(source, 3000) for source in sources])


def draw_ring(path: str) -> None:
    axis = np.linspace(-1.5, 1.5, 160)
    grid = np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2)
    surfaces = {}
    for size in (10**3, 10**4, 10**5, 10**6):
        model = CoverDensity(random_state=0).fit(densities.RING.sample(size, seed=10))
        surfaces[f"{size:,} points"] = np.exp(model.score_samples(grid)).reshape(len(axis), -1)
    save(plot_surfaces(axis, axis, surfaces), path)
