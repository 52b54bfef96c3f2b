"""Update data: point the study at newer files, see what they change, and apply it as one step."""

from functools import cache, partial

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QGridLayout, QPushButton, QWidget

from wold.core.data.changes import KINDS, Change, change_rows, summary
from wold.core.data.source import Source
from wold.core.data.study_data import with_sources
from wold.core.data.updating import Update, file_name, reviewed
from wold.core.errors import listing
from wold.core.settings import replace
from wold.core.study.study import Study
from wold.gui.data.charts import revision_chart
from wold.gui.data.choosing import choose_file
from wold.gui.data.grid import Content, Grid
from wold.gui.data.import_dialog import ImportDialog
from wold.gui.document import Document
from wold.gui.jobs import Background
from wold.gui.plots.chart_view import ChartView
from wold.gui.widgets import Message, button, column, label, panel, row, scaled


class UpdateDialog(QDialog):
    """It starts by reading the same files again, in case newer ones were saved over them."""

    def __init__(self, parent: QWidget, document: Document) -> None:
        super().__init__(parent)
        self._document, self._study = document, document.study
        self._update = Update(document.study, document.dataset, [], [], None)
        self.loader = Background(self)
        self.summary, self.notes, self.problem = label("", "heading"), Message("caution"), Message()
        self.series, self.observations, self.chart = Grid(10), Grid(11), ChartView()
        self.series.setSelectionBehavior(Grid.SelectionBehavior.SelectRows)
        self.series.selectionModel().currentRowChanged.connect(lambda index: self._show_change(index.row()))
        self._details = panel(row((self.series, 6), (column((self.chart, 1), (self.observations, 1)), 5)))
        self.choosers: list[QPushButton] = []
        self._newer = [label(role="muted") for _ in self._study.sources]
        files = QGridLayout()
        for at, source in enumerate(self._study.sources):
            self.choosers.append(button("Choose a newer file…", partial(self._choose, at)))
            settings = button(
                "Import settings…", partial(self._adjust, at), "If the newer file is laid out differently"
            )
            for position, widget in enumerate(
                [label(source.label), self._newer[at], self.choosers[at], settings]
            ):
                files.addWidget(widget, at, position)
        files.setColumnStretch(1, 1)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel, self)
        self.confirm = buttons.addButton("Apply", QDialogButtonBox.ButtonRole.AcceptRole)
        buttons.accepted.connect(self._apply)
        buttons.rejected.connect(self.reject)
        self.finished.connect(self.loader.stop)
        self.setLayout(
            column(files, self.summary, self.notes, self.problem, (self._details, 1), buttons, margin=12)
        )
        for other in self.findChildren(QPushButton):
            other.setAutoDefault(False)
        self.confirm.setDefault(True)
        self.setWindowTitle("Update data")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(scaled(1080), scaled(640))
        self._compare()

    def _choose(self, at: int) -> None:
        sources, folder = self._study.sources, self._document.folder
        if path := choose_file(self, self._document.near(sources[at].file or "pasted").parent):
            file, old = file_name(path, folder), sources[at].file
            alike = [
                position == at or (old and source.file == old) for position, source in enumerate(sources)
            ]
            newer = [
                replace(s, file=file, text="") if same else s for s, same in zip(sources, alike, strict=True)
            ]
            self._study = with_sources(self._study, newer)
            self._compare()

    def _adjust(self, at: int) -> None:
        def adjusted(source: Source) -> None:
            sources = self._study.sources
            self._study = with_sources(self._study, [*sources[:at], source, *sources[at + 1 :]])
            self._compare()

        dialog = ImportDialog(self, self._study.sources[at], self._document.folder)
        dialog.imported.connect(adjusted)
        dialog.open()

    def _compare(self) -> None:
        self.confirm.setEnabled(False)
        self.summary.setText("Reading…")
        document = self._document
        for text, old, new in zip(self._newer, document.study.sources, self._study.sources, strict=True):
            text.setText(
                f"→ {new.label}" if new.file != old.file else "as it is now on disk" if old.file else ""
            )
        work = partial(reviewed, document.study, self._study.sources, document.folder, document.dataset)
        self.loader.start(lambda *_: work(), self._show, lambda error: self.problem.say(str(error)))

    def _show(self, update: Update[Study]) -> None:
        self._update, changes = update, update.changes
        self.summary.setText(
            "The update cannot be made." if update.problem and not changes else summary(changes)
        )
        self.problem.say(str(update.problem) if update.problem else "")
        fixed = [
            name
            for name, model in update.study.models.items()
            if "".join((getattr(model, "sample", None) or ())[1:])
        ]
        held = [f"The sample of {listing(fixed)} has a fixed end, which stays as it is."] if fixed else []
        self.notes.say(" ".join(update.notes + held) if changes else "")
        self.series.show_content(_by_series(changes))
        self.series.setColumnWidth(3, 2 * self.series.columnWidth(0))
        self._details.setEnabled(bool(changes))
        self.series.selectRow(0)
        self._show_change(0)
        now, then = ([r and r.digest for _, r in one.dataset.readings] for one in (update, self._document))
        differs = now != then or update.study != self._document.study
        self.confirm.setEnabled(update.problem is None and differs)

    def _show_change(self, at: int) -> None:
        chosen = self._update.changes[at : at + 1]
        rows = list(change_rows(chosen))[::-1]

        def cell(line: int, position: int) -> str | float:
            _, _, kind, before, after = rows[line]
            return (kind, before, after, after - before)[position]

        columns = ["change", "before", "after", "revision"]
        self.observations.show_content(Content(len(rows), columns, cell, lambda line: rows[line][1], "date"))
        self.chart.setVisible(bool(chosen))
        if chosen:
            self.chart.show_chart(revision_chart(chosen[0]))

    def _apply(self) -> None:
        self.confirm.setEnabled(False)
        self._document.edit_data(
            self._update.study,
            "Update data",
            lambda e: self.problem.say(str(e)),
            self.accept,
            self._update.dataset.readings,
        )


def _by_series(changes: list[Change]) -> Content:
    @cache
    def line(at: int) -> list[str | float]:
        change = changes[at]
        revised = change.rows("revised")
        revisions = (change.after - change.before)[revised]
        if not revised.size:
            return [*(change.rows(kind).size for kind in KINDS), "", ""]
        largest = np.abs(revisions).argmax()
        return [
            *(change.rows(kind).size for kind in KINDS),
            revisions[largest],
            str(change.start + revised[largest]),
        ]

    columns = [*KINDS, "largest revision", "in"]
    return Content(
        len(changes), columns, lambda at, position: line(at)[position], lambda at: changes[at].name
    )
