"""Short tables that say what a reader takes from a long one."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from wold.core.numerics.arrays import Array
from wold.core.results.axes import Axis
from wold.core.results.shapes import STATISTICS, Bands
from wold.core.study.export.formats import printable
from wold.core.study.export.printed import Printed

_ESTIMATE, _LOW, _HIGH = (STATISTICS.index(name) for name in ("estimate", "q16", "q84"))
_MOST_DATES, _MOST_SHARE_ROWS, _OUTTURNS = 16, 30, 2
_AVERAGE = re.compile(r"[,\s]+(annual|fiscal-year) average$")
_BAND = "In brackets, the 68% band."


def variance(bands: Bands, per_year: int) -> tuple[Printed, str]:
    """Shares in per cent: at a few horizons, or for a large model at the last alone."""
    (variables, shocks), last = bands.panels, len(bands.x) - 1
    cells = 100 * bands.values
    note = f"In per cent. {_BAND * _uncertain(bands)}"
    if len(variables) * len(shocks) > _MOST_SHARE_ROWS:
        header, keys = ["Variable", *shocks.labels], 1
        rows = [
            [name, *(_cell(each, 0) for each in cells[i, :, last])] for i, name in enumerate(variables.labels)
        ]
        note = f"At horizon {last}, one column a shock. {note}"
    else:
        year = per_year if 1 < per_year <= 12 else 1
        steps = sorted({step for step in (0, year, 2 * year, 5 * year) if step < last} | {last})
        header, keys = ["Variable", "Shock", *(f"Horizon {step}" if step else "Impact" for step in steps)], 2
        rows = [
            [name * (not j), shock, *(_cell(cells[i, j, step], 0) for step in steps)]
            for i, name in enumerate(variables.labels)
            for j, shock in enumerate(shocks.labels)
        ]
        note += f" Horizons are {bands.x.caption.lower()}." * bool(bands.x.caption)
    return _table(header, rows, keys), note


def years(layers: Mapping[str, Bands]) -> tuple[Printed, str]:
    """One column a year, after the latest outturns. One row a variable, or a variable and scenario."""
    first, alone = next(iter(layers.values())), "" in layers
    past = [] if first.observed is None else [x for x in first.observed.x.labels if x not in first.x.labels]
    shown, rows = range(len(past))[-_OUTTURNS:], []
    for i, words in enumerate(_headings(first.panels[0], "\n" if alone else ", ")):
        heading = _AVERAGE.sub("", words)
        places = _places(first.values[i])
        outturns = [_number(first.observed.values[i, t], places) for t in shown] if first.observed else []
        for at, (name, bands) in enumerate(layers.items()):
            cells = [
                _cell(each, places, "\n") if alone else _number(each[_ESTIMATE], places)
                for each in bands.values[i]
            ]
            labels = [heading] if alone else [heading * (not at), name]
            rows.append([*labels, *(text * (not at) for text in outturns), *cells])
    keys = ["Variable"] if alone else ["Variable", "Scenario"]
    note = "Yearly averages, and their growth. " + (f"Outturns up to {past[-1]}. " if past else "")
    note += _BAND * (alone and _uncertain(first))
    return _table([*keys, *past[-_OUTTURNS:], *first.x.labels], rows, len(keys)), note.strip()


def periods(bands: Bands) -> tuple[Printed, str]:
    """One row a date and one column a variable."""
    header, places = ["Date", *_headings(bands.panels[0], "\n")], list(map(_places, bands.values))
    rows = [
        [date, *(_cell(values[t], each) for values, each in zip(bands.values, places, strict=True))]
        for t, date in enumerate(bands.x.labels[:_MOST_DATES])
    ]
    cut = f"The first {_MOST_DATES} of {len(bands.x)} periods. " * (len(bands.x) > _MOST_DATES)
    return _table(header, rows, 1), f"{cut}{_BAND * _uncertain(bands)}"


def events(frame: pd.DataFrame) -> tuple[Printed, str]:
    """One row an event and one column a scenario."""
    scenarios = list(dict.fromkeys(frame["scenario"]))
    rows = []
    for (_, event, date), group in frame.groupby(["number", "event", "date"], sort=False):
        odds = dict(zip(group["scenario"], group["probability"], strict=True))
        rows.append(
            [event, date.replace("..", "–"), *(_per_cent(odds.get(name, np.nan)) for name in scenarios)]
        )
    error = max(100 * frame["std_error"].max(), 0.1)
    note = f"Simulation standard errors are at most {error:.1f} percentage points."
    return _table(["Event", "Date", *scenarios], rows, 2), note


def _per_cent(share: float) -> str:
    """A simulation cannot show that anything is certain or impossible."""
    return "" if np.isnan(share) else "<1%" if share < 0.01 else ">99%" if share > 0.99 else f"{share:.0%}"


def _uncertain(bands: Bands) -> bool:
    return not np.isnan(bands.values[..., _LOW]).all()


def _headings(variables: Axis, joint: str) -> list[str]:
    units = variables.units or [""] * len(variables)
    return [joint.join(filter(None, pair)) for pair in zip(variables.labels, units, strict=True)]


def _places(values: Array) -> int:
    """The decimals follow how far a variable moves: a log level is large, and moves little."""
    size = np.ptp(known) if (known := values[np.isfinite(values)]).size else 0
    return int(np.clip(1 - np.floor(np.log10(size or 1)), size < 100, 8))


def _number(value: float, places: int) -> str:
    return "" if np.isnan(value) else f"{value:z,.{places}f}".replace("-", "−")


def _cell(statistics: Array, places: int, joint: str = " ") -> str:
    estimate, low, high = (_number(statistics[at], places) for at in (_ESTIMATE, _LOW, _HIGH))
    return estimate if low == high or not estimate else f"{estimate}{joint}({low} to {high})"


def _table(header: list[str], rows: list[list[str]], keys: int) -> Printed:
    numeric = [at >= keys for at in range(len(header))]
    return Printed([*map(printable, header)], [[*map(printable, row)] for row in rows], numeric, keys)
