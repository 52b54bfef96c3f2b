"""Agreement with other programs, and with closed forms."""

import json

import numpy as np
import pandas as pd
import pytest

from tests.simulated.cases import curve, estimates, fit, random_slopes
from wold.core import run
from wold.core.indirect.auxiliary.garch import fit_garch

MACRO_SERIES = {
    "dc": "400*dlog(realcons/pop)",
    "dy": "400*dlog(realdpi/pop)",
    "y": "diff(between(infl, 1959Q2..2009Q3))",
}


def reference(shared, name):
    return json.loads((shared / "reference" / f"{name}.json").read_text())


def on_file(shared, file, text, series=None, **settings):
    study = {"data": {"file": str(shared / "data" / file)}, "series": series or {}}
    return run(study | {"models": {"m": {"kind": "nonlinear", "text": text, **settings}}}, 1)["m"]


def gmm_settings(variant):
    errors = {"hac_lags": 4} if variant.endswith("hac4") else {"std_errors": "robust"}
    return {"method": "gmm", "iterated": variant.startswith("iterated"), **errors}


@pytest.mark.parametrize("variant", ["two_step_white", "iterated_white", "two_step_hac4", "iterated_hac4"])
def test_the_euler_equation(shared, variant):
    expected = reference(shared, "gmm")["euler"][variant]
    text = "u = delta*ewr*consrat^(alpha - 1) - 1\nalpha = 0.5; delta = 0.9"
    instruments = ["consrat(-1)", "consrat(-2)", "ewr(-1)", "ewr(-2)"]
    result = on_file(shared, "hall_euler.csv", text, instruments=instruments, **gmm_settings(variant))
    table, summary = estimates(result).loc[["alpha", "delta"]], result.summary
    assert table["estimate"].to_numpy() == pytest.approx(expected["coef"], abs=1e-5)
    assert table["std_error"].to_numpy() == pytest.approx(expected["se"], rel=1e-5)
    assert (summary["j_statistic"], summary["p_value"]) == pytest.approx(
        (expected["J"], expected["p"]), rel=1e-5
    )
    assert (summary["observations"], summary["degrees_of_freedom"], summary["warnings"]) == (465, 3, [])


@pytest.mark.parametrize("variant", ["two_step_hac4", "iterated_hac4"])
def test_linear_instrumental_variables(shared, variant):
    expected = reference(shared, "gmm")["linear_iv"][variant]
    settings = {
        "instruments": ["dc(-2)", "dc(-3)", "dy(-2)", "dy(-3)", "realint(-2)"],
        **gmm_settings(variant),
    }
    result = on_file(shared, "us_macrodata.csv", "dc = a + b*dy + e", MACRO_SERIES, **settings)
    table = estimates(result)
    assert table["estimate"].to_numpy() == pytest.approx(expected["coef"], rel=1e-7)
    assert table["std_error"].to_numpy() == pytest.approx(expected["se"], rel=1e-7)
    assert result.summary["j_statistic"] == pytest.approx(expected["J"], rel=1e-7)


INDEX = "index = a + b1*selfLR + b2*age + b3*educ + b4*income\na = 0; b1 = 0; b2 = 0; b3 = 0; b4 = 0\n"


def test_probit_by_maximum_likelihood(shared):
    expected = reference(shared, "simulation_oracles")["probit"]
    result = on_file(
        shared, "anes96_vote.csv", INDEX + "loglik = log(normcdf((2*vote - 1)*index))", method="ml"
    )
    assert estimates(result)["estimate"].to_numpy() == pytest.approx(expected["coef"], rel=1e-6)
    assert estimates(result)["std_error"].to_numpy() == pytest.approx(
        expected["se_observed_hessian"], rel=1e-6
    )
    assert result.summary["log_likelihood"] == pytest.approx(expected["loglik"], rel=1e-8)


@pytest.mark.parametrize(
    ("text", "settings"),
    [
        ("loglik = log(normcdf((2*vote - 1)*(index + 0.6*e)/0.8))", {"method": "sml", "starts": 1}),
        (
            "vote = (index + e > 0)",
            {
                "method": "indirect",
                "auxiliary": {"kind": "logit", "equations": ["vote ~ selfLR + age + educ + income"]},
            }
            | {"matching": "scores", "simulations": 50, "starts": 1},
        ),
    ],
)
def test_simulated_probits_come_near_the_exact_one(shared, text, settings):
    expected = reference(shared, "simulation_oracles")["probit"]
    table, errors = (
        estimates(on_file(shared, "anes96_vote.csv", INDEX + text, **settings)),
        expected["se_observed_hessian"],
    )
    assert (np.abs(table["estimate"] - expected["coef"]) < 0.5 * np.array(errors)).all()
    assert table["std_error"].to_numpy() == pytest.approx(errors, rel=0.2)


def test_the_exact_likelihood_of_a_moving_average(shared):
    """By the innovations algorithm, whose recursions are latent variables."""
    expected = reference(shared, "simulation_oracles")["ma1"]
    text = """
        v = 1 + theta^2 - theta^2/v(-1)
        surprise = y - mu - theta/v(-1)*surprise(-1)
        loglik = -log(2*pi*sigma2*v)/2 - surprise^2/(2*sigma2*v)
        mu = 0; theta = -0.3; sigma2 = 4
        initval; v = 1e30; end;"""
    result = on_file(
        shared, "us_macrodata.csv", text, MACRO_SERIES, method="ml", constraints=["-1 < theta < 1"]
    )
    table = estimates(result)
    for name in ("mu", "theta", "sigma2"):
        assert table.loc[name, "estimate"] == pytest.approx(expected[name], abs=1e-5)
    assert table.loc[["mu", "theta"], "std_error"].to_numpy() == pytest.approx(
        expected["se_mu_theta"], rel=1e-3
    )
    assert result.summary["log_likelihood"] == pytest.approx(expected["loglik"], abs=1e-5)


