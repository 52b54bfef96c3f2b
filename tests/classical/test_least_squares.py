import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.classical.references import VARS, assert_close, reference_var
from tests.shared import reference
from tests.studies import estimate, simulated
from wold.core.errors import InputError
from wold.core.var import bootstrap, replications
from wold.core.var.least_squares import regress
from wold.core.var.stability import is_stable, roots


@pytest.mark.parametrize("name", VARS)
def test_estimates_match_the_references(shared, name):
    result, expected = reference_var(name)
    coefficients, errors = np.array(expected["coef"]), np.array(expected["se"])
    n = len(coefficients)
    table = result.table("parameters")[: coefficients.size]
    ours, our_errors = (
        table[column].to_numpy(copy=True).reshape(n, -1) for column in ("estimate", "std_error")
    )
    if "trend" in name:  # theirs is 1 in the first period of the data, and Wold's two periods later
        ours[:, -2] -= 2 * ours[:, -1]
        our_errors, errors = np.delete(our_errors, -2, 1), np.delete(errors, -2, 1)
    assert_close(ours, coefficients)
    assert_close(our_errors, errors)
    assert_close(result.summary["log_likelihood"], expected["loglik"])
    assert result.summary["observations"] == expected["nobs"]
    assert_close(result.table("responses")["estimate"], np.transpose(expected["irf_cholesky"], (1, 2, 0)))
    assert_close(result.table("forecast")["estimate"], np.transpose(expected["forecast"]["point"]))
    if "fevd" in expected:
        shares = result.table("variance").query("horizon < 10")["estimate"]
        assert_close(shares, np.transpose(expected["fevd"], (1, 2, 0)))
    assert result.table("responses")["q16"].isna().all()


def test_longley_to_nine_digits(shared):
    frame, expected = pd.read_csv(shared / "data" / "longley.csv", index_col=0), reference("longley")
    fit = regress(np.column_stack([np.ones(16), frame.drop(columns="y")]), frame[["y"]].to_numpy(float))
    assert fit.coefficients[0] == pytest.approx(expected["coef"], rel=1e-9)
    assert fit.standard_errors[0] == pytest.approx(expected["se"], rel=1e-9)
    assert fit.squares.item() == pytest.approx(expected["ssr"], rel=1e-9)


@pytest.mark.parametrize("constant", [True, False])
def test_regression_tables_match_statsmodels(constant):
    import statsmodels.api as sm

    result = estimate(simulated(exogenous=1), kind="var", draws=0, exogenous=["x0"], constant=constant)
    history = result.fit.model.history
    peer = sm.OLS(history.y[:, 1], history.x).fit()
    table, fit = result.table("regressions", variable="b"), result.table("goodness_of_fit").iloc[1]
    assert list(table["regressor"])[5:] == ["c(-2)", *["constant"] * constant, "x0"]
    assert_close(
        table[["estimate", "std_error", "t", "p_value"]].T,
        [peer.params, peer.bse, peer.tvalues, peer.pvalues],
    )
    assert_close(
        fit[["r_squared", "adjusted_r_squared", "f"]], [peer.rsquared, peer.rsquared_adj, peer.fvalue]
    )


def refit_by_hand(form, errors):
    history = form.history
    values, lags = history.values.copy(), history.lags
    outside, rows = history.x[:, values.shape[1] * lags :], []
    for t in range(history.periods):
        rows.append(np.concatenate([values[t : t + lags][::-1].ravel(), outside[t]]))
        values[lags + t] = form.coefficients @ rows[-1] + errors[t]
    coefficients = np.linalg.lstsq(np.array(rows), values[lags:])[0]
    return coefficients.T, values[lags:] - np.array(rows) @ coefficients


