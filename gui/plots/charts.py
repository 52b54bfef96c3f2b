"""The chart of each result shape."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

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
from wold.gui.plots.layers import Area, Bars, Ink, Layer, Line, Points, Rule, Tiles
from wold.gui.plots.tested import tested_chart
from wold.gui.plots.ticks import labelled, number, ticker_for

_LIKELIEST = "Maximum likelihood"


def chart_of(shapes: Mapping[str, Shape]) -> Chart | None:
    """The first model's shape, with the other models' over it where that makes sense; None for a table."""
    chart = _chart(shapes)
    return chart and replace(chart, numbers=partial(charted, shapes))


def _chart(shapes: Mapping[str, Shape]) -> Chart | None:
    match main := next(iter(shapes.values())):
        case Bands():
            return bands_chart({name: shape for name, shape in shapes.items() if isinstance(shape, Bands)})
        case Overlay():
            return bands_chart(
                {
                    name: replace(bands, title=main.title, note=main.note)
                    for name, bands in main.layers.items()
                },
                main.first_colour,
            )
        case Density():
            return _densities({name: shape for name, shape in shapes.items() if isinstance(shape, Density)})
        case PairDensity():
            return _pair_densities(main)
        case Contributions():
            return _contributions(main)
        case Tested():
            return tested_chart(main)
        case Curves():
            return _curves(_with_first_lines(main, list(shapes.items())[1:]))
        case Surface():
            return _surface(main)
        case Roots():
            return _roots({name: shape for name, shape in shapes.items() if isinstance(shape, Roots)})
    return None


def _units(axis: Axis, index: int) -> str:
    return axis.units[index] if axis.units else ""


def _densities(shapes: Mapping[str, Density]) -> Chart:
    main = next(iter(shapes.values()))

    def make_panel(index: int) -> Panel:
        layers: list[Layer] = [Rule(y=0)]
        lines = []
        for ink, (name, shape) in enumerate(shapes.items()):
            if main.panels.names[index] not in shape.panels.names:
                continue
            at = shape.panels.index(main.panels.names[index])
            grid, height = shape.grid[at], shape.density[at]
            estimate, _, q05, q16, _, q84, q95 = shape.statistics[at]
            for low, high, opacity in ((q05, q95, 0.15), (q16, q84, 0.24))[: 2 * (shape is main)]:
                inside = (grid >= low) & (grid <= high)
                layers.append(Area(grid[inside], np.zeros(inside.sum()), height[inside], ink, opacity))
            layers += [Line(grid[::2], height[::2], ink), Rule(x=estimate, ink=ink, dashed=True)]
            lines += [f"{name if len(shapes) > 1 else 'Estimate'}: {number(estimate)}"]
            lines += [f"  68%: {number(q16)} to {number(q84)}", f"  90%: {number(q05)} to {number(q95)}"]
        if main.prior is not None and np.isfinite(main.prior[index]).all():
            layers.append(Line(main.grid[index], main.prior[index], "muted", 1.4, dashed=True))
        if main.likeliest is not None and np.isfinite(likeliest := main.likeliest[index]):
            # A mark far from the posterior is left off the chart, so that the density keeps its room.
            if abs(likeliest - main.grid[index].mean()) < np.ptp(main.grid[index]):
                top = main.density[index].max()
                layers.append(Line(np.full(2, likeliest), np.array([0, top]), "ink", 1.4))
            lines.append(f"{_LIKELIEST}: {number(likeliest)}")
        return Panel(main.panels.labels[index], layers, readout=lambda x, y: "\n".join([number(x), *lines]))

    keys = [Key(name, ink) for ink, name in enumerate(shapes)]
    if len(shapes) == 1:
        keys = [Key("Estimate", 0, dashed=True), Key("68%", 0, 0.39), Key("90%", 0, 0.15)]
    if main.prior is not None:
        keys.append(Key("Prior", "muted", dashed=True))
    if main.likeliest is not None:
        keys.append(Key(_LIKELIEST, "ink"))
    return Chart(main.title, len(main.panels), make_panel, legend=keys, note=main.note)


def _pair_densities(shape: PairDensity) -> Chart:
    def make_panel(index: int) -> Panel:
        x, y, density = shape.x[index], shape.y[index], shape.density[index]
        ranked = np.sort(density, axis=None)[::-1]
        layers: list[Layer] = []
        for share, opacity in ((0.9, 0.15), (0.68, 0.24)):
            inside = density >= ranked[np.searchsorted(ranked.cumsum(), share * ranked.sum())]
            # Each run of cells up a column is one bar.
            columns, ends = np.nonzero(np.diff(inside, axis=1, prepend=False, append=False))
            edges = y[0] + (ends - 0.5) * (y[1] - y[0])
            layers.append(Bars(x[columns[::2]], edges[::2], edges[1::2], x[1] - x[0], 0, opacity))
        if shape.likeliest is not None:
            layers.append(Points(shape.likeliest[index, :1], shape.likeliest[index, 1:], "ink", 4))
        first, second = shape.pairs[index]
        return Panel(
            f"{second} against {first}",
            layers,
            readout=lambda x, y: f"{first}: {number(x)}\n{second}: {number(y)}",
        )

    keys = [Key("68%", 0, 0.39), Key("90%", 0, 0.15)]
    if shape.likeliest is not None:
        keys.append(Key(_LIKELIEST, "ink", 1.0))
    return Chart(shape.title, len(shape.pairs), make_panel, legend=keys, note=shape.note)


def _contributions(shape: Contributions) -> Chart:
    x, base = shape.x.positions, shape.base_parts
    names = shape.parts.labels[base:]
    inks: list[Ink] = [
        "rule" if key == "(other shocks)" else i for i, key in enumerate(shape.parts.keys[base:])
    ]
    width = float(np.median(np.diff(x))) * (0.8 if len(x) < 80 else 1.0) if len(x) > 1 else 1.0

    def make_panel(index: int) -> Panel:
        parts, total = shape.values[index, base:], shape.total[index] - shape.values[index, :base].sum(axis=0)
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


def _with_first_lines(main: Curves, others: Sequence[tuple[str, Shape]]) -> Curves:
    """Add each other model's own line, which is its first, wherever its panels and x match."""
    for name, other in others:
        if isinstance(other, Curves):
            added = np.full((len(main.panels), 1, len(main.x)), np.nan)
            for panel, at in np.ndindex(added[:, 0].shape):
                if main.panels.keys[panel] in other.panels.keys and main.x.keys[at] in other.x.keys:
                    added[panel, 0, at] = other.values[
                        other.panels.keys.index(main.panels.keys[panel]),
                        0,
                        other.x.keys.index(main.x.keys[at]),
                    ]
            errors = None if main.errors is None else np.hstack([main.errors, np.nan * added])
            lines = Axis(main.lines.name, (*main.lines.labels, name))
            main = replace(main, lines=lines, values=np.hstack([main.values, added]), errors=errors)
    return main


def _curves(shape: Curves) -> Chart:
    x = shape.x.positions

    def make_panel(index: int) -> Panel:
        layers: list[Layer] = [] if shape.reference is None else [Rule(y=shape.reference, dashed=True)]
        for ink, values in enumerate(shape.values[index]):
            if shape.errors is not None:
                layers.append(
                    Area(x, values - shape.errors[index, ink], values + shape.errors[index, ink], ink, 0.15)
                )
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
        panel.x_range = (x.min() - spare, x.max() + spare)
        return panel

    keys = [Key(name, ink) for ink, name in enumerate(shape.lines.labels)]
    wide = len(x) > 100 and isinstance(shape.x.keys[0], Period)
    return Chart(shape.title, len(shape.panels), make_panel, (), keys, shape.x.caption, shape.note, wide)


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
