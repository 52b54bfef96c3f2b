"""Recover a model's errors from a sample, and refit their processes.

Given expectations, the equations at each date can be solved for the shocks and the unobserved variables. The exact
method takes the expectations from the solved model, so it refits, solves again and repeats until nothing changes.
LIML takes those of the observed variables from a VAR(1).
"""

from dataclasses import dataclass, replace
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from wold.core.equations.doubling import SOLVED, UNSURE, eliminate
from wold.core.equations.schur import solve_by_schur
from wold.core.errors import InputError, counted, listing
from wold.core.indirect.linear.inversion import EXPLODED, RESTLESS, SINGULAR, Layout, settle
from wold.core.indirect.linear.process import Process
from wold.core.indirect.linear.subject import Solved, Subject
from wold.core.numerics.arrays import Array, Indices

Method = Literal["exact", "liml"]
Detrend = Literal["none", "constant", "linear"]

_REASONS = {
    SINGULAR: "The observed variables do not determine the shocks, or an error never varies",
    EXPLODED: "The recovered errors explode, as the shocks cannot be read from present and past data",
    RESTLESS: "The refitted error processes never settle",
}


@dataclass(frozen=True, eq=False)
class Recovered:
    matrix: Array  # [A B C D] with the refitted coefficients
    errors: Array  # [process, date]
    innovations: Array  # [date, shock], from Layout.first
    process: Process  # the bootstrap


def obstacle(subject: Subject) -> str:
    """Why the errors cannot be recovered; empty if they can."""
    shocks, observed = len(subject.active_shocks), len(subject.observed)
    if subject.measured:
        return f"{listing(subject.measured)} would be measured with error"
    if shocks != observed:
        return f"there {'is' if shocks == 1 else 'are'} {counted(shocks, 'shock')} for {observed} observed series"
    return ""


