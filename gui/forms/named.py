"""An editor of several settings of one kind, each under a name."""

from collections.abc import Callable
from dataclasses import replace
from itertools import count
from typing import Any, get_args

from PySide6.QtWidgets import QLineEdit

from wold.core.settings import Field
from wold.gui.forms.editors import Choices, Editor, compact_combo
from wold.gui.widgets import button, column, label, panel, row, set_items


class Named(Editor):
    """One entry is open at a time, in the editor that `inner` makes."""

    wide = True

    def __init__(self, field: Field, inner: Callable[[Field], Editor]) -> None:
        super().__init__(field)
        self._kinds = get_args(get_args(field.types[0])[1])
        self._entries: dict[str, Any] = {}
        self._choices: Choices = {}
        self.entry, self.name = compact_combo(), QLineEdit(placeholderText="name")
        self.entry.setAccessibleName(field.meta.title or "")
        self.name.setAccessibleName("Name")
        self.inner = inner(replace(field, types=self._kinds, meta=type(field.meta)(title="Kind")))
        self.add, self.remove = button("Add", self._add), button("Remove", self._remove)
        self._open = panel(column(row((self.entry, 1), (self.name, 1), self.remove), self.inner))
        self.setLayout(column(row(label(field.meta.title or ""), None, self.add), self._open))
        self.entry.activated.connect(self._show_entry)
        self.name.editingFinished.connect(self._rename)
        self.inner.edited.connect(lambda: self._change(self._entries | {self._current: self.inner.value()}))

    @property
    def _current(self) -> str:
        return self.entry.currentText()

    def value(self) -> Any:
        return self._entries

    def show_value(self, value: Any, choices: Choices) -> None:
        self._entries, self._choices = dict(value), choices
        self._list(self._current)

    def _list(self, current: str) -> None:
        set_items(self.entry, list(self._entries))
        self.entry.setCurrentIndex(max(self.entry.findText(current), 0))
        self._open.setVisible(bool(self._entries))
        if self._entries:
            self._show_entry()

    def _show_entry(self) -> None:
        self.name.setText(self._current)
        self.inner.show_value(self._entries[self._current], self._choices)

    def _change(self, entries: dict[str, Any], current: str = "") -> None:
        self._entries = entries
        self._list(current or self._current)
        self.edited.emit()

    def _add(self) -> None:
        name = next(name for number in count(1) if (name := f"other {number}") not in self._entries)
        self._change(self._entries | {name: self._kinds[0]()}, name)

    def _remove(self) -> None:
        self._change({name: each for name, each in self._entries.items() if name != self._current})

    def _rename(self) -> None:
        old, new = self._current, self.name.text().strip()
        if new and new not in self._entries:
            self._change({new if name == old else name: each for name, each in self._entries.items()}, new)
        else:
            self.name.setText(old)
