import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from scipy import stats

from corpora.densities import threshold_autoregression
from ctwzip.covers import CoverForecaster
from ctwzip.errors import InputError


def test_beats_the_best_linear_autoregression():
    series, truth = threshold_autoregression(1000, seed=0)
    windows = sliding_window_view(series, 6)
    design = np.column_stack([np.ones(len(windows)), windows[:, :-1]])
    residuals = windows[:, -1] - design @ np.linalg.lstsq(design, windows[:, -1])[0]
    linear = stats.norm.logpdf(residuals, scale=residuals.std()).mean()
    ours = CoverForecaster(n_estimators=3, random_state=0).fit(series).log_densities_[5:].mean()
    assert linear + 0.05 < ours < truth[5:].mean()


def test_each_score_is_the_forecast_made_before_the_value_was_seen():
    series, _ = threshold_autoregression(90, seed=0)
    whole = CoverForecaster(2, n_estimators=2, random_state=0).fit(series)
    online, forecasts = CoverForecaster(2, n_estimators=2, random_state=0), []
    for step, value in enumerate(series):
        forecasts.append(np.log(online.density([value])[0]) if step >= 4 else np.nan)
        online.partial_fit(value)
    np.testing.assert_allclose(whole.log_densities_, forecasts, atol=1e-4)
    np.testing.assert_allclose(whole.log_densities_, online.log_densities_, atol=1e-12)


def test_forecasts_the_next_value():
    series = np.tile([10.0, 20.0, 5.0], 100) + np.random.default_rng(0).normal(0, 0.1, 300)
    model = CoverForecaster(n_estimators=2, random_state=0).fit(series)
    assert model.predict() == pytest.approx(10, abs=0.2)
    assert model.predict_interval() == pytest.approx((9.84, 10.16), abs=0.1)


def test_bad_input_is_refused():
    with pytest.raises(ValueError, match="contains NaN"):
        CoverForecaster().fit([1, np.nan])
    with pytest.raises(InputError, match="lags must be"):
        CoverForecaster(0).fit([1, 2])
    with pytest.raises(InputError, match="needs 4 values, not 3"):
        CoverForecaster().fit([1, 2, 3]).predict()
