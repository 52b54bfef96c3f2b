"""Describe simulated samples by an auxiliary model, and test one sample against them."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Protocol

import numpy as np

from wold.core.errors import InputError
from wold.core.indirect.auxiliary.base import Bound
from wold.core.indirect.auxiliary.cross_products import cross_products
from wold.core.indirect.draws import Draws
from wold.core.indirect.linear.recovery import Recovered, Recovery
from wold.core.indirect.settings import Ends
from wold.core.indirect.wald import Reference, calmest, with_features
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers


class Source(Protocol):
    """A model of any kind at one set of parameters. This is all that the indirect methods need of it."""

    @property
    def observed(self) -> tuple[str, ...]: ...

    def samples(self, draws: Draws, chunk: int, series: Sequence[str] | None = None) -> Array:
        """[series, period, sample], of all that are observed unless told; a sample that explodes ends in NaN."""


def each_sample(source: Source, draws: Draws) -> Iterator[Array]:
    """[observed, period]"""
    for chunk in range(len(draws.chunks)):
        yield from np.moveaxis(source.samples(draws, chunk), 2, 0)


def all_samples(source: Source, draws: Draws) -> Array:
    return np.concatenate([source.samples(draws, chunk) for chunk in range(len(draws.chunks))], axis=2)


@dataclass(frozen=True, eq=False)
class Variant:
    """What a test looks at: the features, and the per cent of simulations to trim."""

    auxiliary: Bound
    trim: float = 0.0
    ends: Ends = "top"

    def own(self, samples: Array, series: Sequence[str]) -> Array:
        """The series that the auxiliary model describes."""
        wanted = self.auxiliary.series
        return samples if tuple(series) == wanted else samples[[series.index(name) for name in wanted]]

    def features(self, samples: Array, series: Sequence[str]) -> Array:
        found = self.auxiliary.features(self.own(samples, series))
        found[:, np.isnan(samples[:, -1]).any(axis=0)] = np.nan
        return found

    def of_data(self, data: Array, series: Sequence[str]) -> Array:
        """The features of `data` [series, date]; raises InputError if it has none."""
        if not np.isfinite(found := self.auxiliary.of_data(self.own(data, series))).all():
            raise InputError(
                "The auxiliary model cannot be fitted to the data. Look for a series or term that is constant or "
                "repeats others, a log of a negative number, or a logit whose outcome is not 0 or 1 or is "
                "perfectly predicted.",
                "auxiliary",
            )
        return found

    def volatility(self, samples: Array, series: Sequence[str]) -> Array:
        columns = np.array([(series.index(name), 0) for name in self.auxiliary.series])
        return np.diagonal(cross_products(samples, columns)[1]).T


@dataclass(frozen=True, eq=False)
class Simulated:
    variant: Variant
    features: Array
    volatility: Array

    def first(self, count: int) -> Simulated:
        return replace(self, features=self.features[:, :count], volatility=self.volatility[:, :count])

    def reference(self) -> Reference:
        # The data could be fitted, so comparing them with the samples that can be keeps the test exact.
        variant, names = self.variant, self.variant.auxiliary.names
        fitted = with_features(self.features, names)
        kept = calmest(self.volatility[:, fitted], variant.trim, variant.ends)
        return Reference.of(self.features[:, fitted], names, kept)


def _simulating(
    source: Source, draws: Draws, variants: Sequence[Variant], workers: Workers
) -> Iterator[tuple[int, list[Simulated]]]:
    """How many samples have been described so far. A chunk's samples are dropped once described."""
    series = tuple(dict.fromkeys(name for variant in variants for name in variant.auxiliary.series))
    distinct = {variant.auxiliary: variant for variant in variants}
    features = {key: np.empty((len(key.rows), draws.count)) for key in distinct}
    trimmed = {variant.auxiliary for variant in variants if variant.trim}
    volatility = {key: np.empty((len(key.series) * (key in trimmed), draws.count)) for key in distinct}

    def describe(chunk: int) -> int:
        samples, span = source.samples(draws, chunk, series), draws.chunks[chunk]
        for key, variant in distinct.items():
            features[key][:, span] = variant.features(samples, series)
            if key in trimmed:
                volatility[key][:, span] = variant.volatility(samples, series)
        return span.stop

    found = [Simulated(each, features[each.auxiliary], volatility[each.auxiliary]) for each in variants]
    return ((count, found) for count in workers.map(describe, range(len(draws.chunks))))


def simulate(source: Source, draws: Draws, variants: Sequence[Variant], workers: Workers) -> list[Simulated]:
    """One set of samples, described in each way."""
    return deque(_simulating(source, draws, variants, workers), 1)[0][1]


@dataclass(frozen=True, eq=False)
class Outcome:
    features: Array  # of the data
    wald: float
    reference: Reference
    recovered: Recovered | None


@dataclass(frozen=True, eq=False)
class WaldTest:
    """Of a model as given, or with the errors that a Recovery finds in the data."""

    model: Source | Recovery
    variant: Variant
    draws: Draws

    def outcomes(self, data: Array, workers: Workers) -> Iterator[tuple[int, Callable[[], Outcome]]]:
        """For `data` [observed, date]: the number of simulations so far, and the outcome on them."""
        recovered, source = None, self.model
        if isinstance(source, Recovery):
            recovered = source.recover(data)
            source = recovered.process
        features = self.variant.of_data(data, source.observed)

        def outcome(simulated: Simulated, count: int) -> Outcome:
            reference = simulated.first(count).reference()
            return Outcome(features, float(reference.spread.wald(features[:, None])[0]), reference, recovered)

        for count, (simulated,) in _simulating(source, self.draws, [self.variant], workers):
            yield count, partial(outcome, simulated, count)

    def of(self, data: Array, workers: Workers) -> Outcome:
        return deque(self.outcomes(data, workers), 1)[0][1]()

    def pseudo_statistics(self, truth: Source, count: int, workers: Workers) -> Iterator[float]:
        """The whole test on samples from the fitted model; NaN where it fails."""
        alone = Workers(1, workers.stop)

        def statistic(sample: Array) -> float:
            try:
                return self.of(sample, alone).wald
            except InputError:
                return np.nan

        return workers.map(statistic, each_sample(truth, self.draws.other("calibration", count)))
