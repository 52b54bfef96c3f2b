"""The laboratory on nonlinear models."""

import numpy as np
import pytest
from scipy import stats

from tests.simulated.cases import CASES, SV, choices, estimates, fit
from wold.core.errors import InputError

AR1 = "y = rho*y(-1) + s*e\nrho = 0.8; s = 1"
ONE_LAG = {"kind": "regression", "equations": ["y ~ y(-1)"]}


def test_the_power_against_a_false_mean_is_that_of_the_normal_test():
    keys = {"auxiliary": {"kind": "regression", "equations": ["y ~ 1"], "variances": False}, "periods": 100}
    found = fit(
        None, "y = mu + e\nmu = 2", method="power", calibrated=["stderr e"], falseness=[0, 5, 10], **keys
    )
    table, shift = found.table("power"), np.array([0, 1, 2])
    exact = stats.norm.sf(1.96 - shift) + stats.norm.sf(1.96 + shift)
    assert list(table["test"]) == ["wald"] * 3 and found.summary["samples"] == 1000
    assert (np.abs(table["rejection_rate"] - exact) < 3 * table["std_error"]).all()


def test_indirect_inference_removes_the_bias_that_the_likelihood_has():
    text = "y = c + rho*y(-1) + e\nc = 0; rho = 0.5"
    keys = {"auxiliary": ONE_LAG, "periods": 31, "samples": 120, "calibrated": ["stderr e"]}
    rho = fit(None, text, method="bias", **keys).table("bias").query("name == 'rho'").set_index("estimator")
    assert abs(rho["bias"]["indirect"]) < 3 * rho["bias_error"]["indirect"]
    assert rho["bias"]["ml"] == pytest.approx(-(1 + 3 * 0.5) / 30, abs=3 * rho["bias_error"]["ml"])


def test_a_cross_section_keeps_its_exogenous_series_and_threads_change_nothing():
    data, text = choices(np.random.default_rng(1))[["x"]], "y = (a + b*x + e > 0)\na = 0.2; b = 0.8"
    keys = {"method": "power", "samples": 64, "simulations": 100, "falseness": [0, 60]}
    one, two = (fit(data, text, threads=threads, **keys) for threads in (1, 2))
    assert one.summary["periods"] == 500 and one.table("power").equals(two.table("power"))
    size, power = one.table("power")["rejection_rate"]
    assert size < 0.15 and power > 0.8
    with pytest.raises(InputError, match="exogenous series set the length"):
        fit(data, text, periods=50, **keys).table("power")


def test_without_a_likelihood_only_indirect_inference_is_measured():
    keys = {"auxiliary": {"kind": "garch"}, "matching": "scores", "periods": 1000, "simulations": 5}
    found = fit(None, SV, method="bias", samples=2, **keys)
    assert found.summary["failed"] == {"indirect": 0}
    assert set(found.table("bias")["estimator"]) == {"indirect"}
    assert any("no comparison" in note for note in found.summary["notes"])


def test_a_false_model_outside_the_constraints_is_held_or_counted_as_failed():
    keys = {"method": "power", "samples": 8, "simulations": 50, "falseness": [30], "observed": ["y"]}
    held = fit(None, "y = s*e + rho*y(-1)\ns = 1; rho = 0.8", constraints=["rho < 1"], **keys)
    assert list(held.table("false_parameters")["30%"]) == [0.7, 0.999]
    failed = fit(None, AR1, constraints=["rho > 0.7"], **keys)
    assert failed.summary["most_failed"] == 8 and "breaks its constraints" in failed.summary["warnings"][0]


def test_other_auxiliaries_trimming_and_a_rival_are_compared_on_the_same_samples():
    text = "h = 0.9*h(-1) + sigma*u\nr = s*exp(h/2)*e\nsigma = 0.4; s = 2"
    sizes = {"kind": "regression", "equations": ["abs(r) ~ abs(r(-1))"]}
    keys = {"method": "power", "samples": 64, "simulations": 200, "falseness": [0, 40], "periods": 400}
    rival, means = (
        {"text": "r = c*e\nc = 1"},
        {"kind": "regression", "equations": ["r ~ 1"], "variances": False},
    )
    found = fit(None, text, auxiliary=sizes, trim=5, alternatives={"mean": means}, rival=rival, **keys)
    by_trim, by_auxiliary = found.table("power_by_trimming"), found.table("power_by_auxiliary")
    alone = fit(None, text, auxiliary=sizes, **keys).table("power")["rejection_rate"]
    assert list(by_trim.query("trim == 0")["rejection_rate"]) == list(alone)
    power = by_auxiliary.query("falseness == 40").set_index("auxiliary")["rejection_rate"]
    assert power["mean"] < 0.2 < power["main"]
    # No constant variance gives volatility that clusters; the nearest has about the truth's.
    assert found.table("power_against")["rejection_rate"][0] > 0.9
    assert found.table("rival_parameters")["value"][0] == pytest.approx(2 * np.exp(0.16 / 0.19 / 4), rel=0.15)


def test_calibration_agrees_with_the_formulas_where_those_hold():
    case = CASES["indirect"]
    frame = case.data(np.random.default_rng(2), 400)
    plain, repeated = (fit(frame, case.text, **case.settings, calibration=count) for count in (0, 99))
    assert list(estimates(repeated)["estimate"]) == list(estimates(plain)["estimate"])
    np.testing.assert_allclose(estimates(repeated)["std_error"], estimates(plain)["std_error"], rtol=0.25)
    assert repeated.summary["p_value"] == pytest.approx(plain.summary["p_value"], abs=0.2)
    assert repeated.summary["calibration_samples"] == 99


def test_a_true_value_near_zero_is_not_fenced_in():
    keys = {"method": "bias", "samples": 30, "periods": 100, "estimated": {"mu": {}}}
    keys["auxiliary"] = {"kind": "moments", "means": True, "match": ["mean of y"]}
    table = fit(None, "y = mu + e\nmu = 0.001", **keys).table("bias")
    assert table["rmse"].to_numpy() == pytest.approx(0.1, rel=0.35)
