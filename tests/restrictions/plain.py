"""Restricted VARs by brute force, in plain NumPy: whole draws first, tests and weights afterwards."""

from dataclasses import dataclass, replace

import numpy as np

from tests.studies import estimate
from wold.core.identification.assumptions import read_assumptions
from wold.core.identification.restricted import restricted_scheme
from wold.core.numerics.parallel import Workers

A, B, C, D = range(4)
FLAT = {"kind": "flat"}


@dataclass
class Draws:
    history: object
    coefficients: np.ndarray
    impact: np.ndarray
    scale: np.ndarray  # [draw, period]
    weights: np.ndarray
    effective: float = 0.0
    summary: dict | None = None

    def take(self, which):
        parts = self.coefficients[which], self.impact[which], self.scale[which], self.weights[which]
        return Draws(self.history, *parts)

    @property
    def lagged(self):
        n = self.impact.shape[1]
        return [self.coefficients[:, :, lag * n : (lag + 1) * n] for lag in range(self.history.lags)]

    def paths(self, last):
        """[horizon, draw, variable, shock]"""
        theta = [self.impact]
        for _ in range(last):
            theta.append(sum(a @ earlier for a, earlier in zip(self.lagged, theta[::-1], strict=False)))
        return np.array(theta)

    def matrix(self, function, step=0):
        """[draw, variable, shock]"""
        if function == "coefficient":
            return np.linalg.inv(self.impact).mT
        if step == "longrun":
            return np.linalg.solve(np.eye(self.impact.shape[1]) - sum(self.lagged), self.impact)
        paths = self.paths(step)
        if function == "variance":
            return (paths**2).sum(axis=0) / (paths**2).sum(axis=(0, 3))[..., None]
        return paths[-1] if function == "response" else paths.sum(axis=0)

    def response(self, variable, shock, step=0):
        return self.matrix("response", step)[:, variable, shock]

    def shocks(self):
        """[draw, period, shock], in standard deviations of each date."""
        residuals = self.history.y.T - self.coefficients @ self.history.x.T
        return (np.linalg.inv(self.impact) @ residuals).mT / self.scale[..., None]

    def contributions(self, variable, rows, shocks):
        """[..., draw, shock], from `shocks[row]` as [..., draw, shock]."""
        paths = self.paths(len(rows) - 1)
        return sum(paths[rows[-1] - t, :, variable] * shocks[t] * self.scale[:, t, None] for t in rows)


def zero_values(draws, zeros):
    """[draw, zero], for zeros written as (function, variable, shock, step)."""
    return np.stack([draws.matrix(function, step)[:, i, j] for function, i, j, step in zeros], axis=1)


def zero_text(zero, shocks):
    function, i, j, step = zero
    if function == "coefficient":
        return f"coefficient({shocks[j]}, {'abcde'[i]}) = 0"
    return f"{function}({'abcde'[i]}, {shocks[j]}, {step}) = 0"


def structural(draws):
    """`[B, B A]`, flat for each draw."""
    b = np.linalg.inv(draws.impact)
    return np.concatenate([b, b @ draws.coefficients], axis=2).reshape(len(b), -1)


def from_structural(draws, flat):
    n = draws.impact.shape[1]
    both = flat.reshape(len(flat), n, -1)
    impact = np.linalg.inv(both[:, :, :n])
    return replace(draws, impact=impact, coefficients=impact @ both[:, :, n:])


def derivative(function, flat, step=1e-6):
    """[draw, output, parameter], by central differences."""
    return np.stack([function(flat + e) - function(flat - e) for e in step * np.eye(flat.shape[1])], 2) / (
        2 * step
    )


