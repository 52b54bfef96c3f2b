"""The normal-inverse-Wishart posterior: `Σ ~ IW(S, ν)` and `A | Σ ~ MN(M, Σ, V)`."""

from dataclasses import dataclass

import numpy as np

from wold.core.dynamics.model import ShockScale
from wold.core.numerics.arrays import Array, Indices, qr_triangle
from wold.core.numerics.jit import kernel, step
from wold.core.numerics.lanes import combine, padded_rows
from wold.core.numerics.variates import gamma, normal
from wold.core.var.reduced_form import ReducedDraws


@dataclass(frozen=True, eq=False)
class Posterior:
    """An equal mixture of conjugate posteriors; there is one component unless hyperparameters are sampled."""

    mean: Array  # M, [component, n, k]
    row_root: Array  # lower Cholesky factor of V, [component, k, k], so that lag 1 can be drawn before lag 2
    scale_root: Array  # lower Cholesky factor of S, [component, n, n]
    degrees: float
    shock_scale: ShockScale | None = None
    point: None = None

    def draw(self, random: np.random.Generator, count: int) -> ReducedDraws:
        _, n, k = self.mean.shape
        draws = ReducedDraws(
            np.empty((count, n, k)), np.zeros((count, n, n)), random.integers(len(self.mean), size=count)
        )
        _draw(
            random,
            self.mean,
            self.row_root,
            self.scale_root,
            self.degrees,
            draws.component,
            draws.coefficients,
            draws.root,
        )
        return draws


def conjugate_posterior(rows: Array, k: int, degrees: float) -> Posterior:
    """From the prior and the data stacked as rows [component, row, x y], with `k` columns in x.

    By QR: subtracting cross-products loses whole digits on data in levels.
    """
    # With the regressors reversed, the inverse of the triangle is the lower factor of V in their own order.
    triangle = qr_triangle(np.concatenate([rows[..., k - 1 :: -1], rows[..., k:]], axis=-1))
    inverse = np.triu(np.linalg.inv(triangle[:, :k, :k]))
    parts = (inverse @ triangle[:, :k, k:])[:, ::-1].mT, inverse[:, ::-1, ::-1], triangle[:, k:, k:].mT
    mean, row_root, scale_root = map(np.ascontiguousarray, parts)
    return Posterior(mean, row_root, scale_root, float(degrees))


def draw_roots(random: np.random.Generator, scale_root: Array, degrees: float, count: int) -> Array:
    """Lower Cholesky factors of `Σ ~ IW(S, ν)`, as [draw, n, n]."""
    no_coefficients = Posterior(
        np.empty((1, len(scale_root), 0)), np.empty((1, 0, 0)), scale_root[None], degrees
    )
    return no_coefficients.draw(random, count).root


@step
def draw_root(
    random: np.random.Generator, scale_root: Array, degrees: float, bartlett: Array, root: Array
) -> None:
    """Fill the lower triangle of `root` with chol(Σ) = G T⁻¹, where S = G G' and T is a Bartlett factor."""
    n = len(root)
    for j in range(n):
        bartlett[j, j] = 1.0 / np.sqrt(2.0 * gamma(random, 0.5 * (degrees - n + 1 + j)))
        for i in range(j + 1, n):
            bartlett[j, i] = normal(random)
    for j in range(n - 1, -1, -1):
        for i in range(j, n):
            total = scale_root[i, j]
            for m in range(j + 1, i + 1):
                total -= root[i, np.uint64(m)] * bartlett[j, np.uint64(m)]
            root[i, j] = total * bartlett[j, j]


@kernel
def room_for_columns(n: int, k: int) -> tuple[Array, Array, Array]:
    """What `draw_columns` works in, and keeps from one call to the next."""
    return padded_rows(n, n), padded_rows(k, n), padded_rows(k, n)


@step
def draw_columns(
    random: np.random.Generator,
    mean: Array,
    row_root: Array,
    root: Array,
    first: int,
    end: int,
    room: tuple[Array, Array, Array],
    coefficients: Array,
) -> None:
    """Draw columns `first` to `end` of `A = M + C Z R'`, given the earlier ones."""
    transposed_root, noise, columns = room  # C', (C Z)', and first Z' and then (A − M)'
    n, start, stop = len(root), np.uint64(first), np.uint64(end)
    for i in range(n if first == 0 else 0):
        for j in range(i + 1):
            transposed_root[j, i] = root[i, j]
    for i in range(n):
        for r in range(start, stop):
            columns[r, i] = normal(random)
    for r in range(first, end):
        combine(noise, r, columns, r, transposed_root, n)
    for r in range(first, end):
        combine(columns, r, row_root, r, noise, r + 1)
    for i in range(n):
        for r in range(start, stop):
            coefficients[i, r] = mean[i, r] + columns[r, i]


@kernel
def _draw(
    random: np.random.Generator,
    mean: Array,
    row_root: Array,
    scale_root: Array,
    degrees: float,
    component: Indices,
    coefficients: Array,
    root: Array,
) -> None:
    _, n, k = mean.shape
    bartlett, room = np.empty((n, n)), room_for_columns(n, k)
    for d in range(len(component)):
        c = component[d]
        draw_root(random, scale_root[c], degrees, bartlett, root[d])
        draw_columns(random, mean[c], row_root[c], root[d], 0, k, room, coefficients[d])
