"""What the indirect methods share for a model of equations: what is asked for, and the plan."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from wold.core.data.series import Dataset
from wold.core.equations.model_file import ModelFile
from wold.core.equations.notes import model_notes
from wold.core.equations.solver import Solver
from wold.core.errors import InputError, within
from wold.core.indirect.auxiliary.base import Bound, bind
from wold.core.indirect.auxiliary.time_series import VarAuxiliary
from wold.core.indirect.draws import Draws
from wold.core.indirect.linear.equilibrium import is_equilibrium
from wold.core.indirect.linear.recovery import Recovery
from wold.core.indirect.linear.settings import IndirectSettings
from wold.core.indirect.linear.subject import Solved, Subject
from wold.core.indirect.testing import Variant
from wold.core.numerics.arrays import Indices
from wold.core.numerics.parallel import Workers
from wold.core.settings import replace as with_settings
from wold.core.study.methods.indirect.steps import FitOf, simulations_for
from wold.core.study.outputs.equilibrium import EQUILIBRIUM_OUTPUTS
from wold.core.study.outputs.solved_responses import response_outputs
from wold.core.study.plan import Fit, Output, Progress
from wold.core.study.prose.equations import describe_equations
from wold.core.study.prose.simulation import INDIRECT, simulation_prose
from wold.core.study.prose.words import Description
from wold.core.study.solved import POINT, SolvedFit, check_presentation

MAX_FEATURES_KEPT = 100_000_000


@dataclass(frozen=True, eq=False)
class Request:
    settings: IndirectSettings
    model: ModelFile
    dataset: Dataset
    folder: Path

    def subject(self, observed: Sequence[str], free: Sequence[str] = (), **fixed: float) -> Subject:
        with within(self.settings.place):
            solver = Solver(for_simulation(self.model), free, {**self.settings.parameters, **fixed})
        check_presentation(self.settings, solver)
        return Subject(solver, observed)

    def solved(self, subject: Subject) -> Solved:
        with within(self.settings.place):
            return subject.solve(subject.solver.values)

    def described(self, observed: Sequence[str], estimated: int = 0) -> Request:
        """With an auxiliary model. To estimate, the default has covariances, and lags enough for the parameters.

        Without the covariances, nothing tells the sizes of shocks from the responses within a period.
        """
        n = len(observed)
        lags = max(math.ceil((estimated - n * (n + 1) // 2) / n**2), 1)
        auxiliary = self.settings.auxiliary or VarAuxiliary(lags=lags, covariances=estimated > 0)
        return replace(self, settings=with_settings(self.settings, auxiliary=auxiliary))

    def bind(self, observed: Sequence[str]) -> Bound:
        assert self.settings.auxiliary
        return bind(self.settings.auxiliary, observed)

    def draws(self, periods: int, usual: int, features: int) -> Draws:
        settings = self.settings
        if (count := simulations_for(settings.simulations, usual, features)) * features > MAX_FEATURES_KEPT:
            most = MAX_FEATURES_KEPT // features
            raise InputError(f"With so many features there is room for {most:,} simulations.", "simulations")
        return Draws(0, settings.method, periods, count, settings.tails)

    def fit_of(self, solved: Solved, seed: int, more: Mapping[str, Any] = {}) -> FitOf:
        """`more` goes into the summary."""

        def fit(summary: Mapping[str, Any], finding: Any) -> IndirectFit:
            summary, solver = {"method": self.settings.method, **summary, **more}, solved.subject.solver
            points, solutions = solved.free[None], [solved.solution]
            return IndirectFit(
                solver, points, solutions, POINT, self.settings, summary, seed, finding=finding
            )

        return fit

    def recovery(self, solved: Solved, usable: Indices | None = None) -> Recovery:
        return Recovery(
            solved, "liml" if self.settings.errors == "liml" else "exact", self.settings.detrend, usable
        )

    def unseen(self) -> tuple[str, ...]:
        """The observed variables of an experiment, which needs no data."""
        auxiliary = self.settings.auxiliary
        variables = getattr(auxiliary, "variables", ())
        described = variables and (*variables, *getattr(auxiliary, "exogenous", ()))
        # The file's varobs are about its data, so they give way to other variables that are to be described.
        others = {*described} - {*self.model.observed} and {*described} <= {*self.model.names("variable")}
        written = () if others else self.model.observed
        if not (names := self.settings.observed or written or described):
            raise InputError("Say which variables are observed, here or with varobs.", "observed")
        return names


def for_simulation(model: ModelFile) -> ModelFile:
    """Without the estimation command, whose options are about the file's own data."""
    return replace(
        model, commands={name: each for name, each in model.commands.items() if name != "estimation"}
    )


@dataclass(frozen=True, eq=False)
class IndirectFit(SolvedFit):
    """The model at its given or estimated parameters, and what the method found."""

    finding: Any = None


@dataclass(frozen=True, eq=False)
class IndirectPlan:
    request: Request
    subject: Subject
    variant: Variant
    estimate: Callable[[int, Workers], Iterator[Progress]]
    own_outputs: Sequence[Output]
    own_notes: Sequence[str]
    own_choices: Mapping[str, Sequence[str]]

    @property
    def solver(self) -> Solver:
        return self.subject.solver

    @property
    def notes(self) -> Sequence[str]:
        return (*self.own_notes, *model_notes(self.subject.solver))

    @cached_property
    def outputs(self) -> Sequence[Output]:
        implied = EQUILIBRIUM_OUTPUTS if is_equilibrium(self.subject.solver) else ()
        responses = response_outputs(bool(self.request.settings.experiments))
        if self.request.settings.method != "indirect":
            responses = tuple(replace(output, written=False) for output in responses)
        return (*self.own_outputs, *implied, *responses)

    @property
    def choices(self) -> Mapping[str, Sequence[str]]:
        solver = self.subject.solver
        variables = solver.model.names("variable")
        return {
            "variable": variables,
            "observable": variables,
            "described": self.subject.observed,
            "feature": self.variant.auxiliary.whole.names,
            "shock": solver.shocks,
            "estimated": solver.free,
            **self.own_choices,
        }

    def describe(self, summary: Mapping[str, Any]) -> Description:
        settings = self.request.settings
        details = list(simulation_prose(settings, summary))
        return describe_equations(
            self, settings, self.solver.model, summary, INDIRECT[settings.method], details
        )

    def adopt(self, fit: Fit) -> Fit | None:
        return None
