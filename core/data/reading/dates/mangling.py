"""Dates that a spreadsheet program has turned into other dates, as it does on opening a text file."""

from collections.abc import Callable, Iterator

from wold.core.data.reading.dates.spellings import Form, Stamp, read_stamp

# From the date that was made, and the latest year of all, to the text that it may have been made from.
_ORIGINALS: tuple[Callable[[Stamp, int], str | None], ...] = (
    lambda s, _: f"{s.year}-{s.day:02}-{s.season:02}" if s.day <= 12 else None,  # 01/02/1990, month first
    lambda s, _: f"{s.year}Q{s.season}" if s.day == 1 and s.season <= 4 else None,  # 1990-2
    lambda s, _: (
        f"{s.year}-{s.year + 1}" if s.day == 1 and s.season == (s.year + 1) % 100 else None
    ),  # 2001-02
    lambda s, latest: f"{2000 + s.day}-{s.season:02}-01" if s.year == latest else None,  # Feb-05, as a day
)


def originals(texts: list[str]) -> Iterator[list[str]]:
    """For each way in which the days among `texts` may have been mangled, the texts as they were before."""
    stamps = enumerate(map(read_stamp, texts))
    days = {row: stamp for row, stamp in stamps if stamp and stamp.form is Form.DAY and stamp.year > 99}
    latest = max((stamp.year for stamp in days.values()), default=0)
    for original in _ORIGINALS if len(days) > 5 else ():
        before = {row: original(stamp, latest) for row, stamp in days.items()}
        if any(before.values()):
            yield [before.get(row) or text for row, text in enumerate(texts)]
