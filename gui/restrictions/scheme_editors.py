"""One editor for each named scheme. Each shows its settings, and reports the keys that the user changes."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QSpinBox, QWidget

from wold.core.identification.ab import MAX_AB_VARIABLES
from wold.core.identification.settings import AB, Instrument, Ordered
from wold.core.settings import fields
from wold.gui.restrictions.matrix_editor import MatrixEditor
from wold.gui.restrictions.shock_list import ShockList
from wold.gui.widgets import button, column, label, panel, row, set_items, tooltip


class SchemeEditor(QWidget):
    edited = Signal(dict, str)  # the changed keys, and a label for Undo
    refused = Signal(str)

    def __init__(self, movable: bool = False) -> None:
        super().__init__()
        self.shocks = ShockList(movable)
        self.shocks.renamed.connect(lambda names: self.edited.emit({"names": names}, "Rename shock"))

    def display(self, scheme: Any, variables: Sequence[str], series: Sequence[str]) -> None:
        raise NotImplementedError


class OrderEditor(SchemeEditor):
    def __init__(self, explanation: str) -> None:
        super().__init__(movable=True)
        self.shocks.reordered.connect(lambda order: self.edited.emit({"order": tuple(order)}, "Reorder"))
        self.up = button("Move up", lambda: self.shocks.shift(-1), "Alt+↑")
        self.down = button("Move down", lambda: self.shocks.shift(1), "Alt+↓")
        self.setLayout(
            column(label(explanation, "muted", wrap=True), self.shocks, row(self.up, self.down, None))
        )

    def display(self, scheme: Ordered, variables: Sequence[str], series: Sequence[str]) -> None:
        order = [name for name in dict.fromkeys([*scheme.order, *variables]) if name in variables]
        self.shocks.display(order, scheme.names)


class ABEditor(SchemeEditor):
    def __init__(self) -> None:
        super().__init__()
        self.a, self.b = MatrixEditor("A", 1.0), MatrixEditor("B", "free")
        self.a.edited.connect(lambda entries: self.edited.emit({"a": entries}, "Edit A"))
        self.b.edited.connect(lambda entries: self.edited.emit({"b": entries}, "Edit B"))
        self.a.refused.connect(self.refused)
        self.b.refused.connect(self.refused)
        explanation = (
            "A × residuals = B × shocks. Click an entry to free it (∗) or fix it, or type its value."
        )
        self.setLayout(
            column(
                label(explanation, "muted", wrap=True),
                label("A: equations by variables"),
                self.a,
                label("B: equations by shocks"),
                self.b,
                self.shocks,
            )
        )

    def display(self, scheme: AB, variables: Sequence[str], series: Sequence[str]) -> None:
        variables = variables if len(variables) <= MAX_AB_VARIABLES else ()
        self.a.display(variables, variables, scheme.a)
        self.b.display(variables, [scheme.names.get(name, name) for name in variables], scheme.b)
        self.shocks.display(variables, scheme.names)


class Picks(QWidget):
    """Names chosen one to a drop-down list, with a spare list for the next."""

    picked = Signal(tuple)

    def __init__(self, key: str) -> None:
        super().__init__()
        self._meta, self._layout = fields(Instrument)[key].meta, column()
        self._chosen: Sequence[str] = ()
        self.boxes: list[QComboBox] = []
        self.setLayout(self._layout)
        self.setToolTip(tooltip(self._meta.description or ""))

    def display(self, chosen: Sequence[str], choices: Sequence[str], room: bool = True) -> None:
        self._chosen = chosen
        while len(self.boxes) <= len(chosen):
            self._add_box()
        for position, box in enumerate(self.boxes):
            box.setVisible(position < len(chosen) + room)
            own = list(chosen[position : position + 1])
            blank = "(remove)" if own else "Add another…" if chosen else "Choose…"
            set_items(box, [blank, *own, *(name for name in choices if name not in chosen)])
            box.setCurrentIndex(len(own))

    def _add_box(self) -> None:
        box, position = QComboBox(), len(self.boxes)
        box.setAccessibleName(self._meta.title or "")
        box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        box.activated.connect(lambda index: self._pick(position, [box.itemText(index)] if index else []))
        self.boxes.append(box)
        self._layout.addWidget(box)

    def _pick(self, position: int, names: list[str]) -> None:
        self.picked.emit((*self._chosen[:position], *names, *self._chosen[position + 1 :]))


class InstrumentEditor(SchemeEditor):
    def __init__(self) -> None:
        super().__init__()
        self._scheme = Instrument()
        self.series, self.variables = Picks("series"), Picks("variables")
        self.series.picked.connect(
            lambda names: self.edited.emit({"series": tuple(names)}, "Choose instrument")
        )
        self.variables.picked.connect(self._instrument)
        self.block = QSpinBox(minimum=0, maximum=9999)
        self.block.setSpecialValueText("auto")
        self.block.setKeyboardTracking(False)
        self.block.setToolTip(tooltip(fields(Instrument)["block"].meta.description or ""))
        self.bootstrap = panel(row(label("Bootstrap block length"), self.block, None))
        self.block.valueChanged.connect(
            lambda value: self.edited.emit({"block": value or None}, "Block length")
        )
        self.setLayout(
            column(
                label("Instrument: a series that moves with the shock alone", wrap=True),
                self.series,
                label("The variable that the shock raises on impact", wrap=True),
                self.variables,
                self.shocks,
                self.bootstrap,
            )
        )

    def display(self, scheme: Instrument, variables: Sequence[str], series: Sequence[str]) -> None:
        self._scheme = scheme
        self.series.display(scheme.series, [name for name in series if name not in variables])
        self.variables.display(
            scheme.variables, variables, len(scheme.variables) < max(1, len(scheme.series))
        )
        self.shocks.display(scheme.variables, scheme.names)
        self.shocks.setVisible(bool(scheme.variables))
        self.block.blockSignals(True)
        self.block.setValue(scheme.block or 0)
        self.block.blockSignals(False)

    def _instrument(self, variables: Sequence[str]) -> None:
        """A shock keeps its name when another variable takes its variable's place."""
        before, names = self._scheme.variables, self._scheme.names
        owners = before if len(before) == len(variables) else variables
        kept = {new: names[old] for old, new in zip(owners, variables, strict=True) if old in names}
        self.edited.emit({"variables": tuple(variables), "names": kept}, "Choose instrumented variable")
