"""Lenza and Primiceri's treatment of 2020: every shock is scaled up for a few periods, then the excess decays."""

from dataclasses import dataclass

import numpy as np

from wold.core.data.periods import Frequency, Period
from wold.core.dynamics.history import History
from wold.core.numerics.arrays import Array, Indices
from wold.core.var.hyperpriors import Beta, Hyperparameter, Pareto
from wold.core.var.least_squares import span
from wold.core.var.priors import Minnesota, Treatment
from wold.core.var.regressors import own_columns

_ONSETS = {Frequency.MONTHLY: 2020 * 12 + 2, Frequency.QUARTERLY: 2020 * 4}
_OWN_SCALES = 3
_YEARS = 15  # after which the scale is 1, so that the work stays bounded however long the sample
_DECAY_PRIOR = Beta(3.035685, 1.508921)  # mode 0.8, standard deviation 0.2
_ENOUGH_ROWS = 20
_STRIKING = 4.0  # standard deviations


@dataclass(frozen=True)
class Pandemic:
    onset: Period
    hyperparameters: tuple[Hyperparameter, ...]  # the scale of each period from the onset, then the decay

    @property
    def length(self) -> int:
        return _YEARS * self.onset.frequency.per_year

    def scales(self, values: Array, first: Period, count: int) -> Array:
        """`s_t` as [period, point], for values [point, hyperparameter] that end with those of the pandemic."""
        own, decay = values[:, -len(self.hyperparameters) : -1].T, values[:, -1]
        since = np.arange(count) + (first - self.onset)
        later = np.maximum(since - (len(own) - 1), 0)[:, None]
        excess = (own[np.clip(since, 0, len(own) - 1)] - 1) * np.exp(later * np.log(decay))
        return 1 + excess * ((since >= 0) & (since < self.length))[:, None]


def onset_within(history: History) -> Period | None:
    """March 2020 or its quarter, if the model explains any of the three periods from then."""
    frequency = history.first.frequency
    if frequency not in _ONSETS:
        return None
    onset = Period(frequency, _ONSETS[frequency])
    return onset if history.first - onset < _OWN_SCALES and onset <= history.last else None


def striking_onset(history: History, pandemic: Treatment = "estimate") -> Period | None:
    """The onset, if some variable's surprise in the three periods from it is far beyond those of calm times.

    So data that 2020 passed by get plain least squares.
    """
    if pandemic == "off" or (onset := onset_within(history)) is None:
        return None
    calm, struck = _calm_and_struck(history, onset)
    rows = np.concatenate([calm, struck])
    for i, y in enumerate(history.y[rows].T):
        basis = span(history.x[:, own_columns(history, i, len(calm) // 4)][rows])
        errors = y - basis @ np.linalg.lstsq(basis[: len(calm)], y[: len(calm)])[0]
        if _stand_out(errors[len(calm) :], errors[: len(calm)], basis.shape[1]):
            return onset
    return None


def dominates(history: History, residuals: Array) -> bool:
    """Whether 2020 stands out in a model's residuals [T, n] too: dummies may have absorbed it."""
    if (onset := striking_onset(history)) is None:
        return False
    calm, struck = _calm_and_struck(history, onset)
    return _stand_out(residuals[struck], residuals[calm], 0)


def _calm_and_struck(history: History, onset: Period) -> tuple[Indices, Indices]:
    since = np.arange(history.periods) - (onset - history.first)
    struck = np.flatnonzero((since >= 0) & (since < _OWN_SCALES))
    return np.setdiff1d(calm_rows(history), struck), struck


def _stand_out(errors: Array, calm: Array, fitted: int) -> bool:
    variance = np.square(calm).sum(axis=0) / max(len(calm) - fitted, 1)
    return bool((np.square(errors) > _STRIKING**2 * variance).any())


def pandemic_of(history: History, prior: Minnesota) -> Pandemic | None:
    if prior.pandemic == "off" or (onset := onset_within(history)) is None:
        return None
    # A period after the sample gets no scale of its own: the decay starts from the last one seen.
    seen = onset.run(min(_OWN_SCALES, history.last - onset + 1))
    priors = prior.pandemic_scales or [1.0 if date < history.first else Pareto() for date in seen]
    scales = (
        Hyperparameter(f"scale({onset + i})", f"Shock scale in {onset + i}", p) for i, p in enumerate(priors)
    )
    decay = _DECAY_PRIOR if prior.pandemic_decay == "estimate" else prior.pandemic_decay
    return Pandemic(onset, (*scales, Hyperparameter("pandemic_decay", "Decay of the scale ρ", decay)))


def calm_rows(history: History) -> Indices:
    """The rows that speak of ordinary times: those before the pandemic, or else those it does not touch."""
    rows = np.arange(history.periods)
    if (onset := onset_within(history)) is None:
        return rows
    since = rows - (onset - history.first)
    choices = (rows[since < 0], rows[(since < 0) | (since >= onset.frequency.per_year + history.lags)])
    return next((chosen for chosen in choices if len(chosen) >= _ENOUGH_ROWS), rows)
