"""Charts and reports, from Python and from the command line."""

import base64
import os
import re
import shutil
import subprocess
import sys
import zipfile
from itertools import pairwise
from xml.etree import ElementTree

import docx
import pandas as pd
import pytest
from PySide6.QtGui import QImage

import main
from tests.forecasts.plain import row, scenario
from tests.shared import ROOT
from tests.studies import estimate, simulated
from wold.core import InputError, run, save_project
from wold.core.study.export.blocks import TABLE_CHARACTERS, Figure, Tabular
from wold.core.study.export.printed import Printed
from wold.core.study.kinds.var_family import VarPlan
from wold.gui.export import paper, pdf, save_chart, save_report
from wold.gui.export.figures import parts_of

pytestmark = pytest.mark.usefixtures("qapp")
NAMES = ["=1+1", "<b>", "a_b% &amp;"]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """Awkward names throughout, and files named by their absolute paths."""
    folder = tmp_path_factory.mktemp("home-of-alice")
    simulated(3).dropna().to_csv(folder / "data.csv", index_label="date")
    shutil.copy(ROOT / "resources/models/nk3.mod", folder)
    var = {"variables": ["a", "b", "c"], "lags": 1, "draws": 100, "horizon": 6}
    study = {
        "title": "<script>x</script>\x07",
        "data": {"file": str(folder / "data.csv")},
        "labels": {key: {"title": name} for key, name in zip("abc", NAMES, strict=True)},
        "models": {
            "bvar": var,
            "a_b%": var | {"kind": "var"},
            "nk": {"kind": "equations", "file": str(folder / "nk3.mod"), "show": ["y"]},
        },
    }
    save_project(study, folder / "p.wold", 1)
    return study, folder / "p.wold"


def svg_texts(content):
    return [
        element.text for element in ElementTree.fromstring(content).iter() if element.tag.endswith("text")
    ]


def test_a_chart_has_the_size_and_texts_asked_for(tmp_path):
    shape = estimate(simulated(3), draws=50).shape("responses", {})
    look = {"width": 12.7, "height": 7.62, "title": NAMES[1], "rename": {"a": NAMES[0], "b shock": NAMES[2]}}
    for suffix in ("png", "svg", "pdf"):
        save_chart(shape, tmp_path / f"c.{suffix}", dpi=100, **look)
    assert QImage(str(tmp_path / "c.png")).size().toTuple() == (500, 300)
    root = ElementTree.parse(tmp_path / "c.svg").getroot()
    assert (root.get("width"), root.get("height")) == ("127mm", "76.2mm")
    assert set(NAMES) <= set(svg_texts((tmp_path / "c.svg").read_bytes()))
    content = (tmp_path / "c.pdf").read_bytes()
    assert re.search(rb"MediaBox \[0 0 360\.0* 216\.0*\]", content) and b"/Image\n" not in content
    for wrong, message in (
        ({"width": 0}, "width"),
        ({"rename": {"zz": "y"}}, "no text"),
        ({"width": 400}, "too large"),
    ):
        with pytest.raises(InputError, match=message):
            save_chart(shape, tmp_path / "wrong.png", **wrong)


def test_a_large_grid_is_split_over_pages_with_each_panel_once():
    shape = estimate(simulated(12), lags=1, draws=20).shape("responses", {})
    parts = parts_of(Figure("Chart 1", shape), 17, 22)
    charts = [part.layout.chart for part in parts]
    seen = [(c.panel(at).title, c.headers[at % len(c.headers)]) for c in charts for at in range(c.count)]
    assert sorted(seen) == [(v, f"{s} shock") for v in "abcdefghijkl" for s in "abcdefghijkl"]
    assert len(parts) > 3 and all(part.layout.height <= 22 for part in parts)


