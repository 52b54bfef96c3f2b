"""What the sample would have been without some of its shocks."""

from collections.abc import Sequence

import numpy as np

from wold.core.dynamics.model import LinearModel
from wold.core.dynamics.recursion import propagate
from wold.core.numerics.arrays import Array
from wold.core.numerics.lanes import LANES
from wold.core.numerics.parallel import Workers, blocks

_VALUES_PER_BLOCK = 250_000


def shock_effects(
    model: LinearModel, shocks: Sequence[int], rows: range, variables: Sequence[int], workers: Workers
) -> Array:
    """What those shocks, in those rows of the sample, added to the data from then on: [variable, date, draw]."""
    history = model.history
    periods = history.periods - rows.start
    effects = np.empty((len(variables), periods, model.draws))

    def fill(block: slice) -> None:
        coefficients = model.coefficients[block]
        sizes = model.past_shocks(block, slice(rows.start, rows.stop))
        inputs = model.impact[block][:, :, shocks] @ sizes[:, shocks]
        paths = propagate(coefficients, model.lags, inputs.T, periods, Workers())
        for position, variable in enumerate(variables):
            effects[position, :, block] = paths[:, variable]

    workers.each(
        fill, blocks(model.draws, LANES * max(1, _VALUES_PER_BLOCK // (LANES * history.values.size)))
    )
    return effects
