import io
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from tests.shared import ROOT
from wold.core.data.changes import change_rows
from wold.core.data.edits import grows, renamed, without_formulas
from wold.core.data.names import short_names
from wold.core.data.periods import Frequency, parse_period
from wold.core.data.printing import print_changes, read_data
from wold.core.data.reading import reader
from wold.core.data.series import Series
from wold.core.data.statistics import SUMMARY, correlogram, summarise
from wold.core.data.study_data import StudyData, load_dataset, load_what_works
from wold.core.data.updating import update_data, update_from
from wold.core.data.vintage import known_at
from wold.core.errors import InputError
from wold.core.settings import load

QUARTERLY = "date,Real GDP (bn),rate\n2020Q1,100,1\n2020Q2,90,2\n2020Q3,95,3\n"
MONTHLY = "date,cpi\n" + "".join(f"2020-{month:02},{month}\n" for month in range(4, 12))


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "q.csv").write_text(QUARTERLY)
    (tmp_path / "m.csv").write_text(MONTHLY)
    return tmp_path


def study(**keys):
    return load(StudyData, {"data": {"file": "q.csv"}} | keys)


def test_files_join_on_dates(folder):
    keys = {"more_data": [{"file": "m.csv", "convert": "quarterly"}], "series": {"real": "rate - cpi"}}
    real = load_dataset(study(**keys), folder)["real"]
    assert str(real.start) == "2020Q1"
    np.testing.assert_array_equal(real.values, [np.nan, 2 - 5, 3 - 8, np.nan])


def test_awkward_names_get_short_ones_and_still_work(folder):
    dataset = load_dataset(study(series={"y": "`Real GDP (bn)`"}, labels={"rate": {"units": "%"}}), folder)
    assert list(dataset) == ["real_gdp_bn", "rate", "y"]
    assert dataset["Real GDP (bn)"] is dataset["real_gdp_bn"]
    assert (dataset["y"].label, dataset["rate"].units) == ("Real GDP (bn)", "%")


def test_short_names_keep_what_tells_series_apart():
    names = [f"Loans granted to households, ratio of GDP (QSA.Q.N.{code}.W0)" for code in ("AT", "BE")]
    assert short_names([*names, "10y", "a b", "a_b"]) == [
        *("loans_granted_households_at", "loans_granted_households_be", "x10y", "a_b_2", "a_b")
    ]


def test_thousands_of_names_with_one_stem_are_numbered_in_turn():
    names = ["a" + f"{at:014b}".replace("0", "-").replace("1", ".") for at in range(10_000)]
    assert short_names(names) == ["a", *(f"a_{number}" for number in range(2, 10_001))]


def test_two_files_cannot_silently_share_a_name(folder):
    with pytest.raises(InputError, match="prefix=q_"):
        load_dataset(study(more_data=[{"file": "q.csv"}]), folder)
    assert "old_rate" in load_dataset(study(more_data=[{"file": "q.csv", "prefix": "old_"}]), folder)


def test_a_bad_formula_spoils_only_itself_and_its_users(folder):
    dataset = load_what_works(study(series={"b": "a", "a": "log(-rate)", "c": "rate"}), folder)
    assert [problem.place for problem in dataset.problems] == [("series", "a"), ("series", "b")]
    assert "c" in dataset


