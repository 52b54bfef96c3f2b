"""The columns of a VAR's `x`: the deterministic and exogenous terms, and the names of all."""

from functools import partial

import numpy as np

from wold.core.data.periods import Period
from wold.core.data.series import Series
from wold.core.dynamics.history import History, Regressor
from wold.core.errors import InputError
from wold.core.numerics.arrays import Array

_MOST_SEASONS = 52


def polynomial_terms(constant: bool, trend: bool, origin: Period) -> list[Regressor]:
    regressors = []
    if constant:
        regressors.append(Regressor("constant", lambda first, last: np.ones(last - first + 1)))
    if trend:
        regressors.append(
            Regressor("trend", lambda first, last: np.arange(first - origin, last - origin + 1) + 1.0)
        )
    return regressors


def seasonal_terms(origin: Period) -> list[Regressor]:
    seasons = origin.frequency.per_year
    if not 1 < seasons <= _MOST_SEASONS:
        raise InputError(
            f"Seasonal dummies need half-yearly to weekly data, and these are {origin.frequency.value}.",
            "seasonal",
        )
    return [Regressor("season", partial(_season, s), number=s) for s in range(1, seasons)]


def exogenous_term(series: Series, lag: int) -> Regressor:
    return Regressor("lag", lambda first, last: series.window(first + -lag, last + -lag), series.name, lag)


def regressor_names(history: History, *, in_prose: bool = False) -> list[str]:
    """The columns of `history.x`, as a regression table or a sentence names them."""
    names = [f"{name}(-{lag})" for lag in range(1, history.lags + 1) for name in history.variables.names]
    for each in history.regressors:
        if each.series:
            names.append(f"{each.series}(-{each.number})" if each.number else each.series)
        else:
            names.append(f"season {each.number}" if each.number else "the " * in_prose + each.term)
    return names


def own_columns(history: History, variable: int, most_lags: int) -> list[int]:
    """The columns of `history.x` that make an autoregression, with the constant, trend and seasons."""
    n = len(history.variables)
    terms = [n * history.lags + i for i, regressor in enumerate(history.regressors) if not regressor.series]
    return [*range(variable, n * min(history.lags, most_lags), n), *terms]


def season_columns(history: History) -> list[int]:
    """Among those of `d_t`."""
    return [i for i, regressor in enumerate(history.regressors) if regressor.term == "season"]


def seasonally_adjusted(history: History, values: Array, weights: Array) -> Array:
    """Values [date, series] that end with the sample, less the fixed pattern that the model's dummies allow.

    The pattern is fitted to the changes, so that a trend or a unit root does not leak into it. `weights`
    has one for each date, to keep 2020 out of it too.
    """
    count = len(values)
    seasons = history.deterministic(history.last + (1 - count), count)[:, season_columns(history)]
    if not seasons.size or count < 2 * (seasons.shape[1] + 1):
        return values
    changes = np.column_stack([np.ones(count - 1), np.diff(seasons, axis=0)])
    x, y = ((part.T * weights[1:]).T for part in (changes, np.diff(values, axis=0)))
    return values - seasons @ np.linalg.lstsq(x, y)[0][1:]


def ignored_seasons(history: History) -> list[str]:
    """Variables whose changes are mostly seasonal, in a model with nothing that could stand for seasons."""
    seasons, changes = history.first.frequency.per_year, np.diff(history.values, axis=0)
    covered = any(regressor.series or regressor.term == "season" for regressor in history.regressors)
    if covered or seasons not in (2, 4, 12) or len(changes) < 6 * seasons:
        return []
    years = changes[len(changes) % seasons :].reshape(-1, seasons, changes.shape[1])
    mostly = years.mean(axis=0).var(axis=0) > years.var(axis=(0, 1)) / 2
    return [history.variables.names[i] for i in np.flatnonzero(mostly)]


def _season(number: int, first: Period, last: Period) -> Array:
    count, seasons = last - first + 1, first.frequency.per_year
    if first.frequency.by_day:
        calendar = np.array([period.season for period in first.run(count)])
    else:
        calendar = (first.season - 1 + np.arange(count)) % seasons + 1
    return (calendar == number) - 1 / seasons
