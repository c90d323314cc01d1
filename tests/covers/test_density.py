import numpy as np
import pytest
from scipy import stats

from corpora.densities import CAUCHY, RING, SMOOTH, SPIKY
from ctwzip.covers import CoverDensity
from ctwzip.errors import InputError


def fitted(rows, trees=8):
    return CoverDensity(trees, random_state=0).fit(rows)


def steps(model, column, count):
    """Midpoints and widths that cover nearly the whole line. None straddles a jump in the density."""
    cells, units = model.forest_._reader().inner.cover.cells, model.forest_.units
    cuts = cells["threshold"][(cells["child"] > 0) & (cells["column"] == column)]
    edges = np.union1d(np.sinh(np.linspace(-7, 7, count)), cuts) * units.scale[column] + units.centre[column]
    return (edges[1:] + edges[:-1]) / 2, np.diff(edges)


@pytest.mark.parametrize("size", [1, 3, 40, 2000])
@pytest.mark.parametrize("source", [SPIKY, CAUCHY], ids=lambda source: source.name)
def test_integrates_to_one(source, size):
    model = fitted(source.sample(size, seed=0), trees=2)
    x, widths = steps(model, 0, 60_000)
    assert np.exp(model.score_samples(x[:, None])) @ widths == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("size", [5, 600])
def test_integrates_to_one_in_the_plane(size):
    model = fitted(RING.sample(size, seed=0), trees=1)
    (x, x_widths), (y, y_widths) = steps(model, 0, 800), steps(model, 1, 800)
    density = np.exp(model.score_samples(np.dstack(np.meshgrid(x, y)).reshape(-1, 2))).reshape(len(y), -1)
    assert y_widths @ density @ x_widths == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize(("source", "most"), [(SMOOTH, 0.012), (SPIKY, 0.03), (RING, 0.03)])
def test_comes_close_to_the_true_density(source, most):
    test = source.sample(4000, seed=1)
    assert -0.005 < source.log_density(test).mean() - fitted(source.sample(4000, seed=0)).score(test) < most


def test_outliers_cost_the_other_rows_little():
    rows, test = SMOOTH.sample(1000, seed=0), SMOOTH.sample(2000, seed=1)
    spoilt = np.vstack([[[1e15]], rows, [[-1e9], [9999]]])
    assert fitted(spoilt).score(test) > fitted(rows).score(test) - 0.02


def test_sorted_rows_keep_the_trees_shallow_and_the_fit_close():
    # A fifth of these rows come after the shuffled ones.
    rows, test = SMOOTH.sample(10_239, seed=0), SMOOTH.sample(2000, seed=1)
    model = fitted(np.sort(rows, axis=0), trees=4)
    assert model.forest_._reader().inner.cover.cells["depth"].max() < 45
    assert model.score(test) > SMOOTH.log_density(test).mean() - 0.03


def test_on_integers_the_density_is_each_values_probability():
    counts, values = np.random.default_rng(0).poisson(4, size=(5000, 1)), np.arange(1, 9)
    found = np.exp(fitted(counts).score_samples(values[:, None]))
    np.testing.assert_allclose(found, stats.poisson.pmf(values, 4), rtol=0.15)


@pytest.mark.parametrize("step", [0.1, 0.5])
def test_rounding_leaves_the_density_smooth_and_the_entropy_right(step):
    model = fitted(step * (np.random.default_rng(0).normal(size=(10_000, 1)) / step).round())
    x = np.linspace(-1, 1, 81)
    np.testing.assert_allclose(np.exp(model.score_samples(x[:, None])), stats.norm.pdf(x), rtol=0.15)
    assert model.entropy() == pytest.approx(stats.norm.entropy(), abs=0.05)


def test_samples_follow_the_density():
    model = fitted(SPIKY.sample(300, seed=0), trees=3)
    x, widths = steps(model, 0, 60_000)
    cumulative = np.cumsum(np.exp(model.score_samples(x[:, None])) * widths)
    drawn = model.sample(20_000, random_state=0)[:, 0]
    assert stats.kstest(drawn, lambda values: np.interp(values, x + widths / 2, cumulative)).pvalue > 0.01


def test_samples_keep_the_columns_together():
    drawn = fitted(RING.sample(3000, seed=0)).sample(3000, random_state=0)
    assert np.quantile(np.hypot(*drawn.T), [0.16, 0.5, 0.84]) == pytest.approx([0.9, 1, 1.1], abs=0.025)


def test_entropy_is_that_of_the_source_even_if_rows_are_sorted():
    covariance = [[4, 1.8], [1.8, 1]]
    rows = np.random.default_rng(0).multivariate_normal([0, 5], covariance, 6000)
    entropy = fitted(rows[rows[:, 0].argsort()]).entropy()
    assert entropy == pytest.approx(stats.multivariate_normal(cov=covariance).entropy(), abs=0.05)


def test_entropy_needs_a_few_rows():
    with pytest.raises(InputError, match="at least 4 rows"):
        fitted([[1.0]]).entropy()


def test_entropy_of_a_binary_column_is_the_discrete_one():
    bits = np.random.default_rng(0).random((3000, 1)) < 0.3
    assert fitted(bits).entropy() == pytest.approx(stats.bernoulli(0.3).entropy(), abs=0.05)
