"""A and B models: `A e = B u`, with some entries of each matrix fixed and the rest estimated."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
lazy from scipy.special import chdtrc

from wold.core.dynamics.history import History, coefficient_name
from wold.core.errors import InputError, listing, within
from wold.core.identification.ab_likelihood import (
    Pattern,
    derivatives,
    impact_of,
    log_likelihood,
    maximise,
)
from wold.core.identification.point import PointScheme, Solved, Solver, centre, shock_names
from wold.core.identification.settings import AB
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers, stream
from wold.core.var.reduced_form import ReducedDraws, ReducedForm

MAX_AB_VARIABLES = 20
_STARTS = 32
_RESTARTS = 4
_LEVEL = 0.05
_SAME_HEIGHT = 1e-9


@dataclass(frozen=True, eq=False)
class Maximum:
    matrices: Array  # [2, n, n]
    root: Array  # of the unrestricted covariance
    height: float
    unique: bool


@dataclass(frozen=True, eq=False, kw_only=True)
class ABModel(PointScheme):
    pattern: Pattern

    def solver(self, reduced: ReducedForm, workers: Workers) -> Solver:
        best = self.maximum(reduced, workers)

        def solve(drawn: ReducedDraws) -> Solved:
            matrices, solved = self._fit(best, drawn.root, workers)
            impacts = np.full(drawn.root.shape, np.nan)
            impacts[solved] = impact_of(matrices[solved])
            # Elimination leaves rounding where the pattern implies a zero.
            impacts[np.abs(impacts) < 1e-13 * np.abs(impacts).max(axis=2, keepdims=True)] = 0.0
            return Solved(drawn, impacts, self.pattern.values(matrices))

        summary: dict[str, object] = {}
        warnings = []
        if self.pattern.surplus:
            summary["overidentification"] = test = self.likelihood_ratio(best)
            warnings += [overidentification_sentence(test)] if test["p_value"] < _LEVEL else []
        if not best.unique:
            warnings += [
                "Other values of A and B fit exactly as well, with other responses: the model is identified "
                "only locally. The results are for the solution in which shocks most move their own variables."
            ]
        return Solver(solve, summary, warnings, most=20_000 // (20 + self.pattern.parameters**2 // 4))

    def maximum(self, reduced: ReducedForm, workers: Workers) -> Maximum:
        """The best of many starts, at the point estimate or the posterior mean of Σ."""
        root, pattern = centre(reduced, self.history).root, self.pattern
        deviations = np.linalg.norm(root[0], axis=1)
        starts = pattern.starts(deviations, stream(0, "starts"), _STARTS)
        values, heights = maximise(pattern, starts, root, workers.check)
        if heights.max() < (-_SAME_HEIGHT if not pattern.surplus else np.finfo(float).min):
            raise InputError(
                "No A and B of this pattern fit the residuals' covariance: the likelihood has no regular "
                "maximum. Fix other entries.",
                "scheme",
            )
        tied = pattern.filled(values[heights > heights.max() - _SAME_HEIGHT])
        shares = np.square(impact_of(tied) / deviations[:, None])
        best = int(np.trace(shares, axis1=1, axis2=2).argmax())
        matrices = self._turned(tied[best : best + 1], self._negative(tied[best])[None])[0]
        return Maximum(matrices, root[0], float(heights.max()), bool(np.ptp(shares, axis=0).max() < 1e-3))

    def _fit(self, best: Maximum, roots: Array, workers: Workers) -> tuple[Array, NDArray[np.bool_]]:
        """A and B for each covariance, starting from the best fit, and which of them are solutions."""
        pattern = self.pattern
        values, solved = np.empty((len(roots), pattern.parameters)), np.zeros(len(roots), bool)
        # A solution can lie beyond a pole, such as a slope that passes through the vertical.
        others = pattern.starts(np.linalg.norm(best.root, axis=1), stream(0, "starts"), _RESTARTS)
        for start in (pattern.values(best.matrices), *others):
            if (left := np.flatnonzero(~solved)).size:
                values[left], heights = maximise(pattern, start[None], roots[left], workers.check)
                solved[left] = np.isfinite(heights) if pattern.surplus else heights > -_SAME_HEIGHT
        matrices = np.where(solved[:, None, None, None], self.pattern.filled(values), best.matrices)
        agreement = np.linalg.solve(impact_of(best.matrices[None]), impact_of(matrices))
        return self._turned(matrices, np.diagonal(agreement, axis1=1, axis2=2) < 0), solved

    def likelihood_ratio(self, best: Maximum) -> dict[str, float]:
        statistic, degrees = max(0.0, -2 * self.history.periods * best.height), self.pattern.surplus
        return {"statistic": statistic, "degrees": degrees, "p_value": float(chdtrc(degrees, statistic))}

    def standard_errors(self, best: Maximum) -> Array:
        """From the expected information."""
        information = derivatives(self.pattern, best.matrices[None], best.root[None])[1][0]
        return np.sqrt(np.diag(np.linalg.inv(information)) / self.history.periods)

    @property
    def parameter_names(self) -> list[str]:
        variables = self.history.variables.names
        return [
            coefficient_name("AB"[which], variables[row], (variables, self.shocks)[which][column])
            for which, row, column in zip(*self.pattern.free, strict=True)
        ]

    def _negative(self, matrices: Array) -> NDArray[np.bool_]:
        """The shocks to turn so that B's diagonal is positive or, where that is fixed, A's."""
        a, b = matrices
        fixed = np.nan_to_num(self.pattern.entries[1]).any(axis=0)
        leading = np.where(np.diag(b) != 0, np.diag(b), b[(b != 0).argmax(axis=0), np.arange(len(b))])
        return np.where(fixed, np.diag(a), leading) < 0

    def _turned(self, matrices: Array, turn: NDArray[np.bool_]) -> Array:
        """Change the sign of the shocks in `turn`, [draws, shock], wherever the fixed entries allow it."""
        fixed = np.nan_to_num(self.pattern.entries) != 0
        for shock, signs in enumerate(np.where(turn, -1.0, 1.0).T):
            rows = fixed[1, :, shock]
            if fixed[:, rows].sum() == rows.sum():
                matrices[:, 1, :, shock] *= signs[:, None]
                matrices[:, :, rows] *= signs[:, None, None, None]
        return matrices


def overidentification_sentence(test: dict[str, float]) -> str:
    verdict = "rejected" if test["p_value"] < _LEVEL else "not rejected"
    return (
        f"The over-identifying restrictions are {verdict} at {_LEVEL:.0%}: "
        f"likelihood ratio χ²({test['degrees']}) = {test['statistic']:.2f}, p = {test['p_value']:.3f}."
    )


def read_pattern(settings: AB, history: History) -> Pattern:
    variables = history.variables
    entries = np.array([np.eye(len(variables)), np.diag(np.full(len(variables), np.nan))])
    for matrix, key, given in zip(entries, "ab", (settings.a, settings.b), strict=True):
        for row, columns in given.items():
            for column, value in columns.items():
                with within(key, row, column):
                    matrix[variables.index(row), variables.index(column)] = (
                        np.nan if value == "free" else value
                    )
    return Pattern(entries)


def ab_scheme(settings: AB, history: History) -> ABModel:
    n = len(history.variables)
    if n > MAX_AB_VARIABLES:
        raise InputError(f"An A and B model takes at most {MAX_AB_VARIABLES} variables, not {n}.")
    pattern = read_pattern(settings, history)
    if not pattern.parameters:
        raise InputError('A and B have nothing to estimate. Mark some entries "free".')
    if pattern.surplus < 0:
        raise InputError(
            f"A and B are not identified: {pattern.parameters} entries are free, but the residuals' covariance "
            f"determines at most {pattern.parameters + pattern.surplus}. Fix {-pattern.surplus} more."
        )
    spare = f"{pattern.surplus} over-identifying restriction{'s' * (pattern.surplus != 1)}"
    note = f"The shocks are identified as a point, {f'with {spare}' if pattern.surplus else 'exactly'}."
    shocks = shock_names(settings.names, history.variables.names)
    model = ABModel(history=history, shocks=shocks, notes=(note,), pattern=pattern)
    _check_rank(model)
    return model


def _check_rank(model: ABModel) -> None:
    """The information matrix is singular either almost everywhere or almost nowhere, so random values decide."""
    pattern, n = model.pattern, len(model.shocks)
    matrices = pattern.filled(pattern.starts(np.ones(n), stream(0, "rank"), 8)[1:4])
    root = np.broadcast_to(np.eye(n), (len(matrices), n, n))
    if (
        not np.isfinite(log_likelihood(matrices, root)).all()
        or (np.linalg.cond(matrices) > 1e14).any(axis=1).all()
    ):
        raise InputError("Whatever the free entries, A or B is singular. Look for a row or column of zeros.")
    information = derivatives(pattern, matrices, root)[1]
    sizes = np.sqrt(np.diagonal(information, axis1=1, axis2=2))
    spectrum, directions = np.linalg.eigh(information / sizes[:, None] / sizes[:, :, None])
    best = spectrum[:, 0].argmax()
    if (flat := spectrum[best] < 1e-12).any():
        involved = np.abs(directions[best][:, flat]).max(axis=1) > 1e-5
        names = listing(name for name, loose in zip(model.parameter_names, involved, strict=True) if loose)
        raise InputError(
            f"A and B are not identified: {names} can change together without changing the fit. "
            f"Fix {flat.sum()} of them."
        )
