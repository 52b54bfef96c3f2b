"""No table's numbers may hang on the seed by more than simulation error."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.studies import estimate, simulated
from wold.core import run
from wold.core.numerics.parallel import Workers
from wold.core.results.draws import Weights
from wold.core.study.outputs.posterior import _smooth_pair


def test_moments_that_do_not_exist_are_left_empty():
    first, second = np.random.default_rng(0).normal(size=(2, 4000))
    draws = {"normal": first, "skewed": first**2, "ratio": np.abs(first / second), "pole": 1 / second**2}
    draws |= {"zero": 0 * first, "fixed": 0 * first + 0.1}
    frame = Weights(np.ones(4000)).parameter_frame(list(draws), np.array([*draws.values()]), Workers())
    frame = frame.set_index("name")
    for name in ("normal", "skewed", "zero", "fixed"):
        moments = draws[name].mean(), draws[name].std()
        assert frame.loc[name, ["mean", "std_error"]].tolist() == pytest.approx(moments)
    assert frame.loc[["ratio", "pole"], ["mean", "std_error"]].isna().all(axis=None)
    assert frame.loc["ratio", "q50"] == pytest.approx(1, abs=0.1)


def test_long_run_effects_near_a_unit_root_have_no_mean():
    levels = simulated(2, 80).diff().dropna().pipe(lambda noise: noise.cumsum().cumsum())
    table = estimate(levels, scheme={"kind": "blanchard-quah"}).table("long_run")
    assert np.isnan(table["mean"][0])
    assert table["q05"][0] < table["estimate"][0] < table["q95"][0]


@pytest.mark.parametrize("kind", ["var", "vecm", "bvar"])
def test_specification_tests_ignore_the_seed_and_the_restrictions(kind):
    signs = {"shocks": ["s"], "restrictions": ["response(a, s, 0..2) > 0", "response(b, s, 1) < 0"]}
    plain = estimate(simulated(), kind=kind, draws=100)
    restricted = estimate(simulated(), kind=kind, draws=100, seed=2, **signs)
    for name in ("roots", "residual_tests", "autocorrelations"):
        pd.testing.assert_frame_equal(plain.table(name), restricted.table(name))


def test_an_explosive_accelerator_does_not_swamp_history():
    resources = Path(__file__).parents[2] / "resources"
    model = {"kind": "equations", "file": str(resources / "models" / "haavelmo.mod"), "method": "bayes"}
    model |= {"constraints": ["theta1 > 0.3", "alpha > 0", "1 - alpha*(1 + theta1) > 0"], "draws": 1000}
    study = {"data": {"file": str(resources / "data" / "haavelmo_2022_vintage.csv")}, "models": {"m": model}}
    history = run(study, 1)["m"].shape("history", {})
    assert "left out" in history.note
    assert np.abs(history.values[:, 1:]).max() < np.ptp(history.total, axis=1).max()
    np.testing.assert_allclose(history.values.sum(axis=1), history.total)


def test_the_tails_of_a_ratio_do_not_flatten_a_joint_density():
    random = np.random.default_rng(0)
    x, y, density = _smooth_pair(np.array([random.standard_cauchy(10_000), random.normal(size=10_000)]), 2500)
    marginal = density.sum(axis=1) * (y[1] - y[0])
    np.testing.assert_allclose(marginal, 1 / (np.pi * (1 + x**2)), atol=0.05)