def test_a_report_keeps_names_as_text_and_paths_to_itself(project, tmp_path):
    study, _ = project
    for suffix in ("html", "docx", "pdf"):
        save_report(study, tmp_path / f"r.{suffix}", 1)
    page = (tmp_path / "r.html").read_text("utf-8")
    assert "<script" not in page and "<b>" not in page and "a_b% &amp;amp;" in page and "alice" not in page
    assert not re.findall(r'(?:src|href)="(?!data:|#)', page)
    assert set(NAMES) <= set(svg_texts(base64.b64decode(re.search(r'base64,([^"]+)', page)[1])))
    document = docx.Document(tmp_path / "r.docx")
    assert [cell.text for cell in document.tables[-1].columns[1].cells][1:] == NAMES
    assert len(document.inline_shapes) == page.count("<img") and document.core_properties.author == ""
    with zipfile.ZipFile(tmp_path / "r.docx") as archive:
        assert not any(b"alice" in archive.read(name) for name in archive.namelist())
    if shutil.which("pdftotext"):
        text = subprocess.check_output(["pdftotext", tmp_path / "r.pdf", "-"], text=True)
        assert all(name in text for name in (*NAMES, "data.csv", "nk3.mod")) and "alice" not in text


def test_a_projects_report_uses_what_it_stores(project, tmp_path, monkeypatch):
    study, path = project
    share = run(study, 1)["bvar"].table("variance").query("variable == 'b' and shock == 'a' and horizon == 4")
    monkeypatch.setattr(VarPlan, "estimate", None)
    save_report(path, tmp_path / "r.docx", models=["bvar"])
    document = docx.Document(tmp_path / "r.docx")
    estimate, low, high = 100 * share[["estimate", "q16", "q84"]].iloc[0]
    assert document.tables[0].cell(4, 3).text == f"{estimate:.0f} ({low:.0f} to {high:.0f})"
    assert any("not reported here: a_b% and nk" in paragraph.text for paragraph in document.paragraphs)


@pytest.mark.parametrize(
    ("model", "said", "unsaid"),
    [
        (
            {"trend": True},
            ["2 lags, a constant and a linear trend", "118 quarterly", "posterior mode"],
            "Fixed",
        ),
        (
            {"prior": {"tightness": 0.3, "single_unit_root": "off", "decay": 3}},
            ["0.3.", "or single-unit-root prior", "decay: 3"],
            "δ",
        ),
        ({"prior": {"kind": "litterman", "mean": 0}}, ["θ = 0.5", "first lag is 0."], "Minnesota"),
        ({"prior": "litterman"}, ["at the posterior mean", "first lag is 0."], "dummy"),
        (
            {"prior": {"kind": "litterman", "mean": {"b": 1}}},
            ["0 for a; 1 for b.", "weight μ = 1"],
            "medians",
        ),
        (
            {"prior": "litterman", "shocks": ["s"], "restrictions": ["response(a, s, 0) > 0"]},
            ["posterior medians"],
            "posterior mean",
        ),
        ({}, ["There is no sum-of-coefficients prior"], "μ"),
        ({"kind": "vecm"}, ["trace test at 5% chose"], "Other settings"),
        (
            {"scheme": {"kind": "instrument", "series": ["x0"], "variables": ["a"], "block": 7}},
            ["weak"],
            "blocks",
        ),
        (
            {"exogenous": ["x0"], "forecast": scenario(row("x0", {"2010Q1": 2}))},
            ["s: x0 is 2 in 2010Q1."],
            "Delivered",
        ),
        ({"prior": "flat", "scheme": "blanchard-quah"}, ["flat", "Blanchard"], "Cholesky"),
        ({"kind": "var", "bias_correction": True}, ["Kilian", "50 residual bootstrap"], "posterior"),
        ({"kind": "var", "draws": 0, "exogenous": ["x0"]}, ["x0 as exogenous", "point estimates"], "bands"),
        ({"kind": "vecm", "rank": 1}, ["1 cointegrating relation."], "least squares"),
        (
            {"kind": "var", "scheme": {"kind": "ab", "a": {"b": {"a": "free"}}}},
            ["A[b, a] is free"],
            "Cholesky",
        ),
        (
            {
                "kind": "var",
                "scheme": {"kind": "instrument", "series": ["x0"], "variables": ["a"], "block": 7},
            },
            ["x0 as external instrument", "moving-block", "blocks of 7"],
            "Cholesky",
        ),
        (
            {"shocks": ["s"], "restrictions": ["response(a, s, 0) > 0", "# response(b, s, 0) > 0"]},
            ["raises a"],
            "raises b",
        ),
    ],
)
def test_the_methods_follow_the_specification(model, said, unsaid):
    result = estimate(simulated(2, exogenous=1), **{"draws": 50, **model})
    text = result.description.plain_text
    assert [words for words in said if words not in text] == [] and unsaid not in text


