import gc
import os
import subprocess
import sys
import threading
import time
import weakref

import numpy as np
import pytest
from PySide6.QtCore import QEvent, QObject
from PySide6.QtWidgets import QApplication, QMessageBox

from tests.gui.driver import Driver
from tests.shared import ROOT
from tests.study.test_projects import AR
from wold.core import open_project, run
from wold.core.settings import replace
from wold.core.study.examples import example_path
from wold.core.study.outputs import responses
from wold.core.study.project import open_study
from wold.gui.jobs import Background
from wold.gui.recovery import abandoned_work
from wold.gui.window import Window


@pytest.fixture
def edited(app, tmp_path):
    app.example("supply-and-demand")
    app.click_chart(app.tab("Restrictions").grid, 0, 0)
    app.choose_file(tmp_path / "round.wold")
    return tmp_path / "round.wold"


def test_a_saved_project_opens_on_its_results_without_estimating(app, edited):
    shown = app.tab("Restrictions").grid.bands.values
    app.keys("Ctrl+S")
    assert not app.window.isWindowModified()
    app.window.close_study()
    app.click(app.window.gallery.open_study)
    tab = app.tab("Results")
    assert np.array_equal(tab.output.view.shapes["slopes"].values, shown)
    app.click_item(tab.outputs, "Historical decomposition")
    assert tab.output.view.shapes
    assert (app.result.has_fit, app.window.status.text().startswith("Saved result")) == (False, True)


def test_a_project_can_be_edited_and_saved_again_or_as_a_study(app, edited, tmp_path):
    app.keys("Ctrl+S")
    app.open(edited)
    app.type(app.tab("Model").builder.settings.editors["draws"].box, "300")
    app.keys("Ctrl+S")
    app.choose_file(tmp_path / "plain.toml")
    app.keys("Ctrl+Shift+S")
    app.window.close_study()
    assert (
        open_project(edited)["slopes"]
        .table("responses")
        .equals(run(tmp_path / "plain.toml")["slopes"].table("responses"))
    )


def test_a_colleagues_change_is_not_overwritten(app, edited):
    app.keys("Ctrl+S")
    edited.write_bytes(b"theirs")
    app.keys("Ctrl+Z")
    app.keys("Ctrl+S")
    assert "changed by someone else" in app.window.message.text()
    assert (edited.read_bytes(), app.window.isWindowModified()) == (b"theirs", True)
    app.keys("Ctrl+Shift+S")
    assert list(open_project(edited)) == ["slopes"]


@pytest.mark.parametrize("cause", [(28, "No space left on device"), (13, "Permission denied")])
def test_a_save_that_fails_leaves_the_file_whole_and_the_window_open(app, edited, monkeypatch, cause):
    def fail(descriptor):
        raise OSError(*cause)

    app.keys("Ctrl+S")
    before = edited.read_bytes()
    app.keys("Ctrl+Z")
    monkeypatch.setattr(os, "fsync", fail)
    monkeypatch.setattr(QMessageBox, "question", lambda *_: QMessageBox.StandardButton.Save)
    assert not app.window.close()
    assert cause[1] in app.window.message.text()
    assert (edited.read_bytes(), app.document.modified) == (before, True)


CRASH = """
import os, sys
import main; main.mount_package()
from pathlib import Path
from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QApplication
from tests.gui.driver import Driver
from wold.gui.window import Window
QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, sys.argv[1])
application = QApplication([])
app = Driver(Window()); app.window.show(); app.open(Path(sys.argv[2]))
tab = app.tab("Restrictions")
tab.text.appendPlainText("response(price, suply, 0) < 0")
app.wait(app.workspace.autosave.record.exists)
os._exit(0)
"""


