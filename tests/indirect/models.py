"""The models that the tests of indirect inference share."""

import numpy as np
import pandas as pd

from wold.core import run
from wold.core.equations.settings import ModelSettings
from wold.core.equations.solver import Solver
from wold.core.indirect.linear.subject import Subject
from wold.core.study.examples import RESOURCES

NK3, TRADE = ((RESOURCES / "models" / name).read_text() for name in ("nk3.mod", "trade.mod"))
NK3_DATA = pd.read_csv(RESOURCES / "data" / "nk3_data.csv").set_index("date")
NK3_DATA.index = pd.PeriodIndex(NK3_DATA.index, freq="Q")
DRIVERS = ["z_north", "z_south", "z_east"]


def solved(text, observed=None, **parameters):
    model = ModelSettings(text=text).read(RESOURCES)
    return Subject(Solver(model, (), parameters), observed or model.observed).solve(np.empty(0))


def study(text=NK3, seed=1, **keys):
    return {"seed": seed, "models": {"m": {"kind": "equations", "text": text, **keys}}}


def result(text=NK3, data=NK3_DATA, threads=1, **keys):
    return run(study(text, **keys), threads, data=data)["m"]


def frame(sample, names):
    """From [series, date]."""
    return pd.DataFrame(sample.T, pd.period_range("1700", periods=sample.shape[1], freq="Q"), list(names))
