"""`method = "wald"`: test the model against the data."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from wold.core.errors import InputError, listing
from wold.core.indirect.draws import Draws
from wold.core.indirect.linear.recovery import Recovery, obstacle
from wold.core.indirect.testing import WaldTest
from wold.core.indirect.verdict import Verdict
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers
from wold.core.study.methods.indirect.common import IndirectFit, IndirectPlan, Request, Sample, sample_choices
from wold.core.study.outputs.wald import ERROR_OUTPUTS, WALD_OUTPUTS
from wold.core.study.plan import Progress

_FEWEST_FOR_5_PER_CENT = 19


def wald_plan(request: Request) -> IndirectPlan:
    settings, sample = request.settings, Sample.of(request)
    subject = request.subject(sample.observed)
    variant = request.variant(settings.auxiliary, sample.observed)
    notes, usable = [*sample.notes], sample.resampled(settings.leave_out)
    if reason := settings.errors is None and obstacle(subject):
        notes.append(f"The errors cannot be recovered, as {reason}; so every parameter is tested as given.")
    given = bool(reason) or settings.errors == "given"
    if given and settings.leave_out:
        raise InputError("With the errors as given, no dates are resampled.", "leave_out")
    if not given and 0 < settings.calibration < _FEWEST_FOR_5_PER_CENT:
        raise InputError("A test at 5% needs at least 19 samples; 0 switches calibration off.", "calibration")
    wanted = 0 if given else settings.calibration

    def estimate(seed: int, workers: Workers) -> Iterator[Progress]:
        solved = request.solved(subject)
        source = solved.process if given else request.recovery(solved, usable)
        draws = Draws(seed, "wald", sample.values.shape[1], settings.simulations or 1000, settings.tails)
        test, pseudo = WaldTest(source, variant, draws), np.empty(wanted)
        outcome = test.of(data := sample.data(solved), workers)
        cautions = _levels(source, data) if isinstance(source, Recovery) else ()

        def verdict(count: int) -> Verdict:
            recovery = source if isinstance(source, Recovery) else None
            names = variant.auxiliary.names
            return Verdict(outcome, names, recovery, pseudo[:count], wanted, sample.first, cautions)

        def fit(count: int) -> IndirectFit:
            found = verdict(count)
            return IndirectFit.of(solved, request, seed, found.summary | sample.summary, found)

        if outcome.recovered and wanted:
            for count, statistic in enumerate(test.pseudo_statistics(outcome.recovered, wanted, workers)):
                yield Progress(count / wanted, f"Calibrating · {count:,} of {wanted:,}", partial(fit, count))
                pseudo[count] = statistic
            if (failed := int(np.isnan(pseudo).sum())) > wanted / 2:
                raise InputError(
                    f"The test fails on {failed} of {wanted} samples from the fitted model, so it cannot be "
                    'calibrated. Try another way to find the errors, such as "given".',
                    "errors",
                )
        yield Progress(1.0, verdict(wanted).headline, partial(fit, wanted))

    outputs = (*WALD_OUTPUTS, *(() if given else ERROR_OUTPUTS))
    return IndirectPlan(request, subject, variant, estimate, outputs, notes, sample_choices(request, sample))


def _levels(recovery: Recovery, data: Array) -> tuple[str, ...]:
    """No feature shows the series' levels, yet they pass into errors that are fitted without a constant."""
    process = recovery.solved.process
    gaps = data - process.level[:, None] - np.outer(process.slope, np.arange(1, data.shape[1] + 1))
    far = np.array(process.observed)[np.abs(gaps.mean(axis=1)) > gaps.std(axis=1)]
    if recovery.detrend != "none" or not far.size:
        return ()
    return (
        f"On average, {listing(far)} {'lies' if far.size == 1 else 'lie'} far from the steady state, which counts "
        'against the model. To test its dynamics alone, set detrend = "constant".',
    )
