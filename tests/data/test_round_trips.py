"""Random tables, written in random layouts and formats, must read back as they were."""

import calendar
import csv
import datetime
import gzip
import io
import zipfile
from itertools import pairwise
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.fuzzing import cases
from wold.core.data.periods import Frequency, period_of
from wold.core.data.printing import read_data
from wold.core.data.reading.cells import coding, delimited
from wold.core.data.reading.cells.filling import make_sheet
from wold.core.data.reading.cells.formats import read_sheets
from wold.core.data.reading.cells.numerals import classify
from wold.core.data.reading.interpreting import interpret
from wold.core.data.source import Source
from wold.core.errors import InputError

NAMES = ["gdp", "Real GDP", "taux d'intérêt", "CPI, all items", "M2", "S&P 500", "Öl; Brent", "r_10y", "€/$"]


def last_day(period):
    return (period + 1).day - datetime.timedelta(1)


BY_DAY = [
    lambda p: [p.day.isoformat()],
    lambda p: [p.day.strftime("%d.%m.%Y")],
    lambda p: [p.day.strftime("%d/%m/%Y")],
    lambda p: [f"{p.day.month}/{p.day.day}/{p.day.year}"],
    lambda p: [p.day.strftime("%d-%b-%y")],
    lambda p: [p.day.strftime("%Y%m%d")],
]
BY_PERIOD = [*BY_DAY, lambda p: [str(p)], lambda p: [last_day(p).isoformat()]]
SPELLINGS = {
    Frequency.ANNUAL: BY_PERIOD,
    Frequency.QUARTERLY: [
        *BY_PERIOD,
        lambda p: [f"{p.year}:{p.season}"],
        lambda p: [f"Q{p.season} {p.year}"],
        lambda p: [f"{p.position:.2f}"],
        lambda p: [str(p.year), f"Q{p.season}"],
        lambda p: [str(p.year), str(p.season)],
        lambda p: [f"{p.season}Q{p.year % 100:02}"],
        lambda p: [f"{p.year}.{p.season}"],
        lambda p: [str(p.year), ("I", "II", "III", "IV")[p.season - 1]],
    ],
    Frequency.SEMIANNUAL: [*BY_PERIOD, lambda p: [f"{p.year}-S{p.season}"]],
    Frequency.MONTHLY: [
        *BY_PERIOD,
        lambda p: [p.day.strftime("%b-%y")],
        lambda p: [p.day.strftime("%Y-%m")],
        lambda p: [p.day.strftime("%Y%m")],
        lambda p: [p.day.strftime("%m/%Y")],
        lambda p: [f"{p.position:.4f}"],
        lambda p: [str(p.day.toordinal() - datetime.date(1899, 12, 30).toordinal())],
        lambda p: [str(p.year), p.day.strftime("%B")],
        lambda p: [str(p.year), str(p.season)],
    ],
    Frequency.WEEKLY: BY_DAY,
    Frequency.WEEKDAILY: BY_DAY,
    Frequency.DAILY: BY_DAY,
}


