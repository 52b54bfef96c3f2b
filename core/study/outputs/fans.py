"""Fan charts of a forecast, in any units and by period or year."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
import pandas as pd

from wold.core.dynamics.scenarios.dates import By, Stretch
from wold.core.dynamics.scenarios.outlook import Outlook
from wold.core.dynamics.scenarios.projection import Projection
from wold.core.dynamics.scenarios.settings import UNITS_HELP, Units
from wold.core.dynamics.scenarios.units import Measure, source_label
from wold.core.errors import InputError, listing, within
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers
from wold.core.results.axes import Axis
from wold.core.results.shapes import Bands, Observed
from wold.core.settings import about
from wold.core.study.fit import chosen
from wold.core.study.outputs.past import VariableOptions

ShownUnits = Literal["headline", Units]
_UNITS = about(
    "Units", f"Headline: year on year for variables in logs, and levels for the rest. {UNITS_HELP}"
)
_BY = about("By", "Years average each path's level, and their growth is that of the average.")


class FanOptions(VariableOptions, frozen=True, kw_only=True):
    units: Annotated[ShownUnits, _UNITS] = "model"
    by: Annotated[By, _BY] = "period"


class HeadlineOptions(FanOptions, frozen=True, kw_only=True):
    units: Annotated[ShownUnits, _UNITS] = "headline"


class YearOptions(HeadlineOptions, frozen=True, kw_only=True):
    by: Annotated[By, _BY] = "year"


class BandsWithUnits(Bands):
    """Where variables are not in the model's own units, the table says what they are in."""

    def frame(self) -> pd.DataFrame:
        return super().frame().assign(units=np.repeat(self.panels[0].units, len(self.x)))


class ApproximateBands(Bands):
    """Each row says that it is approximate, since a frame has no title or note."""

    def frame(self) -> pd.DataFrame:
        units = self.panels[0].units or [""] * len(self.panels[0])
        return super().frame().assign(units=np.repeat(units, len(self.x)), caution="approximate")


@dataclass(frozen=True, eq=False)
class View:
    """The variables, units and dates that a set of options asks for."""

    outlook: Outlook
    measures: dict[int, Measure]
    by: By
    dates: list[Stretch]
    own_units: bool
    note: str

    @classmethod
    def of(cls, outlook: Outlook, options: FanOptions) -> View:
        variables = outlook.history.variables
        with within("by"):
            dates = outlook.calendar.ahead(options.by)
        measures, problems = {}, {}
        for row in chosen(variables, options.variable):
            measure = outlook.measure(row, None if options.units == "headline" else options.units)
            try:
                measure.check(dates[0])
                measures[row] = measure
            except InputError as error:
                problems[variables.names[row]] = error.message
        if not measures:
            raise InputError(next(iter(problems.values())), "units")
        note = f"These units do not apply to {listing(problems)}." if problems else ""
        return cls(
            outlook, measures, options.by, dates, options.units == "model" and options.by == "period", note
        )

    @property
    def panels(self) -> Axis:
        axis = self.outlook.history.variables.take(list(self.measures))
        if self.own_units:
            return axis
        units = tuple(measure.describe(self.by != "period") for measure in self.measures.values())
        if self.by == "fiscal_year":
            units = tuple(words.replace("annual average", "fiscal-year average") for words in units)
        titles = zip(self.measures.values(), axis.labels, strict=True)
        return Axis(
            axis.name, axis.keys, tuple(source_label(m.series, m.units) or own for m, own in titles), units
        )

    def titled(self, title: str) -> str:
        return title if self.by == "period" else f"{title} by {self.by.replace('_', ' ')}"

    def bands(
        self, title: str, projection: Projection, values: Callable[[int, Measure], Array], workers: Workers
    ) -> Bands:
        """From each variable's `values` [date, draw]."""
        statistics = [projection.statistics(values(*item), workers) for item in self.measures.items()]
        kind = ApproximateBands if projection.approximate else Bands if self.own_units else BandsWithUnits
        return kind(title, (self.panels,), _axis(self.dates), np.array(statistics), zero_line=False)

    def observed(self) -> Observed:
        """Recent history, and on through whatever the ragged edge settles."""
        outlook, calendar = self.outlook, self.outlook.calendar
        length = max(calendar.periods, (3 if self.by == "period" else 6) * calendar.first.frequency.per_year)
        known = np.flatnonzero(np.isfinite(outlook.edge).any(axis=1))
        dates = calendar.behind(self.by, min(outlook.history.periods, length))
        dates += [date for date in self.dates if date.steps[-1] in known]
        values = [
            measure.of(outlook.edge[:, [row]], dates)[:, 0] if dates else np.empty(0)
            for row, measure in self.measures.items()
        ]
        return Observed(_axis(dates), np.array(values))


def _axis(dates: Sequence[Stretch]) -> Axis:
    return Axis("date", tuple(date.key for date in dates))
