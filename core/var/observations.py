"""A VAR's rows as least squares sees them: each divided by its date's shock scale."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from wold.core.data.periods import Period
from wold.core.dynamics.history import History
from wold.core.dynamics.model import ShockScale
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers
from wold.core.var.hierarchical import Hierarchy
from wold.core.var.minnesota import minnesota_prior
from wold.core.var.priors import Minnesota

# Without its dummy observations the prior, like least squares, does not care where a series' zero is.
_SCALE_FINDER = Minnesota(sum_of_coefficients="off", single_unit_root="off")


@dataclass(frozen=True, eq=False)
class Observations:
    history: History
    shock_scale: ShockScale | None = None  # with one column

    @cached_property
    def x(self) -> Array:
        return self.weigh(self.history.x)

    @cached_property
    def y(self) -> Array:
        return self.weigh(self.history.y)

    @property
    def rows(self) -> Array:
        """[x y]"""
        return np.hstack([self.x, self.y])

    def scales(self, count: int) -> Array:
        """`s_t` for the sample's last `count` dates."""
        if self.shock_scale is None:
            return np.ones(count)
        return self.shock_scale(self.history.last + (1 - count), count)[:, 0]

    def weigh(self, rows: Array) -> Array:
        """Divide rows [..., date, column], which end with the sample, by their scales."""
        return rows if self.shock_scale is None else rows / self.scales(rows.shape[-2])[:, None]


def weighted(history: History, onset: Period | None, workers: Workers) -> Observations:
    """Given an onset, with the scales at the mode of a Minnesota model of the same data.

    Least squares cannot find them itself: it fits the periods after a spike with the lags of the spike.
    """
    if onset is None:
        return Observations(history)
    hierarchy = Hierarchy(minnesota_prior(history, _SCALE_FINDER))
    assert hierarchy.prior.pandemic
    mode = hierarchy.mode(hierarchy.peaks(workers), workers)
    return Observations(history, partial(hierarchy.prior.pandemic.scales, mode))


def weighted_like(history: History, scale: ShockScale | None) -> Observations:
    """With the mean of an estimated model's scales."""
    if scale is None:
        return Observations(history)
    return Observations(history, lambda first, count: scale(first, count).mean(axis=1, keepdims=True))
