"""The first-order solution by the generalised Schur (QZ) decomposition, which also tells why there is none."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray
lazy from scipy import linalg

from wold.core.numerics.arrays import Array, Indices

STABLE = 1 + 1e-6
"""Roots up to this modulus count as stable, so that a unit root does."""

UNIT_ROOT = 1 - 1e-6
"""A stable root beyond this modulus is a unit root."""

Verdict = Literal["unique", "explosive", "indeterminate", "rank", "singular"]


@dataclass(frozen=True, eq=False)
class Schur:
    verdict: Verdict
    roots: NDArray[np.complex128]  # some may be infinite
    rule: Array | None = None  # y_t on [s_{t−1}, e_t]

    @property
    def unstable(self) -> int:
        return int((np.abs(self.roots) > STABLE).sum())


def solve_by_schur(matrix: Array, levels: Array, states: Indices, forward: Indices) -> Schur:
    """`matrix` is [A B C D], and `levels` are the variables' rough sizes."""

    ns, nf, size = len(states), len(forward), len(levels)
    columns = np.concatenate([levels[states], levels, levels[forward]])
    matrix = matrix * np.append(columns, np.ones(matrix.shape[1] - len(columns)))
    matrix /= np.maximum(np.abs(matrix[:, : len(columns)]).max(axis=1, keepdims=True), 1)
    a, b, c, d = np.split(matrix, np.cumsum([ns, size, nf]), axis=1)
    # Measure each variable so that its largest coefficient is one, and units cannot pass for singularity.
    units = np.abs(b).max(axis=0)
    for block, members in ((a, states), (c, forward)):
        units[members] = np.maximum(units[members], np.abs(block).max(axis=0))
    none = np.empty(0, complex)
    if not units.all():
        return Schur("singular", none)
    a, b, c = a / units[states], b / units, c / units[forward]

    static = np.setdiff1d(np.arange(size), np.union1d(states, forward))
    q, r, _ = linalg.qr(b[:, static], pivoting=True)
    if len(static) and np.abs(np.diag(r)).min() < 1e-12:
        return Schur("singular", none)
    rows, roots, ahead = q[:, len(static) :].T, none, np.zeros((nf, ns))
    if ns + nf:
        # later · (s_t, f_{t+1}) = now · (s_{t−1}, f_t), with a row to equate a variable that is in both.
        both = np.isin(forward, states)
        later = np.vstack(
            [rows @ np.hstack([b[:, states], c]), np.eye(ns + nf)[:ns][np.isin(states, forward)]]
        )
        now = np.vstack([-rows @ np.hstack([a, b[:, forward] * ~both]), np.eye(ns + nf)[ns:][both]])
        try:
            _, _, alpha, beta, _, z = linalg.ordqz(now, later, lambda x, y: np.abs(x) <= STABLE * np.abs(y))
        except ValueError:
            return Schur("singular", none)
        if ((np.abs(alpha) < 1e-11) & (np.abs(beta) < 1e-11)).any():
            return Schur("singular", none)
        roots = np.divide(alpha, beta, out=np.full(ns + nf, np.inf, complex), where=np.abs(beta) > 1e-100)
        if (stable := (np.abs(roots) <= STABLE).sum()) != ns:
            return Schur("explosive" if stable < ns else "indeterminate", roots)
        if ns and nf:
            if linalg.svdvals(z[:ns, :ns])[-1] < 1e-11:
                return Schur("rank", roots)
            ahead = np.linalg.solve(z[:ns, :ns].T, z[ns:, :ns].T).T
    b[:, states] += c @ ahead
    try:
        rule = -np.linalg.solve(b, np.hstack([a * units[states], d]))
    except np.linalg.LinAlgError:
        return Schur("singular", roots)
    # Rounding noise would otherwise pass for a response, and be given shares of a variance.
    rule[np.abs(rule) < 2e-14 * np.abs(rule).max(axis=0)] = 0
    rule[:, :ns] /= levels[states]
    return Schur("unique", roots, rule * (levels / units)[:, None])
