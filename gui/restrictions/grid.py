"""The responses as a grid on which restrictions are edited."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent

from wold.core.results.axes import Axis
from wold.core.results.shapes import Bands, Shape
from wold.gui.outputs import Feed
from wold.gui.plots.bands import bands_panel, legend, shades
from wold.gui.plots.chart import Chart, Panel
from wold.gui.plots.chart_view import ChartView
from wold.gui.plots.layers import Rule
from wold.gui.plots.ticks import whole_numbers
from wold.gui.restrictions.cells import Cell, Texts, cells_at, cycled, spanned, with_relation
from wold.gui.runs import Runs

_KEYS = {"+": ">", ">": ">", "-": "<", "<": "<", "0": "=", "=": "="}
_HINT = (
    "Click a panel for +, −, 0 or free; drag across horizons to extend. Keys: arrows, + − 0, Delete, Shift+→."
)


class ResponseGrid(ChartView):
    edited = Signal(object)  # the new list of restrictions

    def __init__(self, runs: Runs) -> None:
        super().__init__(picking=True)
        self.setAccessibleName("Restrictions on the responses")
        self.bands: Bands | None = None
        self._variables, self._horizon = Axis("variable", ()), 0
        self._shocks: Sequence[str] = ()
        self._texts: Texts = ()
        self.feed = Feed(runs, self, "responses")
        self.feed.arrived.connect(self._show_bands)
        self.feed.emptied.connect(self._clear_bands)
        self.feed.failed.connect(self._clear_bands)
        runs.changed.connect(self._fade)
        self.clicked.connect(self._click)
        self.dragged.connect(self._drag)
        self.typed.connect(self._type)

    def show_model(self, variables: Axis, shocks: Sequence[str], texts: Texts, horizon: int) -> None:
        self._variables, self._shocks, self._texts, self._horizon = variables, shocks, texts, horizon
        self._draw()

    def _show_bands(self, shapes: Mapping[str, Shape]) -> None:
        bands = next(iter(shapes.values()))
        self.bands = replace(bands, marks=()) if isinstance(bands, Bands) else None
        self._draw()

    def _clear_bands(self) -> None:
        if self.bands is not None:
            self.bands = None
            self._draw()

    def _fade(self) -> None:
        self.set_faded(self.feed.stale)

    def _place(self, index: int) -> Cell:
        row, column = divmod(index, len(self._shocks))
        return Cell("response", self._variables.names[row], self._shocks[column])

    def _draw(self) -> None:
        layers, headers = (
            {"": self.bands} if self.bands and self._texts else {},
            [f"{shock} shock" for shock in self._shocks],
        )
        title = f"Responses to the {headers[0]}" if len(headers) == 1 else "Responses"
        if not self._texts:
            title = "No restrictions yet: click a panel to say how a shock moves that variable"
        count = len(self._variables) * len(self._shocks)
        keys, numbers = (legend(layers), layers[""].frame) if layers else ((), None)
        self.show_chart(Chart(title, count, self._panel, headers, keys, note=_HINT, numbers=numbers))
        self._fade()

    def _panel(self, index: int) -> Panel:
        place, row = self._place(index), index // len(self._shocks)
        title, cells = self._variables.labels[row], cells_at(self._texts, place).values()
        if self.bands and self._texts:
            panel = bands_panel({"": self.bands}, (place.variable, place.shock), title)
            shown = self.bands.panels[0]
            panel.units = dict(zip(shown.names, shown.units, strict=False)).get(place.variable, "")
        else:
            panel = Panel(title, [Rule(y=0)], x_ticks=whole_numbers, y_ticks=lambda *_: [(0.0, "0")])
        panel.layers[:0] = shades([(cell.first, cell.last) for cell in cells])
        lasting = cells_at(self._texts, replace(place, function="longrun")).values()
        badges = [cell.badge for cell in sorted(cells, key=lambda cell: cell.first)]
        panel.badge = ",  ".join([*badges, *(f"{cell.badge} long run" for cell in lasting)])
        panel.x_range = (-0.5, self._horizon + 0.5)
        return panel

    def _step(self, x: float) -> int:
        return min(max(round(x), 0), self._horizon)

    def _click(self, index: int, x: float) -> None:
        self.edited.emit(cycled(self._texts, self._place(index), self._step(x)))

    def _drag(self, index: int, first: float, last: float) -> None:
        self.edited.emit(spanned(self._texts, self._place(index), self._step(first), self._step(last)))

    def _type(self, index: int, event: QKeyEvent) -> None:
        place, key = self._place(index), event.key()
        signs = [cell for cell in cells_at(self._texts, place).values() if cell.relation != "="]
        if event.text() in _KEYS or key in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self.edited.emit(with_relation(self._texts, place, _KEYS.get(event.text())))
        elif key == Qt.Key.Key_Space:
            self._click(index, 0)
        elif key in (Qt.Key.Key_Left, Qt.Key.Key_Right) and signs:
            self._drag(
                index,
                signs[-1].first,
                max(signs[-1].first, signs[-1].last + (1 if key == Qt.Key.Key_Right else -1)),
            )
