"""Keep one output of the current model up to date, computing it off the window's thread."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QEvent, QObject, QTimer, Signal
from PySide6.QtWidgets import QWidget

from wold.core.errors import InputError
from wold.core.numerics.parallel import Workers
from wold.core.results.shapes import Shape
from wold.core.study.result import Result, find_output
from wold.gui.jobs import Background
from wold.gui.plots.shape_view import ShapeView
from wold.gui.runs import Runs
from wold.gui.widgets import Message, column

Options = Mapping[str, Any]
_PATIENCE_MS = 200  # for which the answer to an earlier question may stay in sight


@dataclass(frozen=True)
class _Request:
    output: str
    options: Mapping[str, Options]  # by model name, the current model first
    results: Mapping[str, Result]  # of those that have one

    @property
    def question(self) -> object:
        return self.output, list(self.options.items())

    @property
    def plans(self) -> list[int]:
        return [id(result.plan) for result in self.results.values()]

    def answer(self, workers: Workers) -> tuple[dict[str, Shape], list[str]]:
        """The shapes, and why any compared model has none."""
        shapes: dict[str, Shape] = {}
        problems = []
        for name, result in self.results.items():
            try:
                shapes[name] = result.shape(self.output, self.options[name], workers)
            except InputError as error:
                if not shapes:
                    raise
                problems.append(f"{name} is not shown: {error.message}")
        return shapes, problems


_NOTHING = _Request("", {}, {})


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
        self._asked = self._delivered = _NOTHING
        self._background = Background(self)
        self._rest, self._patience = QTimer(self, singleShot=True), QTimer(self, singleShot=True)
        self._rest.timeout.connect(self.refresh)
        self._patience.timeout.connect(self._admit_delay)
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
            for name, result in self._delivered.results.items()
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
        options = {current: self.options} | {n: given for n, given in self.others.items() if n != current}
        request = _Request(self.name, options, {n: result for n in options if (result := runs.result(n))})
        forming = any((run := runs.get(n)) and run.state == "running" and run.fresh for n in request.results)
        if current not in request.results or not self._can_show(request.results[current], forming):
            self._background.stop()
            self._asked = _NOTHING
            self.emptied.emit(self._why_empty())
            return
        earlier = self._asked
        # A newer partial result waits for the last to be drawn, or none might ever be.
        waits = forming and (self.busy or self._rest.isActive())
        alike = (request.question, request.plans) == (earlier.question, earlier.plans)
        if not (alike and (waits or request.results == earlier.results)):
            self._start(request)

    def _start(self, request: _Request) -> None:
        started = time.monotonic()

        def done(outcome: tuple[dict[str, Shape], list[str]]) -> None:
            self._delivered, (self.shapes, self.problems) = request, outcome
            self.arrived.emit(self.shapes)
            self._rest.start(
                int(2000 * (time.monotonic() - started))
            )  # leaves most of the time to the sampler

        self._asked = request
        self._background.start(lambda workers, report: request.answer(workers), done, self.failed.emit)
        if not self._patience.isActive():
            self._patience.start(_PATIENCE_MS)

    def _admit_delay(self) -> None:
        """Another model's result, or another output, must not pass for the one that was asked for."""
        if self.busy and self._asked.question != self._delivered.question:
            self.emptied.emit("Computing…")

    def _why_empty(self) -> str:
        document = self.runs.document
        run = self.runs.get(document.current)
        if document.task(document.current) is None:
            return "Results appear here once the model is complete and sound."
        if self.runs.busy:
            return "Estimating…"
        if run and run.state == "failed" and self.runs.is_current(document.current):
            return "The run failed."
        return "Press Run to see the results."

    def _forget(self) -> None:
        self._delivered, self.shapes, self.problems = _NOTHING, {}, []

    def _can_show(self, result: Result, forming: bool) -> bool:
        """An earlier method's result may lack the output, and some outputs wait for the last draw."""
        try:
            return find_output(result.plan, result.tables, self.name, {})[0].live or not forming
        except InputError:
            return not forming and not self.runs.is_stale(self.runs.document.current)


class OutputView(QWidget):
    """One output of the current model, marked when it is stale. `feed.ask` changes which."""

    def __init__(self, runs: Runs, name: str = "responses") -> None:
        super().__init__()
        self.view, self.notice = ShapeView(), Message("caution")
        self.setLayout(column(self.notice, (self.view, 1)))
        self.feed = Feed(runs, self, name)
        self.feed.arrived.connect(self.view.show_shapes)
        self.feed.failed.connect(lambda error: self.view.say(error.message))
        self.feed.emptied.connect(self.view.say)
        for signal in (self.feed.arrived, self.feed.failed, self.feed.emptied, runs.changed):
            signal.connect(self._mark)

    def _mark(self) -> None:
        feed, runs, stale = self.feed, self.feed.runs, self.feed.stale
        notices = list(feed.problems)
        # While a new result is on its way, fading the old one is enough, and nothing jumps.
        if stale and not (runs.busy or feed.busy):
            notices.append("Stale: this result is from an earlier specification.")
        for name in () if stale else feed.shapes:
            if (run := runs.get(name)) and run.state == "stopped":
                notices.append(f"Incomplete{f' for {name}' * (len(feed.shapes) > 1)}. {run.status}")
        self.notice.say(" ".join(notices))
        self.view.charts.set_faded(stale)
        self.view.table.setEnabled(not stale)
