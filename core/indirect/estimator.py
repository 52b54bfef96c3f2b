"""Estimate a solved model by matching an auxiliary model, and measure the bias of that against maximum likelihood."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from wold.core.errors import InputError, listing, within
from wold.core.indirect.draws import Draws
from wold.core.indirect.estimate import Unknowns
from wold.core.indirect.linear.likelihood import Likelihood
from wold.core.indirect.linear.recovery import Recovery
from wold.core.indirect.linear.subject import Solved, Subject
from wold.core.indirect.matching import Matching, nearest
from wold.core.indirect.testing import Variant, data_features, simulate
from wold.core.inference.region import Region
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers

ESTIMATORS = {"indirect": "Indirect inference", "ml": "Maximum likelihood"}
_REACH = 4


@dataclass(frozen=True, eq=False)
class IndirectEstimator:
    subject: Subject
    unknowns: Unknowns
    variant: Variant
    target: Literal["parameters", "scores", "wald"]
    simulations: int
    tails: float | None
    recovery: Callable[[Solved], Recovery] | None = None  # if the errors are recovered afresh at every trial

    def matching(self, data: Array, seed: int, purpose: str, workers: Workers) -> Matching:
        """For `data` [observed, date]."""
        observed, variant, alone = self.subject.observed, self.variant, Workers(1, workers.stop)
        features = data_features(variant, data, observed)[:, 0]
        if self.target == "scores":
            with within("matching"):
                own = data[[observed.index(name) for name in variant.auxiliary.series]]
                variant, features = replace(variant, auxiliary=variant.auxiliary.scores_at(own)), 0 * features

        def draws(batch: int) -> Draws:
            return Draws(seed, f"{purpose} {batch}", data.shape[1], self.simulations, self.tails)

        common = draws(0)

        def simulated(point: Array, batch: int) -> Array | None:
            if (solved := self.subject.attempt(np.array(point))) is None:
                return None
            try:
                process = self.recovery(solved).recover(data).process if self.recovery else solved.process
            except InputError:
                return None
            return simulate(process, draws(batch) if batch else common, [variant], alone)[0].features.T

        # Scores shrink with the shocks, so under fixed weights they would drag the shocks' sizes down.
        weight: Literal["wald", "optimal"] = "optimal" if self.target == "parameters" else "wald"
        return Matching(self.unknowns, variant.auxiliary.names, features, simulated, weight)


@dataclass(frozen=True, eq=False)
class BiasExperiment:
    """Both estimators start from the truth on each sample.

    Findings are estimates [estimator, parameter, replication], NaN for a failure. Totals are [estimator, parameter,
    sum]: the sums of the errors' powers 0, 1, 2 and 4, and the count of estimates at a bound.
    """

    truth: Solved
    estimator: IndirectEstimator
    likelihood: Likelihood
    periods: int
    seed: int
    chunk_size: int = 1

    def replicate(self, chunk: int, count: int, workers: Workers) -> Array:
        estimator, findings = self.estimator, np.full((2, len(self.truth.free), 1), np.nan)
        data = self.truth.process.samples(
            Draws(self.seed, f"bias {chunk}", self.periods, 1, estimator.tails), 0
        )
        with suppress(InputError):
            matching = estimator.matching(data[..., 0], self.seed, f"bias {chunk}", workers)
            if (low := nearest(matching, workers)).converged:
                findings[0, :, 0] = low.point
        if (top := self.likelihood.maximum(data[..., 0], estimator.unknowns.region, workers)).converged:
            findings[1, :, 0] = top.point
        return findings

    def nothing(self) -> Array:
        return np.zeros((2, len(self.truth.free), 5))

    def added(self, totals: Array, findings: Array) -> Array:
        return totals + error_sums(findings, self.truth.free, self.estimator.unknowns.region)


def error_sums(findings: Array, true: Array, region: Region) -> Array:
    errors = findings - true[:, None]
    room = np.minimum(findings - region.lower[:, None], region.upper[:, None] - findings)
    terms = [np.isfinite(errors), errors, errors**2, errors**4, room < 1e-6]
    return np.stack([np.nansum(term, axis=-1) for term in terms], axis=-1)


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
