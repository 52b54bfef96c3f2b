"""Identification by external instruments (Stock and Watson, 2012; Mertens and Ravn, 2013).

An instrument's covariance with the residuals is a combination of the impacts of the shocks it moves with.
"""

from dataclasses import asdict, dataclass

import numpy as np

from wold.core.data.series import Dataset
from wold.core.dynamics.history import History
from wold.core.errors import InputError, listing, within
from wold.core.identification.first_stage import FirstStage, first_stage, weakness
from wold.core.identification.instrument_series import joined_instruments
from wold.core.identification.point import (
    PointScheme,
    Solved,
    Solver,
    centre,
    lower_triangular_rotation,
    positions,
    shock_names,
)
from wold.core.identification.settings import Instrument
from wold.core.numerics.arrays import Array, Indices
from wold.core.numerics.parallel import Workers
from wold.core.var.observations import weighted_like
from wold.core.var.reduced_form import ReducedDraws, ReducedForm, Resampled

_VALUES_PER_CHUNK = 400_000


@dataclass(frozen=True, eq=False, kw_only=True)
class Instrumented(PointScheme):
    series: tuple[str, ...]
    values: Array  # [T, instrument], standardised; NaN outside `rows`
    rows: Indices  # the dates of the sample at which every instrument is known
    targets: list[int]
    block: int | None

    def solver(self, reduced: ReducedForm, workers: Workers) -> Solver:
        stages, joint = self.first_stages(reduced)
        history, (fitted, known) = self.history, self._combined(reduced)
        warning = weakness(stages, joint)
        summary: dict[str, object] = {
            "instrument_sample": [str(history.first + int(row)) for row in self.rows[[0, -1]]],
            "instrument_observations": len(self.rows),
            "first_stage": [asdict(stage) for stage in stages],
            "weak_instrument": bool(warning),
        }

        def solve(drawn: ReducedDraws) -> Solved:
            return self._solve(drawn, self._residuals(drawn, reduced), fitted[None], 1.0)

        def posterior(random: np.random.Generator, count: int) -> Solved:
            drawn, weights = reduced.draw(random, count), random.standard_exponential((count, len(known), 1))
            return self._solve(drawn, self._residuals(drawn, reduced), known[None], weights)

        def bootstrap(random: np.random.Generator, count: int) -> Solved:
            assert isinstance(reduced, Resampled)
            dates = self.resampled_dates(random, count)
            drawn, residuals = reduced.refit(reduced.pool[dates])
            instruments = known[np.searchsorted(self.rows, dates[:, self.rows])]
            return self._solve(drawn, residuals[:, self.rows], instruments, 1.0)

        if resampled := isinstance(reduced, Resampled):
            summary["block_length"] = self.block_length(len(self.rows))
        most = _VALUES_PER_CHUNK // history.y.size
        return Solver(solve, summary, [warning] * bool(warning), bootstrap if resampled else posterior, most)

    def first_stages(self, reduced: ReducedForm) -> tuple[list[FirstStage], float]:
        names = [self.history.variables.names[target] for target in self.targets]
        with within("scheme", "series"):
            return first_stage(names, *self._first_stage_data(reduced))

    def block_length(self, dates: int) -> int:
        """At most a quarter of the dates. Long blocks are few, which makes bands too narrow."""
        return max(1, min(self.block or round(dates ** (1 / 3)), dates // 4))

    def resampled_dates(self, random: np.random.Generator, count: int) -> Indices:
        """[draws, T] rows in moving blocks.

        Dates with the instrument are drawn from their own kind, as are those without, so that every sample has
        the same overlap. Blocks wrap round, which gives every date the same chance and leaves nothing to recentre.
        """
        dates = np.empty((count, self.history.periods), np.int64)
        for rows in (self.rows, np.setdiff1d(np.arange(self.history.periods), self.rows)):
            if size := len(rows):
                length = self.block_length(size)
                starts = random.integers(size, size=(count, -(-size // length), 1))
                dates[:, rows] = rows[(starts + np.arange(length)).reshape(count, -1)[:, :size] % size]
        return dates

    def _first_stage_data(self, reduced: ReducedForm) -> tuple[Array, Array]:
        """The instrumented residuals and the instruments over the overlap, less their means.

        The instruments are divided like the residuals, or their values of 2020 could decide the result.
        """
        residuals = self._residuals(centre(reduced, self.history), reduced)[0][:, self.targets]
        known = weighted_like(self.history, reduced.shock_scale).weigh(self.values)[self.rows]
        return residuals - residuals.mean(axis=0), known - known.mean(axis=0)

    def _combined(self, reduced: ReducedForm) -> tuple[Array, Array]:
        """One instrument a shock, as [date, shock]: for the point estimate, and for the draws.

        Spare instruments are combined by two-stage least squares, which leans towards the recursive shock. The
        draws leave each date's own residual out of its fitted value, so that the bands do not lean with it.
        """
        residuals, known = self._first_stage_data(reduced)
        if len(self.series) == len(self.targets):
            return known, known
        basis = np.linalg.qr(known)[0]
        fitted = basis @ (basis.T @ residuals)
        jackknifed = fitted - np.square(basis).sum(axis=1, keepdims=True) * residuals
        return fitted / fitted.std(axis=0), jackknifed / fitted.std(axis=0)

    def _residuals(self, drawn: ReducedDraws, reduced: ReducedForm) -> Array:
        """[draws, date, variable] over the overlap, each date divided by its shock scale."""
        history = self.history
        residuals = history.residuals(drawn.coefficients).mT[:, self.rows]
        if reduced.shock_scale:
            residuals /= reduced.shock_scale(history.first, history.periods)[self.rows].T[
                drawn.component, :, None
            ]
        return residuals

    def _solve(
        self, drawn: ReducedDraws, residuals: Array, instruments: Array, weights: Array | float
    ) -> Solved:
        """The details are the first shock's covariance with its instrument."""
        weights = np.broadcast_to(weights, (len(drawn.root), len(self.rows), 1))
        weights = weights / weights.sum(axis=1, keepdims=True)
        centred = instruments - weights.mT @ instruments
        weighted = weights * centred
        covariance, spread = residuals.mT @ weighted, centred.mT @ weighted
        # A sample can miss the few dates at which a narrative instrument is not zero.
        usable = np.linalg.eigvalsh(spread)[:, 0] > 1e-12
        root, covariance, shocks = drawn.root[usable], covariance[usable], len(self.targets)
        whitened = np.linalg.solve(root, covariance)
        q = lower_triangular_rotation(whitened.mT)
        if shocks > 1:
            # No shock's equation holds the instrumented variables listed after its own.
            equations = np.linalg.solve(root.mT, q[:, :, :shocks])[:, self.targets]
            q[:, :, :shocks] = q[:, :, :shocks] @ lower_triangular_rotation(equations[:, ::-1])[:, :, ::-1]
        q[:, :, :shocks] *= np.where((root @ q)[:, self.targets, range(shocks)] < 0, -1.0, 1.0)[:, None]
        impact, length = np.full(drawn.root.shape, np.nan), np.zeros(len(usable))
        impact[usable], length[usable] = root @ q, (q[:, :, 0] * whitened[:, :, 0]).sum(axis=1)
        return Solved(drawn, impact, length)


def instrument_scheme(settings: Instrument, history: History, dataset: Dataset) -> Instrumented:
    values, rows = joined_instruments(settings, history, dataset)
    targets = positions(settings.variables, history, "variables")
    if not targets:
        raise InputError(
            "Choose the variable that the shock raises on impact, such as the policy rate.", "variables"
        )
    if len(targets) > len(settings.series):
        raise InputError(
            f"Nothing is identified: {len(targets)} shocks need as many instruments, not {len(settings.series)}.",
            "variables",
        )
    if settings.block and settings.block > len(rows) // 4:
        raise InputError(f"With {len(rows)} dates, blocks can be at most {len(rows) // 4} long.", "block")
    first, last = history.first + int(rows[0]), history.first + int(rows[-1])
    shocks = shock_names(settings.names, settings.variables)
    notes = [
        f"The shock{' is' if len(shocks) == 1 else 's are'} identified as a point, by {listing(settings.series)}.",
        f"The overlap is {first} to {last}: {len(rows)} of the model's {history.periods} dates.",
    ]
    if len(shocks) > 1:
        notes.append(
            "To tell the shocks apart, no instrumented variable reacts directly to those listed after it."
        )
    return Instrumented(
        history=history,
        shocks=shocks,
        notes=tuple(notes),
        series=settings.series,
        values=values,
        rows=rows,
        targets=targets,
        block=settings.block,
    )
