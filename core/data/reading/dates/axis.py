"""A line of cells read as dates. Spellings that one cell leaves open are settled by the spacing of all."""

import datetime
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from wold.core.data.periods import Frequency, Integers, day_number, days_of, ordinals_of
from wold.core.data.reading.cells.labels import Labels, crossed, numbered
from wold.core.data.reading.cells.sheet import Mask
from wold.core.data.reading.dates.fiscal import mark_unnamed_fiscal_years, to_calendar
from wold.core.data.reading.dates.mangling import originals
from wold.core.data.reading.dates.spacing import BY_PER_YEAR, at_own_frequency, distinct, fullness, steadiness
from wold.core.data.reading.dates.spellings import Fiscal, Form, Stamp, read_stamp
from wold.core.data.reading.dates.years import with_years_carried
from wold.core.data.series import Floats
from wold.core.data.source import Question, Source
from wold.core.errors import InputError

_EXCEL_EPOCH, _MATLAB_EPOCH = 25_569, 719_529  # their numbers for 1 January 1970
_ORDERS = {"dmy": "Day first", "mdy": "Month first", "ymd": "Year first"}

Guess = tuple[Frequency, Integers, Mask]  # the ordinal of each cell, and whether it has one


@dataclass
class Axis:
    """For each cell, the periods a year of its date as written (0 if it is none) and its ordinal."""

    per_year: Integers
    ordinals: Integers
    numeric: bool = False  # written as bare numbers, which might be data
    short_years: bool = False  # written with two digits
    notes: list[str] = field(default_factory=list)
    doubt: InputError | None = None  # to be raised if this line is taken for the time axis

    def blocks(self) -> Iterator[tuple[Frequency, Integers]]:
        """Each frequency as written, with its rows."""
        for per_year in filter(None, distinct(self.per_year).tolist()):
            yield BY_PER_YEAR[per_year], np.flatnonzero(self.per_year == per_year)

    @property
    def dates(self) -> Integers:
        """A number for each cell, shared by those with the same date."""
        if not np.ptp(self.per_year):
            return self.ordinals
        return crossed(self.ordinals, numbered(self.per_year)[0])

    @cached_property
    def count(self) -> int:
        """Distinct dates."""
        return sum(len(distinct(self.ordinals[rows])) for _, rows in self.blocks())

    @property
    def main_block(self) -> tuple[Frequency, Integers]:
        return max(self.blocks(), key=lambda block: len(block[1]))

    @property
    def steadiness(self) -> float:
        frequency, rows = self.main_block
        return steadiness(self.ordinals[rows], frequency)

    @property
    def regularity(self) -> float:
        """1 if the dates are of one frequency, in order and without a gap."""
        frequency, rows = self.main_block
        share = len(rows) / np.count_nonzero(self.per_year)
        return float(share * self.steadiness * fullness(self.ordinals[rows], frequency))

    def put(self, rows: Sequence[int], guess: Guess) -> None:
        frequency, ordinals, valid = guess
        self.per_year[rows], self.ordinals[rows] = frequency.per_year * valid, ordinals


def read_axis(line: Labels, source: Source, notes_in_file: Callable[[], str] = str) -> Axis:
    line = with_years_carried(line)
    axis = _read_distinct(line.texts, source, notes_in_file)
    if source.mangled != "keep" and not axis.doubt:
        axis = _unmangled(axis, line.texts, source)
    axis.per_year, axis.ordinals = axis.per_year[line.codes], axis.ordinals[line.codes]
    return axis


def _unmangled(axis: Axis, texts: list[str], source: Source) -> Axis:
    """Dates in disarray may fall into line once a spreadsheet program's misreading is undone."""
    if not axis.per_year.any() or (regularity := axis.regularity) > 0.75:
        return axis
    for original in originals(texts):
        repaired = _read_distinct(original, source, str)
        if repaired.count < axis.count or repaired.regularity < max(0.8, 1.2 * regularity):
            continue
        if source.mangled == "repair":
            repaired.notes.append("Dates that a spreadsheet program had mangled were repaired.")
            return repaired
        now, before = [pair for pair in zip(texts, original, strict=True) if pair[0] != pair[1]][-1]
        axis.doubt = Question(
            f"The dates are irregular, as if a spreadsheet program had turned {before} into {now}, and "
            "others likewise. Should they be turned back?",
            "mangled",
            {"Repair them": "repair", "They are right": "keep"},
        )
        break
    return axis


