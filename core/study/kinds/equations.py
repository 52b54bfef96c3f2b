"""A model written as equations. With no method of estimation, it is solved as calibrated."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from wold.core.data.series import Dataset
from wold.core.dynamics.history import History
from wold.core.dynamics.scenarios.settings import ForecastSettings
from wold.core.equations.estimation.observations import in_the_models_case
from wold.core.equations.linear_form import history_without_data
from wold.core.equations.model_file import ModelFile
from wold.core.equations.notes import model_notes
from wold.core.equations.solver import Solver
from wold.core.errors import InputError, counted, within
from wold.core.indirect.linear.equilibrium import is_equilibrium
from wold.core.indirect.linear.settings import IndirectSettings
from wold.core.numerics.parallel import Workers
from wold.core.study.methods.indirect.common import Request
from wold.core.study.methods.indirect.registry import INDIRECT_METHODS
from wold.core.study.methods.registry import METHODS
from wold.core.study.outputs.equilibrium import EQUILIBRIUM_OUTPUTS
from wold.core.study.outputs.experiments import experiment_outputs
from wold.core.study.outputs.forecasts import check_forecast, forecast_outputs
from wold.core.study.outputs.solution import CALIBRATION_OUTPUT, SOLUTION_OUTPUTS
from wold.core.study.outputs.solved_responses import only_shown, response_outputs
from wold.core.study.plan import Fit, FurtherTables, Output, Plan, Progress
from wold.core.study.prose.equations import describe_equations
from wold.core.study.prose.words import Description
from wold.core.study.solved import POINT, SolvedFit, check_presentation


class Equations(IndirectSettings, frozen=True, kw_only=True, tag_field="kind", tag="equations"):
    """Equations"""

    tables: FurtherTables = {}  # noqa: RUF012

    def prepare(self, dataset: Dataset, folder: Path) -> Plan:
        model = self.read(folder, dataset)
        dataset = in_the_models_case(self, model, dataset) if self.uses_data else dataset
        if self.method in INDIRECT_METHODS:
            return INDIRECT_METHODS[self.method](Request(self, model, dataset, folder))
        if self.method != "solve":
            return METHODS[self.method](self, model, dataset)
        plan = self.as_calibrated(model, dataset)
        if self.forecast != ForecastSettings():
            check_forecast(self.forecast, plan.history, plan.solver.shocks, dataset)
        return plan

    def as_calibrated(self, model: ModelFile, dataset: Dataset) -> SolvePlan:
        with within(self.place):
            solver = Solver(model, (), self.parameters)
        check_presentation(self, solver)
        return SolvePlan(self, solver, dataset)


@dataclass(frozen=True, eq=False)
class SolvePlan:
    settings: Equations
    solver: Solver
    dataset: Dataset  # for how a series of a variable's name was transformed

    @cached_property
    def history(self) -> History:
        """Where a forecast starts, for checking its settings; `estimate` reports a model with no solution."""
        solver = self.solver
        try:
            steady = solver.report(helpful=False).solution.steady
        except InputError:
            steady = np.ones(len(solver.variables))
        return history_without_data(solver, steady)

    @property
    def notes(self) -> Sequence[str]:
        return model_notes(self.solver)

    @property
    def outputs(self) -> Sequence[Output]:
        # From the steady state and with no assumptions, a forecast says nothing, so it is not written unasked.
        asked = self.settings.forecast != ForecastSettings() or bool(self.solver.model.history)
        forecasts = [
            replace(only_shown(output), written=output.written and asked)
            for output in forecast_outputs(self.settings)
        ]
        responses = response_outputs(bool(self.settings.experiments))
        paths = experiment_outputs(lambda fit, workers: fit.model, written=False)
        implied = EQUILIBRIUM_OUTPUTS if is_equilibrium(self.solver) else ()
        return (*responses, *paths, *SOLUTION_OUTPUTS, *implied, *forecasts, CALIBRATION_OUTPUT)

    @property
    def choices(self) -> Mapping[str, Sequence[str]]:
        return {
            "variable": self.solver.model.names("variable"),
            "policy": self.solver.model.names("variable"),
            "observable": self.solver.model.names("variable"),
            "shock": self.solver.shocks,
            "scenario": tuple(self.settings.forecast.scenarios),
        }

    def describe(self, summary: Mapping[str, Any]) -> Description:
        how = "It is solved at its calibrated values, and no data are used."
        return describe_equations(self, self.settings, self.solver.model, summary, how)

    def estimate(self, seed: int, workers: Workers) -> Iterator[Progress]:
        yield Progress(0.0, "Solving")
        fit, system = self.solve(seed), self.solver.system
        size = f"{counted(len(system.state_names), 'state')}, {len(system.forward_names)} forward-looking"
        yield Progress(1.0, f"Unique stable solution · {size}", lambda: fit)

    def solve(self, seed: int = 1) -> SolvedFit:
        solver = self.solver
        with within(self.settings.place):
            report = solver.report()
        summary = {
            "variables": len(solver.model.names("variable")),
            "states": list(solver.system.state_names),
            "forward_looking": list(solver.system.forward_names),
            "unstable_roots": report.schur.unstable,
            "skipped": [f"{text.origin}: {text.brief}" for text in solver.model.skipped],
            "warnings": report.notes,
        }
        return SolvedFit(
            solver, np.empty((1, 0)), [report.solution], POINT, self.settings, summary, seed, self.dataset
        )

    def adopt(self, fit: Fit) -> Fit | None:
        return None
