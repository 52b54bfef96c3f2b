"""A fit's simulated futures, kept so that other units, events and scenarios do not draw them again."""

import threading
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, get_args
from weakref import WeakKeyDictionary

from wold.core.dynamics.model import LinearModel
from wold.core.dynamics.scenarios.dates import By
from wold.core.dynamics.scenarios.outlook import BASELINE, Outlook
from wold.core.dynamics.scenarios.projection import Projection, project, require_room
from wold.core.dynamics.scenarios.settings import Units
from wold.core.dynamics.scenarios.units import Measure
from wold.core.errors import InputError, within
from wold.core.numerics.parallel import Workers
from wold.core.study.fit import LinearFit
from wold.core.study.outputs.relearning import relearn

_KEPT_BYTES = 200 * 2**20
_KEPT_CASES = 24


@dataclass
class _Store:
    """The lock makes a second chart of the same scenario wait for the first one's paths."""

    projections: dict[object, Projection] = field(default_factory=dict)
    lock: threading.RLock = field(default_factory=threading.RLock)


_stores: WeakKeyDictionary[LinearModel, _Store] = WeakKeyDictionary()


def outlook_of(fit: LinearFit) -> Outlook:
    return Outlook(fit.settings.forecast, fit.model.history, fit.model.shocks.names, fit.dataset)


def projection_of(fit: LinearFit, outlook: Outlook, name: str, workers: Workers) -> Projection:
    store = _stores.setdefault(fit.model, _Store())
    with store.lock:
        with within("forecast"):
            case, kept = outlook.case(name), store.projections
        key = (fit.seed, case.key)
        if (found := kept.pop(key, None)) is None:
            with within("forecast"):
                require_room(fit.model, case)
            baseline = projection_of(fit, outlook, BASELINE, workers) if case.is_scenario else None
            with within("forecast"):
                found = project(fit.model, case, fit.seed, workers, partial(relearn, fit, workers), baseline)
        kept[key] = found
        while len(kept) > _KEPT_CASES or (
            len(kept) > 2 and sum(p.bytes for p in kept.values()) > _KEPT_BYTES
        ):
            del kept[next(iter(kept))]
    return found


def baseline_values(fit: Any, name: str, units: Units, workers: Workers) -> dict[str, float]:
    """The baseline of a variable or an exogenous series, by the name of each period and year."""
    outlook, values = outlook_of(fit), dict[str, float]()
    calendar = outlook.calendar
    for by in get_args(By):
        with suppress(InputError):
            dates = calendar.ahead(by)
            if name in outlook.exogenous:
                series = outlook.baseline_exogenous[name]
                measure = Measure(outlook.exogenous[name], units, calendar.first)
                estimates = measure.of(series.window(calendar.first, calendar.last)[:, None], dates)[:, 0]
            else:
                row, found = fit.model.variables.index(name), projection_of(fit, outlook, BASELINE, workers)
                measure = outlook.measure(row, units)
                measure.check(dates[0])
                estimates = found.statistics(measure.of(found.paths.values[:, row], dates), workers)[:, 0]
            values |= dict(zip(map(str, dates), estimates.tolist(), strict=True))
    return values
