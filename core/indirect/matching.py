"""Choose parameters so that the features of simulated samples match those of the data.

The features may be moments, an auxiliary model's estimates, or its scores. Every trial uses the same random numbers.
"""

import math
from collections.abc import Callable, Generator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np
lazy from scipy.special import fdtrc

from wold.core.errors import InputError, counted, listing
from wold.core.indirect.estimate import Estimate, Estimation, Log, Rank, Search, Unknowns
from wold.core.indirect.wald import MOST_FAILED, Spread
from wold.core.inference.distance import (
    FINE,
    MOST_STEPS,
    SIMULATION_LEEWAY,
    SIMULATION_ROUNDING,
    Landscape,
    Low,
    finish,
    minimise,
    squares,
)
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers, stream

Weight = Literal["optimal", "diagonal", "identity", "wald"]

FEW = 20  # samples: the least that a batch for the weights or the slopes has
_MOST_ROUNDS = 6
_TOLERANCE = 1e-5
# Weights from n samples move an estimate by about √(criterion/n) standard errors, so a poor fit needs more.
_PER_MISS, _MOST_WEIGHING = 40, 3000
_WILD = 50  # times the usual size of a sample's slope
_UNSETTLED = 9.0  # a fall in the criterion that would take a move of three standard errors


@dataclass(frozen=True, eq=False)
class Matching:
    """`simulate(point, batch)` gives [sample, feature], or None where the model has no solution.

    Each batch has its own fixed random numbers. Batch 0 is matched, and later ones measure the features' covariance.
    Threads call it at once. Under the weight "wald", batch 0 gives the covariance too, afresh at every point.
    """

    unknowns: Unknowns
    features: tuple[str, ...]
    observed: Array
    simulate: Callable[[Array, int], Array | None]
    weight: Weight = "optimal"
    rough: bool = False  # the features may jump as the parameters move
    stretch: int = 1  # the samples of batch 0 are this many times as long as the data
    scores: bool = False

    def usable(self, point: Array, batch: int = 0) -> Array | None:
        """The samples that have features, unless too many have none."""
        with np.errstate(all="ignore"):
            if (simulated := self.simulate(point, batch)) is None:
                return None
        fitted = np.isfinite(simulated).all(axis=1)
        return simulated[fitted] if fitted.mean() >= 1 - MOST_FAILED else None

    def unlikeliness(self, point: Array) -> float:
        """Minus twice the normal log density of the data's features; unlike the Wald statistic, spread costs."""
        with suppress(InputError):
            if (samples := self.usable(point)) is not None:
                spread = Spread.of(samples.T, self.features)
                return float(
                    spread.wald(self.observed[:, None])[0] - 2 * np.linalg.slogdet(spread.whitener)[1]
                )
        return math.inf


@dataclass(frozen=True, eq=False, kw_only=True)
class MatchFit(Estimate):
    matching: Matching
    mean: Array  # of the features in batch 0
    samples: Array  # [sample, feature] at the estimate, which gave their covariance
    axes: Array  # moves of about one standard error
    settled: bool  # the estimate is also the best under its own weights


def check_count(features: int, parameters: tuple[str, ...], *place: str) -> None:
    if features < len(parameters):
        raise InputError(
            f"There are fewer features than parameters: {counted(features, 'feature')} cannot identify "
            f"{len(parameters)} ({listing(parameters, most=8)}). Match more features, or estimate fewer parameters.",
            *place,
        )


def match(matching: Matching, seed: int, workers: Workers, starts: int = 3) -> Estimation[MatchFit]:
    log = Log(matching.unknowns)
    low, samples, whitener = yield from _search(matching, log, seed, workers, starts, _TOLERANCE)
    return _examine(matching, low, samples, whitener, log.trace, workers)


def nearest(matching: Matching, workers: Workers) -> Low:
    """The local estimate alone, for experiments of many estimates."""
    return finish(_search(matching, Log(matching.unknowns), 0, workers, 1, 1e-3))[0]


