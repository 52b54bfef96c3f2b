"""What newer files change: new, revised and vanished observations."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from wold.core.data.columns import names_for
from wold.core.data.periods import Integers, Period
from wold.core.data.reading.reader import read
from wold.core.data.series import Dataset, Floats, Series
from wold.core.data.source import Source
from wold.core.data.study_data import Catalogue, S, StudyData, load_dataset, load_what_works, with_sources
from wold.core.errors import InputError, listing
from wold.core.settings import replace

KINDS = ("new", "revised", "vanished")
CHANGE_COLUMNS = ("series", "date", "change", "before", "after")


@dataclass(frozen=True, eq=False)
class Change:
    """One series before and after, on the same dates."""

    name: str
    start: Period
    before: Floats
    after: Floats

    def rows(self, kind: str) -> Integers:
        had, has = ~np.isnan(self.before), ~np.isnan(self.after)
        if kind == "revised":  # a spreadsheet keeps 15 digits, which is no revision
            return np.flatnonzero(had & has & ~np.isclose(self.before, self.after, rtol=1e-14, atol=0))
        return np.flatnonzero(has & ~had if kind == "new" else had & ~has)


def compare(before: Dataset, after: Dataset) -> list[Change]:
    """The series that differ. One that changed frequency vanishes and appears anew."""
    changes = []
    for name in {**before, **after}:
        old, new = before.get(name), after.get(name)
        pairs = (
            [(old, None), (None, new)] if old and new and old.frequency is not new.frequency else [(old, new)]
        )
        changes += [_change(name, *pair) for pair in pairs]
    return [change for change in changes if any(change.rows(kind).size for kind in KINDS)]


def _change(name: str, old: Series | None, new: Series | None) -> Change:
    present = [series for series in (old, new) if series]
    first, last = min(series.start for series in present), max(series.end for series in present)
    before, after = (s.window(first, last) if s else np.full(last - first + 1, np.nan) for s in (old, new))
    return Change(name, first, before, after)


def summary(changes: Sequence[Change]) -> str:
    if not changes:
        return "Nothing has changed."
    new, revised, vanished = (sum(change.rows(kind).size for change in changes) for kind in KINDS)
    count = len({change.name for change in changes})
    return f"{new:,} new, {revised:,} revised and {vanished:,} vanished observations in {count:,} series."


def change_rows(changes: Sequence[Change]) -> Iterator[tuple[str, str, str, float, float]]:
    for change in changes:
        for row, kind in sorted((i, which) for which in KINDS for i in change.rows(which).tolist()):
            yield (
                change.name,
                str(change.start + row),
                kind,
                float(change.before[row]),
                float(change.after[row]),
            )


def update_data(study: S, folder: Path, files: Sequence[str | Path]) -> tuple[S, list[Change]]:
    """The study pointed at newer `files`, each replacing the one it most resembles, and what they change."""
    current = load_what_works(study, folder)
    if not study.sources:
        raise InputError("The study has no data file to update.")
    replacements: dict[int, str] = {}
    for file in files:
        path = Path(file).absolute()
        name = (
            path.relative_to(folder.absolute()) if path.is_relative_to(folder.absolute()) else path
        ).as_posix()
        replacements |= dict.fromkeys(matching_sources(study, name, folder, current, set(replacements)), name)
    newer = with_newer_files(study, folder, replacements, current)
    return newer, compare(columns_of(study, folder), columns_of(newer, folder, strict=True))


def columns_of(study: StudyData, folder: Path, strict: bool = False) -> Catalogue:
    """The series of the files alone. If `strict`, any mistake in the study's data is raised."""
    if strict:
        load_dataset(study, folder)
    return load_what_works(replace(study, series={}, labels={}), folder)


def matching_sources(
    study: StudyData, file: str, folder: Path, current: Catalogue, taken: set[int]
) -> list[int]:
    """The positions of the sources that `file` succeeds: the file with which it shares the most series."""
    free = {position: source for position, source in enumerate(study.sources) if position not in taken}
    shares = dict.fromkeys((source.file for source in free.values()), 0)
    for source in free.values():
        with suppress(InputError):
            names = {
                heading.name for heading in read(replace(source, file=file, text=""), folder).block.headings
            }
            shares[source.file] += sum(
                origin == source and name in names for origin, name in current.origins.values()
            )
    best = [old for old, share in shares.items() if share == max(shares.values())]
    if len(best) > 1:
        best = [old for old in best if Path(old).name == Path(file).name]
    if len(best) != 1:
        held = listing(source.label for source in study.sources)
        raise InputError(
            f"It is unclear which of the study's files {Path(file).name} replaces. It has {held}."
        )
    positions = [position for position, source in free.items() if source.file == best[0]]
    return positions if best[0] else positions[:1]


def with_newer_files(study: S, folder: Path, files: Mapping[int, str], current: Catalogue) -> S:
    """`files` gives the newer file for some positions in `study.sources`."""
    sources = [
        _pointed_at(source, files[position], folder, current) if position in files else source
        for position, source in enumerate(study.sources)
    ]
    return with_sources(study, sources)


def _pointed_at(source: Source, file: str, folder: Path, current: Catalogue) -> Source:
    """The same choices for a newer file, with every series keeping the short name that it has now."""
    newer = replace(source, file=file, text="")
    try:
        block = read(newer, folder).block
    except InputError:
        return newer  # loading it will say what is wrong
    automatic = names_for(block, replace(newer, names={}))
    kept = {short: name for short, (origin, name) in current.origins.items() if origin == source}
    names = {short: name for short, name in kept.items() if automatic.get(name, short) != short}
    # A short name whose series has vanished must not pass to another.
    names |= {
        f"{short}_new": name
        for name, short in automatic.items()
        if kept.get(short, name) != name and name not in names.values()
    }
    known = {*automatic, *automatic.values()}
    return replace(newer, names=names, columns=tuple(name for name in source.columns if name in known))
