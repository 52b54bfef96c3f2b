"""Indirect inference from the Model tab."""

import pandas as pd
from PySide6.QtWidgets import QInputDialog

from wold.core.indirect.linear.settings import IndirectSettings
from wold.core.indirect.nonlinear.settings import NonlinearSettings
from wold.core.results import shapes
from wold.core.results.rounding import rounded_columns
from wold.core.settings import fields
from wold.gui.forms.editors import words_of
from wold.gui.jobs import Background


def estimation_page(app):
    app.example("indirect-inference")
    builder = app.tab("Model").builder
    bar = builder.pages.tabBar()
    app.click(bar, bar.tabRect(bar.count() - 1).center())
    return builder


def test_a_test_is_set_up_by_clicking_and_drawn_beside_the_model(app):
    builder = estimation_page(app)
    assert app.result.summary["errors"] == "exact"
    assert isinstance(builder.preview.estimated.feed.shapes["test"], shapes.Tested)
    app.pick(builder.settings.editors["auxiliary"].kind, "Moments and autocorrelations")
    app.pick(builder.settings.editors["errors"].box, "As in the model (given)")
    assert (app.result.summary["errors"], app.result.summary["features"]) == ("given", 9)
    app.type(builder.settings.editors["simulations"].line, "10")
    assert "singular" in builder.settings.messages["simulations"].text()
    app.type(builder.settings.editors["simulations"].line, "200")
    results = app.tab("Results")
    for title in ("Statistics", "Where the model fails", "Features"):
        app.click_item(results.outputs, title)
        assert results.output.feed.shapes["test"].frame().size


def test_auxiliary_models_are_compared_in_the_laboratory(app, tmp_path, monkeypatch):
    monkeypatch.setattr("wold.core.indirect.experiment._folder", lambda: tmp_path)
    builder = estimation_page(app)
    app.click(app.workspace.live_box)
    app.pick(builder.settings.editors["method"].box, "Size and power of tests (power)")
    editors = builder.settings.editors
    for key, text in (("samples", "24"), ("simulations", "60"), ("falseness", "0, 10")):
        app.type(editors[key].line, text)
    named = editors["alternatives"]
    app.click(named.add)
    app.type(named.name, "moments")
    app.pick(named.inner.kind, "Moments and autocorrelations")
    app.keys("F5")
    table = app.result.table("power_by_auxiliary")
    assert set(table["auxiliary"]) == {"main", "moments"} and set(table["samples"]) == {24}
    app.click(named.remove)
    assert app.document.model.alternatives == {}


def test_a_cluster_is_named_in_the_run_menu(app, monkeypatch):
    monkeypatch.setattr(Background, "cluster", "")
    app.window.menus.cluster.trigger()
    dialog = app.window.findChild(QInputDialog)
    dialog.setTextValue(" tcp://127.0.0.1:8786 ")
    dialog.accept()
    assert Background.cluster == "tcp://127.0.0.1:8786"


def test_every_method_is_listed_in_words():
    for kind in (IndirectSettings, NonlinearSettings):
        field = fields(kind)["method"]
        assert list(field.hint("words")) == words_of(field)


def test_a_variable_named_p_is_not_shown_as_a_p_value():
    columns = rounded_columns(pd.DataFrame({"p": [0.0], "e_p": [-0.4], "dm_p": [0.0], "p_value": [1e-9]}))
    assert [column.text(0) for column in columns] == ["0", "−0.400", "<0.001", "<0.001"]
