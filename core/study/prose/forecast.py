"""A forecast's assumptions and scenarios, in prose."""

from collections.abc import Iterator, Mapping

from wold.core.data.series import Series
from wold.core.dynamics.scenarios.settings import Assumption, ForecastSettings
from wold.core.study.prose.words import Text, everything

_UNITS = {"model": "", "level": ", as a level", "growth": ", growth in per cent", "change": ", change"}
_UNITS |= {"annualised": ", annualised growth in per cent", "year_on_year": ", year on year in per cent"}
_UNITS |= {"change_on_year": ", change on a year earlier"}


def forecast_prose(settings: ForecastSettings, dataset: Mapping[str, Series]) -> Iterator[Text]:
    def assumed(row: Assumption) -> str:
        name, units = (
            dataset[row.variable].label if row.variable in dataset else row.variable,
            _UNITS[row.units],
        )
        values = [
            f"{value:g} in {dates.replace('..', '–')}".replace("-", "−", value < 0)
            for dates, value in row.values.items()
        ]
        spread = f", each with a standard deviation of {row.uncertainty:g}" if row.uncertainty else ""
        return f"{name}{units}{',' * bool(units)} is {everything(values) or 'free'}{spread}"

    if settings.assumptions:
        yield Text("body", "The forecast is conditional on these assumptions, imposed jointly:")
        yield from (Text("item", f"{assumed(row)}.") for row in settings.assumptions)
    if settings.scenarios:
        yield Text("body", "The scenarios are:")
    for name, scenario in settings.scenarios.items():
        how = f"{everything(scenario.shocks)} shocks alone" if scenario.shocks else "any shock"
        how += ", and read as evidence about the parameters too" * (scenario.evidence and not scenario.shocks)
        what = "; ".join(map(assumed, scenario.assumptions)) or "no assumptions"
        yield Text("item", f"{name}: {what}. Delivered by {how}.")
