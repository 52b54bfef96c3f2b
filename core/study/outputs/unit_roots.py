"""The table of unit-root tests."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd

from wold.core.errors import InputError
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers
from wold.core.results.shapes import Table
from wold.core.settings import Settings, about
from wold.core.study.fit import LinearFit
from wold.core.study.outputs.least_squares import observations, weighting
from wold.core.study.plan import Output
from wold.core.var import unit_roots
from wold.core.var.inference import LEVEL
from wold.core.var.regressors import seasonally_adjusted
from wold.core.var.settings import MAX_LAGS
from wold.core.var.unit_roots import Criterion, Terms, schwert

_FEWEST_VALUES = 12
_VERDICTS = ("unit root", "probably a unit root", "probably stationary", "stationary")


class UnitRootOptions(Settings, frozen=True, kw_only=True):
    terms: Annotated[
        Terms | None,
        about(
            "Terms",
            "Deterministic terms for the levels. Differences have a constant, unless this is none.",
            blank="a trend if it drifts",
        ),
    ] = None
    lags: Annotated[
        int | None,
        about("ADF lags", "Lagged differences in the regression.", blank="by criterion", ge=0, le=MAX_LAGS),
    ] = None
    criterion: Annotated[Criterion, about("Criterion", "Chooses the ADF lags.")] = "aic"
    most_lags: Annotated[
        int | None,
        about(
            "Most lags",
            "The longest that the criterion tries.",
            blank="12(T/100)^¼",
            advanced=True,
            ge=0,
            le=MAX_LAGS,
        ),
    ] = None
    bandwidth: Annotated[
        int | None,
        about(
            "Bandwidth", "Bartlett lags for Phillips-Perron and KPSS.", blank="4(T/100)^¼", ge=0, le=MAX_LAGS
        ),
    ] = None


def _ladder(fit: LinearFit, row: int) -> Iterator[tuple[str, Literal["level", "difference"], Array]]:
    """A variable and its difference, after the level that it is itself a difference of, if there is one."""
    history, name = fit.model.history, fit.model.variables.names[row]
    values, form = history.values[:, row], fit.dataset[name].transformation
    differenced = form is not None and form.weights == (1.0, -1.0)
    if form is not None and differenced:
        source = form.source.window(history.first + (-history.lags - 1), history.last)
        title = f"log({form.source.name})" if form.log else form.source.name
        yield title, "level", np.log(source) if form.log else source
    yield name, "difference" if differenced else "level", values
    yield f"diff({name})", "difference", np.diff(values)


def _root_tests(values: Array, scales: Array, terms: Terms, options: UnitRootOptions) -> dict[str, Any]:
    periods = len(values)
    longest = (periods - 6) // 2
    for key in ("lags", "most_lags", "bandwidth"):
        if (getattr(options, key) or 0) > longest:
            raise InputError(f"{periods} observations allow at most {longest}.", key)
    lags, most = options.lags, options.most_lags
    if lags is None:
        most = min(schwert(periods, 12), periods // 4) if most is None else most
        lags = unit_roots.dickey_fuller_lags(values, scales, terms, most, options.criterion)
    if not unit_roots.is_testable(values, lags):
        return {"verdict": "deterministic"}
    bandwidth = schwert(periods, 4) if options.bandwidth is None else options.bandwidth
    adf = unit_roots.dickey_fuller(values, scales, terms, lags)
    pp = unit_roots.phillips_perron(values, scales, terms, bandwidth)
    kpss = unit_roots.kpss(values, terms, bandwidth)
    row: dict[str, Any] = {
        "verdict": _VERDICTS[(adf.p_value < LEVEL) + (pp.p_value < LEVEL) + (kpss.p_value >= LEVEL)]
    }
    for name, test in (("adf", adf), ("pp", pp), ("kpss", kpss)):
        row |= {name: test.statistic, f"{name}_p": test.p_value}
    return row | {"terms": terms, "adf_lags": lags, "bandwidth": bandwidth}


def _unit_roots(fit: LinearFit, options: UnitRootOptions, workers: Workers) -> Table:
    if (periods := len(fit.model.history.values)) < _FEWEST_VALUES:
        raise InputError(f"Unit-root tests need at least {_FEWEST_VALUES} observations, not {periods}.")
    table: list[dict[str, Any]] = []
    for position in range(len(fit.model.variables)):
        workers.check()
        rows = []
        for name, form, raw in _ladder(fit, position):
            scales = observations(fit).scales(len(raw))
            values = seasonally_adjusted(fit.model.history, raw, 1 / scales)
            terms: Terms = "none" if options.terms == "none" else "constant"
            if form == "level":
                terms = options.terms or ("trend" if unit_roots.drifts(values) else "constant")
            rows.append({"series": name, "order": "", **_root_tests(values, scales, terms, options)})
        for step, row in enumerate(rows):
            ahead = [later["verdict"] not in _VERDICTS[:2] for later in rows[step:]]
            row["order"] = f"I({ahead.index(True)})" if any(ahead) else f"I({len(ahead)}) or more"
        table += rows
    note = (
        "ADF and Phillips-Perron (pp) test for a unit root, so a small p means stationary; KPSS tests the reverse. "
        "The verdict is theirs at 5%, with “probably” where one dissents. I(1) means stationary after one difference."
    )
    return Table("Unit-root tests", pd.DataFrame(table), note + weighting(fit))


UNIT_ROOTS = Output("unit_roots", "Unit roots", "Specification", _unit_roots, UnitRootOptions, live=False)
