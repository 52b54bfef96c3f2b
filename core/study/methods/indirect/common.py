"""What the indirect methods share: their checks, their sample, and their plan."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from wold.core.data.periods import Period, parse_period
from wold.core.data.series import Dataset
from wold.core.equations.estimation.observations import observed_series
from wold.core.equations.estimation.options import dates_used, file_option
from wold.core.equations.model_file import ModelFile
from wold.core.equations.notes import model_notes
from wold.core.equations.solver import Solver
from wold.core.errors import InputError, within
from wold.core.indirect.auxiliary.base import AuxiliarySettings, bind
from wold.core.indirect.linear.equilibrium import is_equilibrium
from wold.core.indirect.linear.recovery import Recovery
from wold.core.indirect.linear.settings import MAX_PERIODS, IndirectSettings
from wold.core.indirect.linear.subject import Solved, Subject
from wold.core.indirect.testing import Variant
from wold.core.numerics.arrays import Array, Indices
from wold.core.numerics.parallel import Workers
from wold.core.study.outputs.equilibrium import EQUILIBRIUM_OUTPUTS
from wold.core.study.outputs.solved_responses import response_outputs
from wold.core.study.plan import Fit, Output, Progress
from wold.core.study.prose.equations import describe_equations
from wold.core.study.prose.simulation import INDIRECT, simulation_prose
from wold.core.study.prose.words import Description
from wold.core.study.solved import POINT, SolvedFit, check_presentation

_MOST_FEATURES_KEPT = 100_000_000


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

    def variant(self, auxiliary: AuxiliarySettings, observed: Sequence[str], *place: str) -> Variant:
        settings = self.settings
        with within(*place or ("auxiliary",)):
            variant = Variant(bind(auxiliary, observed), settings.trim, settings.trim_ends)
        if len(variant.auxiliary.rows) * (settings.simulations or 0) > _MOST_FEATURES_KEPT:
            most = _MOST_FEATURES_KEPT // len(variant.auxiliary.rows)
            raise InputError(f"With so many features there is room for {most:,} simulations.", "simulations")
        return variant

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
class Sample:
    observed: tuple[str, ...]
    values: Array  # [observed, date]
    first: Period
    demeaned: bool  # the file says that the data's means stand in for the steady state
    skipped: int  # earlier dates, over which any trends have run
    notes: Sequence[str]

    @staticmethod
    def of(request: Request) -> "Sample":
        settings, series = request.settings, observed_series(request.settings, request.model, request.dataset)
        if file_option(request.model, "loglinear"):
            raise InputError(
                "The indirect methods do not follow the estimation command's loglinear. Remove it, and observe "
                "variables that are defined as logs.",
                settings.place,
            )
        first, last, skipped, notes = dates_used(settings, request.model, series)
        spans, given = [each.span for each in series.values() if each.span], settings.sample or ("", "")
        first = first if given[0].strip() else max(first, *(span[0] for span in spans))
        last = last if given[1].strip() else min(last, *(span[1] for span in spans))
        if not 10 <= last - first + 1 <= MAX_PERIODS:
            count = max(last - first + 1, 0)
            raise InputError(
                f"The series share {count:,} periods; 10 to {MAX_PERIODS:,} are needed.", "sample"
            )
        values = np.array([each.window(first, last) for each in series.values()])
        if (gaps := np.argwhere(~np.isfinite(values))).size:
            name, date = list(series)[gaps[0, 0]], first + int(gaps[0, 1])
            raise InputError(f"{name} has no value in {date}. Choose a sample without gaps.", "sample")
        return Sample(
            tuple(series), values, first, bool(file_option(request.model, "prefilter")), skipped, notes
        )

    @property
    def dates(self) -> tuple[Period, ...]:
        return self.first.run(self.values.shape[1])

    @property
    def summary(self) -> dict[str, Any]:
        span = [str(self.first), str(self.first + (self.values.shape[1] - 1))]
        return {
            "observations": self.values.shape[1],
            "estimation_sample": span,
            "observed": list(self.observed),
        }

    def data(self, solved: Solved) -> Array:
        if not self.demeaned:
            return self.values - self.skipped * solved.slope[:, None]
        process, middle = solved.process, (self.values.shape[1] + 1) / 2
        return self.values + (process.level + process.slope * middle - self.values.mean(axis=1))[:, None]

    def resampled(self, left_out: Sequence[str]) -> Indices | None:
        """The dates that are not among those; None for all."""
        usable, first = np.ones(self.values.shape[1], bool), self.first
        for position, text in enumerate(left_out):
            with within("leave_out", position):
                ends = [parse_period(part, first.frequency) - first for part in text.split("..", 1)]
                if ends[-1] < ends[0]:
                    raise InputError("The range ends before it starts.")
                if ends[-1] < 0 or ends[0] >= len(usable):
                    raise InputError(f"That is outside the sample, {first} to {first + (len(usable) - 1)}.")
            usable[max(ends[0], 0) : ends[-1] + 1] = False
        return np.flatnonzero(usable) if left_out else None


@dataclass(frozen=True, eq=False)
class IndirectFit(SolvedFit):
    """The model at its given or estimated parameters, and what the method found."""

    finding: Any = None

    @staticmethod
    def of(
        solved: Solved, request: Request, seed: int, summary: Mapping[str, Any], finding: Any
    ) -> "IndirectFit":
        settings, solver = request.settings, solved.subject.solver
        summary = {"method": settings.method, **summary}
        return IndirectFit(
            solver, solved.free[None], [solved.solution], POINT, settings, summary, seed, finding=finding
        )

    @property
    def match(self) -> Any:
        return self.finding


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


def sample_choices(request: Request, sample: Sample) -> dict[str, Sequence[str]]:
    variables = [name for name in request.model.names("variable") if name in request.dataset]
    return {"observable": variables, "period": [str(date) for date in sample.dates]}
