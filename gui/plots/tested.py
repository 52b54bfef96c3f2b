"""The chart of simulated distributions with the data marked."""

import numpy as np

from wold.core.results.shapes import Tested
from wold.gui.plots.chart import Chart, Key, Panel
from wold.gui.plots.layers import Area, Layer, Line, Points, Rule
from wold.gui.plots.ticks import number


def tested_chart(shape: Tested) -> Chart:
    def make_panel(index: int) -> Panel:
        grid, height, data = shape.grid[index], shape.density[index], shape.data[index]
        (low, high), top = shape.bounds[index], np.array([height.max()])
        inside, ink = (grid >= low) & (grid <= high), "ink" if low <= data <= high else 1
        layers: list[Layer] = [
            Rule(y=0),
            Area(grid[inside], np.zeros(inside.sum()), height[inside], 0, 0.24),
            Line(grid[::2], height[::2], 0),
            Line(np.full(2, data), np.append(0, top), ink, 2.0),
            Points(np.array([data]), top, ink),
        ]
        text = f"Data: {number(data)}\n95% of simulations: {number(low)} to {number(high)}"
        left, right = min(grid[0], data), max(grid[-1], data)
        panel = Panel(shape.panels.labels[index], layers, readout=lambda x, y: f"{number(x)}\n{text}")
        panel.x_range = left - 0.03 * (right - left), right + 0.03 * (right - left)
        return panel

    keys = [Key("95% of simulations", 0, 0.24), Key("Data, inside", "ink"), Key("Data, outside", 1)]
    return Chart(shape.title, len(shape.panels), make_panel, legend=keys, note=shape.note)
