"""The VARX and the VECM that a cointegrated equilibrium system implies."""

import numpy as np
import pandas as pd

from wold.core.indirect.linear.equilibrium import Equilibrium, equilibrium
from wold.core.indirect.linear.subject import linearised
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers
from wold.core.results.shapes import Table
from wold.core.study.plan import NoOptions, Output
from wold.core.study.solved import SolvedFit


def implied_relationships(fit: SolvedFit, options: NoOptions, workers: Workers) -> Table:
    system = _system(fit)
    note = "Each variable's equilibrium value. Its gap from that is stationary."
    return _table("Implied cointegrating relationships", system, [*system.drivers], [system.long_run], note)


def implied_varx(fit: SolvedFit, options: NoOptions, workers: Workers) -> Table:
    system = _system(fit)
    terms = [*(f"{name}(-1)" for name in system.variables), *system.drivers]
    terms += [*(f"{name}(-1)" for name in system.drivers), *fit.solver.shocks]
    blocks = [system.persistence, system.long_run, -system.persistence @ system.long_run, system.impact]
    return _table("Implied VARX", system, terms, blocks, "A column is the equation of that variable.")


def implied_vecm(fit: SolvedFit, options: NoOptions, workers: Workers) -> Table:
    system = _system(fit)
    terms = [
        *(f"gap of {name}" for name in system.variables),
        *(f"change in {name}" for name in system.drivers),
    ]
    blocks = [system.persistence - np.eye(len(system.variables)), system.long_run, system.impact]
    note = "A column is the change in that variable. A gap is last period's distance from equilibrium."
    return _table("Implied VECM", system, [*terms, *fit.solver.shocks], blocks, note)


def _system(fit: SolvedFit) -> Equilibrium:
    return equilibrium(fit.solver.system, linearised(fit.solver, *fit.centre))


def _table(title: str, system: Equilibrium, terms: list[str], blocks: list[Array], note: str) -> Table:
    values = np.hstack(blocks).T
    values[np.abs(values) < 1e-13 * np.abs(values).max()] = 0
    frame = pd.DataFrame(values, columns=list(system.variables))
    frame.insert(0, "term", terms, allow_duplicates=True)
    return Table(title, frame, f"{note} Constants and trends are left out.")


_GROUP = "Equilibrium system"
EQUILIBRIUM_OUTPUTS = (
    Output("implied_relationships", "Implied relationships", _GROUP, implied_relationships, reported=True),
    Output("implied_varx", "Implied VARX", _GROUP, implied_varx, reported=True),
    Output("implied_vecm", "Implied VECM", _GROUP, implied_vecm, reported=True),
)
