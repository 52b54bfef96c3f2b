"""Forecast fans."""

from typing import Annotated

from wold.core.dynamics.forecasts import future_regressors, future_shocks, simulate
from wold.core.numerics.parallel import Workers
from wold.core.results.axes import Axis
from wold.core.results.shapes import Bands, Observed
from wold.core.settings import Settings, about
from wold.core.study.fit import LinearFit, chosen
from wold.core.study.outputs.past import VariableOptions
from wold.core.study.plan import Output


class ForecastSettings(Settings, frozen=True, kw_only=True):
    periods: Annotated[int, about("Periods ahead", "How far to forecast.", ge=1, le=400)] = 12


def forecast_bands(fit: LinearFit, options: VariableOptions, workers: Workers) -> Bands:
    model, periods = fit.model, fit.settings.forecast.periods
    history, rows = model.history, chosen(model.variables, options.variable)
    paths = simulate(
        model, future_regressors(history, periods), future_shocks(model, periods, fit.seed), workers
    )
    recent = range(max(0, history.periods - 2 * periods), history.periods)
    return Bands(
        "Forecast",
        (model.variables.take(rows),),
        Axis("date", (history.last + 1).run(periods)),
        model.weights.statistics(paths, workers).transpose(1, 0, 2)[rows],
        "The bands cover both parameter and shock uncertainty.",
        Observed(history.dates.take(recent), history.y[recent.start :, rows].T),
        zero_line=False,
    )


FORECAST_OUTPUTS = (Output("forecast", "Forecast", "Forecasts", forecast_bands, VariableOptions),)
