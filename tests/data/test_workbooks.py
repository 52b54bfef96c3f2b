"""What spreadsheet programs do to data."""

from datetime import date, timedelta

import numpy as np
import openpyxl
import pytest
import xlsxwriter

from wold.core.data.printing import read_data
from wold.core.data.source import Question


def workbook(folder, *sheets, hidden=()):
    with xlsxwriter.Workbook(folder / "book.xlsx", {"default_date_format": "yyyy-mm-dd"}) as book:
        for number, rows in enumerate(sheets):
            sheet = book.add_worksheet()
            for at, row in enumerate(rows):
                sheet.write_row(at, 0, row)
            if number in hidden:
                sheet.hide()
    return folder / "book.xlsx"


MONTHS = [(year, month) for year in range(1999, 2004) for month in range(1, 13)]
DAYS = [date(2020, 1, 1) + timedelta(days) for days in range(366)]
MANGLED = {
    "months with the day first": ([date(y, 1, m) for y, m in MONTHS], "1999-01", "2003-12"),
    "days with the day first": (
        [date(d.year, d.day, d.month) if d.day <= 12 else d.strftime("%d/%m/%Y") for d in DAYS],
        "2020-01-01",
        "2020-12-31",
    ),
    "Jan-01": (
        [date(2024, m, y - 2000) if y > 2000 else date(y, m, 1) for y, m in MONTHS],
        "1999-01",
        "2003-12",
    ),
    "1999-1": ([date(y, m, 1) for y, m in MONTHS if m <= 4], "1999Q1", "2003Q4"),
    "2001-02": (
        [date(y, y - 1999, 1) if 2000 <= y < 2012 else f"{y}-{(y + 1) % 100:02}" for y in range(1980, 2020)],
        "1980",
        "2019",
    ),
}


@pytest.mark.parametrize(("dates", "first", "last"), MANGLED.values(), ids=MANGLED)
def test_mangled_dates_are_asked_about_and_repaired(tmp_path, dates, first, last):
    path = workbook(tmp_path, [("date", "a"), *((day, at + 0.5) for at, day in enumerate(dates))])
    with pytest.raises(Question, match="mangled=repair"):
        read_data(path)
    frame = read_data(path, mangled="repair")
    assert (str(frame.index[0])[:10], str(frame.index[-1])[:10]) == (first, last)
    np.testing.assert_array_equal(frame["a"], np.arange(len(dates)) + 0.5)


def test_dates_that_look_mangled_can_be_kept(tmp_path):
    days = [date(year, 1, month) for year, month in MONTHS]
    path = workbook(tmp_path, [("date", "a"), *((day, 0.5) for day in days)])
    assert list(read_data(path, mangled="keep").index.date) == days


def test_irregular_dates_are_not_taken_for_mangled_ones(tmp_path):
    random = np.random.default_rng(0)
    days = [date(1990, 1, 1) + timedelta(int(days)) for days in random.integers(20, 60, 80).cumsum()]
    frame = read_data(workbook(tmp_path, [("date", "a"), *((day, 0.5) for day in days)]))
    assert list(frame.index.date) == days


def test_a_hidden_sheet_is_read_only_on_request(tmp_path):
    shown = [("year", "a"), (2019, 1.5), (2020, 2.5)]
    path = workbook(tmp_path, shown, [("date", "z"), *((f"2020Q{q}", 0.5) for q in range(1, 5))], hidden=[1])
    assert (list(read_data(path)), list(read_data(path, sheet=2))) == (["a"], ["z"])


def test_text_that_may_have_a_thousands_point_is_asked_about(tmp_path):
    path = workbook(tmp_path, [("year", "a"), (2019, 987), (2020, "1.012"), (2021, 990)])
    with pytest.raises(Question, match="decimal=comma"):
        read_data(path)
    assert read_data(path, decimal="comma")["a"].tolist() == [987, 1012, 990]


def test_meetings_that_are_mostly_on_one_weekday_keep_their_dates(tmp_path):
    days = [date(2019, 1, 30) + timedelta(weeks=6 * at + at // 2, days=-2 * (at == 5)) for at in range(16)]
    frame = read_data(workbook(tmp_path, [("date", "a"), *((day, 0.5) for day in days)]))
    assert list(frame.index.date) == days


DOUBLED = [("year", "a", "b"), *((2000 + row, row + 0.5, f"=B{row}*2") for row in range(2, 6))]


def without_values(folder, *sheets):
    book = openpyxl.Workbook(write_only=True)
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(folder / "book.xlsx")
    return folder / "book.xlsx"


@pytest.mark.parametrize("written", [without_values, workbook], ids=["no values", "zeros"])
def test_formulas_that_were_never_calculated_are_asked_about(tmp_path, written):
    path = written(tmp_path, DOUBLED)
    with pytest.raises(Question, match=r"formula in C2 .* and so were 3 more"):
        read_data(path)
    frame = read_data(path, missing=["#UNCALCULATED"])
    assert (frame["a"].count(), frame["b"].count()) == (4, 0)
    assert list(read_data(path, cells="A1:B5")) == ["a"]


def test_uncalculated_formulas_on_another_sheet_get_a_note(tmp_path):
    path = without_values(tmp_path, [row[:2] for row in DOUBLED], [["=1+1"]])
    assert "without their values in 'Sheet1'" in read_data(path).attrs["notes"][0]
    with pytest.raises(Question, match="formula in A1"):
        read_data(path, sheet=2)


def test_calculated_formulas_may_be_zero(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["year", 2001, 2002])
        sheet.write(0, 1, "a")
        for row in (1, 2):
            sheet.write_formula(row, 1, f"=A{row + 1}-2001", value=row - 1)
    assert read_data(tmp_path / "book.xlsx")["a"].tolist() == [0, 1]
