"""What goes into a report, and in which order."""

import datetime
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Literal

from wold.core import __version__
from wold.core.data.study_data import Catalogue
from wold.core.errors import InputError, within
from wold.core.numerics.parallel import Workers
from wold.core.results.shapes import Table
from wold.core.settings import dump
from wold.core.study.export.blocks import Figure, Report, Tabular
from wold.core.study.export.exhibits import Exhibits
from wold.core.study.export.formats import printable
from wold.core.study.export.printed import Printed
from wold.core.study.outputs.forecasts import FORECASTS
from wold.core.study.plan import Plan
from wold.core.study.prose.words import Text, everything, file_name, in_words
from wold.core.study.result import Result, Tables, find_output
from wold.core.study.study import Study

Block = Text | Tabular | Figure
Level = Literal["section", "heading"]


def usual_contents(plan: Plan, tables: Tables) -> list[str]:
    """The results that a report has unless others are chosen. A project stores them all."""
    outputs = {output.name: output for output in plan.outputs if output.written and output.reported}
    leading, order = {o.group for o in outputs.values() if o.leading}, [o.name for o in plan.outputs]
    outputs |= {name: find_output(plan, tables, name, {})[0] for name in tables}
    groups = sorted(dict.fromkeys(o.group for o in outputs.values()), key=lambda group: group not in leading)
    return sorted(
        outputs, key=lambda name: (groups.index(outputs[name].group), order.index(outputs[name].name))
    )


def compose(
    study: Study,
    dataset: Catalogue,
    results: Mapping[str, Result],
    workers: Workers,
    contents: Mapping[str, Sequence[str]] | None = None,
    comparison: Table | None = None,
) -> Report:
    """`results` are complete and of the study as it stands; `contents` names the outputs of any of the models."""
    title, today = study.title or "Model results", datetime.date.today()
    versions = sorted({str(result.summary.get("version")) for result in results.values()} or {__version__})
    made = f"{today.day} {today:%B %Y}  ·  Estimated with Wold {everything(versions)}, seed {study.seed}"
    blocks: list[Block] = [Text("title", title), Text("subtitle", made)]
    blocks += [Text("body", study.description)] * bool(study.description)
    if absent := [name for name in study.models if name not in results]:
        reported = f"This report is of {everything(results)}."
        blocks.append(
            Text("body", f"{reported} Models of the study that are not reported here: {everything(absent)}.")
        )
    exhibits, several = Exhibits(), len(results) > 1
    if several:
        blocks += exhibits.table("The models", _overview(results))
    for name, result in results.items():
        blocks += [Text("section", f"Model: {name}")] * several
        with within("models", name):
            blocks += _model(
                result, (contents or {}).get(name), "heading" if several else "section", exhibits, workers
            )
    if comparison:
        blocks.append(Text("section", "Comparison of models"))
        blocks += exhibits.frame(comparison.title, comparison.data.drop(columns="note"), comparison.note)
    blocks += _data(dataset, results, exhibits)
    return Report(
        printable(title), [replace(b, text=printable(b.text)) if isinstance(b, Text) else b for b in blocks]
    )


def _overview(results: Mapping[str, Result]) -> Printed:
    rows = []
    for name, result in results.items():
        summary, kind = result.summary, result.description.kind
        sample, draws = " to ".join(summary.get("estimation_sample", ())), summary.get("draws")
        rows.append([name, kind, sample, f"{draws:,}" if draws else ""])
    return _without_blanks(["Model", "Kind", "Sample", "Draws"], rows, last_is_number=True)


def _data(dataset: Catalogue, results: Mapping[str, Result], exhibits: Exhibits) -> Iterator[Block]:
    used = {
        name: None for result in results.values() for name in result.description.series if name in dataset
    }
    if not used:
        return
    rows = []
    for name in used:
        series = dataset[name]
        span = " to ".join(map(str, series.span or ()))
        rows.append(
            [name, series.title * (series.title != name), series.units, dataset.formulas.get(name, ""), span]
        )
    files = dict.fromkeys(file_name(source.file) for source, _ in dataset.readings if source.file)
    note = f"Source: {everything(files)}." if files else ""
    for source, _ in dataset.readings:
        if source.convert:
            note += f" The series of {file_name(source.file) or 'pasted data'} are made {source.convert} ({source.by})."
    yield Text("section", "Data")
    yield from exhibits.table(
        "The series", _without_blanks(["Series", "Title", "Units", "Formula", "Available"], rows), note
    )


def _without_blanks(header: list[str], rows: list[list[str]], last_is_number: bool = False) -> Printed:
    kept = [at for at in range(len(header)) if any(row[at] for row in rows)]
    numeric = [last_is_number and at == len(header) - 1 for at in kept]
    return Printed(
        [header[at] for at in kept], [[printable(row[at]) for at in kept] for row in rows], numeric
    )


def _model(
    result: Result, chosen: Sequence[str] | None, level: Level, exhibits: Exhibits, workers: Workers
) -> Iterator[Block]:
    """What a reader must know, then the results under a heading for each group, then the method."""
    description, usual, group = result.description, usual_contents(result.plan, result.tables), ""
    assumptions = iter(description.assumptions)
    yield from (Text("caution", f"Caution. {warning}") for warning in result.summary.get("warnings", ()))
    for table in usual if chosen is None else chosen:
        workers.check()
        output, options = find_output(result.plan, result.tables, table, {})
        blocks: Iterable[Block]
        try:
            shape = result.shape(table, {}, workers)
            own = f" {in_words(options)}" if table in result.tables and dump(options) else ""
            blocks = exhibits.of(result, output.layout, options, shape.title + own, shape)
        except InputError as error:
            if output.required or table not in usual or table in result.tables:
                raise
            if output.group == FORECASTS:  # nobody asked for one, and it may lack future exogenous values
                continue
            blocks = [Text("body", f"{output.title}: not available. {error.message}")]
        if output.group != group:
            yield Text(level, group := output.group)
            yield from assumptions if group == FORECASTS else ()
        yield from blocks
    yield Text(level, "Method")
    yield from description.method
    yield from assumptions