def folded(start, cells):
    """Years by quarters or months."""
    count = start.frequency.per_year
    cells = [""] * (start.season - 1) + cells
    cells += [""] * (-len(cells) % count)
    seasons = calendar.month_abbr[1:] if count == 12 else ["Q1", "Q2", "Q3", "Q4"]
    years = ([str(start.year + at // count), *cells[at : at + count]] for at in range(0, len(cells), count))
    return [["Year", *seasons], *years]


@st.composite
def files(draw):
    frequency = draw(st.sampled_from(list(SPELLINGS)))
    start = period_of(draw(st.dates(datetime.date(1950, 1, 1), datetime.date(1995, 1, 1))), frequency)
    names = draw(st.lists(st.sampled_from(NAMES), min_size=1, max_size=4, unique=True))
    random = np.random.default_rng(draw(st.integers(0, 1000)))
    scale, digits = draw(st.sampled_from([1, 100, 2000, 1e6])), draw(st.sampled_from([0, 1, 2, 4]))
    values = (
        scale * random.normal(1, draw(st.sampled_from([0.01, 1])), (draw(st.integers(15, 30)), len(names)))
    ).round(digits)
    values[1:-1][random.random(values[1:-1].shape) < 0.1] = np.nan

    separator = draw(st.sampled_from([",", ";", "\t"]))
    comma, grouping = draw(st.booleans()), draw(st.sampled_from(["", ","])) if digits else ""
    mark, spell = (
        draw(st.sampled_from(["", "NA", "..", "#N/A", ":"])),
        draw(st.sampled_from(SPELLINGS[frequency])),
    )

    def written(value):
        text = mark if np.isnan(value) else f"{value:{grouping}.{digits}f}"
        return text.translate({46: ",", 44: "."}) if comma and text != mark else text

    dated = [(spell(start + t), list(map(written, row))) for t, row in enumerate(values)]
    newest_first = draw(st.booleans())
    stub = ["date"] if len(dated[0][0]) == 1 else ["year", "period"]
    layout = draw(st.sampled_from(["down", "across", "long", "long by date", "folded"]))
    if layout == "folded" and frequency in (Frequency.QUARTERLY, Frequency.MONTHLY):
        names, values, rows = ["value"], values[:, :1], folded(start, [cells[0] for _, cells in dated])
    elif layout.startswith("long"):
        rows = [[name, *date, cells[j]] for j, name in enumerate(names) for date, cells in dated]
        if layout == "long by date":
            rows = [
                row for t in range(len(dated))[:: -1 if newest_first else 1] for row in rows[t :: len(dated)]
            ]
        rows.insert(0, ["series", *stub, "value"])
    else:
        if newest_first:
            dated.reverse()
        elif stub[1:] and draw(st.booleans()):  # each year is written once
            dated[1:] = [
                ([year * (year != above), own], cells)
                for ((above, _), _), ((year, own), cells) in pairwise(dated)
            ]
        stub = stub if draw(st.booleans()) else [""] * len(stub)
        rows = [stub + names, *(date + cells for date, cells in dated)]
        rows = [list(row) for row in zip(*rows, strict=True)] if layout == "across" else rows
    padding = [""] * (len(rows[0]) - 1) * draw(st.booleans())
    if draw(st.booleans()):
        rows.insert(draw(st.integers(2, len(rows))), ["", *padding])
    if draw(st.booleans()):
        rows = [["Table 3: Main indicators, 1950-2024", *padding], *[[]] * draw(st.integers(0, 2)), *rows]
    if draw(st.booleans()):
        rows += [[], ["Source: national accounts; 2015 prices.", *padding]]
    if draw(st.booleans()):
        rows = [["", *row] for row in rows]
    text = io.StringIO()
    quoting = draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
    ending = draw(st.sampled_from(["\n", "\r\n"]))
    csv.writer(text, delimiter=separator, lineterminator=ending, quoting=quoting).writerows(rows)
    return (
        text.getvalue(),
        draw(st.sampled_from(["utf-8", "utf-8-sig", "cp1252", "utf-16"])),
        start,
        names,
        values,
    )


@cases(200)
@given(files())
def test_random_tables_in_random_layouts(file):
    text, encoding, start, names, values = file
    source = Source(nines="number")
    block = interpret(read_sheets(text.encode(encoding), source), source).block
    assert [heading.name for heading in block.headings] == names
    for series, expected in zip(block.series(), values.T, strict=True):
        assert series.span == (start, start + (len(values) - 1))
        np.testing.assert_array_equal(series.window(*series.span), expected)


@given(
    st.sampled_from([(",", "."), (";", ","), (";", "."), ("\t", ",")]),
    st.sampled_from(["", "NA", ".", "..", "n/a"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC]),
    st.booleans(),
    st.integers(0, 99),
)
def test_long_lines_keep_every_digit(dialect, mark, quoting, across, seed):
    random = np.random.default_rng(seed)
    values = random.normal(size=(70, 70)) * 10.0 ** random.integers(-8, 20, (70, 70))
    values[random.random(values.shape) < 0.05 * (seed % 2)] = np.nan
    frame = pd.DataFrame(values, pd.period_range("1990Q1", periods=70, freq="Q")).add_prefix("s, ")
    text = (frame.T if across else frame).to_csv(
        sep=dialect[0], decimal=dialect[1], na_rep=mark, quoting=quoting
    )
    block = interpret(read_sheets(text.encode(), Source()), Source()).block
    np.testing.assert_array_equal(block.values.T, values)


def rows_of(coded):
    cells = iter(coded.codes.tolist())
    return [[coded.cells[next(cells)] for _ in range(length)] for length in coded.lengths]


TEXTS = st.sampled_from(["", "1.5", "12345678", "123456789", "Österreich €"]) | st.text(
    'a,;"\n é', max_size=20
)


@given(
    st.lists(st.lists(TEXTS, min_size=2, max_size=5), min_size=1, max_size=30), st.booleans(), st.booleans()
)
def test_large_text_is_split_as_it_was_written(rows, quote_all, ended):
    csv.writer(out := io.StringIO(), lineterminator="\n", quoting=int(quote_all)).writerows(rows)
    assert rows_of(coding.code_text(out.getvalue()[: None if ended else -1], ",")) == rows


@pytest.mark.parametrize("text", ['a,5" pipe,b"\n', 'a, "b,c"\n', 'a,"b\n', '"a"b,c\n', "a," + "b" * 9000])
def test_unusual_quotes_are_left_to_the_plain_reader(text):
    assert coding.code_text(text, ",") is None


@pytest.mark.parametrize(
    "dialect", [{}, {"sep": ";", "decimal": ",", "lineterminator": "\r\n"}, {"quoting": csv.QUOTE_ALL}]
)
def test_a_large_long_file_keeps_every_digit(monkeypatch, dialect):
    monkeypatch.setattr(coding, "_CHARACTERS_AT_ONCE", 50_000)
    monkeypatch.setattr(delimited, "code_text", spy := Mock(wraps=coding.code_text))
    values = np.random.default_rng(0).normal(size=(200, 40))
    frame = pd.DataFrame(values, pd.period_range("1990Q1", periods=200, freq="Q", name="date"))
    long = frame.add_prefix("Côte, ").rename_axis(columns="series").stack().rename("value")
    content = f"A title\n\n{long.to_csv(**dialect)}\nSource: none".encode()
    block = interpret(read_sheets(content, Source()), Source()).block
    np.testing.assert_array_equal(block.values.T, values)
    assert (block.headings[-1].name, spy.call_count) == ("Côte, 39", 1)


@pytest.mark.parametrize("width", [90, 150, 300])
def test_any_cell_of_a_long_line_can_be_looked_at(width):
    cells = [f"{at}.125" if at % 7 else "" for at in range(width)]
    sheet = read_sheets(("a\n" + ",".join(cells) + "\n").encode(), Source())[0]
    assert sheet.tails
    for columns in (range(width - 1, -1, -1), range(width)):
        assert [sheet.text(1, at) for at in columns] == [cells[at] for at in columns]


CELLS = ["1", "2.5", "3,5", "1,234.5", "", " ", "NA", ".", "-", "x1", "1_0", "inf", "nan", "1e3", 4.0]
CELLS += ["null", "true", "007", "1e999", "1" * 30, "0.1" + "3" * 40, "-Infinity"]


@given(st.lists(st.sampled_from(CELLS), min_size=1, max_size=3), st.integers(1, 90))
def test_runs_of_cells_convert_as_single_cells_do(cells, repeats):
    sheet = make_sheet([cells * repeats])
    values, kinds = zip(*map(classify, cells * repeats), strict=True)
    np.testing.assert_array_equal(sheet.values[0], values)
    np.testing.assert_array_equal(np.minimum(sheet.kinds[0], 4), np.minimum(kinds, 4))


FRAME = pd.DataFrame(
    {"gdp": [1.5, np.nan, 1e-7, 123456.789], "rate": [4.0, 5.0, -6.0, 7.0]},
    pd.period_range("1990Q3", periods=4, freq="Q", name="date"),
)


@pytest.mark.parametrize("suffix", ["xlsx", "ods", "xls", "dta", "mat", "csv.gz"])
def test_formats(tmp_path, suffix):
    path, dated = tmp_path / f"data.{suffix}", FRAME.to_timestamp()
    if suffix in ("xlsx", "ods"):
        with pd.ExcelWriter(path) as book:
            pd.DataFrame({"Contents": ["Release 3"], "Page": [2]}).to_excel(book, sheet_name="About")
            dated.to_excel(book, sheet_name="Data", startrow=3, startcol=1)
    elif suffix == "xls":
        import xlwt

        book = xlwt.Workbook()
        sheet = book.add_sheet("Data")
        for i, row in enumerate(
            [["", *FRAME], *([str(date), *row] for date, row in FRAME.astype(object).fillna("").iterrows())]
        ):
            for j, cell in enumerate(row):
                sheet.write(i, j, cell)
        book.save(path)
    elif suffix == "dta":
        dated.to_stata(path, convert_dates={"date": "tq"})
    elif suffix == "mat":
        from scipy.io import savemat

        savemat(
            path,
            {
                "data": FRAME.to_numpy(),
                "names": np.array(list(FRAME), object),
                "t": 1990.5 + np.arange(4) / 4,
            },
        )
    else:
        path.write_bytes(gzip.compress(FRAME.to_csv().encode()))
    pd.testing.assert_frame_equal(read_data(path), FRAME, check_exact=True)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match="cut short"):
        read_data(path)


def test_oversized_files_are_refused_before_they_are_loaded(tmp_path):
    import xlsxwriter

    with (tmp_path / "big.csv").open("wb") as file:
        file.truncate(600_000_000)
    with xlsxwriter.Workbook(tmp_path / "far.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, 1)
        sheet.write(1_000_000, 16_000, 1)
    (tmp_path / "ragged.csv").write_text("1," * 10_000 + "\n1,1" * 10_000)
    for name in ("big.csv", "far.xlsx", "ragged.csv"):
        with pytest.raises(InputError, match="limit"):
            read_data(tmp_path / name)


def test_an_archive_lists_its_files(tmp_path):
    with zipfile.ZipFile(tmp_path / "download.zip", "w") as archive:
        archive.writestr("gdp.csv", "date,a\n2019,1\n")
    with pytest.raises(InputError, match=r"Unpack it .* gdp\.csv"):
        read_data(tmp_path / "download.zip")
