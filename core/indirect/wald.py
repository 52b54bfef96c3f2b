"""The Wald statistic: how far features lie from those of simulated samples, given how those vary."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from wold.core.errors import InputError, listing
from wold.core.indirect.settings import Ends
from wold.core.numerics.arrays import Array, Indices

LEVEL = 0.05
NORMAL_95 = 1.645
MOST_FAILED = 0.1  # the share of simulated samples that may have no features
_SINGULAR = 1e-10  # the share of a feature's variance that the others may leave unexplained


@dataclass(frozen=True, eq=False)
class Spread:
    """`whitener · (features − mean)` has unit covariance across the simulations."""

    mean: Array
    whitener: Array

    @staticmethod
    def of(features: Array, names: Sequence[str]) -> Spread:
        """From features [feature, sample]; raises InputError if they have no regular covariance."""
        size, count = features.shape
        if count < size + 3:
            raise InputError(
                f"The covariance of {size} features is singular with only {count} simulations. Simulate several "
                "times as many samples as there are features, or match fewer.",
                "simulations",
            )
        with np.errstate(all="ignore"):
            mean = features.mean(axis=1)
            centred = features - mean[:, None]
            covariance = centred @ centred.T / (count - 1)
            scales = np.sqrt(np.diag(covariance))
            if not np.isfinite(scales).all():
                raise _unusable(features, names)
            scales[scales <= 1e-9 * np.abs(mean)] = np.inf
            shares, axes = np.linalg.eigh(covariance / np.outer(scales, scales))
        if not shares[0] > _SINGULAR:
            raise _singular(np.isinf(scales), axes[:, 0], names)
        return Spread(mean, (axes / np.sqrt(shares)).T / scales)

    def wald(self, features: Array) -> Array:
        """Of each sample in [feature, sample]."""
        white = self.whitener @ (features - self.mean[:, None])
        return np.einsum("kn,kn->n", white, white)


@dataclass(frozen=True, eq=False)
class Reference:
    """The simulated features, of which only the `kept` samples give the mean and covariance."""

    features: Array
    kept: Indices | slice
    spread: Spread

    @staticmethod
    def of(features: Array, names: Sequence[str], kept: Indices | slice = slice(None)) -> Reference:
        return Reference(features, kept, Spread.of(features[:, kept], names))

    @cached_property
    def conventional(self) -> Array:
        """The kept samples' own statistics, in order of size."""
        return np.sort(self.spread.wald(self.features[:, self.kept]))

    @cached_property
    def as_data(self) -> Array:
        """What every sample would score as the data do: untrimmed, and left out of the mean and covariance."""
        statistics = self.spread.wald(self.features)
        own = statistics[self.kept]
        n = len(own)
        statistics[self.kept] = (n - 2) * n**2 * own / ((n - 1) * np.maximum((n - 1) ** 2 - n * own, 1e-9))
        return np.sort(statistics)


def with_features(features: Array, names: Sequence[str]) -> Indices | slice:
    """The samples of [feature, sample] that have features; raises InputError if too many have none."""
    fitted = np.isfinite(features).all(axis=0)
    if fitted.mean() < 1 - MOST_FAILED:
        raise _unusable(features, names)
    return slice(None) if fitted.all() else np.flatnonzero(fitted)


def check_calibrated(failed: int, count: int, what: str) -> None:
    if failed > count / 2:
        raise InputError(
            f"The {what} fails on {failed} of {count} samples from the fitted model, so it cannot be calibrated. "
            'Try another auxiliary model, or another way to find any recovered errors, such as "given".',
            "calibration",
        )


def calmest(volatility: Array, per_cent: float, ends: Ends) -> Indices | slice:
    """The samples that trimming keeps, by the mean over series [series, sample] of their relative variances."""
    if not (dropped := round(volatility.shape[1] * per_cent / 100)):
        return slice(None)
    with np.errstate(all="ignore"):
        order = np.argsort((volatility / volatility.mean(axis=1, keepdims=True)).sum(axis=0), kind="stable")
    return np.sort(order[dropped if ends == "both" else 0 : -dropped])


def exceeding(ordered: Array, statistic: float) -> int:
    """How many of the `ordered` statistics are at least as large."""
    return len(ordered) - int(np.searchsorted(ordered, statistic))


def monte_carlo_p(ordered: Array, statistic: float) -> float:
    """Counts the data as one more sample, which makes the test exact and the p-value never zero."""
    return (1 + exceeding(ordered, statistic)) / (1 + len(ordered))


def monte_carlo_critical(ordered: Array) -> float:
    """The statistic beyond which `monte_carlo_p` is at most 5%."""
    return float(ordered[-max(int(LEVEL * (len(ordered) + 1) + 1e-9), 1)])


def conventional_critical(ordered: Array) -> float:
    return float(ordered[round((1 - LEVEL) * len(ordered)) - 1])


def transformed(statistic: float, critical: float, centre: float) -> float:
    """On the scale of a normal variable: zero at the `centre`, and 1.645 at the 5% critical value."""
    if critical <= centre:  # the scale would turn over
        return NORMAL_95 + math.sqrt(2 * statistic) - math.sqrt(2 * critical)
    return NORMAL_95 * (statistic**0.5 - centre**0.5) / (critical**0.5 - centre**0.5)


def _unusable(features: Array, names: Sequence[str]) -> InputError:
    broken = ~(np.abs(features) < 1e150)
    return InputError(
        f"The auxiliary model cannot be fitted to {broken.any(axis=0).sum():,} of {features.shape[1]:,} simulated "
        f"samples ({listing(np.array(names)[broken.any(axis=1)], most=3)}). Either the simulation explodes, or "
        "the model ties the series together exactly, as it does with fewer shocks than series, so that the "
        "covariance of the features is singular.",
        "auxiliary",
    )


def _singular(constant: NDArray[np.bool_], direction: Array, names: Sequence[str]) -> InputError:
    involved = constant if constant.any() else np.abs(direction) > 0.02 * np.abs(direction).max()
    cause = "never varies across" if constant.any() else "is an exact function of the others in"
    return InputError(
        f"The covariance of the features is singular: each of {listing(np.array(names)[involved], most=6)} {cause} "
        "the simulations. Ignore some of them, or describe no more series than the model has shocks.",
        "auxiliary",
    )
