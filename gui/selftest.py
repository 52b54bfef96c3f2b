"""The part of `wold selftest` that needs Qt."""

import os
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

lazy from PySide6.QtCore import QSettings
lazy from PySide6.QtWidgets import QApplication

from wold.core.study.examples import example_path
from wold.core.study.selftest import STUDIES, Check, Mismatch, import_all
lazy from wold.gui.app import start_application
lazy from wold.gui.export.reports import save_report
lazy from wold.gui.help.manual import show_manual
lazy from wold.gui.jobs import finish_jobs
lazy from wold.gui.window import Window

_PATIENCE = 300  # seconds, enough to compile on a slow computer


def _window() -> str:
    if sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    application = QApplication.instance() or start_application()
    faults: list[str] = []  # Qt prints an error in a slot and goes on
    hook, sys.excepthook = sys.excepthook, lambda kind, error, trace: faults.append(repr(error))
    with TemporaryDirectory(ignore_cleanup_errors=True) as home:  # leaves the user's own preferences alone
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, home)
        window, deadline = Window(), time.monotonic() + _PATIENCE
        try:
            window.show()
            window.open(example_path("monetary-policy"), example=True)
            while not (window.workspace and window.workspace.runs.finished() and not window.workspace.busy):
                if faults or window.message.text() or time.monotonic() > deadline:
                    raise Mismatch(" ".join([*faults, window.message.text()]) or "the example gave no result")
                application.processEvents()
                time.sleep(0.005)
            manual = show_manual(window)
            if window.grab().isNull() or window.windowIcon().pixmap(32).isNull() or faults:
                raise Mismatch(" ".join(faults) or "it cannot draw")
            manual.close()
        finally:
            sys.excepthook = hook
            window.close()
            finish_jobs()
            window.preferences.sync()
    return f"drew the first example ({QApplication.platformName()}); {len(manual.pages)} pages of manual"


def _reports() -> str:
    with TemporaryDirectory() as folder:
        for kind, start in {"pdf": b"%PDF", "docx": b"PK", "html": b"<!"}.items():
            path = Path(folder, f"report.{kind}")
            save_report(STUDIES / "new-keynesian.toml", path, results=["responses"])
            if not path.read_bytes().startswith(start):
                raise Mismatch(f"{path.name} is not what its name says")
    return "written as PDF, Word and HTML"


WINDOW_CHECKS: dict[str, Check] = {
    "The window's libraries": lambda: import_all(Path(__file__).resolve().parent),
    "The window": _window,
    "Reports": _reports,
}
