import shutil
import subprocess
import sys
import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.shared import ROOT
from wold.core.dynamics.recursion import propagate
from wold.core.numerics.jit import kernel
from wold.core.numerics.lanes import combine, padded_rows
from wold.core.numerics.parallel import Stopped, Workers, stream
from wold.core.numerics.quantiles import PROBABILITIES, summarise
from wold.core.numerics.variates import gamma, normals
from wold.core.results.axes import Axis
from wold.core.results.draws import Weights

SHAPES = {
    "normal": lambda random, size: random.normal(size=size),
    "heavy tails": lambda random, size: random.standard_cauchy(size) ** 5,
    "ties": lambda random, size: random.integers(3, size=size).astype(float),
    "constant": lambda random, size: np.full(size, 2.5),
    "sorted": lambda random, size: np.sort(random.normal(size=size)),
    "tiny": lambda random, size: 1e-300 * random.normal(size=size),
    "far from zero": lambda random, size: 1e12 + random.normal(size=size),
}


@given(st.integers(0, 10**6), st.integers(1, 3000), st.sampled_from(list(SHAPES)), st.sampled_from([0, 1, 8]))
def test_quantiles_equal_those_from_sorting(seed, draws, shape, unevenness):
    random = np.random.default_rng(seed)
    values, weights = SHAPES[shape](random, (3, draws)), np.exp(unevenness * random.normal(size=draws))
    weights[1:][random.random(draws - 1) < 0.1] = 0
    order = np.argsort(values)
    reached = np.cumsum(weights[order], axis=1) / weights.sum()
    at = np.array([(reached < level - 1e-12).sum(axis=1) for level in PROBABILITIES]).T
    ours = summarise(values, weights, Workers())
    np.testing.assert_array_equal(ours[:, 1:], np.take_along_axis(np.sort(values), at, axis=1))
    np.testing.assert_allclose(
        ours[:, 0], values @ weights / weights.sum(), atol=1e-12 * np.abs(values).max()
    )


def test_a_draw_that_overflows_gives_no_number_rather_than_a_wrong_one():
    assert np.isnan(
        summarise(np.array([[1.0, np.inf, 2.0], [1.0, np.nan, 2.0]]), np.ones(3), Workers())
    ).all()


@given(st.integers(0, 10**6), st.integers(1, 70), st.integers(1, 5), st.integers(1, 4), st.booleans())
def test_recursion_in_lanes_equals_plain_loops(seed, draws, n, lags, from_a_state):
    random, periods, start = np.random.default_rng(seed), 9, lags * from_a_state
    coefficients, inputs = random.normal(size=(draws, n, n * lags + 2)), random.normal(size=(6, n, draws))
    expected = np.concatenate([inputs, np.zeros((periods - 6, n, draws))])
    for t in range(start, periods):
        for lag in range(1, min(t, lags) + 1):
            expected[t] += np.einsum(
                "dij,jd->id", coefficients[:, :, (lag - 1) * n : lag * n], expected[t - lag]
            )
    np.testing.assert_allclose(
        propagate(coefficients, lags, inputs, periods, Workers(2), start), expected, 1e-8, 1e-9
    )


@kernel
def _combine_each(out, weights, rows, count):
    for row in range(len(weights)):
        combine(out, row, weights, row, rows, count)


@given(st.integers(0, 1000), st.integers(1, 20), st.integers(0, 12))
def test_combining_short_rows_is_a_matrix_product(seed, width, count):
    random, rows, out = np.random.default_rng(seed), padded_rows(12, width), padded_rows(3, width)
    weights, rows[:, :width] = random.normal(size=(3, 12)), random.normal(size=(12, width))
    _combine_each(out, weights, rows, count)
    np.testing.assert_allclose(out, weights[:, :count] @ rows[:count], atol=1e-12)


def test_normals_are_those_of_numpy():
    ours, theirs = normals(stream(1, "a"), 1000, 1000), stream(1, "a").standard_normal((1000, 1000))
    assert np.abs(theirs).max() > 4  # so the tail was reached
    np.testing.assert_allclose(ours, theirs, rtol=1e-12)


@kernel
def _gammas(random, shape, out):
    for i in range(len(out)):
        out[i] = gamma(random, shape)


@pytest.mark.parametrize("shape", [0.5, 1.0, 1.5, 200.0])
def test_gammas_are_those_of_numpy(shape):
    _gammas(stream(1, "a"), shape, ours := np.empty(20_000))
    np.testing.assert_allclose(ours, stream(1, "a").standard_gamma(shape, len(ours)), rtol=1e-9)


def test_density_recovers_a_weighted_half_normal():
    draws = np.abs(2 * np.random.default_rng(0).normal(size=200_000))
    weights = Weights(np.exp(-0.5 * draws**2 + 0.5 * (draws / 2) ** 2))
    shape = weights.density("", Axis("quantity", ("x",)), draws[None], Workers())
    np.testing.assert_allclose(
        shape.density[0], np.sqrt(2 / np.pi) * np.exp(-0.5 * shape.grid[0] ** 2), atol=0.015
    )
    assert shape.grid.min() > 0


def test_streams_differ_by_seed_purpose_and_chunk():
    firsts = [
        stream(*key).random() for key in [(1, "a", 0), (2, "a", 0), (1, "b", 0), (1, "a", 1), (1, "a", 0)]
    ]
    assert len(set(firsts)) == 4


@pytest.mark.parametrize("threads", [1, 3])
def test_endless_work_comes_in_order_until_stopped(threads):
    workers, seen = Workers(threads, threading.Event()), []
    with pytest.raises(Stopped):
        for square in workers.map(lambda number: number**2, range(10**12)):
            seen.append(square)
            if len(seen) == 20:
                workers.stop.set()
    assert seen == [number**2 for number in range(20)]


def test_kernels_are_compiled_once_and_again_after_an_edit_to_what_they_call(tmp_path):
    shutil.copytree(ROOT / "core", tmp_path / "core", ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "main.py", tmp_path)
    header = "from wold.core.numerics.jit import kernel, step\n"
    (tmp_path / "core/outer.py").write_text(
        f"{header}from wold.core.inner import g\n@kernel\ndef f(): return g()\n"
    )
    script = (
        "import os, main; os.environ['WOLD_CACHE'] = 'cache'; main.mount_package();"
        "from wold.core.outer import f; print(f(), len(f.stats.cache_hits))"
    )

    def outcome(value):
        (tmp_path / "core/inner.py").write_text(f"{header}@step\ndef g(): return {value}\n")
        return subprocess.check_output([sys.executable, "-B", "-c", script], cwd=tmp_path, text=True).split()

    assert [outcome(1), outcome(1), outcome(2)] == [["1", "0"], ["1", "1"], ["2", "0"]]
