"""Compile the kernels of the main job ahead of their first use."""

import numpy as np
import pandas as pd

from wold.core.numerics.kernel_cache import ready_marker
from wold.core.study.running import run


def compile_kernels() -> None:
    """Run a tiny study, which compiles each kernel that it reaches, or loads it if that was done before."""
    frame = pd.DataFrame(
        np.random.default_rng(0).normal(size=(40, 2)), pd.period_range("2000", periods=40, freq="Q")
    )
    recursive = {"variables": ["a", "b"], "lags": 1, "draws": 8, "horizon": 2}
    restricted = recursive | {
        "shocks": ["s"],
        "restrictions": ["response(a, s, 0) > 0", "response(b, s, 0) = 0"],
    }
    study = {"models": {"recursive": recursive, "restricted": restricted}}
    for result in run(study, 1, data=frame.set_axis(["a", "b"], axis=1)).values():
        result.table("responses")
    ready_marker().touch()
