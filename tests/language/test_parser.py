import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wold.core.errors import InputError
from wold.core.language.arithmetic import evaluate
from wold.core.language.parser import parse
from wold.core.language.tree import Call, Comparison, Date, Name, Number, Span, quoted


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1+2*3", 7),
        ("-2^2", -4),
        ("2^-1", 0.5),
        ("2**3^2", 512),
        ("8/2/2", 2),
        ("1-2-3", -4),
        ("1e2−.5", 99.5),
    ],
)
def test_precedence(text, value):
    assert evaluate(parse(text), None) == value


def test_ranges_and_dates():
    assert parse("response(a, b, 0..5) >= 0") == Comparison(
        Call("response", (Name("a"), Name("b"), Span(Number(0), Number(5)))), Number(0), ">"
    )
    assert parse("f(1979M10..1980m1)") == Call("f", (Span(Date("1979M10"), Date("1980m1")),))


@pytest.mark.parametrize(("text", "column"), [("log(x", 6), ("a + * b", 5), ("a $ b", 3), ("real gdp", 6)])
def test_errors_point_at_the_column(text, column):
    with pytest.raises(InputError) as caught:
        parse(text)
    assert caught.value.column == column


@pytest.mark.parametrize("text", ["-" * 5000 + "x", "x" + "+x" * 4000, "x" * 20_000])
def test_oversized_expressions_are_refused(text):
    with pytest.raises(InputError, match=r"limit|more than"):
        parse(text)


@given(st.text(min_size=1).filter(lambda name: "\n" not in name))
def test_any_name_can_be_quoted(name):
    assert parse(quoted(name)) == Name(name)


@given(st.text("ab1.,()+-*/^<>=` Q", max_size=30))
def test_any_text_parses_or_is_explained(text):
    with contextlib.suppress(InputError):
        assert parse(text).column >= 1
