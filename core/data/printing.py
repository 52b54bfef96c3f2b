"""Data files as Wold reads them, and what newer ones change, as CSV."""

import csv
import math
import re
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

import numpy as np

from wold.core.data.changes import CHANGE_COLUMNS, Change, change_rows, summary
from wold.core.data.columns import file_series
from wold.core.data.periods import Frequency, Period
from wold.core.data.reading.reader import read
from wold.core.data.series import Floats, Series
from wold.core.data.source import Source
from wold.core.errors import InputError
from wold.core.settings import fields, load

if TYPE_CHECKING:
    import pandas as pd


def source_with(path: Path, settings: Sequence[str]) -> Source:
    """`settings` are KEY=VALUE. Text needs no quotes, and a list may be written a,b,c."""
    plain: dict[str, Any] = {}
    for setting in settings:
        key, equals, text = (part.strip() for part in setting.partition("="))
        if not equals:
            raise InputError(f"Write '{setting}' as KEY=VALUE, such as sheet=2.")
        default = fields(Source)[key].default if key in fields(Source) else None
        value: Any = text
        if not isinstance(default, str) or text.startswith('"'):
            with suppress(tomllib.TOMLDecodeError):
                value = tomllib.loads(f"value = {text}")["value"]
        if isinstance(default, tuple):
            items = value if isinstance(value, list) else [value] if text.startswith('"') else text.split(",")
            value = [*plain.get(key, ()), *map(str, items)]
        plain[key] = text if key == "sheet" and not isinstance(value, str) else value
    return load(Source, plain | {"file": str(path)})


def as_text(cell: str | float) -> str:
    """A cell for a spreadsheet: a number in full, or text that cannot be taken for a formula."""
    if not isinstance(cell, str):
        return "" if math.isnan(cell) else repr(float(cell)).removesuffix(".0")
    return f"'{cell}" if re.match(r"[=@]|[-+].*[(|!]", cell) else cell


def print_file(path: Path, settings: Sequence[str], out: TextIO, notes: TextIO) -> None:
    series, dates, values, remarks = _table(source_with(path, settings))
    notes.writelines(f"{path.name}: {remark}\n" for remark in remarks)
    heading = "obs" if series[0].frequency is Frequency.UNDATED else "date"
    csv.writer(out, lineterminator="\n").writerow([heading, *(as_text(one.name) for one in series)])
    for date, row in zip(dates, values, strict=True):
        # The shortest digits that give the same float back, without the '.0' of whole numbers.
        cells = f"{','.join(map(repr, row.tolist()))},".replace("nan", "").replace(".0,", ",")
        out.write(f"{date},{cells[:-1]}\n")


def read_data(path: str | Path, **settings: Any) -> "pd.DataFrame":
    """A file as `wold data` prints it. Keywords are the keys of [data]; notes are in the frame's `attrs`."""
    import pandas as pd

    series, dates, values, remarks = _table(load(Source, settings | {"file": str(path)}))
    frequency = series[0].frequency
    index = pd.Index([date.ordinal for date in dates], name="obs")
    if frequency is not Frequency.UNDATED:
        index = pd.DatetimeIndex([date.day for date in dates], name="date")
        if code := {"annual": "Y", "quarterly": "Q", "monthly": "M"}.get(frequency.value):
            index = index.to_period(code)
    frame = pd.DataFrame(values, index, [one.name for one in series])
    frame.attrs["notes"] = remarks
    return frame


def _table(source: Source) -> tuple[list[Series], list[Period], Floats, list[str]]:
    """From the first period with a value to the last, without days that the file does not list."""
    reading = read(source, Path())
    series = file_series(reading.block, source)
    values = np.stack([one.values for one in series], axis=1)
    start = series[0].start
    filled = np.flatnonzero(~np.isnan(values).all(axis=1))
    if start.frequency is Frequency.UNDATED:
        filled = np.arange(len(values))
    rows = np.arange(filled[0], filled[-1] + 1) if filled.size else filled
    if start.frequency.by_day and start.frequency is reading.block.start.frequency:
        rows = rows[reading.block.listed[rows]]
    remarks = list(reading.notes)
    if not source.transform and any(heading.code for heading in reading.block.headings):
        remarks.append("It has transformation codes, which are applied only on request (transform).")
    return series, [start + row for row in rows.tolist()], values[rows], remarks


def print_changes(changes: Sequence[Change], out: TextIO, notes: TextIO) -> None:
    notes.write(summary(changes) + "\n")
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(CHANGE_COLUMNS)
    writer.writerows(
        [as_text(name), date, kind, as_text(old), as_text(new)]
        for name, date, kind, old, new in change_rows(changes)
    )
