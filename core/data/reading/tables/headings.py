"""The name, title and units of each column, from the rows above the data."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from wold.core.data.periods import Integers
from wold.core.data.reading import words
from wold.core.data.reading.cells.sheet import EMPTY, PLAIN, Sheet
from wold.core.data.reading.dates.spellings import Form, read_stamp
from wold.core.data.source import Source
from wold.core.errors import InputError

_MOST_ROWS = 64
_NO_MULTIPLIER = ("", "0", "1", "one", "units", "eins")


@dataclass(frozen=True)
class Heading:
    name: str
    title: str = ""
    units: str = ""
    code: int = 0  # FRED-MD's transformation code
    short: str = ""  # fixed in a snapshot, where the series that it was told apart from may be gone


@dataclass(frozen=True)
class _Row:
    number: int
    label: str  # what stands beside it, over the dates
    texts: list[str]  # over the columns that hold numbers

    @property
    def complete(self) -> bool:
        return all(self.texts)

    @property
    def distinct(self) -> bool:
        return self.complete and len(set(self.texts)) == len(self.texts)

    @property
    def holds_units(self) -> bool:
        filled = [text for text in self.texts if text]
        alike = sum(bool(words.UNIT_TEXT.fullmatch(text)) for text in filled[:50])
        return self.label in words.UNITS or (not self.label and alike > 0.6 * len(filled[:50]))


@dataclass
class Header:
    """The rows above `first`. `valued` are the columns with numbers, and `stub` those with the dates."""

    sheet: Sheet
    first: int
    valued: Integers
    stub: tuple[int, ...]
    source: Source
    rows: list[_Row] = field(init=False)
    naming: list[_Row] = field(init=False)

    def __post_init__(self) -> None:
        above = np.flatnonzero((self.sheet.kinds[: self.first, self.valued] != EMPTY).any(axis=1))
        self.rows = [
            self._row(n) for n in above[-_MOST_ROWS:].tolist() if n == above[-1] or not self._is_title(n)
        ]
        self.naming = self._naming_rows()

    def _is_title(self, number: int) -> bool:
        """A lone cell at the table's left edge, which is no heading even if numbers stand below it."""
        filled, below = (np.flatnonzero(self.sheet.kinds[row] != EMPTY) for row in (number, self.first))
        return len(filled) == 1 < len(below) and filled[0] <= below[0]

    def _row(self, number: int) -> _Row:
        labels = (self.sheet.text(number, column) for column in self.stub)
        return _Row(number, next(filter(None, labels), ""), self.sheet.texts(number, self.valued))

    def _naming_rows(self) -> list[_Row]:
        if self.sheet.named:
            return [self._row(0)]
        if self.source.header is not None:
            keys = {self.sheet.row_key(row): row for row in range(self.first)}
            if (key := str(self.source.header).upper()) not in keys:
                raise InputError(
                    f"The names must come before the data, at {self.sheet.row_name(self.first)}.", "header"
                )
            return [self._row(keys[key])]
        wordy = [row for row in self.rows if self._could_name(row)]
        distinct = [row for row in wordy if row.distinct]
        if len(self.valued) == 1:
            distinct.reverse()  # any line of notes would do for one series: take the nearest
        preferences: tuple[Callable[[_Row], bool], ...] = (
            lambda row: row.label in words.IDENTIFIER and row.texts[0] not in words.TITLE,
            lambda row: row.label in words.TIME,
            lambda row: row.label in words.TITLE,
            lambda row: not row.label and not any(" " in text for text in row.texts),
            lambda row: True,
        )
        best = next((row for prefer in preferences for row in distinct if prefer(row)), None)
        return [best] if best else self._tiers(wordy) or [row for row in self.rows if row.complete][-1:]

    def _could_name(self, row: _Row) -> bool:
        if row.label in words.TIME or row.label in words.IDENTIFIER:
            return True
        if row.holds_units or any(row.label in kind for kind in _NOT_NAMES):
            return False
        filled = [text for text in row.texts if text][:20]
        days = [stamp for stamp in map(read_stamp, filled) if stamp and stamp.form in (Form.DAY, Form.TRIPLE)]
        return len(days) < len(filled) and not (self.sheet.kinds[row.number, self.valued] >= PLAIN).all()

    def _tiers(self, rows: list[_Row]) -> list[_Row]:
        """The fewest rows that together tell the columns apart, as a country and an indicator do."""
        if not rows:
            return []
        lowest = max(reversed(rows), key=lambda row: (row.label in words.TIME, sum(map(bool, row.texts))))
        others = [row for row in rows if row is not lowest]
        if lowest.complete and lowest.label not in words.TIME:
            lowest = next(row for row in rows if row.complete)
            others = [row for row in rows if row is not lowest][::-1]
        chosen = [lowest]
        for row in reversed(others):
            extended = sorted([*chosen, row], key=lambda tier: tier.number)
            before, after = (set(self._names(tiers, self.valued)) - {""} for tiers in (chosen, extended))
            if len(after) > len(before):
                chosen = extended
        return [row for row in chosen if len(set(row.texts)) > 1] or chosen

    def _names(self, tiers: list[_Row], columns: Integers) -> list[str]:
        """An upper tier's heading, in merged cells, spreads to the right over the tier below it."""
        names = [""] * len(columns)
        for tier in reversed(tiers):
            line = self.sheet.texts(tier.number, slice(None))
            written = np.where([bool(text) for text in line], np.arange(len(line)), -1)
            written[list(self.stub)] = -1
            spread = np.maximum.accumulate(written)
            for i, column in enumerate(columns.tolist()):
                text = line[spread[column]] if names[i] and spread[column] >= 0 else line[column]
                names[i] = ", ".join(filter(None, dict.fromkeys([text, names[i]])))
        return names

    def names(self, columns: Integers) -> list[str]:
        return self._names(self.naming, columns)

    def headings(self, columns: Integers) -> list[Heading]:
        names = self.names(columns)
        names = [name or self.sheet.column_name(column) for name, column in zip(names, columns, strict=True)]
        others = [row for row in self.rows if row not in self.naming]

        def line(rows: list[_Row]) -> list[str]:
            return self.sheet.texts(rows[0].number, columns) if rows else [""] * len(columns)

        titled = [row for row in others if row.label in words.TITLE and row.complete] or [
            row
            for row in others
            if not row.label and row.distinct and self._could_name(row) and self._adjoins(row)
        ]
        described = {row.label: row.texts[0] for row in others} | self.sheet.titles
        units = line(
            [row for row in others if row.holds_units and (row.label or row.complete or self._adjoins(row))]
        )
        multipliers = line([row for row in others if row.label in words.MULTIPLIER])
        codes = line([row for row in others if row.label in words.CODES])
        caption = self._caption_units()
        return [
            Heading(
                name, described.get(name) or title, with_multiplier(unit, multiplier) or caption, _code(code)
            )
            for name, title, unit, multiplier, code in zip(
                told_apart(names), _titles(names, line(titled)), units, multipliers, codes, strict=True
            )
        ]

    def _adjoins(self, row: _Row) -> bool:
        return any(abs(row.number - tier.number) == 1 for tier in self.naming)

    def _caption_units(self) -> str:
        """Units given once over the whole table, as in '(Rupees crore)'."""
        top = self.sheet.kinds[: self.first] != EMPTY
        for row in np.flatnonzero(top.sum(axis=1) == 1)[-_MOST_ROWS:]:
            text = self.sheet.text(row, int(top[row].argmax()))
            if (
                row not in [r.number for r in self.rows]
                and len(text) < 60
                and words.UNIT_TEXT.fullmatch(text)
            ):
                return text.strip("()[]")
        return ""


_NOT_NAMES = (words.ABOUT, words.MULTIPLIER, words.CODES, words.NOT_TIME)


def _titles(names: list[str], titles: list[str]) -> list[str]:
    """A title that columns share, such as the indicator where names are countries, needs the name too."""
    uses = Counter(titles)
    return [
        f"{n}: {title}" if title and uses[title] > 1 else title
        for n, title in zip(names, titles, strict=True)
    ]


def _code(text: str) -> int:
    return int(text[0]) if text.rstrip("0").rstrip(".") in tuple("1234567") and text[1:2] in ("", ".") else 0


def with_multiplier(units: str, multiplier: str) -> str:
    if units[:1] + units[-1:] in ("()", "[]"):
        units = units[1:-1]
    if multiplier.lower() in _NO_MULTIPLIER:
        return units
    return ", ".join(filter(None, [units, f"×10^{multiplier}" if len(multiplier) < 3 else multiplier]))


def told_apart(names: list[str]) -> list[str]:
    """A repeated name gets a number from its second use on."""
    seen: Counter[str] = Counter()
    taken, distinct = set(names), []
    for name in names:
        seen[name] += 1
        while seen[name] > 1 and f"{name} ({seen[name]})" in taken:
            seen[name] += 1
        distinct.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return distinct
