import time

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel, QMessageBox, QToolButton

from tests.studies import simulated
from wold.core import run
from wold.core.study.files import parse_study

STUDY = """format = 1
seed = 3  # keep me
[data]
file = "data.csv"
[series]
twice = "2*a"
[models.signs]
variables = ["a", "b", "c"]
lags = 2
horizon = 12
prior = "flat"
shocks = ["up"]
restrictions = ["response(a, up, 0) > 0"]
[models.plain]
variables = ["a", "b", "c"]
"""


@pytest.fixture
def study(app, tmp_path):
    frame = simulated().dropna()
    frame["holed"] = np.where(frame.index == "1990Q1", np.nan, frame["b"] ** 2)
    frame.to_csv(tmp_path / "data.csv", index_label="date")
    (tmp_path / "study.toml").write_text(STUDY)
    app.open(tmp_path / "study.toml")
    return tmp_path / "study.toml"


def test_the_first_example_opens_from_the_gallery_and_draws_its_bands(app):
    app.example()
    assert app.tab("Restrictions").grid.bands.values.shape == (5, 1, 49, 7)
    assert app.window.status.text().startswith("5,000 draws")
    assert not app.window.isWindowModified()


def test_the_grid_and_the_text_are_one_list(app, study):
    tab = app.tab("Restrictions")
    app.drag_chart(tab.grid, 0, 0, 3)
    app.click_chart(tab.grid, 1, 7)
    app.click_chart(tab.grid, 1, 7)
    assert tab.text.texts() == ("response(a, up, 0..3) > 0", "response(b, up, 0) < 0")
    assert (tab.grid.bands.values[0, 0, :4, 2] > 0).all()
    tab.text.setFocus()
    QTest.keyClick(tab.text, Qt.Key.Key_End, Qt.KeyboardModifier.ControlModifier)
    QTest.keyClick(tab.text, Qt.Key.Key_Return)
    QTest.keyClicks(tab.text, "response(c, up, 0) = 0")
    app.wait(lambda: tab.grid.chart.panel(2).badge == "0")
    app.settle()
    assert (tab.grid.bands.values[2, 0, 0] == 0).all()


def test_the_grid_works_by_keyboard(app, study):
    grid = app.tab("Restrictions").grid
    grid.setFocus()
    for key in (Qt.Key.Key_Right, Qt.Key.Key_Right, Qt.Key.Key_Minus):
        QTest.keyClick(grid, key)
    QTest.keyClick(grid, Qt.Key.Key_Right, Qt.KeyboardModifier.ShiftModifier)
    assert app.document.model.restrictions[1] == "response(b, up, 0..1) < 0"


def test_shocks_are_added_renamed_and_removed_with_their_restrictions(app, study):
    tab = app.tab("Restrictions")
    app.click(tab.shock_bar.add)
    app.type(tab.shock_bar.names["shock2"], "a")
    app.click(tab.pages.tabBar(), tab.pages.tabBar().tabRect(2).center())
    cell = tab.matrix.visualRect(tab.matrix.model().index(1, 0))
    app.click(tab.matrix.viewport(), cell.center())
    app.type(tab.shock_bar.names["a"], "<b>oil</b>")
    assert app.document.model.restrictions == ("response(a, up, 0) > 0", "coefficient(`<b>oil</b>`, a) > 0")
    assert app.result.plan.choices["shock"] == ("up", "<b>oil</b>")
    assert all(
        each.textFormat() == Qt.TextFormat.PlainText
        for each in tab.findChildren(QLabel)
        if "<b>" in each.text()
    )
    app.click(tab.shock_bar.names["up"].findChild(QToolButton))
    assert (app.document.model.shocks, len(app.document.model.restrictions)) == (("<b>oil</b>",), 1)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("response(z, up, 0) > 0", "no variable 'z'"),
        ("response(a, up, 0) < 0", "contradicts"),
        ("shock(up, 1950Q1) > 0", "outside"),
    ],
)
def test_a_mistaken_restriction_is_explained_and_leaves_the_study_alone(app, study, line, expected):
    tab, before = app.tab("Restrictions"), app.document.study
    tab.text.appendPlainText(line)
    app.wait(tab.message.isVisible)
    app.settle()
    assert expected in tab.message.text()
    assert [selection.cursor.blockNumber() for selection in tab.text.extraSelections()] == [1]
    assert app.document.study == before
    app.window.menus.undo.trigger()
    assert not tab.message.isVisible()
    assert tab.text.texts() == before.models["signs"].restrictions


