"""A fitted linear model, with everything that its outputs may need."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from wold.core.data.series import Dataset
from wold.core.dynamics.model import LinearModel
from wold.core.errors import within
from wold.core.identification.sample import Scheme
from wold.core.numerics.arrays import Array, Indices
from wold.core.results.axes import Axis


@dataclass(frozen=True, eq=False)
class LinearFit:
    """`settings`, `estimator` and `reduced` are of the model's own kind, which its own outputs know."""

    model: LinearModel
    settings: Any
    dataset: Dataset
    estimator: Any
    reduced: Any
    scheme: Scheme
    seed: int
    summary: Mapping[str, Any]
    component: Indices  # which component of the reduced form each draw came from
    details: Array | None = None  # of each draw, for the scheme's own outputs


def chosen(axis: Axis, name: str | None) -> list[int]:
    """The position that an output's option names, or all positions if it names none."""
    with within(axis.name):
        return list(range(len(axis))) if name is None else [axis.index(name)]
