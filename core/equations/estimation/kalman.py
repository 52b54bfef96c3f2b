"""The Kalman filter and smoother, for `[y_t; s_t] = G s_{t−1} + E u_t`, with `u_t ~ N(0, I)`.

The `p` observed variables come first, and may have measurement errors. Only the states are carried from date to
date, and a date's observations are taken one at a time, so that any may be missing.
"""

from typing import NamedTuple

import numpy as np

from wold.core.numerics.arrays import Array
from wold.core.numerics.jit import kernel, step

_LOG_2PI = 1.8378770664093453
_SETTLED = 1e-13  # the relative change in variances below which the gain is no longer updated
_SINGULAR = 1e-11
_MOST_CANCELLED = 1e-5


class Record(NamedTuple):
    """What the filter saw at each date and observation, given all before it. Empty if not wanted."""

    errors: Array  # [date, p]; zero where missing
    variances: Array  # [date, p]; infinite where missing, and zero where the filter gave up
    gains: Array  # [date, p, p + states]
    states: Array  # [date, state]: the filtered means
    last: Array  # the covariance of the last state


@kernel
def new_record(dates: int, p: int, states: int) -> Record:
    return Record(
        np.zeros((dates, p)),
        np.full((dates, p), np.inf),
        np.zeros((dates, p, p + states)),
        np.zeros((dates, states)),
        np.zeros((states, states)),
    )


@kernel
def stationary_covariance(transition: Array, added: Array) -> Array:
    """Solves `P = A P A' + Q` by doubling; NaN if there is no solution."""
    total, power, size = added.copy(), transition, len(added)
    for _ in range(30):
        largest = 0.0
        for i in range(size):
            for j in range(size):
                largest += abs(power[i, j])
        if largest < 1e-9:
            return total
        if not largest < 1e100:
            break
        more = power @ total @ power.T
        for i in range(size):
            for j in range(size):
                total[i, j] += 0.5 * (more[i, j] + more[j, i])
        power = power @ power
    return np.full((size, size), np.nan)


@kernel
def joint_covariance(loading: Array, spread: Array, noise: Array) -> Array:
    """`G P G' + noise`"""
    joint = loading @ spread @ loading.T
    for i in range(len(joint)):
        for j in range(len(joint)):
            joint[i, j] += noise[i, j]
    return joint


@kernel
def filter_by_riccati(
    loading: Array, noise: Array, first: Array, data: Array, presample: int, record: Record
) -> float:
    """The log likelihood, or −∞ if the observations have a singular covariance.

    `noise` is `E E'` plus the measurement errors' variances, and `first` the joint covariance at the first date.
    """
    (size, ns), (dates, p) = loading.shape, data.shape
    joint, spread, half = first.copy(), np.zeros((ns, ns)), np.empty((size, ns))
    gains, variances, before = np.zeros((p, size)), np.empty(p), np.empty(size)
    state, mean, across = np.zeros(ns), np.empty(size), np.ascontiguousarray(loading.T)
    total, logs, settled = 0.0, 0.0, False
    for t in range(dates):
        for j in range(p if t else 0):
            settled = settled and np.isnan(data[t, j]) == np.isnan(data[t - 1, j])
        if not settled:
            if t:
                np.dot(loading, spread, half)
                np.dot(half, across, joint)
            for i in range(size):
                _add_multiple(joint[i], 1.0 if t else 0.0, noise[i])
                before[i] = joint[i, i]
            logs = 0.0
            for j in range(p):
                if not np.isnan(data[t, j]):
                    variances[j] = joint[j, j]
                    if not variances[j] > _SINGULAR * (before[j] + 1e-3 * first[j, j]):
                        if len(record.errors):
                            record.variances[t, j] = 0.0
                        return -np.inf
                    logs += np.log(variances[j]) + _LOG_2PI
                    for i in range(size):
                        gains[j, i] = joint[j, i] / variances[j] if i >= j else 0.0
                    for i in range(j + 1, size):
                        _add_multiple(joint[i], -gains[j, i], joint[j])
            settled = t > 0
            for i in range(ns):
                settled = settled and abs(joint[p + i, p + i] - spread[i, i]) <= _SETTLED * before[p + i]
                for k in range(ns):
                    spread[i, k] = 0.5 * (joint[p + i, p + k] + joint[p + k, p + i])
        _predict(across, state, mean)
        squares = 0.0
        for j in range(p):
            if not np.isnan(data[t, j]):
                error = data[t, j] - mean[j]
                squares += error * error / variances[j]
                _add_multiple(mean, error, gains[j])
                if len(record.errors):
                    record.errors[t, j], record.variances[t, j] = error, variances[j]
                    _add_multiple(record.gains[t, j], 1.0, gains[j])
        for i in range(ns):
            state[i] = mean[p + i]
        if len(record.errors):
            _add_multiple(record.states[t], 1.0, state)
        total -= 0.5 * (logs + squares) if t >= presample else 0.0
    for i in range(len(record.last)):
        _add_multiple(record.last[i], 1.0, spread[i])
    return total


