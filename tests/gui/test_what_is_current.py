"""No edit, of whatever kind, may leave an earlier result passing for current, on screen or in a project."""

import shutil

import pandas as pd
import pytest

from tests.gui.test_data_tab import confirm
from tests.shared import ROOT
from tests.study.test_projects import AR
from wold.core import open_project, run
from wold.core.settings import dump, load, replace
from wold.core.study.result import Result
from wold.core.study.study import Study
from wold.gui.data.update_dialog import UpdateDialog

STUDY = """format = 1
data.file = "us_macrodata.csv"
labels.rate.title = "Rate"

[series]
inner = "log(realgdp)"
output = "100*inner"
rate = "tbilrate"
surprise = "diff(tbilrate)"
spending = "100*log(realgovt)"

[models.var]
kind = "var"
variables = ["output", "rate"]
exogenous = ["spending"]
sample = ["1961Q1", "2005Q4"]
lags = 1
draws = 100
scheme = { kind = "instrument", series = ["surprise"], variables = ["rate"] }
forecast.periods = 2
forecast.scenarios.high.assumptions = [{ variable = "rate", values = { 2006Q1 = 6.0 } }]
"""
TABLES = ("responses", "scenarios")
ASSUMED = ("models", "var", "forecast", "scenarios", "high", "assumptions")
EDITS = {
    "a formula behind a formula": (("series", "inner"), "log(realcons)"),
    "the instrument": (("series", "surprise"), "diff(tbilrate) + diff(unemp)"),
    "an exogenous series": (("series", "spending"), "100*log(pop)"),
    "a formula over a column": (("series", "realgdp"), "realinv"),
    "a label": (("labels", "rate", "title"), "Bill rate"),
    "a scenario": (ASSUMED, [{"variable": "rate", "values": {"2006Q1": 8.0}}]),
    "the seed": (("seed",), 7),
}


def edit(app, place, value):
    plain = inner = dump(app.document.study)
    for key in place[:-1]:
        inner = inner[key]
    inner[place[-1]] = value
    if place[0] in ("series", "labels"):
        app.document.edit_data(load(Study, plain), "Edit", pytest.fail)
    else:
        app.document.edit_study(load(Study, plain), "Edit")
    app.settle()


def assert_same(result, expected):
    for name in TABLES:
        pd.testing.assert_frame_equal(result.table(name), expected.table(name), check_exact=True)
    assert result.shape("responses", {}).panels[0].labels == expected.shape("responses", {}).panels[0].labels


@pytest.fixture
def runs(app, tmp_path):
    shutil.copy(ROOT / "resources/data/us_macrodata.csv", tmp_path)
    (tmp_path / "study.toml").write_text(STUDY)
    app.open(tmp_path / "study.toml")
    app.window.menus.live.setChecked(False)
    return app.workspace.runs


def test_a_result_is_current_only_if_a_fresh_run_gives_the_same(app, runs, tmp_path):
    first, project = app.result, tmp_path / "saved.wold"
    app.choose_file(project)
    for what, (place, value) in EDITS.items():
        edit(app, ("series", "unused"), "2*m1")
        assert not runs.is_stale("var")
        edit(app, place, value)
        app.window.save(ask=True)
        assert (runs.is_stale("var"), runs.finished(), open_project(project)) == (True, {}, {}), what
        for _ in range(2):
            app.document.undo()
            app.settle()
        assert_same(runs.finished()["var"], first)
    edit(app, *EDITS["a scenario"])  # on the very same data, it needs no new draws
    app.window.save()
    for result in (runs.finished()["var"], open_project(project)["var"]):
        assert_same(result, run(project)["var"])


def test_stopping_a_repeated_run_leaves_the_complete_result(app, runs):
    first = app.result
    app.workspace.run_current()
    app.workspace.stop()
    assert runs.finished() == {"var": first}


