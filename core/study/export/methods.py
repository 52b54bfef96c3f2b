"""The methods section of a report, written from the specification and from what the run found."""

from collections.abc import Iterator
from itertools import groupby

from wold.core.dynamics.scenarios.settings import Assumption, ForecastSettings
from wold.core.study.export.blocks import Text
from wold.core.study.export.equation_methods import equation_methods
from wold.core.study.export.var_methods import var_methods
from wold.core.study.export.wording import everything
from wold.core.study.kinds.var_family import VarModel, VarPlan
from wold.core.study.result import Result
from wold.core.study.study import Model

_UNITS = {"model": "", "level": ", as a level", "growth": ", growth in per cent", "change": ", change"}
_UNITS |= {"annualised": ", annualised growth in per cent", "year_on_year": ", year on year in per cent"}
_UNITS |= {"change_on_year": ", change on a year earlier"}


def method_blocks(model: Model, result: Result) -> Iterator[Text]:
    if isinstance(model, VarModel):
        assert isinstance(result.plan, VarPlan)
        yield from var_methods(result.plan, result.summary)
        yield from (Text("body", note) for note in result.plan.forecast_notes)
    else:
        yield from equation_methods(model, result)
    yield from _forecast(getattr(model, "forecast", ForecastSettings()))


def methods_text(model: Model, result: Result) -> str:
    """As plain text, to paste into a paper."""
    lines = (
        (block.style, f"- {block.text}" if block.style == "item" else block.text)
        for block in method_blocks(model, result)
    )
    groups = (
        [text for _, text in group] for _, group in groupby(lines, lambda line: line[0] == "body" and line)
    )
    return "\n\n".join("\n".join(group) for group in groups) + "\n"


def _forecast(settings: ForecastSettings) -> Iterator[Text]:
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
