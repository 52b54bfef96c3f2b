"""Compile the kernels ahead of their first use."""

from contextlib import suppress

import numpy as np
import pandas as pd

from wold.core.errors import InputError
from wold.core.numerics.kernel_cache import mark_compiled, remove_old_kernels
from wold.core.study.examples import examples
from wold.core.study.running import run


def run_main_kernels() -> None:
    """Run a tiny study, which compiles each kernel of the main job, or loads it if that was done before."""
    values = np.random.default_rng(0).normal(size=(40, 2))
    frame = pd.DataFrame(values, pd.period_range("2000", periods=40, freq="Q"), ["a", "b"])
    recursive = {"variables": ["a", "b"], "lags": 1, "draws": 8, "horizon": 2}
    restrictions = ["response(a, s, 0) > 0", "response(b, s, 0) = 0"]
    models = {
        "recursive": recursive,
        "restricted": recursive | {"shocks": ["s"], "restrictions": restrictions},
    }
    for result in run({"models": models}, 1, data=frame).values():
        result.table("responses")


def compile_kernels() -> None:
    """The main job's kernels first, since the window waits for those; then all that the examples reach."""
    run_main_kernels()
    mark_compiled("main")
    for example in examples().values():
        for result in run(example.path, 1).values():
            for output in (output for output in result.plan.outputs if output.written):
                with suppress(InputError):
                    result.shape(output.name, {})
    mark_compiled("all")
    remove_old_kernels()
