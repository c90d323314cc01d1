"""How time and memory grow with the rows."""

import pickle
from functools import partial

import numpy as np
from sklearn.base import clone

from benchmarks.measure import print_table, timed
from corpora.densities import NOISY_SINE, RING
from ctwzip.covers import CoverClassifier, CoverDensity, CoverRegressor


def warm_up() -> None:
    """Compile or load the kernels, so that no timing includes that."""
    x, y = np.eye(4), np.arange(4) % 2
    CoverRegressor().fit(x, y).predict(x)
    CoverClassifier().fit(x, y).predict(x)


def costs() -> None:
    table = []
    for size in (10**3, 10**4, 10**5):
        ring, sine = RING.sample(size, seed=10), NOISY_SINE.sample(size, seed=10)
        cases = [
            ("Density, 2 columns", CoverDensity(), "score_samples", ring, None),
            ("Regressor, 5 features", CoverRegressor(), "predict", sine[:, :-1], sine[:, -1]),
            ("Classifier, 5 features", CoverClassifier(), "predict", sine[:, :-1], sine[:, -1] > 0),
        ]
        for name, estimator, method, x, y in cases:
            model, fit = timed(lambda e=estimator, x=x, y=y: clone(e).set_params(random_state=0).fit(x, y))
            _, query = timed(lambda ask=getattr(model, method), x=x: ask(x[:1000]))  # noqa: B008
            megabytes = len(pickle.dumps(model)) / 1e6
            table.append(
                [name, f"{size:,}", f"{fit / size * 1e6:.0f}", f"{query * 1e3:.0f}", f"{megabytes:.1f}"]
            )
    print_table(
        ["Estimator", "Rows", "Fit, µs a row", "Query, µs", "Pickle, MB"],
        sorted(table, key=lambda row: row[0]),
    )


def streaming() -> None:
    """One row a call, over the last eighth before the stand of 2^k rows takes over."""
    table = []
    for size in (2**11, 2**14, 2**17):
        rows, start = RING.sample(size, seed=10), size * 7 // 8
        model, fit = timed(lambda first=rows[:start]: CoverDensity(random_state=0).fit(first))
        calls = np.array([timed(partial(model.partial_fit, row))[1] for row in rows[start:, None]]) * 1e3
        table.append([f"{size:,}", f"{calls.mean():.2f}", f"{calls.max():.1f}", f"{fit * 1e3:,.0f}"])
    print_table(["Density of 2 columns, rows", "Mean call, ms", "Slowest call, ms", "`fit`, ms"], table)
