"""Where an axis is labelled, and how."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from wold.core.data.periods import Frequency, Period
from wold.core.results.axes import Axis

Ticks = list[tuple[float, str]]
Ticker = Callable[[float, float, int], Ticks]
"""Gives the ticks from a low to a high value, at most about a number of them."""


def number(value: float, digits: int = 4) -> str:
    """A value for reading, with a true minus sign."""
    if math.isnan(value):
        return ""
    text = f"{value:,.0f}" if 10**digits <= abs(value) < 1e12 else f"{value + 0.0:.{digits}g}"
    return text.replace("-", "−")


def numbers(low: float, high: float, most: int) -> Ticks:
    values, step = _round_values(low, high, most)
    decimals = max(0, -math.floor(math.log10(step)))
    extreme = decimals > 5 or max(abs(low), abs(high)) >= 1e8
    return [(v, number(v, 8) if extreme else f"{v + 0.0:,.{decimals}f}".replace("-", "−")) for v in values]


def percentages(low: float, high: float, most: int) -> Ticks:
    return [(value / 100, f"{text}%") for value, text in numbers(100 * low, 100 * high, most)]


def whole_numbers(low: float, high: float, most: int) -> Ticks:
    return [(value, f"{value + 0.0:.0f}") for value in _round_values(low, high, most, 1.0)[0]]


def labelled(labels: Sequence[str]) -> Ticker:
    """Labels at positions 0, 1, 2…"""

    def ticks(low: float, high: float, most: int) -> Ticks:
        return [(float(at), text) for at, text in enumerate(labels)][
            :: math.ceil(len(labels) / max(2 * most, 1))
        ]

    return ticks


def dates(frequency: Frequency) -> Ticker:
    def ticks(low: float, high: float, most: int) -> Ticks:
        if high - low >= 2 or frequency.per_year == 1:
            return whole_numbers(low, high, most)
        unit = Frequency.MONTHLY if frequency.by_day else frequency
        inside = range(math.ceil(low * unit.per_year - 1e-6), math.floor(high * unit.per_year + 1e-6) + 1)
        steps = (step for step in (1, 2, 3, 4, 6, 12) if unit.per_year % step == 0)
        step = next((step for step in steps if len(inside) <= step * max(most - 1, 1)), unit.per_year)
        return [(at / unit.per_year, str(Period(unit, at))) for at in inside if at % step == 0]

    return ticks


def ticker_for(axis: Axis) -> Ticker:
    first = axis.keys[0]
    if isinstance(first, Period):
        return _years(first) if first.frequency.per_year == 1 else dates(first.frequency)
    return whole_numbers if isinstance(first, int) else numbers


def _years(first: Period) -> Ticker:
    """Years by their own names, which may be fiscal ones such as 2023/24."""

    def ticks(low: float, high: float, most: int) -> Ticks:
        years = (first + round(at - first.position) for at, _ in whole_numbers(low, high, most))
        return [(year.position, str(year)) for year in years if low <= year.position <= high]

    return ticks


def _round_values(low: float, high: float, most: int, smallest: float = 0.0) -> tuple[list[float], float]:
    rough = max((high - low) / max(most, 2), smallest)
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough * (1 - 1e-9))
    values = step * np.arange(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
    if len(values) < 2 and rough > smallest and most < 20:  # one tick gives no scale
        return _round_values(low, high, most + 1, smallest)
    return values.tolist(), step
