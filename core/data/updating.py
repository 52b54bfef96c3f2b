"""The next round: a study pointed at newer files."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from wold.core.data.changes import Change, compare
from wold.core.data.columns import names_for
from wold.core.data.names import free_name
from wold.core.data.reading.reader import read
from wold.core.data.source import Source
from wold.core.data.study_data import (
    Catalogue,
    StudyData,
    load_what_works,
    reading_of,
    with_sources,
)
from wold.core.errors import InputError, listing
from wold.core.settings import replace


@dataclass(frozen=True, eq=False)
class Update[S: StudyData]:
    study: S
    dataset: Catalogue
    changes: list[Change]
    notes: list[str]
    problem: InputError | None  # why it cannot be applied


def update_data[S: StudyData](study: S, folder: Path, files: Sequence[str | Path]) -> tuple[S, list[Change]]:
    """The study pointed at newer `files`, each replacing the one it most resembles, and what they change."""
    update = update_from(study, folder, files)
    return update.study, update.changes


def update_from[S: StudyData](study: S, folder: Path, files: Sequence[str | Path]) -> Update[S]:
    if not study.sources:
        raise InputError("The study has no data file to update.")
    current = load_what_works(study, folder)
    sources, taken = list(study.sources), set[int]()
    for file in (file_name(Path(file), folder) for file in files):
        for position in _succeeded(study, file, folder, current, taken):
            sources[position] = replace(sources[position], file=file, text="")
            taken.add(position)
    update = reviewed(study, sources, folder, current)
    if update.dataset.problems:
        raise update.problem or update.dataset.problems[0]
    pairs = (pair for at, pair in enumerate(zip(study.sources, sources, strict=True)) if at in taken)
    same = (new.label for old, new in pairs if file_name(folder / old.file, folder) == new.file)
    update.notes.extend(
        f"The study reads {label} already. If it was overwritten, nothing older is left to compare it with."
        for label in dict.fromkeys(same)
    )
    return update


def reviewed[S: StudyData](
    study: S, sources: Sequence[Source], folder: Path, current: Catalogue
) -> Update[S]:
    """Each source replaced by the newer one, with every series keeping the short name that it has now."""
    pairs = list(zip(study.sources, sources, strict=True))
    newer = with_sources(study, [_succeeding(old, new, folder, current) for old, new in pairs])
    dataset = load_what_works(replace(newer, labels={}), folder)
    if unread := next((problem for problem in dataset.problems if problem.place[0] != "series"), None):
        return Update(newer, dataset, [], [], unread)
    labels = {name: label for name, label in study.labels.items() if name in dataset or name in study.series}
    notes = [
        f"{new.label}: The range {new.cells} is read, as the table has grown."
        for (_, chosen), new in zip(pairs, newer.sources, strict=True)
        if new.cells != chosen.cells
    ]
    known = {note for _, reading in current.readings if reading for note in reading.notes}
    for source, reading in dataset.readings:
        notes += [
            f"{source.label}: {note}" for note in (reading.notes if reading else ()) if note not in known
        ]
    if gone := [name for name in current.columns if name not in dataset.columns]:
        notes.append(f"No longer in the files: {listing(gone, most=6)}.")
    changes = compare(current.columns, dataset.columns)
    return Update(replace(newer, labels=labels), dataset, changes, notes, dataset.new_problem(current))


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


def _succeeding(old: Source, new: Source, folder: Path, current: Catalogue) -> Source:
    try:
        reading = read(new, folder)
        before = reading_of(old, current.readings)
        if reading.longer and new.cells == old.cells and before and not before.longer:
            new = replace(new, cells=reading.longer)  # it held the whole table, and is to go on doing so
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
