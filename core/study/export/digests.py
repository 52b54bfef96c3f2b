"""Short tables that say what a reader takes from a long one."""

import numpy as np
import pandas as pd

from wold.core.results.shapes import STATISTICS, Bands
from wold.core.study.export.formats import printable
from wold.core.study.export.printed import Printed

_ESTIMATE, _LOW, _HIGH = (STATISTICS.index(name) for name in ("estimate", "q16", "q84"))
_MOST_DATES, _MOST_SHARE_ROWS = 16, 30
_BAND = "In brackets, the 68% band."


def variance_digest(bands: Bands, per_year: int) -> tuple[Printed, str]:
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


def forecast_digest(bands: Bands) -> tuple[Printed, str]:
    """One row a date and one column a variable."""
    variables = bands.panels[0]
    units = variables.units or [""] * len(variables)
    header = [
        "Date",
        *(f"{name}\n{unit}".strip() for name, unit in zip(variables.labels, units, strict=True)),
    ]
    # The decimals follow how far a variable moves: a log level is large, and moves little.
    sizes = [np.ptp(known) if (known := values[np.isfinite(values)]).size else 0 for values in bands.values]
    places = [int(np.clip(1 - np.floor(np.log10(size or 1)), size < 100, 8)) for size in sizes]
    rows = [
        [date, *(_cell(values[t], each) for values, each in zip(bands.values, places, strict=True))]
        for t, date in enumerate(bands.x.labels[:_MOST_DATES])
    ]
    cut = f"The first {_MOST_DATES} of {len(bands.x)} periods. " * (len(bands.x) > _MOST_DATES)
    return _table(header, rows, 1), f"{cut}{_BAND * _uncertain(bands)}"


def events_digest(events: pd.DataFrame) -> tuple[Printed, str]:
    """One row an event and one column a scenario."""
    scenarios = list(dict.fromkeys(events["scenario"]))
    rows = []
    for (_, event, date), group in events.groupby(["number", "event", "date"], sort=False):
        odds = dict(zip(group["scenario"], group["probability"], strict=True))
        rows.append(
            [event, date.replace("..", "–"), *(_per_cent(odds.get(name, np.nan)) for name in scenarios)]
        )
    note = f"Simulation errors are at most {100 * events['std_error'].max():.1f} percentage points."
    return _table(["Event", "Date", *scenarios], rows, 2), note


def _per_cent(share: float) -> str:
    """A simulation cannot show that anything is certain or impossible."""
    return "" if np.isnan(share) else "<1%" if share < 0.01 else ">99%" if share > 0.99 else f"{share:.0%}"


def _uncertain(bands: Bands) -> bool:
    return not np.isnan(bands.values[..., _LOW]).all()


def _cell(statistics: np.ndarray, places: int) -> str:
    estimate, low, high = (
        f"{statistics[at]:z,.{places}f}".replace("-", "−") for at in (_ESTIMATE, _LOW, _HIGH)
    )
    if np.isnan(statistics[_ESTIMATE]):
        return ""
    return estimate if low == high else f"{estimate} ({low} to {high})"


def _table(header: list[str], rows: list[list[str]], keys: int) -> Printed:
    numeric = [at >= keys for at in range(len(header))]
    return Printed([*map(printable, header)], [[*map(printable, row)] for row in rows], numeric, keys)
