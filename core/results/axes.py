"""Labelled axes, and the long table that an array over them makes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from wold.core.data.periods import Period
from wold.core.errors import InputError, unknown
from wold.core.numerics.arrays import Array

Key = str | int | float | Period


@dataclass(frozen=True)
class Axis:
    """`name` heads the table's column and `keys` fill it; `titles` and `units` are for charts."""

    name: str
    keys: tuple[Key, ...]
    titles: tuple[str, ...] = ()
    units: tuple[str, ...] = ()
    caption: str = ""

    def __len__(self) -> int:
        return len(self.keys)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(str(key) for key in self.keys)

    @property
    def labels(self) -> tuple[str, ...]:
        return self.titles or self.names

    @property
    def positions(self) -> Array:
        """Where each key lies along a chart's axis."""
        return np.array([key.position if isinstance(key, Period) else key for key in self.keys], float)

    def index(self, name: str) -> int:
        if name not in self.names:
            raise InputError(unknown(self.name, name, self.names))
        return self.names.index(name)

    def take(self, rows: Sequence[int]) -> Axis:
        keys, titles, units = (
            tuple(items[row] for row in rows) if items else ()
            for items in (self.keys, self.titles, self.units)
        )
        return Axis(self.name, keys, tuple(map(str, titles)), tuple(map(str, units)), self.caption)


def long_frame(axes: Sequence[Axis], columns: Mapping[str, Array]) -> pd.DataFrame:
    """One row for each combination of keys, the last axis changing fastest."""
    places = np.indices([len(axis) for axis in axes]).reshape(len(axes), -1)
    labels = {}
    for axis, place in zip(axes, places, strict=True):
        numeric = all(isinstance(key, int | float) for key in axis.keys)
        labels[axis.name] = (np.array(axis.keys) if numeric else np.array(axis.names, object))[place]
    return pd.DataFrame(labels | {name: np.ravel(values) for name, values in columns.items()})
