"""Units, years and events against pandas, path by path. The sample ends in 2009Q2."""

import numpy as np
import pandas as pd
import pytest

from tests.forecasts.plain import one_draw, projection, row, scenario
from wold.core import run
from wold.core.errors import InputError

RANDOM = np.random.default_rng(3)
DATA = pd.DataFrame(
    {"p": 50 * np.exp(np.cumsum(RANDOM.normal(0.008, 0.01, 118))), "r": RANDOM.normal(size=118)},
    pd.period_range("1980Q1", periods=118, freq="Q"),
)
# Each formula, and how to undo it given the path's own earlier levels.
FORMULAS = {
    "p": lambda y, levels: y,
    "log(p)": lambda y, levels: np.exp(y),
    "100*log(p)": lambda y, levels: np.exp(y / 100),
    "400*diff(log(p))": lambda y, levels: levels[-1] * np.exp(y / 400),
    "diff(p)": lambda y, levels: levels[-1] + y,
    "100*(p/p(-4) - 1)": lambda y, levels: levels[-4] * (1 + y / 100),
}
UNITS = {
    "level": lambda x, year: x,
    "growth": lambda x, year: 100 * (x / x.shift() - 1),
    "annualised": lambda x, year: 100 * ((x / x.shift()) ** year - 1),
    "year_on_year": lambda x, year: 100 * (x / x.shift(year) - 1),
    "change": lambda x, year: x.diff(),
    "change_on_year": lambda x, year: x.diff(year),
}


def fitted(formula, forecast=None, data=DATA):
    model = {"variables": ["y", "r"], "lags": 2, "draws": 101, "prior": "flat", "forecast": forecast or {}}
    return run({"series": {"y": formula}, "models": {"m": model}}, 1, data=data)["m"]


def levels(result, formula, name="baseline"):
    """[date, path], history included."""
    paths = projection(result.fit, name).paths.values[:, 0]
    known = [np.full(paths.shape[1], value) for value in DATA["p"]]
    for y in paths:
        known.append(FORMULAS[formula](y, known))
    return pd.DataFrame(known, pd.period_range("1980Q1", periods=len(known), freq="Q"))


def yearly(frame, end):
    groups = frame.groupby(frame.index.asfreq(f"Y-{end}"))
    return groups.mean()[groups.size() == 4]


@pytest.mark.parametrize("formula", FORMULAS)
def test_each_path_is_joined_to_history_and_transformed_before_quantiles(formula):
    result = fitted(formula)
    paths = levels(result, formula)
    years = {"year": yearly(paths, "DEC"), "fiscal_year": yearly(paths, "MAR")}
    dates = {"year": ["2009", "2010", "2011"], "fiscal_year": ["2009/10", "2010/11", "2011/12"]}
    for units, transform in UNITS.items():
        for by in ("period", *years):
            bands = result.shape("forecast", {"variable": "y", "units": units, "by": by})
            table, expected = (
                bands.frame(),
                transform(paths, 4) if by == "period" else transform(years[by], 1),
            )
            past, future = expected.iloc[: -len(table)], expected.iloc[-len(table) :]
            assert list(table["date"]) == dates.get(by, [str(date) for date in paths.index[-12:]])
            np.testing.assert_allclose(table["mean"], future.mean(axis=1))
            np.testing.assert_allclose(table["q95"], np.quantile(future, 0.95, axis=1, method="inverted_cdf"))
            np.testing.assert_allclose(bands.observed.values[0], past[0].iloc[-len(bands.observed.x) :])


@pytest.mark.parametrize(
    ("formula", "units", "value"),
    [
        *((f, u, 3.0) for f in list(FORMULAS)[:5] for u in ("growth", "annualised", "year_on_year")),
        *((f, "level", 140.0) for f in list(FORMULAS)[:5]),
        ("diff(p)", "change_on_year", 4.0),
        ("100*(p/p(-4) - 1)", "year_on_year", 3.0),
    ],
)
def test_assumptions_hold_on_every_path_in_their_own_units(formula, units, value):
    result = fitted(formula, scenario(row("y", {"2009Q4": value, "2010Q4": value}, units=units)))
    found = UNITS[units](levels(result, formula, "s"), 4)
    np.testing.assert_allclose(found.loc[["2009Q4", "2010Q4"]], value, rtol=1e-6)
    assert found.loc["2010Q2"].std() > 0.1


def test_a_yearly_assumption_counts_the_periods_already_published():
    result = fitted(
        "diff(p)",
        scenario(row("y", {"2009": 135}, units="level"), row("y", {"2010/11": 2}, units="growth"), periods=8),
    )
    paths = levels(result, "diff(p)", "s")
    np.testing.assert_allclose(yearly(paths, "DEC").loc["2009"], 135)
    np.testing.assert_allclose(100 * yearly(paths, "MAR").pct_change().iloc[-1], 2)


@pytest.mark.parametrize("formula", ["100*log(p)", "400*diff(log(p))"])
def test_annual_averages_of_a_variable_in_logs_hold_exactly(formula):
    forecast = scenario(row("y", {"2011": 5}, units="growth"), row("r", {"2010Q2": 1}), periods=12)
    result = fitted(formula, forecast | {"assumptions": [row("y", {"2009..2010": 1}, units="growth")]})
    growth = 100 * yearly(levels(result, formula, "s"), "DEC").pct_change()
    np.testing.assert_allclose(growth.loc["2009":].T, [[1, 1, 5]] * growth.shape[1], rtol=1e-7)


