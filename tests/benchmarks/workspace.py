"""What everyday steps cost the window, on a usual study and on 30 models of 40 variables.

xvfb-run -a python tests/benchmarks/workspace.py

For each step: the longest turn of the event loop, in CPU time of the window's thread, and the wall time to the end.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))

import main

main.mount_package()

from PySide6.QtCore import QEvent, QSettings, QTimer  # noqa: E402
from PySide6.QtWidgets import QApplication, QFileDialog, QMessageBox  # noqa: E402

from tests.gui.driver import Driver  # noqa: E402
from wold.core.settings import replace  # noqa: E402
from wold.gui.window import Window  # noqa: E402


def write_study(folder, models, variables):
    names = [f"x{at}" for at in range(variables)]
    walks = np.random.default_rng(1).normal(size=(240, variables)).cumsum(axis=0)
    pd.DataFrame(walks, pd.period_range("1960Q1", periods=240, freq="Q", name="date"), names).to_csv(
        folder / "data.csv"
    )
    signs = ["response(x0, s, 0..1) > 0", "response(x1, s, 0) < 0"]
    text = "".join(
        f"[models.m{at}]\nvariables = {names}\nlags = 2\ndraws = {200 + at}\nshocks = ['s']\nrestrictions = {signs}\n"
        for at in range(models)
    )
    (folder / "study.toml").write_text(f"data.file = 'data.csv'\n{text}")
    return folder / "study.toml"


def steps(app, study):
    window, project = app.window, study.with_suffix(".wold")
    QFileDialog.getSaveFileName = lambda *_: (str(project), "")

    def tab(title):
        return app.workspace.show_tab(title)

    def edit_data():
        edited = replace(app.document.study, series={"y": "x0 + x1"})
        app.document.edit_data(edited, "Add a series", print)

    def edit_model():
        app.document.edit_model(replace(app.document.model, lags=1), "Change lags")

    yield "open the study", lambda: window.open(study)
    yield "run all models", lambda: app.workspace.run_all()
    for visit in ("first", "again"):
        for title in ("Data", "Model", "Restrictions", "Scenarios", "Results"):
            yield f"{title} tab, {visit}", lambda title=title: tab(title)
    for name in ("variance", "history", "forecast", "parameters", "responses"):
        yield f"show {name}", lambda name=name: tab("Results").select(name)
    yield "repaint", window.repaint
    yield "resize", lambda: window.resize(window.width() - 10, window.height())
    yield "another model", lambda: app.document.select("m1")
    yield "Model tab", lambda: tab("Model")
    yield "another model", lambda: app.document.select("m2")
    yield "edit", edit_model
    yield "autosave", lambda: app.workspace.autosave._keep()
    yield "undo", lambda: app.document.undo()
    yield "dark theme", lambda: window.set_theme("dark")
    yield "light theme", lambda: window.set_theme("light")
    yield "save the project", lambda: window.save(ask=True)
    yield "close", window.close_study
    yield "open the project", lambda: window.open(project)
    yield "add a series", edit_data
    yield "autosave", lambda: app.workspace.autosave._keep()
    yield "undo", lambda: app.document.undo()
    yield "close", window.close_study


def measure(app, study):
    ticks, timer = [], QTimer(interval=1)
    timer.timeout.connect(lambda: ticks.append(time.thread_time()))
    timer.start()
    for name, step in steps(app, study):
        ticks[:], started = [time.thread_time()], time.perf_counter()
        step()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        app.settle()
        print(
            f"  {name:22}{1e3 * np.diff(ticks).max():6.0f} ms{time.perf_counter() - started:7.2f} s",
            flush=True,
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, temporary)
        QMessageBox.question = lambda *_: QMessageBox.StandardButton.Discard
        application = QApplication([])
        application.setStyle("Fusion")
        sys.setswitchinterval(0.001)
        driver = Driver(Window())
        driver.window.show()
        driver.settle()
        for size in ((3, 5), (30, 40)):
            print("{} models of {} variables".format(*size))
            measure(driver, write_study(Path(temporary), *size))
