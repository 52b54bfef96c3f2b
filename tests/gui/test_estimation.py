"""Estimating a model written as equations, in the window."""

import pytest

from tests.gui.test_equations import edit_cell, open_page, write
from wold.core.results.shapes import Curves, Density, PairDensity
from wold.core.settings import replace
from wold.core.study.examples import RESOURCES
from wold.gui.builder.equations import parameters


@pytest.fixture
def short_chains(app, tmp_path):
    """The example, with few draws."""
    text = (RESOURCES / "examples/haavelmo.toml").read_text().replace("draws = 20000", "draws = 200")
    (path := tmp_path / "haavelmo.toml").write_text(text.replace('"../', f'"{RESOURCES.as_posix()}/'))
    app.open(path)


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
    app.pick(builder.settings.editors["method"].box, "Maximum likelihood (ml)")
    editors = builder.settings.editors
    app.type(editors["derived"].lines[-1], "saving = 1 - alpha")
    app.type(editors["constraints"].lines[4], "multiplier > 2.5")
    found = app.result.table("parameters").set_index("name").estimate
    assert [found["multiplier"], found["saving"]] == pytest.approx([2.5, 1 - found["alpha"]])
    assert "multiplier > 2.5 binds" in app.workspace.warnings.text()

    app.type(editors["constraints"].lines[4], "alfa > 0")
    assert "Did you mean 'alpha'" in builder.settings.messages["constraints"].text()


def test_traces_draw_while_the_chains_run(app, short_chains):
    shown(app, "Traces")
    feed = app.tab("Results").output.feed
    app.document.edit_model(replace(app.document.model, draws=1_000_000), "Draws")

    def length():
        return next(iter(feed.shapes.values())).x.keys[-1] if feed.shapes else 0

    app.wait(lambda: length() not in (0, 50))
    first = length()
    app.wait(lambda: length() > first)
    assert isinstance(next(iter(feed.shapes.values())), Curves) and app.workspace.busy
    app.workspace.runs.stop()
    app.settle()
    assert app.workspace.runs.get("posterior").state != "done"


def test_a_kept_table_of_the_posterior_does_not_block_another_method(app, short_chains):
    model = app.document.model
    app.document.edit_model(
        replace(model, draws=200, tables=model.tables | {"mine": {"of": "traces"}}), "Keep"
    )
    builder = settings_page(app)
    app.pick(builder.settings.editors["method"].box, "Maximum likelihood (ml)")
    assert app.result.summary["method"] == "ml" and list(app.document.model.tables) == ["rearmament"]
    assert "mine" in builder.dropped.text()
    app.keys("Ctrl+Z")
    assert "mine" in app.document.model.tables and not builder.dropped.isVisible()


def test_the_ticks_show_what_is_estimated_and_one_bound_keeps_the_rest(app, short_chains):
    builder = settings_page(app)
    app.document.edit_model(
        replace(app.document.model, method="ml", constraints=(), derived={}, tables={}), "ML"
    )
    write(app, builder.editor, "G = a + b*G(-1) + e; a = 1; b = 0.5")
    open_page(app, builder, 0)
    table = builder.parameters
    assert [table.item(at, parameters.ESTIMATE).checkState().value for at in range(3)] == [2, 2, 2]
    edit_cell(app, table, table.names.index("b"), parameters.UPPER, "2")
    assert set(app.result.table("parameters").name) == {"a", "b", "stderr e"}
    app.click(builder.use_estimates)
    assert app.document.model.parameters["b"] == pytest.approx(
        app.result.table("parameters").estimate[1], 1e-5
    )
