"""Marginal likelihoods of a study's equation models, on the same observations of the same series."""

from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from wold.core.data.periods import Period
from wold.core.data.series import Dataset
from wold.core.errors import InputError, listing, within
from wold.core.numerics.parallel import Workers
from wold.core.settings import replace
from wold.core.study.kinds.equations import Equations
from wold.core.study.methods.plan import EstimationPlan
from wold.core.study.plan import Plan
from wold.core.study.study import Study

Rows = dict[str, dict[str, Any]]


@dataclass(frozen=True, eq=False)
class _Entry:
    model: Equations
    plan: EstimationPlan

    @property
    def series(self) -> set[str]:
        form = self.plan.problem.form
        return {form.history.variables.names[i] for i in form.explained}

    @property
    def first(self) -> Period:
        return self.plan.history.first + self.plan.problem.form.presample

    @property
    def last(self) -> Period:
        return self.plan.history.last

    def rivals(self, other: _Entry) -> bool:
        if self.series != other.series:
            return False
        shared = min(self.last, other.last) - max(self.first, other.first) + 1
        return 2 * shared >= min(self.plan.problem.dates, other.plan.problem.dates)


def equation_groups(
    study: Study, dataset: Dataset, folder: Path, workers: Workers, known: Mapping[str, Mapping[str, Any]]
) -> Iterator[Rows]:
    """The rows of each group of rivals. `known` holds the summaries of models that need not be run again."""
    groups: list[dict[str, _Entry]] = []
    for name, model in study.models.items():
        if isinstance(model, Equations) and model.method == "bayes":
            with within("models", name):
                plan = model.prepare(dataset, folder)
            assert isinstance(plan, EstimationPlan)
            entry, problem = _Entry(model, plan), plan.problem
            if flat := [
                n for n, prior in zip(problem.names, problem.priors, strict=True) if not prior.proper
            ]:
                yield {name: {"note": f"The priors of {listing(flat, most=4)} are improper."}}
            elif group := next((g for g in groups if all(map(entry.rivals, g.values()))), None):
                group[name] = entry
            else:
                groups.append({name: entry})
    for group in groups:
        first, last = max(e.first for e in group.values()), min(e.last for e in group.values())
        rows: Rows = {}
        for name, entry in group.items():
            try:
                summary = known.get(name) if (entry.first, entry.last) == (first, last) else None
                rows[name] = _row(
                    summary or _estimated(entry, first, last, dataset, folder, study.seed, workers)
                )
            except InputError as error:
                rows[name] = {"note": error.message}
        yield _with_probabilities(rows)


def _estimated(
    entry: _Entry, first: Period, last: Period, dataset: Dataset, folder: Path, seed: int, workers: Workers
) -> Mapping[str, Any]:
    plan: Plan = entry.plan
    if (entry.first, entry.last) != (first, last):
        sample = (str(first + -entry.plan.problem.lead_in), str(last))
        plan = replace(entry.model, sample=sample).prepare(dataset, folder)
    (end,) = deque(plan.estimate(seed, workers), 1)
    assert end.fit is not None
    return end.fit().summary


def _row(summary: Mapping[str, Any]) -> dict[str, Any]:
    if "log_marginal_likelihood" not in summary:
        return {"note": "Its marginal likelihood could not be measured."}
    if "left_out" in summary:
        return {
            "note": "A diffuse start leaves out single values. Begin the sample where every series has data."
        }
    first, last = summary["estimation_sample"]
    note = " ".join(summary["warnings"])
    return {
        "log_marginal_likelihood": summary["log_marginal_likelihood"],
        "first": first,
        "last": last,
        "note": note,
    }


def _with_probabilities(rows: Rows) -> Rows:
    rivals = [row for row in rows.values() if "first" in row]
    if len({row["first"] for row in rivals}) > 1:
        for row in rivals:
            row["note"] = "A diffuse start makes the dates differ. Give all the same presample."
    elif len(rivals) == 1:
        rivals[0]["note"] = "No other equation model of the same series and dates has a marginal likelihood."
    elif rivals:
        logs = np.array([row["log_marginal_likelihood"] for row in rivals])
        for row, probability in zip(rivals, np.exp(logs - np.logaddexp.reduce(logs)), strict=True):
            row["probability"] = probability
    return rows
