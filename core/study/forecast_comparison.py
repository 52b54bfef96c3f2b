"""A study's VARs against one another out of sample, on the forecasts that each pair has in common."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from wold.core.data.series import Dataset
from wold.core.errors import InputError, within
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers, single_threaded_blas
from wold.core.results.shapes import Table
from wold.core.study.evaluation import Entrant, Evaluation, run_evaluation
from wold.core.study.kinds.var_family import VarModel
from wold.core.study.study import Study
from wold.core.var.sample import build_history
from wold.core.var.schedule import EvaluationSettings
from wold.core.var.scores import diebold_mariano

_COLUMNS = [
    *("model", "rival", "variable", "horizon", "forecasts", "rmse", "rival_rmse", "dm", "dm_p"),
    *("log_score_gain", "log_score_dm", "log_score_dm_p"),
]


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
        found = list(_rows(runs[one], runs[other]))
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
    return Table("Forecast comparison", pd.DataFrame(rows, columns=_COLUMNS), "\n".join([note, *notes]))


def _vars(study: Study) -> dict[str, VarModel]:
    return {name: model for name, model in study.models.items() if isinstance(model, VarModel)}


def _evaluated(study: Study) -> dict[str, VarModel]:
    return {name: model for name, model in _vars(study).items() if model.evaluation != EvaluationSettings()}


def _entrants(study: Study) -> dict[str, VarModel]:
    return _evaluated(study) if asks_to_compare_forecasts(study) else _vars(study)


def _pairs(models: dict[str, VarModel]) -> list[tuple[str, str]]:
    return [(a, b) for a, b in combinations(models, 2) if set(models[a].variables) & set(models[b].variables)]


def _rows(one: Evaluation, other: Evaluation) -> Iterator[tuple[Any, ...]]:
    shared = sorted(set(one.schedule.origins) & set(other.schedule.origins))

    def scores(run: Evaluation, name: str, h: int) -> Array:
        """[squared error or log score, origin]"""
        at = (0, [date - run.schedule.origins[0] for date in shared], h, run.variables.index(name))
        return np.array([run.errors[at] ** 2, run.log_scores[at]])

    for name in (name for name in one.variables if name in other.variables):
        for h in range(min(one.schedule.horizon, other.schedule.horizon)):
            both = np.array([scores(one, name, h), scores(other, name, h)])
            both = both[..., ~np.isnan(both[:, 0]).any(axis=0)]
            if count := both.shape[-1]:
                (excess, gain), rmse = both[0] - both[1], np.sqrt(both[:, 0].mean(axis=1))
                by_error, by_density = diebold_mariano(excess, h + 1), diebold_mariano(-gain, h + 1)
                yield name, h + 1, count, *rmse, *by_error, gain.mean(), *by_density
