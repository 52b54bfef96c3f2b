"""A reduced form on the tape: `A` and `C = chol(Σ)` as functions of independent numbers and a table row."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from wold.core.dynamics.history import History
from wold.core.dynamics.long_run import long_run_multiplier
from wold.core.identification.long_run import common_trends
from wold.core.numerics.arrays import Array, Indices
from wold.core.numerics.symbols import Symbol, Tape, divide_by_lower, inverse
from wold.core.var.conjugate import Posterior
from wold.core.var.litterman import LittermanPosterior
from wold.core.var.reduced_form import ReducedDraws, ReducedForm

Field = tuple[Symbol, Callable[[Any], Array]]
"""Inputs, and how to read their values as [row, …] from the source of the table."""


class Form:
    """`noise` lists the blocks of independent numbers, which are normal but for the factor `exp(tilt)`."""

    root: Symbol

    def __init__(self, history: History, reduced: Any) -> None:
        self.history, self.reduced, self.tape = history, reduced, Tape()
        self.n, self.k = len(history.variables), history.x.shape[1]
        self.fields: list[Field] = []
        self.noise: list[Symbol] = []
        self.tilt = self.tape.symbol(0.0)

    def source(self, random: np.random.Generator, count: int) -> tuple[Any, int]:
        """What the table is read from, and its number of rows, which are equally likely."""
        raise NotImplementedError

    def times(self, matrix: Array) -> Symbol:
        """`A @ matrix`"""
        raise NotImplementedError

    def coefficients(self, source: Any, row: Indices, noise: Array, root: Array) -> Array:
        """All of `A`, as [draw, n, k]."""
        raise NotImplementedError

    def component(self, source: Any, row: Indices | slice) -> Indices:
        """Which column of the shock scale applies."""
        return np.arange(len(source.scale_root) if isinstance(source, Posterior) else 1)[row]

    def correct(self, random: np.random.Generator, noise: Array, positions: Indices) -> None:
        """Turn standard normals at these positions of the noise into draws from its exact distribution."""

    def lag(self, lag: int) -> Symbol:
        return self.times(np.eye(self.k, self.n, -(lag - 1) * self.n))

    def scale(self, row: int) -> Symbol:
        if (scale := self.reduced.shock_scale) is None:
            return self.tape.symbol(1.0)
        date = self.history.first + row
        return self.field(True, lambda source: scale(date, 1)[0, self.component(source, slice(None))])

    @cached_property
    def inverse_root(self) -> Symbol:
        return divide_by_lower(self.tape.symbol(np.eye(self.n)), self.root)

    @cached_property
    def long_run(self) -> Symbol:
        """`(I − Σ A_l)⁻¹ C`, inverted in units of the shocks so that the variables' units cannot matter."""
        sums = np.eye(self.k, self.n * self.history.lags) @ np.tile(np.eye(self.n), (self.history.lags, 1))
        return self.root @ inverse(np.eye(self.n) - self.inverse_root @ (self.times(sums) @ self.root))

    def field(self, present: Any, read: Callable[[Any], Array]) -> Symbol:
        self.fields.append((self.tape.inputs(present), read))
        return self.fields[-1][0]


class Drawn(Form):
    """Any reduced form, through a table of its draws. With `rotated`, the table holds `L` in place of `C`."""

    def __init__(self, history: History, reduced: ReducedForm, rotated: bool = False) -> None:
        super().__init__(history, reduced)
        self.rotated = rotated
        self.root = self.field(np.tri(self.n, k=self.n if rotated else 0), lambda drawn: drawn.root)
        self._a = self.field(np.ones((self.n, self.k)), lambda drawn: drawn.coefficients)

    def source(self, random: np.random.Generator, count: int) -> tuple[ReducedDraws, int]:
        return self.reduced.draw(random, count), count

    def times(self, matrix: Array) -> Symbol:
        return self._a @ matrix

    def lag(self, lag: int) -> Symbol:
        return self._a[:, (lag - 1) * self.n : lag * self.n]

    def coefficients(self, source: ReducedDraws, row: Indices, noise: Array, root: Array) -> Array:
        return source.coefficients[row]

    def component(self, source: ReducedDraws, row: Indices | slice) -> Indices:
        return source.component[row]

    @cached_property
    def inverse_root(self) -> Symbol:
        return inverse(self.root) if self.rotated else super().inverse_root

    @cached_property
    def long_run(self) -> Symbol:
        lags, trends = self.history.lags, common_trends(self.reduced, self.n)
        return self.field(
            np.ones((self.n, self.n)),
            lambda drawn: long_run_multiplier(drawn.coefficients, lags, trends) @ drawn.root,
        )


