"""`method = "power"` and `method = "bias"` for a nonlinear model."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from wold.core.errors import InputError
from wold.core.indirect.estimator import ESTIMATORS, within_reach
from wold.core.indirect.experiment import Experiment
from wold.core.indirect.falseness import falsified, levels_of
from wold.core.indirect.matching import MOST_FAILED
from wold.core.indirect.nonlinear.experiments import (
    NonlinearBias,
    NonlinearPower,
    described,
    estimator_of,
)
from wold.core.indirect.nonlinear.features import Features
from wold.core.indirect.nonlinear.matcher import reference_of
from wold.core.indirect.nonlinear.paths import refuse_explosion
from wold.core.indirect.nonlinear.stage import Stage
from wold.core.indirect.wald import Reference
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers
from wold.core.study.methods.indirect.trials import Study, identity_of, trials
from wold.core.study.outputs.laboratory import MAIN, BiasStudy, PowerStudy
from wold.core.study.plan import Progress


@dataclass(frozen=True, eq=False)
class LaboratoryFit:
    summary: Mapping[str, Any]
    finding: Study


class Laboratory:
    def __init__(self, stage: Stage) -> None:
        self.stage, self.problem, self.notes = stage, stage.problem("indirect"), list[str]()
        self.features = Features(self.problem, 1)
        self.posed = self.features.posed
        self.unknowns = self.problem.parameters.unknowns(self.posed.free)
        self.true = np.array([self.problem.parameters.values[name] for name in self.posed.free])

    def _rehearsal(self, point: Array, count: int, workers: Workers) -> Reference:
        """Raises InputError with the reason for whatever would make every replication fail."""
        runner = replace(self.posed.runner, simulations=20, workers=workers)
        with np.errstate(all="ignore"):
            refuse_explosion(
                runner.run(point, runner.draws(0)),
                self.problem.observed,
                runner,
                self.stage.settings.place,
                MOST_FAILED,
            )
        return reference_of(
            described(self.features, point, count, 0, 0, workers), self.features.auxiliary.names
        )

    def _trials(
        self, experiment: Experiment, study: Study, seed: int, workers: Workers
    ) -> Iterator[Progress]:
        stage, periods = self.stage, len(self.posed.runner.sample)
        identity = identity_of(stage.settings, seed, [stage.model]) + stage.digest
        return trials(experiment, study, stage.settings.samples, periods, identity, workers, LaboratoryFit)


class PowerLaboratory(Laboratory):
    def __init__(self, stage: Stage) -> None:
        super().__init__(stage)
        self.levels = levels_of(stage.settings.falseness)

    def run(self, seed: int, workers: Workers) -> Iterator[Progress]:
        names, simulations = self.posed.free, self.stage.settings.simulations or 1000
        self._rehearsal(self.true, simulations, workers)

        def attempt(point: Array) -> Reference | None:
            with suppress(InputError):
                allowed = np.array_equal(point, self.true) or self.unknowns.region.holds(point)
                return self._rehearsal(point, simulations, workers) if allowed else None
            return None

        points, found = zip(
            *(falsified(names, self.true, level, attempt) for level in self.levels), strict=True
        )
        hypotheses = [point if each else None for point, each in zip(points, found, strict=True)]
        testable, flaw = [each is not None for each in found], "explodes or breaks its constraints"
        study = PowerStudy(
            names, self.true, self.levels, np.array(points), testable, {}, [(MAIN, 0.0)], ("wald",), flaw
        )
        return self._trials(
            NonlinearPower(self.stage, self.true, hypotheses, simulations, seed), study, seed, workers
        )


class BiasLaboratory(Laboratory):
    def __init__(self, stage: Stage) -> None:
        super().__init__(stage)
        estimator_of(stage, "indirect")  # for the reason, if it cannot be used
        self.unknowns, self.notes = within_reach(self.unknowns, self.true)
        self.methods = ("indirect", *self._likelihood())

    def _likelihood(self) -> list[str]:
        """The method that gives a likelihood of the same parameters, if one does."""
        for method in ("ml", "sml")[self.stage.settings.substeps > 1 :]:
            with suppress(InputError):
                if estimator_of(self.stage, method).unknowns.names == self.unknowns.names:
                    self.notes += ["The likelihood is simulated."] * (method == "sml")
                    return [method]
        self.notes.append(
            "Neither ml nor sml can estimate these parameters, so there is no comparison with them."
        )
        return []

    def run(self, seed: int, workers: Workers) -> Iterator[Progress]:
        self._rehearsal(self.true, max(200, 12 * len(self.features.auxiliary.names)), workers)
        experiment = NonlinearBias(self.stage, self.methods, self.true, self.unknowns.region, seed)
        study = BiasStudy(self.unknowns.names, self.true, tuple(ESTIMATORS)[: len(self.methods)])
        return self._trials(experiment, study, seed, workers)
