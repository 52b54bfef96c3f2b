"""The menus and their shortcuts."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMenu, QMessageBox

from wold.core import __version__
from wold.gui.cluster import ask_for_cluster
from wold.gui.help.context import page_in_front
from wold.gui.widgets import menu_text
lazy from wold.gui.document import Document
lazy from wold.gui.export.actions import export_draws
lazy from wold.gui.export.report_dialog import ReportDialog
lazy from wold.gui.help.manual import show_manual
lazy from wold.gui.window import Window

_Key = QKeySequence.StandardKey
_ABOUT = f"Wold {__version__}\nA workbench for macroeconometrics, under the MIT licence."
_TABS = ("Data", "Model", "Restrictions", "Scenarios", "Results")


class Menus(QObject):
    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._window = window
        self._need_a_study: list[QAction] = []
        bar = window.menuBar()
        self._file(bar.addMenu("&File"))
        edit = bar.addMenu("&Edit")
        self.undo = self._add(edit, "&Undo", _Key.Undo, lambda: window.settled().document.undo())
        self.redo = self._add(edit, "&Redo", _Key.Redo, lambda: window.settled().document.redo())
        self._run(bar.addMenu("&Run"))
        self._view(bar.addMenu("&View"))
        help_ = bar.addMenu("&Help")
        self._add(help_, "&Manual", "F1", lambda: self._show_manual(page_in_front(window)))
        self._add(help_, "&Licences", "", lambda: self._show_manual("licences"))
        self._add(help_, "&About Wold", "", lambda: QMessageBox.about(window, "About Wold", _ABOUT))

    def refresh(self, document: Document | None) -> None:
        for action in self._need_a_study:
            action.setEnabled(document is not None)
        self.undo.setEnabled(document is not None and (document.has_draft or document.history.canUndo()))
        self.redo.setEnabled(document is not None and document.history.canRedo())
        if document is not None:
            self.undo.setText(f"&Undo {'' if document.has_draft else menu_text(document.history.undoText())}")
            self.redo.setText(f"&Redo {menu_text(document.history.redoText())}")

    def _file(self, menu: QMenu) -> None:
        window, add = self._window, partial(self._add, menu, for_study=True)
        self._add(menu, "Open &data…", "Ctrl+D", window.ask_for_data)
        self._add(menu, "&Open study…", _Key.Open, window.ask_for_study)
        self.recent = menu.addMenu("Open &recent")
        self.recent.aboutToShow.connect(self._list_recent)
        self._add(menu, "&Paste data…", "Ctrl+Shift+V", lambda: window.opener.paste(window.workspace))
        menu.addSeparator()
        add("Add a data &file…", "", lambda: window.opener.files(window.settled()).add_file())
        add("&Update data…", "Ctrl+U", lambda: window.opener.files(window.settled()).update_data())
        menu.addSeparator()
        add("&Save", _Key.Save, window.save)
        add("Save &as…", "Ctrl+Shift+S", lambda: window.save(ask=True))
        menu.addSeparator()
        self.report = add("&Write a report…", "Ctrl+Shift+R", self._write_report)
        self.draws = add("&Export draws…", "", self._export_draws)
        menu.addSeparator()
        add("&Close study", _Key.Close, window.close_study)
        menu.addSeparator()
        self._add(menu, "&Quit", "Ctrl+Q", window.close)

    def _write_report(self) -> None:
        ReportDialog(self._window.settled().runs, self._window).open()

    def _export_draws(self) -> None:
        export_draws(self._window.settled().runs, self._window)

    def _run(self, menu: QMenu) -> None:
        window, add = self._window, partial(self._add, menu, for_study=True)
        self.start = add("▶ Run", "F5", lambda: window.settled().run_current())
        add("Run &all models", "Shift+F5", lambda: window.settled().run_all())
        self.stop = add("■ Stop", "Esc", lambda: window.settled().stop())
        self.live = QAction("&Live", self, checkable=True, checked=window.preferences.live)
        self.live.setToolTip("Estimate again after every edit")
        self.live.toggled.connect(window.preferences.set_live)
        menu.addAction(self.live)
        self.cluster = self._add(menu, "&Cluster…", "", lambda: ask_for_cluster(window, window.preferences))

    def _view(self, menu: QMenu) -> None:
        window, themes = self._window, QActionGroup(self)
        for choice, text in (("system", "&System colours"), ("light", "&Light"), ("dark", "&Dark")):
            action = themes.addAction(self._add(menu, text, "", partial(window.set_theme, choice)))
            action.setCheckable(True)
            action.setChecked(choice == window.preferences.theme)
        menu.addSeparator()
        add = partial(self._add, menu, for_study=True)
        for at, title in enumerate(_TABS):
            add(title, f"Ctrl+{at + 1}", partial(self._go_to_tab, at))
        menu.addSeparator()
        add("&Next model", "Ctrl+PgDown", lambda: window.settled().model_list.step(1))
        add("&Previous model", "Ctrl+PgUp", lambda: window.settled().model_list.step(-1))

    def _show_manual(self, page: str) -> None:
        show_manual(self._window, page)

    def _go_to_tab(self, at: int) -> None:
        tabs = self._window.settled().tabs
        if tabs.isTabVisible(at):
            tabs.setCurrentIndex(at)
            tabs.setFocus()

    def _add(
        self,
        menu: QMenu,
        text: str,
        keys: str | _Key,
        act: Callable[[], object],
        for_study: bool = False,
    ) -> QAction:
        action = QAction(text, self)
        action.setShortcuts(
            QKeySequence.keyBindings(keys) if isinstance(keys, _Key) else [QKeySequence(keys)]
        )
        action.triggered.connect(lambda: act())
        menu.addAction(action)
        if for_study:
            self._need_a_study.append(action)
        return action

    def _list_recent(self) -> None:
        self.recent.clear()
        for path in self._window.preferences.recent:
            self.recent.addAction(menu_text(str(path)), partial(self._window.open, path))
        if self.recent.isEmpty():
            self.recent.addAction("No recent studies").setEnabled(False)
