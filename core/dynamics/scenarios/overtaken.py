"""Carry forecast settings into the next round, when data have overtaken some of their dates."""

from collections.abc import Sequence

import numpy as np

from wold.core.dynamics.scenarios.outlook import Outlook
from wold.core.dynamics.scenarios.settings import Assumption, ForecastSettings
from wold.core.errors import InputError
from wold.core.settings import replace


def without_overtaken(outlook: Outlook) -> ForecastSettings:
    """Without assumed values that are now data, or events that are over. Other mistakes are left as they are."""
    settings, events = outlook.settings, []
    for event in settings.events:
        if (dates := event.dates and outlook.calendar.remainder(event.dates)) is not None:
            events.append(replace(event, dates=dates))
    return replace(
        settings,
        assumptions=_rows(outlook, settings.assumptions),
        scenarios={
            name: replace(scenario, assumptions=_rows(outlook, scenario.assumptions))
            for name, scenario in settings.scenarios.items()
        },
        events=tuple(events),
    )


def _rows(outlook: Outlook, rows: Sequence[Assumption]) -> tuple[Assumption, ...]:
    return tuple(
        replace(
            row,
            values={
                date: value
                for text, value in row.values.items()
                for date in _open_dates(outlook, row.variable, text)
            },
        )
        for row in rows
    )


def _open_dates(outlook: Outlook, variable: str, text: str) -> list[str]:
    names, calendar = outlook.history.variables.names, outlook.calendar
    left = calendar.remainder(text, outlook.first_unknown(variable) if variable in outlook.exogenous else 0)
    if left is None or variable not in names:
        return [left] if left else []
    try:
        dates = calendar.read(left)
    except InputError:
        return [left]
    unknown = np.isnan(outlook.edge[:, names.index(variable)])
    still = [str(date) for date in dates if unknown[max(date.steps.start, 0) : date.steps.stop].any()]
    return [left] if len(still) == len(dates) else still
