"""Data as Wold reads them, and what newer ones change, as CSV."""

import csv
import math
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TextIO, get_args

import msgspec
import numpy as np
lazy import pandas as pd

from wold.core.data.changes import CHANGE_COLUMNS, Change, change_rows, summary
from wold.core.data.columns import file_series
from wold.core.data.inert import inert
from wold.core.data.periods import Frequency, Period
from wold.core.data.reading.reader import read, read_bytes
from wold.core.data.reading.tables.blocks import Block
from wold.core.data.series import Floats, Series
from wold.core.data.source import Source
from wold.core.data.statistics import SUMMARY, correlogram, summarise, usual_lags
from wold.core.data.study_data import StudyData, load_dataset
from wold.core.errors import InputError, listing, unknown
from wold.core.settings import fields, load, replace

Show = Literal["values", "summary", "correlogram"]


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
    return inert(cell)


def print_file(
    path: Path, settings: Sequence[str], out: TextIO, notes: TextIO, show: Show = "values"
) -> None:
    """A data file or, for a study, its series with those derived from them."""
    chosen = _Chosen.of(source_with(path, settings))
    notes.writelines(f"{note}\n" for note in chosen.notes)
    writer = csv.writer(out, lineterminator="\n")
    if show != "values":
        writer.writerows(map(as_text, row) for row in _figures(chosen.series, show))
        return
    dates, values = chosen.table()
    heading = "obs" if chosen.series[0].frequency is Frequency.UNDATED else "date"
    writer.writerow([heading, *(as_text(one.name) for one in chosen.series)])
    for date, row in zip(dates, values, strict=True):
        # JSON has the shortest digits that give the same float back, and is written quickly.
        cells = f"{msgspec.json.encode(row.tolist())[1:-1].decode()},".replace("null", "").replace(".0,", ",")
        out.write(f"{date},{cells[:-1]}\n")


def read_data(path: str | Path, show: Show = "values", **settings: Any) -> pd.DataFrame:
    """What `wold data` prints. Keywords are the keys of [data]; notes are in the frame's `attrs`."""

    chosen = _Chosen.of(load(Source, settings | {"file": str(path)}))
    if show != "values":
        header, *rows = _figures(chosen.series, show)
        frame = pd.DataFrame(rows, columns=header)
    else:
        (dates, values), frequency = chosen.table(), chosen.series[0].frequency
        index = pd.Index([date.ordinal for date in dates], name="obs")
        if frequency is not Frequency.UNDATED:
            index = pd.DatetimeIndex([date.day for date in dates], name="date")
            if code := {"annual": "Y", "quarterly": "Q", "monthly": "M"}.get(frequency.value):
                index = index.to_period(code)
        frame = pd.DataFrame(values, index, [one.name for one in chosen.series])
    frame.attrs["notes"] = chosen.notes
    return frame


def _figures(series: list[Series], show: Show) -> list[Sequence[str | float]]:
    if show == "summary":
        return [("series", *SUMMARY), *((one.name, *summarise(one)) for one in series)]
    if show != "correlogram":
        raise InputError(unknown("view", show, get_args(Show)), "show")
    rows: list[Sequence[str | float]] = [("series", "lag", "autocorrelation", "partial")]
    for one in series:
        pairs = zip(*correlogram(one, usual_lags(one)), strict=True)
        rows += ((one.name, lag, *pair) for lag, pair in enumerate(pairs, 1))
    return rows


@dataclass(frozen=True)
class _Chosen:
    """Series of one frequency."""

    series: list[Series]
    notes: list[str]
    block: Block | None = None

    @classmethod
    def of(cls, source: Source) -> _Chosen:
        if source.file.lower().endswith(".toml"):
            return cls._of_study(Path(source.file), source)
        reading = read(source, Path())
        notes = list(reading.notes)
        if not source.transform and any(heading.code for heading in reading.block.headings):
            notes.append("It has transformation codes, which are applied only on request (transform).")
        return cls(file_series(reading.block, source), [f"{source.label}: {n}" for n in notes], reading.block)

    @classmethod
    def _of_study(cls, path: Path, choice: Source) -> _Chosen:
        if replace(choice, file="", columns=(), frequency=None) != Source():
            raise InputError(
                "For a study, only 'columns' and 'frequency' can be set; the rest is in its [data]."
            )
        try:
            plain = tomllib.loads(read_bytes(path).decode("utf-8-sig", "replace"))
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise InputError(f"{path.name} is not a study in TOML: {error}.") from None
        dataset = load_dataset(
            load(StudyData, {k: v for k, v in plain.items() if k in fields(StudyData)}), path.parent
        )
        if absent := next((name for name in choice.columns if name not in dataset), None):
            raise InputError(unknown("series", absent, dataset), "columns")
        series = [dataset[name] for name in choice.columns or dataset]
        held = list(dict.fromkeys(one.frequency.value for one in series))
        wanted = choice.frequency or "".join(held[:1])
        if wanted not in held:
            raise InputError(" ".join(filter(None, ["The study has no", wanted, "series."])))
        others = listing(frequency for frequency in held if frequency != wanted)
        notes = [*dataset.notes, *([f"The study also has {others} series (frequency)."] if others else [])]
        return cls([one for one in series if one.frequency.value == wanted], notes)

    def table(self) -> tuple[list[Period], Floats]:
        """From the first period with a value to the last, without days that the file does not list."""
        start, end = min(one.start for one in self.series), max(one.end for one in self.series)
        values = np.full((end - start + 1, len(self.series)), np.nan, order="F")
        for column, one in zip(values.T, self.series, strict=True):
            column[one.start - start : one.end - start + 1] = one.values
        rows = np.arange(len(values))
        if start.frequency is not Frequency.UNDATED:
            filled = ~np.isnan(values).all(axis=1)
            rows = rows[np.logical_or.accumulate(filled) & np.logical_or.accumulate(filled[::-1])[::-1]]
        if self.block and start.frequency.by_day and start.frequency is self.block.start.frequency:
            rows = rows[self.block.listed[rows]]
        return [start + row for row in rows.tolist()], np.ascontiguousarray(values[rows])


def print_changes(changes: Sequence[Change], out: TextIO, notes: TextIO) -> None:
    notes.write(summary(changes) + "\n")
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(CHANGE_COLUMNS)
    writer.writerows(
        [as_text(name), date, kind, as_text(old), as_text(new)]
        for name, date, kind, old, new in change_rows(changes)
    )
