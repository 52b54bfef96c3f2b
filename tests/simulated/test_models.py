"""The language of nonlinear models against loops by hand, the auxiliary models, and the messages."""

import threading
import time

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.simulated.cases import (
    CASES,
    MA1,
    choices,
    dated,
    estimates,
    fit,
    garch,
    moving_average,
    volatility,
)
from wold.core.errors import InputError
from wold.core.indirect.auxiliary.base import bind
from wold.core.indirect.auxiliary.garch import GarchAuxiliary
from wold.core.indirect.auxiliary.regression import LogitAuxiliary, RegressionAuxiliary
from wold.core.indirect.draws import Draws
from wold.core.numerics.parallel import Stopped, Workers

MA_DATA = moving_average(np.random.default_rng(0))


def paths(text, frame=None, **settings):
    result = fit(frame, text, **settings)
    return dict(zip(result.fit.paths.names, result.fit.simulated(Workers()), strict=True))


def numbers(simulations, steps, shocks):
    draws = Draws(1, "nonlinear", steps, simulations, width=128)
    chunks = [draws.steps(chunk, steps, shocks) for chunk in range(len(draws.chunks))]
    return np.concatenate(chunks, axis=2).swapaxes(0, 1)


@given(st.floats(-0.9, 0.9), st.integers(1, 140), st.integers(0, 5))
def test_thresholds_lags_and_latent_variables_match_a_loop(rho, count, burn):
    text = f"y = rho*y(-1)*(h > 0) + 0.1*y(-2) + exp(h)*e(-1)\nh = 0.5*h(-1) + u\nrho = {rho!r}\ninitval; h = 1; end;"
    found = paths(text, periods=12, simulations=count, burn_in=burn)
    e, u = numbers(count, 12 + burn, 2)
    y, h, last = [0, 0], 1, 0
    for t in range(12 + burn):
        h = 0.5 * h + u[t]
        y.append(rho * y[-1] * (h > 0) + 0.1 * y[-2] + np.exp(h) * last)
        last = e[t]
    assert found["y"] == pytest.approx(np.array(y[2 + burn :]))


def test_sub_steps_start_from_the_data_and_hold_exogenous_series():
    frame = dated(r=np.linspace(3, 4, 9), x=np.arange(9.0))
    found = paths("r = r(-1) + (x(-1) - r(-1))*dt + sqrt(dt)*e", frame, substeps=4, simulations=3)["r"]
    r, expected = np.full(3, 3.0), []
    for step, e in enumerate(numbers(3, 32, 1)[0]):
        r = r + (step // 4 - r) / 4 + e / 2
        expected.append(r)
    assert found == pytest.approx(np.array(expected[3::4]))


def test_shocks_have_their_covariance():
    text = """var a b c; varexo e1 e2 e3; model; a = e1; b = e2; c = e3; end;
        shocks; var e1; stderr 2; var e2 = 1; var e3 = 9; corr e1, e2 = 0.5; var e1, e3 = -3; corr e2, e3 = 0.2; end;"""
    found = np.array([each.ravel() for each in paths(text, periods=1000).values()])
    assert np.cov(found) == pytest.approx(np.array([[4, 1, -3], [1, 1, 0.6], [-3, 0.6, 9]]), abs=0.08)


def test_the_lag_of_a_defined_variable_comes_from_the_data():
    frame = dated(c=np.exp(np.cumsum(MA_DATA["y"].to_numpy()) / 100))
    named = fit(frame, "g = log(c/c(-1))\nu = g - a - b*g(-1)", method="nls")
    growth = np.diff(np.log(frame["c"].to_numpy()))
    assert estimates(named)["estimate"].to_numpy() == pytest.approx(
        np.polyfit(growth[:-1], growth[1:], 1)[::-1]
    )


def test_simulated_likelihood_on_sub_steps_removes_the_bias_of_one_step():
    case = CASES["indirect, diffusion"]
    frame = case.data(np.random.default_rng(0), 1500)
    slope = np.polyfit(frame["r"][:-1], frame["r"][1:], 1)[0]
    coarse = estimates(fit(frame, case.text, method="ml")).loc["k", "estimate"]
    fine = estimates(fit(frame, case.text, method="sml", substeps=4, simulations=100, starts=1)).loc[
        "k", "estimate"
    ]
    assert coarse == pytest.approx(1 - slope)
    assert fine == pytest.approx(4 * (1 - slope**0.25), abs=0.015)


def test_a_threshold_is_found_by_least_squares():
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 10, 400)
    frame = pd.DataFrame({"x": x, "y": 1 + 2 * (x > 7) + 0.3 * rng.standard_normal(400)})
    table = estimates(
        fit(frame, "y = a + b*(x > c)\na = 0; b = 1; c = 4", method="nls", constraints=["0 < c < 10"])
    )
    assert table["estimate"].to_numpy() == pytest.approx([1, 2, 7], abs=0.08)


