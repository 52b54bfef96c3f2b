"""The functions of series formulas."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from wold.core.data import filters
from wold.core.data.conversion import METHODS, convert
from wold.core.data.operations import Value, binary, elementwise, lag, side_by_side, unary
from wold.core.data.periods import Frequency, Integers, Period, evident_frequency, period_argument
from wold.core.data.series import Floats, Series
from wold.core.errors import InputError, listing
from wold.core.language.tree import Call, Date, Name, Node, Number, Span, whole_number

MAX_LAG = 10_000


@dataclass(frozen=True)
class Arguments:
    """One call's arguments, read on demand as the function needs them."""

    call: Call
    name: str  # the call as text, for messages
    evaluate: Callable[[Node], Value]
    dates: Callable[[Frequency | None], tuple[Period, Period]]  # what the files cover

    def __len__(self) -> int:
        return len(self.call.arguments)

    def value(self, position: int) -> Value:
        return self.evaluate(self.call.arguments[position])

    def series(self, position: int = 0) -> Series:
        value = self.value(position)
        if not isinstance(value, Series):
            raise self.call.arguments[position].error("Expected a series here, not a number.")
        return value

    def number(self, position: int, default: float) -> float:
        value = self.value(position) if position < len(self) else default
        if isinstance(value, Series):
            raise self.call.arguments[position].error("Expected a number here, not a series.")
        return value

    def count(self, position: int, default: int = 1, least: int = 1) -> int:
        if position >= len(self):
            return default
        node = self.call.arguments[position]
        periods = whole_number(node, "the number of periods")
        if not least <= periods <= MAX_LAG:
            raise node.error(f"The number of periods must be from {least:,} to {MAX_LAG:,}.")
        return periods

    def span(self, position: int, frequency: Frequency) -> tuple[Period, Period]:
        """A date or a range of dates. In quarterly or monthly data a year stands for all its periods."""
        node = self.call.arguments[position]
        left, right = (node.left, node.right) if isinstance(node, Span) else (node, node)
        first, last = _bounds(left, frequency)[0], _bounds(right, frequency)[1]
        if last < first:
            raise node.error("The range ends before it starts.")
        return first, last


def _bounds(node: Node, frequency: Frequency) -> tuple[Period, Period]:
    if not isinstance(node, Number) or frequency.per_year == 1 or frequency.by_day:
        period = period_argument(node, frequency)
        return period, period
    first = Period(frequency, period_argument(node, Frequency.ANNUAL).ordinal * frequency.per_year)
    return first, first + (frequency.per_year - 1)


def _difference(series: Value, periods: int, name: str) -> Value:
    assert isinstance(series, Series)
    return binary("-", series, lag(series, periods), name)


def _growth(series: Series, periods: int, power: float, name: str) -> Value:
    ratio = binary("/", series, lag(series, periods), name)
    if power != 1:
        unary("log", series, name)  # compounding a change of sign would give a meaningless number
        ratio = binary("^", ratio, power, name)
    return binary("*", 100.0, binary("-", ratio, 1.0, name), name)


def _per_year(series: Series) -> int:
    if series.frequency is Frequency.UNDATED:
        raise InputError(f"{series.name} is undated. Give its file a first period, with the key 'start'.")
    return series.frequency.per_year


def _mean(call: Arguments) -> float:
    series = call.series()
    if len(call) == 1:
        if series.span is None:
            raise InputError(f"{series.name} has no values.")
        return float(np.nanmean(series.values))
    first, last = call.span(1, series.frequency)
    if first < series.start or series.end < last:
        raise InputError(f"{series.name} has no value in {first if first < series.start else last}.")
    return float(_unbroken(series, first, last, call.name).mean())


def _unbroken(series: Series, first: Period, last: Period, name: str) -> Floats:
    values = series.window(first, last)
    if (missing := np.flatnonzero(np.isnan(values))).size:
        raise InputError(f"{series.name} has no value in {first + missing[0]}, which {name} needs.")
    return values


def _index(call: Arguments) -> Value:
    series = call.series()
    base = _mean(call)
    if not base:
        raise InputError(f"{series.name} is zero in the base period.")
    first, last = call.span(1, series.frequency)
    index = binary("*", series, 100 / base, call.name)
    assert isinstance(index, Series)
    return replace(index, units=f"{first if first == last else f'{first}–{last}'} = 100")


def _moving(call: Arguments, average: bool) -> Series:
    series, periods = call.series(), call.count(1)
    totals = np.convolve(series.window(series.start + (1 - periods), series.end), np.ones(periods), "valid")
    return Series(call.name, series.start, totals / periods if average else totals, units=series.units)


