"""The kernels that solve a model's equations for its errors, and refit the errors' processes."""

from typing import NamedTuple

import numpy as np

from wold.core.equations.doubling import SOLVED, decision_rule, eliminate
from wold.core.equations.system import Program
from wold.core.numerics.arrays import Array, Indices
from wold.core.numerics.jit import kernel, step
from wold.core.numerics.lanes import dot

SINGULAR, EXPLODED, RESTLESS = range(3, 6)  # beyond the solver's statuses
_SETTLED = 1e-11
_NEAR = 1e-2  # a change below which the rounds are all but linear
_PATIENCE, _MOST_ROUNDS = 60, 2000
_MOST_PERSISTENT = 0.9999


class Layout(NamedTuple):
    observed: Indices  # among y
    hidden: Indices
    shocks: Indices  # those that have a variance
    forecast: (
        Indices  # for each forward-looking variable, its place among the observed if LIML forecasts it, or −1
    )
    processes: Indices  # [process, (row, variable, place in `shocks`, 1 if integrated, number of lags)]
    lags: Indices  # [process, term, (lag, column)]
    lost: int  # dates before the first error
    first: int  # and before the first innovation
    permanent: Indices  # for each shock, 1 if its effect lasts; its mean is then a drift, and is kept
    removed: Indices  # and how many terms of a trend its error loses: 0, 1 or 2
    opening: Array  # the states at the first date, from its data


@kernel
def settle(
    program: Program,
    layout: Layout,
    matrix: Array,
    rule: Array,
    forecasts: Array,
    data: Array,
    rounds: Indices,
) -> tuple[int, Array, Array, Array]:
    """Refits `matrix` in place. After UNSURE, call again with its `rule`, which is otherwise empty."""
    count, dates = len(layout.processes), len(data)
    errors, innovations = (
        np.empty((count, dates - layout.lost)),
        np.empty((dates - layout.first, len(layout.shocks))),
    )
    # One row a date: the states that it inherits, and then its data.
    ns, p = len(program.states), len(layout.observed)
    known, status = np.empty((dates + 1, ns + p)), SOLVED
    past, seen = np.zeros((3, 2, count, layout.lags.shape[1])), 0
    while True:
        if len(rule) == 0:
            status, rule = decision_rule(program, matrix)
        if status != SOLVED:
            break
        gain = _inversion(program, layout, matrix, rule, forecasts)
        status = _filter(program.states, layout, gain, data, known) if len(gain) else SINGULAR
        if status != SOLVED:
            break
        for k in range(count):
            _apply(gain[layout.processes[k, 1]], known[layout.lost :], errors[k])
        # The plain iteration may swing to and fro, which half steps cure.
        change, share = 0.0, 1.0 if rounds[0] < _PATIENCE else 0.5
        for k in range(count):
            change += _refit(layout, k, errors[k], matrix, ns, share, past[seen % 3, :, k])
        rounds[0], seen = rounds[0] + 1, seen + 1
        if change < _SETTLED:
            _innovations(layout, matrix, gain, known, errors, innovations)
            break
        if rounds[0] > _MOST_ROUNDS or not change < np.inf:
            status = RESTLESS if change < np.inf else SINGULAR
            break
        rule = np.empty((0, 0))
        if seen >= 3 and change < _NEAR and rounds[0] < _PATIENCE:
            _extrapolate(layout, matrix, ns, past[(seen - 1) % 3], past[(seen - 2) % 3], past[seen % 3])
    return status, rule, errors, innovations


@kernel
def _inversion(program: Program, layout: Layout, matrix: Array, rule: Array, forecasts: Array) -> Array:
    """y_t and then the shocks, from the inherited states and the data of t; empty if they do not follow."""
    n, ns, nf, p = program.size, len(program.states), len(program.forward), len(layout.observed)
    work, current = np.empty((n, n + ns + p)), np.empty(n)
    for i in range(n):
        for j in range(n):
            current[j] = matrix[i, ns + j]
        for k in range(nf):
            weight, place = matrix[i, ns + n + k], layout.forecast[k]
            for j in range(ns if place < 0 else 0):
                current[program.states[j]] += weight * rule[program.forward[k], j]
            for j in range(0 if place < 0 else p):
                current[layout.observed[j]] += weight * forecasts[place, j]
        for j in range(n - p):
            work[i, j] = current[layout.hidden[j]]
        for j in range(p):
            work[i, n - p + j] = matrix[i, ns + n + nf + layout.shocks[j]]
            work[i, n + ns + j] = -current[layout.observed[j]]
        for j in range(ns):
            work[i, n + j] = -matrix[i, j]
    gain = np.zeros((n + p if eliminate(work) else 0, ns + p))
    for i in range(n if len(gain) else 0):
        for j in range(ns + p):
            gain[layout.hidden[i] if i < n - p else p + i, j] = work[i, n + j]
    for j in range(p if len(gain) else 0):
        gain[layout.observed[j], ns + j] = 1.0
    return gain


@kernel
def _filter(states: Indices, layout: Layout, gain: Array, data: Array, known: Array) -> int:
    (dates, p), ns = data.shape, len(states)
    # A made-up mistake in the first states goes along, to see whether it dies out.
    mistake, later = 1 / np.arange(1.0, ns + 1), np.empty(ns)
    for i in range(ns):
        known[1, i] = dot(layout.opening[i], data[0])
    for t in range(1, dates):
        for j in range(p):
            known[t, ns + j] = data[t, j]
        for i in range(ns):
            total = 0.0
            for j in range(ns + p):
                total += gain[states[i], j] * known[t, j]
            known[t + 1, i] = total
    for _ in range(min(dates, 64)):
        for i in range(ns):
            later[i] = dot(mistake, gain[states[i]])
        mistake, later = later, mistake
    return SOLVED if dot(mistake, mistake) < 1e12 else EXPLODED


