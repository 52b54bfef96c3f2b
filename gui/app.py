"""Start the window."""

import logging
import sys
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from wold.core import __version__
from wold.gui.window import Window


def open_window(path: Path | None) -> int:
    application = QApplication(["wold"])
    application.setStyle("Fusion")
    # The window needs the interpreter lock for every event, so threads must hand it back promptly.
    sys.setswitchinterval(0.001)
    window = Window()
    window.show()
    _log_to(window.preferences.home / "wold.log")

    def report(kind: type[BaseException], error: BaseException, traceback: TracebackType | None) -> None:
        from wold.gui.jobs import unexpected

        window.message.say(str(unexpected(error)))

    def begin() -> None:
        window.compiler.start()
        if path is not None:
            window.open(path)

    sys.excepthook = report
    QTimer.singleShot(30, begin)  # after the first paint
    status = application.exec()
    if jobs := sys.modules.get("wold.gui.jobs"):
        jobs.finish_jobs()
    return status


def _log_to(path: Path) -> None:
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        handler = RotatingFileHandler(path, maxBytes=10**6, backupCount=1, encoding="utf-8")
        handler.setFormatter(logging.Formatter(f"%(asctime)s Wold {__version__} %(message)s"))
        logging.getLogger("wold").addHandler(handler)
