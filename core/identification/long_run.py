"""What long-run restrictions need to know of a model's unit roots."""

import numpy as np

from wold.core.numerics.arrays import Array
from wold.core.var.reduced_form import ReducedForm


def common_trends(reduced: ReducedForm, variables: int) -> int:
    """How many unit roots the model imposes: none, unless it is an error-correction model."""
    return variables - getattr(reduced, "rank", variables)


def persistence_warnings(coefficients: Array, lags: int, trends: int) -> list[str]:
    """A warning if responses at these [n, k] coefficients never die out."""
    n = len(coefficients)
    companion = np.eye(n * lags, k=-n)
    companion[:n] = coefficients[:, : n * lags]
    if trends or (root := np.abs(np.linalg.eigvals(companion)).max()) < 0.99:
        return []
    warning = (
        f"The largest root is {root:.3f}, so long-run effects are poorly determined or infinite. "
        "Long-run restrictions need stationary variables, such as growth rates."
    )
    return [warning]
