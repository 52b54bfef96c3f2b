import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime

from tests.shared import reference
from tests.studies import estimate, simulated
from wold.core import run
from wold.core.errors import InputError
from wold.core.identification.ab_likelihood import Pattern, derivatives, log_likelihood

LOWER = {"b": {"a": "free"}, "c": {"a": "free", "b": "free"}}
GERMANY = ["investment", "income", "consumption"]


@pytest.mark.parametrize(
    ("name", "series", "a"),
    [
        (
            "west_germany",
            {f"d{v}": f"diff(log({v}))" for v in GERMANY},
            {"dconsumption": {"dinvestment": "free", "dincome": "free"}},
        ),
        (
            "canada",
            {},
            {
                "e": {"rw": "free"},
                "prod": {"e": "free"},
                "rw": {"prod": "free"},
                "U": {"e": "free", "rw": "free"},
            },
        ),
    ],
)
def test_matches_the_reference(shared, name, series, a):
    expected = reference("svar_classical")[f"ab_{name}"]
    model = {"kind": "var", "variables": list(series) or ["e", "prod", "rw", "U"], "lags": 2, "draws": 300}
    model |= {"scheme": {"kind": "ab", "a": a}} | ({"sample": ["1960Q2", "1978Q4"]} if series else {})
    result = run(
        {"data": {"file": str(shared / f"data/{name}.csv")}, "series": series, "models": {"m": model}}
    )["m"]

    table, errors = result.table("ab"), np.array([expected["A_se"], expected["B_se"]])
    assert_allclose(table["estimate"], np.array([expected["A"], expected["B"]])[errors > 0], rtol=1e-5)
    assert_allclose(table["std_error"], errors[errors > 0], rtol=1e-5)
    assert_allclose((table["q84"] - table["q16"]) / 2, table["std_error"], rtol=0.7)
    responses = result.shape("responses", {}).values[..., 0].transpose(2, 0, 1)
    assert_allclose(responses[: len(expected["irf"])], expected["irf"], rtol=1e-5)
    assert_allclose(
        list(result.summary["overidentification"].values()), list(expected["lr_test"].values()), 1e-5
    )
    assert result.summary["acceptance"] == 1


@pytest.mark.parametrize("kind", ["var", "bvar"])
@pytest.mark.parametrize(
    "matrices",
    [
        {"a": LOWER},
        {"b": LOWER},
        {"a": {v: LOWER.get(v, {}) | {v: "free"} for v in "abc"}, "b": {v: {v: 1} for v in "abc"}},
    ],
)
def test_triangular_matrices_are_recursive_in_every_draw_in_any_units(kind, matrices):
    frame = simulated() * [1e4, 1, 1e-4]
    model = estimate(frame, kind=kind, draws=100, scheme={"kind": "ab", **matrices})
    assert_allclose(model.fit.model.impact, estimate(frame, kind=kind, draws=100).fit.model.impact, rtol=1e-6)
    assert "overidentification" not in model.summary


@given(st.integers(0, 10**6))
def test_derivatives_match_finite_differences(seed):
    random = np.random.default_rng(seed)
    matrices = np.eye(3) + random.uniform(-0.3, 0.3, (2, 3, 3))
    pattern = Pattern(np.where((random.random((2, 3, 3)) < 0.4) | np.eye(3, dtype=bool), np.nan, matrices))
    root = (np.eye(3) + np.tril(random.normal(size=(3, 3)), -1))[None]
    slope = approx_fprime(matrices[pattern.free], lambda x: log_likelihood(pattern.filled(x[None]), root)[0])
    score, _, observed = derivatives(pattern, matrices[None], root)
    assert_allclose(score[0], slope, atol=1e-4)
    bend = approx_fprime(
        matrices[pattern.free], lambda x: derivatives(pattern, pattern.filled(x[None]), root)[0][0]
    )
    assert_allclose(observed[0], -bend, atol=1e-3)


def from_impact(impact, periods=6000):
    values = np.random.default_rng(3).normal(size=(periods, len(impact))) @ impact.T
    return pd.DataFrame(values, pd.period_range("1500-01", periods=periods, freq="M"), list("abc"))


@pytest.mark.parametrize("kind", ["var", "bvar"])
def test_recovers_a_fiscal_model_with_a_calibrated_elasticity(kind):
    a = np.array([[1, 0, -2.0], [0, 1, 0], [0.3, -0.5, 1]])
    b = np.array([[1.0, 0, 0], [0.4, 0.7, 0], [0, 0, 0.5]])
    scheme = {"kind": "ab", "a": {"a": {"c": -2}, "c": {"a": "free", "b": "free"}}, "b": {"b": {"a": "free"}}}
    table = estimate(from_impact(np.linalg.solve(a, b)), kind=kind, lags=1, draws=200, scheme=scheme).table(
        "ab"
    )
    assert list(table["name"][:2]) == ["A(c, a)", "A(c, b)"]
    assert (np.abs(table["estimate"] - [0.3, -0.5, 1, 0.4, 0.7, 0.5]) < 3.5 * table["std_error"]).all()
    assert table["std_error"].max() < 0.03


def test_false_restrictions_are_rejected():
    result = estimate(simulated(periods=400), kind="var", draws=50, scheme="ab")
    model, plain = result.fit.model, estimate(simulated(periods=400), kind="var", draws=0).fit.model
    covariance = plain.impact[0] @ plain.impact[0].T
    statistic = model.history.periods * (np.log(np.diag(covariance)).sum() - np.linalg.slogdet(covariance)[1])
    assert result.summary["overidentification"]["statistic"] == pytest.approx(statistic)
    assert "are rejected" in result.shape("ab", {}).note
    assert "are rejected" in result.summary["warnings"][0]


def test_a_bayesian_model_also_reports_false_restrictions():
    assert "are rejected" in estimate(simulated(periods=400), draws=50, scheme="ab").summary["warnings"][0]


def test_a_model_with_two_solutions_says_so():
    a = np.array([[1, 0.5, 0], [0, 1, 0.5], [0.5, 0, 1]])
    scheme = {"kind": "ab", "a": {"a": {"b": "free"}, "b": {"c": "free"}, "c": {"a": "free"}}}
    result = estimate(from_impact(np.linalg.inv(a)), kind="var", lags=1, draws=50, scheme=scheme)
    assert "only locally" in result.summary["warnings"][0]
    assert_allclose(result.table("ab")[["estimate", "q05", "q95"]][:3], 0.5, atol=0.07)


@pytest.mark.parametrize(
    ("matrices", "message"),
    [
        ({"a": LOWER, "b": {"a": {"c": "free"}}}, "7 entries are free.* at most 6. Fix 1 more"),
        (
            {"a": {"a": {"b": "free"}, "b": {"a": "free"}}},
            r"not identified: A\(a, b\), A\(b, a\), B\(a, a\) and B\(b, b\)",
        ),
        ({"a": {"a": {"a": "free"}}}, r"not identified: A\(a, a\) and B\(a, a\)"),
        ({"b": {"a": {"a": 0}}}, "singular"),
        ({"b": {v: {v: 1} for v in "abc"}}, "nothing to estimate"),
        ({"a": {"a": {"z": 1}}}, "scheme.a.a.z: There is no variable 'z'"),
        ({"a": {"a": {"b": "fre"}}}, "Did you mean 'free'"),
    ],
)
def test_patterns_that_identify_nothing_are_refused_before_the_run(matrices, message):
    with pytest.raises(InputError, match=message):
        estimate(simulated(), kind="var", scheme={"kind": "ab", **matrices})
