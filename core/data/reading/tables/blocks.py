"""Observations put on a regular calendar, in one block for each frequency."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from wold.core.data.periods import Frequency, Integers, Period, weekday_of
from wold.core.data.reading.cells.labels import numbered
from wold.core.data.reading.cells.sheet import MAX_CELLS, Mask, run_of
from wold.core.data.reading.dates.axis import Axis
from wold.core.data.reading.dates.spacing import BY_PER_YEAR, distinct, recast, spaced_frequency
from wold.core.data.reading.tables.headings import Heading
from wold.core.data.series import Floats, Series
from wold.core.data.source import Source
from wold.core.errors import InputError


@dataclass(frozen=True, eq=False)
class Block:
    start: Period
    headings: list[Heading]
    values: Floats  # [series, periods]
    listed: Mask  # the periods that have a row in the file

    def skipped(self) -> str:
        """A sentence on the periods that have no row, other than holidays."""
        absent = np.flatnonzero(~self.listed)
        if self.start.frequency.per_year > 52 or not absent.size:
            return ""
        more = f", nor for {len(absent) - 1:,} later periods" if len(absent) > 1 else ""
        return f"There is no row for {self.start + absent[0]}{more}."

    def series(self) -> list[Series]:
        self.values.flags.writeable = False  # readings are cached and shared
        return [
            Series(heading.name, self.start, values, heading.title, heading.units)
            for heading, values in zip(self.headings, self.values, strict=True)
        ]


def make_blocks(
    axis: Axis,
    groups: Integers,
    values: Floats,
    headings: list[Heading],
    source: Source,
    place: Callable[[int], str],
) -> dict[Frequency, Block]:
    """Row i of `values` belongs to group `groups[i]`, whose columns have consecutive `headings`."""
    per_year, ordinals = _settle(axis, groups, source)
    blocks = {}
    width = values.shape[1]
    for count in distinct(per_year).tolist():
        rows = np.flatnonzero(per_year == count)
        run = run_of(rows)
        held = np.bincount(groups[run]) > 0
        members, slots = np.flatnonzero(held), (np.cumsum(held) - 1)[groups[run]]
        days = axis.ordinals[run][axis.per_year[run] == Frequency.DAILY.per_year]
        weekday = int(np.bincount(weekday_of(days)).argmax()) if days.size else 6
        start = Period(BY_PER_YEAR[count], int(ordinals[run].min()), weekday)
        offsets = ordinals[run] - start.ordinal
        length = int(offsets.max()) + 1
        if length * len(members) * width > 4 * MAX_CELLS:
            raise InputError(
                f"{len(members) * width:,} series from {start} to {start + (length - 1)} are more "
                f"than Wold holds: the limit is {4 * MAX_CELLS:,} values."
            )
        if repeat := _first_repeat(slots * length + offsets):
            first, second = rows[list(repeat)].tolist()
            name = f" for {headings[groups[first] * width].name}" if len(members) > 1 or width == 1 else ""
            century = axis.short_years and length > 98 * count
            cause = " Two-digit years cannot tell one century from the next: write them with four." * century
            raise InputError(
                f"The date {start + offsets[repeat[0]]} appears twice{name}, in {place(first)} "
                f"and {place(second)}.{cause}"
            )
        if len(members) == 1 and (slip := _out_of_turn(offsets)):
            raise InputError(
                f"The date {start + offsets[slip]} in {place(rows[slip])} stands between "
                f"{start + offsets[slip - 1]} and {start + offsets[slip + 1]}. Is it mistyped?"
            )
        if len(members) == 1 and len(values) == len(rows) == length and (np.diff(offsets) == 1).all():
            matrix = values.T  # already in order, and a large file is not worth copying
        else:
            matrix = np.full((len(members), width, length), np.nan)
            matrix[slots, :, offsets] = values[run]
        own = [headings[group * width + column] for group in members.tolist() for column in range(width)]
        listed = np.bincount(offsets) > 0
        blocks[start.frequency] = Block(start, own, matrix.reshape(-1, length), listed)
    return blocks


def _out_of_turn(offsets: Integers) -> int:
    """In dates that are otherwise in order, one that takes the place of a date that is nowhere; else 0."""
    steps = np.diff(offsets)
    odd = np.flatnonzero(np.abs(steps) != 1)
    if len(odd) != 2 or odd[1] != odd[0] + 1 or abs(steps[odd].sum()) != 2 or len(offsets) < 5:
        return 0
    return 0 if (offsets[odd[0]] + offsets[odd[0] + 2]) // 2 in offsets else int(odd[1])


def _first_repeat(keys: Integers) -> tuple[int, int] | None:
    if len(distinct(keys)) == len(keys):
        return None
    codes, firsts = numbered(keys)
    again = int(np.argmax(codes != np.arange(len(keys))))
    return int(firsts[codes[again]]), again


def _settle(axis: Axis, groups: Integers, source: Source) -> tuple[Integers, Integers]:
    """The true frequency of each row, as periods a year, and its ordinal at that frequency."""
    per_year = axis.per_year.copy()
    for written, rows in axis.blocks():
        per_year[run_of(rows)] = spaced_frequency(axis.ordinals[run_of(rows)], written).per_year
        if written is Frequency.DAILY and groups.any():  # stacked series may differ in frequency
            order = rows[np.argsort(groups[rows], kind="stable")]
            for own in np.split(order, np.flatnonzero(np.diff(groups[order])) + 1):
                frequency = spaced_frequency(axis.ordinals[own], written)
                if len(own) > 3 and frequency is not Frequency.WEEKDAILY:
                    per_year[own] = frequency.per_year
    counts = np.bincount(per_year)
    usual = int(counts.argmax())
    # A date or two in a finer spelling than the rest, as a spreadsheet program leaves them, are no block.
    per_year[(counts < min(3, counts[usual]))[per_year] & (axis.per_year > usual)] = usual
    if source.frequency and (wanted := Frequency(source.frequency).per_year) not in per_year:
        per_year[axis.per_year >= wanted] = wanted
    ordinals = axis.ordinals.copy()
    for written, rows in axis.blocks() if (per_year != axis.per_year).any() else ():
        for count in distinct(per_year[rows]).tolist():
            own = rows[per_year[rows] == count]
            ordinals[own] = recast(axis.ordinals[own], written, BY_PER_YEAR[count])
    return per_year, ordinals


def joined(left: Block, right: Block, headings: list[Heading]) -> Block:
    """Two tables of one frequency as one."""
    start = min(left.start, right.start)
    length = max(block.start - start + len(block.listed) for block in (left, right))
    values, listed = np.full((len(headings), length), np.nan), np.zeros(length, bool)
    for block, rows in ((left, slice(len(left.headings))), (right, slice(len(left.headings), None))):
        periods = slice(block.start - start, block.start - start + len(block.listed))
        values[rows, periods] = block.values
        listed[periods] |= block.listed
    return Block(start, headings, values, listed)
