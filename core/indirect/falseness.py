"""False versions of a model: its parameters moved alternately down and up."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from wold.core.equations.estimation.settings import EstimationSettings
from wold.core.equations.estimation.unknowns import plain_parameters
from wold.core.equations.model_file import ModelFile
from wold.core.equations.parameters import current_values, missing_values
from wold.core.errors import InputError
from wold.core.numerics.arrays import Array

HELD = 0.999


def movable(model: ModelFile, settings: EstimationSettings) -> list[str]:
    """The parameters that are not worked out from others, as declared; then the shocks' sizes and correlations."""
    values: Mapping[str, float] = current_values(model, missing_values(model) | settings.parameters)
    names: Sequence[str] = [*plain_parameters(model, settings), *(name for name in values if " " in name)]
    return [name for name in names if values.get(name)]


def levels_of(falseness: Sequence[float]) -> tuple[float, ...]:
    if not falseness:
        raise InputError("List at least one per cent; 0 measures the size.", "falseness")
    for position, level in enumerate(falseness):
        if not 0 <= level < 100:
            raise InputError(
                f"Expected a per cent from 0 to below 100, not {level:g}.", "falseness", position
            )
    return tuple(sorted({*falseness}))


def falsified[T](
    names: Sequence[str], truth: Array, per_cent: float, attempt: Callable[[Array], T | None]
) -> tuple[Array, T | None]:
    """If the moves leave no model, whatever they took from below one to above it is held just below."""
    point = truth * (1 + per_cent / 100 * np.resize([-1.0, 1.0], len(truth)))
    if model := attempt(point):
        return point, model
    crossed = (np.abs(truth) < 1) & (np.abs(point) >= 1) & [" " not in name for name in names]
    held = np.where(crossed, np.sign(point) * np.maximum(np.abs(truth), HELD), point)
    return (held, model) if (model := attempt(held)) else (point, None)
