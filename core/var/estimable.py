"""Refusing data that do not determine a VAR, in words that name the series."""

import numpy as np

from wold.core.dynamics.history import History
from wold.core.errors import InputError, listing
from wold.core.numerics.arrays import Array, qr_triangle
from wold.core.var.regressors import regressor_names

# A column counts as a combination of others when they leave less than this share of its size unexplained.
_COLLINEAR = 1e-9


def fits_least_squares(history: History) -> bool:
    return history.periods >= history.x.shape[1] + len(history.variables)


def require_least_squares(history: History, *, for_test: bool = False) -> None:
    """Refuse a model whose coefficients and covariance the data alone do not determine."""
    (periods, k), n = history.x.shape, len(history.variables)
    if not fits_least_squares(history):
        most = (periods + history.lags - len(history.regressors) - n) // (n + 1)
        problem = (
            f"With {history.lags} lags there are {periods} observations for {k} coefficients in each equation and "
            f"a {n}×{n} covariance."
        )
        if for_test:  # which may fit more lags or terms than the model has
            raise InputError(
                f"This test needs least squares. {problem} Use fewer lags or a longer sample.", "lags"
            )
        remedy = f"at most {most} lag{'s' * (most > 1)}" if most > 0 else "fewer variables"
        raise InputError(f"{problem} Use {remedy}, a longer sample, or the Minnesota prior.", "lags")
    names, reach = regressor_names(history, in_prose=True), n * history.lags
    columns = np.hstack([history.x[:, reach:], history.x[:, :reach], history.y])
    _refuse_dependent(columns, [*names[reach:], *names[:reach], *history.variables.names], "variables")


def require_independence(history: History) -> None:
    """No prior makes sense of a series that is constant, or an exact combination of the others."""
    names = history.variables.names
    for name, values in zip(names, history.y.T, strict=True):
        if np.ptp(values) <= _COLLINEAR * np.abs(values).max():
            raise InputError(f"{name} is constant from {history.first} to {history.last}.", "variables")
    outside = history.x[:, len(names) * history.lags :]
    labels = regressor_names(history, in_prose=True)[len(names) * history.lags :]
    if outside.shape[1] >= history.periods:
        raise InputError(
            f"{history.periods} observations are too few for {outside.shape[1]} deterministic and exogenous terms.",
            "sample",
        )
    _refuse_dependent(outside, labels, "exogenous")
    _refuse_dependent(np.hstack([outside, history.y]), [*labels, *names], "variables")


def _refuse_dependent(columns: Array, names: list[str], key: str) -> None:
    sizes = np.linalg.norm(columns, axis=0)
    if not sizes.all():
        raise InputError(f"{names[int(sizes.argmin())]} is zero throughout the sample.", key)
    triangle = qr_triangle(columns / sizes)
    for j in np.flatnonzero(np.abs(np.diag(triangle)) < _COLLINEAR)[:1]:
        loadings = np.abs(np.linalg.solve(triangle[:j, :j], triangle[:j, j]))
        others = [names[i] for i in np.flatnonzero(loadings > 1e-6 * loadings.max())]
        relation = "a multiple of" if len(others) == 1 else "an exact combination of"
        raise InputError(
            f"{names[j]} is {relation} {listing(others)} in this sample. Leave one of them out.", key
        )
