"""New draws of a VAR, when the conditions of a forecast leave too few of its own effective."""

from collections import deque
from contextlib import suppress
from dataclasses import replace

import numpy as np

from wold.core.dynamics.model import LinearModel
from wold.core.dynamics.scenarios.outlook import Case
from wold.core.dynamics.scenarios.paths import draw_paths
from wold.core.dynamics.scenarios.projection import Relearnt, products_per_draw, weighted
from wold.core.errors import InputError
from wold.core.identification.sample import Sample
from wold.core.numerics.parallel import Workers
from wold.core.numerics.quantiles import effective_size
from wold.core.study.fit import LinearFit
from wold.core.var.completion import completed_posterior
from wold.core.var.conjugate import Posterior
from wold.core.var.reduced_form import ReducedForm

_COSTLY_PASS_RATE = 0.01
_MOST_CANDIDATES = 250_000
_MOST_GROWTH = 8  # in one round, so that a hopeless case shows itself early
_MOST_VALUES = 30_000_000
_MOST_PRODUCTS = 2 * 10**10


def relearn(fit: LinearFit, workers: Workers, case: Case, effective: float, floor: float) -> Relearnt | None:
    """Where restrictions seldom hold, new draws are worth the time only if they must be had."""
    if fit.reduced is None:  # an equation model, whose draws do not come cheaply
        return None
    needed, costly = effective < floor, fit.summary.get("acceptance", 1.0) < _COSTLY_PASS_RATE
    # Absurd conditions can leave no posterior to factor, or none in which the restrictions hold.
    with suppress(InputError, np.linalg.LinAlgError), np.errstate(all="ignore"):
        history, posterior, settled = fit.model.history, None, False
        if isinstance(fit.reduced, Posterior) and (needed or not costly):
            posterior, settled = completed_posterior(
                fit.reduced, history, case.conditions, case.regressors, fit.seed, workers
            ) or (None, False)
        if needed and not (settled or costly) and (model := _resampled(fit, case, effective, floor, workers)):
            return Relearnt(model, True)
        # Chains that have not quite settled are still nearer the truth than tempered weights.
        if posterior and (settled or needed):
            sample = _sample(fit, posterior, min(fit.model.draws, fit.settings.draws), workers)
            return Relearnt(sample.model(history, fit.scheme.shocks, posterior), settled)
    return None


def _resampled(
    fit: LinearFit, case: Case, effective: float, floor: float, workers: Workers
) -> LinearModel | None:
    """Weigh ever more candidates until enough are effective, then keep about as many as the model has."""
    model, count = fit.model, fit.model.draws
    ahead = case.regressors[: max(len(condition.weights) for condition in case.conditions)]
    case, size = Case(ahead, ahead, case.conditions), model.coefficients[0].size
    work = products_per_draw(model, case) + size * model.history.periods * model.lags
    room = min(_MOST_VALUES // (size + 2 * len(ahead) * len(model.variables)), _MOST_PRODUCTS // work)
    most = min(room, _MOST_CANDIDATES, int(_MOST_CANDIDATES * 10 * fit.summary.get("acceptance", 1.0)))
    while effective < floor:
        if count * floor / effective > most:  # effective draws grow at most in proportion
            return None
        count = min(int(count * min(3 * floor / effective, _MOST_GROWTH)), most)
        sample = _sample(fit, fit.reduced, count, workers)
        candidates = sample.model(model.history, fit.scheme.shocks, fit.reduced)
        weights = weighted(
            candidates.weights.values, draw_paths(candidates, case, fit.seed, workers).log_density, 1.0
        )
        marks = (np.arange(model.draws) + 0.5) / model.draws * weights.sum()
        copies = np.bincount(np.searchsorted(np.cumsum(weights), marks))
        effective = effective_size(copies.astype(float))
    # A point estimate stays first, with no weight.
    kept = np.append(np.zeros(int(sample.has_point), np.int64), np.flatnonzero(copies))
    draws = replace(sample.draws.take(kept), log_weight=np.log(copies[kept]))
    return replace(sample, draws=draws).model(model.history, fit.scheme.shocks, fit.reduced)


def _sample(fit: LinearFit, reduced: ReducedForm, draws: int, workers: Workers) -> Sample:
    return deque(fit.scheme.sample(reduced, draws, fit.seed, workers), 1)[0]