class _Wishart(Form):
    """`C = G T⁻¹` for a Bartlett factor T, and normals `Z` for the coefficients.

    A diagonal entry of T is `√(2d (1 + x/√(9d))³)`, where x is all but normal (Marsaglia and Tsang, 2000).
    """

    def __init__(self, history: History, reduced: Posterior | LittermanPosterior) -> None:
        super().__init__(history, reduced)
        n, tape = self.n, self.tape
        self._d = 0.5 * (reduced.degrees - n + 1 + np.arange(n)) - 1 / 3
        x, below = tape.inputs(np.ones(n)), tape.inputs(np.tri(n, k=-1))
        self._z = tape.inputs(np.ones((n, self.k)))
        base = 1 + x * (9 * self._d) ** -0.5
        cube = base * base * base
        self.tilt = (0.5 * x * x + self._d * (np.log(cube) - cube + 1)).sum()
        bartlett = below + np.eye(n) * np.sqrt(2 * self._d * cube)
        self.root = divide_by_lower(self.field(np.tri(n), lambda p: p.scale_root.reshape(-1, n, n)), bartlett)
        self._mean = self.field(np.ones((n, self.k)), lambda p: p.mean.reshape(-1, n, self.k))
        self.noise = [tape.join([x, below.flat]), self._z.flat]

    def source(self, random: np.random.Generator, count: int) -> tuple[Any, int]:
        return self.reduced, self.reduced.mean.size // (self.n * self.k)

    def correct(self, random: np.random.Generator, noise: Array, positions: Indices) -> None:
        columns = np.flatnonzero(positions < self.n)
        d = self._d[positions[columns]]
        gamma = random.standard_gamma(d + 1 / 3, (len(noise), len(d)))
        noise[:, columns] = (np.cbrt(gamma / d) - 1) * np.sqrt(9 * d)

    def _normals(self, noise: Array) -> Array:
        return noise[:, -self.n * self.k :].reshape(-1, self.n, self.k)


class Conjugate(_Wishart):
    """`A = M + C Z R'`, with a row of the table for each component of the mixture."""

    @cached_property
    def _row_root(self) -> Symbol:
        return self.field(np.tri(self.k), lambda posterior: posterior.row_root)

    def times(self, matrix: Array) -> Symbol:
        used = np.flatnonzero(matrix.any(axis=1))
        turned = self._row_root[used].T @ matrix[used]
        return self._mean[:, used] @ matrix[used] + self.root @ (self._z @ turned)

    def coefficients(self, source: Posterior, row: Indices, noise: Array, root: Array) -> Array:
        coefficients = root @ self._normals(noise)
        for component in np.unique(row):
            chosen = row == component
            turned = coefficients[chosen].reshape(-1, self.k) @ source.row_root[component].T
            coefficients[chosen] = source.mean[component] + turned.reshape(-1, self.n, self.k)
        return coefficients


class Separate(_Wishart):
    """Litterman's posterior, in which each equation has a covariance of its own."""

    @cached_property
    def _roots(self) -> Symbol:
        return self.field(self.reduced.row_roots != 0, lambda posterior: posterior.row_roots[None])

    @cached_property
    def _shared(self) -> Symbol:
        return self.root @ self._z

    def times(self, matrix: Array) -> Symbol:
        used = np.flatnonzero(matrix.any(axis=1))
        return (self._mean[:, used] + self._roots[:, used].dot(self._shared[:, None])) @ matrix[used]

    def coefficients(self, source: LittermanPosterior, row: Indices, noise: Array, root: Array) -> Array:
        return source.coefficients(root, self._normals(noise))


def form_of(history: History, reduced: ReducedForm) -> Form:
    if isinstance(reduced, Posterior):
        return Conjugate(history, reduced)
    return Separate(history, reduced) if isinstance(reduced, LittermanPosterior) else Drawn(history, reduced)
