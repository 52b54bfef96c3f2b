"""Extreme units, unit roots and very short samples, under every scheme and sampler."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.studies import estimate, simulated
from wold.core.errors import InputError


def restricted(*texts):
    return {"shocks": ["s"], "restrictions": list(texts)}


SCHEMES = {
    "recursive": {"scheme": {"kind": "recursive", "order": ["c", "a"]}},
    "long run": {"scheme": "blanchard-quah"},
    "a and b": {"scheme": {"kind": "ab", "a": {"b": {"a": "free"}}, "b": {"a": {"c": "free"}}}},
    "instruments": {"scheme": {"kind": "instrument", "series": ["x0", "x1"], "variables": ["b"]}},
    "exact zeros": restricted("response(a, s, longrun) = 0", "coefficient(s, b) = 0"),
    "signs": restricted("response(a, s, longrun) > 0", "cumulative(b, s, 3) < 0", "coefficient(s, c) > 0"),
    "narrative": restricted("response(a, s, 0) > 0", "variance(a, s, 0) > 0.2", "largest(a, s, 1981Q3)"),
}
UNITS = np.array([1e12, 1, 1e-8])


@pytest.mark.parametrize("kind", [{"kind": "var"}, {"prior": "flat"}, {"kind": "vecm", "rank": 1}], ids=str)
@pytest.mark.parametrize("scheme", SCHEMES)
def test_units_only_rescale_the_responses(kind, scheme):
    frame, model = simulated(exogenous=2), {"draws": 40, **kind, **SCHEMES[scheme]}
    plain = estimate(frame, **model).shape("responses", {}).values
    scaled = estimate(frame * [*UNITS, 1e12, 1e-8], **model).shape("responses", {}).values
    assert_allclose(scaled / UNITS[:, None, None, None], plain, atol=1e-5)


def test_weighted_zeros_ignore_a_common_unit_and_refuse_wildly_different_ones():
    model = restricted("response(a, s, 0) = 0", "response(b, s, 0) > 0") | {"draws": 40, "prior": "flat"}
    plain, tiny = (estimate(simulated() * unit, **model).shape("responses", {}).values for unit in (1, 1e-8))
    assert_allclose(tiny * 1e8, plain, atol=1e-6)
    with pytest.raises(InputError, match=r"a moves [0-9,]+ times as much as c.*limit is 10,000"):
        estimate(simulated() * UNITS, **model)


@pytest.mark.parametrize(
    ("change", "advice"),
    [
        (lambda a: (a + 100) * 1e5, "Use a in other units: take 100.log of it or divide it by 100,000"),
        (lambda a: (a - a.mean()) * 1e5, "Use a in other units: divide it by 100,000"),
        (lambda a: a * 1e-5, "Use a in other units: multiply it by 100,000"),
    ],
)
def test_a_refusal_of_units_names_the_odd_variable_and_its_cure(change, advice):
    frame = simulated()
    with pytest.raises(InputError, match=advice):
        estimate(
            frame.assign(a=change(frame["a"])), **restricted("response(c, s, 0) = 0", "response(b, s, 0) > 0")
        )


def test_units_that_differ_less_wildly_get_a_note():
    model = restricted("response(c, s, 0) = 0", "response(b, s, 0) > 0") | {"draws": 40}
    plain, mixed = (estimate(simulated() * [unit, 1, 1], **model).summary["notes"] for unit in (1, 1000))
    assert mixed[:-1] == plain
    assert "Use a in other units: divide it by 1,000" in mixed[-1]


def test_zeros_on_coefficients_alone_take_any_units():
    texts = "coefficient(s, a) = 0", "coefficient(t, c) = 0", "response(b, s, 0) > 0", "response(a, t, 0) > 0"
    model = {"shocks": ["s", "t"], "restrictions": texts, "draws": 40, "prior": "flat"}
    plain, scaled = (
        estimate(simulated() * unit, **model).shape("responses", {}).values for unit in (1, UNITS)
    )
    assert_allclose(scaled / UNITS[:, None, None, None], plain, atol=1e-5)


@pytest.mark.parametrize("scheme", ["long run", "exact zeros", "signs"])
def test_long_run_restrictions_on_a_random_walk_are_questioned(scheme):
    frame = simulated().assign(a=np.random.default_rng(0).normal(size=140).cumsum())
    assert "largest root" in estimate(frame, kind="var", draws=40, **SCHEMES[scheme]).summary["warnings"][0]


@pytest.mark.parametrize("scheme", SCHEMES)
def test_twelve_observations_give_numbers(scheme):
    result = estimate(simulated(exogenous=2)[:14], draws=40, **SCHEMES[scheme])
    assert np.isfinite(result.shape("responses", {}).values).all()


@pytest.mark.parametrize(
    ("variables", "model", "message"),
    [
        (21, {"scheme": "ab"}, "at most 20 variables"),
        (3, restricted(*["response(a, s, 0) > 0"] * 2001), "2,?000"),
        (3, restricted("response(a, s, 1001) > 0"), "to 1000"),
        (
            21,
            restricted(*(f"cumulative({v}, s, 1000) > 0" for v in "abcdefghijkl")) | {"lags": 8},
            "multiplications",
        ),
    ],
)
def test_input_past_the_limits_is_refused(variables, model, message):
    with pytest.raises(InputError, match=message):
        estimate(simulated(variables, 300), prior="flat", **model)
