"""A fitted nonlinear model, and its outputs."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, Protocol

import numpy as np
import pandas as pd

from wold.core.equations.residuals import Dated
from wold.core.indirect.estimate import Estimate, Estimation, Unknowns
from wold.core.indirect.nonlinear.gmm import Gmm
from wold.core.indirect.nonlinear.importance import Averager
from wold.core.indirect.nonlinear.least_squares import LeastSquares
from wold.core.indirect.nonlinear.likelihood import Likelihood, Maximum
from wold.core.indirect.nonlinear.runner import Runner
from wold.core.indirect.nonlinear.simulator import Paths
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers
from wold.core.results.axes import Axis
from wold.core.results.draws import Weights
from wold.core.results.shapes import Bands, Curves, Observed, Table
from wold.core.settings import Settings, about
from wold.core.study.plan import NoOptions, Output

_PERCENTILES = tuple(range(1, 100))


class Estimator(Protocol):
    runner: Runner
    unknowns: Unknowns

    def estimate(self, seed: int, workers: Workers) -> Estimation[Estimate]: ...


class PathOptions(Settings, frozen=True, kw_only=True):
    count: Annotated[int, about("Paths", "How many of the simulations to show.", ge=1, le=200)] = 1


@dataclass(frozen=True, eq=False)
class NonlinearFit:
    """With no estimate among its findings, at the values as they stand."""

    estimator: Estimator | None
    paths: Paths | None
    seed: int
    summary: Mapping[str, Any]
    finding: Any = None

    @property
    def point(self) -> Array:
        if isinstance(self.finding, Estimate):
            return self.finding.point
        return self.estimator.unknowns.start if self.estimator else np.empty(0)

    def simulated(self, workers: Workers) -> Array:
        assert self.paths is not None
        names = self.estimator.unknowns.names if self.estimator else ()
        return self.paths.at(dict(zip(names, self.point.tolist(), strict=True)), self.seed, workers)


def simulated_paths(fit: NonlinearFit, options: PathOptions, workers: Workers) -> Curves:
    assert fit.paths is not None
    paths = fit.simulated(workers)[..., : options.count].mT
    x, data = _against_data(fit.paths, paths.shape[2])
    lines = [f"simulation {number + 1}" for number in range(paths.shape[1])]
    if data is not None:
        paths, lines = np.concatenate([paths, data[:, None]], axis=1), [*lines, "data"]
    note = "Each simulation has shocks of its own, so it shares the data's character and not their history."
    variables = _variables(fit.paths, fit.paths.names)
    return Curves(
        "Simulations", variables, Axis("source", tuple(lines)), x, paths, note=note * (data is not None)
    )


def ranges(fit: NonlinearFit, options: NoOptions, workers: Workers) -> Bands:
    assert fit.paths is not None
    paths = fit.simulated(workers)
    values = Weights(np.ones(paths.shape[2])).statistics(np.ascontiguousarray(paths), workers)
    (x, data), variables = _against_data(fit.paths, paths.shape[1]), _variables(fit.paths, fit.paths.names)
    observed, note = None if data is None else Observed(x, data), f"Of {paths.shape[2]:,} simulations."
    return Bands("Simulated ranges", (variables,), x, values, note, observed, zero_line=False)


def distributions(fit: NonlinearFit, options: NoOptions, workers: Workers) -> Curves:
    assert fit.paths is not None
    paths, observed = fit.simulated(workers), fit.paths.observed
    names = observed or fit.paths.names
    sources = {"simulated": paths[: len(names)].reshape(len(names), -1)}
    sources |= {"data": _data(fit.paths)} if observed else {}
    values = np.array([np.percentile(each, _PERCENTILES, axis=1) for each in sources.values()])
    return Curves(
        "Distributions",
        _variables(fit.paths, names),
        Axis("source", tuple(sources)),
        Axis("percentile", _PERCENTILES, caption="percentile"),
        values.transpose(2, 0, 1),
        note="Over all observations and simulations.",
    )


def observations(fit: NonlinearFit, options: NoOptions, workers: Workers) -> Curves:
    """What each observation contributes: its fitted value, its error or its log density."""
    estimator = fit.estimator
    assert estimator is not None
    runner = estimator.runner
    names: tuple[str, ...]
    with np.errstate(all="ignore"):
        if isinstance(estimator, Likelihood):
            title, names = "Log densities", ("log density",)
            if isinstance(fit.finding, Maximum):
                logs = fit.finding.log_densities
            else:
                logs = Averager(runner, estimator.draws.seeded(fit.seed)).log_densities(fit.point, workers)
            lines = {"model": logs[None]}
        elif isinstance(estimator, Gmm):
            title, names, lines = "Errors", estimator.errors, {"error": estimator.parts(fit.point)[0]}
        else:
            assert isinstance(estimator, LeastSquares)
            errors, names = (
                estimator.residuals(fit.point, estimator.draws.seeded(fit.seed), workers)[0],
                estimator.errors,
            )
            title, lines = "Errors", {"error": errors}
            if estimator.explained == names:
                data = runner.sample.take([Dated(name, 0) for name in names]).T
                title, lines = "Fitted values", {"fitted": data - errors, "data": data}
    values = np.stack(list(lines.values()), axis=1)
    values = np.where(np.isfinite(values), values, np.nan)
    return Curves(title, Axis("equation", names), Axis("line", tuple(lines)), runner.sample.axis, values)


def moment_conditions(fit: NonlinearFit, options: NoOptions, workers: Workers) -> Table:
    estimator = fit.estimator
    assert isinstance(estimator, Gmm)
    sums, spread = estimator.sums(fit.point), np.sqrt(np.diag(estimator.covariance(fit.point)))
    rows = len(estimator.runner.sample)
    frame = pd.DataFrame({"condition": estimator.names, "mean": sums / rows, "std_error": spread / rows})
    note = (
        f"Each mean should be zero; its standard error takes the parameters as known. {fit.finding.verdict}"
    )
    return Table("Moment conditions", frame, note)


def at_a_glance(fit: NonlinearFit, workers: Workers) -> Curves:
    """The picture beside the editor."""
    if fit.paths is None:
        return observations(fit, NoOptions(), workers)
    runner = fit.paths.runner
    in_time = runner.sample.dated or len(runner.program.code.anchors)
    return (
        simulated_paths(fit, PathOptions(), workers) if in_time else distributions(fit, NoOptions(), workers)
    )


def _variables(paths: Paths, names: tuple[str, ...]) -> Axis:
    series = [paths.dataset[name] if name in paths.observed else None for name in names]
    titles = tuple(each.label if each else name for name, each in zip(names, series, strict=True))
    return Axis("variable", names, titles, tuple(each.units if each else "" for each in series))


def _against_data(paths: Paths, periods: int) -> tuple[Axis, Array | None]:
    """The simulations' dates, and the data on them: NaN for a latent variable."""
    if periods != len(paths.runner.sample):
        return Axis("period", tuple(range(1, periods + 1)), caption="period"), None
    data = np.full((len(paths.names), periods), np.nan)
    data[: len(paths.observed)] = _data(paths)
    return paths.runner.sample.axis, data if paths.observed else None


def _data(paths: Paths) -> Array:
    return paths.runner.sample.take([Dated(name, 0) for name in paths.observed]).T


def path_outputs(plain: bool) -> tuple[Output, ...]:
    """`plain` if the paths are all that was asked for."""
    output = partial(Output, group="Simulation", live=plain, reported=plain)
    return (
        output("simulations", "Simulations", compute=simulated_paths, options=PathOptions),
        output("ranges", "Simulated ranges", compute=ranges, written=plain, reported=True),
        output("distributions", "Distributions", compute=distributions),
    )


def direct_outputs(method: str) -> tuple[Output, ...]:
    """Of an estimator that goes through the data one observation at a time."""
    title = {"gmm": "Errors", "ml": "Log densities", "sml": "Log densities"}.get(method, "Fitted values")
    conditions = Output(
        "conditions", "Moment conditions", "Fit", moment_conditions, live=False, reported=True
    )
    return (*[conditions] * (method == "gmm"), Output("fitted", title, "Fit", observations))
