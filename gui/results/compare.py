"""Choose the other models to draw over the current one."""

from collections.abc import Mapping, Sequence
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QWidget

from wold.core.settings import fields
from wold.core.study.plan import Output
from wold.gui.runs import Runs
from wold.gui.widgets import Flow, clear, label, menu_text, panel, row, set_items


class Compare(QWidget):
    """Shocks are matched by name. A model that has none of those shown says which of its own stands in."""

    changed = Signal()

    def __init__(self, runs: Runs) -> None:
        super().__init__()
        self.document = runs.document
        self.boxes: dict[str, QCheckBox] = {}
        self.stand_ins: dict[str, QComboBox] = {}
        self._flow = Flow()
        self.setLayout(self._flow)

    def options_of_others(self, output: Output, options: Mapping[str, Any]) -> dict[str, Mapping[str, Any]]:
        document = self.document
        self._list([name for name in document.study.models if name != document.current])
        own = [options["shock"]] if "shock" in options else document.choices.get("shock", ())
        shown = self._as_shown(document.current, own)
        if "shock" in options:
            options = {**options, "shock": shown[0]}
        others = {}
        for name, box in self.boxes.items():
            task = document.task(name) if box.isChecked() else None
            shocks = task.plan.choices.get("shock", ()) if task and "shock" in fields(output.options) else ()
            shocks = self._as_shown(name, shocks)
            unmatched = bool(shocks) and set(shown).isdisjoint(shocks)
            self.stand_ins[name].setVisible(unmatched)
            set_items(self.stand_ins[name], shocks)
            if task:
                others[name] = (
                    {**options, "shock": self.stand_ins[name].currentText()} if unmatched else options
                )
        return others

    def _as_shown(self, model: str, shocks: Sequence[str]) -> list[str]:
        renamed = getattr(self.document.study.models.get(model), "shown_as", {})
        return [renamed.get(shock, shock) for shock in shocks]

    def _list(self, names: list[str]) -> None:
        if names == list(self.boxes):
            return
        ticked = {name for name, box in self.boxes.items() if box.isChecked()}
        clear(self._flow)
        self.boxes = {name: QCheckBox(menu_text(name)) for name in names}
        self.stand_ins = {name: QComboBox() for name in names}
        if names:
            self._flow.addWidget(label("Overlay"))
        for name in names:
            self.boxes[name].setChecked(name in ticked)
            self.boxes[name].clicked.connect(self.changed)
            self.stand_ins[name].setToolTip("The shock of this model to compare")
            self.stand_ins[name].setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
            self.stand_ins[name].activated.connect(self.changed)
            self._flow.addWidget(panel(row(self.boxes[name], self.stand_ins[name])))
