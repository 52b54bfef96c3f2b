"""A VAR's roots and the tests on its residuals, at the point estimate or the posterior mean."""

from typing import Annotated, Any

import numpy as np
import pandas as pd

from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers
from wold.core.numerics.serial import autocorrelations
from wold.core.results.axes import Axis
from wold.core.results.shapes import Curves, Roots, Table
from wold.core.settings import Settings, about
from wold.core.study.fit import LinearFit
from wold.core.study.outputs.least_squares import observations
from wold.core.study.plan import NoOptions, Output
from wold.core.var import diagnostics
from wold.core.var.inference import LEVEL, Statistic
from wold.core.var.predictive import central_coefficients
from wold.core.var.settings import MAX_LAGS
from wold.core.var.stability import roots

_IMPOSSIBLE = "not possible at this size"


class ResidualOptions(Settings, frozen=True, kw_only=True):
    lags: Annotated[
        int | None,
        about(
            "Portmanteau lags",
            "Autocorrelations in the portmanteau and Ljung-Box tests: 12, or twice the model's lags if that is more.",
            blank="automatic",
            ge=1,
            le=4 * MAX_LAGS,
        ),
    ] = None
    lm_lags: Annotated[int, about("LM lags", "Lagged residuals in the LM test.", ge=1, le=MAX_LAGS)] = 4
    arch_lags: Annotated[int, about("ARCH lags", "Lagged squares in the ARCH tests.", ge=1, le=MAX_LAGS)] = 2


def statistic_columns(test: Statistic | None, rejected: str, accepted: str) -> dict[str, Any]:
    """The end of a row in a table of tests."""
    if test is None:
        return {"statistic": np.nan, "df": None, "df2": None, "p_value": np.nan, "verdict": _IMPOSSIBLE}
    numbers = {"statistic": test.value, "df": test.df, "df2": test.df2, "p_value": test.p_value}
    return numbers | {"verdict": rejected if test.p_value < LEVEL else accepted}


def statistics_frame(rows: list[dict[str, Any]]) -> pd.DataFrame:
    return pd.DataFrame(rows).astype({"df": "Int64", "df2": "Int64"})


def _central(fit: LinearFit) -> Array:
    """Of the reduced form, so that neither the seed nor the identification moves a verdict."""
    return central_coefficients(fit.reduced)[0]


def _residuals(fit: LinearFit) -> Array:
    """[T, n], divided by each date's shock scale."""
    data = observations(fit)
    return data.y - data.x @ _central(fit).T


def _usual_lags(fit: LinearFit) -> int:
    return min(max(12, 2 * fit.model.lags), fit.model.history.periods - 1)


def _roots(fit: LinearFit, options: NoOptions, workers: Workers) -> Roots:
    values, n = roots(_central(fit), fit.model.lags), len(fit.model.variables)
    imposed = n - fit.summary.get("rank", n)
    free = np.abs(values[np.argsort(np.abs(values - 1))[imposed:]])
    note = f"The rank puts {imposed} of the roots at 1. " if imposed else ""
    if free.size:
        outside = int(np.sum(free >= 1))
        note += f"The largest {'other ' * bool(imposed)}modulus is {free.max():.4f}: "
        note += f"not stable, with {outside} on or outside the unit circle." if outside else "stable."
    return Roots(
        "Roots of the companion matrix",
        values,
        note + " At the posterior mean." * fit.settings.bayesian,
    )


def _residual_tests(fit: LinearFit, options: ResidualOptions, workers: Workers) -> Table:
    residuals, history, lags = _residuals(fit), fit.model.history, options.lags or _usual_lags(fit)
    n = len(history.variables)
    fitted = n * n * (history.lags - 1) + n * fit.summary.get("rank", n)
    lm, lm_f = diagnostics.serial_correlation(residuals, observations(fit).x, options.lm_lags)
    whole, adjusted = (diagnostics.portmanteau(residuals, lags, fitted, each) for each in (False, True))
    both, skewness, kurtosis = diagnostics.normality(residuals)
    white, normal, steady = ("autocorrelated", "white noise"), ("not normal", "normal"), ("ARCH", "no ARCH")
    tests = [
        ("Portmanteau", "all", whole, white),
        ("Portmanteau, adjusted", "all", adjusted, white),
        ("LM", "all", lm, white),
        ("LM, F form", "all", lm_f, white),
        ("Jarque-Bera", "all", both, normal),
        ("Skewness", "all", skewness, ("skewed", "symmetric")),
        ("Kurtosis", "all", kurtosis, ("tails not normal", "normal tails")),
        ("ARCH", "all", diagnostics.arch(residuals, options.arch_lags), steady),
    ]
    each = dict(zip(history.variables.names, residuals.T[:, :, None], strict=True))
    tests += [
        ("Ljung-Box", name, diagnostics.portmanteau(e, lags, history.lags, True), white)
        for name, e in each.items()
    ]
    tests += [("Jarque-Bera", name, diagnostics.normality(e)[0], normal) for name, e in each.items()]
    tests += [("ARCH", name, diagnostics.arch(e, options.arch_lags), steady) for name, e in each.items()]
    rows = [
        {"test": title, "equation": name, **statistic_columns(test, *words)}
        for title, name, test, words in tests
    ]
    note = (
        f"Verdicts are at 5%. Portmanteau and Ljung-Box use {lags} lags, LM {options.lm_lags} and ARCH "
        f"{options.arch_lags}. Statistics are χ², or F where there is a df2. In short samples, prefer the adjusted "
        "and F forms."
    )
    return Table("Residual tests", statistics_frame(rows), note)


def _autocorrelations(fit: LinearFit, options: NoOptions, workers: Workers) -> Curves:
    residuals, lags = _residuals(fit), _usual_lags(fit)
    values = np.array([autocorrelations(column, lags) for column in residuals.T])
    bound = np.full(values.shape, 2 / np.sqrt(len(residuals)))
    return Curves(
        "Residual autocorrelations",
        Axis("equation", fit.model.variables.keys, fit.model.variables.titles),
        Axis("line", ("residuals", "upper bound", "lower bound")),
        Axis("lag", tuple(range(1, lags + 1)), caption="Lag"),
        np.stack([values, bound, -bound], axis=1),
        "autocorrelation",
        "White noise mostly stays between the bounds, which are two standard errors from zero.",
        reference=0.0,
    )


DIAGNOSTIC_OUTPUTS: tuple[Output, ...] = (
    Output("roots", "Roots", "Specification", _roots, live=False),
    Output("residual_tests", "Residual tests", "Specification", _residual_tests, ResidualOptions, live=False),
    Output(
        "autocorrelations", "Residual autocorrelations", "Specification", _autocorrelations, written=False
    ),
)
