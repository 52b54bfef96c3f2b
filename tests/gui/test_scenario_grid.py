"""Paths pasted as spreadsheets hold them."""

import pytest

from tests.studies import estimate, simulated
from wold.core.dynamics.scenarios.settings import Assumption
from wold.core.errors import InputError
from wold.core.study.outputs.projections import outlook_of
from wold.gui.scenarios.grid import Grid
from wold.gui.scenarios.pasting import pasted

PATH = {"2010Q2": 1.5, "2010Q3": -2.0}


@pytest.fixture(scope="module")
def grid():
    frame = simulated()
    frame.loc["2010Q1", "b"] = 1.0
    return Grid(outlook_of(estimate(frame, draws=1).fit), (Assumption(variable="b"),))


@pytest.mark.parametrize(
    "text",
    [
        "1.5\t-2\r\n",
        "1,5\n−2,0\n",
        "1.5%\t-2%",
        "B\t1.5\t-2",
        "b\n1.5\n-2",
        "2010Q2\t2010Q3\n1.5\t-2",
        "2010 Q3\t-2\n2010 Q2\t1.5\n",
        "\tQ4 2009\tQ1 2010\tQ2 2010\tQ3 2010\nb\t7\t1\t1.5\t-2",
        "Market path\t\t\nSeries\t2010q2\t2010q3\n\t\t\nb\t1.5\t-2\n\n",
        "date\tb\n2010-04-01\t1.5\n2010-09-30\t-2",
        "Market path\ndate\tb\n2010Q2\t1.5\n2010Q3\t-2",
        "date\tOIS curve\n2010Q2\t1.5\n2010Q3\t-2",
        "30 Jun 2010\t1.5\n30 Sep 2010\t-2",
        "30.06.2010\t1.5\n30.09.2010\t-2",
        "4/1/2010\t1.5\n7/1/2010\t-2",
    ],
)
def test_layouts(grid, text):
    assert pasted(grid, text, 0, 1) == (Assumption(variable="b", values=PATH),)


def test_names_add_rows_and_years_go_to_their_columns(grid):
    rows = pasted(grid, "\t2010\t2011/12\na\t1\t\nc\t2\t3", 0, 0)
    assert [(row.variable, row.values) for row in rows] == [
        ("b", {}),
        ("a", {"2010": 1}),
        ("c", {"2010": 2, "2011/12": 3}),
    ]


def test_a_blank_cell_in_a_column_keeps_the_dates_of_the_rest(grid):
    assert pasted(grid, "1\r\n\r\n3\r\n", 0, 1)[0].values == {"2010Q2": 1, "2010Q4": 3}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no text"),
        ("1,500\t2", "could be 1.5 or 1500"),
        ("1\tsoon", "'soon' is not a number"),
        ("bb\t1\t2\nc\t1\t2", "Did you mean 'b'"),
        ("1\t2\n3\t4", "more lines of numbers than variables"),
        ("\t".join("1" * 12), "run past 2012Q4"),
        ("2013Q1\t1\n2013Q2\t2", "not over by 2012Q4"),
        ("2001Q1\t1\n2001Q2\t2", "None of these dates"),
        ("2010-04-01\t1\n2010-05-01\t2", "2010Q2 twice"),
        ("2010Q2\t2010Q3", "no numbers"),
    ],
)
def test_what_cannot_be_read_is_named(grid, text, message):
    with pytest.raises(InputError, match=message):
        pasted(grid, text, 0, 1)
