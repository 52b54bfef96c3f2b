"""Power and bias on samples from a nonlinear model. Each chunk builds its own program, so it can run anywhere."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from wold.core.errors import InputError
from wold.core.indirect.estimate import Unknowns
from wold.core.indirect.estimator import error_sums
from wold.core.indirect.nonlinear.extremum import Likelihood
from wold.core.indirect.nonlinear.features import Features
from wold.core.indirect.nonlinear.matcher import Matcher, reference_of
from wold.core.indirect.nonlinear.paths import exploded
from wold.core.indirect.nonlinear.stage import Stage
from wold.core.indirect.power import counted_in, no_counts
from wold.core.indirect.wald import monte_carlo_critical
from wold.core.inference.distance import finish
from wold.core.inference.region import Region
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers, stream


def described(features: Features, point: Array, count: int, seed: int, batch: int, workers: Workers) -> Array:
    """[sample, feature]"""
    runner = replace(features.posed.runner, simulations=count, seed=seed, workers=workers)
    with np.errstate(all="ignore"):
        return features.simulated(features.auxiliary, runner, point, runner.draws(batch))


@dataclass(frozen=True, eq=False)
class NonlinearPower:
    """The Wald test with every parameter fixed. Findings and totals are laid out as in PowerExperiment."""

    stage: Stage
    true: Array
    hypotheses: Sequence[Array | None]
    simulations: int
    seed: int
    chunk_size: int = 32

    def replicate(self, chunk: int, count: int, workers: Workers) -> Array:
        features = Features(self.stage.problem("indirect"), 1)
        samples = described(features, self.true, count, self.seed, 2 * chunk, workers)
        findings = np.full((len(self.hypotheses), 1, 1, 2, count), np.nan)
        for point, out in zip(self.hypotheses, findings, strict=True):
            if point is not None:
                simulated = described(features, point, self.simulations, self.seed, 2 * chunk + 1, workers)
                with suppress(InputError), np.errstate(all="ignore"):
                    reference = reference_of(simulated, features.auxiliary.names)
                    out[0, 0, 0] = reference.spread.wald(samples.T) - monte_carlo_critical(reference.as_data)
        return findings

    def nothing(self) -> Array:
        return no_counts(len(self.hypotheses), 1, 1)

    def added(self, totals: Array, findings: Array) -> Array:
        return counted_in(totals, findings)


def estimator_of(stage: Stage, method: str) -> Matcher | Likelihood:
    """One that searches from the truth alone."""
    if method == "indirect":
        return Matcher(stage.problem(method, starts=1, derived={}))
    return Likelihood(stage.problem(method, starts=1, derived={}, simulations=None))


@dataclass(frozen=True, eq=False)
class NonlinearBias:
    """Findings and totals are laid out as in BiasExperiment."""

    stage: Stage
    methods: tuple[str, ...]
    true: Array
    region: Region
    seed: int
    chunk_size: int = 1

    def replicate(self, chunk: int, count: int, workers: Workers) -> Array:
        problem, findings = (
            self.stage.problem("indirect"),
            np.full((len(self.methods), len(self.true), 1), np.nan),
        )
        data_seed, seed = stream(self.seed, "bias", chunk).integers(2**62, size=2).tolist()
        runner = replace(Features(problem, 1).posed.runner, seed=data_seed, workers=workers)
        with np.errstate(all="ignore"):
            paths = runner.run(self.true, runner.draws(0))
        if exploded(paths, runner).any():
            return findings
        stage = self.stage.playing(problem.observed, paths[..., 0], runner.sample)
        for method, out in zip(self.methods, findings, strict=True):
            with suppress(InputError):
                estimator = estimator_of(stage, method)
                estimator.unknowns = Unknowns(estimator.unknowns.names, self.true, self.region)
                if (found := finish(estimator.estimate(seed, workers))).converged:
                    out[:, 0] = found.point
        return findings

    def nothing(self) -> Array:
        return np.zeros((len(self.methods), len(self.true), 5))

    def added(self, totals: Array, findings: Array) -> Array:
        return totals + error_sums(findings, self.true, self.region)
