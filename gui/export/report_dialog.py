"""Choose what goes into a report, and write it."""

from PySide6.QtCore import QLocale, Qt
from PySide6.QtWidgets import QCheckBox, QComboBox, QDialog, QTreeWidget, QTreeWidgetItem, QWidget

from wold.core.errors import InputError
from wold.core.numerics.parallel import Workers
from wold.core.study.comparison import can_compare
from wold.core.study.export.formats import REPORTS
from wold.core.study.export.report import usual_contents
from wold.core.study.export.sources import Source
from wold.core.study.plan import Progress
from wold.core.study.project import Opened
from wold.core.study.result import Result
from wold.core.study.running import Task
from wold.gui.export.reports import write_reports
from wold.gui.export.waiting import ask_where, in_background, window_of
from wold.gui.jobs import Report
from wold.gui.runs import Runs
from wold.gui.widgets import Message, button, column, label, row

_NAME = Qt.ItemDataRole.UserRole
_ON, _OFF = Qt.CheckState.Checked, Qt.CheckState.Unchecked
_ADVICE = (
    "Each model gets a description of its method, and the results ticked here. Models without a current result "
    "are estimated first. To add a result with other options, use Keep in study on the Results tab."
)


class ReportDialog(QDialog):
    def __init__(self, runs: Runs, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Write a report")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.runs, document = runs, runs.document
        document.reread_model_files()
        self.tree, self.message = QTreeWidget(), Message()
        self.tree.setHeaderHidden(True)
        self.tree.setAccessibleName("Contents")
        self.models = {name: self._add_model(name) for name in document.study.models}
        self.comparison = QCheckBox("Add the models' posterior probabilities")
        self.comparison.setHidden(not can_compare(document.study))
        self.kind, self.paper = QComboBox(), QComboBox()
        for suffix, words in REPORTS.items():
            self.kind.addItem(words, suffix)
        self.paper.addItems(["A4", "Letter"])
        self.paper.setCurrentIndex(
            QLocale.system().territory() in (QLocale.Country.UnitedStates, QLocale.Country.Canada)
        )
        self.save = button("Save…", self._save)
        self.save.setDefault(True)
        buttons = row(
            label("Format"),
            self.kind,
            label("Paper"),
            self.paper,
            None,
            self.save,
            button("Close", self.reject),
        )
        advice = label(_ADVICE, "muted", wrap=True)
        self.setLayout(column(advice, (self.tree, 1), self.comparison, self.message, buttons, margin=10))
        self.resize(560, 600)

    def _add_model(self, name: str) -> QTreeWidgetItem:
        task = self.runs.document.task(name)
        item = QTreeWidgetItem(self.tree, [name if task else f"{name} (has a mistake, so it is left out)"])
        item.setCheckState(0, _ON if task else _OFF)
        item.setDisabled(task is None)
        if task:
            usual, titles = (
                usual_contents(task.plan, task.model.tables),
                {o.name: o.title for o in task.plan.outputs},
            )
            for result in dict.fromkeys([*usual, *titles]):
                child = QTreeWidgetItem(item, [titles.get(result, result)])
                child.setData(0, _NAME, result)
                child.setCheckState(0, _ON if result in usual else _OFF)
            item.setExpanded(len(self.runs.document.study.models) == 1)
        return item

    def _contents(self) -> dict[str, list[str]]:
        chosen = {}
        for name, item in self.models.items():
            if item.checkState(0) == _ON:
                children = filter(None, map(item.child, range(item.childCount())))
                chosen[name] = [child.data(0, _NAME) for child in children if child.checkState(0) == _ON]
        return chosen

    def _save(self) -> None:
        try:
            self._start()
        except InputError as error:
            self.message.say(str(error))

    def _start(self) -> None:
        document, contents, first = self.runs.document, self._contents(), self.kind.currentData()
        if document.has_draft or document.loading:
            raise InputError("The study has an edit that is not yet sound. Put it right or undo it first.")
        if not contents:
            raise InputError("Tick at least one model.")
        path = ask_where(
            self, "Write a report", document.study.title or "report", {first: REPORTS[first]} | REPORTS
        )
        if path is None:
            return
        document.reread_model_files()
        tasks = {name: task for name in contents if (task := document.task(name))}
        opened, dataset, finished = (
            Opened(document.study, document.folder),
            document.dataset,
            self.runs.finished(),
        )
        paper, comparison = self.paper.currentText().lower(), self.comparison.isChecked()

        def write(workers: Workers, report: Report) -> None:
            def estimate(name: str, task: Task, workers: Workers) -> Result:
                def show(progress: Progress) -> None:
                    workers.check()
                    report(f"{name}: {progress.text}")

                result = task.run(workers, show)
                report(f"Writing {path.name}…")
                return result

            write_reports(
                Source(opened, dataset, tasks, workers, estimate, finished),
                [path],
                contents,
                paper,
                comparison,
            )

        def done(_: None) -> None:
            window_of(self).status.say(f"Saved {path.name}")
            self.accept()

        self.message.say("")
        in_background(self, f"Writing {path.name}…", write, done, lambda error: self.message.say(str(error)))
