"""Auxiliary models of time series. Each is a function of the sample's cross-products, and has a constant."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations, product
from typing import Annotated

import numpy as np

from wold.core.errors import InputError, unknown
from wold.core.indirect.auxiliary.base import AuxiliarySettings, check_size
from wold.core.indirect.auxiliary.cross_products import TREND, cholesky, combined, cross_products, sweep
from wold.core.numerics.arrays import Array, Indices
from wold.core.settings import about

MAX_LAGS = 48

Formula = Callable[[Array, Array, int], list[Array]]
"""From the columns' means, their cross-products and the number of rows, to blocks [..., sample] of features."""

Variables = Annotated[
    tuple[str, ...], about("Variables", "The series to describe.", pick="described", blank="all observed")
]
Exogenous = Annotated[
    tuple[str, ...],
    about("Exogenous", "Series that drive the others, such as productivity.", pick="described", blank="none"),
]
Lags = Annotated[int, about("Lags", "Past periods in each equation.", ge=1, le=MAX_LAGS)]
Variances = Annotated[bool, about("Match the residual variances", "As well as the coefficients.")]
Trend = Annotated[bool, about("Linear trend", "Its coefficients are not matched.", advanced=True)]
Rank = Annotated[
    int | None,
    about(
        "Relationships",
        "This many of the first variables are each regressed on the other variables and the exogenous series.",
        blank="one a variable; with none exogenous, one fewer",
        ge=1,
    ),
]


@dataclass(frozen=True, eq=False)
class Description:
    series: tuple[str, ...]
    names: tuple[str, ...]
    columns: Indices
    formula: Formula
    regressors: int  # in the longest equation, besides the constant

    def features(self, samples: Array) -> Array:
        rows = samples.shape[1] - int(self.columns[:, 1].max())
        if rows < self.regressors + 3:
            raise InputError(
                f"The auxiliary model needs at least {samples.shape[1] - rows + self.regressors + 3} periods, "
                f"and there are {samples.shape[1]}. Use fewer variables or lags.",
                "auxiliary",
            )
        blocks = self.formula(*cross_products(samples, self.columns), rows)
        return np.concatenate([block.reshape(-1, samples.shape[2]) for block in blocks])


@dataclass(frozen=True, eq=False)
class VarDescription(Description):
    """The columns are the matched regressors, then the other regressors, then the variables."""

    matched: int
    pairs: tuple[Indices, Indices]  # of residuals whose covariance is matched

    def scores_at(self, data: Array) -> Description:
        k, sample = self.regressors, np.ascontiguousarray(data[..., None], float)
        slopes, squares = sweep(cross_products(sample, self.columns)[1], k)
        residual = np.hstack([-slopes[..., 0], np.eye(len(slopes))])
        covariances = squares[self.pairs] / (data.shape[1] - self.columns[:, 1].max())

        def scores(means: Array, gram: Array, rows: int) -> list[Array]:
            # Constants are fitted afresh, so that a series' level does not count, as it does not in the estimates.
            moments = np.einsum("ec,ckn->ekn", residual, gram) / rows
            excess = np.einsum("fc,ecn->efn", residual, moments)[self.pairs] - covariances
            return [moments[:, : self.matched], excess]

        return replace(self, formula=scores)


class VarAuxiliary(AuxiliarySettings, frozen=True, kw_only=True, tag_field="kind", tag="var"):
    """VAR or VARX coefficients"""

    variables: Variables = ()
    lags: Lags = 1
    variances: Variances = True
    covariances: Annotated[
        bool, about("Match the residual covariances", "They say much about what happens within a period.")
    ] = False
    exogenous: Exogenous = ()
    exogenous_lags: Annotated[
        tuple[int, ...],
        about("Exogenous lags", "The lags at which they enter; 0 is the current value.", advanced=True),
    ] = (0, 1)
    trend: Trend = False

    def model(self, observed: Sequence[str]) -> VarDescription:
        own, series = _series(self.variables, self.exogenous, observed)
        if not all(0 <= lag <= MAX_LAGS for lag in self.exogenous_lags):
            raise InputError(f"Expected lags from 0 to {MAX_LAGS}.", "exogenous_lags")
        n, drivers = len(own), range(len(own), len(series))
        terms = _lagged(range(n), range(1, self.lags + 1)) + _lagged(drivers, sorted({*self.exogenous_lags}))
        check_size(n * len(terms))
        names = [f"{name} on {_term(series, term)}" for name in own for term in terms]
        names += [f"variance of {name}" for name in own] * self.variances
        names += [f"covariance of {a} and {b}" for a, b in combinations(own, 2)] * self.covariances
        pairs = [(i, i) for i in range(n)] * self.variances + [*combinations(range(n), 2)] * self.covariances
        matched, k, (left, right) = len(terms), len(terms) + self.trend, _columns(pairs).reshape(-1, 2).T

        def formula(means: Array, gram: Array, rows: int) -> list[Array]:
            slopes, squares = sweep(gram, k)
            return [slopes[:, :matched], squares[left, right] / (rows - 1)]

        columns = _columns(terms, [(TREND, 0)] * self.trend, _lagged(range(n), [0]))
        return VarDescription(series, tuple(names), columns, formula, k, matched, (left, right))


