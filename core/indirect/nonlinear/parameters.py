"""The values of a nonlinear model's parameters, and which of them are estimated."""

import math
from collections.abc import Collection, Mapping, Sequence
from functools import reduce

import numpy as np

from wold.core.equations.calibration import Calibration
from wold.core.equations.estimation.constraints import constrained_region
from wold.core.equations.estimation.quantities import Quantities, Unsolved
from wold.core.equations.model_file import Estimated, ModelFile, Step, corr_name, stderr_name
from wold.core.equations.parameters import current_values, missing_values
from wold.core.equations.source import Snippet
from wold.core.errors import InputError, listing
from wold.core.indirect.estimate import Unknowns
from wold.core.indirect.nonlinear.settings import NonlinearSettings
from wold.core.language import tape as op
from wold.core.language.graph import Graph
from wold.core.language.tree import Name

MAX_PARAMETERS = 200
_GUESS = 0.3  # for a parameter that has no value


class Parameters:
    """`inputs` are those that can be set, as the rest follow from them; `values` has them all."""

    def __init__(self, model: ModelFile, settings: NonlinearSettings) -> None:
        self.model, self._settings = model, settings
        written = {step.names[0]: step.value for step in model.steps if step.kind == "value"}
        starts = {name: row.start for name, row in model.estimated.items() if row.start is not None}
        chosen = missing_values(model) | starts | settings.parameters
        builtin = {"pi": math.pi, "dt": 1 / settings.steps_a_period}
        self.builtin = {name: value for name, value in builtin.items() if name not in {*written, *chosen}}
        self.unvalued = [
            name for name in model.names("parameter") if name not in {*written, *chosen, *self.builtin}
        ]
        shocks = model.names("shock")
        fixed = {stderr_name(name): 1.0 for name in shocks if stderr_name(name) not in model.assignments()}
        fixed |= dict.fromkeys(self.unvalued, _GUESS) | self.builtin | chosen
        correlations = [name for name in model.estimated if name.startswith("corr ")]
        self.values = current_values(model, fixed)
        self.values |= {name: 0.0 for name in correlations if name not in self.values}
        # An expression in other parameters follows them, unless the study gives it a value or estimates it.
        follows = {
            _name_of(step)
            for step in model.steps
            if isinstance(step.value, Snippet)
            and step.kind not in ("initial", "steady", "reset")
            and any(isinstance(node, Name) for node in step.value.tree.walk())
        } - {*chosen, *model.estimated}
        self.inputs = tuple(name for name in self.values if name not in {*follows, *self.builtin})

    def calibration(self, graph: Graph) -> Calibration:
        """With each of the inputs as a leaf, whose key is its name."""
        given = {name: graph.constant(value) for name, value in self.builtin.items()}
        return Calibration(self.model, graph, given | {name: graph.leaf(name) for name in self.inputs})

    def choose(self, used: Sequence[str], scales: Collection[str]) -> tuple[str, ...]:
        """Those listed and those without a value; if none is listed, all, with the s.d. of the shocks in `scales`."""
        model, left_out = self.model, self._settings.calibrated
        for name in model.estimated:
            if name not in self.inputs:
                raise InputError(f"{name} needs a starting value.", "estimated")
        if model.estimated:
            wanted = {*model.estimated, *(name for name in self.unvalued if name in used)}
        else:
            unit = {stderr_name(name) for name in model.names("shock") if name not in scales}
            wanted = {name for name in used if name not in unit or self.values[name] != 1}
        names = tuple(name for name in self.inputs if name in wanted and name not in left_out)
        if not 0 < len(names) <= MAX_PARAMETERS:
            many = f"There are {len(names):,} parameters to estimate; the limit is {MAX_PARAMETERS}."
            raise InputError(
                many if names else "The model has no parameter to estimate.", self._settings.place
            )
        return names

    def unknowns(self, names: tuple[str, ...]) -> Unknowns:
        settings, rows = self._settings, {name: self.model.estimated.get(name, Estimated()) for name in names}
        fixed = {name: self.values[name] for name in self.inputs} | self.builtin
        quantities = Quantities(Unsolved(self.model, names, fixed), settings.derived)
        region = constrained_region(settings.constraints, quantities, rows)[1]
        return Unknowns.of(names, np.array([self.values[name] for name in names]), region, quantities)

    def require_values(self, used: Sequence[str], free: Collection[str]) -> None:
        if missing := [name for name in self.unvalued if name in used and name not in free]:
            raise InputError(
                f"Give a value to {listing(missing, most=6)}, as in {missing[0]} = 0.5;", self._settings.place
            )


def shock_values(calibration: Calibration, draws: Mapping[str, int]) -> dict[str, int]:
    """Each shock from independent standard normal draws, by the Cholesky factor of their correlations."""
    graph, names = calibration.graph, tuple(draws)
    correlations, values = calibration.correlations(names), {}
    factor: dict[str, dict[str, int]] = {}
    for name in names:
        row = factor[name] = {}
        for other in factor:
            rest = graph.one if other == name else correlations.get((other, name), graph.zero)
            for earlier in list(row):
                rest = graph.subtract(
                    rest, graph.multiply(row[earlier], factor[other].get(earlier, graph.zero))
                )
            if other == name:
                row[name] = graph.apply(op.SQRT, rest)
            elif rest != graph.zero:
                row[other] = graph.divide(rest, factor[other][other])
        total = reduce(graph.add, (graph.multiply(weight, draws[other]) for other, weight in row.items()))
        values[name] = graph.multiply(calibration.stderr(name), total)
    return values


def _name_of(step: Step) -> str:
    if step.kind == "value":
        return step.names[0]
    return corr_name(*step.names) if len(step.names) == 2 else stderr_name(step.names[0])
