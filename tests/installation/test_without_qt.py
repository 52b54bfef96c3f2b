"""A server on which Qt does not load."""

import os
import subprocess
import sys
from importlib.machinery import EXTENSION_SUFFIXES

import pytest

from tests.shared import ROOT


@pytest.mark.parametrize("arguments", [[], ["report", "--example", "klein", "--out", "report.pdf"]])
def test_what_needs_qt_says_so(tmp_path, arguments):
    (tmp_path / "PySide6").mkdir()
    (tmp_path / "PySide6/__init__.py").touch()
    for module in ("QtCore", "QtGui", "QtWidgets"):
        (tmp_path / f"PySide6/{module}{EXTENSION_SUFFIXES[0]}").touch()  # which the system refuses to load
    command = [sys.executable, ROOT / "main.py", *arguments]
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 2
    assert done.stderr.startswith("wold: The window, charts and reports need")
    assert "Traceback" not in done.stderr
