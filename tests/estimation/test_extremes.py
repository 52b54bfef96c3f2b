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


def test_a_series_that_starts_late_costs_the_others_nothing():
    """Two unrelated local levels: the likelihood is the sum of their own."""
    y, z = NOISE[0].cumsum() + NOISE[2], np.where(np.arange(60) < 30, np.nan, NOISE[1].cumsum())
    first, second = "y = x + u; x = x(-1) + e", "z = w + v; w = w(-1) + e2"
    both = fit(f"{first}; {second}", quarterly(y=y, z=z), "likelihood")
    apart = fit(first, quarterly(y=y), "likelihood"), fit(second, quarterly(z=z), "likelihood")
    total = sum(each.summary["log_likelihood"] for each in apart)
    assert both.summary["log_likelihood"] == pytest.approx(total, abs=1e-6)
    assert both.summary["left_out"] == ["z in 1997Q3"] and both.summary["observations"] == 59
    assert both.table("residuals").estimate.count() == 59 + 29
    assert both.plan.problem.dates == 60  # a run leaves the plan, which others share, as it was


def test_a_long_gap_is_no_diffuse_start():
    y = NOISE[0].cumsum().cumsum()
    y[10:50] = np.nan
    summary = fit("y = y(-1) + g(-1); g = g(-1) + e", quarterly(y=y), "likelihood").summary
    assert summary["estimation_sample"][0] == "1990Q3" and "left_out" not in summary


def test_a_loading_that_starts_at_zero_does_not_hide_a_unit_root():
    text, frame = "y = b*x + u; x = x(-1) + e", quarterly(y=NOISE[0].cumsum() + NOISE[1])
    zero, one = (
        fit(text, frame, "ml", estimated={"b": {"start": b}}, parameters={"stderr e": 1}).summary
        for b in (0, 1)
    )
    assert zero["log_likelihood"] == pytest.approx(one["log_likelihood"], abs=1e-5)


def test_a_level_that_no_series_reveals_is_measured_from_the_start():
    result = fit("dp = 0.3*dp(+1) + e; p = p(-1) + dp", quarterly(dp=NOISE[0]), "ml")
    level = result.table("smoothed").query("variable == 'p'")
    for column in ("estimate", "q05", "q95"):
        assert list(level[column]) == pytest.approx(NOISE[0].cumsum(), abs=1e-8)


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
