"""Posterior probabilities of a study's models, on the same observations of the same series."""

from collections.abc import Generator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from wold.core.data.periods import Period
from wold.core.data.series import Dataset
from wold.core.dynamics.history import History
from wold.core.errors import InputError, listing, within
from wold.core.identification.ab import ABModel
from wold.core.identification.restricted import Restricted
from wold.core.numerics.parallel import Workers, single_threaded_blas
from wold.core.results.shapes import Table
from wold.core.settings import replace
from wold.core.study.equation_evidence import equation_groups
from wold.core.study.kinds.bvar import Bvar
from wold.core.study.kinds.equations import Equations
from wold.core.study.kinds.hierarchical import HierarchicalEstimator
from wold.core.study.kinds.var_family import VarPlan
from wold.core.study.study import Study
from wold.core.var.minnesota import minnesota_prior, scale_factor
from wold.core.var.priors import Minnesota
from wold.core.var.reduced_form import ReducedForm
from wold.core.var.sample import build_history

_COLUMNS = (
    "model",
    "probability",
    "log_marginal_likelihood",
    "log_restriction_factor",
    "group",
    "first",
    "last",
    "note",
)
_DRAWS = 2000  # accepted, under the posterior and under the prior: each pass rate is then good to about 2%


@dataclass
class _Group:
    """Models of the same series, and the dates that all of them explain."""

    variables: frozenset[str]
    first: Period
    last: Period
    models: dict[str, Bvar] = field(default_factory=dict)

    def admits(self, history: History) -> bool:
        """Models of mostly different dates, such as two subsamples, are not rivals."""
        shared = min(self.last, history.last) - max(self.first, history.first) + 1
        shorter = min(self.last - self.first + 1, history.periods)
        return self.variables == set(history.variables.names) and 2 * shared >= shorter

    def aligned(self, model: Bvar) -> Bvar:
        presample = max([model.lags, *(model.exogenous_lags if model.exogenous else ())])
        return replace(model, sample=(str(self.first + -presample), str(self.last)), draws=_DRAWS)


def can_compare(study: Study) -> bool:
    """Whether two or more of the study's models have a marginal likelihood."""
    return sum(not _why_none(model) for model in study.models.values()) > 1


def compare_models(
    study: Study,
    dataset: Dataset,
    workers: Workers,
    folder: Path = Path(),
    known: Mapping[str, Mapping[str, Any]] | None = None,
) -> Table:
    """One row a model, with its probability among its group or the reason that it has none.

    `known` holds the summaries of models that have just been run.
    """
    rows: dict[str, dict[str, Any]] = {
        name: {"note": _why_none(model)} for name, model in study.models.items()
    }
    with single_threaded_blas():
        for number, group in enumerate(_groups(study, dataset), 1):
            for name, row in _compare(group, dataset, study.seed, workers).items():
                rows[name] = row | {"group": number, "first": str(group.first), "last": str(group.last)}
        for rivals in equation_groups(study, dataset, folder, workers, known or {}):
            number = 1 + max(row.get("group", 0) for row in rows.values())
            rows |= {
                name: row | ({"group": number} if "first" in row else {}) for name, row in rivals.items()
            }
    frame = pd.DataFrame([{"model": name, **row} for name, row in rows.items()], columns=list(_COLUMNS))
    note = (
        "Models of the same kind and series form a group, are estimated again on the dates they share, and start "
        "with equal odds. Hyperparameters are integrated out. The restriction factor, the restrictions' posterior "
        "over their prior probability, is included in the marginal likelihood."
    )
    for reason, models in frame[frame["note"] != ""].groupby("note", sort=False)["model"]:
        note += f"\n{listing(models)}: {reason}"
    return Table("Model probabilities", frame.astype({"group": "Int64"}), note)


def _why_none(model: object) -> str:
    if isinstance(model, Equations) and model.method == "bayes":
        return ""
    if not isinstance(model, Bvar):
        return "Only Bayesian models are compared."
    if not isinstance(model.prior, Minnesota):
        return "The flat and Litterman priors are improper, so they have no marginal likelihood."
    return ""


def _groups(study: Study, dataset: Dataset) -> list[_Group]:
    groups: list[_Group] = []
    for name, model in study.models.items():
        if not isinstance(model, Bvar) or _why_none(model):
            continue
        with within("models", name):
            history = build_history(model, dataset)
        group = next((group for group in groups if group.admits(history)), None)
        if group is None:
            groups.append(group := _Group(frozenset(model.variables), history.first, history.last))
        group.first, group.last = max(group.first, history.first), min(group.last, history.last)
        group.models[name] = model
    return groups


