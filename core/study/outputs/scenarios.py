"""What the outputs about scenarios share: their options, and what to warn of."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

from wold.core.dynamics.scenarios.outlook import BASELINE, Outlook
from wold.core.errors import InputError, unknown
from wold.core.numerics.parallel import Workers
from wold.core.results.axes import Axis
from wold.core.results.shapes import Bands, Overlay, Table
from wold.core.settings import Settings, about
from wold.core.study.fit import LinearFit
from wold.core.study.outputs.fans import HeadlineOptions, YearOptions
from wold.core.study.outputs.projections import projection_of
from wold.core.study.plan import APPROXIMATE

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


def cautioned[S: (Bands, Overlay, Table)](
    shape: S, fit: LinearFit, outlook: Outlook, names: Sequence[str], workers: Workers
) -> S:
    """With what a reader must know of how these scenarios were weighted."""
    found = {name: projection_of(fit, outlook, name, workers) for name in names}
    notes = [f"{name}: " * (list(found) != [BASELINE]) + note for name in found for note in found[name].notes]
    title = shape.title + APPROXIMATE * any(projection.approximate for projection in found.values())
    return replace(shape, title=title, note=sentences(shape.note, *notes))


def forecast_dates(outlook: Outlook) -> Axis:
    return Axis("date", outlook.calendar.first.run(outlook.calendar.periods))


def sentences(*parts: str) -> str:
    return " ".join(filter(None, parts))
