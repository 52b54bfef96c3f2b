"""Tables and draws, read back by other programs."""

import csv
import io
import shutil
import subprocess

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import loadmat

from tests.studies import estimate, simulated
from wold.core import InputError, draws, run, save_draws, save_table
from wold.core.results.shapes import Table
from wold.core.study.export.printed import printed
from wold.core.study.export.tables import charted
from wold.core.study.writing import csv_text

NAMES = ["=1+1", "<b>", "a_b%", r"\input{x}", "[1]", "<r>x</r>", "http://x.y", "{=A1}", "λ & --#$^~|", "@x"]
AWKWARD = pd.DataFrame({"name": NAMES, "=2+2": np.linspace(-1, 1, len(NAMES)), "ok": True})


@given(st.lists(st.tuples(st.text(st.characters(min_codepoint=1, codec="utf-8")), st.floats()), min_size=1))
def test_csv_reads_back_exactly_and_holds_no_formula(rows):
    frame = pd.DataFrame(rows, columns=["text", "value"])
    _, *read = csv.reader(io.StringIO(csv_text(frame), newline=""))
    for (text, value), (cell, number) in zip(rows, read, strict=True):
        assert cell in (text, f"'{text}") and not cell.lstrip().startswith(("=", "@"))
        assert number == "" if np.isnan(value) else float(number) == value


def test_csv_agrees_with_pandas_on_every_kind_of_column():
    columns = {"a": [1, 2], "b": [True, False], "c": pd.array([3, None], "Int64"), "d": ["x, y", None]}
    frame = pd.DataFrame(columns | {"e": [True, 1], "f": [0.5, "t"], "g": np.nan})
    assert csv_text(frame) == frame.to_csv(index=False, lineterminator="\n")
    assert csv_text(pd.DataFrame({"v1.2": [0.5]}), "\t", ",") == "v1.2\n0,5\n"


def test_excel_holds_text_as_text(tmp_path):
    save_table(Table("=A1", AWKWARD, "+note"), tmp_path / "t.xlsx")
    book = openpyxl.load_workbook(tmp_path / "t.xlsx")
    assert [cell.value for cell in book["Table"]["A"][1:]] == NAMES
    heading, *numbers = (cell.value for cell in book["Table"]["B"])
    assert heading == "=2+2" and numbers == pytest.approx(AWKWARD["=2+2"].tolist(), rel=1e-15)
    cells = [cell for sheet in book for row in sheet for cell in row]
    assert {cell.data_type for cell in cells} == {"s", "n", "b"} and not any(cell.hyperlink for cell in cells)


@pytest.mark.skipif(not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="needs LaTeX")
@pytest.mark.parametrize("copies", [1, 8])
def test_latex_compiles_and_prints_the_names(tmp_path, copies):
    save_table(Table("50% [of] x_1", pd.concat([AWKWARD] * copies), "R² ≥ 0"), tmp_path / "t.tex")
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs,longtable}\begin{document}\input{t}\end{document}"
    )
    subprocess.run(["pdflatex", "-halt-on-error", "paper"], cwd=tmp_path, check=True, capture_output=True)
    text = subprocess.check_output(["pdftotext", "paper.pdf", "-"], cwd=tmp_path, text=True)
    assert [text.count(name) for name in ("<b>", r"\input{x}", "[1]", "b%")] == [copies] * 4


def test_latex_escapes_names(tmp_path):
    save_table(AWKWARD, tmp_path / "t.tex")
    text = (tmp_path / "t.tex").read_text("utf-8")
    assert r"a\_b\%" in text and r"\textless{}b\textgreater{}" in text and r"\input" not in text


@given(st.lists(st.floats(-1e15, 1e15).filter(lambda value: abs(value) > 1e-9), min_size=1))
def test_printed_numbers_keep_two_digits_whatever_stands_beside_them(values):
    for (text,), value in zip(printed(pd.DataFrame({"x": values})).rows, values, strict=True):
        assert float(text.replace("−", "-").replace(",", "")) == pytest.approx(value, rel=0.051)


def test_a_long_list_is_folded_without_losing_a_row():
    table = printed(pd.DataFrame({"name": [f"p{at}" for at in range(31)], "value": np.arange(31.0)}))
    rows = table.folded(100).rows
    pairs = [tuple(row[at : at + 2]) for at in (0, 2, 4) for row in rows]
    assert len(rows) == 11 and pairs[:31] == list(table.rows)


