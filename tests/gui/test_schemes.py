import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from tests.schemes.test_instrument import economy
from tests.studies import estimate
from wold.core import run
from wold.core.dynamics.scenarios.settings import Scenario
from wold.core.identification.settings import AB, Instrument, Recursive
from wold.core.settings import replace
from wold.gui.plots.bands import legend
from wold.gui.theme import apply_theme, theme

STUDY = """
[data]
file = "data.csv"
[models.m]
kind = "var"
variables = ["a", "b", "c"]
lags = 1
draws = 50
shocks = ["s"]
restrictions = ["response(a, s, 0) = 0", "response(b, s, longrun) = 0"]
"""


@pytest.fixture
def panel(app, tmp_path):
    frame = economy(200)[0].set_axis([f"{1960 + t // 4}Q{t % 4 + 1}" for t in range(200)])
    frame.iloc[:40, 3] = np.nan
    frame.to_csv(tmp_path / "data.csv", index_label="date")
    (tmp_path / "study.toml").write_text(STUDY)
    app.open(tmp_path / "study.toml")
    return app.tab("Restrictions").scheme


def click_cell(app, matrix, row, column):
    app.click(matrix.viewport(), matrix.visualItemRect(matrix.item(row, column)).center())


def type_into_cell(app, view, text):
    app.window.activateWindow()
    app.wait(app.window.isActiveWindow)
    for key in text:
        QTest.keyClicks(view.focusWidget(), key)
    QTest.keyClick(view.focusWidget(), Qt.Key.Key_Return)
    app.settle()


def test_reorder_and_rename(app, panel):
    app.pick(panel.kind, "Recursive (Cholesky)")
    editor = panel.editors[Recursive]
    shocks = editor.shocks
    app.click(shocks.viewport(), shocks.visualItemRect(shocks.topLevelItem(2)).center())
    app.click(editor.up)
    shocks.setFocus()
    QTest.keyClick(shocks, Qt.Key.Key_Up, Qt.KeyboardModifier.AltModifier)
    QTest.keyClick(shocks, Qt.Key.Key_F2)
    type_into_cell(app, shocks, "policy")
    assert app.document.model.scheme == Recursive(order=("c", "a", "b"), names={"c": "policy"})
    model = app.result.fit.model
    assert model.shocks.names == ("policy", "a", "b")
    assert not model.impact[:, 2, 1:].any()

    app.document.edit_model(replace(app.document.model, variables=("a", "b")), "Remove c")
    app.settle()
    assert app.document.study.models["m"].scheme == Recursive(order=("a", "b"))
    app.keys("Ctrl+Z")
    assert shocks.order == ("c", "a", "b")


def test_restrictions_are_set_aside_and_come_back(app, panel):
    before = app.document.model
    app.pick(panel.kind, "Long run (Blanchard–Quah)")
    assert "2 restrictions are set aside" in panel.aside.text()
    assert "long_run" in app.result.names
    app.pick(panel.kind, "Signs, zeros and events")
    assert app.document.model == before


def test_restrictions_that_are_set_aside_are_in_the_study(app, panel):
    before = app.document.model
    app.pick(panel.kind, "Recursive (Cholesky)")
    assert app.document.study.models["m"].restrictions == tuple(f"## {text}" for text in before.restrictions)
    panel._left.clear()  # as when the study is opened another day
    app.pick(panel.kind, "Signs, zeros and events")
    assert app.document.model == before


def test_a_and_b(app, panel):
    app.pick(panel.kind, "A and B matrices")
    editor = panel.editors[AB]
    click_cell(app, editor.a, 1, 0)
    assert "χ²(2)" in panel.findings.text()
    click_cell(app, editor.a, 0, 1)
    assert "not identified: A(a, b), A(b, a)" in panel.error.text()
    editor.a.setFocus()
    type_into_cell(app, editor.a, "-0.5")
    assert app.document.study.models["m"].scheme == AB(a={"b": {"a": "free"}, "a": {"b": -0.5}})
    type_into_cell(app, editor.a, "much")
    assert "'much' is not a number" in panel.error.text()
    assert editor.a.item(0, 1).text() == "-0.5"


def test_a_and_b_follow_the_theme(app, panel):
    app.pick(panel.kind, "A and B matrices")
    for choice in ("dark", "light"):
        apply_theme(app.window, choice)
        app.settle()
        assert panel.editors[AB].a.item(0, 0).foreground().color() == theme().colour("ink")


