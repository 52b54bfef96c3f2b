import json
import subprocess
import sys

import pandas as pd

import main
from tests.shared import ROOT
from tests.studies import simulated
from wold.core import __version__, run
from wold.core.study.examples import example_path, examples

BANDS = ["estimate", "mean", "q05", "q16", "q50", "q84", "q95"]


def test_the_command_writes_what_python_returns(tmp_path):
    command = [sys.executable, ROOT / "main.py", "run", "--example", "monetary-policy", "--out", "out"]
    finished = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert (finished.stdout, "effective" in finished.stderr) == ("", True)
    result, folder = (
        run(example_path("monetary-policy"), threads=1)["baseline"],
        tmp_path / "out" / "baseline",
    )
    for name, columns in {
        "responses": ["variable", "shock", "horizon", *BANDS],
        "responses_25bp": ["variable", "shock", "horizon", *BANDS],
        "variance": ["variable", "shock", "horizon", *BANDS],
        "forecast": ["variable", "date", *BANDS],
        "parameters": ["name", "estimate", "std_error", *BANDS[1:]],
    }.items():
        written = pd.read_csv(folder / f"{name}.csv")
        assert list(written) == columns
        pd.testing.assert_frame_equal(written, result.table(name), rtol=1e-13, check_dtype=False)
    summary = json.loads((folder / "summary.json").read_text())
    assert (summary["version"], summary["seed"], summary["draws"]) == (__version__, 2025, 5000)
    assert {key: summary[key] for key in result.summary} == result.summary


def test_monetary_policy_is_the_first_example():
    assert next(iter(examples())) == "monetary-policy"


def run_on(folder, frame, model):
    frame.to_csv(folder / "data.csv", index_label="date")
    (folder / "s.toml").write_text(f'data.file = "data.csv"\n[models.m]\ndraws = 50\n{model}')
    assert main.main(["run", str(folder / "s.toml"), "--out", str(folder)]) == 0
    return folder / "m"


def test_names_cannot_become_spreadsheet_formulas(tmp_path):
    model = 'variables = ["a", "b"]\nshocks = ["=1+1"]\nrestrictions = ["response(a, `=1+1`, 0) > 0"]'
    table = pd.read_csv(run_on(tmp_path, simulated(), model) / "responses.csv")
    assert set(table["shock"]) == {"'=1+1"}
    assert table["estimate"].dtype == float


def test_a_table_that_a_later_run_cannot_make_does_not_linger(tmp_path, capsys):
    model, frame = 'variables = ["a", "b"]\nexogenous = ["x0"]', simulated(exogenous=1)
    folder = run_on(tmp_path, frame, model)
    (folder / "mine.csv").write_text("kept")
    assert (folder / "forecast.csv").exists()
    run_on(tmp_path, frame[:"2012Q2"], model)
    assert "x0 in 2012Q3 and 2012Q4" in capsys.readouterr().err
    assert not (folder / "forecast.csv").exists()
    assert (folder / "mine.csv").read_text() == "kept"


def test_the_core_loads_no_qt_and_the_window_no_numerical_library():
    def loaded(module):
        script = f"import sys, main; main.mount_package(); import {module}; print(*sys.modules)"
        return set(subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True).split())

    assert not {"PySide6", "pyqtgraph"} & loaded("wold.core.study.batch")
    assert not {"numpy", "pandas", "numba", "scipy", "pyqtgraph"} & loaded("wold.gui.app")
