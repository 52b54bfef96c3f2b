"""The Scenarios tab, used by clicks and keys. The sample ends in 2009Q4, and c is published for 2010Q1."""

import threading

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QComboBox, QLineEdit

from tests.studies import simulated
from wold.core import run
from wold.core.study.export.tables import stacked
from wold.core.study.outputs import projections

Key = Qt.Key


def opened(app, tmp_path, extra=""):
    frame = simulated(exogenous=1)
    frame.loc["2010Q1", "c"] = 1.5
    frame.loc["2010Q1":, "x0"] = np.nan
    frame.to_csv(tmp_path / "data.csv", index_label="date")
    model = '[models.m]\nvariables = ["a", "b", "c"]\nlags = 1\ndraws = 300\n'
    (tmp_path / "study.toml").write_text(f'[data]\nfile = "data.csv"\n{model}{extra}')
    app.open(tmp_path / "study.toml")
    return app.tab("Scenarios")


def click_cell(app, view, row, heading):
    index = view.cells.index(row, view.cells.headings.index(heading))
    view.scrollTo(index)
    app.click(view.viewport(), view.visualRect(index).center())
    return index


def editor(view, kind):
    return next(child for child in view.viewport().findChildren(kind) if child.isVisible())


def pick_cell(app, view, row, heading, text):
    click_cell(app, view, row, heading)
    combo = editor(view, QComboBox)
    combo.view().setCurrentIndex(combo.model().index(combo.findText(text), 0))
    QTest.keyClick(combo.view(), Key.Key_Return)
    app.settle()


def type_cell(app, view, row, heading, text, finish=Key.Key_Return):
    click_cell(app, view, row, heading)
    QTest.keyClick(view, text[0])
    line = editor(view, QLineEdit)
    QTest.keyClicks(line, text[1:])
    if finish:
        QTest.keyClick(line, finish)
    app.settle()
    return line


def paste(app, view, text):
    QApplication.clipboard().setText(text)
    QTest.keyClick(view, Key.Key_V, Qt.KeyboardModifier.ControlModifier)
    app.settle()


def shown(tab, variable, date, scenario="scenario"):
    frame = stacked(tab.preview.output.view.shapes).set_index(["scenario", "variable", "date"])
    return frame.loc[(scenario, variable, date), "estimate"]


def test_a_scenario_redraws_as_it_is_typed_without_estimating_again(app, tmp_path):
    tab = opened(app, tmp_path)
    draws, view = app.result.fit.model, tab.assumptions_view
    app.click(tab.bar.new)
    pick_cell(app, view, 0, "Variable", "c")
    assert click_cell(app, view, 0, "2010Q1").data() == "1.50"
    assert not view.cells.is_open(0, view.cells.headings.index("2010Q1"))
    line = type_cell(app, view, 0, "2010Q2", "4.5", finish=None)
    assert (line.text(), shown(tab, "c", "2010Q2")) == ("4.5", 4.5)
    QTest.keyClick(line, Key.Key_Escape)
    app.settle()
    assert shown(tab, "c", "2010Q2") == shown(tab, "c", "2010Q2", "baseline")
    type_cell(app, view, 0, "2010Q2", "9")
    QTest.keyClick(view, "]")
    app.settle()
    assert shown(tab, "c", "2010Q2") == pytest.approx(9.1)
    assert tab.preview.verdict.text().startswith("Not modest")
    assert app.result.fit.model is draws

    app.click(tab.bar.rename)
    app.type(tab.bar.name, "<b>high</b>")
    app.keys("Ctrl+S")
    saved = run(tmp_path / "study.toml")["m"].table("scenarios")
    assert saved.equals(stacked(tab.preview.output.view.shapes))


def test_a_slow_scenario_does_not_wear_the_last_ones_verdict(app, tmp_path, monkeypatch):
    tab = opened(app, tmp_path, '[models.m.forecast.scenarios.s]\nassumptions = [{ variable = "a" }]')
    assert "needs no shocks" in tab.preview.verdict.text()
    release, project = threading.Event(), projections.project
    monkeypatch.setattr(projections, "project", lambda *given: release.wait(20) and project(*given))
    click_cell(app, tab.assumptions_view, 0, "2010Q2")
    QApplication.clipboard().setText("12")
    QTest.keyClick(tab.assumptions_view, Key.Key_V, Qt.KeyboardModifier.ControlModifier)
    app.wait(lambda: tab.preview.verdict.text() == "Computing the scenario…", 10)
    release.set()
    app.settle()
    assert tab.preview.verdict.text().startswith("Not modest")