class Recovery:
    """For one set of parameters and any number of samples. Only dates that are `usable` are resampled."""

    def __init__(
        self, solved: Solved, method: Method, detrend: Detrend | None, usable: Indices | None
    ) -> None:
        if reason := obstacle(solved.subject):
            raise InputError(
                f"The errors cannot be recovered from the data, as {reason}. Observe one series for each shock, "
                'or set errors = "given".',
                "errors",
            )
        subject, system = solved.subject, solved.subject.solver.system
        self.solved, self.method, self.usable, self.program = solved, method, usable, subject.solver.program
        shocks, ns = [system.shocks.index(name) for name in subject.active_shocks], len(self.program.states)
        self.processes = [each for each in subject.processes if each.shock in shocks]
        rows, observed = {each.row for each in self.processes}, subject.rows.tolist()
        table = np.zeros((len(self.processes), 5), np.int64)
        lags = np.zeros(
            (len(table), max((len(each.lags) for each in self.processes), default=0), 2), np.int64
        )
        for k, each in enumerate(self.processes):
            integrated = each.integrated(solved.matrix)
            table[k] = each.row, each.variable, shocks.index(each.shock), integrated, len(each.lags)
            lags[k, : len(each.lags)] = list(zip(each.lags, each.lag_columns, strict=True))
        lost = max([1, *(-(key.shift or 0) for row, key, _ in system.terms if row not in rows)])
        covariance, permanent = solved.process.covariance(1 - 1e-7), _permanent(solved)[shocks]
        # With a unit root the data's levels are arbitrary, so each relationship needs a constant of its own.
        detrend = detrend or ("linear" if method == "liml" else "constant" if permanent.any() else "none")
        self.detrend = detrend
        forecast = [
            observed.index(f) if method == "liml" and f in observed else -1 for f in self.program.forward
        ]
        self.layout = Layout(
            subject.rows,
            np.array([i for i in range(self.program.size) if i not in observed], np.int64),
            np.array(shocks, np.int64),
            np.array(forecast, np.int64),
            table,
            lags,
            lost,
            lost + int(lags[..., 0].max(initial=0)),
            permanent.astype(np.int64),
            np.where(permanent, 1, get_args(Detrend).index(detrend)),
            _projection(covariance[ns:, ns:], covariance[ns:, :ns]),
        )

    def recover(self, data: Array) -> Recovered:
        """From `data` [observed, date]. Raises InputError where that fails."""
        given, layout, program = self.solved.process, self.layout, self.program
        if data.shape[1] < layout.first + 2 * len(data) + 5:
            raise InputError(f"{data.shape[1]} periods are too few to recover the errors from.", "errors")
        gaps = self._gaps(data)
        forecasts: Array = np.zeros((len(data), len(data)))
        if self.method == "liml":
            forecasts = _projection(gaps[:-1].T @ gaps[:-1], gaps[:-1].T @ gaps[1:])
        matrix, rounds = self.solved.matrix.copy(), np.zeros(1, np.int64)
        rule: Array = np.empty((0, 0))
        while True:
            status, rule, errors, innovations = settle(program, layout, matrix, rule, forecasts, gaps, rounds)
            careful = None
            if status == UNSURE:
                careful = solve_by_schur(matrix, np.ones(program.size), program.states, program.forward).rule
            if careful is None:
                break
            rule = np.ascontiguousarray(careful)
        if status != SOLVED:
            reason = _REASONS.get(
                status, "With the refitted error processes there is no unique stable solution"
            )
            raise InputError(f'{reason}. Try another way to find the errors, such as "given".', "errors")
        pool = (
            innovations
            if self.usable is None
            else innovations[self.usable[self.usable >= layout.first] - layout.first]
        )
        if len(pool) < 2 * len(data) + 5:
            raise InputError(f"Only {counted(len(pool), 'date')} would be left to resample.", "leave_out")
        ns = len(program.states)
        loading = rule[np.ix_([*program.states, *layout.observed], [*range(ns), *(ns + layout.shocks)])]
        return Recovered(
            matrix, errors, innovations, replace(given, loading=loading, innovations=pool, from_rest=True)
        )

    def cautions(self, data: Array) -> tuple[str, ...]:
        """No feature shows the series' levels, yet they pass into errors that are fitted without a constant."""
        gaps = self._gaps(data)
        far = np.array(self.solved.process.observed)[np.abs(gaps.mean(axis=0)) > gaps.std(axis=0)]
        if self.detrend != "none" or not far.size:
            return ()
        return (
            f"On average, {listing(far)} {'lies' if far.size == 1 else 'lie'} far from the steady state, which counts "
            'against the model. To test its dynamics alone, set detrend = "constant".',
        )

    def _gaps(self, data: Array) -> Array:
        """[date, observed], from the steady state and its trends."""
        given = self.solved.process
        return np.ascontiguousarray(
            data.T - given.level - np.outer(np.arange(1, data.shape[1] + 1), given.slope)
        )

    def as_truth(self, recovered: Recovered) -> Process:
        """The fitted model as a source of data: not from rest, and with no mean in a shock unless it is a drift."""
        pool = recovered.process.innovations
        assert pool is not None
        # Noise alone makes a mean look like a drift, which would leave the pseudo-samples too easy to fit.
        means = pool.mean(axis=0)
        drifts = np.sign(means) * np.sqrt(np.maximum(means**2 - 2 * pool.var(axis=0, ddof=1) / len(pool), 0))
        means -= drifts * self.layout.permanent
        truth = replace(recovered.process, innovations=pool - means, from_rest=False)
        if self.usable is None:
            return truth
        # The data's features include the dates left out, so those of their stand-ins must too.
        first = self.layout.first
        dates = np.setdiff1d(first + np.arange(len(recovered.innovations)), self.usable)
        return replace(truth, crises=(dates, recovered.innovations[dates - first] - means))


def _permanent(solved: Solved) -> NDArray[np.bool_]:
    """Whether each shock moves an observed variable for good."""
    solution, rows = solved.solution, solved.subject.rows
    late = (
        np.linalg.matrix_power(solution.transition[solution.states], 2**19) @ solution.impact[solution.states]
    )
    return np.abs(solution.transition[rows] @ late).max(axis=0) > 1e-6 * np.abs(solution.impact).max(axis=0)


def _projection(own: Array, cross: Array) -> Array:
    """`(own⁻¹ cross)'`; NaN if there is none."""
    sizes = np.sqrt(np.maximum(np.diag(own), 1e-300))
    work = np.hstack([own / sizes, cross]) / sizes[:, None]
    solved = eliminate(work)
    return np.ascontiguousarray(work[:, len(own) :].T / sizes * (1.0 if solved else np.nan))
