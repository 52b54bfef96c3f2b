"""Maximum likelihood, with densities either written out or simulated."""

import math
from dataclasses import dataclass, replace

import numpy as np

from wold.core.equations.reading.bare import mentions
from wold.core.errors import InputError, listing, within
from wold.core.indirect.estimate import Estimate, Estimation, Log, Rank
from wold.core.indirect.nonlinear.extremum import (
    enough_rows,
    errors_note,
    landscape_of,
    pairs_of_draws,
    slopes_at,
)
from wold.core.indirect.nonlinear.importance import Averager
from wold.core.indirect.nonlinear.problem import Problem
from wold.core.indirect.nonlinear.sandwich import kind_of_errors, long_run, require_finite
from wold.core.inference.differences import covariance
from wold.core.inference.distance import (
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

_NOISY = 0.3  # of a standard error
_FEWEST_PAIRS = 25
_LONGER = 0.05, 0.2  # of a standard error


@dataclass(frozen=True, eq=False, kw_only=True)
class Maximum(Estimate):
    log_densities: Array


class Likelihood:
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
        draws = pairs_of_draws(problem, [value]) if settings.method == "sml" else 0
        self.runner = problem.runner([value], "given")
        self.draws = self.runner.draws(draws)
        self.unknowns = problem.parameters.unknowns(self.runner.free)
        self.kind, self.lags, self._words = kind_of_errors(settings, enough_rows(self.runner), "classical")

    def estimate(self, seed: int, workers: Workers) -> Estimation[Estimate]:
        runner, unknowns = self.runner, self.unknowns
        draws, log = self.draws.seeded(seed), Log(unknowns)
        # The first search only has to find where to centre the draws.
        few = draws.count if runner.rough else min(draws.count, max(draws.count // 4, _FEWEST_PAIRS))
        averager = Averager(runner, replace(draws, count=few))
        if not np.isfinite(first := averager.log_densities(unknowns.start, workers)).all():
            first = (averager := Averager(runner, draws)).log_densities(unknowns.start, workers)
        missed = draws.count and runner.rough and np.isneginf(first).any()
        advice = "No draw matches it. Use more draws, or write the probability given the other shocks, with normcdf."
        require_finite(first[None], ["the log density"], runner.sample, self.place, advice if missed else "")

        def landscape(averager: Averager) -> Landscape:
            def criterion(point: Array) -> Array:
                logs = averager.log_densities(point, workers)
                return np.append(logs, -2 * logs.sum())

            return landscape_of(criterion, unknowns, draws, workers)

        land = landscape(averager)
        start = land.begin(unknowns.start, runner.rough)
        start = rescaled(land, start, len(first) / 2)  # far off, steps by the scores are of no use
        rng, tolerance = stream(seed, "search"), 1e-2 if draws.count else 1e-5
        descent = minimise(land, start, tolerance, self.settings.starts, rng)
        low = yield from log.follow(descent, "Likelihood", 0.0, 0.6 if draws.count else 0.9)
        if draws.count:
            land = landscape(averager := Averager(runner, draws).centred(low.point, workers))
            start = replace(land.begin(low.point, low.rough), axes=low.axes)
            low = yield from log.follow(
                minimise(land, start, 1e-5, 1, rng), "Likelihood, draws centred", 0.6, 0.9
            )
        if not (low.converged or low.rough):
            low = _by_secants(land, low)
        scores = slopes_at(land, low)[:-1]
        rank, inverse = Rank.of(scores, low, unknowns.region), None
        if not low.rough and (inverse := _inverse_hessian(land, low, rank)) is not None:
            low, scores = _polished(land, low, inverse, scores)
            inverse = inverse if draws.count else _inverse_hessian(land, low, rank)
        again = Averager(runner, averager.draws.other("noise"))
        other = slopes_at(landscape(again), low)[:-1] if draws.count else scores
        noise, cautions = (scores - other).T @ (scores - other) / 2, []
        if inverse is None:
            information = (scores.T @ other + other.T @ scores) / 2
            inverse = rank.sandwich(information, information)
            cause = "has steps" if low.rough else "has a kink or is not concave at the estimate"
            cautions.append(
                f"The likelihood {cause}, so its curvature is taken from the products of the scores."
            )
        noise = inverse @ noise @ inverse
        spread = (
            inverse + noise if self.kind == "classical" else inverse @ long_run(scores, self.lags) @ inverse
        )
        statistics = {"log_likelihood": -low.value / 2}
        if draws.count:
            shares = np.diag(noise) / np.maximum(np.diag(spread), 1e-300)
            statistics["simulation_error"] = error = float(np.sqrt(shares[~rank.unreliable].max(initial=0)))
            if error > _NOISY:
                cautions.append(
                    f"Another seed would move an estimate by about {error:.1f} of its standard error. Use more "
                    "simulations."
                )
        note = errors_note(self._words, draws.count)
        return Maximum(
            unknowns,
            low.point,
            log.trace,
            spread,
            rank,
            low.converged,
            statistics,
            note,
            tuple(cautions),
            log_densities=averager.log_densities(low.point, workers),
        )


def _by_secants(land: Landscape, low: Low) -> Low:
    """For a likelihood whose curvature the products of its scores do not show."""
    found = finish(search(lambda points: -land.values(points) / 2, land.region, low.point))
    return land.measured(replace(land.begin(found.point, False), converged=found.converged))[0]


def _inverse_hessian(land: Landscape, low: Low, rank: Rank) -> Array | None:
    """None unless it holds over longer steps too; a maximum on a kink, as of `abs`, seems far sharper than it is."""
    if (inverse := covariance(lambda points: -land.values(points) / 2, low.point, rank.basis)) is None:
        return None
    errors = np.sqrt(np.diag(inverse))
    moves = inverse[errors > 0] / errors[errors > 0, None]
    for step in _LONGER:
        rises = land.values(low.point + step * moves) + land.values(low.point - step * moves) - 2 * low.value
        if (np.abs(rises[np.isfinite(rises)] / (2 * step**2) - 1) > 0.25).any():
            return None
    return inverse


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
        scores = slopes_at(land, low)[:-1]
    return low, scores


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
