"""Counterfactual histories, with chosen shocks switched off."""

from dataclasses import replace
from typing import Annotated

import numpy as np

from wold.core.data.periods import parse_period
from wold.core.dynamics.counterfactual import shock_effects
from wold.core.dynamics.history import History
from wold.core.errors import InputError, listing, within
from wold.core.numerics.parallel import Workers, blocks
from wold.core.results.shapes import STATISTICS, Bands, Overlay
from wold.core.settings import about
from wold.core.study.fit import LinearFit, chosen
from wold.core.study.outputs.past import VariableOptions
from wold.core.study.outputs.responses import differenced, response_variables
from wold.core.study.plan import Output

_VALUES_AT_ONCE = 30_000_000
_LEAD_IN = 8


class CounterfactualOptions(VariableOptions, frozen=True, kw_only=True):
    without: Annotated[
        tuple[str, ...],
        about("Switch off", "The shocks to set to zero.", pick="shock", blank="the first shock"),
    ] = ()
    start: Annotated[
        str | None, about("From", "The first date without them.", pick="period", blank="the start")
    ] = None
    end: Annotated[
        str | None,
        about("To", "The last date without them; their effects go on.", pick="period", blank="the end"),
    ] = None
    levels: Annotated[bool, about("Levels", "Turn growth rates and differences back into levels.")] = False
    difference: Annotated[bool, about("Difference", "Show the counterfactual less the actual history.")] = (
        False
    )


def counterfactual(fit: LinearFit, options: CounterfactualOptions, workers: Workers) -> Bands | Overlay:
    model, history = fit.model, fit.model.history
    variables = chosen(model.variables, options.variable)
    with within("without"):
        shocks = sorted({model.shocks.index(name) for name in options.without} or {0})
    first = _row(options.start, history, "start", 0)
    last = _row(options.end, history, "end", history.periods - 1)
    if last < first:
        raise InputError(f"{options.end} comes before {options.start}.", "end")

    shown = range(max(0, first - max(_LEAD_IN, (history.periods - first) // 4)), history.periods)
    forms, axis = differenced(fit, options.levels), response_variables(fit, options.levels)
    values, actual = np.full((2, len(variables), len(shown), len(STATISTICS)), np.nan)
    for group in blocks(len(variables), max(1, _VALUES_AT_ONCE // (history.periods * model.draws))):
        effects = shock_effects(model, shocks, range(first, last + 1), variables[group], workers)
        for panel, effect in enumerate(effects, group.start):
            data, form = history.y[shown.start :, variables[panel], None], forms.get(variables[panel])
            paths = data - np.pad(effect, ((first - shown.start, 0), (0, 0)))
            if form:
                data, paths = (
                    form.restore(np.asarray(path, float), history.first + shown.start)
                    for path in (data, paths)
                )
            if options.difference:
                paths = 100 * (paths / data - 1) if form and form.log else paths - data
            values[panel], actual[panel, :, :1] = model.weights.statistics(paths, workers), data

    if not options.difference:
        axis = replace(
            axis, units=tuple(forms[i].source.units if i in forms else u for i, u in enumerate(axis.units))
        )
    panels, dates = (axis.take(variables),), history.dates.take(shown)
    names = listing(model.shocks.names[shock] for shock in shocks)
    note = f"Without the {names} shocks of {history.first + first} to {history.first + last}; all others as they were."
    if options.difference:
        return Bands("Counterfactual less actual", panels, dates, values, note)
    layers = {
        name: Bands(name, panels, dates, layer, zero_line=False)
        for name, layer in (("counterfactual", values), ("actual", actual))
    }
    return Overlay("Counterfactual history", "history", layers, note)


def _row(text: str | None, history: History, key: str, default: int) -> int:
    if not text:
        return default
    with within(key):
        period = parse_period(text, history.first.frequency)
        if not history.first <= period <= history.last:
            raise InputError(f"{period} is outside the estimation sample, {history.first} to {history.last}.")
    return period - history.first


COUNTERFACTUAL = Output(
    "counterfactual",
    "Counterfactual history",
    "Shocks",
    counterfactual,
    CounterfactualOptions,
    written=False,
    live=False,
)
