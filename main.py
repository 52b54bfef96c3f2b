"""The `wold` command."""

import argparse
import atexit
import gc
import io
import sys
import types
from pathlib import Path

lazy from wold.core import InputError, __version__
lazy from wold.core.data.printing import print_file
lazy from wold.core.study.batch import run_to_folder, run_to_project, update_files
lazy from wold.core.study.examples import example_path
lazy from wold.core.study.selftest import run_selftest
lazy from wold.core.study.solve_command import solve_to_folder
lazy from wold.core.study.warm_up import compile_kernels
lazy from wold.gui.app import open_window
lazy from wold.gui.export.commands import export_command, report_command
lazy from wold.gui.selftest import WINDOW_CHECKS


def mount_package() -> None:
    """Make this folder importable as `wold`, so that a clone runs without being installed."""
    package = types.ModuleType("wold")
    package.__path__ = [str(Path(__file__).resolve().parent)]
    sys.modules["wold"] = package


def _run(given: argparse.Namespace) -> None:
    write = run_to_project if given.out.suffix.lower() == ".wold" else run_to_folder
    write(given.study or example_path(given.example), given.out, given.threads, given.cluster)


def _solve(given: argparse.Namespace) -> None:
    solve_to_folder(given.model, given.out)


def _data(given: argparse.Namespace) -> None:
    print_file(given.file, given.set, sys.stdout, sys.stderr, given.show)


def _update(given: argparse.Namespace) -> None:
    update_files(given.study, given.files, given.apply)


def _report(given: argparse.Namespace) -> None:
    report_command(given)


def _export(given: argparse.Namespace) -> None:
    export_command(given)


def _exporting(command: argparse.ArgumentParser) -> argparse.ArgumentParser:
    """What `report` and `export` share."""
    source = command.add_mutually_exclusive_group(required=True)
    source.add_argument(
        "study", nargs="?", type=Path, metavar="STUDY", help="a project's results are used as stored"
    )
    source.add_argument("--example", metavar="NAME")
    command.add_argument("--model", action="append", default=[], metavar="NAME", help="may be repeated")
    command.add_argument(
        "--result", action="append", default=[], metavar="NAME", help="such as responses; may be repeated"
    )
    command.add_argument("--threads", type=int, metavar="N")
    return command


def _add_exports(report: argparse.ArgumentParser, export: argparse.ArgumentParser) -> None:
    report.add_argument(
        "--out",
        required=True,
        action="append",
        type=Path,
        metavar="FILE",
        help=".pdf, .docx or .html; may be repeated",
    )
    report.add_argument("--paper", choices=["a4", "letter"], default="a4")
    report.add_argument("--comparison", action="store_true", help="add the models' posterior probabilities")
    report.set_defaults(action=_report)
    export.add_argument(
        "--out",
        required=True,
        type=Path,
        metavar="PATH",
        help="a .png, .svg, .pdf, .xlsx, .csv or .tex file for one --result (which may be `draws`, also as .npz or "
        ".mat, or `methods`, as .txt); with --format, a folder",
    )
    export.add_argument(
        "--format",
        action="append",
        default=[],
        metavar="SUFFIX",
        help="write every result so; may be repeated",
    )
    export.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="an option of the result"
    )
    chart = export.add_argument_group("charts")
    for name, unit in (("width", "CM"), ("height", "CM"), ("text-size", "POINTS")):
        chart.add_argument(f"--{name}", type=float, metavar=unit)
    chart.add_argument("--dpi", type=int, metavar="N")
    chart.add_argument("--title", metavar="TEXT")
    chart.add_argument("--note", metavar="TEXT")
    chart.add_argument(
        "--rename", action="append", default=[], metavar="OLD=NEW", help="any other text on it"
    )
    export.set_defaults(action=_export)


def _compile(given: argparse.Namespace) -> None:
    compile_kernels()


def _selftest(given: argparse.Namespace) -> None:
    if not run_selftest({} if given.no_window else WINDOW_CHECKS):
        sys.exit(1)


def _commands() -> tuple[argparse.ArgumentParser, list[str]]:
    parser = argparse.ArgumentParser(
        prog="wold",
        description="A workbench for macroeconometrics. `wold [FILE]` opens the window, on a study or data file.",
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    run = commands.add_parser("run", help="estimate every model of a study and write its tables")
    source = run.add_mutually_exclusive_group(required=True)
    source.add_argument("study", nargs="?", type=Path, metavar="STUDY")
    source.add_argument("--example", metavar="NAME", help="a bundled example, such as monetary-policy")
    run.add_argument(
        "--out",
        required=True,
        type=Path,
        metavar="DIR",
        help="gets one folder for each model; or NAME.wold, to save a project",
    )
    run.add_argument("--threads", type=int, metavar="N", help="default: all cores; the numbers are the same")
    run.add_argument(
        "--cluster", default="", metavar="ADDRESS", help="a Dask scheduler, for experiments and evaluations"
    )
    run.set_defaults(action=_run)

    _add_exports(
        _exporting(commands.add_parser("report", help="write a study's report as PDF, Word or HTML")),
        _exporting(commands.add_parser("export", help="save charts, tables or draws")),
    )

    solve = commands.add_parser("solve", help="solve a model file to first order and write its tables")
    solve.add_argument("model", type=Path, metavar="MODEL.mod")
    solve.add_argument("--out", required=True, type=Path, metavar="DIR")
    solve.set_defaults(action=_solve)

    data = commands.add_parser("data", help="print a data file as Wold reads it")
    data.add_argument("file", type=Path, metavar="FILE")
    data.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="a key of a study's [data]"
    )
    data.add_argument("--show", choices=["values", "summary", "correlogram"], default="values")
    data.set_defaults(action=_data)

    update = commands.add_parser("update", help="list the observations that newer data files change")
    update.add_argument("study", type=Path, metavar="STUDY")
    update.add_argument("files", nargs="+", type=Path, metavar="FILE")
    update.add_argument("--apply", action="store_true", help="also point the study at those files")
    update.set_defaults(action=_update)

    compile_ = commands.add_parser("compile", help="compile the kernels now instead of on first use")
    compile_.set_defaults(action=_compile)

    selftest = commands.add_parser("selftest", help="check this installation against known numbers")
    selftest.add_argument("--no-window", action="store_true", help="check only what needs no Qt")
    selftest.set_defaults(action=_selftest)
    return parser, list(commands.choices)


def main(arguments: list[str] | None = None) -> int:
    try:
        return _carry_out(sys.argv[1:] if arguments is None else arguments)
    except ImportError as error:
        if "PySide6" not in (error.path or ""):
            raise
        print(
            f"wold: The window, charts and reports need a desktop's system libraries. {error}",
            file=sys.stderr,
        )
        return 2


def _carry_out(arguments: list[str]) -> int:
    parser, commands = _commands()
    if not arguments or (len(arguments) == 1 and arguments[0] not in commands and arguments[0][:1] != "-"):
        return open_window(Path(arguments[0]) if arguments else None)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    given = parser.parse_args(arguments)
    # Searching the libraries' objects for garbage, while they load and again at exit, can be 40% of a short command.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    try:
        given.action(given)
    except InputError as error:
        print(f"wold: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        sys.stdout = None
    return 0


if __name__ == "__main__":
    mount_package()
    sys.exit(main())
