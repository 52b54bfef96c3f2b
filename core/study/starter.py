"""A first model for newly opened data, on choices that an expert would accept."""

from collections import Counter
from collections.abc import Sequence

from wold.core.data.edits import Recipe, grows, with_recipe
from wold.core.data.series import Dataset
from wold.core.data.study_data import Catalogue
from wold.core.settings import replace
from wold.core.study.kinds.bvar import Bvar
from wold.core.study.kinds.var_family import VarModel
from wold.core.study.study import Study

_MOST_TAKEN = 8


def starter_model(dataset: Dataset) -> Bvar:
    """A Bayesian VAR with a year of lags, on all the series if there are only a few."""
    frequencies = Counter(series.frequency for series in dataset.values())
    if not frequencies:
        return Bvar()
    frequency = frequencies.most_common(1)[0][0]
    names = tuple(name for name, series in dataset.items() if series.frequency is frequency and series.span)
    lags = frequency.per_year if frequency.per_year in (4, 12) else 2
    return Bvar(variables=names if len(names) <= _MOST_TAKEN else (), lags=lags)


def trending_levels(study: Study, names: Sequence[str], dataset: Dataset) -> list[str]:
    """Those of the file's own columns that grow like GDP or a price index, and so belong in logs."""
    return [name for name in names if name in dataset and name not in study.series and grows(dataset[name])]


def with_logs(study: Study, model_name: str, dataset: Catalogue) -> Study:
    """Give a model 100·log of its trending levels, as ordinary formulas."""
    model = study.models[model_name]
    assert isinstance(model, VarModel)
    levels = trending_levels(study, model.variables, dataset)
    study, logs = with_recipe(study, dataset, levels, Recipe("log_{x}", "100*log({x})"))
    renamed = dict(zip(levels, logs, strict=True))
    model = replace(model, variables=tuple(renamed.get(name, name) for name in model.variables))
    return replace(study, models=study.models | {model_name: model})
