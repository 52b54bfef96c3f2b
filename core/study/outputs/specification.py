"""What to ask before trusting a VAR: the lag order, and the list of all the tests."""

from dataclasses import replace
from typing import Annotated, Any

import numpy as np
import pandas as pd

from wold.core.errors import InputError
from wold.core.numerics.parallel import Workers
from wold.core.results.shapes import Table
from wold.core.settings import Settings, about
from wold.core.study.fit import LinearFit
from wold.core.study.outputs.causality import CAUSALITY_OUTPUTS
from wold.core.study.outputs.cointegration import JOHANSEN_OUTPUTS
from wold.core.study.outputs.diagnostics import DIAGNOSTIC_OUTPUTS
from wold.core.study.outputs.least_squares import observations, weighting
from wold.core.study.outputs.unit_roots import UNIT_ROOTS
from wold.core.study.plan import Output
from wold.core.var.lag_order import information_criteria, most_lags
from wold.core.var.settings import MAX_LAGS


class LagOrderOptions(Settings, frozen=True, kw_only=True):
    most_lags: Annotated[
        int | None,
        about(
            "Most lags",
            "The longest order to compare. It sets the common sample.",
            blank="automatic",
            ge=1,
            le=MAX_LAGS,
        ),
    ] = None


def _lag_order(fit: LinearFit, options: LagOrderOptions, workers: Workers) -> Table:
    history, per_year = fit.model.history, fit.model.history.first.frequency.per_year
    usual = max({1: 4, 12: 18}.get(per_year, 8), history.lags)
    longest = options.most_lags or max(
        min(usual, most_lags(history, spare=2)), min(history.lags, most_lags(history)), 1
    )
    if longest > most_lags(history):
        raise InputError(
            f"{len(history.values)} observations of {len(history.variables)} variables allow least squares "
            f"with at most {max(most_lags(history), 0)} lags.",
            "most_lags",
        )
    criteria, periods = information_criteria(observations(fit), longest)
    best = {name.upper(): int(values.argmin()) + 1 for name, values in criteria.items()}
    with np.errstate(over="ignore"):
        frame = pd.DataFrame({"lags": range(1, longest + 1), **criteria, "fpe": np.exp(criteria["fpe"])})
    frame["chosen_by"] = [", ".join(name for name in best if best[name] == lags) for lags in frame["lags"]]
    note = (
        f"Smaller is better. Every order is fitted by least squares to the same {periods} observations, "
        f"{history.last + (1 - periods)} to {history.last}."
    )
    return Table("Lag order", frame, note + weighting(fit))


_OUTPUTS = (
    UNIT_ROOTS,
    Output("lag_order", "Lag order", "Specification", _lag_order, LagOrderOptions, live=False),
    *JOHANSEN_OUTPUTS,
    *DIAGNOSTIC_OUTPUTS,
    *CAUSALITY_OUTPUTS,
)


def specification_outputs(settings: Any) -> tuple[Output, ...]:
    """Any VAR offers them, but only a classical one writes them unasked."""
    written = not settings.bayesian
    return tuple(replace(output, written=output.written and written) for output in _OUTPUTS)
