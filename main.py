"""The `wold` command."""

import argparse
import sys
import types
from pathlib import Path


def mount_package() -> None:
    """Make this folder importable as `wold`, so that a clone runs without being installed."""
    package = types.ModuleType("wold")
    package.__path__ = [str(Path(__file__).resolve().parent)]
    sys.modules["wold"] = package


def _run(given: argparse.Namespace) -> None:
    from wold.core.study.batch import run_to_folder
    from wold.core.study.examples import example_path

    run_to_folder(given.study or example_path(given.example), given.out, given.threads)


def _compile(given: argparse.Namespace) -> None:
    from wold.core.study.warm_up import compile_kernels

    compile_kernels()


def _commands() -> tuple[argparse.ArgumentParser, list[str]]:
    from wold.core import __version__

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
    run.add_argument("--out", required=True, type=Path, metavar="DIR", help="gets one folder for each model")
    run.add_argument("--threads", type=int, metavar="N", help="default: all cores; the numbers are the same")
    run.set_defaults(action=_run)

    compile_ = commands.add_parser("compile", help="compile the kernels now instead of on first use")
    compile_.set_defaults(action=_compile)
    return parser, list(commands.choices)


def main(arguments: list[str] | None = None) -> int:
    from wold.core import InputError

    arguments = sys.argv[1:] if arguments is None else arguments
    parser, _ = _commands()
    given = parser.parse_args(arguments)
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