@pytest.mark.parametrize("name", ["round.wold", "round.toml"])
def test_work_is_recovered_after_a_crash_unsound_edits_and_all(app, edited, tmp_path, monkeypatch, name):
    app.choose_file(tmp_path / name)
    app.keys("Ctrl+S")
    app.window.close_study()
    before = (tmp_path / name).read_bytes()
    subprocess.run(
        [sys.executable, "-c", CRASH, tmp_path / "preferences", tmp_path / name], cwd=ROOT, check=True
    )
    later = Driver(Window(), monkeypatch)
    later.window.show()
    later.click(later.window.gallery.recover_buttons[0])
    assert later.document.model.restrictions[-1] == "response(price, suply, 0) < 0"
    assert (later.document.name, later.document.modified, len(later.document.dataset)) == (name, True, 2)
    assert (tmp_path / name).read_bytes() == before
    later.keys("Ctrl+S")
    assert later.window.close()
    assert later.window.gallery.recover_buttons == []


def test_work_that_is_still_open_elsewhere_is_not_offered_for_recovery(app, edited):
    app.wait(app.workspace.autosave.record.exists)
    assert Window().gallery.recover_buttons == []


def test_an_error_of_wolds_own_is_logged_and_explained_and_the_window_lives_on(
    app, edited, monkeypatch, caplog
):
    tab = app.tab("Results")
    with monkeypatch.context() as patch:
        patch.setattr(responses, "variance_shares", lambda *_: 1 / 0)
        app.click_item(tab.outputs, "Variance decomposition")
    assert "ZeroDivisionError" in tab.output.view.message.text()
    assert caplog.records[-1].exc_info[0] is ZeroDivisionError
    caplog.clear()
    app.click_item(tab.outputs, "Fitted values")
    assert tab.output.view.shapes


@pytest.mark.parametrize("live", [True, False])
def test_an_include_edited_in_another_program_is_noticed_on_coming_back(app, tmp_path, live):
    (tmp_path / "ar.mod").write_text(AR.format("values.inc"))
    (tmp_path / "values.inc").write_text("r = 0.5;")
    app.open(tmp_path / "ar.mod")
    app.wait(app.window.isActiveWindow)
    app.window.menus.live.setChecked(live)
    (tmp_path / "values.inc").write_text("r = 0.9;")
    QApplication.sendEvent(app.window, QEvent(QEvent.Type.ActivationChange))
    app.settle()
    assert app.workspace.runs.is_stale("ar") != live
    assert app.result.shape("responses", {}).frame()["estimate"][1] == pytest.approx(0.9 if live else 0.5)


@pytest.fixture
def reopened(app, edited):
    app.keys("Ctrl+S")
    app.open(edited)
    return edited


def test_a_saved_result_outlives_renaming_removal_and_an_edit_that_is_undone(app, reopened):
    app.document.rename_model("slopes", "market")
    app.settle()
    assert not app.result.has_fit
    app.click(app.workspace.model_list.remove)
    app.keys("Ctrl+Z")
    assert not app.result.has_fit
    app.type(app.tab("Model").builder.settings.editors["draws"].box, "300")
    app.keys("Ctrl+Z")
    assert not app.result.has_fit
    app.workspace.run_current()
    app.workspace.stop()
    app.keys("Ctrl+S")
    assert list(open_project(reopened)) == ["market"]


def test_renaming_a_model_does_not_start_its_run_again(app, edited):
    runs = app.workspace.runs
    app.workspace.run_current()
    task = runs.get("slopes").task
    app.document.rename_model("slopes", "market")
    app.document.reread_model_files()
    app.monkeypatch.setattr(runs, "run", None)
    app.settle()
    assert (runs.get("market").task, runs.get("market").state) == (task, "done")


