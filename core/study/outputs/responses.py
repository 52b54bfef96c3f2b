"""Impulse responses and variance decompositions."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Annotated

import numpy as np

from wold.core.data.transformation import Transformation
from wold.core.dynamics.model import LinearModel
from wold.core.dynamics.responses import cumulate, responses, variance_shares
from wold.core.errors import InputError, within
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers
from wold.core.results.axes import Axis
from wold.core.results.shapes import Bands
from wold.core.settings import Settings, about
from wold.core.study.fit import LinearFit, chosen
from wold.core.study.outputs.instrumented import instrument_strength, vetted
from wold.core.study.plan import Output

_UNITS_OF_CHANGE = {"100 × log": "per cent", "per cent": "percentage points", "%": "percentage points"}


class ShockOptions(Settings, frozen=True, kw_only=True):
    shock: Annotated[str | None, about("Shock", "Show this shock alone.", pick="shock", blank="all")] = None


class PathOptions(ShockOptions, frozen=True, kw_only=True):
    levels: Annotated[
        bool,
        about("Levels", "For each growth rate or difference that a formula made, show its level's response."),
    ] = False
    cumulative: Annotated[bool, about("Cumulated", "Sum every response from impact.")] = False


class ResponseOptions(PathOptions, frozen=True, kw_only=True):
    scale_to: Annotated[
        str | None,
        about(
            "Scale to",
            "Scale the shock, in each draw, so that this variable moves by the size on impact.",
            pick="variable",
            blank="one standard deviation",
        ),
    ] = None
    size: Annotated[
        float | None,
        about("Size", "In that variable's units: 0.25 is 25 basis points of a rate in per cent.", blank="1"),
    ] = None


def response_bands(fit: LinearFit, options: ResponseOptions, workers: Workers) -> Bands:
    model, size = fit.model, 1.0 if options.size is None else options.size
    shocks, variable = chosen(model.shocks, options.shock), None
    variables = response_variables(fit, options.levels)
    note = f"Shocks of {size:g} standard deviation{'' if size == 1 else 's'}."
    if options.scale_to is not None:
        with within("scale_to"):
            variable = model.variables.index(options.scale_to)
            shocks = _shocks_that_move(model, variable, shocks)
        note = f"Shocks that move {variables.labels[variable]} by {size:g} on impact."

    def paths(shock: int) -> Array:
        values = response_paths(fit, shock, options, workers)
        if variable is not None:
            values *= size / values[0, variable]
        elif size != 1:
            values *= size
        return values

    title, term = (
        ("Cumulated responses", "cumulative") if options.cumulative else ("Impulse responses", "response")
    )
    bands = shock_grid(title, model, shocks, map(paths, shocks), workers)
    if weak := instrument_strength(fit):
        statistics = bands.values[:, 0].swapaxes(0, 1)
        if variable is None:
            squares = sum(np.square(paths(shock)) for shock in range(len(variables)))
            weak.widen(statistics, paths(0), np.sqrt(squares))
        else:
            weak.invert(statistics, paths(0), model.impact[:, variable, 0])
    changed = {model.variables.names[i] for i in differenced(fit, options.levels)}
    marks = tuple(mark for mark in fit.scheme.marks.get(term, ()) if mark.panel[0] not in changed)
    return vetted(replace(bands, panels=(variables, bands.panels[1]), note=note, marks=marks), fit)


def response_paths(fit: LinearFit, shock: int, options: PathOptions, workers: Workers) -> Array:
    """[horizon, variable, draw]. Levels of logs are in per cent; those of growth rates hold to first order."""
    paths = responses(fit.model, shock, fit.settings.horizon, workers)
    for variable, form in differenced(fit, options.levels).items():
        path = paths[:, variable]
        path *= (100 if form.log else 1) / (form.scale * form.weights[0])
        earlier = [
            (lag, weight / form.weights[0]) for lag, weight in enumerate(form.weights) if lag and weight
        ]
        for h in range(len(path)):
            path[h] -= sum(weight * path[h - lag] for lag, weight in earlier if lag <= h)
    return cumulate(paths) if options.cumulative else paths


def response_variables(fit: LinearFit, levels: bool) -> Axis:
    """The variables, with the titles and units of `response_paths`."""
    variables = fit.model.variables
    titles = list(variables.labels)
    units = [_UNITS_OF_CHANGE.get(unit, unit) for unit in variables.units or [""] * len(variables)]
    for i, form in differenced(fit, levels).items():
        source = fit.dataset.get(form.source.name, form.source)  # which has the study's labels
        titles[i], units[i] = (
            f"{source.label}, level",
            "per cent" if form.log else _UNITS_OF_CHANGE.get(source.units, source.units),
        )
    return replace(variables, titles=tuple(titles), units=tuple(units))


def differenced(fit: LinearFit, levels: bool) -> dict[int, Transformation]:
    """The variables to turn back into levels, if levels are wanted."""
    if not levels:
        return {}
    forms = enumerate(fit.dataset[name].transformation for name in fit.model.variables.names)
    return {i: form for i, form in forms if form and form.lag and form.reversible}


def variance_bands(fit: LinearFit, options: ShockOptions, workers: Workers) -> Bands:
    model, shocks = fit.model, chosen(fit.model.shocks, options.shock)
    shares = variance_shares(model, shocks, fit.settings.horizon, workers)
    bands = shock_grid("Variance decomposition", model, shocks, shares, workers)
    if weak := instrument_strength(fit):
        (share,) = variance_shares(model, shocks, fit.settings.horizon, workers)
        weak.widen(bands.values[:, 0].swapaxes(0, 1), share, 1.0, power=2)
    note = (
        "Each shock's share of the forecast error variance. Means add up across all shocks; medians need not."
    )
    panels = (replace(model.variables, units=()), bands.panels[1])
    return vetted(replace(bands, panels=panels, note=note, shares=True), fit)


def shock_grid(
    title: str, model: LinearModel, shocks: list[int], paths: Iterable[Array], workers: Workers
) -> Bands:
    """Variables by shocks, from each shock's [horizon, variable, draw] in turn."""
    statistics = np.array(list(map(partial(model.weights.statistics, workers=workers), paths)))
    panels = (model.variables, model.shocks.take(shocks))
    return Bands(title, panels, model.horizons(statistics.shape[1] - 1), statistics.transpose(2, 0, 1, 3))


def _shocks_that_move(model: LinearModel, variable: int, shocks: list[int]) -> list[int]:
    impact = np.abs(model.impact[:, variable])
    moving = [shock for shock in shocks if (impact[:, shock] > 1e-12 * impact.max(axis=1)).all()]
    if not moving:
        raise InputError(
            f"{model.variables.names[variable]} does not respond on impact, so it cannot set the size."
        )
    return moving


RESPONSE_OUTPUTS = (
    Output("responses", "Impulse responses", "Shocks", response_bands, ResponseOptions, reported=True),
    Output(
        "variance",
        "Variance decomposition",
        "Shocks",
        variance_bands,
        ShockOptions,
        reported=True,
        layout="shares",
    ),
)
