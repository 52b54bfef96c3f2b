"""The out-of-sample search over Litterman's λ and θ."""

from dataclasses import dataclass
from itertools import product
from typing import Annotated, Literal

import numpy as np

from wold.core.data.series import Dataset
from wold.core.data.vintage import known_at
from wold.core.errors import InputError, within
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers
from wold.core.settings import Settings, about
from wold.core.study.evaluation import Entrant, at_each_origin, remembered, schedule_of
from wold.core.study.fit import LinearFit
from wold.core.var.estimable import fits_least_squares, require_least_squares
from wold.core.var.least_squares import regress
from wold.core.var.litterman import check_litterman, litterman_regression
from wold.core.var.litterman_grid import grid_means
from wold.core.var.observations import weighted
from wold.core.var.origins import Origin
from wold.core.var.pandemic import striking_onset
from wold.core.var.predictive import mean_paths
from wold.core.var.priors import Litterman
from wold.core.var.schedule import Schedule, outcomes, tuning_schedule
from wold.core.var.scores import percentage_errors, root_mean_square
from wold.core.var.settings import MAX_VARIABLES

GridValue = Annotated[float, about("", "", ge=1e-6, le=1e6)]

_TENTHS = tuple(step / 10 for step in range(1, 11))
_TIGHTNESSES = (0.01, 0.02, 0.05, *_TENTHS)
_MOST_GRID_VALUES = 50
_MOST_FORECASTS = 50_000_000


class SearchOptions(Settings, frozen=True, kw_only=True):
    tune_on: Annotated[
        Literal["earlier_periods", "judged_periods"],
        about("Tune on", "Choosing λ and θ on the periods that then judge them flatters the BVAR."),
    ] = "earlier_periods"
    targets: Annotated[
        tuple[str, ...],
        about(
            "Targets",
            "The variables whose errors choose λ and θ.",
            pick="variable",
            blank="all",
            max_length=MAX_VARIABLES,
        ),
    ] = ()
    loss: Annotated[
        Literal["percentage_rmse", "rmse"] | None,
        about(
            "Loss",
            "Percentage RMSE is of the levels, which should stay well above zero; RMSE is in the model's units.",
            blank="percentage if it suits",
        ),
    ] = None
    tightness: Annotated[
        tuple[GridValue, ...],
        about(
            "λ values",
            "The tightnesses to try.",
            blank="0.01 to 1",
            advanced=True,
            max_length=_MOST_GRID_VALUES,
        ),
    ] = ()
    cross_tightness: Annotated[
        tuple[GridValue, ...],
        about(
            "θ values",
            "The cross tightnesses to try.",
            blank="0.1 to 1",
            advanced=True,
            max_length=_MOST_GRID_VALUES,
        ),
    ] = ()


@dataclass(frozen=True, eq=False)
class Search:
    schedule: Schedule
    tightness: tuple[float, ...]
    cross_tightness: tuple[float, ...]
    targets: list[int]
    loss: str
    losses: Array  # [λ, θ, variable]

    @property
    def overall(self) -> Array:
        """The geometric mean, so that no target counts for more because of its units."""
        return np.exp(np.log(self.losses[..., self.targets]).mean(axis=-1))

    @property
    def best(self) -> tuple[float, float]:
        row, column = lowest(self.overall)
        return self.tightness[row], self.cross_tightness[column]


def litterman_prior(model: object) -> Litterman | None:
    prior = getattr(model, "prior", None)
    return prior if isinstance(prior, Litterman) else None


def lowest(surface: Array) -> tuple[int, int]:
    return divmod(int(np.nan_to_num(surface, nan=np.inf).argmin()), surface.shape[1])


def grid_losses(
    fit: LinearFit, schedule: Schedule, pairs: list[tuple[float, float]], workers: Workers
) -> dict[str, Array]:
    """Both losses over all origins and horizons, as [1 + pair, variable]: least squares comes first."""
    prior = litterman_prior(fit.settings) or Litterman()
    pandemic = getattr(fit.settings, "prior", fit.settings).pandemic

    def forecast(origin: Origin, alone: Workers) -> list[Array]:
        history = origin.history
        data = weighted(history, striking_onset(history, pandemic), alone)
        plain = np.full((len(history.variables), history.x.shape[1]), np.nan)
        if fits_least_squares(history):
            require_least_squares(history)
            plain = regress(data.x, data.y).coefficients
        check_litterman(history, prior)
        shrunk = grid_means(litterman_regression(data, prior), pairs, alone.check)
        paths = mean_paths(origin, np.concatenate([plain[None], shrunk]))
        return [paths, origin.levels(paths)]

    names, dataset = fit.model.variables.names, _known_for(fit, schedule)
    paths, levels = np.array(at_each_origin(Entrant.of(fit), schedule, forecast, workers)).transpose(
        1, 4, 0, 2, 3
    )
    errors = {
        "rmse": paths - outcomes(schedule, names, dataset, False),
        "percentage_rmse": percentage_errors(levels, outcomes(schedule, names, dataset, True)),
    }
    # A model that some origins cannot estimate must not be scored on the others alone.
    complete = ~np.isnan(paths[:, :, 0]).any(axis=1)
    return {
        name: np.where(complete, root_mean_square(values, (1, 2)), np.nan) for name, values in errors.items()
    }


def run_search(fit: LinearFit, options: SearchOptions, workers: Workers) -> Search:
    schedule, variables = schedule_of(fit), fit.model.variables
    if options.tune_on == "earlier_periods":
        schedule = tuning_schedule(schedule, fit.model.history)
    with within("targets"):
        targets = sorted({variables.index(name) for name in options.targets or variables.names})
    grid = (
        tuple(sorted(set(options.tightness or _TIGHTNESSES))),
        tuple(sorted(set(options.cross_tightness or _TENTHS))),
    )
    pairs = list(product(grid[0], grid[1]))
    if len(pairs) > (most := _MOST_FORECASTS // (len(schedule.origins) * schedule.horizon * len(variables))):
        raise InputError(
            f"With this many forecasts, the limit is {most:,} pairs of λ and θ, not {len(pairs):,}."
        )
    losses = remembered(fit, (schedule, grid), lambda: grid_losses(fit, schedule, pairs, workers))
    undefined = [variables.names[i] for i in targets if np.isnan(losses["percentage_rmse"][1:, i]).all()]
    loss = options.loss or (
        "percentage_rmse" if _far_from_zero(fit, schedule, targets) and not undefined else "rmse"
    )
    if undefined and loss == "percentage_rmse":
        raise InputError(
            f"{undefined[0]} is not always positive, so it has no percentage error. Choose rmse.", "loss"
        )
    return Search(
        schedule, grid[0], grid[1], targets, loss, losses[loss][1:].reshape(len(grid[0]), len(grid[1]), -1)
    )


def _far_from_zero(fit: LinearFit, schedule: Schedule, targets: list[int]) -> bool:
    """Percentage errors of a series that nears zero, as an interest rate may, would say only when it did."""
    names = fit.model.variables.take(targets).names
    levels = outcomes(schedule, names, _known_for(fit, schedule), True).reshape(-1, len(names)).T
    in_logs = ((form := fit.dataset[name].transformation) and form.log for name in names)
    return all(
        log or 10 * np.nanmin(values) > np.nanmax(values) for log, values in zip(in_logs, levels, strict=True)
    )


def _known_for(fit: LinearFit, schedule: Schedule) -> Dataset:
    """Even the outcomes that tune must not draw on the periods that judge."""
    return (
        fit.dataset
        if schedule == schedule_of(fit)
        else known_at(fit.dataset, schedule.end, fit.model.variables.names)
    )
