"""Conditional densities, their intervals, and forecasts. Losses are in nats above the true density's."""

import warnings

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.stats import norm
from sklearn.datasets import make_friedman1
from statsmodels.nonparametric.kernel_density import KDEMultivariateConditional

from benchmarks.measure import print_table, timed
from corpora import densities as sources
from corpora.densities import Floats, Source
from ctwzip.covers import CoverConditionalDensity, CoverDensity, CoverForecaster, CoverRegressor

TUNED = sources.SINE, sources.NOISY_SINE, sources.CONDITIONAL_RING
OTHERS = sources.SKEWED, sources.STEP
SEEDS = range(10, 15)


def _ours(rows: Floats) -> CoverConditionalDensity:
    return CoverConditionalDensity(random_state=0).fit(rows[:, :-1], rows[:, -1])


def _joint_over_marginal(rows: Floats, test: Floats) -> Floats:
    """The marginal is the joint's own integral over y, by the trapezoid rule."""
    joint, reach = CoverDensity(random_state=0).fit(rows), np.ptp(rows[:, -1]) / 4
    grid = np.linspace(rows[:, -1].min() - reach, rows[:, -1].max() + reach, 200)
    lines = np.column_stack([test[:, :-1].repeat(len(grid), axis=0), np.tile(grid, len(test))])
    marginal = np.trapezoid(np.exp(joint.score_samples(lines)).reshape(len(test), -1), grid)
    return joint.score_samples(test) - np.log(marginal)


def _losses(source: Source, test: Floats) -> list[str]:
    samples, truth = [source.sample(1000, seed) for seed in SEEDS], source.log_density(test).mean()
    ours = [_ours(rows).score(test[:, :-1], test[:, -1]) for rows in samples]
    joint = [_joint_over_marginal(rows, test).mean() for rows in samples]
    return [source.name, *(f"{truth - np.mean(scores):.3f}" for scores in (ours, joint))]


def densities() -> None:
    losses = [_losses(source, source.sample(2000, seed=20)) for source in TUNED + OTHERS]
    print_table(["1,000 rows, mean of 5 samples", "Covers", "Joint ÷ marginal"], losses)


def _race(source: Source) -> list[str]:
    rows, test = source.sample(1000, SEEDS[0]), source.sample(2000, seed=20)
    x, y = test[:, :-1], test[:, -1]
    ours, our_fit = timed(lambda: _ours(rows), repeats=3)
    our_scores, our_query = timed(lambda: ours.score_samples(x, y), repeats=3)
    with warnings.catch_warnings(action="ignore"):
        kinds = "c", "c" * x.shape[1]
        peer, peer_fit = timed(lambda: KDEMultivariateConditional(rows[:, -1], rows[:, :-1], *kinds, "cv_ml"))
        peer_scores, peer_query = timed(lambda: np.log(peer.pdf(y, x)))
    # Its search may end at a negative bandwidth, which it replaces by 1e-10: then every density is 0 or NaN.
    excess = (np.mean(source.log_density(test) - scores) for scores in (our_scores, peer_scores))
    losses = [f"{loss:.3f}" if np.isfinite(loss) else "not finite" for loss in excess]
    pairs = (our_fit, peer_fit), (our_query, peer_query), (our_fit + our_query, peer_fit + peer_query)
    return [source.name, *losses, *(f"{own:.2f} / {other:.2f} ({other / own:.0f}×)" for own, other in pairs)]


def beside_statsmodels() -> None:
    header = ["1,000 rows", "Covers", "statsmodels", "Fit, s", "2,000 queries, s", "Both"]
    print_table(header, map(_race, TUNED))


def _covered(rows: Floats, test: Floats) -> float:
    model = CoverRegressor(random_state=0).fit(rows[:, :-1], rows[:, -1])
    low, high = model.predict_interval(test[:, :-1], 0.9).T
    return float(np.mean((low <= test[:, -1]) & (test[:, -1] <= high)))


def coverage() -> None:
    def friedman(count: int, seed: int) -> Floats:
        return np.column_stack(make_friedman1(count, noise=1, random_state=seed))

    table = []
    for name, sample in [
        *((source.name, source.sample) for source in TUNED + OTHERS),
        ("Friedman 1", friedman),
    ]:
        test = sample(5000, 20)
        small = [_covered(sample(1000, seed), test) for seed in SEEDS]
        large = _covered(sample(10_000, SEEDS[0]), test)
        table.append([name, f"{np.mean(small):.1%}", f"{min(small):.1%} to {max(small):.1%}", f"{large:.1%}"])
    print_table(["90% intervals", "1,000 rows, mean of 5", "Range", "10,000 rows"], table)


def _best_linear_scores(series: Floats, steps: int) -> Floats:
    """The best Gaussian autoregression of order 1 to 8, fitted in hindsight to the very steps scored."""
    scores = []
    for order in range(1, 9):
        windows = sliding_window_view(series, order + 1)[-steps:]
        design = np.column_stack([np.ones(steps), windows[:, :-1]])
        residuals = windows[:, -1] - design @ np.linalg.lstsq(design, windows[:, -1])[0]
        scores.append(norm.logpdf(residuals, scale=residuals.std()))
    return max(scores, key=np.mean)


def forecasting() -> None:
    table = []
    for length in (1000, 10_000):
        series, truth = sources.threshold_autoregression(length, seed=10)
        model, seconds = timed(lambda series=series: CoverForecaster(random_state=0).fit(series))
        steps = length - 8
        scores = model.log_densities_[-steps:], _best_linear_scores(series, steps)
        losses = (f"{truth[-steps:].mean() - each.mean():.3f}" for each in scores)
        table.append([f"{length:,}", *losses, f"{length / seconds:,.0f}"])
    print_table(
        ["Threshold autoregression, steps", "Covers, online", "Best linear, in hindsight", "Steps/s"], table
    )
