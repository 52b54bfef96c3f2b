"""What a study says about a model written as equations."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from wold.core.dynamics.terms import MAX_HORIZON
from wold.core.equations.model_file import Estimated, ModelFile, Role
from wold.core.equations.parameters import check_settable
from wold.core.equations.reading.files import files_read, read_text
from wold.core.equations.reading.reader import read_model
from wold.core.equations.replacing import with_replaced
from wold.core.errors import InputError, within
from wold.core.settings import Settings, about

Replacements = Annotated[
    dict[str, str],
    about(
        "Replace",
        "New equations, each under the name tag, left-hand variable or number of the one it replaces.",
        editor="none",
    ),
]
Parameters = Annotated[
    dict[str, float],
    about("Parameters", "Values in place of the text's own; also 'stderr e' and 'corr e, u'.", editor="none"),
]


class Experiment(Settings, frozen=True, kw_only=True):
    """A change of regime, with all else kept."""

    replace: Replacements = {}  # noqa: RUF012
    parameters: Parameters = {}  # noqa: RUF012


class ModelSettings(Settings, frozen=True, kw_only=True):
    file: Annotated[str, about("File", "A model file, relative to the study.", editor="none")] = ""
    text: Annotated[str, about("Text", "The model itself; it comes before the file.", editor="none")] = ""
    roles: Annotated[
        dict[str, Role],
        about("Roles", "What an undeclared name is, where Wold guesses wrongly.", editor="none"),
    ] = {}  # noqa: RUF012
    parameters: Parameters = {}  # noqa: RUF012
    estimated: Annotated[
        dict[str, Estimated],
        about("Estimated", "Bounds and priors, in place of those rows of estimated_params.", editor="none"),
    ] = {}  # noqa: RUF012
    calibrated: Annotated[
        tuple[str, ...], about("Calibrated", "Rows of estimated_params to leave out.", editor="none")
    ] = ()
    replace: Replacements = {}  # noqa: RUF012
    experiments: Annotated[dict[str, Experiment], about("Experiments", "By name.", editor="none")] = {}  # noqa: RUF012
    horizon: Annotated[
        int,
        about(
            "Horizon",
            "The last period of the responses; 0 is impact.",
            section="Responses",
            ge=0,
            le=MAX_HORIZON,
        ),
    ] = 40
    percent: Annotated[
        bool,
        about(
            "In per cent",
            "Give responses in per cent of the steady state, for each variable whose steady state is positive.",
            section="Responses",
        ),
    ] = False
    show: Annotated[
        tuple[str, ...],
        about(
            "Show", "The variables in charts and tables.", pick="variable", section="Responses", blank="all"
        ),
    ] = ()
    shown_as: Annotated[
        dict[str, str],
        about(
            "Shown as",
            "Other names for variables and shocks in the responses, such as those of a VAR to overlay.",
            editor="none",
        ),
    ] = {}  # noqa: RUF012

    def source(self, folder: Path) -> str:
        if self.text or not self.file:
            return self.text
        with within("file"):
            return read_text(folder / self.file)

    def files(self, folder: Path) -> list[Path]:
        """The model's file and those that it includes, as far as they exist."""
        try:
            text = self.source(folder)
        except InputError:
            text = ""
        found = files_read(text, folder / (self.file or "model.mod"))
        return [path for path in found if self.file or path != folder / "model.mod"]

    def written(self, folder: Path, series: Collection[str] = ()) -> ModelFile:
        """The model as its text has it."""
        if not self.file and not self.text.strip():
            raise InputError("Write the model's equations, or name its file.", "text")
        text, path = self.source(folder), folder / (self.file or "model.mod")
        with within(self.place):
            return read_model(
                text, path, roles=self.roles, valued=self.parameters, series=series, estimating=self.uses_data
            )

    def read(self, folder: Path, series: Collection[str] = ()) -> ModelFile:
        return self.changed(self.written(folder, series))

    def changed(self, written: ModelFile) -> ModelFile:
        """The model with this study's changes, other than its `parameters`."""
        model = with_replaced(written, self.replace, self.parameters)
        for key in ("parameters", "estimated"):
            with within(key):
                check_settable(model, getattr(self, key))
        with within("calibrated"):
            check_settable(model, [name for name in self.calibrated if name not in model.estimated])
        rows = {**model.estimated, **self.estimated}
        return replace(
            model, estimated={name: row for name, row in rows.items() if name not in self.calibrated}
        )

    @property
    def uses_data(self) -> bool:
        return False

    @property
    def place(self) -> str:
        """The key at which a mistake in the model is reported."""
        return "text" if self.text else "file"