def test_a_file_is_read_again_only_when_it_has_changed(folder, monkeypatch):
    path, before = folder / "q.csv", (folder / "q.csv").stat()
    load_dataset(study(), folder)
    with monkeypatch.context() as patch:
        patch.setattr(reader, "read_sheets", None)
        assert load_dataset(study(), folder)["rate"].values[0] == 1
    path.write_text(QUARTERLY.replace("100,1", "100,7"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert load_dataset(study(), folder)["rate"].values[0] == 7


def test_a_snapshot_stands_in_for_its_file(folder):
    (folder / "q.csv").write_text(
        "date;a b;a-b;c\nUnits;bn;%;\n4.1.2020;0,1;1e-300;1\n11.1.2020;-;;2\n18.1.2020;3;4;5\n"
    )
    keys = {"file": "q.csv", "dash": "zero", "time": "A", "columns": ["a-b"]}
    before = load_what_works(study(data=keys, more_data=[{"file": "gone.csv"}]), folder)
    saved, failed = before.snapshots()
    (folder / "q.csv").write_bytes(saved)
    ((name, old),) = before.items()
    new = load_dataset(study(data=keys), folder)[name]
    assert (name, failed, str(new.start), new.title, new.units) == ("a_b_2", b"", "2020-01-04", "a-b", "%")
    assert new.values.tobytes() == old.values.tobytes()
    (folder / "q.csv").write_bytes(saved[:-3])
    with pytest.raises(InputError, match="damaged"):
        load_dataset(study(data=keys), folder)


PERIODS = pd.period_range("1990Q3", periods=4, freq="Q")
VALUES = {"x": [1.0, 2.0, np.nan, 4.0]}


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame(VALUES, PERIODS),
        pd.DataFrame(VALUES, PERIODS)[::-1],
        pd.DataFrame(VALUES, PERIODS).astype("Float64"),
        pd.DataFrame(VALUES, PERIODS.asfreq("Q-MAR")),
        pd.DataFrame(VALUES, PERIODS.to_timestamp()),
        pd.DataFrame(VALUES, PERIODS.to_timestamp(how="end").tz_localize("Asia/Tokyo")),
        pd.DataFrame(VALUES, PERIODS.astype(str)),
        pd.DataFrame(VALUES | {"date": PERIODS.astype(str), "note": list("abcd")}),
        pd.DataFrame({"when": PERIODS.to_timestamp()} | VALUES),
        pd.DataFrame(
            VALUES, pd.MultiIndex.from_arrays([PERIODS.year, PERIODS.quarter], names=["year", "quarter"])
        ),
        pd.DataFrame({"series": "x", "date": PERIODS, "value": VALUES["x"]}),
    ],
)
def test_frames(frame, tmp_path):
    dataset = load_dataset(StudyData(), tmp_path, frame)
    assert (list(dataset), str(dataset["x"].start)) == (["x"], "1990Q3")
    np.testing.assert_array_equal(dataset["x"].values, VALUES["x"])


def test_undated_and_yearly_frames(tmp_path):
    assert load_dataset(StudyData(), tmp_path, pd.DataFrame(VALUES))["x"].frequency is Frequency.UNDATED
    assert (
        str(load_dataset(StudyData(), tmp_path, pd.DataFrame(VALUES, range(1990, 1994)))["x"].end) == "1993"
    )
    dated = load(StudyData, {"data": {"start": "2000M11"}})
    assert str(load_dataset(dated, tmp_path, pd.DataFrame(VALUES))["x"].end) == "2001M02"


def test_a_frame_is_copied(tmp_path):
    frame = pd.DataFrame(VALUES, PERIODS)
    dataset = load_dataset(StudyData(), tmp_path, frame)
    frame.iloc[0, 0] = 9
    assert dataset["x"].values[0] == 1


def test_newer_files_find_their_place_and_list_their_changes(folder):
    (folder / "new.csv").write_text("date,rate,Real GDP (bn)\n2020Q2,2,91\n2020Q3,3,95\n2020Q4,,97\n")
    old = study(data={"file": "m.csv"}, more_data=[{"file": "q.csv"}])
    newer, changes = update_data(old, folder, [folder / "new.csv"])
    assert [source.file for source in newer.sources] == ["m.csv", "new.csv"]
    out, notes = io.StringIO(), io.StringIO()
    print_changes(changes, out, notes)
    assert out.getvalue().splitlines()[1:] == [
        "real_gdp_bn,2020Q1,vanished,100,",
        "real_gdp_bn,2020Q2,revised,90,91",
        "real_gdp_bn,2020Q4,new,,97",
        "rate,2020Q1,vanished,1,",
    ]
    assert notes.getvalue() == "1 new, 1 revised and 2 vanished observations in 2 series.\n"


def test_short_names_keep_their_meaning_in_the_next_round(folder):
    (folder / "q.csv").write_text("date,a b,a-b\n2019,1,2\n2020,3,4\n")
    (folder / "new.csv").write_text("date,a-b,a b\n2019,2,1\n2020,4,3\n")
    newer, changes = update_data(study(), folder, [folder / "new.csv"])
    assert not list(change_rows(changes))
    assert load_dataset(newer, folder)["a_b"].values.tolist() == [1, 3]


