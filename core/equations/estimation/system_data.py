"""The data of a simultaneous system, completed and checked by its identities."""

from dataclasses import dataclass

import numpy as np

from wold.core.data.operations import require_one_frequency
from wold.core.data.periods import Period
from wold.core.data.series import Dataset, Series
from wold.core.equations.estimation.observations import series_of
from wold.core.equations.estimation.options import dates_used
from wold.core.equations.estimation.settings import EstimationSettings
from wold.core.equations.estimation.structure import CONSTANT, Structure
from wold.core.errors import InputError, listing
from wold.core.numerics.arrays import Array

_ROUNDING = 2e-3  # of the size of an identity's terms


class NotConditional(InputError):
    """Why a likelihood cannot be conditioned on the first observations, and needs the Kalman filter."""


@dataclass(frozen=True, eq=False)
class SystemData:
    first: Period
    values: Array  # [date, column of the structure before the shocks]; NaN for a variable without data
    variables: Array  # [lags + date, variable]
    exogenous: dict[str, Series]
    explained: tuple[int, ...]
    notes: tuple[str, ...]


def system_data(
    structure: Structure,
    settings: EstimationSettings,
    observed: dict[str, Series],
    dataset: Dataset,
    borrows: bool,
) -> SystemData:
    """If it `borrows`, a lagged variable that neither `observed` nor an identity gives comes from its own series."""
    names, n, lags = structure.variables, len(structure.variables), structure.lags
    keys = structure.columns[: structure.known]
    exogenous = {
        key.name: series_of(key.name, "exogenous", dataset)
        for key in structure.predetermined
        if key != CONSTANT and key.name not in names
    }
    require_one_frequency([*observed.values(), *exogenous.values()])
    start, end, _, notes = dates_used(settings, structure.system.model, observed)
    paths = {name: series.window(start, end) for name, series in observed.items()}

    def column(position: int) -> Array:
        name, shift = keys[position].name, keys[position].shift or 0
        if name in exogenous:
            return exogenous[name].window(start + shift, end + shift)
        values = paths.get(name, np.full(end - start + 1, np.nan if name else 1.0))
        return np.concatenate([np.full(-shift, np.nan), values])[: len(values)]

    matrix, present = structure.matrix(structure.generic), structure.present[:, : len(keys)]
    identities = [
        row for row in range(n) if row not in structure.stochastic and not structure.uses[row].any()
    ]
    measured = structure.system.measured
    identities = [
        row for row in identities if not any(keys[c].name in measured for c in np.flatnonzero(present[row]))
    ]
    for _ in identities:
        count = len(paths)
        for row in identities:
            terms = np.flatnonzero(present[row]).tolist()
            lacking = [c for c in terms if keys[c].name in names and keys[c].name not in paths]
            if len(lacking) == 1 and lacking[0] < n:
                rest = sum(
                    (matrix[row, c] * column(c) for c in terms if c != lacking[0]), np.zeros(end - start + 1)
                )
                paths[names[lacking[0]]] = -rest / matrix[row, lacking[0]]
        if len(paths) == count:
            break
    lagged = dict.fromkeys(key.name for key in structure.predetermined if key.name in names)
    if borrowed := [name for name in lagged if borrows and name not in paths and name in dataset]:
        require_one_frequency([*observed.values(), *(dataset[name] for name in borrowed)])
        paths |= {name: dataset[name].window(start, end) for name in borrowed}
        notes.append(f"The lags of {listing(borrowed)} come from the data.")
    if hidden := [name for name in lagged if name not in paths or name in measured]:
        raise NotConditional(
            f"{listing(hidden)} enter{'s' * (len(hidden) == 1)} with a lag, and so must be observed, without error"
        )

    values = np.column_stack([column(position) for position in range(len(keys))])
    explained = _explained(structure, [name for name in names if name in observed])
    needed = [*explained, *range(n, len(keys))]
    complete = np.flatnonzero(np.isfinite(values[:, needed]).all(axis=1))
    if len(complete) < 3:
        raise InputError(
            f"From {start} to {end}, only {len(complete)} dates have all that the equations need.", "sample"
        )
    opening, closing = (text.strip() for text in settings.sample or ("", ""))
    first = structure.longest_lag if opening else complete[0]
    last = len(values) - 1 if closing else complete[-1]
    for t, c in np.argwhere(~np.isfinite(values[first : last + 1, needed]))[:1]:
        key = keys[needed[c]]
        raise NotConditional(f"{key.name} has no value in {start + int(first + t + (key.shift or 0))}")

    values, dated = values[first : last + 1], start + int(first)
    for row in identities:
        _check_identity(
            structure, row, values[:, present[row]] * matrix[row, : len(keys)][present[row]], dated
        )
    variables = np.vstack([np.full((lags, n), np.nan), np.column_stack([column(i) for i in range(n)])])
    given = f", given the observations before {dated}" if lagged else ""
    notes.append(f"The model explains {listing(names[i] for i in explained)}{given}.")
    if outside := [key.label for key in structure.predetermined if key.name in exogenous]:
        notes.append(f"Exogenous: {listing(outside)}.")
    return SystemData(dated, values, variables[first : last + lags + 1], exogenous, explained, tuple(notes))


def _explained(structure: Structure, observed: list[str]) -> tuple[int, ...]:
    """As many observed variables as vary independently, beginning with those that the equations explain."""
    names, matrix = structure.variables, structure.matrix(structure.generic)
    current = matrix[:, : len(names)]
    if not np.isfinite(matrix).all() or np.linalg.matrix_rank(current) < len(names):
        raise InputError(
            "The equations cannot be solved for the current variables: one repeats others, or a variable "
            "appears only with a lag."
        )
    noise = np.diag([float(name in structure.system.measured) for name in names])
    impact = np.hstack([np.linalg.solve(current, matrix[:, structure.known :]), noise])
    left = {structure.equations[row].left for row in structure.stochastic}
    chosen: list[int] = []
    for name in sorted(observed, key=lambda name: name not in left):
        if np.linalg.matrix_rank(impact[[*chosen, names.index(name)]], 1e-11 * np.abs(impact).max()) > len(
            chosen
        ):
            chosen.append(names.index(name))
    if not chosen:
        raise InputError(
            "No shock moves an observed variable. Add one to each behavioural equation, as in + e1."
        )
    return tuple(chosen)


def _check_identity(structure: Structure, row: int, terms: Array, first: Period) -> None:
    gaps = np.nan_to_num(np.abs(terms.sum(axis=1)))
    if gaps.any() and gaps.max() > _ROUNDING * np.nanmean(np.abs(terms).sum(axis=1)):
        raise structure.equations[row].text.error(
            f"This equation has no shock, yet the data miss it by {gaps.max():.4g} in {first + int(gaps.argmax())}: "
            "there are more observed series than shocks. Add a shock or the missing term, or leave one of its "
            "variables out of the observed ones, so that the identity defines it."
        )
