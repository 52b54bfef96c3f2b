"""What a model says about its sample: fitted values, shocks, and their contributions to the data."""

import numpy as np

from wold.core.dynamics.history import SmoothedHistory
from wold.core.dynamics.model import LinearModel
from wold.core.dynamics.recursion import propagate
from wold.core.numerics.arrays import Array
from wold.core.numerics.lanes import LANES
from wold.core.numerics.parallel import Workers, blocks
from wold.core.results.axes import Axis

_VALUES_PER_BLOCK = 250_000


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

    workers.each(fill, _draw_blocks(model))
    return np.divide(out, model.scales(history.first, history.periods)[rows], out=out)


def decomposition_parts(model: LinearModel) -> Axis:
    """The parts that add up to the data. Brackets keep them apart from any shock's name."""
    exogenous = ["(exogenous)"] if any(regressor.series for regressor in model.history.regressors) else []
    others = ["(other shocks)"] if len(model.shocks) < model.impact.shape[2] else []
    errors = [] if _measurement_errors(model) is None else ["(measurement error)"]
    keys = ("(baseline)", *exogenous, *model.shocks.names, *others, *errors)
    titles = dict(zip(model.shocks.names, model.shocks.labels, strict=True))
    return Axis("component", keys, tuple(titles.get(key, key.strip("()")) for key in keys))


def contribution(model: LinearModel, part: int, block: slice, shocks: Array) -> Array:
    """One of `decomposition_parts` for a block of draws, as [date, variable, draw].

    `shocks` is `block_shocks(model, block)`. The baseline is the path from the initial values with the
    constant, trend and seasonal terms alone.
    """
    history, coefficients = model.history, model.coefficients[block]
    exogenous = np.array([bool(regressor.series) for regressor in history.regressors], bool)
    shock = part - 1 - int(exogenous.any())
    given = 0
    if shock < 0:
        columns = coefficients.shape[1] * model.lags + np.flatnonzero(exogenous == (part > 0))
        inputs = np.tensordot(history.x[:, columns], coefficients[:, :, columns].T, 1)
        if part == 0:
            inputs, given = np.concatenate([model.initial_state(block), inputs]), model.lags
    else:
        chosen = slice(shock, shock + 1 if shock < len(model.shocks) else None)
        inputs = np.einsum(
            "ijd,tjd->tid", model.impact[block, :, chosen].transpose(1, 2, 0).copy(), shocks[:, chosen]
        )
    return propagate(coefficients, model.lags, inputs, len(inputs), Workers(), given)[given:]


def block_shocks(model: LinearModel, block: slice) -> Array:
    """Every shock times its date's scale, as [date, shock, draw]."""
    return np.ascontiguousarray(model.past_shocks(block).T)


def historical_decomposition(model: LinearModel, workers: Workers) -> Array:
    """[variable, part, date]: means over draws, which add up as medians would not, or the point estimate."""
    errors = _measurement_errors(model)
    shares, parts = model.weights.central, range(len(decomposition_parts(model)) - (errors is not None))

    def weighted_sum(block: slice) -> Array:
        shocks = block_shocks(model, block)
        return np.array([contribution(model, part, block, shocks) @ shares[block] for part in parts])

    chunks = [slice(0, 1)] if model.weights.has_point else _draw_blocks(model)
    sums = np.asarray(sum(workers.map(weighted_sum, chunks)))
    return np.transpose(sums if errors is None else np.concatenate([sums, errors[None]]), (2, 0, 1))


def _measurement_errors(model: LinearModel) -> Array | None:
    return model.history.measurement_errors if isinstance(model.history, SmoothedHistory) else None


def _draw_blocks(model: LinearModel) -> list[slice]:
    return blocks(model.draws, LANES * max(1, _VALUES_PER_BLOCK // (LANES * model.history.values.size)))
