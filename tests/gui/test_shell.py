"""The window around the tabs: the sidebar, the keys, the gallery, and what a view shows while it waits."""

import threading

import pandas as pd
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMenu, QPushButton

from tests.gui.test_window import study  # noqa: F401
from wold.core import open_project, run
from wold.core.settings import replace
from wold.core.study.examples import RESOURCES, examples
from wold.core.study.files import parse_study
from wold.core.study.result import Result

pytestmark = pytest.mark.usefixtures("study")


def edit_series(app, **formulas):
    study = app.document.study  # noqa: F811
    app.document.edit_data(replace(study, series=study.series | formulas), "Edit", pytest.fail)
    app.settle()


def test_the_gallery_has_every_example_and_the_recent_files(app):
    assert set(examples()) == {path.stem for path in (RESOURCES / "examples").glob("*.toml")}
    app.window.close_study()
    app.settle()
    app.click(app.window.gallery.recent_buttons[0])
    assert app.document.name == "study.toml"


def test_the_first_tutorial_by_clicking(app, tmp_path):
    app.window.close_study()
    app.choose_file(RESOURCES / "data/us_macrodata.csv")
    app.click(app.window.gallery.open_data)
    app.click(next(each for each in app.window.findChildren(QPushButton) if each.text() == "Import"))
    builder = app.tab("Model").builder
    for name in ("realgdp", "cpi", "tbilrate"):
        app.click_item(builder.variables.editors["variables"].available, name)
    app.click(builder.use_logs)
    page = (RESOURCES.parent / "docs/tutorial-first-steps.md").read_text("utf-8")
    written = parse_study(page.split("```toml")[1].split("```")[0])
    assert (app.document.study.series, app.document.study.models) == (written.series, written.models)
    app.click(app.workspace.model_list.duplicate)
    for panel in (2, 1, 1):
        app.click_chart(app.tab("Restrictions").grid, panel, 0)
    assert (app.result.table("responses").query("horizon == 0")["estimate"][1:] * [-1, 1] > 0).all()


def test_the_title_is_edited_in_place_and_saved_even_while_it_is_being_typed(app):
    result, title = app.result, app.workspace.sidebar.title
    title.setFocus()
    QTest.keyClicks(title, "Rates <b>& prices")
    app.window.save()
    assert 'title = "Rates <b>& prices"' in app.document.file.path.read_text()
    app.window.menus.undo.trigger()
    app.settle()
    assert (title.toPlainText(), app.result) == ("", result)


def test_a_result_outlives_a_new_series_but_no_change_to_one(app, tmp_path):
    result = app.result
    edit_series(app, extra="a + b")
    edit_series(app, extra="a - b")
    assert app.result is result and not app.workspace.runs.is_stale("signs")
    app.choose_file(project := tmp_path / "kept.wold")
    app.window.save(ask=True)
    saved, rerun = (results["signs"].table("responses") for results in (open_project(project), run(project)))
    pd.testing.assert_frame_equal(saved, rerun)
    edit_series(app, a="3*a")
    assert not app.result.table("responses").equals(saved)


def test_an_edit_of_the_data_does_not_cancel_one_that_is_still_being_read(app):
    document, faults = app.document, []
    for series in ({"twice": "2*a", "one": "a"}, {"twice": "2*a", "bad": "log("}, {"two": "b"}):
        document.edit_data(replace(document.study, series=series), "Edit", faults.append)
    document.rename_model("signs", "renamed")
    app.settle()
    assert (document.study.series, len(faults)) == ({"one": "a", "two": "b"}, 1)
    assert {"one", "two"} <= document.dataset.keys() and list(document.study.models) == ["renamed", "plain"]
    document.undo()
    assert list(document.study.series) == ["twice", "one"]


def test_an_earlier_output_does_not_stand_in_for_a_slow_one(app, monkeypatch):
    tab, go_on, shape = app.tab("Results"), threading.Event(), Result.shape
    monkeypatch.setattr(Result, "shape", lambda *arguments: go_on.wait(60) and shape(*arguments))
    tab.select("variance")
    app.wait(lambda: not tab.output.view.shapes, seconds=30)
    assert tab.output.view.message.text() == "Computing…"
    go_on.set()
    app.settle()
    assert tab.output.view.shapes["signs"].shares


def test_what_is_being_typed_stays_with_its_own_model(app):
    text = app.tab("Restrictions").text
    text.setFocus()
    text.appendPlainText("response(b, up, 0) > 0")
    app.workspace.model_list.step(1)
    assert [len(model.restrictions) for model in app.document.study.models.values()] == [2, 0]


def test_many_models_are_overlaid_from_a_list(app):
    for _ in range(5):
        app.document.add_model(app.document.model, "copy")
    tab = app.tab("Results")
    assert not tab.compare.boxes
    app.pick(tab.compare.more, "signs")
    assert list(tab.output.view.shapes) == ["copy-5", "signs"]
    app.click(tab.compare.boxes["signs"])
    assert list(tab.output.view.shapes) == ["copy-5"]


def test_tabs_models_and_charts_are_reached_by_keys(app):
    app.keys("Ctrl+5")
    app.keys("Ctrl+PgDown")
    charts = app.tab("Results").output.view.charts
    assert (app.document.current, charts.chart.count) == ("plain", 9)
    for key in ("Right", "Right", "Return", "+", "Right"):
        QTest.keySequence(charts, key)
    assert (charts.chart.count, charts.chart.panel(0).title, charts.canvas.zoom) == (1, "a", (0.375, 0.875))
    assert "b shock" in charts.chart.title
    for _ in range(2):
        QTest.mouseDClick(charts.surface, Qt.MouseButton.LeftButton)
    assert (charts.chart.count, charts.canvas.zoom) == (9, (0, 1))


def test_the_tab_key_goes_round_every_tab(app):
    for title in ("Data", "Model", "Restrictions", "Scenarios", "Results"):
        tab, visited = app.tab(title), []
        app.workspace.tabs.setFocus()
        while (focused := QApplication.focusWidget()) not in visited:
            visited.append(focused)
            QTest.keyClick(focused, Qt.Key.Key_Tab)
        assert focused is visited[0], f"{focused} keeps the focus"
        assert app.workspace.model_list.models in visited and any(map(tab.isAncestorOf, visited))
    assert (
        visited.index(tab.form.editors["shock"].box)
        < visited.index(tab.output.view.charts)
        < visited.index(tab.copy)
    )


def test_an_editing_grid_can_be_copied(app):
    app.window.close_study()
    app.example("new-keynesian")
    viewport, at = app.tab("Model").builder.parameters.viewport(), QPoint(10, 10)
    event = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, at, viewport.mapToGlobal(at))
    QApplication.sendEvent(viewport, event)
    menu = next(menu for menu in app.workspace.findChildren(QMenu) if menu.isVisible())
    menu.actions()[0].trigger()
    menu.close()
    headings, first = QApplication.clipboard().text().splitlines()[:2]
    assert headings.startswith("Name\tValue") and first.startswith("beta\t0.99")
