"""Litterman's prior, against the reference and the normal equations."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import ndtr

from tests.shared import ROOT, reference
from tests.studies import estimate, simulated
from wold.core.errors import InputError


def litterman(tightness=0.2, cross_tightness=0.5, **more):
    return {"kind": "litterman", "tightness": tightness, "cross_tightness": cross_tightness, **more}


def given_the_scales(posterior):
    """A root of each equation's covariance, were its residual variance the one that scales the prior."""
    return posterior.row_roots * np.sqrt(posterior.regression.scales)[:, None, None]


@pytest.mark.parametrize(
    ("name", "tightness", "cross"),
    [("bvar_lambda_0p3_theta_0p9", 0.3, 0.9), ("bvar_lambda_0p1_theta_0p1", 0.1, 0.1)],
)
def test_agrees_with_the_reference(shared, name, tightness, cross):
    expected = reference("litterman_sas")["example"][name]
    levels = pd.read_csv(ROOT / "resources" / "data" / "us_wpi_iip_m1.csv", index_col=0)
    frame = np.log(levels).diff().set_axis(pd.PeriodIndex(levels.index, freq="Q"))
    frame = frame.assign(**{f"x{q}": (frame.index.quarter == q) * 1.0 for q in (2, 3, 4)})
    result = estimate(
        frame,
        exogenous=["x2", "x3", "x4"],
        sample=["1994Q3", "2007Q1"],
        prior=litterman(tightness, cross),
        forecast={"periods": 4},
        draws=10,
    )
    np.testing.assert_allclose(result.table("parameters")["estimate"][:30], np.ravel(expected["coef"]), 1e-7)
    forecast = result.table("forecast")["estimate"].to_numpy().reshape(3, 4).T
    np.testing.assert_allclose(forecast, expected["forecast_log_difference"], 1e-7)
    if "posterior_sd" in expected:
        np.testing.assert_allclose(
            np.linalg.norm(given_the_scales(result.fit.reduced), axis=2), expected["posterior_sd"], 1e-7
        )


@pytest.mark.parametrize(
    ("more", "told"),
    [
        ({"mean": 1}, True),
        ({"mean": 0}, False),
        ({"mean": 1, "sum_of_coefficients": "off", "single_unit_root": "off"}, False),
    ],
)
def test_a_note_says_when_there_are_dummy_observations(more, told):
    notes = estimate(simulated(), prior=litterman(**more), draws=1).summary["notes"]
    assert any("dummy observations" in note for note in notes) == told


@given(
    st.integers(1, 4), st.integers(1, 3), st.floats(0.01, 5), st.floats(0.01, 1), st.floats(0, 1),
    st.sampled_from(["off", 0.3, 2.0]), st.sampled_from(["off", 0.5]),
)  # fmt: skip
def test_solves_the_normal_equations(n, lags, tightness, cross, mean, mu, delta):
    prior = litterman(tightness, cross, mean=mean, sum_of_coefficients=mu, single_unit_root=delta)
    fit = estimate(simulated(n), lags=lags, prior=prior, draws=1).fit
    x, y, level = fit.model.history.x, fit.model.history.y, fit.model.history.values[:lags].mean(axis=0)
    s = np.std(y - x @ np.linalg.lstsq(x, y)[0], axis=0)
    for row, constant, size in [*((row, 0, mu) for row in np.diag(level)), (level, 1, delta)]:
        if mean and size != "off":
            x, y = np.vstack([x, np.r_[np.tile(row, lags), constant] / size]), np.vstack([y, row / size])
    for i in range(n):
        deviations = [
            tightness / lag * (1 if j == i else cross * s[i] / s[j])
            for lag in range(1, lags + 1)
            for j in range(n)
        ]
        precision = np.diag([*np.power(deviations, -2), 0])
        covariance = np.linalg.inv(x.T @ x / s[i] ** 2 + precision)
        expected = covariance @ (x.T @ y[:, i] / s[i] ** 2 + precision[i] * mean)
        np.testing.assert_allclose(fit.reduced.mean[0, i], expected, 1e-7, 1e-10)
        root = given_the_scales(fit.reduced)[i]
        np.testing.assert_allclose(root @ root.T, covariance, 1e-6, 1e-12)


