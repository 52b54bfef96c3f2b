"""Estimating a model written as equations, in the window."""

import pytest

from wold.core.results.shapes import Curves, Density, PairDensity
from wold.core.settings import replace


def settings_page(app):
    builder = app.tab("Model").builder
    bar = builder.pages.tabBar()
    app.click(bar, bar.tabRect(bar.count() - 1).center())
    return builder


def shown(app, title):
    results = app.tab("Results")
    app.click_item(results.outputs, title)
    return next(iter(results.output.feed.shapes.values()))


def test_constraints_and_derived_quantities_are_typed_in(app):
    app.example("haavelmo")
    assert isinstance(shown(app, "Densities of pairs"), PairDensity)
    density = shown(app, "Densities")
    assert isinstance(density, Density) and density.likeliest[0] == pytest.approx(2.25, abs=1e-4)

    builder = settings_page(app)
    app.pick(builder.settings.editors["method"].box, "ml")
    editors = builder.settings.editors
    app.type(editors["derived"].lines[-1], "saving = 1 - alpha")
    app.type(editors["constraints"].lines[4], "multiplier > 2.5")
    found = app.result.table("parameters").set_index("name").estimate
    assert [found["multiplier"], found["saving"]] == pytest.approx([2.5, 1 - found["alpha"]])
    assert "multiplier > 2.5 binds" in app.workspace.warnings.text()

    app.type(editors["constraints"].lines[4], "alfa > 0")
    assert "Did you mean 'alpha'" in builder.settings.messages["constraints"].text()


def test_traces_draw_while_the_chains_run(app):
    app.example("haavelmo")
    shown(app, "Traces")
    feed = app.tab("Results").output.feed
    app.document.edit_model(replace(app.document.model, draws=1_000_000), "Draws")

    def length():
        return next(iter(feed.shapes.values())).x.keys[-1] if feed.shapes else 0

    app.wait(lambda: length() not in (0, 5000))
    first = length()
    app.wait(lambda: length() > first)
    assert isinstance(next(iter(feed.shapes.values())), Curves) and app.workspace.busy
    app.workspace.runs.stop()
    app.settle()
    assert app.workspace.runs.get("posterior").state != "done"
