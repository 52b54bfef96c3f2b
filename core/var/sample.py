"""From a model's settings to its data, refusing data that cannot be estimated on."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from wold.core.data.operations import require_one_frequency
from wold.core.data.periods import Period, parse_period
from wold.core.data.series import Dataset, Series
from wold.core.dynamics.history import History, Regressor
from wold.core.errors import InputError, listing, unknown, within
from wold.core.numerics.arrays import Array, qr_triangle
from wold.core.results.axes import Axis
from wold.core.var.settings import VarSettings

# A column counts as a combination of others when they leave less than this share of its size unexplained.
_COLLINEAR = 1e-9
_MIN_OBSERVATIONS = 5
_MOST_SEASONS = 52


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
        (*_deterministic(settings, first), *(_lagged(s, lag) for lag in outside_lags for s in exogenous)),
    )
    _check_independent(history)
    return history


def presample_length(settings: VarSettings) -> int:
    """The periods at the start of the sample that only serve as lags."""
    return max([settings.lags, *(settings.exogenous_lags if settings.exogenous else ())])


def require_least_squares(history: History, *, for_test: bool = False) -> None:
    """Refuse a model whose coefficients and covariance the data alone do not determine."""
    (periods, k), n = history.x.shape, len(history.variables)
    if periods < k + n:
        most = (periods + history.lags - len(history.regressors) - n) // (n + 1)
        remedy = f"Use at most {most} lag{'s' * (most > 1)}" if most > 0 else "Use fewer variables"
        reason, prior = (
            ("This test needs least squares. ", " or a longer sample")
            if for_test
            else ("", ", a longer sample, or the Minnesota prior")
        )
        raise InputError(
            f"{reason}With {history.lags} lags there are {periods} observations for {k} coefficients in each "
            f"equation and a {n}×{n} covariance. {remedy}{prior}.",
            "lags",
        )
    names = history.variables.names
    lagged = regressor_names(history)[: n * history.lags]
    columns = np.hstack([history.x[:, len(lagged) :], history.x[:, : len(lagged)], history.y])
    _refuse_dependent(columns, [*map(_describe, history.regressors), *lagged, *names], "variables")


def regressor_names(history: History) -> list[str]:
    """The columns of `history.x`, as a regression table names them."""
    lagged = [f"{name}(-{lag})" for lag in range(1, history.lags + 1) for name in history.variables.names]
    return lagged + [
        _describe(regressor).removeprefix("the " * (not regressor.series)) for regressor in history.regressors
    ]


def own_columns(history: History, variable: int, most_lags: int) -> list[int]:
    """The columns of `history.x` that make an autoregression, with the constant, trend and seasons."""
    n = len(history.variables)
    terms = [n * history.lags + i for i, regressor in enumerate(history.regressors) if not regressor.series]
    return [*range(variable, n * min(history.lags, most_lags), n), *terms]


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
    latest, earliest = (
        max(spans, key=lambda name: spans[name][0]),
        min(spans, key=lambda name: spans[name][1]),
    )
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


def _check_complete(series: Series, first: Period, last: Period, key: str) -> None:
    gaps = np.flatnonzero(~np.isfinite(series.window(first, last)))
    if gaps.size:
        dates = listing((first + int(row) for row in gaps), most=5)
        raise InputError(
            f"{series.name} has no value in {dates}. Fill the gap, or set a sample that avoids it.", key
        )


def polynomial_terms(constant: bool, trend: bool, origin: Period) -> list[Regressor]:
    regressors = []
    if constant:
        regressors.append(Regressor("constant", lambda first, last: np.ones(last - first + 1)))
    if trend:
        regressors.append(
            Regressor("trend", lambda first, last: np.arange(first - origin, last - origin + 1) + 1.0)
        )
    return regressors


def _deterministic(settings: VarSettings, origin: Period) -> list[Regressor]:
    regressors = polynomial_terms(settings.constant, settings.trend, origin)
    if settings.seasonal:
        seasons = origin.frequency.per_year
        if not 1 < seasons <= _MOST_SEASONS:
            raise InputError(
                f"Seasonal dummies need half-yearly to weekly data, and these are {origin.frequency.value}.",
                "seasonal",
            )
        regressors += [Regressor("season", partial(_season, s), number=s) for s in range(1, seasons)]
    return regressors


def _season(number: int, first: Period, last: Period) -> Array:
    count, seasons = last - first + 1, first.frequency.per_year
    if first.frequency.by_day:
        calendar = np.array([period.season for period in first.run(count)])
    else:
        calendar = (first.season - 1 + np.arange(count)) % seasons + 1
    return (calendar == number) - 1 / seasons


def _lagged(series: Series, lag: int) -> Regressor:
    return Regressor("lag", lambda first, last: series.window(first + -lag, last + -lag), series.name, lag)


def _describe(regressor: Regressor) -> str:
    if regressor.term == "season":
        return f"season {regressor.number}"
    if not regressor.series:
        return f"the {regressor.term}"
    return f"{regressor.series}(-{regressor.number})" if regressor.number else regressor.series


def _check_independent(history: History) -> None:
    """No prior makes sense of a series that is constant, or an exact combination of the others."""
    names = history.variables.names
    for name, values in zip(names, history.y.T, strict=True):
        if np.ptp(values) <= _COLLINEAR * np.abs(values).max():
            raise InputError(f"{name} is constant from {history.first} to {history.last}.", "variables")
    outside = history.x[:, len(names) * history.lags :]
    labels = [_describe(regressor) for regressor in history.regressors]
    if outside.shape[1] >= history.periods:
        raise InputError(
            f"{history.periods} observations are too few for {outside.shape[1]} deterministic and exogenous terms.",
            "sample",
        )
    _refuse_dependent(outside, labels, "exogenous")
    _refuse_dependent(np.hstack([outside, history.y]), [*labels, *names], "variables")


def _refuse_dependent(columns: Array, names: list[str], key: str) -> None:
    sizes = np.linalg.norm(columns, axis=0)
    if not sizes.all():
        raise InputError(f"{names[int(sizes.argmin())]} is zero throughout the sample.", key)
    triangle = qr_triangle(columns / sizes)
    for j in np.flatnonzero(np.abs(np.diag(triangle)) < _COLLINEAR)[:1]:
        loadings = np.abs(np.linalg.solve(triangle[:j, :j], triangle[:j, j]))
        others = [names[i] for i in np.flatnonzero(loadings > 1e-6 * loadings.max())]
        relation = "a multiple of" if len(others) == 1 else "an exact combination of"
        raise InputError(
            f"{names[j]} is {relation} {listing(others)} in this sample. Leave one of them out.", key
        )
