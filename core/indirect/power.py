"""How often each test rejects each hypothesis, on samples from the true model.

A test whose critical value needs calibration gets one pseudo-sample a replication, from the hypothesis as fitted to
that replication, and their statistics are pooled (Giacomini, Politis and White, 2013). Statistics are kept as fine
histograms, so memory does not grow with the number of replications.
"""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from wold.core.errors import InputError
from wold.core.indirect.draws import Draws
from wold.core.indirect.linear.likelihood import Likelihood, refitted_ratio
from wold.core.indirect.linear.recovery import Recovery
from wold.core.indirect.settings import Test
from wold.core.indirect.testing import Source, Variant, all_samples, simulate
from wold.core.indirect.wald import LEVEL, conventional_critical, monte_carlo_critical
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers

TESTS: dict[Test, str] = {
    "wald": "Wald, all parameters fixed",
    "wald_refit": "Wald, errors refitted",
    "lr": "Likelihood ratio, all fixed",
    "lr_refit": "Likelihood ratio, errors refitted",
    "wald_conventional": "Wald, all fixed, uncalibrated",
    "wald_refit_conventional": "Wald, refitted, uncalibrated",
}
REFITTING: set[Test] = {"wald_refit", "lr_refit", "wald_refit_conventional"}
POOLED: set[Test] = {"wald_refit", "lr", "lr_refit"}  # the others give their excess over the critical value

_DATA, _PSEUDO = range(2)
_ABSENT = -np.inf  # in place of a finding, where there was no replication
_MOST_HEAD_START = 1000
_STEP, _ZERO, _BINS = 0.005, 1200, 3600  # on the scale of asinh; a last bin counts the failures


@dataclass(frozen=True, eq=False)
class Hypothesis:
    """Whatever is None could not be had, and the tests that need it count as failed."""

    source: Source | None = None
    recovery: Recovery | None = None
    likelihood: Likelihood | None = None
    fitted: Mapping[str, float] = field(default_factory=dict)  # a rival's parameters


class Rate(NamedTuple):
    rate: float
    std_error: float
    samples: int
    failed: int
    failed_pseudo: int