def test_a_method_says_how_2020_and_monthly_data_entered(tmp_path):
    source = {"file": str(ROOT / "resources/data/us_monthly_fred.csv"), "convert": "quarterly"}
    model = {"variables": ["UNRATE", "FEDFUNDS"], "prior": "flat", "lags": 1, "draws": 50}
    save_report({"data": source, "models": {"m": model}}, tmp_path / "r.html", 1)
    page = (tmp_path / "r.html").read_text("utf-8")
    assert "are made quarterly (mean)" in page and "held at their mode" in page and "to off" not in page


def test_a_method_is_not_passed_off_as_that_of_an_earlier_version():
    result = estimate(simulated(2), draws=50)
    assert "Caution" not in result.description.plain_text
    assert "saved by Wold 0.1.0" in result.plan.describe(result.summary | {"version": "0.1.0"}).plain_text


def test_the_commands_need_no_display(project, tmp_path):
    bare = {
        key: value for key, value in os.environ.items() if "DISPLAY" not in key and not key.startswith("QT_")
    }
    command = [
        sys.executable,
        ROOT / "main.py",
        "report",
        project[1],
        "--model",
        "nk",
        "--out",
        tmp_path / "r.pdf",
    ]
    done = subprocess.run(command, env=bare, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "") and (tmp_path / "r.pdf").read_bytes().startswith(b"%PDF")


def test_export_writes_one_file_or_a_folder(project, tmp_path, capsys):
    def export(*arguments):
        return main.main(["export", str(project[1]), *map(str, arguments)])

    both = ("--model", "bvar", "--model", "a_b%", "--result", "responses", "--set", "shock=b")
    assert (
        export(*both, "--out", tmp_path / "r.csv")
        == export(*both, "--out", tmp_path / "r.svg", "--title", "T")
        == 0
    )
    frame = pd.read_csv(tmp_path / "r.csv")
    assert (set(frame["model"]), set(frame["shock"])) == ({"bvar", "a_b%"}, {"b"})
    assert {"T", "bvar", "a_b%"} <= set(svg_texts((tmp_path / "r.svg").read_bytes()))
    assert (
        export("--out", tmp_path / "all", *(f"--format={kind}" for kind in ("pdf", "tex", "npz", "txt"))) == 0
    )
    files = {path.relative_to(tmp_path / "all").as_posix() for path in (tmp_path / "all").rglob("*.*")}
    assert {"bvar/history.pdf", "bvar/draws.npz", "nk/moments.tex", "nk/methods.txt"} <= files
    assert not {"nk/draws.npz", "nk/moments.pdf"} & files
    for arguments, message in (
        (("--result", "responses"), "Name one --model"),
        (("--model", "nk", "--result", "respones"), "Did you mean 'responses'"),
        (("--model", "nk", "--result", "moments"), "is a table"),
        (("--model", "bvr", "--result", "responses"), "Did you mean 'bvar'"),
    ):
        assert export(*arguments, "--out", tmp_path / "no.png") == 2 and message in capsys.readouterr().err


