"""Compile the kernels ahead of their first use."""

import time
from contextlib import suppress

import numpy as np
import pandas as pd
from numba.core import event

from wold.core.errors import InputError
from wold.core.numerics.kernel_cache import mark_compiled, remove_old_kernels
from wold.core.numerics.parallel import Workers
from wold.core.study.examples import RESOURCES, examples
from wold.core.study.result import Result
from wold.core.study.running import Task, make_ready, run

_PATIENCE = (
    4.0  # seconds of work without a new kernel, after which a long estimation is only repeating itself
)


def run_main_kernels() -> None:
    """Run a tiny study, which compiles each kernel of the main job, or loads it if that was done before."""
    values = np.random.default_rng(0).normal(size=(40, 3))
    frame = pd.DataFrame(values, pd.period_range("2000", periods=40, freq="Q"), ["a", "b", "c"])
    recursive = {"variables": ["a", "b", "c"], "lags": 1, "draws": 8, "horizon": 2}
    restrictions = ["response(a, s, 0) > 0", "response(b, s, 0) = 0", "shock(s, 2005Q1) > 0"]
    models = {
        "recursive": recursive,
        "restricted": recursive | {"shocks": ["s"], "restrictions": restrictions},
    }
    for result in run({"models": models}, 1, data=frame).values():
        result.table("responses")


def compile_kernels() -> None:
    """The main job's kernels first, since the window waits for those; then all that bundled studies reach."""
    run_main_kernels()
    mark_compiled("main")
    seen = set()
    for path in [*(example.path for example in examples().values()), *RESOURCES.glob("selftest/*.toml")]:
        for task in make_ready(path).tasks.values():
            if result := _run_while_compiling(task):
                for output in task.plan.outputs:
                    if output.written or (type(task.plan), output.name) not in seen:
                        seen.add((type(task.plan), output.name))
                        with suppress(InputError):
                            result.shape(output.name, {})
    mark_compiled("all")
    remove_old_kernels()


def _run_while_compiling(task: Task) -> Result | None:
    """The result so far, if there is one yet."""
    latest, events, since = None, 0, time.process_time()
    with event.install_recorder("numba:compile") as compiled:
        for _, result in task.steps(Workers(1)):
            latest = result or latest
            if len(compiled.buffer) > events:
                events, since = len(compiled.buffer), time.process_time()
            elif time.process_time() - since > _PATIENCE:
                break
    return latest() if latest else None
