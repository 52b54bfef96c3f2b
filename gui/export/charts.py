"""A chart as a file, at a chosen size and with its texts edited."""

import math
from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Annotated, Any

from PySide6.QtCore import QRectF, QSize
from PySide6.QtGui import QImage, QPainter

from wold.core.errors import InputError, unknown
from wold.core.results.shapes import Shape
from wold.core.settings import Settings, about, load
from wold.core.study.export.formats import CHARTS, format_of, printable
from wold.core.study.files import write_atomically
from wold.gui.export import paper
from wold.gui.plots.chart import Chart, Panel
from wold.gui.plots.charts import chart_of
from wold.gui.plots.drawing import Drawing

MOST_PANELS = 2500
USUAL_WIDTH = 16.0
_FONT, _SMALL, _LINE = 13, 12, 17.0  # pixels, which a scale then turns into the points asked for
_SHORT_HEADING = 34  # characters, which fit a third of a page
_NARROWEST = 8.0  # a panel, in lines of text


class Look(Settings, frozen=True, kw_only=True):
    width: Annotated[
        float | None, about("Width (cm)", "Of the whole chart.", blank="16, or as needed", ge=2, le=500)
    ] = None
    height: Annotated[
        float | None, about("Height (cm)", "Of the whole chart.", blank="as needed", ge=2, le=500)
    ] = None
    text_size: Annotated[
        float, about("Text size", "In points. It shrinks if the panels would not fit otherwise.", ge=4, le=48)
    ] = 8.0
    dpi: Annotated[int, about("Dots an inch", "For PNG and the clipboard.", ge=30, le=2400)] = 300
    title: Annotated[str | None, about("Title", "Above the chart.", editor="none")] = None
    note: Annotated[str | None, about("Note", "Below the chart.", editor="none")] = None
    rename: Annotated[dict[str, str], about("Rename", "Any other text on the chart.", editor="none")] = {}  # noqa: RUF012


class Layout(Drawing):
    """A chart laid out for paper. `width` and `height` are in centimetres."""

    on_screen = False

    def __init__(
        self, chart: Chart, look: Look, zoom: tuple[float, float] = (0, 1), columns: int = 0
    ) -> None:
        """`columns` fixes their number, for a chart without headers."""
        super().__init__(paper.font(_FONT), paper.font(_SMALL))
        self._line = _LINE  # whichever font stands in, so that a report has the same pages everywhere
        if not 0 < chart.count <= MOST_PANELS:
            raise InputError(
                f"A chart can have 1 to {MOST_PANELS:,} panels, not {chart.count:,}. Choose one shock or variable."
            )
        self.chart, self.zoom, self.look = _edited(chart, look), zoom, look
        self._chosen_columns = columns or (0 if look.height else usual_columns(chart))
        per_cm = paper.POINTS * _FONT / look.text_size
        needed = ((columns or usual_columns(chart)) * _NARROWEST * self._line + 25) / per_cm
        self.width = look.width or max(USUAL_WIDTH, round(needed + 0.05, 1))
        if look.height:
            self.height, self.least = look.height, (_NARROWEST, 5.0)
            # Where the panels do not fit, everything shrinks together.
            while not self._fits(QSize(int(self.width * per_cm), int(self.height * per_cm))):
                per_cm *= 1.05
        else:
            per_cm *= max(1.0, needed / self.width)
            across = self.width * per_cm / (columns or usual_columns(chart)) / _LINE
            alone = chart.count == 1 and not columns
            self.least = (_NARROWEST, across / 2 if alone else min(4.5 + across / 3.6, 9.0))
            self.height = self.arrange(QSize(int(self.width * per_cm), 0)).height() / per_cm
        self._scale = paper.POINTS / per_cm

    def paint(self, painter: QPainter) -> None:
        painter.save()
        painter.scale(self._scale, self._scale)
        self.draw(painter, QRectF(0, 0, self._size.width() + 1, self._size.height()))
        painter.restore()

    def image(self, dpi: float | None = None) -> QImage:
        return paper.image(self.paint, self.width, self.height, dpi or self.look.dpi)

    def content(self, kind: str) -> bytes:
        if kind == "pdf":
            return paper.pdf([self.paint], self.width, self.height, self.chart.title)
        return paper.svg(self.paint, self.width, self.height) if kind == "svg" else paper.png(self.image())

    def save(self, path: Path) -> None:
        write_atomically(path, self.content(format_of(path, CHARTS, "A chart")))

    def _fits(self, room: QSize) -> bool:
        return self.arrange(room).expandedTo(room) == room

    def _best_columns(self, room: QSize, least_width: float) -> int:
        return self._chosen_columns or super()._best_columns(room, least_width)


def save_chart(shapes: Shape | Mapping[str, Shape], path: str | PathLike[str], **look: Any) -> None:
    """Save a result shape, or several models' by name on one chart, as `.png`, `.svg` or `.pdf`.

    `look` may give `width` and `height` in centimetres, `text_size` in points, `dpi`, `title`, `note`, and
    `rename`, a dictionary of other texts on the chart.
    """
    named = shapes if isinstance(shapes, Mapping) else {"": shapes}
    if not named or not all(hasattr(shape, "frame") and hasattr(shape, "note") for shape in named.values()):
        raise InputError('Expected a result shape, such as result.shape("responses", {}).')
    if (chart := chart_of(named)) is None:
        raise InputError(f"'{next(iter(named.values())).title}' is a table. Save it as .xlsx, .csv or .tex.")
    chosen = load(Look, look)
    for text in chosen.rename:
        if text not in (known := texts_of(chart)):
            raise InputError(unknown("text", text, known), "rename")
    paper.ensure_application()
    Layout(chart, chosen).save(Path(path))


def usual_columns(chart: Chart) -> int:
    if len(chart.headers) > 1:
        return len(chart.headers)
    if chart.wide:
        return 1 if chart.count <= 12 else 2
    panels = map(chart.panel, range(chart.count))
    if chart.count <= 4 or (
        chart.count <= 12 and any(len(p.title + p.units) > _SHORT_HEADING for p in panels)
    ):
        return min(chart.count, 2)
    return max(3, math.isqrt(chart.count // 2))


def texts_of(chart: Chart) -> list[str]:
    """What can be renamed."""
    panels = [chart.panel(index) for index in range(min(chart.count, MOST_PANELS))]
    texts = [*(chart.headers if len(chart.headers) > 1 else ()), *(panel.title for panel in panels)]
    texts += [*(panel.units for panel in panels), *(key.text for key in chart.legend), chart.x_caption]
    return list(dict.fromkeys(filter(None, texts)))


def _edited(chart: Chart, look: Look) -> Chart:
    def shown(text: str) -> str:
        return printable(look.rename.get(text, text))

    def make_panel(index: int) -> Panel:
        panel = chart.panel(index)
        return replace(panel, title=shown(panel.title), units=shown(panel.units))

    return replace(
        chart,
        title=printable(chart.title if look.title is None else look.title),
        note=printable(chart.note if look.note is None else look.note),
        make_panel=make_panel,
        headers=[shown(text) for text in chart.headers],
        legend=[replace(key, text=shown(key.text)) for key in chart.legend],
        x_caption=shown(chart.x_caption),
    )
