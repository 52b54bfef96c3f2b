"""Giannone, Lenza and Primiceri's hierarchical VAR: the Minnesota prior's hyperparameters meet the data too."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from wold.core.inference import importance
from wold.core.inference.importance import Weighted
from wold.core.inference.newton import Peak, climb, other_hills
from wold.core.numerics.arrays import Array, qr_triangle
from wold.core.numerics.parallel import Workers, blocks, stream
from wold.core.var.conjugate import Posterior, conjugate_posterior
from wold.core.var.hyperpriors import Gamma, Hyperprior
from wold.core.var.marginal_likelihood import MarginalLikelihood, marginal_likelihood
from wold.core.var.minnesota import MinnesotaPrior

_MOST_COMPONENTS = 2000
_COMPONENT_BYTES = 2**28
_VALUES_PER_BLOCK = 200_000
_REACH = 25.0  # hyperparameters further than this from their prior's centre, in logs, have no posterior mass
_LONGEST_STEP = 1.5
_SCANNED = np.linspace(-6.0, 3.0, 10)
EFFECTIVE_DRAWS = 4000
_QUICK_DRAWS = 128
_NEGLIGIBLE_PEAK = 10.0


@dataclass(frozen=True, eq=False)
class Hierarchy:
    """Estimated hyperparameters are searched and integrated as `z`, the real numbers their priors map from."""

    prior: MinnesotaPrior

    @cached_property
    def free(self) -> dict[int, Hyperprior]:
        """The priors of the estimated hyperparameters, by their position among all."""
        priors = enumerate(each.prior for each in self.prior.hyperparameters)
        return {i: prior for i, prior in priors if isinstance(prior, Hyperprior)}

    @cached_property
    def likelihood(self) -> MarginalLikelihood:
        return marginal_likelihood(self.prior, *self._data)

    @cached_property
    def _data(self) -> tuple[Array, Array]:
        """Rows [x y]: the triangle of the ordinary observations, and those whose shocks are scaled."""
        history, scaled = self.prior.history, self.prior.scaled
        rows = np.hstack([history.x, history.y])
        return qr_triangle(np.delete(rows, scaled, axis=0)), rows[scaled]

    def values(self, z: Array) -> Array:
        """[point, hyperparameter], fixed ones included."""
        values = np.empty((len(z), len(self.prior.hyperparameters)))
        columns = iter(np.clip(z, -_REACH, _REACH).T)
        for i, each in enumerate(self.prior.hyperparameters):
            prior = each.prior
            values[:, i] = prior.value(next(columns)) if isinstance(prior, Hyperprior) else prior
        return values

    def log_joint(self, z: Array, workers: Workers) -> Array:
        """log p(data, hyperparameters)"""
        values = self.values(z)
        return self.likelihood(values, workers) + sum(
            p.log_density(values[:, i]) for i, p in self.free.items()
        )

    def log_joint_in_z(self, z: Array, workers: Workers) -> Array:
        inside = np.clip(z, -_REACH, _REACH)
        slopes = sum(
            prior.log_slope(column) for prior, column in zip(self.free.values(), inside.T, strict=True)
        )
        return np.where((inside == z).all(axis=1), self.log_joint(z, workers) + slopes, -np.inf)

    def peaks(self, workers: Workers) -> list[Peak]:
        """Of the posterior of `z`, highest first. On real data there is often more than one."""
        target = partial(self.log_joint_in_z, workers=workers)
        first = climb(target, np.zeros(len(self.free)), _LONGEST_STEP)
        # A tight λ and a tight μ can stand in for each other.
        shrinking = [column for column, i in enumerate(self.free) if i in (0, *self.prior.divisors)]
        starts = [
            start
            for columns in (shrinking[:2], shrinking[2:])
            if columns
            for start in other_hills(target, first, columns, _SCANNED, _NEGLIGIBLE_PEAK)
        ]
        if self.prior.pandemic and (decay := len(self.prior.hyperparameters) - 1) in self.free:
            # So can a large excess scale that fades fast and a small one that lasts.
            lasting, start = first.point[-1] < 2, first.point.copy()
            start[-1] = 4.0 if lasting else -1.0
            if decay - 1 in self.free:
                start[-2] = -1.5 if lasting else 1.0
            starts.append(start)
        peaks = [first]
        for start in starts:
            found = climb(target, start, _LONGEST_STEP)
            if all(
                np.abs(np.linalg.solve(peak.root, found.point - peak.point)).max() > 0.5 for peak in peaks
            ):
                peaks.append(found)
        peaks.sort(key=lambda peak: -peak.height)
        return [peak for peak in peaks if peak.height > peaks[0].height - _NEGLIGIBLE_PEAK]

    def mode(self, peaks: Sequence[Peak], workers: Workers) -> Array:
        """The values at which the hyperparameters' own posterior density is highest, as [1, hyperparameter]."""

        def near(start: Array) -> Peak:
            def z(w: Array) -> Array:
                """A mode on a bound, as of a shock scale of 1, is at infinity in `z` but a plain peak at w = 0."""
                return start + np.log(w**2 + 1e-300)

            top = climb(lambda w: self.log_joint(z(w), workers), np.ones(len(start)), 0.4)
            return replace(top, point=z(top.point))

        return self.values(max((near(peak.point) for peak in peaks), key=lambda top: top.height).point[None])

    def integrate(self, peaks: Sequence[Peak], workers: Workers) -> Weighted:
        """A small sample, the same for every seed, that is enough for the marginal likelihood."""
        size, target = len(self.free), partial(self.log_joint_in_z, workers=workers)
        return deque(importance.sample(target, peaks, _QUICK_DRAWS, _QUICK_DRAWS, np.full(size, 0.5)), 1)[0]

    def sample(self, peaks: Sequence[Peak], seed: int, workers: Workers) -> Iterator[Weighted]:
        target = partial(self.log_joint_in_z, workers=workers)
        shift = stream(seed, "hyperparameters").random(len(self.free))
        return importance.sample(target, peaks, EFFECTIVE_DRAWS, EFFECTIVE_DRAWS // 6, shift)

    def prior_values(self, count: int) -> Array:
        """Draws from the hyperpriors. The pandemic's play no part in the prior of the coefficients."""
        values, random = self.values(np.zeros((count, len(self.free)))), stream(0, "hyperprior")
        for i, prior in self.free.items():
            if isinstance(prior, Gamma):
                values[:, i] = random.gamma(prior.shape, prior.scale, count)
        return values

    def mixture(
        self, values: Array, workers: Workers, *, with_data: bool = True
    ) -> Iterator[tuple[int, Posterior]]:
        """The conjugate distribution at each of these values, with how many of its components are filled."""
        prior, (ordinary, scaled) = self.prior, self._data
        n, k, count = len(prior.means), len(prior.deviations), len(values)
        degrees = prior.degrees + len(prior.dummies) + with_data * prior.history.periods

        def components(block: slice) -> Posterior:
            parts = [prior.rows(values[block])]
            if with_data:
                parts.append(np.broadcast_to(ordinary, (len(parts[0]), *ordinary.shape)))
                parts.append(scaled / prior.noise(values[block])[:, len(prior.dummies) :, None])
            return conjugate_posterior(np.concatenate(parts, axis=1), k, degrees)

        scale = partial(prior.pandemic.scales, values) if prior.pandemic and with_data else None
        whole = Posterior(
            np.empty((count, n, k)), np.empty((count, k, k)), np.empty((count, n, n)), degrees, scale
        )
        chunks = blocks(count, max(1, _VALUES_PER_BLOCK // (k + n) ** 2))
        for block, part in zip(chunks, workers.map(components, chunks), strict=True):
            whole.mean[block], whole.row_root[block] = part.mean, part.row_root
            whole.scale_root[block] = part.scale_root
            yield block.stop, whole

    @property
    def most_components(self) -> int:
        n, k = len(self.prior.means), len(self.prior.deviations)
        return min(_MOST_COMPONENTS, _COMPONENT_BYTES // (8 * (k * k + n * k + n * n)))


@dataclass(frozen=True, eq=False, kw_only=True)
class HierarchicalPosterior(Posterior):
    values: Array  # [component, hyperparameter]
    mode: Array  # [hyperparameter]
    peaks: Sequence[Peak]  # none if no hyperparameter is estimated
    log_marginal_likelihood: float  # integrated over the estimated hyperparameters
    sample: Weighted | None  # that the integral rests on
    so_far: Weighted | None = None  # in a preview of a model whose hyperparameters are still being sampled
