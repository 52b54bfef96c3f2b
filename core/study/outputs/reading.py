"""Aids to reading responses: their sign's probability, one representative model, and the prior."""

from dataclasses import replace
from typing import Annotated, Literal

import numpy as np

from wold.core import settings
from wold.core.errors import InputError
from wold.core.identification.schemes import choose_scheme
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers
from wold.core.numerics.quantiles import summarise
from wold.core.results.draws import Weights
from wold.core.results.shapes import Curves, Overlay
from wold.core.settings import about
from wold.core.study.fit import LinearFit, chosen
from wold.core.study.outputs.responses import (
    PathOptions,
    ResponseOptions,
    response_bands,
    response_paths,
    response_variables,
    variance_bands,
)
from wold.core.study.plan import Output
from wold.core.var.reduced_form import Resampled

_PRIOR_DRAWS = 2000


class ProbabilityOptions(PathOptions, frozen=True, kw_only=True):
    above: Annotated[
        float,
        about("Above", "The level to exceed, in the variable's units, after a one-standard-deviation shock."),
    ] = 0.0


class ClosestOptions(PathOptions, frozen=True, kw_only=True):
    show: Annotated[
        Literal["responses", "variance"], about("Show", "That model's responses, or its variance shares.")
    ] = "responses"


class PriorOptions(ResponseOptions, frozen=True, kw_only=True):
    horizon: Annotated[
        int,
        about(
            "Horizon",
            "The prior's bands widen quickly, and at long horizons would dwarf the posterior's.",
            ge=0,
        ),
    ] = 12


def probabilities(fit: LinearFit, options: ProbabilityOptions, workers: Workers) -> Curves:
    model, horizon = fit.model, fit.settings.horizon
    shocks, weights = chosen(model.shocks, options.shock), _draw_weights(fit)
    values = np.empty((len(model.variables), len(shocks), horizon + 1))
    for line, shock in enumerate(shocks):
        paths = response_paths(fit, shock, options, workers)
        # A response that is restricted to zero is not above it, whatever the rounding.
        paths -= options.above + 1e-12 * np.maximum(paths.max(axis=0), -paths.min(axis=0))
        values[:, line] = (np.greater(paths, 0, out=paths) @ weights).T.clip(0, 1)
    level = f"above {options.above:g}" if options.above else "positive"
    basis = (
        "The share of bootstrap replications"
        if isinstance(fit.reduced, Resampled)
        else "The posterior probability"
    )
    return Curves(
        f"Probability that the {'cumulated ' * options.cumulative}response is {level}",
        replace(response_variables(fit, options.levels), units=()),
        model.shocks.take(shocks),
        model.horizons(horizon),
        values,
        "probability",
        f"{basis}, at each horizon taken alone.",
        reference=0.5,
    )


def closest_draw(fit: LinearFit, options: PathOptions, workers: Workers) -> int:
    """The draw whose responses to all identified shocks are nearest the medians (Fry and Pagan, 2011)."""
    model, weights = fit.model, _draw_weights(fit)
    distance = np.where(weights > 0, 0.0, np.inf)
    for shock in range(len(model.shocks)):
        paths = response_paths(fit, shock, options, workers)
        _, low, median, high = np.moveaxis(summarise(paths, weights, workers, (0.16, 0.5, 0.84)), -1, 0)
        # Band widths, unlike standard deviations, are not at the mercy of a few explosive draws.
        width = high - low
        paths -= median[..., None]
        paths /= np.where(width > 1e-10 * width.max(axis=0), width, np.inf)[..., None]
        distance += np.einsum("hvd,hvd->d", paths, paths)
    return int(np.nanargmin(distance))


def closest_model(fit: LinearFit, options: ClosestOptions, workers: Workers) -> Overlay:
    model, draw = fit.model, closest_draw(fit, options, workers)
    one = replace(
        model,
        coefficients=model.coefficients[draw : draw + 1],
        impact=model.impact[draw : draw + 1],
        weights=Weights(np.zeros(1), has_point=True),
        shock_scale=None,
    )
    show = response_bands if options.show == "responses" else variance_bands
    shown = ResponseOptions(shock=options.shock, cumulative=options.cumulative, levels=options.levels)
    layers = {
        "all draws": show(fit, shown, workers),
        "closest": show(replace(fit, model=one), shown, workers),
    }
    note = (
        "Medians mix many models. This is the one draw nearest to them over all variables, shocks and horizons; "
        "where it strays, no single model tells the medians' story."
    )
    return Overlay("The model closest to the medians", "model", layers, note)


def prior_and_posterior(fit: LinearFit, options: PriorOptions, workers: Workers) -> Overlay:
    history, horizon = fit.model.history, min(options.horizon, fit.settings.horizon)
    stated = fit.scheme.assumptions.restrictions if fit.scheme.assumptions else ()
    undated = tuple(restriction.text for restriction in stated if not restriction.dated)
    before = settings.replace(fit.settings, restrictions=undated, horizon=horizon)
    scheme = choose_scheme(before, history, fit.dataset)
    if scheme.shocks != fit.scheme.shocks or (stated and not undated):
        raise InputError("A shock with only narrative restrictions has no meaning before the data are seen.")
    prior = fit.estimator.prior_form(fit.reduced, workers)
    *_, sample = scheme.sample(prior, min(before.draws, _PRIOR_DRAWS), fit.seed, workers)
    models = {"posterior": fit.model, "prior": sample.model(history, scheme.shocks, prior)}
    layers = {
        name: response_bands(replace(fit, model=model, settings=before), options, workers)
        for name, model in models.items()
    }
    note = "Where the two agree, the data added little to the prior and the restrictions."
    if len(undated) < len(stated):
        note += " Narrative restrictions are data, so only the posterior has them."
    return Overlay("Prior and posterior responses", "distribution", layers, note)


def _draw_weights(fit: LinearFit) -> Array:
    weights = fit.model.weights.values
    if not weights.any():
        raise InputError("This result needs draws.")
    return weights / weights.sum()


PROBABILITY = Output(
    "probability", "Probability of a rise", "Shocks", probabilities, ProbabilityOptions, written=False
)
CLOSEST = Output(
    "closest_model",
    "Closest single model",
    "Shocks",
    closest_model,
    ClosestOptions,
    written=False,
    live=False,
)
PRIOR_RESPONSES = Output(
    "prior_responses",
    "Prior against posterior",
    "Shocks",
    prior_and_posterior,
    PriorOptions,
    written=False,
    live=False,
)