def _over_span(call: Arguments, function: Callable[[Floats], Floats], least: int = 1) -> Series:
    series = call.series()
    span = series.span
    if span is None or span[1] - span[0] + 1 < least:
        raise InputError(f"{call.name} needs at least {least} observations of {series.name}.")
    result = Series(call.name, span[0], function(_unbroken(series, *span, call.name)))
    return Series(call.name, series.start, result.window(series.start, series.end), units=series.units)


def _hp_trend(call: Arguments) -> Series:
    usual = 1600 * (_per_year(call.series()) / 4) ** 4 if len(call) < 2 else 0.0
    smoothing = call.number(1, usual)
    if smoothing <= 0:
        raise InputError("The smoothing parameter must be above zero.")
    return _over_span(call, partial(filters.hp_trend, smoothing=smoothing), least=5)


def _hamilton_trend(call: Arguments) -> Series:
    per_year = _per_year(call.series()) if len(call) < 3 else 0
    horizon, lags = call.count(1, 2 * per_year), call.count(2, per_year)
    trend = partial(filters.hamilton_trend, horizon=horizon, lags=lags)
    return _over_span(call, trend, least=horizon + 2 * lags + 1)


def _cycle(call: Arguments, trend: Callable[[Arguments], Series]) -> Value:
    return binary("-", call.series(), trend(call), call.name)


def _fill(call: Arguments) -> Series:
    series = call.series()
    missing = np.isnan(series.values)
    if len(call) > 1 and isinstance(other := call.value(1), Series):
        first, (own, others) = side_by_side([series, other])
        return Series(call.name, first, np.where(np.isnan(own), others, own), series.title, series.units)
    if len(call) > 1:
        return Series(call.name, series.start, np.where(missing, call.number(1, 0.0), series.values))
    rows = np.arange(len(missing))
    latest = np.maximum.accumulate(np.where(missing, 0, rows))
    values = np.where(rows <= latest[-1], series.values[latest], np.nan)
    return Series(call.name, series.start, values, series.title, series.units)


def _splice(call: Arguments) -> Series:
    new, old = call.series(0), call.series(1)
    first, (values, earlier) = side_by_side([new, old])
    start = int(np.argmax(~np.isnan(values)))
    if not values[start] * np.sign(earlier[start]) > 0:
        raise InputError(
            f"{new.name} and {old.name} must both have a value, of the same sign, in {first + start}, "
            f"where {new.name} starts."
        )
    values[:start] = earlier[:start] * (values[start] / earlier[start])
    return Series(call.name, first, values, new.title, new.units)


def _interpolate(call: Arguments) -> Series:
    series = call.series()
    rows = np.flatnonzero(~np.isnan(series.values))
    if not rows.size:
        return series
    values = np.interp(np.arange(len(series.values)), rows, series.values[rows], np.nan, np.nan)
    return Series(call.name, series.start, values, series.title, series.units)


def _between(call: Arguments) -> Series:
    series = call.series()
    first, last = call.span(1, series.frequency)
    ordinals = series.start.ordinal + np.arange(len(series.values))
    values = np.where((ordinals >= first.ordinal) & (ordinals <= last.ordinal), series.values, np.nan)
    return Series(call.name, series.start, values, series.title, series.units)


def _convert(call: Arguments, frequency: Frequency) -> Series:
    node = call.call.arguments[1] if len(call) > 1 else Name("mean")
    if not isinstance(node, Name) or node.text not in METHODS:
        raise node.error(f"Convert by {listing(METHODS, 'or')}.")
    return replace(convert(call.series(), frequency, node.text), name=call.name)


def _covered(call: Arguments) -> tuple[Period, Period]:
    """The dates of the files, at the frequency that the call's own dates show or else the main one."""
    shown = (evident_frequency(node.text) for node in call.call.walk() if isinstance(node, Date))
    return call.dates(next(shown, None))


def _calendar(call: Arguments, rule: Callable[[Integers], Floats]) -> Series:
    first, last = _covered(call)
    return Series(call.name, first, rule(np.arange(first.ordinal, last.ordinal + 1)), calendar=rule)


def _dummy(call: Arguments) -> Series:
    frequency = _covered(call)[0].frequency
    spans = [call.span(position, frequency) for position in range(len(call))]
    return _calendar(
        call, lambda t: np.any([(t >= a.ordinal) & (t <= b.ordinal) for a, b in spans], axis=0).astype(float)
    )


def _step(call: Arguments) -> Series:
    first = call.span(0, _covered(call)[0].frequency)[0]
    return _calendar(call, lambda t: (t >= first.ordinal).astype(float))


def _trend(call: Arguments) -> Series:
    origin = _covered(call)[0]
    if len(call):
        origin = call.span(0, origin.frequency)[0]
    return _calendar(call, lambda t: (t - origin.ordinal).astype(float))


