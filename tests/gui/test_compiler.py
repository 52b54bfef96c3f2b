"""The first start: models wait for a second process, with a notice, unless its work could not be kept."""

import pytest

from wold.core.numerics import kernel_cache
from wold.gui import compiler


@pytest.fixture(autouse=True)
def no_loading(monkeypatch):
    monkeypatch.setattr(compiler.Compiler, "_load", lambda self: None)


@pytest.mark.parametrize("outcome", ["marks the main job", "dies"])
def test_the_notice_lasts_until_the_second_process_is_done(app, tmp_path, monkeypatch, outcome):
    script = tmp_path / "main.py"
    script.write_text("" if outcome == "dies" else "import time; time.sleep(300)")
    monkeypatch.setattr(compiler, "_MAIN", script)
    monkeypatch.setenv("WOLD_CACHE", str(tmp_path))
    app.window.compiler.start()
    assert "Compiling" in app.window.status.notice.text()
    if outcome != "dies":
        kernel_cache.mark_compiled("main")
    app.wait(lambda: not app.window.status.notice.text(), seconds=60)
    assert not app.window.compiler.waiting


def test_nothing_waits_when_the_cache_cannot_be_written(app, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("WOLD_CACHE", str(tmp_path / "file"))
    app.window.compiler.start()
    assert not app.window.compiler.waiting
