import re

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.signal import lfilter

from tests.classical.references import assert_close, data
from tests.shared import reference
from tests.studies import estimate, simulated
from wold.core.errors import InputError
from wold.core.var.johansen import CASES, rank_tests

SETTINGS = {
    "no_deterministic": ("none", {"constant": False}),
    "restricted_constant": ("restricted_constant", {"restricted": True}),
    "unrestricted_constant": ("constant", {}),
    "restricted_trend": ("restricted_trend", {"trend": True, "restricted": True}),
    "unrestricted_trend": ("trend", {"trend": True}),
}


@pytest.mark.parametrize("key", SETTINGS)
@pytest.mark.parametrize(("name", "model"), [("denmark", {"seasonal": True}), ("canada", {"lags": 3})])
def test_every_case_matches_the_reference(shared, name, model, key):
    (case, terms), expected = SETTINGS[key], reference("johansen_vecm")[name][key]
    result = estimate(data(name), kind="vecm", rank=1, draws=0, **model, **terms)
    tests = result.table("johansen")
    pd.testing.assert_frame_equal(tests, estimate(data(name), draws=10, **model).table("johansen", case=case))
    assert (tests["case"] == CASES[case]).all()
    assert_close(tests["eigenvalue"], expected["eigenvalues"], 1e-5)
    for test in ("trace", "max_eigen"):
        assert_close(tests[test], expected[test], 1e-5)
        assert tests[f"{test}_p"].tolist() == pytest.approx(expected[f"{test}_p"], abs=1e-5)
    relations, equations = result.table("relations"), result.table("regressions")
    assert_close(relations["estimate"], expected["beta"], 1e-5)
    assert_close(relations["std_error"][1:4], expected["beta_se_statsmodels"], 1e-5)
    assert_close(equations.query("regressor == 'relation 1'")["estimate"], expected["alpha"], 1e-5)
    assert_close(equations[equations["regressor"].str.startswith("Δ")]["estimate"], expected["gamma"], 1e-5)
    impact = result.fit.model.impact[0]
    assert_close(impact @ impact.T, expected["sigma"], 1e-5)
    assert_close(result.summary["log_likelihood"], expected["loglik"], 1e-7)


@pytest.mark.parametrize("case", CASES)
def test_each_case_has_critical_values_of_its_own(case):
    """Under the null, with the drift that the case allows, the tests reject one time in twenty."""
    random, t = np.random.default_rng(1), np.arange(400.0)[:, None]
    one = np.ones_like(t)
    drift = {"constant": one, "restricted_trend": one, "trend": t}.get(case, 0)
    inside = {"restricted_constant": [one], "restricted_trend": [t]}.get(case, [])
    outside = np.hstack(
        [t[:, :0], *{"constant": [one], "restricted_trend": [one], "trend": [one, t]}.get(case, [])]
    )
    basis, rejections = np.linalg.qr(outside)[0], []
    for _ in range(1500):
        changes = drift + random.normal(size=(400, 2))
        sides = (changes, np.hstack([changes.cumsum(axis=0) - changes, *inside]))
        left, right = (np.linalg.qr(side - basis @ (basis.T @ side))[0] for side in sides)
        tests = rank_tests(np.linalg.svd(left.T @ right, compute_uv=False) ** 2, 400, case)
        rejections.append([test.statistics[0] > test.critical_values[0] for test in tests])
    assert np.mean(rejections, axis=0) == pytest.approx(0.05, abs=0.017)


def cointegrated(periods=300):
    """b = 2a + a stationary error, and c is a random walk of its own."""
    frame = simulated(periods=periods).dropna()
    trends = np.random.default_rng(5).normal(0.2, 1, (periods, 2)).cumsum(axis=0)
    return frame.assign(a=trends[:, 0], b=2 * trends[:, 0] + frame["b"], c=trends[:, 1])


