"""A model, its data and its unknowns, checked and ready for any method."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from wold.core.data.series import Dataset
from wold.core.equations.estimation.backward import BackwardSolver
from wold.core.equations.estimation.constraints import constrained_region, with_bounds
from wold.core.equations.estimation.form import Form
from wold.core.equations.estimation.observations import has_written_variance, observed_series, with_exogenous
from wold.core.equations.estimation.priors import Prior, prior_of
from wold.core.equations.estimation.quantities import Quantities
from wold.core.equations.estimation.regressions import Regressions
from wold.core.equations.estimation.settings import EstimationSettings
from wold.core.equations.estimation.simultaneous import Simultaneous
from wold.core.equations.estimation.state_space import StateSpace
from wold.core.equations.estimation.structure import Structure, why_not_simultaneous
from wold.core.equations.estimation.system_data import NotConditional, system_data
from wold.core.equations.model_file import Estimated, ModelFile, corr_name, stderr_name
from wold.core.equations.parameters import computed, current_values
from wold.core.equations.solver import Solver
from wold.core.equations.source import Snippet
from wold.core.equations.system import System
from wold.core.errors import InputError, listing, within
from wold.core.inference.region import Region, sizes
from wold.core.language.tree import Name
from wold.core.numerics.arrays import Array

MAX_PARAMETERS = 500
_GUESS = 0.3  # for a parameter that has no value


@dataclass(frozen=True)
class Demands:
    """What a method asks of a model."""

    estimates: bool = True
    classical: bool = False  # a simultaneous system, with every variance and correlation of its shocks free


@dataclass(frozen=True, eq=False)
class Problem:
    settings: EstimationSettings
    solver: Solver  # its `free` are the unknowns, and its `values` where they start
    form: Form
    rows: tuple[Estimated, ...]
    guessed: bool  # some starting value is Wold's own
    notes: tuple[str, ...]

    @property
    def names(self) -> tuple[str, ...]:
        return self.solver.free

    @property
    def simultaneous(self) -> bool:
        return isinstance(self.form, Simultaneous)

    @property
    def dates(self) -> int:
        return self.form.history.periods - self.form.presample

    @property
    def lead_in(self) -> int:
        """The dates at the start of a sample that the likelihood leaves out."""
        return self.form.structure.longest_lag if isinstance(self.form, Simultaneous) else self.form.presample

    def quantities(self) -> Quantities:
        return Quantities(self.solver, self.settings.derived, not self.simultaneous)

    @cached_property
    def regressions(self) -> Regressions:
        assert isinstance(self.form, Simultaneous)
        return Regressions(self.form.structure, self.form.data)

    @cached_property
    def priors(self) -> tuple[Prior, ...]:
        with within("estimated"):
            return tuple(map(prior_of, self.names, self.rows))

    @cached_property
    def constraints(self) -> tuple[tuple[str, ...], Region]:
        """The text of each constraint that is not a mere bound, and the region."""
        return constrained_region(
            self.settings.constraints, self.quantities(), dict(zip(self.names, self.rows, strict=True))
        )

    @property
    def region(self) -> Region:
        return self.constraints[1]

    def starts(self, region: Region) -> list[Array]:
        """The starting values, and for a simultaneous system its least-squares estimates, within the region."""
        given, fitted = self.solver.values, []
        for instrumented in (True, False) if self.simultaneous else ():
            with suppress(InputError):
                point = self.regressions.least_squares(given, instrumented).free
                inside = region.nearest(point, 0.1 * sizes(point), 0.1)
                fitted.append(self.regressions.with_shocks(point if inside is None else inside))
        points = [*fitted, *([] if fitted and self.guessed else [given])]
        found = [region.nearest(point, 0.1 * sizes(point), 0.1) for point in points]
        if all(point is None for point in found):
            raise InputError(
                "No values were found that satisfy the bounds and constraints together. If there are some, start "
                "from them.",
                "constraints",
            )
        return [point for point in found if point is not None]


def pose(settings: EstimationSettings, written: ModelFile, dataset: Dataset, demands: Demands) -> Problem:
    model = with_exogenous(written, dataset)
    observed = observed_series(settings, model, dataset)
    notes = [
        f"{name} has a series and no variance, so it is taken as exogenous."
        for name in model.names("exogenous")
        if written.role(name) == "shock"
    ]
    with within(settings.place):
        plain = _plain_parameters(model, settings)
        probe = System(model, plain, settings.parameters)
        obstacle = why_not_simultaneous(probe)
        rows = dict(model.estimated) if demands.estimates else {}
        if demands.estimates and not obstacle:
            added = _unlisted(Structure(probe, plain), settings, demands)
            rows |= {
                name: Estimated() for name in added if name not in rows and name not in settings.calibrated
            }
        if len(rows) > MAX_PARAMETERS:
            raise InputError(
                f"There are {len(rows):,} parameters to estimate; the limit is {MAX_PARAMETERS}."
            )
        starts = _starting_values(model, settings, rows)
        guesses = {name: 1.0 if name.startswith("stderr ") else _GUESS * (" " not in name) for name in rows}
        fixed = {**settings.parameters, **guesses, **starts}
    rows = with_bounds(rows, settings.constraints)
    if not obstacle and (settings.initial or settings.presample or model.trends) and not demands.classical:
        obstacle = "the filter's start, a presample or a trend is set"
    try:
        if obstacle:
            raise NotConditional(obstacle)
        with within(settings.place):
            solver: Solver = BackwardSolver(model, list(rows), fixed)
            structure = Structure(solver.system, solver.free)
        form: Form = Simultaneous(structure, system_data(structure, settings, observed, dataset), observed)
    except NotConditional as error:
        if demands.classical or model.names("exogenous"):
            subject = (
                f"The method '{settings.method}'" if demands.classical else "A model with exogenous series"
            )
            raise InputError(
                f"{subject} needs linear, backward-looking equations with data on all that is lagged. "
                f"Here {error.message}.",
                "method",
            ) from None
        with within(settings.place):
            solver = Solver(model, list(rows), fixed)
        form = StateSpace(solver, settings, observed)
    guessed = any(name not in starts for name in rows if not name.startswith("corr "))
    if unlisted := [name for name in rows if name not in model.estimated]:
        lead = "Also estimated" if model.estimated else "With none marked, these parameters are estimated"
        notes.append(f"{lead}: {listing(unlisted, most=6)}.")
    problem = Problem(settings, solver, form, tuple(rows.values()), guessed, (*notes, *form.notes))
    problem.constraints  # noqa: B018  # mistakes in them are found now
    return problem


def _plain_parameters(model: ModelFile, settings: EstimationSettings) -> tuple[str, ...]:
    """Those that are not worked out from others."""
    last = {step.names[0]: step.value for step in model.steps if step.kind == "value"}
    follow = {
        name
        for name, value in last.items()
        if isinstance(value, Snippet) and any(isinstance(node, Name) for node in value.tree.walk())
    }
    follow = (follow - {*settings.parameters, *model.estimated}) | computed(model)
    return tuple(name for name in model.names("parameter") if name not in follow)


def _unlisted(structure: Structure, settings: EstimationSettings, demands: Demands) -> list[str]:
    """What a simultaneous system estimates unasked: whatever has no value, or everything if nothing is listed."""
    model = structure.system.model
    valued = {*settings.parameters, *(step.names[0] for step in model.steps if step.kind == "value")}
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
        given = has_written_variance(model, name) or stderr_name(name) in settings.parameters
        by_factor = scaled.get(name, set()) & {*names, *model.estimated}
        if not (by_factor and (given or model.symbols[name].proposed)) and (
            demands.classical or not given or not model.estimated
        ):
            names.append(stderr_name(name))
    return names + [corr_name(a, b) for a, b in combinations(shocks, 2) if demands.classical]


def _starting_values(
    model: ModelFile, settings: EstimationSettings, rows: dict[str, Estimated]
) -> dict[str, float]:
    """The study's value, or else the row's start, the text's value or the prior's mean."""
    valued = {step.names[0] for step in model.steps if step.kind == "value"}
    stand_ins = {name: _GUESS for name in rows if " " not in name and name not in valued}
    written, found = current_values(model, stand_ins | settings.parameters), {}
    for name, row in rows.items():
        own = None if name in stand_ins else written.get(name)
        if name.startswith("stderr ") and not has_written_variance(model, name.removeprefix("stderr ")):
            own = None
        ends = [(row.low, row.high), (row.lower, row.upper)]
        middles = [(low + high) / 2 for low, high in ends if low is not None and high is not None]
        candidates = [settings.parameters.get(name), row.start, own, row.mean, *middles]
        # A standard deviation of zero is a stationary point of the likelihood, from which no search moves.
        usable = [v for v in candidates if v is not None and np.isfinite(v) and (v or "stderr " not in name)]
        if usable:
            found[name] = usable[0]
    return found
