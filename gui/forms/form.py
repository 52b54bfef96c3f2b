"""A form for any Settings class: a field for each setting, with its tooltip and a place for its error."""

from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Any, get_args, get_origin

import msgspec
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFormLayout, QLayout, QToolButton, QWidget

from wold.core.errors import InputError, Place
from wold.core.settings import Field, Settings, carried_over, display_name, fields, is_settings, with_value
from wold.gui.forms.editors import (
    Choice,
    Choices,
    Count,
    DateRange,
    Editor,
    PerName,
    Tick,
    Typed,
    compact_combo,
    words_of,
)
from wold.gui.forms.lines import Definitions, Lines
from wold.gui.forms.name_list import NameList, NameMenu, OrderedNames
from wold.gui.forms.named import Named
from wold.gui.forms.quantities import Quantities
from wold.gui.widgets import Flow, Message, clear, column, label, panel, row, scaled, tooltip

# After whatever makes a kind of model what it is.
_LAST_SECTIONS = ("Simulation", "Forecast", "Out-of-sample evaluation")
_LABEL_WIDTH = 128  # at least, so that the fields of different sections line up


class Form(QWidget):
    """`edited` gives the whole settings with one changed, and that setting's title."""

    edited = Signal(object, str)

    def __init__(
        self, kind: type[Settings], *, inline: bool = False, keep: Callable[[Field], bool] | None = None
    ) -> None:
        super().__init__()
        self.kind = kind
        self.settings: Settings | None = None
        self.editors: dict[str, Editor] = {}
        self.messages: dict[str, Message] = {}
        self.folds: dict[str, QToolButton] = {}  # by the name of each setting that is folded away
        self._choices: Choices = {}
        self._waiting: set[str] = set()
        for field in fields(kind).values():
            if (keep is None or keep(field)) and (editor_type := editor_for(field)):
                editor_type = NameMenu if inline and editor_type is NameList else editor_type
                editor = self.editors[field.name] = editor_type(field)
                editor.setToolTip(tooltip(field.meta.description or ""))
                editor.edited.connect(lambda name=field.name: self._edit(name))
                self.messages[field.name] = Message()
        self.setLayout(self._in_a_line() if inline else self._in_sections())

    def show_settings(self, settings: Settings, choices: Choices) -> None:
        earlier, self.settings, self._choices = self.settings, settings, choices
        for name, editor in self.editors.items():
            value = getattr(settings, name)
            changed = earlier is None or value != getattr(earlier, name)
            if name in self.folds and changed and value != editor.field.default:
                self.folds[name].setChecked(True)
            if name in self.folds and not self.folds[name].isChecked():
                self._waiting.add(name)  # filling hundreds of fields that nobody sees would slow every edit
            else:
                editor.show_value(value, choices)

    def show_error(self, error: InputError | None, place: Place | None = None) -> bool:
        """Put the message beside the field that it is about; false if there is no such field."""
        place = (error.place if error else ()) if place is None else place
        for name, editor in self.editors.items():
            mine = error if place[:1] == (name,) else None
            inside = isinstance(editor, Nested) and editor.show_error(mine, place[1:])
            self.messages[name].say(mine.message if mine and not inside else "")
            if mine and name in self.folds:
                self.folds[name].setChecked(True)
        return bool(place) and place[0] in self.editors

    def _edit(self, name: str) -> None:
        if self.settings is None:
            return
        editor = self.editors[name]
        try:
            changed = with_value(self.settings, name, editor.value())
        except InputError as error:
            self.messages[name].say(error.message)
        else:
            self.messages[name].say("")
            if changed != self.settings:
                self.edited.emit(changed, editor.field.meta.title or name)

    def _in_a_line(self) -> QLayout:
        def in_a_line(editors: Sequence[Editor]) -> Flow:
            flow = Flow()
            for editor in editors:
                editor.widen()
                title = [] if isinstance(editor, Tick) else [label(editor.field.meta.title or "")]
                flow.addWidget(panel(row(*title, editor)))
            return flow

        folded = [editor for editor in self.editors.values() if editor.field.hint("advanced")]
        usual = in_a_line([editor for editor in self.editors.values() if editor not in folded])
        layout = column(usual)
        if folded:
            toggle, content = self._fold("More", folded, in_a_line(folded))
            usual.addWidget(toggle)
            layout.addWidget(content)
        return column(layout, *self.messages.values())

    def _in_sections(self) -> QLayout:
        layout, editors = column(), list(self.editors.values())
        sections = list(dict.fromkeys(editor.field.hint("section") for editor in editors))
        sections.sort(key=lambda section: section in _LAST_SECTIONS)
        editors.sort(key=lambda editor: sections.index(editor.field.hint("section")))
        for section, group in groupby(editors, lambda editor: editor.field.hint("section")):
            members = list(group)
            usual = [editor for editor in members if not editor.field.hint("advanced")]
            folded = [editor for editor in members if editor.field.hint("advanced")]
            if section and layout.count():
                layout.addSpacing(6 if usual else 0)
            if usual and section:
                layout.addWidget(label(section, "heading"))
            if len(usual) == 1 and usual[0].wide:
                layout.addLayout(column((usual[0], 1), self.messages[usual[0].field.name]), 1)
            elif usual:
                layout.addLayout(self._rows(usual))
            if folded:
                title = section if section and not usual else "More"
                layout.addLayout(column(*self._fold(title, folded, self._rows(folded))))
        return layout

    def _rows(self, editors: Sequence[Editor]) -> QFormLayout:
        rows = QFormLayout()
        rows.setContentsMargins(0, 0, 0, 0)
        rows.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        for editor in editors:
            if editor.wide or isinstance(editor, Tick):
                rows.addRow(column(editor, self.messages[editor.field.name]))
            else:
                title = label(editor.field.meta.title or "")
                title.setToolTip(editor.toolTip())
                if len(self.editors) > 1:
                    title.setMinimumWidth(max(scaled(_LABEL_WIDTH), title.sizeHint().width()))
                rows.addRow(title, column(editor, self.messages[editor.field.name]))
        return rows

    def _fold(self, title: str, editors: Sequence[Editor], layout: QLayout) -> tuple[QToolButton, QWidget]:
        toggle, content = QToolButton(), panel(layout)
        toggle.setProperty("role", "fold")
        toggle.setCheckable(True)
        toggle.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextOnly)

        def show(is_open: bool) -> None:
            toggle.setText(f"{'▾' if is_open else '▸'} {title}")
            content.setVisible(is_open)
            for editor in editors:
                if is_open and editor.field.name in self._waiting:
                    self._waiting.remove(editor.field.name)
                    editor.show_value(getattr(self.settings, editor.field.name), self._choices)

        show(False)
        toggle.toggled.connect(show)
        self.folds |= {editor.field.name: toggle for editor in editors}
        return toggle, content