def test_mistakes_are_marked_in_their_cell(app, tmp_path):
    tab = opened(app, tmp_path)
    view = tab.assumptions_view
    app.click(tab.bar.new)
    pick_cell(app, view, 0, "Variable", "a")
    type_cell(app, view, 0, "2010Q1", "x")
    assert tab.message.text() == "'x' is not a number."
    type_cell(app, view, 0, "2010Q1", "3")
    next(action for action in tab.bar.shock_menu.actions() if action.text() == "c").trigger()
    app.settle()
    assert "The c shock cannot deliver a in 2010Q1" in tab.message.text()
    assert list(view.cells.faults) == [(0, view.cells.headings.index("2010Q1"))]
    app.keys("Ctrl+Z")
    assert (tab.message.text(), view.cells.faults, shown(tab, "a", "2010Q1")) == ("", {}, 3)


def test_assumptions_overtaken_by_the_data_can_be_cleared(app, tmp_path):
    rows = 'assumptions = [{ variable = "a", values = { 2009Q4 = 1, "2010Q1..2010Q2" = 2 } }]'
    tab = opened(app, tmp_path, f"[models.m.forecast.scenarios.scenario]\n{rows}")
    assert "2009Q4 is in the sample" in tab.message.text()
    click_cell(app, tab.assumptions_view, 0, "2009Q4")
    QTest.keyClick(tab.assumptions_view, Key.Key_Delete)
    app.settle()
    assert shown(tab, "a", "2010Q2") == 2


def test_an_exogenous_path_is_pasted_into_the_baseline(app, tmp_path):
    tab = opened(app, tmp_path, 'exogenous = ["x0"]\nforecast.periods = 3')
    assert "x0 in 2010Q1, 2010Q2 and 2010Q3" in tab.message.text()
    paste(app, tab.assumptions_view, "date\tx0\n2009Q4\t9\n2010Q1\t1\n2010Q2\t2\n2010Q3\t3\n")
    assert app.document.model.forecast.assumptions[0].values == {"2010Q1": 1, "2010Q2": 2, "2010Q3": 3}
    assert (tab.message.text(), len(stacked(tab.preview.output.view.shapes))) == ("", 9)


def test_events_are_entered_and_get_probabilities(app, tmp_path):
    tab = opened(app, tmp_path)
    app.click(tab.pages.tabBar(), tab.pages.tabBar().tabRect(1).center())
    pick_cell(app, tab.events_view, 0, "Variable", "c")
    type_cell(app, tab.events_view, 0, "Above", "1.4")
    type_cell(app, tab.events_view, 0, "Dates", "2010Q1..2010Q2")
    first, second = stacked(tab.preview.output.view.shapes)["probability"]
    assert first == 1 and 0 < second < 1


def test_paths_are_typed_along_filled_and_copied(app, tmp_path):
    tab = opened(app, tmp_path, '[models.m.forecast.scenarios.scenario]\nassumptions = [{ variable = "a" }]')
    view = tab.assumptions_view
    type_cell(app, view, 0, "2010Q1", "1", Key.Key_Tab)
    QTest.keyClicks(editor(view, QLineEdit), "2")
    QTest.keyClick(editor(view, QLineEdit), Key.Key_Return)
    app.settle()
    for _ in range(2):
        QTest.keyClick(view, Key.Key_Right, Qt.KeyboardModifier.ShiftModifier)
    for key in (Key.Key_R, Key.Key_C):
        QTest.keyClick(view, key, Qt.KeyboardModifier.ControlModifier)
    assert view.cells.grid.rows[0].values == {"2010Q1": 1, "2010Q2": 2, "2010Q3": 2, "2010Q4": 2}
    assert QApplication.clipboard().text() == "2\t2\t2\n"


def test_kept_tables_follow_their_scenario(app, tmp_path):
    kept = 'tables.one = { of = "scenario_effects", scenario = "old" }\ntables.two = { of = "responses" }'
    tab = opened(app, tmp_path, f"{kept}\n[models.m.forecast.scenarios.old]")
    app.click(tab.bar.rename)
    app.type(tab.bar.name, "new")
    assert app.document.model.tables["one"]["scenario"] == "new"
    app.click(tab.bar.remove)
    assert (list(app.document.model.tables), app.document.error) == (["two"], None)


def test_one_click_drops_what_the_data_have_overtaken(app, tmp_path):
    rows = '[{ variable = "c", values = { "2009Q4..2010Q2" = 2 } }]'
    tab = opened(app, tmp_path, f"forecast.scenarios.s.assumptions = {rows}\n")
    app.click(tab.move_on)
    assert app.document.model.forecast.scenarios["s"].assumptions[0].values == {"2010Q2": 2}
    assert app.document.error is None and not tab.move_on.isVisible()
