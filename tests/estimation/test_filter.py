"""The Kalman filter and smoother, against the joint normal distribution of the whole sample."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from tests.estimation.models import HIDDEN, by_brute_force, estimates, fit, quarterly, wide
from wold.core.equations.estimation import kalman


def sample(seed=0, periods=25, missing=0.0):
    random = np.random.default_rng(seed)
    values = random.normal([2, 0], 1, (periods, 2))
    values[1:-1][random.uniform(size=(periods - 2, 2)) < missing] = np.nan
    return quarterly(a=values[:, 0], b=values[:, 1])


@given(st.integers(0, 10**6), st.sampled_from([0, 0.3]), st.sampled_from([0, 0.5]), st.floats(-0.9, 0.99))
def test_likelihood_and_states(seed, missing, error, rho):
    frame = sample(seed, missing=missing)
    result = fit(HIDDEN, frame, "likelihood", parameters={"rho": rho, "stderr b": error})
    likelihood, expected, _ = by_brute_force(result, frame, {"b": error})
    assert result.summary["log_likelihood"] == pytest.approx(likelihood, abs=1e-8)
    assert wide(result, "smoothed")[list("xzab")].to_numpy() == pytest.approx(
        expected[list("xzab")], abs=1e-8
    )


@given(st.integers(0, 10**6), st.integers(1, 4), st.integers(1, 9))
def test_the_two_filters_agree(seed, p, states):
    random = np.random.default_rng(seed)
    loading, impact = random.normal(size=(p + states, states)), random.normal(size=(p + states, p + 1))
    loading[p:] *= 0.97 / np.abs(np.linalg.eigvals(loading[p:])).max()
    noise, data = impact @ impact.T, random.normal(size=(300, p))
    first = kalman.joint_covariance(
        loading, kalman.stationary_covariance(loading[p:].copy(), noise[p:, p:].copy()), noise
    )
    plain = kalman.filter_by_riccati(loading, noise, first, data, 3, kalman.new_record(0, 0, 0))
    assert kalman.filter_by_chandrasekhar(loading, noise, first, data, 3) == pytest.approx(plain, rel=1e-9)


def test_draws_of_the_states_have_the_smoothers_spread():
    frame = sample(periods=8, missing=0.3)
    result = fit(HIDDEN, frame, "likelihood", parameters={"stderr b": 0.5})
    _, expected, variances = by_brute_force(result, frame, {"b": 0.5})
    random, form = np.random.default_rng(1), result.fit.problem.form
    draws = np.array([form.past(np.empty(0), random).values[1:, :2] for _ in range(3000)])
    assert draws.mean(axis=0) == pytest.approx(expected[["x", "z"]].to_numpy(), abs=0.05)
    assert draws.var(axis=0) == pytest.approx(variances[["x", "z"]].to_numpy(), rel=0.12)


def test_a_forecast_carries_the_uncertainty_of_the_last_state():
    frame = sample()[["a"]]
    result = fit(
        HIDDEN, frame, "likelihood", observed=["a"], parameters={"stderr a": 2.0}, forecast={"periods": 3}
    )
    _, expected, variances = by_brute_force(result, frame, {"a": 2.0}, ahead=3)
    fan = result.table("forecast").query("variable == 'x'")
    assert list(fan.date) == ["1996Q2", "1996Q3", "1996Q4"]
    assert list(fan.estimate) == pytest.approx(list(expected.x[-3:]), abs=1e-9)
    assert list((fan.q84 - fan.q16) / 2) == pytest.approx(list(np.sqrt(variances.x[-3:])), rel=0.06)


@pytest.mark.parametrize("method", ["likelihood", "bayes"])
def test_the_decomposition_adds_up(method):
    frame, rows = sample(missing=0.2), {"rho": {"prior": "beta", "mean": 0.5, "sd": 0.2}}
    result = fit(HIDDEN, frame, method, parameters={"stderr b": 0.5}, estimated=rows, draws=200)
    parts = result.table("history")
    assert set(parts.component) == {"(baseline)", "e", "u", "(measurement error)"}
    sums = parts.groupby(["variable", "date"]).agg({"estimate": "sum", "data": "first"})
    assert sums.estimate.to_numpy() == pytest.approx(sums.data.to_numpy(), abs=1e-10)
    seen = frame.b.notna().to_numpy()
    assert sums.data["b"].to_numpy()[seen] == pytest.approx(frame.b.dropna().to_numpy())
    effect = wide(result, "counterfactual", without=["e"], difference=True)
    if method == "likelihood":
        assert list(effect.x) == pytest.approx(
            list(-parts.query("variable == 'x' and component == 'e'").estimate)
        )


def test_a_scenario_is_delivered_by_the_chosen_shock():
    scenario = {"assumptions": [{"variable": "x", "values": {"1996Q2": 3.0}}], "shocks": ["e"]}
    result = fit(HIDDEN, sample(), "likelihood", forecast={"periods": 4, "scenarios": {"high": scenario}})
    paths = result.table("scenarios", units="model").query("variable == 'x' and date == '1996Q2'")
    baseline, high = paths.estimate
    assert high == pytest.approx(3)
    assert result.table("modesty").largest_shock[0] == pytest.approx(abs(3 - baseline) / 0.7)


def test_a_unit_root_gets_a_diffuse_start():
    """A random walk seen with noise has differences that are a moving average."""
    text = "var m y; varexo e; model(linear); m = m(-1) + e; y = m; end;"
    text += "shocks; var e; stderr 0.5; var y; stderr 1; end; varobs y;"
    y = 10 + np.random.default_rng(0).normal(size=30).cumsum()
    result = fit(text, quarterly(y=y), "likelihood")
    covariance = 2.25 * np.eye(29) - np.eye(29, k=1) - np.eye(29, k=-1)
    assert result.summary["observations"] == 29
    assert result.summary["log_likelihood"] == pytest.approx(
        stats.multivariate_normal(cov=covariance).logpdf(np.diff(y)), abs=1e-4
    )


def test_trends_and_means():
    frame, trend = sample(), 0.3 * np.arange(1, 26)
    plain = fit(HIDDEN, frame, "likelihood", forecast={"periods": 2})
    text = HIDDEN + "observation_trends; a (0.6*load); end;"
    trended = fit(text, frame.assign(a=frame.a + trend), "likelihood", forecast={"periods": 2})
    assert trended.summary["log_likelihood"] == pytest.approx(plain.summary["log_likelihood"])
    assert list(wide(trended, "forecast").a - wide(plain, "forecast").a) == pytest.approx([7.8, 8.1])
    demeaned = fit(HIDDEN + "estimation(prefilter=1, first_obs=3, nobs=20);", frame + 50, "likelihood")
    part = frame.iloc[2:22]
    centred = fit(HIDDEN, part - part.mean(), "likelihood", parameters={"mu": 0})
    assert demeaned.summary["log_likelihood"] == pytest.approx(centred.summary["log_likelihood"])


def test_maximum_likelihood_recovers_known_parameters():
    truth = {"rho": 0.8, "phi": 0.4, "mu": 2, "stderr e": 0.7, "corr e, u": 0.3}
    paths = wide(fit(HIDDEN, None, "solve"), "simulation", "period", periods=3000)
    frame = quarterly(a=paths.a.to_numpy(), b=paths.b.to_numpy())
    result = fit(HIDDEN, frame, "ml", estimated={name: {"start": value / 2} for name, value in truth.items()})
    found, errors = estimates(result), estimates(result, "std_error")
    for name, value in truth.items():
        assert abs(found[name] - value) < 3.5 * errors[name] < 0.4


def test_a_measurement_error_may_end_on_zero():
    paths = wide(fit(HIDDEN, None, "solve", seed=3), "simulation", "period", periods=200)
    frame = 0.5 * quarterly(a=paths.a.to_numpy() + 2, b=paths.b.to_numpy())
    result = fit(HIDDEN, frame, "ml", estimated={"stderr b": {"start": 0.3}})
    assert result.summary["on_boundary"] == ["stderr b = 0, its lower bound"]


def test_loglinear_is_the_same_as_observing_logs():
    text = "var k y; varexo e u; model; k = exp(e)*3*k(-1)^0.5; y = k^0.3*exp(u); end; initval; k = 9; y = 2; end;"
    text += "shocks; var e; stderr 0.1; var u; stderr 0.2; end;"
    logs = (
        "var k y; varexo e u; model; k = e + log(3) + 0.5*k(-1); y = 0.3*k + u; end;"
        + text[text.index("shocks") :]
    )
    frame = sample().rename(columns={"a": "k", "b": "y"})
    plain = fit(logs, frame, "likelihood", initial="stationary")
    for options, data in (("loglinear", np.exp(frame)), ("loglinear, logdata", frame)):
        result = fit(f"{text} estimation({options});", data, "likelihood")
        assert result.summary["log_likelihood"] == pytest.approx(plain.summary["log_likelihood"])
        for table in ("forecast", "history"):
            assert list(result.table(table).estimate) == pytest.approx(list(plain.table(table).estimate))
