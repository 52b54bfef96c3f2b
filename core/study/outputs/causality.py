"""Tables of causality and exogeneity tests, by least squares on the model's sample."""

from contextlib import suppress
from dataclasses import replace
from itertools import permutations
from typing import Annotated, Literal

from wold.core.dynamics.history import History
from wold.core.errors import InputError, within
from wold.core.numerics.parallel import Workers
from wold.core.results.shapes import Table
from wold.core.settings import Settings, about
from wold.core.study.fit import LinearFit, chosen
from wold.core.study.outputs.diagnostics import statistic_columns, statistics_frame
from wold.core.study.outputs.least_squares import observations, weighting
from wold.core.study.plan import Output
from wold.core.var.causality import granger, instantaneous, sims
from wold.core.var.estimable import require_least_squares
from wold.core.var.inference import LEVEL
from wold.core.var.least_squares import Regression, regress
from wold.core.var.minnesota import own_lag_means
from wold.core.var.pandemic import calm_rows
from wold.core.var.settings import MAX_LAGS, MAX_VARIABLES

_PREDICTS = ("helps to predict", "no evidence")


class CausalityOptions(Settings, frozen=True, kw_only=True):
    causes: Annotated[
        tuple[str, ...],
        about(
            "Causes",
            "Test these variables jointly.",
            pick="variable",
            blank="each in turn",
            max_length=MAX_VARIABLES,
        ),
    ] = ()
    method: Annotated[
        Literal["wald", "toda_yamamoto"] | None,
        about(
            "Method",
            "Toda and Yamamoto add a lag that is not tested, which keeps the test valid with unit roots. "
            "If automatic: theirs for a VECM; otherwise Wald's, with theirs beside it for variables in levels.",
            blank="automatic",
        ),
    ] = None


class ExogeneityOptions(Settings, frozen=True, kw_only=True):
    variable: Annotated[
        str | None, about("Variable", "The one that may be exogenous.", pick="variable", blank="each in turn")
    ] = None
    leads: Annotated[int, about("Leads", "Future values to test.", ge=1, le=MAX_LAGS)] = 4
    lags: Annotated[
        int | None, about("Lags", "Past values. Sims used 8.", blank="the model's", ge=0, le=MAX_LAGS)
    ] = None
    correction: Annotated[
        Literal["own_lags", "filter"],
        about(
            "Serial correlation",
            "Add lags of the explained variable (Geweke, Meese and Dent), or apply Sims's filter (1 − 0.75L)².",
        ),
    ] = "own_lags"


def _names(fit: LinearFit) -> tuple[str, ...]:
    if len(fit.model.variables) < 2:
        raise InputError("This test needs at least two variables.")
    return fit.model.variables.names


def _regression(fit: LinearFit, history: History) -> Regression:
    require_least_squares(history, for_test=True)
    data = replace(observations(fit), history=history)
    return regress(data.x, data.y)


def _causality(fit: LinearFit, options: CausalityOptions, workers: Workers) -> Table:
    history, names, lags = fit.model.history, _names(fit), fit.model.lags
    longer = replace(history, lags=lags + 1, first=history.first + 1)
    augmented = options.method == "toda_yamamoto" or (options.method is None and "rank" in fit.summary)
    doubtful = not augmented and own_lag_means(history, None, calm_rows(history)).any()
    ols, beside = _regression(fit, longer if augmented else history), None
    if doubtful and options.method is None:
        with suppress(InputError):  # the sample may not allow one more lag
            beside = _regression(fit, longer)
    with within("causes"):
        given = sorted({fit.model.variables.index(name) for name in options.causes})
        if len(given) == len(names):
            raise InputError("Leave at least one variable to be caused.")
    predictive, contemporary = [], []
    for causes in [given] if given else [[i] for i in range(len(names))]:
        workers.check()
        rest = [i for i in range(len(names)) if i not in causes]
        for effects in [rest, *([i] for i in rest if len(rest) > 1)]:
            pair = {
                "cause": ", ".join(names[i] for i in causes),
                "effect": names[effects[0]] if len(effects) == 1 else "all others",
            }
            test = statistic_columns(granger(ols, lags, causes, effects), *_PREDICTS)
            if beside:
                p_value = granger(beside, lags, causes, effects).p_value
                del test["verdict"]
                test |= {"toda_yamamoto_p": p_value, "verdict": _PREDICTS[int(p_value >= LEVEL)]}
            predictive.append({"test": "Granger", **pair, **test})
            if effects is rest:
                test = statistic_columns(
                    instantaneous(ols, causes, effects), "errors correlated", "no evidence"
                )
                contemporary.append({"test": "Instantaneous", **pair, **test})
    note = "Granger: F test that the cause's lags add nothing. Instantaneous: χ² test of uncorrelated errors. At 5%."
    if augmented:
        note += " One more lag is fitted than is tested (Toda and Yamamoto), which allows for unit roots."
    elif doubtful:
        note += " With unit roots the F test rejects too often, and Toda and Yamamoto's does not"
        note += ", so the verdict is theirs." if beside else "."
    return Table("Causality tests", statistics_frame(predictive + contemporary), note + weighting(fit))


def _exogeneity(fit: LinearFit, options: ExogeneityOptions, workers: Workers) -> Table:
    names, candidates = _names(fit), chosen(fit.model.variables, options.variable)
    lags, rows = fit.model.lags if options.lags is None else options.lags, []
    for i, j in permutations(range(len(names)), 2):
        if i in candidates:
            workers.check()
            test = sims(observations(fit), i, j, options.leads, lags, options.correction == "filter")
            verdicts = f"feedback from {names[j]}", "exogeneity not rejected"
            rows.append({"variable": names[i], "explained": names[j], **statistic_columns(test, *verdicts)})
    note = (
        f"The explained series is regressed on {options.leads} future values of the variable, its present and "
        f"{lags} lags. If the variable is exogenous, its future adds nothing. F tests, at 5%."
    )
    if len(names) > 2:
        note += " Each pair is tested alone; Causality allows for the other variables."
    return Table("Sims's exogeneity test", statistics_frame(rows), note + weighting(fit))


CAUSALITY_OUTPUTS: tuple[Output, ...] = (
    Output("causality", "Causality", "Specification", _causality, CausalityOptions, live=False),
    Output(
        "exogeneity",
        "Exogeneity (Sims)",
        "Specification",
        _exogeneity,
        ExogeneityOptions,
        written=False,
        live=False,
    ),
)
