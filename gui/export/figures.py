"""A report's chart, split into parts that each fit a page."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from wold.core.results.shapes import Bands
from wold.core.study.export.blocks import Figure, Picture
from wold.core.study.export.formats import printable
from wold.gui.export.charts import Layout, Look, usual_columns
from wold.gui.plots.chart import Chart
from wold.gui.plots.charts import chart_of

_MOST_COLUMNS, _MOST_FLOWING, _MOST_PAGES = 5, 3, 40
_DPI = 200


@dataclass(frozen=True)
class Part:
    caption: str
    note: str
    layout: Layout

    @property
    def picture(self) -> Picture:
        return Picture(self.caption, self.note, self.layout.width, self.layout.height, self.layout.content)


def parts_of(figure: Figure, width: float, height: float) -> list[Part]:
    """Each is `width` wide and at most `height` high. A grid is split by its columns, and then by its rows."""
    chart = chart_of({"": figure.shape})
    if chart is None or not chart.count:
        return []
    across, notes = max(len(chart.headers), 1), [chart.note]
    rows = chart.count // across
    if isinstance(figure.shape, Bands) and figure.shape.marks:
        notes.append("Shading marks where a restriction applies.")
    if figure.most_rows and rows > figure.most_rows:
        notes.append(f"The first {figure.most_rows} of {rows} variables.")
        rows = figure.most_rows
    look = Look(width=width, title="", note="", dpi=_DPI)
    columns = 0 if across > 1 else min(usual_columns(replace(chart, count=rows)), _MOST_FLOWING)
    if rows == across == 1:
        columns = 0  # a lone panel is drawn taller
    pieces: list[Chart] = []
    for group in _evenly(range(across), _MOST_COLUMNS):
        step = columns or 1  # rows of the chart that share a row of the page
        one, two = (
            Layout(_piece(chart, range(min(count * step, rows)), group), look, columns=columns).height
            for count in (1, 2)
        )
        fitting = max(int((height - one) / (two - one)) + 1, 1) if two > one else 1
        for lines in _evenly(range(math.ceil(rows / step)), fitting):
            pieces.append(_piece(chart, range(lines[0] * step, min((lines[-1] + 1) * step, rows)), group))
    if len(pieces) > _MOST_PAGES:
        notes.append(f"The first {_MOST_PAGES} of {len(pieces):,} pages.")
        pieces = pieces[:_MOST_PAGES]
    caption = figure.caption + (f": {printable(chart.headers[0])}" if len(chart.headers) == 1 else "")
    note = printable(" ".join(filter(None, notes)))
    return [
        Part(
            f"{caption} ({at} of {len(pieces)})" if len(pieces) > 1 else caption,
            note,
            Layout(piece, look, columns=columns),
        )
        for at, piece in enumerate(pieces, 1)
    ]


def _evenly(items: range, most: int) -> list[range]:
    count = math.ceil(len(items) / most)
    edges = [math.ceil(len(items) * at / count) for at in range(count + 1)]
    return [items[edges[at] : edges[at + 1]] for at in range(count)]


def _piece(chart: Chart, rows: Sequence[int], columns: Sequence[int]) -> Chart:
    places = [row * max(len(chart.headers), 1) + column for row in rows for column in columns]
    return replace(
        chart,
        count=len(places),
        make_panel=lambda index: chart.panel(places[index]),
        headers=[chart.headers[column] for column in columns] if len(chart.headers) > 1 else (),
    )
