"""Result shapes. Each has one view in the window and one table; no model has its own."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from wold.core.numerics.arrays import Array
from wold.core.results.axes import Axis, Key, long_frame

STATISTICS = ("estimate", "mean", "q05", "q16", "q50", "q84", "q95")


class Shape(Protocol):
    __dataclass_fields__: ClassVar[dict[str, Any]]

    @property
    def title(self) -> str: ...

    @property
    def note(self) -> str:
        """A sentence or two on how to read it, shown beneath."""

    def frame(self) -> pd.DataFrame: ...


@dataclass(frozen=True, eq=False)
class Table:
    title: str
    data: pd.DataFrame
    note: str = ""

    def frame(self) -> pd.DataFrame:
        return self.data.copy()


@dataclass(frozen=True, eq=False)
class Observed:
    """Data drawn beside bands: `values` is [panel, x]."""

    x: Axis
    values: Array


@dataclass(frozen=True)
class Mark:
    """A stretch of one panel's x axis to shade, such as the restricted horizons."""

    panel: tuple[str, ...]
    first: Key
    last: Key


@dataclass(frozen=True, eq=False)
class Bands:
    """Paths with their uncertainty, in panels along one axis or two (rows, then columns).

    `values` is [*panels, x, STATISTICS]; all but the estimate are NaN where there is no uncertainty.
    """

    title: str
    panels: tuple[Axis, ...]
    x: Axis
    values: Array
    note: str = ""
    observed: Observed | None = None
    marks: tuple[Mark, ...] = ()
    zero_line: bool = True
    shares: bool = False  # values from 0 to 1, shown as percentages

    def frame(self) -> pd.DataFrame:
        return long_frame(
            (*self.panels, self.x), dict(zip(STATISTICS, np.moveaxis(self.values, -1, 0), strict=True))
        )


@dataclass(frozen=True, eq=False)
class Contributions:
    """Parts that add up to a total. `values` is [panel, part, x] and `total` is [panel, x].

    The first `base_parts` parts are not stacked: the chart shows the total's distance from their sum.
    """

    title: str
    panels: Axis
    parts: Axis
    x: Axis
    values: Array
    total: Array
    base_parts: int = 0
    note: str = ""

    def frame(self) -> pd.DataFrame:
        total = np.broadcast_to(self.total[:, None], self.values.shape)
        return long_frame((self.panels, self.parts, self.x), {"estimate": self.values, "data": total})


def _by_point(panels: Axis, columns: Mapping[str, Array]) -> pd.DataFrame:
    """A row for each point of a grid; columns are [panel, point], or [panel, 1] for one value a panel."""
    full = np.broadcast_arrays(*columns.values())
    points = Axis("point", tuple(range(full[0].shape[1])))
    return long_frame((panels, points), dict(zip(columns, full, strict=True))).drop(columns="point")


@dataclass(frozen=True, eq=False)
class Density:
    """One density a panel. `grid`, `density` and `prior` are [panel, point]; `statistics` is [panel, STATISTICS]."""

    title: str
    panels: Axis
    grid: Array
    density: Array
    statistics: Array
    prior: Array | None = None  # NaN in a panel that has none
    note: str = ""
    likeliest: Array | None = None  # each panel's maximum-likelihood value

    def frame(self) -> pd.DataFrame:
        columns = {"value": self.grid, "density": self.density}
        if self.prior is not None:
            columns["prior"] = self.prior
        if self.likeliest is not None:
            columns["maximum_likelihood"] = self.likeliest[:, None]
        return _by_point(self.panels, columns)


@dataclass(frozen=True, eq=False)
class PairDensity:
    """The joint density of two quantities in each panel. `x` and `y` are [panel, point]; `density` is [panel, x, y]."""

    title: str
    pairs: tuple[tuple[str, str], ...]
    x: Array
    y: Array
    density: Array
    likeliest: Array | None = None  # [panel, 2]: the maximum-likelihood point
    note: str = ""

    def frame(self) -> pd.DataFrame:
        names = np.repeat(np.array(self.pairs, object), self.density[0].size, axis=0)
        x, y = np.broadcast_arrays(self.x[:, :, None], self.y[:, None])
        values = {"first_value": x.ravel(), "second_value": y.ravel(), "density": self.density.ravel()}
        return pd.DataFrame({"first": names[:, 0], "second": names[:, 1], **values})


@dataclass(frozen=True, eq=False)
class Tested:
    """Simulated densities [panel, point], with `bounds` [panel, 2] around 95% of each and the `data`'s value."""

    title: str
    panels: Axis
    grid: Array
    density: Array
    bounds: Array
    data: Array
    note: str = ""

    def frame(self) -> pd.DataFrame:
        marks = {"lower": self.bounds[:, :1], "upper": self.bounds[:, 1:], "data": self.data[:, None]}
        return _by_point(self.panels, {"value": self.grid, "density": self.density, **marks})


@dataclass(frozen=True, eq=False)
class Curves:
    """Several named lines in each panel. `values` and `errors` (standard errors) are [panel, line, x]."""

    title: str
    panels: Axis
    lines: Axis
    x: Axis
    values: Array
    quantity: str = "value"  # heads the table's column
    note: str = ""
    errors: Array | None = None
    reference: float | None = None  # a level worth marking, such as 1 for a ratio

    def frame(self) -> pd.DataFrame:
        errors = {} if self.errors is None else {"std_error": self.errors}
        return long_frame((self.panels, self.lines, self.x), {self.quantity: self.values, **errors})


@dataclass(frozen=True, eq=False)
class Surface:
    """A quantity over a grid in each panel. `values` is [panel, y, x]; `best` is a (y, x) position for each."""

    title: str
    panels: Axis
    y: Axis
    x: Axis
    values: Array
    quantity: str = "value"
    note: str = ""
    best: tuple[tuple[int, int], ...] = ()

    def frame(self) -> pd.DataFrame:
        return long_frame((self.panels, self.y, self.x), {self.quantity: self.values})


@dataclass(frozen=True, eq=False)
class Roots:
    """Complex roots, drawn against the unit circle."""

    title: str
    values: NDArray[np.complex128]
    note: str = ""

    def frame(self) -> pd.DataFrame:
        roots = self.values[np.argsort(-np.abs(self.values), kind="stable")]
        return pd.DataFrame({"real": roots.real, "imaginary": roots.imag, "modulus": np.abs(roots)})


@dataclass(frozen=True, eq=False)
class Overlay:
    """Bands of the same quantities under several assumptions, on one chart; `name` heads their column."""

    title: str
    name: str
    layers: Mapping[str, Bands]
    note: str = ""
    first_colour: int = 0  # 1 where the baseline is left out, so that the others keep their colours

    def frame(self) -> pd.DataFrame:
        frames = {label: bands.frame() for label, bands in self.layers.items()}
        return pd.concat(frames, names=[self.name]).reset_index(level=0).reset_index(drop=True)
