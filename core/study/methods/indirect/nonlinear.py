"""The methods that describe a nonlinear model's simulations: the Wald test, matching, and experiments on both."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from wold.core.errors import InputError, within
from wold.core.indirect.auxiliary.base import Bound
from wold.core.indirect.bias import BiasExperiment, reach_notes, within_reach
from wold.core.indirect.estimate import Estimate, Estimation, Unknowns
from wold.core.indirect.estimator import WALD_SIMULATIONS, IndirectEstimator
from wold.core.indirect.matching import FEW, check_count, nearest
from wold.core.indirect.nonlinear.features import features_of
from wold.core.indirect.nonlinear.likelihood import Likelihood
from wold.core.indirect.nonlinear.problem import Problem
from wold.core.indirect.nonlinear.simulator import Simulator
from wold.core.indirect.nonlinear.stage import Stage
from wold.core.indirect.power import Hypothesis
from wold.core.indirect.testing import Variant, WaldTest, simulate
from wold.core.inference.distance import finish
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers, stream
from wold.core.study.methods.indirect.steps import (
    TEST_SIMULATIONS,
    FitOf,
    calibration_samples,
    simulations_for,
    wald_steps,
)
from wold.core.study.methods.indirect.trials import PowerDesign, Trials
from wold.core.study.outputs.laboratory import BIAS_OUTPUTS
from wold.core.study.outputs.wald import WALD_OUTPUTS
from wold.core.study.plan import Output, Progress


@dataclass(frozen=True, eq=False)
class Job:
    """A method that is ready to run, from the seed."""

    simulator: Simulator
    auxiliary: Bound
    steps: Callable[[int, FitOf, Workers], Iterator[Progress]]
    outputs: Sequence[Output]
    notes: Sequence[str] = ()


def _simulator(problem: Problem, auxiliaries: Sequence[Bound]) -> Simulator:
    """Of the observed variables, with the other series that these describe."""
    outside = dict.fromkeys(
        name for each in auxiliaries for name in each.series if name not in problem.observed
    )
    return Simulator.of(problem, problem.observed, tuple(outside))


def _check(simulator: Simulator, workers: Workers) -> None:
    """Says where the model explodes, if it does."""
    simulator.paths(simulator.runner.draws(FEW, at_once=False), workers)


class Matcher:
    """Simulated moments and indirect inference."""

    def __init__(self, problem: Problem) -> None:
        problem.require_observed()
        settings, smm = problem.settings, problem.settings.method == "smm"
        self.settings, self._place = settings, "moments" if smm else "auxiliary"
        with within(self._place):
            self.auxiliary = auxiliary = features_of(problem, settings.auxiliary)
        self.simulator = simulator = _simulator(problem, [auxiliary])
        self.runner, matching = simulator.runner, "parameters" if smm else settings.matching
        self.unknowns = problem.parameters.unknowns(self.runner.free)
        check_count(len(auxiliary.names), self.unknowns.names, self._place)
        count = settings.simulations or FEW
        if matching == "wald":
            count = simulations_for(settings.simulations, WALD_SIMULATIONS, len(auxiliary.names))
            if settings.stretch > 1:
                raise InputError("The Wald statistic needs samples as long as the data.", "stretch")
        width = self.runner.draws(count, settings.stretch * len(self.runner.sample)).width
        self._calibration = calibration_samples(settings.calibration, 0)
        self.estimator = IndirectEstimator(
            simulator.at,
            simulator.observed,
            self.unknowns,
            Variant(auxiliary),
            replace(self.runner.draws(count), width=width),
            "wald" if matching == "wald" else settings.weight,
            matching == "scores",
            self.runner.rough or auxiliary.rough,
            settings.stretch,
            "score: ",
        )

    def estimate(self, seed: int, workers: Workers) -> Estimation[Estimate]:
        estimator, data = self.estimator.seeded(seed), self.simulator.data(self.simulator.observed)
        _check(self.simulator.at(self.unknowns.start), workers)
        try:
            return (yield from estimator.estimate(data, self.settings.starts, self._calibration, workers))
        except InputError as error:
            error.place = (self._place,) if error.place == ("auxiliary",) else error.place
            raise


def wald_job(problem: Problem) -> Job:
    settings = problem.settings
    problem.require_observed()
    with within("auxiliary"):
        auxiliary = features_of(problem, settings.auxiliary)
    simulator = _simulator(problem, [auxiliary])
    count = simulations_for(settings.simulations, TEST_SIMULATIONS, len(auxiliary.names))
    variant, draws = (
        Variant(auxiliary, settings.trim, settings.trim_ends),
        simulator.runner.draws(count, at_once=False),
    )

    def steps(seed: int, fit_of: FitOf, workers: Workers) -> Iterator[Progress]:
        _check(simulator, workers)
        test = WaldTest(simulator, variant, draws.seeded(seed))
        return wald_steps(test, simulator.data(simulator.observed), None, 0, fit_of, workers)

    return Job(simulator, auxiliary, steps, WALD_OUTPUTS)


def power_job(stage: Stage, problem: Problem, folder: Path) -> Job:
    settings, design = stage.settings, PowerDesign(stage.settings, partial(features_of, problem), ("wald",))
    truth = _simulator(problem, [variant.auxiliary for variant in design.variants.values()])
    free, rival = truth.runner.free, stage.rival(folder)
    region = problem.parameters.unknowns(free).region
    draws = truth.runner.draws(
        simulations_for(settings.simulations, TEST_SIMULATIONS, design.features), at_once=False
    )
    with within("rival"):
        other = rival and Simulator.of(rival, truth.simulated, truth.outside)

    def steps(seed: int, fit_of: FitOf, workers: Workers) -> Iterator[Progress]:
        models = [stage.model, *([rival.model] if rival else [])]
        trials = Trials(settings, draws.seeded(seed), fit_of, workers, models, stage.digest)
        _check(truth, workers)
        design.rehearse(truth, trials)

        def attempt(point: Array) -> Hypothesis | None:
            with suppress(InputError):
                if np.array_equal(point, truth.point) or region.holds(point):
                    trials.rehearse(truth.at(point), design.main)
                    return Hypothesis(truth.at(point))
            return None

        with within("rival"):
            rivals = {"rival": _fitted(rival, other, truth, design.main, trials)} if rival and other else {}
        true = dict(zip(free, truth.point, strict=True))
        return design.run(trials, truth, true, attempt, "explodes or breaks its constraints", rivals)

    return Job(truth, design.main.auxiliary, steps, design.outputs(bool(rival)))


def _fitted(
    rival: Problem, simulator: Simulator, truth: Simulator, variant: Variant, trials: Trials
) -> Hypothesis:
    """As near to the truth as the rival can come: matched to the true model's mean features."""
    _check(simulator, trials.workers)
    if not (free := simulator.runner.free):
        return Hypothesis(simulator)
    variant, draws = Variant(variant.auxiliary), trials.draws.other("rival", 200)
    unknowns, rough = rival.parameters.unknowns(free), simulator.runner.rough or variant.auxiliary.rough
    estimator = IndirectEstimator(
        simulator.at, truth.observed, unknowns, variant, draws, "optimal", rough=rough
    )
    aim = simulate(truth, draws.other("aim", 1000), [variant], trials.workers)[0].reference().spread.mean
    point = nearest(estimator.aimed_at(aim, truth.data(truth.observed), trials.workers), trials.workers).point
    return Hypothesis(simulator.at(point), fitted=dict(zip(free, point, strict=True)))