def test_a_wide_table_is_split_with_its_row_names():
    table = printed(pd.DataFrame({"name": ["n"], **{f"c{at}": [at + 0.5] for at in range(40)}}))
    parts = table.split(100)
    assert all(sum(part.widths) <= 100 and part.rows[0][0] == "n" for part in parts)
    assert [cell for part in parts for cell in part.rows[0][1:]] == list(table.rows[0][1:])


def test_the_numbers_behind_a_fan_include_its_history():
    data = simulated(2)
    result = estimate(data, draws=50)
    frame = charted({"": result.shape("forecast", {})})
    assert frame.query("variable == 'b' and date == '2009Q4'")["data"].item() == data.loc["2009Q4", "b"]
    assert frame["estimate"].dropna().tolist() == result.table("forecast")["estimate"].tolist()


WEIGHTED = {"shocks": ["s"], "restrictions": ["response(a, s, 0) > 0", "largest(a, s, 1990Q1..1990Q2)"]}


@pytest.mark.parametrize(
    "model",
    [WEIGHTED, {"prior": {"hyperparameters": "sample"}}, {"kind": "var"}, {"kind": "vecm", "rank": 1}],
)
def test_the_draws_of_a_var_give_its_published_means(model, tmp_path):
    result = estimate(simulated(2), draws=200, **model)
    frame, table = draws(result), result.table("parameters")
    assert len(frame) == result.summary["draws"] and frame["weight"].sum() == pytest.approx(1)
    assert (frame["weight"] @ frame[table["name"]]).to_numpy() == pytest.approx(table["mean"].to_numpy())
    for suffix in ("npz", "mat"):
        save_draws(result, tmp_path / f"d.{suffix}")
    arrays, matlab = np.load(tmp_path / "d.npz", allow_pickle=False), loadmat(tmp_path / "d.mat")
    assert np.array_equal(arrays["coefficients"][:, 1], frame[list(arrays["coefficient_names"][1])])
    assert np.array_equal(matlab["impact"], arrays["impact"]) and matlab["variables"][1, 0][0] == "b"
    responses = result.table("responses").query("variable == 'b' and horizon == 1")
    by_hand = np.einsum(
        "d,dj,dj", arrays["weight"], arrays["coefficients"][:, 1, :2], arrays["impact"][:, :, 0]
    )
    assert by_hand == pytest.approx(responses["mean"].iloc[0])


def test_the_draws_of_equations_have_chains_and_derived_quantities(tmp_path):
    model = {
        "kind": "equations",
        "text": "a = c + rho*a(-1) + e;",
        "method": "bayes",
        "draws": 400,
        "chains": 2,
    }
    model |= {"derived": {"mean": "c/(1 - rho)"}, "constraints": ["rho < 0.95"]}
    result = run({"models": {"m": model}}, 1, data=simulated(1).dropna())["m"]
    save_draws(result, tmp_path / "d.xlsx")
    frame, table = pd.read_excel(tmp_path / "d.xlsx", engine="openpyxl"), result.table("parameters")
    assert frame["chain"].tolist() == [1] * 200 + [2] * 200
    assert frame[table["name"]].mean().to_numpy() == pytest.approx(table["mean"].to_numpy())
    assert frame["mean"].to_numpy() == pytest.approx(frame["c"] / (1 - frame["rho"]))


def test_what_cannot_be_saved_is_refused(tmp_path):
    with pytest.raises(InputError, match="no draws"):
        save_draws(estimate(simulated(2), kind="var", draws=0), tmp_path / "d.csv")
    with pytest.raises(InputError, match=r"\.xlsx, \.csv or \.tex"):
        save_table(AWKWARD, tmp_path / "t.pkl")
    with pytest.raises(InputError, match="more than Excel holds"):
        save_table(pd.DataFrame({"x": np.zeros(2**20)}), tmp_path / "t.xlsx")
    assert not list(tmp_path.iterdir())


def test_long_headings_wrap_and_small_numbers_are_shown_in_short(tmp_path):
    frame = pd.DataFrame({"name": ["a"], "effective_draws": [1480.5], "std_error": [0.0123456789]})
    save_table(frame, tmp_path / "t.tex")
    assert r"\shortstack[r]{Effective\\draws}" in (tmp_path / "t.tex").read_text()
    save_table(frame, tmp_path / "t.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "t.xlsx")["Table"][2]
    assert [cell.number_format for cell in cells] == ["General", "0.000", "0.0000"]
