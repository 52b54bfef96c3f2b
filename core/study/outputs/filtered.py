"""What an estimated model makes of its sample: states, shocks, fitted values and residuals."""

from dataclasses import replace
from typing import Annotated, Any

import numpy as np

from wold.core.dynamics.history import SmoothedHistory
from wold.core.equations.estimation.problem import Problem
from wold.core.errors import InputError
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers
from wold.core.numerics.serial import autocorrelations
from wold.core.results.axes import Axis
from wold.core.results.shapes import Bands, Contributions, Curves, Observed, Shape, Table
from wold.core.settings import Settings, about
from wold.core.study.fit import chosen
from wold.core.study.methods.fit import EstimatedFit
from wold.core.study.outputs.counterfactual import COUNTERFACTUAL
from wold.core.study.outputs.diagnostics import statistic_columns, statistics_frame
from wold.core.study.outputs.past import PAST_OUTPUTS, VariableOptions
from wold.core.study.outputs.responses import ShockOptions
from wold.core.study.outputs.solved_responses import only_shown
from wold.core.study.plan import NoOptions, Output
from wold.core.study.solved import POINT
from wold.core.var import diagnostics


class TestOptions(Settings, frozen=True, kw_only=True):
    lags: Annotated[
        int | None,
        about(
            "Lags", "Autocorrelations in the Ljung-Box test.", blank="up to 8, by the sample", ge=1, le=400
        ),
    ] = None
    arch_lags: Annotated[int, about("ARCH lags", "Lagged squares in the ARCH test.", ge=1, le=100)] = 2


def with_states(output: Output) -> Output:
    """An output of the common form, once the smoother has run."""
    trimmed = only_shown(output)

    def compute(fit: EstimatedFit, options: Any, workers: Workers) -> Shape:
        fit.smoothed(workers)
        shape = trimmed.compute(fit, options, workers)
        if isinstance(shape, Contributions) and len(shape.panels) > 1:
            rows = fit.shown
            return replace(
                shape, panels=shape.panels.take(rows), values=shape.values[rows], total=shape.total[rows]
            )
        return shape

    return replace(output, compute=compute, live=False)


def past_outputs(problem: Problem) -> tuple[Output, ...]:
    common = (*(output for output in PAST_OUTPUTS if output.name != "fitted"), COUNTERFACTUAL)
    return (
        *map(with_states, common),
        Output(
            "smoothed_shocks", "Shocks in their own units", "Shocks", shock_sizes, ShockOptions, live=False
        ),
        Output(
            "smoothed",
            "Smoothed variables",
            "Shocks",
            smoothed_variables,
            VariableOptions,
            written=not problem.simultaneous,
            live=False,
            reported=True,
        ),
        Output("fitted", "Fitted values", "Forecasts", fitted_values, live=False),
    )


def _history(fit: EstimatedFit, workers: Workers) -> SmoothedHistory:
    history = fit.smoothed(workers)[0].history
    assert isinstance(history, SmoothedHistory)
    return history


def shock_sizes(fit: EstimatedFit, options: ShockOptions, workers: Workers) -> Bands:
    history, model = _history(fit, workers), fit.linear(workers)
    factors = np.array([solution.factor for solution in fit.solved(workers).solutions])
    rows = chosen(model.shocks, options.shock)
    values = model.weights.statistics((factors[:, rows] @ history.shocks).transpose(1, 2, 0), workers)
    note = "As they enter the equations, given all the data."
    return Bands("Shocks", (model.shocks.take(rows),), history.dates, values, note)


def smoothed_variables(fit: EstimatedFit, options: VariableOptions, workers: Workers) -> Bands:
    history, weights = _history(fit, workers), fit.linear(workers).weights
    rows = fit.shown if options.variable is None else chosen(history.variables, options.variable)
    values = np.array([weights.statistics(history.paths[history.lags :, row], workers) for row in rows])
    note = "Given all the data" + "; the bands cover both parameters and states" * (len(weights) > 1) + "."
    panels, data = (
        (history.variables.take(rows),),
        Observed(history.dates, fit.problem.form.history.y.T[rows]),
    )
    return Bands("Smoothed variables", panels, history.dates, values, note, data, zero_line=False)