@pytest.mark.parametrize(
    ("old", "new", "cells", "grown"),
    [
        ("date,a|2019,1|2020,2||x,9", "date,a|2019,1|2020,2|2021,3||x,9", "A1:B3", "A1:B4"),
        (",2019,2020|a,1,2", ",2019,2020,2021|a,1,2,3", "A1:C2", "A1:D2"),
        ("date,a|2019,1|2020,2|2021,3", "date,a|2019,1|2020,2|2021,3|2022,4", "A1:B3", "A1:B3"),
    ],
)
def test_a_range_that_held_a_whole_table_grows_with_it(folder, old, new, cells, grown):
    for name, text in (("q.csv", old), ("new.csv", new)):
        (folder / name).write_text(text.replace("|", "\n"))
    update = update_from(study(data={"file": "q.csv", "cells": cells}), folder, [folder / "new.csv"])
    assert update.study.data.cells == grown
    assert [row[1:3] for row in change_rows(update.changes)] == [("2021", "new")] * (grown != cells)
    assert ("has grown" if grown != cells else "goes on to fill A1:B5") in update.notes[0]


def test_an_update_that_breaks_a_formula_is_refused(folder):
    (folder / "new.csv").write_text(QUARTERLY.replace("90,2", "90,-2"))
    with pytest.raises(InputError, match="2020Q2, where rate is -2"):
        update_data(study(series={"r": "log(rate)"}), folder, [folder / "new.csv"])


def test_an_update_with_the_file_in_use_says_that_it_cannot_compare(folder):
    (folder / "new.csv").write_text(QUARTERLY)
    assert "nothing older is left" in update_from(study(), folder, [folder / study().data.file]).notes[0]
    assert not update_from(study(), folder, [folder / "new.csv"]).notes


def test_renaming_follows_through_formulas(folder):
    old = study(series={"a": "rate(-1) + `rate`*rate", "rate2": "a"})
    new = renamed(old, load_dataset(old, folder), "rate", "policy rate")
    assert new.series["a"] == "`policy rate`(-1) + `policy rate`*`policy rate`"
    np.testing.assert_array_equal(load_dataset(new, folder)["rate2"].values, [np.nan, 5, 11])
    with pytest.raises(InputError, match="a is used by rate2"):
        without_formulas(new, ["a"])


def test_earlier_vintages_cannot_see_later_data(folder):
    keys = {"more_data": [{"file": "m.csv"}], "series": {"gap": "rate - mean(rate)", "p": "quarterly(cpi)"}}
    known = known_at(
        load_dataset(study(**keys), folder), parse_period("2020Q2", Frequency.QUARTERLY), ["gap", "p"]
    )
    np.testing.assert_array_equal(known["gap"].values, [-0.5, 0.5, np.nan])
    np.testing.assert_array_equal(known["p"].values, [5, np.nan, np.nan])


def test_statistics_agree_with_scipy_and_statsmodels():
    from scipy import stats
    from statsmodels.tsa.stattools import acf, pacf

    values = np.random.default_rng(0).exponential(size=80).cumsum() % 7
    series = Series("x", parse_period("1900", Frequency.ANNUAL), np.append(np.nan, values))
    total, partial = correlogram(series, 10)
    np.testing.assert_allclose(total, acf(values, nlags=10)[1:])
    np.testing.assert_allclose(partial, pacf(values, 10, "ldb")[1:])
    figures = dict(zip(SUMMARY, summarise(series), strict=True))
    assert (figures["first"], figures["observations"], figures["missing"]) == ("1901", 80, 0)
    expected = [values.std(ddof=1), stats.skew(values), stats.kurtosis(values, fisher=False)]
    np.testing.assert_allclose([figures[name] for name in ("std", "skewness", "kurtosis")], expected)


def test_a_study_prints_with_its_derived_series_and_their_statistics(folder):
    path = folder / "study.toml"
    path.write_text(
        'seed = 1\n[data]\nfile = "q.csv"\n[[more_data]]\nfile = "m.csv"\n[series]\nd = "diff(rate)"\n'
    )
    assert read_data(path).loc["2020Q3"].to_dict() == {"real_gdp_bn": 95, "rate": 3, "d": 1}
    assert "monthly" in read_data(path).attrs["notes"][0]
    assert read_data(path, "summary", columns=["cpi"])[["series", "mean"]].values.tolist() == [["cpi", 7.5]]
    assert read_data(path, "correlogram", frequency="monthly")["autocorrelation"][0] == pytest.approx(0.625)