def test_an_include_that_is_overwritten_reaches_the_preview_and_every_model(app, tmp_path):
    (tmp_path / "ar.mod").write_text(AR.format("values.inc"))
    (tmp_path / "values.inc").write_text("r = 0.5;")
    app.open(tmp_path / "ar.mod")
    app.click(app.workspace.model_list.duplicate)
    preview = app.tab("Model").builder.preview
    for value in (0.9, 0.2):  # twice, as a file that is replaced has to be watched anew
        earlier = app.result
        (tmp_path / "new.inc").write_text(f"r = {value};")
        (tmp_path / "new.inc").replace(tmp_path / "values.inc")
        app.wait(lambda earlier=earlier: app.result is not earlier, 10)
        app.settle()
        assert preview.view.shapes["ar-2"].frame()["estimate"][1] == pytest.approx(value)
        assert app.result.table("responses")["estimate"][1] == pytest.approx(value)
        assert app.workspace.runs.is_stale("ar")


def test_an_earlier_result_is_not_asked_for_an_output_that_only_the_new_model_has(app, runs):
    edit(app, ("models", "var"), {"kind": "bvar", "variables": ["output", "rate"], "lags": 1})
    tab = app.tab("Results")
    app.click_item(tab.outputs, "Prior")
    assert tab.output.view.message.text() == "Press Run to see the results."


def test_an_overwritten_data_file_changes_nothing_until_the_update_is_applied(app, runs, tmp_path):
    first, path, project = app.result, tmp_path / "us_macrodata.csv", tmp_path / "saved.wold"
    pd.read_csv(path).eval("realgdp = realgdp + realinv").to_csv(path, index=False)
    edit(app, ("series", "unused"), "2*m1")
    app.choose_file(project)
    app.window.save(ask=True)
    assert_same(open_project(project)["var"], run(project)["var"])
    app.wait(app.workspace.overwritten.isVisible, 10)
    app.click(app.workspace.overwritten.newer)
    confirm(app, UpdateDialog)
    assert (runs.is_stale("var"), runs.worth_saving()) == (True, {})
    app.keys("Ctrl+Z")
    assert runs.finished() == {"var": first}


@pytest.mark.parametrize("mistake", ["r = (;", None])
def test_a_model_file_that_is_put_right_in_another_program_is_read_again(app, tmp_path, mistake):
    values = tmp_path / "values.inc"
    (tmp_path / "ar.mod").write_text(AR.format(values.name))
    values.write_text("r = 0.5;")
    app.open(tmp_path / "ar.mod")
    values.write_text(mistake) if mistake else values.unlink()
    app.wait(lambda: app.document.error, 10)
    app.settle()
    values.write_text("r = 0.9;")
    app.wait(app.workspace.runs.finished, 10)
    assert app.result.table("responses")["estimate"][1] == pytest.approx(0.9)


def test_the_status_line_says_when_its_figures_are_stale(app, runs):
    current = app.window.status.text()
    edit(app, *EDITS["the seed"])
    assert app.window.status.text() == f"Stale · {current}"
    app.keys("Ctrl+Z")
    assert app.window.status.text() == current


def test_pass_rates_are_not_carried_over_to_a_model_that_has_not_been_run(app):
    app.example("supply-and-demand")
    app.window.menus.live.setChecked(False)
    readback = app.tab("Restrictions").readback
    assert readback.topLevelItem(0).text(1).endswith("%")
    app.document.add_model(replace(app.document.model, lags=3), "longer")
    app.settle()
    assert readback.topLevelItem(0).text(1) == ""


def test_a_result_is_not_saved_with_a_model_file_that_changes_during_the_save(app, tmp_path, monkeypatch):
    (tmp_path / "ar.mod").write_text(AR.format("values.inc"))
    (tmp_path / "values.inc").write_text("r = 0.5;")
    app.open(tmp_path / "ar.mod")
    to_store = Result.to_store

    def slowly(result, workers):
        (tmp_path / "values.inc").write_text("r = 0.9;")
        return to_store(result, workers)

    monkeypatch.setattr(Result, "to_store", slowly)
    app.choose_file(tmp_path / "saved.wold")
    app.window.save()
    assert open_project(tmp_path / "saved.wold") == {}
    app.settle()
    assert app.window.status.text().startswith("Saved saved.wold, with no result for ar")


def test_a_fault_elsewhere_is_named_by_its_tab_and_not_by_its_key(app, runs):
    app.tab("Data")
    edit(app, ASSUMED, [{"variable": "rate", "values": {"1990Q1": 8.0}}])
    assert app.workspace.problem.text() == f"In Scenarios: {app.document.error.message}"
