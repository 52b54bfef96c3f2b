"""How the study's models use its series."""

from collections.abc import Mapping

from wold.core.data.edits import Recipe, with_recipe
from wold.core.data.periods import Frequency
from wold.core.data.series import Series
from wold.core.data.study_data import Catalogue
from wold.core.errors import InputError, listing
from wold.core.settings import replace
from wold.core.study.kinds.var_family import VarModel
from wold.core.study.renaming import with_series_renamed
from wold.core.study.running import prepare
from wold.core.study.study import Model, Study
from wold.gui.document import Document

_LISTS = ("variables", "exogenous")


def models_following(document: Document, renames: Mapping[str, str | None]) -> dict[str, Model]:
    """The study's models once series are renamed, or removed if None. Refused if a sound one would break."""
    dataset, models = document.dataset, {}
    series = {new: one for name, one in dataset.series.items() if (new := renames.get(name, name))}
    after = Catalogue(series, {alias: renames.get(name) or name for alias, name in dataset.aliases.items()})
    for title, model in document.study.models.items():
        models[title] = _swapped(model, renames)
        try:
            if document.task(title):
                prepare(models[title], after, document.study.seed, document.folder)
        except InputError:
            raise InputError(
                f"The model {title} uses {listing(renames, 'or')}. Take it out there first."
            ) from None
    return models


def _swapped(model: Model, swaps: Mapping[str, str | None]) -> Model:
    if isinstance(model, VarModel):
        return with_series_renamed(model, {old: new for old, new in swaps.items() if new})
    lists = {key: own for key in _LISTS if isinstance(own := getattr(model, key, None), tuple)}
    return replace(
        model, **{key: tuple(swaps.get(name) or name for name in own) for key, own in lists.items()}
    )


def too_frequent(document: Document) -> tuple[list[Series], Frequency]:
    """The current model's series that are more frequent than its least frequent one, and that frequency."""
    names = [name for key in _LISTS for name in getattr(document.model, key, None) or ()]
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
    assert document.model is not None
    model = _swapped(document.model, dict(zip(names, made, strict=True)))
    return replace(study, models=study.models | {document.current: model}), made
