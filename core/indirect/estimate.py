"""What an estimator is asked for and what it finds: a point, its covariance, and which parameters are identified."""

from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wold.core.equations.estimation.quantities import Quantities
from wold.core.errors import InputError, counted, listing
from wold.core.inference.distance import Descent, Low, binding_limits
from wold.core.inference.region import Region, sizes
from wold.core.numerics.arrays import Array

_DEPENDENT = 1e-6  # the share of a slope that the others may leave unexplained
_SIGNAL_TO_NOISE = 6.0  # in squares


@dataclass(frozen=True, eq=False)
class Unknowns:
    """`derive` gives the `derived` quantities at a point."""

    names: tuple[str, ...]
    start: Array
    region: Region
    derived: tuple[str, ...] = ()
    derive: Callable[[Array], Array] = lambda point: np.empty(0)

    @staticmethod
    def of(names: tuple[str, ...], values: Array, region: Region, quantities: Quantities) -> Unknowns:
        """Starting at the allowed point nearest to the `values`; the other named quantities are derived."""
        if (start := region.nearest(values, sizes(values), 0.01)) is None:
            raise InputError(
                "No values were found that satisfy the bounds and constraints together.", "constraints"
            )
        derived = tuple(name for name in quantities.named if name not in names)
        derive = quantities.evaluator([quantities.named[name] for name in derived])
        return Unknowns(names, start, region, derived, lambda point: derive(point[None])[0])


@dataclass(frozen=True, eq=False)
class Rank:
    """The rank check. The columns of `basis` span the moves that are identified and that no limit holds."""

    basis: Array
    groups: tuple[tuple[int, ...], ...]  # parameters that cannot be told apart; one alone has no effect
    at_bound: NDArray[np.bool_]
    constraints: int
    collinearity: Array  # of each parameter's slope with the others', from 0 to 1

    @staticmethod
    def of(slopes: Array, low: Low, region: Region, noise: Array | None = None) -> Rank:
        """`slopes` is [term, parameter]; `noise` is the part of its cross-product that simulation error explains."""
        size, (at_bound, normals) = slopes.shape[1], binding_limits(low, region)
        lengths = np.linalg.norm(slopes, axis=0)
        noise = np.zeros((size, size)) if noise is None else _SIGNAL_TO_NOISE * noise
        idle = (lengths**2 <= np.diag(noise)) | (lengths * np.abs(low.axes).max(axis=1) < _DEPENDENT)
        scales = 1 / np.where(idle, 1.0, lengths)
        unit, noise = slopes * scales * ~idle, noise * np.outer(scales, scales)
        gram = unit.T @ unit
        allowed = _complement(np.vstack([normals * scales, np.eye(size)[at_bound | idle]]))
        floors, turn = np.linalg.eigh(allowed.T @ noise @ allowed)
        measured = allowed @ turn / np.sqrt(np.maximum(floors, 0) + _DEPENDENT**2)
        signals, directions = np.linalg.eigh((unit @ measured).T @ (unit @ measured))
        flat = (measured @ directions[:, signals < 1]).T
        groups: list[tuple[int, ...]] = [(int(i),) for i in np.flatnonzero(idle & ~at_bound)]
        for direction in np.abs(flat):
            share = 0.15 if floors.max() > _DEPENDENT else 1e-3
            groups.append(tuple(np.flatnonzero(direction > share * direction.max()).tolist()))
        basis = scales[:, None] * (allowed @ _complement(flat @ allowed))
        inflation = np.diag(np.linalg.inv(gram + _DEPENDENT**2 * np.eye(size)))
        collinearity = np.where(idle, np.nan, np.sqrt(np.maximum(1 - 1 / inflation, 0)))
        return Rank(basis, tuple(dict.fromkeys(groups)), at_bound, len(normals), collinearity)

    @cached_property
    def unreliable(self) -> NDArray[np.bool_]:
        """The parameters that get no standard error."""
        return self.at_bound | np.isin(np.arange(len(self.at_bound)), [i for g in self.groups for i in g])

    def sandwich(self, bread: Array, meat: Array) -> Array:
        """bread⁻¹ meat bread⁻¹, within the basis."""
        basis = self.basis
        inverse = basis @ np.linalg.pinv(basis.T @ bread @ basis, 1e-15, hermitian=True) @ basis.T
        return inverse @ meat @ inverse


