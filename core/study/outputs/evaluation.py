"""Tables and charts of forecast accuracy out of sample."""

from dataclasses import replace
from typing import Annotated, Any, Literal

import numpy as np

from wold.core.errors import InputError
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers
from wold.core.results.axes import Axis, long_frame
from wold.core.results.shapes import Curves, Table
from wold.core.settings import Settings, about
from wold.core.study.evaluation import Evaluation, evaluate
from wold.core.study.fit import LinearFit
from wold.core.study.outputs.least_squares import benchmark_weighting
from wold.core.study.outputs.search import SEARCH_OUTPUTS
from wold.core.study.plan import Output
from wold.core.study.search import litterman_prior
from wold.core.var.schedule import EvaluationSettings
from wold.core.var.scores import average, diebold_mariano, root_mean_square

# Each score's title, and the level worth marking on its chart.
_SCORES = {
    "rmse": ("Root mean square error", None),
    "relative_rmse": ("RMSE relative to the random walk", 1.0),
    "percentage_rmse": ("Percentage RMSE of the levels", None),
    "log_score": ("Mean log predictive density (larger is better)", None),
    "crps": ("Continuous ranked probability score", None),
    "coverage_68": ("Share of outcomes inside the 68% band", 0.68),
    "coverage_90": ("Share of outcomes inside the 90% band", 0.9),
}


class TableOptions(Settings, frozen=True, kw_only=True):
    loss: Annotated[
        Literal["squared_error", "absolute_error", "log_score", "crps"],
        about("Test", "The loss that the Diebold-Mariano test compares."),
    ] = "squared_error"


class ChartOptions(Settings, frozen=True, kw_only=True):
    score: Annotated[
        Literal[
            "rmse",
            "relative_rmse",
            "percentage_rmse",
            "log_score",
            "crps",
            "coverage_68",
            "coverage_90",
        ],
        about("Score", "The measure of accuracy to draw against the horizon."),
    ] = "rmse"


class TrackOptions(Settings, frozen=True, kw_only=True):
    horizon: Annotated[
        int | None,
        about(
            "Periods ahead",
            "Show the forecasts made this long before. If blank: 1, or the whole path from a lone origin.",
            blank="automatic",
            ge=1,
        ),
    ] = None
    levels: Annotated[bool, about("Levels", "Undo each variable's logs and differences.")] = False


def _scores(run: Evaluation, over: int | tuple[int, ...]) -> dict[str, Array]:
    """Averaged `over` origins (1), or origins and horizons (1, 2)."""
    rmse, distance = root_mean_square(run.errors, over), np.abs(run.probabilities - 0.5)
    inside = {
        f"coverage_{band}": average(np.where(np.isnan(distance), np.nan, distance <= band / 200), over)
        for band in (68, 90)
    }
    return {
        "rmse": rmse,
        "relative_rmse": rmse / np.where(rmse[1] > 0, rmse[1], np.nan),
        "percentage_rmse": root_mean_square(run.percentage_errors, over),
        "log_score": average(run.log_scores, over),
        "crps": average(run.crps, over),
        **inside,
    }


def _columns(run: Evaluation, over: int | tuple[int, ...], tests: Array) -> dict[str, Array]:
    """The test stands beside the RMSE, where a narrow window still shows it."""
    scores = _scores(run, over)
    first = {
        "forecasts": np.sum(~np.isnan(run.errors), over),
        **{name: scores[name] for name in ("rmse", "relative_rmse")},
    }
    return first | {"dm": tests[..., 0], "dm_p": tests[..., 1]} | scores


def _differences(run: Evaluation, loss: str) -> Array:
    """The model's loss less each contestant's."""
    losses = {
        "squared_error": run.errors**2,
        "absolute_error": np.abs(run.errors),
        "log_score": -run.log_scores,
        "crps": run.crps,
    }[loss]
    return losses[0] - losses


def _note(fit: LinearFit, run: Evaluation) -> str:
    settings = fit.settings.evaluation
    window = (
        f"at most the latest {settings.window} observations" if settings.window else "all data up to then"
    )
    note = f"Forecasts from {run.schedule}, estimated on {window}."
    if fit.settings.exogenous:
        held = settings.exogenous == "held"
        note += (
            f" Exogenous series {'stay at their last values' if held else 'take their actual later values'}."
        )
    return note + benchmark_weighting(fit)


