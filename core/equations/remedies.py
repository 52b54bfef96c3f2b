"""Look for one small change that gives an unsolvable model a unique stable solution."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import islice

import numpy as np

from wold.core.equations.evaluation import calibrate, dynamic_system
from wold.core.equations.parameters import computed, current_values
from wold.core.equations.schur import solve_by_schur
from wold.core.equations.steady_state import steady_state
from wold.core.equations.system import System
from wold.core.errors import InputError, listing
from wold.core.numerics.arrays import Array

_FACTORS = (0.9, 1.1, 0.75, 1.5, 0.5, 2.0, 4.0, -1.0)


def remedies(system: System, values: Mapping[str, float]) -> list[str]:
    """Sentences for the message. The number of trials falls with the model's size, to keep the wait short."""
    trials = int(1.5e6 / (system.program.size + 10) ** 2.5)
    if timing := _retimed(system, values, max(2, trials // 8)):
        k = timing[0]
        return [
            f"This looks like a slip in timing: there is a unique solution with {listing(timing)} dated "
            f"one period earlier throughout, so write {k} for {k}(+1), and {k}(-1) for {k}."
        ]
    changes = list(islice(_changed(system, values, min(trials, 150)), 3))
    return [f"It has a unique solution with, for instance, {listing(changes, 'or')}."] if changes else []


def _retimed(system: System, values: Mapping[str, float], trials: int) -> list[str]:
    """Try the variables whose equation looks like a law of motion: a lead on the left, and the current value."""
    model = system.model
    dates: dict[int, set[tuple[str, int]]] = {}
    for row, key, _ in system.terms:
        dates.setdefault(row, set()).add((key.name, key.shift or 0))
    suspects = []
    for row, terms in dates.items():
        leads = {name for name, shift in terms if shift > 0}
        text = "".join(system.residuals.dynamic[row][0].text.text.split()).replace("(1)", "(+1)")
        for name in leads:
            on_left = f"{name}(+1)" in text.partition("=")[0]
            if (name, 0) in terms and on_left and name not in (*system.state_names, *model.predetermined):
                suspects.append(name)
    suspects = sorted(set(suspects))[:trials]
    for names in [*([name] for name in suspects), *([suspects] if len(suspects) > 1 else [])]:
        if _solves(
            System(replace(model, predetermined={*model.predetermined, *names}), (), values), np.empty(0)
        ):
            return names
    return []


def _changed(system: System, values: Mapping[str, float], trials: int) -> Iterator[str]:
    model = system.model
    known, derived = current_values(model, values), computed(model)
    names = [n for n in model.names("parameter") if known.get(n) and n in system.residuals.used - derived]
    if not names or trials < len(names):
        return
    varied, base = System(model, names, values), np.array([known[name] for name in names])
    found: set[int] = set()
    for factor, at in islice(((f, at) for f in _FACTORS for at in range(len(names))), trials):
        trial = base.copy()
        trial[at] = float(f"{known[names[at]] * factor:.3g}")
        # A share or a discount factor is not pushed past one.
        plausible = not (0.85 < base[at] < 1 <= trial[at]) and (factor > 0 or not found)
        if at not in found and plausible and _solves(varied, trial):
            found.add(at)
            yield f"{names[at]} = {trial[at]:g} (now {base[at]:.4g})"


def _solves(system: System, free: Array) -> bool:
    program = system.program
    try:
        point, _ = steady_state(system, free, calibrate(program, free)[0], thorough=False)
    except InputError:
        return False
    matrix = dynamic_system(program, free, point)
    if not np.isfinite(matrix).all():
        return False
    return solve_by_schur(matrix, system.levels(point), program.states, program.forward).verdict == "unique"
