"""Years that stand apart from their quarters or months: in a column of their own, or written only once."""

import re
from collections.abc import Iterator
from functools import reduce

from wold.core.data.reading.cells.labels import Labels, crossed, numbered
from wold.core.data.reading.dates.spellings import Fiscal, Form, Stamp, read_stamp


def is_year(text: str) -> bool:
    stamp = read_stamp(text)
    if stamp is None or stamp.form is Form.NUMBER:
        return bool(re.fullmatch(r"[12]\d{3}", text))
    return stamp.per_year == 1 and (stamp.form is Form.PERIOD or _is_split(stamp))


def _is_split(stamp: Stamp) -> bool:
    return stamp.form is Form.PAIR and (stamp.year + 1) % 100 == stamp.season


def full_year(text: str) -> str:
    """The year of a date, spelled so that a month can follow it: 2011-12 would be taken for a month itself."""
    stamp = read_stamp(text)
    if stamp is None or stamp.form is Form.NUMBER:
        return text
    if stamp.fiscal is Fiscal.NAMED:
        return f"FY{stamp.year:02}"
    if stamp.fiscal or _is_split(stamp):
        return f"{stamp.year}-{stamp.year + 1}"
    return str(stamp.year) if stamp.year > 99 and stamp.form is Form.PERIOD else ""


def joined(parts: list[Labels], letter: str) -> Labels:
    """Columns of years, seasons and perhaps days as dates. `letter` goes before a season's bare number."""

    def date(own: str, above: str, season: str, *day: str) -> str:
        if not season or not is_year(above):
            return f"{own} {season}".strip()
        season = letter + season if season.isdecimal() else season
        if own or day or season.isdecimal() or letter == "W":
            return " ".join([full_year(above) or above, season, *day])
        return season  # for `with_years_carried`

    parts = [parts[0], parts[0].filled_down(), *parts[1:]]
    codes, firsts = numbered(reduce(crossed, (part.codes for part in parts)))
    return Labels(codes, []).respelled([date(*(part[row] for part in parts)) for row in firsts.tolist()])


def with_years_carried(line: Labels) -> Labels:
    """A year may be written once, with only 'Feb' or 'Q2' on the rows after it."""
    stamps = list(map(read_stamp, line.texts))
    if not any(stamp and stamp.form is Form.SEASON for stamp in stamps):
        return line
    dated = [code for code, stamp in enumerate(stamps) if stamp and stamp.form is not Form.SEASON]
    return Labels.of(list(_carried(line.tolist(), once=len(dated) == 1)))


def _carried(texts: list[str], once: bool) -> Iterator[str]:
    """If the year is written `once` in all, it turns with the seasons; else a later row names the next."""
    year, previous, seen = "", 0, set[int]()
    for text in texts:
        stamp = read_stamp(text)
        if stamp is None:
            yield text
            continue
        if stamp.form is not Form.SEASON:
            year, seen = full_year(text), set()
        elif year.isdecimal():
            openings = (1, stamp.per_year // 4 or 1)  # quarters may be named by their last months
            forward = previous == stamp.per_year and stamp.season in openings
            back = stamp.season == stamp.per_year > 2 and previous in openings
            if once:
                year = str(int(year) + forward - back)
            elif back or (forward and stamp.per_year < 12 and stamp.season not in seen):
                year = ""  # the year above is not this row's; months that run on are of a fiscal year
        yield f"{year} {text}" if year and stamp.form is Form.SEASON else text
        previous = stamp.season if stamp.per_year > 1 else 0
        seen.add(previous)
