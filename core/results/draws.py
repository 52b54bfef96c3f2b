"""From weighted draws to the numbers that result shapes hold."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers
from wold.core.numerics.quantiles import effective_size, summarise
from wold.core.results.axes import Axis
from wold.core.results.shapes import STATISTICS, Density

_GRID_POINTS = 256
_WIDEST_SPREAD = 3.0
"""In widths of the 68% band. A larger standard deviation, six times a normal's, is set by a few wild draws."""
_OFF_CENTRE = 1 / 3  # of that width: a mean nearer the median than this is not swamped, so is not examined


@dataclass(frozen=True, eq=False)
class Weights:
    """The weight of each draw. With `has_point`, draw 0 is the point estimate and has weight zero."""

    values: Array
    has_point: bool = False

    def __len__(self) -> int:
        return len(self.values)

    @property
    def effective(self) -> float:
        return effective_size(self.values) if self.values.any() else 0.0

    @property
    def central(self) -> Array:
        """Shares that give the point estimate if there is one, and otherwise the mean."""
        return np.eye(1, len(self))[0] if self.has_point else self.values / self.values.sum()

    def statistics(self, draws: Array, workers: Workers) -> Array:
        """STATISTICS in place of the last axis, which runs over draws. A swamped mean is NaN."""
        out = np.full((*draws.shape[:-1], len(STATISTICS)), np.nan)
        if self.values.any():
            out[..., 1:] = summarise(draws, self.values, workers)
            mean, width = out[..., STATISTICS.index("mean")], _band_width(out)
            suspect = np.abs(mean - out[..., STATISTICS.index("q50")]) > _OFF_CENTRE * width
            swamped = self._deviation(draws[suspect], mean[suspect]) > _WIDEST_SPREAD * width[suspect]
            mean[suspect] = np.where(swamped, np.nan, mean[suspect])
        out[..., 0] = draws[..., 0] if self.has_point else out[..., STATISTICS.index("q50")]
        return out

    def parameter_frame(self, names: list[str], draws: Array, workers: Workers) -> pd.DataFrame:
        """The columns of `parameters.csv`, from draws [parameter, draw]."""
        statistics = self.statistics(draws, workers)
        spread = self._deviation(draws, statistics[:, STATISTICS.index("mean")])
        frame = pd.DataFrame(statistics, columns=list(STATISTICS))
        frame.insert(
            1, "std_error", np.where(spread > _WIDEST_SPREAD * _band_width(statistics), np.nan, spread)
        )
        frame.insert(0, "name", names)
        return frame

    def _deviation(self, draws: Array, means: Array) -> Array:
        """The standard deviation of each row of draws."""
        with np.errstate(over="ignore", invalid="ignore"):
            return np.sqrt(np.square(draws - means[:, None]) @ self.values / (self.values.sum() or 1.0))

    def density(self, title: str, panels: Axis, draws: Array, workers: Workers) -> Density:
        """Kernel densities of draws [panel, draw]."""
        grids, heights = zip(*(self._smooth(row, workers) for row in draws), strict=True)
        return Density(title, panels, np.array(grids), np.array(heights), self.statistics(draws, workers))

    def _smooth(self, draws: Array, workers: Workers) -> tuple[Array, Array]:
        _, low, lower, upper, high = summarise(draws, self.values, workers, (0.0005, 0.25, 0.75, 0.9995))
        spread = (upper - lower) or (high - low) or max(abs(low), 1.0) * 1e-6
        low, high = max(low, lower - 5 * spread), min(high, upper + 5 * spread)
        span = (low, high) if high > low else (low - spread, high + spread)
        mass, edges = np.histogram(draws, _GRID_POINTS, span, weights=self.values / self.values.sum())
        width = edges[1] - edges[0]
        # Silverman's rule, reflected at the ends so that no mass spills over a bound such as a sign restriction.
        bandwidth = 0.9 * spread / 1.34 * self.effective**-0.2 / width
        reach = min(int(4 * bandwidth) + 1, _GRID_POINTS)
        bell = np.exp(-0.5 * (np.arange(-reach, reach + 1) / bandwidth) ** 2)
        smooth = np.convolve(np.pad(mass, reach, "symmetric"), bell / bell.sum(), "valid")
        return edges[:-1] + width / 2, smooth / width


def _band_width(statistics: Array) -> Array:
    """Of the 68% band; infinite where there is none but for rounding, as for a zero restriction."""
    low, high = (statistics[..., STATISTICS.index(edge)] for edge in ("q16", "q84"))
    return np.where(high - low > 1e-12 * (1 + np.abs(high)), high - low, np.inf)