@dataclass(frozen=True, eq=False)
class PowerExperiment:
    """Findings are [hypothesis, variant, test, data or pseudo-sample, replication]; NaN is a failure."""

    truth: Source
    hypotheses: Sequence[Hypothesis]
    variants: Sequence[Variant]
    tests: tuple[Test, ...]
    draws: Draws  # for the simulations of one test
    lags: int = 1  # of the VAR that the likelihood ratio is against

    @property
    def chunk_size(self) -> int:
        return 8 if {"wald_refit", "wald_refit_conventional"} & {*self.tests} else 32

    def replicate(self, chunk: int, count: int, workers: Workers) -> Array:
        draws, wanted = self.draws.other(chunk), set(self.tests)
        samples = all_samples(self.truth, draws.other("truth", count))
        simulations, pseudo = draws.other("simulations"), draws.other("pseudo", count)
        singles = [pseudo.other(i, 1) for i in range(count)]
        findings = np.full((len(self.hypotheses), len(self.variants), len(TESTS), 2, count), np.nan)
        for hypothesis, out in zip(self.hypotheses, findings, strict=True):
            slots = dict(zip(TESTS, np.moveaxis(out, 1, 0), strict=True))
            if hypothesis.source and wanted & {"wald", "wald_conventional"}:
                _, excess, conventional = self._wald(hypothesis.source, samples, simulations, workers)
                slots["wald"][:, _DATA], slots["wald_conventional"][:, _DATA] = excess, conventional
            if hypothesis.source and hypothesis.likelihood and "lr" in wanted:
                for side, each in enumerate((samples, all_samples(hypothesis.source, pseudo))):
                    slots["lr"][:, side] = hypothesis.likelihood.ratios(each, self.lags, workers)
            for i in range(count if hypothesis.recovery and wanted & REFITTING else 0):
                assert hypothesis.recovery
                own = {test: slot[..., i] for test, slot in slots.items()}
                with suppress(InputError):
                    self._refit(hypothesis.recovery, samples[..., [i]], simulations, singles[i], own, workers)
        findings = findings[:, :, [list(TESTS).index(test) for test in self.tests]]
        if chunk or "lr" not in wanted:
            return findings
        head_start = self._head_start(draws.other("head start", min(draws.count, _MOST_HEAD_START)), workers)
        return np.concatenate([findings, head_start], axis=-1)

    def _head_start(self, draws: Draws, workers: Workers) -> Array:
        """Further pseudo-samples for `lr`, which needs no sample to draw them; a short experiment has too few."""
        found = np.full((*self.nothing().shape[:-1], draws.count), _ABSENT)
        for hypothesis, out in zip(
            self.hypotheses, found[:, :, self.tests.index("lr"), _PSEUDO], strict=True
        ):
            if hypothesis.source and hypothesis.likelihood:
                for chunk, span in enumerate(draws.chunks):
                    samples = hypothesis.source.samples(draws, chunk)
                    out[:, span] = hypothesis.likelihood.ratios(samples, self.lags, workers)
        return found

    def _wald(self, source: Source, samples: Array, draws: Draws, workers: Workers) -> Array:
        """[3, variant, sample]: the statistic, and its excess over the exact and the conventional critical value."""
        found = np.full((3, len(self.variants), samples.shape[2]), np.nan)
        for v, simulated in enumerate(simulate(source, draws, self.variants, workers)):
            with suppress(InputError), np.errstate(all="ignore"):
                reference = simulated.reference()
                statistics = reference.spread.wald(simulated.variant.features(samples, self.truth.observed))
                criticals = (
                    monte_carlo_critical(reference.as_data),
                    conventional_critical(reference.conventional),
                )
                found[:, v] = statistics - np.array([0, *criticals])[:, None]
        return found

    def _refit(
        self,
        recovery: Recovery,
        sample: Array,
        draws: Draws,
        single: Draws,
        out: dict[Test, Array],
        workers: Workers,
    ) -> None:
        """One sample, and then one pseudo-sample from the model fitted to it."""
        for side in (_DATA, _PSEUDO)[: 1 + bool({"wald_refit", "lr_refit"} & {*self.tests})]:
            workers.check()
            sample = np.ascontiguousarray(sample)
            recovered = recovery.recover(sample[..., 0])
            if {"wald_refit", "wald_refit_conventional"} & {*self.tests}:
                statistics, _, excess = self._wald(recovered.process, sample, draws, workers)[..., 0]
                out["wald_refit"][:, side], out["wald_refit_conventional"][:, side] = statistics, excess
            if "lr_refit" in self.tests:
                out["lr_refit"][:, side] = refitted_ratio(sample[..., 0], recovered, self.lags)
            if side == _DATA:
                sample = recovery.as_truth(recovered).samples(single, 0)

    def nothing(self) -> Array:
        return np.zeros((len(self.hypotheses), len(self.variants), len(self.tests), 2, _BINS + 1), np.int32)

    def added(self, totals: Array, findings: Array) -> Array:
        with np.errstate(invalid="ignore"):
            bins = np.clip(np.floor(np.arcsinh(findings) / _STEP) + _ZERO, 0, _BINS - 1)
        bins, totals = np.where(np.isnan(findings), _BINS, bins).astype(int), totals.copy()
        np.add.at(totals, (*np.indices(bins.shape)[:-1], bins), findings != _ABSENT)
        return totals


def rejection_rate(test: Test, counts: Array) -> Rate:
    """From one test's histograms. Its standard error counts the noise in a pooled critical value too."""
    data, pseudo = (np.append(0, np.cumsum(side[:-1])) for side in counts)
    n, pooled, failed = int(data[-1]), int(pseudo[-1]), int(counts[_DATA, -1])
    lost = int(counts[_PSEUDO, -1]) - failed if test in POOLED else 0
    if n == 0 or (test in POOLED and LEVEL * (pooled + 1) < 1):
        return Rate(math.nan, math.nan, n, failed, max(lost, 0))

    def beyond(rank: float) -> float:
        """The share of statistics above the pseudo-statistic of that rank, taken as spread evenly in a bin."""
        rank = min(rank, pooled) - 0.5
        at = int(np.searchsorted(pseudo, rank)) - 1
        within = (rank - pseudo[at]) / (pseudo[at + 1] - pseudo[at])
        return float((n - data[at] - within * (data[at + 1] - data[at])) / n)

    rate, noise = float((n - data[_ZERO]) / n), 0.0
    if test in POOLED:
        rank, doubt = math.ceil((1 - LEVEL) * (pooled + 1) - 1e-9), math.sqrt(LEVEL * (1 - LEVEL) * pooled)
        rate, noise = beyond(rank), (beyond(rank - doubt) - beyond(rank + doubt)) / 2
    # Half a rejection and half an acceptance keep the error above zero at a rate of 0 or 1.
    share = (rate * n + 0.5) / (n + 1)
    return Rate(rate, math.sqrt(share * (1 - share) / n + noise**2), n, failed, max(lost, 0))