def _season(call: Arguments) -> Series:
    frequency, season = _covered(call)[0].frequency, call.count(0)
    if frequency.by_day or frequency.per_year == 1 or season > frequency.per_year:
        raise InputError(f"There is no season {season} in {frequency.value} data.")
    return _calendar(call, lambda t: (t % frequency.per_year == season - 1).astype(float))


@dataclass(frozen=True)
class Function:
    usage: str
    meaning: str
    least: int
    most: int
    compute: Callable[[Arguments], Value]


def _plain(name: str, meaning: str) -> Function:
    return Function(f"{name}(x)", meaning, 1, 1, lambda c: unary(name, c.value(0), c.name))


def _extreme(name: str, ufunc: np.ufunc, meaning: str) -> Function:
    return Function(
        f"{name}(x, y)", meaning, 2, 2, lambda c: elementwise(ufunc, c.name, c.value(0), c.value(1))
    )


_FUNCTIONS = [
    _plain("log", "Natural logarithm"),
    _plain("exp", "Exponential"),
    _plain("sqrt", "Square root"),
    _plain("abs", "Absolute value"),
    _extreme("min", np.minimum, "The smaller of two, date by date"),
    _extreme("max", np.maximum, "The larger of two, date by date"),
    Function(
        "lag(x, 1)", "The value some periods earlier", 1, 2, lambda c: lag(c.series(), c.count(1, least=0))
    ),
    Function(
        "lead(x, 1)", "The value some periods later", 1, 2, lambda c: lag(c.series(), -c.count(1, least=0))
    ),
    Function(
        "diff(x, 1)", "Change over some periods", 1, 2, lambda c: _difference(c.series(), c.count(1), c.name)
    ),
    Function(
        "dlog(x, 1)",
        "Change in the log",
        1,
        2,
        lambda c: _difference(unary("log", c.series(), c.name), c.count(1), c.name),
    ),
    Function("growth(x, 1)", "Per cent change", 1, 2, lambda c: _growth(c.series(), c.count(1), 1.0, c.name)),
    Function(
        "annualised(x)",
        "Per cent change, compounded to a yearly rate",
        1,
        1,
        lambda c: _growth(c.series(), 1, float(_per_year(c.series())), c.name),
    ),
    Function(
        "yoy(x)",
        "Per cent change on a year earlier",
        1,
        1,
        lambda c: _growth(c.series(), _per_year(c.series()), 1.0, c.name),
    ),
    Function("index(x, 2015)", "Scaled to average 100 over a date or range", 2, 2, _index),
    Function("mean(x)", "The average, over all dates or a range", 1, 2, _mean),
    Function("movavg(x, 4)", "Average of the latest periods", 2, 2, partial(_moving, average=True)),
    Function("movsum(x, 4)", "Sum of the latest periods", 2, 2, partial(_moving, average=False)),
    Function("cumsum(x)", "Running total", 1, 1, partial(_over_span, function=np.cumsum)),
    Function("hp_trend(x)", "Hodrick-Prescott trend", 1, 2, _hp_trend),
    Function("hp_cycle(x)", "Hodrick-Prescott cycle", 1, 2, partial(_cycle, trend=_hp_trend)),
    Function("hamilton_trend(x)", "Hamilton's regression trend", 1, 3, _hamilton_trend),
    Function(
        "hamilton_cycle(x)", "Hamilton's regression cycle", 1, 3, partial(_cycle, trend=_hamilton_trend)
    ),
    Function("fill(x)", "Gaps filled with the latest value, a number or another series", 1, 2, _fill),
    Function("splice(new, old)", "A series carried back by the growth of an older one", 2, 2, _splice),
    Function("interpolate(x)", "Gaps filled along straight lines", 1, 1, _interpolate),
    Function("between(x, 1990..2019)", "Only the values in a range of dates", 2, 2, _between),
    Function("dummy(2020Q2)", "1 at the dates or ranges listed, else 0", 1, 1000, _dummy),
    Function("step(2008Q4)", "1 from a date on, else 0", 1, 1, _step),
    Function("trend()", "Periods since the first date, or a given one", 0, 1, _trend),
    Function("season(1)", "1 in that quarter or month of each year", 1, 1, _season),
    *(
        Function(f"{to.value}(x, mean)", f"Converted to {to.unit}s", 1, 2, partial(_convert, frequency=to))
        for to in Frequency
        if to not in (Frequency.UNDATED, Frequency.DAILY)
    ),
]
FUNCTIONS = {function.usage.partition("(")[0]: function for function in _FUNCTIONS}
SPELLINGS = {"ln": "log", "d": "diff", "annualized": "annualised"}
