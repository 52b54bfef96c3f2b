"""Policy as a choice of shocks: multipliers, and any path with how unlikely the model finds it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
lazy from scipy import special

from wold.core.dynamics.history import History
from wold.core.dynamics.model import LinearModel
from wold.core.dynamics.recursion import propagate
from wold.core.dynamics.responses import responses
from wold.core.dynamics.scenarios.modesty import MODEST
from wold.core.dynamics.terms import MAX_HORIZON
from wold.core.equations.magnitudes import is_noise
from wold.core.errors import InputError, listing, unknown, within
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers
from wold.core.results.axes import Axis
from wold.core.results.shapes import Bands, Mark, Shape, Table
from wold.core.settings import Settings, about
from wold.core.study.plan import Output

_NOISE = 1e-10
_MOST_UNASKED = 8


class MultiplierOptions(Settings, frozen=True, kw_only=True):
    policy: Annotated[
        str | None,
        about(
            "Policy",
            "An exogenous series, or a variable that a shock moves.",
            pick="policy",
            blank="all exogenous",
        ),
    ] = None
    shock: Annotated[
        str | None, about("Shock", "What moves a policy variable.", pick="shock", blank="its main one")
    ] = None
    rise: Annotated[
        Literal["sustained", "temporary", "cumulative"],
        about(
            "Rise",
            "Sustained: one unit higher from now on. Temporary: for one period. Cumulative: after one shock, the "
            "summed effect over the summed rise.",
        ),
    ] = "sustained"


class PathOptions(Settings, frozen=True, kw_only=True):
    shock: Annotated[str | None, about("Shock", "The shock to choose.", pick="shock", blank="automatic")] = (
        None
    )
    path: Annotated[
        tuple[float, ...],
        about("Path", "One value a period, from impact; no shocks follow.", max_length=MAX_HORIZON),
    ] = (1.0, 1.0, 1.0, 1.0)
    variable: Annotated[
        str | None,
        about(
            "Path of",
            "The path is this variable's distance from where it would have been, and the shocks are found.",
            pick="variable",
            blank="the shock, in s.d.",
        ),
    ] = None


def policy_names(history: History, variables: Sequence[str]) -> tuple[str, ...]:
    return (*dict.fromkeys(r.series for r in history.regressors if r.series), *variables)


def experiment_outputs(model_of: Callable[[Any, Workers], LinearModel], written: bool) -> tuple[Output, ...]:
    """For a fit with `shown` rows, `magnitudes` and a horizon in its `settings`; `written` is for the multipliers."""

    def on_model(compute: Callable[[_Economy, Any], Shape]) -> Callable[[Any, Any, Workers], Shape]:
        return lambda fit, options, workers: compute(
            _Economy(model_of(fit, workers), fit.shown, fit.magnitudes, fit.settings.horizon, workers),
            options,
        )

    group = "Policy experiments"
    return (
        Output(
            "multipliers",
            "Multipliers",
            group,
            on_model(_multipliers),
            MultiplierOptions,
            written,
            reported=True,
        ),
        Output("shock_path", "A path of shocks", group, on_model(_path_effects), PathOptions, False),
        Output("shock_path_odds", "How unlikely a path is", group, on_model(_path_odds), PathOptions, False),
    )


@dataclass(frozen=True, eq=False)
class _Economy:
    """Paths are [horizon, variable, draw]."""

    model: LinearModel
    shown: list[int]
    magnitudes: Array
    horizon: int
    workers: Workers

    def responses(self, shock: int) -> Array:
        return responses(self.model, shock, self.horizon, self.workers)

    def effects(self, inputs: Array) -> Array:
        return propagate(self.model.coefficients, self.model.lags, inputs, self.horizon + 1, self.workers)

    def shock_for(self, variable: int, name: str | None) -> int:
        model = self.model
        impacts = np.abs(model.impact).transpose(2, 1, 0)
        with within("shock"):
            shock = (
                int(impacts[:, variable].mean(axis=1).argmax()) if name is None else model.shocks.index(name)
            )
            if (is_noise(impacts[shock], self.magnitudes, _NOISE) | (impacts[shock] == 0))[variable].any():
                subject = "No shock moves" if name is None else f"{name} does not move"
                raise InputError(f"{subject} {model.variables.names[variable]} on impact.")
        return shock

    def delivering(self, variable: int, shock: int, path: Array) -> Array:
        """The shocks [period, draw] that keep a variable on the path."""
        own, sizes = self.responses(shock)[:, variable], np.zeros((len(path), self.model.draws))
        for t, value in enumerate(path):
            sizes[t] = (value - np.einsum("td,td->d", sizes[:t], own[t:0:-1])) / own[0]
        return sizes

    def after(self, shock: int, sizes: Array) -> Array:
        return self.effects(sizes[:, None] * self.model.impact[:, :, shock].T)

    def processes(self) -> list[str]:
        """The variables that one shock alone ever moves, the first for each shock."""
        moves = np.array(
            [np.abs(self.responses(j)[..., 0]).max(axis=0) for j in range(len(self.model.shocks))]
        )
        moves = (moves > 0) & ~is_noise(moves.T, self.magnitudes).T
        found = {
            int(moves[:, i].argmax()): i for i in reversed(range(moves.shape[1])) if moves[:, i].sum() == 1
        }
        return [self.model.variables.names[i] for j, i in sorted(found.items()) if self.model.impact[0, i, j]]

    def statistics(self, paths: Array) -> Array:
        """[shown variable, horizon, STATISTICS], without the rounding noise that a chart would blow up."""
        still = is_noise(np.abs(paths[..., :1]).max(axis=0), self.magnitudes)
        paths = np.where(still, 0.0, paths).transpose(1, 0, 2)[self.shown]
        return self.model.weights.statistics(paths, self.workers)


def _multipliers(economy: _Economy, options: MultiplierOptions) -> Bands:
    model, history = economy.model, economy.model.history
    series = policy_names(history, ())
    names = [options.policy] if options.policy else list(series or economy.processes())[:_MOST_UNASKED]
    if not names:
        raise InputError("No variable is exogenous, so choose the policy variable.", "policy")
    columns, movers = [], []
    for name in names:
        if name in series:
            paths = _exogenous_effects(economy, name)
            paths = paths if options.rise == "temporary" else paths.cumsum(axis=0)
        elif name in model.variables.names:
            variable = model.variables.index(name)
            shock = economy.shock_for(variable, options.shock)
            movers.append(f"{model.shocks.names[shock]} moves {name}")
            if options.rise == "cumulative":
                sums = economy.responses(shock).cumsum(axis=0)
                paths = sums / sums[:, [variable]]
            else:
                path = (
                    np.ones(economy.horizon + 1)
                    if options.rise == "sustained"
                    else np.eye(1, economy.horizon + 1)[0]
                )
                paths = economy.after(shock, economy.delivering(variable, shock, path))
        else:
            raise InputError(unknown("policy", name, [*series, *model.variables.names]), "policy")
        columns.append(economy.statistics(paths))
    note = {
        "sustained": "The effect of holding the policy one unit higher.",
        "temporary": "The effect of one unit more for one period.",
        "cumulative": "The summed effect over the summed rise in the policy.",
    }[options.rise]
    if movers:
        note += f" Unforeseen shocks deliver it: {listing(movers)}."
    panels = (model.variables.take(economy.shown), Axis("policy", tuple(names)))
    return Bands("Multipliers", panels, model.horizons(economy.horizon), np.stack(columns, axis=1), note)


def _exogenous_effects(economy: _Economy, name: str) -> Array:
    """Of one unit more for one period."""
    model = economy.model
    inputs = np.zeros((economy.horizon + 1, len(model.variables), model.draws))
    for column, regressor in enumerate(model.history.regressors, len(model.variables) * model.lags):
        if regressor.series == name and (lag := regressor.number or 0) <= economy.horizon:
            if lag < 0:
                raise InputError(
                    f"{name} enters with a lead, so its effect begins before its rise.", "policy"
                )
            inputs[lag] += model.coefficients[:, :, column].T
    return economy.effects(inputs)


@dataclass(frozen=True, eq=False)
class _Experiment:
    shock: int
    sizes: Array  # [period, draw], in standard deviations
    effects: Array
    probability: Array  # of shocks with so large a sum of squares
    modesty: Array


def _experiment(economy: _Economy, options: PathOptions) -> _Experiment:
    model, path = economy.model, np.array(options.path)
    if not 0 < len(path) <= economy.horizon + 1:
        raise InputError(f"Give from 1 to {economy.horizon + 1} values, or lengthen the horizon.", "path")
    if options.variable is None:
        with within("shock"):
            shock = model.shocks.index(options.shock or model.shocks.names[0])
            if not model.impact[:, :, shock].any():
                raise InputError(f"{model.shocks.names[shock]} has no variance.")
        sizes = np.repeat(path[:, None], model.draws, axis=1)
    else:
        with within("variable"):
            variable = model.variables.index(options.variable)
        shock = economy.shock_for(variable, options.shock)
        sizes = economy.delivering(variable, shock, path)
    effects = economy.after(shock, sizes)
    usual = np.sqrt(np.square(economy.responses(shock)[: len(path)]).cumsum(axis=0))
    ratios = np.abs(effects[: len(path)]) / np.where(usual > _NOISE * usual.max(axis=(0, 1)), usual, np.inf)
    probability = special.chdtrc(len(path), np.square(sizes).sum(axis=0))
    return _Experiment(shock, sizes, effects, probability, ratios.max(axis=(0, 1)))


def _path_effects(economy: _Economy, options: PathOptions) -> Bands:
    model, found = economy.model, _experiment(economy, options)
    measures = np.array([np.abs(found.sizes).max(axis=0), found.probability, found.modesty])
    largest, probability, modesty = model.weights.statistics(measures, economy.workers)[:, 0]
    note = (
        f"Unforeseen {model.shocks.names[found.shock]} shocks of up to {largest:.2g} standard deviations. The model "
        f"gives so large a run of them a probability of {probability:.2g}. Their effect reaches {modesty:.2g} times "
        f"the usual size: {'a modest intervention' if modesty <= MODEST else 'people may suspect a new regime'}."
    )
    marks = () if options.variable is None else (Mark((options.variable,), 0, len(found.sizes) - 1),)
    panels, horizons = (model.variables.take(economy.shown),), model.horizons(economy.horizon)
    return Bands(
        "The effect of a path of shocks",
        panels,
        horizons,
        economy.statistics(found.effects),
        note,
        marks=marks,
    )


def _path_odds(economy: _Economy, options: PathOptions) -> Table:
    found = _experiment(economy, options)
    name = economy.model.shocks.names[found.shock]
    names = ["probability", "modesty", *(f"{name} at {t}" for t in range(len(found.sizes)))]
    draws = np.vstack([found.probability, found.modesty, found.sizes])
    note = (
        "The probability is that of shocks with at least this sum of squares. Modesty is Leeper and Zha's: the "
        "largest effect on any variable while the path lasts, in standard deviations of what this shock ordinarily "
        f"does by then; beyond {MODEST:g}, people may suspect a new regime. The shocks are in standard deviations."
    )
    return Table(
        "How unlikely the path is", economy.model.weights.parameter_frame(names, draws, economy.workers), note
    )
