"""The study's data files: adding, correcting, removing and updating them."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QMenu, QPushButton, QSizePolicy, QWidget

from wold.core.data.source import Source
from wold.core.data.study_data import load_what_works, overwritten, with_sources
from wold.core.data.updating import file_name
from wold.core.errors import InputError
from wold.core.study.study import Study
from wold.gui.data.choosing import choose_file, pasted
from wold.gui.data.import_dialog import ImportDialog
from wold.gui.data.update_dialog import UpdateDialog
from wold.gui.document import Document
from wold.gui.widgets import button, clear, column, menu_text, panel, row, scrolling, tooltip

_MOST_SHOWN = 4  # files, before their list scrolls


class Files(QWidget):
    def __init__(
        self, document: Document, failed: Callable[[InputError], object], added: Callable[[Source], object]
    ) -> None:
        super().__init__()
        self._document, self._failed, self._added = document, failed, added
        self._shown: tuple[Source, ...] = ()
        self._list = column()
        self.buttons: list[QPushButton] = []
        self.add = button("Add file…", self.add_file, "Join another file to the study, on dates")
        self.paste = button(
            "Paste", self.add_pasted, "Add cells copied from a spreadsheet; they are saved in the study"
        )
        self.newer = button(
            "Update data…", self.update_data, "Point the study at newer files, and see what changes"
        )
        self._list.setSpacing(0)
        self._area = scrolling(panel(self._list))
        self._area.hide()
        self.setLayout(column(row(self.add, self.paste, self.newer), self._area))

    def refresh(self) -> None:
        sources = self._document.study.sources
        self.newer.setEnabled(bool(sources))
        if sources == self._shown:
            return
        self._shown, self.buttons = sources, []
        clear(self._list)
        for at, source in enumerate(sources):
            parts = filter(None, [source.label, source.sheet, source.convert or source.frequency])
            entry = QPushButton(menu_text(" · ".join(map(str, parts))), flat=True)
            entry.setToolTip(tooltip(source.file))
            entry.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            entry.setStyleSheet("text-align: left; padding: 2px 4px")
            menu = QMenu(entry)
            menu.addAction("Import settings…", partial(self._import, source, at))
            menu.addAction("Remove from the study", partial(self._remove, at))
            entry.setMenu(menu)
            self.buttons.append(entry)
            self._list.addWidget(entry)
        self._area.setFixedHeight(sum(entry.sizeHint().height() for entry in self.buttons[:_MOST_SHOWN]))
        self._area.setVisible(bool(sources))

    def add_file(self) -> None:
        if path := choose_file(self, self._document.near()):
            self._import(
                Source(file=file_name(path, self._document.folder)), len(self._document.study.sources)
            )

    def add_pasted(self) -> None:
        try:
            self._import(pasted(), len(self._document.study.sources))
        except InputError as error:
            self._failed(error)

    def update_data(self) -> None:
        if self._document.study.sources:
            UpdateDialog(self.window(), self._document).open()

    def _import(self, source: Source, at: int) -> None:
        study, folder, dataset = self._document.study, self._document.folder, self._document.dataset
        held = dataset.readings

        def placed(chosen: Source) -> Study:
            return with_sources(study, [*study.sources[:at], chosen, *study.sources[at + 1 :]])

        def check(chosen: Source) -> None:
            if overwritten([entry for entry in held if entry[0].file == chosen.file], folder):
                raise InputError(
                    "It has changed since the study read it. Take that in with Update data first."
                )
            if problem := load_what_works(placed(chosen), folder, held=held).new_problem(dataset):
                raise problem if problem.place[0] != "series" else InputError(str(problem))

        def take(chosen: Source) -> None:
            added = partial(self._added, chosen)
            self._document.edit_data(placed(chosen), f"Import {chosen.label}", self._failed, added)

        dialog = ImportDialog(self.window(), source, folder, check)
        dialog.imported.connect(take)
        dialog.open()

    def _remove(self, at: int) -> None:
        study = self._document.study
        remaining = with_sources(study, study.sources[:at] + study.sources[at + 1 :])
        self._document.edit_data(remaining, f"Remove {study.sources[at].label}", self._failed)