def bias_job(stage: Stage, problem: Problem) -> Job:
    matcher = Matcher(problem)
    truth, notes = matcher.simulator, reach_notes(matcher.unknowns, matcher.simulator.point)
    method, note = _likelihood_method(stage, matcher.unknowns)

    def steps(seed: int, fit_of: FitOf, workers: Workers) -> Iterator[Progress]:
        def direct(data: Array, replication: int, alone: Workers) -> Array | None:
            played = stage.playing(truth.simulated, data[: len(truth.simulated)], truth.runner.sample)
            likelihood = _likelihood(played, method)
            likelihood.unknowns = bounded.unknowns
            found = finish(likelihood.estimate(int(stream(seed, "bias", replication).integers(2**62)), alone))
            return found.point if found.converged else None

        estimator = matcher.estimator.seeded(seed)
        many = replace(estimator.draws, count=max(200, 12 * len(matcher.auxiliary.names)))
        trials = Trials(stage.settings, many, fit_of, workers, [stage.model], stage.digest)
        _check(truth, workers)
        trials.rehearse(truth, estimator.variant)
        bounded = within_reach(estimator, truth, workers)
        return trials.of_bias(BiasExperiment(truth, bounded, direct if method else None))

    return Job(truth, matcher.auxiliary, steps, BIAS_OUTPUTS, [*notes, *filter(None, [note])])


def _likelihood(stage: Stage, method: str) -> Likelihood:
    return Likelihood(stage.problem(method, starts=1, simulations=None))


def _likelihood_method(stage: Stage, unknowns: Unknowns) -> tuple[str, str]:
    """The method that gives a likelihood of the same parameters, if one does; and a note."""
    for method in ("ml", "sml")[stage.settings.substeps > 1 :]:
        with suppress(InputError):
            if _likelihood(stage, method).unknowns.names == unknowns.names:
                return method, "The likelihood is simulated." * (method == "sml")
    return "", "Neither ml nor sml can estimate these parameters, so there is no comparison with them."
