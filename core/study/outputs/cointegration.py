"""Johansen's tests of the rank, which any VAR offers."""

from typing import Annotated

import numpy as np
import pandas as pd

from wold.core.errors import listing
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers
from wold.core.results.shapes import Table
from wold.core.settings import Settings, about
from wold.core.study.fit import LinearFit
from wold.core.study.outputs.least_squares import observations, weighting
from wold.core.study.plan import NoOptions, Output
from wold.core.var.error_correction import error_correction
from wold.core.var.estimable import require_least_squares
from wold.core.var.inference import LEVEL
from wold.core.var.johansen import CASES, Case, RankTests, case_of, rank_tests
from wold.core.var.rank_bootstrap import MOST_VARIABLES
from wold.core.var.reduced_rank import Layout, layout_for


class JohansenOptions(Settings, frozen=True, kw_only=True):
    case: Annotated[
        Case | None,
        about(
            "Case",
            "The deterministic terms. A restricted one enters the relations only.",
            blank="the model's",
        ),
    ] = None


def _tests(fit: LinearFit, case: Case) -> tuple[Layout, RankTests, RankTests]:
    layout = layout_for(observations(fit), case)
    require_least_squares(layout.history, for_test=True)
    return layout, *rank_tests(layout.eigenvalues(), layout.history.periods, case)


def _caution(fit: LinearFit) -> str:
    names, caution = fit.model.variables.names, ""
    if changes := [name for name in names if (form := fit.dataset[name].transformation) and form.lag]:
        caution = f" The tests are meant for levels, not differences such as {listing(changes, most=4)}."
    if any(regressor.series for regressor in fit.model.history.regressors):
        caution += " The asymptotic tests take no account of exogenous series that trend or shift."
    return caution + weighting(fit)


def _johansen(fit: LinearFit, options: JohansenOptions, workers: Workers) -> Table:
    own = fit.summary.get("case") or case_of(fit.settings.constant, fit.settings.trend, False)
    case: Case = options.case or own
    layout, trace, maximum = _tests(fit, case)
    ranks = range(len(fit.model.variables))
    small = len(ranks) <= MOST_VARIABLES
    bootstrapped = np.full(len(ranks), np.nan)
    for rank in ranks if small else ():
        null = error_correction(layout, rank)
        bootstrapped[rank] = null.replicator.trace_p_value(null.pool, workers)
    columns = {
        "rank": ranks,
        "eigenvalue": layout.eigenvalues(),
        **_columns("trace", trace),
        "trace_bootstrap_p": bootstrapped,
        **_columns("max_eigen", maximum),
        "case": CASES[case],
    }
    by_bootstrap = next((rank for rank in ranks if bootstrapped[rank] > LEVEL), len(ranks))
    verdict = f"gives {by_bootstrap}" if small else f"is made for at most {MOST_VARIABLES} variables"
    note = (
        f"With {CASES[case]}, the rank is {trace.rank} by the trace test and {maximum.rank} by the maximum "
        "eigenvalue. In short samples both reject too often; the bootstrapped trace test, which does not, "
        f"{verdict}. Each row tests that the rank is no more than its own, at 5%."
    )
    return Table("Johansen's cointegration tests", pd.DataFrame(columns), note + _caution(fit))


def _columns(name: str, tests: RankTests) -> dict[str, Array]:
    return {name: tests.statistics, f"{name}_critical": tests.critical_values, f"{name}_p": tests.p_values}


def _all_cases(fit: LinearFit, options: NoOptions, workers: Workers) -> Table:
    rows = []
    for case, words in CASES.items():
        _, trace, maximum = _tests(fit, case)
        rows.append((case, words, trace.rank, maximum.rank))
    frame = pd.DataFrame(rows, columns=["case", "terms", "rank_by_trace", "rank_by_max_eigen"])
    return Table(
        "Cointegrating rank in the five cases", frame, "The first rank not rejected at 5%." + _caution(fit)
    )


JOHANSEN_OUTPUTS: tuple[Output, ...] = (
    Output("johansen", "Cointegration tests", "Specification", _johansen, JohansenOptions, live=False),
    Output(
        "johansen_cases", "Rank in all five cases", "Specification", _all_cases, written=False, live=False
    ),
)
