"""The reduced forms of a cointegrated equilibrium system, `A x_t = B z_t + u_t`.

The `z` are integrated and `u_t = P u_{t−1} + e_t`. With `Π = A⁻¹B` and `Q = A⁻¹PA`, up to constants:

    VARX   x_t = Q x_{t−1} + Π z_t − QΠ z_{t−1} + A⁻¹e_t
    VECM   Δx_t = Π Δz_t − (I − Q)(x_{t−1} − Π z_{t−1}) + A⁻¹e_t
"""

from dataclasses import dataclass

import numpy as np

from wold.core.equations.solver import Solver
from wold.core.equations.system import System
from wold.core.errors import InputError, listing
from wold.core.indirect.linear.error_processes import error_processes
from wold.core.numerics.arrays import Array


@dataclass(frozen=True, eq=False)
class Equilibrium:
    variables: tuple[str, ...]
    drivers: tuple[str, ...]
    long_run: Array  # Π
    persistence: Array  # Q
    impact: Array  # of each shock on x, given z


def is_equilibrium(solver: Solver) -> bool:
    """Whether it has a process with a unit root, and all its equations but the processes are static."""
    processes = error_processes(solver.system)
    rows = {each.row for each in processes}
    others = [key for row, key, _ in solver.system.terms if row not in rows]
    if not (rows and others and solver.system.linear) or any(key.shift for key in others):
        return False
    totals = dict.fromkeys(rows, 0.0)
    for row, key, slope in solver.system.terms:
        if row in rows and key.name not in solver.shocks:
            totals[row] += solver.system.value_of(slope, solver.values)
    return any(abs(total) < 1e-9 for total in totals.values())


def equilibrium(system: System, matrix: Array) -> Equilibrium:
    """From [A B C D]. Where identities make `x` longer than `u`, Q is one of many that serve equally."""
    processes, ns = error_processes(system), len(system.state_names)
    drivers = [each for each in processes if each.integrated(matrix)]
    errors = [each for each in processes if each not in drivers]
    if not drivers:
        raise InputError("No series is integrated. Give each driver an equation such as z = z(-1) + e_z.")
    if longer := [each.name for each in errors if each.lags != (1,)]:
        raise InputError(f"A VARX of one lag needs AR(1) errors, unlike {listing(longer)}.")
    declared = range(len(system.model.names("variable")))
    rows = [row for row in declared if row not in {each.row for each in processes}]
    own = [i for i in declared if i not in {each.variable for each in processes}]
    solved = -np.linalg.solve(matrix[np.ix_(rows, [ns + i for i in own])], matrix[rows])
    long_run, loading = (solved[:, [each.column for each in group]] for group in (drivers, errors))
    shocks = slice(matrix.shape[1] - len(system.shocks), None)
    innovations = [-matrix[each.row, shocks] / matrix[each.row, each.column] for each in errors]
    # A shock that enters an equilibrium condition itself is an error with no persistence.
    direct = solved[:, shocks][:, solved[:, shocks].any(axis=0)]
    roots = np.array([*(each.coefficients(matrix)[0] for each in errors), *[0.0] * direct.shape[1]])
    every = np.hstack([loading, direct])
    if np.linalg.matrix_rank(every) < every.shape[1]:
        raise InputError("The errors cannot be told apart in the variables, so these follow no finite VARX.")
    return Equilibrium(
        tuple(system.column_names[i] for i in own),
        tuple(each.name for each in drivers),
        long_run,
        every * roots @ np.linalg.pinv(every),
        loading @ np.reshape(innovations, (len(errors), len(system.shocks))) + solved[:, shocks],
    )
