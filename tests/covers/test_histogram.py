import numpy as np
import pytest
from scipy import stats

from ctwzip.covers import equal_mass_histogram
from ctwzip.errors import InputError


def test_a_thousand_values_fill_ten_equal_bins():
    histogram = equal_mass_histogram(np.random.default_rng(0).permutation(1000) + 1, delta=0.1)
    assert histogram.edges.tolist() == [1, *range(100, 1001, 100)]
    assert histogram.masses.tolist() == [0.1] * 10
    assert histogram.bound == pytest.approx(0.0774, abs=1e-4)


@pytest.mark.parametrize("delta", [0.05, 0.5])
def test_the_bound_holds_as_often_as_it_says(delta):
    random, failures = np.random.default_rng(0), 0
    for _ in range(500):
        histogram = equal_mass_histogram(random.exponential(size=64), delta)
        failures += (
            np.abs(np.diff(stats.expon.cdf(histogram.edges)) - histogram.masses).max() > histogram.bound
        )
    assert failures <= delta * 500


def test_tied_values_share_a_bin():
    histogram = equal_mass_histogram([0] * 20 + [1] * 7)
    assert histogram.edges.tolist() == [0, 0, 1]
    assert histogram.masses.tolist() == [20 / 27, 7 / 27]
    assert equal_mass_histogram([3]).masses.tolist() == [1]


@pytest.mark.parametrize(
    ("values", "delta", "cause"),
    [([], 0.1, "one column"), ([[1, 2]], 0.1, "one column"), ([np.nan], 0.1, "NaN"), ([1], 0, "delta")],
)
def test_bad_input_is_refused(values, delta, cause):
    with pytest.raises(InputError, match=cause):
        equal_mass_histogram(values, delta)
