import pytest
from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QMessageBox

from tests.gui.driver import Driver
from wold.gui.jobs import finish_jobs
from wold.gui.window import Window


@pytest.fixture
def app(qtbot, qapp, tmp_path, monkeypatch, caplog):
    """A real window with its own preferences, and a driver to use it as a person would."""
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(tmp_path / "preferences"))
    monkeypatch.setattr(QMessageBox, "question", lambda *_: QMessageBox.StandardButton.Discard)
    qapp.setStyle("Fusion")
    window = Window()
    window.show()
    window.activateWindow()
    qtbot.waitExposed(window)
    yield Driver(window, monkeypatch)
    monkeypatch.setattr(QMessageBox, "question", lambda *_: QMessageBox.StandardButton.Discard)
    window.close()
    finish_jobs()
    window.deleteLater()
    assert not [record for record in caplog.get_records("call") if record.name == "wold"]
