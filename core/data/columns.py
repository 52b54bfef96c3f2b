"""The series that one file gives a study, after the user's selection, conversion and naming."""

from dataclasses import replace
from functools import lru_cache

from wold.core.data.conversion import convert
from wold.core.data.formulas import derive
from wold.core.data.names import short_names
from wold.core.data.periods import Frequency
from wold.core.data.reading.tables.blocks import Block
from wold.core.data.series import Series
from wold.core.data.source import Source
from wold.core.errors import InputError, unknown, within
from wold.core.language.tree import quoted

# FRED-MD's and FRED-QD's transformation codes.
CODE_FORMULAS = {
    1: "{x}",
    2: "diff({x})",
    3: "diff(diff({x}))",
    4: "log({x})",
    5: "dlog({x})",
    6: "diff(dlog({x}))",
    7: "diff({x}/lag({x}) - 1)",
}


def file_series(block: Block, source: Source) -> list[Series]:
    """The chosen series, named as in the file."""
    series = block.series()
    codes = {heading.name: heading.code for heading in block.headings}
    if source.columns:
        by_name = dict(zip(_automatic_names(block).values(), series, strict=True)) | {
            s.name: s for s in series
        }
        for position, name in enumerate(source.columns):
            if name not in by_name:
                raise InputError(f"{source.label}: {unknown('series', name, codes)}", "columns", position)
        series = list(dict.fromkeys(by_name[name] for name in source.columns))
    if source.convert:
        with within("convert"):
            series = [convert(one, Frequency(source.convert), source.by) for one in series]
    if source.transform:
        if not any(codes.values()):
            raise InputError(f"{source.label} has no row of transformation codes.", "transform")
        series = [_coded(one, codes[one.name]) for one in series]
    return series


def _coded(series: Series, code: int) -> Series:
    formula = CODE_FORMULAS[code or 1].format(x=quoted(series.name))
    derived, problems = derive({series.name: series}, {series.name: formula})
    if problems:
        raise InputError(f"{series.name} has code {code}: {problems[series.name].message}", "transform")
    return derived[series.name]


def names_for(block: Block, source: Source) -> dict[str, str]:
    """The short name of each of the file's series."""
    automatic = _automatic_names(block)
    for short, name in source.names.items():
        if name not in automatic:
            raise InputError(f"{source.label}: {unknown('series', name, automatic)}", "names", short)
    chosen = {name: short for short, name in source.names.items()}
    return {name: chosen.get(name) or source.prefix + short for name, short in automatic.items()}


@lru_cache(maxsize=16)
def _automatic_names(block: Block) -> dict[str, str]:
    names = [heading.name for heading in block.headings]
    return {h.name: h.short or short for h, short in zip(block.headings, short_names(names), strict=True)}


def used_part(block: Block, source: Source) -> Block:
    """Only the series that the source keeps or names, with the short names that they have among all."""
    short, wanted = _automatic_names(block), {*source.columns, *source.names.values()}
    rows = [
        row for row, (name, own) in enumerate(short.items()) if not source.columns or {name, own} & wanted
    ]
    headings = [replace(block.headings[row], short=short[block.headings[row].name]) for row in rows]
    return replace(block, headings=headings, values=block.values[rows])


def renamed(series: Series, short: str) -> Series:
    """Under its short name, keeping the file's name as its title if it has no other."""
    return series if short == series.name else replace(series, name=short, title=series.label)