def _read_distinct(texts: list[str], source: Source, notes_in_file: Callable[[], str]) -> Axis:
    axis = Axis(np.zeros(len(texts), np.int64), np.zeros(len(texts), np.int64))
    found: dict[Form, dict[int, Stamp]] = {form: {} for form in Form}
    for row, stamp in enumerate(map(read_stamp, texts)):
        if stamp:
            found[stamp.form][row] = stamp
    if numbers := found.pop(Form.NUMBER):
        axis.numeric = len(numbers) > 2 * sum(map(len, found.values()))
        axis.put(list(numbers), _best(_numeric_guesses([texts[row] for row in numbers]), source))
        years = [row for row in numbers if not axis.per_year[row] and re.fullmatch(r"[12]\d{3}", texts[row])]
        if len(years) > 1 and axis.per_year.max() > 1:  # a block of years among months written as 199001
            axis.put(
                years, _seasons(np.array([int(texts[row]) for row in years]), np.ones(len(years), int), 1)
            )
    if pairs := found[Form.PAIR]:
        _read_pairs(axis, pairs, found[Form.PERIOD], texts, source)
    if triples := found[Form.TRIPLE]:
        _read_triples(axis, triples, texts, source)
    if days := found[Form.DAY]:
        years, months, dates = np.array([(s.year, s.season, s.day) for s in days.values()]).T
        axis.put(list(days), _days(_full_years(years, axis), months, dates))
    for row, stamp in found[Form.WEEK].items():
        with suppress(ValueError):
            sunday = datetime.date.fromisocalendar(stamp.year, stamp.season, 7)
            axis.per_year[row], axis.ordinals[row] = Frequency.DAILY.per_year, day_number(sunday)
    if periods := found[Form.PERIOD]:
        _read_periods(axis, dict(sorted(periods.items())), source, notes_in_file)
    return axis


def _read_periods(
    axis: Axis, periods: dict[int, Stamp], source: Source, notes_in_file: Callable[[], str]
) -> None:
    stamps = list(periods.values())
    if min(stamp.year for stamp in stamps) < 100:
        years = _full_years(np.array([stamp.year for stamp in stamps]), axis).tolist()
        stamps = [stamp._replace(year=year) for stamp, year in zip(stamps, years, strict=True)]
    stamps = mark_unnamed_fiscal_years(stamps)
    if any(stamp.fiscal for stamp in stamps):
        try:
            stamps, note = to_calendar(stamps, source, notes_in_file)
            axis.notes += filter(None, [note])
        except InputError as doubt:
            axis.doubt = doubt
    axis.per_year[list(periods)] = [stamp.per_year for stamp in stamps]
    axis.ordinals[list(periods)] = [stamp.year * stamp.per_year + stamp.season - 1 for stamp in stamps]


def _full_years(years: Integers, axis: Axis | None = None) -> Integers:
    """Two-digit years are taken as one run, in the latest century that leaves most of it in the past."""
    short = np.unique(years[years < 100])
    if not short.size:
        return years
    first = short[np.argmax(np.diff(short, prepend=short[-1] - 100))]
    since = (years - first) % 100
    middle = first + since[years < 100].max() // 2
    first += (datetime.date.today().year + 5 - middle) // 100 * 100
    if axis:
        axis.short_years = True
        axis.notes.append(f"Two-digit years are read as years from {first} on.")
    return np.where(years < 100, first + since, years)


def _seasons(years: Integers, seasons: Integers, per_year: int) -> Guess:
    valid = (seasons >= 1) & (seasons <= per_year) & (years >= 1000) & (years < 3000)
    return BY_PER_YEAR[per_year], years * per_year + seasons - 1, valid


def _days(years: Integers, months: Integers, days: Integers) -> Guess:
    _, ordinals, valid = _seasons(years, months, 12)
    numbers = days_of(ordinals, Frequency.MONTHLY) + days - 1
    return Frequency.DAILY, numbers, valid & (ordinals_of(numbers, Frequency.MONTHLY) == ordinals)


def _merit(guess: Guess) -> float:
    """A reading may fail on a mistyped date and still be the right one."""
    frequency, ordinals, valid = guess
    share = float(valid.mean())
    return share * fullness(ordinals[valid], frequency) if share >= 0.8 else share / 1000


def _best(guesses: Iterator[Guess] | list[Guess], source: Source) -> Guess:
    """The fullest reading, or the first among equals, unless the user has named the frequency."""
    return max(guesses, key=lambda g: _merit(g) + (g[0].value == source.frequency and bool(g[2].all())))


