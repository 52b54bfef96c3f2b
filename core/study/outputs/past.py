"""Structural shocks, historical decompositions and fitted values."""

from typing import Annotated

import numpy as np

from wold.core.dynamics.past import (
    decomposition_parts,
    fitted_values,
    historical_decomposition,
    structural_shocks,
)
from wold.core.numerics.parallel import Workers
from wold.core.results.shapes import Bands, Contributions, Observed
from wold.core.settings import Settings, about
from wold.core.study.fit import LinearFit, chosen
from wold.core.study.outputs.instrumented import instrument_strength, vetted
from wold.core.study.outputs.responses import ShockOptions, response_variables
from wold.core.study.plan import Output


class VariableOptions(Settings, frozen=True, kw_only=True):
    variable: Annotated[
        str | None, about("Variable", "Show this variable alone.", pick="variable", blank="all")
    ] = None


def shock_bands(fit: LinearFit, options: ShockOptions, workers: Workers) -> Bands:
    model, shocks = fit.model, chosen(fit.model.shocks, options.shock)
    values = np.array(
        [model.weights.statistics(structural_shocks(model, j, workers), workers) for j in shocks]
    )
    if weak := instrument_strength(fit):
        squares = sum(np.square(structural_shocks(model, j, workers)) for j in range(len(model.variables)))
        weak.widen(values[0], structural_shocks(model, 0, workers), np.sqrt(squares))
    panels, marks = (model.shocks.take(shocks),), fit.scheme.marks.get("shock", ())
    note = "In standard deviations."
    return vetted(Bands("Structural shocks", panels, model.history.dates, values, note, marks=marks), fit)


def contributions(fit: LinearFit, options: VariableOptions, workers: Workers) -> Contributions:
    model, rows = fit.model, chosen(fit.model.variables, options.variable)
    values, left_out = historical_decomposition(model, workers)
    note = (
        "The line is the data less the baseline: the path that initial values and deterministic terms give."
    )
    if left_out:
        note += f" Draws that explode within the sample are left out: {100 * left_out:.2g}% of the posterior."
    return Contributions(
        "Historical decomposition",
        response_variables(fit, levels=False).take(rows),
        decomposition_parts(model),
        model.history.dates,
        values[rows],
        model.history.y.T[rows],
        base_parts=1,
        note=note,
    )


def fitted_bands(fit: LinearFit, options: VariableOptions, workers: Workers) -> Bands:
    model, rows = fit.model, chosen(fit.model.variables, options.variable)
    values = np.array([model.weights.statistics(fitted_values(model, i), workers) for i in rows])
    dates, note = model.history.dates, "One period ahead; the bands show parameter uncertainty alone."
    observed = Observed(dates, model.history.y.T[rows])
    return Bands(
        "Fitted values", (model.variables.take(rows),), dates, values, note, observed, zero_line=False
    )


PAST_OUTPUTS = (
    Output(
        "history",
        "Historical decomposition",
        "Shocks",
        contributions,
        VariableOptions,
        live=False,
        reported=True,
    ),
    Output("shocks", "Structural shocks", "Shocks", shock_bands, ShockOptions),
    Output("fitted", "Fitted values", "Forecasts", fitted_bands, VariableOptions),
)
