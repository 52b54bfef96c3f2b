"""Say why a model has no unique stable solution."""

from collections.abc import Sequence

import numpy as np

from wold.core.equations.schur import STABLE, Schur
from wold.core.equations.system import System
from wold.core.errors import InputError, counted, listing
from wold.core.numerics.arrays import Array

_TIMING = (
    "Check the timing: a variable carries the date at which it is decided, so the stock that is used today is "
    "k(-1), and an exogenous process is a = rho*a(-1) + e."
)


def check_derivatives(system: System, matrix: Array) -> None:
    if np.isfinite(matrix).all():
        return
    for (row, key, _), (_, column) in zip(system.terms, system.program.dynamic_entries, strict=False):
        if not np.isfinite(matrix[row, column]):
            raise system.residuals.dynamic[row][0].text.error(
                f"At the steady state, this equation has no finite derivative with respect to {key.name}."
            )


def explain(system: System, matrix: Array, schur: Schur, remedies: Sequence[str]) -> InputError:
    if schur.verdict == "singular":
        return _singular(system, matrix)
    moduli = np.sort(np.abs(schur.roots))
    count = (
        f"{counted(schur.unstable, 'root')} outside the unit circle for "
        f"{counted(len(system.forward_names), 'forward-looking variable')}"
    )
    if schur.verdict == "indeterminate":
        nearest = moduli[moduli <= STABLE][-1]
        opening = f"The model has many stable solutions (indeterminacy): {count}; the largest inside is {nearest:.4g}."
    elif schur.verdict == "explosive":
        nearest = moduli[moduli > STABLE][0]
        opening = f"The model has no stable solution: {count}; the smallest outside is {nearest:.4g}."
    else:
        opening = (
            f"The model has no unique stable solution: it has {count}, but the rank condition fails, "
            "as when one part explodes and another is indeterminate."
        )
    lists = (
        f"Forward-looking: {listing(system.forward_names, most=30) or 'none'}. "
        f"States: {listing(system.state_names, most=30) or 'none'}."
    )
    return InputError(" ".join([opening, *remedies, lists, *[_TIMING] * ("timing" not in "".join(remedies))]))


def _singular(system: System, matrix: Array) -> InputError:
    """A dependence among the equations holds at every frequency, so one arbitrary frequency shows it."""
    program, z = system.program, 0.7391
    a, b, c, _ = np.split(
        matrix.copy(), np.cumsum([len(program.states), program.size, len(program.forward)]), 1
    )
    b[:, program.states] += a / z
    b[:, program.forward] += c * z
    left, _, right = np.linalg.svd(b)

    def involved(vector: Array) -> list[int]:
        return np.flatnonzero(np.abs(vector) > 1e-6 * np.abs(vector).max()).tolist()

    equations = system.residuals.dynamic
    rows = [equations[row][0] for row in involved(left[:, -1]) if row < len(equations)]
    names = [system.column_names[column] for column in involved(right[-1])]
    cause = "says nothing to first order" if len(rows) == 1 else "are not independent"
    message = (
        f"The equations do not determine {listing(names)}: {listing((row.label for row in rows), most=6)} {cause}. "
        "Is one repeated, or implied by the others, as by Walras' law?"
    )
    return rows[-1].text.error(message) if rows else InputError(message)
