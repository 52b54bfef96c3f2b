"""Set up and run a Monte Carlo experiment, on any kind of model."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from wold.core import __version__
from wold.core.equations.model_file import ModelFile
from wold.core.errors import InputError, within
from wold.core.indirect.auxiliary.base import Bound
from wold.core.indirect.bias import ESTIMATORS, BiasExperiment
from wold.core.indirect.draws import Draws
from wold.core.indirect.experiment import Experiment, Tally, run_experiment
from wold.core.indirect.falseness import falsified, levels_of
from wold.core.indirect.linear.settings import IndirectSettings
from wold.core.indirect.nonlinear.settings import NonlinearSettings
from wold.core.indirect.power import Hypothesis, PowerExperiment
from wold.core.indirect.settings import Test
from wold.core.indirect.testing import Source, Variant, simulate
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers
from wold.core.settings import dump
from wold.core.study.methods.indirect.steps import FitOf
from wold.core.study.outputs.laboratory import MAIN, BiasStudy, PowerStudy, power_outputs
from wold.core.study.plan import Fit, Output, Progress

LaboratorySettings = IndirectSettings | NonlinearSettings

MAX_ALTERNATIVES = 8
_NO_BEARING = ("horizon", "percent", "show", "shown_as", "tables", "forecast", "file")


@dataclass(frozen=True, eq=False)
class Trials:
    """One run. `models` and `data` spell out what the findings depend on, besides the settings and the seed."""

    settings: LaboratorySettings
    draws: Draws
    fit_of: FitOf
    workers: Workers
    models: Sequence[ModelFile]
    data: str = ""

    def rehearse(self, truth: Source, variant: Variant, *place: str) -> None:
        """Raises InputError with the reason for whatever would make every replication fail."""
        draws = self.draws.other("rehearsal", min(self.draws.count, 3000))
        try:
            simulate(truth, draws, [variant], self.workers)[0].reference()
        except InputError as error:
            raise InputError(error.message, *place or error.place) from None

    def of_bias(self, experiment: BiasExperiment) -> Iterator[Progress]:
        unknowns, estimators = experiment.estimator.unknowns, tuple(ESTIMATORS)[: len(experiment.nothing())]
        return self.run(experiment, BiasStudy(unknowns.names, unknowns.start, estimators), 200)

    def run(self, experiment: Experiment, study: PowerStudy | BiasStudy, usual: int) -> Iterator[Progress]:
        samples = self.settings.samples or usual

        def fit(tally: Tally) -> Fit:
            found = replace(study, tally=tally)
            return self.fit_of({"samples": tally.done, "periods": self.draws.periods, **found.summary}, found)

        keys = {key: value for key, value in dump(self.settings).items() if key not in _NO_BEARING}
        texts = [sorted({equation.text.source.code for equation in model.equations}) for model in self.models]
        identity = json.dumps([__version__, self.draws.seed, keys, texts, self.data])
        for tally in run_experiment(experiment, samples, identity, self.workers):
            resumed = f" · resumed at {tally.resumed:,}" * bool(tally.resumed)
            yield Progress(
                tally.done / samples, f"{tally.done:,} of {samples:,} samples{resumed}", partial(fit, tally)
            )


class PowerDesign:
    """The levels of falseness, and the variants of the test by name and per cent trimmed, the main one first."""

    def __init__(
        self, settings: LaboratorySettings, bind: Callable[[Any], Bound], tests: tuple[Test, ...]
    ) -> None:
        if (count := len(settings.alternatives)) > MAX_ALTERNATIVES:
            raise InputError(f"There are {count}; the limit is {MAX_ALTERNATIVES}.", "alternatives")
        self.settings, self.levels, self.tests = settings, levels_of(settings.falseness), tests
        self.lags: int = getattr(settings.auxiliary, "lags", 1) or 1  # of the likelihood ratio's VAR
        with within("auxiliary"):
            self.main = main = Variant(bind(settings.auxiliary), settings.trim, settings.trim_ends)
        self.variants = {(MAIN, main.trim): main, (MAIN, 0.0): replace(main, trim=0.0)}
        for name, auxiliary in settings.alternatives.items():
            with within("alternatives", name):
                if name.strip() in ("", MAIN):
                    raise InputError(f"Choose a name other than '{MAIN}'.")
                self.variants[name, main.trim] = replace(main, auxiliary=bind(auxiliary))

    @property
    def features(self) -> int:
        return max(len(variant.auxiliary.rows) for variant in self.variants.values())

    def outputs(self, rivals: bool) -> list[Output]:
        return power_outputs(bool(self.settings.alternatives), bool(self.settings.trim), rivals)

    def rehearse(self, truth: Source, trials: Trials) -> None:
        for (name, _), variant in self.variants.items():
            trials.rehearse(truth, variant, *() if name == MAIN else ("alternatives", name))

    def run(
        self,
        trials: Trials,
        truth: Source,
        true: Mapping[str, float],
        attempt: Callable[[Array], Hypothesis | None],
        flaw: str,
        rivals: Mapping[str, Hypothesis],
    ) -> Iterator[Progress]:
        """`attempt` gives the model at false values, or None if it has the `flaw` there."""
        names, values = tuple(true), np.array([*true.values()])
        points, false = zip(*(falsified(names, values, level, attempt) for level in self.levels), strict=True)
        hypotheses = [*(each or Hypothesis() for each in false), *rivals.values()]
        experiment = PowerExperiment(
            truth, hypotheses, [*self.variants.values()], self.tests, trials.draws, self.lags
        )
        testable, fitted = (
            [each is not None for each in false],
            {name: each.fitted for name, each in rivals.items()},
        )
        study = PowerStudy(
            names, values, self.levels, np.array(points), testable, fitted, [*self.variants], self.tests, flaw
        )
        return trials.run(experiment, study, 1000)
