"""A forecast's assumptions and scenarios, in prose."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import groupby

from wold.core.data.periods import evident_frequency, parse_period
from wold.core.data.series import Series
from wold.core.dynamics.scenarios.settings import Assumption, ForecastSettings
from wold.core.dynamics.scenarios.units import source_label
from wold.core.errors import InputError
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
            f"{value:g}".replace("-", "−") + f" in {_dates(dates for dates, _ in run)}"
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


def _dates(texts: Iterable[str]) -> str:
    """Periods that follow one another, as the window enters them, become a range."""
    runs: list[list[str]] = []
    for text in texts:
        if runs and _follows(text, runs[-1][-1]):
            runs[-1][1:] = [text]
        else:
            runs.append([text.replace("..", "–")])
    return everything(["–".join(run) for run in runs])


def _follows(text: str, earlier: str) -> bool:
    with suppress(InputError):
        if frequency := evident_frequency(earlier):
            return str(parse_period(earlier, frequency) + 1) == text
    return False
