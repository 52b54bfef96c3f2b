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
_REACH, _ERRORS, _PILOTS = 4, 8, 7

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


def reach_notes(unknowns: Unknowns, true: Array) -> list[str]:
    if not np.array_equal(true, unknowns.start):
        raise InputError("The true values must satisfy the bounds and constraints.", "estimated")
    unbounded = np.array(unknowns.names)[np.isinf(unknowns.region.upper - unknowns.region.lower)]
    note = (
        f"For want of bounds, {listing(unbounded)} may move by {_REACH} times the true value, or {_ERRORS} times the "
        "usual error if that is more."
    )
    return [note] * bool(unbounded.size)


def within_reach(estimator: IndirectEstimator, truth: Source, workers: Workers) -> IndirectEstimator:
    """With bounds on all; or one sample in which a parameter ran off would be all that averages showed."""
    true, region = estimator.unknowns.start, estimator.unknowns.region
    if np.isfinite(region.upper - region.lower).all():
        return estimator
    # A true value that is small beside its error must not be fenced in, or the error would seem small too.
    pilot, alone = (
        BiasExperiment(truth, replace(estimator, draws=estimator.draws.other("pilot")), None),
        Workers(1, workers.stop),
    )
    errors = np.abs(
        np.array([*workers.map(lambda chunk: pilot.replicate(chunk, 1, alone)[0], range(_PILOTS))]) - true
    )
    errors = errors[np.isfinite(errors).all(axis=1)]
    usual = np.median(errors, axis=0) if len(errors) > 2 else 0.0
    reach = np.maximum(_REACH * np.where(true == 0, 1.0, np.abs(true)), _ERRORS * usual)
    lower = np.where(np.isinf(region.lower), true - reach, region.lower)
    upper = np.where(np.isinf(region.upper), true + reach, region.upper)
    return replace(
        estimator, unknowns=replace(estimator.unknowns, region=replace(region, lower=lower, upper=upper))
    )