@pytest.mark.parametrize("unit", [1e3, 1e7], ids=["noted", "refused"])
def test_a_zero_beside_gdp_in_millions_is_cured_by_one_click(app, tmp_path, unit):
    frame = economy(200)[0].set_axis([f"{1960 + t // 4}Q{t % 4 + 1}" for t in range(200)])
    frame["a"] = 20 * unit * np.exp((frame["a"] + 1).cumsum() / 100)
    frame.to_csv(tmp_path / "data.csv", index_label="date")
    (tmp_path / "study.toml").write_text(STUDY.split("shocks")[0])
    app.open(tmp_path / "study.toml")
    tab = app.tab("Restrictions")
    for panel in (1, 0, 0, 0):
        assert not tab.use_logs.isVisible()
        app.click_chart(tab.grid, panel, 0)
    assert app.document.has_draft == (unit > 1e5)
    assert "take 100*log of it" in (tab.message.text() or app.result.summary["notes"][-1])
    app.click(tab.use_logs)
    assert tab.text.texts() == ("response(b, first, 0) > 0", "response(log_a, first, 0) = 0")
    assert not (app.document.has_draft or tab.use_logs.isVisible())
    assert not app.result.fit.model.impact[:, 0, 0].round(12).any()
    assert "units" not in " ".join(app.result.summary["notes"])


def test_instrument(app, panel):
    app.pick(panel.kind, "External instrument")
    assert "Choose the series" in panel.error.text()
    editor = panel.editors[Instrument]
    app.pick(editor.series.boxes[0], "x")
    app.pick(editor.variables.boxes[0], "a")
    assert not panel.error.isVisible()
    assert "Overlap: 1970Q1 to 2009Q4, 160 dates" in panel.findings.text()
    assert f"robust F = {app.result.table('first_stage')['robust_f'][0]:.1f}" in panel.findings.text()
    app.pick(editor.series.boxes[1], "x1")
    app.pick(editor.series.boxes[0], "(remove)")
    assert app.document.model.scheme == Instrument(series=("x1",), variables=("a",))


def test_an_overlay_says_whose_band_is_unbounded():
    frame, scheme = economy(200, noise=100)[0], {"kind": "instrument", "series": ["x"], "variables": ["a"]}
    models = {"recursive": {}, "weak": {"scheme": scheme}}
    layers = {
        name: estimate(frame, kind="var", draws=200, **model).shape("responses", {"scale_to": "a"})
        for name, model in models.items()
    }
    assert [key.text for key in legend(layers)[:2]] == ["recursive", "weak (unbounded)"]


def test_long_run_zeros_are_clicked_and_read_back(app, panel):
    tab = app.tab("Restrictions")
    assert tab.readback.topLevelItemCount() == 2
    app.click(tab.pages.tabBar(), tab.pages.tabBar().tabRect(3).center())
    table = tab.long_run
    assert table.item(0, 1).text() == "0"
    app.click(table.viewport(), table.visualRect(table.model().index(0, 2)).center())
    assert app.document.model.restrictions[-1] == "response(c, s, longrun) > 0"
    assert app.result.table("long_run")["q05"][2] > 0
    assert "positive long-run effect on c" in tab.readback.topLevelItem(2).text(0)


def test_a_new_name_reaches_scenarios_tables_and_lines_that_are_off(app, panel):
    model = app.document.model
    scenario = Scenario(shocks=("s",))
    tables = {"cf": {"of": "counterfactual", "without": ["s"]}, "one": {"of": "responses", "shock": "s"}}
    restrictions = (*model.restrictions, "# response(a, s, 1) > 0")
    forecast = replace(model.forecast, scenarios={"tight": scenario})
    app.document.edit_model(
        replace(model, forecast=forecast, tables=tables, restrictions=restrictions), "Edit"
    )
    app.settle()
    app.type(app.tab("Restrictions").shock_bar.names["s"], "policy")
    model = app.document.study.models["m"]
    assert model.restrictions[1:] == ("response(b, policy, longrun) = 0", "# response(a, policy, 1) > 0")
    assert model.forecast.scenarios["tight"].shocks == ("policy",)
    assert (model.tables["cf"]["without"], model.tables["one"]["shock"]) == (["policy"], "policy")
    assert app.result.summary["identification"] == "point"


def test_conflicting_lines_are_tinted(app, panel):
    tab = app.tab("Restrictions")
    lines = ["# a remark", "response(b, s, 0) > 0", "response(a, s, 0) > 0.5", "response(a, s, 0) < 0.4"]
    tab.text.setPlainText("\n".join(lines))
    tab.text.flush()
    app.settle()
    assert [selection.cursor.selectedText() for selection in tab.text.extraSelections()] == lines[2:]


def test_a_scheme_is_saved_and_runs_from_the_file(app, panel, tmp_path):
    app.pick(panel.kind, "A and B matrices")
    click_cell(app, panel.editors[AB].b, 0, 2)
    app.keys("Ctrl+S")
    assert run(tmp_path / "study.toml")["m"].table("responses").equals(app.result.table("responses"))
    assert app.result.fit.model.impact[0, 0, 2] != 0
