"""One open study: its models beside the tabs that edit and show them."""

from pathlib import Path

from PySide6.QtGui import QContextMenuEvent
from PySide6.QtWidgets import QCheckBox, QTableView, QTabWidget, QToolButton, QWidget

from wold.core.errors import InputError
from wold.core.study.project import is_project
from wold.gui.autosave import Autosave
from wold.gui.builder.tab import ModelTab
from wold.gui.data.overwritten import OverwrittenNotice
from wold.gui.data.tab import DataTab
from wold.gui.document import Document
from wold.gui.export.actions import offer
from wold.gui.jobs import Background
from wold.gui.menus import Menus
from wold.gui.outputs import Feed
from wold.gui.restrictions.tab import RestrictionsTab
from wold.gui.results.comparison import ComparisonView
from wold.gui.results.tab import ResultsTab
from wold.gui.runs import Runs
from wold.gui.scenarios.tab import ScenariosTab
from wold.gui.sidebar import Sidebar
from wold.gui.tab import Tab
from wold.gui.widgets import Message, column, panel, row, splitter

TABS: tuple[type[Tab], ...] = (DataTab, ModelTab, RestrictionsTab, ScenariosTab, ResultsTab)
_TAB_OF_KEY: dict[object, type[Tab]] = {
    "forecast": ScenariosTab,
    "restrictions": RestrictionsTab,
    "scheme": RestrictionsTab,
}


class Workspace(QWidget):
    def __init__(self, document: Document, menus: Menus, home: Path) -> None:
        super().__init__()
        document.setParent(self)
        start, stop, live = menus.start, menus.stop, menus.live
        self.document, self.runs = document, Runs(document, live.isChecked())
        self.autosave = Autosave(self.runs, home)
        self.sidebar, self.tabs = Sidebar(self.runs), QTabWidget()
        self.model_list = self.sidebar.model_list
        self.tabs.tabBar().setProperty("role", "main")
        self.problem, self.warnings, self.notes = Message(), Message("caution"), Message("muted")
        self._built: dict[str, Tab] = {}
        self._error: InputError | None = None
        for kind in TABS:
            self.tabs.addTab(panel(row()), kind.title)
        self.run_button, self.stop_button, self.live_box = QToolButton(), QToolButton(), QCheckBox("Live")
        self.run_button.setDefaultAction(start)
        self.stop_button.setDefaultAction(stop)
        self.live_box.setToolTip(live.toolTip())
        self.live_box.setChecked(live.isChecked())
        self.live_box.toggled.connect(live.setChecked)
        live.toggled.connect(self.runs.set_live)
        live.toggled.connect(self.live_box.setChecked)
        controls = row(self.run_button, self.stop_button, self.live_box)
        controls.setContentsMargins(0, 2, 8, 3)
        self.tabs.setCornerWidget(panel(controls))
        self.overwritten = OverwrittenNotice(document)
        messages = column(self.overwritten, self.problem, self.warnings, self.notes)
        messages.setContentsMargins(8, 0, 8, 4)
        messages.setSpacing(2)
        right = column((self.tabs, 1), messages)
        right.setSpacing(0)
        panes = splitter("workspace", (self.sidebar, 180), (panel(right), 1180), grow=1)
        panes.setHandleWidth(1)
        self.setLayout(row(panes))
        self.tabs.currentChanged.connect(self._refresh)
        document.changed.connect(self._refresh)
        self.runs.changed.connect(self._show_messages)

    @property
    def busy(self) -> bool:
        return self.runs.busy or any(background.busy for background in self.findChildren(Background))

    @property
    def has_unsaved_results(self) -> bool:
        path, runs = self.document.file.path, self.runs
        return (
            path is not None
            and is_project(path)
            and not runs.worth_saving().keys() <= runs.kept.in_file().keys()
        )

    def show_tab(self, title: str) -> Tab:
        self.tabs.setCurrentIndex([kind.title for kind in TABS].index(title))
        self._refresh()
        return self._tab()

    def run_current(self) -> None:
        if not self.document.has_draft:
            self._run([self.document.current])

    def run_all(self) -> None:
        self._run(list(self.document.study.models))

    def _run(self, names: list[str]) -> None:
        self.document.reread_model_files()
        self.runs.run(names)

    def shut(self) -> None:
        self.autosave.close()
        self.runs.stop()
        for background in self.findChildren(Background):
            background.stop()

    def stop(self) -> None:
        for feed in self.findChildren(Feed):
            feed.stop()
        for comparison in self.findChildren(ComparisonView):
            comparison.stop()
        self.runs.stop()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        """Any grid without a menu of its own can be copied and exported."""
        widget = self.childAt(event.pos())
        while widget is not None and not isinstance(widget, QTableView):
            widget = widget.parentWidget()
        if widget is not None:
            offer(widget, event.globalPos())

    def _tab(self) -> Tab:
        """The tab in front; each is built when it is first shown."""
        kind, page = TABS[self.tabs.currentIndex()], self.tabs.currentWidget().layout()
        if kind.title not in self._built and page is not None:
            self._built[kind.title] = kind(self.runs)
            page.addWidget(self._built[kind.title])
        return self._built[kind.title]

    def _refresh(self) -> None:
        applying = [kind.applies_to(self.document.model) for kind in TABS]
        self.tabs.setEnabled(any(applying))
        if any(applying) and not applying[self.tabs.currentIndex()]:
            self.tabs.setCurrentIndex(applying.index(True))
        for at, applies in enumerate(applying):
            self.tabs.setTabVisible(at, applies)
        if any(applying):
            self._tab().refresh()
            self._show_messages(afresh=True)

    def _worded(self, error: InputError) -> str:
        """By the tab that shows it beside its field, if there is one, and not by its key in a study file."""
        tab = _TAB_OF_KEY.get(error.place[0]) if error.place else None
        elsewhere = tab is not None and tab is not TABS[self.tabs.currentIndex()]
        return f"In {tab.title}: {error.message}" if tab and elsewhere else str(error)

    def _show_messages(self, afresh: bool = False) -> None:
        document, runs = self.document, self.runs
        run = runs.get(document.current) if runs.is_current(document.current) else None
        error = next(iter(document.dataset.problems), None) or document.error or (run.error if run else None)
        if (afresh or error is not self._error) and TABS[self.tabs.currentIndex()].applies_to(document.model):
            self._error = error
            beside_field = self._tab().show_error(error)
            held = (
                "The study keeps its last sound version until this is put right or undone."
                if document.has_draft
                else ""
            )
            self.problem.say(
                " ".join(filter(None, [self._worded(error) if error and not beside_field else "", held]))
            )
        task = document.task(document.current)
        warnings = (
            run.result.summary.get("warnings", ()) if run and run.result and run.state == "done" else ()
        )
        about_model = TABS[self.tabs.currentIndex()] is not DataTab
        self.warnings.say(" ".join(warnings) if about_model else "")
        self.notes.say(" ".join(task.plan.notes) if task and about_model else "")
