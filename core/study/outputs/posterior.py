"""A sampled posterior: densities of any quantity or pair, traces, and convergence."""

from dataclasses import dataclass, replace
from itertools import combinations
from typing import Annotated

import numpy as np
import pandas as pd

from wold.core.equations.estimation.posterior import Posterior
from wold.core.equations.estimation.quantities import Evaluator
from wold.core.errors import InputError, within
from wold.core.inference.chains import Chains
from wold.core.inference.convergence import convergence
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers, stream
from wold.core.results.axes import Axis
from wold.core.results.draws import Weights
from wold.core.results.shapes import Curves, Density, PairDensity, Table
from wold.core.settings import Settings, about
from wold.core.study.methods.fit import EstimatedFit
from wold.core.study.plan import NoOptions, Output

_HELP = "Parameters, derived quantities, stderr(e), steady_state(y), response(y, e, horizon), or arithmetic on them."
_TRACE_POINTS = 400
_PAIR_POINTS = 160
_PAIRS = 6


class QuantityOptions(Settings, frozen=True, kw_only=True):
    quantities: Annotated[
        tuple[str, ...], about("Quantities", _HELP, editor="quantities", blank="all", max_length=100)
    ] = ()


class PairOptions(Settings, frozen=True, kw_only=True):
    quantities: Annotated[
        tuple[str, ...],
        about("Quantities", _HELP, editor="quantities", blank="the most correlated pairs", max_length=8),
    ] = ()


@dataclass(frozen=True, eq=False)
class _Correlated(Weights):
    """A chain's draws are worth fewer than their number, and their density needs more smoothing."""

    worth: float = 1.0

    @property
    def effective(self) -> float:
        return self.worth


def _effective(fit: EstimatedFit) -> float:
    return max(1.0, fit.estimate.summary.get("effective_draws", len(fit.draws) / 10))


def _chains(fit: EstimatedFit) -> Chains:
    assert fit.estimate.chains is not None
    return fit.estimate.chains


def _chosen(fit: EstimatedFit, texts: tuple[str, ...], workers: Workers) -> tuple[Axis, Evaluator, Array]:
    """The quantities' names, how to work them out, and their draws [quantity, draw]."""
    quantities, values = fit.problem.quantities(), []
    names = texts or (*fit.settings.derived, *fit.problem.names)
    for position, text in enumerate(names):
        with within("quantities", position):
            values.append(quantities.value(text))
    evaluate = quantities.evaluator(values)
    draws = np.ascontiguousarray(evaluate.in_blocks(fit.draws, workers).T)
    finite = np.isfinite(draws).all(axis=1)
    if texts and not finite.all():
        position = int(finite.argmin())
        raise InputError(f"{texts[position]} is not a finite number in every draw.", "quantities", position)
    kept = np.flatnonzero(finite)
    return (
        Axis("quantity", names).take(kept.tolist()),
        quantities.evaluator([values[i] for i in kept]),
        draws[kept],
    )


def _likeliest(fit: EstimatedFit, evaluate: Evaluator) -> Array | None:
    return None if fit.estimate.likeliest is None else evaluate(fit.estimate.likeliest[None])[0]


def _note(fit: EstimatedFit) -> str:
    summary = fit.estimate.summary
    return " ".join([*summary.get("maximum_likelihood_notes", ()), *summary.get("warnings", ())])


def densities(fit: EstimatedFit, options: QuantityOptions, workers: Workers) -> Density:
    names, evaluate, draws = _chosen(fit, options.quantities, workers)
    found = _Correlated(np.ones(draws.shape[1]), worth=_effective(fit)).density(
        "Posterior densities", names, draws, workers
    )
    priors = _prior_curves(fit, names, evaluate, found.grid, workers)
    drawn = np.isfinite(priors).all(axis=1)
    note = _note(fit) + " An improper prior is not drawn." * (not drawn.all())
    return replace(
        found, prior=priors if drawn.any() else None, likeliest=_likeliest(fit, evaluate), note=note.strip()
    )