def _table(fit: LinearFit, run: Evaluation, title: str, columns: dict[str, Array], *horizons: Axis) -> Table:
    axes = (fit.model.variables, *horizons, Axis("forecaster", run.models))
    note = " Percentage RMSE is of the levels. A negative DM (Diebold-Mariano) favours this model over the row's."
    return Table(
        title, long_frame(axes, {name: values.T for name, values in columns.items()}), _note(fit, run) + note
    )


def _horizons(fit: LinearFit, run: Evaluation) -> Axis:
    unit = fit.model.history.first.frequency.unit.capitalize()
    return Axis("horizon", tuple(range(1, run.schedule.horizon + 1)), caption=f"{unit}s ahead")


def _by_horizon(fit: LinearFit, options: TableOptions, workers: Workers) -> Table:
    run = evaluate(fit, workers)
    differences = np.moveaxis(_differences(run, options.loss), 1, -1)
    tests = np.array(
        [[[diebold_mariano(d, h + 1) for d in row] for h, row in enumerate(model)] for model in differences]
    )
    columns = _columns(run, 1, tests)
    return _table(fit, run, "Forecast accuracy by horizon", columns, _horizons(fit, run))


def _pooled(fit: LinearFit, options: TableOptions, workers: Workers) -> Table:
    run = evaluate(fit, workers)
    differences = np.moveaxis(_differences(run, options.loss).mean(axis=2), 1, -1)
    tests = np.array([[diebold_mariano(d, run.schedule.horizon) for d in model] for model in differences])
    return _table(fit, run, "Forecast accuracy over all horizons", _columns(run, (1, 2), tests))


def _chart(fit: LinearFit, options: ChartOptions, workers: Workers) -> Curves:
    run, (title, reference) = evaluate(fit, workers), _SCORES[options.score]
    variables = (
        fit.model.variables if options.score in ("rmse", "crps") else replace(fit.model.variables, units=())
    )
    values, lines = _scores(run, 1)[options.score].transpose(2, 0, 1), Axis("forecaster", run.models)
    return Curves(
        title,
        variables,
        lines,
        _horizons(fit, run),
        values,
        options.score,
        _note(fit, run),
        reference=reference,
    )


def _track_record(fit: LinearFit, options: TrackOptions, workers: Workers) -> Curves:
    run, variables = evaluate(fit, workers), fit.model.variables
    origins, horizon = run.schedule.origins, options.horizon or 1
    if horizon > run.schedule.horizon:
        raise InputError(f"The evaluation looks {run.schedule.horizon} periods ahead.", "horizon")
    values = np.concatenate([run.outcomes[None], run.forecasts])
    if options.levels:
        values = np.concatenate([run.level_outcomes[None], run.level_forecasts])
        sources = [
            form.source if (form := fit.dataset[name].transformation) else fit.dataset[name]
            for name in variables.names
        ]
        variables = replace(
            variables, titles=tuple(s.label for s in sources), units=tuple(s.units for s in sources)
        )
    if len(origins) == 1 and options.horizon is None:
        title, values = f"Forecasts from {origins[0]}, and outcomes", values[:, 0]
    else:
        unit = origins[0].frequency.unit + "s" * (horizon > 1)
        title, values = f"Forecasts {horizon} {unit} ahead, and outcomes", values[:, :, horizon - 1]
    dates = Axis("date", (origins[0] + horizon).run(values.shape[1]))
    lines = Axis("line", ("outcome", *run.models))
    return Curves(title, variables, lines, dates, values.transpose(2, 0, 1), note=_note(fit, run))


_OUTPUTS = (
    Output(
        "evaluation_summary",
        "Accuracy overall",
        "Evaluation",
        _pooled,
        TableOptions,
        live=False,
        reported=True,
    ),
    Output("evaluation", "Accuracy by horizon", "Evaluation", _by_horizon, TableOptions, live=False),
    Output(
        "evaluation_chart", "Accuracy chart", "Evaluation", _chart, ChartOptions, written=False, live=False
    ),
    Output(
        "track_record",
        "Forecasts and outcomes",
        "Evaluation",
        _track_record,
        TrackOptions,
        live=False,
        reported=True,
    ),
)


def evaluation_outputs(model: Any) -> tuple[Output, ...]:
    """They are slow, so they are written only given evaluation settings, and the search only for its prior."""
    asked = model.evaluation != EvaluationSettings()
    searched = asked and litterman_prior(model) is not None
    return (
        *(replace(output, written=output.written and asked, required=asked) for output in _OUTPUTS),
        *(replace(output, written=searched) for output in SEARCH_OUTPUTS),
    )
