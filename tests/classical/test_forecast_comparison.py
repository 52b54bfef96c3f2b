"""Two models of a study against each other, out of sample."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tests.studies import simulated
from wold.core import compare_forecasts
from wold.core.errors import InputError
from wold.core.numerics.parallel import Workers
from wold.core.study.batch import run_to_folder
from wold.core.study.forecast_comparison import asks_to_compare_forecasts, forecast_comparison
from wold.core.study.running import make_ready


def compared(**models):
    ready = make_ready({"models": models}, simulated())
    return forecast_comparison(ready.opened.study, ready.dataset, Workers())


def var(variables, lags, **evaluation):
    return {"kind": "var", "variables": list(variables), "lags": lags, "draws": 0, "evaluation": evaluation}


def one_step_error(values, lags, origin):
    rows = np.arange(lags, origin + 2)
    x = np.hstack([np.ones((len(rows), 1)), *(values[rows - lag] for lag in range(1, lags + 1))])
    return x[-1] @ np.linalg.lstsq(x[:-1], values[rows[:-1]])[0] - values[origin + 1]


def test_a_pair_is_tested_on_the_origins_and_variables_that_it_shares():
    table = compared(
        small=var("ba", 1, origins=["2000Q1", "2007Q4"], horizon=2),
        large=var("abc", 4, origins=["2002Q1", "2008Q4"], leave_out=["2007Q4", "2008Q4"]),
    ).frame()
    assert table[["variable", "horizon"]].values.tolist() == [["b", 1], ["b", 2], ["a", 1], ["a", 2]]
    values, origins = simulated().to_numpy(), range(88, 110)  # 2002Q1 to 2007Q2
    small = np.array([one_step_error(values[:, :2], 1, origin)[1] for origin in origins]) ** 2
    large = np.array([one_step_error(values, 4, origin)[1] for origin in origins]) ** 2
    test, row = stats.ttest_rel(small, large), table.iloc[0]  # which is what the test is, one period ahead
    expected = [22, small.mean() ** 0.5, large.mean() ** 0.5, test.statistic, test.pvalue]
    assert list(row[["forecasts", "rmse", "rival_rmse", "dm", "dm_p"]]) == pytest.approx(expected)
    assert row["log_score_gain"] * row["log_score_dm"] < 0


def test_what_cannot_be_compared_is_named():
    table = compared(
        early=var("ab", 1, origins=["2000Q1", "2000Q4"]),
        late=var("ab", 1, origins=["2005Q1", "2005Q4"]),
        short=var("ab", 8, window=10),
    )
    assert table.frame().empty
    assert "early and late have no origin in common" in table.note
    assert "short is left out" in table.note
    with pytest.raises(InputError, match="a variable in common"):
        compared(one=var("a", 1), other=var("b", 1))


def test_models_without_evaluation_settings_are_compared_only_on_request():
    models = {"one": var("ab", 1), "other": var("ab", 2)}
    assert not asks_to_compare_forecasts(make_ready({"models": models}, simulated()).opened.study)
    assert compared(**models).frame()["dm"].notna().all()


def test_the_command_line_and_python_give_the_same_table(tmp_path):
    simulated().rename_axis("date").to_csv(tmp_path / "data.csv")
    model = (
        '[models.m{0}]\nkind = "var"\nvariables = ["a", "b"]\nlags = {0}\ndraws = 0\nevaluation.horizon = 2\n'
    )
    (study := tmp_path / "study.toml").write_text(
        'data.file = "data.csv"\n' + model.format(1) + model.format(2)
    )
    run_to_folder(study, tmp_path / "out", 1)
    written = pd.read_csv(tmp_path / "out" / "forecast_comparison.csv")
    assert len(written) == 4
    pd.testing.assert_frame_equal(written, compare_forecasts(study), check_dtype=False)
