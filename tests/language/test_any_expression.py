"""Any formula or restriction gives a result or a message, quickly."""

from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.linalg  # noqa: F401 (or the first filter's time would include loading it)
from hypothesis import given
from hypothesis import strategies as st

from tests.fuzzing import answered, cases
from wold.core.data.formulas import derive, written
from wold.core.data.functions import FUNCTIONS
from wold.core.data.periods import Frequency, parse_period
from wold.core.data.series import Series
from wold.core.data.study_data import StudyData, load_dataset
from wold.core.errors import InputError
from wold.core.language.parser import parse
from wold.core.study.kinds.bvar import Bvar
from wold.core.study.running import prepare

RANDOM = np.random.default_rng(0)
WALK = 100 + RANDOM.normal(size=60).cumsum()
COLUMNS = {
    name: Series(name, parse_period(start, Frequency(frequency)), values)
    for name, start, frequency, values in [
        ("q", "1990Q1", "quarterly", WALK),
        ("gappy", "1991Q3", "quarterly", np.where(np.arange(60) % 7, WALK - 100, np.nan)),
        ("huge", "1990Q1", "quarterly", WALK * 1e305),
        ("none", "1990Q1", "quarterly", np.full(3, np.nan)),
        ("m", "1990M02", "monthly", WALK * 1e-8),
        ("w", "1990-01-05", "weekly", WALK),
        ("day", "1990-01-02", "weekdaily", WALK * 1e12),
        ("u", "1", "undated", WALK[:1]),
    ]
}
NUMBERS = ["0", "1", "2", "4", "-1", "0.5", "10000", "1991", "1e-320", "1e308", "999999999", "-999999999"]
DATES = ["1991Q2", "1990M06", "1990-02-01", "1990-02-30", "0000Q1", "9999-12-31", "1991:2", "1991Q7"]


def expressions(atoms, functions):
    def longer(inner):
        argument = inner | st.builds("{}..{}".format, *[st.sampled_from(NUMBERS + DATES)] * 2)
        arguments = st.lists(argument, max_size=2).map(lambda rest: "".join(f", {one}" for one in rest))
        return st.one_of(
            st.builds("{}({}{})".format, st.sampled_from(functions), inner, arguments),
            st.builds("{}({}{})".format, st.sampled_from(functions), st.sampled_from(atoms), arguments),
            st.builds("({} {} {})".format, inner, st.sampled_from("+-*/^"), inner),
            inner.map("-{}".format),
        )

    return st.recursive(st.sampled_from(atoms) | st.sampled_from(NUMBERS + DATES), longer, max_leaves=6)


def mistyped(texts):
    def slip(text, at, insertion, lost):
        at %= len(text)
        return text[:at] + insertion + text[at + lost :]

    slips = st.text("(),.`=<-^ #\n\0é1Q", max_size=2)
    return st.one_of(texts, texts, st.builds(slip, texts, st.integers(0, 200), slips, st.integers(0, 2)))


def compared(sides):
    return st.builds("{} {} {}".format, sides, st.sampled_from(["<", ">=", "=", "=="]), sides | st.just("0"))


FORMULAS = expressions([*COLUMNS, "q", "q", "mean", "last"], [*FUNCTIONS, "q"])


@cases(300)
@given(mistyped(FORMULAS | compared(FORMULAS)))
@pytest.mark.filterwarnings("error")
def test_any_formula_gives_finite_values_or_a_message(formula):
    with answered():
        derived, problems = derive(COLUMNS, {"x": formula})
        assert len(derived) + len(problems) == 1
        for series in derived.values():
            assert len(series.values) and not np.isinf(series.values).any()
            assert str(series.start) and str(series.end)


@cases(100)
@given(FORMULAS)
def test_a_tree_is_written_as_text_that_gives_it_back(formula):
    with suppress(InputError):
        text = written(parse(formula))
        assert written(parse(text)) == text
        assert parse(text) == parse(formula) or "e-32" in formula  # which has fewer digits than are written


FRAME = pd.DataFrame(RANDOM.normal(size=(40, 2)), pd.period_range("1990Q1", periods=40, freq="Q"), ["a", "b"])
DATASET = load_dataset(StudyData(), Path(), FRAME)
WHEN = st.sampled_from([*NUMBERS, *DATES, "longrun", "0..3", "3..0", "0..999999999", "1991Q2..1992Q1"])
TERMS = st.one_of(
    st.builds(
        "{}({}, {}, {})".format,
        st.sampled_from(["response", "cumulative", "largest", "negligible"]),
        st.sampled_from("aab1"),
        st.sampled_from("sst1"),
        WHEN,
    ),
    st.builds("shock(s, {})".format, WHEN),
    st.sampled_from(["coefficient(s, a)", "coefficient(a, s)", "response()"]),
)
SIDES = st.one_of(
    TERMS,
    st.builds("{} {} {}".format, TERMS, st.sampled_from("+-*/^"), TERMS | st.sampled_from(NUMBERS)),
    expressions(["a", "s", "response(a, s, 0)"], ["response", "abs", "log", "shock"]),
)


def prepared(restrictions):
    model = Bvar(variables=("a", "b"), lags=1, shocks=("s", "t"), restrictions=tuple(restrictions))
    return prepare(model, DATASET, 1, Path())


@cases(80)
@given(st.lists(mistyped(compared(SIDES) | TERMS), min_size=1, max_size=2))
def test_any_restriction_is_taken_or_explained(restrictions):
    assert prepared(["response(a, s, 0) > 0"])  # also loads what the caps should not count
    with answered():
        prepared(restrictions)


@pytest.mark.parametrize(
    "formula",
    [
        "(" * 4000 + "q" + ")" * 4000,
        "diff(" * 40 + "q" + ", 10000)" * 40,
        "lag(" * 39 + "trend()" + ", 10000)" * 39,
        "-" * 100 + "hp_cycle(" * 40 + "q" + ")" * 40,
        "diff(" * 39 + "trend()" + ")" * 39,
        "movavg(" * 140 + "q" + ", 10000)" * 140,
        "dummy(" + "1991Q1," * 999 + "1991Q2)",
        "`" + "``" * 4900,
    ],
    ids=lambda formula: formula[:12],
)
def test_the_longest_formulas_are_answered_quickly(formula):
    with answered():
        assert any(derive(COLUMNS, {"x": formula}))