def test_draws_have_the_posteriors_moments_and_a_full_covariance():
    fit = estimate(simulated(), prior=litterman(1e4, 1, mean=0), draws=1).fit
    history, posterior = fit.model.history, fit.reduced
    draws = posterior.draw(np.random.default_rng(0), 40_000)
    residuals = history.y - history.x @ np.linalg.lstsq(history.x, history.y)[0]
    unbiased = residuals.T @ residuals / (history.periods - history.x.shape[1])
    np.testing.assert_allclose((draws.root @ draws.root.mT).mean(axis=0), unbiased, 0.015, 0.003)
    # With next to no prior, the coefficients have the errors and correlations of least squares.
    expected = np.kron(unbiased, np.linalg.inv(history.x.T @ history.x))
    sizes = np.sqrt(np.diag(expected))
    assert np.abs((draws.coefficients.mean(axis=0) - posterior.mean).ravel() / sizes).max() < 0.02
    np.testing.assert_allclose(draws.coefficients.std(axis=0).ravel(), sizes, 0.02)
    found = np.corrcoef(draws.coefficients.reshape(40_000, -1).T)
    np.testing.assert_allclose(found, expected / np.outer(sizes, sizes), atol=0.025)


def test_more_coefficients_than_observations():
    result = estimate(simulated(6, 24), lags=4, prior=litterman(), draws=200)
    assert np.isfinite(result.table("forecast")["q95"]).all()


def test_a_mean_for_an_unknown_variable_is_named():
    with pytest.raises(InputError, match=r"prior\.mean: There is no variable 'z'"):
        estimate(simulated(), prior=litterman(mean={"z": 1}))


def test_fans_cover_when_least_squares_would_only_just_fit():
    random, inside = np.random.default_rng(0), []
    for seed in range(12):
        shocks = 0.7**0.5 * random.normal(size=(215, 1)) + 0.3**0.5 * random.normal(size=(215, 30))
        values = np.zeros_like(shocks)
        for t in range(1, len(values)):
            values[t] = 0.9 * values[t - 1] + shocks[t]
        frame = pd.DataFrame(values[50:-1], pd.period_range("1960Q1", periods=164, freq="Q")).add_prefix("v")
        result = estimate(frame, seed=seed, lags=4, prior=litterman(), draws=300, forecast={"periods": 6})
        decay = 0.9 ** np.arange(6)
        edges = result.table("forecast")[["q16", "q84"]].to_numpy().T.reshape(2, 30, 6)
        low, high = ndtr((edges - 0.9 * np.outer(values[-2], decay)) / np.sqrt(np.cumsum(decay**2)))
        inside.append(high - low)
    assert np.mean(inside, axis=(0, 1)) == pytest.approx(0.68, abs=0.07)


def test_the_dummy_observations_improve_forecasts_of_us_levels():
    frame = 100 * np.log(pd.read_csv(ROOT / "resources" / "data" / "us_quarterly_fred.csv", index_col=0))
    frame, evaluation = (
        frame[["GDPC1", "GDPDEF", "PCECC96", "GPDIC1", "HOANBS", "M2SL"]],
        {"horizon": 8, "draws": 10},
    )
    default, without = (
        estimate(frame[:"2007Q4"], lags=4, prior=prior, draws=1, evaluation=evaluation).table(
            "evaluation_summary"
        )
        for prior in (litterman(), litterman(sum_of_coefficients="off", single_unit_root="off"))
    )
    assert np.log(default["rmse"] / without["rmse"])[default["forecaster"] == "this model"].mean() < -0.1
