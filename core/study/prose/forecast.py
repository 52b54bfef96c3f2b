"""A forecast's assumptions and scenarios, in prose."""

from collections.abc import Collection, Iterator, Mapping
from itertools import groupby

from wold.core.data.series import Series
from wold.core.dynamics.scenarios.settings import Assumption, ForecastSettings
from wold.core.dynamics.scenarios.units import source_label
from wold.core.study.prose.words import Text, everything

_UNITS = {"model": "", "level": ", as a level", "growth": ", growth in per cent", "change": ", change"}
_UNITS |= {"annualised": ", annualised growth in per cent", "year_on_year": ", year on year in per cent"}
_UNITS |= {"change_on_year": ", change on a year earlier"}


def forecast_prose(
    settings: ForecastSettings, variables: Collection[str], dataset: Mapping[str, Series]
) -> Iterator[Text]:
    def assumed(row: Assumption) -> str:
        series = dataset.get(row.variable)
        plain = row.units == "level" and series is not None and not series.transformation
        name = row.variable if series is None else source_label(series, row.units) or series.label
        units = "" if plain else _UNITS[row.units]
        values = [
            f"{value:g}".replace("-", "−")
            + f" in {everything([dates.replace('..', '–') for dates, _ in run])}"
            for value, run in groupby(row.values.items(), lambda item: item[1])
        ]
        spread = f", with a standard deviation of {row.uncertainty:g}" if row.uncertainty else ""
        return f"{name}{units}{',' * bool(units)} is {', '.join(values)}{spread}"

    if any(row.values for row in settings.assumptions):
        yield Text("body", "The forecast is conditional on these assumptions, imposed jointly:")
        yield from (Text("item", f"{assumed(row)}.") for row in settings.assumptions if row.values)
    if settings.scenarios:
        yield Text("body", "The scenarios are:")
    for name, scenario in settings.scenarios.items():
        how = f"{everything(scenario.shocks)} shocks alone" if scenario.shocks else "any shock"
        how += ", and read as evidence about the parameters too" * (scenario.evidence and not scenario.shocks)
        what = "; ".join(assumed(row) for row in scenario.assumptions if row.values) or "no assumptions"
        needs_shocks = any(row.values and row.variable in variables for row in scenario.assumptions)
        yield Text("item", f"{name}: {what}." + f" Delivered by {how}." * needs_shocks)
