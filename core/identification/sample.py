"""Structural draws, gathered chunk by chunk."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import numpy as np

from wold.core.dynamics.history import History
from wold.core.dynamics.model import LinearModel
from wold.core.errors import InputError
from wold.core.identification.assumptions import Assumptions
from wold.core.numerics.arrays import Array, Indices
from wold.core.numerics.parallel import Workers
from wold.core.results.axes import Axis
from wold.core.results.draws import Weights
from wold.core.results.shapes import Mark
from wold.core.var.reduced_form import ReducedForm

MAX_BYTES = 8 * 2**30
FEWEST_EFFECTIVE = 100
NO_POINT = "The point estimate breaks a restriction, so estimates are medians of the draws that do not."
_VALUES_PER_CHUNK = 150_000


@dataclass(frozen=True, eq=False)
class StructuralDraws:
    coefficients: Array
    impact: Array
    log_weight: Array
    component: Indices

    @classmethod
    def empty(cls, count: int, n: int, k: int) -> StructuralDraws:
        return cls(
            np.empty((count, n, k)), np.empty((count, n, n)), np.zeros(count), np.zeros(count, np.int64)
        )

    @property
    def arrays(self) -> tuple[Array, Array, Array, Indices]:
        return self.coefficients, self.impact, self.log_weight, self.component

    def __len__(self) -> int:
        return len(self.log_weight)

    def take(self, which: slice | Indices) -> StructuralDraws:
        return StructuralDraws(
            self.coefficients[which], self.impact[which], self.log_weight[which], self.component[which]
        )

    @classmethod
    def joined(cls, parts: Sequence[StructuralDraws]) -> StructuralDraws:
        return cls(*map(np.concatenate, zip(*(part.arrays for part in parts), strict=True)))


@dataclass(frozen=True, eq=False)
class Sample:
    """The draws so far, which later chunks never alter. A point estimate is draw 0, with no weight."""

    draws: StructuralDraws
    effective: float
    done: float  # the share of the work
    summary: Mapping[str, Any] = field(default_factory=dict)
    status: str = ""  # what the sampler is doing, while it has no draws to count
    details: Array | None = None  # [draw, …], what the scheme's own outputs need of each draw

    @property
    def has_point(self) -> bool:
        return bool(len(self.draws) and self.draws.log_weight[0] == -np.inf)

    def model(self, history: History, shocks: tuple[str, ...], reduced: ReducedForm) -> LinearModel:
        draws, scale = self.draws, reduced.shock_scale
        weights = np.exp(draws.log_weight - max(draws.log_weight.max(), -np.finfo(float).max))
        return LinearModel(
            history,
            draws.coefficients,
            draws.impact,
            Axis("shock", shocks),
            Weights(weights, self.has_point),
            scale and (lambda first, count: scale(first, count)[:, draws.component]),
        )


class Scheme(Protocol):
    """A way of identifying shocks, already checked against the model's data."""

    @property
    def shocks(self) -> tuple[str, ...]:
        """The identified shocks, in the order of the impact matrix's first columns."""

    @property
    def notes(self) -> tuple[str, ...]:
        """What the user should know before running."""

    @property
    def marks(self) -> Mapping[str, tuple[Mark, ...]]:
        """What charts shade, by term: "response", "cumulative" or "shock"."""

    @property
    def long_run(self) -> bool:
        """Whether it restricts the long run."""

    @property
    def assumptions(self) -> Assumptions | None:
        """The restrictions, if it was written as a list of them."""

    def sample(self, reduced: ReducedForm, draws: int, seed: int, workers: Workers) -> Iterator[Sample]:
        """Ever larger samples; the last is the result."""


