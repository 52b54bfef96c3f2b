"""The outputs of an estimated model written as equations, and its table of parameters."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from wold.core.equations.estimation.problem import Problem
from wold.core.inference.differences import jacobian
from wold.core.inference.region import sizes
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers
from wold.core.results.shapes import Bands, Overlay, Shape, Table
from wold.core.study.methods.fit import EstimatedFit
from wold.core.study.outputs.experiments import experiment_outputs
from wold.core.study.outputs.filtered import RESIDUAL_OUTPUTS, past_outputs, with_states
from wold.core.study.outputs.forecasts import forecast_outputs
from wold.core.study.outputs.simultaneous import SYSTEM_OUTPUTS
from wold.core.study.outputs.solution import CALIBRATION_OUTPUT, SOLUTION_OUTPUTS
from wold.core.study.outputs.solved_responses import response_outputs
from wold.core.study.plan import NoOptions, Output

_NORMAL = {"mean": 0.0, "q05": -1.6448536269514722, "q16": -0.994457883209753, "q50": 0.0}
_NORMAL |= {"q84": -_NORMAL["q16"], "q95": -_NORMAL["q05"]}


def estimated_outputs(problem: Problem, own: Sequence[Output]) -> tuple[Output, ...]:
    settings = problem.settings
    solved = list(response_outputs(bool(settings.experiments)))
    if problem.simultaneous:
        solved = [output for output in solved if output.name != "experiment_moments"]
    paths = experiment_outputs(lambda fit, workers: fit.linear(workers), written=problem.simultaneous)
    forecasts = map(with_states, forecast_outputs(settings, problem.form.history))
    return (
        *map(_with_bands_note, map(_on_solutions, solved)),
        *past_outputs(problem),
        *map(_with_bands_note, paths),
        Output("parameters", "Estimates", "Parameters", parameter_table, reported=True, leading=True)
        if problem.names or settings.derived
        else _on_solutions(CALIBRATION_OUTPUT),
        *own,
        *map(_with_bands_note, forecasts),
        *RESIDUAL_OUTPUTS,
        *(SYSTEM_OUTPUTS if problem.simultaneous else map(_on_solutions, SOLUTION_OUTPUTS)),
    )


def _on_solutions(output: Output) -> Output:
    def compute(fit: EstimatedFit, options: Any, workers: Workers) -> Shape:
        return output.compute(fit.solved(workers), options, workers)

    return replace(output, compute=compute)


def _with_bands_note(output: Output) -> Output:
    def compute(fit: EstimatedFit, options: Any, workers: Workers) -> Shape:
        shape = output.compute(fit, options, workers)
        if isinstance(shape, Bands | Overlay):
            return replace(shape, note=f"{shape.note} {fit.bands_note(workers)}".strip())
        return shape

    return replace(output, compute=compute)


def parameter_table(fit: EstimatedFit, options: NoOptions, workers: Workers) -> Table:
    quantities, estimate = fit.problem.quantities(), fit.estimate
    names, evaluate = list(quantities.named), quantities.evaluator(list(quantities.named.values()))
    draws = evaluate.in_blocks(fit.draws, workers).T
    frame = fit.weights(len(fit.draws)).parameter_frame(names, np.ascontiguousarray(draws), workers)
    notes = [estimate.note, *estimate.summary.get("warnings", ())]
    if estimate.chains is not None:
        frame.loc[~np.isfinite(draws).all(axis=1), frame.columns[1:]] = np.nan
        notes.insert(
            0, "The estimate is the posterior median, and std_error the posterior standard deviation."
        )
    elif estimate.covariance is not None:
        spreads = np.sqrt(np.diag(estimate.covariance))
        scales = np.where(
            spreads > 0, np.maximum(spreads, 1e-3 * np.abs(estimate.point)), sizes(estimate.point)
        )
        slopes = jacobian(lambda point: evaluate(point[None])[0], estimate.point, scales=scales)
        frame["std_error"] = errors = _standard_errors(slopes, estimate.covariance, estimate.unreliable)
        unbounded = np.full(len(names) - len(estimate.point), np.inf)
        lower, upper = (
            np.append(fit.problem.region.lower, -unbounded),
            np.append(fit.problem.region.upper, unbounded),
        )
        for column, distance in _NORMAL.items():
            frame[column] = np.clip(draws[:, 0] + distance * errors, lower, upper)
        notes.insert(1, "Bands are asymptotic, and by the delta method for a derived quantity.")
    return Table("Estimates", frame, " ".join(filter(None, notes)))


def _standard_errors(slopes: Array, covariance: Array, unreliable: Sequence[int]) -> Array:
    errors = np.sqrt(np.maximum((slopes @ covariance * slopes).sum(axis=1), 0))
    return np.where(slopes[:, list(unreliable)].any(axis=1), np.nan, errors)