class Nested(Editor):
    """Settings inside settings; where there are several kinds, or none is allowed, a choice among them."""

    wide = True

    def __init__(self, field: Field) -> None:
        super().__init__(field)
        self._kinds: list[type[Settings] | None] = [*([None] if field.optional else []), *field.types]
        self.kind = compact_combo()
        self.kind.addItems(
            [display_name(kind) if kind else field.hint("blank") or "None" for kind in self._kinds]
        )
        self.kind.setAccessibleName(field.meta.title or "")
        self.kind.activated.connect(self._change_kind)
        self.kind.installEventFilter(self)
        self.kind.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.form: Form | None = None
        self._value: Settings | None = None
        self._body = column()
        titled = field.meta.title and field.meta.title != field.hint("section")
        chooser = panel(row(*([label(field.meta.title or "")] if titled else []), (self.kind, 1)))
        self.setLayout(column(chooser, self._body))
        chooser.setVisible(len(self._kinds) > 1)

    def value(self) -> Settings | None:
        return self._value

    def show_value(self, value: Any, choices: Choices) -> None:
        self._value, kind = value, None if value is None else type(value)
        self.kind.setCurrentIndex(self._kinds.index(kind))
        if kind is not (self.form and self.form.kind):
            clear(self._body)
            self.form = Form(kind) if kind else None
            if self.form:
                self.form.edited.connect(self._edited_inside)
                self._body.addWidget(self.form)
        if self.form:
            self.form.show_settings(value, choices)

    def show_error(self, error: InputError | None, place: Place) -> bool:
        return self.form is not None and self.form.show_error(error, place if error else ())

    def _edited_inside(self, value: Settings | None) -> None:
        self._value = value
        self.edited.emit()

    def _change_kind(self, at: int) -> None:
        kind = self._kinds[at]
        self._edited_inside(carried_over(self._value, kind) if kind else None)


class NamedSettings(Named):
    def __init__(self, field: Field) -> None:
        super().__init__(field, Nested)


_BY_NAME: dict[str, type[Editor]] = {
    "named": NamedSettings,
    "ordered": OrderedNames,
    "quantities": Quantities,
    "lines": Lines,
    "definitions": Definitions,
}


def editor_for(field: Field) -> type[Editor] | None:
    """None for a setting that is edited elsewhere."""
    pick, origins = field.hint("pick"), [get_origin(kind) for kind in field.types]
    if field.hint("editor") or field.meta == msgspec.Meta():
        return _BY_NAME.get(field.hint("editor"))
    if all(map(is_settings, field.types)):
        return Nested
    if field.types in ((bool,), (int,)) and not field.optional:
        return Tick if field.types == (bool,) else Count
    if dict in origins:
        return PerName
    if tuple in origins and pick:
        is_pair = get_args(field.types[origins.index(tuple)]) == (str, str)
        return DateRange if is_pair else Typed if pick == "period" else NameList
    only_words = len(field.types) == 1 and words_of(field)
    return Choice if only_words or (pick and pick != "period") else Typed
