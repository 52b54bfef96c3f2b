"""Whether a result still holds after the data have been edited: it does if series were only added, and not its own."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np

from wold.core.data.series import Series
from wold.core.data.study_data import Catalogue
from wold.core.errors import InputError
from wold.core.settings import dump
from wold.core.study.attachments import model_texts
from wold.core.study.study import Model


def added_names(old: Catalogue, new: Catalogue) -> set[str] | None:
    """The names that only `new` knows; None if it differs from `old` in any other way."""
    if (
        old.series
        and old.aliases.items() <= new.aliases.items()
        and all(old.formulas.get(name) == new.formulas.get(name) for name in old)
        and _all_kept(old.series, new.series)
        and _all_kept(old.columns, new.columns)
    ):
        return (new.series.keys() - old.series.keys()) | (new.aliases.keys() - old.aliases.keys())
    return None


def may_mention(model: Model, folder: Path, names: Iterable[str]) -> bool:
    """Errs towards yes, as equations find their series by name, in any letter case."""
    try:
        words = _words(" ".join([*_texts_in(dump(model)), *model_texts(model, folder)]))
    except InputError:
        return True
    return any(_words(name) <= words for name in names)


def _all_kept(old: Mapping[str, Series], new: Mapping[str, Series]) -> bool:
    return all(
        (later := new.get(name)) is not None
        and (series.start, series.title, series.units) == (later.start, later.title, later.units)
        and np.array_equal(series.values, later.values, equal_nan=True)
        for name, series in old.items()
    )


def _texts_in(plain: object) -> list[str]:
    if isinstance(plain, dict):
        return _texts_in([*plain, *plain.values()])
    return [text for item in plain for text in _texts_in(item)] if isinstance(plain, list) else [str(plain)]


def _words(text: str) -> set[str]:
    """Without a number before them, since 2x may be a product."""
    return set(re.findall(r"[^\W\d]\w*", text.casefold()))
