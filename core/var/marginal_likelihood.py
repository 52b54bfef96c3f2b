"""The Minnesota prior's marginal likelihood, at many values of its hyperparameters for one pass over the data.

One QR and one SVD of the ordinary observations give coordinates in which the posterior is diagonal for every
tightness. The few rows whose weights depend on hyperparameters, the dummies and those since 2020, then enter
through their joint predictive density. Every term is a sum of squares, so no digits cancel.
"""

from dataclasses import dataclass
from math import lgamma, log, pi

import numpy as np

from wold.core.numerics.arrays import Array, qr_triangle
from wold.core.numerics.parallel import Workers, blocks
from wold.core.var.minnesota import MinnesotaPrior

_VALUES_PER_BLOCK = 200_000


@dataclass(frozen=True, eq=False)
class _Density:
    """The density of some ordinary rows and some weighted ones, in units where the prior is standard."""

    spectrum: Array  # squared singular values of the lags, net of the other regressors
    explained: Array  # [direction, n]: what the lags explain, in each that the ordinary rows span
    unexplained: Array  # [n, n]
    loadings: Array  # [weighted row, direction]
    outside: Array  # [weighted row, weighted row]: the covariance due to the other regressors
    targets: Array  # [weighted row, n]
    degrees: float
    constant: float

    def __call__(self, tightness: Array, factor: Array, noise: Array) -> Array:
        """Up to the inverse-Wishart's normaliser in κ, which the dummies' own density shares."""
        (m, n), spanned = self.targets.shape, len(self.explained)
        squared = tightness[:, None] ** 2
        shrink = 1 / (1 + squared * self.spectrum)
        scale = self.unexplained + (self.explained.T * shrink[:, None, :spanned]) @ self.explained
        scale += factor[:, None, None] * np.eye(n)
        log_determinant = -np.log(shrink).sum(axis=1)
        if m:
            weighted = self.loadings * (squared * shrink)[:, None]
            fitted = weighted[..., :spanned] @ (np.sqrt(self.spectrum[:spanned, None]) * self.explained)
            # Below the factor of the rows' covariance stand their whitened errors, whatever the corner holds.
            bordered = np.zeros((len(noise), m + n, m + n))
            bordered[:, :m, :m] = weighted @ self.loadings.T + self.outside
            bordered[:, m:, :m] = (self.targets - fitted).mT
            diagonal = np.einsum("pii->pi", bordered)
            diagonal[:, :m] = _padded(diagonal[:, :m]) + noise**2
            diagonal[:, m:] = 1e200
            root = np.linalg.cholesky(bordered)
            log_determinant += 2 * np.log(np.einsum("pii->pi", root)[:, :m]).sum(axis=1)
            scale += root[:, m:, :m] @ root[:, m:, :m].mT
        return self.constant - n / 2 * log_determinant - self.degrees / 2 * np.linalg.slogdet(scale)[1]


@dataclass(frozen=True, eq=False)
class MarginalLikelihood:
    prior: MinnesotaPrior
    joint: _Density  # of the dummies and the data
    dummies: _Density

    def __call__(self, values: Array, workers: Workers) -> Array:
        """log p(data | hyperparameters) for values [point, hyperparameter]."""
        count = len(self.prior.dummies)

        def block(points: slice) -> Array:
            (tightness, factor), noise = values[points, :2].T, self.prior.noise(values[points])
            return self.joint(tightness, factor, noise) - self.dummies(tightness, factor, noise[:, :count])

        width = sum(self.joint.targets.shape)
        size = max(1, _VALUES_PER_BLOCK // (width * (width + self.prior.lagged)))
        if len(values) <= size:
            workers.check()
            return block(slice(None))
        return np.concatenate(list(workers.map(block, blocks(len(values), size))))


def marginal_likelihood(prior: MinnesotaPrior, ordinary: Array, scaled: Array) -> MarginalLikelihood:
    """From rows [x y]: `ordinary` has the cross-products of the unscaled observations, `scaled` is the rest."""
    joint = _density(prior, ordinary, np.vstack([prior.dummies, scaled]), prior.history.periods)
    return MarginalLikelihood(prior, joint, _density(prior, ordinary[:0], prior.dummies, 0))


def _padded(diagonal: Array) -> Array:
    """Raised by the size of its rounding errors, so that a singular covariance still has a factor."""
    return diagonal * (1 + 4 * diagonal.shape[-1] * np.finfo(float).eps)


def _density(prior: MinnesotaPrior, ordinary: Array, weighted: Array, periods: int) -> _Density:
    n, k, lagged = len(prior.means), len(prior.deviations), prior.lagged
    d = k - lagged

    def standard(rows: Array) -> Array:
        """Columns for the other regressors, the lags, and the distance from the prior's mean."""
        x = rows[:, :k] * prior.deviations
        gap = (rows[:, k:] - rows[:, :n] * prior.means) / np.sqrt(prior.scales)
        return np.hstack([x[:, lagged:], x[:, :lagged], gap])

    triangle, rows = qr_triangle(np.vstack([standard(ordinary), np.eye(d, k + n)])), standard(weighted)
    outside = np.linalg.solve(triangle[:d, :d].T, rows[:, :d].T).T
    rows = rows[:, d:] - outside @ triangle[:d, d:]
    left, singular, right = np.linalg.svd(triangle[d:k, d:k])
    count = periods + len(prior.dummies)
    gammas = sum(lgamma((prior.degrees + count - i) / 2) - lgamma((prior.degrees - i) / 2) for i in range(n))
    sizes = count * (n * log(pi) + np.log(prior.scales).sum()) / 2 + n * np.log(np.diag(triangle)[:d]).sum()
    return _Density(
        np.concatenate([singular**2, np.zeros(lagged - len(singular))]),
        left.T @ triangle[d:k, k:],
        triangle[k:, k:].T @ triangle[k:, k:],
        rows[:, :lagged] @ right.T,
        outside @ outside.T,
        rows[:, lagged:],
        prior.degrees + count,
        gammas - sizes,
    )