def test_the_command_prints_a_file_without_loading_heavy_libraries(folder):
    command = [sys.executable, "-X", "importtime", ROOT / "main.py", "data", folder / "q.csv"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert done.stdout == QUARTERLY
    assert not [name for name in ("pandas", "numba", "scipy") if f" {name}\n" in done.stderr]


def test_base_years_are_spliced(folder):
    (folder / "q.csv").write_text("date,old\n2017,40\n2018,45\n2019,50\n2020,60\n")
    (folder / "m.csv").write_text("date,new\n2019,100\n2020,110\n2021,120\n")
    series = {"a": "splice(new, old)", "b": "fill(new, old)", "c": "splice(new, between(old, 2017..2018))"}
    dataset = load_what_works(study(more_data=[{"file": "m.csv"}], series=series), folder)
    assert (str(dataset["a"].start), dataset["a"].values.tolist()) == ("2017", [80, 90, 100, 110, 120])
    assert dataset["b"].values.tolist() == [40, 45, 100, 110, 120]
    assert "both have a value, of the same sign, in 2019" in dataset.problems[0].message


@pytest.mark.parametrize("scale", [1e-8, 1e12])
def test_scale_changes_nothing_but_the_units(folder, scale):
    values = 100 + np.random.default_rng(0).normal(size=60).cumsum()
    frame = pd.DataFrame({"x": values, "y": scale * values}, pd.period_range("1990Q1", periods=60, freq="Q"))
    frame.to_csv(folder / "q.csv")
    powers = {"hp_cycle": 1, "hamilton_cycle": 1, "annual": 1, "dlog": 0, "annualised": 0}
    formulas = {f"{function}_{name}": f"{function}({name})" for function in powers for name in "xy"}
    dataset = load_dataset(study(series=formulas), folder)
    for function, power in powers.items():
        plain, scaled = (dataset[f"{function}_{name}"].values for name in "xy")
        np.testing.assert_allclose(scaled / scale**power, plain, atol=1e-9)


def test_input_past_the_limits_is_refused(folder):
    nested = load_what_works(
        study(series={"a": "abs(" * 41 + "rate" + ")" * 41, "b": "lag(rate, 10001)"}), folder
    )
    assert ["40 deep" in nested.problems[0].message, "10,000" in nested.problems[1].message] == [True, True]
    rows = [["date", *(f"s{at}" for at in range(200))]]
    rows += [[day, *["1.5"] * 200] for day in ("1000-01-01", "1000-01-02", "1000-01-03", "2999-01-05")]
    (folder / "q.csv").write_text("\n".join(map(",".join, rows)))
    with pytest.raises(InputError, match="limit is 120,000,000 values"):
        load_dataset(study(), folder)


@pytest.mark.parametrize(
    ("name", "first", "level"),
    [
        ("gdp", 200, True),
        ("logistics", 200, True),
        ("tfp", 0.2, False),
        ("log_p", 200, False),
        ("lnp", 200, False),
    ],
)
def test_what_may_be_in_logs_already_is_not_taken_for_a_level(name, first, level):
    assert grows(Series(name, parse_period("1990", Frequency.ANNUAL), first * np.linspace(1, 4, 30))) == level


@pytest.mark.parametrize("label", ["%Y %b", "%B"])
@pytest.mark.parametrize("names", [["CUUR0"], ["CUUR0", "LNS14"]])
def test_a_column_that_spells_the_date_again_names_no_series(tmp_path, label, names):
    months = pd.period_range("2015-01", periods=30, freq="M")
    rows = (f"{n},{m.year},M{m.month:02},{m.strftime(label)},{m.month}.5\n" for n in names for m in months)
    (tmp_path / "bls.csv").write_text("Series ID,Year,Period,Label,Value\n" + "".join(rows))
    frame = read_data(tmp_path / "bls.csv")
    assert list(frame) == names
    np.testing.assert_array_equal(frame[names[-1]], months.month + 0.5)
