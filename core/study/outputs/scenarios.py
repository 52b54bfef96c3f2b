"""What the outputs about scenarios share: their options, and what to warn of."""

from collections.abc import Sequence
from typing import Annotated

from wold.core.dynamics.scenarios.outlook import BASELINE, Outlook
from wold.core.errors import InputError, unknown
from wold.core.numerics.parallel import Workers
from wold.core.results.axes import Axis
from wold.core.settings import Settings, about
from wold.core.study.fit import LinearFit
from wold.core.study.outputs.fans import HeadlineOptions, YearOptions
from wold.core.study.outputs.projections import projection_of

_SCENARIO = about("Scenario", "Show this scenario alone.", pick="scenario", blank="all")


class ScenarioOptions(HeadlineOptions, frozen=True, kw_only=True):
    scenario: Annotated[str | None, _SCENARIO] = None


class ScenarioYearOptions(YearOptions, frozen=True, kw_only=True):
    scenario: Annotated[str | None, _SCENARIO] = None


class OneScenario(Settings, frozen=True, kw_only=True):
    scenario: Annotated[str | None, _SCENARIO] = None


def chosen_scenarios(outlook: Outlook, name: str | None, baseline: bool = True) -> list[str]:
    known = [*([BASELINE] if baseline and name else []), *outlook.settings.scenarios]
    if name is not None and name not in known:
        raise InputError(unknown("scenario", name, known), "scenario")
    return known if name is None else [name]


def cautions(fit: LinearFit, outlook: Outlook, names: Sequence[str], workers: Workers) -> str:
    return sentences(
        *(f"{name}: {note}" for name in names for note in projection_of(fit, outlook, name, workers).notes)
    )


def forecast_dates(outlook: Outlook) -> Axis:
    return Axis("date", outlook.calendar.first.run(outlook.calendar.periods))


def sentences(*parts: str) -> str:
    return " ".join(filter(None, parts))
