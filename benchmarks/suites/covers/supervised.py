"""Classification, regression and clustering on scikit-learn's data sets."""

import numpy as np
from river.forest import AMFClassifier
from sklearn import datasets
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.metrics import adjusted_rand_score, log_loss, root_mean_squared_error
from sklearn.model_selection import train_test_split

from benchmarks.measure import print_table, timed
from corpora.densities import Floats
from ctwzip.covers import CoverClassifier, CoverClustering, CoverRegressor

SEEDS = range(10, 13)


def _amf(records: list[dict[int, float]], labels: list[int]) -> AMFClassifier:
    amf = AMFClassifier(n_estimators=10, seed=0)
    for record, label in zip(records, labels, strict=True):
        amf.learn_one(record, label)
    return amf


def _classify(x: Floats, y: Floats, seed: int) -> list[float]:
    """Four log-losses, then the rows per second of `fit`, of `partial_fit` row by row, and of AMF."""
    x, test_x, y, test_y = train_test_split(x, y, test_size=0.3, random_state=seed, stratify=y)
    classes, records = np.unique(y), [dict(enumerate(row)) for row in x.tolist()]
    online = CoverClassifier(random_state=0)
    ours, batch_seconds = timed(lambda: CoverClassifier(random_state=0).fit(x, y), repeats=3)
    _, row_seconds = timed(lambda: [online.partial_fit(x[[i]], y[[i]], classes) for i in range(len(y))])
    amf, amf_seconds = timed(lambda: _amf(records, y.tolist()), repeats=3)
    answers = (amf.predict_proba_one(dict(enumerate(row))) for row in test_x.tolist())
    probabilities = (
        ours.predict_proba(test_x),
        CoverClassifier(8, overlap=2, random_state=0).fit(x, y).predict_proba(test_x),
        [[answer.get(label, 0.0) for label in classes] for answer in answers],
        RandomForestClassifier(100, random_state=0).fit(x, y).predict_proba(test_x),
    )
    rates = (len(y) / seconds for seconds in (batch_seconds, row_seconds, amf_seconds))
    return [*(log_loss(test_y, each) for each in probabilities), *rates]


def classification() -> None:
    cases = {
        "breast_cancer": datasets.load_breast_cancer(return_X_y=True),
        "wine": datasets.load_wine(return_X_y=True),
        "digits": datasets.load_digits(return_X_y=True),
        "moons": datasets.make_moons(1000, noise=0.3, random_state=10),
        "iris (untuned)": datasets.load_iris(return_X_y=True),
        "make_classification (untuned)": datasets.make_classification(1500, n_informative=6, random_state=10),
    }
    table = []
    for name, (x, y) in cases.items():
        *losses, batch, single, amf = np.mean([_classify(x, y, seed) for seed in SEEDS], axis=0)
        ratios = (f"{rate:,.0f} ({rate / amf:.2f}×)" for rate in (batch, single))
        table.append([name, *(f"{loss:.3f}" for loss in losses), *ratios, f"{amf:,.0f}"])
    print_table(
        [
            "Log-loss",
            "Covers",
            "With 8 × 2 trees",
            "AMF",
            "Random forest",
            "`fit`, rows/s",
            "Row by row",
            "AMF",
        ],
        table,
    )


def sorted_by_class() -> None:
    """At 1,270 rows, nearly the largest share of them is learnt in the order given."""
    cases = {
        "digits": datasets.load_digits(return_X_y=True),
        "moons": datasets.make_moons(3000, noise=0.3, random_state=10),
    }
    table = []
    for name, data in cases.items():
        scores = []
        for seed in SEEDS:
            x, test_x, y, test_y = train_test_split(*data, train_size=1270, random_state=seed)
            for order in (slice(None), np.argsort(y, kind="stable")):
                model = CoverClassifier(random_state=0).fit(x[order], y[order])
                scores.append([log_loss(test_y, model.predict_proba(test_x)), model.score(test_x, test_y)])
        means = np.reshape(scores, (len(SEEDS), 2, 2)).mean(axis=0)
        table.append([name, *(f"{loss:.3f}, {accuracy:.1%}" for loss, accuracy in means)])
    print_table(["Log-loss, accuracy", "Shuffled", "Sorted by class"], table)


def regression() -> None:
    cases = {
        "diabetes": datasets.load_diabetes(return_X_y=True),
        "Friedman 1": datasets.make_friedman1(2000, noise=1, random_state=10),
        "Friedman 2 (untuned)": datasets.make_friedman2(2000, noise=50, random_state=10),
        "Friedman 3 (untuned)": datasets.make_friedman3(2000, noise=0.1, random_state=10),
    }
    table = []
    for name, data in cases.items():
        splits = [train_test_split(*data, test_size=0.3, random_state=seed) for seed in SEEDS]
        ours, forest = (
            np.mean(
                [
                    root_mean_squared_error(truth, model.fit(x, y).predict(test))
                    for x, test, y, truth in splits
                ]
            )
            for model in (CoverRegressor(random_state=0), RandomForestRegressor(100, random_state=0))
        )
        table.append([name, f"{ours:.3g}", f"{forest:.3g}", f"{ours / forest:.2f}"])
    print_table(["RMSE", "Covers", "Random forest", "Ratio"], table)


def clustering() -> None:
    centres = [[0, 0], [7, 0], [3, 7], [11, 8]]
    cases = {
        "blobs": lambda seed: datasets.make_blobs(1500, centers=centres, random_state=seed),
        "moons": lambda seed: datasets.make_moons(1500, noise=0.08, random_state=seed),
        "circles": lambda seed: datasets.make_circles(1500, noise=0.05, factor=0.5, random_state=seed),
        "blobs, 10-D": lambda seed: datasets.make_blobs(1500, 10, centers=6, random_state=seed),
        "iris": lambda seed: datasets.load_iris(return_X_y=True),
    }
    table = []
    for name, make in cases.items():
        scores = []
        for seed in SEEDS:
            x, y = make(seed)
            scores.append(adjusted_rand_score(y, CoverClustering(random_state=seed).fit_predict(x)))
        table.append([name, f"{np.mean(scores):.3f}", f"{min(scores):.3f}"])
    print_table(["Adjusted Rand index", "Mean of 3", "Least"], table)
