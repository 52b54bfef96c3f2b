"""Every estimator and test, on data in extreme units, with explosive roots, and in very short samples."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from tests.studies import estimate
from tests.var.plain import wandering
from wold.core.errors import InputError

MODELS = {
    "minnesota": {},
    "flat": {"prior": "flat"},
    "litterman": {"prior": "litterman"},
    "var": {"kind": "var", "bias_correction": True},
    "vecm": {"kind": "vecm", "rank": 2, "restricted": True},
}
FREE_OF_UNITS = {
    "hyperparameters": ["mode"],
    "regressions": ["p_value"],
    "relations": ["p_value"],
    "relation_tests": ["statistic"],
    "goodness_of_fit": ["r_squared", "f"],
    "unit_roots": ["adf", "pp", "kpss"],
    "johansen": ["trace", "trace_bootstrap_p"],
    "roots": ["modulus"],
    "residual_tests": ["statistic"],
    "causality": ["statistic"],
    "exogeneity": ["statistic"],
    "evaluation": ["relative_rmse", "percentage_rmse", "coverage_68"],
    "var_against_bvar": ["tuned_over_var"],
}


def result_of(frame, name):
    evaluation = {"origins": [str(frame.index[-2]), ""], "horizon": 1, "draws": 20}
    return estimate(frame, draws=40, evaluation=evaluation, **MODELS[name])


@pytest.mark.parametrize("name", MODELS)
def test_units_change_only_the_units_of_results(name):
    frame = wandering(3, 80, "2022Q4", scale=np.r_[np.ones(68), 5, 20, 10, np.ones(9)])
    plain = result_of(frame, name)
    for units in ({"a": 1e-8, "b": 1, "c": 1e12}, {"a": 1e12, "b": 1e12, "c": 1e-8}):
        scaled = result_of(frame * pd.Series(units), name)
        for table in ("responses", "forecast"):
            found, columns = scaled.table(table), ["estimate", "q05", "q84"]
            found = found[columns].div(found["variable"].map(units), axis=0)
            np.testing.assert_allclose(found, plain.table(table)[columns], 1e-5, 1e-6)
        for table in FREE_OF_UNITS.keys() & plain.names:
            one, other = (result.table(table)[FREE_OF_UNITS[table]] for result in (scaled, plain))
            np.testing.assert_allclose(one, other, 1e-5, 1e-6, err_msg=table)
        assert scaled.table("lag_order")["chosen_by"].equals(plain.table("lag_order")["chosen_by"])


def with_root(root):
    frame = wandering(3, 100)
    return frame.assign(a=lfilter([1], [1, -root], np.random.default_rng(1).normal(size=100)))


@pytest.mark.parametrize("name", MODELS)
def test_explosive_roots_are_estimated_until_the_shocks_drown_in_rounding(name):
    result = result_of(with_root(1.2), name)  # a grows to 1e8 times its shocks
    assert result.table("roots")["modulus"][0] == pytest.approx(1.2, abs=1e-3)
    impact = result.table("responses").iloc[0]
    assert 0.6 < impact["q05"] < impact["estimate"] < impact["q95"] < 1.2
    with pytest.raises(InputError, match=r"a(\(-2\))? (follows exactly|is a multiple)"):
        result_of(with_root(1.5), name)


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize(("periods", "end"), [(7, "2019Q4"), (9, "2020Q3"), (13, "2020Q4"), (15, "2023Q1")])
def test_very_short_samples_give_numbers_or_a_reason(name, periods, end):
    frame = wandering(3, periods, end)
    frame.loc["2020Q2":"2020Q2"] -= 30
    if periods < 12 and name in ("flat", "var", "vecm"):
        with pytest.raises(InputError, match=r"lags: With 2 lags there are \d observations"):
            result_of(frame, name)
        return
    result = result_of(frame, name)
    assert np.isfinite(result.table("forecast")[["estimate", "q05", "q95"]]).all(axis=None)
    for table in FREE_OF_UNITS.keys() & result.names:
        try:
            assert result.table(table).select_dtypes("number").notna().any(axis=None)
        except InputError as error:
            assert "observations" in error.message


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ({"variables": [f"v{i}" for i in range(201)]}, "the limit is 200"),
        ({"lags": 121}, "<= 120"),
        ({"lags": 70}, "the limit is 4,000"),
        ({"lags": 70, "kind": "var"}, "the limit is 4,000"),
        ({"evaluation": {"horizon": 120, "draws": 2000}}, "the limit is 1,388 draws"),
        ({"evaluation": {"horizon": 120, "origins": ["1710M01", "1740M01"]}}, "the limit is 277"),
        ({"lags": 30, "prior": "litterman"}, "too many for Litterman's prior"),
        ({"lags": 30, "prior": {"hyperparameters": "sample"}}, "would not fit in memory"),
        ({"evaluation": {"origins": ["1710M01", "2130M01"], "horizon": 1}}, "the limit is 5,000"),
    ],
)
def test_models_past_the_limits_are_refused(model, message):
    periods = 5200 if "evaluation" in model else 200
    values = np.random.default_rng(0).normal(size=(periods, 60))
    frame = pd.DataFrame(values, pd.period_range("1700-01", periods=periods, freq="M")).add_prefix("v")
    with pytest.raises(InputError, match=message):
        estimate(frame, draws=1, **model)


@pytest.mark.parametrize("name", MODELS)
def test_with_seasonal_dummies_a_seasonal_pattern_changes_nothing_else(name):
    frame = wandering(3, 56)
    pattern = np.outer(np.array([0, 8, -12, 4])[frame.index.quarter - 1], [1, 0.5, 0])
    plain, seasonal = (
        estimate(data, seasonal=True, draws=50, **MODELS[name]) for data in (frame, frame + pattern)
    )
    for table in {"responses", "prior", "unit_roots"} & set(plain.names):
        one, other = (result.table(table).iloc[:, :4] for result in (plain, seasonal))
        pd.testing.assert_frame_equal(one, other, rtol=1e-3, atol=1e-3)


def test_a_pattern_that_the_model_ignores_is_pointed_out():
    frame = wandering(3, 56)
    seasonal = frame.assign(b=frame["b"] + 4 * (frame.index.quarter == 4))
    notes = [
        " ".join(estimate(data, draws=1, seasonal=on).summary["notes"])
        for data, on in ((seasonal, False), (seasonal, True), (frame, False))
    ]
    assert "seasonal pattern in b." in notes[0] and "seasonal" not in notes[1] + notes[2]


def test_the_flat_prior_says_when_its_variances_are_much_too_small():
    short, long = (estimate(wandering(3, periods), prior="flat", draws=1).summary for periods in (22, 100))
    assert "35% of the observations" in short["notes"][0] and "flat" not in " ".join(long["notes"])


def test_too_long_a_sample_and_too_large_a_search_are_refused():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(14_000, 40))).add_prefix("v")
    frame.index = pd.period_range("1000-01", periods=len(frame), freq="M")
    with pytest.raises(InputError, match="the limit is 12,623 observations"):
        estimate(frame, lags=99)
    grid = np.linspace(0.1, 1, 50)
    with pytest.raises(InputError, match="the limit is 1,736 pairs"):
        estimate(frame[:400], lags=1, draws=1).table("search", tightness=grid, cross_tightness=grid)
