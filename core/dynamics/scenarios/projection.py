"""The predictive distribution of a case: paths, weighted by what its conditions say about the parameters."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields

import numpy as np

from wold.core.dynamics.model import LinearModel
from wold.core.dynamics.scenarios.conditions import Condition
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
_ADEQUATE_SHARE = 0.25
FEWEST_EFFECTIVE = 200
_MOST_MISSED = 0.05
_WILD = 25  # times the shocks that a typical draw needs


@dataclass(frozen=True, eq=False)
class Projection:
    relearnt: LinearModel | None  # the model estimated again on the conditions, if weights would not do
    paths: Paths
    weights: Weights
    modesty: Modesty | None
    notes: tuple[str, ...]  # what a reader must know of how the draws were weighted
    has_means: bool = True

    def statistics(self, draws: Array, workers: Workers) -> Array:
        values = self.weights.statistics(draws, workers)
        if not self.has_means:
            values[..., STATISTICS.index("mean")] = np.nan
        return values

    @property
    def bytes(self) -> int:
        own = self.relearnt.coefficients.nbytes + self.relearnt.impact.nbytes if self.relearnt else 0
        return own + sum(getattr(self.paths, field.name).nbytes for field in fields(self.paths))


Relearn = Callable[[Sequence[Condition], Array, float], LinearModel | None]
"""From conditions, regressors and the effective draws that weights leave: the model estimated again, if it can be."""


def project(
    model: LinearModel,
    case: Case,
    seed: int,
    workers: Workers,
    relearn: Relearn,
    baseline: Projection | None = None,
) -> Projection:
    """A scenario goes on from its `baseline`, whose model may already have learnt from the baseline's conditions."""
    learnt: Array | float = 0.0
    if baseline and baseline.relearnt:
        model, learnt = baseline.relearnt, baseline.paths.log_density
    prior = path_weights(model)
    room = MAX_BYTES // (8 * len(case.regressors) * len(model.variables) * (4 if case.is_scenario else 1))
    if len(prior) > room:
        raise InputError(
            f"So long a forecast has room for {room:,} draws. Use fewer periods or draws.", "periods"
        )
    whole = baseline.paths if baseline and (baseline.paths.missed < 0).all() else None
    paths = draw_paths(model, case, seed, workers, whole)
    _require_delivered(model, case, paths, prior)
    density, adequate = paths.log_density - learnt, _ADEQUATE_SHARE * effective_size(prior)
    effective, relearnt = effective_size(_weighted(prior, density, 1.0)), None
    if (
        effective < adequate
        and case.evidence
        and (again := relearn(case.conditions, case.regressors, effective))
    ):
        model, paths, relearnt = again, draw_paths(again, case, seed, workers), again
        prior, density, effective = path_weights(again), np.zeros(again.draws), np.inf

    notes, power, missed = [], 1.0, paths.missed >= 0
    if missed.any():
        notes.append(
            f"{missed.sum():,} of {len(missed):,} draws cannot deliver the conditions, and are left out."
        )
        prior = prior * ~missed
        for values in (paths.values, paths.expected, paths.pushes):
            values[..., missed] = values[..., [missed.argmin()]]
    if effective < (floor := min(FEWEST_EFFECTIVE, adequate)):
        power = _tempering(prior, density, floor)
        notes.append(
            f"The conditions are so informative about the parameters that {len(prior):,} draws are worth only "
            f"{effective:,.0f}. So that the bands do not collapse, that evidence counts at {power:.0%} of its "
            "strength; the conditions themselves hold in full."
        )
    weights = Weights(_weighted(prior, density, power), model.weights.has_point)
    unusual = modesty(model, case, paths.pushes, weights, workers) if case.imposed else None
    if wild := case.shocks and _wild_share(paths.pushes, weights.values):
        notes.append(
            f"In {100 * wild:.2g}% of draws its shocks barely move what is assumed, so they must be enormous. "
            "The quantiles allow for that; means would be meaningless, and are left empty."
        )
    return Projection(relearnt, paths, weights, unusual, tuple(notes), not wild)


def _wild_share(pushes: Array, weights: Array) -> float:
    largest = np.abs(pushes).max(axis=(0, 1))
    return float(np.average(largest > _WILD * max(1.0, np.median(largest)), weights=weights))


def _weighted(prior: Array, log_density: Array, power: float) -> Array:
    counted = (prior > 0) & np.isfinite(log_density)
    weights = np.zeros(len(prior))
    weights[counted] = prior[counted] * np.exp(power * (log_density[counted] - log_density[counted].max()))
    return weights


def _tempering(prior: Array, log_density: Array, effective: float) -> float:
    """The power of the density that leaves so many effective draws."""
    low, high = 0.0, 1.0
    for _ in range(40):
        power = (low + high) / 2
        enough = effective_size(_weighted(prior, log_density, power)) >= effective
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