def brute_force(fit, count, passes, zeros=(), order=None, narrative=None, seed=0):
    """`order` is that of drawing the columns, on which the answer must not depend."""
    random, history = np.random.default_rng(seed), fit.model.history
    drawn, n = fit.reduced.draw(random, count), len(history.variables)
    scale = fit.reduced.shock_scale
    scales = (
        scale(history.first, history.periods).T[drawn.component]
        if scale
        else np.ones((count, history.periods))
    )
    draws = Draws(history, drawn.coefficients, drawn.root, scales, np.ones(count))
    q, done = np.zeros((count, n, n)), []
    for j in order or range(n):
        rows = [draws.matrix(function, step)[:, i] for function, i, shock, step in zeros if shock == j]
        basis, triangle = np.linalg.qr(np.stack([*done, *rows, random.normal(size=(count, n))], axis=2))
        lengths = np.diagonal(triangle, axis1=1, axis2=2)
        draws.weights /= np.abs(lengths[:, :-1]).prod(axis=1)
        q[:, :, j] = basis[:, :, -1] * np.sign(lengths[:, -1:])
        done.append(q[:, :, j])
    draws.impact = draws.impact @ q
    draws = draws.take(passes(draws))
    if narrative:
        draws = draws.take(narrative(draws, draws.shocks().swapaxes(0, 1)))
        fresh = _FreshShocks(random, (1500, len(draws.weights), n))
        draws.weights /= (narrative(draws, fresh).sum(axis=0) + 1) / 1501
    if zeros:
        jacobian = derivative(
            lambda flat: zero_values(from_structural(draws, flat), zeros), structural(draws)
        )
        draws.weights *= np.sqrt(np.linalg.det(jacobian @ jacobian.mT))
    draws.effective = draws.weights.sum() ** 2 / (draws.weights**2).sum()
    draws.summary = {"acceptance": len(draws.weights) / count}
    return draws


class _FreshShocks(dict):
    def __init__(self, random, shape):
        self.random, self.shape = random, shape

    def __missing__(self, row):
        return self.setdefault(row, self.random.standard_normal(self.shape, np.float32))


def reduced_fit(frame, **model):
    return estimate(frame, **{"draws": 1, "lags": 2} | model).fit


def scheme_of(history, shocks, restrictions):
    return restricted_scheme(read_assumptions(history, tuple(shocks), tuple(restrictions)))


def sampled(fit, shocks, restrictions, draws=4000, sampler="rejection", seed=1, threads=1):
    """Wold's draws on the reduced form of a fit, from the sampler that is named."""
    history = fit.model.history
    scheme = scheme_of(history, shocks, restrictions)
    scheme = replace(scheme, slowest={"rejection": 0.0, "tight": 2.0}[sampler])
    *_, sample = scheme.sample(fit.reduced, draws, seed, Workers(threads))
    assert sample.summary["sampler"] == sampler
    model = sample.model(history, scheme.shocks, fit.reduced)
    scales = model.scales(history.first, history.periods).T
    return Draws(
        history,
        model.coefficients,
        model.impact,
        scales,
        model.weights.values,
        sample.effective,
        sample.summary,
    )


def distance(one, other, shocks):
    """The largest gap between two samples' probabilities below a quartile of a response, in standard errors."""
    sides = [
        np.moveaxis(d.paths(3)[[0, 1, 3]][..., :shocks], 1, 0).reshape(len(d.weights), -1)
        for d in (one, other)
    ]
    moving = np.ptp(sides[0], axis=0) > 1e-9
    cuts = np.quantile(sides[0][:, moving], [0.25, 0.5, 0.75], axis=0)[:, None]
    below = [
        np.average(side[:, moving] < cuts, axis=1, weights=d.weights)
        for side, d in zip(sides, (one, other), strict=True)
    ]
    error = np.sqrt(below[0] * (1 - below[0]) * (1 / one.effective + 1 / other.effective))
    return (np.abs(below[0] - below[1]) / error).max()


def assert_same_posterior(one, other, shocks):
    assert min(one.effective, other.effective) > 250
    assert distance(one, other, shocks) < 4
    assert abs(np.log(one.summary["acceptance"] / other.summary["acceptance"])) < 0.2
