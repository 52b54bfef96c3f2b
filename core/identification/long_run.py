"""What long-run restrictions need to know of a model's unit roots."""

import numpy as np

from wold.core.dynamics.history import History
from wold.core.identification.point import centre
from wold.core.var.reduced_form import ReducedForm
from wold.core.var.stability import roots

_NEAR_ONE = 0.99
_UNIT_ROOT_GAP = 10  # a random walk's estimated root is within this over T of 1 in nearly nine samples of ten


def common_trends(reduced: ReducedForm, variables: int) -> int:
    """How many unit roots the model imposes: none, unless it is an error-correction model."""
    return variables - getattr(reduced, "rank", variables)


def persistence_warnings(reduced: ReducedForm, history: History) -> list[str]:
    """A warning if the sample cannot tell that responses die out."""
    root = np.abs(roots(centre(reduced, history).coefficients[0], history.lags)).max()
    imposed = common_trends(reduced, len(history.variables))
    if imposed or root < min(_NEAR_ONE, 1 - _UNIT_ROOT_GAP / history.periods):
        return []
    warning = (
        f"The largest root is {root:.3f}, too near 1 for this sample to pin down long-run effects. "
        "Long-run restrictions need stationary variables, such as growth rates."
    )
    return [warning]
