"""Find the time axis of a sheet: one column or row, or a year and a period side by side."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from wold.core.data.reading import words
from wold.core.data.reading.cells.labels import Labels
from wold.core.data.reading.cells.sheet import EMPTY, PLAIN, TEXT, Sheet
from wold.core.data.reading.dates.axis import Axis, read_axis
from wold.core.data.reading.dates.spellings import Form, read_stamp
from wold.core.data.reading.dates.years import is_year, joined
from wold.core.data.source import Source
from wold.core.errors import InputError, listing, unknown

_LINES_SEARCHED = 64
_SAMPLE = 24
_DRESSED = re.compile(r"(\d\d?|(1[.,' ]?9|2[.,' ]?0)\d\d)([.,]00?)?")
# Numbers that can only be data.
_DATA = re.compile(
    r"[-+]?(\d{0,3}([.,]\d{0,3}|[.,]\d{5,}|[.,](?!19|20)\d{4})?|([3-9]\d{3}|\d{5,})[.,]\d*[1-9]\d*)"
)
_BEST_PER_DATE = 3.3  # the most merit that a date running across can earn


@dataclass(frozen=True, eq=False)
class Timeline:
    """Dates that run down `columns` of `sheet`, which is turned if they run across the file."""

    sheet: Sheet
    columns: tuple[int, ...]
    texts: Labels
    axis: Axis
    heading: str
    merit: float

    @property
    def place(self) -> str:
        return listing(map(self.sheet.column_name, self.columns))


def find_timelines(sheet: Sheet, source: Source) -> list[Timeline]:
    """Every line that could be the time axis, best first."""
    if source.time:
        return [_chosen(sheet, source)]
    sides = {"down": [sheet], "across": [sheet.turn()], "undated": []}.get(source.layout or "")
    if sides is None:
        sides = [sheet] if sheet.named else [sheet, sheet.turn()]
    found: list[Timeline] = []
    for side in sides:
        if not side.turned or all(line.merit < _BEST_PER_DATE * side.height for line in found):
            found += (line for line in _candidates(side, source) if line.merit > 0)
    return sorted(found, key=lambda line: -line.merit)


def find_column(sheet: Sheet, key: str, setting: str) -> int:
    """The column with a heading, or else a letter."""
    top = sheet.part(slice(_LINES_SEARCHED), slice(None))
    rows, columns = np.nonzero(top.kinds == TEXT)
    headings = dict(zip(top.texts(rows, columns)[::-1], columns[::-1].tolist(), strict=True))
    keys = {sheet.column_key(column): column for column in range(sheet.width)}
    first_row = sheet.texts(0, slice(None))
    if key in headings and (key in first_row or key.upper() not in keys):
        return headings[key]
    if key.upper() in keys:
        return keys[key.upper()]
    raise InputError(unknown("row" if sheet.turned else "column", key, headings), setting)


def _chosen(sheet: Sheet, source: Source) -> Timeline:
    keys = [key.strip() for key in source.time.split(",")]
    if source.layout == "across" or (source.layout is None and keys[0].isdecimal()):
        sheet = sheet.turn()
    columns = tuple(find_column(sheet, key, "time") for key in keys)
    line = _timeline(sheet, columns, source)
    if line is None:
        raise InputError(f"There are no dates that Wold knows in {sheet.column_name(columns[0])}.", "time")
    return line


def _candidates(sheet: Sheet, source: Source) -> Iterator[Timeline]:
    filled = sheet.kinds != EMPTY
    used = np.flatnonzero(filled.any(axis=0)).tolist()
    wordy = np.flatnonzero((sheet.kinds == TEXT).sum(axis=0) * 2 > filled.sum(axis=0)).tolist()
    searched = sorted({*used[:_LINES_SEARCHED], *used[-2:], *wordy[: 4 * _LINES_SEARCHED]})
    samples = {column: _sample(sheet, column) for column in searched}
    for column, sample in samples.items():
        if not (_might_be_dates(sample, 2 if sheet.turned else 1) or _carries_years(sheet, column, sample)):
            continue
        if _wanders(sheet, column) and not _first_words(sheet, column, words.TIME):
            continue
        options: list[tuple[int, ...]] = [(column,)]
        if _mostly(sample, is_year) and not any(text and _DATA.fullmatch(text) for text in sample[1:]):
            near = [c for c in (column + 1, column - 1, column + 2) if c in samples]
            for other in (c for c in near if _mostly(samples[c], _is_season)):
                if _first_words(sheet, other, words.DIMENSION):  # M1 and M2 may be series
                    continue
                options.append((column, other))
                if other + 1 in samples and _first_words(sheet, other + 1, words.DAY):
                    options.append((column, other, other + 1))
        yield from filter(None, (_timeline(sheet, columns, source) for columns in options))


def _sample(sheet: Sheet, column: int) -> list[str]:
    rows = np.flatnonzero(sheet.kinds[:, column] != EMPTY)
    return _undressed(sheet.texts(rows[:: len(rows) // _SAMPLE + 1], column))


def _undressed(texts: list[str]) -> list[str]:
    """Years and months that a program has formatted like any other numbers, as 1990.0 or 1,990."""
    numbers = {text for text in set(texts) if text[:1].isdecimal() and text[-1].isdecimal()}
    if not all(map(_DRESSED.fullmatch, numbers)):
        return texts
    plain = {text: re.sub(r"[.,]00?$|\D", "", text) for text in numbers}
    return [plain.get(text, text) for text in texts]


def _might_be_dates(sample: list[str], least: int) -> bool:
    """A quick look, so that columns of data are not read as dates in full."""
    dated = [
        text for text in sample if re.search(r"\d", text) and not _DATA.fullmatch(text) and read_stamp(text)
    ]
    return len(dated) >= max(least, 0.15 * len(sample))


def _carries_years(sheet: Sheet, column: int, sample: list[str]) -> bool:
    """Whether names of months or quarters follow a year that is written once, which a sample may miss."""
    if not _mostly(sample, lambda text: _form(text) is Form.SEASON):
        return False
    return any(
        _form(below) is Form.SEASON and (_form(text) is Form.PERIOD or is_year(text))
        for text, below in pairwise(sheet.labels(slice(None), column).tolist())
    )


def _form(text: str) -> Form | None:
    stamp = None if _DATA.fullmatch(text) else read_stamp(text)
    return stamp.form if stamp else None


def _wanders(sheet: Sheet, column: int) -> bool:
    """Whether the column is of numbers that go up and down as data do."""
    kinds = sheet.kinds[:, column]
    moves = np.diff(sheet.values[kinds >= PLAIN, column])
    numbers = len(moves) > max(50, int((kinds == TEXT).sum()))
    return bool(numbers and min((moves > 0).mean(), (moves < 0).mean()) > 0.3)


def _mostly(sample: list[str], test: Callable[[str], bool]) -> bool:
    return sum(map(test, sample)) >= 0.3 * len(sample)


def _is_season(text: str) -> bool:
    stamp = read_stamp(text)
    return bool(re.fullmatch(r"0?[1-9]|[1-4]\d|5[0-3]", text) or (stamp and stamp.form is Form.SEASON))


def _first_words(sheet: Sheet, column: int, family: words.Words) -> bool:
    return any(text in family for text in sheet.texts(slice(_SAMPLE), column))


def _timeline(sheet: Sheet, columns: tuple[int, ...], source: Source) -> Timeline | None:
    parts = [sheet.labels(slice(None), column) for column in columns]
    parts = [part.respelled(_undressed(part.texts)) for part in parts]
    texts = parts[0] if len(parts) == 1 else joined(parts, _season_letter(sheet, columns))
    if sheet.named:
        texts = texts.respelled(["", *texts.texts[1:]])
    axis = read_axis(texts, source, lambda: _notes_in(sheet))
    dated = np.flatnonzero(axis.per_year)
    if not dated.size:
        return None
    above = [text for text in sheet.texts(slice(dated[0]), columns[0]) if text]
    heading = next((text for text in above[::-1] if text in words.TIME), above[-1] if above else "")
    line = Timeline(sheet, columns, texts, axis, heading, 0.0)
    return replace(line, merit=_merit(line))


def _merit(line: Timeline) -> float:
    sheet, axis = line.sheet, line.axis
    dated = axis.per_year > 0
    beside = np.delete(((sheet.kinds >= PLAIN) & dated[:, None]).any(axis=0), line.columns)
    announced = line.heading in words.TIME
    count, steady = axis.count, axis.steadiness
    if not beside.any() or (
        count < 2 and not announced and (sheet.turned or dated.sum() > 1 or axis.numeric)
    ):
        return 0.0
    if sheet.turned and not announced and np.bincount(axis.per_year[dated]).max() < 2:
        return 0.0  # a row of a long file may hold a period and a release date
    column = sheet.kinds[:, line.columns[-1]]
    might_be_data = axis.numeric or (column[dated] >= PLAIN).sum() > (column[dated] == TEXT).sum()
    if might_be_data and not _numbers_are_dates(line, announced, steady):
        return 0.0
    merit = count * (0.1 + steady) * (3 if announced else 1) * (1 if sheet.turned else 4)
    return merit / 100 if line.heading in words.NOT_TIME and not announced else merit


def _numbers_are_dates(line: Timeline, announced: bool, steady: float) -> bool:
    sheet, axis = line.sheet, line.axis
    dated = np.flatnonzero(axis.per_year)
    numbers = sheet.kinds[:, line.columns[-1]] >= PLAIN
    if len(dated) < 0.8 * numbers.sum():
        return False
    if len(line.columns) > 1:  # a column of small numbers beside the years may be a series
        heading = " ".join(sheet.texts(slice(dated[0]), line.columns[1])[-1:])
        written = set(sheet.labels(dated, line.columns[0]).texts) - {""}
        return heading in words.TIME or (steady >= 0.8 and axis.count >= max(4, 1.5 * len(written)))
    if announced:
        return line.heading.lower() != "data" or steady >= 0.6
    repeats = axis.count < len(dated)
    if (line.heading in words.IDENTIFIER and not sheet.turned) or (repeats and axis.count < 5):
        return False
    frequency, rows = axis.main_block
    if frequency.per_year == 1:
        years = np.unique(axis.ordinals[rows])
        evenly = len(years) > 2 and np.ptp(np.diff(years)) == 0 and years[1] - years[0] in (5, 10)
        in_order = (np.diff(axis.ordinals[rows]) > 0).all() and sheet.turned
        in_order = in_order and not (sheet.kinds[rows, : line.columns[0]] >= PLAIN).any() and years[0] >= 1900
        return bool(years[0] >= 1600 and years[-1] <= 2200 and (steady >= 0.7 or evenly or in_order))
    serial = frequency.by_day and len(line.texts[rows[0]]) < 8
    counts_up = serial and (np.abs(np.diff(axis.ordinals[rows])) <= 1).all()
    return steady >= 0.8 and axis.count >= 4 and not counts_up


def _season_letter(sheet: Sheet, columns: tuple[int, ...]) -> str:
    families = {"Q": words.QUARTER, "M": words.MONTH, "W": words.WEEK} if len(columns) == 2 else {}
    return next(
        (letter for letter, family in families.items() if _first_words(sheet, columns[1], family)), ""
    )


def _notes_in(sheet: Sheet) -> str:
    file = sheet.turn() if sheet.turned else sheet
    notes = (file.kinds == TEXT) & ~(file.kinds >= PLAIN).any(axis=1, keepdims=True)
    return "\n".join(dict.fromkeys(file.texts(*np.nonzero(notes))))
