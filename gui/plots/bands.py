"""Charts of bands: responses, variance shares, fans, fitted values and shocks, alone or overlaid."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from wold.core.data.periods import Period
from wold.core.numerics.arrays import Array
from wold.core.results.axes import Axis
from wold.core.results.axes import Key as AxisKey
from wold.core.results.shapes import Bands
from wold.gui.plots.chart import Chart, Key, Panel
from wold.gui.plots.layers import Area, Layer, Line, Rule, Shade
from wold.gui.plots.ticks import number, numbers, percentages, ticker_for

OUTER, INNER = 0.15, 0.24  # the opacity of the 90% and the 68% band


def bands_chart(layers: Mapping[str, Bands], first_ink: int = 0) -> Chart:
    """The first layer sets the panels and the title; the others are drawn where their names match."""
    main = next(iter(layers.values()))
    rows = main.panels[0]
    columns = main.panels[1] if len(main.panels) > 1 else None
    width = len(columns) if columns else 1

    def make_panel(index: int) -> Panel:
        row, column = divmod(index, width)
        names = (rows.names[row], *([columns.names[column]] if columns else []))
        panel = bands_panel(layers, names, rows.labels[row], first_ink)
        panel.units = rows.units[row] if rows.units else ""
        return panel

    headers = [f"{text} {columns.name}" for text in columns.labels] if columns else []
    title = f"{main.title}: {headers[0]}" if len(headers) == 1 else main.title
    wide = len(main.x) > 100 and isinstance(main.x.keys[0], Period)
    return Chart(
        title,
        len(rows) * width,
        make_panel,
        headers,
        legend(layers, first_ink) + _shade_keys(main),
        main.x.caption,
        main.note,
        wide,
    )


def legend(layers: Mapping[str, Bands], first_ink: int = 0) -> list[Key]:
    main = next(iter(layers.values()))
    keys = [Key("Data", "ink")] if main.observed else []
    uncertain = not np.isnan(main.values[..., 1]).all()
    if len(layers) > 1:
        keys += [
            Key(
                name
                + _stand_in_text(bands, main)
                + " (unbounded)" * bool(np.isinf(bands.values[..., 3]).any()),
                ink,
            )
            for ink, (name, bands) in enumerate(layers.items(), first_ink)
        ]
        others = any(not np.isnan(bands.values[..., 1]).all() for bands in list(layers.values())[1:])
        of_others = Key("68% of the others" if uncertain else "68%", "muted", dashed=True)
        return keys + [Key("68%", first_ink, INNER)] * uncertain + [of_others] * others
    if not (keys or uncertain):
        return []
    is_median = np.array_equal(main.values[..., 0], main.values[..., 4], equal_nan=True)
    keys.append(Key("Median" if is_median else "Estimate", first_ink))
    return keys + band_keys(first_ink) * uncertain


def _shade_keys(bands: Bands) -> list[Key]:
    shown = [mark for mark in bands.marks if _locate(bands, mark.panel, False) is not None]
    return [
        Key("Restricted", shade.ink, shade.opacity)
        for shade in shades([(m.first, m.last) for m in shown[:1]])
    ]


def band_keys(ink: int) -> list[Key]:
    return [Key("68%", ink, OUTER + INNER), Key("90%", ink, OUTER)]


def bands_panel(layers: Mapping[str, Bands], names: Sequence[str], title: str, first_ink: int = 0) -> Panel:
    main = next(iter(layers.values()))
    found = {
        name: (bands, at)
        for name, bands in layers.items()
        if (at := _locate(bands, names, _stands_in(bands, main))) is not None
    }
    marks = [(mark.first, mark.last) for mark in main.marks if mark.panel == tuple(names)]
    areas: list[Layer] = [*shades(marks)]
    lines: list[Layer] = [Rule(y=0)] if main.zero_line else []
    for ink, name in enumerate(layers, first_ink):
        if name not in found:
            continue
        bands, at = found[name]
        x, values = _joined_to_history(bands, at)
        if len(layers) == 1:
            areas.append(Area(x, values[:, 2], values[:, 6], ink, OUTER))
        if bands is main:
            areas.append(Area(x, values[:, 3], values[:, 5], ink, INNER))
        else:  # tints on top of each other turn to mud
            lines += [Line(x, values[:, edge], ink, 1.0, dashed=True) for edge in (3, 5)]
        lines.append(Line(x, values[:, 0], ink))
        if bands is main and bands.observed:
            lines.insert(0, Line(bands.observed.x.positions, bands.observed.values[at], "ink", 1.4))
    y_ticks = percentages if main.shares else numbers
    return Panel(title, areas + lines, "", ticker_for(main.x), y_ticks, partial(_readout, found))


def shades(spans: Sequence[tuple[AxisKey, AxisKey]]) -> list[Shade]:
    """Each span widened by half a step, with neighbours merged so that no seam shows."""
    merged: list[list[float]] = []
    for first, last in sorted((_edge(first, -1), _edge(last, 1)) for first, last in spans):
        if merged and first <= merged[-1][1] + 1e-6:
            merged[-1][1] = max(merged[-1][1], last)
        else:
            merged.append([first, last])
    dated = bool(spans) and isinstance(spans[0][0], Period)
    return [Shade(first, last, 1, 0.45) if dated else Shade(first, last) for first, last in merged]


def nearest(axis: Axis, x: float) -> int:
    return int(np.abs(axis.positions - x).argmin())


def key_text(axis: Axis, at: int) -> str:
    return axis.labels[at] if isinstance(axis.keys[at], Period) else f"{axis.name} {axis.labels[at]}"


def _stands_in(bands: Bands, main: Bands) -> bool:
    """Whether it is a compared model's lone shock, and none of those that the chart is of."""
    return (
        len(bands.panels) == len(main.panels) == 2
        and len(bands.panels[1]) == 1
        and bands.panels[1].names[0] not in main.panels[1].names
    )


