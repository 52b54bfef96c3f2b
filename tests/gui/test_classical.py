"""A VAR-against-BVAR study and a VECM, through the window's own controls."""

import pytest

from wold.core.study.export.tables import stacked


def shown(app, title):
    results = app.tab("Results")
    app.click_item(results.outputs, title)
    return stacked(results.output.view.shapes)


def settings(app):
    return app.tab("Model").builder.settings


def test_the_study_from_specification_to_the_comparison(app):
    app.example("var-against-bvar")
    assert shown(app, "Unit roots").set_index("series")["order"][["log(wpi)", "inflation"]].tolist() == [
        "I(1)",
        "I(0)",
    ]
    assert "BIC" in shown(app, "Lag order")["chosen_by"][0]
    assert "Ljung-Box" in set(shown(app, "Residual tests")["test"])
    honest = shown(app, "Search over λ and θ")
    app.pick(app.tab("Results").form.editors["tune_on"].box, "judged periods")
    assert (shown(app, "Search over λ and θ")["percentage_rmse"] != honest["percentage_rmse"]).all()
    table = shown(app, "VAR against BVAR")
    assert table[["var", "bvar"]].iloc[0].tolist() == pytest.approx([4.9255, 4.5427], abs=1e-4)

    prior = settings(app).editors["prior"].form.editors
    app.type(prior["tightness"].line, str(table["tuned_tightness"][0]))
    app.type(prior["cross_tightness"].line, str(table["tuned_cross_tightness"][0]))
    assert shown(app, "VAR against BVAR")["bvar"].tolist() == pytest.approx(table["tuned_bvar"].tolist())

    app.pick(app.tab("Model").kind, "Least-squares VAR")
    scores = shown(app, "Accuracy overall").query("forecaster == 'this model'")
    assert scores["percentage_rmse"].tolist() == pytest.approx(table["var"].tolist())
    app.type(settings(app).editors["evaluation"].form.editors["origins"].first.line, "2005Q2")
    assert (shown(app, "Accuracy by horizon")["forecasts"] == 8).all()


def test_the_deterministic_case_and_the_rank_follow_the_form(app):
    app.example("money-demand")
    assert shown(app, "Cointegrating relations")["term"].iloc[-1] == "constant"
    shown(app, "Tests on the relations")
    app.type(app.tab("Results").form.editors["hypothesis"].line, "LRY = -LRM, IDE = -IBO")
    assert shown(app, "Tests on the relations")["statistic"][0] == pytest.approx(0.929, abs=1e-3)
    app.click(settings(app).editors["trend"].box)
    app.type(settings(app).editors["rank"].line, "2")
    assert shown(app, "Cointegrating relations")["term"].tolist() == ["LRM", "LRY", "IBO", "IDE", "trend"] * 2
    assert "a trend in the relations only" in shown(app, "Cointegration tests")["case"][0]
    app.type(settings(app).editors["rank"].line, "5")
    assert "at most 4 relations" in settings(app).messages["rank"].text()


def test_two_models_forecasts_are_compared(app):
    app.example("var-against-bvar")
    tab = app.tab("Results")
    app.click_item(tab.outputs, "Forecast comparison")
    app.wait(lambda: tab.comparison.shapes)
    assert set(tab.comparison.shapes[""].frame()["rival"]) == {"var", "five_years", "five_years_var"}
