import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.classical.references import VARS, assert_close, data, reference_var
from tests.shared import reference
from tests.studies import estimate, simulated
from wold.core import run
from wold.core.errors import InputError
from wold.core.var import unit_roots

TESTS = {
    "portmanteau_h12": "Portmanteau",
    "portmanteau_adjusted_h12": "Portmanteau, adjusted",
    "lm_h4": "LM",
    "lm_F_h4": "LM, F form",
    "jarque_bera": "Jarque-Bera",
    "skewness": "Skewness",
    "kurtosis": "Kurtosis",
    "arch_q2": "ARCH",
}
TABLES = ("unit_roots", "lag_order", "johansen", "roots", "residual_tests", "causality", "exogeneity")


def white_noise(names, periods, seed):
    values = np.random.default_rng(seed).normal(size=(periods, len(names)))
    return pd.DataFrame(values, pd.period_range("1920Q1", periods=periods, freq="Q"), list(names))


def assert_same_test(row, expected):
    assert_close(row["statistic"], expected["statistic"])
    assert row[["df", "df2"]].dropna().tolist() == np.ravel(expected["df"]).tolist()
    assert row["p_value"] == pytest.approx(expected["p"], abs=1e-7)


@pytest.mark.parametrize("name", VARS)
def test_tests_match_the_references(shared, name):
    result, expected = reference_var(name)
    assert_close(result.table("roots")["modulus"], expected["root_moduli"])
    orders = result.table("lag_order", most_lags=expected["lag_order"]["max_lag"])
    for ours, theirs in {"aic": "aic", "bic": "sc", "hq": "hq", "fpe": "fpe"}.items():
        assert_close(orders[ours], expected["lag_order"][theirs])
        assert ours.upper() in orders["chosen_by"][expected["lag_order"]["selected"][theirs] - 1]
    table = result.table("residual_tests").query("equation == 'all'").set_index("test")
    for key, title in TESTS.items():
        assert_same_test(table.loc[title], expected["tests"][key])
    for causes, tests in expected.get("causality", {}).items():
        table = result.table("causality", causes=causes.split("+"))
        assert_same_test(table.iloc[0], tests["granger_F"])
        assert_same_test(table.iloc[-1], tests["instantaneous"])


@pytest.mark.parametrize("name", ["lgdp", "unemp", "infl"])
@pytest.mark.parametrize("terms", ["none", "constant", "trend"])
def test_unit_roots_match_the_reference(shared, name, terms):
    frame = data("us_macrodata").assign(lgdp=lambda frame: np.log(frame["realgdp"]))[[name]][
        int(name == "infl") :
    ]
    result, expected = estimate(frame, kind="var", draws=0), reference("unit_roots")["results"][name]
    row, adf = result.table("unit_roots", terms=terms, lags=4).iloc[0], expected[f"adf_{terms}"]
    assert_close(row["adf"], adf["lags4"]["tau"])
    assert row["adf_p"] == pytest.approx(adf["lags4"]["p_mackinnon1994"], abs=1e-7)
    for criterion in ("aic", "bic"):
        chosen = result.table("unit_roots", terms=terms, criterion=criterion, most_lags=12).iloc[0]
        assert chosen["adf_lags"] == adf[criterion]["lags"]
        assert_close(chosen["adf"], adf[criterion]["tau"])
    if terms != "none":
        assert_close(row["pp"], expected[f"pp_{terms}"]["z_tau"])
        assert row["pp_p"] == pytest.approx(expected[f"pp_{terms}"]["p_mackinnon1994"], abs=0.003)
        assert_close(row["kpss"], expected[f"kpss_{terms}"]["statistic"])


@given(st.floats(-25, 5), st.sampled_from([("none", "n"), ("constant", "c"), ("trend", "ct")]))
def test_tau_p_values_match_statsmodels(tau, terms):
    from statsmodels.tsa.adfvalues import mackinnonp

    assert unit_roots._tau_tail(tau, terms[0]) == pytest.approx(mackinnonp(tau, terms[1]), abs=1e-9)


def test_kpss_p_values_meet_the_published_critical_values():
    for trend, values in ((False, (0.347, 0.463, 0.574, 0.739)), (True, (0.119, 0.146, 0.176, 0.216))):
        tails = [unit_roots._kpss_tail(value, trend) for value in values]
        assert tails == pytest.approx([0.1, 0.05, 0.025, 0.01], rel=0.07)
        assert unit_roots._kpss_tail(3.9, trend) < 1e-6
        assert unit_roots._kpss_tail(0.004, trend) > 0.9999


def test_verdicts_find_the_order_of_integration():
    noise = white_noise("abcd", 399, 2)
    frame = noise.assign(
        b=noise["b"].cumsum(), c=noise["c"].cumsum().cumsum(), d=np.exp((0.3 + noise["d"]).cumsum() / 100)
    )
    model = {"kind": "var", "variables": ["a", "b", "c", "g"], "draws": 0}
    result = run({"series": {"g": "100*diff(log(d))"}, "models": {"m": model}}, data=frame)["m"]
    table = result.table("unit_roots").set_index("series")
    assert table["order"][["a", "b", "c", "log(d)", "g"]].tolist() == [
        "I(0)",
        "I(1)",
        "I(2) or more",
        "I(1)",
        "I(0)",
    ]
    assert table["terms"][["a", "log(d)", "g"]].tolist() == ["constant", "trend", "constant"]