@pytest.mark.parametrize("lags", [1, 2, 3])
def test_the_limit_of_indirect_inference_on_a_moving_average(shared, lags):
    expected = reference(shared, "simulation_oracles")["ma1_indirect_inference_limit"][f"ar{lags}"]
    equation = "x ~ " + " + ".join(f"x(-{lag + 1})" for lag in range(lags))
    result = on_file(
        shared,
        "us_macrodata.csv",
        "x = e + theta*e(-1)\ntheta = -0.3",
        MACRO_SERIES | {"x": "y - mean(y)"},
        method="indirect",
        auxiliary={"kind": "regression", "equations": [equation], "constant": False, "variances": False},
        estimated={"theta": {"lower": -0.99, "upper": 0.99}},
        **{"weight": "identity", "stretch": 200, "simulations": 25, "starts": 1},
    )
    assert result.table("matched")["data"].to_numpy() == pytest.approx(expected["auxiliary"], rel=1e-7)
    assert estimates(result).loc["theta", "estimate"] == pytest.approx(expected["theta"], abs=0.01)


def test_the_garch_auxiliary_model(shared):
    returns = pd.read_csv(shared / "data/dem_gbp_returns.csv")["ret"].to_numpy()
    expected = reference(shared, "simulation_oracles")["garch11"]
    assert fit_garch(returns[None])[0] == pytest.approx(expected["coef"], rel=1e-3)


def test_nonlinear_least_squares_agrees_with_scipy():
    from scipy.optimize import curve_fit

    frame = curve(np.random.default_rng(0))
    point, spread = curve_fit(lambda x, a, b: a * x**b, frame["x"], frame["y"], xtol=1e-14, ftol=1e-14)
    table = estimates(fit(frame, "y = a*x^b", method="nls", std_errors="classical", derived={"ab": "a*b"}))
    assert table["estimate"].to_numpy() == pytest.approx([*point, point.prod()], rel=1e-6)
    delta = point[::-1] @ spread @ point[::-1]
    assert table["std_error"].to_numpy() == pytest.approx(np.sqrt([*np.diag(spread), delta]), rel=1e-5)


def test_simulated_likelihood_approaches_the_closed_form():
    frame, start = random_slopes(np.random.default_rng(0)), "\nb = 0.5; spread = 0.8; s = 1"
    exact = fit(frame, "y = b*x + sqrt((spread*x)^2 + s^2)*e" + start, method="ml")
    simulated = fit(frame, "y = (b + spread*u)*x + s*e" + start, method="sml", simulations=1000, starts=1)
    for column, tolerance in (("estimate", 0.01), ("std_error", 0.003)):
        assert estimates(simulated)[column].to_numpy() == pytest.approx(
            estimates(exact)[column], abs=tolerance
        )
    assert simulated.summary["log_likelihood"] == pytest.approx(exact.summary["log_likelihood"], abs=1)


@pytest.mark.parametrize("unit", [1e-7, 1e4, 1e9])
def test_a_normal_regression_by_likelihood_needs_no_start_in_any_units(unit):
    frame = curve(np.random.default_rng(0)) * unit
    b, a = np.polyfit(frame["x"], frame["y"], 1)
    expected = [a, b, np.std(frame["y"] - a - b * frame["x"])]
    found = estimates(fit(frame, "y = a + b*x + e", method="ml"))["estimate"].to_numpy()
    assert found == pytest.approx(expected, rel=1e-6, abs=0)


def test_a_derived_band_holds_only_values_that_the_quantity_can_take():
    frame = pd.DataFrame(
        {"y": 0.12 + np.resize([1.0, -1.0], 100), "x": np.resize([1.0, 1.0, -1.0, -1.0], 100)}
    )
    derived = {"inverse": "1/a", "sum": "a + 2*b", "pole": "1/(b - 0.01)"}
    found = fit(frame, "y = a + b*x", method="nls", constraints=["a > 0"], derived=derived)
    table, bands = estimates(found), ["q05", "q16", "q50", "q84", "q95"]
    a, inverse = (table.loc[name, bands].to_numpy(float) for name in ("a", "inverse"))
    assert a[0] == 0 and inverse[-1] == np.inf
    np.testing.assert_allclose(inverse[:-1], 1 / a[:0:-1], rtol=1e-6)
    for name in ("sum", "pole"):
        row = table.loc[name]
        assert row["q95"] == pytest.approx(row["estimate"] + 1.644853627 * row["std_error"])


@pytest.mark.parametrize("seed", range(3))
def test_a_maximum_on_a_kink_has_the_asymptotic_standard_errors(seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=400)
    frame = pd.DataFrame({"x": x, "y": 1 + x + rng.laplace(size=400)})
    found = fit(frame, "loglik = -log(2*s) - abs(y - a - b*x)/s\na = 0; b = 0.5; s = 2", method="ml")
    assert estimates(found)["std_error"].to_numpy() == pytest.approx(1 / np.sqrt(400), rel=0.2)
