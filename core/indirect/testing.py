"""The indirect Wald test of one sample, and the calibration of its p-value."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from wold.core.errors import InputError
from wold.core.indirect.auxiliary.base import Bound
from wold.core.indirect.auxiliary.cross_products import cross_products
from wold.core.indirect.draws import Draws
from wold.core.indirect.linear.process import Process
from wold.core.indirect.linear.recovery import Recovered, Recovery
from wold.core.indirect.wald import Ends, Reference, calmest
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers


@dataclass(frozen=True, eq=False)
class Variant:
    """What a test looks at: the features, and the per cent of simulations to trim."""

    auxiliary: Bound
    trim: float = 0.0
    ends: Ends = "top"

    def features(self, samples: Array, series: Sequence[str]) -> Array:
        return self.auxiliary.features(self._own(samples, series))

    def of_data(self, data: Array, series: Sequence[str]) -> Array:
        """[feature, 1], of `data` [series, date]."""
        return self.features(np.ascontiguousarray(data[..., None]), series)

    def volatility(self, samples: Array, series: Sequence[str]) -> Array:
        columns = np.array([(series.index(name), 0) for name in self.auxiliary.series])
        return np.diagonal(cross_products(samples, columns)[1]).T

    def _own(self, samples: Array, series: Sequence[str]) -> Array:
        wanted = self.auxiliary.series
        return samples if tuple(series) == wanted else samples[[series.index(name) for name in wanted]]


@dataclass(frozen=True, eq=False)
class Simulated:
    variant: Variant
    features: Array
    volatility: Array

    def reference(self) -> Reference:
        variant = self.variant
        kept = calmest(self.volatility, variant.trim, variant.ends)
        return Reference.of(self.features, variant.auxiliary.names, kept)


def simulate(
    process: Process, draws: Draws, variants: Sequence[Variant], workers: Workers
) -> list[Simulated]:
    """One set of samples, described in each way; a chunk's samples are dropped once described."""
    series = tuple(dict.fromkeys(name for variant in variants for name in variant.auxiliary.series))
    distinct = {variant.auxiliary: variant for variant in variants}
    features = {key: np.empty((len(key.rows), draws.count)) for key in distinct}
    trimmed = {variant.auxiliary for variant in variants if variant.trim}
    volatility = {key: np.empty((len(key.series) * (key in trimmed), draws.count)) for key in distinct}

    def describe(chunk: int) -> None:
        samples, span = process.samples(draws, chunk, series), draws.chunks[chunk]
        for key, variant in distinct.items():
            features[key][:, span] = variant.features(samples, series)
            if key in trimmed:
                volatility[key][:, span] = variant.volatility(samples, series)

    workers.each(describe, range(len(draws.chunks)))
    return [Simulated(each, features[each.auxiliary], volatility[each.auxiliary]) for each in variants]


@dataclass(frozen=True, eq=False)
class Outcome:
    features: Array  # of the data
    wald: float
    reference: Reference
    recovered: Recovered | None


@dataclass(frozen=True, eq=False)
class WaldTest:
    """The errors come from the data by the `source`, or the source is the model as given."""

    source: Recovery | Process
    variant: Variant
    draws: Draws

    def of(self, data: Array, workers: Workers) -> Outcome:
        """`data` is [observed, date]."""
        recovered, process = None, self.source
        if isinstance(process, Recovery):
            recovered = process.recover(data)
            process = recovered.process
        features = data_features(self.variant, data, process.observed)
        reference = simulate(process, self.draws, [self.variant], workers)[0].reference()
        return Outcome(features[:, 0], float(reference.spread.wald(features)[0]), reference, recovered)

    def pseudo_statistics(self, recovered: Recovered, count: int, workers: Workers) -> Iterator[float]:
        """The whole test on samples from the fitted model, errors recovered afresh; NaN where it fails."""
        assert isinstance(self.source, Recovery)
        truth, alone = self.source.as_truth(recovered), Workers(1, workers.stop)
        draws = Draws(self.draws.seed, f"{self.draws.purpose} calibration", self.draws.periods, count)

        def statistic(sample: Array) -> float:
            try:
                return self.of(sample, alone).wald
            except InputError:
                return np.nan

        chunks = (np.moveaxis(truth.samples(draws, chunk), 2, 0) for chunk in range(len(draws.chunks)))
        return workers.map(statistic, (sample for chunk in chunks for sample in chunk))


def data_features(variant: Variant, data: Array, series: Sequence[str]) -> Array:
    features = variant.of_data(data, series)
    if not np.isfinite(features).all():
        raise InputError(
            "The auxiliary model cannot be fitted to the data: a series is constant, or an exact combination of "
            "the others.",
            "auxiliary",
        )
    return features