def test_recovery_keeps_the_saved_results_that_still_hold_through_a_second_crash(app, reopened):
    def crash_and_recover():
        record = app.workspace.autosave.record
        record.unlink(missing_ok=True)
        app.wait(record.exists)
        left = {path: path.read_bytes() for path in (record, record.with_suffix(".wold"))}
        app.window.close_study()
        for path, content in left.items():
            path.write_bytes(content)
        app.window.opener.recover(abandoned_work(app.window.preferences.home)[0])
        app.settle()

    app.window.menus.live.setChecked(False)
    app.click(app.workspace.model_list.duplicate)
    app.type(app.tab("Model").builder.settings.editors["draws"].box, "300")
    app.document.rename_model("slopes", "market")
    for _ in range(2):
        app.document.changed.emit()
        crash_and_recover()
    app.keys("Ctrl+S")
    assert list(open_project(reopened)) == ["market"]
    assert list(app.document.study.models) == ["market", "slopes-2"]


def answering_save(app):
    asked = []
    app.monkeypatch.setattr(
        QMessageBox, "question", lambda *given: asked.append(given[2]) or QMessageBox.StandardButton.Save
    )
    return asked


def test_closing_offers_to_save_a_result_that_came_after_the_save(app, edited):
    app.window.menus.live.setChecked(False)
    app.type(app.tab("Model").builder.settings.editors["draws"].box, "300")
    app.window.save()
    assert "no result for slopes" in app.window.status.text()
    app.keys("F5")
    asked = answering_save(app)
    app.window.close_study()
    app.open(edited)
    app.keys("F5")
    app.window.close_study()
    assert (asked, list(open_project(edited))) == (["Save the new results in this project?"], ["slopes"])


def test_closing_waits_for_an_edit_of_the_data_that_is_still_being_read(app, reopened):
    study = app.document.study
    answering_save(app)
    app.document.edit_data(replace(study, series={**study.series, "twice": "2*price"}), "Add", pytest.fail)
    assert app.window.close_study()
    assert "twice" in open_study(reopened).study.series


def test_opening_the_open_project_again_shows_what_was_saved_on_the_way(app, reopened):
    app.document.rename_model("slopes", "market")
    answering_save(app)
    app.open(reopened)
    assert list(app.document.study.models) == ["market"]


def test_a_file_that_arrives_during_a_save_waits_for_it(app, edited, monkeypatch):
    sync, document = os.fsync, app.document

    def slowly(descriptor):
        while app.window.opener.busy:
            time.sleep(0.01)
        time.sleep(0.1)
        sync(descriptor)

    monkeypatch.setattr(os, "fsync", slowly)
    app.window.open(example_path("klein"), example=True)
    assert app.window.save()
    assert app.document is document
    app.wait(lambda: app.document is not document)
    assert list(open_project(edited)) == ["slopes"]


def test_closing_a_study_frees_its_results(app, edited):
    app.tab("Results")
    app.keys("Ctrl+S")
    result = weakref.ref(app.result)
    gc.collect()  # as after a while, so that only a full collection would find it
    app.window.close_study()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    app.wait(lambda: result() is None, seconds=10)


def test_an_error_in_one_table_does_not_prevent_a_save(app, edited, monkeypatch, caplog):
    monkeypatch.setattr(responses, "variance_shares", lambda *_: 1 / 0)
    assert app.window.save()
    assert caplog.records[-1].exc_info[0] is ZeroDivisionError
    caplog.clear()
    assert len(open_project(edited)["slopes"].table("responses"))


def test_a_file_that_arrives_while_a_dialog_is_open_waits_for_it(app, reopened):
    document, dialog = app.document, QMessageBox(app.workspace)
    dialog.open()
    app.open(example_path("klein"))
    assert app.document is document
    dialog.reject()
    app.wait(lambda: app.document is not document)


def test_what_a_job_holds_is_freed_in_the_windows_thread(app):
    freed_in, held = [], QObject()
    weakref.finalize(held, lambda: freed_in.append(threading.current_thread()))
    Background(app.window).start(lambda *_, held=held: time.sleep(0.05), id, pytest.fail)
    del held
    app.wait(lambda: freed_in, 10)
    assert freed_in == [threading.main_thread()]
