"""The studies behind the var_* references."""

import numpy as np
import pandas as pd

from tests.shared import SHARED, reference
from tests.studies import estimate

VARS = {
    "var_canada": ("canada", {}),
    "var_canada_trend": ("canada", {"trend": True}),
    "var_denmark_seasonal": ("denmark", {"seasonal": True}),
    "var_west_germany": ("west_germany", {}),
}


def data(name):
    frame = pd.read_csv(SHARED / "data" / f"{name}.csv", index_col=0)
    frame.index = pd.PeriodIndex(frame.index, freq="Q")
    return np.log(frame).diff().loc["1960Q2":"1978Q4"] if name == "west_germany" else frame


def reference_var(name):
    """Wold's result, and the expected numbers."""
    file, settings = VARS[name]
    model = {"kind": "var", "draws": 0, "horizon": 10, "forecast": {"periods": 8}}
    return estimate(data(file), **model, **settings), reference(name)["results"]


def assert_close(ours, expected, tolerance=1e-7):
    """Relative to the largest entry, as the references ask."""
    expected = np.asarray(expected, float)
    gap = np.abs(np.asarray(ours, float).reshape(expected.shape) - expected)
    assert gap.max() <= tolerance * np.abs(expected).max()
