"""How unusual each scenario is."""

from dataclasses import replace

import numpy as np
import pandas as pd

from wold.core.dynamics.scenarios.modesty import MODEST
from wold.core.dynamics.scenarios.projection import Projection
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers
from wold.core.results.shapes import Bands, Overlay, Table
from wold.core.study.fit import LinearFit
from wold.core.study.outputs.projections import outlook_of, projection_of
from wold.core.study.outputs.scenarios import (
    OneScenario,
    cautioned,
    chosen_scenarios,
    forecast_dates,
)

_MODESTY = (
    "Leeper and Zha's statistic is the effect of a scenario's shocks on a variable, in standard deviations of what "
    f"those shocks ordinarily do by that date. Beyond {MODEST:g}, people may suspect a change of regime, which the "
    "model does not allow for."
)


def modesty_paths(fit: LinearFit, options: OneScenario, workers: Workers) -> Overlay:
    outlook, panels = outlook_of(fit), replace(fit.model.variables, units=())
    layers = {
        name: Bands(
            "Modesty",
            (panels,),
            forecast_dates(outlook),
            _modesty(projection_of(fit, outlook, name, workers), workers),
        )
        for name in chosen_scenarios(outlook, options.scenario, baseline=False)
    }
    return cautioned(Overlay("Modesty", "scenario", layers, _MODESTY, 1), fit, outlook, list(layers), workers)


def modesty_table(fit: LinearFit, options: OneScenario, workers: Workers) -> Table:
    outlook, rows = outlook_of(fit), []
    names = chosen_scenarios(outlook, options.scenario, baseline=False)
    for name in names:
        projection = projection_of(fit, outlook, name, workers)
        estimates = _modesty(projection, workers)[..., 0]
        variable, step = np.unravel_index(np.abs(estimates).argmax(), estimates.shape)
        largest = np.abs(projection.paths.pushes).max(axis=(0, 1))
        rows.append(
            {
                "scenario": name,
                "shocks": ", ".join(outlook.settings.scenarios[name].shocks) or "all",
                "modesty": estimates[variable, step],
                "variable": fit.model.variables.names[variable] if projection.modesty else "",
                "date": str(outlook.calendar.first + int(step)) if projection.modesty else "",
                "verdict": "modest" if abs(estimates[variable, step]) <= MODEST else "not modest",
                "largest_shock": projection.statistics(largest, workers)[0],
                "effective_draws": round(projection.weights.effective),
            }
        )
    table = Table("Modesty of scenarios", pd.DataFrame(rows), f"{_MODESTY} The table gives the largest.")
    return cautioned(table, fit, outlook, names, workers)


def _modesty(projection: Projection, workers: Workers) -> Array:
    """[variable, date, STATISTICS]; zero for a scenario that needs no shocks."""
    if projection.modesty is None:
        return projection.statistics(np.zeros_like(projection.paths.values), workers).transpose(1, 0, 2)
    return projection.modesty.weights.statistics(projection.modesty.values, workers).transpose(1, 0, 2)
