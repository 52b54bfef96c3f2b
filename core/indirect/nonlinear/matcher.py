"""Simulated moments, indirect inference and the Wald test, for a nonlinear model."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from wold.core.errors import InputError, within
from wold.core.indirect.auxiliary.terms import Described
from wold.core.indirect.estimate import Estimate, Estimation
from wold.core.indirect.matching import MOST_FAILED, Matching, check_count, match
from wold.core.indirect.nonlinear.features import Features
from wold.core.indirect.nonlinear.problem import Problem
from wold.core.indirect.testing import Outcome
from wold.core.indirect.verdict import Verdict
from wold.core.indirect.wald import Reference
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers, blocks

_USUAL_SIMULATIONS, _WALD_SIMULATIONS, _TEST_SIMULATIONS = 20, 300, 1000
_BATCH = 50


class Matcher:
    def __init__(self, problem: Problem) -> None:
        self.settings = settings = problem.settings
        self._matching = settings.matching if settings.method == "indirect" else "parameters"
        usual = _WALD_SIMULATIONS if self._matching == "wald" else _USUAL_SIMULATIONS
        self.features = Features(problem, settings.simulations or usual)
        self.posed = self.features.posed
        self.unknowns = problem.parameters.unknowns(self.posed.free)
        check_count(len(self.features.auxiliary.names), self.unknowns.names, self.features.place)
        if self._matching == "wald" and settings.stretch > 1:
            raise InputError("The Wald statistic needs samples as long as the data.", "stretch")
        self._long = replace(self.posed.runner, periods=settings.stretch * len(self.posed.runner.sample))

    def estimate(self, seed: int, workers: Workers) -> Estimation[Estimate]:
        settings, features, auxiliary = self.settings, self.features, self.features.auxiliary
        long, short = (replace(each, seed=seed, workers=workers) for each in (self._long, self.posed.runner))
        short, common = replace(short, simulations=max(short.simulations, _USUAL_SIMULATIONS)), long.draws(0)

        def simulate(point: Array, batch: int) -> Array:
            runner, draws = (short, short.draws(batch)) if batch else (long, common)
            return features.simulated(auxiliary, runner, point, draws)

        try:
            features.check(long, self.unknowns.start, common)
            if scores := self._matching == "scores":
                with within("matching"):
                    auxiliary = auxiliary.scores_at(features.data)
            matching = Matching(
                self.unknowns,
                tuple(f"score: {name}" if scores else name for name in auxiliary.names),
                auxiliary.of_data(features.data),
                simulate,
                "wald" if self._matching == "wald" else settings.weight,
                self.posed.rough
                or (isinstance(auxiliary.whole, Described) and auxiliary.whole.columns.rough),
                settings.stretch,
            )
            return (yield from match(matching, seed, workers, settings.starts))
        except InputError as error:
            error.place = (features.place,) if error.place == ("auxiliary",) else error.place
            raise


class GivenTest:
    """The indirect Wald test, with every parameter as given."""

    def __init__(self, problem: Problem) -> None:
        self.wanted = problem.settings.simulations or _TEST_SIMULATIONS
        self.features = Features(problem, min(self.wanted, _BATCH))

    def verdicts(self, seed: int, workers: Workers) -> Iterator[tuple[int, Verdict]]:
        """From time to time, the number of simulations so far and the verdict on them."""
        features, point, names = self.features, np.empty(0), self.features.auxiliary.names
        runner = replace(features.posed.runner, seed=seed, workers=workers)
        data, found = features.check(runner, point, runner.draws(0)), np.empty((self.wanted, len(names)))
        batches, first = blocks(self.wanted, _BATCH), runner.sample.origin
        assert first is not None

        def simulate(batch: slice) -> Array:
            part = replace(runner, simulations=batch.stop - batch.start)
            return features.simulated(features.auxiliary, part, point, part.draws(batch.start))

        due = 4 * len(names) + 20
        for batch, simulated in zip(batches, workers.map(simulate, batches), strict=True):
            found[batch] = simulated
            if batch.stop < min(due, self.wanted):
                continue
            due, so_far = batch.stop + batch.stop // 5, found[: batch.stop]
            # The data could be fitted, so comparing them with the samples that can be keeps the test exact.
            reference = reference_of(so_far, names)
            outcome = Outcome(data, float(reference.spread.wald(data[:, None])[0]), reference, None)
            yield batch.stop, Verdict(outcome, names, None, np.empty(0), 0, first)


def reference_of(simulated: Array, names: Sequence[str]) -> Reference:
    """Of the samples [sample, feature] that have features; raises InputError if too many have none."""
    fitted = np.isfinite(simulated).all(axis=1)
    return Reference.of((simulated[fitted] if fitted.mean() >= 1 - MOST_FAILED else simulated).T, names)
