"""What every kind of model provides: settings prepare a plan, a plan yields fits, a fit has outputs."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, Literal, Protocol

from wold.core.numerics.parallel import Workers
from wold.core.results.shapes import Shape
from wold.core.settings import Settings, about
from wold.core.study.prose.words import Description

FurtherTables = Annotated[
    dict[str, dict[str, Any]],
    about("Further tables", "Outputs with options, by the name of their file.", editor="none"),
]
APPROXIMATE = " (approximate)"
"""Ends the title of a result that is off by more than simulation error."""

Layout = Literal["plain", "every_panel", "row_per_variable", "shares", "events"]


class NoOptions(Settings, frozen=True, kw_only=True):
    pass


@dataclass(frozen=True)
class Output:
    """A result that can be asked for by name. The window builds its controls from `options`."""

    name: str
    title: str
    group: str
    compute: Callable[[Any, Any, Workers], Shape]  # from the fit and the options
    options: type[Settings] = NoOptions
    written: bool = True  # by `wold run`, unasked
    required: bool = False  # if it cannot be computed, the study is at fault
    live: bool = True  # quick enough to redraw as draws arrive
    reported: bool = False  # if it is written, a report has it too
    leading: bool = False  # and then opens with its group
    layout: Layout = "plain"  # in a report


class LazyNames(Sequence[str]):
    """Choices too many to list unless someone looks."""

    def __init__(self, make: Callable[[], list[str]]) -> None:
        self._names = cache(make)

    def __len__(self) -> int:
        return len(self._names())

    def __getitem__(self, index: Any) -> Any:
        return self._names()[index]


class Fit(Protocol):
    @property
    def summary(self) -> Mapping[str, Any]: ...


@dataclass(frozen=True)
class Progress:
    """`fit` gives the result so far, if there is one yet; in the last Progress, the final result."""

    done: float
    text: str
    fit: Callable[[], Fit] | None = None


class Plan(Protocol):
    """A model's settings, checked against the data. Making one is quick, and estimates nothing."""

    @property
    def notes(self) -> Sequence[str]: ...

    @property
    def outputs(self) -> Sequence[Output]: ...

    @property
    def choices(self) -> Mapping[str, Sequence[str]]:
        """The names that settings may pick from, such as "variable", "shock" and "period"."""

    def describe(self, summary: Mapping[str, Any]) -> Description:
        """What was done, given the `summary` of a finished run."""

    def estimate(self, seed: int, workers: Workers) -> Iterator[Progress]: ...

    def adopt(self, fit: Fit) -> Fit | None:
        """An earlier fit under these settings, if they would give the same draws."""
