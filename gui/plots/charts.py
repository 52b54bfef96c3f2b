"""The chart of each result shape."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from wold.core.data.periods import Period
from wold.core.results.axes import Axis
from wold.core.results.shapes import (
    Bands,
    Contributions,
    Curves,
    Density,
    Overlay,
    PairDensity,
    Roots,
    Shape,
    Surface,
    Tested,
)
from wold.core.study.export.tables import charted
from wold.gui.plots.bands import bands_chart, key_text, nearest
from wold.gui.plots.chart import Chart, Key, Panel
from wold.gui.plots.densities import densities_chart, pairs_chart, tested_chart
from wold.gui.plots.layers import Area, Bars, Ink, Layer, Line, Points, Rule, Tiles
from wold.gui.plots.ticks import labelled, number, ticker_for


def chart_of(shapes: Mapping[str, Shape]) -> Chart | None:
    """The first model's shape, with the other models' over it where that makes sense; None for a table."""
    chart = _chart(shapes)
    return chart and replace(chart, numbers=partial(charted, shapes))


def _chart(shapes: Mapping[str, Shape]) -> Chart | None:
    match main := next(iter(shapes.values())):
        case Bands():
            return bands_chart(_of_kind(shapes, Bands))
        case Overlay():
            return bands_chart(
                {
                    name: replace(bands, title=main.title, note=main.note)
                    for name, bands in main.layers.items()
                },
                main.first_colour,
            )
        case Density():
            return densities_chart(_of_kind(shapes, Density))
        case PairDensity():
            return pairs_chart(main)
        case Contributions():
            return _contributions(main)
        case Tested():
            return tested_chart(main)
        case Curves():
            return _curves(_with_first_lines(main, list(_of_kind(shapes, Curves).items())[1:]))
        case Surface():
            return _surface(main)
        case Roots():
            return _roots(_of_kind(shapes, Roots))
    return None


def _of_kind[S](shapes: Mapping[str, Shape], kind: type[S]) -> dict[str, S]:
    return {name: shape for name, shape in shapes.items() if isinstance(shape, kind)}


def _units(axis: Axis, index: int) -> str:
    return axis.units[index] if axis.units else ""


def _contributions(shape: Contributions) -> Chart:
    x, base = shape.x.positions, shape.base_parts
    names = shape.parts.labels[base:]
    inks: list[Ink] = [
        "rule" if key == "(other shocks)" else i for i, key in enumerate(shape.parts.keys[base:])
    ]
    width = float(np.median(np.diff(x))) * (0.8 if len(x) < 80 else 1.0) if len(x) > 1 else 1.0

    def make_panel(index: int) -> Panel:
        parts = np.nan_to_num(shape.values[index, base:], posinf=0, neginf=0)
        total = shape.total[index] - shape.values[index, :base].sum(axis=0)
        ends = np.where(parts > 0, np.maximum(parts, 0).cumsum(axis=0), np.minimum(parts, 0).cumsum(axis=0))
        layers: list[Layer] = [
            Bars(x, end - part, end, width, ink) for part, end, ink in zip(parts, ends, inks, strict=True)
        ]

        def readout(at: float, _: float) -> str:
            t = nearest(shape.x, at)
            lines = (
                f"{name}: {number(value)}"
                for name, value in zip(shape.parts.labels, shape.values[index, :, t], strict=True)
            )
            return "\n".join([key_text(shape.x, t), f"Data: {number(shape.total[index, t])}", *lines])

        layers += [Rule(y=0), Line(x, total, "ink", 1.4)]
        return Panel(
            shape.panels.labels[index],
            layers,
            _units(shape.panels, index),
            ticker_for(shape.x),
            readout=readout,
        )

    keys = [
        Key("Data less baseline" if base else "Total", "ink"),
        *(Key(n, ink, 0.9) for n, ink in zip(names, inks, strict=True)),
    ]
    return Chart(
        shape.title, len(shape.panels), make_panel, (), keys, shape.x.caption, shape.note, wide=len(x) > 60
    )


def _with_first_lines(main: Curves, others: Sequence[tuple[str, Curves]]) -> Curves:
    """Add each other model's own line, which is its first, wherever its panels and x match."""
    for name, other in others:
        own = pd.DataFrame(other.values[:, 0], list(other.panels.names), list(other.x.names))
        added = own.reindex(index=list(main.panels.names), columns=list(main.x.names)).to_numpy(float)[
            :, None
        ]
        errors = None if main.errors is None else np.hstack([main.errors, np.nan * added])
        lines = Axis(main.lines.name, (*main.lines.labels, name))
        main = replace(main, lines=lines, values=np.hstack([main.values, added]), errors=errors)
    return main


