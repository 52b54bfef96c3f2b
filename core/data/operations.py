"""Arithmetic on series: joined on dates, checked, and keeping track of the transformation."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from wold.core.data import transformation as forms
from wold.core.data.periods import Integers, Period
from wold.core.data.series import Floats, Series
from wold.core.data.transformation import Transformation
from wold.core.errors import InputError
from wold.core.language.arithmetic import FUNCTIONS, OPERATORS

Value = Series | float
_MOST_STEPS = (
    200  # beyond which a function of the calendar is kept as plain data: nested ones double the work
)


def elementwise(function: Callable[..., Floats], name: str, *operands: Value) -> Value:
    """Apply `function` date by date. A result that is not a finite number is an error, never a silent gap."""
    series = [operand for operand in operands if isinstance(operand, Series)]
    if not series:
        with np.errstate(all="ignore"):
            number = float(function(*operands))
        if not math.isfinite(number):
            raise InputError(f"{name} is not a finite number.")
        return number
    first, windows = side_by_side(series)
    arrays = [windows[series.index(o)] if isinstance(o, Series) else o for o in operands]
    missing = np.isnan(windows).any(axis=0)
    with np.errstate(all="ignore"):
        values = np.where(missing, np.nan, function(*arrays))
    failed = np.flatnonzero(~(np.isfinite(values) | missing))
    if failed.size:
        value = windows[-1][failed[0]]
        raise InputError(
            f"{name} cannot be computed in {first + failed[0]}, where {series[-1].name} is {value:g}."
            + _ADVICE.get(function, "")
        )

    def calendar(ordinals: Integers) -> Floats:
        with np.errstate(all="ignore"):
            known = function(
                *(o.calendar(ordinals) if isinstance(o, Series) and o.calendar else o for o in operands)
            )
        return np.where(np.isfinite(known), known, np.nan)

    steps = 1 + sum(s.calendar_steps for s in series)
    if all(s.calendar for s in series) and steps < _MOST_STEPS:
        return Series(name, first, values, calendar=calendar, calendar_steps=steps)
    return Series(name, first, values)


_ADVICE: dict[object, str] = {
    np.log: " A log needs values above zero.",
    np.sqrt: " A square root needs values of zero or more.",
}


def side_by_side(series: list[Series]) -> tuple[Period, list[Floats]]:
    """The first date of any of them, and the values of each from then to the last."""
    require_one_frequency(series)
    first, last = min(s.start for s in series), max(s.end for s in series)
    return first, [s.window(first, last) for s in series]


def require_one_frequency(series: list[Series]) -> None:
    coarse = min(series, key=lambda s: s.frequency.per_year)
    fine = next((s for s in series if s.frequency is not coarse.frequency), None)
    if fine is None:
        return
    message = f"{fine.name} is {fine.frequency.value} and {coarse.name} is {coarse.frequency.value}."
    if "undated" in (fine.frequency.value, coarse.frequency.value):
        raise InputError(f"{message} Give the undated file a first period, with the key 'start'.")
    conversion = f"{coarse.frequency.value}({fine.name}, mean)"
    raise InputError(f"{message} Use {conversion}, which Convert in the Data tab also writes.")


def unary(function: str, operand: Value, name: str) -> Value:
    result = elementwise(FUNCTIONS[function], name, operand)
    if isinstance(operand, Series) and function == "log":
        return _remember(result, forms.logged(_form(operand)) or forms.logged(Transformation(operand)))
    if isinstance(operand, Series) and function == "exp":
        return _remember(result, forms.exponentiated(_form(operand)))
    return result


def binary(operator: str, left: Value, right: Value, name: str) -> Value:
    result = elementwise(OPERATORS[operator], name, left, right)
    sign = -1.0 if operator == "-" else 1.0
    form = None
    match left, operator, right:
        case Series(), "+" | "-", float():
            form = forms.affine(_form(left), 1.0, sign * right)
        case float(), "+" | "-", Series():
            form = forms.affine(_form(right), sign, left)
        case (Series() as series, "*", float() as factor) | (float() as factor, "*", Series() as series):
            form = forms.affine(_form(series), factor, 0.0)
        case Series(), "/", float() if right:
            form = forms.affine(_form(left), 1 / right, 0.0)
        case Series(), "^", float():
            form = forms.raised(_form(left), right)
        case Series(), "+" | "-", Series():
            form = forms.added(_form(left), forms.affine(_form(right), sign, 0.0))
        case Series(), "/", Series():
            form = forms.divided(_form(left), _form(right))
    return _remember(result, form)


def lag(series: Series, periods: int) -> Series:
    """The value `periods` earlier, over the dates of `series`."""
    rule = series.calendar if series.calendar_steps < _MOST_STEPS else None
    return Series(
        f"{series.name}({-periods:+})" if series.name.isidentifier() else f"lag({series.name}, {periods})",
        series.start,
        series.window(series.start + -periods, series.end + -periods),
        transformation=forms.lagged(_form(series), periods),
        calendar=(lambda ordinals: rule(ordinals - periods)) if rule else None,
        calendar_steps=series.calendar_steps + 1,
    )


def _form(series: Series) -> Transformation:
    return series.transformation or Transformation(series)


def _remember(result: Value, form: Transformation | None) -> Value:
    return replace(result, transformation=form) if isinstance(result, Series) and form else result
