"""Weighted means and quantiles of many quantities at once."""

import numpy as np

from wold.core.numerics.arrays import Array, Indices
from wold.core.numerics.jit import kernel, step
from wold.core.numerics.parallel import Workers, blocks

PROBABILITIES = (0.05, 0.16, 0.5, 0.84, 0.95)
_VALUES_PER_CHUNK = 200_000
_RANGE_SAMPLE = 128
# So that rounding in a sum of equal weights cannot move a quantile to the next draw.
_JUST_UNDER = 1 - 1e-11


def effective_size(weights: Array) -> float:
    return float(weights.sum() ** 2 / np.square(weights).sum()) if len(weights) else 0.0


def summarise(
    values: Array, weights: Array, workers: Workers, probabilities: tuple[float, ...] = PROBABILITIES
) -> Array:
    """The mean and then the quantiles over the last axis; all NaN where a draw is not finite.

    A quantile is the smallest draw with at least that share of the weight at or below it.
    """
    rows = np.ascontiguousarray(values, dtype=np.float64).reshape(-1, values.shape[-1])
    shares, levels = weights / weights.sum(), np.array(probabilities) * _JUST_UNDER
    out = np.empty((len(rows), 1 + len(levels)))
    chunks = blocks(len(rows), max(1, _VALUES_PER_CHUNK // len(weights)))
    workers.each(lambda chunk: _summarise(rows[chunk], shares, levels, out[chunk]), chunks)
    return out.reshape(*values.shape[:-1], 1 + len(levels))


@kernel
def _summarise(rows: Array, shares: Array, levels: Array, out: Array) -> None:
    """Instead of sorting, find from a histogram the bin of each quantile, and select within that bin."""
    draws = rows.shape[1]
    count = min(max(draws // 3, 4), 4096)
    bins, mass = np.empty(draws, np.int16), np.empty(count)
    wanted = np.zeros(count, np.int16)
    candidates, members = np.empty(draws, np.int64), np.empty(draws + 1, np.int64)
    chosen, remaining = np.empty(len(levels), np.int64), np.empty(len(levels))
    for row in range(rows.shape[0]):
        values = rows[row]
        mean = 0.0
        for d in range(draws):
            mean += values[d] * shares[d]
        if not np.isfinite(mean):
            for q in range(out.shape[1]):
                out[row, q] = np.nan
            continue
        out[row, 0] = mean
        highest = _fill_histogram(values, shares, bins, mass)
        below, at = 0.0, 0
        for q in range(len(levels)):
            while at < highest and (mass[at] == 0 or below + mass[at] < levels[q]):
                below += mass[at]
                at += 1
            chosen[q], remaining[q], wanted[at] = at, levels[q] - below, 1
        found = 0
        for d in range(draws):
            if wanted[np.uint16(bins[d])]:
                candidates[found] = d
                found += 1
        for q in range(len(levels)):
            size, wanted[chosen[q]] = 0, 0
            for c in range(found):
                members[size] = candidates[c]
                size += bins[candidates[c]] == chosen[q]
            out[row, 1 + q] = _select(values, shares, members, size, remaining[q])


@step
def _fill_histogram(values: Array, shares: Array, bins: Indices, mass: Array) -> int:
    """Put each draw in a bin, and return the highest bin with any weight."""
    # The bins span a small sample, which a rare explosive draw is unlikely to stretch; the end bins are open.
    low = high = values[0]
    for d in range(min(len(values), _RANGE_SAMPLE)):
        low, high = min(low, values[d]), max(high, values[d])
    last = len(mass) - 1.0
    scale = last / max(high - low, 1e-300)
    for d in range(len(values)):
        place = (values[d] - low) * scale
        place = place if place > 0.0 else 0.0
        bins[d] = np.int32(place if place < last else last)
    for at in range(len(mass)):
        mass[at] = 0.0
    for d in range(len(values)):
        mass[np.uint16(bins[d])] += shares[d]
    highest = len(mass) - 1
    while mass[highest] == 0:
        highest -= 1
    return highest


@step
def _select(values: Array, shares: Array, members: Indices, count: int, level: float) -> float:
    """Weighted quickselect among `members[:count]`."""
    first, end = 0, count
    while True:
        pivot = values[members[(first + end) // 2]]
        less, more, at = first, end, first
        weight_less = weight_equal = 0.0
        while at < more:
            member = members[at]
            if values[member] < pivot:
                members[at], members[less] = members[less], member
                weight_less += shares[member]
                less, at = less + 1, at + 1
            elif values[member] > pivot:
                more -= 1
                members[at], members[more] = members[more], member
            else:
                weight_equal += shares[member]
                at += 1
        if level <= weight_less and less > first:
            end = less
        elif level > weight_less + weight_equal and more < end:
            first, level = more, level - weight_less - weight_equal
        else:
            return pivot
