"""Priors of hyperparameters. Each maps the real line onto its support, for searching and integrating."""

from dataclasses import dataclass
from math import hypot, lgamma, log

import numpy as np

from wold.core.numerics.arrays import Array


@dataclass(frozen=True)
class Gamma:
    mode: float
    deviation: float

    @property
    def scale(self) -> float:
        return 2 * self.deviation**2 / (hypot(self.mode, 2 * self.deviation) + self.mode)

    @property
    def shape(self) -> float:
        return 1 + self.mode / self.scale

    def __str__(self) -> str:
        return f"gamma, mode {self.mode:g}, s.d. {self.deviation:g}"

    def value(self, z: Array) -> Array:
        return self.mode * np.exp(z)

    def log_slope(self, z: Array) -> Array:
        return z + log(self.mode)

    def log_density(self, value: Array) -> Array:
        shape, scale = self.shape, self.scale
        return (shape - 1) * np.log(value) - value / scale - (lgamma(shape) + shape * log(scale))


@dataclass(frozen=True)
class Pareto:
    """With scale and shape 1: above 1, and with a tail too heavy to have a mean."""

    def __str__(self) -> str:
        return "Pareto, scale 1, shape 1"

    def value(self, z: Array) -> Array:
        return 1 + 4 * np.exp(z)

    def log_slope(self, z: Array) -> Array:
        return z + log(4)

    def log_density(self, value: Array) -> Array:
        return -2 * np.log(value)


@dataclass(frozen=True)
class Beta:
    a: float
    b: float

    def __str__(self) -> str:
        total = self.a + self.b
        deviation = (self.a * self.b / (total + 1)) ** 0.5 / total
        return f"beta, mode {(self.a - 1) / (total - 2):.2g}, s.d. {deviation:.2g}"

    def value(self, z: Array) -> Array:
        return 1 / (1 + np.exp(-z))

    def log_slope(self, z: Array) -> Array:
        return z - 2 * np.log1p(np.exp(z))

    def log_density(self, value: Array) -> Array:
        constant = lgamma(self.a + self.b) - lgamma(self.a) - lgamma(self.b)
        return (self.a - 1) * np.log(value) + (self.b - 1) * np.log1p(-value) + constant


Hyperprior = Gamma | Pareto | Beta


@dataclass(frozen=True)
class Hyperparameter:
    name: str
    title: str
    prior: Hyperprior | float  # a number fixes it