@pytest.mark.parametrize(
    ("series", "expected"), [("twice", "multiple of a"), ("holed", "no value in 1990Q1")]
)
def test_a_mistaken_variable_is_explained_beside_the_list(app, study, series, expected):
    form, before = app.tab("Model").builder.variables, app.document.study
    app.click_item(form.editors["variables"].available, series)
    assert expected in form.messages["variables"].text()
    assert app.document.study == before
    app.click_item(form.editors["variables"].available, series)
    assert not form.messages["variables"].isVisible()


def test_too_many_lags_are_held_back_until_another_edit_makes_them_sound(app, study):
    form, before = app.tab("Model").builder.settings, app.document.study
    app.type(form.editors["lags"].box, "40")
    assert "29 lags" in form.messages["lags"].text()
    assert app.document.study == before
    app.pick(form.editors["prior"].kind, "Minnesota")
    assert (app.document.study.models["signs"].lags, form.messages["lags"].isVisible()) == (40, False)


def test_undo_and_redo_bring_back_the_same_bands(app, study):
    tab = app.tab("Restrictions")
    first = tab.grid.bands.values
    app.click_chart(tab.grid, 1, 0)
    second = tab.grid.bands.values
    assert app.window.isWindowModified()
    assert not np.array_equal(first, second)
    app.keys("Ctrl+Z")
    assert np.array_equal(tab.grid.bands.values, first)
    assert not app.window.isWindowModified()
    app.window.menus.redo.trigger()
    app.settle()
    assert np.array_equal(tab.grid.bands.values, second)


def test_without_live_an_edit_marks_the_result_stale_until_run(app, study):
    app.click(app.workspace.live_box)
    builder = app.tab("Model").builder
    app.type(builder.settings.editors["lags"].box, "3")
    assert "Stale" in builder.preview.notice.text()
    app.click(app.workspace.run_button)
    assert (builder.preview.notice.isVisible(), app.result.fit.model.lags) == (False, 3)


def test_a_longer_horizon_keeps_the_draws(app, study):
    builder, draws = app.tab("Model").builder, app.result.fit.model
    app.type(builder.settings.editors["horizon"].box, "20")
    assert app.result.fit.model is draws
    assert len(builder.preview.view.shapes["signs"].x) == 21
    assert not builder.preview.notice.isVisible()


def test_bands_form_as_draws_arrive_and_stop_keeps_what_there_is(app, study):
    builder = app.tab("Model").builder
    box, first = builder.settings.editors["draws"].box, builder.preview.view.shapes
    box.setFocus()
    box.selectAll()
    QTest.keyClicks(box, "4000000")
    QTest.keyClick(box, Qt.Key.Key_Return)
    app.wait(lambda: builder.preview.view.shapes is not first)
    assert app.workspace.runs.busy
    assert " of 4,000,000 draws" in app.window.status.text()
    app.click(app.workspace.stop_button, settle=False)
    assert not app.workspace.runs.busy
    app.settle()
    assert "Incomplete" in builder.preview.notice.text()
    assert "left" not in builder.preview.notice.text()
    assert app.result.summary["draws"] < 4_000_000


def test_a_burst_of_edits_ends_on_the_last_ones_result(app, study):
    tab = app.tab("Restrictions")
    for panel in (1, 2, 1, 2, 2, 0):
        app.click_chart(tab.grid, panel, 0, settle=False)
        QApplication.processEvents()
        time.sleep(0.003)
    app.settle()
    app.keys("Ctrl+S")
    pd.testing.assert_frame_equal(tab.grid.bands.frame(), run(study)["signs"].table("responses"))
    assert "# keep me" in study.read_text()


