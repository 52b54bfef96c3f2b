"""What newer files change: new, revised and vanished observations."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from wold.core.data.columns import names_for
from wold.core.data.names import free_name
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
    if not study.sources:
        raise InputError("The study has no data file to update.")
    current = load_what_works(study, folder)
    sources, taken = list(study.sources), set[int]()
    for file in (file_name(Path(file), folder) for file in files):
        for position in _succeeded(study, file, folder, current, taken):
            sources[position] = replace(sources[position], file=file, text="")
            taken.add(position)
    newer = with_newer_files(study, sources, folder, current)
    return newer, compare(current.columns, load_dataset(newer, folder).columns)


def file_name(path: Path, folder: Path) -> str:
    """A file as a study in `folder` names it."""
    with suppress(ValueError):  # on another drive
        return Path(os.path.relpath(path.parent.resolve() / path.name, folder.resolve())).as_posix()
    return path.absolute().as_posix()


def _succeeded(study: StudyData, file: str, folder: Path, current: Catalogue, taken: set[int]) -> list[int]:
    """The positions of the sources that `file` succeeds: the file with which it shares the most series."""
    free = {position: source for position, source in enumerate(study.sources) if position not in taken}
    shares = dict.fromkeys((source.file for source in free.values()), 0)
    for source in free.values():
        with suppress(InputError):
            block = read(replace(source, file=file, text=""), folder).block
            held = {name for origin, name in current.origins.values() if origin == source}
            shares[source.file] += len(held & {heading.name for heading in block.headings})
    best = [old for old, share in shares.items() if share == max(shares.values())]
    if len(best) > 1:
        best = [old for old in best if Path(old).name == Path(file).name]
    if len(best) != 1:
        labels = listing(source.label for source in study.sources)
        raise InputError(f"It is unclear which of the study's files {Path(file).name} replaces: {labels}.")
    positions = [position for position, source in free.items() if source.file == best[0]]
    return positions if best[0] else positions[:1]


def with_newer_files(study: S, newer: Sequence[Source], folder: Path, current: Catalogue) -> S:
    """Each source replaced by the newer one, with every series keeping the short name that it has now."""
    pairs = zip(study.sources, newer, strict=True)
    study = with_sources(study, [_succeeding(old, new, folder, current) for old, new in pairs])
    if not study.labels:
        return study
    dataset = load_what_works(replace(study, labels={}), folder)
    return replace(
        study, labels={n: label for n, label in study.labels.items() if n in dataset or dataset.problems}
    )


def _succeeding(old: Source, new: Source, folder: Path, current: Catalogue) -> Source:
    try:
        reading = read(new, folder)
        before = current.reading_of(old)
        if reading.longer and new.cells == old.cells and before and not before.longer:
            new = replace(
                new, cells=reading.longer
            )  # the range held the whole table, and is to go on doing so
            reading = read(new, folder)
    except InputError:
        return new  # loading it will say what is wrong
    kept = {short: name for short, (origin, name) in current.origins.items() if origin == old}
    if not kept or new.prefix != old.prefix:
        return new
    automatic = names_for(reading.block, replace(new, names={}))
    names = {short: name for short, name in kept.items() if automatic.get(name, short) != short}
    for name, short in automatic.items():
        if kept.get(short, name) != name and name not in names.values():  # it must not pass for another
            names[free_name(short, {*kept, *names, *automatic.values()})] = name
    known = {*automatic, *automatic.values()}
    return replace(
        new, names=names, columns=tuple(name for name in new.columns if name in known) or new.columns
    )
