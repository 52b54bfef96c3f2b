"""From a model's settings to its data, refusing data that cannot be estimated on."""

from collections.abc import Sequence

import numpy as np

from wold.core.data.operations import require_one_frequency
from wold.core.data.periods import Period, parse_period
from wold.core.data.series import Dataset, Series
from wold.core.dynamics.history import History
from wold.core.errors import InputError, listing, unknown, within
from wold.core.results.axes import Axis
from wold.core.var.estimable import require_independence
from wold.core.var.regressors import exogenous_term, polynomial_terms, seasonal_terms
from wold.core.var.settings import VarSettings

_MIN_OBSERVATIONS = 5
_MAX_COEFFICIENTS = 4000
_MAX_REGRESSOR_VALUES = 50_000_000


def build_history(settings: VarSettings, dataset: Dataset) -> History:
    if not settings.variables:
        raise InputError("Choose at least one variable.", "variables")
    variables = _look_up(settings.variables, dataset, "variables", ())
    exogenous = _look_up(settings.exogenous, dataset, "exogenous", settings.variables)
    if exogenous and not 0 < len(set(settings.exogenous_lags)) == len(settings.exogenous_lags):
        raise InputError("List each lag once, and at least one; 0 is the current value.", "exogenous_lags")
    with within("variables"):
        require_one_frequency(variables)
    with within("exogenous"):
        require_one_frequency([variables[0], *exogenous])

    lags, outside_lags = settings.lags, sorted(settings.exogenous_lags) if exogenous else [0]
    presample = presample_length(settings)
    start, last = _sample(settings, variables, exogenous, presample, outside_lags)
    first = start + presample
    if last - first + 1 < _MIN_OBSERVATIONS:
        count = last - start + 1
        most = f" At most {count - _MIN_OBSERVATIONS} lags fit." if count > _MIN_OBSERVATIONS else ""
        raise InputError(
            f"The sample, {start} to {last}, has {count} observations: too few for {presample} lags.{most}",
            "lags",
        )
    for series in variables:
        _check_complete(series, first + -lags, last, "variables")
    for series in exogenous:
        _check_complete(series, first + -outside_lags[-1], last + -outside_lags[0], "exogenous")

    regressors = [
        *polynomial_terms(settings.constant, settings.trend, first),
        *(seasonal_terms(first) if settings.seasonal else ()),
        *(exogenous_term(series, lag) for lag in outside_lags for series in exogenous),
    ]
    history = History(
        Axis(
            "variable",
            settings.variables,
            tuple(s.label for s in variables),
            tuple(s.units for s in variables),
        ),
        lags,
        first,
        np.column_stack([series.window(first + -lags, last) for series in variables]),
        tuple(regressors),
    )
    _check_size(history)
    require_independence(history)
    return history


def presample_length(settings: VarSettings) -> int:
    """The periods at the start of the sample that only serve as lags."""
    return max([settings.lags, *(settings.exogenous_lags if settings.exogenous else ())])


def _look_up(names: Sequence[str], dataset: Dataset, key: str, taken: Sequence[str]) -> list[Series]:
    for position, name in enumerate(names):
        if name not in dataset:
            raise InputError(unknown("series", name, dataset), key, position)
        if name in (*taken, *names[:position]):
            raise InputError(f"'{name}' is in the model twice.", key, position)
        if dataset[name].span is None:
            raise InputError(f"'{name}' has no values.", key, position)
    return [dataset[name] for name in names]


def _sample(
    settings: VarSettings,
    variables: list[Series],
    exogenous: list[Series],
    presample: int,
    outside_lags: list[int],
) -> tuple[Period, Period]:
    """The dates given, or else the longest stretch that all series cover."""
    shifts = [(settings.lags - presample, 0)] * len(variables)
    shifts += [(outside_lags[-1] - presample, outside_lags[0])] * len(exogenous)
    spans = {
        series.name: (span[0] + early, span[1] + late)
        for series, (early, late) in zip((*variables, *exogenous), shifts, strict=True)
        if (span := series.span)
    }
    latest = max(spans, key=lambda name: spans[name][0])
    earliest = min(spans, key=lambda name: spans[name][1])
    start, last = spans[latest][0], spans[earliest][1]
    if last < start:
        raise InputError(f"{earliest} ends in {last}, before {latest} starts in {start}.", "variables")
    if settings.sample is None:
        return start, last
    with within("sample"):
        given = [
            parse_period(text, start.frequency) if text.strip() else default
            for text, default in zip(settings.sample, (start, last), strict=True)
        ]
        if given[0] < start:
            raise InputError(
                f"The sample cannot start in {given[0]}: {latest} allows {start} at the earliest."
            )
        if given[1] > last:
            raise InputError(f"The sample cannot end in {given[1]}: {earliest} allows {last} at the latest.")
        if given[1] < given[0]:
            raise InputError(f"The sample ends in {given[1]}, before it starts in {given[0]}.")
    return given[0], given[1]


def _check_size(history: History) -> None:
    k = len(history.variables) * history.lags + len(history.regressors)
    if k > _MAX_COEFFICIENTS:
        raise InputError(
            f"Each equation has {k:,} coefficients; the limit is {_MAX_COEFFICIENTS:,}. Use fewer lags.",
            "lags",
        )
    if history.periods > (most := _MAX_REGRESSOR_VALUES // k):
        raise InputError(
            f"With {k:,} coefficients in each equation, the limit is {most:,} observations, not {history.periods:,}.",
            "sample",
        )


def _check_complete(series: Series, first: Period, last: Period, key: str) -> None:
    gaps = np.flatnonzero(~np.isfinite(series.window(first, last)))
    if gaps.size:
        dates = listing((first + int(row) for row in gaps), most=5)
        raise InputError(
            f"{series.name} has no value in {dates}. Fill the gap, or set a sample that avoids it.", key
        )
