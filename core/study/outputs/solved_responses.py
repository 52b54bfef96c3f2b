"""Responses, variance shares and policy experiments of a model written as equations."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from wold.core.data.series import Dataset, Series
from wold.core.dynamics.model import LinearModel
from wold.core.equations.linear_form import linear_model
from wold.core.equations.magnitudes import is_noise, peak_responses
from wold.core.errors import InputError, listing
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers
from wold.core.results.axes import Axis
from wold.core.results.shapes import Bands, Overlay, Shape, Table
from wold.core.settings import about
from wold.core.settings import replace as with_settings
from wold.core.study.fit import LinearFit
from wold.core.study.outputs.responses import ResponseOptions, ShockOptions, response_bands, variance_bands
from wold.core.study.plan import NoOptions, Output
from wold.core.study.solved import BASELINE, NoRestrictions, SolvedFit


class SolvedResponseOptions(ResponseOptions, frozen=True, kw_only=True):
    variable: Annotated[
        str | None, about("Variable", "Show this variable alone.", pick="variable", blank="all")
    ] = None


@dataclass(frozen=True)
class _AsShown:
    """As much of a LinearFit as responses need, in the names and units that the user asks for."""

    model: LinearModel
    settings: Any
    dataset: Dataset
    scheme = NoRestrictions


def _as_shown(fit: SolvedFit, unit_impulses: bool) -> LinearFit:
    if not fit.solver.shocks:
        raise InputError("The model has no shocks.")
    settings = fit.settings
    model = linear_model(fit.solver, fit.solutions, fit.weights, fit.history, unit_impulses=unit_impulses)
    variables = _renamed(model.variables, settings.shown_as)
    if settings.percent:
        scales, positive = _per_cent(fit), _is_in_per_cent(fit)
        model.coefficients[:, :, :-1] *= scales[:, :, None] / scales[:, None, :]
        model.impact[:] *= scales[:, :, None]
        variables = replace(variables, units=tuple("% of steady state" * bool(each) for each in positive))
    unobserved = {name: Series(name, model.history.first, np.empty(0)) for name in variables.names}
    dataset = {name: fit.dataset.get(name, series) for name, series in unobserved.items()}
    shocks, history = _renamed(model.shocks, settings.shown_as), replace(model.history, variables=variables)
    return cast(LinearFit, _AsShown(replace(model, history=history, shocks=shocks), settings, dataset))


def _is_in_per_cent(fit: SolvedFit) -> NDArray[np.bool_]:
    steady = np.array([solution.steady for solution in fit.solutions[: 1 if fit.weights.has_point else None]])
    return (steady.min(axis=0) > 1e-9) & fit.settings.percent


def _per_cent(fit: SolvedFit) -> Array:
    """[draw, variable]: what turns a level deviation into the units shown."""
    steady = np.array([solution.steady for solution in fit.solutions])
    return np.divide(100, steady, out=np.ones_like(steady), where=_is_in_per_cent(fit))


def _renamed(axis: Axis, names: dict[str, str]) -> Axis:
    titles = tuple(names.get(name, title) for name, title in zip(axis.names, axis.labels, strict=True))
    return replace(axis, keys=tuple(names.get(name, name) for name in axis.names), titles=titles)


def _in_shown_names(fit: SolvedFit, options: Any) -> Any:
    """Options may use either name."""
    given = {key: getattr(options, key, None) for key in ("shock", "scale_to", "variable")}
    known = {*fit.settings.shown_as.values()}
    return with_settings(
        options,
        **{
            key: fit.settings.shown_as.get(name, name)
            for key, name in given.items()
            if name and name not in known
        },
    )


def solved_responses(fit: SolvedFit, options: SolvedResponseOptions, workers: Workers) -> Bands:
    options = _in_shown_names(fit, options)
    bands = response_bands(_as_shown(fit, True), options, workers)
    peaks = np.fmax.reduce(np.abs(bands.values), axis=(2, 3))
    unmoved = is_noise(peaks, fit.magnitudes * _per_cent(fit)[0])
    bands.values[unmoved] = np.abs(bands.values[unmoved]) * 0  # an empty band stays NaN
    factor, notes = fit.solutions[0].factor, [bands.note]
    if np.tril(factor, -1).any():
        notes.append("Correlated shocks are made orthogonal in declared order.")
    if still := [name for name, row in zip(fit.solver.shocks, factor, strict=True) if not row.any()]:
        notes.append(
            f"With no variance, {listing(still, most=5)} {'has' if len(still) == 1 else 'have'} size 1."
        )
    rows = fit.shown if options.variable is None else [bands.panels[0].index(options.variable)]
    return replace(_rows(bands, rows), note=" ".join(notes))


def solved_variance(fit: SolvedFit, options: ShockOptions, workers: Workers) -> Bands:
    if not fit.solutions[0].factor.any():
        raise InputError("No shock has a variance. Give them in a shocks block.")
    bands = variance_bands(_as_shown(fit, False), _in_shown_names(fit, options), workers)
    solution = fit.solutions[0]
    peaks = peak_responses(solution, solution.impact @ solution.factor, fit.settings.horizon)
    bands.values[(is_noise(peaks, fit.magnitudes) | (peaks == 0)).all(axis=1)] *= 0
    return _rows(bands, fit.shown)


def _rows(bands: Bands, rows: Sequence[int]) -> Bands:
    observed = bands.observed and replace(bands.observed, values=bands.observed.values[list(rows)])
    panels = (bands.panels[0].take(rows), *bands.panels[1:])
    return replace(bands, panels=panels, values=bands.values[list(rows)], observed=observed)


def only_shown(output: Output) -> Output:
    """Leave out of any output of the common form the variables that only carry lags, and those not to be shown."""

    def trimmed(shape: Any, names: list[str]) -> Any:
        if isinstance(shape, Overlay):
            return replace(
                shape, layers={name: trimmed(layer, names) for name, layer in shape.layers.items()}
            )
        if isinstance(shape, Bands) and shape.panels[0].name == "variable" and len(shape.panels[0]) > 1:
            present = shape.panels[0].names
            return _rows(shape, [present.index(name) for name in names if name in present])
        return shape

    def compute(fit: SolvedFit, options: Any, workers: Workers) -> Shape:
        return trimmed(
            output.compute(fit, options, workers), [fit.solver.variables[row] for row in fit.shown]
        )

    return replace(output, compute=compute)


def _regimes(fit: SolvedFit, workers: Workers) -> tuple[dict[str, SolvedFit], str]:
    regimes = {name: fit.under(name, workers) for name in fit.settings.experiments}
    total = fit.weights.values.sum()
    notes = [
        f"In {name}, {1 - regime.weights.values.sum() / total:.1%} of the draws have no unique stable solution, "
        "and are left out."
        for name, regime in regimes.items()
        if len(regime.solutions) < len(fit.solutions)
    ]
    return {BASELINE: fit, **regimes}, " ".join(["All other equations and parameters are kept.", *notes])


def experiment_responses(fit: SolvedFit, options: SolvedResponseOptions, workers: Workers) -> Overlay:
    regimes, note = _regimes(fit, workers)
    layers = {name: solved_responses(regime, options, workers) for name, regime in regimes.items()}
    return Overlay("Responses under each policy", "experiment", layers, f"{layers[BASELINE].note} {note}")


def experiment_moments(fit: SolvedFit, options: NoOptions, workers: Workers) -> Table:
    regimes, note = _regimes(fit, workers)
    frames = []
    for name, regime in regimes.items():
        rows = regime.shown
        columns = {
            "steady_state": regime.centre[1].steady[rows],
            "std": np.sqrt(regime.moments.variances[rows]),
        }
        variables = [regime.solver.variables[row] for row in rows]
        frames.append(pd.DataFrame({"variable": variables, "experiment": name, **columns}))
    frame = pd.concat(frames).sort_index(kind="stable").reset_index(drop=True)
    return Table("Volatility under each policy", frame, note)


def response_outputs(has_experiments: bool) -> tuple[Output, ...]:
    group = "Policy experiments"
    experiments = (
        Output(
            "experiments",
            "Replaced equations",
            group,
            experiment_responses,
            SolvedResponseOptions,
            required=True,
            reported=True,
        ),
        Output(
            "experiment_moments", "Volatility by policy", group, experiment_moments, live=False, reported=True
        ),
    )
    return (
        Output(
            "responses", "Impulse responses", "Shocks", solved_responses, SolvedResponseOptions, reported=True
        ),
        Output(
            "variance",
            "Variance decomposition",
            "Shocks",
            solved_variance,
            ShockOptions,
            reported=True,
            layout="shares",
        ),
        *(experiments if has_experiments else ()),
    )