def assert_refits_match(form, count, tolerance):
    errors = form.pool[np.random.default_rng(0).integers(len(form.pool), size=(count, len(form.pool)))]
    draws, residuals = form.refit(errors)
    for draw in {0, count // 2, count - 1}:
        coefficients, left = refit_by_hand(form, errors[draw])
        assert_close(draws.coefficients[draw], coefficients, tolerance)
        assert_close(residuals[draw], left, tolerance)
        assert_close(draws.root[draw], np.linalg.cholesky(left.T @ left / form.divisor), tolerance)


@given(
    st.integers(1, 4), st.integers(1, 5), st.integers(60, 180), st.integers(0, 2), st.integers(1, 70),
    st.fixed_dictionaries({key: st.booleans() for key in ("constant", "trend", "seasonal")}),
)  # fmt: skip
def test_replications_match_a_plain_loop(n, lags, periods, exogenous, count, terms):
    frame, names = simulated(n, periods, exogenous=exogenous), [f"x{i}" for i in range(exogenous)]
    result = estimate(frame, kind="var", draws=0, lags=lags, exogenous=names, **terms)
    assert_refits_match(result.fit.reduced, count, 1e-9)


@pytest.mark.parametrize(("constant", "by_qr"), [(True, False), (False, True)])
def test_ill_conditioned_replications_fall_back_to_qr(monkeypatch, constant, by_qr):
    form = estimate(simulated().cumsum() + 1e6, kind="var", draws=0, constant=constant).fit.reduced
    calls, plain = [], replications.qr_triangle
    monkeypatch.setattr(replications, "qr_triangle", lambda matrix: calls.append(1) or plain(matrix))
    if by_qr:
        assert_refits_match(form, 5, 1e-6)
    else:
        form.draw(np.random.default_rng(0), 5)
    assert bool(calls) == by_qr


def test_bands_have_the_asymptotic_width_whatever_the_threads():
    frame = simulated(periods=2000)
    one, two = (estimate(frame, kind="var", draws=2000, threads=t).table("parameters") for t in (1, 2))
    pd.testing.assert_frame_equal(one, two)
    coefficients = one[:21]
    assert (
        ((coefficients["q84"] - coefficients["q16"]) / 2 / coefficients["std_error"]).between(0.9, 1.1).all()
    )


def autoregression(slope, periods, seed):
    values = np.random.default_rng(seed).normal(size=periods + 100)
    for t in range(1, len(values)):
        values[t] += slope * values[t - 1]
    return pd.DataFrame({"a": 10 + values[100:]}, pd.period_range("1980Q1", periods=periods, freq="Q"))


def test_the_bias_correction_is_kendalls():
    frame = autoregression(0.7, 80, 1)
    plain, corrected = (
        estimate(frame, kind="var", lags=1, draws=4000, bias_correction=on).table("parameters")
        for on in (False, True)
    )
    slope, constant = corrected["estimate"][:2]
    assert slope - plain["estimate"][0] == pytest.approx((1 + 3 * plain["estimate"][0]) / 79, abs=0.008)
    assert corrected["mean"][0] == pytest.approx(slope, abs=0.01)
    assert constant / (1 - slope) == pytest.approx(frame["a"].mean(), abs=0.1)


def test_the_bias_correction_never_crosses_the_unit_circle():
    frame = autoregression(0.995, 60, 3)
    result = estimate(frame, kind="var", lags=1, draws=0, bias_correction=True)
    plain = estimate(frame, kind="var", lags=1, draws=0).fit.reduced
    assert plain.coefficients[0, 0] < result.table("parameters")["estimate"][0] < 1
    explosive = estimate(autoregression(1.03, 60, 3), kind="var", lags=1, draws=0, bias_correction=True)
    assert "not corrected" in explosive.summary["warnings"][0]


@given(
    st.integers(0, 10_000), st.integers(1, 4), st.integers(1, 6), st.sampled_from([0.5, 0.9999, 1.0001, 2])
)
def test_stability_by_squaring_agrees_with_the_roots(seed, n, lags, radius):
    coefficients = np.random.default_rng(seed).normal(size=(n, n * lags))
    coefficients *= np.repeat((radius / np.abs(roots(coefficients, lags)).max()) ** np.arange(1, lags + 1), n)
    assert is_stable(coefficients, lags) == (radius < 1)


@pytest.mark.parametrize("kind", ["var", "bvar"])
@pytest.mark.parametrize(("lags", "start"), [(1, "1980Q1"), (2, "1980Q1"), (3, "1980Q1"), (2, "1980Q4")])
def test_seasonal_dummies_follow_the_calendar(kind, lags, start):
    index = pd.period_range("1980Q1", "2079Q2", freq="Q")
    frame = pd.DataFrame(
        {"a": 5.0 * (index.quarter == 3) + 0.1 * np.random.default_rng(0).normal(size=398)}, index
    )
    result = estimate(frame, kind=kind, lags=lags, seasonal=True, sample=[start, ""], draws=200)
    assert result.table("parameters").set_index("name")["estimate"]["season(a, 3)"] == pytest.approx(
        5, abs=0.8
    )
    forecast = result.table("forecast")
    assert forecast["estimate"].to_numpy() == pytest.approx(
        5.0 * forecast["date"].str.endswith("Q3"), abs=0.1
    )


def test_seasons_need_a_calendar():
    frame = simulated()[:120].set_axis(pd.period_range("1900", periods=120, freq="Y"))
    with pytest.raises(InputError, match=r"seasonal: .* annual"):
        estimate(frame, kind="var", seasonal=True)


def test_too_many_lags_are_explained():
    with pytest.raises(InputError, match=r"20 observations for 31 coefficients.*at most 6 lags.*Minnesota"):
        estimate(simulated(periods=30), kind="var", lags=10)


def test_corrected_bands_cover_a_persistent_response_better():
    covered = {False: [], True: []}
    for seed in range(150):
        for on, hits in covered.items():
            result = estimate(
                autoregression(0.85, 70, seed), kind="var", lags=1, draws=300, bias_correction=on, seed=seed
            )
            band = result.table("responses").iloc[4]
            hits.append(band["q05"] < 0.85**4 < band["q95"])
    assert np.mean(covered[False]) < 0.8 < np.mean(covered[True]) < 0.96


def test_the_quick_bias_correction_is_the_plain_bisection():
    random = np.random.default_rng(0)
    draws = np.eye(3, 6) * 0.8 + 0.17 * random.normal(size=(300, 3, 6))
    bias = -0.1 * np.eye(3, 6) + 0.05 * random.normal(size=(3, 6))
    shares = []
    for draw, corrected in zip(draws, bootstrap._corrected(draws, bias, 2), strict=True):
        share = float(is_stable(draw, 2) and is_stable(draw - bias, 2))
        for step in 0.5 ** np.arange(1, 8) if is_stable(draw, 2) and not share else ():
            share += step * is_stable(draw - (share + step) * bias, 2)
        shares.append(share)
        np.testing.assert_allclose(corrected, draw - share * bias, atol=1e-12)
    assert len(set(shares)) > 30
