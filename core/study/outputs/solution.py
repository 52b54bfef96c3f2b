"""The steady state, moments, roots and decision rule of a model written as equations."""

from typing import Annotated

import numpy as np
import pandas as pd

from wold.core.dynamics.forecasts import run_forward
from wold.core.equations.linear_form import linear_model
from wold.core.equations.magnitudes import is_noise
from wold.core.equations.moments import LAGS, Moments, filtered_moments
from wold.core.equations.parameters import current_values
from wold.core.errors import InputError, counted
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers, stream
from wold.core.results.axes import Axis, long_frame
from wold.core.results.shapes import Bands, Roots, Table
from wold.core.settings import Settings, about
from wold.core.study.outputs.solved_responses import only_shown
from wold.core.study.plan import NoOptions, Output
from wold.core.study.solved import POINT, SolvedFit

_MOST_SIMULATED = 20_000_000
_SMOOTHEST = 1e7


class MomentOptions(Settings, frozen=True, kw_only=True):
    hp_filter: Annotated[
        float | None,
        about(
            "HP filter",
            "The moments of the Hodrick-Prescott cycle: 1600 for quarters, 0 for no filter.",
            blank="as the file asks",
            ge=0,
            le=_SMOOTHEST,
        ),
    ] = None


class SimulationOptions(Settings, frozen=True, kw_only=True):
    periods: Annotated[int, about("Periods", "The length of the path.", ge=1, le=1_000_000)] = 200
    drop: Annotated[int, about("Drop", "Periods to discard first.", ge=0, le=1_000_000)] = 100
    path: Annotated[int, about("Path", "Another number gives other shocks.", ge=1, le=10**9)] = 1


def _variables(fit: SolvedFit) -> Axis:
    return Axis("variable", tuple(fit.solver.variables[row] for row in fit.shown))


def _where(fit: SolvedFit) -> str:
    return "" if fit.weights.has_point else "At the posterior mean of the parameters. "


def steady_state_table(fit: SolvedFit, options: NoOptions, workers: Workers) -> Table:
    names = fit.solver.model.names("variable")
    frame = pd.DataFrame({"variable": names, "value": fit.centre[1].steady[: len(names)] + 0.0})
    return Table("Steady state", frame, _where(fit))


def _asked_filter(fit: SolvedFit) -> float:
    command = fit.solver.model.commands.get("stoch_simul")
    try:
        asked = float(command.options.get("hp_filter", 0)) if command else 0.0
    except ValueError:
        asked = np.nan
    if not 0 <= asked <= _SMOOTHEST:
        raise InputError(f"The file's hp_filter must be a number from 0 to {_SMOOTHEST:g}.", "hp_filter")
    return asked


def _moments(fit: SolvedFit, options: MomentOptions) -> tuple[Moments, Array, str]:
    """The moments, the variances with NaN for a constant, and a note."""
    smoothing = _asked_filter(fit) if options.hp_filter is None else options.hp_filter
    found = filtered_moments(fit.centre[1], smoothing) if smoothing else fit.moments
    note = (
        f"{_where(fit)}Theoretical, {f'after an HP filter of {smoothing:g}' if smoothing else 'unfiltered'}."
    )
    if np.isnan(found.variances[fit.shown]).any():
        note += " A variable that follows a unit root has none."
    moving = ~is_noise(np.sqrt(found.variances)[:, None], fit.magnitudes)[:, 0] & (found.variances > 0)
    return found, np.where(moving, found.variances, np.nan), note


def moment_table(fit: SolvedFit, options: MomentOptions, workers: Workers) -> Table:
    (found, divisor, note), rows = _moments(fit, options), fit.shown
    variances = np.where(np.isnan(divisor), found.variances * 0, divisor)[rows]
    columns = {
        "mean": fit.centre[1].steady[rows] + variances * 0,
        "std": np.sqrt(variances),
        "variance": variances,
    }
    lagged = (found.autocovariances / divisor[:, None])[rows]
    columns |= {f"autocorrelation_{lag + 1}": lagged[:, lag] for lag in range(LAGS)}
    return Table("Moments", long_frame([_variables(fit)], columns), note)


def correlation_table(fit: SolvedFit, options: MomentOptions, workers: Workers) -> Table:
    (found, divisor, note), rows, names = _moments(fit, options), fit.shown, _variables(fit).names
    matrix = (found.covariance / np.sqrt(np.outer(divisor, divisor)))[np.ix_(rows, rows)]
    frame = pd.DataFrame(matrix, columns=list(names))
    frame.insert(0, "variable", list(names), allow_duplicates=True)
    return Table("Correlations", frame, note)


