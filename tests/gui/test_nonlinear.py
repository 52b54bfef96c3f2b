"""Nonlinear models in the Model tab."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from wold.gui.builder.equations.parameters import ESTIMATE, LOWER


def estimated(app):
    return list(app.result.table("parameters")["name"])


def estimation_page(app, builder):
    bar = builder.pages.tabBar()
    app.click(bar, bar.tabRect(bar.count() - 1).center())


def test_the_method_changes_the_form_and_the_result(app):
    app.example("moving-average")
    builder = app.tab("Model").builder
    theta = app.result.table("parameters").set_index("name").loc["theta", "estimate"]
    estimation_page(app, builder)
    assert "auxiliary" in builder.settings.editors and "moments" not in builder.settings.editors
    app.pick(builder.settings.editors["method"].box, "Simulated moments (smm)")
    assert "List the moments" in builder.settings.messages["moments"].text()
    for position, text in enumerate(["y", "y^2", "y*y(-1)"]):
        if position == 2:
            assert "fewer features than parameters" in builder.settings.messages["moments"].text()
        app.type(builder.settings.editors["moments"].lines[position], text)
    assert app.result.table("parameters").set_index("name").loc["theta", "estimate"] == pytest.approx(
        theta, abs=0.1
    )
    app.pick(builder.preview.output, "Binding function")
    assert next(iter(builder.preview.estimated.view.shapes.values())).title == "Binding function"
    app.pick(builder.settings.editors["method"].box, "Indirect test (wald)")
    assert app.result.summary["p_value"] < 0.05
    for method, output in (("(simulate)", "Simulations"), ("(smm)", "Estimates")):
        box = builder.settings.editors["method"].box
        app.pick(box, box.itemText(box.findText(method, Qt.MatchFlag.MatchEndsWith)))
        assert builder.preview.output.currentText() == output


def test_the_ticks_are_what_is_estimated(app):
    app.example("moving-average")
    table = app.tab("Model").builder.parameters
    assert list(table.rows) == estimated(app) == ["mu", "sigma", "theta"]
    table.item(table.names.index("sigma"), LOWER).setText("0.5")
    app.settle()
    assert estimated(app) == ["mu", "sigma", "theta"]
    cell = table.visualItemRect(table.item(table.names.index("mu"), ESTIMATE))
    app.click(table.viewport(), cell.adjusted(0, 0, 20 - cell.width(), 0).center())
    assert sorted(table.rows) == estimated(app) == ["sigma", "theta"]


def test_an_explosion_is_explained_beside_the_text(app):
    app.example("moving-average")
    builder = app.tab("Model").builder
    builder.editor.selectAll()
    QTest.keyClicks(builder.editor, "y = theta*y(-1) + 1.5*y(-2) + e; theta = 0.5")
    app.wait(lambda: "The simulation explodes" in builder.message.text())


def test_a_power_experiment_is_drawn_beside_the_text(app):
    app.example("moving-average")
    builder = app.tab("Model").builder
    estimation_page(app, builder)
    app.pick(builder.settings.editors["method"].box, "Size and power of tests (power)")
    assert {"falseness", "samples"} <= {*builder.settings.editors}
    app.wait(lambda: app.result is not None and app.result.summary.get("samples") == 1000)
    assert app.result.table("power")["rejection_rate"].iloc[-1] > 0.4
    app.settle()
    assert next(iter(builder.preview.estimated.view.shapes.values())).title == "Size and power"


def test_the_estimates_become_the_values_to_simulate(app):
    app.example("moving-average")
    builder = app.tab("Model").builder
    found = app.result.table("parameters").set_index("name")["estimate"].to_dict()
    app.click(builder.use_estimates)
    assert app.document.model.parameters == pytest.approx(found, rel=1e-5)
    estimation_page(app, builder)
    app.pick(builder.settings.editors["method"].box, "Simulation only (simulate)")
    assert not builder.use_estimates.isVisible()