def _compare(group: _Group, dataset: Dataset, seed: int, workers: Workers) -> dict[str, dict[str, Any]]:
    rows: dict[str, dict[str, Any]] = {}
    terms = set()
    fullest = max(group.models.values(), key=lambda model: (_minnesota(model).pandemic != "off", model.lags))
    for name, model in group.models.items():
        try:
            aligned = _with_scales_of(group.aligned(fullest), group.aligned(model), dataset)
            rows[name] = _evidence(aligned, dataset, seed, workers)
            terms.add(
                frozenset((r.term, r.series, r.number) for r in build_history(aligned, dataset).regressors)
            )
        except InputError as error:
            rows[name] = {"note": error.message}
    rivals = [row for row in rows.values() if "log_marginal_likelihood" in row]
    if len(rivals) == 1:
        rivals[0]["note"] = "No other model of the same series and dates has a marginal likelihood."
    elif rivals:
        logs = np.array([row["log_marginal_likelihood"] for row in rivals])
        for row, probability in zip(rivals, np.exp(logs - np.logaddexp.reduce(logs)), strict=True):
            row["probability"] = probability
            if len(terms) > 1:
                row["note"] = (
                    "The models' other regressors differ, and a loose prior on one counts heavily against it."
                )
    return rows


def _minnesota(model: Bvar) -> Minnesota:
    assert isinstance(model.prior, Minnesota)
    return model.prior


def _with_scales_of(source: Bvar, model: Bvar, dataset: Dataset) -> Bvar:
    """The default ψ depends on the lags, and the marginal likelihood on ψ, by enough to tilt a choice of lags."""
    prior = _minnesota(model)
    if isinstance(prior.scales, float | int):
        return model
    defaults = minnesota_prior(
        build_history(source, dataset), replace(_minnesota(source), scales=None)
    ).scales
    scales = dict(zip(source.variables, defaults.tolist(), strict=True)) | (prior.scales or {})
    return replace(model, prior=replace(prior, scales=scales, scale_factor=scale_factor(prior, len(scales))))


def _evidence(model: Bvar, dataset: Dataset, seed: int, workers: Workers) -> dict[str, Any]:
    """The marginal likelihood, from sampled hyperparameters however the model itself treats them."""
    plan = model.prepare(dataset, Path())
    assert isinstance(plan, VarPlan) and isinstance(plan.estimator, HierarchicalEstimator)
    if isinstance(plan.scheme, Restricted) and any(r.dated for r in plan.scheme.assumptions.restrictions):
        raise InputError(
            "Narrative restrictions are further evidence, so the model explains other data than the rest."
        )
    if isinstance(plan.scheme, ABModel) and plan.scheme.pattern.surplus:
        raise InputError("Its A and B restrict the covariance, which the prior does not allow for.")
    hierarchy = plan.estimator.hierarchy
    components = min(_DRAWS, hierarchy.most_components) if model.active_restrictions else 1
    estimator = HierarchicalEstimator(plan.estimator.settings, hierarchy, components if hierarchy.free else 0)
    posterior, factor = _result(estimator.reduced_form(seed, workers)), 0.0
    if model.active_restrictions:
        after = _pass_rate(plan, posterior, seed, workers)
        factor = np.log(after / _pass_rate(plan, estimator.prior_form(posterior, workers), seed + 1, workers))
    total = posterior.log_marginal_likelihood + factor
    return {"log_marginal_likelihood": total, "log_restriction_factor": factor, "note": ""}


def _pass_rate(plan: VarPlan, reduced: ReducedForm, seed: int, workers: Workers) -> float:
    for sample in plan.scheme.sample(reduced, _DRAWS, seed, workers):
        if len(sample.draws) and np.ptp(sample.draws.log_weight) > 0:
            raise InputError(
                "Zero restrictions weight the draws, and under the prior those weights have no reliable mean, "
                "so the restrictions' prior probability cannot be had."
            )
    return sample.summary.get("acceptance", 1.0)


def _result(steps: Generator[Any, None, Any]) -> Any:
    try:
        while True:
            next(steps)
    except StopIteration as end:
        return end.value
