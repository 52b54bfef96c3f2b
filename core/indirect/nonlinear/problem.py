"""A nonlinear model set against its data: what every method starts from."""

from collections.abc import Sequence
from functools import cached_property

from wold.core.data.series import Dataset
from wold.core.equations.estimation.observations import with_exogenous
from wold.core.equations.model_file import ModelFile
from wold.core.equations.reading.bare import mentions
from wold.core.equations.residuals import Dated
from wold.core.errors import InputError, listing, unknown, within
from wold.core.indirect.nonlinear.parameters import Parameters
from wold.core.indirect.nonlinear.recursion import Mode, Program, Recursion, definitions
from wold.core.indirect.nonlinear.runner import Runner
from wold.core.indirect.nonlinear.sample import take_sample, without_data
from wold.core.indirect.nonlinear.settings import UNESTIMATED, NonlinearSettings
from wold.core.language.tree import Binary, Call, Name, Node

DEFAULT_PERIODS = 200
_BURN_IN = 200


class Problem:
    def __init__(self, settings: NonlinearSettings, model: ModelFile, dataset: Dataset) -> None:
        self.settings, self.dataset = settings, dataset
        self.model = model = with_exogenous(model, dataset)
        self.substeps = settings.steps_a_period
        with within(settings.place):
            defined = [name for name in definitions(model) if model.role(name)]
            self.parameters = Parameters(model, settings)
        self.variables = tuple(defined)
        self.observable = tuple(name for name in defined if name in dataset)
        self.outside = tuple(name for name in dataset if name not in defined)
        listed = settings.observed or tuple(name for name in model.observed if name in defined)
        for name in listed:
            if name not in self.observable:
                cause = (
                    unknown("series", name, dataset)
                    if name in defined
                    else unknown("variable", name, defined)
                )
                raise InputError(cause, "observed")
        self.observed = tuple(dict.fromkeys(listed)) or self.observable
        with within(settings.place):
            self.recursion = Recursion(self.parameters, self.observed, dataset, self.substeps)

    def require_recursive(self) -> None:
        with within(self.settings.place):
            for equation in self.model.equations:
                if equation.left not in self.variables:
                    raise equation.text.error(
                        f"Under {self.settings.method}, each equation needs one variable alone on its left."
                    )

    def require_observed(self) -> None:
        if not self.observed:
            raise InputError(
                f"None of {listing(self.variables, 'or', 6)} is a series in the data. Give a variable the name of "
                "its series, or define that series in the data.",
                "method",
            )

    @cached_property
    def free_program(self) -> Program:
        """Of the observed variables, running freely."""
        self.require_observed()
        with within(self.settings.place):
            return self.recursion.program(
                [self.recursion.variable(name, "free") for name in self.observed], "free"
            )

    def runner(self, outputs: Sequence[int], mode: Mode, columns: Sequence[Dated] = ()) -> Runner:
        """The program for these outputs, on a sample that also has `columns`."""
        settings, recursion, parameters = self.settings, self.recursion, self.parameters
        with within(settings.place):
            program = recursion.program(outputs, mode)
        needed, free_running = [*program.known, *columns], mode == "free"
        if settings.method == "simulate" and not needed:
            sample = without_data(settings.periods or DEFAULT_PERIODS)
        else:
            unbroken = bool(program.latent_states or (free_running and len(program.code.anchors)))
            sample = take_sample(needed, self.dataset, settings.sample, unbroken)
        scales = self._scales() if settings.method not in ("gmm", "nls", "sls") else []
        used = self._used(program)
        free = () if settings.method in UNESTIMATED else parameters.choose(used, scales)
        parameters.require_values(used, free)
        burn = _BURN_IN if settings.burn_in is None else settings.burn_in
        burn *= free_running and bool(program.latent_states)
        rough = recursion.is_rough(outputs, mode, free)
        return Runner(program, sample, parameters.values, free, self.substeps, burn, not free_running, rough)

    def notes(self, runner: Runner) -> list[str]:
        sample = runner.sample
        span = f", {sample.place(0)} to {sample.place(len(sample) - 1)}" * sample.dated
        notes = [*[f"{len(sample):,} observations{span}."] * (sample.origin is not None), *sample.notes]
        if 0 < len(self.observed) < len(self.variables):
            notes.append(f"Observed: {listing(self.observed, most=6)}.")
        if runner.free and (held := [name for name in self._used(runner.program) if name not in runner.free]):
            notes.append(f"Held fixed: {listing((f'{n} = {runner.values[n]:g}' for n in held), most=6)}.")
        return notes

    def _used(self, program: Program) -> list[str]:
        """Where shocks are at zero, their sizes and correlations are not."""
        return [
            name
            for name in program.parameters
            if self.settings.method not in ("gmm", "nls") or " " not in name
        ]

    def _scales(self) -> list[str]:
        """The shocks whose size only their s.d. can set: they move an observed or persistent variable, outside any
        comparison, and no parameter or latent variable multiplies them."""
        recursion, parameters, found = self.recursion, self.parameters, []
        scaling = {*self.model.names("parameter"), *recursion.definitions} - {
            *self.observed,
            *parameters.builtin,
        }
        pending: list[Node] = [
            text.tree
            for name, text in recursion.definitions.items()
            if name in self.observed or recursion.is_recursive(name)
        ]
        while pending:
            match node := pending.pop():
                case Name():
                    found.append(node.text)
                case Binary(operator="*" | "/"):
                    for side, other in (node.children, node.children[::-1]):
                        if scaling.isdisjoint(name for name, _ in mentions(other)):
                            pending.append(side)
                case Binary() if node.operator not in ("+", "-", "^"):
                    pass
                case Call(function="normcdf" | "sign"):
                    pass
                case _:
                    pending += node.children
        return found