class CointegrationAuxiliary(
    AuxiliarySettings, frozen=True, kw_only=True, tag_field="kind", tag="cointegration"
):
    """Cointegrating relationships"""

    variables: Variables = ()
    exogenous: Exogenous = ()
    rank: Rank = None
    persistence: Annotated[
        bool, about("Match the residuals' persistence", "Each residual's coefficient on its own lag.")
    ] = True
    variances: Variances = True

    def model(self, observed: Sequence[str]) -> Description:
        own, series = _series(self.variables, self.exogenous, observed)
        rank, size = _rank(self.rank, own, series), len(series)
        left, names = own[:rank], _relation_names(series, rank)
        names += [f"persistence of {name}" for name in left] * self.persistence
        names += [f"variance of {name}" for name in left] * self.variances

        def formula(means: Array, gram: Array, rows: int) -> list[Array]:
            slopes, gaps = _relations(gram[:size, :size], rank)
            now, lagged = slice(size), slice(size, None)
            moment = partial(np.einsum, "ein,ijn,ejn->en")
            persistence = moment(gaps, gram[now, lagged], gaps) / moment(gaps, gram[lagged, lagged], gaps)
            variances = moment(gaps, gram[now, now], gaps) / (rows - 1)
            return [slopes, *[persistence] * self.persistence, *[variances] * self.variances]

        return Description(series, tuple(names), _columns(_lagged(range(size), [0, 1])), formula, size - rank)


class VecmAuxiliary(AuxiliarySettings, frozen=True, kw_only=True, tag_field="kind", tag="vecm"):
    """VECM coefficients"""

    variables: Variables = ()
    exogenous: Exogenous = ()
    rank: Rank = None
    lags: Annotated[int, about("Lags", "In levels; there is one fewer in changes.", ge=1, le=MAX_LAGS)] = 1
    variances: Variances = True

    def model(self, observed: Sequence[str]) -> Description:
        """Two steps, as in Engle and Granger (1987): the relationships, and then the adjustment to them."""
        own, series = _series(self.variables, self.exogenous, observed)
        rank, n, size = _rank(self.rank, own, series), len(own), len(series)
        changes = _lagged(range(n, size), [0]) + _lagged(range(size), range(1, self.lags))
        check_size(n * (len(changes) + size))
        terms = [f"gap of {name}" for name in own[:rank]] + [f"change in {_term(series, c)}" for c in changes]
        names = _relation_names(series, rank) + [f"change in {name} on {t}" for name in own for t in terms]
        names += [f"variance of {name}" for name in own] * self.variances
        unit = np.eye(size * (self.lags + 1))
        differences = [
            unit[lag * size + s] - unit[(lag + 1) * size + s] for s, lag in changes + _lagged(range(n), [0])
        ]
        design = np.vstack([np.zeros((rank, len(unit))), differences])

        def formula(means: Array, gram: Array, rows: int) -> list[Array]:
            relations, gaps = _relations(gram[:size, :size], rank)
            weights = np.repeat(design[..., None], gram.shape[2], axis=2)
            weights[:rank, size : 2 * size] = gaps
            slopes, squares = sweep(combined(weights, gram), len(terms))
            return [relations, slopes, *[_diagonal(squares) / (rows - 1)] * self.variances]

        columns = _columns(_lagged(range(size), range(self.lags + 1)))
        return Description(series, tuple(names), columns, formula, max(len(terms), size - rank))


