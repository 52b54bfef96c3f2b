"""The posterior by Markov chains, and the marginal likelihood."""

from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

import numpy as np

from wold.core.equations.estimation.information import describe, unidentified
from wold.core.equations.estimation.posterior import Posterior
from wold.core.equations.estimation.problem import Problem
from wold.core.equations.estimation.unknowns import Demands
from wold.core.errors import InputError, listing
from wold.core.inference.bridge import log_integral
from wold.core.inference.chains import GOOD_R_HAT, Chains, run_chains
from wold.core.inference.maximum import Maximum
from wold.core.inference.metropolis import Bell
from wold.core.inference.newton import Batched
from wold.core.inference.tails import plateaus
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers, stream
from wold.core.study.methods.fit import Estimate
from wold.core.study.methods.steps import (
    Step,
    best_of,
    boundary_report,
    checked_starts,
    shared_out,
)
from wold.core.study.outputs.posterior import POSTERIOR_OUTPUTS
from wold.core.study.plan import Output

_HOPELESS = -1e15  # a log density whose changes are lost in rounding
_MOST_VALUES = 60_000_000
_FEWEST_EFFECTIVE = 100
_WITHIN_REACH = 12.0  # log points below the peak; chains would stray to a plateau that is higher
_SAMPLING = (0.1, 0.9)  # its part of the progress bar


