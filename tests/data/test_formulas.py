import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wold.core.data.formulas import derive
from wold.core.data.periods import Frequency, Period, parse_period, period_argument
from wold.core.data.series import Series
from wold.core.errors import InputError
from wold.core.language.parser import parse

START = parse_period("1990Q1", Frequency.QUARTERLY)
RANDOM = np.random.default_rng(1)
X = pd.Series(100 * np.exp(np.cumsum(RANDOM.normal(0.01, 0.02, 60))))
Y = pd.Series(RANDOM.uniform(1, 2, 60))
COLUMNS = {
    "x": Series("x", START, X.to_numpy(), "Output", "billions"),
    "y": Series("y", START, Y.to_numpy()),
    "signed": Series("signed", START, np.array([1.0, 2.0, -3.0, 0.0, np.nan, 2.0])),
    "m": Series("m", parse_period("1990M02", Frequency.MONTHLY), np.arange(9.0)),
}


def computed(formula, columns=COLUMNS, **others):
    derived, problems = derive(columns, {"z": formula, **others})
    assert not problems
    return derived["z"]


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("100*log(x)", 100 * np.log(X)),
        ("x(-2) - lag(y) + x(+1)", X.shift(2) - Y.shift() + X.shift(-1)),
        ("diff(x, 4)", X.diff(4)),
        ("dlog(x)", np.log(X).diff()),
        ("growth(x)", 100 * X.pct_change()),
        ("annualised(x)", 100 * ((X / X.shift()) ** 4 - 1)),
        ("yoy(x)", 100 * X.pct_change(4)),
        ("index(x, 1991)", 100 * X / X[4:8].mean()),
        ("index(x, 1990Q2)", 100 * X / X[1]),
        ("movavg(x, 3)", X.rolling(3).mean()),
        ("cumsum(y) - mean(y)", Y.cumsum() - Y.mean()),
        ("max(y, 1.5)", Y.clip(lower=1.5)),
        ("dummy(1990Q2, 1991Q1..1991Q2)", X.index.isin([1, 4, 5])),
        ("step(1992)*trend()", (X.index >= 8) * X.index),
        ("season(2)", X.index % 4 == 1),
        ("signed >= 2", [0, 1, 0, 0, np.nan, 1]),
        ("signed > 1", [0, 1, 0, 0, np.nan, 1]),
        ("fill(signed)", [1, 2, -3, 0, 0, 2]),
        ("interpolate(signed)", [1, 2, -3, 0, 1, 2]),
        ("between(signed, 1990Q2..1990Q3)", [np.nan, 2, -3, np.nan, np.nan, np.nan]),
        ("quarterly(m)", [np.nan, 3, 6, np.nan]),
        ("quarterly(m, sum)", [np.nan, 9, 18, np.nan]),
        ("quarterly(m, last)", [np.nan, 4, 7, np.nan]),
    ],
)
def test_values(formula, expected):
    result = computed(formula)
    assert result.start == START
    np.testing.assert_allclose(result.values, np.asarray(expected, float), rtol=1e-11)


def test_cycles_agree_with_statsmodels():
    import statsmodels.api as sm

    np.testing.assert_allclose(computed("hp_cycle(x)").values, sm.tsa.filters.hpfilter(X, 1600)[0], atol=1e-8)
    past = sm.add_constant(pd.concat([X.shift(8 + k) for k in range(4)], axis=1).to_numpy())
    residuals = sm.OLS(X.to_numpy(), past, missing="drop").fit().resid
    np.testing.assert_allclose(computed("hamilton_cycle(x)").values[11:], residuals, atol=1e-9)


def test_formulas_use_one_another_in_any_order_and_may_replace_a_column():
    np.testing.assert_allclose(computed("diff(x)", x="100*log(x)").values, 100 * np.log(X).diff())


def test_dummies_are_known_beyond_the_data():
    assert computed("2*lag(step(2000Q1))").window(START + 100, START + 101).tolist() == [2, 2]


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("log(signed)", "1990Q3, where signed is -3"),
        ("x/signed", "1990Q4, where signed is 0"),
        ("hp_cycle(signed)", "signed has no value in 1991Q1"),
        ("x + m", "quarterly(m, mean)"),
        ("monthly(x)", "lower frequency"),
        ("lgo(x)", "Did you mean 'log'"),
        ("signd(-1)", "Did you mean 'signed'"),
        ("z + 1", "uses itself"),
        ("other", "circle"),
        ("z = x", "right-hand side"),
        ("index(x, 1970)", "no value in 1970Q1"),
        ("lag(x, 1e9)", "from 0 to 10,000"),
        ("diff()", "diff(x, 1)"),
    ],
)
def test_mistakes_are_named(formula, words):
    assert words in str(derive(COLUMNS, {"z": formula, "other": "z"})[1]["z"])


