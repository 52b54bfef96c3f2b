"""The architecture page's new estimator needs its module and its name, and no other change."""

import shutil
import subprocess
import sys

import numpy as np
import pandas as pd

from tests.shared import ROOT
from tests.studies import simulated
from tests.test_manual import blocks

STUDY = """data.file = "data.csv"
[models.m]
kind = "ridge"
variables = ["a", "b"]
lags = 1
penalty = 50
shocks = ["s"]
restrictions = ["response(a, s, 0..1) > 0"]
"""
USE = """
import main
main.mount_package()
from pathlib import Path
from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QApplication, QLabel
from tests.gui.driver import Driver
from wold.gui.jobs import finish_jobs
from wold.gui.window import Window

application = QApplication([])
QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, "preferences")
assert main.main(["run", "study.toml", "--out", "out"]) == 0
assert main.main(["report", "study.toml", "--out", "report.html"]) == 0
app = Driver(Window())
app.window.show()
app.open(Path("study.toml"))
assert "Penalty" in [label.text() for label in app.tab("Model").findChildren(QLabel) if label.isVisible()]
assert app.result.summary["draws"] == 2000
app.window.close()
finish_jobs()
"""


def test_a_kind_is_a_module_and_a_name(tmp_path, monkeypatch):
    for part in ("core", "gui", "resources"):
        shutil.copytree(ROOT / part, tmp_path / part, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "main.py", tmp_path)
    (tmp_path / "core/study/kinds/ridge.py").write_text(dict(blocks(ROOT / "docs/architecture.md"))["python"])
    kinds = tmp_path / "core/study/study.py"
    named = "from wold.core.study.kinds.ridge import Ridge\nModel = Bvar | Ridge |"
    kinds.write_text(kinds.read_text("utf-8").replace("Model = Bvar |", named), encoding="utf-8")
    frame = simulated(2).dropna()
    frame.to_csv(tmp_path / "data.csv", index_label="date")
    (tmp_path / "study.toml").write_text(STUDY)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))

    ran = subprocess.run([sys.executable, "-c", USE], cwd=tmp_path, capture_output=True, text=True)

    assert ran.returncode == 0, ran.stderr
    x = np.column_stack([frame.to_numpy()[:-1], np.ones(len(frame) - 1)])
    ridge = np.linalg.solve(x.T @ x + 50 * np.eye(3), x.T @ frame["a"].to_numpy()[1:])
    found = pd.read_csv(tmp_path / "out/m/parameters.csv", index_col="name")["mean"]
    np.testing.assert_allclose(found[["lag(a, a, 1)", "lag(a, b, 1)", "constant(a)"]], ridge, atol=0.01)
    assert "shrinks every coefficient alike" in (tmp_path / "report.html").read_text("utf-8")
