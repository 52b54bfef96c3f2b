"""`method = "wald"`: test a model of equations against the data."""

from collections.abc import Iterator

from wold.core.errors import InputError, within
from wold.core.indirect.linear.recovery import obstacle
from wold.core.indirect.testing import Variant, WaldTest
from wold.core.numerics.parallel import Workers
from wold.core.study.methods.indirect.common import IndirectPlan, Request
from wold.core.study.methods.indirect.sample import Sample
from wold.core.study.methods.indirect.steps import TEST_SIMULATIONS, calibration_samples, wald_steps
from wold.core.study.outputs.wald import ERROR_OUTPUTS, WALD_OUTPUTS
from wold.core.study.plan import Progress


def wald_plan(request: Request) -> IndirectPlan:
    settings, sample = request.settings, Sample.of(request)
    request, subject = request.described(sample.observed), request.subject(sample.observed)
    with within("auxiliary"):
        variant = Variant(request.bind(sample.observed), settings.trim, settings.trim_ends)
    notes, usable = [*sample.notes], sample.resampled(settings.leave_out)
    if reason := settings.errors is None and obstacle(subject):
        notes.append(f"The errors cannot be recovered, as {reason}; so every parameter is tested as given.")
    given = bool(reason) or settings.errors == "given"
    if given and settings.leave_out:
        raise InputError("With the errors as given, no dates are resampled.", "leave_out")
    calibration = 0 if given else calibration_samples(settings.calibration, 199)
    draws = request.draws(sample.periods, TEST_SIMULATIONS, len(variant.auxiliary.rows))

    def estimate(seed: int, workers: Workers) -> Iterator[Progress]:
        solved = request.solved(subject)
        model = solved.process if given else request.recovery(solved, usable)
        test, fit_of = (
            WaldTest(model, variant, draws.seeded(seed)),
            request.fit_of(solved, seed, sample.summary),
        )
        yield from wald_steps(test, sample.data(solved), sample.first, calibration, fit_of, workers)

    outputs = (*WALD_OUTPUTS, *(() if given else ERROR_OUTPUTS))
    return IndirectPlan(request, subject, variant, estimate, outputs, notes, sample.choices(request))
