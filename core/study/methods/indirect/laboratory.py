"""`method = "power"` and `method = "bias"`: Monte Carlo experiments with a model of equations as the truth."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from wold.core.equations.estimation.priors import prior_of
from wold.core.equations.parameters import check_settable
from wold.core.equations.settings import ModelSettings
from wold.core.equations.solver import Solver
from wold.core.errors import InputError, within
from wold.core.indirect.auxiliary.base import bind
from wold.core.indirect.bias import BiasExperiment, reach_notes, within_reach
from wold.core.indirect.draws import Draws
from wold.core.indirect.falseness import movable
from wold.core.indirect.linear.likelihood import Likelihood
from wold.core.indirect.linear.recovery import obstacle
from wold.core.indirect.linear.subject import Solved, Subject
from wold.core.indirect.power import REFITTING, TESTS, Hypothesis
from wold.core.indirect.settings import Test
from wold.core.indirect.testing import each_sample
from wold.core.inference.region import Region
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers
from wold.core.study.methods.indirect.common import IndirectPlan, Request, for_simulation
from wold.core.study.methods.indirect.estimate import estimated_subject, indirect_estimator
from wold.core.study.methods.indirect.steps import TEST_SIMULATIONS
from wold.core.study.methods.indirect.trials import PowerDesign, Trials
from wold.core.study.outputs.laboratory import BIAS_OUTPUTS
from wold.core.study.plan import Progress
from wold.core.study.solved import experiment_solver

_LONG_SAMPLE = 4000


def power_plan(request: Request) -> IndirectPlan:
    observed = request.unseen()
    request = request.described(observed)
    settings = request.settings
    with within(settings.place):
        everything = movable(request.model, settings)
    with within("falsified"):
        check_settable(request.model, settings.falsified)
    subject = request.subject(observed, list(dict.fromkeys(settings.falsified or everything)))
    rivals, (tests, notes) = _rivals(request, subject), _tests(request, subject)
    design = PowerDesign(settings, lambda auxiliary: bind(auxiliary, observed), tests)
    draws, refits = request.draws(settings.periods, TEST_SIMULATIONS, design.features), REFITTING & {*tests}

    def estimate(seed: int, workers: Workers) -> Iterator[Progress]:
        def hypothesis(solved: Solved) -> Hypothesis:
            workers.check()
            recovery, likelihood = None, None
            with suppress(InputError):
                recovery = request.recovery(solved) if refits else None
            with suppress(InputError):
                likelihood = Likelihood(solved, settings.periods, design.lags) if "lr" in tests else None
            return Hypothesis(solved.process, recovery, likelihood, _values(solved))

        yield Progress(0.0, "Starting")
        truth, models = (
            request.solved(subject),
            [request.model, *(each.solver.model for each in rivals.values())],
        )
        trials = Trials(settings, draws.seeded(seed), request.fit_of(truth, seed), workers, models)
        design.rehearse(truth.process, trials)
        if refits:
            _rehearse_recovery(request, truth, draws)
        if "lr" in tests:
            Likelihood(truth, settings.periods, design.lags)  # for the reason, if there is none
        yield from design.run(
            trials,
            truth.process,
            _values(truth),
            lambda point: hypothesis(solved) if (solved := subject.attempt(point)) else None,
            "has no unique stable solution",
            {
                name: hypothesis(_fitted(request, name, each, truth, seed, workers))
                for name, each in rivals.items()
            },
        )

    outputs, choices = design.outputs(bool(rivals)), {"test": tuple(TESTS), "movable": everything}
    return IndirectPlan(request, subject, design.main, estimate, outputs, notes, choices)


def bias_plan(request: Request) -> IndirectPlan:
    settings, observed = request.settings, request.unseen()
    if settings.errors in ("exact", "liml"):
        raise InputError(
            "Both estimators must estimate the same parameters, so the errors are as given.", "errors"
        )
    request = request.described(observed, len(request.model.estimated))
    subject = estimated_subject(request, observed, {})
    estimator = indirect_estimator(request, subject, settings.periods, 100)
    notes = reach_notes(estimator.unknowns, subject.solver.values)

    def estimate(seed: int, workers: Workers) -> Iterator[Progress]:
        def direct(data: Array, replication: int, alone: Workers) -> Array | None:
            top = likelihood.maximum(data, bounded.unknowns.region, alone)
            return top.point if top.converged else None

        yield Progress(0.0, "Starting")
        truth, seeded = request.solved(subject), estimator.seeded(seed)
        trials = Trials(settings, seeded.draws, request.fit_of(truth, seed), workers, [request.model])
        trials.rehearse(truth.process, seeded.variant)
        likelihood = Likelihood(truth, settings.periods)
        bounded = within_reach(seeded, truth.process, workers)
        yield from trials.of_bias(BiasExperiment(truth.process, bounded, direct))

    return IndirectPlan(request, subject, estimator.variant, estimate, BIAS_OUTPUTS, notes, {})


def _values(solved: Solved) -> dict[str, float]:
    return dict(zip(solved.subject.solver.free, solved.free, strict=True))


def _tests(request: Request, subject: Subject) -> tuple[tuple[Test, ...], list[str]]:
    """One that cannot be run is an error if it was asked for by name, and otherwise a note."""
    settings, reasons = request.settings, dict[Test, str]()
    wanted: Sequence[Test] = settings.tests or ("wald", "wald_refit", "lr")
    if cause := "they are as given" if settings.errors == "given" else obstacle(subject):
        reasons = dict.fromkeys(REFITTING, f"The errors are not recovered, as {cause}.")
    if len(subject.observed) > len(subject.active_shocks) + len(subject.measured):
        reasons["lr"] = "With more observed series than shocks there is no likelihood."
    notes = [f"There is no test {test}. {reasons[test]}" for test in wanted if test in reasons]
    if notes and settings.tests:
        raise InputError(notes[0], "tests")
    return tuple(test for test in TESTS if test in wanted and test not in reasons), notes


def _rehearse_recovery(request: Request, truth: Solved, draws: Draws) -> None:
    """Raises InputError with the reason, if the errors can be recovered from none of a few samples."""
    recovery, (*samples, last) = (
        request.recovery(truth),
        each_sample(truth.process, draws.other("rehearsal", 10)),
    )
    for sample in samples:
        with suppress(InputError):
            recovery.recover(sample)
            return
    recovery.recover(last)


def _rivals(request: Request, subject: Subject) -> dict[str, Subject]:
    """Each with its estimated parameters free, if they are to be fitted."""
    settings, solvers = request.settings, {}
    for name, experiment in settings.experiments.items():
        changed = experiment_solver(subject.solver, experiment)
        solvers[name] = changed.model, changed.fixed, experiment.parameters
    if (rival := settings.rival) and (rival.file or rival.text):
        with within("rival"):
            model = ModelSettings(file=rival.file, text=rival.text).read(request.folder)
        solvers["rival" if "rival" not in solvers else "rival model"] = for_simulation(model), {}, {}
    rivals = {}
    for name, (model, fixed, held) in solvers.items():
        with within(*_place(request, name)):
            free = [each for each in model.estimated if each not in held] if settings.fit_rivals else []
            rivals[name] = Subject(Solver(model, free, fixed), subject.observed)
    return rivals


def _place(request: Request, name: str) -> tuple[str, ...]:
    return ("experiments", name) if name in request.settings.experiments else ("rival",)


def _fitted(
    request: Request, name: str, rival: Subject, truth: Solved, seed: int, workers: Workers
) -> Solved:
    """As near to the truth as the rival can come: at its maximum likelihood on a long true sample."""
    with within(*_place(request, name)):
        start, rows = rival.solve(rival.solver.values), rival.solver.model.estimated
        if not rival.solver.free:
            return start
        data = next(
            each_sample(truth.process, Draws(seed, "long sample", _LONG_SAMPLE, 1, request.settings.tails))
        )
        lower, upper = np.array([prior_of(each, rows[each])[:2] for each in rival.solver.free]).T.copy()
        start = rival.solve(np.clip(start.free, lower, upper))
        return rival.solve(Likelihood(start, _LONG_SAMPLE).maximum(data, Region(lower, upper), workers).point)
