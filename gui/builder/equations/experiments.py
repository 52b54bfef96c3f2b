"""The table of policy experiments: each row replaces one equation or one parameter's value."""

from collections.abc import Mapping
from itertools import count
from typing import NamedTuple

from wold.core.equations.model_file import ModelFile
from wold.core.equations.parameters import computed
from wold.core.equations.replacing import equation_keys
from wold.core.equations.settings import Experiment, ModelSettings
from wold.core.errors import InputError
from wold.core.settings import replace
from wold.core.study.solved import BASELINE
from wold.gui.builder.equations.cells import Cells, Chooser, number_text, typed_number

NAME, TARGET, TEXT = range(3)
_EQUATION = "Equation: "
_COLUMNS = (
    (
        "Experiment",
        100,
        "Rows with one name form one experiment. The name 'baseline' changes the model itself.",
    ),
    ("Replace", 170, "An equation or a parameter. All else is kept, including any estimates."),
    ("With", 0, "The new equation, or the new value."),
)


class _Row(NamedTuple):
    experiment: str
    key: str
    value: str | float  # an equation, or a parameter's value


class ExperimentTable(Cells):
    def __init__(self) -> None:
        super().__init__("Experiments", _COLUMNS)
        self._rows: list[_Row] = []
        self._targets: dict[str, tuple[str, str | float]] = {}
        self.setItemDelegateForColumn(TARGET, Chooser(self, lambda: list(self._targets)))

    def show_model(self, settings: ModelSettings, model: ModelFile, values: Mapping[str, float]) -> None:
        self.settings, derived = settings, computed(model)
        self._targets = {
            _EQUATION + key: (key, " ".join(equation.text.text.split()))
            for key, equation in zip(equation_keys(model), model.equations, strict=True)
        }
        self._targets |= {name: (name, value) for name, value in values.items() if name not in derived}
        self._rows = [_Row(BASELINE, *item) for item in settings.replace.items()]
        for name, experiment in settings.experiments.items():
            self._rows += [_Row(name, *item) for item in experiment.replace.items()]
            self._rows += [_Row(name, *item) for item in experiment.parameters.items()]
        self.setRowCount(len(self._rows))
        for at, (name, key, value) in enumerate(self._rows):
            self.put(at, NAME, name)
            self.put(at, TARGET, _EQUATION + key if isinstance(value, str) else key)
            self.put(at, TEXT, value if isinstance(value, str) else number_text(value))

    def add(self) -> None:
        """Start from the equation that looks most like a policy rule."""
        if not self._targets:
            return
        rules = [t for t in self._targets if any(word in t.lower() for word in ("rule", "policy"))]
        rules += [t for t in self._targets if t.removeprefix(_EQUATION) in ("r", "i", "R")]
        name = next(name for n in count(1) if (name := f"experiment {n}") not in self.settings.experiments)
        row = _Row(name, *self._targets[next(iter(rules or self._targets))])
        self.edited.emit(self._with_rows([*self._rows, row]), "Add an experiment")

    def remove(self) -> None:
        at = self.currentRow() if self.currentRow() >= 0 else len(self._rows) - 1
        self.edited.emit(
            self._with_rows([r for i, r in enumerate(self._rows) if i != at]), "Remove an experiment"
        )

    def change(self, row: int, column: int, text: str, ticked: bool) -> tuple[ModelSettings, str]:
        rows, old = list(self._rows), self._rows[row]
        if not text:
            raise InputError("This cell cannot be empty. Remove the row instead.")
        if column == NAME:
            rows[row] = old._replace(experiment=text)
        elif column == TARGET:
            rows[row] = _Row(old.experiment, *self._targets[text])
        else:
            rows[row] = old._replace(value=text if isinstance(old.value, str) else typed_number(text) or 0.0)
        if len({(each.experiment, each.key) for each in rows}) < len(rows):
            raise InputError(f"{rows[row].experiment} already replaces {rows[row].key}.")
        return self._with_rows(rows), "Change an experiment"

    def _with_rows(self, rows: list[_Row]) -> ModelSettings:
        experiments: dict[str, Experiment] = {}
        for name, key, value in rows:
            experiment = experiments.setdefault(name, Experiment(replace={}, parameters={}))
            if isinstance(value, str):
                experiment.replace[key] = value
            else:
                experiment.parameters[key] = value
        own, settings = experiments.pop(BASELINE, Experiment()), self.settings
        parameters = {**settings.parameters, **own.parameters}
        return replace(settings, replace=own.replace, parameters=parameters, experiments=experiments)
