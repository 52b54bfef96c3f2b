"""Join instruments to a model on dates, and refuse those that could identify nothing."""

import numpy as np

from wold.core.data.operations import require_one_frequency
from wold.core.data.series import Dataset
from wold.core.dynamics.history import History
from wold.core.errors import InputError, listing, unknown, within
from wold.core.identification.settings import Instrument
from wold.core.numerics.arrays import Array, Indices

_FEWEST_SPARE_DATES = 10


def joined_instruments(settings: Instrument, history: History, dataset: Dataset) -> tuple[Array, Indices]:
    """The standardised values as [T, instrument], and the rows at which all are known; the others are NaN."""
    if not settings.series:
        raise InputError("Choose the series that serves as the instrument.", "series")
    values = np.column_stack(
        [_joined(settings, position, history, dataset) for position in range(len(settings.series))]
    )
    rows, names = np.flatnonzero(np.isfinite(values).all(axis=1)), listing(settings.series)
    if len(rows) < (fewest := len(settings.series) + _FEWEST_SPARE_DATES):
        spans = (
            f"{name} covers {span[0]} to {span[1]}"
            for name in settings.series
            if (span := dataset[name].span)
        )
        raise InputError(
            f"The model covers {history.first} to {history.last}, and {listing(spans)}. "
            f"They share {len(rows)} dates, but need at least {fewest}.",
            "series",
        )
    first, last = history.first + int(rows[0]), history.first + int(rows[-1])
    known = values[rows] - values[rows].mean(axis=0)
    sizes = known.std(axis=0)
    for position in np.flatnonzero(sizes <= 1e-12 * np.abs(values[rows]).max(axis=0)):
        raise InputError(
            f"{settings.series[position]} is constant from {first} to {last}.", "series", int(position)
        )
    if np.linalg.svd(known / sizes, compute_uv=False)[-1] < 1e-4:
        raise InputError(f"One of {names} is a combination of the others. Leave it out.", "series")
    values[:] = np.nan
    values[rows] = known / sizes
    return values, rows


def _joined(settings: Instrument, position: int, history: History, dataset: Dataset) -> Array:
    """One instrument at the dates that the model explains."""
    name = settings.series[position]
    with within("series", position):
        if name not in dataset:
            raise InputError(unknown("series", name, dataset))
        if name in settings.series[:position]:
            raise InputError(f"'{name}' is listed twice.")
        if name in history.variables.names:
            raise InputError(
                f"'{name}' is one of the model's variables; an instrument comes from outside it."
            )
        if dataset[name].span is None:
            raise InputError(f"'{name}' has no values.")
        require_one_frequency([dataset[history.variables.names[0]], dataset[name]])
    return dataset[name].window(history.first, history.last)