def _prior_curves(
    fit: EstimatedFit, names: Axis, evaluate: Evaluator, grids: Array, workers: Workers
) -> Array:
    """Exact for a parameter that no constraint touches, and otherwise smoothed from draws of the prior."""
    problem, curves = fit.problem, np.full(grids.shape, np.nan)
    touched = np.abs(problem.region.normals(fit.estimate.point, np.ones(len(problem.names)))).sum(axis=0)
    alone = {
        name: prior
        for name, prior, cut in zip(problem.names, problem.priors, touched, strict=True)
        if not cut
    }
    for row, name in enumerate(names.names):
        if name in alone and alone[name].proper:
            curves[row] = alone[name].density(grids[row])
    drawn = [row for row, name in enumerate(names.names) if name not in alone]
    posterior = Posterior(problem)
    if not drawn or _chains(fit).done < 1 or (evaluate.implied and posterior.improper):
        return curves
    points = fit.once("prior", lambda: posterior.prior_draws(stream(fit.seed, "prior"), workers))
    if len(points) < 100:
        return curves
    values = evaluate.in_blocks(points[: 4000 if evaluate.implied else None], workers).T
    for row in drawn:
        if len(known := values[row][np.isfinite(values[row])]) >= 100:
            smooth = fit.weights(len(known)).density("", names.take([row]), known[None], workers)
            curves[row] = np.interp(grids[row], smooth.grid[0], smooth.density[0], left=0, right=0)
    return curves


def pair_densities(fit: EstimatedFit, options: PairOptions, workers: Workers) -> PairDensity:
    names, evaluate, draws = _chosen(fit, options.quantities or fit.problem.names, workers)
    if len(names) < 2:
        raise InputError("A pair needs two quantities.", "quantities")
    if not (spreads := np.ptp(draws, axis=1)).all():
        raise InputError(f"{names.names[spreads.argmin()]} is the same in every draw.", "quantities")
    pairs = list(combinations(range(len(names)), 2))
    if not options.quantities:
        links = np.abs(np.corrcoef(draws))
        pairs = sorted(pairs, key=lambda pair: -links[pair])[:_PAIRS]
    effective = _effective(fit)
    x, y, density = zip(
        *workers.map(lambda pair: _smooth_pair(draws[list(pair)], effective), pairs), strict=True
    )
    likeliest = _likeliest(fit, evaluate)
    return PairDensity(
        "Posterior densities of pairs",
        tuple((names.names[i], names.names[j]) for i, j in pairs),
        np.array(x),
        np.array(y),
        np.array(density),
        None if likeliest is None else likeliest[np.array(pairs)],
        f"The smallest regions that hold 68% and 90% of the posterior. {_note(fit)}".strip(),
    )


def _smooth_pair(draws: Array, effective: float) -> tuple[Array, Array, Array]:
    """Scott's rule, with the kernel tilted like the draws, and rescaled where it spills over the ends.

    Quartiles limit the grid and the kernel, which a ratio's tails would stretch. The density sums to the grid's share.
    """
    low, lower, upper, high = np.quantile(draws, (0.001, 0.25, 0.75, 0.999), axis=1)
    spread = np.where(upper > lower, upper - lower, high - low)
    ends = np.column_stack([np.maximum(low, lower - 8 * spread), np.minimum(high, upper + 8 * spread)])
    mass, x, y = np.histogram2d(draws[0], draws[1], _PAIR_POINTS, ends)
    widths = np.array([x[1] - x[0], y[1] - y[0]])
    cells = (np.clip(draws.T, *ends.T) / widths).T
    cells *= np.minimum(1, spread / 1.34 / widths / cells.std(axis=1))[:, None]
    precision = np.linalg.inv(np.cov(cells) * effective ** (-1 / 3) + np.eye(2) / 4)
    size = 2 * _PAIR_POINTS
    offsets = np.stack(np.meshgrid(*[np.fft.fftfreq(size, 1 / size)] * 2, indexing="ij"), axis=-1)
    bell = np.fft.rfft2(np.exp(-0.5 * np.einsum("abi,ij,abj->ab", offsets, precision, offsets)))
    smooth, reach = (
        np.fft.irfft2(np.fft.rfft2(values, (size, size)) * bell)[:_PAIR_POINTS, :_PAIR_POINTS]
        for values in (mass, np.ones_like(mass))
    )
    density = np.maximum(smooth, 0) / reach
    density *= mass.sum() / (draws.shape[1] * density.sum() * widths.prod())
    return x[:-1] + widths[0] / 2, y[:-1] + widths[1] / 2, density