def test_tests_by_equation_match_statsmodels():
    from statsmodels.stats.diagnostic import acorr_ljungbox, het_arch
    from statsmodels.stats.stattools import jarque_bera

    result = estimate(simulated(), kind="var", draws=0)
    table, e = result.table("residual_tests").query("equation == 'b'"), result.fit.reduced.residuals[:, 1]
    peers = [
        acorr_ljungbox(e, [12], model_df=2).iloc[0],
        jarque_bera(e)[:2],
        tuple(het_arch(e, 2, result_object=False))[:2],
    ]
    assert_close(table[["statistic", "p_value"]], peers)


@pytest.mark.parametrize("correction", ["own_lags", "filter"])
def test_sims_test_matches_a_regression_by_hand(correction):
    import statsmodels.api as sm

    frame = simulated(2).dropna()
    table = estimate(frame, kind="var", draws=0).table(
        "exogeneity", variable="a", lags=3, correction=correction
    )
    if correction == "filter":
        frame = frame - 1.5 * frame.shift(1) + 0.5625 * frame.shift(2)
    own = [frame["b"].shift(lag) for lag in (1, 2, 3) if correction == "own_lags"]
    x = pd.concat([*(frame["a"].shift(lag) for lag in range(-4, 4)), *own], axis=1).dropna()
    fit = sm.OLS(frame["b"][x.index].to_numpy(), sm.add_constant(x.to_numpy(), prepend=False)).fit()
    peer = fit.f_test(np.eye(4, len(fit.params)))
    assert_same_test(table.iloc[0], {"statistic": peer.fvalue, "df": [4, peer.df_denom], "p": peer.pvalue})


def test_one_way_causality_is_found_one_way():
    rejected = []
    for seed in range(100):
        frame = white_noise("ab", 200, seed)
        frame["b"] += 0.6 * frame["a"].shift(1, fill_value=0.0)
        result = estimate(frame, kind="var", draws=0)
        granger = [
            result.table("causality", method=method)["p_value"][:2] for method in ("wald", "toda_yamamoto")
        ]
        rejected.append(np.array([*granger, result.table("exogeneity")["p_value"][::-1]]) < 0.05)
    power, size = np.mean(rejected, axis=0).T
    assert (power == 1).all()
    assert (size <= 0.1).all()


def test_a_bayesian_var_offers_the_same_tests():
    classical, bayesian = (estimate(simulated(), **model) for model in ({"kind": "var"}, {"prior": "flat"}))
    for name in ("unit_roots", "lag_order", "johansen", "causality", "exogeneity"):
        pd.testing.assert_frame_equal(classical.table(name), bayesian.table(name))
    assert_close(
        bayesian.table("residual_tests")["statistic"], classical.table("residual_tests")["statistic"], 0.02
    )


def test_the_lag_order_does_not_depend_on_the_models_own():
    frame = simulated(exogenous=1)
    tables = [
        estimate(frame, kind="var", draws=0, lags=lags, exogenous=["x0"]).table("lag_order", most_lags=3)
        for lags in (1, 6)
    ]
    pd.testing.assert_frame_equal(*tables)


@given(
    st.sampled_from(["var", "vecm", "bvar"]), st.integers(1, 5), st.integers(1, 5), st.integers(8, 45),
    st.fixed_dictionaries({key: st.booleans() for key in ("constant", "trend", "seasonal")}),
)  # fmt: skip
def test_short_samples_give_a_table_or_a_reason(kind, n, lags, periods, terms):
    try:
        result = estimate(simulated(n, periods), kind=kind, lags=lags, draws=20, **terms)
    except InputError:
        return
    for name in TABLES:
        try:
            table = result.table(name)
        except InputError as error:
            assert any(word in error.message for word in ("observations", "two variables"))
        else:
            assert not np.isinf(table.select_dtypes(float)).any(axis=None)


def test_in_levels_causality_has_the_textbook_statistic_and_a_verdict_that_allows_for_unit_roots():
    result = estimate(simulated(4, seed=2).cumsum(), kind="var", draws=0)
    table, wald, robust = (
        result.table("causality", **m) for m in ({}, {"method": "wald"}, {"method": "toda_yamamoto"})
    )
    pd.testing.assert_frame_equal(table.loc[:, :"p_value"], wald.loc[:, :"p_value"])
    granger = table["test"] == "Granger"
    assert table["toda_yamamoto_p"][granger].equals(robust["p_value"][granger])
    assert table["verdict"][granger].equals(robust["verdict"][granger])
    assert not table["verdict"].equals(wald["verdict"])


@pytest.mark.parametrize("frame", [simulated().diff(), simulated().cumsum()[:12]], ids=["changes", "short"])
def test_causality_fits_no_more_lags_where_it_need_not_or_cannot(frame):
    result = estimate(frame, kind="var", draws=0)
    pd.testing.assert_frame_equal(result.table("causality"), result.table("causality", method="wald"))
