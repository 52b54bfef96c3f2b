"""A nonlinear recursive model, which is simulated, or estimated directly or by simulation."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from wold.core.data.series import Dataset
from wold.core.errors import InputError
from wold.core.indirect.nonlinear.gmm import Gmm
from wold.core.indirect.nonlinear.least_squares import LeastSquares
from wold.core.indirect.nonlinear.likelihood import Likelihood
from wold.core.indirect.nonlinear.problem import Problem
from wold.core.indirect.nonlinear.runner import Runner
from wold.core.indirect.nonlinear.settings import EXPERIMENTS, MATCHED, NonlinearSettings
from wold.core.indirect.nonlinear.simulator import Paths
from wold.core.indirect.nonlinear.stage import set_stage
from wold.core.numerics.parallel import Workers
from wold.core.study.methods.indirect.nonlinear import Job, Matcher, bias_job, power_job, wald_job
from wold.core.study.methods.indirect.steps import search_steps
from wold.core.study.outputs.matching import ESTIMATE_OUTPUTS, MATCHING_OUTPUTS
from wold.core.study.outputs.nonlinear import Estimator, NonlinearFit, direct_outputs, path_outputs
from wold.core.study.plan import Fit, FurtherTables, LazyNames, Output, Progress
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

    tables: FurtherTables = {}  # noqa: RUF012

    def prepare(self, dataset: Dataset, folder: Path) -> NonlinearPlan:
        if self.experiments:
            raise InputError(
                "A nonlinear model has no experiments. Copy the model, and change the copy.", "experiments"
            )
        model = self.read(folder, dataset)
        if self.method in EXPERIMENTS:
            stage, paths = set_stage(self, model, dataset)
            problem = stage.problem("indirect")
            job = power_job(stage, problem, folder) if self.method == "power" else bias_job(stage, problem)
            return NonlinearPlan(stage.settings, problem, job.simulator.runner, job.outputs, paths, job=job)
        problem = Problem(self, model, dataset)
        if self.method == "simulate":
            paths = Paths(problem)
            return NonlinearPlan(self, problem, paths.runner, path_outputs(True), paths)
        if self.method == "wald":
            job = wald_job(problem)
            outputs = (*job.outputs, *path_outputs(False))
            return NonlinearPlan(self, problem, job.simulator.runner, outputs, Paths(problem), job=job)
        estimator, matched = _ESTIMATORS[self.method](problem), self.method in MATCHED
        own = (*MATCHING_OUTPUTS, *path_outputs(False)) if matched else direct_outputs(self.method)
        shown = Paths(problem) if matched else None
        return NonlinearPlan(self, problem, estimator.runner, (*ESTIMATE_OUTPUTS, *own), shown, estimator)


@dataclass(frozen=True, eq=False)
class NonlinearPlan:
    """It runs its estimator, or its job, or else only simulates its paths."""

    settings: NonlinearSettings
    problem: Problem
    runner: Runner
    outputs: Sequence[Output]
    paths: Paths | None
    estimator: Estimator | None = None
    job: Job | None = None

    @property
    def notes(self) -> Sequence[str]:
        return [
            *self.problem.notes(self.runner),
            *(self.job.notes if self.job else ()),
            *self.problem.model.notes,
        ]

    @property
    def choices(self) -> Mapping[str, Sequence[str]]:
        problem, sample = self.problem, self.runner.sample
        described = self.estimator if isinstance(self.estimator, Matcher) else self.job
        return {
            "variable": problem.variables,
            "observable": problem.variables if self.settings.method in EXPERIMENTS else problem.observable,
            "described": (*problem.observed, *problem.outside),
            "estimated": self.runner.free,
            "feature": described.auxiliary.whole.names if described else (),
            "period": LazyNames(lambda: list(sample.axis.names[:2000]) if sample.origin else []),
        }

    def describe(self, summary: Mapping[str, Any]) -> Description:
        settings = self.settings
        details = [*_details(settings), *simulation_prose(settings, summary)]
        return describe_equations(self, settings, self.problem.model, summary, _HOW[settings.method], details)

    def fit(self, seed: int, summary: Mapping[str, Any] = {}, finding: Any = None) -> NonlinearFit:
        rows = {"observations": len(self.runner.sample)} if self.estimator else {}
        return NonlinearFit(self.estimator, self.paths, seed, {**rows, **summary}, finding)

    def estimate(self, seed: int, workers: Workers) -> Iterator[Progress]:
        yield Progress(0.0, "Estimating" if self.estimator else "Simulating")
        fit_of = partial(self.fit, seed)
        if self.estimator:
            yield from search_steps(self.estimator.estimate(seed, workers), fit_of)
        elif self.job:
            yield from self.job.steps(seed, fit_of, workers)
        else:
            _, periods, count = fit_of().simulated(workers).shape
            text = f"{count:,} simulations of {periods:,} periods"
            yield Progress(1.0, text, partial(fit_of, {"simulations": count}))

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
