"""Least squares and maximum likelihood, with expectations and densities either written out or simulated."""

import math
from dataclasses import replace

import numpy as np

from wold.core.equations.reading.bare import mentions
from wold.core.equations.residuals import Dated
from wold.core.errors import InputError, listing, within
from wold.core.indirect.draws import Draws
from wold.core.indirect.estimate import Estimate, Estimation, Log, Rank, Unknowns
from wold.core.indirect.nonlinear.gmm import equation_errors
from wold.core.indirect.nonlinear.problem import Problem
from wold.core.indirect.nonlinear.runner import Runner
from wold.core.indirect.nonlinear.sample import Sample
from wold.core.indirect.nonlinear.sandwich import kind_of_errors, long_run, require_finite
from wold.core.inference.differences import covariance
from wold.core.inference.distance import (
    FINE,
    SIMULATION_LEEWAY,
    SIMULATION_ROUNDING,
    Criterion,
    Landscape,
    Low,
    finish,
    minimise,
    rescaled,
)
from wold.core.inference.maximum import search
from wold.core.language import tape as op
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers, stream

DEFAULT_DRAWS = 200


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
            draws = _pairs(problem, list(errors.values()))
        self.errors = tuple(errors)
        self.explained = tuple(name for name in errors if name in problem.observed)
        self.runner = problem.runner(list(errors.values()), "given", [Dated(n, 0) for n in self.explained])
        self.draws = self.runner.draws(draws)
        self.unknowns = problem.parameters.unknowns(self.runner.free)
        self.kind, self.lags, self._words = kind_of_errors(settings, _enough(self.runner), "robust")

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
        land = _landscape(criterion, unknowns, draws, workers)
        # Each equation is weighted by its errors' variance at the last estimate.
        for round_ in range(2 if len(residuals) == 1 else 3):
            spread = np.sqrt(np.mean(residuals**2, axis=1, keepdims=True))
            scales[:] = np.maximum(spread, 1e-7 * scales) if round_ else np.where(spread > 0, spread, 1.0)
            starts, tolerance = 1 if round_ else self.settings.starts, 1e-6 if draws.count else 1e-13
            descent = minimise(land, land.begin(point, rough), tolerance, starts, rng)
            low = yield from log.follow(descent, "Least squares", 1 - 0.3**round_, 1 - 0.3 ** (round_ + 1))
            point, rough, residuals = low.point, low.rough, self.residuals(low.point, draws, workers)[0]

        def slopes(numbers: Draws) -> Array:
            return _slopes(replace(land, criterion=lambda at: np.concatenate(shares(at, numbers))), low)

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
            _note(self._words, draws.count),
        )


class Likelihood:
    """Under sml each density is a mean over pairs of opposite draws, with the bias of its log corrected."""

    def __init__(self, problem: Problem) -> None:
        settings, recursion = problem.settings, problem.recursion
        self.settings, self.place = settings, "log_density" if settings.log_density else settings.place
        with within(self.place):
            if text := settings.log_density or ("loglik" if "loglik" in recursion.definitions else ""):
                value = recursion.expression(text)
                averaged = recursion.shocks_in([value])
            else:
                value, averaged = _normal_log_density(problem)
            if settings.method == "ml" and (averaged := averaged or recursion.random_states([value])):
                raise InputError(
                    f"The density depends on {listing(averaged)}, which the data do not show. Use sml to average "
                    "over shocks of the same period, or else smm or indirect."
                )
        draws = _pairs(problem, [value]) if settings.method == "sml" else 0
        self.runner = problem.runner([value], "given")
        self.draws = self.runner.draws(draws)
        self.unknowns = problem.parameters.unknowns(self.runner.free)
        self.kind, self.lags, self._words = kind_of_errors(settings, _enough(self.runner), "classical")

    def log_densities(self, point: Array, draws: Draws, workers: Workers) -> Array:
        logs = self.runner.run(point, draws, workers)[0]
        if not (count := draws.count):
            return logs[:, 0]
        opposite = self.runner.run(point, draws.opposite, workers)[0]
        with np.errstate(all="ignore"):
            top = np.maximum(logs.max(axis=1), opposite.max(axis=1))
            weights = np.exp(logs - top[:, None]) + np.exp(opposite - top[:, None])
            total, squared = weights.sum(axis=1), np.einsum("ts,ts->t", weights, weights)
            found = top + np.log(total / (2 * count)) + (count * squared / total**2 - 1) / (2 * (count - 1))
        return np.where(top == -np.inf, top, found)

    def estimate(self, seed: int, workers: Workers) -> Estimation[Estimate]:
        runner, unknowns = self.runner, self.unknowns
        draws, log = self.draws.seeded(seed), Log(unknowns)
        first = self.log_densities(unknowns.start, draws, workers)
        missed = draws.count and runner.rough and np.isneginf(first).any()
        advice = "No draw matches it. Use more draws, or write the probability given the other shocks, with normcdf."
        require_finite(first[None], ["the log density"], runner.sample, self.place, advice if missed else "")

        def landscape(numbers: Draws) -> Landscape:
            def criterion(point: Array) -> Array:
                logs = self.log_densities(point, numbers, workers)
                return np.append(logs, -2 * logs.sum())

            return _landscape(criterion, unknowns, draws, workers)

        land = landscape(draws)
        start = land.begin(unknowns.start, runner.rough)
        start = rescaled(land, start, len(first) / 2)  # far off, steps by the scores are of no use
        descent = minimise(land, start, 1e-5, self.settings.starts, stream(seed, "search"))
        low = yield from log.follow(descent, "Likelihood", 0.0, 0.9)
        if not (low.converged or low.rough):
            low = _by_secants(land, low)
        scores = _slopes(land, low)[:-1]
        rank, inverse = Rank.of(scores, low, unknowns.region), None
        if not low.rough and (inverse := _inverse_hessian(land, low, rank)) is not None:
            low, scores = _polished(land, low, inverse, scores)
            inverse = inverse if draws.count else _inverse_hessian(land, low, rank)
        other = _slopes(landscape(draws.other("noise")), low)[:-1] if draws.count else scores
        noise, cautions = (scores - other).T @ (scores - other) / 2, []
        if inverse is None:
            information = (scores.T @ other + other.T @ scores) / 2
            inverse = rank.sandwich(information, information)
            cause = "has steps" if low.rough else "is not concave at the estimate"
            cautions.append(
                f"The likelihood {cause}, so its curvature is taken from the products of the scores."
            )
        if self.kind == "classical":
            spread = inverse + inverse @ noise @ inverse
        else:
            spread = inverse @ long_run(scores, self.lags) @ inverse
        statistics = {"log_likelihood": -low.value / 2}
        note = _note(self._words, draws.count)
        return Estimate(
            unknowns, low.point, log.trace, spread, rank, low.converged, statistics, note, tuple(cautions)
        )


