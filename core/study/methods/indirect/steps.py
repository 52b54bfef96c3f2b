"""The progress of a Wald test and of an estimate, on any kind of model."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np

from wold.core.data.periods import Period
from wold.core.errors import InputError
from wold.core.indirect.estimate import Estimate, Estimation
from wold.core.indirect.linear.recovery import Recovery
from wold.core.indirect.testing import Outcome, WaldTest
from wold.core.indirect.verdict import Verdict
from wold.core.indirect.wald import check_calibrated
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers
from wold.core.study.plan import Fit, Progress

FitOf = Callable[[Mapping[str, Any], Any], Fit]
"""From the summary and the finding."""

TEST_SIMULATIONS = 1000
_FEWEST_FOR_5_PER_CENT = 19


def calibration_samples(asked: int | None, usual: int) -> int:
    if asked and asked < _FEWEST_FOR_5_PER_CENT:
        raise InputError("A test at 5% needs at least 19 samples; 0 switches calibration off.", "calibration")
    return usual if asked is None else asked


def simulations_for(asked: int | None, usual: int, features: int) -> int:
    """Unless asked, enough to estimate the covariance of the features."""
    return asked or max(usual, 5 * features)


def wald_steps(
    test: WaldTest, data: Array, first: Period | None, calibration: int, fit_of: FitOf, workers: Workers
) -> Iterator[Progress]:
    names, wanted, pseudo = test.variant.auxiliary.names, test.draws.count, np.empty(calibration)
    recovery = test.model if isinstance(test.model, Recovery) else None
    cautions = recovery.cautions(data) if recovery else ()

    def verdict(outcome: Outcome, count: int) -> Verdict:
        return Verdict(outcome, names, recovery, pseudo[:count], first, cautions)

    def fit(outcome: Callable[[], Outcome], count: int = 0) -> Fit:
        found = verdict(outcome(), count)
        return fit_of(found.summary, found)

    for count, so_far in test.outcomes(data, workers):
        if 10 * len(names) + 50 <= count < wanted and not calibration:
            yield Progress(count / wanted, f"Simulating · {count:,} of {wanted:,}", partial(fit, so_far))
    outcome = so_far()
    if recovery and outcome.recovered and calibration:
        truth = recovery.as_truth(outcome.recovered)
        for count, statistic in enumerate(test.pseudo_statistics(truth, calibration, workers)):
            text = f"Calibrating · {count:,} of {calibration:,}"
            yield Progress(count / calibration, text, partial(fit, lambda: outcome, count))
            pseudo[count] = statistic
        check_calibrated(int(np.isnan(pseudo).sum()), calibration, "test")
    yield Progress(1.0, verdict(outcome, calibration).headline, partial(fit, lambda: outcome, calibration))


def search_steps(steps: Estimation[Estimate], fit_of: FitOf) -> Iterator[Progress]:
    def fit(found: Estimate) -> Fit:
        return fit_of(found.summary, found)

    while True:
        try:
            step = next(steps)
        except StopIteration as end:
            yield Progress(1.0, end.value.headline, partial(fit, end.value))
            return
        yield Progress(step.done, step.text, partial(fit, step.estimate))
