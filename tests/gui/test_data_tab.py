"""Importing, transforming and updating data by clicks."""

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from wold.core.data.study_data import load_dataset
from wold.core.study.files import parse_study
from wold.core.study.running import make_ready
from wold.gui.data.import_dialog import ImportDialog
from wold.gui.data.update_dialog import UpdateDialog

RANDOM = np.random.default_rng(3)
FRAME = pd.DataFrame(
    {"Real GDP": 100 * np.exp(RANDOM.normal(0.01, 0.005, 60).cumsum()), "rate": RANDOM.normal(1, 2, 60)},
    pd.period_range("2000Q1", periods=60, freq="Q", name="date"),
)


def dialog(app, kind=ImportDialog):
    shown = [found for found in app.window.findChildren(kind) if found.isVisible()][-1]
    app.wait(lambda: not shown.loader.busy)
    return shown


def confirm(app, kind=ImportDialog):
    assert dialog(app, kind).confirm.isEnabled()
    app.click(dialog(app, kind).confirm)
    app.window.activateWindow()
    app.settle()


def select(app, tab, name):
    view = tab.list.view
    app.click(view.viewport(), view.visualRect(view.model().index(tab.list.listed.index(name), 0)).center())


def choose(app, menu, text):
    next(action for action in menu.actions() if action.text() == text).trigger()
    app.settle()


@pytest.fixture
def quiet(app):
    app.window.menus.live.setChecked(False)
    return app


@pytest.fixture
def tab(quiet, tmp_path):
    FRAME[:56].to_csv(tmp_path / "us.csv")
    quiet.open(tmp_path / "us.csv")
    assert dialog(quiet).summary.text() == "2 quarterly series, 2000Q1 to 2013Q4"
    assert dialog(quiet).focusWidget() is dialog(quiet).confirm
    confirm(quiet)
    return quiet.tab("Data")


def test_questions_are_asked_and_the_answers_saved(quiet, tmp_path):
    (tmp_path / "de.csv").write_text("date;a;b;c\n01/02/2020;1,5;-;7\n01/03/2020;2,5;3;8\n01/04/2020;4;5;9\n")
    quiet.open(tmp_path / "de.csv")
    for answer in ("Day first", "Zero"):
        assert not dialog(quiet).confirm.isEnabled()
        quiet.click(dialog(quiet).answers[answer])
    picker = dialog(quiet).picker
    QTest.keyClicks(picker.search, "c")
    quiet.click(picker.none)
    picker.search.clear()
    for ticked in (["b"], ["a", "b"]):
        picker.list.setCurrentIndex(picker.list.model().index(0))
        QTest.keyClick(picker.list, Qt.Key.Key_Space)
        assert picker.ticked == ticked
    confirm(quiet)
    quiet.choose_file(tmp_path / "study.toml")
    assert quiet.window.save()
    dataset = load_dataset(parse_study((tmp_path / "study.toml").read_text()), tmp_path)
    assert (list(dataset), str(dataset["b"].start), dataset["b"].values[0]) == (["a", "b"], "2020M02", 0)


