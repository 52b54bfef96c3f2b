"""A conjugate posterior that has also learnt from conditions on the future, by data augmentation.

Given a whole future, the posterior is conjugate again; given parameters, the future is normal. Gibbs chains
alternate between the two, and the futures at which they end give an equal mixture of conjugate posteriors. Any
identification scheme can draw from that as it did from the first.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from wold.core.dynamics.history import History
from wold.core.dynamics.scenarios.conditioning import conditioning_products
from wold.core.dynamics.scenarios.conditions import Condition
from wold.core.dynamics.scenarios.steering import Dynamics
from wold.core.numerics.arrays import Array, Indices, qr_triangle
from wold.core.numerics.parallel import Workers, blocks, stream
from wold.core.numerics.variates import normals
from wold.core.var.conjugate import Posterior, draw_roots

_FEWEST_CHAINS, _USUAL_CHAINS, _MOST_CHAINS = 16, 256, 1024
_CHEAP_SWEEP = 40_000_000  # multiplications
_ROOT_VALUES = 30_000_000  # in the mixture's k × k factors
_FEWEST_STEPS = 1024  # of all chains together: a few chains cannot show that they have yet to settle
_AMPLE_SWEEPS, _MOST_SWEEPS = 32, 1024
_MOST_PRODUCTS = 10**11  # over all sweeps
_PRODUCTS_PER_CHUNK = 40_000_000


def completed_posterior(
    posterior: Posterior,
    history: History,
    conditions: Sequence[Condition],
    regressors: Array,
    seed: int,
    workers: Workers,
) -> tuple[Posterior, bool] | None:
    """And whether the chains forgot where they started, in the time allowed. None if that allows too little."""
    _, n, k = posterior.mean.shape
    periods = max(len(condition.weights) for condition in conditions)
    rows = min(periods, k + n)
    work = conditioning_products(conditions, posterior.mean, n) + 4 * (periods + n) * (rows + n + k) ** 2
    wanted = np.clip(_CHEAP_SWEEP // work, _USUAL_CHAINS, _MOST_CHAINS)
    affordable = min(_ROOT_VALUES // k**2, _MOST_PRODUCTS // (_AMPLE_SWEEPS * work))
    count = int(np.clip(affordable, _FEWEST_CHAINS, wanted))
    sweeps = min(_MOST_SWEEPS, _MOST_PRODUCTS // (count * work))
    if sweeps < _AMPLE_SWEEPS // 2:
        return None
    chains = _Chains(posterior, history, conditions, regressors[:periods], count, seed, workers)
    spans, earlier = blocks(count, 1 + _PRODUCTS_PER_CHUNK // work), None
    fewest, settled = max(4, _FEWEST_STEPS // count), False
    workers.each(chains.start, spans)
    for sweep in range(1, 2 ** (sweeps.bit_length() - 1) + 1):
        workers.each(partial(chains.advance, sweep, chains.component.copy()), spans)
        if sweep.bit_count() == 1:
            watched = np.vstack([chains.rows[..., k:].reshape(count, -1).T, chains.log_density])
            if settled := earlier is not None and sweep >= fewest and _forgotten(earlier, watched):
                break
            earlier = watched
    return chains.mixture(blocks(count, 1 + _PRODUCTS_PER_CHUNK // (work + k**3)), workers), settled


class _Chains:
    """Each chain's parameters and latest future. A span of chains is one chunk of work."""

    def __init__(
        self,
        prior: Posterior,
        history: History,
        conditions: Sequence[Condition],
        regressors: Array,
        count: int,
        seed: int,
        workers: Workers,
    ) -> None:
        (components, n, k), periods, scale = prior.mean.shape, len(regressors), prior.shock_scale
        self.prior, self.conditions, self.regressors, self.seed = prior, conditions, regressors, seed
        self.state, self.alone = history.values[history.periods :, :, None], replace(workers, threads=1)
        self.scales = scale(history.last + 1, periods) if scale else np.ones((periods, components))
        self.coefficients, self.root = np.empty((count, n, k)), np.empty((count, n, n))
        self.component = np.empty(count, np.int64)
        self.rows, self.log_density = np.empty((count, periods, k + n)), np.empty(count)

    def start(self, span: slice) -> None:
        drawn = self.prior.draw(stream(self.seed, "completion", span.start), span.stop - span.start)
        self.coefficients[span], self.root[span] = drawn.coefficients, drawn.root
        self.component[span] = drawn.component

    def advance(self, sweep: int, everyone: Indices, span: slice) -> None:
        """`everyone` has the components of all the chains before this sweep."""
        random, component = stream(self.seed, f"sweep {sweep}", span.start), everyone[span]
        state = np.repeat(self.state, len(component), axis=2)
        dynamics = Dynamics(
            self.coefficients[span], self.root[span], state, self.scales[:, component], self.alone
        )
        futures = dynamics.given(self.conditions, self.regressors, random)
        self.rows[span] = _rows(np.concatenate([state, futures]), self.regressors)
        if len(self.prior.mean) > 1:
            self.component[span] = self._moved(everyone, span, random)
        update = self._update(span, self.component[span])
        self.log_density[span] = update.log_density
        self.coefficients[span], self.root[span] = update.draw(random)

    def mixture(self, spans: list[slice], workers: Workers) -> Posterior:
        (count, n, k), scale, component = self.coefficients.shape, self.prior.shock_scale, self.component
        mean, row_root, scale_root = np.empty((count, n, k)), np.empty((count, k, k)), np.empty((count, n, n))

        def fill(span: slice) -> None:
            update = self._update(span, component[span])
            mean[span], row_root[span] = update.mean_and_row_root()
            scale_root[span] = update.scale_root

        workers.each(fill, spans)
        degrees = self.prior.degrees + len(self.regressors)
        own = scale and (lambda first, periods: scale(first, periods)[:, component])
        return Posterior(mean, row_root, scale_root, degrees, own)

    def _update(self, span: slice, component: Indices) -> _Update:
        return _Update.of(self.prior, component, self.rows[span], self.scales)

    def _moved(self, everyone: Indices, span: slice, random: np.random.Generator) -> Indices:
        """A Metropolis step for each chain's hyperparameters. Half the proposals are where the other chains are."""
        components, chains, now = len(self.prior.mean), len(everyone), everyone[span]
        size, counts = len(now), np.bincount(everyone, minlength=components)
        others = everyone[(np.arange(chains)[span] + random.integers(1, chains, size=size)) % chains]
        proposed = np.where(random.random(size) < 0.5, others, random.integers(components, size=size))

        def merit(component: Indices) -> Array:
            chance = (counts[component] - (component == now)) / (chains - 1) + 1 / components
            return self._update(span, component).log_density - np.log(chance)

        return np.where(random.standard_exponential(size) > merit(now) - merit(proposed), proposed, now)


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
    leverage: Array  # U = K⁻¹ W, [chain, row, k], where K K' = I + W W'
    surprise: Array  # K⁻¹ (Y − X M'), [chain, row, n]
    unmixing: Array  # K⁻¹
    scale_root: Array
    periods: int
    log_density: Array  # of the rows, up to a constant

    @classmethod
    def of(cls, prior: Posterior, component: Indices, rows: Array, scales: Array) -> _Update:
        components, n, k = prior.mean.shape
        own, scales = component if components > 1 else slice(None), scales[:, component].T
        periods, rows = rows.shape[1], rows / scales[..., None]
        # Only the rows' cross-products matter, so a long future is first cut down to their triangle.
        x, y = np.split(qr_triangle(rows) if periods > k + n else rows, [k], axis=2)
        row_root, scale_root = prior.row_root[own], prior.scale_root[component]
        whitened = x @ row_root
        unmixing = np.linalg.inv(_root(np.eye(x.shape[1]), whitened))
        surprise = unmixing @ (y - x @ prior.mean[own].mT)
        after = _root(scale_root, surprise.mT)
        density = n * (_log_determinant(unmixing) - np.log(scales).sum(axis=1))
        density += prior.degrees * _log_determinant(scale_root)
        density -= (prior.degrees + periods) * _log_determinant(after)
        return cls(
            prior, component, row_root, unmixing @ whitened, surprise, unmixing, after, periods, density
        )

    def draw(self, random: np.random.Generator) -> tuple[Array, Array]:
        """Coefficients and chol(Σ) for each chain. Correcting a draw made before the rows needs no new factor of V."""
        (chains, rows, k), n = self.leverage.shape, self.scale_root.shape[1]
        root = self.scale_root @ draw_roots(random, np.eye(n), self.prior.degrees + self.periods, chains)
        noise = normals(random, chains, n, k)
        imagined = noise @ self.leverage.mT + normals(random, chains, n, rows) @ self.unmixing.mT
        return self._about_mean(root @ (noise - imagined @ self.leverage)), root

    def mean_and_row_root(self) -> tuple[Array, Array]:
        shrinking = np.linalg.cholesky(np.eye(self.leverage.shape[2]) - self.leverage.mT @ self.leverage)
        return self._about_mean(0.0), self.row_root @ shrinking

    def _about_mean(self, whitened: Array | float) -> Array:
        shift = self.surprise.mT @ self.leverage + whitened
        return self.prior.mean[self.component] + shift @ self.row_root.mT


def _root(root: Array, columns: Array) -> Array:
    """The lower Cholesky factor of `root root' + columns columns'`."""
    return np.linalg.cholesky(root @ root.mT + columns @ columns.mT)


def _log_determinant(triangles: Array) -> Array:
    return np.log(np.diagonal(triangles, axis1=-2, axis2=-1)).sum(axis=-1)
