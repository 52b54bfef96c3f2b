"""What a model says about its sample: fitted values, shocks, and their contributions to the data."""

import numpy as np

from wold.core.dynamics.history import History, SmoothedHistory
from wold.core.dynamics.model import LinearModel
from wold.core.dynamics.superposition import sum_of_paths
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers, blocks
from wold.core.results.axes import Axis

_VALUES_PER_BLOCK, _PRODUCTS_PER_BLOCK = 250_000, 100_000_000
WILDEST = 5.0
"""A shock's contribution, in ranges of the variable's data, beyond which a draw is taken to explode."""


def fitted_values(model: LinearModel, variable: int) -> Array:
    """[date, draw]"""
    return model.history.x @ model.coefficients[:, variable].T


def structural_shocks(model: LinearModel, shock: int, workers: Workers, rows: slice = slice(None)) -> Array:
    """[date, draw], in standard deviations of that date."""
    history = model.history
    if isinstance(history, SmoothedHistory):
        return history.shocks[:, shock, rows].T.copy()
    y, x = history.y[rows], history.x[rows]
    out = np.empty((len(y), model.draws))

    def fill(block: slice) -> None:
        equation = model.structural_matrix(block)[:, shock]
        out[:, block] = y @ equation.T - x @ np.einsum("di,dik->kd", equation, model.coefficients[block])

    workers.each(fill, blocks(model.draws, max(32, _VALUES_PER_BLOCK // history.values.size)))
    return np.divide(out, model.scales(history.first, history.periods)[rows], out=out)


def decomposition_parts(model: LinearModel) -> Axis:
    """The parts that add up to the data. Brackets keep them apart from any shock's name."""
    exogenous = ["(exogenous)"] if any(regressor.series for regressor in model.history.regressors) else []
    others = ["(other shocks)"] if len(model.shocks) < model.impact.shape[2] else []
    errors = [] if _measurement_errors(model) is None else ["(measurement error)"]
    keys = ("(baseline)", *exogenous, *model.shocks.names, *others, *errors)
    titles = dict(zip(model.shocks.names, model.shocks.labels, strict=True))
    return Axis("component", keys, tuple(titles.get(key, key.strip("()")) for key in keys))


def historical_decomposition(
    model: LinearModel, workers: Workers, wildest: float = WILDEST
) -> tuple[Array, float]:
    """[variable, part, date]: means over draws, which add up as medians would not, or the point estimate.

    The baseline is the path from the initial values with the constant, trend and seasonal terms alone. One explosive
    draw can outweigh all the others, so while they are a minority such draws are left out; their weight is
    returned too.
    """
    history, shares, errors = model.history, model.weights.central, _measurement_errors(model)
    exogenous = np.array([bool(regressor.series) for regressor in history.regressors], np.int64)
    shocks = np.minimum(np.arange(model.impact.shape[2]), len(model.shocks))
    part_of = np.concatenate([exogenous, 1 + exogenous.any() + shocks])
    reach = len(model.variables) * model.lags
    terms = history.x[:, reach:].T
    bounds = np.full((part_of.max() + 1, history.y.size), np.inf)
    if wildest < np.inf and _same_in_every_draw(history):
        bounds[1 + exogenous.any() :] = np.tile(wildest * np.ptp(history.y, axis=0), history.periods)

    def weighted_sum(block: slice) -> tuple[Array, float]:
        lagged, others = np.split(model.coefficients[block], [reach], axis=2)
        initial = model.initial_state(block).transpose(2, 0, 1)
        loadings = np.concatenate([others, model.impact[block]], axis=2).mT
        drivers = np.concatenate([np.tile(terms, (len(lagged), 1, 1)), model.past_shocks(block)], axis=1)
        return sum_of_paths(
            lagged.copy(), initial.copy(), loadings.copy(), drivers.copy(), part_of, shares[block], bounds
        )

    products = history.y.size * (reach + 50) * len(bounds)
    chunks = blocks(1 if model.weights.has_point else model.draws, max(1, _PRODUCTS_PER_BLOCK // products))
    sums, left_out = np.zeros((len(bounds), *history.y.shape)), 0.0
    for part, weight in workers.map(weighted_sum, chunks):
        sums, left_out = sums + part, left_out + weight
    if left_out > 0.5:
        return historical_decomposition(model, workers, np.inf)
    sums /= 1 - left_out
    return np.transpose(sums if errors is None else np.concatenate([sums, errors[None]]), (2, 0, 1)), left_out


def _same_in_every_draw(history: History) -> bool:
    """If not, the parts add up only over all the draws. But unobserved states come with stable solutions."""
    if not isinstance(history, SmoothedHistory):
        return True
    spread = np.ptp(history.paths[history.lags :], axis=2)
    return bool((spread <= 1e-7 * np.abs(history.y).max(axis=0)).all())


def _measurement_errors(model: LinearModel) -> Array | None:
    return model.history.measurement_errors if isinstance(model.history, SmoothedHistory) else None