def chunk_size(history: History) -> int:
    """Draws in one chunk. It depends on the model alone, so that results do not depend on the machine."""
    return int(np.clip(_VALUES_PER_CHUNK // (len(history.variables) * history.x.shape[1]), 8, 1000))


def most_draws(history: History, horizon: int = 0) -> int:
    """How many draws fit in the memory limit, with room for two shocks' responses."""
    n = len(history.variables)
    return MAX_BYTES // (8 * n * (history.x.shape[1] + n + 2 * horizon))


class Gatherer:
    """Keeps the first `wanted` draws, and more for as long as under a quarter of that number are effective."""

    MOST_EXTRA = 200

    def __init__(self, history: History, wanted: int, point: StructuralDraws | None = None) -> None:
        wanted += point is not None
        self.wanted, self.count = wanted, 0
        self.ceiling = np.inf  # on the effective size, where the draws depend on one another
        self._limit = min(self.MOST_EXTRA * wanted, most_draws(history))
        self._store = StructuralDraws.empty(wanted, len(history.variables), history.x.shape[1])
        self._log_sum = self._log_square_sum = -np.inf
        if point is not None:
            self.add(replace(point, log_weight=np.array([-np.inf])))

    @property
    def effective(self) -> float:
        if self._log_sum == -np.inf:
            return 0.0
        return float(min(np.exp(2 * self._log_sum - self._log_square_sum), self.ceiling))

    @property
    def done(self) -> float:
        weighted = self.effective / (self.wanted / 4) if self._log_sum > -np.inf else 1.0
        return min(self.count / self.wanted, weighted, 1.0)

    def add(self, draws: StructuralDraws, family: Indices | None = None) -> None:
        """Towards the effective size, draws of one `family` count as a single draw with their joint weight."""
        # Effective draws grow at most in proportion, so a run that is far behind cannot catch up.
        behind = self.count > 10 * self.wanted and self.done * self._limit < 0.2 * self.count
        if self.count >= self._limit or (behind and self.ceiling == np.inf):
            raise self.too_uneven()
        if self.count < self.wanted:
            draws = draws.take(slice(self.wanted - self.count))
        end = self.count + len(draws)
        if end > len(self._store):
            _, n, k = draws.coefficients.shape
            earlier, self._store = (
                self._store,
                StructuralDraws.empty(max(end, min(2 * end, self._limit)), n, k),
            )
            self._put(earlier.take(slice(self.count)), 0)
        self._put(draws, self.count)
        self.count = end
        if len(draws) and (top := draws.log_weight.max()) > -np.inf:
            weights = np.exp(draws.log_weight - top)
            weights = weights if family is None else np.bincount(family[: len(draws)], weights)
            self._log_sum = np.logaddexp(self._log_sum, top + np.log(weights.sum()))
            self._log_square_sum = np.logaddexp(
                self._log_square_sum, 2 * top + np.log(np.square(weights).sum())
            )

    def sample(self, **summary: Any) -> Sample:
        return Sample(self._store.take(slice(self.count)), self.effective, self.done, summary)

    def waiting(self, status: str, **summary: Any) -> Sample:
        """The draws so far, while more are on their way."""
        return replace(self.sample(**summary), done=min(self.done, 0.99), status=status)

    def too_uneven(self) -> InputError:
        return InputError(
            f"The importance weights are too uneven: {self.count:,} draws are worth only {self.effective:,.0f}. "
            "Weights for zeros depend on the variables' units, so give the variables similar scales. With a "
            "restriction on a contribution, also put a lower bound on the size of that response.",
            "restrictions",
        )

    def cut_short(self, **summary: Any) -> Sample:
        """The last sample of a run that stops before its target, if that is worth showing."""
        if self.effective < FEWEST_EFFECTIVE:
            raise self.too_uneven()
        warning = f"The {self.count:,} draws are worth only {self.effective:,.0f}. Ask for more draws."
        warnings = [*summary.get("warnings", ()), warning]
        return replace(self.sample(**summary | {"warnings": warnings}), done=1.0)

    def _put(self, draws: StructuralDraws, at: int) -> None:
        for store, values in zip(self._store.arrays, draws.arrays, strict=True):
            store[at : at + len(draws)] = values
