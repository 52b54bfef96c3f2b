"""Copy and export whatever a chart or table in the window shows, provided that it is current."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd
from PySide6.QtCore import QLocale, QPoint, Qt
from PySide6.QtWidgets import QApplication, QMenu, QTableView, QWidget

from wold.core.errors import InputError
from wold.core.numerics.parallel import Workers
from wold.core.study.export.draws import has_draws, save_draws
from wold.core.study.export.formats import DRAWS, TABLES
from wold.core.study.export.tables import write_table
from wold.core.study.writing import csv_text
from wold.gui.data.grid import Grid
from wold.gui.export.chart_dialog import ChartDialog
from wold.gui.export.charts import Layout, Look
from wold.gui.export.waiting import ask_where, in_background, window_of
from wold.gui.outputs import Feed
from wold.gui.plots.chart import Chart
from wold.gui.plots.chart_view import ChartView
from wold.gui.plots.shape_view import ShapeView
from wold.gui.plots.table_view import TableView, shown_frame
from wold.gui.runs import Runs

View = ChartView | QTableView

_STALE = "This result is from an earlier specification. Run the model before exporting it."
_INCOMPLETE = "This result is incomplete. Let the model finish before exporting it."


def offer(view: View, at: QPoint) -> None:
    """The context menu."""
    menu = QMenu(view)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    entries: dict[str, Callable[[], object]] = {
        "&Copy": view.copy if isinstance(view, Grid) else partial(copy, view)
    }
    if not isinstance(view, ChartView):
        entries["&Export table…"] = partial(export, view)
    else:
        entries["&Export chart…"] = partial(export, view)
        if view.chart.numbers:
            entries["Copy &numbers"] = partial(_guarded, view, partial(_copy_numbers, view))
            entries["Export n&umbers…"] = partial(_guarded, view, partial(_export_numbers, view))
    reason = obstacle(view)
    for text, act in entries.items():
        menu.addAction(text, act).setEnabled(not reason)
    if reason:
        menu.addSeparator()
        menu.addAction(reason).setEnabled(False)
    menu.popup(at)


def copy(view: View) -> None:
    _guarded(
        view, partial(_copy_chart, view) if isinstance(view, ChartView) else partial(_copy_numbers, view)
    )


def export(view: View) -> None:
    if isinstance(view, ChartView):
        _guarded(view, lambda: ChartDialog(_shown(view), view.canvas.zoom, view.window()).open())
    else:
        _guarded(view, partial(_export_numbers, view))


def export_draws(runs: Runs, parent: QWidget) -> None:
    name = runs.document.current

    def start() -> None:
        if (result := runs.finished().get(name)) is None or runs.is_stale(name):
            raise InputError("Run the model to the end before exporting its draws.")
        if not has_draws(result):
            raise InputError("This model has no draws: only a posterior or a bootstrap has them.")
        if path := ask_where(parent, "Export draws", f"{name} draws", DRAWS):
            _save(parent, path, partial(save_draws, result, path))

    _guarded(parent, start)


def obstacle(view: QWidget) -> str:
    """Why what a view shows must not leave the window, if there is a reason."""
    widget: QWidget | None = view
    if isinstance(view, ChartView) and not view.chart.count:
        return "There is no chart to export."
    while widget is not None:
        charts = widget.charts if isinstance(widget, ShapeView) else widget
        if isinstance(charts, ChartView) and charts.canvas.faded:
            return _STALE
        if feed := widget.findChild(Feed, options=Qt.FindChildOption.FindDirectChildrenOnly):
            finished = feed.runs.finished()
            runs = [feed.runs.get(name) for name in feed.shapes if name not in finished]
            if feed.stale or any(run and run.state == "done" for run in runs):
                return _STALE
            return _INCOMPLETE if runs or feed.busy or not feed.shapes else ""
        widget = widget.parentWidget()
    return ""


def _guarded(view: QWidget, act: Callable[[], object]) -> None:
    window = window_of(view)
    window.message.say(reason := obstacle(view))
    try:
        if not reason:
            act()
    except InputError as error:
        window.report(error)


def _shown(view: ChartView) -> Chart:
    """Under a chart that is edited by clicking, the note only says how to click."""
    return replace(view.chart, note="") if view.picking else view.chart


def _copy_chart(view: ChartView) -> None:
    chart, zoom = _shown(view), view.canvas.zoom
    in_background(
        _host(view),
        "Drawing…",
        lambda workers, report: Layout(chart, Look(), zoom).image(),
        QApplication.clipboard().setImage,
        window_of(view).report,
    )


def _numbers(view: View) -> Callable[[], pd.DataFrame]:
    """Those that it shows now, however it moves on."""
    if isinstance(view, ChartView):
        assert view.chart.numbers is not None
        return view.chart.numbers
    if isinstance(view, Grid):
        return view.content.frame
    return (view.frame if isinstance(view, TableView) else shown_frame(view)).copy


def _copy_numbers(view: View) -> None:
    """A table's selected rows and columns, or everything, with headings and at full precision."""
    frame = _numbers(view)()
    if isinstance(view, TableView):
        selection = view.selectionModel().selection()
        ranges = [selection.at(at) for at in range(selection.count())]
        rows = sorted({row for part in ranges for row in range(part.top(), part.bottom() + 1)})
        columns = sorted({column for part in ranges for column in range(part.left(), part.right() + 1)})
        frame = frame.iloc[rows, columns] if rows else frame
    # A spreadsheet reads pasted numbers by the computer's regional settings.
    QApplication.clipboard().setText(csv_text(frame, "\t", QLocale.system().decimalPoint()))


def _export_numbers(view: View) -> None:
    about = view.chart if isinstance(view, ChartView) else view
    title, note = (
        (about.title, about.note) if isinstance(about, Chart | TableView) else (view.accessibleName(), "")
    )
    workspace = window_of(view).workspace
    choices = workspace.document.choices if workspace else {}
    names = [name for kind in ("series", "variable", "shock") for name in choices.get(kind, ())]
    numbers = _numbers(view)
    note = "" if isinstance(view, ChartView) and view.picking else note
    if path := ask_where(view, "Export numbers", title or "data", TABLES):
        _save(view, path, lambda workers: write_table(numbers(), path, title, note, names))


def _save(parent: QWidget, path: Path, write: Callable[[Workers], None]) -> None:
    window = window_of(parent)
    in_background(
        _host(parent),
        f"Writing {path.name}…",
        lambda workers, report: write(workers),
        lambda _: window.status.say(f"Saved {path.name}"),
        window.report,
    )


def _host(widget: QWidget) -> QWidget:
    """A view may be rebuilt while its job runs; the workspace lasts as long as the study is open."""
    return window_of(widget).workspace or widget
