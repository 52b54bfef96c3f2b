"""Long files, where series are stacked one on another and columns of labels tell them apart."""

from dataclasses import dataclass

import numpy as np

from wold.core.data.periods import Integers
from wold.core.data.reading import words
from wold.core.data.reading.cells.labels import Labels, crossed, numbered
from wold.core.data.reading.dates.spellings import read_stamp
from wold.core.data.reading.tables.headings import Heading, told_apart, with_multiplier


@dataclass(frozen=True, eq=False)
class Column(Labels):
    heading: str


def _count(codes: Integers) -> int:
    return int(codes.max()) + 1


class Stack:
    """The series that each row belongs to. `long` says that the file has one column of values."""

    def __init__(self, labels: list[Column], dates: Integers, long: bool) -> None:
        dates = numbered(dates)[0]
        self.labels = [
            column
            for column in labels
            if column.heading not in words.FLAG and any(column.texts) and not _spells(column, dates)
        ]
        self.keys: list[Column] = []
        self.groups: Integers = np.zeros(len(dates), np.int64)
        # A few repeated dates in a wide file are a mistake to report, not a sign of stacked series.
        stacked = long or _count(dates) <= 0.75 * len(dates)
        for column in sorted(self.labels, key=_preference):
            sparse = "" in column.texts
            optional = sparse or column.heading in words.NOT_TIME
            if optional and (not stacked or _count(crossed(self.groups, dates)) == len(dates)):
                continue
            if stacked or (column.heading in words.DIMENSION and len(column.texts) <= len(dates) / 2):
                filled = column.filled_down() if sparse and _heads_blocks(column) else column
                self._add(column if filled is column else Column(filled.codes, filled.texts, column.heading))
        self.keys.sort(key=lambda key: [column.heading for column in self.labels].index(key.heading))
        self.long = long or bool(self.keys)
        self.groups, self.firsts = numbered(self.groups)

    def _add(self, column: Column) -> None:
        finer = crossed(self.groups, column.codes) if column.texts[1:] else self.groups
        if _count(finer) > _count(self.groups):
            if _count(finer) == len(column.texts) and self.keys[:1] != [self._identifier()]:
                self.keys = []  # this column alone tells the series apart
            self.keys.append(column)
            self.groups = finer

    def _identifier(self) -> Column | None:
        return next((column for column in self.labels if column.heading in words.IDENTIFIER), None)

    def headings(self, columns: list[Heading]) -> list[Heading]:
        """One for each group and column of values, group by group."""
        if not self.long:
            return columns
        keys = (
            self.keys
            or [
                column
                for kind in (words.IDENTIFIER, words.PLACE, words.DIMENSION)
                for column in self.labels
                if column.heading in kind and len(column.texts) == 1
            ][:1]
        )
        steady = [c for c in self.labels if (c.codes[self.firsts][self.groups] == c.codes).all()]
        described = [c for c in steady if c not in keys and c.heading not in words.UNITS and _describes(c)]
        names, titles, units = [], [], []
        for row in self.firsts.tolist():
            key = ", ".join(filter(None, (column[row] for column in keys)))
            title = ", ".join(dict.fromkeys(_label(column[row]) for column in described))
            unit, multiplier = (
                next((_label(c[row]) for c in steady[::-1] if c.heading in kind), "")
                for kind in (words.UNITS, words.MULTIPLIER)
            )
            for column in columns:
                generic = len(columns) == 1 and key and (column.name in words.VALUE or not self.keys)
                names.append(key if generic else ", ".join(filter(None, [key, column.name])))
                titles.append(f"{names[-1]}: {title}" if title else column.title and f"{key}: {column.title}")
                units.append(with_multiplier(unit, multiplier) or column.units)
        return [Heading(*parts) for parts in zip(told_apart(names), titles, units, strict=True)]


def _spells(column: Column, dates: Integers) -> bool:
    """Whether it only says the date again, as '2015 Jan' or 'January' does beside 2015 and M01."""
    dated = column.texts[1:] and all(map(read_stamp, column.texts))
    return bool(dated and _count(crossed(dates, column.codes)) == _count(dates))


def _preference(column: Column) -> tuple[bool, bool, bool]:
    return "" in column.texts, column.heading in words.NOT_TIME, column.heading not in words.IDENTIFIER


def _heads_blocks(column: Column) -> bool:
    written = column.codes != column.texts.index("")
    return bool(written[0] and not (written[1:] & written[:-1] & (np.diff(column.codes) == 0)).any())


def _describes(column: Column) -> bool:
    varies = len(column.texts) > 1 and any(" " in text or text[1:].islower() for text in column.texts)
    return (varies or column.heading in words.TITLE) and column.heading not in words.NOT_TIME


def _label(text: str) -> str:
    """'United States' from 'US:United States'."""
    code, colon, label = text.partition(":")
    return label.strip() if colon and " " not in code and not code[1:].islower() else text
