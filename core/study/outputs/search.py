"""The surface of a search over λ and θ, and the table that sets the VAR against the BVAR."""

import numpy as np
import pandas as pd

from wold.core.numerics.parallel import Workers
from wold.core.results.axes import Axis
from wold.core.results.shapes import Surface, Table
from wold.core.study.evaluation import evaluate, schedule_of
from wold.core.study.fit import LinearFit
from wold.core.study.outputs.least_squares import benchmark_weighting
from wold.core.study.plan import Output
from wold.core.study.search import Search, SearchOptions, grid_losses, litterman_prior, lowest, run_search
from wold.core.var.scores import root_mean_square


def _loss_name(search: Search) -> str:
    return "RMSE" if search.loss == "rmse" else "percentage RMSE"


def _surface(fit: LinearFit, options: SearchOptions, workers: Workers) -> Surface:
    search = run_search(fit, options, workers)
    targets = fit.model.variables.take(search.targets)
    panels, values = (
        Axis("variable", targets.names, targets.labels),
        np.moveaxis(search.losses[..., search.targets], -1, 0),
    )
    if len(targets) > 1:
        panels = Axis(
            "variable", ("(all targets)", *targets.names), ("All targets (geometric mean)", *targets.labels)
        )
        values = np.concatenate([search.overall[None], values])
    note = (
        "The best pair is λ = {:g}, θ = {:g}, ".format(*search.best) + f"on forecasts from {search.schedule}."
    )
    return Surface(
        f"Litterman's prior: out-of-sample {_loss_name(search)}",
        panels,
        Axis("tightness", search.tightness, caption="Tightness λ"),
        Axis("cross_tightness", search.cross_tightness, caption="Cross tightness θ"),
        values,
        search.loss,
        note,
        tuple(map(lowest, values)),
    )


def _comparison(fit: LinearFit, options: SearchOptions, workers: Workers) -> Table:
    search, schedule, prior = (
        run_search(fit, options, workers),
        schedule_of(fit),
        litterman_prior(fit.settings),
    )
    pairs = [search.best, *([(prior.tightness, prior.cross_tightness)] if prior else [])]
    var, tuned, *own = grid_losses(fit, schedule, pairs, workers)[search.loss]
    if not prior and fit.settings.bayesian:
        run = evaluate(fit, workers)
        own = [root_mean_square((run.errors if search.loss == "rmse" else run.percentage_errors)[0], (0, 1))]
    columns = {
        "variable": fit.model.variables.names,
        "var": var,
        **({"bvar": own[0], "bvar_over_var": own[0] / var} if own else {}),
        "tuned_bvar": tuned,
        "tuned_over_var": tuned / var,
        "tuned_tightness": search.best[0],
        "tuned_cross_tightness": search.best[1],
    }
    note = f"Forecasts from {schedule}. " + "The BVAR is this model. " * bool(own)
    note += "The tuned BVAR has Litterman's prior, with λ and θ chosen "
    if options.tune_on == "earlier_periods":
        note += f"on earlier forecasts, from {search.schedule}."
    else:
        note += "on these very periods, so its errors are too small."
    return Table(
        f"VAR against BVAR: out-of-sample {_loss_name(search)}",
        pd.DataFrame(columns),
        note + benchmark_weighting(fit),
    )


SEARCH_OUTPUTS = (
    Output("search", "Search over λ and θ", "Evaluation", _surface, SearchOptions, live=False),
    Output(
        "var_against_bvar",
        "VAR against BVAR",
        "Evaluation",
        _comparison,
        SearchOptions,
        live=False,
        reported=True,
    ),
)