class MomentsAuxiliary(AuxiliarySettings, frozen=True, kw_only=True, tag_field="kind", tag="moments"):
    """Moments and autocorrelations"""

    variables: Variables = ()
    lags: Annotated[int, about("Lags", "The last lag of the autocorrelations.", ge=0, le=MAX_LAGS)] = 1
    means: Annotated[bool, about("Match the means", "As well as standard deviations and correlations.")] = (
        False
    )
    cross: Annotated[
        bool, about("Match lagged cross-correlations", "Of each variable with the past of the others.")
    ] = False

    def model(self, observed: Sequence[str]) -> Description:
        series, _ = _series(self.variables, (), observed)
        n, terms = len(series), _lagged(range(len(series)), range(self.lags + 1))
        check_size(n * len(terms) if self.cross else len(terms) + n * n // 2)
        pairs = list(combinations(range(n), 2))
        pairs += [(i, j) for j in range(n, len(terms)) for i in range(n) if self.cross or j % n == i]
        names = [f"mean of {name}" for name in series] * self.means + [f"sd of {name}" for name in series]
        names += [f"correlation of {series[i]} with {_term(series, terms[j])}" for i, j in pairs]
        left, right = np.array(pairs, np.int64).reshape(-1, 2).T

        def formula(means: Array, gram: Array, rows: int) -> list[Array]:
            sizes = np.sqrt(_diagonal(gram))
            correlations = gram[left, right] / (sizes[left] * sizes[right])
            return [*[means[:n]] * self.means, sizes[:n] / np.sqrt(rows - 1), correlations]

        return Description(series, tuple(names), _columns(terms), formula, 0)


class ResponsesAuxiliary(AuxiliarySettings, frozen=True, kw_only=True, tag_field="kind", tag="responses"):
    """Impulse responses of a recursive VAR"""

    variables: Variables = ()
    lags: Lags = 1
    horizons: Annotated[tuple[int, ...], about("Horizons", "0 is impact.", max_length=200)] = (0, 1, 4)
    shocks: Annotated[
        tuple[str, ...],
        about(
            "Shocks",
            "Named after the variables, which are in causal order.",
            pick="described",
            blank="the last",
        ),
    ] = ()

    def model(self, observed: Sequence[str]) -> Description:
        series, _ = _series(self.variables, (), observed)
        _check_names(self.shocks, series, "shocks")
        if not self.horizons or not all(0 <= horizon <= 400 for horizon in self.horizons):
            raise InputError("Expected horizons from 0 to 400.", "horizons")
        n, horizons = len(series), sorted({*self.horizons})
        shocks = [series.index(name) for name in self.shocks or series[-1:]]
        check_size(n * max(len(shocks) * len(horizons), n * self.lags))
        # A variable's response on impact to a later shock is zero by construction.
        cells = [
            (h, i, j)
            for (j, shock), i, h in product(enumerate(shocks), range(n), horizons)
            if h or i >= shock
        ]
        if not cells:
            raise InputError("No response is left to match.", "horizons")
        names = tuple(f"response of {series[i]} to {series[shocks[j]]} at {h}" for h, i, j in cells)

        def formula(means: Array, gram: Array, rows: int) -> list[Array]:
            slopes, squares = sweep(gram, n * self.lags)
            state = np.zeros((n * self.lags, len(shocks), gram.shape[2]))
            state[:n] = cholesky(squares / (rows - 1))[:, shocks]
            responses = []
            for _ in range(horizons[-1] + 1):
                responses.append(state[:n])
                state = np.concatenate([np.einsum("ikn,kjn->ijn", slopes, state), state[:-n]])
            return [np.array([responses[h][i, j] for h, i, j in cells])]

        columns = _columns(_lagged(range(n), [*range(1, self.lags + 1), 0]))
        return Description(series, names, columns, formula, n * self.lags)


TimeSeriesAuxiliary = (
    VarAuxiliary | VecmAuxiliary | CointegrationAuxiliary | MomentsAuxiliary | ResponsesAuxiliary
)


def _series(
    variables: Sequence[str], exogenous: Sequence[str], observed: Sequence[str]
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The variables, and then those with the exogenous series after them."""
    _check_names(variables, observed, "variables")
    _check_names(exogenous, observed, "exogenous")
    own = tuple(variables or [name for name in observed if name not in exogenous])
    if both := [name for name in exogenous if name in own]:
        raise InputError(f"{both[0]} is among the variables, so it cannot be exogenous too.", "exogenous")
    if not own:
        raise InputError("Every observed series is exogenous, so none is left to describe.", "exogenous")
    return own, (*own, *exogenous)


def _check_names(names: Sequence[str], known: Sequence[str], key: str) -> None:
    for position, name in enumerate(names):
        if name not in known:
            raise InputError(unknown("observed variable", name, known), key, position)
        if name in names[:position]:
            raise InputError(f"{name} is listed twice.", key, position)


def _rank(rank: int | None, own: Sequence[str], series: Sequence[str]) -> int:
    most = min(len(own), len(series) - 1)
    if not 1 <= (rank := rank or most) <= most:
        raise InputError(f"These series allow {most} relationship{'s' * (most != 1)} at most.", "rank")
    check_size(rank * (len(series) - rank))
    return rank


def _relation_names(series: Sequence[str], rank: int) -> list[str]:
    return [f"{left} on {right}" for left in series[:rank] for right in series[rank:]]


def _relations(gram: Array, rank: int) -> tuple[Array, Array]:
    """The first `rank` columns on the others: the slopes, and the weights that give the residuals."""
    order = np.roll(np.arange(len(gram)), -rank)
    slopes = sweep(np.ascontiguousarray(gram[np.ix_(order, order)]), len(gram) - rank)[0]
    unit = np.broadcast_to(np.eye(rank)[..., None], (rank, rank, gram.shape[2]))
    return slopes, np.concatenate([unit, -slopes], axis=1)


def _lagged(series: Iterable[int], lags: Iterable[int]) -> list[tuple[int, int]]:
    return [(s, lag) for lag, s in product(lags, series)]


def _columns(*terms: list[tuple[int, int]]) -> Indices:
    return np.array([term for part in terms for term in part], np.int64)


def _term(series: Sequence[str], term: tuple[int, int]) -> str:
    return f"{series[term[0]]}(-{term[1]})" if term[1] else series[term[0]]


def _diagonal(gram: Array) -> Array:
    return np.diagonal(gram).T
