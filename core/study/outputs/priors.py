"""What a Bayesian VAR's prior was, and what the data said of its hyperparameters."""

from collections import deque
from dataclasses import replace

import numpy as np
import pandas as pd

from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers
from wold.core.results.axes import Axis
from wold.core.results.draws import Weights
from wold.core.results.shapes import STATISTICS, Bands, Density, Table
from wold.core.study.fit import LinearFit
from wold.core.study.plan import NoOptions, Output


def prior_table(fit: LinearFit, options: NoOptions, workers: Workers) -> Table:
    means, scales = fit.estimator.means_and_scales(fit.reduced)
    note = "The prior mean of each variable's own first lag, and the residual variance that scales the prior."
    return Table(
        "Prior", pd.DataFrame({"variable": fit.model.variables.names, "mean": means, "scale": scales}), note
    )


def hyperparameter_table(fit: LinearFit, options: NoOptions, workers: Workers) -> Table:
    hierarchy = fit.estimator.hierarchy
    panels, weights, draws = _estimated(fit, workers)
    frame = weights.parameter_frame(list(panels.names), draws, workers)
    frame["mode"] = fit.reduced.mode[list(hierarchy.free)]
    frame["prior"] = [str(prior) for prior in hierarchy.free.values()]
    if not fit.estimator.components:
        frame["estimate"] = frame["mode"]
    return Table("Hyperparameters", frame, _note(fit))


def hyperparameter_densities(fit: LinearFit, options: NoOptions, workers: Workers) -> Density:
    panels, weights, draws = _estimated(fit, workers)
    density = weights.density("Hyperparameters", panels, draws, workers)
    if not fit.estimator.components:
        density.statistics[:, 0] = fit.reduced.mode[list(fit.estimator.hierarchy.free)]
    priors = zip(fit.estimator.hierarchy.free.values(), density.grid, strict=True)
    return replace(
        density, prior=np.exp([prior.log_density(grid) for prior, grid in priors]), note=_note(fit)
    )


def shock_scale(fit: LinearFit, options: NoOptions, workers: Workers) -> Bands:
    model, history = fit.model, fit.model.history
    first = max(history.first, fit.estimator.onset + -history.first.frequency.per_year)
    count = history.last - first + 1 + fit.settings.forecast.periods
    scales = model.scales(first, count)
    if np.ptp(scales, axis=1).any():
        values = model.weights.statistics(np.ascontiguousarray(scales), workers)
    else:
        values = np.full((count, len(STATISTICS)), np.nan)
        values[:, 0] = scales[:, 0]
    return Bands(
        "Shock scale since 2020",
        (Axis("quantity", ("scale",), ("Size of all shocks",), ("ordinary times = 1",)),),
        Axis("date", first.run(count)),
        values[None],
        f"Residuals are divided by this in estimation. After {history.last} it widens the forecast's bands.",
        zero_line=False,
    )


def _estimated(fit: LinearFit, workers: Workers) -> tuple[Axis, Weights, Array]:
    """The estimated hyperparameters and their draws [hyperparameter, draw]."""
    hierarchy = fit.estimator.hierarchy
    chosen = [hierarchy.prior.hyperparameters[i] for i in hierarchy.free]
    panels = Axis("name", tuple(each.name for each in chosen), tuple(each.title for each in chosen))
    if fit.estimator.components:
        weights, values = fit.model.weights, fit.reduced.values[fit.component]
    else:
        sample = fit.reduced.so_far or deque(hierarchy.sample(fit.reduced.peaks, fit.seed, workers), 1)[0]
        weights, values = Weights(sample.shares), hierarchy.values(sample.points)
    return panels, weights, np.ascontiguousarray(values.T[list(hierarchy.free)])


def _note(fit: LinearFit) -> str:
    if fit.reduced.so_far:
        return (
            "The sample so far. Until it is complete, other results hold the hyperparameters at their mode."
        )
    if fit.estimator.components:
        return "The hyperparameters are sampled with everything else, so all bands cover their uncertainty."
    return "Other results hold the hyperparameters at their mode. Sample them to cover the uncertainty shown here."


def hyperparameter_outputs(*, sampled: bool) -> tuple[Output, ...]:
    return (
        Output("hyperparameters", "Hyperparameters", "Parameters", hyperparameter_table, live=sampled),
        Output(
            "hyperparameter_densities",
            "Hyperparameter densities",
            "Parameters",
            hyperparameter_densities,
            written=False,
            live=sampled,
        ),
    )


PRIOR = Output("prior", "Prior", "Parameters", prior_table)
SHOCK_SCALE = Output("shock_scale", "2020 shock scale", "Parameters", shock_scale)
