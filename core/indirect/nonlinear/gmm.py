"""The generalised method of moments: each equation's error is uncorrelated with each instrument."""

import numpy as np
lazy from scipy.special import chdtrc

from wold.core.equations.reading.bare import mentions
from wold.core.errors import InputError, counted, listing, within
from wold.core.indirect.auxiliary.base import check_size
from wold.core.indirect.estimate import Estimate, Estimation, Log, Rank
from wold.core.indirect.nonlinear.problem import Problem
from wold.core.indirect.nonlinear.sandwich import kind_of_errors, long_run, require_finite
from wold.core.inference.distance import Landscape, minimise, squares
from wold.core.language.parser import parse_model
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers, stream

_MOST_ROUNDS = 300
_SETTLED = 1e-8  # in standard errors


def equation_errors(problem: Problem, also_used: set[str]) -> dict[str, int]:
    """Left side less right side of each equation that the data should meet, and each variable that nothing uses."""
    recursion, model, errors = problem.recursion, problem.model, {}
    texts = [
        *recursion.definitions.items(),
        *(("", e.text) for e in model.equations if e.left not in problem.variables),
    ]
    used = also_used | {name for owner, text in texts for name, _ in mentions(text.tree) if name != owner}
    with within(problem.settings.place):
        for number, equation in enumerate(model.equations, 1):
            name = equation.left if equation.left in problem.variables else ""
            if not name or name in problem.observed:
                errors[equation.tags.get("name") or name or f"equation {number}"] = recursion.side(
                    equation.text
                )
            elif name not in used:
                errors[name] = recursion.variable(name, "given")
        if not errors:
            raise InputError("No equation has an error: none explains a series of the data.")
        values, simulated = list(errors.values()), {"gmm": "smm", "nls": "sls"}[problem.settings.method]
        if hidden := recursion.random_states(values):
            raise InputError(
                f"The past of {listing(hidden)} depends on shocks that the data do not show. Use smm or indirect."
            )
        for name, value in errors.items():
            if not recursion.is_linear(value, recursion.draws):
                raise InputError(
                    f"The shocks do not enter {name} linearly, so its expectation must be simulated: use {simulated}."
                )
    return errors


class Gmm:
    def __init__(self, problem: Problem) -> None:
        settings, recursion = problem.settings, problem.recursion
        instruments, used = {recursion.graph.one: "1"} if settings.constant else {}, set[str]()
        for position, text in enumerate(settings.instruments):
            with within("instruments", position):
                instruments.setdefault(value := recursion.expression(text), text)
                used |= {name for name, _ in mentions(parse_model(text))}
                if recursion.shocks_in([value]):
                    raise InputError("An instrument must be known from the data, so it cannot hold a shock.")
        errors = equation_errors(problem, used)
        self.settings, self.errors, self.instruments = settings, tuple(errors), tuple(instruments.values())
        self.names = tuple(f"{e} × {z}" if z != "1" else e for e in self.errors for z in self.instruments)
        self.runner = problem.runner([*errors.values(), *instruments], "given")
        self.unknowns, sample = problem.parameters.unknowns(self.runner.free), self.runner.sample
        if len(self.names) < len(free := self.unknowns.names):
            raise InputError(
                f"There are fewer moment conditions than parameters: {counted(len(self.names), 'condition')} cannot "
                f"identify {len(free)} ({listing(free, most=8)}). Add instruments, or estimate fewer parameters.",
                "instruments",
            )
        with within("instruments"):
            check_size(len(self.names))
        if len(sample) <= len(self.names):
            raise InputError(
                f"The covariance of {len(self.names)} moment conditions is singular with only {len(sample)} "
                "observations. Use fewer instruments.",
                "instruments",
            )
        self.kind, self.lags, self._words = kind_of_errors(
            settings, sample, "hac" if sample.dated else "robust"
        )
        self._zeros = self.runner.draws(0)

    def parts(self, point: Array) -> tuple[Array, Array]:
        """The errors and the instruments, each [name, observation]."""
        found = self.runner.run(point, self._zeros, Workers())[..., 0]
        return found[: len(self.errors)], found[len(self.errors) :]

    def sums(self, point: Array) -> Array:
        errors, instruments = self.parts(point)
        return (errors @ instruments.T).ravel()

    def covariance(self, point: Array) -> Array:
        """Of the sums."""
        errors, instruments = self.parts(point)
        if self.kind == "classical":
            return np.kron(errors @ errors.T / errors.shape[1], instruments @ instruments.T)
        return long_run((errors[:, None] * instruments).reshape(len(self.names), -1).T, self.lags)

    def estimate(self, seed: int, workers: Workers) -> Estimation[Estimate]:
        settings, unknowns, sample = self.settings, self.unknowns, self.runner.sample
        errors, instruments = self.parts(unknowns.start)
        require_finite(instruments, self.instruments, sample, "instruments")
        require_finite(errors, self.errors, sample, settings.place)
        alike = _whitener(instruments @ instruments.T, self.instruments, "instruments")
        whitener = np.kron(np.eye(len(errors)), alike) / (np.sqrt(np.mean(errors**2)) or 1.0)
        log, rng, point, rough = Log(unknowns), stream(seed, "search"), unknowns.start, self.runner.rough
        settled = not settings.iterated
        for round_ in range(_MOST_ROUNDS if settings.iterated else 2):
            land = self._landscape(whitener, workers)
            descent = minimise(
                land, land.begin(point, rough), 1e-13, 1 if round_ > 1 else settings.starts, rng
            )
            low = yield from log.follow(
                descent, f"GMM, round {round_ + 1}", 1 - 0.6**round_, 1 - 0.6 ** (round_ + 1)
            )
            whitener = _whitener(self.covariance(low.point), self.names, "moment conditions")
            moved = np.linalg.norm(whitener @ (self.sums(low.point) - self.sums(point)))
            point, rough = low.point, low.rough
            if round_ and moved < _SETTLED:
                settled = True
                break
        low, slopes = self._landscape(whitener, workers).measured(low)
        rank, information = Rank.of(slopes[:-1], low, unknowns.region), slopes[:-1].T @ slopes[:-1]
        spare = len(self.names) - rank.basis.shape[1]
        test = {"j_statistic": low.value, "p_value": float(chdtrc(spare, low.value))} if spare else {}
        steps = f"Iterated GMM, in {round_ + 1} rounds" if settings.iterated else "Two-step GMM"
        return Estimate(
            unknowns,
            point,
            log.trace,
            rank.sandwich(information, information),
            rank,
            low.converged,
            {"degrees_of_freedom": spare, **test},
            f"{steps}. Weights and standard errors are {self._words}.",
            () if settled else (f"The weights had not settled after {_MOST_ROUNDS} rounds.",),
        )

    def _landscape(self, whitener: Array, workers: Workers) -> Landscape:
        return Landscape(lambda point: squares(whitener @ self.sums(point)), self.unknowns.region, workers)


def _whitener(covariance: Array, names: tuple[str, ...], what: str) -> Array:
    scales = np.sqrt(np.diag(covariance))
    scales[scales == 0] = np.inf
    shares, axes = np.linalg.eigh(covariance / np.outer(scales, scales))
    if not shares[0] > 1e-13:
        involved = listing(np.array(names)[np.abs(axes[:, 0]) > 0.02 * np.abs(axes[:, 0]).max()], most=6)
        raise InputError(
            f"The covariance of the {what} is singular: a combination of {involved} is always zero. Drop an "
            "instrument that repeats others, or an equation that holds exactly.",
            "instruments",
        )
    return (axes / np.sqrt(shares)).T / scales