def test_every_result_is_drawn_alone_and_under_an_overlay(app, study):
    tab = app.tab("Results")
    app.click(tab.compare.boxes["plain"])
    assert list(tab.output.view.shapes) == ["signs"]
    app.pick(tab.compare.stand_ins["plain"], "b")
    assert "plain, b shock" in [key.text for key in tab.output.view.charts.chart.legend]
    assert [list(shape.panels[1].names) for shape in tab.output.view.shapes.values()] == [["up"], ["b"]]
    assert (
        len(
            [layer for layer in tab.output.view.charts.chart.panel(0).layers if getattr(layer, "ink", 0) == 1]
        )
        == 3
    )
    for name in ("variance", "history", "shocks", "fitted", "forecast", "parameters", "density"):
        app.click_item(
            tab.outputs, next(output.title for output in app.result.plan.outputs if output.name == name)
        )
        pd.testing.assert_frame_equal(tab.output.view.shapes["signs"].frame(), app.result.table(name))
        assert not tab.output.grab().isNull()


def test_options_reach_the_chart_the_clipboard_and_the_study(app, study):
    tab = app.tab("Results")
    app.pick(tab.form.editors["scale_to"].box, "a")
    app.type(tab.form.editors["size"].line, "0.25")
    charts = tab.output.view.charts
    QTest.mouseMove(charts.surface, charts.point(0, 0.2))
    assert "horizon 0\nEstimate: 0.25" in charts.readout.text()
    app.click(tab.numbers)
    app.click(tab.copy)
    assert QApplication.clipboard().text().splitlines()[1].startswith("a\tup\t0\t0.2")
    app.click(tab.keep)
    app.keys("Ctrl+S")
    assert run(study)["signs"].table("responses_1")["estimate"][0] == pytest.approx(0.25)


def test_the_density_of_a_coefficient_is_picked_by_name(app, study):
    tab = app.tab("Results")
    app.click_item(tab.outputs, "Densities")
    app.type(tab.form.editors["quantities"].line, "lag(a, b, 1); response(c, up, 4)")
    assert tab.output.view.shapes["signs"].panels.names == ("lag(a, b, 1)", "response(c, up, 4)")
    app.type(tab.form.editors["quantities"].line, "lag(a, b, 9)")
    assert "no coefficient 'lag(a, b, 9)'" in tab.form.messages["quantities"].text()


def test_models_are_copied_renamed_and_removed(app, study):
    models = app.workspace.model_list
    app.click(models.duplicate)
    for name, expected in (("PLAIN", "signs-2"), ("tighter", "tighter")):
        models.models.editItem(models.models.currentItem())
        app.type(QApplication.focusWidget(), name)
        assert list(app.document.study.models) == ["signs", "plain", expected]
    for _ in range(3):
        app.click(models.remove)
    app.keys("Ctrl+Z")
    assert list(app.document.study.models) == [app.document.current] == ["plain"]


def test_closing_asks_and_cancel_loses_nothing(app, study, monkeypatch):
    app.click_chart(app.tab("Restrictions").grid, 1, 0)
    monkeypatch.setattr(QMessageBox, "question", lambda *_: QMessageBox.StandardButton.Cancel)
    assert not app.window.close()
    assert study.read_text() == STUDY
    monkeypatch.setattr(QMessageBox, "question", lambda *_: QMessageBox.StandardButton.Save)
    assert app.window.close()
    assert len(parse_study(study.read_text()).models["signs"].restrictions) == 2


def test_a_dropped_file_that_is_not_a_study_is_explained_and_the_open_one_stays(app, study, tmp_path):
    (tmp_path / "bad.toml").write_text("[models.m]\nlagz = 1")
    workspace, data = app.workspace, QMimeData()
    data.setUrls([QUrl.fromLocalFile(tmp_path / "bad.toml")])
    modifiers = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    app.window.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, data, *modifiers))
    app.settle()
    assert "Did you mean 'lags'" in app.window.message.text()
    assert app.workspace is workspace
