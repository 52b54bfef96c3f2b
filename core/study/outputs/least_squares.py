"""The regression tables of a least-squares VAR."""

from dataclasses import replace

import numpy as np
import pandas as pd

from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers
from wold.core.results.shapes import Table
from wold.core.study.fit import LinearFit, chosen
from wold.core.study.outputs.parameters import parameter_table
from wold.core.study.outputs.past import VariableOptions
from wold.core.study.plan import NoOptions, Output
from wold.core.var.inference import f_tail, t_tails
from wold.core.var.least_squares import regress, unexplained
from wold.core.var.observations import Observations, weighted_like
from wold.core.var.regressors import regressor_names


def observations(fit: LinearFit) -> Observations:
    """The model's sample, weighted as the model weighs it."""
    return weighted_like(fit.model.history, fit.reduced.shock_scale)


def weighting(fit: LinearFit) -> str:
    """The end of the note of a table that uses `observations`."""
    words = " Dates from 2020 weigh less, as in the model; for other programs' numbers, set 2020 shock scale to off."
    return words if fit.reduced.shock_scale else ""


def benchmark_weighting(fit: LinearFit) -> str:
    return " The benchmarks scale 2020's shocks too, as the model does." if fit.reduced.shock_scale else ""


def coefficient_frame(
    equations: list[str], regressors: list[str], estimates: Array, errors: Array, degrees: float
) -> pd.DataFrame:
    """From estimates and errors [equation, regressor]."""
    ratios = np.divide(estimates, errors, out=np.full(errors.shape, np.nan), where=errors > 0).ravel()
    return pd.DataFrame(
        {
            "equation": np.repeat(equations, len(regressors)),
            "regressor": regressors * len(equations),
            "estimate": estimates.ravel(),
            "std_error": errors.ravel(),
            "t": ratios,
            "p_value": t_tails(ratios, degrees),
        }
    )


def _parameters(fit: LinearFit, options: NoOptions, workers: Workers) -> Table:
    data = observations(fit)
    errors = regress(data.x, data.y).standard_errors
    table = parameter_table(fit, options, workers)
    frame = table.frame()
    frame.loc[: errors.size - 1, "std_error"] = errors.ravel()  # the equations' coefficients come first
    note = (
        " The equations' standard errors are the classical ones; the rest, and all bands, are bootstrapped."
    )
    return replace(table, data=frame, note=table.note + note)


def _regressions(fit: LinearFit, options: VariableOptions, workers: Workers) -> Table:
    history, rows = fit.model.history, chosen(fit.model.variables, options.variable)
    data = observations(fit)
    ols = regress(data.x, data.y[:, rows])
    names = [history.variables.names[row] for row in rows]
    frame = coefficient_frame(
        names, regressor_names(history), ols.coefficients, ols.standard_errors, ols.degrees
    )
    note = f"Least squares, {history.first} to {history.last}, with {ols.degrees} degrees of freedom"
    note += ", before bias correction." if fit.settings.bias_correction else "."
    return Table("Regressions", frame, note + weighting(fit))


def _goodness(fit: LinearFit, options: NoOptions, workers: Workers) -> Table:
    history, data, centred = fit.model.history, observations(fit), fit.settings.constant
    ols, constant = regress(data.x, data.y), data.weigh(np.ones((history.periods, int(centred))))
    left, total = np.diag(ols.squares), np.square(unexplained(constant, data.y)).sum(axis=0)
    slopes = history.x.shape[1] - centred
    f = (total - left) / slopes / (left / ols.degrees)
    columns = {
        "equation": history.variables.names,
        "r_squared": 1 - left / total,
        "adjusted_r_squared": 1 - left / ols.degrees / (total / (history.periods - centred)),
        "residual_sd": np.sqrt(left / ols.degrees),
        "f": f,
        "p_value": f_tail(f, slopes, ols.degrees),
    }
    note = (
        "F tests all coefficients but the constant."
        if centred
        else "With no constant, R² is measured about zero."
    )
    return Table("Goodness of fit", pd.DataFrame(columns), note + weighting(fit))


LEAST_SQUARES_OUTPUTS = (
    Output("parameters", "Coefficients", "Parameters", _parameters, live=False),
    Output("regressions", "Regressions", "Parameters", _regressions, VariableOptions),
    Output("goodness_of_fit", "Goodness of fit", "Parameters", _goodness),
)
