"""The table of variables and shocks: what each name is, and how it is shown."""

from collections.abc import Mapping
from typing import cast, get_args

from wold.core.equations.model_file import ModelFile, Role
from wold.core.equations.settings import ModelSettings
from wold.core.settings import replace
from wold.gui.builder.equations.cells import Cells, Chooser, number_text

NAME, ROLE, TITLE, STEADY, SHOW, SHOWN_AS = range(6)
_COLUMNS = (
    ("Name", 100, ""),
    ("Is a", 90, "For a name that the text does not declare, Wold proposes this, and you can change it."),
    ("Description", 0, "Its long_name."),
    ("Steady state", 90, ""),
    ("Show", 44, "Include it in charts and tables."),
    ("Shown as", 110, "Another name in the responses. Give a VAR's names, and the two overlay in Results."),
)


class NameTable(Cells):
    def __init__(self) -> None:
        super().__init__("Variables and shocks", _COLUMNS)
        self.names: list[str] = []
        self._variables: tuple[str, ...] = ()
        self.setItemDelegateForColumn(ROLE, Chooser(self, lambda: get_args(Role)))

    def show_model(self, settings: ModelSettings, model: ModelFile, steady: Mapping[str, float]) -> None:
        self.settings, self._variables = settings, model.names("variable")
        proposed = [name for name in model.names("parameter") if model.symbols[name].proposed]
        names = [*self._variables, *model.names("shock"), *model.names("exogenous"), *proposed]
        if names != self.names:
            self.names = names
            self.setRowCount(0)
            self.setRowCount(len(names))
        self.fill_rows(lambda at: self._fill(at, names[at], model, steady))

    def _fill(self, at: int, name: str, model: ModelFile, steady: Mapping[str, float]) -> None:
        symbol, settings = model.symbols[name], self.settings
        is_variable = symbol.role == "variable"
        title = " · ".join(filter(None, [symbol.title, "observed" * (name in model.observed)]))
        self.put(at, NAME, name, editable=False)
        self.put(at, ROLE, symbol.role, editable=symbol.proposed, ink="accent" if symbol.proposed else "ink")
        self.put(at, TITLE, title, editable=False, ink="muted")
        self.put(at, STEADY, number_text(steady.get(name)), editable=False)
        self.put(at, SHOW, is_variable and name in (settings.show or self._variables), editable=is_variable)
        self.put(
            at, SHOWN_AS, settings.shown_as.get(name, ""), editable=is_variable or symbol.role == "shock"
        )

    def change(self, row: int, column: int, text: str, ticked: bool) -> tuple[ModelSettings, str]:
        name, settings = self.names[row], self.settings
        if column == ROLE:
            return replace(
                settings, roles={**settings.roles, name: cast(Role, text)}
            ), f"Make {name} a {text}"
        if column == SHOW:
            shown = [other for other in settings.show or self._variables if other != name] + [name] * ticked
            everything = len(shown) == len(self._variables)
            return replace(settings, show=() if everything else tuple(shown)), "Change the variables shown"
        shown_as = {key: kept for key, kept in {**settings.shown_as, name: text}.items() if kept}
        return replace(settings, shown_as=shown_as), f"Rename {name}"


def leftovers(settings: ModelSettings, model: ModelFile) -> list[str]:
    """The names that the study still speaks of, though the text no longer has them."""
    keys = [
        *settings.parameters,
        *settings.estimated,
        *settings.calibrated,
        *settings.show,
        *settings.shown_as,
    ]

    def exists(key: str) -> bool:
        names = key.partition(" ")[2].split(", ") if " " in key else [key]
        return all(
            name in model.symbols or any(name in text for text in settings.replace.values()) for name in names
        )

    return [key for key in dict.fromkeys(keys) if not exists(key)]


def without(settings: ModelSettings, names: list[str]) -> ModelSettings:
    tables = {
        key: {name: value for name, value in getattr(settings, key).items() if name not in names}
        for key in ("parameters", "estimated", "shown_as", "roles")
    }
    lists = {
        key: tuple(name for name in getattr(settings, key) if name not in names)
        for key in ("calibrated", "show")
    }
    return replace(settings, **tables, **lists)
