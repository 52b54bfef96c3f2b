"""The small-sample bias of indirect inference, against that of maximum likelihood."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from wold.core.errors import InputError, listing
from wold.core.indirect.estimate import Unknowns
from wold.core.indirect.estimator import IndirectEstimator
from wold.core.indirect.testing import Source
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers

ESTIMATORS = {"indirect": "Indirect inference", "ml": "Maximum likelihood"}
_REACH = 4

Direct = Callable[[Array, int, Workers], Array | None]
"""From data [series, date] and the replication's number to the maximum likelihood estimate, if one is found."""


@dataclass(frozen=True, eq=False)
class BiasExperiment:
    """Both estimators start from the truth on each sample.

    Findings are estimates [estimator, parameter], NaN for a failure. Totals are [estimator, parameter, sum]: the
    sums of the errors' powers 0, 1, 2 and 4, and the count of estimates at a bound.
    """

    truth: Source
    estimator: IndirectEstimator
    direct: Direct | None
    chunk_size: int = 1

    def replicate(self, chunk: int, count: int, workers: Workers) -> Array:
        findings = np.full(self.nothing().shape[:2], np.nan)
        data = self.truth.samples(self.estimator.draws.other(chunk, 1), 0)[..., 0]
        if np.isfinite(data).all():
            if (low := self.estimator.nearest(data, chunk, workers)) and low.converged:
                findings[0] = low.point
            with suppress(InputError):
                if self.direct and (point := self.direct(data, chunk, workers)) is not None:
                    findings[1] = point
        return findings

    def nothing(self) -> Array:
        return np.zeros((2 if self.direct else 1, len(self.estimator.unknowns.names), 5))

    def added(self, totals: Array, findings: Array) -> Array:
        errors, region = findings - self.estimator.unknowns.start, self.estimator.unknowns.region
        room = np.minimum(findings - region.lower, region.upper - findings)
        terms = [np.isfinite(errors), errors, errors**2, errors**4, room <= 1e-6 * np.abs(errors)]
        return totals + np.nan_to_num(np.stack(terms, axis=-1))


def within_reach(unknowns: Unknowns, true: Array) -> tuple[Unknowns, list[str]]:
    """With bounds on all, and a note; or one sample in which a parameter ran off would be all that averages showed."""
    if not np.array_equal(true, unknowns.start):
        raise InputError("The true values must satisfy the bounds and constraints.", "estimated")
    region, reach = unknowns.region, _REACH * np.where(true == 0, 1.0, np.abs(true))
    lower = np.where(np.isinf(region.lower), true - reach, region.lower)
    upper = np.where(np.isinf(region.upper), true + reach, region.upper)
    unbounded = np.array(unknowns.names)[np.isinf(region.upper - region.lower)]
    note = f"For want of bounds, {listing(unbounded)} may move by {_REACH} times the true value."
    return replace(unknowns, region=replace(region, lower=lower, upper=upper)), [note] * bool(unbounded.size)