def _curves(shape: Curves) -> Chart:
    if shape.x.titles and shape.x.keys == tuple(range(len(shape.x))):
        return _named_points(shape)
    x, limits = shape.x.positions, (0, 1) if shape.quantity == "rejection_rate" else (None, None)

    def make_panel(index: int) -> Panel:
        layers: list[Layer] = [] if shape.reference is None else [Rule(y=shape.reference, dashed=True)]
        for ink, values in reversed(list(enumerate(shape.values[index]))):  # the first lies on top
            if shape.errors is not None:
                low, high = np.clip(values + np.outer([-1, 1], shape.errors[index, ink]), *limits)
                layers.append(Area(x, low, high, ink, 0.15))
            layers += [Line(x, values, ink), *([Points(x, values, ink)] if len(x) <= 24 else [])]

        def readout(at: float, _: float) -> str:
            t = nearest(shape.x, at)
            pairs = zip(shape.lines.labels, shape.values[index, :, t], strict=True)
            return "\n".join([key_text(shape.x, t), *(f"{name}: {number(value)}" for name, value in pairs)])

        spare = 0.03 * (x.max() - x.min()) or 0.5
        panel = Panel(
            shape.panels.labels[index],
            layers,
            _units(shape.panels, index),
            ticker_for(shape.x),
            readout=readout,
        )
        panel.x_range = (float(x.min() - spare), float(x.max() + spare))
        return panel

    keys = [Key(name, ink) for ink, name in enumerate(shape.lines.labels)]
    wide = len(x) > 100 and isinstance(shape.x.keys[0], Period)
    return Chart(shape.title, len(shape.panels), make_panel, (), keys, shape.x.caption, shape.note, wide)


def _named_points(shape: Curves) -> Chart:
    """Named things have no order that a line could follow, and their names need a row each."""
    names, count = shape.x.labels, len(shape.lines)
    ticks = [(-float(row), name) for row, name in enumerate(names)]

    def make_panel(index: int) -> Panel:
        layers: list[Layer] = [] if shape.reference is None else [Rule(x=shape.reference, dashed=True)]
        for ink, values in enumerate(shape.values[index]):
            y = 0.6 * ((count - 1) / 2 - ink) / count - np.arange(len(names))
            if shape.errors is not None:
                ends = values + np.outer([-1, 1, np.nan], shape.errors[index, ink])
                layers.append(Line(ends.T.ravel(), np.outer(y, [1, 1, np.nan]).ravel(), ink, 1.2))
            layers.append(Points(values, y, ink))

        def readout(_: float, at: float) -> str:
            row = min(max(round(-at), 0), len(names) - 1)
            pairs = zip(shape.lines.labels, shape.values[index, :, row], strict=True)
            return "\n".join([names[row], *(f"{name}: {number(value)}" for name, value in pairs)])

        panel = Panel(shape.panels.labels[index], layers, _units(shape.panels, index), readout=readout)
        panel.y_ticks, panel.y_range = lambda *_: ticks, (0.5 - len(names), 0.5)
        return panel.with_margins()

    keys = [Key(name, ink) for ink, name in enumerate(shape.lines.labels)]
    return Chart(shape.title, len(shape.panels), make_panel, (), keys, note=shape.note, rows=len(names))


def _surface(shape: Surface) -> Chart:
    def make_panel(index: int) -> Panel:
        def readout(x: float, y: float) -> str:
            i, j = min(max(round(y), 0), len(shape.y) - 1), min(max(round(x), 0), len(shape.x) - 1)
            place = f"{key_text(shape.x, j)}, {key_text(shape.y, i)}"
            return f"{place}\n{shape.quantity}: {number(shape.values[index, i, j])}"

        tiles = Tiles(shape.values[index], shape.best[index] if shape.best else None)
        ticks = labelled(shape.x.labels), labelled(shape.y.labels)
        known = shape.values[index][np.isfinite(shape.values[index])]
        extent = f"{number(known.min())} to {number(known.max())} · " if known.size else ""
        units = f"{extent}↑ {shape.y.caption or shape.y.name}"
        return Panel(
            shape.panels.labels[index], [tiles], units, *ticks, readout, y_range=(-0.5, len(shape.y) - 0.5)
        )

    keys = [Key("Lower", 0, 0.86), Key("Higher", 0, 0.1), *([Key("Best", 1)] if shape.best else [])]
    return Chart(
        shape.title, len(shape.panels), make_panel, (), keys, shape.x.caption or shape.x.name, shape.note
    )


def _roots(shapes: Mapping[str, Roots]) -> Chart:
    main, angles = next(iter(shapes.values())), np.linspace(0, 2 * np.pi, 180)
    roots = np.concatenate([shape.values for shape in shapes.values()])
    reach = 1.1 * float(np.clip(np.abs(roots).max(initial=1), 1, 3))

    def readout(x: float, y: float) -> str:
        root = roots[np.abs(roots - complex(x, y)).argmin()]
        return f"{root.real:.4f} {root.imag:+.4f}i\nmodulus {abs(root):.4f}"

    layers: list[Layer] = [
        Rule(y=0, ink="rule"),
        Rule(x=0, ink="rule"),
        Line(np.cos(angles), np.sin(angles), "muted", 1.2),
    ]
    layers += [
        Points(shape.values.real, shape.values.imag, ink, 4) for ink, shape in enumerate(shapes.values())
    ]
    panel = Panel("", layers, "↑ imaginary part", readout=readout if roots.size else None, square=True)
    panel.x_range = panel.y_range = (-reach, reach)
    keys = [Key(name, ink, 1.0) for ink, name in enumerate(shapes)] if len(shapes) > 1 else []
    return Chart(main.title, 1, lambda index: panel, (), keys, "Real part", main.note)
