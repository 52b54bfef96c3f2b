"""What was known at an origin of an out-of-sample evaluation."""

from dataclasses import dataclass

import numpy as np

from wold.core.data.periods import Period
from wold.core.data.series import Dataset, Series
from wold.core.data.vintage import known_at
from wold.core.dynamics.history import History
from wold.core.numerics.arrays import Array
from wold.core.settings import replace
from wold.core.var.sample import build_history, presample_length
from wold.core.var.schedule import EvaluationSettings
from wold.core.var.settings import VarSettings


@dataclass(frozen=True, eq=False)
class Origin:
    """A model's data as they were at the end of `history.last`."""

    history: History
    future: Array  # d_t, [horizon, regressor]
    series: Dataset

    def levels(self, paths: Array) -> Array:
        """Paths [horizon, variable, ...] with each variable's logs and differences undone."""
        forms = (self.series[name].transformation for name in self.history.variables.names)
        start = self.history.last + 1
        return np.stack(
            [
                form.restore(np.asarray(paths[:, i], float), start) if form else paths[:, i]
                for i, form in enumerate(forms)
            ],
            axis=1,
        )


def origin_at(
    date: Period,
    horizon: int,
    model: VarSettings,
    settings: EvaluationSettings,
    first: Period,
    dataset: Dataset,
) -> Origin:
    """`first` is the first period that the model explains on its whole sample."""
    series = known_at(dataset, date, [*model.variables, *model.exogenous])
    if settings.window:
        first = max(first, date + (1 - settings.window))
    # A dummy for an event still to come, or long past, has no coefficient to estimate.
    model = replace(
        model,
        exogenous=tuple(
            name for name in model.exogenous if _informative(series[name], model, min(first, date), date)
        ),
    )
    history = build_history(replace(model, sample=(str(first + -presample_length(model)), str(date))), series)
    future = history.deterministic(date + 1, horizon)
    for column, regressor in enumerate(history.regressors):
        if regressor.series and settings.exogenous == "actual":
            start = date + (1 - (regressor.number or 0))
            later = dataset[regressor.series].window(start, start + (horizon - 1))
            future[:, column] = np.where(np.isnan(future[:, column]), later, future[:, column])
        elif regressor.series:
            future[np.isnan(future[:, column]), column] = _latest(series[regressor.series])
    return Origin(history, future, series)


def _informative(series: Series, model: VarSettings, first: Period, last: Period) -> bool:
    windows = (series.window(first + -lag, last + -lag) for lag in model.exogenous_lags)
    return all(np.ptp(window) != 0 if model.constant else window.any() for window in windows)


def _latest(series: Series) -> float:
    return float(series.values[~np.isnan(series.values)][-1])
