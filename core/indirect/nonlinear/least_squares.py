"""Least squares, with expectations either written out or simulated."""

from dataclasses import replace

import numpy as np

from wold.core.equations.residuals import Dated
from wold.core.errors import within
from wold.core.indirect.draws import Draws
from wold.core.indirect.estimate import Estimate, Estimation, Log, Rank
from wold.core.indirect.nonlinear.extremum import (
    enough_rows,
    errors_note,
    landscape_of,
    pairs_of_draws,
    slopes_at,
)
from wold.core.indirect.nonlinear.gmm import equation_errors
from wold.core.indirect.nonlinear.problem import Problem
from wold.core.indirect.nonlinear.sandwich import kind_of_errors, long_run, require_finite
from wold.core.inference.distance import (
    minimise,
)
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers, stream


class LeastSquares:
    """Under sls the simulated mean's own variance is taken off each square, so any number of draws is consistent."""

    def __init__(self, problem: Problem) -> None:
        settings, recursion = problem.settings, problem.recursion
        self.settings, draws = settings, 0
        if settings.method == "nls":
            errors = equation_errors(problem, set())
        else:
            problem.require_observed()
            with within(settings.place):
                errors = {
                    name: recursion.graph.subtract(
                        *(recursion.variable(name, m) for m in ("given", "predicted"))
                    )
                    for name in problem.observed
                }
            draws = pairs_of_draws(problem, list(errors.values()))
        self.errors = tuple(errors)
        self.explained = tuple(name for name in errors if name in problem.observed)
        self.runner = problem.runner(list(errors.values()), "given", [Dated(n, 0) for n in self.explained])
        self.draws = self.runner.draws(draws)
        self.unknowns = problem.parameters.unknowns(self.runner.free)
        self.kind, self.lags, self._words = kind_of_errors(settings, enough_rows(self.runner), "robust")

    def residuals(self, point: Array, draws: Draws, workers: Workers) -> tuple[Array, Array]:
        """[equation, observation], and the variance that simulation adds to each."""
        errors = self.runner.run(point, draws, workers)
        if draws.count:  # an additive shock cancels exactly, or its size would run off to fit the noise
            errors = (errors + self.runner.run(point, draws.opposite, workers)) / 2
        count = errors.shape[2]
        return errors.mean(axis=2), errors.var(axis=2) / max(count - 1, 1)

    def estimate(self, seed: int, workers: Workers) -> Estimation[Estimate]:
        runner, unknowns = self.runner, self.unknowns
        draws, rows = self.draws.seeded(seed), len(runner.sample)
        with np.errstate(all="ignore"):
            residuals = self.residuals(unknowns.start, draws, workers)[0]
        require_finite(
            residuals, [f"the error of {name}" for name in self.errors], runner.sample, self.settings.place
        )
        scales = np.empty((len(residuals), 1))

        def shares(point: Array, numbers: Draws = draws) -> tuple[Array, Array]:
            """The terms, and each observation's part of the criterion."""
            errors, noise = self.residuals(point, numbers, workers)
            return (errors / scales).ravel(), ((errors**2 - noise) / scales**2).sum(axis=0)

        def criterion(point: Array) -> Array:
            terms, parts = shares(point)
            return np.append(terms, parts.sum())

        log, rng, point, rough = Log(unknowns), stream(seed, "search"), unknowns.start, runner.rough
        land = landscape_of(criterion, unknowns, draws, workers)
        # Each equation is weighted by its errors' variance at the last estimate.
        for round_ in range(2 if len(residuals) == 1 else 3):
            spread = np.sqrt(np.mean(residuals**2, axis=1, keepdims=True))
            scales[:] = np.maximum(spread, 1e-7 * scales) if round_ else np.where(spread > 0, spread, 1.0)
            starts, tolerance = 1 if round_ else self.settings.starts, 1e-6 if draws.count else 1e-13
            descent = minimise(land, land.begin(point, rough), tolerance, starts, rng)
            low = yield from log.follow(descent, "Least squares", 1 - 0.3**round_, 1 - 0.3 ** (round_ + 1))
            point, rough, residuals = low.point, low.rough, self.residuals(low.point, draws, workers)[0]

        def slopes(numbers: Draws) -> Array:
            return slopes_at(replace(land, criterion=lambda at: np.concatenate(shares(at, numbers))), low)

        terms, scores = np.split(slopes(draws), [residuals.size])
        other = slopes(draws.other("noise"))[: residuals.size] if draws.count else terms
        rank = Rank.of((terms + other) / 2, low, unknowns.region, (terms - other).T @ (terms - other) / 24)
        meat = long_run(scores / 2, self.lags)
        if self.kind == "classical":
            between, each = (
                (residuals / scales) @ (residuals / scales).T / rows,
                terms.reshape(len(scales), rows, -1),
            )
            meat = np.einsum("ab,ati,btj->ij", between, each, each, optimize=True)
        correction = residuals.size / (residuals.size - rank.basis.shape[1])
        return Estimate(
            unknowns,
            point,
            log.trace,
            correction * rank.sandwich((terms.T @ other + other.T @ terms) / 2, meat),
            rank,
            low.converged,
            {"sum_of_squares": float(np.sum(residuals**2))},
            errors_note(self._words, draws.count),
        )
