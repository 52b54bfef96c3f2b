"""False versions of a model: its parameters moved alternately down and up."""

from collections.abc import Mapping, Sequence

import numpy as np

from wold.core.equations.estimation.settings import EstimationSettings
from wold.core.equations.estimation.unknowns import plain_parameters
from wold.core.equations.model_file import ModelFile
from wold.core.equations.parameters import current_values, missing_values
from wold.core.indirect.subject import Solved, Subject
from wold.core.numerics.arrays import Array

HELD = 0.999


def movable(model: ModelFile, settings: EstimationSettings) -> list[str]:
    """The parameters that are not worked out from others, as declared; then the shocks' sizes and correlations."""
    values: Mapping[str, float] = current_values(model, missing_values(model) | settings.parameters)
    names: Sequence[str] = [*plain_parameters(model, settings), *(name for name in values if " " in name)]
    return [name for name in names if values.get(name)]


def falsified(subject: Subject, per_cent: float) -> tuple[Array, Solved | None]:
    """If the moves leave no solution, whatever they took from below one to above it is held just below."""
    truth = subject.solver.values
    point = truth * (1 + per_cent / 100 * np.resize([-1.0, 1.0], len(truth)))
    if solved := subject.attempt(point):
        return point, solved
    crossed = (np.abs(truth) < 1) & (np.abs(point) >= 1) & [" " not in name for name in subject.solver.free]
    held = np.where(crossed, np.sign(point) * np.maximum(np.abs(truth), HELD), point)
    return (held, solved) if (solved := subject.attempt(held)) else (point, None)