def _search(
    matching: Matching, log: Log, seed: int, workers: Workers, starts: int, tolerance: float
) -> Generator[Search, None, tuple[Low, Array, Array]]:
    """In rounds, each with weights from the last; gives the estimate, the samples at it, and the weights used."""
    size, rng = len(matching.features), stream(seed, "search")
    check_count(size, matching.unknowns.names, "auxiliary")
    point, low = matching.unknowns.start, None
    wanted = 0 if matching.weight == "wald" else max(200, 12 * size)
    samples = _fresh(matching, point, 0, workers)
    batches = math.ceil(wanted / len(samples))
    if wanted:
        samples = _fresh(matching, point, math.ceil(max(60, 4 * size) / len(samples)), workers)
    for round_ in range(_MOST_ROUNDS):
        whitener = _weights(matching, samples, final=round_ > 0)
        land = _landscape(matching, whitener, workers)
        start = land.begin(point, low.rough if low else matching.rough)
        start = replace(start, axes=low.axes) if low else start
        # Under the better weights of the second round, a poor fit earns another look around.
        wide = not round_ or (round_ == 1 and start.value > 3 * size)
        # The start's weights only have to lead towards better ones.
        most = 25 if not round_ and matching.weight in ("optimal", "diagonal") else MOST_STEPS
        descent = minimise(land, start, tolerance, starts if wide else 1, rng, most)
        stage = f"Matching, round {round_ + 1}"
        low = yield from log.follow(descent, stage, 1 - 0.6**round_, 1 - 0.6 ** (round_ + 1))
        settled, point = start.value - low.value < (1 if low.rough else 0.1) and round_ > 0, low.point
        needed = min(_PER_MISS * low.value, _MOST_WEIGHING) if round_ and low.value > 3 * size else 0
        if len(samples) < needed / 2:
            batches, settled = math.ceil(batches * needed / len(samples)), False
        if not settled:
            samples = _fresh(matching, point, batches, workers)
        if settled or matching.weight in ("identity", "wald"):
            break
    assert low is not None
    return low, samples, whitener


def _fresh(matching: Matching, point: Array, batches: int, workers: Workers) -> Array:
    """Batches that the search never sees; with none, batch 0."""
    values = listing((f"{n} = {v:.4g}" for n, v in zip(matching.unknowns.names, point, strict=True)), most=8)
    found = list[Array]()
    with np.errstate(all="ignore"):
        for batch in workers.map(partial(matching.simulate, point), range(1, 1 + batches) or [0]):
            if batch is None:
                raise InputError(f"The model cannot be simulated at {values}. Try other starting values.")
            found.append(batch)
    samples = np.concatenate(found)
    fitted = np.isfinite(samples).all(axis=1)
    if fitted.mean() < 1 - MOST_FAILED:
        raise InputError(
            f"At {values}, {np.sum(~fitted):,} of {len(samples):,} simulated samples have no features: either the "
            "simulation explodes, or the auxiliary model cannot be fitted to it. Try other starting values or "
            "bounds, or a simpler auxiliary model.",
            "auxiliary",
        )
    return samples[fitted]


def _weights(matching: Matching, samples: Array, final: bool) -> Array:
    """The matrix whose product with the gap has the criterion as its squared length."""
    if matching.weight == "wald" or (matching.weight == "optimal" and final):
        return Spread.of(samples.T, matching.features).whitener
    variances = samples.var(axis=0)
    if not variances.all():
        Spread.of(samples.T, matching.features)  # names the features that never vary
    if matching.weight == "optimal":
        # The start may be far off, so its correlations are not trusted to the last digit.
        correlations = np.atleast_2d(np.corrcoef(samples, rowvar=False)) + 1e-3 * np.eye(len(variances))
        return np.linalg.solve(np.linalg.cholesky(correlations), np.diag(variances**-0.5))
    if matching.weight == "identity":
        variances = np.full(len(variances), variances.mean())
    return np.diag(variances**-0.5)


def _landscape(matching: Matching, whitener: Array, workers: Workers) -> Landscape:
    def criterion(point: Array) -> Array | None:
        if (samples := matching.usable(point)) is None:
            return None
        gap = matching.observed - samples.mean(axis=0)
        if matching.weight != "wald":
            return squares(whitener @ gap)
        # Cholesky's factor, unlike eigenvectors, moves smoothly with the parameters.
        try:
            root = np.linalg.cholesky(np.atleast_2d(np.cov(samples @ whitener.T, rowvar=False)))
        except np.linalg.LinAlgError:
            return None
        return squares(np.linalg.solve(root, whitener @ gap))

    land = Landscape(criterion, matching.unknowns.region, workers, SIMULATION_LEEWAY, SIMULATION_ROUNDING)
    if matching.weight != "wald":
        return land
    # A model whose features are all over the place has a low Wald statistic for any data.
    return replace(land, cost=lambda point: matching.unlikeliness(point) - land.values(point[None])[0])


