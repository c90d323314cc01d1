"""What holds for every estimator: scikit-learn's conventions, online learning, and awkward data."""

import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sklearn.base import clone, is_classifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from ctwzip.covers import (
    CoverClassifier,
    CoverClustering,
    CoverConditionalDensity,
    CoverDensity,
    CoverRegressor,
)
from ctwzip.covers.forest import LEAD_PARTS, Forest
from ctwzip.errors import InputError, LimitError

KINDS = [CoverDensity, CoverConditionalDensity, CoverRegressor, CoverClassifier, CoverClustering]


@pytest.fixture(params=KINDS)
def estimator(request):
    return request.param(n_estimators=2, random_state=0)


def targets(estimator, X):
    return (
        (X[:, 0] > 0).astype(int) if is_classifier(estimator) else np.sin(3 * X[:, 0]) + np.cos(50 * X[:, 1])
    )


def learn(estimator, X, y):
    return estimator.partial_fit(X, y, **({"classes": [0, 1]} if is_classifier(estimator) else {}))


def answers(estimator, X, y):
    if isinstance(estimator, CoverConditionalDensity):
        return np.column_stack([estimator.score_samples(X, y), estimator.predict(X)])
    names = ("predict_proba", "score_samples", "predict")
    return getattr(estimator, next(name for name in names if hasattr(estimator, name)))(X)


@pytest.fixture
def data(estimator):
    X = np.random.default_rng(0).normal(size=(300, 2))
    return X, targets(estimator, X)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("kind", KINDS)
def test_passes_the_checks_of_scikit_learn(kind):
    check_estimator(kind())


@pytest.mark.parametrize(("batch", "decimals"), [(1, 9), (37, 9), (7, 1)])
def test_partial_fit_equals_fit(estimator, data, batch, decimals):
    X, y = (each.round(decimals) for each in data)
    whole = clone(estimator).fit(X, y)
    for start in range(0, len(X), batch):
        learn(estimator, X[start : start + batch], y[start : start + batch])
    np.testing.assert_array_equal(answers(estimator, X, y), answers(whole, X, y))


@pytest.mark.parametrize("cuts", [range(1200, 1290), [1250, 1251, 1270, 1600], [1100, 1279, 1280]], ids=str)
def test_partial_fit_equals_fit_while_a_stand_grows_in_the_background(estimator, cuts):
    X = np.random.default_rng(0).normal(size=(1620, 2))
    y = targets(estimator, X)
    whole = clone(estimator).fit(X, y)
    for rows in np.split(np.arange(len(X)), list(cuts)):
        learn(estimator, X[rows], y[rows])
        if rows[0] in (1270, 1279):
            estimator = pickle.loads(pickle.dumps(estimator))
        if rows[-1] == 1279:
            expected = answers(clone(estimator).fit(X[:1280], y[:1280]), X[:50], y[:50])
            np.testing.assert_array_equal(answers(estimator, X[:50], y[:50]), expected)
    np.testing.assert_array_equal(answers(estimator, X[:50], y[:50]), answers(whole, X[:50], y[:50]))


@pytest.mark.parametrize("takeover", [2048, 20_480])
def test_no_row_pays_for_a_whole_planting(takeover, monkeypatch):
    X, steps, work = np.random.default_rng(0).normal(size=(takeover + 1, 1)), [], Forest._work

    def counted(forest, model, task, roots, rows, order):
        steps[-1] += len(roots) * len(order)
        return work(forest, model, task, roots, rows, order)

    start = takeover * 15 // 16
    density = CoverDensity(2, random_state=0).fit(X[:start])
    monkeypatch.setattr(Forest, "_work", counted)
    for row in X[start:]:
        steps.append(0)
        density.partial_fit(row[None])
    assert sum(steps) > 2 * takeover
    assert max(steps) <= 2 * (LEAD_PARTS + 2)


def test_a_pickle_holds_no_spare_room():
    X = np.random.default_rng(0).normal(size=(1030, 2))
    forest = pickle.loads(pickle.dumps(CoverRegressor(2, random_state=0).fit(X, X[:, 0]))).forest_
    inner = forest._reader().inner
    assert len(inner.factors) == len(inner.cover.cells) == inner.cover.plan["cells_used"]


def test_a_refit_on_an_array_forgets_the_width(estimator, data):
    X, y = data
    estimator.fit(np.hstack([X, X]), y).fit(X, y)
    with pytest.raises(ValueError, match="expecting 2 features"):
        answers(estimator, np.hstack([X, X]), y)


