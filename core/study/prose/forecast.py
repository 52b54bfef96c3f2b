"""A forecast's assumptions and scenarios, in prose."""

from collections.abc import Iterator

from wold.core.dynamics.scenarios.settings import Assumption, ForecastSettings
from wold.core.study.prose.words import Text, everything

_UNITS = {"model": "", "level": ", as a level", "growth": ", growth in per cent", "change": ", change"}
_UNITS |= {"annualised": ", annualised growth in per cent", "year_on_year": ", year on year in per cent"}
_UNITS |= {"change_on_year": ", change on a year earlier"}


def forecast_prose(settings: ForecastSettings) -> Iterator[Text]:
    if settings.assumptions:
        yield Text("body", "The forecast is conditional on these assumptions, imposed jointly:")
        yield from (Text("item", f"{_assumed(assumption)}.") for assumption in settings.assumptions)
    if settings.scenarios:
        yield Text("body", "The scenarios are:")
    for name, scenario in settings.scenarios.items():
        how = (
            f"Delivered by {everything(scenario.shocks)} shocks alone"
            if scenario.shocks
            else "Delivered by any shock"
        )
        if not scenario.shocks and scenario.evidence:
            how += ", and read as evidence about the parameters too"
        yield Text(
            "item", f"{name}: {'; '.join(map(_assumed, scenario.assumptions)) or 'no assumptions'}. {how}."
        )


def _assumed(assumption: Assumption) -> str:
    values = [f"{value:g} in {dates.replace('..', '–')}" for dates, value in assumption.values.items()]
    spread = (
        f", each with a standard deviation of {assumption.uncertainty:g}" if assumption.uncertainty else ""
    )
    units = _UNITS[assumption.units]
    return f"{assumption.variable}{units}{',' * bool(units)} is {everything(values) or 'free'}{spread}"
