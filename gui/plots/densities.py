"""Charts of distributions: densities, joint densities, and simulations with the data marked."""

from collections.abc import Mapping

import numpy as np

from wold.core.numerics.arrays import Array
from wold.core.results.shapes import Density, PairDensity, Tested
from wold.gui.plots.bands import INNER, OUTER, band_keys
from wold.gui.plots.chart import Chart, Key, Panel
from wold.gui.plots.layers import Area, Bars, Layer, Line, Points, Rule
from wold.gui.plots.ticks import number

_LIKELIEST = "Maximum likelihood"


def densities_chart(shapes: Mapping[str, Density]) -> Chart:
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
            for low, high, opacity in ((q05, q95, OUTER), (q16, q84, INNER))[: 2 * (shape is main)]:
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
        panel = Panel(main.panels.labels[index], layers, readout=lambda x, y: "\n".join([number(x), *lines]))
        return panel.with_margins()

    keys = [Key(name, ink) for ink, name in enumerate(shapes)]
    if len(shapes) == 1:
        keys = [Key("Estimate", 0, dashed=True), *band_keys(0)]
    if main.prior is not None:
        keys.append(Key("Prior", "muted", dashed=True))
    if main.likeliest is not None:
        keys.append(Key(_LIKELIEST, "ink"))
    return Chart(main.title, len(main.panels), make_panel, legend=keys, note=main.note)


def pairs_chart(shape: PairDensity) -> Chart:
    def make_panel(index: int) -> Panel:
        x, y = _refined(shape.x[index]), _refined(shape.y[index])
        density = _refined(_refined(shape.density[index]).T).T
        ranked = np.sort(density, axis=None)[::-1]
        on_grid = shape.density[index].sum() * np.diff(shape.x[index, :2]) * np.diff(shape.y[index, :2])
        held = ranked.cumsum() * (on_grid / ranked.sum())
        layers: list[Layer] = []
        for share, opacity in ((0.9, OUTER), (0.68, INNER)):
            inside = density >= ranked[np.searchsorted(held[:-1], share)]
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

    keys = band_keys(0)
    if shape.likeliest is not None:
        keys.append(Key(_LIKELIEST, "ink", 1.0))
    return Chart(shape.title, len(shape.pairs), make_panel, legend=keys, note=shape.note)


def _refined(values: Array) -> Array:
    """Four times as many along the first axis, so that a region's edge shows no steps."""
    for _ in range(2):
        values = np.insert(values, np.arange(1, len(values)), (values[:-1] + values[1:]) / 2, axis=0)
    return values


def tested_chart(shape: Tested) -> Chart:
    def make_panel(index: int) -> Panel:
        grid, height, data = shape.grid[index], shape.density[index], shape.data[index]
        (low, high), top = shape.bounds[index], np.array([height.max()])
        inside, ink = (grid >= low) & (grid <= high), "ink" if low <= data <= high else 1
        layers: list[Layer] = [
            Rule(y=0),
            Area(grid[inside], np.zeros(inside.sum()), height[inside], 0, INNER),
            Line(grid[::2], height[::2], 0),
            Line(np.full(2, data), np.append(0, top), ink, 2.0),
            Points(np.array([data]), top, ink),
        ]
        text = f"Data: {number(data)}\n95% of simulations: {number(low)} to {number(high)}"
        panel = Panel(shape.panels.labels[index], layers, readout=lambda x, y: f"{number(x)}\n{text}")
        return panel.with_margins()

    keys = [Key("95% of simulations", 0, INNER), Key("Data, inside", "ink"), Key("Data, outside", 1)]
    return Chart(shape.title, len(shape.panels), make_panel, legend=keys, note=shape.note)
