"""Fiscal years, turned into calendar periods."""

import calendar
import re
from collections import Counter
from collections.abc import Callable
from itertools import groupby, pairwise

from wold.core.data.reading.dates.spellings import Fiscal, Form, Stamp
from wold.core.data.reading.words import MONTHS, plain
from wold.core.data.source import Question, Source
from wold.core.errors import InputError


def mark_unnamed_fiscal_years(stamps: list[Stamp]) -> list[Stamp]:
    """Years that each run through December into January, under one number, are fiscal."""
    months = [stamp for stamp in stamps if stamp.form is Form.PERIOD and stamp.per_year == 12]
    opening = 1 if any(stamp.season % 3 for stamp in months) else 3  # quarters go by their last months
    turns = [b.year - a.year for a, b in pairwise(months) if (a.season, b.season) == (12, opening)]
    blocks = [next(block).season for _, block in groupby(months, lambda stamp: stamp.year)]
    if not turns or any(turns) or blocks[-1] in (opening, 12) or months[0].fiscal:
        return stamps
    return [stamp._replace(fiscal=Fiscal.NAMED) for stamp in stamps]


def to_calendar(
    stamps: list[Stamp], source: Source, notes_in_file: Callable[[], str]
) -> tuple[list[Stamp], str]:
    """The stamps with fiscal years replaced, and a sentence that says how."""
    fiscal = [stamp for stamp in stamps if stamp.fiscal]
    if all(stamp.per_year == 1 for stamp in fiscal):
        note = f"Fiscal years are named by the year of their {source.fiscal_label or 'start'} (fiscal_label)."
        split = fiscal[0].fiscal is Fiscal.SPLIT
        return [_shifted(stamp, 1, source) for stamp in stamps], note if split else ""
    named = fiscal[0].fiscal is Fiscal.NAMED
    start = source.fiscal_start or _start_by_order(fiscal) or _start_by_notes(notes_in_file())
    if start is None:
        answers = {calendar.month_name[month]: month for month in (1, 4, 7, 10)[not named :]}
        raise Question("The years are fiscal. In which month do they start?", "fiscal_start", answers)
    if named and start != 1 and source.fiscal_label is None:
        year = fiscal[0].year
        raise Question(
            f"The years are fiscal. Does fiscal year {year} start or end in {year}?",
            "fiscal_label",
            {f"Starts in {year}": "start", f"Ends in {year}": "end"},
        )
    note = (
        f"The fiscal year starts in {calendar.month_name[start]} (fiscal_start); dates are calendar periods."
    )
    return [_shifted(stamp, start, source) for stamp in stamps], note


def _shifted(stamp: Stamp, start: int, source: Source) -> Stamp:
    by_end = source.fiscal_label == "end"
    if stamp.fiscal is None:
        return stamp
    if stamp.per_year == 1:
        return stamp._replace(year=stamp.year + (by_end and stamp.fiscal is Fiscal.SPLIT))
    year = stamp.year - (by_end and stamp.fiscal is Fiscal.NAMED and start > 1)
    if stamp.per_year == 12:
        return stamp._replace(year=year + (stamp.season < start))
    offset, misfit = divmod(start - 1, 12 // stamp.per_year)
    if misfit:
        month = calendar.month_name[start]
        raise InputError(
            f"The parts of a year that starts in {month} are not calendar periods.", "fiscal_start"
        )
    years, season = divmod(stamp.season - 1 + offset, stamp.per_year)
    return stamp._replace(year=year + years, season=season + 1)


def _start_by_order(stamps: list[Stamp]) -> int | None:
    """The month with which the file's whole years begin."""
    starts: Counter[int] = Counter()
    for _, block in groupby((stamp for stamp in stamps if stamp.per_year == 12), lambda stamp: stamp.year):
        months = list(dict.fromkeys(stamp.season for stamp in block))
        if len(months) in (4, 12):  # quarters may be named by their last months
            forward = (months[1] - months[0]) % 12 < 6
            starts[(months[0 if forward else -1] - 12 // len(months)) % 12 + 1] += 1
    return next((month for month, _ in starts.most_common() if month > 1), None)


def _start_by_notes(notes: str) -> int | None:
    """From a note such as 'Q1 is April to June' or 'the year runs July-June'."""
    for match in re.finditer(
        r"\b([a-z]{3,9})\.?(?= ?(?:to|through|-|–) ?(?:\d+ )?([a-z]{3,9}))", plain(notes)
    ):
        first, last = MONTHS.get(match[1]), MONTHS.get(match[2])
        if first and last:
            after_q1 = re.search(
                r"q1|first quarter", plain(notes)[max(0, match.start() - 60) : match.start()]
            )
            if (last - first) % 12 == 11 or ((last - first) % 12 == 2 and after_q1):
                return first
    return None
