"""A first model for newly opened data, on choices that an expert would accept."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from wold.core.data.series import Dataset, Series
from wold.core.language.tree import quoted
from wold.core.settings import replace
from wold.core.study.kinds.bvar import Bvar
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
    return [name for name in names if name in dataset and name not in study.series and _grows(dataset[name])]


def with_logs(study: Study, model_name: str, dataset: Dataset) -> Study:
    """Give a model 100·log of its trending levels, as ordinary formulas."""
    model, formulas, renamed = study.models[model_name], dict(study.series), {}
    for name in trending_levels(study, model.variables, dataset):
        formula = f"100*log({quoted(name)})"
        short = "log_" + re.sub(r"\W+", "_", name)[:30].strip("_")
        while formulas.get(short) != formula and (short in formulas or short in dataset):
            short += "_"
        formulas[short], renamed[name] = formula, short
    model = replace(model, variables=tuple(renamed.get(name, name) for name in model.variables))
    return replace(study, series=formulas, models=study.models | {model_name: model})


def _grows(series: Series) -> bool:
    values = series.values[~np.isnan(series.values)]
    if len(values) < 8 or values.min() <= 0 or values[-1] < 1.5 * values[0]:
        return False
    return bool(np.corrcoef(np.arange(len(values)), np.log(values))[0, 1] > 0.9)
