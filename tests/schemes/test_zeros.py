"""Recursive, Blanchard–Quah and mixed zeros, by name and in the restriction language."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from tests.shared import ROOT, reference
from tests.studies import estimate, simulated
from wold.core import run
from wold.core.errors import InputError

KINDS = [{"kind": "var"}, {"kind": "bvar"}]


def moving_average(coefficients, lags, horizon):
    n = len(coefficients)
    companion = np.eye(n * lags, k=-n)
    companion[:n] = coefficients[:, : n * lags]
    return np.array([np.linalg.matrix_power(companion, h)[:n, :n] for h in range(horizon + 1)])


def cube(result, name):
    """[horizon, variable, shock]"""
    return result.shape(name, {}).values[..., 0].transpose(2, 0, 1)


@pytest.fixture(scope="module")
def us():
    data = pd.read_csv(ROOT / "resources/data/us_macrodata.csv")
    frame = pd.DataFrame({"growth": 100 * np.log(data["realgdp"]).diff(), "unemp": data["unemp"]})
    return frame.set_axis(pd.PeriodIndex(data["date"], freq="Q"))


@pytest.mark.parametrize(
    "identification",
    [
        {"scheme": "blanchard-quah"},
        {"shocks": ["supply", "demand"], "restrictions": ["response(growth, demand, longrun) = 0"]},
        {"shocks": ["supply", "demand"], "restrictions": ["0 = cumulative(growth, demand, longrun)"]},
    ],
)
def test_blanchard_quah_matches_the_reference(shared, us, identification):
    expected = reference("svar_classical")["bq_us"]
    result = estimate(us, kind="var", lags=8, horizon=40, draws=20, **identification)
    assert (result.summary["observations"], result.summary["identification"]) == (expected["nobs"], "point")
    assert_allclose(result.fit.model.impact[0], expected["impact"], rtol=1e-7)
    assert_allclose(result.table("long_run")["estimate"], np.ravel(expected["long_run"]), rtol=1e-7)
    assert_allclose(cube(result, "responses")[: len(expected["irf"])], expected["irf"], rtol=1e-7)
    assert_allclose(cube(result, "variance")[: len(expected["fevd"])], expected["fevd"], rtol=1e-7)
    assert "warnings" not in result.summary


def test_blanchard_quah_on_levels_matches_the_reference_and_warns(shared):
    expected = reference("svar_classical")["bq_canada"]
    model = {
        "kind": "var",
        "variables": ["e", "prod", "rw", "U"],
        "lags": 2,
        "draws": 0,
        "scheme": "blanchard-quah",
    }
    result = run({"data": {"file": str(shared / "data/canada.csv")}, "models": {"m": model}})["m"]
    assert_allclose(result.fit.model.impact[0], expected["impact"], rtol=1e-7)
    assert_allclose(result.table("long_run")["estimate"], np.ravel(expected["long_run"]), rtol=1e-7)
    assert "need stationary variables" in result.summary["warnings"][0]


@given(st.permutations("abcd"))
def test_an_order_is_the_same_as_listing_the_variables_in_it(order):
    frame = simulated(4)
    ordered = estimate(frame, kind="var", draws=30, scheme={"kind": "recursive", "order": order})
    listed = estimate(frame, kind="var", draws=30, variables=order)
    rows = ["abcd".index(name) for name in order]
    assert ordered.fit.model.shocks.names == tuple(order)
    assert_allclose(ordered.fit.model.impact[:, rows], listed.fit.model.impact, rtol=1e-7)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("scheme", "horizon"), [("recursive", "0"), ("blanchard-quah", "longrun")])
def test_a_triangle_of_zeros_is_the_named_scheme_in_every_draw(kind, scheme, horizon):
    frame, order = simulated(), ["c", "a", "b"]
    zeros = [f"response({v}, {s}, {horizon}) = 0" for i, v in enumerate(order) for s in order[i + 1 :]]
    written = estimate(frame, draws=200, shocks=order, restrictions=zeros, **kind)
    named = estimate(frame, draws=200, scheme={"kind": scheme, "order": order}, **kind)
    assert_allclose(written.fit.model.impact, named.fit.model.impact, atol=1e-9)
    assert written.summary["effective_draws"] == 200
    assert "point" in written.summary["notes"][-2]


@pytest.mark.parametrize("kind", KINDS)
def test_mixed_zeros_and_stated_signs_hold_in_every_draw(kind):
    restrictions = [
        "response(a, second, longrun) = 0",
        "response(b, second, 2) = 0",
        "response(c, second, 0) < 0",
        "response(a, first, 0) = 0",
        "cumulative(b, first, 3) = 0",
        "coefficient(first, c) = 0",
        "coefficient(first, d) > 0",
    ]
    frame = simulated(4)
    model = estimate(frame, draws=40, shocks=["second", "first"], restrictions=restrictions, **kind).fit.model
    recursive = estimate(frame, draws=40, **kind).fit.model
    assert_allclose(model.impact @ model.impact.mT, recursive.impact @ recursive.impact.mT, atol=1e-10)
    for coefficients, impact in zip(model.coefficients, model.impact, strict=True):
        paths, equations = moving_average(coefficients, 2, 300) @ impact, np.linalg.inv(impact)
        zeros = [paths[:, 0, 0].sum(), paths[2, 1, 0], impact[0, 1], paths[:4, 1, 1].sum(), equations[1, 2]]
        assert_allclose(zeros, 0, atol=1e-8)
        assert impact[2, 0] < 0 < equations[1, 3]


def test_one_block_recursive_shock_is_the_cholesky_shock():
    frame = simulated(4)
    zeros = ["response(a, s, 0) = 0", "response(b, s, 0) = 0", "coefficient(s, d) = 0"]
    alone = estimate(frame, kind="var", draws=30, shocks=["s"], restrictions=zeros).fit.model
    assert_allclose(
        alone.impact[:, :, 0], estimate(frame, kind="var", draws=30).fit.model.impact[:, :, 2], atol=1e-10
    )


def test_with_common_trends_only_that_many_shocks_last():
    trends = simulated().cumsum()
    frame = trends.assign(c=trends["a"] - trends["b"] + simulated(seed=1)["c"])
    result = estimate(frame, kind="vecm", rank=1, draws=10, scheme="blanchard-quah")
    model = result.fit.model
    limits = np.array([moving_average(a, 2, 1200)[-1] for a in model.coefficients]) @ model.impact
    assert_allclose(result.table("long_run")["estimate"], limits[0].ravel(), atol=1e-8)
    assert_allclose(limits[:, :, 2], 0, atol=1e-8)
    assert_allclose(limits[:, 0, 1], 0, atol=1e-8)
    assert (limits[:, [0, 1], [0, 1]] > 0).all()
    zeros = ["response(a, b, longrun) = 0", "response(a, c, longrun) = 0", "response(b, c, longrun) = 0"]
    signs = ["response(c, c, 0) > 0"]
    written = estimate(frame, kind="vecm", rank=1, draws=10, shocks=[*"abc"], restrictions=zeros + signs)
    assert_allclose(written.fit.model.impact, model.impact, atol=1e-8)


def test_fewer_zeros_or_more_signs_identify_a_set():
    zero, signs = "response(a, s, 0) = 0", ["response(b, s, 0) > 0"]
    summary = estimate(simulated(), draws=100, shocks=["s"], restrictions=[zero, *signs]).summary
    assert summary["identification"] == "set"


def test_a_zero_that_follows_from_others_is_refused():
    zeros = ["response(a, s, 0..1) = 0", "cumulative(a, s, 1) = 0"]
    with pytest.raises(InputError, match="follows from the others"):
        estimate(simulated(4), shocks=["s"], restrictions=zeros)


def test_a_sign_on_an_implied_zero_is_refused():
    with pytest.raises(InputError, match=r"make cumulative\(a, s, 1\) zero too"):
        estimate(
            simulated(), shocks=["s"], restrictions=["response(a, s, 0..1) = 0", "cumulative(a, s, 1) > 0"]
        )


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (
            {"scheme": {"kind": "recursive", "order": ["a", "z"]}},
            "scheme.order, item 2: There is no variable 'z'",
        ),
        ({"scheme": {"kind": "recursive", "order": ["a", "a"]}}, "listed twice"),
        ({"scheme": {"kind": "recursive", "names": {"a": "b"}}}, "a name of its own"),
        ({"scheme": "cholesky"}, "Choose from recursive"),
        ({"scheme": "recursive", "shocks": ["s"]}, 'names = { a = "s" }'),
        (
            {"scheme": "recursive", "shocks": ["s"], "restrictions": ["response(a, s, 0) > 0"]},
            "either a scheme or",
        ),
    ],
)
def test_mistakes_are_named(model, message):
    with pytest.raises(InputError, match=message):
        estimate(simulated(), **model)


def test_with_every_restriction_switched_off_the_model_is_recursive_and_says_so():
    result = estimate(simulated(), draws=10, shocks=["s"], restrictions=["# response(a, s, 0) > 0"])
    assert result.fit.model.shocks.names == ("a", "b", "c")
    assert any("With no restrictions" in note for note in result.plan.notes)
