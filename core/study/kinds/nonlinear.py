"""A nonlinear recursive model, which is simulated, or estimated directly or by simulation."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from wold.core.data.series import Dataset
from wold.core.errors import InputError
from wold.core.indirect.estimate import Estimate
from wold.core.indirect.nonlinear.extremum import LeastSquares, Likelihood
from wold.core.indirect.nonlinear.gmm import Gmm
from wold.core.indirect.nonlinear.matcher import GivenTest, Matcher
from wold.core.indirect.nonlinear.paths import Paths
from wold.core.indirect.nonlinear.problem import Estimator, Posed, Problem
from wold.core.indirect.nonlinear.settings import EXPERIMENTS, MATCHED, UNESTIMATED, NonlinearSettings
from wold.core.indirect.nonlinear.stage import set_stage
from wold.core.indirect.verdict import Verdict
from wold.core.numerics.parallel import Workers
from wold.core.settings import about
from wold.core.study.methods.indirect.nonlinear import BiasLaboratory, PowerLaboratory
from wold.core.study.outputs.matching import verdict
from wold.core.study.outputs.nonlinear import NonlinearFit, nonlinear_outputs
from wold.core.study.plan import Fit, LazyNames, Output, Progress
from wold.core.study.prose.equations import describe_equations
from wold.core.study.prose.simulation import INDIRECT, simulation_prose
from wold.core.study.prose.words import Description, everything

_ESTIMATORS: dict[str, Callable[[Problem], Estimator]] = {
    "gmm": Gmm,
    **dict.fromkeys(("nls", "sls"), LeastSquares),
    **dict.fromkeys(("ml", "sml"), Likelihood),
    **dict.fromkeys(("smm", "indirect"), Matcher),
}
_HOW = INDIRECT | {
    "simulate": "It is simulated at the stated parameter values.",
    "gmm": "It is estimated by the generalised method of moments.",
    "nls": "It is estimated by nonlinear least squares.",
    "sls": "It is estimated by simulated least squares.",
    "ml": "It is estimated by maximum likelihood.",
    "sml": "It is estimated by simulated maximum likelihood.",
    "smm": "It is estimated by the simulated method of moments.",
}


class Nonlinear(NonlinearSettings, frozen=True, kw_only=True, tag_field="kind", tag="nonlinear"):
    """Nonlinear (GMM, simulation)"""

    tables: Annotated[
        dict[str, dict[str, Any]],
        about("Further tables", "Outputs with options, by the name of their file.", editor="none"),
    ] = {}  # noqa: RUF012

    def prepare(self, dataset: Dataset, folder: Path) -> "NonlinearPlan":
        if self.experiments:
            raise InputError(
                "A nonlinear model has no experiments. Copy the model, and change the copy.", "experiments"
            )
        if self.method in EXPERIMENTS:
            stage, paths = set_stage(self, self.read(folder, dataset), dataset)
            laboratory = (PowerLaboratory if self.method == "power" else BiasLaboratory)(stage)
            return NonlinearPlan(laboratory.problem, laboratory.posed, None, paths, laboratory=laboratory)
        problem = Problem(self, self.read(folder, dataset), dataset)
        if self.method in UNESTIMATED:
            test = GivenTest(problem) if self.method == "wald" else None
            paths = Paths(problem)
            return NonlinearPlan(problem, test.features.posed if test else paths.posed, None, paths, test)
        estimator = _ESTIMATORS[self.method](problem)
        return NonlinearPlan(
            problem, estimator.posed, estimator, Paths(problem) if self.method in MATCHED else None
        )


@dataclass(frozen=True, eq=False)
class NonlinearPlan:
    problem: Problem
    posed: Posed
    estimator: Estimator | None
    paths: Paths | None
    test: GivenTest | None = None
    laboratory: PowerLaboratory | BiasLaboratory | None = None

    @property
    def notes(self) -> Sequence[str]:
        own = self.laboratory.notes if self.laboratory else ()
        return [*self.posed.notes, *own, *self.problem.model.notes]

    @property
    def outputs(self) -> Sequence[Output]:
        return nonlinear_outputs((self.laboratory.stage if self.laboratory else self.problem).settings.method)

    @property
    def choices(self) -> Mapping[str, Sequence[str]]:
        problem, sample = self.problem, self.posed.runner.sample
        described = self.estimator if isinstance(self.estimator, Matcher) else self.test or self.laboratory
        outside = [name for name in problem.dataset if name not in problem.variables]
        return {
            "variable": problem.variables,
            "observable": problem.variables if self.laboratory else problem.observable,
            "described": (*problem.observed, *outside),
            "estimated": self.posed.free,
            "feature": described.features.auxiliary.whole.names if described else (),
            "period": LazyNames(lambda: list(sample.axis.names[:2000]) if sample.origin else []),
        }

    def describe(self, summary: Mapping[str, Any]) -> Description:
        settings = (self.laboratory.stage if self.laboratory else self.problem).settings
        details = [*_details(settings), *simulation_prose(settings, summary)]
        return describe_equations(self, settings, self.problem.model, summary, _HOW[settings.method], details)

    def fit(
        self, seed: int, estimate: Estimate | None = None, finding: Verdict | None = None
    ) -> NonlinearFit:
        """With no estimate, at the values as they stand."""
        return NonlinearFit(self.estimator, self.paths, estimate, seed, finding)

    def estimate(self, seed: int, workers: Workers) -> Iterator[Progress]:
        yield Progress(0.0, "Estimating" if self.estimator else "Simulating")
        if self.estimator:
            yield from self._search(self.estimator, seed, workers)
        elif self.laboratory:
            yield from self.laboratory.run(seed, workers)
        elif self.test:
            for count, finding in self.test.verdicts(seed, workers):
                yield Progress(
                    count / self.test.wanted, finding.headline, partial(self.fit, seed, None, finding)
                )
        else:
            _, periods, count = self.fit(seed).simulated(workers).shape
            yield Progress(1.0, f"{count:,} simulations of {periods:,} periods", partial(self.fit, seed))

    def _search(self, estimator: Estimator, seed: int, workers: Workers) -> Iterator[Progress]:
        steps = estimator.estimate(seed, workers)
        while True:
            try:
                step = next(steps)
            except StopIteration as end:
                found: Estimate = end.value
                break
            yield Progress(step.done, step.text, partial(self.fit, seed, step.estimate))
        status = found.warnings[0] if found.warnings else f"Converged. {verdict(found)}"
        yield Progress(1.0, status.strip(), partial(self.fit, seed, found))

    def adopt(self, fit: Fit) -> Fit | None:
        return None


def _details(settings: NonlinearSettings) -> Iterator[str]:
    if settings.method == "gmm":
        instruments = [*["a constant"] * settings.constant, *settings.instruments]
        weights = "iterated until the estimate settles" if settings.iterated else "found in two steps"
        yield f"The weights are {weights}. Instruments: {everything(instruments) or 'none'}."
    if settings.method == "smm" and settings.moments:
        yield f"It matches the averages of {everything(settings.moments)}."
    if settings.steps_a_period > 1:
        yield f"Each period is simulated in {settings.steps_a_period} steps."
