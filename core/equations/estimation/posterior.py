"""The prior and posterior densities of all the parameters together."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from wold.core.equations.estimation.priors import log_priors
from wold.core.equations.estimation.problem import Problem
from wold.core.inference.region import ROUNDING, Region, sizes
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers, blocks

_PRIOR_DRAWS = 40_000


class Posterior:
    """Priors are independent, and cut off by the bounds and constraints; `log_prior_mass` allows for that."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self._priors = problem, np.array(problem.priors).reshape(-1, 8)
        self.region = problem.region
        self.improper = [
            name for name, prior in zip(problem.names, problem.priors, strict=True) if not prior.proper
        ]
        self._constrained = bool(problem.constraints[0])

    @cached_property
    def scale(self) -> Region:
        """The bounds that the chains' coordinates remove, by a log or a logit.

        A flat or normal prior does not fade towards a bound, so mass may pile up there, and a log would bend
        the straight ridges of the likelihood. Such a parameter is its own coordinate.
        """
        own = np.array([prior.is_level_at_bounds for prior in self.problem.priors])
        return Region(np.where(own, -np.inf, self.region.lower), np.where(own, np.inf, self.region.upper))

    @cached_property
    def coordinate_region(self) -> Region:
        region, scale = self.region, self.scale
        return Region(
            np.where(region.lower == scale.lower, -np.inf, region.lower),
            np.where(region.upper == scale.upper, np.inf, region.upper),
            lambda coordinates: region.slacks(scale.bounded(coordinates)[0]),
        )

    @cached_property
    def inner_region(self) -> Region:
        """Just inside the ends of each prior's support, where a density may be zero or infinite."""
        lower, upper = self.region.lower, self.region.upper
        margin = 1e-12 * np.minimum(upper - lower, 1)
        return replace(self.region, lower=lower + margin, upper=upper - margin)

    def coordinates(self, point: Array) -> Array:
        """Of the point, or of one just inside if it is on a bound."""
        region = self.region
        margin = 1e-3 * np.minimum(sizes(point), region.upper - region.lower)
        return self.scale.unbounded(np.clip(point, region.lower + margin, region.upper - margin))

    def density(self, points: Array) -> Array:
        """The log of prior times likelihood, with no regard to the constraints."""
        points = np.ascontiguousarray(points)
        self.problem.form.add_log_likelihood(points, totals := log_priors(self._priors, points))
        return totals

    def coordinate_density(self, coordinates: Array, constrained: bool = True) -> Array:
        points, totals = self.scale.bounded(coordinates)
        totals += log_priors(self._priors, points)
        if constrained and self._constrained:
            totals[~(self.region.slacks(points) >= -ROUNDING).all(axis=1)] = -np.inf
        self.problem.form.add_log_likelihood(points, totals)
        return np.where(totals > -np.inf, totals, -np.inf)

    def prior_draws(self, random: np.random.Generator, workers: Workers, count: int = _PRIOR_DRAWS) -> Array:
        """Those of `count` that the constraints allow. A parameter with an improper prior is NaN."""
        points = np.full((count, len(self._priors)), np.nan)
        for column, prior in zip(points.T, self.problem.priors, strict=True):
            workers.check()
            column[:] = prior.quantile(random.uniform(size=count)) if prior.proper else np.nan
        allowed = workers.map(
            lambda block: (self.region.slacks(points[block]) >= 0).all(axis=1), blocks(count, 200)
        )
        return points[np.concatenate(list(allowed))]

    def log_prior_mass(self, random: np.random.Generator, workers: Workers) -> tuple[float, float]:
        """The log probability of the bounds and constraints under the uncut priors, and its standard error."""
        mass = float(sum(np.log(prior.mass) for prior in self.problem.priors))
        if not self._constrained:
            return mass, 0.0
        if not (kept := len(self.prior_draws(random, workers))):
            return np.nan, np.nan
        return mass + float(np.log(kept / _PRIOR_DRAWS)), float(np.sqrt(1 / kept - 1 / _PRIOR_DRAWS))
