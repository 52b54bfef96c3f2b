"""The data that a model of equations is tested or estimated on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from wold.core.data.periods import Period, parse_period
from wold.core.equations.estimation.observations import observed_series
from wold.core.equations.estimation.options import dates_used, file_option
from wold.core.errors import InputError, within
from wold.core.indirect.linear.settings import MAX_PERIODS
from wold.core.indirect.linear.subject import Solved
from wold.core.numerics.arrays import Array, Indices
from wold.core.study.methods.indirect.common import Request
from wold.core.study.plan import LazyNames


@dataclass(frozen=True, eq=False)
class Sample:
    observed: tuple[str, ...]
    values: Array  # [observed, date]
    first: Period
    demeaned: bool  # the file says that the data's means stand in for the steady state
    skipped: int  # earlier dates, over which any trends have run
    notes: Sequence[str]

    @staticmethod
    def of(request: Request) -> Sample:
        settings, series = request.settings, observed_series(request.settings, request.model, request.dataset)
        if file_option(request.model, "loglinear"):
            raise InputError(
                "The indirect methods do not follow the estimation command's loglinear. Remove it, and observe "
                "variables that are defined as logs.",
                settings.place,
            )
        first, last, skipped, notes = dates_used(settings, request.model, series)
        spans, given = [each.span for each in series.values() if each.span], settings.sample or ("", "")
        first = first if given[0].strip() else max(first, *(span[0] for span in spans))
        last = last if given[1].strip() else min(last, *(span[1] for span in spans))
        if not 10 <= last - first + 1 <= MAX_PERIODS:
            count = max(last - first + 1, 0)
            raise InputError(
                f"The series share {count:,} periods; 10 to {MAX_PERIODS:,} are needed.", "sample"
            )
        values = np.array([each.window(first, last) for each in series.values()])
        if (gaps := np.argwhere(~np.isfinite(values))).size:
            name, date = list(series)[gaps[0, 0]], first + int(gaps[0, 1])
            raise InputError(f"{name} has no value in {date}. Choose a sample without gaps.", "sample")
        return Sample(
            tuple(series), values, first, bool(file_option(request.model, "prefilter")), skipped, notes
        )

    @property
    def periods(self) -> int:
        return self.values.shape[1]

    def choices(self, request: Request) -> dict[str, Sequence[str]]:
        variables = [name for name in request.model.names("variable") if name in request.dataset]
        dates = LazyNames(lambda: [str(date) for date in self.first.run(self.periods)])
        return {"observable": variables, "period": dates}

    @property
    def summary(self) -> dict[str, Any]:
        span = [str(self.first), str(self.first + (self.periods - 1))]
        return {
            "observations": self.periods,
            "estimation_sample": span,
            "observed": list(self.observed),
        }

    def data(self, solved: Solved) -> Array:
        if not self.demeaned:
            return self.values - self.skipped * solved.slope[:, None]
        process, middle = solved.process, (self.periods + 1) / 2
        return self.values + (process.level + process.slope * middle - self.values.mean(axis=1))[:, None]

    def resampled(self, left_out: Sequence[str]) -> Indices | None:
        """The dates that are not among those; None for all."""
        usable, first = np.ones(self.periods, bool), self.first
        for position, text in enumerate(left_out):
            with within("leave_out", position):
                ends = [parse_period(part, first.frequency) - first for part in text.split("..", 1)]
                if ends[-1] < ends[0]:
                    raise InputError("The range ends before it starts.")
                if ends[-1] < 0 or ends[0] >= len(usable):
                    raise InputError(f"That is outside the sample, {first} to {first + (len(usable) - 1)}.")
            usable[max(ends[0], 0) : ends[-1] + 1] = False
        return np.flatnonzero(usable) if left_out else None
