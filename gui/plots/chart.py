"""A chart as plain data: a grid of panels, each made only when it is first seen."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from wold.core.numerics.arrays import Array
from wold.gui.plots.layers import Ink, Layer
from wold.gui.plots.ticks import Ticker, numbers


@dataclass(eq=False)
class Panel:
    title: str
    layers: list[Layer]
    units: str = ""
    x_ticks: Ticker = numbers
    y_ticks: Ticker = numbers
    readout: Callable[[float, float], str] | None = None  # for the point under the pointer
    x_range: tuple[float, float] | None = None
    y_range: tuple[float, float] | None = None
    badge: str = ""
    square: bool = False

    @cached_property
    def _points(self) -> tuple[Array, Array]:
        extents = [layer.extent() for layer in self.layers] or [(np.empty(0), np.empty(0))]
        return np.concatenate([x for x, _ in extents]), np.concatenate([y for _, y in extents])

    def with_margins(self) -> Panel:
        """Or a mark at either end of the x axis would look like the panel's frame."""
        return replace(self, x_range=_span(self._points[0], 0.03))

    def ranges(self, zoom: tuple[float, float]) -> tuple[tuple[float, float], tuple[float, float]]:
        """The x range for a part of the axis, given as shares, and the y range of what lies in it."""
        x, y = self._points
        low, high = self.x_range or _span(x, 0.0)
        low, high = low + zoom[0] * (high - low), low + zoom[1] * (high - low)
        return (low, high), self.y_range or _span(y if zoom == (0, 1) else y[~((x < low) | (x > high))], 0.06)


@dataclass(frozen=True)
class Key:
    """An entry of the legend; with an `opacity` it is a patch, otherwise a line."""

    text: str
    ink: Ink
    opacity: float | None = None
    dashed: bool = False


@dataclass(eq=False)
class Chart:
    """With `headers`, the panels fill one column under each, row by row; otherwise they flow to fit."""

    title: str
    count: int
    make_panel: Callable[[int], Panel]
    headers: Sequence[str] = ()
    legend: Sequence[Key] = ()
    x_caption: str = ""
    note: str = ""
    wide: bool = False  # long histories read best in wide panels
    numbers: Callable[[], pd.DataFrame] | None = None  # the table behind it
    rows: int = 0  # of text, that each panel's y axis must have room for
    _panels: dict[int, Panel] = field(default_factory=dict, init=False)

    def panel(self, index: int) -> Panel:
        if index not in self._panels:
            self._panels[index] = self.make_panel(index)
        return self._panels[index]

    def only(self, index: int) -> Chart:
        """One of its panels as a chart of its own."""
        title = (
            f"{self.title}: {self.headers[index % len(self.headers)]}"
            if len(self.headers) > 1
            else self.title
        )
        return replace(self, title=title, count=1, make_panel=lambda _: self.panel(index), headers=())


def _span(values: Array, margin: float) -> tuple[float, float]:
    known = values[np.abs(values) < 1e300]
    low, high = (float(known.min()), float(known.max())) if known.size else (0.0, 0.0)
    flat = high - low <= 1e-12 * abs(high)
    spare = (abs(high) * 0.05 or 1.0) if flat else margin * (high - low)
    return low - spare, high + spare