def test_an_annual_growth_assumption_agrees_with_keeping_the_paths_that_meet_it():
    forecast = scenario(row("y", {"2010": 1.5}, units="growth"))
    fit = one_draw(fitted("100*log(p)", forecast).fit, 300_000)
    free = projection(fit).paths.values
    level = np.exp(free[:, 0] / 100)
    growth = 100 * (level[2:].sum(axis=0) / (DATA["p"].iloc[-2:].sum() + level[:2].sum(axis=0)) - 1)
    kept = free[..., np.abs(growth - 1.5) < 0.05].reshape(12, -1)
    found = projection(one_draw(fit, 20_000), "s").paths.values.reshape(12, -1)
    assert kept.shape[1] > 3000
    assert (
        np.abs(found.mean(axis=1) - kept.mean(axis=1)) < 4.5 * kept.std(axis=1) / np.sqrt(kept.shape[1])
    ).all()
    np.testing.assert_allclose(found.std(axis=1), kept.std(axis=1), rtol=0.05)


def test_uncertainty_is_in_the_assumptions_units():
    forecast = scenario(row("y", {"2010Q4": 3}, units="annualised", uncertainty=0.5), evidence=False)
    found = UNITS["annualised"](levels(fitted("log(p)", forecast), "log(p)", "s"), 4).loc["2010Q4"]
    assert (found.mean(), found.std()) == (pytest.approx(3, abs=0.15), pytest.approx(0.5, abs=0.1))


@pytest.mark.parametrize(
    ("assumption", "message"),
    [
        (row("y", {"2010Q1": -1}, units="level"), "cannot be -1 in 2010Q1"),
        (row("y", {"2010Q1": 2}, units="change"), "not linear"),
        (row("r", {"2010Q1": 2}, units="growth"), "r is not always positive"),
        (row("y", {"2010/12": 2}), "Write it like 2010/11"),
    ],
)
def test_assumptions_that_mean_nothing_are_refused(assumption, message):
    with pytest.raises(InputError, match=message):
        fitted("100*log(p)", scenario(assumption))


def test_headline_units_suit_each_variable_and_are_stated():
    result = fitted("100*log(p)")
    assert list(result.table("forecast_headline")["units"].unique()) == ["% year on year", ""]
    assert set(result.table("forecast", units="growth")["variable"]) == {"y"}
    assert "do not apply to r" in result.shape("forecast", {"units": "growth"}).note
    chosen = fitted("100*log(p)", {"headline": {"y": "annualised"}}).table("forecast_headline", variable="y")
    pd.testing.assert_frame_equal(chosen, result.table("forecast", variable="y", units="annualised"))


def test_fiscal_years_start_in_any_month_that_starts_a_period():
    monthly = DATA.set_axis(pd.period_range("2000-01", periods=118, freq="M"))
    result = fitted("p", {"fiscal_year_start": "February", "periods": 16}, monthly)
    table, paths = (
        result.table("forecast", variable="y", by="fiscal_year"),
        projection(result.fit).paths.values,
    )
    assert list(table["date"]) == ["2009/10", "2010/11"]
    assert str(result.shape("forecast", {"by": "fiscal_year"}).x.keys[0] + -1) == "2008/09"
    assert table["mean"][0] == pytest.approx(
        (DATA["p"].iloc[-9:].sum() + paths[:3, 0].mean(axis=1).sum()) / 12
    )
    with pytest.raises(InputError, match="would split a quarter"):
        fitted("p", {"fiscal_year_start": "February"}).table("forecast", by="fiscal_year")


def test_events_are_weighted_shares_of_paths():
    events = [
        {"variable": "y", "units": "year_on_year", "above": 3, "dates": "2010Q2"},
        {"variable": "y", "units": "growth", "below": 0, "dates": "2010Q1..2010Q4", "when": "any"},
        {
            "variable": "y",
            "units": "growth",
            "above": 0,
            "below": 2,
            "dates": "2010Q1..2010Q2",
            "when": "all",
        },
        {"variable": "y", "units": "growth", "above": 3, "dates": "2010"},
        {"variable": "r", "above": 2, "dates": "2009Q4"},
    ]
    result = fitted("100*log(p)", scenario(row("r", {"2009Q4": 2})) | {"events": events})
    for name in ("baseline", "s"):
        found, paths = projection(result.fit, name), levels(result, "100*log(p)", name)
        growth = UNITS["growth"](paths, 4).loc["2010Q1":"2010Q4"]
        happens = [
            UNITS["year_on_year"](paths, 4).loc["2010Q2"] > 3,
            (growth < 0).any(),
            ((growth > 0) & (growth < 2)).iloc[:2].all(),
            yearly(paths, "DEC").pct_change().loc["2010"] > 0.03,
            found.paths.values[1, 1] > 2,
        ]
        expected = np.average(happens, axis=1, weights=found.weights.values)
        np.testing.assert_allclose(result.table("events").query("scenario == @name")["probability"], expected)


def test_the_growth_of_a_series_in_logs_is_not_called_the_growth_of_its_log():
    stated = {"variable": "log_p", "units": "year_on_year"}
    forecast = {"events": [stated | {"above": 2}], "assumptions": [stated | {"values": {"2009Q3": 3}}]}
    model = {"variables": ["log_p", "rate"], "draws": 50, "forecast": forecast}
    result = run({"series": {"log_p": "100*log(p)", "rate": "2*r"}, "models": {"m": model}}, 1, data=DATA)[
        "m"
    ]
    assert result.shape("forecast_headline", {}).panels[0].labels == ("p", "rate")
    assert result.shape("forecast", {}).panels[0].labels == ("log_p", "rate")
    assert result.table("forecast_headline")["variable"][0] == "log_p"
    assert result.table("events")["event"][0] == "p (% year on year) above 2"
    assert result.description.assumptions[-1].text.startswith("p, year on year")
