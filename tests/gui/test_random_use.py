"""Use the window at random, without waiting for it: no error, no hang, and no late result shown as current.

WOLD_RANDOM_STEPS, WOLD_RANDOM_SEED and WOLD_RANDOM_EXAMPLES (names, or "all") make the runs longer or different.
"""

import gc
import os
import random
import threading
import time
import tracemalloc

import pandas as pd
import pytest
from PySide6.QtCore import QEvent, QObject, QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QApplication,
    QComboBox,
    QDialog,
    QInputDialog,
    QLineEdit,
    QPlainTextEdit,
    QSlider,
    QTabBar,
    QTextEdit,
)

from wold.core.data.study_data import load_what_works
from wold.core.numerics.parallel import Workers
from wold.core.settings import replace
from wold.core.study.examples import examples
from wold.core.study.running import prepare
from wold.gui.jobs import finish_jobs
from wold.gui.outputs import Feed
from wold.gui.plots.chart_view import ChartView

STEPS = int(os.environ.get("WOLD_RANDOM_STEPS", "57"))
SEED = int(os.environ.get("WOLD_RANDOM_SEED", "0"))
ONE_OF_EACH_KIND = "supply-and-demand forecast-round long-run money-demand new-keynesian euler-equation"
EXAMPLES = os.environ.get("WOLD_RANDOM_EXAMPLES", ONE_OF_EACH_KIND).split()
TEXTS = "|0|1|2|7|-1|0.5|1e-9|x|1990Q1|2001M03|rate|<b>&|log(|off|1, 2".split("|")  # noqa: SIM905
KEYS = ["Up", "Down", "Left", "Right", "Shift+Right", "Space", "Return", "Del", "F2", "+", "-", "0", "Tab"]
TYPED = (QLineEdit, QPlainTextEdit, QTextEdit)
KINDS = (*TYPED, QAbstractButton, QAbstractItemView, QComboBox, QSlider, QTabBar, ChartView)


