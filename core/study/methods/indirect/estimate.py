"""`method = "indirect"`: estimate the model by matching an auxiliary model."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from wold.core.equations.estimation.constraints import constrained_region, with_bounds
from wold.core.equations.estimation.priors import prior_of
from wold.core.equations.estimation.quantities import Quantities
from wold.core.equations.estimation.unknowns import starting_values
from wold.core.errors import InputError, listing, within
from wold.core.indirect.estimate import Estimate, Unknowns
from wold.core.indirect.estimator import IndirectEstimator
from wold.core.indirect.linear.error_processes import error_processes
from wold.core.indirect.linear.subject import Subject
from wold.core.indirect.matching import check_count, match
from wold.core.indirect.wald import Spread
from wold.core.inference.region import sizes
from wold.core.numerics.parallel import Workers
from wold.core.study.methods.indirect.common import IndirectFit, IndirectPlan, Request, Sample, sample_choices
from wold.core.study.outputs.matching import ESTIMATE_OUTPUTS, MATCHING_OUTPUTS
from wold.core.study.plan import Progress

_AS_KNOWN = (
    "The standard errors are rough, as they take the recovered errors as known; and there is no J test."
)


def indirect_plan(request: Request) -> IndirectPlan:
    sample = Sample.of(request)
    with within(request.settings.place):
        starts = starting_values(request.model, request.settings, request.model.estimated)
    estimator = indirect_estimator(request, sample.observed, starts, 1000)
    subject, unknowns = estimator.subject, estimator.unknowns
    if estimator.recovery:
        usable = sample.resampled(request.settings.leave_out)
        estimator = replace(estimator, recovery=partial(request.recovery, usable=usable))

    def estimate(seed: int, workers: Workers) -> Iterator[Progress]:
        def fit(found: Estimate) -> IndirectFit:
            found = replace(found, cautions=(*found.cautions, *[_AS_KNOWN] * bool(estimator.recovery)))
            return IndirectFit.of(
                subject.solve(found.point), request, seed, found.summary | sample.summary, found
            )

        yield Progress(0.0, "Starting")
        with within(request.settings.place):
            start = subject.solve(unknowns.start)
        if estimator.recovery:
            estimator.recovery(start).recover(sample.data(start))  # for the reason, if it fails
        matching = estimator.matching(sample.data(start), seed, "indirect", workers)
        steps = match(matching, seed, workers, request.settings.starts)
        try:
            while True:
                step = next(steps)
                yield Progress(step.done, step.text, partial(fit, step.estimate))
        except StopIteration as end:
            found = end.value
        invalid = ("j_statistic", "p_value") if estimator.recovery else ()
        statistics = {key: value for key, value in found.statistics.items() if key not in invalid}
        wald = Spread.of(found.samples.T, matching.features).wald(matching.observed[:, None])
        found = replace(found, statistics={**statistics, "wald": float(wald[0])})
        if found.rank and any(len(group) > 1 for group in found.rank.groups):
            found = replace(found, cautions=(_advice(request), *found.cautions))
        yield Progress(1.0, _status(found, len(matching.features)), partial(fit, found))

    refitted = [name for name in request.model.estimated if name not in unknowns.names]
    notes = [f"Refitted from the errors at each step, not searched for: {listing(refitted)}."] * bool(
        refitted
    )
    outputs = (*ESTIMATE_OUTPUTS, *MATCHING_OUTPUTS)
    return IndirectPlan(
        request,
        subject,
        estimator.variant,
        estimate,
        outputs,
        [*sample.notes, *notes],
        sample_choices(request, sample),
    )


def _status(found: Estimate, features: int) -> str:
    if found.unidentified:
        return f"{features} features do not identify {listing(found.unidentified, most=4)}"
    if not found.converged:
        return "The search stopped short of an optimum"
    test = f" · J test p = {found.statistics['p_value']:.3f}" if "p_value" in found.statistics else ""
    return f"Matched {features} features{test}"


def _advice(request: Request) -> str:
    unused = getattr(request.settings.auxiliary, "covariances", None) is False
    more = "the residual covariances too (covariances = true)" if unused else "more features"
    return f"The features do not identify every parameter: match {more}, or estimate fewer."


def indirect_estimator(
    request: Request, observed: Sequence[str], starts: dict[str, float], simulations: int
) -> IndirectEstimator:
    settings, names = request.settings, list(request.model.estimated)
    if not names:
        raise InputError(
            "No parameter is marked as estimated. Mark some, or list them in estimated_params.", "method"
        )
    subject = request.subject(observed, names, **starts)
    if missing := [name for name, value in zip(names, subject.solver.values, strict=True) if np.isnan(value)]:
        raise InputError(f"Give {listing(missing)} a value to start from.", "estimated")
    if recovers := settings.errors in ("exact", "liml"):
        subject = request.subject(observed, _structural(subject), **starts)
    variant = replace(request.variant(settings.auxiliary, observed), trim=0.0)
    check_count(len(variant.auxiliary.rows), subject.solver.free, "auxiliary")
    recovery = request.recovery if recovers else None
    count = settings.simulations or simulations
    unknowns = _unknowns(request, subject)
    return IndirectEstimator(subject, unknowns, variant, settings.matching, count, settings.tails, recovery)


def _unknowns(request: Request, subject: Subject) -> Unknowns:
    """They keep to their bounds and constraints, and to the support of any prior."""
    settings, solver = request.settings, subject.solver
    rows = with_bounds({name: solver.model.estimated[name] for name in solver.free}, settings.constraints)
    quantities = Quantities(solver, settings.derived, True)
    with within("estimated"):
        lower, upper = np.array([prior_of(*item)[:2] for item in rows.items()]).T.copy()
    region = replace(constrained_region(settings.constraints, quantities, rows)[1], lower=lower, upper=upper)
    if (start := region.nearest(solver.values, 0.1 * sizes(solver.values), 0.1)) is None:
        raise InputError(
            "No values were found that satisfy the bounds and constraints together.", "constraints"
        )
    derive = quantities.evaluator([quantities.named[name] for name in settings.derived])
    return Unknowns(solver.free, start, region, tuple(settings.derived), lambda point: derive(point[None])[0])


def _structural(subject: Subject) -> list[str]:
    """The estimated parameters that appear outside the error processes."""
    system = subject.solver.system
    graph, rows = system.residuals.graph, {each.row for each in error_processes(system)}
    others = [value for row, (_, value) in enumerate(system.residuals.dynamic) if row not in rows]
    reached = set(graph.reach(others))
    if not (names := [name for name in subject.solver.free if graph.leaf(name, varies=False) in reached]):
        raise InputError('Only the error processes are estimated, so set errors = "given".', "errors")
    return names
