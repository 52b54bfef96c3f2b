"""Keep one output of the current model up to date, computing it off the window's thread."""

import time
from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import QEvent, QObject, QTimer, Signal
from PySide6.QtWidgets import QWidget

from wold.core.errors import InputError
from wold.core.numerics.parallel import Workers
from wold.core.results.shapes import Shape
from wold.core.study.result import Result, find_output
from wold.gui.jobs import Background, Report
from wold.gui.plots.shape_view import ShapeView
from wold.gui.runs import Runs
from wold.gui.widgets import Message, column

Options = Mapping[str, Any]


class Feed(QObject):
    """Follows the results as draws arrive, for as long as its widget is in sight."""

    arrived = Signal(object)  # shapes by model name, the current model first
    failed = Signal(object)
    emptied = Signal(str)  # why there is nothing to show

    def __init__(self, runs: Runs, widget: QWidget, name: str) -> None:
        super().__init__(widget)
        self.runs, self._widget = runs, widget
        self.name = name
        self.options: Options = {}
        self.others: Mapping[str, Options] = {}
        self.shapes: Mapping[str, Shape] = {}  # as last delivered
        self.problems: list[str] = []  # why a compared model is not shown
        self._asked: tuple[Any, ...] = ()
        self._results: dict[str, Result] = {}
        self._shown: dict[str, Result] = {}
        self._background = Background(self)
        self._rest = QTimer(self, singleShot=True)
        self._rest.timeout.connect(self.refresh)
        runs.changed.connect(self.refresh)
        for signal in (self.failed, self.emptied):
            signal.connect(self._forget)
        widget.installEventFilter(self)

    @property
    def busy(self) -> bool:
        return self._background.busy

    @property
    def stale(self) -> bool:
        """Whether anything last delivered came from a model that has since been edited."""
        runs = self.runs
        return any(
            runs.is_stale(name) or not (run := runs.get(name)) or result.plan is not run.task.plan
            for name, result in self._shown.items()
        )

    def ask(self, name: str, options: Options, others: Mapping[str, Options] | None = None) -> None:
        self.name, self.options, self.others = name, options, others or {}
        self.refresh()

    def stop(self) -> None:
        if self.busy:
            self._background.stop()
            self.emptied.emit("Stopped.")

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Show:
            self._rest.start(0)
        return False

    def refresh(self) -> None:
        runs, current = self.runs, self.runs.document.current
        if not self._widget.isVisible():
            return
        wanted = {current: self.options} | {
            name: given for name, given in self.others.items() if name != current
        }
        results = {name: result for name in wanted if (result := runs.result(name))}
        running = any((run := runs.get(name)) and run.state == "running" and run.fresh for name in results)
        if current not in results or (running and not self._is_live(results[current])):
            self._background.stop()
            self._asked, self._results = (), {}
            self.emptied.emit("Estimating…" if runs.busy else "Run the model to see its results.")
            return
        asked = (self.name, wanted, {name: id(result.plan) for name, result in results.items()})
        # A newer partial result waits for the last to be drawn, or none might ever be.
        if asked == self._asked and (
            results == self._results or (running and (self.busy or self._rest.isActive()))
        ):
            return
        self._asked, self._results = asked, results
        name, started = self.name, time.monotonic()

        def compute(workers: Workers, report: Report) -> tuple[dict[str, Shape], list[str]]:
            shapes, problems = {current: results[current].shape(name, wanted[current], workers)}, []
            for other in list(results)[1:]:
                try:
                    shapes[other] = results[other].shape(name, wanted[other], workers)
                except InputError as error:
                    problems.append(f"{other} is not shown: {error.message}")
            return shapes, problems

        def done(outcome: tuple[dict[str, Shape], list[str]]) -> None:
            self._shown, (self.shapes, self.problems) = results, outcome
            self.arrived.emit(outcome[0])
            self._rest.start(
                int(2000 * (time.monotonic() - started))
            )  # leaves most of the time to the sampler

        self._background.start(compute, done, self.failed.emit)

    def _forget(self) -> None:
        self._shown, self.shapes = {}, {}

    def _is_live(self, result: Result) -> bool:
        try:
            return find_output(result.plan, result.tables, self.name, {})[0].live
        except InputError:
            return False


class OutputView(QWidget):
    """One output of the current model, marked when it is stale. `feed.ask` changes which."""

    def __init__(self, runs: Runs, name: str = "responses") -> None:
        super().__init__()
        self.view, self.notice = ShapeView(), Message("caution")
        self.setLayout(column(self.notice, (self.view, 1)))
        self.feed = Feed(runs, self, name)
        self.feed.arrived.connect(self._show)
        self.feed.failed.connect(self._fail)
        self.feed.emptied.connect(self.view.say)
        runs.changed.connect(self._mark)

    def _show(self, shapes: Mapping[str, Shape]) -> None:
        self.view.show_shapes(shapes)
        self._mark()

    def _fail(self, error: InputError) -> None:
        self.view.say(error.message)
        self._mark()

    def _mark(self) -> None:
        feed = self.feed
        run, notices = (
            feed.runs.get(feed.runs.document.current),
            list(feed.problems) if feed.shapes else [],
        )
        # While a new result is on its way, fading the old one is enough, and nothing jumps.
        if feed.stale and not (feed.runs.busy or feed.busy):
            notices.append("Stale: this result is from an earlier specification.")
        elif run and run.state == "stopped" and run.fresh and not feed.runs.busy:
            notices.append(f"Incomplete. {run.status}")
        self.notice.say(" ".join(notices))
        self.view.charts.set_faded(feed.stale)
        self.view.table.setEnabled(not feed.stale)