@kernel
def _refit(
    layout: Layout, k: int, errors: Array, matrix: Array, ns: int, share: float, record: Array
) -> float:
    """Least squares with no constant, or in differences with one. Returns the change, or NaN.

    `record` receives the coefficients, and then their changes.
    """
    row, variable, own_shock, integrated, size = layout.processes[k]
    lags, columns = layout.lags[k, :size, 0], layout.lags[k, :size, 1]
    reach, free = lags[size - 1], size - integrated
    values = errors - _trend(errors, layout.removed[own_shock]) if layout.removed[own_shock] else errors
    terms, work = np.empty((free + 1, len(values) - reach)), np.empty((free, free + 1))
    for i in range(free + 1):
        # With the coefficients summing to one, everything is measured from the longest lag.
        term, source, total = terms[i], values[reach - (lags[i] if i < free else 0) :], 0.0
        for t in range(len(term)):
            term[t] = source[t] - integrated * values[t]
            total += term[t]
        for t in range(len(term) * integrated):
            term[t] -= total / len(term)
    for i in range(free):
        scale = 1 / dot(terms[i], terms[i])
        for j in range(free + 1):
            work[i, j] = dot(terms[i], terms[j]) * scale
    if not eliminate(work):
        return np.nan
    total, change = 0.0, 0.0
    for i in range(free):
        total += work[i, free]
    shrink = _MOST_PERSISTENT / abs(total) if not integrated and abs(total) > 0.99999 else 1.0
    for i in range(size):
        fitted, own = work[i, free] * shrink if i < free else 1 - total, matrix[row, ns + variable]
        gap = fitted + matrix[row, columns[i]] / own
        matrix[row, columns[i]] -= share * gap * own
        record[0, i], record[1, i], change = fitted, gap, change + abs(gap)
    return change


@kernel
def _extrapolate(layout: Layout, matrix: Array, ns: int, now: Array, last: Array, before: Array) -> None:
    """Anderson's step: move to the mix of three rounds' records whose change would be least."""
    aa = ab = bb = a_now = b_now = 0.0
    for k in range(now.shape[1]):
        for i in range(now.shape[2]):
            a, b = now[1, k, i] - last[1, k, i], now[1, k, i] - before[1, k, i]
            aa, ab, bb = aa + a * a, ab + a * b, bb + b * b
            a_now, b_now = a_now + a * now[1, k, i], b_now + b * now[1, k, i]
    moves = np.empty(now.shape[2])
    determinant, first, second = aa * bb - ab * ab, a_now / aa, 0.0
    if determinant > 1e-12 * aa * bb:
        first, second = (a_now * bb - b_now * ab) / determinant, (b_now * aa - a_now * ab) / determinant
    for k in range(now.shape[1]):
        row, variable, _, integrated, size = layout.processes[k]
        length = persistence = 0.0
        for i in range(size):
            move = first * (last[0, k, i] - now[0, k, i]) + second * (before[0, k, i] - now[0, k, i])
            moves[i], length, persistence = move, length + abs(move), persistence + now[0, k, i] + move
        # A step past a unit root would leave the model without a solution.
        if length < _NEAR and (integrated or abs(persistence) < 0.999):
            for i in range(size):
                matrix[row, layout.lags[k, i, 1]] -= moves[i] * matrix[row, ns + variable]


@kernel
def _innovations(layout: Layout, matrix: Array, gain: Array, known: Array, errors: Array, out: Array) -> None:
    """The shocks that the filter found, less what each error's trend puts into its own."""
    (dates, p), ns = out.shape, known.shape[1] - out.shape[1]
    shocks, first_shock = np.empty(dates), ns + len(gain) - p + len(layout.forecast)
    for j in range(p):
        _apply(gain[len(gain) - p + j], known[layout.first :], shocks)
        terms = 0 if layout.permanent[j] else layout.removed[j]
        fitted = _trend(shocks, terms)
        for k in range(len(errors)):
            row, variable, own, _, size = layout.processes[k]
            if own == j:
                trend, scale = _trend(errors[k], terms), -1 / matrix[row, first_shock + layout.shocks[j]]
                for t in range(dates):
                    at = t + layout.first - layout.lost
                    total = matrix[row, ns + variable] * trend[at]
                    for i in range(size):
                        total += matrix[row, layout.lags[k, i, 1]] * trend[at - layout.lags[k, i, 0]]
                    fitted[t] = scale * total
        for t in range(dates):
            out[t, j] = shocks[t] - fitted[t]


@kernel
def _trend(values: Array, terms: int) -> Array:
    """The least-squares fit of nothing, a constant, or a line."""
    n, mean, slope = len(values), 0.0, 0.0
    for t in range(n if terms else 0):
        mean += values[t] / n
        slope += (terms - 1) * (t - (n - 1) / 2) * values[t] * 12 / (n * (n * n - 1.0))
    return mean + slope * (np.arange(n) - (n - 1) / 2)


@step
def _apply(weights: Array, rows: Array, out: Array) -> None:
    for t in range(len(out)):
        total = 0.0
        for j in range(len(weights)):
            total += weights[j] * rows[t, j]
        out[t] = total
