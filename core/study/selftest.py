"""`wold selftest`: check an installation against numbers that were not computed by Wold."""

import platform
import sys
import traceback
from collections.abc import Callable, Mapping
from functools import partial
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from numba.core import event
from numpy.typing import ArrayLike
from scipy.special import chdtri

from wold.core import __version__
from wold.core.numerics.kernel_cache import CORE
from wold.core.numerics.kernel_store import uses_shipped_kernels
from wold.core.study.examples import RESOURCES, example_path
from wold.core.study.running import open_project, run, save_project

STUDIES = RESOURCES / "selftest"
Check = Callable[[], str]
"""Returns a remark on what it found, and raises if that is wrong."""


class Mismatch(Exception):
    pass


def run_selftest(further: Mapping[str, Check]) -> bool:
    """Print a line for each check, and say whether all passed."""
    print(f"Wold {__version__}, Python {platform.python_version()}, {sys.platform}", flush=True)
    with event.install_recorder("numba:compile") as compiled:
        passed = [_report(title, check) for title, check in {**CHECKS, **further}.items()]
    if uses_shipped_kernels():
        passed.append(_report("No wait for the compiler", partial(_nothing_compiled, compiled)))
    print("All checks passed." if all(passed) else f"{passed.count(False)} of {len(passed)} checks FAILED.")
    return all(passed)


def import_all(folder: Path) -> str:
    """Load every module, and so every library that they need."""
    files = sorted(folder.rglob("*.py"))
    for file in files:
        name = ".".join(file.relative_to(CORE.parent).with_suffix("").parts)
        module = import_module(f"wold.{name.removesuffix('.__init__')}")
        for attribute in list(vars(module)):
            getattr(module, attribute)  # carries out a lazy import
    return f"{len(files)} modules"


def _report(title: str, check: Check) -> bool:
    try:
        print(f"ok      {title}: {check()}", flush=True)
    except Exception as error:  # whatever is broken, the other checks still tell something
        print(f"FAILED  {title}: {error}", flush=True)
        if not isinstance(error, Mismatch):
            traceback.print_exc()
        return False
    return True


def _within(ours: ArrayLike, known: ArrayLike, allowed: float) -> str:
    gap = np.abs(np.asarray(ours) - np.asarray(known)).max()
    if not gap <= allowed:
        raise Mismatch(f"off by {gap:.2g}, where {allowed:g} is allowed")
    return f"largest gap {gap:.1g}, allowed {allowed:g}"


def _against_known(name: str, allowed: float) -> str:
    known = pd.read_csv(STUDIES / "known.csv").set_index("study").loc[name]
    table = run(STUDIES / f"{name}.toml")["m"].table("responses").set_index(["variable", "shock", "horizon"])
    ours = [table.at[(row.variable, row.shock, row.horizon), row.column] for row in known.itertuples()]
    return _within(ours, known["value"], allowed)


def _recursive_posterior() -> str:
    """Under the flat prior the last shock's variance is S / χ²(T), with S its residual sum of squares."""
    values = np.random.default_rng(1).normal(size=(41, 2))
    frame = pd.DataFrame(values, pd.period_range("2000", periods=41, freq="Q"), ["a", "b"])
    regressors = np.column_stack([np.ones(40), values[:-1], values[1:, 0]])
    squares = np.linalg.lstsq(regressors, values[1:, 1])[1][0]
    model = {"variables": ["a", "b"], "lags": 1, "prior": "flat", "draws": 40_000, "horizon": 1}
    result = run({"models": {"m": model}}, data=frame)["m"]
    impact = result.table("responses", shock="b").query("variable == 'b' and horizon == 0")
    exact = np.sqrt(squares / chdtri(40, [0.16, 0.5, 0.84]))
    return _within(impact[["q16", "q50", "q84"]].to_numpy() / exact, 1, 0.005)


def _main_job() -> str:
    one, several = (run(example_path("monetary-policy"), threads)["baseline"] for threads in (1, 3))
    table = one.table("responses")
    if not table.equals(several.table("responses")):
        raise Mismatch("one thread and three gave different numbers")
    early = table[table["horizon"] <= 5].set_index("variable")
    if not ((early.loc["rate", "q05"] > 0).all() and (early.loc["prices", "q95"] < 0).all()):
        raise Mismatch("the responses break their sign restrictions")
    _within(early.loc["output"].iloc[0][["q05", "q95"]], 0, 1e-10)
    return "signs and zeros hold; one thread and three agree"


def _growth_model() -> str:
    alpha, beta, rho, size, horizons = 0.36, 0.96, 0.9, 0.01, np.arange(21)
    model = {"kind": "equations", "file": str(STUDIES / "growth.mod"), "horizon": 20}
    table = run({"models": {"m": model}})["m"].table("responses")
    capital = (alpha * beta) ** (1 / (1 - alpha))
    exact = capital * size * (rho ** (horizons + 1) - alpha ** (horizons + 1)) / (rho - alpha)
    return _within(table.loc[table["variable"] == "k", "estimate"], exact, 1e-11)


def _project() -> str:
    with TemporaryDirectory() as folder:
        path = Path(folder, "test.wold")
        saved = save_project(STUDIES / "least-squares.toml", path)["m"].table("responses")
        if not all(saved.equals(again["m"].table("responses")) for again in (open_project(path), run(path))):
            raise Mismatch("the numbers changed")
    return "saved, opened and rerun to the same numbers"


def _nothing_compiled(compiled: event.RecordingListener) -> str:
    if names := {each.data["dispatcher"].py_func.__name__ for _, each in compiled.buffer}:
        raise Mismatch(f"had to compile {', '.join(sorted(names)[:5])}")
    return "every kernel came with the installation"


CHECKS: dict[str, Check] = {
    "Libraries": partial(import_all, CORE),
    "Bayesian VAR, against its exact posterior": _recursive_posterior,
    "Sign restrictions, against an independent sampler": partial(_against_known, "signs", 0.02),
    "The monetary policy example": _main_job,
    "Least squares, against R's vars": partial(_against_known, "least-squares", 1e-9),
    "A growth model, against its closed form": _growth_model,
    "A New Keynesian model, against Dynare": partial(_against_known, "new-keynesian", 1e-9),
    "Project files": _project,
}
