"""An auxiliary model describes a sample by a few named features, the same way for the data and for simulations.

Samples are arrays [series, row, sample], where a row is a date or an individual; the data are one sample.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import Annotated, Any, Protocol, cast

import numpy as np

from wold.core.errors import InputError, unknown
from wold.core.numerics.arrays import Array, Indices
from wold.core.settings import Settings, about

MAX_FEATURES = 2000


class Auxiliary(Protocol):
    """One that has scores also has `scores_at(data[series, row])`, which gives an Auxiliary of them."""

    @property
    def series(self) -> tuple[str, ...]: ...

    @property
    def names(self) -> tuple[str, ...]: ...

    def features(self, samples: Array) -> Array:
        """[feature, sample]; not finite for a sample that cannot be fitted."""


class AuxiliarySettings(Settings, frozen=True, kw_only=True):
    match: Annotated[
        tuple[str, ...],
        about(
            "Match only",
            "The features to match. In a study file, * in a name stands for any text.",
            pick="feature",
            advanced=True,
            blank="all",
        ),
    ] = ()
    ignore: Annotated[
        tuple[str, ...],
        about("Ignore", "Features to leave out.", pick="feature", advanced=True, blank="none"),
    ] = ()

    def model(self, observed: Sequence[str]) -> Auxiliary:
        """With all its features, on some of the `observed` series."""
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class Bound:
    """An auxiliary model cut down to the features that the user picked."""

    whole: Auxiliary
    rows: Indices

    @property
    def series(self) -> tuple[str, ...]:
        return self.whole.series

    @property
    def names(self) -> tuple[str, ...]:
        names = self.whole.names
        return tuple(names[row] for row in self.rows)

    @property
    def rough(self) -> bool:
        """Whether a feature jumps as the samples move."""
        return bool(getattr(self.whole, "rough", False))

    def features(self, samples: Array) -> Array:
        with np.errstate(all="ignore"):
            return self.whole.features(samples)[self.rows]

    def of_data(self, data: Array) -> Array:
        """The features of one sample [series, row]."""
        return self.features(np.ascontiguousarray(data[..., None], float))[:, 0]

    def scores_at(self, data: Array) -> Bound:
        return replace(self, whole=cast(Any, self.whole).scores_at(data))


def bind(settings: AuxiliarySettings, observed: Sequence[str]) -> Bound:
    whole = settings.model(observed)
    names = whole.names
    wanted = _picked(settings.match, names, "match") if settings.match else set(names)
    wanted -= _picked(settings.ignore, names, "ignore")
    if not wanted:
        raise InputError("No feature is left to match.", *(["ignore"] if settings.ignore else []))
    return Bound(whole, np.flatnonzero([name in wanted for name in names]))


def check_size(features: int) -> None:
    if features > MAX_FEATURES:
        raise InputError(f"The auxiliary model has {features:,} features; the limit is {MAX_FEATURES:,}.")


def _picked(patterns: Sequence[str], names: Sequence[str], key: str) -> set[str]:
    found = set[str]()
    for position, pattern in enumerate(patterns):
        glob = " ".join(pattern.split()).replace("[", "[[]")
        if not (matches := [name for name in names if fnmatchcase(name, glob)]):
            raise InputError(unknown("feature", pattern, names), key, position)
        found.update(matches)
    return found
