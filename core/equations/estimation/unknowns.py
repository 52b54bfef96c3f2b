"""Which of a model's parameters are estimated, and where they start."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np

from wold.core.equations.estimation.settings import EstimationSettings
from wold.core.equations.estimation.structure import Structure, why_not_simultaneous
from wold.core.equations.model_file import Estimated, ModelFile, corr_name, stderr_name
from wold.core.equations.parameters import computed, current_values
from wold.core.equations.source import Snippet
from wold.core.equations.system import System
from wold.core.errors import InputError
from wold.core.language.tree import Name

_GUESS = 0.3  # for a parameter that has no value


@dataclass(frozen=True)
class Demands:
    """What a method asks of a model."""

    estimates: bool = True
    classical: bool = False  # a simultaneous system, with every variance and correlation of its shocks free
    most: int = 500  # parameters


class Unknowns(NamedTuple):
    rows: dict[str, Estimated]
    values: dict[str, float]  # where they start, with the study's values for other parameters
    guessed: bool  # some starting value is Wold's own
    obstacle: str  # why the equations are not a simultaneous system, if they are not


def unknowns(
    model: ModelFile, settings: EstimationSettings, demands: Demands, substitutes: Collection[str]
) -> Unknowns:
    """`substitutes` is what a Structure takes as observed."""
    plain = plain_parameters(model, settings)
    probe = System(model, plain, settings.parameters)
    obstacle, rows = why_not_simultaneous(probe), dict[str, Estimated]()
    if demands.estimates:
        added = (
            _without_values(probe, plain, settings)
            if obstacle
            else _unlisted(Structure(probe, plain, substitutes), settings, demands)
        )
        names = [*model.estimated, *(name for name in added if name not in settings.calibrated)]
        rows = {name: model.estimated.get(name, Estimated()) for name in names}
    if len(rows) > demands.most:
        raise InputError(f"There are {len(rows):,} parameters to estimate; the limit is {demands.most:,}.")
    starts = starting_values(model, settings, rows)
    guesses = {name: 1.0 if name.startswith("stderr ") else _GUESS * (" " not in name) for name in rows}
    guessed = any(name not in starts for name in rows if not name.startswith("corr "))
    return Unknowns(rows, {**settings.parameters, **guesses, **starts}, guessed, obstacle)


def plain_parameters(model: ModelFile, settings: EstimationSettings) -> tuple[str, ...]:
    """Those that are not worked out from others."""
    follow = {
        name
        for name, value in model.assignments().items()
        if isinstance(value, Snippet) and any(isinstance(node, Name) for node in value.tree.walk())
    }
    follow = (follow - {*settings.parameters, *model.estimated}) | computed(model)
    return tuple(name for name in model.names("parameter") if name not in follow)


def _without_values(system: System, plain: Sequence[str], settings: EstimationSettings) -> list[str]:
    """What any model estimates unasked."""
    model, assigned = system.model, system.model.assignments()
    sized = any(stderr_name(name) in assigned for name in system.shocks)
    # An undeclared shock that is simply added has a size of 1 only for want of another.
    constants = system.residuals.graph.constants
    factored = {key.name for _, key, slope in system.terms if abs(constants.get(slope, 0)) != 1}
    sds = [
        stderr_name(name)
        for name in system.shocks
        if not (sized or model.estimated) or (model.symbols[name].proposed and name not in factored)
    ]
    names = [*(name for name in plain if name in system.residuals.used), *sds]
    return [name for name in names if name not in assigned and name not in settings.parameters]


def _unlisted(structure: Structure, settings: EstimationSettings, demands: Demands) -> list[str]:
    """What a simultaneous system estimates unasked: whatever has no value, or everything if nothing is listed."""
    model = structure.system.model
    valued = {*settings.parameters, *model.assignments()}
    behavioural, anywhere = structure.uses[structure.stochastic].sum(axis=0), structure.uses.sum(axis=0)
    names = [
        name
        for name, explains, appears in zip(structure.free, behavioural, anywhere, strict=True)
        if (appears and name not in valued) or (explains and not model.estimated)
    ]
    present = structure.present[:, structure.known :].sum(axis=0)
    shocks = [name for name, used in zip(structure.shocks, present, strict=True) if used]
    scaled = structure.loading_parameters
    for name in shocks:
        given = stderr_name(name) in valued
        by_factor = scaled.get(name, set()) & {*names, *model.estimated}
        if not (by_factor and (given or model.symbols[name].proposed)) and (
            demands.classical or not given or not model.estimated
        ):
            names.append(stderr_name(name))
    return names + [corr_name(a, b) for a, b in combinations(shocks, 2) if demands.classical]


def starting_values(
    model: ModelFile, settings: EstimationSettings, rows: dict[str, Estimated]
) -> dict[str, float]:
    """The study's value, or else the row's start, the text's value or the prior's mean."""
    valued = model.assignments()
    stand_ins = {name: _GUESS for name in rows if " " not in name and name not in valued}
    written, found = current_values(model, stand_ins | settings.parameters), {}
    for name, row in rows.items():
        own = written.get(name) if name in valued else None
        ends = [(row.low, row.high), (row.lower, row.upper)]
        middles = [(low + high) / 2 for low, high in ends if low is not None and high is not None]
        candidates = [settings.parameters.get(name), row.start, own, row.mean, *middles]
        # A standard deviation of zero is a stationary point of the likelihood, from which no search moves.
        usable = [v for v in candidates if v is not None and np.isfinite(v) and (v or "stderr " not in name)]
        if usable:
            found[name] = usable[0]
    return found
