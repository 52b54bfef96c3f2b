"""Charts of series: over time, and their correlograms."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from wold.core.data.changes import Change
from wold.core.data.periods import Frequency, Period
from wold.core.data.series import Floats, Series
from wold.core.data.statistics import correlogram, usual_lags
from wold.gui.plots.chart import Chart, Key, Panel
from wold.gui.plots.layers import Bars, Layer, Line, Rule, Shade
from wold.gui.plots.ticks import dates, number, whole_numbers

_MOST_SHADED = 60


def _over_time(title: str, units: str, start: Period, lines: dict[str, Floats]) -> Panel:
    """The last of `lines` is the main one."""
    x = start.positions(len(next(iter(lines.values()))))

    def readout(at: float, _: float) -> str:
        row = int(np.abs(x - at).argmin())
        values = (f"{name} {number(y[row], 7) or 'missing'}".strip() for name, y in lines.items())
        return "\n".join([str(start + row), *values])

    layers: list[Layer] = []
    for behind, y in enumerate(lines.values(), 1 - len(lines)):
        # A line through daily data passes over holidays.
        shown = ~np.isnan(y) if start.frequency.by_day and _only_holidays(y) else slice(None)
        layers.append(Line(x[shown], y[shown], 1 if behind else 0))
        if (y < 0).any() and (y > 0).any():
            layers.insert(0, Rule(0.0))
    return Panel(title, layers, units, dates(start.frequency), readout=readout)


def _only_holidays(values: Floats) -> bool:
    return bool((np.diff(np.flatnonzero(~np.isnan(values))) <= 7).all())


def history_chart(series: Sequence[Series]) -> Chart:
    """Dated series share one time axis, so that their turning points line up."""
    spans = [span for one in series if one.frequency is not Frequency.UNDATED and (span := one.span)]
    ends = [period.position for span in spans for period in span]

    def make_panel(index: int) -> Panel:
        one = series[index]
        first, last = one.span or (one.start, one.end)
        panel = _over_time(one.label, one.units, first, {"": one.window(first, last)})
        if one.frequency is not Frequency.UNDATED and len(set(ends)) > 1:
            panel.x_range = min(ends), max(ends)
        gaps = one.gaps
        if len(gaps) <= _MOST_SHADED:
            panel.layers[:0] = [Shade((a + -1).position, (b + 1).position, "error", 0.1) for a, b in gaps]
        return panel

    def numbers() -> pd.DataFrame:
        frames = (_dated(one.start, {"value": one.values}).assign(series=one.name) for one in series)
        return pd.concat(frames).dropna()[["series", "date", "value"]]

    return Chart("", len(series), make_panel, wide=len(series) <= 3, numbers=numbers)


def _dated(start: Period, lines: dict[str, Floats]) -> pd.DataFrame:
    frame = pd.DataFrame(lines)
    frame.insert(0, "date", [str(period) for period in start.run(len(frame))])
    return frame


def revision_chart(change: Change) -> Chart:
    lines = {"before": change.before, "after": change.after}
    panel, keys = _over_time(change.name, "", change.start, lines), [Key("before", 1), Key("after", 0)]
    return Chart("", 1, lambda _: panel, legend=keys, wide=True, numbers=lambda: _dated(change.start, lines))


def correlogram_chart(series: Sequence[Series]) -> Chart:
    def make_panel(index: int) -> Panel:
        one = series[index // 2]
        values = correlogram(one, usual_lags(one))[index % 2]
        lags = np.arange(1.0, len(values) + 1)
        bound = 1.96 / np.sqrt(max(one.count, 1))

        def readout(at: float, _: float) -> str:
            row = int(np.abs(lags - at).argmin())
            return f"lag {row + 1}\n{number(values[row], 3)}"

        bars = Bars(lags, np.fmin(values, 0), np.fmax(values, 0), 0.6)
        layers: list[Layer] = [Rule(0.0), Rule(bound, dashed=True), Rule(-bound, dashed=True), bars]
        return Panel(one.label, layers, x_ticks=whole_numbers, readout=readout, y_range=(-1.05, 1.05))

    def numbers() -> pd.DataFrame:
        rows = [
            (one.name, lag, *pair)
            for one in series
            for lag, pair in enumerate(zip(*correlogram(one, usual_lags(one)), strict=True), 1)
        ]
        return pd.DataFrame(rows, columns=["series", "lag", "autocorrelation", "partial_autocorrelation"])

    headers = ["Autocorrelation", "Partial autocorrelation"]
    note = "Dashed lines: the 95% range for white noise."
    return Chart("", 2 * len(series), make_panel, headers, x_caption="lag", note=note, numbers=numbers)
