"""Outputs of simultaneous systems: identification, each equation's fit, roots and dynamic simulation."""

import numpy as np
import pandas as pd

from wold.core.dynamics.forecasts import run_forward
from wold.core.equations.estimation.conditions import conditions
from wold.core.errors import listing
from wold.core.numerics.parallel import Workers
from wold.core.results.shapes import Bands, Observed, Roots, Table
from wold.core.study.methods.fit import EstimatedFit
from wold.core.study.plan import NoOptions, Output
from wold.core.var.inference import Statistic


def identification(fit: EstimatedFit, options: NoOptions, workers: Workers) -> Table:
    regressions = fit.problem.regressions
    frame = pd.DataFrame([each._asdict() | {"verdict": each.verdict} for each in conditions(regressions)])
    instruments = listing((key.label for key in regressions.structure.predetermined), most=30)
    note = (
        f"The instruments are {instruments}. The order "
        "condition is that the surplus of instruments over coefficients is not negative; the rank condition, that "
        "the rank equals the number of coefficients. Uncorrelated shocks may identify an equation that fails them."
    )
    return Table("Order and rank conditions", frame, note)


def equation_table(fit: EstimatedFit, options: NoOptions, workers: Workers) -> Table:
    regressions, point, rows = fit.problem.regressions, fit.estimate.point, []
    structure, r, dates = regressions.structure, regressions.instruments, regressions.dates
    residuals = regressions.weights(point) @ regressions.values.T
    rotated, strengths = regressions.residuals(point), regressions.strengths(point)
    for i, row in enumerate(regressions.rows):
        squares, left, own = residuals[i] @ residuals[i], structure.equations[row].left, regressions.uses[i]
        spread = (
            np.var(regressions.values[:, structure.variables.index(left)])
            if left in structure.variables
            else 0
        )
        surplus = r - int(own.sum())
        sargan = Statistic(dates * np.square(rotated[i, :r]).sum() / squares, surplus)
        testable = surplus > 0 and dates > r and fit.settings.method != "ols"
        rows.append(
            {
                "equation": structure.name(row),
                "r_squared": 1 - squares / (dates * spread) if spread else np.nan,
                "residual_sd": np.sqrt(squares / dates),
                "durbin_watson": np.square(np.diff(residuals[i])).sum() / squares,
                "sargan": sargan.value if testable else np.nan,
                "sargan_p_value": sargan.p_value if testable else np.nan,
                "cragg_donald": strengths[i],
            }
        )
    note = (
        "Sargan's statistic tests the surplus instruments. Cragg and Donald's is the first-stage F, extended to "
        "several endogenous regressors: below about 10, the instruments are weak."
    )
    return Table(
        "Equations", pd.DataFrame(rows), "At the posterior mode. " * bool(fit.estimate.chains) + note
    )


def root_chart(fit: EstimatedFit, options: NoOptions, workers: Workers) -> Roots:
    solution = fit.solver.solve(fit.estimate.point)
    roots = np.linalg.eigvals(solution.transition[solution.states]).astype(complex)
    note = f"The largest modulus is {np.abs(roots).max(initial=0):.4f}. Zero roots are not shown."
    return Roots(
        "Roots", roots[np.abs(roots) > 1e-9], "At the posterior mode. " * bool(fit.estimate.chains) + note
    )


def dynamic_simulation(fit: EstimatedFit, options: NoOptions, workers: Workers) -> Bands:
    model, data, rows = fit.smoothed(workers)[0], fit.problem.form.history, fit.shown
    shocks = np.zeros((data.periods, len(model.shocks), model.draws))
    regressors, start = data.deterministic(data.first, data.periods), model.initial_state(slice(None))
    paths = run_forward(model.coefficients, model.impact, start, regressors, shocks, workers)
    return Bands(
        "Dynamic simulation",
        (data.variables.take(rows),),
        data.dates,
        model.weights.statistics(paths.transpose(1, 0, 2)[rows], workers),
        "From the first observations, with the exogenous series as they were and no shocks.",
        Observed(data.dates, data.y.T[rows]),
        zero_line=False,
    )


_GROUP = "Specification"
SYSTEM_OUTPUTS = (
    Output("identification", "Order and rank conditions", _GROUP, identification),
    Output("equations", "Equations", _GROUP, equation_table, live=False, reported=True),
    Output("dynamic_simulation", "Dynamic simulation", _GROUP, dynamic_simulation, live=False),
    Output("roots", "Roots", _GROUP, root_chart, live=False),
)