def _stand_in_text(bands: Bands, main: Bands) -> str:
    return f", {bands.panels[1].labels[0]} {bands.panels[1].name}" if _stands_in(bands, main) else ""


def _edge(key: AxisKey, side: int) -> float:
    return (key.position + (key + side).position) / 2 if isinstance(key, Period) else float(key) + side / 2


def _locate(bands: Bands, names: Sequence[str], stands_in: bool) -> tuple[int, ...] | None:
    """The panel with these names. A stand-in is drawn beside every shock."""
    at = []
    for depth, (axis, name) in enumerate(zip(bands.panels, names, strict=False)):
        if name not in axis.names and not (stands_in and depth == 1):
            return None
        at.append(axis.names.index(name) if name in axis.names else 0)
    return tuple(at) if len(at) == len(bands.panels) else None


def _joined_to_history(bands: Bands, at: tuple[int, ...]) -> tuple[Array, Array]:
    """A fan opens from the last observation before it."""
    x, values = bands.x.positions, bands.values[at]
    if bands.observed is None or not (before := np.flatnonzero(bands.observed.x.positions < x[0])).size:
        return x, values
    origin = np.where(np.isnan(values[0]), np.nan, bands.observed.values[at][before[-1]])
    return np.r_[bands.observed.x.positions[before[-1]], x], np.vstack([origin, values])


def _readout(found: Mapping[str, tuple[Bands, tuple[int, ...]]], x: float, y: float) -> str:
    if not found:
        return ""
    main, main_at = next(iter(found.values()))
    axes = [bands.x for bands, _ in found.values()] + ([main.observed.x] if main.observed else [])
    axis = min(axes, key=lambda axis: float(np.abs(axis.positions - x).min()))
    key, lines = axis.keys[nearest(axis, x)], [key_text(axis, nearest(axis, x))]

    def text(value: float) -> str:
        return f"{100 * value:.1f}%" if main.shares else number(value)

    if main.observed and key in main.observed.x.keys:
        lines.append(f"Data: {text(main.observed.values[main_at][main.observed.x.keys.index(key)])}")
    for name, (bands, at) in found.items():
        if key in bands.x.keys:
            estimate, _, q05, q16, _, q84, q95 = bands.values[at][bands.x.keys.index(key)]
            lines.append(f"{name if len(found) > 1 else 'Estimate'}: {text(estimate)}")
            if not np.isnan(q16):
                lines += [f"  68%: {text(q16)} to {text(q84)}", f"  90%: {text(q05)} to {text(q95)}"]
    return "\n".join(lines)
