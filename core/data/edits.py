"""Changes to a study's series: ready-made formulas, new names and removals."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from wold.core.data.formulas import references
from wold.core.data.names import free_name
from wold.core.data.series import Series
from wold.core.data.study_data import Catalogue, Label, StudyData, with_sources
from wold.core.errors import InputError, listing
from wold.core.language.parser import parse
from wold.core.language.tree import quoted
from wold.core.settings import replace

_NAMED_AS_LOG = re.compile(r"(?<![a-z])(ln|logs?(?![a-z]))", re.IGNORECASE)


@dataclass(frozen=True)
class Recipe:
    """Patterns for the name and the formula of a new series, where {x} is the old one."""

    name: str
    formula: str


def with_recipe[S: StudyData](
    study: S, dataset: Catalogue, names: Sequence[str], recipe: Recipe
) -> tuple[S, list[str]]:
    """The study with the recipe applied to each series, unless it has been already, and the results' names."""
    formulas, made = dict(study.series), []
    for name in names:
        formula = recipe.formula.replace("{x}", quoted(name))
        stem = re.sub(r"\W+", "_", recipe.name.replace("{x}", name)).strip("_")
        same = next((other for other, text in formulas.items() if text == formula and other != name), None)
        made.append(same or free_name(stem, {*dataset, *formulas}))
        formulas[made[-1]] = formula
    return replace(study, series=formulas), made


def cycle_recipe(function: str, series: Series) -> Recipe:
    """The cycle of a growing level is taken of its log, so that it is in per cent of the trend."""
    inner = "100*log({x})" if series.transformation is None and grows(series) else "{x}"
    return Recipe(f"{{x}}_{function.removesuffix('_cycle')}", f"{function}({inner})")


def grows(series: Series) -> bool:
    """Whether it rises as GDP or a price index does, and so belongs in logs."""
    values = series.values[~np.isnan(series.values)]
    if len(values) < 8 or values.min() <= 0 or values[-1] < 1.5 * values[0]:
        return False
    if values.max() <= 10 or _NAMED_AS_LOG.search(f"{series.name} {series.title} {series.units}"):
        return False  # it may be in logs already
    return bool(np.corrcoef(np.arange(len(values)), np.log(values))[0, 1] > 0.9)


def with_label[S: StudyData](study: S, name: str, label: Label) -> S:
    labels = {other: own for other, own in (study.labels | {name: label}).items() if own != Label()}
    return replace(study, labels=labels)


def renamed[S: StudyData](study: S, dataset: Catalogue, old: str, new: str) -> S:
    """A column or a formula under a new name, in the formulas that use it too."""
    if not new.strip():
        raise InputError("A series needs a name.")
    if new in dataset or new in study.series:
        raise InputError(f"There is already a series named {new}.")
    formulas = {}
    for name, formula in study.series.items():
        # A formula that replaced a column goes on using that column.
        formulas[new if name == old else name] = formula if name == old else _rewritten(formula, old, new)
    labels = {new if name == old else name: label for name, label in study.labels.items()}
    study = replace(study, series=formulas, labels=labels)
    if old in dataset.formulas:
        return study
    origin, in_file = dataset.origins[old]
    names = {short: name for short, name in origin.names.items() if short != old} | {new: in_file}
    return with_sources(study, [replace(s, names=names) if s == origin else s for s in study.sources])


def _rewritten(formula: str, old: str, new: str) -> str:
    with suppress(InputError):
        starts = [node.column - 1 for name, node in references(parse(formula)) if name == old]
        for start in sorted(starts, reverse=True):
            length = len(old) + (old.count("`") + 2 if formula[start] == "`" else 0)
            formula = formula[:start] + quoted(new) + formula[start + length :]
    return formula


def without_formulas[S: StudyData](study: S, names: Sequence[str]) -> S:
    formulas = {name: formula for name, formula in study.series.items() if name not in names}
    for name in names:
        if users := [
            user for user, formula in formulas.items() if _rewritten(formula, name, f"{name}_") != formula
        ]:
            raise InputError(f"{name} is used by {listing(users)}. Remove or change that first.")
    labels = {name: label for name, label in study.labels.items() if name not in names}
    return replace(study, series=formulas, labels=labels)