def test_the_recognised_sheet_can_be_corrected(quiet, tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        FRAME[:30].to_timestamp().to_excel(book, sheet_name="old")
        FRAME.to_timestamp().to_excel(book, sheet_name="new")
    quiet.open(tmp_path / "book.xlsx")
    assert "'old'" in dialog(quiet).notes.text()
    quiet.pick(dialog(quiet).form.editors["sheet"].box, "old")
    confirm(quiet)
    assert quiet.document.dataset["rate"].count == 30


def test_one_click_writes_a_formula_and_undo_takes_it_back(app, tab):
    select(app, tab, "real_gdp")
    app.click(tab.transforms.buttons["Year on year"])
    assert (tab.editor.name.text(), tab.editor.formula.text()) == ("real_gdp_yoy", "yoy(real_gdp)")
    assert tab.chart.chart.panel(0).title == "Real GDP"
    expected = 100 * FRAME["Real GDP"][:56].pct_change(4)
    np.testing.assert_allclose(app.document.dataset["real_gdp_yoy"].values, expected)
    app.keys("Ctrl+Z")
    assert "real_gdp_yoy" not in tab.list.listed


def test_every_transformation_and_view_works(app, tab):
    before = len(app.document.study.series)
    for text, control in tab.transforms.buttons.items():
        select(app, tab, "real_gdp")
        if text in tab.transforms.dates:
            control.menu().popup(control.pos())
            app.type(tab.transforms.dates[text], "2005")
        elif control.menu():
            choose(app, control.menu(), "Annual sum")
        else:
            app.click(control)
        for at in range(tab.views.count()):
            tab.views.setCurrentIndex(at)
            tab.grab()
    formulas = app.document.study.series
    assert len(formulas) == before + 9  # the first model had already taken the log
    assert {"dummy(2005)", "index(real_gdp, 2005)", "hp_cycle(100*log(real_gdp))"} <= set(formulas.values())


def test_a_mistaken_formula_is_explained_and_changes_nothing(app, tab):
    study = app.document.study
    app.click(tab.new)
    app.type(tab.editor.name, "r")
    app.type(tab.editor.formula, "log(rate)")
    assert f"in {FRAME.index[FRAME.rate < 0][0]}, where rate is" in tab.editor.message.text()
    assert app.document.study == study
    app.type(tab.editor.formula, "rate/4")
    app.type(tab.editor.name, "quarterly_rate")
    app.type(tab.editor.units, "% a quarter")
    assert app.document.dataset["quarterly_rate"].units == "% a quarter"
    assert tab.list.selected == ["quarterly_rate"]
    app.click(tab.remove)
    assert app.document.study == study


def test_a_series_that_a_model_uses_stays(app, tab):
    select(app, tab, "log_real_gdp")
    app.click(tab.remove)
    assert "baseline uses log_real_gdp" in tab.message.text()


def test_a_renamed_column_is_renamed_in_formulas_and_models(app, tab):
    for old, new in (("real_gdp", "y"), ("rate", "r")):
        select(app, tab, old)
        app.type(tab.editor.name, new)
    study = app.document.study
    assert (study.series, study.models["baseline"].variables) == (
        {"log_real_gdp": "100*log(y)"},
        ("log_real_gdp", "r"),
    )
    assert app.document.error is None


def test_a_study_whose_file_has_moved_is_pointed_at_it_again(quiet, tmp_path):
    FRAME.to_csv(tmp_path / "moved.csv")
    (tmp_path / "study.toml").write_text('[data]\nfile = "us.csv"\n[series]\nd = "diff(rate)"\n')
    quiet.open(tmp_path / "study.toml")
    quiet.keys("Ctrl+U")
    assert "no such file" in dialog(quiet, UpdateDialog).problem.text()
    quiet.choose_file(tmp_path / "moved.csv")
    quiet.click(dialog(quiet, UpdateDialog).choosers[0])
    confirm(quiet, UpdateDialog)
    assert quiet.document.dataset["d"].count == 59


def test_an_undated_paste_starts_a_study_from_the_period_given(quiet):
    QApplication.clipboard().setText(FRAME.to_csv(sep="\t", index=False))
    quiet.keys("Ctrl+Shift+V")
    quiet.type(dialog(quiet).form.editors["start"].line, "1990Q2")
    confirm(quiet)
    assert str(quiet.document.dataset["rate"].start) == "1990Q2"


def test_an_oversized_paste_is_refused(app, tab):
    QApplication.clipboard().setText("1\n" * 1_000_001)
    app.click(tab.files.paste)
    assert "limited to 2,000,000 characters" in tab.message.text()


def test_search_narrows_the_table_which_copies_in_full(app, tab):
    QTest.keyClicks(tab.list.search, "RAT")
    tab.views.setCurrentWidget(tab.table)
    QTest.keyClick(tab.table, Qt.Key.Key_C, Qt.KeyboardModifier.ControlModifier)
    assert QApplication.clipboard().text() == FRAME[["rate"]][:56].to_csv(sep="\t", lineterminator="\n")


def test_pasted_monthly_data_convert_in_one_click_and_stay_in_the_study(app, tab, tmp_path):
    monthly = pd.Series(
        RANDOM.normal(size=170), pd.period_range("2000-01", periods=170, freq="M"), name="oil"
    )
    QApplication.clipboard().setText(monthly.to_csv(sep="\t"))
    app.click(tab.files.paste)
    confirm(app)
    select(app, tab, "oil")
    app.click(tab.use)
    app.click(tab.converters["mean"])
    assert app.document.error is None
    assert app.document.study.models["baseline"].variables[-1] == "oil_q"
    app.choose_file(tmp_path / "study.toml")
    assert app.window.save()
    saved = load_dataset(parse_study((tmp_path / "study.toml").read_text()), tmp_path)
    np.testing.assert_allclose(
        saved["oil_q"].values, [*monthly.to_numpy()[:168].reshape(-1, 3).mean(axis=1), np.nan]
    )


def test_a_second_file_with_the_same_names_is_offered_a_prefix(app, tab, tmp_path):
    FRAME.to_csv(tmp_path / "uk.csv")
    app.choose_file(tmp_path / "uk.csv")
    app.click(tab.files.add)
    app.click(dialog(app).answers["Put uk_ before this file's names"])
    confirm(app)
    assert {"rate", "uk_rate"} <= set(tab.list.listed)


@pytest.mark.parametrize("name", ["us.csv", "next.csv"])
def test_an_update_is_listed_and_is_one_step_to_undo(app, tab, tmp_path, name):
    newer = FRAME[1:].copy()
    newer.iloc[50, 1] += 0.25
    newer.to_csv(tmp_path / name)
    app.click(tab.files.newer)
    if name != "us.csv":
        assert not dialog(app, UpdateDialog).confirm.isEnabled()
        app.choose_file(tmp_path / name)
        app.click(dialog(app, UpdateDialog).choosers[0])
    assert (
        dialog(app, UpdateDialog).summary.text()
        == "8 new, 1 revised and 2 vanished observations in 2 series."
    )
    confirm(app, UpdateDialog)
    assert (app.document.study.data.file, str(app.document.dataset["log_real_gdp"].end)) == (name, "2014Q4")
    app.keys("Ctrl+Z")
    assert (app.document.study.data.file, str(app.document.dataset["log_real_gdp"].end)) == (
        "us.csv",
        "2013Q4",
    )


def test_an_overwritten_file_comes_in_only_by_an_update(app, tab, tmp_path):
    FRAME.to_csv(tmp_path / "us.csv")
    select(app, tab, "rate")
    app.click(tab.transforms.buttons["Difference"])
    assert str(app.document.dataset["d_rate"].end) == "2013Q4"
    app.click(tab.files.newer)
    assert dialog(app, UpdateDialog).summary.text().startswith("8 new")
    FRAME[:20].to_csv(tmp_path / "us.csv")
    confirm(app, UpdateDialog)
    assert str(app.document.dataset["d_rate"].end) == "2014Q4"


def test_the_window_says_when_its_data_are_not_those_on_disk(app, tab, tmp_path):
    notice = app.workspace.overwritten
    FRAME.to_csv(tmp_path / "us.csv")
    app.choose_file(tmp_path / "study.toml")
    app.tab("Model")
    assert app.window.save()
    app.wait(notice.isVisible, 20)
    assert "us.csv" in notice.message.text()
    app.click(notice.newer)
    confirm(app, UpdateDialog)
    app.wait(notice.isHidden, 20)
    app.keys("Ctrl+Z")
    app.wait(notice.isVisible, 20)

    FRAME[:56].to_csv(tmp_path / "us.csv", sep=";")  # other bytes, the same numbers
    app.click(notice.newer)
    assert dialog(app, UpdateDialog).summary.text() == "Nothing has changed."
    confirm(app, UpdateDialog)
    app.wait(notice.isHidden, 20)


def test_a_project_keeps_its_data_and_a_study_follows_the_file(app, tab, tmp_path):
    FRAME.to_csv(tmp_path / "us.csv")
    for name, end in (("round.wold", "2013Q4"), ("round.toml", "2014Q4")):
        app.choose_file(tmp_path / name)
        assert app.window.save(ask=True)
        assert str(make_ready(tmp_path / name).dataset["rate"].end) == end


def test_import_settings_do_not_let_an_overwritten_file_in(app, tab, tmp_path):
    FRAME.to_csv(tmp_path / "us.csv")
    choose(app, tab.files.buttons[0].menu(), "Import settings…")
    assert "Update data first" in dialog(app).problem.text()
    assert not dialog(app).confirm.isEnabled()
    dialog(app).reject()


@pytest.mark.parametrize(
    ("rows", "answer", "described"),
    [
        ([(f"Q{q}: 1994-95", q / 2) for q in range(1, 5)], "July", "quarterly series, 1994Q3 to 1995Q2"),
        (
            [(f"{year}-01-{day:02}", day / 2) for year in (2001, 2002) for day in range(1, 13)],
            "Repair them",
            "monthly series, 2001M01 to 2002M12",
        ),
        ([(2019, 987), (2020, "1.012"), (2021, 990)], "Comma: 1012", "annual series, 2019 to 2021"),
        (
            [(2019, 1.5), (2020, 2.5), (2021, "=B3*2")],
            "They are missing values",
            "annual series, 2019 to 2020",
        ),
    ],
)
def test_a_workbooks_questions_have_buttons(quiet, tmp_path, rows, answer, described):
    pd.DataFrame(rows, columns=["date", "a"]).to_excel(tmp_path / "book.xlsx", index=False)
    quiet.open(tmp_path / "book.xlsx")
    assert not dialog(quiet).confirm.isEnabled()
    quiet.click(dialog(quiet).answers[answer])
    assert dialog(quiet).summary.text() == f"1 {described}"
    confirm(quiet)
    assert not quiet.document.dataset.problems


def test_a_renamed_series_is_renamed_in_restrictions(quiet, tmp_path):
    FRAME.to_csv(tmp_path / "us.csv")
    (tmp_path / "study.toml").write_text(
        'format = 1\n[data]\nfile = "us.csv"\n[models.m]\nvariables = ["real_gdp", "rate"]\n'
        'shocks = ["policy"]\nrestrictions = ["response(rate, policy, 0) > 0"]\n'
    )
    quiet.open(tmp_path / "study.toml")
    tab = quiet.tab("Data")
    select(quiet, tab, "rate")
    quiet.type(tab.editor.name, "r")
    assert quiet.document.model.restrictions == ("response(r, policy, 0) > 0",)
    assert quiet.document.error is None


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_from_the_gallery_to_impulse_responses_in_three_clicks(app, tmp_path, suffix):
    path = tmp_path / f"us.{suffix}"
    FRAME.to_csv(path) if suffix == "csv" else FRAME.to_timestamp().to_excel(path)
    app.choose_file(path)
    app.click(app.window.gallery.open_data)
    confirm(app)
    grid = app.tab("Restrictions").grid
    assert grid.isVisible()
    assert grid.bands.values.shape[:3] == (2, 2, 41)
    assert np.isfinite(grid.bands.values).all()
