"""What goes into a report, and in which order."""

import datetime
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import pandas as pd

from wold.core import __version__
from wold.core.data.study_data import Catalogue
from wold.core.errors import InputError, within
from wold.core.numerics.parallel import Workers
from wold.core.results.shapes import Bands, Shape, Table
from wold.core.settings import Settings, dump
from wold.core.study.export.blocks import TABLE_CHARACTERS, Figure, Report, Tabular
from wold.core.study.export.digests import events_digest, forecast_digest, variance_digest
from wold.core.study.export.formats import printable
from wold.core.study.export.printed import Printed, printed
from wold.core.study.plan import Plan
from wold.core.study.prose.words import Text, everything, file_name, in_words
from wold.core.study.result import Result, Tables, find_output
from wold.core.study.study import Study

Block = Text | Tabular | Figure

_FORECASTS = ("forecast", "forecast_headline", "forecast_years")
_MOST_ROWS = 100


def usual_contents(plan: Plan, tables: Tables) -> list[str]:
    """The results that a report has unless others are chosen. A project stores them all."""
    outputs = {output.name: output for output in plan.outputs if output.written and output.reported}
    leading, order = {o.group for o in outputs.values() if o.leading}, [o.name for o in plan.outputs]
    outputs |= {name: find_output(plan, tables, name, {})[0] for name in tables}
    return sorted(
        outputs, key=lambda name: (outputs[name].group not in leading, order.index(outputs[name].name))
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
        blocks.append(Text("body", f"Models of the study that are not reported here: {everything(absent)}."))
    exhibits = _Exhibits()
    if len(results) > 1:
        blocks += exhibits.table("The models", _overview(results))
    blocks += _data(dataset, results, exhibits)
    for name, result in results.items():
        with within("models", name):
            blocks += _model(name, result, (contents or {}).get(name), exhibits, workers)
    if comparison:
        blocks.append(Text("section", "Comparison of models"))
        odds = _printed(comparison.data.drop(columns="note"), ())
        blocks += exhibits.table(comparison.title, odds, comparison.note)
    return Report(
        printable(title), [replace(b, text=printable(b.text)) if isinstance(b, Text) else b for b in blocks]
    )


@dataclass
class _Exhibits:
    """Numbers the charts and the tables."""

    counts: dict[str, int] = field(default_factory=lambda: {"Chart": 0, "Table": 0})

    def caption(self, kind: str, title: str) -> str:
        self.counts[kind] += 1
        return printable(f"{kind} {self.counts[kind]}. {title}")

    def table(self, title: str, table: Printed, note: str = "") -> Iterator[Tabular]:
        if len(table.rows) > _MOST_ROWS:
            note = f"The first {_MOST_ROWS} of {len(table.rows):,} rows. {note}"
            table = replace(table, rows=table.rows[:_MOST_ROWS])
        caption, parts = self.caption("Table", title), table.folded(TABLE_CHARACTERS).split(TABLE_CHARACTERS)
        for part in parts:
            more = "" if part is parts[0] else " (continued)"
            yield Tabular(caption + more, part, printable(note.strip()) if part is parts[-1] else "")


def _overview(results: Mapping[str, Result]) -> Printed:
    rows = []
    for name, result in results.items():
        summary, kind = result.summary, result.description.kind
        sample, draws = " to ".join(summary.get("estimation_sample", ())), summary.get("draws")
        rows.append([name, kind, sample, f"{draws:,}" if draws else ""])
    return _without_blanks(["Model", "Kind", "Sample", "Draws"], rows, last_is_number=True)


def _data(dataset: Catalogue, results: Mapping[str, Result], exhibits: _Exhibits) -> Iterator[Block]:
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
    yield from exhibits.table(
        "The data", _without_blanks(["Series", "Title", "Units", "Formula", "Available"], rows), note
    )


def _without_blanks(header: list[str], rows: list[list[str]], last_is_number: bool = False) -> Printed:
    kept = [at for at in range(len(header)) if any(row[at] for row in rows)]
    numeric = [last_is_number and at == len(header) - 1 for at in kept]
    return Printed(
        [header[at] for at in kept], [[printable(row[at]) for at in kept] for row in rows], numeric
    )


def _model(
    name: str,
    result: Result,
    chosen: Sequence[str] | None,
    exhibits: _Exhibits,
    workers: Workers,
) -> Iterator[Block]:
    yield Text("section", f"Model: {name}")
    yield from (Text("caution", f"Caution. {warning}") for warning in result.summary.get("warnings", ()))
    yield Text("heading", "Method")
    yield from result.description.method
    usual = usual_contents(result.plan, result.tables)
    for table in usual if chosen is None else chosen:
        workers.check()
        output, options = find_output(result.plan, result.tables, table, {})
        try:
            shape = result.shape(table, {}, workers)
        except InputError as error:
            if output.required or table not in usual or table in result.tables:
                raise
            if output.name not in _FORECASTS:  # nobody asked for one, and it may lack future exogenous values
                yield Text("body", f"{output.title}: not available. {error.message}")
            continue
        yield from _exhibit(
            output.name,
            shape.title + _options(options, table in result.tables),
            shape,
            result,
            exhibits,
        )
    if result.has_fit and (stored := result.summary.get("version")) != __version__:
        yield Text(
            "caution", f"Caution. Results that Wold {stored} had not stored are from Wold {__version__}."
        )


def _options(options: Settings, kept: bool) -> str:
    """What tells a table that the study keeps from the usual one."""
    return f" {in_words(options)}" if kept and dump(options) else ""


def _exhibit(output: str, title: str, shape: Shape, result: Result, exhibits: _Exhibits) -> Iterator[Block]:
    choices = result.plan.choices
    most = result.description.most_variables
    if output == "events":
        yield from exhibits.table(title, *events_digest(shape.frame()))
        return
    if isinstance(shape, Table):
        names = (*choices.get("variable", ()), *choices.get("shock", ()))
        frame, note = shape.data, shape.note
        if output in ("steady_state", "moments") and most and len(frame) > most:
            frame, note = frame[:most], f"{note} The first {most} of {len(frame)} variables."
        yield from exhibits.table(title, _printed(frame, names), note)
        return
    if output == "variance" and isinstance(shape, Bands):
        history = getattr(result.plan, "history", None)
        few, cut = _first_variables(shape, most)
        table, note = variance_digest(few, history.first.frequency.per_year if history else 4)
        yield from exhibits.table(title, table, f"{note} {shape.note} {cut}")
        return
    yield Figure(exhibits.caption("Chart", title), shape, None if output == "density" else most)
    if output in _FORECASTS and isinstance(shape, Bands):
        few, cut = _first_variables(shape, most)
        table, note = forecast_digest(few)
        yield from exhibits.table(title, table, f"{note} {cut}")


def _first_variables(bands: Bands, most: int | None) -> tuple[Bands, str]:
    variables, *rest = bands.panels
    if most is None or len(variables) <= most:
        return bands, ""
    few = replace(bands, panels=(variables.take(range(most)), *rest), values=bands.values[:most])
    return few, f"The first {most} of {len(variables)} variables."


def _printed(frame: pd.DataFrame, names: Sequence[str]) -> Printed:
    """Without empty columns, or a median or mean that only repeats the estimate."""
    if frame.columns.is_unique and "estimate" in frame:
        frame = frame.drop(
            columns=[key for key in ("mean", "q50") if key in frame and frame[key].equals(frame["estimate"])]
        )
    return printed(frame.loc[:, frame.notna().any().to_numpy()] if len(frame) else frame, names)
