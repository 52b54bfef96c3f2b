"""A new name reaches every setting that speaks of the old one, and nothing else."""

import pytest

from wold.core.study.files import parse_study
from wold.core.study.renaming import with_series_renamed, with_shocks_renamed

RESTRICTED = """variables = ["@", "b"]
shocks = ["y"]
restrictions = ["response(@, y, 0) > 0", "# largest(@, y, 1990Q1)", "coefficient(y, @) > coefficient(y, b)"]
prior = { kind = "minnesota", mean = { @ = 1.0 } }
forecast.headline = { @ = "level" }
forecast.events = [{ variable = "@", above = 1.0 }]
forecast.scenarios.y = { shocks = ["y"], assumptions = [{ variable = "@", values = { 2020Q1 = 1.0 } }] }
tables.y = { variable = "@", shock = "y", quantities = ["response(@, y, 2)", "lag(b, @, 1)", "constant(@)"] }
tables.z = { scale_to = "@", causes = ["@"], targets = ["@", "b"], hypothesis = ["@ = -2*b"] }
"""
RECURSIVE = """variables = ["@", "b"]
scheme = { kind = "recursive", order = ["b", "@"] }
forecast.scenarios.y = { shocks = ["@"] }
tables.y = { quantities = ["response(@, @, 2)"] }
"""
MATRICES = """variables = ["@", "b"]
scheme = { kind = "ab", names = { @ = "y" }, a = { b = { @ = "free" } }, b = { @ = { @ = 1.0 } } }
forecast.scenarios.y = { shocks = ["y"] }
"""
INSTRUMENTED = 'variables = ["b"]\nscheme = { kind = "instrument", series = ["@"], variables = ["b"] }'


def model(text, name):
    return parse_study(f'format = 1\n[data]\nfile = "a.csv"\n[models.m]\n{text.replace("@", name)}').models[
        "m"
    ]


@pytest.mark.parametrize("text", [RESTRICTED, RECURSIVE, MATRICES, INSTRUMENTED])
def test_a_series(text):
    assert with_series_renamed(model(text, "y"), {"y": "gdp"}) == model(text, "gdp")


def test_a_shock_in_a_statement_about_its_contribution():
    text = 'variables = ["y"]\nshocks = ["@"]\nrestrictions = ["overwhelming(y, @, 1990Q1)"]'
    assert with_shocks_renamed(model(text, "y"), {"y": "supply"}) == model(text, "supply")
