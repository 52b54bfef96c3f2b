"""Maximum likelihood, and the likelihood at given values."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, ClassVar

import numpy as np

from wold.core.equations.estimation.information import describe, sensitivity, unidentified
from wold.core.equations.estimation.problem import Problem
from wold.core.equations.estimation.simultaneous import Simultaneous
from wold.core.equations.estimation.unknowns import Demands
from wold.core.errors import InputError, listing
from wold.core.inference.asymptotic import normal_draws
from wold.core.inference.maximum import Maximum
from wold.core.inference.newton import Batched
from wold.core.inference.region import Region, sizes
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers, stream
from wold.core.study.methods.fit import Estimate
from wold.core.study.methods.steps import (
    Step,
    allowed_draws,
    best_of,
    boundary_report,
    checked_starts,
    held_by,
    shared_out,
)
from wold.core.study.plan import Output


class MaximumLikelihood:
    demands: ClassVar = Demands()
    how = "It is estimated by maximum likelihood."
    outputs: Sequence[Output] = ()

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.notes: Sequence[str] = []
        if isinstance(problem.form, Simultaneous):
            problem.form.structure.require_more_dates(problem.dates)
        if self.demands.estimates and not problem.names:
            self.notes = [
                "No parameter is marked as estimated, so this is the likelihood at the given values."
            ]

    def steps(self, seed: int, workers: Workers) -> Iterator[Step]:
        problem, function = self.problem, shared_out(self.problem.log_likelihood, workers)
        starts, warnings = checked_starts(problem)
        if not problem.names:
            height = float(function(np.array(starts))[0])
            given = Estimate(starts[0], {"log_likelihood": height, "warnings": warnings})
            yield Step(1.0, f"Log likelihood {height:,.3f}", lambda: given)
            return
        if groups := unidentified(problem.form, problem.names, starts[0], workers):
            raise InputError(
                f"Not identified: {describe(groups, problem.names)}. Give one a fixed value, observe more series, "
                "or use priors.",
                "estimated",
            )
        further = range(len(starts), problem.settings.starts)
        starts += [_scattered(function, problem.region, starts[0], stream(seed, "start", k)) for k in further]
        found, heights = yield from best_of(function, problem.region, starts, "Log likelihood", (0.0, 0.95))
        limits, cautions = boundary_report(problem, found, "The maximum")
        if (lower := sum(height < found.height - 0.01 for height in heights)) and not problem.simultaneous:
            cautions.append(
                f"{lower} of {len(heights)} searches ended lower, so the likelihood has several peaks, and more "
                "starts may find a higher one."
            )
        covariance, note = self._covariance(found, workers)
        if covariance is None:
            cautions.append(
                "The likelihood is flat or not concave at its maximum, so there are no standard errors."
            )
        elif loose := _run_off(problem.names, starts[0], found.point, covariance):
            cautions.append(f"The data hardly pin down {listing(loose)}. Set bounds, or use priors.")
        summary: dict[str, Any] = {
            "log_likelihood": found.height,
            "parameters": len(problem.names),
            "aic": 2 * len(problem.names) - 2 * found.height,
            "bic": float(np.log(problem.dates)) * len(problem.names) - 2 * found.height,
            "converged": found.converged,
            "on_boundary": limits,
            "warnings": warnings + cautions,
        }
        if limits:
            note += " They are not valid at a boundary: what lies on it has none, and the others take it as given."
        held, resample = held_by(problem, found), None
        if covariance is not None and not held:
            resample = allowed_draws(problem, partial(normal_draws, found.point, covariance))
        estimate = Estimate(found.point, summary, covariance, held, note, resample)
        yield Step(
            1.0, f"Log likelihood {found.height:,.3f}{' · on a boundary' * bool(limits)}", lambda: estimate
        )

    def _covariance(self, found: Maximum, workers: Workers) -> tuple[Array | None, str]:
        return found.covariance, "Standard errors are from the Hessian."


class GivenValues(MaximumLikelihood):
    demands: ClassVar = Demands(estimates=False)
    how = "Nothing is estimated: the likelihood is evaluated at the stated parameter values."


class FullInformation(MaximumLikelihood):
    demands: ClassVar = Demands(classical=True)
    how = "It is estimated by full-information maximum likelihood, with the shocks' covariance unrestricted."

    def _covariance(self, found: Maximum, workers: Workers) -> tuple[Array | None, str]:
        slopes = sensitivity(self.problem.form, found.point, found.scales, workers)
        if slopes is None or found.covariance is None or held_by(self.problem, found):
            return super()._covariance(found, workers)
        inverse = np.linalg.pinv(slopes) * found.scales[:, None]
        return inverse @ inverse.T, "Standard errors are from the information matrix."


def _run_off(names: Sequence[str], start: Array, point: Array, covariance: Array) -> list[str]:
    """The parameters that have gone far along a ridge of the likelihood."""
    far = np.minimum(np.abs(point), np.sqrt(np.diag(covariance))) > 30 * np.maximum(np.abs(start), 1)
    return [name for name, gone in zip(names, far, strict=True) if gone]


def _scattered(function: Batched, region: Region, start: Array, random: np.random.Generator) -> Array:
    """A random point around the start, allowed and with a likelihood."""
    floor = function(start[None])[0]
    for spread in 0.4 * 0.85 ** np.arange(50):
        point = start + spread * sizes(start) * random.uniform(-1, 1, len(start))
        if region.holds(point) and function(point[None])[0] > floor - 1000 - abs(floor):
            return point
    return start
