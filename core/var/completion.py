"""A conjugate posterior that has also learnt from conditions on the future, by data augmentation.

Given a whole future, the posterior is conjugate again; given parameters, the future is normal. Gibbs chains
alternate between the two, and the futures at which they end give an equal mixture of conjugate posteriors. Any
identification scheme can draw from that as it did from the first.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wold.core.dynamics.history import History
from wold.core.dynamics.scenarios.conditions import Condition
from wold.core.dynamics.scenarios.paths import Dynamics
from wold.core.numerics.arrays import Array, Indices
from wold.core.numerics.parallel import Workers, stream
from wold.core.var.conjugate import Posterior, draw_roots

_FEWEST_CHAINS, _MOST_CHAINS = 16, 256
_ROOT_VALUES = 30_000_000  # in the mixture's k × k factors
_MOST_SWEEPS = 256
_MOST_PRODUCTS = 2e11  # in conditioning, over all sweeps


def completed_posterior(
    posterior: Posterior,
    history: History,
    conditions: Sequence[Condition],
    regressors: Array,
    seed: int,
    workers: Workers,
) -> Posterior | None:
    """None if the chains do not forget where they started."""
    components, n, k = posterior.mean.shape
    chains = int(np.clip(_ROOT_VALUES // k**2, _FEWEST_CHAINS, _MOST_CHAINS))
    periods, random = max(len(condition.weights) for condition in conditions), stream(seed, "completion")
    state, regressors = history.values[history.periods :], regressors[:periods]
    scales: Array = np.ones((periods, components))
    if posterior.shock_scale:
        scales = posterior.shock_scale(history.last + 1, periods)
    start = posterior.draw(random, chains)
    coefficients, root, component = start.coefficients, start.root, start.component
    starts, earlier = np.broadcast_to(state[..., None], (*state.shape, chains)), None
    sweeps = min(_MOST_SWEEPS, int(_MOST_PRODUCTS / (chains * len(conditions) ** 2 * periods * n)))
    for sweep in range(1, sweeps + 1):
        workers.check()
        futures = Dynamics(coefficients, root, starts, scales[:, component]).given(
            conditions, regressors, random
        )
        rows = _rows(np.concatenate([starts, futures]), regressors)
        update = _Update.of(posterior, component, rows, scales)
        if components > 1:
            update = _Update.of(posterior, _moved(update, rows, scales, random), rows, scales)
            component = update.component
        if sweep > 1 and sweep.bit_count() == 1:
            watched = np.vstack([futures.reshape(periods * n, chains), update.log_density])
            if earlier is not None and _forgotten(earlier, watched):
                return update.mixture()
            earlier = watched
        coefficients, root = update.draw(random)
    return None


def _moved(now: "_Update", rows: Array, scales: Array, random: np.random.Generator) -> Indices:
    """A Metropolis step for each chain's hyperparameters. Half the proposals are where the other chains are."""
    components, chains = len(now.prior.mean), len(now.component)
    others = now.component[(np.arange(chains) + random.integers(1, chains, size=chains)) % chains]
    proposed = np.where(random.random(chains) < 0.5, others, random.integers(components, size=chains))
    counts = np.bincount(now.component, minlength=components)

    def chance(component: Indices) -> Array:
        return np.log((counts[component] - (component == now.component)) / (chains - 1) + 1 / components)

    gain = _Update.of(now.prior, proposed, rows, scales).log_density - now.log_density
    moves = random.standard_exponential(chains) > chance(proposed) - chance(now.component) - gain
    return np.where(moves, proposed, now.component)


def _rows(paths: Array, regressors: Array) -> Array:
    """[chain, period, x y], from paths [period, variable, chain] that start with the lags."""
    periods, paths = len(regressors), paths.transpose(2, 0, 1)
    lags = paths.shape[1] - periods
    lagged = [paths[:, lags - lag : -lag] for lag in range(1, lags + 1)]
    fixed = np.broadcast_to(regressors, (len(paths), *regressors.shape))
    return np.concatenate([*lagged, fixed, paths[:, lags:]], axis=2)


