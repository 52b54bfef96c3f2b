"""Choose the other models to draw over the current one."""

from collections.abc import Mapping, Sequence
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QWidget

from wold.core.settings import fields
from wold.core.study.plan import Output
from wold.gui.forms.editors import compact_combo
from wold.gui.runs import Runs
from wold.gui.widgets import Flow, clear, label, menu_text, panel, row, set_items

_MOST_OFFERED = 5  # as tick boxes; any more wait in a list


class Compare(QWidget):
    """Shocks are matched by name. A model that has none of those shown says which of its own stands in."""

    changed = Signal()

    def __init__(self, runs: Runs) -> None:
        super().__init__()
        self.document = runs.document
        self.boxes: dict[str, QCheckBox] = {}
        self.stand_ins: dict[str, QComboBox] = {}
        self._ticked: set[str] = set()
        self._flow, self._title, self.more = Flow(), label("Overlay"), compact_combo()
        self.more.setAccessibleName("Overlay another model")
        self.more.setPlaceholderText("Others")
        self.more.textActivated.connect(lambda name: self._tick(name, True))
        self.setLayout(row(self._title, self.more, (self._flow, 1)))

    def options_of_others(self, output: Output, options: Mapping[str, Any]) -> dict[str, Mapping[str, Any]]:
        document = self.document
        self._list([name for name in document.study.models if name != document.current])
        own = [options["shock"]] if "shock" in options else document.choices.get("shock", ())
        shown = self._as_shown(document.current, own)
        if "shock" in options:
            options = {**options, "shock": shown[0]}
        others = {}
        for name, stand_in in self.stand_ins.items():
            task = document.task(name) if name in self._ticked else None
            shocks = task.plan.choices.get("shock", ()) if task and "shock" in fields(output.options) else ()
            shocks = self._as_shown(name, shocks)
            unmatched = bool(shocks) and set(shown).isdisjoint(shocks)
            stand_in.setVisible(unmatched)
            set_items(stand_in, shocks)
            if len(shocks) == 1:
                stand_in.setCurrentIndex(0)
            if task and not unmatched:
                others[name] = options
            elif stand_in.currentText():  # never guessed, or another shock would pass for this one
                others[name] = {**options, "shock": stand_in.currentText()}
        return others

    def _as_shown(self, model: str, shocks: Sequence[str]) -> list[str]:
        renamed = getattr(self.document.study.models.get(model), "shown_as", {})
        return [renamed.get(shock, shock) for shock in shocks]

    def _tick(self, name: str, ticked: bool) -> None:
        self._ticked = self._ticked | {name} if ticked else self._ticked - {name}
        self.changed.emit()

    def _list(self, others: list[str]) -> None:
        self._ticked &= set(others)
        names = others if len(others) <= _MOST_OFFERED else [name for name in others if name in self._ticked]
        set_items(self.more, [name for name in others if name not in names])
        self.more.setCurrentIndex(-1)
        self.more.setVisible(self.more.count() > 0)
        self._title.setVisible(bool(others))
        if names == list(self.boxes):
            return
        chosen = {name: stand_in.currentText() for name, stand_in in self.stand_ins.items()}
        clear(self._flow)
        self.boxes, self.stand_ins = {}, {}
        for name in names:
            box = self.boxes[name] = QCheckBox(menu_text(name))
            box.setChecked(name in self._ticked)
            box.clicked.connect(lambda ticked, name=name: self._tick(name, ticked))
            stand_in = self.stand_ins[name] = QComboBox()
            stand_in.setPlaceholderText("choose its shock")
            stand_in.addItem(chosen.get(name, ""))
            stand_in.setCurrentIndex(0)
            stand_in.setToolTip("The shock of this model to compare")
            stand_in.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
            stand_in.activated.connect(self.changed)
            self._flow.addWidget(panel(row(box, stand_in)))
