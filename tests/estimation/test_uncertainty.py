"""Bands around point estimates, and posteriors that do not exist."""

import numpy as np
import pytest

from tests.estimation.models import LECTURE, MODELS, NK3, bundled, estimates, fit, quarterly
from tests.estimation.test_systems import MARKET, autoregression, market
from wold.core.errors import InputError
from wold.core.inference.asymptotic import sample_covariance

HAAVELMO = (MODELS / "haavelmo.mod").read_text()


def spread(rows):
    return ((rows.q84 - rows.q16) / (2 * 0.99446)).to_numpy()


@pytest.mark.parametrize("method", ["ml", "ols"])
def test_bands_of_an_autoregression_against_the_delta_method(method):
    result = fit("y = rho*y(-1) + e;", quarterly(y=autoregression(periods=2001)), method, horizon=3)
    (rho, sd), h = estimates(result)[["rho", "stderr e"]], np.arange(4)
    exact = sd * rho**h * np.sqrt((1 / 2 + h**2 * (1 - rho**2) / rho**2) / 2000)
    assert spread(result.table("responses")) == pytest.approx(exact, rel=0.1)
    assert "asymptotic" in result.shape("responses", {}).note


def test_instrumental_bands_allow_for_the_coefficients_in_a_shocks_size():
    """In an exactly identified system 2SLS is maximum likelihood, whose information covers every parameter."""
    two_stage, full = (fit(MARKET, market(), method, horizon=0) for method in ("2sls", "fiml"))
    for table in ("responses", "multipliers"):
        assert spread(two_stage.table(table)) == pytest.approx(spread(full.table(table)), rel=0.15, abs=1e-12)


def test_a_forecast_covers_the_parameters():
    y = autoregression(periods=12)
    y[-1] += 6
    result = fit("y = rho*y(-1) + e;", quarterly(y=y), "ml", forecast={"periods": 1})
    expected = np.hypot(estimates(result)["stderr e"], estimates(result, "std_error")["rho"] * y[-1])
    assert expected > 1.3 * estimates(result)["stderr e"]
    assert spread(result.table("forecast")) == pytest.approx([expected], rel=0.1)


def test_an_estimate_on_a_boundary_says_why_it_has_no_bands():
    result = fit(HAAVELMO, bundled("haavelmo_2022_vintage"), "ml", constraints=LECTURE)
    assert result.table("responses").q05.isna().all()
    assert (
        "boundary" in result.shape("responses", {}).note
        and "boundary" in result.shape("multipliers", {}).note
    )


def test_weak_instruments_are_named():
    frame = market(100)
    assert fit(MARKET, frame, "2sls").summary["warnings"] == []
    (warning,) = fit(MARKET, frame.assign(cost=frame.cost[::-1].to_numpy()), "2sls").summary["warnings"]
    assert "weak for demand" in warning


@pytest.mark.parametrize("observations", [2, 30])
def test_sample_covariances_have_wisharts_moments(observations):
    covariance, random = np.array([[4, 1, 0], [1, 1, 0.5], [0, 0.5, 1]]), np.random.default_rng(0)
    draws = np.array([sample_covariance(covariance, observations, random) for _ in range(2000)])
    variances = (covariance**2 + np.outer(np.diag(covariance), np.diag(covariance))) / observations
    assert (np.abs(draws.mean(axis=0) - covariance) < 4 * np.sqrt(variances / 2000)).all()
    assert draws.var(axis=0) == pytest.approx(variances, rel=0.25)


WALK = quarterly(y=np.random.default_rng(0).normal(size=80).cumsum())
NORMAL = {"prior": "normal", "mean": 0.0, "sd": 1.0}


@pytest.mark.parametrize(
    ("text", "data", "rows", "words"),
    [
        ("y = mu + rho*(y(-1) - mu) + e", WALK, {}, "allow mu to fall or rise without limit"),
        (
            "y = a + b + c + rho*y(-1) + e",
            WALK,
            {"a": NORMAL},
            "b and c affect the likelihood only in combination",
        ),
        (NK3, bundled("nk3_data"), {"sigma": {}}, "allow sigma to rise without limit"),
    ],
    ids=["mean of a walk", "two flat of three", "flat IS curve"],
)
def test_a_posterior_that_does_not_exist_is_refused(text, data, rows, words):
    with pytest.raises(InputError, match=words):
        fit(text, data, "bayes", estimated=rows, draws=100)


def test_a_level_ridge_that_narrows_has_a_posterior():
    """Both likelihoods level off as b grows, but a must then stay within 1/b, or within 1/b³."""
    x, z, u = np.random.default_rng(0).normal(size=(3, 120))
    frame = quarterly(y=0.35 * x + 0.5 * z + u, x=x, z=z)
    with pytest.raises(InputError, match="allow b to"):
        fit("y = a*x + a*b*z + u", frame, "bayes", draws=100)
    assert fit("y = a*x + a*b^3*z + u", frame, "bayes", draws=100).summary["warnings"] == []


def test_mass_beyond_a_valley_is_reported_with_its_depth():
    """As alpha falls without limit, the consumption function comes to say that output is white noise."""
    frame = bundled("haavelmo_2022_vintage")
    loose, bounded = (
        fit(HAAVELMO, frame, "bayes", constraints=LECTURE + more, draws=400) for more in ([], ["alpha > 0"])
    )
    c, y = frame.C.to_numpy()[1:], frame.Y.to_numpy()[1:]
    alpha = estimates(fit(HAAVELMO, frame, "ml", constraints=LECTURE))["alpha"]
    depth = 11 * np.log((1 - alpha) * y.std() / (c - alpha * y).std())
    i, growth = frame.I.to_numpy()[1:], np.diff(frame.C)
    depth -= 11 * max(
        np.log((1 + theta) * i.std() / (i - theta * growth).std()) for theta in np.arange(0, 5, 0.01)
    )
    assert (
        f"improper: at {depth:.0f} log points below its peak, the data allow alpha to fall and beta to rise"
        in loose.summary["warnings"][0]
    )
    assert bounded.summary["warnings"] == []
