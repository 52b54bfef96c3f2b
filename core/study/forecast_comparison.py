"""A study's VARs against one another out of sample, on the forecasts that each pair has in common."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from wold.core.data.series import Dataset
from wold.core.errors import InputError, within
from wold.core.numerics.parallel import Workers, single_threaded_blas
from wold.core.results.shapes import Table
from wold.core.study.evaluation import Entrant, Evaluation, run_evaluation
from wold.core.study.kinds.var_family import VarModel
from wold.core.study.study import Study
from wold.core.var.sample import build_history
from wold.core.var.schedule import EvaluationSettings
from wold.core.var.scores import diebold_mariano

_COLUMNS = (
    "model",
    "rival",
    "variable",
    "horizon",
    "forecasts",
    "rmse",
    "rival_rmse",
    "dm",
    "dm_p",
    "log_score_gain",
    "log_score_dm",
    "log_score_dm_p",
)


def can_compare_forecasts(study: Study) -> bool:
    return bool(_pairs(_entrants(study)))


def asks_to_compare_forecasts(study: Study) -> bool:
    """Evaluations are slow, so a batch run compares only models that have evaluation settings."""
    return bool(_pairs(_evaluated(study)))


def forecast_comparison(study: Study, dataset: Dataset, workers: Workers) -> Table:
    """One row for each pair of models, variable and horizon; the pairs that share most forecasts come first."""
    models, runs, notes = _entrants(study), dict[str, Evaluation](), list[str]()
    if not (pairs := _pairs(models)):
        raise InputError("Comparing forecasts needs two VARs with a variable in common.", "models")
    for name in dict.fromkeys(name for pair in pairs for name in pair):
        try:
            with within("models", name), single_threaded_blas():
                entrant = Entrant(models[name], build_history(models[name], dataset), dataset, study.seed)
                runs[name] = run_evaluation(entrant, workers, benchmarks=False)
        except InputError as error:
            notes.append(f"{name} is left out. {error}")
    tables: list[list[tuple[Any, ...]]] = []
    for one, other in (pair for pair in pairs if set(pair) <= set(runs)):
        found = list(_rows(runs[one], runs[other], models[one].variables, models[other].variables))
        tables.append([(one, other, *row) for row in found])
        if not found:
            notes.append(f"{one} and {other} have no origin in common.")
    counted = _COLUMNS.index("forecasts")
    tables.sort(key=lambda rows: -max((row[counted] for row in rows), default=0))
    rows = [row for table in tables for row in table]
    note = (
        "Each model keeps its own evaluation settings, and a pair is scored on the forecasts that both made. "
        "A negative dm (Diebold-Mariano, on squared errors or log scores) favours the model over its rival; "
        "the test needs 8 forecasts, and twice the horizon."
    )
    return Table("Forecast comparison", pd.DataFrame(rows, columns=list(_COLUMNS)), "\n".join([note, *notes]))


def _vars(study: Study) -> dict[str, VarModel]:
    return {name: model for name, model in study.models.items() if isinstance(model, VarModel)}


def _evaluated(study: Study) -> dict[str, VarModel]:
    return {name: model for name, model in _vars(study).items() if model.evaluation != EvaluationSettings()}


def _entrants(study: Study) -> dict[str, VarModel]:
    return _evaluated(study) if asks_to_compare_forecasts(study) else _vars(study)


def _pairs(models: dict[str, VarModel]) -> list[tuple[str, str]]:
    return [(a, b) for a, b in combinations(models, 2) if set(models[a].variables) & set(models[b].variables)]


def _rows(
    one: Evaluation, other: Evaluation, variables: tuple[str, ...], others: tuple[str, ...]
) -> Iterator[tuple[Any, ...]]:
    shared = sorted(set(one.schedule.origins) & set(other.schedule.origins))
    origins = [[date - run.schedule.origins[0] for date in shared] for run in (one, other)]
    both = list(zip((one.errors, other.errors), (one, other), origins, (variables, others), strict=True))
    for name in (name for name in variables if name in others):
        for h in range(min(one.schedule.horizon, other.schedule.horizon)):
            # [model, squared error or log score, origin]
            scores = np.array(
                [
                    [
                        errors[0, rows, h, names.index(name)] ** 2,
                        run.log_scores[0, rows, h, names.index(name)],
                    ]
                    for errors, run, rows, names in both
                ]
            )
            scores = scores[..., ~np.isnan(scores[:, 0]).any(axis=0)]
            if count := scores.shape[-1]:
                excess, gain = scores[0] - scores[1]
                yield (
                    name,
                    h + 1,
                    count,
                    *np.sqrt(scores[:, 0].mean(axis=1)),
                    *diebold_mariano(excess, h + 1),
                    gain.mean(),
                    *diebold_mariano(-gain, h + 1),
                )
