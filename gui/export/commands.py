"""`wold report` and `wold export`, which need no display."""

import sys
import tomllib
from argparse import Namespace
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from wold.core.errors import InputError, listing, unknown, within
from wold.core.results.shapes import Shape, Table
from wold.core.settings import fields, load
from wold.core.study.batch import source_for
from wold.core.study.examples import example_path
from wold.core.study.export.draws import has_draws, save_draws
from wold.core.study.export.folders import record_export
from wold.core.study.export.formats import CHARTS, DRAWS, TABLES, format_of
from wold.core.study.export.sources import Source
from wold.core.study.export.tables import stacked, write_table
from wold.core.study.files import write_atomically
from wold.core.study.result import find_output
from wold.core.study.writing import make_folder
from wold.gui.export.charts import Look, save_chart
from wold.gui.export.reports import write_reports

_SPECIAL = {"draws": DRAWS, "methods": {"txt": "Text"}}


def report_command(given: Namespace) -> None:
    source = _source(given)
    write_reports(
        source, given.out, source.having(given.result) if given.result else {}, given.paper, given.comparison
    )


def export_command(given: Namespace) -> None:
    look = {key: value for key in fields(Look) if (value := getattr(given, key)) is not None}
    look["rename"] = _pairs(given.rename, "--rename")
    load(Look, look)
    options = {key: _value(text) for key, text in _pairs(given.set, "--set").items()}
    if options and given.result and set(given.result) <= _SPECIAL.keys():
        raise InputError(f"--set does not apply to {' or '.join(given.result)}.")
    if given.format:
        _to_folder(_source(given), given.result, given.format, given.out, options, look)
    elif len(given.result) != 1:
        raise InputError("Name one --result to save as a file, or give a --format to fill a folder.")
    else:
        source, (name,) = _source(given), given.result
        format_of(given.out, _formats(name), f"'{name}'")
        if len(source.tasks) > 1 and (not given.model or name in _SPECIAL):
            raise InputError(f"Name one --model: {', '.join(source.tasks)}.")
        _to_file(source, list(source.tasks), name, given.out, options, look)


def _source(given: Namespace) -> Source:
    return source_for(given.study or example_path(given.example), given.model, given.threads)


def _formats(name: str) -> Mapping[str, str]:
    return _SPECIAL.get(name, CHARTS | TABLES)


def _to_file(
    source: Source,
    models: Sequence[str],
    name: str,
    path: Path,
    options: Mapping[str, Any],
    look: Mapping[str, Any],
) -> None:
    if name == "draws":
        with within("models", models[0]):
            save_draws(source.result(models[0]), path, source.workers)
    elif name == "methods":
        write_atomically(path, source.result(models[0]).description.plain_text)
    else:
        shapes = {model: _shape(source, model, name, options) for model in models}
        main, choices = shapes[models[0]], source.tasks[models[0]].plan.choices
        if path.suffix.lower()[1:] in CHARTS:
            save_chart(shapes, path, **look)
        else:
            names = (*choices.get("variable", ()), *choices.get("shock", ()))
            write_table(
                stacked(shapes), path, look.get("title", main.title), look.get("note", main.note), names
            )


def _shape(source: Source, model: str, name: str, options: Mapping[str, Any]) -> Shape:
    task = source.tasks[model]
    with within("models", model):
        find_output(task.plan, task.model.tables, name, options)  # before anything is estimated
    result = source.result(model)
    with within("models", model):
        return result.shape(name, options, source.workers)


def _to_folder(
    source: Source,
    names: Sequence[str],
    formats: Sequence[str],
    out: Path,
    options: Mapping[str, Any],
    look: Mapping[str, Any],
) -> None:
    known = CHARTS | TABLES | DRAWS | _SPECIAL["methods"]
    kinds = [kind.lower().lstrip(".") for kind in formats]
    for kind in kinds:
        if kind not in known:
            raise InputError(unknown("format", kind, known))
    if (options or look["rename"]) and not names:
        raise InputError("--set and --rename need a --result that they apply to.")
    special = [
        name
        for name in _SPECIAL
        if name in names or (not names and set(kinds) & (_SPECIAL[name].keys() - TABLES))
    ]
    having = source.having([name for name in names if name not in _SPECIAL])
    for model, task in source.tasks.items():
        usual = [*(output.name for output in task.plan.outputs if output.written), *task.model.tables]
        files = []
        for name in [*(having[model] if names else usual), *special]:
            wanted = [kind for kind in kinds if kind in _formats(name)]
            result = source.result(model)
            if not wanted or (name == "draws" and not has_draws(result)):
                continue
            try:
                is_table = name not in _SPECIAL and isinstance(_shape(source, model, name, options), Table)
            except InputError as error:
                if names or name in task.model.tables or find_output(task.plan, {}, name, {})[0].required:
                    raise
                print(f"{model}: {name} is not written. {error.message}", file=sys.stderr)
                continue
            files += [f"{name}.{kind}" for kind in wanted if not (is_table and kind in CHARTS)]
        make_folder(out / model)
        for file in files:
            _to_file(source, [model], file.rpartition(".")[0], out / model / file, options, look)
        if stale := record_export(source, model, out / model, files):
            print(f"{model}: removed {listing(stale)}, from an earlier run.", file=sys.stderr)
        if not files:
            print(f"{model}: nothing that was asked for has such a format.", file=sys.stderr)


def _pairs(texts: Sequence[str], option: str) -> dict[str, str]:
    """In --rename the last = divides them, so that an old name may have one."""
    pairs = {}
    for text in texts:
        key, mark, value = text.partition("=") if option == "--set" else text.rpartition("=")
        if not (key and mark):
            raise InputError(f"{option} takes a name, = and a value, not '{text}'.")
        pairs[key] = value
    return pairs


def _value(text: str) -> Any:
    """As in a study file, but plain text needs no quotes."""
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text
