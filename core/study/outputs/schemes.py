"""The outputs that belong to a way of identifying shocks."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from wold.core.dynamics.long_run import long_run_multiplier
from wold.core.dynamics.model import LinearModel
from wold.core.identification.ab import ABModel, overidentification_sentence
from wold.core.identification.instrument import Instrumented
from wold.core.identification.long_run import common_trends
from wold.core.identification.pass_rates import restriction_table
from wold.core.identification.sample import Scheme
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers, blocks
from wold.core.results.axes import long_frame
from wold.core.results.shapes import STATISTICS, Table
from wold.core.study.fit import LinearFit
from wold.core.study.outputs.counterfactual import COUNTERFACTUAL
from wold.core.study.outputs.instrumented import FIRST_STAGE
from wold.core.study.outputs.reading import CLOSEST, PRIOR_RESPONSES, PROBABILITY
from wold.core.study.plan import NoOptions, Output
from wold.core.var.reduced_form import ReducedForm, Resampled

_GROUP = "Identification"


def scheme_outputs(scheme: Scheme, estimator: object) -> tuple[Output, ...]:
    outputs = [COUNTERFACTUAL, PROBABILITY, CLOSEST, STRUCTURAL_MATRIX]
    if isinstance(scheme, Instrumented):
        outputs.append(FIRST_STAGE)
    elif hasattr(estimator, "prior_form"):
        outputs.append(PRIOR_RESPONSES)
    if isinstance(scheme, ABModel):
        outputs.append(AB_MATRICES)
    if scheme.assumptions:
        outputs.append(RESTRICTIONS)
    if scheme.long_run:
        outputs.append(LONG_RUN_EFFECTS)
    return tuple(outputs)


def restrictions(fit: LinearFit, options: NoOptions, workers: Workers) -> Table:
    assert fit.scheme.assumptions
    return restriction_table(fit.scheme.assumptions, fit.reduced, fit.seed, workers)


def long_run_effects(fit: LinearFit, options: NoOptions, workers: Workers) -> Table:
    model = fit.model
    trends = common_trends(fit.reduced, len(model.variables))

    def effects(block: slice) -> Array:
        values = long_run_multiplier(model.coefficients[block], model.lags, trends) @ model.impact[block]
        values[np.abs(values) < 1e-10 * np.abs(values).max(axis=2, keepdims=True)] = 0.0
        return values

    note = (
        "Where each response settles."
        if trends
        else "The sum of each response over all horizons: for a growth rate, the lasting effect on its level."
    )
    return Table("Long-run effects", _by_variable_and_shock(model, effects, workers), note)


def structural_matrix(fit: LinearFit, options: NoOptions, workers: Workers) -> Table:
    model = fit.model

    def entries(block: slice) -> Array:
        values = model.structural_matrix(block).mT
        sizes = np.linalg.norm(model.impact[block], axis=2, keepdims=True)
        return np.where(np.abs(values * sizes) < 1e-10, 0.0, values)

    note = "B in B·y = … + u: each variable's coefficient in each shock's equation."
    return Table("Structural matrix", _by_variable_and_shock(model, entries, workers), note)


def _by_variable_and_shock(
    model: LinearModel, matrices: Callable[[slice], Array], workers: Workers
) -> pd.DataFrame:
    """The statistics of `matrices`, which gives [draw, variable, shock] for a block of draws."""
    draws = np.concatenate(list(workers.map(matrices, blocks(model.draws, 1000))))[:, :, : len(model.shocks)]
    statistics = model.weights.statistics(np.ascontiguousarray(draws.transpose(1, 2, 0)), workers)
    columns = dict(zip(STATISTICS, np.moveaxis(statistics, -1, 0), strict=True))
    return long_frame((model.variables, model.shocks), columns)


def ab_matrices(fit: LinearFit, options: NoOptions, workers: Workers) -> Table:
    model, scheme = fit.model, fit.scheme
    assert isinstance(scheme, ABModel)
    assert fit.details is not None
    reduced: ReducedForm = fit.reduced
    frame = model.weights.parameter_frame(scheme.parameter_names, fit.details.T.copy(), workers)
    note = "The free entries of A e = B u, by row and column."
    if isinstance(fit.reduced, Resampled):
        frame["std_error"] = scheme.standard_errors(scheme.maximum(reduced, workers))
        note += " Standard errors are asymptotic; the bands are from the bootstrap."
    if "overidentification" in fit.summary:
        note += f" {overidentification_sentence(fit.summary['overidentification'])}"
    return Table("A and B", frame, note)


RESTRICTIONS = Output("restrictions", "Restrictions", _GROUP, restrictions, live=False)
LONG_RUN_EFFECTS = Output("long_run", "Long-run effects", _GROUP, long_run_effects, reported=True)
STRUCTURAL_MATRIX = Output("structural_matrix", "Structural matrix", _GROUP, structural_matrix, written=False)
AB_MATRICES = Output("ab", "A and B", _GROUP, ab_matrices, reported=True)
