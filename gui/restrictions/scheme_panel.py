"""Choose how a model's shocks are identified, edit that scheme, and read what it identifies."""

from collections.abc import Mapping
from typing import Any, cast

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QComboBox, QWidget

from wold.core.identification.ab import overidentification_sentence
from wold.core.identification.settings import (
    AB,
    Instrument,
    LongRun,
    NamedScheme,
    Recursive,
    restricted_to,
)
from wold.core.settings import replace
from wold.core.study.kinds.var_family import VarModel
from wold.core.study.renaming import shock_mentions, with_shocks_renamed
from wold.core.study.study import Model
from wold.gui.document import Document
from wold.gui.restrictions.cells import brought_back, count_aside, set_aside
from wold.gui.restrictions.scheme_editors import ABEditor, InstrumentEditor, OrderEditor, SchemeEditor
from wold.gui.runs import Runs
from wold.gui.widgets import Message, column, label, row, tooltip

_KINDS: tuple[type[NamedScheme] | None, ...] = (None, Recursive, LongRun, AB, Instrument)


class SchemePanel(QWidget):
    """While the model is identified by restrictions, only the choice of scheme shows."""

    def __init__(self, document: Document, runs: Runs) -> None:
        super().__init__()
        self.document, self.runs = document, runs
        self._left: dict[tuple[str, int], VarModel] = {}  # each model, as it was when it left each kind
        self.kind = QComboBox()
        self.kind.addItems([kind.__doc__ or "" if kind else "Signs, zeros and events" for kind in _KINDS])
        self.kind.setAccessibleName("Identify by")
        self.kind.setToolTip(
            tooltip("Mixed short- and long-run zeros are written as restrictions, the first choice.")
        )
        self.kind.activated.connect(self._choose)
        self._instrument = InstrumentEditor()
        self.editors: dict[type, SchemeEditor] = {
            Recursive: OrderEditor("Drag the variables into order, slowest to react first."),
            LongRun: OrderEditor(
                "Drag the variables into order. No shock has a lasting effect on a variable above its own."
            ),
            AB: ABEditor(),
            Instrument: self._instrument,
        }
        for editor in self.editors.values():
            editor.edited.connect(self._edit_scheme)
            editor.refused.connect(self._refuse)
        self.error, self.findings, self.aside = Message("error"), Message(""), Message("muted")
        messages = (self.error, self.findings, self.aside)
        self.setLayout(
            column(row(label("Identify by"), (self.kind, 1)), *self.editors.values(), *messages, None)
        )
        document.changed.connect(self._refresh)
        runs.changed.connect(self._show_findings)
        self._refresh()

    @property
    def _model(self) -> VarModel | None:
        model = self.document.model
        return model if isinstance(model, VarModel) else None

    def _refresh(self) -> None:
        model, error = self._model, self.document.error
        scheme = model.scheme if model else None
        self.kind.setEnabled(model is not None)
        self.kind.setCurrentIndex(_position(scheme))
        for kind, editor in self.editors.items():
            editor.setVisible(type(scheme) is kind)
        if model and scheme:
            self.editors[type(scheme)].display(scheme, model.variables, list(self.document.dataset))
            self._instrument.bootstrap.setVisible(not model.bayesian)
            if self.document.has_draft:
                QTimer.singleShot(0, self, self._follow_variables)
        self.error.say(error.message if scheme and error else "")
        count = count_aside(model.restrictions) if model and scheme else 0
        self.aside.say(
            f"{count} restriction{' is' if count == 1 else 's are'} set aside. "
            f"Choose “{self.kind.itemText(0)}” to bring {'it' if count == 1 else 'them'} back."
            if count
            else ""
        )
        self._show_findings()

    def _show_findings(self) -> None:
        name, model = self.document.current, self._model
        shown = model and model.scheme and not self.document.has_draft and self.runs.is_current(name)
        run = self.runs.get(name) if shown else None
        self.findings.say(
            "\n".join(_findings(run.result.summary)) if run and run.result and run.fresh else ""
        )
        if run and run.error:
            self.error.say(run.error.message)

    def _choose(self, position: int) -> None:
        model, name, kind = self._model, self.document.current, _KINDS[position]
        if model is None or position == _position(model.scheme):
            return
        self._left[name, _position(model.scheme)] = model
        earlier = self._left.get((name, position), model)
        if kind:
            scheme = restricted_to(
                earlier.scheme if isinstance(earlier.scheme, kind) else kind(), model.variables
            )
            model = replace(model, scheme=scheme, shocks=(), restrictions=set_aside(model.restrictions))
        else:
            texts = brought_back(model.restrictions)
            named = dict.fromkeys(mention.text for text in texts for mention in shock_mentions(text))
            shocks = earlier.shocks if named.keys() <= set(earlier.shocks) else tuple(named)
            model = replace(model, scheme=None, shocks=shocks, restrictions=texts)
        self._edit(model, "Change identification")

    def _edit_scheme(self, changes: dict[str, Any], action: str) -> None:
        if not ((model := self._model) and model.scheme):
            return
        old, new = model.scheme.names, changes.get("names", model.scheme.names)
        scheme = replace(restricted_to(model.scheme, model.variables), **changes)
        if changes.keys() == {"names"}:
            renamed = {
                old.get(name, name): new.get(name, name)
                for name in model.variables
                if old.get(name) != new.get(name)
            }
            if len({new.get(name, name) for name in model.variables}) < len(model.variables):
                self._refuse("Each shock needs a name of its own.")
                return
            model = with_shocks_renamed(model, renamed)
        self._edit(replace(model, scheme=scheme), action)

    def _edit(self, model: VarModel, action: str) -> None:
        self.document.edit_model(cast(Model, model), action)

    def _follow_variables(self) -> None:
        """A variable that leaves the model leaves the scheme too."""
        model = self._model
        if model and model.scheme and restricted_to(model.scheme, model.variables) != model.scheme:
            self._edit_scheme({}, "Change variables")

    def _refuse(self, reason: str) -> None:
        self._refresh()
        self.error.say(reason)


def _position(scheme: NamedScheme | None) -> int:
    return _KINDS.index(type(scheme)) if scheme else 0


def _findings(summary: Mapping[str, Any]) -> list[str]:
    sentences = [
        f"First stage of {stage['variable']}: F = {stage['f']:.1f}, robust F = {stage['robust_f']:.1f}, "
        f"R² = {stage['r_squared']:.2f}."
        for stage in summary.get("first_stage", ())
    ]
    if sentences:
        first, last = summary["instrument_sample"]
        sentences.insert(0, f"Overlap: {first} to {last}, {summary['instrument_observations']} dates.")
    if "overidentification" in summary:
        sentences.append(overidentification_sentence(summary["overidentification"]))
    return sentences