def _by_secants(land: Landscape, low: Low) -> Low:
    """For a likelihood whose curvature the products of its scores do not show."""
    found = finish(search(lambda points: -land.values(points) / 2, land.region, low.point))
    return land.measured(replace(land.begin(found.point, False), converged=found.converged))[0]


def _inverse_hessian(land: Landscape, low: Low, rank: Rank) -> Array | None:
    return covariance(lambda points: -land.values(points) / 2, low.point, rank.basis)


def _polished(land: Landscape, low: Low, inverse: Array, scores: Array) -> tuple[Low, Array]:
    """The last digits by Newton's method, as products of scores give them only slowly."""
    for _ in range(4):
        step = inverse @ scores.sum(axis=0)
        value = float(land.values((low.point + step)[None])[0])
        if not value <= low.value + 1e-12 * abs(low.value):
            break
        small = step @ scores.sum(axis=0) < 1e-9
        low = replace(low, point=low.point + step, value=value, converged=low.converged or bool(small))
        if small:
            break
        scores = _slopes(land, low)[:-1]
    return low, scores


def _landscape(criterion: Criterion, unknowns: Unknowns, draws: Draws, workers: Workers) -> Landscape:
    land = Landscape(criterion, unknowns.region, workers)
    return replace(land, leeway=SIMULATION_LEEWAY, rounding=SIMULATION_ROUNDING) if draws.count else land


def _slopes(land: Landscape, low: Low) -> Array:
    return land.slopes(low.point, low.axes * (1 if low.rough else FINE))


def _normal_log_density(problem: Problem) -> tuple[int, list[str]]:
    """Where each observed variable is linear in a shock of its own; and the other shocks, to be averaged over."""
    recursion, graph = problem.recursion, problem.recursion.graph
    sides = {name: recursion.side(recursion.definitions[name]) for name in problem.observed}
    total, others = graph.zero, set(recursion.shocks_in(list(sides.values())))
    for name, side in sides.items():
        elsewhere = recursion.shocks_in([value for other, value in sides.items() if other != name])
        own = [
            s for s in recursion.shocks_in([side]) if s not in elsewhere and recursion.is_linear(side, [s])
        ]
        if not own:
            break
        written = [text for text, _ in mentions(recursion.definitions[name].tree) if text in own]
        others.remove(shock := (written or own)[-1])
        scale = graph.gradient(side)[draw := recursion.draws[shock]]
        error = graph.add(
            graph.subtract(recursion.variable(name, "given"), side), graph.multiply(scale, draw)
        )
        variance = graph.multiply(scale, scale)
        logged = graph.apply(op.LOG, graph.scale(2 * math.pi, variance))
        total = graph.add(total, graph.add(logged, graph.divide(graph.multiply(error, error), variance)))
    else:
        if sides:
            return graph.scale(-0.5, total), sorted(others)
    raise InputError(
        "Write the log density of one observation, as loglik = …. Wold works it out only where each observed "
        "variable is linear in a shock that no other has."
    )


def _pairs(problem: Problem, values: list[int]) -> int:
    """How many pairs of opposite draws each observation gets."""
    settings, recursion = problem.settings, problem.recursion
    problem.require_recursive()
    with within(settings.place):
        hidden, shocks = recursion.random_states(values), recursion.program(values, "given").shocks
    if hidden:
        raise InputError(
            f"{settings.method} simulates one period at a time from the data, but the past of {listing(hidden)} is "
            "not in the data. Use smm or indirect.",
            "method",
        )
    if not shocks:
        raise InputError(
            f"There is no shock to simulate: use {'ml' if settings.method == 'sml' else 'nls'}.", "method"
        )
    if settings.simulations == 1:
        raise InputError("Each observation needs at least 2 draws.", "simulations")
    return max(math.ceil((settings.simulations or DEFAULT_DRAWS) / 2), 2)


def _enough(runner: Runner) -> Sample:
    if len(runner.sample) <= len(runner.free):
        raise InputError(
            f"{len(runner.sample)} observations cannot give {len(runner.free)} parameters.", "sample"
        )
    return runner.sample


def _note(words: str, pairs: int) -> str:
    return f"Standard errors are {words}{f', and count the noise of {2 * pairs:,} draws an observation' * bool(pairs)}."
