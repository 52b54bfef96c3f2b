"""The Results tab: any output of the current model, with its options, alone or over other models'."""

from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QFont
from PySide6.QtWidgets import QCheckBox, QListWidgetItem

from wold.core.errors import InputError
from wold.core.settings import Settings, dump, fields, replace
from wold.core.study.comparison import can_compare
from wold.core.study.forecast_comparison import can_compare_forecasts
from wold.core.study.plan import Output
from wold.core.study.result import find_output
from wold.core.study.running import Task
from wold.gui.export.actions import View, copy, export
from wold.gui.forms.form import Form
from wold.gui.outputs import OutputView
from wold.gui.plots.shape_view import ShapeView
from wold.gui.results.compare import Compare
from wold.gui.results.comparison import ComparisonView
from wold.gui.runs import Runs
from wold.gui.tab import Tab
from wold.gui.widgets import button, clear, column, navigation, panel, row, splitter

_NAME = Qt.ItemDataRole.UserRole
_COMPARISON, _FORECASTS = "model comparison?", "forecast comparison?"  # no table can have these names


class ResultsTab(Tab):
    title = "Results"

    def __init__(self, runs: Runs) -> None:
        super().__init__(runs)
        self.name = ""  # until one is chosen, the model's first
        self._options: dict[str, Settings] = {}
        self._entries: list[tuple[str, str, str]] = []
        self.outputs = navigation("Results")
        self.outputs.currentItemChanged.connect(self._choose)
        self.output, self.compare = OutputView(runs), Compare(runs)
        self.compare.changed.connect(self.refresh)
        self.output.feed.failed.connect(self._show_failure)
        self.form: Form | None = None
        self._bar = column()
        self.numbers = QCheckBox("Numbers")
        self.numbers.toggled.connect(self.output.view.set_as_table)
        self.copy = button(
            "Copy",
            lambda: self._export(copy),
            "Copy the chart as a picture, or the numbers for a spreadsheet.",
        )
        self.save = button(
            "Export…",
            lambda: self._export(export),
            "A chart as PNG, SVG or PDF; numbers as Excel, CSV or LaTeX.",
        )
        self.keep = button(
            "Keep in study",
            self._keep,
            "Add this result, with these options, to the tables that `wold run` writes.",
        )
        actions = row((self.compare, 1), self.numbers, self.copy, self.save, self.keep)
        self.comparison = ComparisonView(self.document)
        self._own = panel(column(self._bar, (self.output, 1)))
        right = panel(column((self._own, 1), (self.comparison, 1), actions))
        self.setLayout(row(splitter("results", (self.outputs, 205), (right, 935), grow=1), margin=8))

    def select(self, name: str) -> None:
        self.name = name
        self.refresh()

    def refresh(self) -> None:
        task = self.document.task(self.document.current)
        self._list(task)
        across = self.name in (_COMPARISON, _FORECASTS)
        self.comparison.setVisible(across)
        for widget in (self._own, self.compare, self.keep, self.numbers):
            widget.setVisible(not across)
        if across:
            self.comparison.refresh(forecasts=self.name == _FORECASTS)
        if task is None or across:
            return
        output, options = self._current(task)
        if self.form is None or self.form.kind is not output.options:
            clear(self._bar)
            self.form = Form(output.options, inline=True)
            self.form.edited.connect(self._edit_options)
            self._bar.addWidget(self.form)
        self.form.show_settings(options, task.plan.choices)
        self.form.show_error(None)
        kept = self.name in task.model.tables
        self.keep.setText("Remove from study" if kept else "Keep in study")
        self.keep.setEnabled(kept or bool(dump(options)) or not output.written)
        others = self.compare.options_of_others(output, dump(options))
        self.runs.ensure(others)
        self.output.feed.ask(output.name, dump(options), others)

    def _current(self, task: Task) -> tuple[Output, Settings]:
        output, stated = find_output(task.plan, task.model.tables, self.name, {})
        options = self._options.get(self.name)
        if self.name in task.model.tables or type(options) is not output.options:
            return output, stated
        # A name picked for another model, or since renamed, goes back to its default.
        picks = {
            key: field
            for key, field in fields(output.options).items()
            if field.hint("pick") not in ("", "period")
        }
        gone = {
            key: field.default
            for key, field in picks.items()
            if isinstance(value := getattr(options, key), str)
            and value not in task.plan.choices.get(field.hint("pick"), [value])
        }
        return output, replace(options, **gone)

    def _list(self, task: Task | None) -> None:
        outputs: Sequence[Output] = task.plan.outputs if task else ()
        groups = list(dict.fromkeys(output.group for output in outputs))
        entries = [(o.group, o.name, o.title) for group in groups for o in outputs if o.group == group]
        kept = [
            name
            for name in (task.model.tables if task else ())
            if name not in (entry[1] for entry in entries)
        ]
        entries += [("Kept in the study", name, name) for name in kept]
        if can_compare(self.document.study):
            entries.append(("Study", _COMPARISON, "Model probabilities"))
        if can_compare_forecasts(self.document.study):
            entries.append(("Study", _FORECASTS, "Forecast comparison"))
        if entries and self.name not in (name for _, name, _ in entries):
            self.name = entries[0][1]
        with QSignalBlocker(self.outputs):
            if entries != self._entries:
                self._entries = entries
                self._fill_list()
            for at in range(self.outputs.count()):
                if self.outputs.item(at).data(_NAME) == self.name:
                    self.outputs.setCurrentRow(at)

    def _fill_list(self) -> None:
        self.outputs.clear()
        heading_font, last_group = self.font(), ""
        heading_font.setWeight(QFont.Weight.DemiBold)
        for group, name, title in self._entries:
            if group != last_group:
                heading, last_group = QListWidgetItem(group, self.outputs), group
                heading.setFlags(Qt.ItemFlag.NoItemFlags)
                heading.setFont(heading_font)
            QListWidgetItem(f"  {title}", self.outputs).setData(_NAME, name)

    def _choose(self, item: QListWidgetItem | None) -> None:
        if item is not None and item.data(_NAME):
            self.select(item.data(_NAME))

    def _edit_options(self, options: Settings) -> None:
        task = self.document.task(self.document.current)
        if task and self.name in task.model.tables:
            self._set_table(self.name, {"of": self._current(task)[0].name, **dump(options)}, "Change a table")
        else:
            self._options[self.name] = options
            self.refresh()

    def _show_failure(self, error: InputError) -> None:
        if self.form is not None:
            self.form.show_error(error)

    def _keep(self) -> None:
        task = self.document.task(self.document.current)
        if task is None:
            return
        if self.name in task.model.tables:
            self._set_table(self.name, None, "Remove a table")
            return
        output, options = self._current(task)
        names = (f"{output.name}_{number}" for number in range(1, len(task.model.tables) + 2))
        self.name = next(name for name in names if name not in task.model.tables)
        self._set_table(self.name, {"of": output.name, **dump(options)}, "Keep a table")

    def _set_table(self, name: str, options: dict[str, Any] | None, label: str) -> None:
        model = self.document.model
        assert model is not None
        tables = {key: value for key, value in (model.tables | {name: options}).items() if value is not None}
        self.document.edit_model(replace(model, tables=tables), label)

    @property
    def _view(self) -> ShapeView:
        return self.comparison if self.name in (_COMPARISON, _FORECASTS) else self.output.view

    def _export(self, act: Callable[[View], None]) -> None:
        view = self._view
        if view.shapes:
            act(view.charts if view.currentWidget() is view.charts else view.table)
