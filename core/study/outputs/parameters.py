"""The table of parameters, and the density of any quantity."""

from collections.abc import Iterator
from typing import Annotated

import numpy as np
import pandas as pd

from wold.core.dynamics.history import History, coefficient_name
from wold.core.dynamics.model import LinearModel
from wold.core.dynamics.quantities import quantity
from wold.core.errors import InputError, within
from wold.core.language.parser import parse
from wold.core.language.tree import quoted
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers
from wold.core.results.axes import Axis
from wold.core.results.shapes import Density, Table
from wold.core.settings import Settings, about
from wold.core.study.fit import LinearFit
from wold.core.study.plan import NoOptions, Output


class DensityOptions(Settings, frozen=True, kw_only=True):
    quantities: Annotated[
        tuple[str, ...],
        about(
            "Quantities",
            "Any name in the table of parameters, response(variable, shock, horizon), or arithmetic on them.",
            editor="quantities",
            blank="the first shock's impact",
            max_length=36,
        ),
    ] = ()


def parameter_table(fit: LinearFit, options: NoOptions, workers: Workers) -> Table:
    frames = [fit.model.weights.parameter_frame(*group, workers) for group in parameter_draws(fit.model)]
    note = "lag(a, b, l) is b at lag l in a's equation; coefficient(s, b) is b's entry in shock s's row of B."
    return Table("Parameters", pd.concat(frames, ignore_index=True), note)


def parameter_draws(model: LinearModel) -> Iterator[tuple[list[str], Array]]:
    """Names and draws [parameter, draw], a few parameters at a time."""
    names = model.variables.names
    for i, name in enumerate(names):
        yield model.history.coefficient_names(name), model.coefficients[:, i].T
    for i, name in enumerate(names):
        covariance = np.einsum("dj,dij->id", model.impact[:, i], model.impact[:, i:])
        yield [coefficient_name("covariance", name, other) for other in names[i:]], covariance
    structural = model.structural_matrix()
    for j, shock in enumerate(model.shocks.names):
        yield [coefficient_name("coefficient", shock, name) for name in names], structural[:, j].T


def quantity_names(history: History, shocks: tuple[str, ...], horizon: int) -> list[str]:
    """What the window offers to draw a density of."""
    names, year = history.variables.names, min(history.first.frequency.per_year, 12)
    steps = [step for step in (0, 1, year, 2 * year, 3 * year) if step <= horizon]
    offered = [
        coefficient_name("response", v, s, h) for s in shocks for v in names for h in dict.fromkeys(steps)
    ]
    offered += [coefficient_name("coefficient", shock, name) for shock in shocks for name in names]
    return offered + [name for equation in names for name in history.coefficient_names(equation)]


def densities(fit: LinearFit, options: DensityOptions, workers: Workers) -> Density:
    model = fit.model
    if not model.weights.values.any():
        raise InputError("A density needs draws.")
    moved = [name for i, name in enumerate(model.variables.names) if model.impact[:, i, 0].any()]
    texts = options.quantities or tuple(
        f"response({quoted(v)}, {quoted(model.shocks.names[0])}, 0)" for v in moved
    )
    draws = []
    for position, text in enumerate(texts):
        with within("quantities", position):
            values = quantity(model, parse(text), workers)
            if len(values) > 1:
                raise InputError("A density is of one horizon or date, not of a range.")
            if not np.isfinite(values).all():
                raise InputError(f"{text} is not a finite number in every draw.")
            draws.append(values[0])
    return model.weights.density("Densities", Axis("quantity", texts), np.array(draws), workers)


PARAMETER_OUTPUTS = (
    Output("parameters", "Coefficients", "Parameters", parameter_table, live=False),
    Output("density", "Densities", "Parameters", densities, DensityOptions, written=False),
)
