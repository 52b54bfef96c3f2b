"""Series as they could have been computed at an earlier date."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from wold.core.data.formulas import derive, names_in
from wold.core.data.periods import Frequency, Period, days_of
from wold.core.data.series import Dataset, Series
from wold.core.data.study_data import Catalogue
from wold.core.errors import InputError
from wold.core.language.parser import parse


def known_at(dataset: Dataset, origin: Period, names: Sequence[str]) -> Dataset:
    """The named series from the data up to the end of `origin`, so that no filter or lead sees later values."""
    if not isinstance(dataset, Catalogue):
        return {name: _cut(dataset[name], origin) for name in names}
    formulas: dict[str, str] = {}
    pending = list(names)
    while pending:
        name = pending.pop()
        if name in dataset.formulas and name not in formulas:
            formulas[name] = dataset.formulas[name]
            pending += names_in(parse(formulas[name]))
    columns = _CutColumns(Catalogue(dataset.columns, dataset.aliases), origin)
    derived, problems = derive(columns, formulas)
    for name, problem in problems.items():
        raise InputError(f"{name} cannot be computed from the data up to {origin}. {problem.message}")
    return {
        name: replace(
            derived.get(name) or columns[name], title=dataset[name].title, units=dataset[name].units
        )
        for name in names
    }


class _CutColumns(Mapping[str, Series]):
    """Cuts each column when it is first asked for, as a study may hold thousands."""

    def __init__(self, columns: Dataset, origin: Period) -> None:
        self._columns, self._origin = columns, origin
        self._done: dict[str, Series] = {}

    def __getitem__(self, name: str) -> Series:
        if name not in self._done:
            self._done[name] = _cut(self._columns[name], self._origin)
        return self._done[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)


def _cut(series: Series, origin: Period) -> Series:
    following = series.start.ordinal + 1 + np.arange(len(series.values))
    if series.frequency is origin.frequency or Frequency.UNDATED in (series.frequency, origin.frequency):
        ended = following <= origin.ordinal + 1
    else:
        ended = days_of(following, series.frequency) <= days_of(origin.ordinal + 1, origin.frequency)
    return replace(series, values=np.where(ended, series.values, np.nan))
