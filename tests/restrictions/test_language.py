"""What restrictions read back as, what they refuse, and the tape against NumPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.restrictions.plain import FLAT, A, B, C, reduced_fit, sampled, scheme_of
from tests.studies import estimate, simulated
from wold.core.dynamics.quantities import quantity
from wold.core.errors import InputError
from wold.core.identification.assumptions import read_assumptions
from wold.core.identification.forms import Drawn
from wold.core.identification.restrictions import read_restriction
from wold.core.identification.structure import Formula, Structure
from wold.core.language.parser import parse
from wold.core.numerics.parallel import Workers
from wold.core.var.reduced_form import ReducedDraws

SHOCKS = ("policy", "demand")


@pytest.fixture(scope="module")
def fit():
    signs = ["response(a, policy, 0) > 0", "response(b, demand, 0) > 0"]
    return reduced_fit(simulated(3), shocks=list(SHOCKS), restrictions=signs, draws=45, prior=FLAT)


@pytest.mark.parametrize(
    ("text", "sentence"),
    [
        ("response(a, policy, 0..5) < 0", "The policy shock lowers a at horizons 0 to 5."),
        ("0 < cumulative(b, demand, 3)", "The demand shock raises cumulated b at horizon 3."),
        ("response(a, demand, longrun) = 0", "The demand shock has no long-run effect on a."),
        ("coefficient(policy, c) = 0", "The current value of c does not enter the policy equation."),
        (
            "shock(policy, 1990Q1..1990Q3) < 0",
            "The policy shock is negative in every period from 1990Q1 to 1990Q3.",
        ),
        (
            "response(a, policy, 0) / response(b, policy, 0) < 0.03",
            "The response of a to policy on impact divided by the response of b to policy on impact is below 0.03.",
        ),
        (
            "smallest(a, demand, 1990Q1..1990Q2)",
            "The demand shock contributes less than any other shock, in absolute value, to the surprise in a over "
            "the window from 1990Q1 to 1990Q2.",
        ),
    ],
)
def test_sentences(fit, text, sentence):
    assert scheme_of(fit.model.history, SHOCKS, (text,)).assumptions.restrictions[0].sentence == sentence


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("response(a, policy, 0)", "compares two things"),
        ("1 < 2", "says nothing"),
        ("a > 0", "A name alone"),
        ("response(a, policy, 0) = 1", "only to 0"),
        ("variance(a, policy, 4) = 0", "only to 0"),
        ("shock(policy, 1990Q1) = 0", "cannot be exactly zero"),
        ("largest(a, policy, 1990Q1) > 0", "whole restriction"),
        ("largets(a, policy, 1990Q1)", "Did you mean 'largest'"),
        ("largest(policy, a, 1990Q1)", "no variable 'policy'"),
        ("variance(a, policy, longrun) > 0.5", "longrun stands alone"),
        ("response(a, policy, 0..longrun) > 0", "longrun stands alone"),
        ("response(a, policy, 0..2) > response(b, policy, 0..3)", "same length"),
        ("cumulative(a, demand, 0) < 0", "contradicts"),
    ],
)
def test_mistakes_name_their_line(fit, text, words):
    with pytest.raises(InputError, match=words) as caught:
        scheme_of(fit.model.history, SHOCKS, ("response(a, demand, 0) > 0", text))
    assert caught.value.place == ("restrictions", 1)


def test_marks_cover_restricted_horizons_and_dates(fit):
    texts = ("response(a, policy, 1..4) > response(b, demand, 0)", "largest(a, policy, 1990Q1..1990Q3)")
    marks = scheme_of(fit.model.history, SHOCKS, texts).marks
    assert [(m.panel, m.first, m.last) for m in marks["response"]] == [
        (("a", "policy"), 1, 4),
        (("b", "demand"), 0, 0),
    ]
    assert [(m.panel, str(m.first), str(m.last)) for m in marks["shock"]] == [
        (("policy",), "1990Q1", "1990Q3")
    ]


@pytest.mark.parametrize(
    ("text", "normalised"),
    [
        ("variance(b, s, 4) > 0.5", True),
        ("largest(b, s, 1990Q1)", True),
        ("response(b, s, 0) / response(c, s, 0) > 0", True),
        ("abs(response(b, s, 0)) > response(c, s, 1)^2", True),
        ("response(b, s, 0) > response(c, s, 0)", False),
        ("response(b, s, 0) < 0.3", False),
    ],
)
def test_a_shock_without_a_sign_is_given_one(fit, text, normalised):
    notes = scheme_of(fit.model.history, ("s",), (text,)).notes
    assert any("taken to raise a on impact" in note for note in notes) == normalised
    assert (sampled(fit, "s", [text], 300).response(A, 0) > 0).all() == normalised


@pytest.mark.parametrize("test", ["coefficient(u, b) > 0", "response(a, u, 0) / coefficient(u, c) < 1"])
def test_a_quantity_that_zeros_force_to_zero_cannot_pass_on_rounding(test):
    """If only u moves a on impact, then a is all that enters the equation of u."""
    texts = [
        "response(a, s, 0) = 0",
        "response(a, t, 0) = 0",
        "response(b, s, 0) > 0",
        "response(c, t, 0) > 0",
    ]
    with pytest.raises(InputError, match="cannot be tested") as caught:
        estimate(simulated(3), shocks=["s", "t", "u"], restrictions=[*texts, test])
    assert caught.value.place[-1] == 4


def test_a_zero_that_others_imply_is_named():
    texts = ["response(a, s, 0..1) = 0", "response(b, s, 0) > 0", "cumulative(a, s, 1) = 0"]
    with pytest.raises(InputError, match=r"'cumulative\(a, s, 1\) = 0' already follows"):
        estimate(simulated(5), shocks=["s"], restrictions=texts)


def test_a_bound_on_a_quantity_that_is_zero_is_harmless(fit):
    texts = ["response(a, s, 0) = 0", "response(b, s, 0) > 0", "abs(response(a, s, 0..1)) < 0.1"]
    for sampler in ("rejection", "tight"):
        assert np.abs(sampled(fit, "s", texts, 100, sampler).response(A, 0, 1)).max() < 0.1


def test_long_run_zeros_in_an_error_correction_model():
    frame = simulated(3, periods=200).dropna().cumsum() * 0.1
    texts = ["response(a, s, longrun) = 0", "response(b, s, 0) > 0"]
    model = estimate(
        frame, kind="vecm", rank=1, shocks=["s"], restrictions=texts, draws=40, horizon=1000
    ).fit.model
    far, near = (quantity(model, parse(f"response(a, s, {h})"), Workers()) for h in (1000, 1))
    assert np.median(np.abs(far)) < 1e-3 * np.median(np.abs(near))
    assert np.abs(quantity(model, parse("response(a, s, longrun)"), Workers())).max() < 1e-8


_SHOCK, _VARIABLE = st.sampled_from(SHOCKS), st.sampled_from("abc")
_HORIZON = st.sampled_from(["0", "1", "7", "2..4", "0..2"])
_TERMS = st.one_of(
    st.builds(
        "{}({}, {}, {})".format,
        st.sampled_from(["response", "cumulative", "variance"]),
        _VARIABLE,
        _SHOCK,
        _HORIZON,
    ),
    st.builds("response({}, {}, longrun)".format, _VARIABLE, _SHOCK),
    st.builds("coefficient({}, {})".format, _SHOCK, _VARIABLE),
    st.builds("shock({}, {})".format, _SHOCK, st.sampled_from(["1990Q1", "1985Q2..1985Q4"])),
    st.builds(
        "contribution({}, {}, {})".format, _VARIABLE, _SHOCK, st.sampled_from(["1990Q1", "1985Q2..1986Q4"])
    ),
)
_EXPRESSIONS = st.recursive(
    _TERMS,
    lambda inner: st.one_of(
        st.builds(
            "({} {} {})".format, inner, st.sampled_from("+-*"), inner | st.sampled_from(["0", "1", "2.5"])
        ),
        st.builds("({} / (1 + {}^2))".format, inner, inner),
        st.builds(
            str.format,
            st.sampled_from(["-{}", "abs({})^1.5", "sqrt(abs({}))", "log(2 + abs({}))", "exp(-abs({}))"]),
            inner,
        ),
    ),
    max_leaves=4,
)


@given(_EXPRESSIONS)
def test_the_tape_agrees_with_the_results(fit, expression):
    model, text = fit.model, f"{expression} > 0.5"
    structure = Structure(
        read_assumptions(model.history, SHOCKS, (text,)), Drawn(model.history, fit.reduced, True)
    )
    formula = Formula(structure, structure.margins(read_restriction(text, model.history, SHOCKS)))
    drawn = ReducedDraws(model.coefficients, model.impact, np.zeros(model.draws, int))
    margins = formula(drawn, np.empty((model.draws, 0)), np.arange(model.draws))
    np.testing.assert_allclose(
        margins.T + 0.5, quantity(model, parse(expression), Workers()), rtol=1e-7, atol=1e-7
    )


def test_units_far_apart_do_not_disturb_the_long_run(monkeypatch):
    monkeypatch.setattr("wold.core.identification.weights._MOST_SCALE_RATIO", np.inf)
    frame = simulated(3) * [1e7, 1.0, 1e-5]
    texts = ["response(b, s, longrun) = 0", "response(c, s, 0) > 0"]
    draws = sampled(reduced_fit(frame, prior=FLAT), "s", texts, 50)
    assert np.abs(draws.response(B, 0, "longrun")).max() < 1e-8 * np.abs(draws.response(B, 0)).max()
    assert (draws.response(C, 0) > 0).all()
