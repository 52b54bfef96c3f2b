"""The outputs of a search for parameters, for any fit whose `finding` is an Estimate, and those of matching."""

from typing import Annotated, Any

import numpy as np
import pandas as pd

from wold.core.errors import InputError
from wold.core.indirect.estimate import Estimate
from wold.core.indirect.matching import MatchFit
from wold.core.inference.differences import jacobian
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers
from wold.core.results.axes import Axis
from wold.core.results.shapes import Curves, Table
from wold.core.settings import Settings, about
from wold.core.study.fit import chosen
from wold.core.study.outputs.wald import feature_frame
from wold.core.study.plan import NoOptions, Output

_BANDS = {"mean": 0.0, "q05": -1.644853627, "q16": -0.994457883, "q50": 0.0, "q84": 0.994457883}
_BANDS |= {"q95": 1.644853627}
_Z = np.array([*_BANDS.values()])
_RISING = np.argsort(_Z)
_STEPS = np.linspace(-4, 4, 9)


class BindingOptions(Settings, frozen=True, kw_only=True):
    parameter: Annotated[
        str | None,
        about(
            "Parameter",
            "Draw each feature against this one, in its own units.",
            pick="estimated",
            blank="all",
        ),
    ] = None


def estimate_table(fit: Any, options: NoOptions, workers: Workers) -> Table:
    estimate: Estimate = fit.finding
    unknowns, size = estimate.unknowns, len(estimate.point)
    values = np.append(estimate.point, unknowns.derive(estimate.point))
    errors, bands = np.full(len(values), np.nan), np.full((len(values), len(_BANDS)), np.nan)
    if estimate.covariance is not None and estimate.rank is not None:
        slopes = np.vstack([np.eye(size), jacobian(unknowns.derive, estimate.point)])
        variances = np.einsum("qi,ij,qj->q", slopes, estimate.covariance, slopes)
        unreliable = slopes[:, estimate.rank.unreliable].any(axis=1)
        errors = np.where(unreliable, np.nan, np.sqrt(np.maximum(variances, 0)))
        bands, region = values[:, None] + np.outer(errors, _Z), unknowns.region
        bands[:size] = np.clip(bands[:size], region.lower[:, None], region.upper[:, None])
        for row in size + np.flatnonzero(errors[size:] > 0):
            # The parameters move in the way that is likeliest to move this quantity, so its band holds only values
            # that it can take. Across a pole that gives no band, and the normal one stays.
            path = estimate.point + np.outer(_Z, estimate.covariance @ slopes[row] / errors[row])
            along = np.array(
                [unknowns.derive(at)[row - size] for at in np.clip(path, region.lower, region.upper)]
            )
            if (along[_RISING][1:] >= along[_RISING][:-1]).all():
                bands[row] = along
    columns = {"name": [*unknowns.names, *unknowns.derived], "estimate": values, "std_error": errors}
    notes = [*estimate.warnings, estimate.verdict, estimate.note]
    return Table(
        "Estimates",
        pd.DataFrame(columns | dict(zip(_BANDS, bands.T, strict=True))),
        " ".join(filter(None, notes)),
    )


def search_path(fit: Any, options: NoOptions, workers: Workers) -> Curves:
    estimate: Estimate = fit.finding
    trace = estimate.trace
    return Curves(
        "The search",
        Axis("quantity", (*estimate.unknowns.names, "criterion")),
        Axis("line", ("best so far",)),
        Axis("step", tuple(range(1, len(trace) + 1)), caption="step"),
        trace.T[:, None],
        note="The criterion jumps where its weights are estimated afresh.",
    )


def rank_table(fit: Any, options: NoOptions, workers: Workers) -> Table:
    estimate: Estimate = fit.finding
    if (rank := estimate.rank) is None:
        raise InputError("The rank is checked once the search has finished.")
    names, findings = estimate.unknowns.names, []
    for i, name in enumerate(names):
        partners = dict.fromkeys(names[j] for group in rank.groups if i in group for j in group if j != i)
        if name not in estimate.unidentified:
            findings.append("at a bound" if rank.at_bound[i] else "identified")
        else:
            findings.append(f"not identified apart from {', '.join(partners)}" if partners else "no effect")
    return Table(
        "Rank check",
        pd.DataFrame({"name": names, "finding": findings, "collinearity": rank.collinearity}),
        f"The slopes have rank {rank.basis.shape[1]} in {len(names)} parameters, at the estimate. A collinearity "
        "near 1 says that the other parameters together can mimic this one. A slope that does not stand clear of "
        "its simulation noise counts as zero.",
    )


def feature_table(fit: Any, options: NoOptions, workers: Workers) -> Table:
    found = _finished(fit)
    frame = feature_frame(found.matching.features, found.matching.observed, found.mean, found.samples.T)
    note = f"The bounds hold 95% of {len(found.samples):,} samples simulated at the estimate. {found.verdict}"
    if found.matching.scores:
        note = f"Each row is the score of that feature, at its value in the data. {note}"
    return Table(f"{'Scores' if found.matching.scores else 'Features'}: data and model", frame, note)


def binding_function(fit: Any, options: BindingOptions, workers: Workers) -> Curves:
    found = _finished(fit)
    matching, region = found.matching, found.unknowns.region
    parameters, features = Axis("parameter", found.unknowns.names), Axis("feature", matching.features)
    assert found.covariance is not None and found.rank is not None
    errors = np.sqrt(np.maximum(np.diag(found.covariance), 0))
    errors = np.where(found.rank.unreliable | (errors == 0), np.abs(found.axes).max(axis=1), errors)

    def means(point: Array) -> Array:
        samples = matching.usable(point) if region.holds(point) else None
        return np.full(len(features), np.nan) if samples is None else samples.mean(axis=0)

    rows = chosen(parameters, options.parameter)
    points = [found.point + step * errors[i] * np.eye(len(errors))[i] for i in rows for step in _STEPS]
    values = np.array(list(workers.map(means, points))).reshape(len(rows), len(_STEPS), -1).mT
    if options.parameter is not None:
        grid = tuple(float(point[rows[0]]) for point in points)
        lines = np.stack([values[0], np.repeat(matching.observed[:, None], len(grid), axis=1)], axis=1)
        x, sources = Axis("at", grid, caption=options.parameter), Axis("source", ("simulated", "data"))
        note = "Each feature as this parameter moves, with the others at their estimates."
        return Curves("Binding function", features, sources, x, lines, note=note)
    return Curves(
        "Binding function",
        parameters,
        features,
        Axis("step", tuple(_STEPS.tolist()), caption="standard errors from the estimate"),
        (values - matching.observed[:, None]) / found.samples.std(axis=0, ddof=1)[:, None],
        "gap",
        "Each simulated feature less the data's, in its standard deviations, as one parameter moves. A parameter "
        "whose lines are flat, or are like another's, is not identified.",
        reference=0.0,
    )


def _finished(fit: Any) -> MatchFit:
    if not isinstance(fit.finding, MatchFit):
        raise InputError("This is known once the search has finished.")
    return fit.finding


ESTIMATE_OUTPUTS = (
    Output("parameters", "Estimates", "Parameters", estimate_table, reported=True, leading=True),
    Output("rank", "Rank check", "Parameters", rank_table, live=False),
    Output("search", "The search", "Parameters", search_path, written=False),
)
MATCHING_OUTPUTS = (
    Output("matched", "Features", "Fit", feature_table, live=False, reported=True),
    Output("binding", "Binding function", "Fit", binding_function, BindingOptions, live=False),
)
