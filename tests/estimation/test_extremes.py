"""Data in extreme units, unit roots and very short samples."""

import numpy as np
import pytest
from scipy import linalg, stats

from tests.estimation.models import MODELS, estimates, fit, quarterly, wide
from tests.estimation.test_systems import MARKET, market
from wold.core.errors import InputError

NOISE = np.random.default_rng(0).normal(size=(3, 60))
CLASSICAL = ["ols", "2sls", "liml", "3sls", "iterated_3sls", "fiml"]


def assert_units_do_not_matter(text, frame, method, in_units, **settings):
    def table(unit):
        found = fit(text, frame * unit, method, **settings).table("parameters").set_index("name")
        return found[["estimate", "std_error"]].div(
            np.where(found.index.str.match(in_units), unit, 1), axis=0
        )

    plain = table(1)
    for unit in (1e-8, 1e12):
        np.testing.assert_allclose(table(unit), plain, rtol=1e-3)


@pytest.mark.parametrize("method", [*CLASSICAL, "ml", "bayes"])
def test_a_system_in_extreme_units(method):
    derived = {"ratio": "a0/b0"}
    assert_units_do_not_matter(MARKET, market(200), method, "stderr|a0|b0", derived=derived, draws=200)


def test_a_filtered_model_in_extreme_units():
    frame = quarterly(y=3 + np.convolve(NOISE[0], [1, 0.5], "valid"))
    assert_units_do_not_matter(
        "y = c + e + theta*e(-1)", frame, "ml", "stderr|c", constraints=["-1 < theta < 1"]
    )


def test_one_series_in_extreme_units():
    frame = market(200)
    plain, large = (estimates(fit(MARKET, frame.assign(q=unit * frame.q), "ols")) for unit in (1, 1e12))
    assert large["b2"] == pytest.approx(plain["b2"], 1e-9)


@pytest.mark.parametrize("method", [*CLASSICAL, "ml"])
def test_an_exact_fit_is_refused(method):
    with pytest.raises(InputError, match="3 observations are too few for 3 coefficients"):
        fit(MARKET, market(4), method)


@pytest.mark.parametrize("unit", [1e-8, 1, 1e12])
def test_a_smooth_trend_is_the_hodrick_prescott_filter(unit):
    text = "var y trend g; varexo u e; model; y = trend + u; trend = trend(-1) + g(-1); g = g(-1) + e; end;"
    y = unit * (900 + 0.8 * np.arange(60) + NOISE[0].cumsum())
    result = fit(text, quarterly(y=y), "likelihood", parameters={"stderr u": unit, "stderr e": unit / 40})
    second = np.diff(np.eye(60), 2, axis=0)
    trend = np.linalg.solve(np.eye(60) + 1600 * second.T @ second, y)
    assert list(wide(result, "smoothed").trend / unit) == pytest.approx(trend / unit, abs=1e-3)
    exact = stats.multivariate_normal(cov=second @ second.T + np.eye(58) / 1600).logpdf(second @ y / unit)
    assert result.summary["log_likelihood"] == pytest.approx(exact - 58 * np.log(unit), abs=1e-3)


def test_a_drift_with_no_shock_is_learnt_from_the_data():
    y = (0.8 + NOISE[0]).cumsum()
    result = fit("y = x; x = x(-1) + g + e; g = g(-1)", quarterly(y=y), "ml")
    assert wide(result, "smoothed").g.iloc[-1] == pytest.approx(np.diff(y).mean(), 1e-5)
    assert estimates(result)["stderr e"] == pytest.approx(np.diff(y).std(ddof=1), 1e-5)


def test_parameters_may_turn_the_direction_of_a_unit_root():
    """With x a random walk and y − b·x an autoregression, the likelihood is that of those two."""
    text = "var x y m; varexo e u; parameters b; b = 1; model; m = m(-1) + e; x = m;"
    text += "y = b*m + 0.5*(y(-1) - b*m(-1)) + u; end; shocks; var e = 1; var u = 1; end; estimated_params; b; end;"
    x = NOISE[0].cumsum()
    y = 2 * x + NOISE[1]
    result = fit(text, quarterly(x=x, y=y), "ml", initial="stationary")
    b = estimates(result)["b"]
    gaps = y - b * x
    exact = stats.norm.logpdf(np.diff(x)).sum() + stats.norm.logpdf(gaps[1:] - gaps[:-1] / 2).sum()
    assert result.summary["log_likelihood"] == pytest.approx(exact, abs=1e-4)
    assert b == pytest.approx(np.linalg.lstsq((x[1:] - x[:-1] / 2)[:, None], y[1:] - y[:-1] / 2)[0][0], 1e-5)


@pytest.mark.parametrize("root", [0.999, 0.99999])
def test_a_root_near_one_keeps_its_exact_likelihood(root):
    y = NOISE[0].cumsum() + NOISE[1]
    covariance = linalg.toeplitz(root ** np.arange(60)) / (1 - root**2) + np.eye(60)
    found = fit(f"y = x + u; x = {root}*x(-1) + e", quarterly(y=y), "likelihood").summary["log_likelihood"]
    assert found == pytest.approx(stats.multivariate_normal(cov=covariance).logpdf(y), abs=1e-6)


@pytest.mark.parametrize("unit", [1e-8, 1e12])
def test_a_nonlinear_model_in_extreme_units(unit):
    def solved(unit):
        text = (MODELS / "rbc.mod").read_text().replace("y = exp(a)*", f"y = {unit}^(1-alpha)*exp(a)*")
        return fit(text.replace("y = ky^", f"y = {unit}*ky^"), None, "solve", percent=True)

    plain, scaled = solved(1), solved(unit)
    for table, column in (
        ("responses", "estimate"),
        ("variance", "estimate"),
        ("moments", "autocorrelation_1"),
    ):
        assert list(scaled.table(table)[column]) == pytest.approx(list(plain.table(table)[column]), abs=1e-10)


def test_a_rate_beside_amounts_in_dollars_is_not_taken_for_noise():
    g, e, u = NOISE
    y, r = np.linalg.solve([[1, 0.5], [-0.4, 1]], [g + e, u])
    text = "y = a*r + g + e; r = b*y + u"
    small, large = (fit(text, quarterly(y=unit * y, g=unit * g, r=r), "ml", horizon=0) for unit in (1, 1e13))
    for table, unit in (("responses", 1), ("variance", 1), ("multipliers", 1e13)):
        found, plain = (each.table(table).query("variable == 'r'").estimate for each in (large, small))
        assert list(unit * found) == pytest.approx(list(plain), 1e-4)