def test_the_rank_and_the_relation_are_recovered():
    result = estimate(cointegrated(), kind="vecm", draws=200)
    assert result.summary["rank"] == 1
    assert result.table("relations")["estimate"].tolist() == pytest.approx([1, -0.5, 0], abs=0.03)
    assert re.match(
        r"In the long run, a = 0\.\d+·b . \S+·c \+ a constant\. ", result.shape("relations", {}).note
    )
    assert np.isclose(result.table("roots")["modulus"], 1).sum() == 2
    long_run = result.fit.model.coefficients[:, :, :6].reshape(-1, 3, 2, 3).sum(axis=2) - np.eye(3)
    assert (np.linalg.matrix_rank(long_run, tol=1e-9) == 1).all()


@pytest.mark.parametrize("rank", [1, 2])
def test_forecasts_responses_and_errors_match_statsmodels(rank):
    from statsmodels.tsa.vector_ar.vecm import VECM

    frame = cointegrated()
    result = estimate(frame, kind="vecm", rank=rank, lags=3, draws=0, trend=True, restricted=True)
    peer = VECM(frame.to_numpy(), k_ar_diff=2, coint_rank=rank, deterministic="coli").fit()
    assert_close(result.table("forecast")["estimate"], peer.predict(12).T)
    assert_close(result.table("responses")["estimate"], peer.orth_ma_rep(8).transpose(1, 2, 0))
    errors = result.table("regressions")["std_error"].to_numpy().reshape(3, -1)
    assert_close(errors[:, : rank + 6], np.hstack([peer.stderr_alpha, peer.stderr_gamma]), 1e-6)


def test_the_errors_of_two_relations_match_their_spread_across_samples():
    random, tables = np.random.default_rng(0), []
    for _ in range(150):
        trends, noise = random.normal(size=(300, 2)).cumsum(axis=0) * [1, 10], random.normal(size=(300, 2))
        values = np.hstack([trends @ [[1, 2], [3, 4]] + noise * [1, 4], trends])
        frame = pd.DataFrame(values, pd.period_range("1920Q1", periods=300, freq="Q"), list("abcd"))
        tables.append(estimate(frame, kind="vecm", rank=2, lags=1, draws=0).table("relations").dropna())
    ratios = np.array([(table["estimate"] + [1, 3, 2, 4]) / table["std_error"] for table in tables])
    assert ratios.std(axis=0) == pytest.approx(1, abs=0.15)


def test_the_extreme_ranks_are_vars_in_levels_and_in_differences():
    frame = cointegrated()
    full, none = (estimate(frame, kind="vecm", rank=rank, draws=0).table("forecast") for rank in (3, 0))
    assert_close(full["estimate"], estimate(frame, kind="var", draws=0).table("forecast")["estimate"])
    changes = estimate(frame.diff(), kind="var", lags=1, draws=0).table("forecast")["estimate"].to_numpy()
    assert_close(none["estimate"], frame.to_numpy()[-1][:, None] + changes.reshape(3, -1).cumsum(axis=1))


@pytest.mark.parametrize(("key", "offset"), [*((key, 0) for key in SETTINGS), ("no_deterministic", 1e5)])
def test_a_replication_with_the_original_errors_gives_the_estimate_back(key, offset):
    model = {"kind": "vecm", "seasonal": True, "lags": 3, "rank": 1, "draws": 0, **SETTINGS[key][1]}
    form = estimate(cointegrated() + offset, **model).fit.reduced
    draws, residuals = form.refit(np.stack([form.residuals[::-1], form.residuals]))
    assert_close(draws.coefficients[1], form.coefficients)
    assert_close(draws.root[1], form.point.root[0])
    assert_close(residuals[1], form.residuals)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ({"rank": 4}, "rank: 3 variables have at most 3"),
        ({"constant": False, "trend": True}, "needs a constant"),
        ({"constant": False, "restricted": True}, "no constant or trend to restrict"),
    ],
)
def test_impossible_settings_are_named(model, message):
    with pytest.raises(InputError, match=message):
        estimate(cointegrated(), kind="vecm", **model)


def test_statsmodels_has_the_same_errors_of_two_relations_in_other_cells():
    vecm = pytest.importorskip("statsmodels.tsa.vector_ar.vecm")
    frame = simulated(5).dropna().cumsum()
    peer = vecm.VECM(frame.to_numpy(), k_ar_diff=1, coint_rank=2, deterministic="co").fit()
    ours = estimate(frame, kind="vecm", rank=2, draws=0).fit.reduced.relation_errors
    assert_close(ours[2:].ravel(), peer.stderr_beta[2:].ravel(order="F"), 1e-6)


