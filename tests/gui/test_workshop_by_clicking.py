"""The workshop's exercises 2 to 4, from the data file to the bands, with the mouse and keyboard alone."""

from pathlib import Path

from tests.shared import reference
from tests.studies import assert_bands_match, reference_prior


def test_exercises_3_and_4(app, shared, tmp_path):
    names = reference("svar_ex3_optimism")["specification"]["data"]["variables"]
    formulas = "\n".join(f'{name} = "100*{name}"' for name in names)
    study = tmp_path / "optimism.toml"
    study.write_text(f"[data]\nfile = '{shared / 'data' / 'optimism.csv'}'\n[series]\n{formulas}\n")
    app.choose_file(study)
    app.click(app.window.gallery.open_study)
    app.click(app.workspace.model_list.add)

    form = app.tab("Model").builder.settings
    app.type(form.editors["draws"].box, "20000")
    prior = form.editors["prior"].form
    app.click(prior.folds["scales"])
    for key, text in {"tightness": "0.2", "sum_of_coefficients": "off", "single_unit_root": "off"}.items():
        app.type(prior.editors[key].line, text)
    app.type(prior.editors["constant_variance"].line, "100")
    for name, scale in reference_prior("svar_ex3_optimism")["scales"].items():
        app.type(prior.editors["scales"].lines[name], str(scale))
        app.type(prior.editors["mean"].lines[name], "1")

    tab = app.tab("Restrictions")
    app.type(tab.shock_bar.names["first"], "optimism")
    for panel in (1, 0, 0, 0):  # stock prices to +; productivity through + and − to 0
        app.click_chart(tab.grid, panel, 0)
    assert tab.text.texts() == (
        "response(stock_prices, optimism, 0) > 0",
        "response(productivity, optimism, 0) = 0",
    )
    assert_shown(app, tab, "svar_ex3_optimism")

    app.click(tab.pages.tabBar(), tab.pages.tabBar().tabRect(1).center())
    app.click_chart(tab.events.chart, 0, 2007.5)
    app.pick(tab.events.claim, "was negative")
    app.click(tab.events.add)
    assert tab.text.texts()[-1] == "shock(optimism, 2007Q3) < 0"
    app.click(tab.pages.tabBar(), tab.pages.tabBar().tabRect(0).center())
    assert_shown(app, tab, "svar_ex4_optimism_narrative")


def assert_shown(app, tab, name):
    expected = reference(name)["reference"]["irf"]["shock1"]
    assert_bands_match(name, tab.grid.bands.frame(), expected, app.result.summary["effective_draws"])
    assert "effective" in app.window.status.text()


def test_exercise_2(app, tmp_path):
    study = tmp_path / "market.toml"
    data = Path(__file__).parents[2] / "resources" / "data" / "supply_demand.csv"
    study.write_text(
        f"[data]\nfile = '{data}'\n[models.m]\nkind = 'bvar'\nvariables = ['price', 'quantity']\n"
    )
    app.open(study)
    tab = app.tab("Restrictions")
    app.type(tab.shock_bar.names["first"], "demand")
    app.click(tab.shock_bar.add)
    app.type(tab.shock_bar.names["shock2"], "supply")
    app.click(tab.pages.tabBar(), tab.pages.tabBar().tabRect(2).center())
    matrix = tab.matrix
    for cell in ((0, 0), (0, 1), (1, 0), (1, 0), (1, 1)):
        app.click(matrix.viewport(), matrix.visualItemRect(matrix.item(*cell)).center())
    app.wait(lambda: "to" in matrix.item(0, 0).text())
    for cell, truth in {(0, 0): 1, (0, 1): 1, (1, 0): -1, (1, 1): 1}.items():
        sign, _, band = matrix.item(*cell).text().replace("−", "-").splitlines()
        low, high = map(float, band.split(" to "))
        assert sign == "-+"[truth > 0]
        assert low < truth < high