def test_constraints_bind_and_missing_rows_are_counted():
    frame = choices(np.random.default_rng(0))
    frame.loc[[7, 9], "x"] = np.nan
    result = fit(frame, "y = a + b*x + e", method="nls", constraints=["a + b < 0.5"])
    kept = frame.dropna()
    b = np.linalg.lstsq((kept[["x"]] - 1), kept["y"] - 0.5)[0][0]
    assert estimates(result)["estimate"].to_numpy() == pytest.approx([0.5 - b, b])
    assert "Left out for missing values: 2 observations." in result.summary["notes"]
    assert "A constraint binds" in result.summary["warnings"][0]


@pytest.mark.parametrize(
    ("text", "settings", "names"),
    [
        ("y = a*b + c*y(-1) + e", {"method": "nls"}, ["a", "b"]),
        ("y = a*b + c*y(-1) + e", {"method": "ml"}, ["a", "b"]),
        (
            "y = a + b + c*y(-1) + e",
            {"method": "gmm", "instruments": ["y(-1)", "y(-2)", "y(-3)"]},
            ["a", "b"],
        ),
        (
            "y = c + a*e + b*u\na = 1; b = 1",
            {"method": "smm", "moments": ["y", "y^2", "abs(y)", "y^3"]},
            ["a", "b"],
        ),
        (
            "y = c + 2*e + a*e(-2)\na = 1\nz = b*e\nb = 1",
            {"method": "indirect", "estimated": {"a": {}, "b": {}, "c": {}}},
            ["b"],
        ),
    ],
)
def test_unidentified_parameters_are_named_and_get_no_standard_error(text, settings, names):
    result = fit(MA_DATA, text, **settings)
    errors = estimates(result)["std_error"]
    assert result.summary["unidentified"] == names == list(errors.index[errors.isna()])
    assert "Not identified" in result.shape("parameters", {}).note
    assert (result.table("rank").set_index("name").loc[names, "finding"] != "identified").all()


def test_the_binding_function_of_a_moving_average():
    result = fit(MA_DATA, MA1, method="smm", moments=["y", "y^2", "y*y(-1)"], simulations=400)
    table, at = result.table("binding", parameter="theta"), estimates(result)["estimate"]
    line = table[(table["feature"] == "y*y(-1)") & (table["source"] == "simulated")]
    assert line["value"].to_numpy() == pytest.approx(at["mu"] ** 2 + at["s"] ** 2 * line["at"], abs=0.08)


def test_regressions_and_logits_agree_with_direct_fits():
    from scipy.optimize import minimize

    frames = [choices(np.random.default_rng(seed)) for seed in range(3)]
    samples = np.stack([frame[["y", "x"]].to_numpy().T for frame in frames], axis=2)
    linear = bind(RegressionAuxiliary(equations=("y ~ x + x(-1)^2",)), ["x", "y"])
    logit = bind(LogitAuxiliary(equations=("y ~ x",)), ["x", "y"])
    assert linear.names == ("y on 1", "y on x", "y on x(-1)^2", "variance of y")
    for at, (y, x) in enumerate(samples.transpose(2, 0, 1)):
        slopes, squares = np.linalg.lstsq(np.column_stack([x[1:] ** 0, x[1:], x[:-1] ** 2]), y[1:])[:2]
        assert linear.features(samples)[:, at] == pytest.approx([*slopes, squares[0] / 499])
        best = minimize(lambda b, y=y, x=x: np.logaddexp(0, (1 - 2 * y) * (b[0] + b[1] * x)).sum(), [0, 0]).x
        assert logit.features(samples)[:, at] == pytest.approx(best, abs=1e-5)
    assert np.isnan(logit.of_data(np.array([samples[1, :, 0] > 0, samples[1, :, 0]]))).all()


@pytest.mark.parametrize(
    "settings",
    [
        RegressionAuxiliary(equations=("r ~ r(-1)",)),
        LogitAuxiliary(equations=("(r > 0) ~ r(-1)",)),
        GarchAuxiliary(),
    ],
)
def test_scores_vanish_at_the_estimate_and_nowhere_else(settings):
    data = garch(np.random.default_rng(0)).to_numpy().T
    scores = bind(settings, ["r"]).scores_at(data)
    assert scores.of_data(data) == pytest.approx(0, abs=1e-7)
    assert np.abs(scores.of_data(2 * data + 1)).max() > 0.05


