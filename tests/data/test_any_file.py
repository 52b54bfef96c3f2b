"""Any file, with any import settings, gives series or a message, quickly."""

import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.data.test_layouts import LAYOUTS
from tests.fuzzing import answered, cases
from wold.core.data.printing import print_file
from wold.core.data.reading.cells.formats import read_sheets
from wold.core.data.reading.interpreting import interpret
from wold.core.data.source import Source

CELLS = st.sampled_from(
    [
        *(
            "",
            " ",
            "1",
            "12",
            "2.5",
            "3,5",
            "1.234",
            "(4)",
            "5%",
            "-",
            "-999",
            "1e308",
            "1e400",
            "NA",
            '"',
            "x",
        ),
        *("date", "year", "month", "day", "value", "series", "Total", "Units", "Transform:", "2020", "1000"),
        *("2999", "Q1", "Q4", "Dec", "2020Q2", "2020-01-31", "1000-01-01", "31/12/99", "2019-20", "FY20"),
        *("2020-W53", "2020.25", "99999999", "43831", "Jan-00", "2020:1", "2999-12-31", "٢٠٢٠", "²"),
    ]
)
CHOICES = {
    "layout": ["down", "across", "undated"],
    "time": ["A", "1", "A,B", "B,A,C", "date", "ZZ", ","],
    "header": [1, 2, "A", 0],
    "value": ["A", "C"],
    "cells": ["A1:B3", "B2:", ":", "C9:A1", "A2:Z4"],
    "frequency": ["annual", "quarterly", "weekly", "weekdaily", "daily"],
    "start": ["1990Q1", "9999-12-31", "999999999"],
    "separator": ["comma", "space"],
    "decimal": ["comma", "point"],
    "dash": ["zero"],
    "date_order": ["mdy", "ymd"],
    "fiscal_start": [2, 4],
    "fiscal_label": ["end"],
    "mangled": ["repair"],
    "encoding": ["utf-16", "nonsense", "hex"],
    "convert": ["annual", "weekly"],
}
SETTINGS = st.lists(st.sampled_from([(k, v) for k, values in CHOICES.items() for v in values]), max_size=2)


@st.composite
def spoiled_tables(draw):
    """A table in a known layout, with a few cells or rows changed, lost or repeated."""
    rows = [line.split(",") for line in draw(st.sampled_from(list(LAYOUTS.values())))[0].split("|")]
    for _ in range(draw(st.integers(0, 3))):
        at = draw(st.integers(0, len(rows) - 1))
        position = draw(st.integers(0, len(rows[at])))
        match draw(st.integers(0, 4)):
            case 0:
                rows[at : at + 1] = [rows[at], list(rows[at])]
            case 1:
                rows = rows[:at] + rows[at + 1 :] or rows
            case _:
                rows[at][position : position + 1] = [draw(CELLS)]
    return rows


JUMBLES = st.integers(1, 4).flatmap(lambda n: st.lists(st.lists(CELLS, min_size=n, max_size=n), max_size=6))


@cases(150)
@given(spoiled_tables() | JUMBLES, SETTINGS)
@pytest.mark.filterwarnings("error")
def test_any_table_is_read_or_refused_with_a_message(tmp_path_factory, rows, settings):
    path, out = tmp_path_factory.getbasetemp() / "fuzzed.csv", io.StringIO()
    path.write_text("\n".join(map(",".join, rows)), encoding="utf-8")
    with answered():
        print_file(path, [f"{key}={value}" for key, value in settings], out, io.StringIO())
        assert out.getvalue().startswith(("date,", "obs,"))


@cases(30)
@given(
    st.sampled_from([b"", b"PK\x03\x04", b"\x1f\x8b", b"\xff\xfe", b"<gretldata", b"a,b\n1,"]), st.binary()
)
def test_any_bytes_are_read_or_refused_with_a_message(opening, rest):
    with answered():
        block = interpret(read_sheets(opening + rest, Source()), Source()).block
        assert len(block.headings) == len(block.values) > 0 and not np.isinf(block.values).any()
