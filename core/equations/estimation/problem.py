"""A model, its data and its unknowns, checked and ready for any method."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from wold.core.data.series import Dataset
from wold.core.equations.calibration import needed
from wold.core.equations.estimation.backward import BackwardSolver
from wold.core.equations.estimation.constraints import constrained_region, with_bounds
from wold.core.equations.estimation.form import Form
from wold.core.equations.estimation.observations import (
    case_notes,
    exogenous_notes,
    observed_series,
    with_exogenous,
)
from wold.core.equations.estimation.options import why_filtered
from wold.core.equations.estimation.priors import Prior, prior_of
from wold.core.equations.estimation.quantities import Quantities
from wold.core.equations.estimation.regressions import Regressions
from wold.core.equations.estimation.settings import EstimationSettings
from wold.core.equations.estimation.simultaneous import Simultaneous
from wold.core.equations.estimation.state_space import StateSpace
from wold.core.equations.estimation.structure import Structure
from wold.core.equations.estimation.system_data import NotConditional, system_data
from wold.core.equations.estimation.unknowns import Demands, unknowns
from wold.core.equations.model_file import Estimated, ModelFile
from wold.core.equations.parameters import computed
from wold.core.equations.solver import Solver
from wold.core.errors import InputError, listing, within
from wold.core.inference.region import Region, sizes
from wold.core.numerics.arrays import Array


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

    def log_likelihood(self, points: Array) -> Array:
        self.form.add_log_likelihood(np.ascontiguousarray(points), totals := np.zeros(len(points)))
        return totals

    def quantities(self) -> Quantities:
        return Quantities(self.solver, self.settings.derived, not self.simultaneous)

    @cached_property
    def regressions(self) -> Regressions:
        assert isinstance(self.form, Simultaneous)
        return Regressions(self.form.structure, self.form.data)

    @cached_property
    def priors(self) -> tuple[Prior, ...]:
        with within("estimated"):
            return tuple(map(prior_of, self.names, self.rows, strict=True))

    @cached_property
    def constraints(self) -> tuple[tuple[str, ...], Region]:
        """The text of each constraint that is not a mere bound, and the region."""
        return constrained_region(
            self.settings.constraints, self.quantities(), dict(zip(self.names, self.rows, strict=True))
        )

    @property
    def region(self) -> Region:
        return self.constraints[1]

    def started(self) -> Problem:
        """Ready to be estimated. The filter's start takes a solution, which is too slow for a mere check."""
        if not isinstance(self.form, StateSpace):
            return self
        with self.placed():
            return replace(self, form=self.form.started(self.starts()[0]))

    @contextmanager
    def placed(self) -> Iterator[None]:
        """A mistake that names no setting is one of the model's text."""
        try:
            yield
        except InputError as error:
            if not error.place:
                with within(self.settings.place):
                    raise
            raise

    def starts(self) -> list[Array]:
        """The starting values, and for a simultaneous system its least-squares estimates, within the region."""
        given, region, fitted = self.solver.values, self.region, []
        if not self.names:
            return [given]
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
    if asked := written.other_likelihood:
        with within(settings.place):
            raise asked.error(
                f"Wold does not have {asked.brief}, and its estimates would differ. Remove it to go on."
            )
    model = with_exogenous(written, dataset)
    observed = observed_series(settings, model, dataset)
    notes = exogenous_notes(written, model, dataset) + case_notes(model, observed, dataset)
    # Where the Kalman filter can serve, it gives autoregressive errors their exact likelihood.
    substitutes = observed if demands.classical or model.names("exogenous") else ()
    with within(settings.place):
        rows, fixed, guessed, obstacle = unknowns(model, settings, demands, substitutes)
    rows = with_bounds(rows, settings.constraints)
    obstacle = obstacle or why_filtered(settings, model, demands.classical)
    try:
        if obstacle:
            raise NotConditional(obstacle)
        with within(settings.place):
            solver: Solver = BackwardSolver(model, list(rows), fixed)
            structure = Structure(solver.system, solver.free, substitutes)
        data = system_data(structure, settings, observed, dataset, borrows=bool(substitutes))
        form: Form = Simultaneous(structure, data, observed)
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
    if unlisted := [name for name in rows if name not in model.estimated]:
        lead = "Also estimated" if model.estimated else "With none marked, these parameters are estimated"
        notes.append(f"{lead}: {listing(unlisted, most=6)}.")
    if moved := _followers(solver):
        notes.append(
            f"The text defines {listing(moved, most=6)} from estimated parameters, which Wold follows "
            "and Dynare would not."
        )
    problem = Problem(settings, solver, form, tuple(rows.values()), guessed, (*notes, *form.notes))
    problem.constraints  # noqa: B018  # mistakes in them are found now
    return problem


def _followers(solver: Solver) -> list[str]:
    """The equations' parameters that plain assignments make of estimated ones."""
    residuals, apart = solver.system.residuals, {*solver.free, *computed(solver.model)}
    free = {residuals.graph.leaf(name, varies=False) for name in solver.free}
    return [
        name
        for name in solver.parameters
        if name in residuals.used
        and name not in apart
        and free.intersection(residuals.graph.reach([needed(residuals.calibration.values[name])]))
    ]
