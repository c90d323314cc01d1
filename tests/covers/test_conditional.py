import numpy as np
import pytest
from scipy import stats
from sklearn.datasets import make_friedman1

from corpora.densities import CONDITIONAL_RING, NOISY_SINE, SINE, SKEWED
from ctwzip.covers import CoverConditionalDensity, CoverRegressor
from ctwzip.errors import InputError

EDGES = np.sinh(np.linspace(-8, 8, 16_001))
GRID, WIDTHS = (EDGES[1:] + EDGES[:-1]) / 2, np.diff(EDGES)


def fitted(rows, **settings):
    return CoverConditionalDensity(random_state=0, **settings).fit(rows[:, :-1], rows[:, -1])


@pytest.fixture(scope="module")
def ring():
    return fitted(CONDITIONAL_RING.sample(600, seed=0), n_estimators=2)


@pytest.mark.parametrize(
    "settings",
    [{}, {"local_model": "tree"}, {"local_model": "gaussian"}, {"direction": "walk"}, {"overlap": 3}],
    ids=str,
)
@pytest.mark.parametrize("size", [2, 600])
def test_integrates_to_one_even_far_from_the_data(size, settings):
    model = fitted(CONDITIONAL_RING.sample(size, seed=0), n_estimators=1, **settings)
    assert model.density([[0], [0.97], [-1.4], [1e6]], GRID) @ WIDTHS == pytest.approx(1, abs=1e-3)


def test_quantiles_and_mean_are_those_of_the_density(ring):
    X, levels = [[0.0], [0.9], [3.0]], [0.01, 0.3, 0.75, 0.99]
    masses = ring.density(X, GRID) * WIDTHS
    for mass, quantiles in zip(masses, ring.quantiles(X, levels), strict=True):
        assert np.interp(quantiles, EDGES[1:], mass.cumsum()) == pytest.approx(levels, abs=1e-3)
    assert ring.predict(X) == pytest.approx(masses @ GRID, abs=2e-3)


def test_one_level_gives_a_vector(ring):
    np.testing.assert_array_equal(ring.quantiles([[0], [1]], 0.2), ring.quantiles([[0], [1]], [0.2])[:, 0])


def test_samples_follow_the_density(ring):
    cumulative = (ring.density([[0.3]], GRID)[0] * WIDTHS).cumsum()
    drawn = ring.sample([[0.3]], 3000, random_state=0)[0]
    assert stats.kstest(drawn, lambda values: np.interp(values, EDGES[1:], cumulative)).pvalue > 0.01


@pytest.mark.parametrize(("source", "most"), [(SINE, 0.04), (NOISY_SINE, 0.07), (CONDITIONAL_RING, 0.08)])
def test_comes_close_to_the_true_density(source, most):
    test = source.sample(1500, seed=1)
    found = fitted(source.sample(1000, seed=0)).score(test[:, :-1], test[:, -1])
    assert 0 < source.log_density(test).mean() - found < most


def test_finds_the_feature_that_sets_only_the_spread():
    random = np.random.default_rng(0)
    X = random.random((1000, 4))
    model = CoverConditionalDensity(random_state=0).fit(X, random.normal(0, np.where(X[:, 2] < 0.5, 1, 10)))
    upper = model.quantiles([[0.5, 0.5, 0.2, 0.5], [0.5, 0.5, 0.8, 0.5]], stats.norm.cdf(1))
    assert upper == pytest.approx([1, 10], rel=0.25)


def test_entropy_is_that_of_the_noise():
    rows = SINE.sample(3000, seed=0)
    assert fitted(rows, n_estimators=3).entropy() == pytest.approx(-SINE.log_density(rows).mean(), abs=0.07)


@pytest.mark.parametrize(
    "sample",
    [SKEWED.sample, lambda n, seed: np.column_stack(make_friedman1(n, 6, noise=1, random_state=seed))],
)
def test_intervals_cover_nine_in_ten(sample):
    rows, test = sample(2100, 0), sample(3000, 1)
    model = CoverRegressor(random_state=0).fit(rows[:, :-1], rows[:, -1])
    low, high = model.predict_interval(test[:, :-1]).T
    assert 0.88 <= np.mean((low <= test[:, -1]) & (test[:, -1] <= high)) <= 0.92


def test_an_exact_line_is_learnt_and_extended():
    X = np.linspace(0, 1, 500)[:, None]
    predicted = CoverRegressor(random_state=0).fit(X, 3 * X[:, 0] + 1).predict([[0.3], [1.05]])
    assert predicted == pytest.approx([1.9, 4.15], abs=0.02)


@pytest.mark.parametrize("size", [1, 200])
def test_a_constant_target_is_predicted_and_covered(size):
    model = CoverRegressor(random_state=0).fit(np.arange(size)[:, None], np.full(size, 7.5))
    (low, high), mean = model.predict_interval([[0]])[0], model.predict([[0]])[0]
    assert low < 7.5 < high
    assert mean == pytest.approx(7.5)


@pytest.mark.parametrize("level", [0, 1, 90, np.nan])
def test_a_level_must_be_a_probability(ring, level):
    with pytest.raises(InputError, match="between 0 and 1"):
        ring.quantiles([[0]], [level])
    with pytest.raises(InputError, match="between 0 and 1"):
        ring.predict_interval([[0]], level)