def _numeric_guesses(texts: list[str]) -> Iterator[Guess]:
    numbers = np.array([float(text.replace(",", ".")) for text in texts])
    whole = numbers.astype(np.int64)
    fraction = numbers - whole
    if np.mean(fraction > 0) < 0.3:
        for frequency, ordinals, valid in (
            _seasons(whole, np.ones_like(whole), 1),
            _seasons(whole // 10, whole % 10, 4),
            _seasons(whole // 100, whole % 100, 4 if (whole % 100).max() == 4 < len(whole) else 12),
            _days(whole // 10_000, whole // 100 % 100, whole % 100),
            (Frequency.DAILY, whole - _EXCEL_EPOCH, (whole > 3000) & (whole < 80_000)),
            (Frequency.DAILY, whole - _MATLAB_EPOCH, (whole > 650_000) & (whole < 780_000)),
        ):
            yield frequency, ordinals, valid & (fraction == 0)
        return
    digits = np.array([int(text.replace(",", ".").partition(".")[2][:9] or 0) for text in texts])
    for per_year in (4, 12, 2):
        yield _decimal_years(numbers, per_year)
        yield _seasons(whole, digits, per_year)  # 1990.1 is the first quarter or month
    hundredths = np.where(
        np.abs(fraction * 100 - np.round(fraction * 100)) < 1e-6, np.round(fraction * 100), 0
    )
    yield _seasons(whole, hundredths.astype(np.int64), 12)  # 1990.1 is October, after 1990.09


def _decimal_years(numbers: Floats, per_year: int) -> Guess:
    """Each period is written as its start, or each as its middle."""
    periods = numbers * per_year
    centred = np.mean(np.abs(periods - np.floor(periods) - 0.5)) < 0.1
    periods = periods - 0.5 * centred
    ordinals = np.round(periods).astype(np.int64)
    valid = (
        (np.abs(periods - ordinals) < (0.21 if per_year == 4 else 0.07))
        & (numbers >= 1000)
        & (numbers < 3000)
    )
    return BY_PER_YEAR[per_year], ordinals, valid


def _read_pairs(
    axis: Axis, pairs: dict[int, Stamp], periods: dict[int, Stamp], texts: list[str], source: Source
) -> None:
    years, seasons = np.array([(stamp.year, stamp.season) for stamp in pairs.values()]).T
    among_fiscal = any(stamp.fiscal for stamp in periods.values())
    if ((years + 1) % 100 == seasons).all() and (len(pairs) > 1 or among_fiscal):
        periods |= {row: Stamp(Form.PERIOD, stamp.year, fiscal=Fiscal.SPLIT) for row, stamp in pairs.items()}
        return
    for row in [row for row, stamp in periods.items() if stamp.fiscal and stamp.per_year == 1]:
        if len(periods) < len(pairs) / 10:  # 2012-13 among months is a slip
            del periods[row]
    padded = texts[next(iter(pairs))][-2:].isdecimal()
    choices = (12, 4, 2) if padded else (4, 12, 2)
    axis.put(list(pairs), _best([_seasons(years, seasons, per_year) for per_year in choices], source))


def _read_triples(axis: Axis, triples: dict[int, Stamp], texts: list[str], source: Source) -> None:
    first, second, third = np.array([(stamp.season, stamp.day, stamp.year) for stamp in triples.values()]).T
    parts = {"dmy": (third, second, first), "mdy": (third, first, second)}
    if third.max() < 100:
        parts["ymd"] = (first, second, third)
    guesses = {order: _days(_full_years(year), month, day) for order, (year, month, day) in parts.items()}
    example = texts[next(iter(triples))]
    orders = [source.date_order] if source.date_order in guesses else _likely_orders(guesses, "." in example)
    if len(orders) > 1:
        axis.doubt = Question(
            f"In dates such as {example}, does the day or the month come first?",
            "date_order",
            {_ORDERS[order]: order for order in orders},
        )
    _full_years(parts[orders[0]][0], axis)
    axis.put(list(triples), guesses[orders[0]])


def _likely_orders(guesses: dict[str, Guess], dotted: bool) -> list[str]:
    """The orders that remain possible and give different periods."""
    merits = {order: _merit(guess) for order, guess in guesses.items()}
    most_valid = max(guess[2].sum() for guess in guesses.values())
    best = max(merits.values())
    if best >= 0.7:
        orders = [order for order in guesses if merits[order] > 0.7 * best]
        most_valid = max(guesses[order][2].sum() for order in orders)
    else:
        orders = list(guesses)
    orders = [order for order in orders if guesses[order][2].sum() == most_valid]
    if dotted and "dmy" in orders:  # nobody writes the month first with dots
        return ["dmy"]
    readings: dict[tuple[Frequency, bytes], str] = {}
    for order in orders:
        frequency, ordinals = at_own_frequency(guesses[order][1], Frequency.DAILY)
        readings.setdefault((frequency, ordinals.tobytes()), order)
    return list(readings.values())
