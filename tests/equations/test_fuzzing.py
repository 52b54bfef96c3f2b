"""A short run of the fuzzer, and the limits that keep any text quick."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.equations.helpers import ar, refusal
from tests.estimation.models import fit, quarterly
from wold.core.errors import InputError


@pytest.mark.skipif(sys.platform != "linux", reason="the caps on time and memory need Linux")
def test_any_text_is_solved_or_refused():
    script = Path(__file__).with_name("fuzzing.py")
    done = subprocess.run([sys.executable, script, "--cases", "200"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert int(done.stdout.split()[0]) > 20  # so the texts reach the solver


def repeated(body, count):
    return f"\n@#for i in 1:{count}\n{body}\n@#endfor\n"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        pytest.param("\n" * 100_001 + "y = e", "in 100,000 lines", id="lines"),
        pytest.param(ar(equation="y = e;" * 20_001), "more than 20,000 statements", id="statements"),
        pytest.param(ar(f"varexo {' '.join(f'u{i}' for i in range(20_000))};"), "20,000 names", id="names"),
        pytest.param("y = e" + " " * 4_000_000, "may have 4,000,000 characters", id="characters"),
        pytest.param(
            ar(f"varexo {' '.join(f'u{i}' for i in range(1000))};"), "the limit is 1,000", id="shocks"
        ),
        pytest.param("".join(f"{x} = {x}(-400);" for x in "abcdfg"), "the limit is 2,000", id="variables"),
        pytest.param(ar(after="observation_trends; (1); end;"), "its trend in brackets", id="trend"),
        pytest.param(ar(equation="[a]" * 21 + "y = e;"), "20 brackets of tags", id="tags"),
        pytest.param(ar("if rho\n" * 50), "nest more than 40", id="conditions"),
        pytest.param(repeated("@#echo " + "a" * 10**5, 1000), "more than 500,000 steps", id="macro steps"),
        pytest.param('@#include "a\0b"', "not a file's name", id="include"),
        pytest.param(ar(equation="y = 1e200*e;"), "Check the units", id="overflow"),
    ],
)
def test_limits(text, words):
    assert words in refusal(text)


def test_the_limit_on_operations(monkeypatch):
    monkeypatch.setattr("wold.core.equations.system.MAX_OPERATIONS", 10)
    assert "more than 10 operations" in refusal(ar(equation="y = " + "sin(" * 10 + "e" + ")" * 10 + ";"))


def test_the_limits_of_a_study():
    assert "the limit is 50" in refusal(ar(), experiments={f"x{i}": {} for i in range(51)})
    text = "y = e + " + " + ".join(f"a{i}*y(-1)" for i in range(501))
    with pytest.raises(InputError, match="502 parameters to estimate; the limit is 500"):
        fit(text, quarterly(y=[1.0, 2, 4]), "ml")


def test_local_names_that_fail_are_not_all_tried(monkeypatch):
    monkeypatch.setattr("wold.core.equations.residuals._MOST_FAILURES", 2)
    unused = "".join(f"# h{i} = nothing;" for i in range(3))
    assert "'nothing' is not declared" in refusal(ar(equation=unused + "y = h2;"))
    assert fit(ar(equation=unused + "# k = 2*e; y = k;"), None, "solve").table("responses").estimate[0] > 0
