"""The part that each column of a table plays: values, labels that tell series apart, or none."""

from dataclasses import replace

import numpy as np

from wold.core.data.periods import Integers
from wold.core.data.reading import words
from wold.core.data.reading.cells.sheet import PLAIN, TEXT, Sheet, run_of
from wold.core.data.reading.dates.search import Timeline, find_column
from wold.core.data.reading.tables.headings import Header
from wold.core.data.source import Source
from wold.core.errors import InputError, listing


def sort_columns(sheet: Sheet, rows: Integers, taken: set[int]) -> tuple[Integers, list[int], list[int]]:
    """The columns of numbers, of text, and of nothing."""
    kinds = sheet.kinds[run_of(rows)]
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


class Columns:
    """Of a dated table. `valued` hold its series, `wordy` its labels, and `blank` nothing."""

    def __init__(self, line: Timeline, others: list[Timeline], rows: Integers, source: Source) -> None:
        self._line, self._sheet, self._rows, self._source = line, line.sheet, rows, source
        sheet, stub = line.sheet, min(line.columns)
        timed = [
            other.columns[0]
            for other in others
            if other.sheet is sheet and other.heading in words.TIME and other.heading.lower() != "data"
        ]
        self.valued, self.wordy, self.blank = sort_columns(sheet, rows, {*line.columns, *timed})
        if sheet.turned:  # what stands above the dates is notes
            self.valued = self.valued[self.valued > stub]
            self.wordy = [column for column in self.wordy if column > stub]
        if not self.valued.size:
            raise InputError(f"There is no column of numbers beside the dates in {line.place}.")
        self.header = Header(sheet, int(rows[0]), self.valued, line.columns, source)
        self.names = self.header.names(np.arange(sheet.width))
        self.long = False  # one column holds all the values
        self.notes: list[str] = []

    def keep_data(self) -> None:
        """Take row numbers, numeric codes and parts of dates out of `valued`."""
        sheet, names, columns = self._sheet, self.names, self.valued.tolist()
        leading = bool(columns[1:]) and columns[0] < min(self._line.columns)
        if leading and is_counter(sheet, self._rows, columns[0], names[columns[0]]):
            del columns[0]
        # Labels such as NA or x look like missing values.
        before = (column for column in self.blank[:200] if column < columns[0])
        unlike = [c for c in before if names[c] in words.DIMENSION and sheet.kinds[self._rows, c].all()]
        self.wordy, self.blank = sorted(self.wordy + unlike), [c for c in self.blank if c not in unlike]
        repeated = self._line.axis.count <= 0.75 * len(self._rows)
        chosen = self._all_values(columns, repeated)
        codes = self._codes(columns, chosen) if repeated else []
        self.wordy, self.long = sorted({*self.wordy, *codes} - set(chosen)), bool(chosen)
        if chosen and (rest := [names[c] for c in columns if c not in {*chosen, *codes}]):
            self.notes.append(f"The values are in {names[chosen[0]]} (value), not {listing(rest, 'or', 4)}.")
        kept = chosen or [c for c in columns if c not in codes and not self._is_date_part(c)]
        if kept and kept != self.valued.tolist():
            self.valued = np.array(kept)
            self.header = replace(self.header, valued=self.valued)

    def _all_values(self, columns: list[int], repeated: bool) -> list[int]:
        """The column of a long file's values, if there is one."""
        if self._source.value:
            return [find_column(self._sheet, self._source.value, "value")]
        headed = [column for column in columns[:200] if self.names[column] in words.VALUE]
        return headed if len(headed) == 1 and (repeated or len(self.wordy) >= len(columns)) else []

    def _codes(self, columns: list[int], chosen: list[int]) -> list[int]:
        """Numbers that name a country or a firm: by their heading, or as they lead a panel."""
        values, rows = self._sheet.values, self._rows
        codes = [
            column for column in columns if column not in chosen and self.names[column] in words.DIMENSION
        ]
        if not codes and not self.wordy and columns[1:] and columns[0] < min(self._line.columns):
            codes = columns[:1] if (values[rows, columns[0]] % 1 == 0).all() else []
        return [column for column in codes if len(np.unique(values[rows, column])) <= len(rows) / 2]

    def _is_date_part(self, column: int) -> bool:
        values, name = self._sheet.values[:, column], self.names[column]
        headed = values[self._rows[0]].is_integer() and (name in words.QUARTER or name in words.MONTH)
        return bool(headed and np.isin(values[self._rows], range(1, 13)).all())

    def with_empty_series(self) -> Integers:
        """A series without values is still a series; an empty flag column or a footnote is not."""
        sheet, header = self._sheet, self.header
        full = [row.number for row in header.rows if row.complete and (sheet.turned or row in header.naming)]

        def is_series(column: int) -> bool:
            name, kinds = self.names[column], sheet.kinds[:, column]
            if not name or any(name in family for family in (words.FLAG, words.NOTE, words.TIME)):
                return False
            among = min(self._line.columns) < column and (len(full) > 1 or kinds[self._rows].any())
            return bool(kinds[full].all() and kinds.any() and (among or not sheet.turned))

        return np.array(sorted([*self.valued.tolist(), *filter(is_series, self.blank)]))
