"""Mistakes get status 2 and a message that names the place and the cause; nothing is written or altered."""

import numpy as np
import pytest

import main
from tests.studies import simulated

SOUND = """
format = 1
[data]
file = "data.csv"
[series]
twice = "2*a"
total = "a + b"
one = "0*a + 1"
[models.m]
"""
ABC = 'variables = ["a", "b", "c"]\n'
SHOCK = ABC + 'shocks = ["s"]\n'

MISTAKES = {
    "unknown key": (ABC + "lagz = 2", ["models.m.lagz", "Did you mean 'lags'"]),
    "unknown prior key": (ABC + "prior = { tightnes = 1 }", ["models.m.prior.tightnes", "'tightness'"]),
    "unknown kind": (ABC + 'kind = "bvr"', ["models.m.kind", "'bvar'"]),
    "wrong type": (ABC + 'lags = "four"', ["models.m.lags", "whole number", "'four'"]),
    "out of range": (ABC + "draws = -5", ["models.m.draws", "-5"]),
    "not finite": (ABC + "prior = { tightness = nan }", ["prior.tightness", "finite"]),
    "past a limit": (ABC + "horizon = 1000000000", ["models.m.horizon", "1000"]),
    "too much memory": (ABC + "horizon = 1000\ndraws = 5000000", ["models.m.draws", "GB"]),
    "not TOML": (ABC + "lags = = 2", ["line 11"]),
    "no variables": ("", ["models.m.variables", "at least one"]),
    "unknown series": ('variables = ["a", "twise"]', ["models.m.variables, item 2", "'twice'"]),
    "series twice": ('variables = ["a", "a"]', ["item 2", "twice"]),
    "multiple": ('variables = ["a", "b", "twice"]', ["twice is a multiple of a"]),
    "combination": ('variables = ["a", "b", "total"]', ["total is an exact combination of a and b"]),
    "constant": ('variables = ["a", "one"]', ["one is constant"]),
    "constant exogenous": (ABC + 'exogenous = ["one"]', ["models.m.exogenous", "one", "the constant"]),
    "gap": ('variables = ["a", "holed"]', ["holed has no value in 1990Q1"]),
    "too many lags": (
        ABC + 'lags = 30\nprior = "flat"',
        ["90 observations", "91 coefficients", "29 lags", "Minnesota"],
    ),
    "more lags than data": (ABC + "lags = 119", ["models.m.lags", "120 observations"]),
    "sample before the data": (
        ABC + 'sample = ["1970Q1", "2000Q1"]',
        ["models.m.sample", "1970Q1", "1980Q1"],
    ),
    "sample backwards": (ABC + 'sample = ["2000Q1", "1990Q1"]', ["models.m.sample", "before it starts"]),
    "sample not a date": (ABC + 'sample = ["soon", "1990Q1"]', ["models.m.sample", "'soon'"]),
    "unknown shock": (
        SHOCK + 'restrictions = ["response(a, t, 0) > 0"]',
        ["restrictions, item 1", "shock 't'"],
    ),
    "unknown variable": (SHOCK + 'restrictions = ["response(z, s, 0) > 0"]', ["column 10", "variable 'z'"]),
    "contradiction": (
        SHOCK + 'restrictions = ["response(a, s, 0..4) > 0", "response(a, s, 2) < 0"]',
        ["restrictions, item 2", "response(a, s, 0..4) > 0"],
    ),
    "event in the presample": (
        SHOCK + 'restrictions = ["shock(s, 1980Q2) > 0"]',
        ["1980Q2", "1981Q1 to 2009Q4"],
    ),
    "code": (SHOCK + "restrictions = [\"__import__('os').getcwd() > 0\"]", ["restrictions, item 1"]),
    "unknown table": (ABC + 'tables.mine = { of = "respones" }', ["tables.mine", "'responses'"]),
    "table with a fixed meaning": (ABC + "tables.responses = { cumulative = true }", ["fixed meaning"]),
    "table outside the folder": (ABC + 'tables."../up" = { of = "responses" }', ["cannot name a file"]),
    "model outside the folder": (ABC + '[models."../up"]', ["cannot name a file"]),
    "models alike but for case": (ABC + "[models.M]", ["is taken"]),
    "a later model": (ABC + '[models.later]\nvariables = ["z"]', ["models.later.variables"]),
}


@pytest.fixture
def folder(tmp_path):
    frame = simulated().dropna()
    frame["holed"] = np.where(frame.index == "1990Q1", np.nan, frame["b"] ** 2)
    frame.to_csv(tmp_path / "data.csv", index_label="date")
    return tmp_path


def refusal(folder, text, capsys):
    (folder / "study.toml").write_text(text)
    assert main.main(["run", str(folder / "study.toml"), "--out", str(folder / "out")]) == 2
    assert (folder / "study.toml").read_text() == text
    assert not (folder / "out").exists()
    return capsys.readouterr().err


@pytest.mark.parametrize("mistake", MISTAKES)
def test_mistake_in_a_model(mistake, folder, capsys):
    lines, expected = MISTAKES[mistake]
    message = refusal(folder, SOUND + lines, capsys)
    assert [part for part in expected if part not in message] == [], message


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("format = 1", "format = 2", "newer Wold"),
        ("[models.m]", "[[models]]", "models: Expected a table"),
        ("data.csv", "gone.csv", "gone.csv"),
        ("2*a", "2*(a", "series.twice"),
    ],
)
def test_mistake_in_the_study(old, new, expected, folder, capsys):
    assert expected in refusal(folder, SOUND.replace(old, new) + ABC, capsys)


def test_the_largest_lag_that_the_message_offers_does_run(folder):
    (folder / "study.toml").write_text(SOUND + ABC + 'lags = 29\nprior = "flat"\ndraws = 20\nhorizon = 2')
    assert main.main(["run", str(folder / "study.toml"), "--out", str(folder / "out")]) == 0


@pytest.mark.parametrize(
    "arguments",
    [["missing.toml"], ["--example", "monetary"], ["--example", "monetary-policy", "--threads", "0"]],
)
def test_mistake_on_the_command_line(arguments, tmp_path, capsys):
    assert main.main(["run", *arguments, "--out", str(tmp_path / "out")]) == 2
    assert capsys.readouterr().err.startswith("wold: ")