def _forgotten(earlier: Array, later: Array) -> bool:
    """Across the chains, no quantity [quantity, chain] has drifted or follows its earlier value, beyond chance."""
    free = later.std(axis=1) > 1e-8 * np.abs(later).max(axis=1)
    earlier, later, chance = earlier[free], later[free], 5 / np.sqrt(later.shape[1])
    spread = np.sqrt((earlier.var(axis=1) + later.var(axis=1)) / 2)
    change = (later - earlier) / spread[:, None]
    drift, correlation = np.abs(change.mean(axis=1)) / np.sqrt(2), 1 - change.var(axis=1) / 2
    return bool((np.maximum(drift, correlation) < chance).all())


@dataclass(frozen=True, eq=False)
class _Update:
    """One component for each chain, after that chain's rows. With `V = R R'`, the whitened rows are `W = X R`."""

    prior: Posterior
    component: Indices
    row_root: Array  # R, [chain or 1, k, k]
    leverage: Array  # U = K⁻¹ W, [chain, period, k], where K K' = I + W W'
    surprise: Array  # K⁻¹ (Y − X M'), [chain, period, n]
    unmixing: Array  # K⁻¹
    scale_root: Array
    log_density: Array  # of the rows, up to a constant

    @classmethod
    def of(cls, prior: Posterior, component: Indices, rows: Array, scales: Array) -> "_Update":
        components, n, k = prior.mean.shape
        own, scales = component if components > 1 else slice(None), scales[:, component].T
        x, y = np.split(rows / scales[..., None], [k], axis=2)
        row_root, scale_root = prior.row_root[own], prior.scale_root[component]
        whitened = x @ row_root
        unmixing = np.linalg.inv(_root(np.eye(x.shape[1]), whitened))
        surprise = unmixing @ (y - x @ prior.mean[own].mT)
        after = _root(scale_root, surprise.mT)
        density = n * (_log_determinant(unmixing) - np.log(scales).sum(axis=1))
        density += prior.degrees * _log_determinant(scale_root)
        density -= (prior.degrees + x.shape[1]) * _log_determinant(after)
        return cls(prior, component, row_root, unmixing @ whitened, surprise, unmixing, after, density)

    @property
    def degrees(self) -> float:
        return self.prior.degrees + self.leverage.shape[1]

    def draw(self, random: np.random.Generator) -> tuple[Array, Array]:
        """Coefficients and chol(Σ) for each chain. Correcting a draw made before the rows needs no new factor of V."""
        (chains, periods, k), n = self.leverage.shape, self.scale_root.shape[1]
        root = self.scale_root @ draw_roots(random, np.eye(n), self.degrees, chains)
        noise = random.standard_normal((chains, n, k))
        imagined = noise @ self.leverage.mT + random.standard_normal((chains, n, periods)) @ self.unmixing.mT
        return self._about_mean(root @ (noise - imagined @ self.leverage)), root

    def mixture(self) -> Posterior:
        shrinking = np.linalg.cholesky(np.eye(self.leverage.shape[2]) - self.leverage.mT @ self.leverage)
        scale, component = self.prior.shock_scale, self.component
        return Posterior(
            self._about_mean(0.0),
            self.row_root @ shrinking,
            np.ascontiguousarray(self.scale_root),
            self.degrees,
            scale and (lambda first, count: scale(first, count)[:, component]),
        )

    def _about_mean(self, whitened: Array | float) -> Array:
        shift = self.surprise.mT @ self.leverage + whitened
        return self.prior.mean[self.component] + shift @ self.row_root.mT


def _root(root: Array, columns: Array) -> Array:
    """The lower Cholesky factor of `root root' + columns columns'`."""
    return np.linalg.cholesky(root @ root.mT + columns @ columns.mT)


def _log_determinant(triangles: Array) -> Array:
    return np.log(np.diagonal(triangles, axis1=-2, axis2=-1)).sum(axis=-1)
