"""The conjugate posterior, its draws, and the Minnesota prior's defaults."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.shared import ROOT
from tests.studies import estimate, simulated
from tests.var.plain import plain_fit, wandering
from wold.core.errors import InputError

FIXED = {"tightness": 0.4, "sum_of_coefficients": 2.0, "single_unit_root": 0.7, "constant_variance": 30.0}


def assert_is(posterior, mean, covariance, scale, degrees):
    np.testing.assert_allclose(posterior.mean[0], mean, 1e-6, 1e-8)
    np.testing.assert_allclose(posterior.row_root[0] @ posterior.row_root[0].T, covariance, 1e-6, 1e-10)
    np.testing.assert_allclose(posterior.scale_root[0] @ posterior.scale_root[0].T, scale, 1e-7, 1e-9)
    assert posterior.degrees == degrees
    assert not np.triu(posterior.row_root[0], 1).any()


@given(st.integers(1, 4), st.integers(1, 4), st.sampled_from([12, 60]), st.sampled_from(["2019Q4", "2021Q4"]))
def test_posterior_and_prior_solve_the_normal_equations(n, lags, periods, end):
    prior = FIXED | {"pandemic_scales": [2, 8], "pandemic_decay": 0.5, "scale_factor": 2.5}
    result = estimate(wandering(n, periods, end), lags=lags, prior=prior, draws=1)
    joint, dummies, _ = plain_fit(result)
    assert_is(result.fit.reduced, *joint[:4])
    assert_is(result.fit.estimator.prior_form(result.fit.reduced), *dummies[:4])


def test_the_flat_prior_centres_on_least_squares():
    result = estimate(simulated(), prior="flat", draws=1)
    x, y = result.fit.model.history.x, result.fit.model.history.y
    mean = np.linalg.lstsq(x, y)[0]
    assert_is(result.fit.reduced, mean.T, np.linalg.inv(x.T @ x), (y - x @ mean).T @ (y - x @ mean), len(y))
    assert "log_marginal_likelihood" not in result.summary
    assert "improper" in result.summary["no_marginal_likelihood"]


def test_draws_have_the_closed_form_moments():
    result = estimate(simulated(3, 30), lags=1, prior=FIXED, draws=1)
    (mean, v, s, degrees, _), n, count = plain_fit(result)[0], 3, 200_000
    draws = result.fit.reduced.draw(np.random.default_rng(0), count)
    sigma, expected = draws.root @ draws.root.mT, s / (degrees - n - 1)
    free = degrees - n
    variance = ((free + 1) * s**2 + (free - 1) * np.outer(np.diag(s), np.diag(s))) / (
        free * (free - 1) ** 2 * (free - 3)
    )
    assert np.abs((sigma.mean(axis=0) - expected) / np.sqrt(variance / count)).max() < 4
    np.testing.assert_allclose(sigma.var(axis=0), variance, 0.03)
    covariance, flat = np.kron(expected, v), draws.coefficients.reshape(count, -1)
    deviations = np.sqrt(np.diag(covariance))
    assert np.abs((flat.mean(axis=0) - mean.ravel()) / deviations).max() < 4 / np.sqrt(count)
    assert np.abs((np.cov(flat.T) - covariance) / np.outer(deviations, deviations)).max() < 0.012


@pytest.mark.parametrize("last", ["1990Q4", "2019Q4", "2022Q1"])
def test_levels_centre_on_a_random_walk_and_growth_rates_on_noise(last):
    us = pd.read_csv(ROOT / "resources" / "data" / "us_quarterly_fred.csv", index_col=0).loc[:last]
    logs = 100 * np.log(us[["GDPC1", "GPDIC1"]])
    frame = pd.concat(
        [logs, us["FEDFUNDS"], logs.diff().add_prefix("d"), us["FEDFUNDS"].diff().rename("d")], axis=1
    )
    for columns, mean in ((frame.columns[:3], 1), (frame.columns[3:], 0)):
        for kind in ("minnesota", "litterman"):
            assert list(estimate(frame[columns], prior=kind, draws=1).table("prior")["mean"]) == [mean] * 3


def test_given_means_replace_only_those_named():
    assert list(estimate(wandering(), prior={"mean": {"b": 0.5}}, draws=1).table("prior")["mean"]) == [
        1,
        0.5,
        1,
    ]


@pytest.mark.parametrize("prior", ["minnesota", "litterman", "flat", {"hyperparameters": "sample"}])
@pytest.mark.parametrize("factors", [(1e-8,) * 4, (1e12,) * 4, (1e12, 1e-8, 3, 1e9)])
def test_units_change_nothing(prior, factors):
    frame = wandering(3, 90, "2021Q4").assign(x=np.random.default_rng(1).normal(size=90))
    plain, scaled = (
        estimate(data, exogenous=["x"], prior=prior, draws=50) for data in (frame, frame * list(factors))
    )
    responses = [result.table("responses")["q84"].to_numpy().reshape(3, -1) for result in (plain, scaled)]
    np.testing.assert_allclose(responses[1] / np.c_[list(factors[:3])], responses[0], atol=1e-4)
    if "log_marginal_likelihood" in plain.summary:
        jacobian = plain.summary["observations"] * np.log(factors[:3]).sum()
        assert scaled.summary["log_marginal_likelihood"] + jacobian == pytest.approx(
            plain.summary["log_marginal_likelihood"], abs=1e-4
        )


@pytest.mark.parametrize("how", ["mode", "sample"])
@pytest.mark.parametrize("end", ["2019Q4", "2021Q1"])
def test_five_observations_are_enough_for_the_minnesota_prior(how, end):
    result = estimate(wandering(3, 9, end), lags=4, prior={"hyperparameters": how}, draws=300)
    forecast = result.table("forecast")
    assert (forecast["q05"] < forecast["q95"]).all()
    assert np.isfinite(result.summary["log_marginal_likelihood"])


def test_the_flat_prior_refuses_a_short_sample_and_suggests_another():
    with pytest.raises(InputError, match=r"13 coefficients.*Minnesota"):
        estimate(wandering(3, 16), lags=4, prior="flat")


@pytest.mark.parametrize(
    ("prior", "message"),
    [
        ({"tightness": "off"}, r"prior\.tightness: There is no choice 'off'"),
        ({"tightness": 0}, r"prior\.tightness: Expected a number >="),
        ({"degrees_of_freedom": 2}, r"prior\.degrees_of_freedom: With 3 variables"),
        ({"scales": 1e-300}, r"prior\.scales: 1e-300 is nowhere near the residual variance of a"),
        ({"mean": {"a": 100}}, r"prior\.mean\.a: Expected a number <= 2"),
        ({"scales": {"z": 1}}, r"prior\.scales: There is no variable 'z'"),
    ],
)
def test_mistakes_are_placed(prior, message):
    with pytest.raises(InputError, match=message):
        estimate(wandering(), prior=prior)


def test_a_trend_among_the_variables_is_named():
    with pytest.raises(InputError, match="d follows exactly from its own past"):
        estimate(wandering().assign(d=np.arange(100.0)))
