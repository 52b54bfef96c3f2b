"""Conditional forecasts against direct Gaussian conditioning. The simulated sample ends in 2009Q4."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.forecasts.plain import (
    assert_gaussian,
    conditioned,
    one_draw,
    picks,
    projection,
    row,
    scenario,
    stacked,
)
from tests.studies import estimate, simulated
from wold.core.dynamics.scenarios.overtaken import without_overtaken
from wold.core.dynamics.scenarios.settings import ForecastSettings
from wold.core.errors import InputError
from wold.core.settings import load
from wold.core.study.outputs import projections
from wold.core.study.outputs.projections import outlook_of

DATES = [str(date) for date in pd.period_range("2010Q1", periods=6, freq="Q")]


def ragged(**published):
    frame = simulated()
    for name, values in published.items():
        frame.loc[frame.index[120 : 120 + len(values)], name] = values
    return frame


@given(
    cells=st.dictionaries(st.tuples(st.integers(0, 5), st.integers(0, 2)), st.floats(-3, 6), min_size=1),
    lags=st.integers(1, 4),
)
def test_any_pattern_of_conditions_is_imposed_jointly(cells, lags):
    rows = [row("abc"[i], {DATES[t]: value}) for (t, i), value in cells.items()]
    fit = replace(estimate(simulated(), lags=lags, draws=4, forecast=scenario(*rows)).fit, reduced=None)
    paths, densities = projection(fit, "s").paths, []
    for draw in range(4):
        mean, loadings = stacked(fit.model, draw, 6)
        mean, _, density = conditioned(mean, loadings @ loadings.T, picks(3, 6, *cells), list(cells.values()))
        np.testing.assert_allclose(paths.expected[..., draw].ravel(), mean, atol=1e-7)
        densities.append(density)
    np.testing.assert_allclose(paths.log_density, densities, atol=1e-6)


def test_paths_have_the_conditional_covariance_with_scaled_and_surplus_shocks():
    forecast = scenario(row("a", {"2010Q2": 4, "2011Q1": 1}), row("c", {"2010": 2.5}))
    fit = estimate(simulated(exogenous=1), exogenous=["x0"], draws=4, forecast=forecast).fit
    impact = np.tile(np.random.default_rng(1).normal(size=(3, 5)), (20_000, 1, 1))
    fit = one_draw(
        fit,
        20_000,
        impact=impact,
        shock_scale=lambda first, count: np.outer(3 / np.arange(1, count + 1), np.ones(20_000)),
    )
    mean, loadings = stacked(fit.model, 0, 6)
    rows = np.vstack([picks(3, 6, (1, 0), (4, 0)), picks(3, 6, *((t, 2) for t in range(4))).mean(axis=0)])
    assert_gaussian(projection(fit).paths.values, mean, loadings @ loadings.T)
    assert_gaussian(
        projection(fit, "s").paths.values, *conditioned(mean, loadings @ loadings.T, rows, [4, 1, 2.5])[:2]
    )


def test_an_uncertain_assumption_has_the_stated_distribution():
    forecast = scenario(row("a", {"2010Q2": 4, "2010Q3": 3}, uncertainty=0.5), row("b", {"2010Q4": 1}))
    fit = one_draw(estimate(simulated(), draws=4, forecast=forecast).fit, 20_000)
    mean, loadings = stacked(fit.model, 0, 6)
    covariance, rows, noise = (
        loadings @ loadings.T,
        picks(3, 6, (1, 0), (2, 0), (3, 1)),
        np.diag([0.25, 0.25, 0]),
    )
    centre, exact, _ = conditioned(mean, covariance, rows, [4, 3, 1])
    gain = covariance @ rows.T @ np.linalg.inv(rows @ covariance @ rows.T)
    paths = projection(fit, "s").paths
    assert_gaussian(paths.values, centre, exact + gain @ noise @ gain.T)
    assert paths.values[1, 0].std() == pytest.approx(0.5, rel=0.03)
    inner, gap = rows @ covariance @ rows.T + noise, [4, 3, 1] - rows @ mean
    assert paths.log_density[0] == pytest.approx(
        -0.5 * (gap @ np.linalg.solve(inner, gap) + np.linalg.slogdet(inner)[1])
    )


def test_a_structural_scenario_moves_only_its_shocks():
    """Antolín-Díaz, Petrella and Rubio-Ramírez: the other shocks are conditioned to stay N(0, 1)."""
    forecast = scenario(row("c", {"2010Q1..2010Q3": 4}), shocks=["b", "c"])
    result = estimate(simulated(), draws=200, forecast=forecast)
    assert np.ptp(projection(result.fit, "s").weights.values) == 0
    fit = one_draw(result.fit, 20_000)
    mean, loadings = stacked(fit.model, 0, 6)
    rows, others = picks(3, 6, (0, 2), (1, 2), (2, 2)), np.eye(18)[::3]
    system = np.vstack([rows @ loadings, others])
    inverse = np.linalg.pinv(system)
    shocks = inverse @ np.append(4 - rows @ mean, np.zeros(6))
    covariance = inverse @ np.diag([0.0] * 3 + [1.0] * 6) @ inverse.T + np.eye(18) - inverse @ system
    paths = projection(fit, "s").paths
    np.testing.assert_allclose(paths.pushes[..., 0].ravel(), shocks, atol=1e-10)
    assert_gaussian(paths.values, mean + loadings @ shocks, loadings @ covariance @ loadings.T)


def test_modesty_is_leeper_and_zhas_statistic():
    result = estimate(
        simulated(), kind="var", draws=0, forecast=scenario(row("c", {"2010Q1..2010Q4": 9}), shocks=["c"])
    )
    mean, loadings = stacked(result.fit.model, 0, 6)
    rows, policy = picks(3, 6, *((t, 2) for t in range(4))), loadings[:, 2::3]
    shocks = np.linalg.pinv(rows @ policy) @ (9 - rows @ mean)
    spread = np.linalg.norm(policy, axis=1)
    expected = (policy @ shocks / np.where(spread, spread, 1)).reshape(6, 3).T
    np.testing.assert_allclose(result.table("modesty_paths")["estimate"], expected.ravel(), atol=1e-9)
    (found,) = result.table("modesty").itertuples()
    assert found.modesty == pytest.approx(expected.flat[np.abs(expected).argmax()])
    assert (found.verdict, found.largest_shock) == ("not modest", pytest.approx(np.abs(shocks).max()))
    np.testing.assert_allclose(
        result.table("scenario_effects")["estimate"], (policy @ shocks).reshape(6, 3).T.ravel(), atol=1e-9
    )
    np.testing.assert_allclose(
        result.table("scenario_shocks").query("shock == 'c'")["estimate"], shocks, atol=1e-9
    )


def test_the_ragged_edge_agrees_with_brute_force_weighting():
    """Unconditional paths that happen to come close to the published values, with no formula for a density."""
    frame = ragged(a=[5.0]).iloc[95:]
    keys = {"variables": ["a", "b"], "lags": 1, "prior": "flat", "forecast": {"periods": 3}}
    free = projection(estimate(frame.iloc[:25], draws=1_500_000, **keys).fit).paths.values
    kept = free[..., np.abs(free[0, 0] - 5) < 0.15]
    result = estimate(frame, draws=100_000, **keys)
    table, count = result.table("forecast"), kept.shape[2]
    assert count > 4000
    assert "a to 2010Q1" in result.summary["notes"][-1]
    assert (table.iloc[0, 2:].to_numpy(float) == pytest.approx(5.0)) and table["date"][0] == "2010Q1"
    for column, level in (("q16", 0.16), ("q50", 0.5), ("q84", 0.84)):
        gaps = (table[column].to_numpy().reshape(2, 3).T - np.quantile(kept, level, axis=2)) / kept.std(
            axis=2
        )
        assert np.abs(gaps.ravel()[1:]).max() < 6 / np.sqrt(count)


def test_the_ragged_edge_weights_each_draw_by_its_predictive_density():
    fit = estimate(ragged(a=[3.0, 2.5], c=[1.0]), draws=100).fit
    found, densities = projection(fit), []
    for draw in range(100):
        mean, loadings = stacked(fit.model, draw, 2)
        densities.append(
            conditioned(mean, loadings @ loadings.T, picks(3, 2, (0, 0), (1, 0), (0, 2)), [3, 2.5, 1])[2]
        )
    np.testing.assert_allclose(found.weights.values, np.exp(densities - np.max(densities)), rtol=1e-8)


@pytest.mark.parametrize("keys", [{}, {"shocks": ["c"]}])
def test_a_scenario_keeps_the_published_values(keys):
    fit = estimate(ragged(c=[1.0], b=[2.0]), draws=50, forecast=scenario(row("c", {"2010Q2": 4}), **keys)).fit
    paths = projection(fit, "s").paths
    np.testing.assert_allclose(paths.expected[[0, 0, 1], [2, 1, 2]].T, [[1, 2, 4]] * paths.expected.shape[2])
    mean, loadings = stacked(fit.model, 0, 6)
    joint = conditioned(mean, loadings @ loadings.T, picks(3, 6, (0, 2), (0, 1), (1, 2)), [1, 2, 4])[0]
    if keys:
        assert np.abs(np.delete(paths.pushes.reshape(18, -1), 5, axis=0)).max() < 1e-10
        np.testing.assert_array_equal(paths.log_density, projection(fit).paths.log_density)
    else:
        np.testing.assert_allclose(paths.expected[..., 0].ravel(), joint)


@pytest.mark.parametrize("shocks", [[], ["c"]])
def test_a_scenario_replaces_the_baselines_assumptions_date_by_date(shocks):
    market = {"assumptions": [row("c", {"2010Q1..2010Q3": 2})]}
    fit = estimate(
        simulated(), draws=50, forecast=scenario(row("c", {"2010Q2": 3}), shocks=shocks) | market
    ).fit
    paths, (mean, loadings) = projection(fit, "s").paths, stacked(fit.model, 0, 6)
    rows = picks(3, 6, (0, 2), (1, 2), (2, 2))
    baseline, _, baseline_density = conditioned(mean, loadings @ loadings.T, rows, [2, 2, 2])
    movers = loadings[:, 2::3] if shocks else loadings
    pushes = np.linalg.pinv(rows @ movers) @ [0, 1, 0]
    np.testing.assert_allclose(paths.values[:3, 2, 0], [2, 3, 2])
    np.testing.assert_allclose(paths.expected_baseline[..., 0].ravel(), baseline)
    np.testing.assert_allclose(paths.expected[..., 0].ravel(), baseline + movers @ pushes)
    np.testing.assert_allclose(paths.pushes[:, 2 * len(shocks) :, 0].ravel(), pushes, atol=1e-10)
    density = conditioned(mean, loadings @ loadings.T, rows, [2, 3, 2])[2]
    assert paths.log_density[0] == pytest.approx(baseline_density if shocks else density)


def test_uneven_weights_never_collapse_the_bands():
    surprising = estimate(ragged(a=[11.0]), draws=1000)
    found = projection(surprising.fit)
    assert found.relearnt and found.weights.effective >= 250 and not found.notes
    absurd = estimate(ragged(a=[60.0, -60.0]), kind="var", draws=1000)
    table = absurd.table("forecast").query("variable == 'b'")
    assert projection(absurd.fit).weights.effective >= 200
    assert "Approximate" in absurd.shape("forecast", {}).note
    assert (table["q84"] - table["q16"] > 1).all()


def test_means_are_withheld_when_some_draws_need_enormous_shocks():
    restrictions = {"shocks": ["p"], "restrictions": ["response(c, p, 0) > 0"]}
    result = estimate(
        simulated(), forecast=scenario(row("c", {"2010Q1..2010Q2": 4}), shocks=["p"]), **restrictions
    )
    table = result.table("scenarios").set_index("scenario")
    assert table.loc["s", "mean"].isna().all() and table.loc["baseline", "mean"].notna().all()
    assert table["q95"].notna().all() and "must be enormous" in result.shape("scenarios", {}).note


def test_results_do_not_depend_on_threads():
    keys = {"draws": 1500, "forecast": scenario(row("b", {"2010Q3": 4}, uncertainty=0.2))}
    one, two = (estimate(ragged(a=[3.0]), threads=threads, **keys).table("scenarios") for threads in (1, 2))
    pd.testing.assert_frame_equal(one, two, check_exact=True)


def test_shocks_that_cannot_deliver_are_named():
    result = estimate(simulated(), draws=50, forecast=scenario(row("a", {"2010Q1": 3}), shocks=["c"]))
    with pytest.raises(InputError, match="The c shock cannot deliver a in 2010Q1") as caught:
        result.table("scenarios")
    assert caught.value.place == ("forecast", "scenarios", "s", "assumptions", 0, "values", "2010Q1")
    too_many = scenario(row("b", {"2010Q1": 3}), row("c", {"2010Q1": 3}), shocks=["a"])
    with pytest.raises(InputError, match="The a shock cannot deliver c in 2010Q1"):
        estimate(simulated(), draws=50, forecast=too_many).table("scenarios")


@pytest.mark.parametrize(
    ("forecast", "message"),
    [
        (scenario(row("aa", {"2010Q2": 1})), "Did you mean 'a'"),
        (scenario(row("a", {"2009Q4": 1})), "2009Q4 is in the sample; the forecast starts in 2010Q1"),
        (scenario(row("a", {"2010Q1": 1e200})), "beyond the limit"),
        (scenario(row("a", {"2009": 1})), "2009 is in the sample"),
        (scenario(row("a", {"2011Q3": 1})), "not over by 2011Q2"),
        (scenario(row("a", {"2011": 1})), "not over by 2011Q2"),
        (scenario(row("a", {"2010M03": 1})), "not a date for quarterly data"),
        (scenario(row("a", {"2010Q3..2010Q2": 1})), "before it starts"),
        (scenario(row("c", {"2010Q1": 2})), "already settled by the published value of c in 2010Q1"),
        (
            scenario(row("a", {"2010Q1..2010Q4": 1, "2010": 2})),
            "a in 2010 is already settled by the assumption for a in 2010Q1",
        ),
        (scenario(row("a", {"2010Q2": 1}), shocks=["policy"]), "no shock 'policy'"),
        ({"scenarios": {"Baseline": {}}}, "a name other than"),
        ({"events": [{"variable": "a"}]}, "above, or below"),
        ({"events": [{"variable": "a", "above": 3, "below": 1}]}, "Nothing is both"),
    ],
)
def test_mistakes_are_named_before_anything_is_drawn(forecast, message):
    with pytest.raises(InputError, match=message) as caught:
        estimate(ragged(c=[1.0]), forecast=forecast)
    assert caught.value.place[:3] == ("models", "m", "forecast")


def test_conditions_that_repeat_others_change_nothing():
    once, twice = (
        estimate(simulated(), draws=100, forecast=scenario(row("a", {"2010Q1..2010Q4": 2, **extra}))).table(
            "scenarios"
        )
        for extra in ({}, {"2010": 2})
    )
    pd.testing.assert_frame_equal(once, twice)


def test_what_the_data_have_overtaken_can_be_dropped():
    rows = [row("c", {"2009Q3..2010Q3": 2}), row("a", {"2009Q4": 1, "2009..2010": 3}), row("b", {"soon": 1})]
    events = [{"variable": "a", "above": 0, "dates": dates} for dates in ("2009", "2009Q1..2010Q2", "")]
    outlook = outlook_of(estimate(ragged(c=[1.0]), draws=4).fit)
    old = load(ForecastSettings, scenario(*rows) | {"events": events})
    new = without_overtaken(replace(outlook, settings=old))
    assert [each.values for each in new.scenarios["s"].assumptions] == [
        {"2010Q2": 2, "2010Q3": 2},
        {"2010..2010": 3},
        {"soon": 1},
    ]
    assert [event.dates for event in new.events] == ["2010Q1..2010Q2", ""]


def test_conditions_that_would_take_too_long_are_refused():
    forecast = scenario(*(row(name, {"2010Q1..2109Q4": 1}) for name in "ab"), periods=400)
    with pytest.raises(
        InputError, match=r"800 published and assumed values in 3,000 draws .* the limit is 1,9"
    ):
        estimate(simulated(), draws=3000, forecast=forecast).table("scenarios")


@pytest.mark.parametrize(
    ("forecast", "message"),
    [
        ({"periods": 401}, "400"),
        ({"scenarios": {f"s{at}": {} for at in range(101)}}, "the limit is 100"),
        (scenario(*(row(name, {"2010Q1..2109Q4": 1}) for name in "abc"), periods=400), "the limit is 1,000"),
        ({"events": [{"variable": "a", "above": 0}] * 1001}, "1,?000"),
        ({"assumptions": [{"variable": "a"}] * 1001}, "1,?000"),
    ],
)
def test_sizes_past_the_limits_are_refused(forecast, message):
    with pytest.raises(InputError, match=message):
        estimate(simulated(), forecast=forecast)


def test_a_scenario_too_large_to_hold_is_refused_before_its_baseline_is_drawn(monkeypatch):
    result = estimate(simulated(), draws=120_000, lags=1, forecast=scenario(periods=400))
    monkeypatch.setattr(projections, "project", None)
    with pytest.raises(InputError, match="111,848 draws in its limit of 4 GB"):
        result.table("scenario_effects")
