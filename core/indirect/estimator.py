"""Estimate a model of any kind by matching an auxiliary model, and calibrate the estimate by repeating it."""

from collections.abc import Callable, Generator
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from wold.core.errors import InputError
from wold.core.indirect.draws import Draws
from wold.core.indirect.estimate import Estimate, Estimation, Search, Unknowns
from wold.core.indirect.linear.recovery import Recovery
from wold.core.indirect.matching import FEW, MatchFit, Matching, Weight, match, nearest
from wold.core.indirect.testing import Source, Variant, each_sample, simulate
from wold.core.indirect.wald import NORMAL_95, check_calibrated, monte_carlo_p
from wold.core.inference.distance import Landscape, Low, rescaled, squares
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers

WALD_SIMULATIONS = 300  # where they give the weights at every trial too
_OTHER_UNITS = np.log(30)  # between the spreads of a series in the data and in simulations


@dataclass(frozen=True, eq=False)
class IndirectEstimator:
    """`model` is None where there is no solution, and a Recovery if each trial finds its errors in the data."""

    model: Callable[[Array], Source | Recovery | None]
    series: tuple[str, ...]  # the rows of the data
    unknowns: Unknowns
    variant: Variant
    draws: Draws
    weight: Weight
    scores: bool = False
    rough: bool = False
    stretch: int = 1
    label: str = ""  # before the name of each score

    def __post_init__(self) -> None:
        if self.scores and not hasattr(self.variant.auxiliary.whole, "scores_at"):
            raise InputError(
                "This auxiliary model has no scores. Match its parameters, or choose a VAR.", "matching"
            )

    def seeded(self, seed: int) -> IndirectEstimator:
        return replace(self, draws=self.draws.seeded(seed))

    def matching(self, data: Array, workers: Workers) -> Matching:
        """For `data` [series, date]."""
        features = self.variant.of_data(data, self.series)
        if not self.scores:
            return self.aimed_at(features, data, workers)
        scores = Variant(self.variant.auxiliary.scores_at(self.variant.own(data, self.series)))
        matching = replace(self, variant=scores).aimed_at(scores.of_data(data, self.series), data, workers)
        return replace(matching, scores=True, features=tuple(self.label + name for name in matching.features))

    def aimed_at(self, features: Array, data: Array, workers: Workers) -> Matching:
        """At these `features`; the `data` matter only to a Recovery."""
        variant, alone = self.variant, Workers(1, workers.stop)
        common = replace(self.draws, batch=0, periods=self.stretch * self.draws.periods)

        def simulated(point: Array, batch: int) -> Array | None:
            try:
                model = self.model(np.array(point))
                source = model.recover(data).process if isinstance(model, Recovery) else model
            except InputError:
                return None
            draws = replace(self.draws, batch=batch, count=max(self.draws.count, FEW)) if batch else common
            return simulate(source, draws, [variant], alone)[0].features.T if source else None

        names = variant.auxiliary.names
        return Matching(self.unknowns, names, features, simulated, self.weight, self.rough, self.stretch)

    def nearest(self, data: Array, purpose: object, workers: Workers) -> Low | None:
        """The local estimate, on random numbers of its own; None if the data or the start allow none."""
        try:
            return nearest(replace(self, draws=self.draws.other(purpose)).matching(data, workers), workers)
        except InputError:
            return None

    def estimate(self, data: Array, starts: int, calibration: int, workers: Workers) -> Estimation[MatchFit]:
        started = replace(self, unknowns=replace(self.unknowns, start=self._start(data, workers)))
        found = yield from match(started.matching(data, workers), self.draws.seed, workers, starts)
        if not found.settled and self.stretch == 1:
            draws = replace(self.draws, count=max(self.draws.count, WALD_SIMULATIONS, 5 * len(found.mean)))
            moving = replace(self, weight="wald", draws=draws)
            if other := (yield from moving._from_the_path_of(found, data, workers)):
                return (
                    (yield from moving._calibrated(other, data, calibration, workers))
                    if calibration
                    else other
                )
        if calibration:
            return (yield from self._calibrated(found, data, calibration, workers))
        if isinstance(self.model(found.point), Recovery):
            caution = "Without calibration there is no J test, and the standard errors may be far too small."
            kept = {
                key: value for key, value in found.statistics.items() if key not in ("j_statistic", "p_value")
            }
            return replace(found, statistics=kept, cautions=(*found.cautions, caution))
        return found

    def _from_the_path_of(
        self, found: MatchFit, data: Array, workers: Workers
    ) -> Generator[Search, None, MatchFit | None]:
        """Search again from the likeliest point that it passed; None if that only leads to wilder features."""
        matching, path = self.matching(data, workers), found.trace[:: 1 + len(found.trace) // 40, :-1]
        heights = list(workers.map(matching.unlikeliness, path))
        matching = replace(matching, unknowns=replace(self.unknowns, start=path[np.argmin(heights)]))
        with suppress(InputError):
            other = yield from match(matching, self.draws.seed, workers, 1)
            if matching.unlikeliness(other.point) < min(heights) + 2 * len(found.mean):
                return replace(
                    other, note=f"{other.note} Held weights did not settle, so they move with the parameters."
                )
        return None

    def _start(self, data: Array, workers: Workers) -> Array:
        """Moved by powers of ten if its samples are in other units than the data; their weights would mislead."""
        draws, aim = self.draws.other("units", 4), _magnitudes(data[..., None])

        def gaps(point: Array) -> Array | None:
            if (model := self.model(point)) is None or isinstance(model, Recovery):
                return None
            return np.where(np.isfinite(aim), _magnitudes(model.samples(draws, 0)), 0) - np.nan_to_num(
                aim, neginf=0
            )

        def distance(point: Array) -> Array | None:
            # With a unit root the level is arbitrary, so it counts for less than the spread.
            return None if (found := gaps(point)) is None else squares((found * [[0.3], [1.0]]).ravel())

        if (first := gaps(start := self.unknowns.start)) is None or not (
            np.abs(first[1]) > _OTHER_UNITS
        ).any():
            return start
        land = Landscape(distance, self.unknowns.region, workers)
        return rescaled(land, land.begin(start, False), 0.5).point

    def _calibrated(self, found: MatchFit, data: Array, count: int, workers: Workers) -> Estimation[MatchFit]:
        """Standard errors and the J test from estimates on samples of the fitted model."""
        model, alone = self.model(found.point), Workers(1, workers.stop)
        truth = model.as_truth(model.recover(data)) if isinstance(model, Recovery) else model
        assert truth is not None
        # Fewer simulations add little to an estimate's noise; the data's criterion is found with as few.
        enough = min(self.draws.count, max(200, 12 * len(found.mean)))
        quick = replace(
            self, unknowns=replace(self.unknowns, start=found.point), draws=self.draws.other("", enough)
        )
        samples, lows = enumerate(each_sample(truth, self.draws.other("calibration", count))), list[Low]()
        so_far = Estimate(found.unknowns, found.point, found.trace)
        # A search that stops short counts where it stopped, as that of the data does.
        for done, low in enumerate(
            workers.map(lambda each: quick.nearest(each[1], each[0], alone), samples), 1
        ):
            lows += [low] if low else []
            yield Search(done / count, f"Calibrating · {done:,} of {count:,}", so_far)
        check_calibrated(count - len(lows), count, "estimate")
        errors, values = (
            np.array([low.point - found.point for low in lows]),
            np.sort([low.value for low in lows]),
        )
        statistics = {
            **found.statistics,
            "calibration_samples": count,
            "calibration_failed": count - len(lows),
        }
        if "p_value" in statistics:
            own = nearest(quick.matching(data, workers), workers).value
            statistics |= {"j_statistic": own, "p_value": monte_carlo_p(values, own)}
        note = (
            f"Standard errors and the J test come from repeating the estimate on {len(lows)} samples of the "
            "fitted model, so they allow for small-sample bias."
        )
        return replace(found, covariance=_covering(errors), statistics=statistics, note=note)


def _magnitudes(samples: Array) -> Array:
    """[2, series]: the logs of the median size and the median deviation, which a heavy tail does not move."""
    with np.errstate(all="ignore"):
        return np.log(
            np.median(np.abs([samples, samples - np.median(samples, axis=1, keepdims=True)]), axis=(2, 3))
        )


def _covering(errors: Array) -> Array:
    """The covariance whose normal intervals hold 90% of the `errors` [sample, parameter], whatever their tails."""
    sizes = np.quantile(np.abs(errors), 0.9, axis=0, method="weibull") / NORMAL_95
    tamed = np.clip(errors, -3 * sizes, 3 * sizes)
    scaled = tamed * sizes / np.maximum(np.linalg.norm(tamed, axis=0), 1e-300)
    return scaled.T @ scaled