@dataclass(frozen=True, eq=False)
class Estimate:
    """While the search runs there is no covariance or rank. `trace` is [step, parameter and then criterion]."""

    unknowns: Unknowns
    point: Array
    trace: Array
    covariance: Array | None = None
    rank: Rank | None = None
    converged: bool = False
    statistics: Mapping[str, Any] = field(default_factory=dict)
    note: str = ""
    cautions: tuple[str, ...] = ()

    @property
    def unidentified(self) -> list[str]:
        groups = self.rank.groups if self.rank else ()
        return [name for i, name in enumerate(self.unknowns.names) if any(i in group for group in groups)]

    @property
    def warnings(self) -> list[str]:
        if self.rank is None:
            return ["The search has not finished."]
        names, found = np.array(self.unknowns.names), list(self.cautions)
        for group in self.rank.groups:
            cause = "only a combination of them matters" if len(group) > 1 else "it has no effect on the fit"
            found.append(f"Not identified: {listing(names[list(group)])}; {cause}.")
        if self.rank.at_bound.any():
            held = listing(names[self.rank.at_bound])
            found.append(f"At a bound, and held there for the standard errors: {held}.")
        if self.rank.constraints:
            found.append("A constraint binds, and is held as an equality for the standard errors.")
        if not self.converged:
            found.append("The search stopped short of an optimum. Try other starting values, or set bounds.")
        return found

    @property
    def verdict(self) -> str:
        """The test or the likelihood, as a sentence."""
        found = self.statistics
        if "j_statistic" in found:
            freedom = f"with {counted(found['degrees_of_freedom'], 'degree')} of freedom"
            chance = "p < 0.001" if found["p_value"] < 0.001 else f"p = {found['p_value']:.3f}"
            calibrated = "calibrated " * ("calibration_samples" in found)
            return f"J = {found['j_statistic']:.2f} {freedom}, {calibrated}{chance}."
        if "log_likelihood" in found:
            return f"Log likelihood {found['log_likelihood']:,.3f}."
        return "Exactly identified, so there is no J test." if found.get("degrees_of_freedom") == 0 else ""

    @property
    def headline(self) -> str:
        if self.unidentified:
            return f"Not identified: {listing(self.unidentified, most=4)}"
        if not self.converged:
            return "The search stopped short of an optimum"
        return self.warnings[0] if self.warnings else f"Converged. {self.verdict}".rstrip(". ")

    @property
    def summary(self) -> dict[str, Any]:
        found = {"converged": self.converged, "unidentified": self.unidentified, "warnings": self.warnings}
        return {**self.statistics, **found}


@dataclass(frozen=True)
class Search:
    """One step of progress."""

    done: float
    text: str
    estimate: Estimate


type Estimation[E: Estimate] = Generator[Search, None, E]


class Log:
    """The points that a search has been through."""

    def __init__(self, unknowns: Unknowns) -> None:
        self._unknowns, self._rows = unknowns, list[Array]()

    @property
    def trace(self) -> Array:
        return np.array(self._rows).reshape(-1, len(self._unknowns.names) + 1)

    def follow(self, descent: Descent, stage: str, first: float, last: float) -> Generator[Search, None, Low]:
        """Report a descent as progress from `first` towards `last`."""
        count = 0
        while True:
            try:
                low = next(descent)
            except StopIteration as end:
                self._rows.append(np.append(end.value.point, end.value.value))
                return end.value
            self._rows.append(np.append(low.point, low.value))
            count += 1
            text = f"{stage} · step {count} · criterion {low.value:,.6g}"
            done = first + (last - first) * count / (count + 15)
            yield Search(done, text, Estimate(self._unknowns, low.point, self.trace))


def _complement(rows: Array) -> Array:
    """Orthonormal columns that span all that is orthogonal to the rows."""
    rows = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-300)
    _, singular, axes = np.linalg.svd(rows)
    return axes[np.sum(singular > 1e-8) :].T