@pytest.mark.parametrize(
    ("model", "said"),
    [
        (
            {"kind": "nonlinear", "method": "gmm", "instruments": ["a(-1)", "a(-2)"]},
            "a constant, a(-1) and a(-2)",
        ),
        ({"kind": "nonlinear", "method": "simulate"}, "simulated at the stated"),
        ({"kind": "equations", "method": "wald", "errors": "given", "simulations": 50}, "errors: given"),
        ({"kind": "equations", "method": "ml"}, "observations of a, from 1980Q2 to 2009Q4"),
    ],
)
def test_models_written_as_equations_are_reported(model, said, tmp_path):
    text = "a = c + rho*a(-1) + e; c = 1; rho = 0.5;"
    save_report(
        {"models": {"m": {"text": text, **model}}}, tmp_path / "r.html", 1, data=simulated(1).dropna()
    )
    page = (tmp_path / "r.html").read_text("utf-8")
    assert said in page and "a = c + rho*a(-1) + e" in page and "<figure>" in page


def test_a_folder_keeps_no_export_of_an_earlier_run(tmp_path):
    def export(draws, *options):
        model = f'[models.m]\nvariables = ["a", "b"]\nlags = 1\ndraws = {draws}\n'
        (tmp_path / "s.toml").write_text(f'[data]\nfile = "d.csv"\n{model}')
        assert main.main(["export", str(tmp_path / "s.toml"), "--out", str(tmp_path), *options]) == 0
        return {path.name for path in (tmp_path / "m").glob("[!.]*")}

    simulated(2).dropna().to_csv(tmp_path / "d.csv", index_label="date")
    export(20, "--result", "responses", "--result", "variance", "--format", "tex")
    assert export(20, "--result", "responses", "--format", "csv") == {
        "responses.tex",
        "variance.tex",
        "responses.csv",
    }
    for own in ("variance.tex", "notes.txt"):
        (tmp_path / "m" / own).write_text("mine")
    assert export(30, "--result", "responses", "--format", "csv") == {
        "responses.csv",
        "variance.tex",
        "notes.txt",
    }
    (2 * simulated(2).dropna()).to_csv(tmp_path / "d.csv", index_label="date")
    assert "responses.csv" not in export(30, "--result", "responses", "--format", "tex")


def test_a_forecast_report_opens_with_years_and_outturns(tmp_path):
    dates = ["2010Q1", "2010Q2", "2010Q3", "2010Q4", "2011Q2", "2011Q3..2011Q4"]
    frame, forecast = simulated(2), scenario(row("a", dict.fromkeys(dates, 3)), periods=8)
    study = {"models": {"m": {"variables": ["a", "b"], "lags": 1, "draws": 100, "forecast": forecast}}}
    save_report(study, tmp_path / "r.docx", 1, data=frame)
    document = docx.Document(tmp_path / "r.docx")
    years, _, scenarios = (
        [[c.text for c in line.cells] for line in table.rows] for table in document.tables[:3]
    )
    assert years[0] == ["Variable", "2008", "2009", "2010", "2011"]
    assert years[1][:3] == ["a", *(f"{frame.loc[year, 'a'].mean():.1f}" for year in ("2008", "2009"))]
    assert scenarios[2][:5] == ["", "s", "", "", "3.0"]
    headings = [p.text for p in document.paragraphs if p.style.name == "Heading 1"]
    assert headings == ["Forecasts", "Shocks", "Method", "Data"]
    lead, item = next(pair for pair in pairwise(document.paragraphs) if pair[0].text == "The scenarios are:")
    assert lead.paragraph_format.keep_with_next
    assert "a is 3 in 2010Q1–2010Q4, 2011Q2 and 2011Q3–2011Q4." in item.text


def test_a_kept_table_may_be_named_like_a_forecast():
    result = estimate(simulated(2), draws=20, tables={"forecast_years": {"variable": "b"}})
    assert set(result.table("forecast_years")["variable"]) == {"b"}


def test_a_full_table_keeps_each_row_on_one_line_whatever_the_font(monkeypatch):
    monkeypatch.setattr(paper, "_SANS", ["DejaVu Sans", "Verdana"])
    cells = ["1.1 (−0.5 to 3.0)", "1.1 (0.5 to 3.0)"] * 3
    table = Printed(["Date", *"abcdef"], [["2024Q4", *cells]], [False, *[True] * 6])
    assert table.split(TABLE_CHARACTERS) == [table]
    header, row = pdf._table(Tabular("", table), 17 * paper.POINTS)
    assert row.height == header.height
