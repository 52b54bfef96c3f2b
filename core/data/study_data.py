"""The data part of a study: its files and formulas, and the series they give."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from wold.core import settings
from wold.core.data.columns import file_series, names_for, renamed, used_part
from wold.core.data.formulas import derive
from wold.core.data.names import short_names
from wold.core.data.reading.frames import read_frame
from wold.core.data.reading.interpreting import Reading
from wold.core.data.reading.reader import is_on_disk, read
from wold.core.data.reading.snapshot import write_snapshot
from wold.core.data.series import Series
from wold.core.data.source import Question, Source
from wold.core.errors import InputError, Place, unknown, within
from wold.core.settings import Settings, about

if TYPE_CHECKING:
    import pandas as pd


class Label(Settings, frozen=True, kw_only=True):
    title: Annotated[str, about("Title", "What charts call the series.")] = ""
    units: Annotated[str, about("Units", "What charts show on its axis.")] = ""


class StudyData(Settings, frozen=True, kw_only=True):
    data: Source = Source()
    more_data: tuple[Source, ...] = ()
    series: dict[str, str] = {}  # noqa: RUF012
    labels: dict[str, Label] = {}  # noqa: RUF012

    @property
    def sources(self) -> tuple[Source, ...]:
        return tuple(source for source in (self.data, *self.more_data) if not source.empty)


def with_sources[S: StudyData](study: S, sources: Sequence[Source]) -> S:
    return settings.replace(study, data=sources[0] if sources else Source(), more_data=tuple(sources[1:]))


Readings = Sequence[tuple[Source, Reading | None]]  # None for a file that failed


def reading_of(source: Source, readings: Readings) -> Reading | None:
    wanted = source.file, source.for_reading
    return next((reading for own, reading in readings if (own.file, own.for_reading) == wanted), None)


def overwritten(readings: Readings, folder: Path) -> list[Source]:
    """The sources whose files have changed or gone since they were read."""
    return [source for source, reading in readings if reading and not is_on_disk(reading, source, folder)]


@dataclass(eq=False)
class Catalogue(Mapping[str, Series]):
    """A study's series by short name. A series can also be looked up by its name in the file."""

    series: dict[str, Series] = field(default_factory=dict)
    aliases: dict[str, str] = field(default_factory=dict)
    origins: dict[str, tuple[Source, str]] = field(default_factory=dict)  # each column's file and name there
    columns: dict[str, Series] = field(default_factory=dict)  # before any formula replaced one
    formulas: Mapping[str, str] = field(default_factory=dict)
    problems: list[InputError] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    readings: list[tuple[Source, Reading | None]] = field(default_factory=list)

    def new_problem(self, earlier: Catalogue) -> InputError | None:
        known = set(map(str, earlier.problems))
        return next((problem for problem in self.problems if str(problem) not in known), None)

    def snapshots(self) -> list[bytes]:
        """For each source, what was read from it, as bytes that can stand in for its file; empty if it failed."""
        return [
            write_snapshot(used_part(r.block, source), r.notes) if r else b"" for source, r in self.readings
        ]

    def __getitem__(self, name: str) -> Series:
        return self.series[name] if name in self.series else self.series[self.aliases[name]]

    def __iter__(self) -> Iterator[str]:
        return iter(self.series)

    def __len__(self) -> int:
        return len(self.series)


def load_dataset(study: StudyData, folder: Path, frame: pd.DataFrame | None = None) -> Catalogue:
    """The columns of the files, with `frame` in place of the first, and the series derived from them."""
    catalogue = load_what_works(study, folder, frame)
    if catalogue.problems:
        raise catalogue.problems[0]
    return catalogue


def load_what_works(
    study: StudyData, folder: Path, frame: pd.DataFrame | None = None, held: Readings = ()
) -> Catalogue:
    """As `load_dataset`, but a file or formula that is at fault is left out and listed in `problems`.

    Files that are `held` are not read again, so that one that was overwritten changes nothing unseen.
    """
    catalogue = Catalogue()
    places: list[Place] = [("data",), *(("more_data", i) for i in range(len(study.more_data)))]
    for place, source in zip(places, (study.data, *study.more_data), strict=True):
        given, reading = frame if place == ("data",) else None, None
        if given is None and source.empty:
            continue
        try:
            with within(*place):
                if given is not None:
                    reading = Reading(read_frame(given, source))
                else:
                    reading = reading_of(source, held) or read(source, folder)
                _add(catalogue, source, reading)
        except InputError as problem:
            catalogue.problems.append(problem)
        catalogue.readings.append((source, reading))
    _label(catalogue, {name: label for name, label in study.labels.items() if name not in study.series})
    catalogue.columns, catalogue.formulas = dict(catalogue.series), study.series
    derived, problems = derive(catalogue, study.series)
    for name, mistake in problems.items():
        mistake.place = ("series", name)
        catalogue.problems.append(mistake)
        catalogue.series.pop(name, None)
    catalogue.series |= derived
    _label(catalogue, {name: label for name, label in study.labels.items() if name in derived})
    return catalogue


def _label(catalogue: Catalogue, labels: Mapping[str, Label]) -> None:
    for name, label in labels.items():
        if name in catalogue:
            series = catalogue[name]
            title, units = label.title or series.title, label.units or series.units
            catalogue.series[series.name] = replace(series, title=title, units=units)
        elif not catalogue.problems:
            catalogue.problems.append(InputError(unknown("series", name, catalogue), "labels", name))


def _add(catalogue: Catalogue, source: Source, reading: Reading) -> None:
    block = reading.block
    catalogue.notes += [f"{source.label}: {note}" for note in reading.notes]
    names = names_for(block, source)
    added: dict[str, Series] = {}
    for series in file_series(block, source):
        short = names[series.name]
        if short in added:
            raise InputError(f"{source.label}: Two of its series would be named {short}.", "names")
        if short in catalogue.series:
            prefix = short_names([Path(source.label).stem])[0][:12].rstrip("_") + "_" + source.prefix
            raise Question(
                f"{source.label} has a series {short}, and so has {catalogue.origins[short][0].label}. "
                "Their names need telling apart.",
                "prefix",
                {f"Put {prefix} before this file's names": prefix},
            )
        added[short] = series
    for short, series in added.items():
        catalogue.series[short] = renamed(series, short)
        catalogue.origins[short] = source, series.name
        if short != series.name:
            catalogue.aliases.setdefault(source.prefix + series.name, short)