def poke(widget, generator):
    def somewhere(area):
        return QPoint(generator.randrange(max(area.width(), 1)), generator.randrange(max(area.height(), 1)))

    if isinstance(widget, ChartView | QAbstractItemView | QSlider) and generator.random() < 0.3:
        widget.setFocus()
        for key in generator.choices(KEYS, k=3):
            QTest.keySequence(QApplication.focusWidget() or widget, key)
    elif isinstance(widget, QComboBox):
        if widget.count():
            widget.setCurrentIndex(at := generator.randrange(widget.count()))
            widget.activated.emit(at)
    elif isinstance(widget, TYPED):
        widget.setFocus()
        if isinstance(widget, QLineEdit):
            widget.selectAll()
        QTest.keyClicks(widget, generator.choice(TEXTS))
        QTest.keyClick(widget, Qt.Key.Key_Return)
    elif isinstance(widget, ChartView):
        QTest.mousePress(widget.surface, Qt.MouseButton.LeftButton, pos=(start := somewhere(widget)))
        QTest.mouseMove(widget.surface, end := start + QPoint(generator.choice([0, 0, 40]), 0))
        QTest.mouseRelease(widget.surface, Qt.MouseButton.LeftButton, pos=end)
    elif isinstance(widget, QAbstractButton):
        menu = widget.menu() if hasattr(widget, "menu") else None
        if menu is None:
            widget.click()
        elif menu.aboutToShow.emit() and menu.actions():
            generator.choice(menu.actions()).trigger()
    else:
        target = widget.viewport() if isinstance(widget, QAbstractItemView) else widget
        at = somewhere(target)
        QTest.mouseClick(
            target, Qt.MouseButton.LeftButton, pos=QPoint(at.x(), at.y() // generator.choice([1, 8]))
        )
        if isinstance(widget, QAbstractItemView) and generator.random() < 0.3:
            QTest.keyClicks(widget, generator.choice("0124"))


class RandomUser:
    def __init__(self, app, example, folder):
        self.app, self.example, self.folder = app, example, folder
        self.generator, self.saved, self.checked = random.Random(f"{example} {SEED}"), {}, 0

    def step(self):
        app, generator, menus = self.app, self.generator, self.app.window.menus
        if app.workspace is None:
            app.example(self.example)
        app.wait(self.has_the_window_to_itself)
        weights = {
            lambda: self.poke_in(app.workspace.tabs.currentWidget()): 60,
            lambda: self.poke_in(app.workspace): 8,
            lambda: app.workspace.model_list.step(1): 4,
            self.go_to_a_tab: 9,
            menus.undo.trigger: 7,
            menus.redo.trigger: 2,
            menus.start.trigger: 3,
            menus.stop.trigger: 2,
            menus.live.trigger: 0.5,
            lambda: app.document.edit_data(self.with_a_new_series(), "Add", lambda error: None): 1,
            self.save: 2,
            self.reopen: 2,
            app.window.close_study: 0.5,
        }
        generator.choices(list(weights), weights.values())[0]()
        self.pause(generator.choice([0, 0, 0.01, 0.05]))

    def has_the_window_to_itself(self):
        """Asked again and again, as a cell's list of choices opens a moment after the click."""
        window = self.app.window
        for stray in QApplication.topLevelWidgets():
            if stray is not window and stray.isVisible():
                stray.close()
        if not window.isActiveWindow():
            window.activateWindow()
        return window.isActiveWindow()

    def pause(self, seconds, unless=lambda: False):
        until = time.monotonic() + seconds
        QApplication.processEvents()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        self.app.wait(lambda: time.monotonic() > until or unless())

    def poke_in(self, area):
        if widgets := [
            w for kind in KINDS for w in area.findChildren(kind) if w.isVisible() and w.isEnabled()
        ]:
            poke(self.generator.choice(widgets), self.generator)

    def go_to_a_tab(self):
        tabs = self.app.workspace.tabs
        if offered := [at for at in range(tabs.count()) if tabs.isTabVisible(at)]:
            tabs.setCurrentIndex(self.generator.choice(offered))

    def with_a_new_series(self):
        study, names = self.app.document.study, list(self.app.document.dataset) or ["1"]
        name, source = (self.generator.choice(names) for _ in range(2))
        return replace(study, series=study.series | {self.generator.choice([name, "extra"]): f"2*{source}"})

    def save(self):
        path = self.folder / f"{len(self.saved)}{self.generator.choice(['.wold', '.wold', '.toml'])}"
        self.app.choose_file(path)
        self.app.window.save(ask=True)
        self.app.choose_file("")
        if self.app.document.file.path == path:
            self.saved[path] = self.app.document.study

    def reopen(self):
        if self.saved:
            path, window = self.generator.choice(list(self.saved)), self.app.window
            window.open(path)
            self.app.wait(lambda: not window.opener.busy)
            opened, saved = self.app.document.study, self.saved[path]
            assert (self.app.document.file.path, window.message.text()) == (path, "")
            assert (opened.title, opened.series, list(opened.models)) == (
                saved.title,
                saved.series,
                list(saved.models),
            )

    def check_what_is_shown(self):
        """Whatever passes for current is what the study gives when it is read and run from the start."""
        app, document, runs = self.app, self.app.document, self.app.workspace.runs
        if document.has_draft:
            document.undo()
        if document.task(document.current) and self.generator.random() < 0.5:
            outputs = [output.name for output in document.task(document.current).plan.outputs]
            app.workspace.show_tab("Results").select(self.generator.choice(outputs))
        self.pause(0.02)
        self.pause(2, unless=lambda: not app.workspace.busy)
        app.workspace.stop()
        app.settle()
        study, fresh = document.study, {}
        for feed in app.workspace.findChildren(Feed):
            if not feed.shapes or feed.stale or not feed.parent().isVisible():
                continue
            assert next(iter(feed.shapes)) == document.current
            for name in (name for name in feed.shapes if runs.get(name).state == "done"):
                if name not in fresh:
                    dataset = load_what_works(study, document.folder)
                    fresh[name] = prepare(study.models[name], dataset, study.seed, document.folder).run(
                        Workers()
                    )
                expected = fresh[name].shape(
                    feed.name, feed.options if name == document.current else feed.others[name]
                )
                pd.testing.assert_frame_equal(feed.shapes[name].frame(), expected.frame(), check_exact=True)
                self.checked += 1


@pytest.mark.parametrize("example", examples() if EXAMPLES == ["all"] else EXAMPLES)
def test_random_use(app, example, tmp_path, monkeypatch):
    user = RandomUser(app, example, tmp_path)
    app.choose_file("")
    monkeypatch.setattr(QDialog, "exec", lambda dialog: 0)
    monkeypatch.setattr(QInputDialog, "getText", lambda *_, **__: (user.generator.choice(TEXTS), True))
    for step in range(STEPS):
        user.step()
        if step % 14 == 0 and app.workspace:
            user.check_what_is_shown()
    print(f"{user.checked} results checked")


def test_opening_running_and_closing_leaves_nothing_behind(app):
    def cycle():
        app.example("supply-and-demand")
        for title in ("Data", "Model", "Restrictions", "Scenarios", "Results"):
            app.workspace.show_tab(title)
            app.settle()
        app.window.close_study()
        finish_jobs()
        for _ in range(2):
            QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
            gc.collect()
        counts = (
            len(QApplication.allWidgets()),
            len(app.window.findChildren(QObject)),
            threading.active_count(),
        )
        return counts, tracemalloc.get_traced_memory()[0]

    cycle()
    tracemalloc.start()
    try:
        (counts, memory), *_, (later_counts, later_memory) = (cycle() for _ in range(2 + STEPS // 100))
    finally:
        tracemalloc.stop()
    assert all(later <= earlier for earlier, later in zip(counts, later_counts, strict=True))
    assert later_memory - memory < 300_000 * (1 + STEPS // 100)