def traces(fit: EstimatedFit, options: QuantityOptions, workers: Workers) -> Curves:
    names, _, draws = _chosen(fit, options.quantities, workers)
    count, length = _chains(fit).heights.shape
    shown = np.unique(np.linspace(0, length - 1, _TRACE_POINTS).round().astype(int))
    lines = Axis("chain", tuple(range(1, count + 1)), tuple(f"Chain {c + 1}" for c in range(count)))
    steps = Axis("draw", tuple((shown + 1).tolist()), caption="Draw")
    note = "After tuning. Chains that have converged overlap, and show no trend."
    return Curves(
        "Traces", names, lines, steps, draws.reshape(len(names), count, length)[..., shown], note=note
    )


def convergence_table(fit: EstimatedFit, options: NoOptions, workers: Workers) -> Table:
    names, _, draws = _chosen(fit, (), workers)
    found = convergence(draws.reshape(len(names), *_chains(fit).heights.shape), workers)
    columns = {
        "name": names.names,
        "r_hat": found.r_hat,
        "effective_draws": found.effective.round(),
        "effective_tail_draws": found.effective_tails.round(),
        "error_of_mean": found.error,
    }
    note = "R-hat near 1.00 says that the chains agree. The last column is the simulation error of the mean."
    return Table("Convergence", pd.DataFrame(columns), note)


def prior_table(fit: EstimatedFit, options: NoOptions, workers: Workers) -> Table:
    problem, likeliest = fit.problem, fit.estimate.likeliest
    flat = ["flat in the log" if prior.flat_in_log else "flat" for prior in problem.priors]
    columns = {
        "name": problem.names,
        "prior": [row.prior or word for row, word in zip(problem.rows, flat, strict=True)],
        "prior_mean": np.array([row.mean for row in problem.rows], float),
        "prior_sd": np.array([row.sd for row in problem.rows], float),
        "lower": [prior.lower for prior in problem.priors],
        "upper": [prior.upper for prior in problem.priors],
        "mode": fit.estimate.point,
        "mean": fit.draws.mean(axis=0),
        "maximum_likelihood": np.nan if likeliest is None else likeliest,
    }
    summary, note = fit.estimate.summary, _note(fit)
    if "log_marginal_likelihood" in summary:
        total, error = summary["log_marginal_likelihood"], summary["log_marginal_likelihood_error"]
        note = f"The log marginal likelihood is {total:,.3f}, with a simulation error of {error:.3f}. {note}"
    return Table("Priors and modes", pd.DataFrame(columns), note.strip())


_GROUP = "Parameters"
POSTERIOR_OUTPUTS = (
    Output("density", "Densities", _GROUP, densities, QuantityOptions, reported=True, layout="every_panel"),
    Output("pairs", "Densities of pairs", _GROUP, pair_densities, PairOptions, written=False),
    Output("traces", "Traces", _GROUP, traces, QuantityOptions, written=False),
    Output("convergence", "Convergence", _GROUP, convergence_table, live=False),
    Output("priors", "Priors and modes", _GROUP, prior_table, live=False, reported=True),
)
