"""What all methods share: a problem is posed, a method estimates it, and the outputs follow."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, ClassVar, Protocol

import numpy as np

from wold.core.data.series import Dataset
from wold.core.dynamics.history import History
from wold.core.equations.estimation.problem import Problem, pose
from wold.core.equations.estimation.settings import EstimationSettings
from wold.core.equations.estimation.unknowns import Demands
from wold.core.equations.model_file import ModelFile
from wold.core.equations.notes import model_notes
from wold.core.numerics.parallel import Workers
from wold.core.settings import fields
from wold.core.study.methods.fit import EstimatedFit
from wold.core.study.methods.steps import Step
from wold.core.study.outputs.estimated import estimated_outputs
from wold.core.study.outputs.experiments import policy_names
from wold.core.study.outputs.forecasts import check_forecast
from wold.core.study.plan import Fit, Output, Progress
from wold.core.study.prose.equations import describe_equations
from wold.core.study.prose.words import Description
from wold.core.study.solved import check_presentation

_READ_BY_OUTPUTS_ALONE = ("horizon", "forecast", "tables", "percent", "show", "shown_as", "experiments")


class Method(Protocol):
    """Making one checks the problem, quickly."""

    demands: ClassVar[Demands]
    how: str  # its sentence in a report

    def __init__(self, problem: Problem) -> None: ...

    @property
    def notes(self) -> Sequence[str]: ...

    @property
    def outputs(self) -> Sequence[Output]:
        """Besides those of every estimated model."""

    def steps(self, seed: int, workers: Workers) -> Iterator[Step]: ...


def estimation_plan(
    kind: type[Method], settings: EstimationSettings, model: ModelFile, dataset: Dataset
) -> EstimationPlan:
    problem = pose(settings, model, dataset, kind.demands)
    check_presentation(settings, problem.solver)
    plan = EstimationPlan(settings, dataset, problem, kind(problem))
    check_forecast(settings.forecast, plan.history, problem.solver.shocks, dataset)
    return plan


@dataclass(frozen=True, eq=False)
class EstimationPlan:
    settings: EstimationSettings
    dataset: Dataset
    problem: Problem
    method: Method

    @cached_property
    def history(self) -> History:
        """For checking forecast settings, with a stand-in wherever only the smoother can give a value."""
        data = self.problem.form.history
        return replace(data, values=np.where(np.isnan(data.values), 1.0, data.values))

    @property
    def notes(self) -> Sequence[str]:
        unsolved = () if self.problem.simultaneous else model_notes(self.problem.solver)
        return (*self.problem.notes, *self.method.notes, *unsolved)

    @cached_property
    def outputs(self) -> Sequence[Output]:
        return estimated_outputs(self.problem, self.method.outputs)

    @cached_property
    def choices(self) -> Mapping[str, Sequence[str]]:
        solver, history = self.problem.solver, self.problem.form.history
        variables = solver.model.names("variable")
        return {
            "variable": variables,
            "observable": [name for name in variables if name in self.dataset],
            "shock": solver.shocks,
            "policy": policy_names(history, variables),
            "quantity": (*self.settings.derived, *self.problem.names),
            "period": history.dates.names,
            "scenario": tuple(self.settings.forecast.scenarios),
        }

    def describe(self, summary: Mapping[str, Any]) -> Description:
        return describe_equations(self, self.settings, self.problem.solver.model, summary, self.method.how)

    def estimate(self, seed: int, workers: Workers) -> Iterator[Progress]:
        def fit(step: Step) -> EstimatedFit:
            assert step.estimate is not None
            return EstimatedFit(problem, step.estimate(), self.settings, self.dataset, seed)

        yield Progress(0.0, "Starting")
        problem = self.problem.started()
        for step in type(self.method)(problem).steps(seed, workers):
            yield Progress(step.done, step.text, step.estimate and partial(fit, step))

    def adopt(self, fit: Fit) -> Fit | None:
        if not isinstance(fit, EstimatedFit) or dict(fit.dataset) != dict(self.dataset):
            return None
        keys = (key for key in fields(type(self.settings)) if key not in _READ_BY_OUTPUTS_ALONE)
        texts = (_text(problem.solver.model) for problem in (fit.problem, self.problem))
        same = all(getattr(fit.settings, key) == getattr(self.settings, key) for key in keys)
        return replace(fit, settings=self.settings) if same and next(texts) == next(texts) else None


def _text(model: ModelFile) -> list[str]:
    """A file may have changed on disk while the settings stayed the same."""
    return sorted({equation.text.source.code for equation in model.equations})