SMM = {"method": "smm", "moments": ["y", "y^2", "y*y(-1)"]}


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        (
            MA1,
            SMM | {"moments": ["y"]},
            "moments: There are fewer features than parameters: 1 feature cannot",
        ),
        (
            MA1,
            SMM | {"moments": ["y", "y^2", "y*y(-1)", "2*y + 1"]},
            r"moments: .*singular: each of y and 2\*y \+ 1",
        ),
        (MA1, SMM | {"moments": ["y", "yy"]}, "moments, item 2, column 1: .* Did you mean 'y'"),
        (
            MA1,
            SMM | {"moments": ["y", "y^2", "log(y)"]},
            "moments: The auxiliary model cannot be fitted to the data",
        ),
        (MA1, SMM | {"simulations": 100_000}, "simulations: That is .* numbers"),
        (MA1, {"method": "sml"}, "the past of e is not in the data. Use smm or indirect"),
        (MA1, {"method": "nls"}, "The past of e depends on shocks"),
        (
            MA1,
            {"method": "indirect", "matching": "wald", "simulations": 5},
            "singular with only 5 simulations",
        ),
        ("y = rho*y(-1) + e\nrho = 1.5", SMM, r"explodes in 20 of 20 simulations: by 190\dM\d\d, y reaches"),
        ("y = y(-1)^2 + e", {}, "explodes in 200 of 200 simulations"),
        ("y = sqrt(y(-1)) + e", {}, "y is not a number"),
        ("y = 0.5*y(+1) + e", {}, r"line 1, column 9: y\(\+1\) is a lead"),
        ("y = x + e\nx = 0.5*y", {}, "not recursive: y and x"),
        ("y = a*y(-1) + e", {}, "Give a value to a"),
        ("y = e\ny = 2*e", {}, "y already has an equation"),
        ("2*y = e", {}, "one variable alone on its left"),
        ("x = a*e", SMM, "None of x is a series"),
        ("y = exp(a + e)", {"method": "nls"}, "use sls"),
        ("y = (a + e > 0)", {"method": "ml"}, "Write the log density"),
        (
            "y = a + b*y(-1) + e",
            {"method": "gmm"},
            "instruments: There are fewer moment conditions than parameters",
        ),
        (
            "y = a + e",
            {"method": "gmm", "instruments": ["y(-1)", "2*y(-1)"]},
            r"singular: .* y\(-1\) and 2\*y",
        ),
        ("y = a*log(y(-1))", {"method": "nls"}, r"At the starting values, the error of y is nan in 190"),
        (
            "y = a + e",
            {"method": "nls", "derived": {"r": "response(y, e, 1)"}},
            "no steady state or responses",
        ),
        ("y = a + e", {"method": "nls", "sample": ["1800M01", ""]}, "sample: The data run from"),
    ],
)
def test_mistakes_are_explained(text, settings, message):
    with pytest.raises(InputError, match=message):
        fit(MA_DATA, text, **settings)


def test_a_gap_is_refused_where_the_model_remembers():
    frame = MA_DATA.copy()
    frame.iloc[24] = np.nan
    with pytest.raises(InputError, match="y has no value in 1902M01"):
        fit(frame, MA1, **SMM)


def test_stop_is_seen_within_a_search():
    case, workers = CASES["indirect, volatility"], Workers(1, threading.Event())
    result = fit(volatility(np.random.default_rng(0)), case.text, **case.settings | {"matching": "scores"})
    steps = result.plan.estimate(1, workers)
    partial = next(step for step in steps if step.fit).fit()
    assert partial.summary["warnings"] == ["The search has not finished."]
    workers.stop.set()
    started = time.process_time()
    with pytest.raises(Stopped):
        list(steps)
    assert time.process_time() - started < 0.2


def test_the_wald_test_has_its_size_and_some_power():
    def p_value(seed, theta):
        text = f"y = 1 + 2*(e + {theta}*e(-1))"
        frame = moving_average(np.random.default_rng(seed), 200)
        return fit(frame, text, seed, method="wald", simulations=99).summary["p_value"]

    from scipy.stats import kstest

    assert kstest([p_value(seed, 0.5) for seed in range(100)], "uniform").pvalue > 0.01
    assert max(p_value(seed, 0.0) for seed in range(5)) <= 0.05