@kernel
def filter_by_chandrasekhar(loading: Array, noise: Array, first: Array, data: Array, presample: int) -> float:
    """The same from the stationary covariance and with nothing missing; NaN where it would be inaccurate.

    The states' covariance then falls at each date by `L L'`, where L has only `p` columns, so the filter needs
    only L and the first columns of the joint covariance's Cholesky factor, which a hyperbolic reflection
    downdates (Morf and Kailath, 1975).
    """
    (size, ns), (dates, p) = loading.shape, data.shape
    root, across = np.zeros((p, size)), np.ascontiguousarray(loading.T)
    # The rows of L', and then the state, so that one product moves them all.
    carried, moved, mixed = np.zeros((p + 1, ns)), np.zeros((p + 1, size)), np.empty(size)
    for j in range(p):
        _add_multiple(root[j], 1.0, first[j])
        for k in range(j):
            _add_multiple(root[j], -root[k, j], root[k])
        if not root[j, j] > _MOST_CANCELLED * first[j, j]:
            return np.nan
        scale = 1 / np.sqrt(root[j, j])
        for i in range(size):
            root[j, i] *= scale if i >= j else 0.0
        for i in range(ns):
            carried[j, i] = root[j, p + i]
    total, logs, settled, mean, inverse = 0.0, 0.0, False, moved[p], np.empty(p)
    for t in range(dates):
        if settled:
            _predict(across, carried[p], mean)
        else:
            if t:
                np.dot(carried, across, moved)
                settled = t % 4 == 2 and _negligible(moved, root, noise)
                for j in range(p):
                    _downdate(root[j], moved, j, mixed)
                for j in range(p):
                    _copy(carried[j], moved[j, p:])
            logs = p * _LOG_2PI
            for j in range(p):
                if not root[j, j] ** 2 > _MOST_CANCELLED * first[j, j]:
                    return np.nan
                logs, inverse[j] = logs + 2 * np.log(root[j, j]), 1 / root[j, j]
        squares = 0.0
        for j in range(p):
            error = (data[t, j] - mean[j]) * inverse[j]
            squares += error * error
            _add_multiple(mean, error, root[j])
        _copy(carried[p], mean[p:])
        total -= 0.5 * (logs + squares) if t >= presample else 0.0
    return total


@kernel
def smooth(loading: Array, impact: Array, spread: Array, record: Record) -> tuple[Array, Array]:
    """The expected shocks [date, shock] and starting state, given all the data; `spread` is the latter's prior."""
    (size, ns), (dates, p) = loading.shape, record.errors.shape
    pull, behind, shocks = np.zeros(size), np.zeros(ns), np.empty((dates, impact.shape[1]))
    for t in range(dates - 1, -1, -1):
        for i in range(size):
            pull[i] = behind[i - p] if i >= p else 0.0
        for j in range(p - 1, -1, -1):
            value = record.errors[t, j] / record.variances[t, j]
            for i in range(j + 1, size):
                value -= record.gains[t, j, i] * pull[i]
            pull[j] = value
        _predict(impact, pull, shocks[t])
        _predict(loading, pull, behind)
    start = np.empty(ns)
    _predict(spread, behind, start)
    return shocks, start


@step
def _downdate(row: Array, moved: Array, j: int, mixed: Array) -> None:
    """Clear column `j` of all rows of `moved` but the last, keeping `row row' − moved' moved`."""
    count, squares = len(moved) - 1, 0.0
    for i in range(len(row)):
        mixed[i] = 0.0
    for k in range(count):
        squares += moved[k, j] ** 2
        _add_multiple(mixed, moved[k, j], moved[k])
    old = row[j]
    new = np.sqrt(old * old - squares)
    shrink, share = 1 / new, 1 / (old + new)
    for i in range(len(row)):
        value = (old * row[i] - mixed[i]) * shrink
        mixed[i], row[i] = (row[i] + value) * share, value
    for k in range(count):
        _add_multiple(moved[k], -moved[k, j], mixed)


@step
def _negligible(moved: Array, root: Array, noise: Array) -> bool:
    for i in range(root.shape[1]):
        change, size = 0.0, noise[i, i]
        for j in range(len(root)):
            change, size = change + moved[j, i] ** 2, size + root[j, i] ** 2
        if change > _SETTLED * size:
            return False
    return True


@step
def _predict(rows: Array, weights: Array, out: Array) -> None:
    """`out = weights · rows`"""
    for i in range(len(out)):
        out[i] = 0.0
    for k in range(len(weights)):
        _add_multiple(out, weights[k], rows[k])


@step
def _add_multiple(total: Array, weight: float, part: Array) -> None:
    for i in range(len(total)):
        total[i] += weight * part[i]


@step
def _copy(target: Array, source: Array) -> None:
    for i in range(len(target)):
        target[i] = source[i]
