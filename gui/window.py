"""The main window: menus, status bar and files. It appears before any numerical library has loaded."""

from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, QSettings, Qt
from PySide6.QtGui import QAction, QActionGroup, QCloseEvent, QDragEnterEvent, QDropEvent, QKeySequence
from PySide6.QtWidgets import (
    QApplication,
    QFileDialog,
    QMainWindow,
    QMenu,
    QMessageBox,
    QProgressBar,
    QSizePolicy,
    QSplitter,
    QStackedWidget,
)

from wold.core import InputError, __version__
from wold.core.study.examples import example_path
from wold.gui.compiler import Compiler
from wold.gui.gallery import Gallery
from wold.gui.theme import apply_theme
from wold.gui.widgets import Message, column, label, menu_text, panel, row

if TYPE_CHECKING:
    from wold.gui.document import Document
    from wold.gui.opening import Opener
    from wold.gui.workspace import Workspace

_STUDIES = "Studies (*.toml);;Model files (*.mod)"
_DATA = "Data (*.csv *.tsv *.txt *.xlsx *.xlsm *.xls *.ods *.dta *.mat *.gdt);;All files (*)"
_RECENT = 8
_Key = QKeySequence.StandardKey


class Window(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.preferences = QSettings(QSettings.Format.IniFormat, QSettings.Scope.UserScope, "wold", "wold")
        self.workspace: Workspace | None = None
        self.compiler = Compiler(self)
        self.compiler.changed.connect(self._compiler_changed)
        self.gallery = Gallery(lambda: self._ask_to_open(_DATA), lambda: self._ask_to_open(_STUDIES))
        self.gallery.example_chosen.connect(lambda name: self.open(example_path(name), example=True))
        self.pages, self.message = QStackedWidget(), Message()
        self.message.setMargin(8)
        self.pages.addWidget(self.gallery)
        self.setCentralWidget(panel(column(self.message, (self.pages, 1))))
        self.progress, self.status, self.notice = (
            QProgressBar(maximum=1000, textVisible=False),
            label(),
            Message("caution"),
        )
        self.progress.setFixedSize(130, 10)
        self.notice.setWordWrap(False)
        self.status.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.statusBar().addWidget(panel(row(self.progress, (self.status, 1), self.notice, margin=3)), 1)
        self._build_menus()
        self.setAcceptDrops(True)
        self.resize(1340, 760)
        if isinstance(geometry := self.preferences.value("geometry"), QByteArray):
            self.restoreGeometry(geometry)
        self._set_theme(str(self.preferences.value("theme", "system")))
        self._refresh()

    @cached_property
    def opener(self) -> "Opener":
        from wold.gui.opening import Opener

        return Opener(self, self.show_document, self.report)

    def open(self, path: Path, *, example: bool = False) -> None:
        self.message.say("")
        self.status.setText(f"Opening {path.name}…")
        self.status.repaint()
        self.opener.open(path, example=example)

    def report(self, error: InputError) -> None:
        self.message.say(str(error))
        self._refresh()

    def show_document(self, document: "Document", tab: str) -> None:
        from wold.gui.workspace import Workspace

        if not self._close_workspace():
            self._refresh()
            return
        self.workspace = workspace = Workspace(document, self.start, self.stop, self.live)
        workspace.runs.hold(self.compiler.waiting)
        workspace.runs.changed.connect(self._refresh)
        # Queued, since the undo history moves on only after the document has.
        document.changed.connect(self._refresh, Qt.ConnectionType.QueuedConnection)
        workspace.tabs.currentChanged.connect(self._restore_splitters)
        self.pages.setCurrentIndex(self.pages.addWidget(workspace))
        workspace.show_tab(tab)
        self._restore_splitters()
        self._remember(document.path)
        self._refresh()

    def save(self, ask: bool = False) -> bool:
        document = self._settled().document
        path = document.path
        if ask or path is None:
            start = path or Path(str(self.preferences.value("folder", Path.home()))) / "study.toml"
            chosen, _ = QFileDialog.getSaveFileName(self, "Save the study", str(start), "Studies (*.toml)")
            if not chosen:
                return False
            path = Path(chosen)
            if path.suffix.lower() != ".toml":
                path = path.with_name(f"{path.name}.toml")
                if path.exists():
                    self.report(InputError(f"{path} exists. To replace it, choose it by its full name."))
                    return False
        try:
            document.save(path)
        except InputError as error:
            self.report(error)
            return False
        self.message.say("Saved, without the edits that are not yet sound." if document.modified else "")
        self._remember(path)
        return not document.modified

    def closeEvent(self, event: QCloseEvent) -> None:
        event.setAccepted(self._close_workspace())
        if event.isAccepted():
            self.preferences.setValue("geometry", self.saveGeometry())
            self.compiler.stop()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        self.open(Path(next(url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile())))

    def _build_menus(self) -> None:
        def add(menu: QMenu, text: str, keys: str | _Key, act: Callable[[], object]) -> QAction:
            action = menu.addAction(text)
            action.setShortcuts(
                QKeySequence.keyBindings(keys) if isinstance(keys, _Key) else [QKeySequence(keys)]
            )
            action.triggered.connect(lambda: act())
            return action

        file, edit, run, view, help_ = (
            self.menuBar().addMenu(name) for name in ("&File", "&Edit", "&Run", "&View", "&Help")
        )
        add(file, "Open &data…", "Ctrl+D", lambda: self._ask_to_open(_DATA))
        add(file, "&Open study…", _Key.Open, lambda: self._ask_to_open(_STUDIES))
        self.recent = file.addMenu("Open &recent")
        self.recent.aboutToShow.connect(self._list_recent)
        add(file, "&Paste data…", "Ctrl+Shift+V", lambda: self.opener.paste(self.workspace))
        file.addSeparator()
        self._need_a_study = [
            add(file, "Add a data &file…", "", lambda: self.opener.files(self._settled()).add_file()),
            add(file, "&Update data…", "Ctrl+U", lambda: self.opener.files(self._settled()).update_data()),
            file.addSeparator(),
            add(file, "&Save", _Key.Save, self.save),
            add(file, "Save &as…", "Ctrl+Shift+S", lambda: self.save(ask=True)),
            add(file, "&Close study", _Key.Close, self._close_workspace),
        ]
        file.addSeparator()
        add(file, "&Quit", "Ctrl+Q", self.close)
        self.undo = add(edit, "&Undo", _Key.Undo, lambda: self._settled().document.undo())
        self.redo = add(edit, "&Redo", _Key.Redo, lambda: self._settled().document.redo())
        start = add(run, "▶ Run", "F5", lambda: self._run(everything=False))
        stop = add(run, "■ Stop", "Esc", lambda: self._settled().stop())
        self._need_a_study += [
            start,
            stop,
            add(run, "Run &all models", "Shift+F5", lambda: self._run(everything=True)),
        ]
        for at in range(5):
            self._need_a_study.append(QAction(self, shortcut=QKeySequence(f"Ctrl+{at + 1}")))
            self._need_a_study[-1].triggered.connect(
                lambda _=False, at=at: self._settled().tabs.setCurrentIndex(at)
            )
            self.addAction(self._need_a_study[-1])
        self._themes = QActionGroup(self)
        for choice, text in (("system", "&System colours"), ("light", "&Light"), ("dark", "&Dark")):
            action = self._themes.addAction(add(view, text, "", partial(self._set_theme, choice)))
            action.setCheckable(True)
            action.setData(choice)
        about = f"Wold {__version__}\nA workbench for macroeconometrics, under the MIT licence."
        add(help_, "&About Wold", "", lambda: QMessageBox.about(self, "About Wold", about))

        self.start, self.stop, self.live = start, stop, run.addAction("&Live")
        self.live.setToolTip("Estimate again after every edit")
        self.live.setCheckable(True)
        self.live.setChecked(bool(self.preferences.value("live", True, bool)))
        self.live.toggled.connect(self._set_live)

    def _settled(self) -> "Workspace":
        """The open workspace, once whatever is being typed has been taken in."""
        assert self.workspace is not None
        if (focused := QApplication.focusWidget()) is not None:
            focused.clearFocus()
            if focused.isVisible():
                focused.setFocus()
        return self.workspace

    def _run(self, everything: bool) -> None:
        document = self._settled().document
        if everything or not document.has_draft:
            self._settled().runs.run(document.study.models if everything else [document.current])

    def _set_live(self, live: bool) -> None:
        self.preferences.setValue("live", live)
        if self.workspace:
            self.workspace.runs.set_live(live)

    def _set_theme(self, choice: str) -> None:
        self.preferences.setValue("theme", choice)
        for action in self._themes.actions():
            action.setChecked(action.data() == choice)
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        apply_theme(application, choice)

    def _compiler_changed(self) -> None:
        self.notice.say(
            "Compiling for this computer; this happens only once…" if self.compiler.compiling else ""
        )
        if self.workspace:
            self.workspace.runs.hold(self.compiler.waiting)

    def _refresh(self) -> None:
        workspace = self.workspace
        for action in self._need_a_study:
            action.setEnabled(workspace is not None)
        run = workspace.runs.shown if workspace else None
        self.progress.setVisible(run is not None)
        self.progress.setValue(int(1000 * run.done) if run else 0)
        self.status.setText(run.status if run else "")
        document = workspace.document if workspace else None
        self.undo.setEnabled(document is not None and (document.has_draft or document.history.canUndo()))
        self.redo.setEnabled(document is not None and document.history.canRedo())
        if document is not None:
            self.undo.setText(f"&Undo {'' if document.has_draft else menu_text(document.history.undoText())}")
            self.redo.setText(f"&Redo {menu_text(document.history.redoText())}")
        name = document and (
            document.path.name if document.path else document.study.title or "Untitled study"
        )
        self.setWindowTitle(f"{name}[*] – Wold" if name else "Wold[*]")
        self.setWindowModified(document is not None and document.modified)

    def _close_workspace(self) -> bool:
        if self.workspace is None:
            return True
        if self._settled().document.modified:
            choice = QMessageBox.StandardButton
            answer = QMessageBox.question(
                self,
                "Wold",
                "Save the changes to this study?",
                choice.Save | choice.Discard | choice.Cancel,
                choice.Save,
            )
            if answer != choice.Discard and not (answer == choice.Save and self.save()):
                return False
        workspace, self.workspace = self.workspace, None
        for splitter in workspace.findChildren(QSplitter):
            if splitter.objectName():
                self.preferences.setValue(f"splitters/{splitter.objectName()}", splitter.saveState())
        workspace.stop()
        self.pages.removeWidget(workspace)
        workspace.deleteLater()
        self.message.say("")
        self._refresh()
        return True

    def _restore_splitters(self) -> None:
        for splitter in self.findChildren(QSplitter):
            state = self.preferences.value(f"splitters/{splitter.objectName()}")
            if isinstance(state, QByteArray) and not splitter.property("restored"):
                splitter.restoreState(state)
            splitter.setProperty("restored", True)

    def _ask_to_open(self, kinds: str) -> None:
        chosen, _ = QFileDialog.getOpenFileName(
            self, "Open", str(self.preferences.value("folder", "")), kinds
        )
        if chosen:
            self.preferences.setValue("folder", str(Path(chosen).parent))
            self.open(Path(chosen))

    def _recent_paths(self) -> list[str]:
        return [str(path) for path in self.preferences.value("recent", [], list)]  # type: ignore[attr-defined]

    def _remember(self, path: Path | None) -> None:
        if path is not None:
            self.preferences.setValue(
                "recent", list(dict.fromkeys([str(path), *self._recent_paths()]))[:_RECENT]
            )
            self.preferences.setValue("folder", str(path.parent))

    def _list_recent(self) -> None:
        self.recent.clear()
        for path in self._recent_paths():
            self.recent.addAction(menu_text(path)).triggered.connect(
                lambda _=False, path=path: self.open(Path(path))
            )
        if self.recent.isEmpty():
            self.recent.addAction("No recent studies").setEnabled(False)
