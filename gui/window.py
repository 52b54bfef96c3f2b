"""The main window. It appears before any numerical library has loaded."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from PySide6.QtCore import QEvent, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QFileDialog, QMainWindow, QMessageBox, QStackedWidget

from wold.core import InputError
from wold.core.errors import listing
from wold.core.study.examples import example_path
from wold.gui.compiler import Compiler
from wold.gui.focus import finish_typing, move_focus
from wold.gui.gallery import Gallery
from wold.gui.garbage import exempt_libraries
from wold.gui.menus import Menus
from wold.gui.preferences import Preferences
from wold.gui.recovery import abandoned_work
from wold.gui.status import Banner, Status
from wold.gui.theme import apply_theme
from wold.gui.widgets import column, panel, scaled
lazy from wold.core.data.reading.cells.formats import SUFFIXES
lazy from wold.gui.document import Document
lazy from wold.gui.opening import Opener
lazy from wold.gui.saving import ask_where, proposed_name, save
lazy from wold.gui.workspace import Workspace

_FREE_AFTER_MS = 1000  # once its threads have stopped
_STUDIES = "Projects, studies and model files (*.wold *.toml *.mod)"


class Window(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.preferences = Preferences()
        self.workspace: Workspace | None = None
        self._waits = 0  # saves and questions under way, during which the study must stay
        self.compiler = Compiler(self)
        self.compiler.changed.connect(self._compiler_changed)
        self.gallery = Gallery(self.ask_for_data, self.ask_for_study)
        self.gallery.example_chosen.connect(lambda name: self.open(example_path(name), example=True))
        self.gallery.recovery_chosen.connect(lambda work: self.opener.recover(work))
        self.gallery.recent_chosen.connect(self.open)
        self.pages, self.message, self.status = QStackedWidget(), Banner(), Status()
        self.pages.addWidget(self.gallery)
        self.setCentralWidget(panel(column(self.message, (self.pages, 1))))
        self.statusBar().addWidget(self.status, 1)
        self.menus = Menus(self)
        self.setAcceptDrops(True)
        self.statusBar().setSizeGripEnabled(False)
        self.resize(QSize(scaled(1340), scaled(720)).boundedTo(self.screen().availableSize()))
        self.preferences.restore_geometry(self)
        self._apply_theme()
        QApplication.styleHints().colorSchemeChanged.connect(self._apply_theme)
        self._show_gallery()

    @cached_property
    def opener(self) -> Opener:
        exempt_libraries()
        return Opener(self, self.show_document, self.report)

    def ask_for_study(self) -> None:
        self._ask_to_open(_STUDIES)

    def ask_for_data(self) -> None:
        self._ask_to_open(f"Data ({' '.join(f'*.{suffix}' for suffix in SUFFIXES)});;All files (*)")

    def open(self, path: Path, *, example: bool = False) -> None:
        self.message.say("")
        self.status.say(f"Opening {path.name}…")
        self.opener.open(path, example=example)

    def report(self, problem: InputError | str) -> None:
        self.message.say(str(problem))
        self._refresh()

    def show_document(self, document: Document, tab: str) -> None:
        # Closing the study would delete a dialog or menu from under the code that is waiting for it.
        if self._waits or QApplication.activeModalWidget() or QApplication.activePopupWidget():
            QTimer.singleShot(50, self, lambda: self.show_document(document, tab))
            return
        earlier = self.workspace.document if self.workspace else None
        file = earlier and earlier.file
        if self.close_study():
            saved_to = earlier.file.path if earlier and earlier.file is not file else None
            if saved_to and saved_to == document.file.path:
                self.open(saved_to)  # it was read before the save that closing has just made
                return
            self._take_in(document, tab)
        self._refresh()

    def settled(self) -> Workspace:
        """The open workspace, once whatever is being typed has been taken in."""
        assert self.workspace is not None
        finish_typing()
        return self.workspace

    def save(self, ask: bool = False) -> bool:
        """Whether all the work is now saved."""

        workspace = self.settled()
        document = workspace.document
        try:
            with self._waiting():
                path = document.file.path
                if ask or path is None:
                    path = ask_where(self, path or self.preferences.folder / proposed_name(document.study))
                if path is None:
                    return False
                self.status.announce("")  # of an earlier save, as this one may fail
                self.status.say("Saving…")
                without = save(document, workspace.runs, path, overwrite=ask)
        except InputError as error:
            self.report(error)
            return False
        self.preferences.remember(path, as_recent=True)
        self.report("Saved, without the edits that are not yet sound." if document.modified else "")
        lacking = f", with no result for {listing(without)}, which had not run to the end" if without else ""
        self.status.announce(f"Saved {path.name}{lacking}")
        return not document.modified

    def close_study(self) -> bool:
        if self.workspace is None:
            return True
        document = self.settled().document
        if (edited := document.modified or document.loading) or self.workspace.has_unsaved_results:
            choice = QMessageBox.StandardButton
            buttons = choice.Save | choice.Discard | choice.Cancel
            question = (
                "Save the changes to this study?" if edited else "Save the new results in this project?"
            )
            with self._waiting():
                answer = QMessageBox.question(self, "Wold", question, buttons, choice.Save)
            if answer != choice.Discard and not (answer == choice.Save and self.save()):
                return False
        self.preferences.save_layout(self)
        workspace, self.workspace = self.workspace, None
        workspace.shut()
        self.pages.removeWidget(workspace)
        # Its results lie in old cycles, which the routine collections seldom reach.
        workspace.destroyed.connect(lambda: QTimer.singleShot(_FREE_AFTER_MS, gc.collect))
        workspace.deleteLater()
        self._show_gallery()
        return True

    def set_theme(self, choice: str) -> None:
        self.preferences.setValue("theme", choice)
        self._apply_theme()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.ActivationChange and self.isActiveWindow() and self.workspace:
            self.workspace.runs.notice_model_files()

    def focusNextPrevChild(self, forwards: bool) -> bool:
        return move_focus(self.centralWidget() or self, forwards) or super().focusNextPrevChild(forwards)

    def closeEvent(self, event: QCloseEvent) -> None:
        event.setAccepted(not self._waits and self.close_study())
        if event.isAccepted():
            self.preferences.save_layout(self)
            self.compiler.stop()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        self.open(Path(next(url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile())))

    @contextmanager
    def _waiting(self) -> Iterator[None]:
        self._waits += 1
        try:
            yield
        finally:
            self._waits -= 1

    def _take_in(self, document: Document, tab: str) -> None:
        self.status.announce("")
        self.workspace = workspace = Workspace(document, self.menus, self.preferences.home)
        workspace.runs.hold(self.compiler.waiting)
        workspace.runs.changed.connect(self._refresh)
        workspace.autosave.failed.connect(self.report)
        # Queued, since the undo history moves on only after the document has.
        document.changed.connect(self._refresh, Qt.ConnectionType.QueuedConnection)
        workspace.tabs.currentChanged.connect(lambda: self.preferences.restore_splitters(self))
        self.pages.setCurrentIndex(self.pages.addWidget(workspace))
        workspace.show_tab(tab)
        workspace.tabs.setFocus()
        self.preferences.restore_splitters(self)
        if document.file.path:
            self.preferences.remember(document.file.path, as_recent=True)

    def _apply_theme(self) -> None:
        apply_theme(self, self.preferences.theme)

    def _show_gallery(self) -> None:
        self.gallery.list_recent(self.preferences.recent)
        self.gallery.offer(abandoned_work(self.preferences.home))
        self.gallery.setFocus()
        self.report("")

    def _ask_to_open(self, kinds: str) -> None:
        chosen, _ = QFileDialog.getOpenFileName(self, "Open", str(self.preferences.folder), kinds)
        if chosen:
            self.preferences.remember(Path(chosen), as_recent=False)
            self.open(Path(chosen))

    def _compiler_changed(self) -> None:
        self.status.notice.say(
            "Compiling for this computer; this happens only once…" if self.compiler.compiling else ""
        )
        if self.workspace:
            self.workspace.runs.hold(self.compiler.waiting)

    def _refresh(self) -> None:
        document = self.workspace.document if self.workspace else None
        if self.workspace and document:
            runs = self.workspace.runs
            name = runs.active or document.current
            self.status.show_run(
                runs.get(name), name if name != document.current else "", runs.is_stale(name)
            )
        else:
            self.status.show_run(None)
        self.menus.refresh(document)
        self.setWindowTitle(f"{document.name}[*] – Wold" if document else "Wold[*]")
        self.setWindowModified(document is not None and document.modified)