def _examine(
    matching: Matching, low: Low, samples: Array, used: Array, trace: Array, workers: Workers
) -> MatchFit:
    spread, matched = Spread.of(samples.T, matching.features), matching.usable(low.point)
    assert matched is not None
    for wanted in (FEW, 10 * FEW):  # a slope that seems to be noise gets a second look
        batches = 1 + math.ceil(max(wanted - len(matched), 0) / max(len(matched), FEW))
        slopes, noise = _slopes(
            matching, low, batches if matching.stretch == 1 else 1, spread.whitener, workers
        )
        if (
            not (rank := Rank.of(slopes, low, matching.unknowns.region, noise)).groups
            or len(matched) >= 10 * FEW
        ):
            break
    inflation, n = 1 + 1 / (len(matched) * matching.stretch), len(samples)
    spare = len(matching.features) - rank.basis.shape[1]
    if matching.weight in ("optimal", "wald"):
        # Weights estimated from n samples are a little less than optimal, and flatter themselves.
        weighted, penalty = slopes, (n - 1) * (n - 2) / ((n - 1 - spare) * (n - 2 - spare))
    else:
        back = used @ np.linalg.inv(spread.whitener)
        weighted, penalty = back.T @ back @ slopes, 1.0
    # Holding a weakly identified combination still would make every parameter that leans on it look too precise.
    moving = [(i,) not in rank.groups for i in range(len(low.point))]
    loose = Rank.of(slopes * moving, low, matching.unknowns.region)
    covariance = inflation * penalty * loose.sandwich(slopes.T @ weighted, weighted.T @ weighted)

    # Whatever the weights, the test is of the part of the gap that no move of the parameters could close.
    gap, moves = spread.whitener @ (matching.observed - matched.mean(axis=0)), slopes @ rank.basis
    left = gap - moves @ np.linalg.lstsq(moves, gap)[0]
    statistics: dict[str, float] = {
        "simulations": len(matched),
        "features": len(gap),
        "degrees_of_freedom": spare,
    }
    statistics["wald"] = float(spread.wald(matching.observed[:, None])[0])
    cautions = []
    if spare:
        j = float(left @ left / inflation)
        statistics |= {
            "j_statistic": j,
            "p_value": float(fdtrc(spare, n - spare, j * (n - spare) / (spare * (n - 1)))),
        }
    if any(len(group) > 1 for group in rank.groups):
        cautions.append(
            "The features do not identify every parameter: match more (for a VAR, covariances = true), or estimate "
            "fewer."
        )
    if not low.converged and _at_an_edge(matching, low):
        cautions.append(
            "The estimate is at the edge of the values for which the model can be solved and simulated, such as "
            "that of determinacy, so its standard errors are only a guide. Bounds can keep it away."
        )
    settled = matching.weight != "optimal" or gap @ gap - left @ left <= max(len(low.point), _UNSETTLED)
    if not settled:
        cautions.append(
            "The weights did not settle: under those of the estimate it is far from the best, so neither it nor "
            "the J test can be trusted. Match other features, or try other starting values."
        )
    simulated = matching.simulate(low.point, 0)
    if simulated is not None and (failed := len(simulated) - len(matched)):
        cautions.append(f"{failed} of {len(simulated)} simulated samples have no features, and are left out.")
    return MatchFit(
        matching.unknowns,
        low.point,
        trace,
        covariance,
        rank,
        low.converged,
        statistics,
        f"Standard errors count the noise of {counted(len(matched), 'simulated sample')}.",
        tuple(cautions),
        matching=matching,
        mean=matched.mean(axis=0),
        samples=samples,
        axes=low.axes,
        settled=bool(settled),
    )


def _at_an_edge(matching: Matching, low: Low) -> bool:
    nearby = low.point + 0.05 * np.vstack([low.axes.T, -low.axes.T])
    return any(matching.unknowns.region.holds(point) and matching.usable(point) is None for point in nearby)


def _slopes(
    matching: Matching, low: Low, batches: int, whitener: Array, workers: Workers
) -> tuple[Array, Array]:
    """Of the whitened binding function, and the part of their cross-product that is simulation noise."""

    def flat(point: Array) -> Array | None:
        """A sample without features stands at zero, which gives it a wild slope or none."""
        found = [matching.simulate(point, batch) for batch in range(batches)]
        if any(batch is None for batch in found):
            return None
        white = np.concatenate([batch for batch in found if batch is not None]) @ whitener.T
        return np.where(np.isfinite(white), white, 0).ravel()

    land = Landscape(flat, matching.unknowns.region, workers)
    # A step of a thousandth of a standard error stays clear of an auxiliary model's own tolerance.
    each = land.slopes(low.point, low.axes * (1 if low.rough else 10 * FINE))
    each = each.reshape(-1, len(whitener), len(low.point))
    if not low.rough:
        # Where one sample's auxiliary model fails, or leaps to another optimum, the difference is no slope.
        distances = np.linalg.norm(each - np.median(each, axis=0), axis=1)
        usual = np.median(distances, axis=0) + np.median(np.linalg.norm(each, axis=1), axis=0)
        sound = ((distances <= _WILD * usual) | (usual == 0)).all(axis=1) & each.any(axis=(1, 2))
        each = each[sound] if sound.mean() > 0.5 else each
    errors = (each - each.mean(axis=0)).reshape(-1, len(low.point))
    return each.mean(axis=0), errors.T @ errors / max(len(each) * (len(each) - 1), 1)
