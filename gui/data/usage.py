"""How the study's models use its series."""

from collections.abc import Sequence

from wold.core.data.edits import Recipe, with_recipe
from wold.core.data.periods import Frequency
from wold.core.data.series import Series
from wold.core.data.study_data import Catalogue
from wold.core.errors import InputError, listing
from wold.core.settings import replace
from wold.core.study.running import prepare
from wold.core.study.study import Study
from wold.gui.document import Document

_LISTS = ("variables", "exogenous")


def require_unused(document: Document, names: Sequence[str]) -> None:
    """Refuse to take away a name without which a sound model would stop working."""
    dataset = document.dataset
    others = Catalogue({name: series for name, series in dataset.series.items() if name not in names})
    others.aliases = {alias: name for alias, name in dataset.aliases.items() if name not in names}
    for title, model in document.study.models.items():
        if document.task(title):
            try:
                prepare(model, others, document.study.seed, document.folder)
            except InputError:
                raise InputError(
                    f"The model {title} uses {listing(names, 'or')}. Take it out there first."
                ) from None


def too_frequent(document: Document) -> tuple[list[Series], Frequency]:
    """The current model's series that are more frequent than its least frequent one, and that frequency."""
    names = [name for key in _LISTS for name in getattr(document.model, key, ())]
    series = [document.dataset[name] for name in names if name in document.dataset]
    dated = [one for one in series if one.frequency is not Frequency.UNDATED]
    lowest = min((one.frequency for one in dated), key=lambda f: f.per_year, default=Frequency.UNDATED)
    return [one for one in dated if one.frequency is not lowest], lowest


def conversion(frequency: Frequency, method: str) -> Recipe:
    return Recipe(f"{{x}}_{frequency.value[0]}", f"{frequency.value}({{x}}, {method})")


def with_one_frequency(document: Document, method: str) -> tuple[Study, list[str]]:
    """The study with those series converted, and the current model using the converted ones."""
    series, frequency = too_frequent(document)
    names = [one.name for one in series]
    study, made = with_recipe(document.study, document.dataset, names, conversion(frequency, method))
    swaps, model = dict(zip(names, made, strict=True)), document.model
    assert model is not None
    lists = {key: getattr(model, key) for key in _LISTS if hasattr(model, key)}
    model = replace(
        model, **{key: tuple(swaps.get(name, name) for name in own) for key, own in lists.items()}
    )
    return replace(study, models=study.models | {document.current: model}), made
