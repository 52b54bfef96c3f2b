"""`method = "power"` and `method = "bias"`: Monte Carlo experiments with the model as the truth."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from wold.core.equations.estimation.priors import prior_of
from wold.core.equations.model_file import ModelFile
from wold.core.equations.parameters import check_settable
from wold.core.equations.settings import ModelSettings
from wold.core.equations.solver import Solver
from wold.core.errors import InputError, within
from wold.core.indirect.draws import Draws
from wold.core.indirect.estimator import BiasExperiment, within_reach
from wold.core.indirect.experiment import Experiment
from wold.core.indirect.falseness import falsified, levels_of, movable
from wold.core.indirect.linear.likelihood import Likelihood
from wold.core.indirect.linear.recovery import obstacle
from wold.core.indirect.linear.settings import Test
from wold.core.indirect.linear.subject import Solved, Subject
from wold.core.indirect.power import REFITTING, TESTS, Hypothesis, PowerExperiment
from wold.core.indirect.testing import Variant, simulate
from wold.core.inference.region import Region
from wold.core.numerics.parallel import Workers
from wold.core.study.methods.indirect.common import IndirectFit, IndirectPlan, Request, for_simulation
from wold.core.study.methods.indirect.estimate import indirect_estimator
from wold.core.study.methods.indirect.trials import Study, identity_of, trials
from wold.core.study.outputs.laboratory import BIAS_OUTPUTS, MAIN, BiasStudy, PowerStudy, power_outputs
from wold.core.study.plan import Progress
from wold.core.study.solved import experiment_solver

_MOST_ALTERNATIVES = 8
_LONG_SAMPLE = 4000


def power_plan(request: Request) -> IndirectPlan:
    settings, observed = request.settings, request.unseen()
    with within(settings.place):
        everything = movable(request.model, settings)
    with within("falsified"):
        check_settable(request.model, settings.falsified)
    subject = request.subject(observed, list(dict.fromkeys(settings.falsified or everything)))
    levels, rivals = levels_of(settings.falseness), _rivals(request, subject)
    variants, lags = _variants(request, observed), getattr(settings.auxiliary, "lags", 1) or 1
    tests, notes = _tests(request, subject)

    def hypothesis(solved: Solved | None) -> Hypothesis:
        recovery, likelihood = None, None
        with suppress(InputError):
            recovery = request.recovery(solved) if solved and REFITTING & {*tests} else None
        with suppress(InputError):
            likelihood = Likelihood(solved, settings.periods, lags) if solved and "lr" in tests else None
        return Hypothesis(solved.process if solved else None, recovery, likelihood)

    def estimate(seed: int, workers: Workers) -> Iterator[Progress]:
        yield Progress(0.0, "Starting")
        truth, simulations = request.solved(subject), settings.simulations or 1000
        _rehearse(request, truth, list(variants.values()), bool(REFITTING & {*tests}), simulations, workers)
        if "lr" in tests:
            Likelihood(truth, settings.periods, lags)  # for the reason, if there is none
        false = (falsified(subject.solver.free, truth.free, level, subject.attempt) for level in levels)
        points, models = zip(*false, strict=True)
        fitted = {name: _fitted(request, name, rival, truth, seed, workers) for name, rival in rivals.items()}
        hypotheses = []
        for solved in (*models, *fitted.values()):
            workers.check()
            hypotheses.append(hypothesis(solved))
        experiment = PowerExperiment(
            truth.process,
            hypotheses,
            [*variants.values()],
            tests,
            settings.periods,
            simulations,
            settings.tails,
            lags,
            seed,
        )
        study = PowerStudy(
            subject.solver.free,
            truth.free,
            levels,
            np.array(points),
            [m is not None for m in models],
            fitted,
            [*variants],
            tests,
        )
        others = [rival.solver.model for rival in rivals.values()]
        yield from _run(request, truth, experiment, study, seed, workers, others)

    outputs = power_outputs(bool(settings.alternatives), bool(settings.trim), bool(rivals))
    choices = {"test": tuple(TESTS), "movable": everything}
    return IndirectPlan(request, subject, variants[MAIN, settings.trim], estimate, outputs, notes, choices)


def bias_plan(request: Request) -> IndirectPlan:
    settings = request.settings
    estimator = indirect_estimator(request, request.unseen(), {}, 100)
    if estimator.recovery:
        raise InputError(
            "Both estimators must estimate the same parameters, so the errors are as given.", "errors"
        )
    unknowns, notes = within_reach(estimator.unknowns, estimator.subject.solver.values)
    estimator = replace(estimator, unknowns=unknowns)

    def estimate(seed: int, workers: Workers) -> Iterator[Progress]:
        yield Progress(0.0, "Starting")
        truth = request.solved(estimator.subject)
        _rehearse(request, truth, [estimator.variant], False, estimator.simulations, workers)
        experiment = BiasExperiment(
            truth, estimator, Likelihood(truth, settings.periods), settings.periods, seed
        )
        yield from _run(request, truth, experiment, BiasStudy(unknowns.names, truth.free), seed, workers, [])

    if settings.matching == "scores" and not hasattr(estimator.variant.auxiliary.whole, "scores_at"):
        raise InputError("Only a VAR has scores to match.", "matching")
    return IndirectPlan(request, estimator.subject, estimator.variant, estimate, BIAS_OUTPUTS, notes, {})


def _run(
    request: Request,
    truth: Solved,
    experiment: Experiment,
    study: Study,
    seed: int,
    workers: Workers,
    rivals: list[ModelFile],
) -> Iterator[Progress]:
    settings = request.settings
    identity = identity_of(settings, seed, [request.model, *rivals])
    fit = partial(IndirectFit.of, truth, request, seed)
    return trials(experiment, study, settings.samples, settings.periods, identity, workers, fit)


def _variants(request: Request, observed: Sequence[str]) -> dict[tuple[str, float], Variant]:
    """By name and per cent trimmed; the first is the main one."""
    settings = request.settings
    if len(settings.alternatives) > _MOST_ALTERNATIVES:
        raise InputError(
            f"There are {len(settings.alternatives)}; the limit is {_MOST_ALTERNATIVES}.", "alternatives"
        )
    main = request.variant(settings.auxiliary, observed)
    variants = {(MAIN, main.trim): main, (MAIN, 0.0): replace(main, trim=0.0)}
    for name, auxiliary in settings.alternatives.items():
        if name.strip() in ("", MAIN):
            raise InputError(f"Choose a name other than '{MAIN}'.", "alternatives", name)
        variants[name, main.trim] = request.variant(auxiliary, observed, "alternatives", name)
    return variants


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


def _rehearse(
    request: Request, truth: Solved, variants: list[Variant], refits: bool, simulations: int, workers: Workers
) -> None:
    """Raise InputError with the reason for whatever would make every replication fail."""
    draws = Draws(0, "rehearsal", request.settings.periods, min(simulations, 3000))
    places = [
        (),
        *[()] * bool(request.settings.trim),
        *(("alternatives", n) for n in request.settings.alternatives),
    ]
    for variant, place in zip(variants, places, strict=False):
        try:
            simulate(truth.process, draws, [variant], workers)[0].reference()
        except InputError as error:
            raise InputError(error.message, *place or error.place) from None
    errors = []
    for sample in np.moveaxis(truth.process.samples(draws, 0), 2, 0)[: 10 * refits]:
        try:
            request.recovery(truth).recover(sample)
            return
        except InputError as error:
            errors.append(error)
    if errors:
        raise errors[0]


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
        data = truth.process.samples(Draws(seed, "long sample", _LONG_SAMPLE, 1, request.settings.tails), 0)[
            ..., 0
        ]
        lower, upper = np.array([prior_of(each, rows[each])[:2] for each in rival.solver.free]).T.copy()
        start = rival.solve(np.clip(start.free, lower, upper))
        return rival.solve(Likelihood(start, _LONG_SAMPLE).maximum(data, Region(lower, upper), workers).point)