class Bayes:
    demands: ClassVar = Demands()
    how = "It is estimated by Bayesian methods, with the posterior sampled by Markov chain Monte Carlo."
    outputs: Sequence[Output] = POSTERIOR_OUTPUTS

    def __init__(self, problem: Problem) -> None:
        self.problem, self.posterior = problem, Posterior(problem)
        if not problem.names:
            raise InputError(
                "No parameter is marked as estimated. Mark some in the table, or in estimated_params.",
                "estimated",
            )
        if problem.settings.draws > (most := _MOST_VALUES // len(problem.names)):
            raise InputError(
                f"With {len(problem.names)} parameters there is room for {most:,} draws.", "draws"
            )
        improper = self.posterior.improper
        which = "" if len(improper) == len(problem.names) else f" for {listing(improper, most=4)}"
        self.notes = [f"With flat priors{which}, there is no marginal likelihood."] * bool(improper)

    def steps(self, seed: int, workers: Workers) -> Iterator[Step]:
        problem, posterior, settings = self.problem, self.posterior, self.problem.settings
        starts, warnings = checked_starts(problem)
        if groups := self._identification(starts[0], workers):
            warnings.append(f"Identified by the prior alone: {describe(groups, problem.names)}.")
        target = shared_out(partial(posterior.coordinate_density, constrained=False), workers)
        starts = [posterior.coordinates(start) for start in starts]
        if not (starts := [start for start in starts if target(start[None])[0] > _HOPELESS]):
            raise InputError(
                "The posterior density is all but zero at the starting values. Check the priors against them, and the "
                "model's units against the data's.",
                "estimated",
            )
        peak, _ = yield from best_of(
            target, posterior.coordinate_region, starts, "Log posterior", (0, _SAMPLING[0])
        )
        centre = posterior.scale.bounded(peak.point[None])[0][0]
        warnings += self._far_mass(target, peak)

        def estimate(chains: Chains, more: dict[str, Any], point: Array, likeliest: Array | None) -> Estimate:
            points = posterior.scale.bounded(chains.points.reshape(-1, len(point)))[0]
            natural = replace(chains, points=points.reshape(chains.points.shape))
            return Estimate(point, _summary(chains) | more, chains=natural, likeliest=likeliest)

        for chains in run_chains(
            posterior.coordinate_density, _bell(peak), settings.chains, settings.draws, seed, workers
        ):
            so_far = partial(estimate, replace(chains, done=min(chains.done, 0.99)), {}, centre, None)
            done = _SAMPLING[0] + chains.done * (_SAMPLING[1] - _SAMPLING[0])
            yield Step(done, _status(chains), so_far if chains.heights.size >= 200 else None)

        density = shared_out(posterior.density, workers)
        mode, _ = yield from best_of(density, posterior.inner_region, [centre], "Posterior mode", (0.9, 0.92))
        likeliest = None if groups else (yield from self._likeliest(mode.point, workers))
        more = self._at_mode(mode) | {"warnings": warnings + self._doubts(chains)}
        if likeliest:
            more["maximum_log_likelihood"] = likeliest.height
            more["on_boundary"], cautions = boundary_report(
                problem, likeliest, "The maximum of the likelihood"
            )
            more["maximum_likelihood_notes"] = cautions
        if not posterior.improper:
            yield Step(0.98, "Marginal likelihood")
            more |= self._evidence(chains, mode, seed, workers)
        point = likeliest.point if likeliest and likeliest.converged else None
        yield Step(1.0, _status(chains), partial(estimate, chains, more, mode.point, point))

    def _identification(self, start: Array, workers: Workers) -> list[list[int]]:
        """The groups of parameters that only their priors identify."""
        form, names = self.problem.form, self.problem.names
        flat = [i for i, prior in enumerate(self.problem.priors) if not prior.proper]
        groups = unidentified(form, names, start, workers)
        if groups and flat and (hopeless := unidentified(form, names, start, workers, among=flat)):
            raise InputError(
                f"Not identified: {describe(hopeless, names)}. Under flat priors there is then no posterior. Give "
                "a prior or a fixed value.",
                "estimated",
            )
        return groups

    def _far_mass(self, target: Batched, peak: Maximum) -> list[str]:
        """A flat prior has infinite mass, which the likelihood must rule out. Warns, or refuses, if it does not."""
        posterior, priors = self.posterior, self.problem.priors
        ways = [
            (i, sign)
            for i, prior in enumerate(priors)
            for sign, end in ((-1, prior.lower), (1, prior.upper))
            if not prior.proper and (np.isinf(end) or (prior.flat_in_log and end == 0))
        ]
        found = list(plateaus(target, posterior.coordinate_region, posterior.scale, peak, ways))
        if not found:
            return []
        depth = min(each.depth for each in found)
        level = sorted(each for each in found if each.depth < depth + 0.5)
        # Several parameters may run off together; coefficients make better culprits than a shock's size.
        culprits = [each for each in level if not priors[each.variable].flat_in_log] or level[:1]
        names, first = self.problem.names, culprits[0]
        if priors[first.variable].flat_in_log and first.sign < 0:
            fact, remedy = (
                f"{names[first.variable]} to be zero",
                "Give it a prior, or a lower bound above zero.",
            )
        else:
            moves: dict[str, list[str]] = {}
            for each in culprits:
                moves.setdefault(names[each.variable], []).append("rise" if each.sign > 0 else "fall")
            parts = (f"{name} to {' or '.join(ways)}" for name, ways in moves.items())
            fact = f"{listing(parts, most=4)} without limit"
            remedy = f"Give {'it' if len(moves) == 1 else 'one of them'} a prior or a bound."
        if depth < _WITHIN_REACH:
            raise InputError(
                f"The data allow {fact}, so under flat priors there is no posterior. {remedy}", "estimated"
            )
        return [
            f"The posterior is improper: at {depth:.0f} log points below its peak, the data allow {fact}. "
            f"These results describe the peak alone. {remedy}"
        ]

    def _likeliest(self, start: Array, workers: Workers) -> Generator[Step, None, Maximum]:
        function = shared_out(self.problem.log_likelihood, workers)
        found, _ = yield from best_of(function, self.problem.region, [start], "Log likelihood", (0.92, 0.98))
        return found

    def _at_mode(self, mode: Maximum) -> dict[str, Any]:
        height = float(self.problem.log_likelihood(mode.point[None])[0])
        return {"log_likelihood": height, "log_prior": mode.height - height, "log_posterior": mode.height}

    def _evidence(self, chains: Chains, mode: Maximum, seed: int, workers: Workers) -> dict[str, Any]:
        target = shared_out(self.posterior.coordinate_density, workers)
        total, error = log_integral(target, chains, stream(seed, "bridge"))
        mass, mass_error = self.posterior.log_prior_mass(stream(seed, "prior"), workers)
        if not np.isfinite(total - mass):
            return {}
        found = {
            "log_marginal_likelihood": total - mass,
            "log_marginal_likelihood_error": float(np.hypot(error, mass_error)),
            "log_prior_mass": mass,
        }
        if mode.covariance is not None and not (mode.at_bound or mode.binding or mode.at_cliff):
            volume = np.linalg.slogdet(2 * np.pi * mode.covariance)[1] / 2
            found["laplace_log_marginal_likelihood"] = float(mode.height + volume - mass)
        return found

    def _doubts(self, chains: Chains) -> list[str]:
        found, names = chains.convergence, np.array(self.problem.names)
        assert found is not None
        apart = found.r_hat > GOOD_R_HAT + 0.03 + 4 / chains.points.shape[1]
        few = found.effective < min(_FEWEST_EFFECTIVE, chains.heights.size / 5)
        if not (apart | few).any():
            return []
        return [
            f"The chains have not converged for {listing(names[apart | few], most=5)}, so do not rely on these "
            "results. Look at the traces: the posterior may have several peaks, or flat priors may leave it improper."
        ]


def _bell(peak: Maximum) -> Bell:
    """The curvature at a peak says nothing about moves off a limit that holds it."""
    spread = np.eye(len(peak.point))
    if peak.covariance is not None:
        held = bool(peak.at_bound or peak.binding or peak.at_cliff)
        spread = peak.covariance / np.outer(peak.scales, peak.scales) + (0.5 if held else 1e-9) * spread
    return Bell(peak.point, peak.scales[:, None] * np.linalg.cholesky(spread))


def _summary(chains: Chains) -> dict[str, Any]:
    found = chains.convergence
    summary: dict[str, Any] = {
        "draws": chains.heights.size,
        "chains": len(chains.heights),
        "steps": chains.steps,
    }
    if found is not None:
        worst = float(found.r_hat.max())
        summary |= {"effective_draws": round(float(found.effective.min()), 1)}
        summary |= {"r_hat": worst} if np.isfinite(worst) else {}
    return summary | {"acceptance": float(chains.acceptance)}


def _status(chains: Chains) -> str:
    if not chains.steps:
        return "Tuning the chains"
    parts = [f"{chains.heights.size:,} draws" if chains.done == 1 else f"{chains.steps:,} steps a chain"]
    parts.append(f"{chains.acceptance:.0%} accepted")
    if found := chains.convergence:
        parts += [f"{found.effective.min():,.0f} effective", f"R-hat {found.r_hat.max():.3f}"]
    return " · ".join(parts)
