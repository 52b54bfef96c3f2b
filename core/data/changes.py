"""What newer files change: new, revised and vanished observations."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from wold.core.data.periods import Integers, Period
from wold.core.data.series import Dataset, Floats, Series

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
