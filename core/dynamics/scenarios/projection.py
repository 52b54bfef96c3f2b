"""The predictive distribution of a case: paths, weighted by what its conditions say about the parameters."""

from collections.abc import Callable
from dataclasses import dataclass, fields

import numpy as np

from wold.core.dynamics.model import LinearModel
from wold.core.dynamics.scenarios.conditioning import conditioning_products
from wold.core.dynamics.scenarios.modesty import Modesty, modesty
from wold.core.dynamics.scenarios.outlook import Case
from wold.core.dynamics.scenarios.paths import Paths, draw_paths, path_weights
from wold.core.errors import InputError, listing
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers
from wold.core.numerics.quantiles import effective_size
from wold.core.results.draws import Weights
from wold.core.results.shapes import STATISTICS

MAX_BYTES = 4 * 2**30
MAX_PRODUCTS = 5 * 10**11
_CORRECTIONS = 4  # of a condition that is not quite linear, as a rule
_ADEQUATE_SHARE = 0.25
_FEWEST_EFFECTIVE = 200
_MOST_MISSED = 0.05
_WILD = 25  # times the shocks that a typical draw needs
_UNSETTLED = (
    "Approximate. The parameters were estimated again given the conditions, but the chains had not settled in the "
    "time allowed. The conditions hold in full, but the bands may be off centre."
)


@dataclass(frozen=True, eq=False)
class Relearnt:
    """A model whose draws have learnt from a case's conditions."""

    model: LinearModel
    settled: bool  # False if its chains were cut short


@dataclass(frozen=True, eq=False)
class Projection:
    relearnt: Relearnt | None  # if weights would not do
    paths: Paths
    weights: Weights
    modesty: Modesty | None
    notes: tuple[str, ...]  # what a reader must know of how the draws were weighted
    has_means: bool
    approximate: bool  # the weights are tempered, or the chains unsettled
    unrevised: Array | None  # the expected baseline in its own draws, if a scenario revises them

    def statistics(self, draws: Array, workers: Workers) -> Array:
        values = self.weights.statistics(draws, workers)
        if not self.has_means:
            values[..., STATISTICS.index("mean")] = np.nan
        return values

    @property
    def bytes(self) -> int:
        again = self.relearnt
        own = again.model.coefficients.nbytes + again.model.impact.nbytes if again else 0
        own += self.unrevised.nbytes if again and self.unrevised is not None else 0
        return own + sum(getattr(self.paths, field.name).nbytes for field in fields(self.paths))


Relearn = Callable[[Case, float, float], Relearnt | None]
"""From a case, the effective draws that its weights leave and the fewest that would do: a model that has learnt
from its conditions, if one can be had."""


def project(
    model: LinearModel,
    case: Case,
    seed: int,
    workers: Workers,
    relearn: Relearn,
    baseline: Projection | None = None,
) -> Projection:
    """A scenario goes on from its `baseline`, whose model may already have learnt from the baseline's conditions."""
    adequate = _ADEQUATE_SHARE * effective_size(path_weights(model))
    learnt: Array | float = 0.0
    settled = True
    if baseline and baseline.relearnt:
        model, settled = baseline.relearnt.model, baseline.relearnt.settled
        learnt = baseline.paths.log_density
    prior = path_weights(model)
    whole = baseline.paths if baseline and (baseline.paths.missed < 0).all() else None
    paths = draw_paths(model, case, seed, workers, whole)
    _require_delivered(model, case, paths, prior)
    unrevised = paths.expected_baseline if baseline and case.evidence else None
    density = paths.log_density - learnt
    effective, relearnt = effective_size(weighted(prior, density, 1.0)), None
    floor = min(_FEWEST_EFFECTIVE, adequate, effective_size(prior))
    informative = effective < adequate
    if informative and case.evidence and (relearnt := relearn(case, effective, floor)):
        model, settled = relearnt.model, relearnt.settled
        paths = draw_paths(model, case, seed, workers)
        prior, density, effective = path_weights(model), np.zeros(model.draws), np.inf
        _require_delivered(model, case, paths, prior)

    notes, power, missed = [] if settled else [_UNSETTLED], 1.0, paths.missed >= 0
    if missed.any():
        notes.append(
            f"{missed.sum():,} of {len(missed):,} draws cannot deliver the conditions, and are left out."
        )
        prior = prior * ~missed
        for values in (paths.values, paths.expected, paths.pushes):
            values[..., missed] = values[..., [missed.argmin()]]
    if effective < floor:
        power = _tempering(prior, density, floor)
        notes.insert(
            0,
            f"Approximate. Given the conditions, {np.count_nonzero(prior):,} draws are worth only {effective:,.0f}, "
            f"so their evidence about the parameters counts at {100 * power:.2g}% of its strength. They hold in "
            "full, but the bands may be too narrow and off centre. More draws reduce the error.",
        )
    if model.weights.has_point and (informative or (baseline and baseline.relearnt)):
        notes.append(
            "The conditions revise the parameters behind the bands but not the point estimate, whose path may "
            "therefore lie off their centre; q50 is the median."
        )
    weights = Weights(weighted(prior, density, power), model.weights.has_point)
    unusual = modesty(model, case, paths.pushes, weights, workers) if case.imposed else None
    if wild := case.shocks and _wild_share(paths.pushes, weights.values):
        notes.append(
            f"In {100 * wild:.2g}% of draws its shocks barely move what is assumed, so they must be enormous. "
            "The quantiles allow for that; means would be meaningless, and are left empty."
        )
    approximate = power < 1 or not settled
    return Projection(relearnt, paths, weights, unusual, tuple(notes), not wild, approximate, unrevised)


