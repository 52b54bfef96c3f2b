"""Long files, where series are stacked one on another and columns of labels tell them apart."""

from dataclasses import dataclass

import numpy as np

from wold.core.data.periods import Integers
from wold.core.data.reading import words
from wold.core.data.reading.tables.headings import Heading, told_apart, with_multiplier


@dataclass(frozen=True, eq=False)
class Labels:
    """A column of text, as a code for each row and the text of each code."""

    heading: str
    codes: Integers
    texts: list[str]

    @classmethod
    def of(cls, heading: str, texts: list[str]) -> "Labels":
        known = {text: code for code, text in enumerate(dict.fromkeys(texts))}
        return cls(heading, np.fromiter(map(known.__getitem__, texts), np.int64, len(texts)), list(known))

    def at(self, row: int) -> str:
        return self.texts[self.codes[row]]

    def filled_down(self) -> "Labels":
        """For a label that is written only where it changes."""
        written = np.where(self.codes != self.texts.index(""), np.arange(len(self.codes)), 0)
        return Labels(self.heading, self.codes[np.maximum.accumulate(written)], self.texts)


def _crossed(first: Integers, second: Integers) -> Integers:
    return np.unique(first * (second.max() + 1) + second, return_inverse=True)[1]


def _count(codes: Integers) -> int:
    return int(codes.max()) + 1


class Stack:
    """The series that each row belongs to. `long` says that the file has one column of values."""

    def __init__(self, labels: list[Labels], dates: Integers, long: bool) -> None:
        self.labels = [column for column in labels if column.heading not in words.FLAG and any(column.texts)]
        self.keys: list[Labels] = []
        self.groups: Integers = np.zeros(len(dates), np.int64)
        dates = np.unique(dates, return_inverse=True)[1]
        # A few repeated dates in a wide file are a mistake to report, not a sign of stacked series.
        stacked = long or _count(dates) <= 0.75 * len(dates)
        for column in sorted(self.labels, key=_preference):
            sparse = "" in column.texts
            optional = sparse or column.heading in words.NOT_TIME
            if optional and (not stacked or _count(_crossed(self.groups, dates)) == len(dates)):
                continue
            if stacked or (column.heading in words.DIMENSION and len(column.texts) <= len(dates) / 2):
                self._add(column.filled_down() if sparse and _heads_blocks(column) else column)
        self.keys.sort(key=lambda key: [column.heading for column in self.labels].index(key.heading))
        self.long = long or bool(self.keys)
        firsts = np.unique(self.groups, return_index=True)[1]
        self.groups, self.firsts = np.argsort(np.argsort(firsts))[self.groups], np.sort(firsts)

    def _add(self, column: Labels) -> None:
        finer = _crossed(self.groups, column.codes)
        if _count(finer) > _count(self.groups):
            if _count(finer) == len(column.texts) and self.keys[:1] != [self._identifier()]:
                self.keys = []  # this column alone tells the series apart
            self.keys.append(column)
            self.groups = finer

    def _identifier(self) -> Labels | None:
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
        steady = [c for c in self.labels if _count(_crossed(self.groups, c.codes)) == len(self.firsts)]
        described = [c for c in steady if c not in keys and c.heading not in words.UNITS and _describes(c)]
        names, titles, units = [], [], []
        for row in self.firsts.tolist():
            key = ", ".join(filter(None, (column.at(row) for column in keys)))
            title = ", ".join(dict.fromkeys(_label(column.at(row)) for column in described))
            unit, multiplier = (
                next((_label(c.at(row)) for c in steady[::-1] if c.heading in kind), "")
                for kind in (words.UNITS, words.MULTIPLIER)
            )
            for column in columns:
                generic = len(columns) == 1 and key and (column.name in words.VALUE or not self.keys)
                names.append(key if generic else ", ".join(filter(None, [key, column.name])))
                titles.append(f"{names[-1]}: {title}" if title else column.title and f"{key}: {column.title}")
                units.append(with_multiplier(unit, multiplier) or column.units)
        return [Heading(*parts) for parts in zip(told_apart(names), titles, units, strict=True)]


def _preference(column: Labels) -> tuple[bool, bool, bool]:
    return "" in column.texts, column.heading in words.NOT_TIME, column.heading not in words.IDENTIFIER


def _heads_blocks(column: Labels) -> bool:
    written = column.codes != column.texts.index("")
    return bool(written[0] and not (written[1:] & written[:-1] & (np.diff(column.codes) == 0)).any())


def _describes(column: Labels) -> bool:
    varies = len(column.texts) > 1 and any(" " in text or text[1:].islower() for text in column.texts)
    return (varies or column.heading in words.TITLE) and column.heading not in words.NOT_TIME


def _label(text: str) -> str:
    """'United States' from 'US:United States'."""
    code, colon, label = text.partition(":")
    return label.strip() if colon and " " not in code and not code[1:].islower() else text