def test_the_bootstrapped_trace_test_holds_its_size_where_the_asymptotic_one_does_not():
    random, rows = np.random.default_rng(0), []
    for _ in range(60):
        changes = lfilter([1], [1, -0.5], 0.2 + random.normal(size=(60, 4)), axis=0)
        frame = pd.DataFrame(
            changes.cumsum(axis=0), pd.period_range("1980Q1", periods=60, freq="Q"), list("abcd")
        )
        rows.append(estimate(frame, kind="vecm", lags=3, draws=0).table("johansen").iloc[0])
    tests = pd.DataFrame(rows)
    assert (tests["trace_p"] < 0.05).mean() > 0.25
    assert (tests["trace_bootstrap_p"] < 0.05).mean() < 0.12
    assert 0.35 < tests["trace_bootstrap_p"].mean() < 0.6


def test_in_a_long_sample_the_bootstrap_agrees_with_the_limit():
    tests = estimate(cointegrated(1000), kind="vecm", draws=0).table("johansen")
    assert tests["trace_bootstrap_p"].tolist() == pytest.approx(tests["trace_p"].tolist(), abs=0.07)


def test_restrictions_on_the_relations_are_likelihood_ratios():
    """Against numerical maximisation over β, with α and Γ from least squares or, with a zero in α, two steps."""
    frame = cointegrated(120)
    result = estimate(frame, kind="vecm", rank=1, draws=0, restricted=True)
    y = frame.to_numpy()
    levels, changes = np.c_[y[1:-1], np.ones(118)], np.diff(y, axis=0)

    def left(x, y):
        residuals = y - x @ np.linalg.lstsq(x, y)[0]
        return np.linalg.slogdet(residuals.T @ residuals)[1]

    def best(basis, fixed):
        def size(free):
            given, others = changes[1:, fixed], np.delete(changes[1:], fixed, axis=1)
            conditional = left(np.c_[levels @ basis @ np.r_[1, free], changes[:-1], given], others)
            return 118 * (conditional + left(changes[:-1], given))

        start = -np.linalg.lstsq(levels @ basis[:, 1:], levels @ basis[:, 0])[0]
        return minimize(size, start, tol=1e-10).fun

    free = best(np.eye(4), [])
    table = result.table("relation_tests", hypothesis=["a = -2*b", "c = 0"]).set_index(["test", "of"])
    expected = {
        ("Hypothesis", "a = -2*b, c = 0"): (best(np.array([[1, -0.5, 0, 0], [0, 0, 0, 1]]).T, []), 2),
        ("Exclusion", "c"): (best(np.eye(4)[:, [0, 1, 3]], []), 1),
        ("Weak exogeneity", "a"): (best(np.eye(4), [0]), 1),
    }
    for row, (value, df) in expected.items():
        assert table.loc[row, ["statistic", "df"]].tolist() == pytest.approx([value - free, df], abs=1e-4)
    assert table["verdict"]["Weak exogeneity"].tolist() == ["need not adjust", "adjusts", "need not adjust"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a = 1", "no number on its own"),
        ("a*b = 0", "linear"),
        ("abs(a) = b", "linear"),
        ("a = a", "linear"),
        ("a > b", "Write an equation"),
        ("a = d", "no term 'd'"),
    ],
)
def test_a_hypothesis_that_cannot_be_tested_is_explained(text, message):
    with pytest.raises(InputError, match=f"hypothesis, item 1.*{message}"):
        estimate(cointegrated(), kind="vecm", rank=1, draws=0).table("relation_tests", hypothesis=[text])


def test_a_large_system_goes_without_the_bootstrap():
    tests = estimate(simulated(13).cumsum(), kind="vecm", lags=1, draws=0).shape("johansen", {})
    assert tests.frame()["trace_bootstrap_p"].isna().all() and "at most 12 variables" in tests.note