def products_per_draw(model: LinearModel, case: Case) -> int:
    """About how many multiplications the case's conditions take."""
    passes = 1 + _CORRECTIONS * any(condition.curve for condition in case.conditions)
    return passes * conditioning_products(case.conditions, model.coefficients, model.impact.shape[2])


def require_room(model: LinearModel, case: Case) -> None:
    (_, n, m), draws = model.impact.shape, len(path_weights(model))
    room = MAX_BYTES // (
        8 * len(case.regressors) * (3 * n + m if case.is_scenario else n + n * bool(case.given))
    )
    if draws > room:
        raise InputError(
            f"So long a forecast has room for {room:,} draws in its limit of {MAX_BYTES >> 30} GB. "
            "Use fewer periods or draws.",
            "periods",
        )
    if draws * (work := products_per_draw(model, case)) > MAX_PRODUCTS:
        raise InputError(
            f"Meeting {len(case.conditions):,} published and assumed values in {draws:,} draws would take too "
            f"long: the limit is {MAX_PRODUCTS // work:,} draws. Assume less, or use fewer draws."
        )


def _wild_share(pushes: Array, weights: Array) -> float:
    largest = np.abs(pushes).max(axis=(0, 1))
    return float(np.average(largest > _WILD * max(1.0, np.median(largest)), weights=weights))


def weighted(prior: Array, log_density: Array, power: float) -> Array:
    counted = (prior > 0) & np.isfinite(log_density)
    weights = np.zeros(len(prior))
    weights[counted] = prior[counted] * np.exp(power * (log_density[counted] - log_density[counted].max()))
    return weights


def _tempering(prior: Array, log_density: Array, effective: float) -> float:
    """The power of the density that leaves so many effective draws."""
    low, high = 0.0, 1.0
    for _ in range(40):
        power = (low + high) / 2
        enough = effective_size(weighted(prior, log_density, power)) >= effective
        low, high = (power, high) if enough else (low, power)
    return low


def _require_delivered(model: LinearModel, case: Case, paths: Paths, weights: Array) -> None:
    missed = paths.missed >= 0
    if weights @ missed <= _MOST_MISSED * weights.sum() and not (model.weights.has_point and missed[0]):
        return
    position = int(np.bincount(paths.missed[missed]).argmax())
    condition = case.conditions[position]
    if not condition.place:
        raise InputError(
            f"The model's shocks cannot account for the published value of {condition.label} together with the "
            "others. End the sample earlier, or switch the ragged edge off.",
            "ragged_edge",
        )
    named = [model.shocks.names[j] for j in case.shocks] if position >= len(case.kept) else []
    subject = f"The {listing(named)} shock{'s' * (len(named) > 1)}" if named else "The model's shocks"
    raise InputError(
        f"{subject} cannot deliver {condition.label}: there is no effect on it by then, or none left once the "
        f"other conditions hold. {'Name more shocks, or assume' if named else 'Assume'} less.",
        *condition.place,
    )
