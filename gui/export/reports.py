"""A report of a whole study, as PDF, Word or one HTML file."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path

import pandas as pd

from wold.core.errors import InputError, unknown, within
from wold.core.numerics.parallel import Workers
from wold.core.study.comparison import can_compare, compare_models
from wold.core.study.export.blocks import MARGIN, Figure, Picture, Report
from wold.core.study.export.formats import PAPERS, REPORTS, format_of
from wold.core.study.export.html import html_report
from wold.core.study.export.report import compose
from wold.core.study.export.sources import Source, open_source
from wold.core.study.files import write_atomically
from wold.core.study.project import StudyLike
from wold.core.study.running import workers_for
from wold.gui.export.figures import Part, parts_of
from wold.gui.export.paper import ensure_application
from wold.gui.export.pdf import pdf_report
lazy from wold.core.study.export.word import word_report

_AROUND_A_CHART = 3.0  # centimetres, for its caption and note


def save_report(
    study: StudyLike,
    path: str | PathLike[str],
    threads: int | None = None,
    *,
    data: pd.DataFrame | None = None,
    models: Sequence[str] = (),
    results: Sequence[str] = (),
    paper: str = "a4",
    comparison: bool = False,
) -> None:
    """Write the report of a study as `.pdf`, `.docx` or `.html`; the first arguments are those of `run`.

    A project's results are used as they are stored. `models` and `results` narrow or widen the usual contents,
    and `comparison` adds the models' posterior probabilities.
    """
    source = open_source(study, models, workers_for(threads), data)
    write_reports(source, [Path(path)], source.having(results) if results else {}, paper, comparison)


def write_reports(
    source: Source, paths: Sequence[Path], contents: Mapping[str, Sequence[str]], paper: str, comparison: bool
) -> None:
    study, workers = source.opened.study, source.workers
    kinds = [format_of(path, REPORTS, "A report") for path in paths]
    if paper not in PAPERS:
        raise InputError(unknown("paper", paper, PAPERS), "paper")
    if comparison and not can_compare(study):
        raise InputError("A comparison needs two models that have a marginal likelihood.", "comparison")
    for path in paths:
        if not path.resolve().parent.is_dir():  # better now than after estimating
            raise InputError(f"Cannot write {path}: there is no such folder.")
    ensure_application()
    results = {name: source.result(name) for name in source.tasks}
    with within("comparison"):
        summaries = {name: result.summary for name, result in results.items()}
        odds = (
            compare_models(study, source.dataset, workers, source.opened.folder, summaries)
            if comparison
            else None
        )
    report = compose(study, source.dataset, results, workers, contents, odds)
    for path, kind in zip(paths, kinds, strict=True):
        content = _rendered(report, kind, PAPERS[paper], workers)
        workers.check()
        write_atomically(path, content)


def _rendered(report: Report, kind: str, paper: tuple[float, float], workers: Workers) -> bytes:
    def parts(figure: Figure) -> list[Part]:
        workers.check()
        return parts_of(figure, paper[0] - 2 * MARGIN, paper[1] - 2 * MARGIN - _AROUND_A_CHART)

    def pictures(figure: Figure) -> list[Picture]:
        return [part.picture for part in parts(figure)]

    if kind == "docx":
        return word_report(report, pictures, paper)
    return (
        html_report(report, pictures) if kind == "html" else pdf_report(report, parts, paper, workers.check)
    )