def fitted_values(fit: EstimatedFit, options: NoOptions, workers: Workers) -> Bands:
    (model, predicted), data, rows = (
        fit.smoothed(workers),
        fit.problem.form.history,
        fit.problem.form.explained,
    )
    return Bands(
        "Fitted values",
        (data.variables.take(rows),),
        data.dates,
        model.weights.statistics(predicted, workers),
        "One period ahead; any bands show parameter uncertainty alone.",
        Observed(data.dates, data.y.T[list(rows)]),
        zero_line=False,
    )


def _residuals(fit: EstimatedFit) -> tuple[Axis, Axis, Array, str]:
    """Their names and dates, values [name, date] that should be standard normal, and what they are."""
    form, point = fit.problem.form, fit.estimate.point
    where = " at the posterior mode." if fit.estimate.chains else "."
    dates = form.history.dates.take(range(form.presample, form.history.periods))
    if fit.problem.simultaneous and len(form.explained) == len(form.shocks):
        factor = fit.solver.solve(point).factor
        shocks = factor @ form.past(point).shocks.T / np.linalg.norm(factor, axis=1, keepdims=True)
        return Axis("residual", form.shocks), dates, shocks, f"The equations' shocks, standardised{where}"
    if (found := form.surprises(point)) is None:
        raise InputError("The model has no likelihood at these values.")
    names = replace(form.history.variables.take(form.explained), name="residual", units=())
    values = found[0] / np.sqrt(np.diagonal(found[1], 0, 1, 2))
    return names, dates, values.T, f"One-step forecast errors, standardised{where}"


def residual_chart(fit: EstimatedFit, options: NoOptions, workers: Workers) -> Bands:
    names, dates, values, note = _residuals(fit)
    return Bands("Residuals", (names,), dates, POINT.statistics(values[..., None], workers), note)


def _usual_lags(dates: int) -> int:
    return int(np.clip(dates // 4, 1, 8))


def residual_tests(fit: EstimatedFit, options: TestOptions, workers: Workers) -> Table:
    names, dates, values, note = _residuals(fit)
    lags, rows = options.lags or _usual_lags(len(dates)), []
    for name, series in zip(names.names, values, strict=True):
        known = series[~np.isnan(series)][:, None]
        if len(known) <= 3 or not np.ptp(known):
            continue
        tests = {
            "Ljung-Box": (
                diagnostics.portmanteau(known - known.mean(), lags, 0, True),
                "autocorrelated",
                "white noise",
            ),
            "Jarque-Bera": (diagnostics.normality(known)[0], "not normal", "normal"),
            "ARCH": (diagnostics.arch(known, options.arch_lags), "ARCH", "no ARCH"),
        }
        rows += [
            {"test": title, "residual": name, **statistic_columns(*test)} for title, test in tests.items()
        ]
    if not rows:
        raise InputError("The sample is too short for tests of the residuals.")
    note += f" Verdicts are at 5%, with {lags} lags for Ljung-Box, and make no allowance for estimated parameters."
    return Table("Residual tests", statistics_frame(rows).drop(columns="df2"), note)


def autocorrelation_chart(fit: EstimatedFit, options: NoOptions, workers: Workers) -> Curves:
    names, dates, values, note = _residuals(fit)
    if len(dates) <= 3 or not (np.nanmax(values, axis=1) > np.nanmin(values, axis=1)).all():
        raise InputError("The sample is too short for autocorrelations.")
    lags = _usual_lags(len(dates))
    found = np.array([autocorrelations(series, lags) for series in values])[:, None]
    return Curves(
        "Residual autocorrelations",
        names,
        Axis("line", ("residual",)),
        Axis("lag", tuple(range(1, lags + 1)), caption="Lag"),
        found,
        "autocorrelation",
        f"{note} White noise mostly stays within ±{2 / np.sqrt(len(dates)):.2f}.",
        np.full(found.shape, len(dates) ** -0.5),
        reference=0.0,
    )


_GROUP = "Specification"
RESIDUAL_OUTPUTS = (
    Output("residuals", "Residuals", _GROUP, residual_chart, live=False),
    Output("residual_tests", "Residual tests", _GROUP, residual_tests, TestOptions, live=False),
    Output(
        "autocorrelations",
        "Residual autocorrelations",
        _GROUP,
        autocorrelation_chart,
        written=False,
        live=False,
    ),
)
