"""Use the window at random, without waiting for it: no error, no hang, and no late result shown as current."""

import os
import random
import time

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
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
)

from wold.core import InputError
from wold.core.numerics.parallel import Workers
from wold.gui.outputs import Feed
from wold.gui.plots.chart_view import ChartView

STEPS = int(os.environ.get("WOLD_RANDOM_STEPS", "120"))
SEED = int(os.environ.get("WOLD_RANDOM_SEED", "0"))
TEXTS = [
    "",
    "0",
    "1",
    "2",
    "7",
    "-1",
    "0.5",
    "1e-9",
    "x",
    "1990Q1",
    "2001M03",
    "rate",
    "<b>&",
    "log(",
    "off",
    "1, 2",
]
KINDS = (
    QAbstractButton,
    QAbstractItemView,
    QComboBox,
    QLineEdit,
    QPlainTextEdit,
    QSlider,
    QTabBar,
    ChartView,
)


def poke(widget, generator):
    def somewhere(area):
        return QPoint(generator.randrange(max(area.width(), 1)), generator.randrange(max(area.height(), 1)))

    if isinstance(widget, QComboBox):
        if widget.count():
            widget.setCurrentIndex(at := generator.randrange(widget.count()))
            widget.activated.emit(at)
    elif isinstance(widget, QLineEdit | QPlainTextEdit):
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


def assert_shown_results_are_current(app):
    app.workspace.stop()
    app.settle()
    for feed in app.workspace.findChildren(Feed):
        task, run = app.document.task(app.document.current), app.workspace.runs.get(app.document.current)
        if (
            feed.shapes
            and not feed.stale
            and feed.parent().isVisible()
            and run.state == "done"
            and feed.name == "responses"
        ):
            try:
                expected = task.run(Workers()).shape(feed.name, feed.options)
            except InputError:
                continue
            assert np.array_equal(feed.shapes[app.document.current].values, expected.values, equal_nan=True)


@pytest.mark.parametrize("example", ["supply-and-demand", "forecast-round", "long-run", "new-keynesian"])
def test_random_use(app, example, monkeypatch):
    generator, menus = random.Random(f"{example} {SEED}"), app.window.menus
    app.choose_file("")
    monkeypatch.setattr(QDialog, "exec", lambda dialog: 0)
    monkeypatch.setattr(QInputDialog, "getText", lambda *_, **__: (generator.choice(TEXTS), True))
    for step in range(STEPS):
        if app.workspace is None:
            app.example(example)
        for stray in QApplication.topLevelWidgets():
            if stray is not app.window and stray.isVisible():
                stray.close()
        luck, tabs = generator.random(), app.workspace.tabs
        if luck < 0.16:
            generator.choice([menus.undo, menus.undo, menus.redo, menus.start, menus.stop]).trigger()
        elif luck < 0.24:
            tabs.setCurrentIndex(
                generator.choice([at for at in range(tabs.count()) if tabs.isTabVisible(at)])
            )
        elif luck < 0.245:
            app.window.close_study()
        else:
            area = app.workspace if luck < 0.32 else tabs.currentWidget()
            widgets = [
                w for kind in KINDS for w in area.findChildren(kind) if w.isVisible() and w.isEnabled()
            ]
            if widgets:
                poke(generator.choice(widgets), generator)
        until = time.monotonic() + generator.choice([0, 0, 0.01, 0.05])
        QApplication.processEvents()
        app.wait(lambda until=until: time.monotonic() > until)
        if step % 30 == 29 and app.workspace:
            assert_shown_results_are_current(app)
