"""Choose, add, rename and remove scenarios, and say which shocks deliver the one in front."""

from collections.abc import Sequence

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit, QMenu, QPushButton, QWidget

from wold.core.dynamics.scenarios.outlook import BASELINE
from wold.core.dynamics.scenarios.settings import Scenario
from wold.core.errors import listing
from wold.core.settings import fields, replace
from wold.gui.widgets import button, label, menu_text, row, set_items, tooltip

Scenarios = dict[str, Scenario]


class ScenarioBar(QWidget):
    chosen = Signal()
    edited = Signal(object, str)  # all the scenarios, and the name of the step to undo
    refused = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.current = ""
        self._scenarios: Scenarios = {}
        self.names, self.name = QComboBox(), QLineEdit()
        self.names.setAccessibleName("Scenario")
        self.names.setMinimumWidth(180)
        self.names.textActivated.connect(self._choose)
        self.name.setAccessibleName("Name of the scenario")
        self.name.setFixedWidth(180)
        self.name.hide()
        self.name.editingFinished.connect(self._finish_renaming)
        self.new = button(
            "New", lambda: self._add("scenario", Scenario()), "Start a scenario from the baseline."
        )
        self.duplicate = button("Duplicate", lambda: self._add(self.current, self._scenarios[self.current]))
        self.rename, self.remove = button("Rename", self._start_renaming), button("Remove", self._remove)
        described = fields(Scenario)
        self.shocks, self.shock_menu = QPushButton(), QMenu(self)
        self.shocks.setMenu(self.shock_menu)
        self.shocks.setToolTip(tooltip(described["shocks"].meta.description or ""))
        self.shock_menu.triggered.connect(lambda action: self._toggle(action.data()))
        self.evidence = QCheckBox(described["evidence"].meta.title or "")
        self.evidence.setToolTip(tooltip(described["evidence"].meta.description or ""))
        self.evidence.clicked.connect(lambda on: self._change("Change the scenario", evidence=on))
        self._for_scenarios = (self.duplicate, self.rename, self.remove, self.shocks, self.evidence)
        self.setLayout(row(label("Scenario"), self.names, self.name, self.new, *self._for_scenarios, None))

    def show_scenarios(self, scenarios: Scenarios, shocks: Sequence[str]) -> None:
        self._scenarios = scenarios
        if self.current != BASELINE and self.current not in scenarios:
            self.current = next(iter(scenarios), BASELINE)
        set_items(self.names, [BASELINE, *scenarios])
        with QSignalBlocker(self.names):
            self.names.setCurrentText(self.current)
        for widget in self._for_scenarios:
            widget.setVisible(self.current in scenarios)
        scenario = scenarios.get(self.current, Scenario())
        self.shocks.setText(menu_text(f"Delivered by {listing(scenario.shocks, most=2) or 'all shocks'}"))
        self.evidence.setChecked(scenario.evidence and not scenario.shocks)
        self.evidence.setEnabled(not scenario.shocks)
        offered = [None, *dict.fromkeys([*shocks, *scenario.shocks])]
        if offered != [action.data() for action in self.shock_menu.actions()]:
            for action in self.shock_menu.actions():
                self.shock_menu.removeAction(action)
                action.deleteLater()
            for shock in offered:
                action = self.shock_menu.addAction(menu_text(shock or "All shocks"))
                action.setCheckable(True)
                action.setData(shock)
        for action in self.shock_menu.actions():
            action.setChecked(action.data() in (scenario.shocks or (None,)))

    def _choose(self, name: str) -> None:
        self.current = name
        self.chosen.emit()

    def _add(self, stem: str, scenario: Scenario) -> None:
        names = (stem, *(f"{stem} {number}" for number in range(2, len(self._scenarios) + 2)))
        self.current = next(name for name in names if name not in self._scenarios)
        self.edited.emit({**self._scenarios, self.current: scenario}, f"Add {self.current}")

    def _remove(self) -> None:
        kept = {name: scenario for name, scenario in self._scenarios.items() if name != self.current}
        self.edited.emit(kept, f"Remove {self.current}")

    def _start_renaming(self) -> None:
        self.names.hide()
        self.name.show()
        self.name.setText(self.current)
        self.name.selectAll()
        self.name.setFocus()

    def _finish_renaming(self) -> None:
        old, new = self.current, self.name.text().strip()
        with QSignalBlocker(self.name):
            self.name.hide()
        self.names.show()
        if new == old or not new or old not in self._scenarios:
            return
        if new in self._scenarios or new.lower() == BASELINE:
            self.refused.emit(f"The name '{new}' is taken.")
            return
        self.current = new
        self.edited.emit(
            {new if name == old else name: s for name, s in self._scenarios.items()}, f"Rename {old}"
        )

    def _toggle(self, shock: str | None) -> None:
        named = self._scenarios[self.current].shocks
        changed = (
            ()
            if shock is None
            else tuple(s for s in named if s != shock)
            if shock in named
            else (*named, shock)
        )
        self._change("Change the scenario's shocks", shocks=changed)

    def _change(self, step: str, **changes: object) -> None:
        self.edited.emit(
            {**self._scenarios, self.current: replace(self._scenarios[self.current], **changes)}, step
        )
