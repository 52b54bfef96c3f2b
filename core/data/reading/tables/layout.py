"""From a sheet and its time axis to series: wide or long, or a table of years by months."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace

import numpy as np

from wold.core import settings
from wold.core.data.periods import Frequency, Integers, Period
from wold.core.data.reading import words
from wold.core.data.reading.cells.labels import Labels, crossed, numbered
from wold.core.data.reading.cells.sheet import EMPTY, MISSING, PLAIN, TEXT, Sheet
from wold.core.data.reading.dates.axis import Axis, read_axis
from wold.core.data.reading.dates.search import Timeline, find_column, find_timelines
from wold.core.data.reading.dates.spacing import BY_PER_YEAR, at_own_frequency
from wold.core.data.reading.dates.spellings import Form, read_stamp
from wold.core.data.reading.dates.years import full_year
from wold.core.data.reading.tables.blocks import Block, joined, make_blocks
from wold.core.data.reading.tables.headings import Header, Heading, told_apart
from wold.core.data.reading.tables.rows import check_lengths, check_other_rows, dated_rows
from wold.core.data.reading.tables.stacking import Column, Stack
from wold.core.data.reading.tables.values import Body
from wold.core.data.source import Source
from wold.core.errors import InputError, listing


@dataclass(frozen=True)
class Area:
    """Cells of the file, counted from 0, that play one part: "dates", "names" or "values"."""

    part: str
    rows: Collection[int]
    columns: Collection[int]


def _positions(lines: Integers) -> Collection[int]:
    unbroken = lines.size and (np.diff(lines) == 1).all()
    return range(lines[0], lines[-1] + 1) if unbroken else frozenset(lines.tolist())


@dataclass
class Table:
    blocks: dict[Frequency, Block]
    notes: list[str] = field(default_factory=list)
    found: dict[str, str] = field(default_factory=dict)  # what was recognised, under the keys of Source
    areas: list[Area] = field(default_factory=list)

    def mark(
        self, part: str, sheet: Sheet, rows: Integers | list[int], columns: Integers | list[int]
    ) -> None:
        down, across = (_positions(np.asarray(i) + o) for i, o in ((rows, sheet.top), (columns, sheet.left)))
        self.areas.append(Area(part, across, down) if sheet.turned else Area(part, down, across))


def read_dated(lines: list[Timeline], source: Source) -> Table:
    """`lines` are the possible time axes, best first. Tables side by side each have their own."""
    best = lines[0]
    starts = _table_starts(lines)
    if len(starts) < 2:
        return _DatedTable(best, lines, source).read()
    tables = []
    for start, end in zip([0, *starts[1:]], [*starts[1:], None], strict=True):
        part = best.sheet.part(slice(None), slice(start, end))
        if own := find_timelines(part, settings.replace(source, layout="down")):
            tables.append(_DatedTable(own[0], own, source).read())
    whole = tables[0]
    places = listing(map(best.sheet.column_name, starts), most=4)
    whole.notes.append(f"There are {len(tables)} tables, each with its own dates, in {places}.")
    for table in tables[1:]:
        whole.notes += table.notes
        whole.areas += table.areas
        for frequency, block in table.blocks.items():
            if before := whole.blocks.get(frequency):
                headings = before.headings + block.headings
                names = told_apart([heading.name for heading in headings])
                block = joined(
                    before, block, [replace(h, name=n) for h, n in zip(headings, names, strict=True)]
                )
            whole.blocks[frequency] = block
    return whole


def _table_starts(lines: list[Timeline]) -> list[int]:
    """The column of dates of each table: one that has numbers on both sides and is headed like the best."""
    best = lines[0]
    sheet = best.sheet

    def starts_a_table(line: Timeline) -> bool:
        if line.sheet is not sheet or not line.axis.count == np.count_nonzero(line.axis.per_year) > 1:
            return False
        apart = not sheet.kinds[:, min(line.columns) - 1].any()
        alike = line.heading.rstrip("0123456789._ ") == best.heading.rstrip("0123456789._ ")
        return alike or (apart and (line.heading in words.TIME or line.axis.steadiness > 0.8))

    alike = list(filter(starts_a_table, lines))
    timed = {
        column for line in lines if line in alike or line.heading in words.TIME for column in line.columns
    }
    numbered = [c for c in np.flatnonzero((sheet.kinds >= PLAIN).any(axis=0)).tolist() if c not in timed]
    starts: list[int] = []
    for column in sorted({min(line.columns) for line in alike}):
        if not starts or (any(starts[-1] < c < column for c in numbered) and column < numbered[-1]):
            starts.append(column)
    return starts


def sort_columns(sheet: Sheet, rows: Integers, taken: set[int]) -> tuple[Integers, list[int], list[int]]:
    """The columns of numbers, of text, and of nothing."""
    kinds = sheet.kinds[rows]
    numbers, texts = (kinds >= PLAIN).sum(axis=0), (kinds == TEXT).sum(axis=0)
    valued = (numbers > 0) & (numbers >= texts)
    for column in np.flatnonzero((numbers > 0) & ~valued).tolist():  # an unknown mark among numbers
        own = kinds[:, column]
        marks, figures = (sheet.labels(rows[which], column).texts for which in (own == TEXT, own >= PLAIN))
        valued[column] = len(marks) <= 2 and len(figures) > 2
    free = np.ones(sheet.width, bool)
    free[list(taken)] = False
    wordy = ~valued & (texts > 0)
    return (
        np.flatnonzero(free & valued),
        np.flatnonzero(free & wordy).tolist(),
        np.flatnonzero(free & ~valued & ~wordy).tolist(),
    )


def is_counter(sheet: Sheet, rows: Integers, column: int, name: str) -> bool:
    values = sheet.values[rows, column]
    return name in words.COUNTER and len(values) > 1 and bool((np.diff(values) == 1).all())


class _DatedTable:
    def __init__(self, line: Timeline, others: list[Timeline], source: Source) -> None:
        if line.axis.doubt:
            raise line.axis.doubt
        self.line, self.sheet, self.source = line, line.sheet, source
        self.rows = dated_rows(line)
        timed = {
            o.columns[0]
            for o in others
            if o.sheet is line.sheet and o.heading in words.TIME and o.heading.lower() != "data"
        }
        self.valued, self.wordy, self.blank = sort_columns(self.sheet, self.rows, {*line.columns, *timed})
        if self.sheet.turned:  # what stands above the dates is notes
            self.valued = self.valued[self.valued > min(line.columns)]
            self.wordy = [column for column in self.wordy if column > min(line.columns)]
        if not self.valued.size:
            raise InputError(f"There is no column of numbers beside the dates in {self._where()}.")
        self.header = self._header()
        self.table = Table({}, list(line.axis.notes))

    def _where(self) -> str:
        return listing(map(self.sheet.column_name, self.line.columns))

    def _header(self) -> Header:
        return Header(self.sheet, int(self.rows[0]), self.valued, self.line.columns, self.source)

    def read(self) -> Table:
        sheet, line, table = self.sheet, self.line, self.table
        naming = [row.number for row in self.header.naming]
        if sheet.turned:
            check_lengths(sheet, self.valued, line.columns[-1])
        else:
            check_lengths(sheet, self.rows, max(naming, key=self._length, default=None))
        names = self.header.names(np.arange(sheet.width))
        long = self._choose_values(names)
        table.notes += check_other_rows(line, self.rows, self.valued, naming)
        axis = replace(
            line.axis, per_year=line.axis.per_year[self.rows], ordinals=line.axis.ordinals[self.rows]
        )
        labels = [
            Column(**vars(sheet.labels(self.rows, column)), heading=names[column]) for column in self.wordy
        ]
        stack = Stack(labels, crossed(axis.ordinals, numbered(axis.per_year)[0]), long)
        if not stack.long:
            self._note_unread(labels)
        seasons = self._seasons(names, axis)
        columns = np.array(list(seasons)) if seasons else self._with_empty_series(names, stack.long)
        own = [self._table_heading()] if seasons else self.header.headings(columns)
        headings = stack.headings(own)

        def describe(i: int, j: int) -> str:
            name = headings[stack.groups[i] * len(own) + (0 if seasons else j)].name
            return f"{name} in {self._date(axis, i)}{' ' + seasons[columns[j]] if seasons else ''}"

        def owner(i: Integers, j: Integers) -> Integers:
            return stack.groups[i] * len(own) + (0 if seasons else j)

        body = Body(sheet, self.rows, columns, self.source, describe, owner)
        rows, groups, values = self.rows, stack.groups, body.values
        if seasons:
            axis = self._unfolded(list(seasons.values()))
            rows, groups, values = (
                rows.repeat(len(seasons)),
                groups.repeat(len(seasons)),
                values.reshape(-1, 1),
            )
        table.blocks = make_blocks(
            axis, groups, values, headings, self.source, lambda i: sheet.row_name(rows[i])
        )
        table.notes += body.notes + [note for block in table.blocks.values() if (note := block.skipped())]
        table.found = {
            "layout": "across" if sheet.turned else "down",
            "time": ",".join(map(sheet.column_key, line.columns)),
            "header": ",".join(map(sheet.row_key, naming)),
            "value": sheet.column_key(columns[0]) if long else "",
        }
        table.mark("dates", sheet, self.rows, list(line.columns))
        table.mark("names", sheet, naming, columns)
        table.mark(
            "names", sheet, self.rows, [c for c in self.wordy if names[c] in [k.heading for k in stack.keys]]
        )
        table.mark("values", sheet, self.rows, columns)
        return table

    def _length(self, row: int) -> int:
        return 0 if self.sheet.lengths is None else int(self.sheet.lengths[row])

    @staticmethod
    def _date(axis: Axis, i: int) -> Period:
        alike = axis.per_year == axis.per_year[i]
        frequency, ordinals = at_own_frequency(axis.ordinals[alike], BY_PER_YEAR[axis.per_year[i]])
        if frequency.by_day:
            return Period(Frequency.DAILY, int(axis.ordinals[i]))
        return Period(frequency, int(ordinals[np.count_nonzero(alike[:i])]))

    def _choose_values(self, names: list[str]) -> bool:
        """Keep only the columns of data in `valued`. Returns whether one column holds all the values."""
        sheet, rows = self.sheet, self.rows
        columns = self.valued.tolist()
        if (
            len(columns) > 1
            and columns[0] < min(self.line.columns)
            and is_counter(sheet, rows, columns[0], names[columns[0]])
        ):
            del columns[0]
        repeated = self.line.axis.count <= 0.75 * len(rows)
        # Labels such as NA or x look like missing values.
        unlike = [
            c
            for c in self.blank[:200]
            if c < columns[0] and names[c] in words.DIMENSION and sheet.kinds[rows, c].all()
        ]
        self.wordy, self.blank = sorted(self.wordy + unlike), [c for c in self.blank if c not in unlike]
        chosen = [column for column in columns[:200] if names[column] in words.VALUE]
        if self.source.value:
            chosen = [find_column(sheet, self.source.value, "value")]
        elif len(chosen) != 1 or not (repeated or len(self.wordy) >= len(columns)):
            chosen = []
        codes = [c for c in columns if c not in chosen and names[c] in words.DIMENSION] if repeated else []
        if repeated and not codes and not self.wordy and columns[1:] and columns[0] < min(self.line.columns):
            codes = columns[:1] if (sheet.values[rows, columns[0]] % 1 == 0).all() else []  # a panel's units
        codes = [c for c in codes if len(np.unique(sheet.values[rows, c])) <= len(rows) / 2]
        self.wordy = sorted({*self.wordy, *codes} - set(chosen))
        kept = chosen or [c for c in columns if c not in codes and not self._is_date_part(c, names[c])]
        if chosen and (rest := [names[c] for c in columns if c not in {*chosen, *codes}]):
            self.table.notes.append(
                f"The values are in {names[chosen[0]]} (value), not {listing(rest, 'or', 4)}."
            )
        if kept and kept != self.valued.tolist():
            self.valued = np.array(kept)
            self.header = self._header()
        return bool(chosen)

    def _is_date_part(self, column: int, name: str) -> bool:
        if not self.sheet.values[self.rows[0], column].is_integer() or not (
            name in words.QUARTER or name in words.MONTH
        ):
            return False
        return bool(np.isin(self.sheet.values[self.rows, column], range(1, 13)).all())

    def _note_unread(self, labels: list[Column]) -> None:
        unread = [
            column.heading
            for column in labels
            if column.heading
            and column.heading not in words.FLAG
            and column.heading not in words.TIME
            and max(map(len, column.texts)) > 2
        ]
        if unread:
            self.table.notes.append(f"Left out, as they hold text: {listing(unread, most=4)}.")

    def _with_empty_series(self, names: list[str], long: bool) -> Integers:
        """A series without values is still a series; an empty flag column or a footnote is not."""
        sheet = self.sheet
        full = [
            row.number
            for row in self.header.rows
            if row.complete and (sheet.turned or row in self.header.naming)
        ]
        empty = []
        for column in [] if long else self.blank:
            marked = (sheet.kinds[self.rows, column] >= MISSING).any()
            headed = all(sheet.kinds[row, column] != EMPTY for row in full) and sheet.kinds[:, column].any()
            among = not sheet.turned or (min(self.line.columns) < column and (len(full) > 1 or marked))
            name = names[column]
            if (
                name
                and headed
                and among
                and not any(name in kind for kind in (words.FLAG, words.NOTE, words.TIME))
            ):
                empty.append(column)
        return np.array(sorted([*self.valued.tolist(), *empty]))

    def _seasons(self, names: list[str], axis: Axis) -> dict[int, str]:
        """In a table of years by months or quarters, the column of each of those."""
        if (axis.per_year != 1).any() or len(self.valued) > 30:
            return {}
        stamps = {
            column: read_stamp(names[column]) for column in sorted([*self.valued.tolist(), *self.blank])
        }
        seasonal = {column: stamp for column, stamp in stamps.items() if stamp and stamp.form is Form.SEASON}
        rest = [names[c] for c in self.valued if c not in seasonal and names[c] not in words.TOTAL]
        for count in (12, 4):
            own = {column: stamp for column, stamp in seasonal.items() if stamp.per_year >= count}
            own = {c: s for c, s in own.items() if s.per_year == max(t.per_year for t in own.values())}
            money = count == 4 and any(re.fullmatch(r"[mM]\d", names[column]) for column in own)
            if (
                len({stamp.season for stamp in own.values()}) == len(own) == count
                and not money
                and len(rest) < 3
            ):
                if others := [names[column] for column in self.valued if column not in own]:
                    self.table.notes.append(f"Left out of the table of years: {listing(others)}.")
                return {column: names[column] for column in own}
        return {}

    def _table_heading(self) -> Heading:
        """A table of years by months is named in the notes above it, if at all."""
        top = self.sheet.turn() if self.sheet.turned else self.sheet
        limit = min(self.line.columns) if self.sheet.turned else self.header.naming[0].number
        lines = [texts for row in range(limit) if (texts := list(filter(None, top.texts(row, slice(8)))))]
        name, title = (
            next((texts[1] for texts in lines if len(texts) > 1 and texts[0] in kind), "")
            for kind in (words.IDENTIFIER, words.TITLE)
        )
        return Heading(name or "value", title or (lines[0][0] if lines else ""))

    def _unfolded(self, seasons: list[str]) -> Axis:
        years = [full_year(self.line.texts[row]) or self.line.texts[row] for row in self.rows]
        axis = read_axis(Labels.of([f"{year} {season}" for year in years for season in seasons]), self.source)
        if axis.doubt or not axis.per_year.all():
            raise axis.doubt or InputError(
                f"The years in {self._where()} do not go with the headings to make dates."
            )
        self.table.notes = [
            note for note in self.table.notes if note not in self.line.axis.notes
        ] + axis.notes
        return axis
