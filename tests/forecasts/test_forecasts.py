"""Dates, exogenous paths and the calibration of fans. The simulated sample ends in 2009Q4."""

import numpy as np
import pandas as pd
import pytest

import main
from tests.forecasts.plain import row, stacked
from tests.studies import estimate, simulated
from wold.core import run
from wold.core.errors import InputError
from wold.core.study.writing import result_files


@pytest.mark.parametrize("lags", [1, 2, 5])
def test_forecasts_match_a_recursion_by_hand_and_are_dated(lags):
    frame = simulated(exogenous=1)
    table = estimate(frame, kind="var", lags=lags, draws=0, exogenous=["x0"]).table("forecast")
    y, x = frame[["a", "b", "c"]].to_numpy().copy(), frame["x0"].to_numpy()

    def regressors(t):
        return [*y[t - lags : t].ravel(), 1, x[t]]

    coefficients = np.linalg.lstsq([regressors(t) for t in range(lags, 120)], y[lags:120])[0]
    for t in range(120, 132):
        y[t] = regressors(t) @ coefficients
    np.testing.assert_allclose(table["estimate"], y[120:132].T.ravel())
    assert list(table["date"][:12]) == [str(date) for date in frame.index[120:132]]
    assert list(table) == ["variable", "date", "estimate", "mean", "q05", "q16", "q50", "q84", "q95"]


def test_a_point_estimate_alone_has_a_fan_of_shock_uncertainty():
    result = estimate(simulated(), kind="var", draws=0)
    table, (_, loadings) = result.table("forecast"), stacked(result.fit.model, 0, 12)
    spread = np.linalg.norm(loadings, axis=1).reshape(12, 3).T.ravel()
    np.testing.assert_allclose(table["q95"] - table["q05"], 2 * 1.645 * spread, rtol=0.08)


@pytest.mark.parametrize("edge", [False, True])
def test_fans_cover_at_their_stated_rates(edge):
    inside = []
    for seed in range(300):
        whole = simulated(2, periods=104, seed=seed).iloc[:104]
        frame = whole.iloc[: 100 + edge].copy()
        frame.iloc[100:, 0] = np.nan
        table = estimate(frame, lags=1, prior="flat", draws=500, seed=seed, forecast={"periods": 4}).table(
            "forecast"
        )
        actual = whole.iloc[100:].to_numpy().T.ravel()
        inside.append(
            [table[low].lt(actual) & table[high].gt(actual) for low, high in (("q16", "q84"), ("q05", "q95"))]
        )
    by_sample = np.delete(inside, [4] if edge else [], axis=2).mean(axis=2)
    errors = by_sample.std(axis=0) / np.sqrt(len(by_sample))
    assert (np.abs(by_sample.mean(axis=0) - [0.68, 0.90]) < 3 * errors).all()


def test_data_after_a_chosen_end_of_sample_change_nothing():
    frame = simulated().iloc[:120].abs() + 1
    altered = frame.copy()
    altered.iloc[100:] *= -3
    altered.iloc[110:, 0] = np.nan
    forecast = {"scenarios": {"s": {"assumptions": [row("a", {"2005Q2": 3}, units="year_on_year")]}}}
    keys = {"sample": ["", "2004Q4"], "draws": 200, "forecast": forecast}
    results = [estimate(data, **keys) for data in (frame, altered, frame.iloc[:100])]
    for other in results[1:]:
        for options in ({}, {"units": "growth", "by": "fiscal_year"}):
            pd.testing.assert_frame_equal(
                results[0].table("scenarios", **options),
                other.table("scenarios", **options),
                check_exact=True,
            )


def test_the_ragged_edge_can_be_switched_off():
    frame = simulated()
    plain = estimate(frame, draws=100).table("forecast")
    frame.iloc[120, 0] = 7.0
    pd.testing.assert_frame_equal(
        plain, estimate(frame, draws=100, forecast={"ragged_edge": False}).table("forecast")
    )


def test_missing_exogenous_values_are_named():
    frame = simulated(exogenous=2)
    frame.loc["2010Q4":, "x1"] = np.nan
    keys = {"exogenous": ["x0", "x1"], "exogenous_lags": [0, 1], "draws": 20}
    with pytest.raises(InputError, match=r"x1 in 2010Q4, 2011Q1 and 2011Q2\."):
        estimate(frame, forecast={"periods": 6}, **keys).table("forecast")
    forecast = {"periods": 6, "assumptions": [row("x1", {"2010Q4": 0, "2011Q2": 0})]}
    with pytest.raises(InputError, match=r"x1 in 2011Q1\."):
        result_files(estimate(frame, forecast=forecast, **keys))
    with pytest.raises(InputError, match=r"x1 in 2011Q1\."):
        estimate(frame, forecast=forecast | {"scenarios": {"s": {}}}, **keys)


@pytest.mark.parametrize(("lags", "known"), [([0, 1], 120), ([1], 119)])
def test_assumed_exogenous_paths_act_as_data_would(lags, known):
    frame = simulated(exogenous=1)
    frame["x0"] = np.exp(frame["x0"])
    cut = frame.assign(x0=frame["x0"].iloc[:known])

    def result(data, **forecast):
        model = {
            "variables": ["a", "b"],
            "exogenous": ["oil"],
            "exogenous_lags": lags,
            "draws": 50,
            "forecast": forecast,
        }
        return run({"series": {"oil": "100*log(x0)"}, "models": {"m": model}}, 1, data=data)["m"]

    expected = result(frame).table("forecast")
    for units, values in (("level", frame["x0"]), ("growth", 100 * frame["x0"].pct_change())):
        path = [row("oil", {str(date): value for date, value in values.iloc[known:132].items()}, units=units)]
        pd.testing.assert_frame_equal(result(cut, assumptions=path).table("forecast"), expected)
    dearer = result(frame, scenarios={"s": {"assumptions": [row("oil", {"2010Q2": 50}, units="level")]}})
    frame.loc["2010Q2", "x0"] = 50
    changed = result(frame).table("forecast")
    np.testing.assert_allclose(
        dearer.table("scenarios", units="model").query("scenario == 's'")["q84"], changed["q84"]
    )
    np.testing.assert_allclose(
        dearer.table("scenario_effects")["mean"], changed["mean"] - expected["mean"], atol=1e-9
    )


def test_the_example_round_runs_from_the_command_line(tmp_path):
    assert main.main(["run", "--example", "forecast-round", "--out", str(tmp_path)]) == 0
    paths = (
        pd.read_csv(tmp_path / "outlook" / "scenarios.csv")
        .set_index(["variable", "date", "scenario"])
        .sort_index()
    )
    assert paths.loc[("rate", "2022Q3"), "q05"].to_numpy() == pytest.approx((1.68 + 2.33 + 2.56) / 3)
    inflation = paths.loc[("prices", "2023Q4"), "estimate"]
    assert inflation["tighter policy"] < inflation["baseline"] < inflation["same path, any cause"]
