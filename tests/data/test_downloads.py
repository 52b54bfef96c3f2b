"""Real downloads from statistical agencies, against their known readings."""

import csv
import io
import json

import pytest

from tests.shared import SHARED
from wold.core.data.printing import print_file
from wold.core.data.source import Question
from wold.core.data.study_data import Source, StudyData, load_dataset

FOLDER = SHARED / "downloads"
FILES = json.loads((FOLDER / "expected.json").read_text(encoding="utf-8"))["files"] if FOLDER.is_dir() else []


def check(path, expected, *settings):
    out, notes = io.StringIO(), io.StringIO()
    print_file(path, settings, out, notes)
    header, *rows = csv.reader(io.StringIO(out.getvalue()))
    assert (len(rows), len(header) - 1) == (expected["n_periods"], expected["n_series"])
    assert header[0] == ("date" if expected["frequency"] else "obs")
    assert (rows[0][0], rows[-1][0]) == (expected["first"] or "1", expected["last"] or str(len(rows)))
    by_date = {row[0]: row for row in rows}
    for spot in expected["spot"]:
        cell = by_date[spot["period"] or str(spot["row"])][header.index(spot["series"])]
        assert cell == "" if spot["value"] is None else float(cell) == pytest.approx(spot["value"], rel=1e-13)
    return notes.getvalue()


@pytest.mark.parametrize("expected", FILES, ids=lambda expected: expected["file"])
def test_download(expected):
    path = FOLDER / expected["file"]
    if expected.get("must_ask"):
        with pytest.raises(Question, match="dash=zero or dash=missing"):
            check(path, expected)
        check(path, expected, "dash=zero")
        return
    notes = check(path, expected)
    for other in expected.get("alternatives", []):
        if "sheet_index" in other:
            assert other["base_year"] in notes
            check(path, other, f"sheet={other['sheet_index'] + 1}")
        else:
            assert other["frequency"] in notes
            check(path, other, f"frequency={other['frequency']}")


@pytest.mark.parametrize(
    ("file", "name", "title", "units"),
    [
        ("rba_f01hist.xls", "FIRMMCRT", "Cash Rate Target", "Per cent"),
        ("ons_stacked.csv", "L522", "CPIH INDEX 00: ALL ITEMS 2015=100", "Index, base year = 100"),
        ("rbi_trade_fiscal_months.xlsx", "trade_balance", "Trade Balance", "Rupees Crore"),
        ("gretl_denmark.gdt", "IBO", "bond rate", ""),
        ("worldbank_wide.csv", "Germany", "Germany: GDP growth (annual %)", ""),
    ],
)
def test_titles_and_units_are_kept(shared, file, name, title, units):
    series = load_dataset(StudyData(data=Source(file=file)), FOLDER)[name]
    assert (series.title, series.units) == (title, units)
