"""Least squares and instrumental variables on a simultaneous system's behavioural equations."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from wold.core.equations.estimation.structure import Structure
from wold.core.equations.estimation.system_data import SystemData
from wold.core.equations.model_file import corr_name, stderr_name
from wold.core.errors import InputError, listing
from wold.core.inference.asymptotic import normal_draws, sample_covariance
from wold.core.inference.differences import dependent_columns
from wold.core.numerics.arrays import Array, Indices

_MOST_STEPS = 200
_MOST_REWEIGHTINGS = 2000


@dataclass(frozen=True, eq=False)
class Regression:
    """`weight` is what the residuals [equation, date] were multiplied by."""

    free: Array
    covariance: Array  # of the coefficients alone
    weight: Array
    kappa: Array | None = None


class Regressions:
    """The instruments are all the predetermined terms of the system.

    The data are rotated once, so that their first `instruments` rows are what those explain and the others what
    they do not; sums of squares are unchanged, and no later step depends on the length of the sample.
    """

    def __init__(self, structure: Structure, data: SystemData) -> None:
        self.structure, self.rows, self.dates = structure, structure.stochastic, len(data.values)
        n, loadings = len(structure.variables), structure.present[self.rows, structure.known :]
        self.shocks = loadings.argmax(axis=1)
        self.coefficients = np.flatnonzero(structure.uses.any(axis=0))
        self.uses = structure.uses[self.rows][:, self.coefficients]
        self.shares_coefficients = (self.uses & (self.uses.sum(axis=0) > 1)).any(axis=1)
        self._check(data, loadings)
        self.values = np.nan_to_num(data.values)
        given = self.values[:, n:] / np.maximum(np.linalg.norm(self.values[:, n:], axis=0), 1e-300)
        axes, sizes, _ = np.linalg.svd(given, full_matrices=False)
        axes = axes[:, sizes > 1e-11]
        explained = axes.T @ self.values
        self.instruments = len(explained)
        self._rotated = np.vstack([explained, np.linalg.qr(self.values - axes @ explained, mode="r")])

    def _check(self, data: SystemData, loadings: NDArray[np.bool_]) -> None:
        structure = self.structure
        for row, shocks in zip(self.rows, loadings, strict=True):
            text, used = structure.equations[row].text, structure.present[row, : len(structure.variables)]
            if shocks.sum() > 1 or loadings[:, shocks].sum() > 1:
                raise text.error("This method needs one shock to each equation, and in that equation alone.")
            if structure.shocks[shocks.argmax()] in structure.loading_parameters:
                raise text.error("This method needs the shock by itself, with no estimated factor.")
            for i in np.flatnonzero(used & np.isnan(data.values[:, : len(used)]).any(axis=0)):
                raise text.error(
                    f"This method needs data on {structure.variables[i]} at every date of the sample."
                )
        if idle := [structure.free[i] for i in self.coefficients[~self.uses.any(axis=0)]]:
            raise InputError(f"Only an identity has {listing(idle)}, so this method cannot estimate it.")
        structure.require_more_dates(self.dates)

    def weights(self, free: Array) -> Array:
        """[equation, column]: each equation's shock as a combination of the data."""
        matrix, known = self.structure.matrix(free)[self.rows], self.structure.known
        return -matrix[:, :known] / matrix[np.arange(len(matrix)), known + self.shocks, None]

    def slopes(self, free: Array) -> Array:
        """[equation, column, coefficient]: the regressors as combinations of the data."""
        steps = 1e-5 * np.maximum(np.abs(free), 1)
        moves = np.diag(steps)[self.coefficients]
        changes = [
            (self.weights(free - move) - self.weights(free + move)) / (2 * move.sum()) for move in moves
        ]
        return np.moveaxis(np.reshape(changes, (len(moves), len(self.rows), self.structure.known)), 0, 2)

    def residuals(self, free: Array) -> Array:
        """[equation, rotated date]"""
        return self.weights(free) @ self._rotated.T

    def regressors(self, free: Array) -> Array:
        """[equation, rotated date, coefficient]"""
        return self._rotated @ self.slopes(free)

    def shock_covariance(self, free: Array) -> Array:
        residuals = self.residuals(free)
        return residuals @ residuals.T / self.dates

    def with_shocks(self, free: Array, covariance: Array | None = None) -> Array:
        """The same coefficients, with the free standard deviations and correlations of the residuals or as given."""
        covariance = self.shock_covariance(free) if covariance is None else covariance
        (places, rows, columns), sds, free = self._shock_places, np.sqrt(np.diag(covariance)), free.copy()
        moments = covariance / np.maximum(np.outer(sds, sds), 1e-300)
        np.fill_diagonal(moments, sds)
        free[places] = moments[rows, columns]
        return free

    @cached_property
    def _shock_places(self) -> Indices:
        """Each free standard deviation or correlation: its place among the parameters, and its two equations."""
        places = {name: place for place, name in enumerate(self.structure.free)}
        shocks = list(enumerate(self.structure.shocks[j] for j in self.shocks))
        pairs = {stderr_name(a) if a == b else corr_name(a, b): (i, j) for i, a in shocks for j, b in shocks}
        found = [(places[name], *pair) for name, pair in pairs.items() if name in places]
        return np.array(found, np.int64).reshape(-1, 3).T

    def scatter(self, fitted: Regression, count: int, random: np.random.Generator) -> Array:
        """Draws of all the estimates. The residuals' covariance moves with the coefficients, and by itself."""
        points = np.tile(fitted.free, (count, 1))
        points[:, self.coefficients] = normal_draws(
            fitted.free[self.coefficients], fitted.covariance, count, random
        )
        return np.array(
            [
                self.with_shocks(free, sample_covariance(self.shock_covariance(free), self.dates, random))
                for free in points
            ]
        )

    def strengths(self, free: Array) -> Array:
        """Cragg and Donald's statistic of each equation; NaN if it needs no instruments, or has too few."""
        r, found = self.instruments, np.full(len(self.rows), np.nan)
        for i, (regressors, own) in enumerate(zip(self.regressors(free), self.uses, strict=True)):
            # Each is the share of a combination of the regressors that the instruments leave unexplained.
            shares = np.linalg.svd(np.linalg.qr(regressors[:, own])[0][r:], compute_uv=False) ** 2
            endogenous, surplus = (shares > 1e-14).sum(), r - own.sum()
            if endogenous and surplus >= 0:
                found[i] = (1 / shares[0] - 1) * (self.dates - r) / (surplus + endogenous)
        return found

    def least_squares(self, free: Array, instrumented: bool) -> Regression:
        """OLS or 2SLS, with each equation's variance divided by its degrees of freedom."""
        weight = np.eye(len(self.rows))
        free, inverse = self._minimise(free, weight, instrumented)
        sds = np.sqrt(np.diag(self.shock_covariance(free)))
        if sds.max() > 1e4 * sds.min() > 0:
            # An equation in large units would drown the others in its rounding errors.
            evened = np.where(self.shares_coefficients, 1.0, sds.max() / sds)
            free, inverse = self._minimise(free, np.diag(evened), instrumented)
            inverse = inverse * np.repeat(evened, inverse.shape[1] // len(evened))
        scale = np.sqrt(self.dates / (self.dates - self.uses.sum(axis=1)))
        covariance = self.shock_covariance(free) * np.outer(scale, scale)
        parts = inverse.reshape(len(inverse), len(self.rows), inverse.shape[1] // len(self.rows))
        mixed = np.einsum("ij,kjt->kit", covariance, parts).reshape(inverse.shape)
        return Regression(free, inverse @ mixed.T, weight / np.sqrt(np.diag(covariance).mean()))

    def three_stage(self, free: Array, iterated: bool) -> Regression:
        free = self.least_squares(free, True).free
        for _ in range(_MOST_REWEIGHTINGS):
            try:
                weight = np.linalg.inv(np.linalg.cholesky(self.shock_covariance(free)))
            except np.linalg.LinAlgError:
                raise InputError(
                    "The residuals have a singular covariance: too few dates, or an exact fit."
                ) from None
            before, (free, inverse) = free, self._minimise(free, weight, True)
            change = (free - before)[self.coefficients] / np.linalg.norm(inverse, axis=1)
            if not iterated or np.abs(change).max(initial=0) < 1e-9:
                return Regression(free, inverse @ inverse.T, weight)
        raise InputError("Iterated 3SLS does not settle on these data. Use 3sls or fiml.", "method")

    def limited_information(self, free: Array) -> Regression:
        """The k-class estimator at the least ratio of a residual's sum of squares to its unexplained part."""
        free, r = self.least_squares(free, True).free, self.instruments
        if self.shares_coefficients.any() or not np.allclose(self.slopes(free), self.slopes(free + 1)):
            raise InputError(
                "LIML needs each equation to be linear in coefficients of its own. Use fiml.", "method"
            )
        residuals, regressors = self.residuals(free), self.regressors(free)
        kappa, influence = np.ones(len(self.rows)), np.zeros((len(self.coefficients), regressors.shape[1]))
        covariance, free = np.zeros((len(self.coefficients),) * 2), free.copy()
        for i, own in enumerate(map(np.flatnonzero, self.uses)):
            axes, triangle = np.linalg.qr(np.column_stack([regressors[i][:, own], residuals[i]]))
            kappa[i] = 1 / np.linalg.norm(axes[r:], 2) ** 2
            middle = np.eye(len(own) + 1) - kappa[i] * axes[r:].T @ axes[r:]
            bread, back = np.linalg.inv(middle[:-1, :-1]), np.linalg.inv(triangle[:-1, :-1])
            free[self.coefficients[own]] += back @ (
                triangle[:-1, -1] + bread @ middle[:-1, -1] * triangle[-1, -1]
            )
            covariance[np.ix_(own, own)] = back @ bread @ back.T
            influence[own, :r] = back @ bread @ axes[:r, :-1].T
        owner = self.uses.argmax(axis=0)
        covariance = np.where(owner[:, None] == owner, covariance, influence @ influence.T)
        return Regression(
            free, covariance * self.shock_covariance(free)[np.ix_(owner, owner)], np.eye(0), kappa
        )

    def criterion(self, fitted: Regression, instrumented: bool, free: Array) -> float:
        """What the estimator maximises, on the scale of a log likelihood."""
        residuals, r = self.residuals(free), self.instruments
        if fitted.kappa is not None:
            ratios = np.square(residuals).sum(axis=1) / np.square(residuals[:, r:]).sum(axis=1)
            return float(-self.dates / 2 * np.log(ratios).sum())
        return float(-0.5 * np.square(fitted.weight @ residuals[:, : r if instrumented else None]).sum())

    def _minimise(self, free: Array, weight: Array, instrumented: bool) -> tuple[Array, Array]:
        """Gauss-Newton, which takes one step where the equations are linear; also the regressors' pseudo-inverse."""
        kept = slice(self.instruments if instrumented else None)
        if instrumented and self.instruments >= self.dates:
            raise InputError(
                f"With only {self.dates} observations the instruments fit everything exactly. Use a longer sample.",
                "sample",
            )

        def errors(free: Array) -> Array:
            return (weight @ self.residuals(free)[:, kept]).ravel()

        for _ in range(_MOST_STEPS):
            now = errors(free)
            design = np.tensordot(weight, self.regressors(free)[:, kept], 1).reshape(len(now), -1)
            if not np.isfinite(design).all() or not np.isfinite(now).all():
                raise InputError("The equations give no real number at the starting values.")
            lengths = np.maximum(np.linalg.norm(design, axis=0), 1e-300)
            inverse, step = np.linalg.pinv(design / lengths, 1e-10) / lengths[:, None], np.zeros(len(free))
            step[self.coefficients] = inverse @ now
            for length in 0.5 ** np.arange(30):
                if np.square(errors(free + length * step)).sum() <= now @ now * (1 + 1e-12):
                    free = free + length * step
                    break
            if (np.abs(length * step) <= 1e-10 * np.maximum(np.abs(free), 1)).all():
                break
        for group in dependent_columns(design, 1e-300)[:1]:
            names = listing(self.structure.free[self.coefficients[i]] for i in group)
            raise InputError(
                f"The data do not identify {names}: the regressors are collinear in this sample."
            )
        return free, inverse
