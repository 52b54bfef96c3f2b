"""Find a steady state with care, or say why none was found."""

import numpy as np
lazy from scipy.optimize import least_squares

from wold.core.equations.evaluation import SETTLED, static_system
from wold.core.equations.system import System
from wold.core.errors import InputError, listing
from wold.core.numerics.arrays import Array

_ACCEPTED = 1e-8
_BLOCK_ROUNDING = 1e-5


class _Search:
    def __init__(self, system: System, free: Array, start: Array) -> None:
        self._linear = system.linear
        self._program, self._free, self._resting = system.program, free, start[system.program.unknowns :]

    def point(self, unknowns: Array) -> Array:
        return np.concatenate([unknowns, self._resting])

    def at(self, unknowns: Array) -> tuple[Array, Array, Array]:
        return static_system(self._program, self._free, self.point(unknowns))

    def errors(self, unknowns: Array) -> Array:
        residuals, _, sizes = self.at(unknowns)
        return np.nan_to_num(np.abs(residuals) / sizes, nan=np.inf, posinf=np.inf)

    def is_unique(self, x: Array) -> bool:
        """Locally, and as far as it matters: a linear model has the same responses around any steady state."""
        _, jacobian, sizes = self.at(x)
        scaled = np.nan_to_num(jacobian * (np.abs(x) + 0.01) / sizes[:, None], posinf=1, neginf=-1)
        return self._linear or np.linalg.svd(scaled, compute_uv=False)[-1] > 1e-11

    def newton(self, x: Array) -> Array:
        """Damped steps of least length, so that a variable with a unit root stays where it starts."""
        for _ in range(100):
            residuals, jacobian, sizes = self.at(x)
            errors = residuals / sizes
            if not np.isfinite(jacobian).all() or not np.abs(errors).max() > SETTLED:
                break
            units = np.maximum(np.abs(x), 1.0)
            scaled = jacobian * units
            rows = np.maximum(np.abs(scaled).max(axis=1), sizes)
            move = units * np.linalg.lstsq(scaled / rows[:, None], residuals / rows, rcond=1e-13)[0]
            before = np.linalg.norm(residuals / rows)
            for length in 0.5 ** np.arange(30):
                if np.linalg.norm(self.at(x - length * move)[0] / rows) < before * (1 - 1e-4 * length):
                    break
            else:
                break
            x = x - length * move
        return x

    def trust_region(self, x: Array) -> Array:

        def jacobian(x: Array) -> Array:
            return np.nan_to_num(self.at(x)[1], posinf=0, neginf=0)

        limit = int(np.clip(2e8 / len(x) ** 3, 10, 500))
        return self.newton(least_squares(lambda x: self.at(x)[0], x, jacobian, max_nfev=limit, gtol=1e-14).x)


def steady_state(system: System, free: Array, start: Array, thorough: bool = True) -> tuple[Array, list[str]]:
    """The point, and notes on how it was found."""
    program, model = system.program, system.model
    search, x = _Search(system, free, start), start[: program.unknowns]
    if wrong := [
        name for name, value in zip(system.point_names, start, strict=True) if not np.isfinite(value)
    ]:
        block = "steady_state_model" if model.steady_block else "initval"
        raise InputError(f"No steady state: the {block} block gives no real number for {listing(wrong)}.")
    with np.errstate(all="ignore"):
        first = search.errors(x)
        if program.trusted or first.max() <= SETTLED:
            return start, []
        # A variable without a starting value is zero, where logs and ratios fail.
        starts = (
            [x] if system.linear else [x, *(np.where(x == 0, other, x) for other in (1.0, 0.5, 0.1, -1.0))]
        )
        usable = [x for x in starts if np.isfinite(search.errors(x)).all()]
        tried = []
        for method in (search.newton, *([search.trust_region] if thorough and not system.linear else [])):
            for candidate in usable:
                tried.append(method(candidate))
                if search.errors(tried[-1]).max() <= _ACCEPTED:
                    notes = _found_notes(search.is_unique(tried[-1]), guessed=candidate is not x)
                    return search.point(tried[-1]), _block_notes(system, first) + notes
        if model.steady_block and first.max() <= _BLOCK_ROUNDING:
            return start, []
        best = x if model.steady_block else min(tried, key=lambda x: search.errors(x).max(), default=x)
        raise _failure(system, search.at(best)[0], search.errors(best))


def _found_notes(unique: bool, guessed: bool) -> list[str]:
    if guessed and not unique:
        raise InputError(
            "No steady state was found from the starting values, and the equations alone allow many, as with a "
            "unit root. Choose one in an initval or steady_state_model block."
        )
    if guessed:
        return [
            "The steady state was found from Wold's own starting values. A nonlinear model can have several, "
            "so check it, and choose with an initval block."
        ]
    unit_root = (
        "The steady state is not unique, as with a unit root. This one follows from the starting values."
    )
    return [] if unique else [unit_root]


def _block_notes(system: System, errors: Array) -> list[str]:
    model = system.model
    complete = {name for name, _ in model.steady_block} >= set(model.names("variable"))
    if not complete or errors.max() <= _BLOCK_ROUNDING:
        return []
    equation = system.residuals.static[errors.argmax()][0]
    return [
        f"The steady_state_model block does not satisfy {equation.label}; Wold solved on from its values."
    ]


def _failure(system: System, residuals: Array, errors: Array) -> InputError:
    equations = [equation for equation, _ in system.residuals.static]
    worst = [row for row in np.argsort(-errors, kind="stable")[:3] if errors[row] > _ACCEPTED]
    if not np.isfinite(residuals[worst[0]]):
        return equations[worst[0]].text.error(
            "No steady state: this equation gives no real number at the starting values. Look for a division "
            "by zero, or a log or power of a negative number, and set better values in an initval block."
        )
    misses = listing(f"{equations[row].label} by {abs(residuals[row]):.3g}" for row in worst)
    if system.linear:
        advice = (
            "The equations contradict each other at rest, as when a unit root has a drift. "
            "Write such a variable in differences, move the drift to observation_trends, or make the drift a "
            "variable with the equation g = g(-1), which the Kalman filter then estimates."
        )
    elif system.model.steady_block:
        advice = "Check the steady_state_model block against these equations."
    else:
        advice = "Check these equations, or give closer starting values in an initval block."
    return equations[worst[0]].text.error(
        f"No steady state was found. The nearest point misses {misses}. {advice}"
    )
