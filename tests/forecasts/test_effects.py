"""A scenario's effect is its distance from the baseline that is shown."""

import numpy as np
import pytest

from tests.studies import estimate, simulated


@pytest.mark.parametrize(("kind", "value"), [("bvar", 3), ("bvar", 6), ("var", 4)])
def test_effects_count_the_revision_of_the_parameters(kind, value):
    data = simulated(2, 40).dropna()
    path = {"variable": "a", "values": {"1990Q3..1990Q4": data["a"].mean() + value}}
    forecast = {"periods": 4, "scenarios": {"high": {"assumptions": [path]}}}
    result = estimate(data, kind=kind, draws=4000, forecast=forecast)
    paths = dict(list(result.table("scenarios").groupby("scenario")))
    effects = result.table("scenario_effects")
    for column in ("estimate", "q50"):
        gap = paths["high"][column].to_numpy() - paths["baseline"][column].to_numpy()
        np.testing.assert_allclose(effects[column], gap, atol=0.15)
