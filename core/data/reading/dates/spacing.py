"""The frequency that the spacing of days or months shows."""

import numpy as np

from wold.core.data.periods import Frequency, Integers, days_of, ordinals_of, weekday_of

BY_PER_YEAR = {frequency.per_year: frequency for frequency in Frequency}  # annual replaces undated


def distinct(ordinals: Integers) -> Integers:
    """In order. Ordinals lie close together, so marking them is quicker than sorting."""
    if not ordinals.size or (least := ordinals.min()) == (most := ordinals.max()):
        return ordinals[:1]
    present = np.zeros(most - least + 1, bool)
    present[ordinals - least] = True
    return np.flatnonzero(present) + least


def spaced_frequency(ordinals: Integers, written: Frequency) -> Frequency:
    """Quarters, say, are often written as their first day or their last month."""
    dates = distinct(ordinals)
    if written not in (Frequency.DAILY, Frequency.MONTHLY) or len(dates) < 2:
        return written
    months = dates
    if written is Frequency.DAILY:
        step = np.median(np.diff(dates))
        if step < 27 or not _same_time_of_month(dates):
            weekdays = np.bincount(weekday_of(dates), minlength=7)
            # A holiday may move a week's date; meetings that are mostly on one weekday keep their own.
            if step == 7 or (step >= 6 and weekdays.max() >= (0.8 if step <= 14 else 1) * len(dates)):
                return Frequency.WEEKLY
            return Frequency.DAILY if weekdays[5:].any() else Frequency.WEEKDAILY
        months = distinct(ordinals_of(dates, Frequency.MONTHLY))
    steps = np.diff(months)
    for length in (12, 6, 3):
        if steps.size and np.mean(steps % length == 0) >= 0.75 and np.diff(months // length).all():
            return BY_PER_YEAR[12 // length]
    return Frequency.MONTHLY


def _same_time_of_month(days: Integers) -> bool:
    months = ordinals_of(days, Frequency.MONTHLY)
    from_start, from_end = (
        days - days_of(months, Frequency.MONTHLY),
        days_of(months + 1, Frequency.MONTHLY) - days,
    )
    one_a_month = len(days) > 5 and np.mean(np.diff(months) == 1) > 0.9
    return bool(
        one_a_month or any(np.mean(np.abs(d - np.median(d)) <= 4) >= 0.8 for d in (from_start, from_end))
    )


def recast(ordinals: Integers, written: Frequency, frequency: Frequency) -> Integers:
    return ordinals if written is frequency else ordinals_of(days_of(ordinals, written), frequency)


def at_own_frequency(ordinals: Integers, written: Frequency) -> tuple[Frequency, Integers]:
    frequency = spaced_frequency(ordinals, written)
    return frequency, recast(ordinals, written, frequency)


def fullness(ordinals: Integers, written: Frequency) -> float:
    """The share of the periods from the first to the last that occur, less if dates have to share them."""
    dates = distinct(at_own_frequency(ordinals, written)[1])
    return len(dates) ** 2 / len(distinct(ordinals)) / (np.ptp(dates) + 1) if len(dates) else 0.0


def steadiness(ordinals: Integers, written: Frequency) -> float:
    """The share of the moves from one row to the next that are of one period."""
    moves = np.abs(np.diff(at_own_frequency(ordinals, written)[1]))
    return float(np.mean(moves[moves > 0] == 1)) if moves.any() else 0.0
