"""`method = "indirect"`: estimate the model by matching an auxiliary model."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from wold.core.equations.estimation.constraints import constrained_region, with_bounds
from wold.core.equations.estimation.priors import prior_of
from wold.core.equations.estimation.quantities import Quantities
from wold.core.equations.estimation.unknowns import starting_values
from wold.core.errors import InputError, listing, within
from wold.core.indirect.estimate import Estimate, Unknowns
from wold.core.indirect.estimator import IndirectEstimator
from wold.core.indirect.linear.recovery import Recovery
from wold.core.indirect.linear.subject import Subject
from wold.core.indirect.matching import check_count
from wold.core.indirect.testing import Variant
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers
from wold.core.study.methods.indirect.common import IndirectPlan, Request
from wold.core.study.methods.indirect.sample import Sample
from wold.core.study.methods.indirect.steps import calibration_samples, search_steps
from wold.core.study.outputs.matching import ESTIMATE_OUTPUTS, MATCHING_OUTPUTS
from wold.core.study.plan import Fit, Progress

_CALIBRATION = 99  # of an estimate whose errors are recovered, as the usual formulas take them for known


def indirect_plan(request: Request) -> IndirectPlan:
    settings, sample = request.settings, Sample.of(request)
    request = request.described(sample.observed, len(request.model.estimated))
    with within(settings.place):
        starts = starting_values(request.model, settings, request.model.estimated)
    subject, recovers = (
        estimated_subject(request, sample.observed, starts),
        settings.errors in ("exact", "liml"),
    )
    estimator = indirect_estimator(request, subject, sample.periods, 1000)
    if recovers:
        usable = sample.resampled(settings.leave_out)

        def recovery(point: Array) -> Recovery | None:
            return request.recovery(solved, usable) if (solved := subject.attempt(point)) else None

        estimator = replace(estimator, model=recovery)
    calibration = calibration_samples(settings.calibration, _CALIBRATION * recovers)

    def estimate(seed: int, workers: Workers) -> Iterator[Progress]:
        def fit(summary: Mapping[str, Any], found: Estimate) -> Fit:
            return request.fit_of(subject.solve(found.point), seed, sample.summary)(summary, found)

        yield Progress(0.0, "Starting")
        with within(settings.place):
            start = subject.solve(estimator.unknowns.start)
        data = sample.data(start)
        if recovers:
            request.recovery(start, usable).recover(data)  # for the reason, if it fails
        yield from search_steps(
            estimator.seeded(seed).estimate(data, settings.starts, calibration, workers), fit
        )

    notes, outputs = [*sample.notes], (*ESTIMATE_OUTPUTS, *MATCHING_OUTPUTS)
    if refitted := [name for name in request.model.estimated if name not in subject.solver.free]:
        notes.append(f"Refitted from the errors at each step, not searched for: {listing(refitted)}.")
    return IndirectPlan(
        request, subject, estimator.variant, estimate, outputs, notes, sample.choices(request)
    )


def estimated_subject(request: Request, observed: Sequence[str], starts: Mapping[str, float]) -> Subject:
    """With the parameters free that are to be searched for."""
    settings, names = request.settings, list(request.model.estimated)
    if not names:
        raise InputError(
            "No parameter is marked as estimated. Mark some, or list them in estimated_params.", "method"
        )
    subject = request.subject(observed, names, **starts)
    if missing := [name for name, value in zip(names, subject.solver.values, strict=True) if np.isnan(value)]:
        raise InputError(f"Give {listing(missing)} a value to start from.", "estimated")
    if settings.errors in ("exact", "liml"):
        return request.subject(observed, _structural(subject), **starts)
    return subject


def indirect_estimator(
    request: Request, subject: Subject, periods: int, simulations: int
) -> IndirectEstimator:
    with within("auxiliary"):
        auxiliary, matching = request.bind(subject.observed), request.settings.matching
    check_count(len(auxiliary.rows), subject.solver.free, "auxiliary")
    return IndirectEstimator(
        lambda point: solved.process if (solved := subject.attempt(point)) else None,
        subject.observed,
        _unknowns(request, subject),
        Variant(auxiliary),
        request.draws(periods, simulations, len(auxiliary.rows)),
        # Scores shrink with the shocks, so under fixed weights they would drag the shocks' sizes down.
        "optimal" if matching == "parameters" else "wald",
        matching == "scores",
    )


def _unknowns(request: Request, subject: Subject) -> Unknowns:
    """They keep to their bounds and constraints, and to the support of any prior."""
    settings, solver = request.settings, subject.solver
    rows = with_bounds({name: solver.model.estimated[name] for name in solver.free}, settings.constraints)
    quantities = Quantities(solver, settings.derived)
    with within("estimated"):
        lower, upper = np.array([prior_of(*item)[:2] for item in rows.items()]).T.copy()
    region = replace(constrained_region(settings.constraints, quantities, rows)[1], lower=lower, upper=upper)
    return Unknowns.of(solver.free, solver.values, region, quantities)


def _structural(subject: Subject) -> list[str]:
    """The estimated parameters that appear outside the error processes."""
    system = subject.solver.system
    graph, rows = system.residuals.graph, {each.row for each in subject.processes}
    others = [value for row, (_, value) in enumerate(system.residuals.dynamic) if row not in rows]
    reached = set(graph.reach(others))
    if not (names := [name for name in subject.solver.free if graph.leaf(name, varies=False) in reached]):
        raise InputError('Only the error processes are estimated, so set errors = "given".', "errors")
    return names