@pytest.mark.parametrize(
    "formula",
    [
        "x/1000",
        "100*log(x)",
        "log(x/100)*100 + 3",
        "-diff(x)",
        "400*diff(log(x))",
        "100*(log(x) - log(x(-4)))",
        "100*log(x/x(-1))",
        "diff(dlog(x))",
        "growth(x)",
        "annualised(x)",
        "yoy(x)",
        "100*(x - x(-1))/x(-1)",
        "100*diff(x)/lag(x)",
        "100*(exp(4*dlog(x)) - 1)",
        "4*diff(level)",
    ],
)
def test_paths_return_to_the_units_of_the_source(formula):
    derived = computed(formula, level="100*log(x)")
    assert derived.transformation.source is COLUMNS["x"]
    paths = np.repeat(derived.values[40:, None], 3, axis=1)
    restored = derived.transformation.restore(paths, START + 40)
    np.testing.assert_allclose(restored, np.repeat(X.to_numpy()[40:, None], 3, axis=1), rtol=1e-10)


def test_the_source_may_be_an_expression():
    form = computed("100*(log(x/y) - lag(log(x/y)))").transformation
    assert (form.source.name, form.scale, form.log, form.lag) == ("x/y", 100, True, 1)


@pytest.mark.parametrize("formula", ["x", "x(-1)", "x(1) - x", "x + y", "x^2", "x + x(-1)", "hp_cycle(x)"])
def test_other_formulas_are_not_undone(formula):
    assert computed(formula).transformation is None


def test_derived_series_keep_the_title_and_get_units():
    assert (computed("yoy(x)").title, computed("yoy(x)").units) == ("Output", "% change on a year earlier")
    assert computed("400*dlog(x)").units == "% change on the previous quarter, annualised"


@given(st.sampled_from(Frequency), st.integers(-3000, 9000), st.integers(0, 6))
def test_every_period_reads_back(frequency, ordinal, weekday):
    period = Period(frequency, ordinal if frequency.by_day else abs(ordinal), weekday)
    assert parse_period(str(period), frequency) == period
    assert period.position < (period + 1).position


def test_values_on_every_third_month_are_taken_as_they_are_but_never_averaged():
    columns = {"q": Series("q", COLUMNS["m"].start + 1, np.array([1, np.nan, np.nan, 2, np.nan, np.nan, 3]))}
    assert computed("quarterly(q, last)", columns).values.tolist() == [1, 2, 3]
    assert "'last'" in str(derive(columns, {"z": "quarterly(q, mean)"})[1]["z"])


def test_empty_weekends_do_not_make_a_month_incomplete():
    days = pd.date_range("2020-06-01", "2020-08-20")
    daily = pd.Series(np.arange(len(days), dtype=float), days).where(days.day_of_week < 5)
    columns = {"r": Series("r", parse_period("2020-06-01", Frequency.DAILY), daily.to_numpy())}
    np.testing.assert_allclose(
        computed("monthly(r)", columns).values, [*daily.resample("MS").mean()[:2], np.nan]
    )


def test_daily_data_convert_over_holidays_but_not_over_long_gaps_or_ragged_ends():
    days = pd.bdate_range("2020-01-02", "2020-05-28")
    daily = pd.Series(np.arange(len(days), dtype=float), days)
    daily["2020-02-17"] = daily["2020-04-06":"2020-04-20"] = np.nan
    columns = {"r": Series("r", parse_period("2020-01-02", Frequency.WEEKDAILY), daily.to_numpy())}
    for method in ("mean", "sum", "last", "first"):
        expected = [*daily.resample("MS").agg(method)[:3], np.nan, np.nan]
        np.testing.assert_allclose(computed(f"monthly(r, {method})", columns).values, expected)


def test_a_date_that_looks_like_a_subtraction():
    for text in ("1955-03", "1955/3", "1955-3-31"):
        assert str(period_argument(parse(text), Frequency.MONTHLY)) == "1955M03"
    with pytest.raises(InputError, match="like 1990Q1"):  # March, or the third quarter?
        period_argument(parse("1955-03"), Frequency.QUARTERLY)
    with pytest.raises(InputError, match="like 1990M01"):
        period_argument(parse("1955-13"), Frequency.MONTHLY)
