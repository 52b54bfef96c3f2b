"""The covariance of sums over observations, and the check that a model has a value where its search starts."""

from collections.abc import Sequence

import numpy as np

from wold.core.errors import InputError
from wold.core.indirect.nonlinear.sample import Sample
from wold.core.indirect.nonlinear.settings import NonlinearSettings
from wold.core.numerics.arrays import Array
from wold.core.numerics.serial import long_run_variance


def kind_of_errors(settings: NonlinearSettings, sample: Sample, default: str) -> tuple[str, int, str]:
    """The kind, the lags in Bartlett's kernel, and both in words."""
    kind = settings.std_errors or ("hac" if settings.hac_lags is not None else default)
    if kind != "hac":
        return kind, 0, {"classical": "classical", "robust": "robust to changing variances"}[kind]
    lags = int(4 * (len(sample) / 100) ** (2 / 9)) if settings.hac_lags is None else settings.hac_lags
    if lags >= len(sample):
        raise InputError(f"There are only {len(sample)} observations.", "hac_lags")
    return kind, lags, f"Newey and West's, with {lags} lag{'s' * (lags != 1)}"


def long_run(terms: Array, lags: int) -> Array:
    """The variance of the sum of the rows [observation, term], not centred, by Bartlett's kernel."""
    return len(terms) * long_run_variance(terms, lags)


def require_finite(values: Array, names: Sequence[str], sample: Sample, place: str, advice: str = "") -> None:
    """`values` is [name, row], at the starting values."""
    if len(broken := np.argwhere(~(np.abs(values.T) < 1e70))):
        row, column = broken[0]
        raise InputError(
            f"At the starting values, {names[column]} is {values[column, row]:g} in {sample.place(int(row))}. "
            + (advice or "Look for a log, root or power of a negative number, or try other starting values."),
            place,
        )