def test_learning_goes_on_after_pickling(estimator, data):
    X, y = data
    copy = pickle.loads(pickle.dumps(learn(estimator, X[:260], y[:260])))
    np.testing.assert_array_equal(
        *(answers(learn(each, X[260:], y[260:]), X, y) for each in (estimator, copy))
    )


def test_an_interrupted_call_learns_nothing(estimator, data, monkeypatch):
    X, y = data
    before = answers(learn(estimator, X[:260], y[:260]), X, y)
    work = Forest._work

    def interrupted(*arguments):
        work(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Forest, "_work", interrupted)
        learn(estimator, np.vstack([X, X]) * 3, np.tile(y, 2))
    np.testing.assert_array_equal(answers(estimator, X, y), before)


def test_the_seed_decides_the_trees():
    X = np.random.default_rng(0).exponential(size=(200, 1))
    same, again, other = (CoverDensity(random_state=seed).fit(X).score(X) for seed in (1, 1, 2))
    assert same == again != other


@pytest.mark.parametrize("units", [(2.0**-600, 2.0**600), (1e-3, 1e7)])
def test_features_need_no_scaling(estimator, data, units):
    X, y = data
    moved = (X + 100) * units
    plain, scaled = (answers(clone(estimator).fit(rows, y), rows, y) for rows in (X, moved))
    jacobian = np.log(units).sum() if isinstance(estimator, CoverDensity) else 0
    np.testing.assert_allclose(scaled + jacobian, plain, atol=1e-6)


def test_a_pipeline_gives_the_same_score(estimator, data):
    X, y = data
    pipeline = make_pipeline(StandardScaler(), clone(estimator)).fit(X, y)
    standard = StandardScaler().fit_transform(X)
    if isinstance(estimator, CoverClustering):
        np.testing.assert_array_equal(pipeline.predict(X), estimator.fit_predict(standard))
    else:
        assert pipeline.score(X, y) == estimator.fit(standard, y).score(standard, y)


def test_threads_can_query_at_once(estimator, data):
    X, y = data
    expected = answers(estimator.fit(X, y), X, y)
    with ThreadPoolExecutor(4) as pool:
        for found in pool.map(lambda _: answers(estimator, X, y), range(8)):
            np.testing.assert_array_equal(found, expected)


AWKWARD = {
    "one row": lambda X: X[:1],
    "one row repeated": lambda X: X[:1].repeat(300, axis=0),
    "a constant column": lambda X: X * [1, 0] + [0, 2024],
    "integers": lambda X: (2 * X).round().astype(int),
    "mostly zeros": lambda X: np.where(X > 1.5, X, 0),
    "equal columns": lambda X: X[:, [0, 0]],
    "outliers": lambda X: np.vstack([[1e200, 0], X, [0, -1e12]]),
    "sorted": lambda X: np.sort(X, axis=0),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_data_gives_finite_answers(estimator, data, case):
    X = AWKWARD[case](data[0])
    y = targets(estimator, X)
    estimator.fit(X, y)
    assert np.isfinite(answers(estimator, X, y)).all()
    assert np.isfinite(answers(estimator, *data)).all()


def test_nan_is_refused_and_nothing_is_lost(estimator, data):
    X, y = data
    before = answers(estimator.fit(X, y), X, y)
    with pytest.raises(ValueError, match="contains NaN"):
        learn(estimator, [[0.0, np.nan]], y[:1])
    np.testing.assert_array_equal(answers(estimator, X, y), before)


@pytest.mark.parametrize("kind", [CoverRegressor, CoverClassifier])
@pytest.mark.parametrize(
    "setting", [{"n_estimators": 0}, {"overlap": 1.5}, {"direction": "up"}, {"local_model": "spline"}]
)
def test_a_bad_parameter_is_named(kind, setting):
    with pytest.raises(InputError, match=f"{next(iter(setting))} must be"):
        kind(**setting).fit([[0], [1]], [0, 1])


def test_limits_are_refused():
    with pytest.raises(LimitError, match="at most 200 columns"):
        CoverDensity().fit(np.zeros((3, 201)))
    with pytest.raises(LimitError, match="within"):
        CoverDensity().fit([[1e308], [-1e308]])
    with pytest.raises(LimitError, match="times 2 classes"):
        CoverClassifier().fit(np.zeros((2, 50_001)), [0, 1])


def test_without_scikit_learn_the_import_names_the_extra():
    code = "import sys; sys.modules['sklearn'] = None; import ctwzip.covers"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "this needs sklearn: install the 'covers' extra" in result.stderr.splitlines()[-1]
