"""Exporting from the window, by clicking."""

import docx
import openpyxl
import pandas as pd
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QContextMenuEvent, QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMenu, QProgressDialog

from tests.studies import simulated
from wold.core import draws
from wold.core.settings import replace
from wold.core.study.running import Task
from wold.gui.export.chart_dialog import ChartDialog
from wold.gui.export.charts import Look
from wold.gui.export.report_dialog import ReportDialog
from wold.gui.jobs import Background

STUDY = """
title = "Round one"
[data]
file = "data.csv"
[models.first]
variables = ["a", "b"]
lags = 1
draws = 200
horizon = 8
shocks = ["up"]
restrictions = ["response(a, up, 0) > 0"]
[models.second]
kind = "var"
variables = ["a", "b"]
lags = 1
draws = 0
"""


@pytest.fixture(autouse=True)
def study(app, tmp_path, monkeypatch):
    monkeypatch.setattr(ChartDialog, "_last", Look())
    simulated(2).dropna().to_csv(tmp_path / "data.csv", index_label="date")
    (tmp_path / "study.toml").write_text(STUDY)
    app.open(tmp_path / "study.toml")
    QApplication.clipboard().clear()


def finish(app):
    app.settle()
    app.wait(lambda: not any(job.busy for job in app.window.findChildren(Background)))


def menu_of(widget):
    QApplication.sendEvent(
        widget, QContextMenuEvent(QContextMenuEvent.Reason.Mouse, QPoint(40, 40), QPoint(40, 40))
    )
    return next(menu for menu in widget.window().findChildren(QMenu) if menu.isVisible())


def choose(app, widget, text):
    menu = menu_of(widget)
    action = next(action for action in menu.actions() if action.text().replace("&", "") == text)
    app.click(menu, menu.actionGeometry(action).center())
    finish(app)


def test_a_chart_is_saved_light_at_its_size_with_its_title_and_numbers(app, tmp_path):
    app.window.set_theme("dark")
    app.click(app.tab("Results").save)
    dialog = app.window.findChild(ChartDialog)
    app.type(dialog.form.editors["width"].line, "10.16")
    app.type(dialog.form.editors["height"].line, "5.08")
    app.type(dialog.title, "What a rise does")
    app.wait(lambda: dialog.measures.text() == "10.2 × 5.1 cm", 10)
    app.click(dialog.numbers)
    app.choose_file(tmp_path / "chart.png")
    app.click(dialog.save)
    finish(app)
    app.window.set_theme("light")
    picture = QImage(str(tmp_path / "chart.png"))
    assert (picture.width(), picture.height(), picture.pixelColor(2, 2).name()) == (1200, 600, "#ffffff")
    book = openpyxl.load_workbook(tmp_path / "chart.png.xlsx")
    assert book["Notes"]["A1"].value == "What a rise does"
    assert book["Table"]["D2"].value == pytest.approx(app.result.table("responses")["estimate"][0], rel=1e-14)


def test_every_tab_offers_its_charts_and_tables(app, tmp_path):
    tab = app.tab("Data")
    choose(app, tab.chart.surface, "Copy numbers")
    assert QApplication.clipboard().text().startswith("series\tdate\tvalue\na\t1980Q1\t0.0\n")
    app.choose_file(tmp_path / "series.csv")
    tab.views.setCurrentWidget(tab.table)
    choose(app, tab.table.viewport(), "Export table…")
    assert (
        pd.read_csv(tmp_path / "series.csv")["a"].tolist() == pd.read_csv(tmp_path / "data.csv")["a"].tolist()
    )
    choose(app, app.tab("Restrictions").grid.surface, "Copy")
    assert QApplication.clipboard().image().width() == round(16 / 2.54 * 300)
    tab = app.tab("Results")
    app.click_item(tab.outputs, "Coefficients")
    app.choose_file(tmp_path / "table.tex")
    choose(app, tab.output.view.table.viewport(), "Export table…")
    assert r"\caption{Parameters}" in (tmp_path / "table.tex").read_text("utf-8")


def test_a_stale_result_does_not_leave_the_window(app, tmp_path):
    tab = app.tab("Results")
    app.click(app.workspace.live_box)
    app.document.edit_model(replace(app.document.model, lags=2), "Lags")
    app.settle()
    menu = menu_of(tab.output.view.charts.surface)
    assert not any(action.isEnabled() for action in menu.actions() if action.text())
    menu.close()
    app.click(tab.numbers)
    app.click(tab.copy)
    assert "earlier specification" in app.window.message.text() and not QApplication.clipboard().text()
    app.choose_file(tmp_path / "draws.csv")
    app.window.menus.draws.trigger()
    finish(app)
    assert not (tmp_path / "draws.csv").exists()
    app.keys("Ctrl+Shift+R")
    app.choose_file(tmp_path / "report.html")
    app.click(app.window.findChild(ReportDialog).save)
    finish(app)
    assert "with 2 lags" in (tmp_path / "report.html").read_text("utf-8")


def test_an_incomplete_result_does_not_leave_the_window(app):
    tab, runs = app.tab("Results"), app.workspace.runs
    app.document.edit_model(replace(app.document.model, draws=3_000_000), "Draws")
    app.wait(lambda: runs.is_current("first") and runs.get("first").fresh, 30)
    app.click(app.workspace.stop_button)
    assert runs.get("first").state == "stopped"
    tab.select("variance")
    app.settle()
    app.click(tab.save)
    assert "incomplete" in app.window.message.text() and app.window.findChild(ChartDialog) is None


def test_draws_and_a_report_of_chosen_results(app, tmp_path):
    app.choose_file(tmp_path / "draws.csv")
    app.window.menus.draws.trigger()
    finish(app)
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "draws.csv"), draws(app.result))
    app.keys("Ctrl+Shift+R")
    dialog = app.window.findChild(ReportDialog)
    dialog.tree.setCurrentItem(dialog.models["first"].child(0))
    QTest.keyClick(dialog.tree, Qt.Key.Key_Space)
    app.choose_file(tmp_path / "report.docx")
    app.click(dialog.save)
    finish(app)
    texts = [paragraph.text for paragraph in docx.Document(tmp_path / "report.docx").paragraphs]
    responses = [at for at, text in enumerate(texts) if "Impulse responses" in text]
    assert len(responses) == 1 and responses[0] > texts.index("Model: second")


def test_a_cancelled_report_leaves_the_old_file(app, tmp_path, monkeypatch):
    monkeypatch.setattr(Task, "run", lambda self, workers, report: (workers.stop.wait(60), workers.check()))
    (tmp_path / "report.pdf").write_text("last round")
    app.keys("Ctrl+Shift+R")
    dialog = app.window.findChild(ReportDialog)
    app.choose_file(tmp_path / "report.pdf")
    app.click(dialog.save)
    progress = dialog.findChild(QProgressDialog)
    app.wait(progress.isVisible, 10)
    QTest.keyClick(progress, Qt.Key.Key_Escape)
    finish(app)
    assert dialog.isVisible() and (tmp_path / "report.pdf").read_text() == "last round"
    dialog.reject()