def long_run_shares(fit: SolvedFit, options: MomentOptions, workers: Workers) -> Table:
    found, divisor, note = _moments(fit, options)
    axes = [_variables(fit), Axis("shock", fit.solver.shocks)]
    frame = long_frame(axes, {"share": (found.by_shock / divisor[:, None])[fit.shown]})
    return Table("Unconditional variance decomposition", frame, f"Shares from 0 to 1. {note}")


def rule_table(fit: SolvedFit, options: NoOptions, workers: Workers) -> Table:
    solver, solution = fit.solver, fit.centre[1]
    carried = (solver.system.carried[state] for state in solution.states)
    causes = [*(f"{name}({(shift or 0) - 1})" for name, shift in carried), *solver.shocks]
    frame = pd.DataFrame(np.hstack([solution.transition, solution.impact])[fit.shown], columns=causes)
    frame.insert(0, "variable", list(_variables(fit).names), allow_duplicates=True)
    note = "Each variable's deviation from the steady state, on those of the states and on shocks of size 1."
    return Table("Decision rule", frame, _where(fit) + note)


def root_chart(fit: SolvedFit, options: NoOptions, workers: Workers) -> Roots:
    schur, system = fit.solver.report(fit.centre[0]).schur, fit.solver.system
    note = (
        f"{_where(fit)}{counted(schur.unstable, 'root')} outside the unit circle, for "
        f"{counted(len(system.forward_names), 'forward-looking variable')}. Zero and infinite roots are not shown."
    )
    return Roots("Roots", schur.roots[(np.abs(schur.roots) > 1e-6) & (np.abs(schur.roots) < 1e6)], note)


def parameter_table(fit: SolvedFit, options: NoOptions, workers: Workers) -> Table:
    values = current_values(fit.solver.model, fit.solver.fixed)
    frame = POINT.parameter_frame(list(values), np.array([*values.values()]).reshape(-1, 1), workers)
    return Table("Parameters", frame, "The values in force; none is estimated.")


def simulation(fit: SolvedFit, options: SimulationOptions, workers: Workers) -> Bands:
    solution, total = fit.centre[1], options.drop + options.periods
    model = linear_model(fit.solver, [solution], POINT)
    if total * len(model.variables) > _MOST_SIMULATED:
        raise InputError(
            f"This model has room for {_MOST_SIMULATED // len(model.variables):,} periods.", "periods"
        )
    shocks = stream(fit.seed, "simulation", options.path).standard_normal((total, len(model.shocks), 1))
    start = model.history.final_state(model.coefficients)
    paths = run_forward(model.coefficients, model.impact, start, np.ones((total, 1)), shocks, workers)
    values = POINT.statistics(paths[options.drop :].transpose(1, 0, 2), workers)
    periods = Axis("period", tuple(range(1, options.periods + 1)), caption="Period")
    note = f"{_where(fit)}One path in levels, with Gaussian shocks."
    return Bands("Simulation", (model.variables,), periods, values, note, zero_line=False)


def skipped_table(fit: SolvedFit, options: NoOptions, workers: Workers) -> Table:
    rows = [(str(text.origin), text.text.count("\n") + 1, text.brief) for text in fit.solver.model.skipped]
    frame = pd.DataFrame(rows, columns=["place", "lines", "statement"])
    return Table("Skipped statements", frame, "None of these changes the model as it is first solved.")


_GROUP = "Solution"
SOLUTION_OUTPUTS = (
    Output(
        "steady_state", "Steady state", _GROUP, steady_state_table, reported=True, layout="row_per_variable"
    ),
    Output(
        "moments",
        "Moments",
        _GROUP,
        moment_table,
        MomentOptions,
        live=False,
        reported=True,
        layout="row_per_variable",
    ),
    Output(
        "correlations", "Correlations", _GROUP, correlation_table, MomentOptions, written=False, live=False
    ),
    Output("variance_long_run", "Unconditional variance", _GROUP, long_run_shares, MomentOptions, live=False),
    Output("decision_rule", "Decision rule", _GROUP, rule_table, written=False),
    Output("roots", "Roots", _GROUP, root_chart, live=False),
    only_shown(Output("simulation", "Simulation", _GROUP, simulation, SimulationOptions, written=False)),
    Output("skipped", "Skipped statements", _GROUP, skipped_table, written=False),
)
CALIBRATION_OUTPUT = Output(
    "parameters", "Parameters", "Parameters", parameter_table, reported=True, leading=True
)
