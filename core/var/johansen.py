"""Johansen's tests of the cointegrating rank."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
lazy from scipy import special

from wold.core.numerics.arrays import Array
from wold.core.var.inference import LEVEL

Case = Literal["none", "restricted_constant", "constant", "restricted_trend", "trend"]

CASES: dict[Case, str] = {
    "none": "no constant or trend",
    "restricted_constant": "a constant in the relations only",
    "constant": "an unrestricted constant",
    "restricted_trend": "an unrestricted constant, and a trend in the relations only",
    "trend": "an unrestricted constant and trend",
}

# Doornik (1998): each limiting distribution is close to a gamma distribution, whose mean and variance are
# linear in m², m, √m, 1, [m = 1] and [m = 2], for m common trends.
_TRACE = {
    "none": ((2, -1.0, 0, 0.07, 0.07, 0), (3, -0.33, 0, -0.55, 0, 0)),
    "restricted_constant": ((2, 2.01, 0, 0, 0.06, 0.05), (3, 3.6, 0, 0.75, -0.4, -0.3)),
    "constant": ((2, 1.05, 0, -1.55, -0.5, -0.23), (3, 1.8, 0, 0, -2.8, -1.1)),
    "restricted_trend": ((2, 4.05, 0, 0.5, -0.23, -0.07), (3, 5.7, 0, 3.2, -1.3, -0.5)),
    "trend": ((2, 2.85, 1.35, -5.1, -0.1, -0.06), (3, 4.0, 0, 0.8, -5.8, -2.66)),
}
_MAXIMUM = {
    "none": ((0, 6.0019, -2.7764, -2.7558, 0.67185, 0.1149), (0, 1.8806, 14.714, -15.499, 1.1136, 0.070508)),
    "restricted_constant": (
        (0, 5.9498, -2.3669, 0.43402, 0.04836, 0.018198),
        (0, 2.2231, 12.058, -7.9064, 0.58592, -0.034324),
    ),
    "constant": (
        (0, 5.8271, -1.5666, -1.6487, -1.6118, -0.25949),
        (0, 2.0785, 13.074, -9.7846, -3.368, -0.24528),
    ),
    "restricted_trend": (
        (0, 5.8658, -1.7552, 2.5595, -0.34443, -0.077991),
        (0, 1.9955, 12.841, -5.5428, 1.2425, 0.41949),
    ),
    "trend": (
        (0, 5.6364, -0.21447, -0.90531, -3.5166, -0.47966),
        (0, 2.0899, 12.393, -5.3303, -7.1523, -0.2526),
    ),
}


@dataclass(frozen=True, eq=False)
class RankTests:
    """One entry for each null rank, from 0."""

    statistics: Array
    critical_values: Array
    p_values: Array

    @property
    def rank(self) -> int:
        """The first that is not rejected."""
        return int(np.argmax([*(self.p_values >= LEVEL), True]))


def case_of(constant: bool, trend: bool, restricted: bool) -> Case:
    if trend:
        return "restricted_trend" if restricted else "trend"
    if constant:
        return "restricted_constant" if restricted else "constant"
    return "none"


def rank_tests(eigenvalues: Array, periods: int, case: Case) -> tuple[RankTests, RankTests]:
    """The trace and the maximum-eigenvalue tests."""
    maximum = -periods * np.log1p(-eigenvalues)
    trace = np.cumsum(maximum[::-1])[::-1]
    return _judged(trace, np.array(_TRACE[case])), _judged(maximum, np.array(_MAXIMUM[case]))


def _judged(statistics: Array, surfaces: Array) -> RankTests:
    m = np.arange(len(statistics), 0.0, -1)
    mean, variance = surfaces @ np.array([m**2, m, np.sqrt(m), np.ones_like(m), m == 1, m == 2])
    shape, scale = mean**2 / variance, variance / mean
    return RankTests(
        statistics,
        scale * special.gammainccinv(shape, LEVEL),
        special.gammaincc(shape, statistics / scale),
    )
