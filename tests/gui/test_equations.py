"""The equation editor, used as an economist would."""

import shutil

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from tests.gui.driver import LEFT
from tests.shared import ROOT
from wold.core.study.export.tables import stacked
from wold.gui.builder.equations import experiments, names, parameters


@pytest.fixture
def model_file(tmp_path):
    return shutil.copy(ROOT / "resources/models/nk3.mod", tmp_path / "nk3.mod")


@pytest.fixture
def builder(app, model_file):
    app.open(model_file)
    return app.tab("Model").builder


def write(app, editor, text, instead_of=None):
    editor.setFocus()
    if instead_of is None:
        editor.selectAll()
    else:
        editor.moveCursor(editor.textCursor().MoveOperation.Start)
        assert editor.find(instead_of)
    for number, line in enumerate(text.split("\n")):
        if number:
            QTest.keyClick(editor, Qt.Key.Key_Return)
        QTest.keyClicks(editor, line)
    app.wait(lambda: not editor.unsent)
    app.settle()


def edit_cell(app, table, row, column, text):
    table.scrollToItem(table.item(row, column))
    app.click(table.viewport(), table.visualItemRect(table.item(row, column)).center())
    QTest.keyClick(table, Qt.Key.Key_F2)
    field = QApplication.focusWidget()
    if hasattr(field, "selectAll"):
        app.type(field, text)
    else:
        app.pick(field, text)


def open_page(app, builder, at):
    app.click(builder.pages.tabBar(), builder.pages.tabBar().tabRect(at).center())


def impact(builder):
    return next(iter(builder.preview.view.shapes.values())).values[0, 0, 0, 0]


def test_a_mistake_is_marked_at_its_line_and_the_file_is_never_written(app, builder, model_file):
    before, first = model_file.read_bytes(), impact(builder)
    write(app, builder.editor, "kapa*y", "kappa*y")
    assert builder.message.text() == "Line 23: 'kapa' is not declared. Did you mean 'kappa'?"
    assert builder.editor.extraSelections()[1].cursor.selectedText() == "kapa"
    write(app, builder.editor, "3*kappa", "kapa")
    assert not builder.message.isVisible()
    assert impact(builder) < first
    assert model_file.read_bytes() == before
    app.click(builder.files.revert)
    assert impact(builder) == first
    assert "3*kappa" not in builder.editor.toPlainText()


def test_saving_the_text_is_asked_for(app, builder, tmp_path):
    write(app, builder.editor, "beta   = 0.98", "beta   = 0.99")
    app.choose_file(tmp_path / "mine.mod")
    app.click(builder.files.save)
    assert "beta   = 0.98" in (tmp_path / "mine.mod").read_text()
    assert (app.document.model.file, app.document.model.text) == ("mine.mod", "")


def test_a_change_to_the_file_by_another_program_is_followed(app, builder, model_file):
    first = impact(builder)
    model_file.write_text(model_file.read_text().replace("stderr 0.30", "stderr 0.60"))
    app.wait(lambda: "stderr 0.60" in builder.editor.toPlainText(), 10)
    app.settle()
    assert impact(builder) == pytest.approx(2 * first)
    assert app.result.table("responses")["estimate"][0] == pytest.approx(2 * first)


def test_a_slider_redraws_while_it_moves_and_is_one_step_to_undo(app, builder):
    first, slider = impact(builder), builder.parameters.slider("sigma")
    handle = QPoint(
        round(7 + (slider.width() - 14) * slider.value() / slider.maximum()), slider.height() // 2
    )
    QTest.mousePress(slider, LEFT, pos=handle)
    QTest.mouseMove(slider, handle + QPoint(20, 0))
    app.settle()
    assert impact(builder) > first
    assert list(builder.preview.view.shapes)[1] == "before"
    assert not app.document.model.parameters
    QTest.mouseRelease(slider, LEFT, pos=handle + QPoint(20, 0))
    app.settle()
    assert app.document.model.parameters["sigma"] > 2
    assert app.result.table("responses")["estimate"][0] == pytest.approx(impact(builder))
    app.keys("Ctrl+Z")
    assert impact(builder) == first


def test_values_and_priors_are_edited_in_the_table(app, builder):
    table = builder.parameters
    edit_cell(app, table, table.names.index("phi_pi"), parameters.VALUE, "0.5")
    assert "indeterminacy" in builder.message.text()
    app.click(builder.reset)
    assert not builder.message.isVisible()
    edit_cell(app, table, 0, parameters.VALUE, "lots")
    assert "Expected a number" in builder.message.text()
    assert table.item(0, parameters.VALUE).text() == "0.99"
    edit_cell(app, table, 0, parameters.PRIOR, "beta")
    assert (app.document.model.estimated["beta"].prior, app.document.model.estimated["beta"].mean) == (
        "beta",
        0.99,
    )
    box = table.visualItemRect(table.item(1, parameters.ESTIMATE))
    app.click(table.viewport(), QPoint(box.left() + 9, box.center().y()))
    assert app.document.model.calibrated == ("sigma",)


def test_bare_equations_from_nothing(app, builder):
    write(app, builder.editor, "y = rho*y(-1) + g")
    assert "'rho' has no value" in builder.message.text()
    edit_cell(app, builder.parameters, builder.parameters.names.index("rho"), parameters.VALUE, "0.5")
    open_page(app, builder, 1)
    edit_cell(app, builder.names, builder.names.names.index("g"), names.ROLE, "shock")
    assert builder.proposals.text() == "Read as: variables y; parameters rho; shocks g."
    assert list(app.result.table("responses")["estimate"][:2]) == [1, 0.5]
    write(app, builder.editor, "y = 0.9*y(-1) + g")
    app.click(builder.forget)
    assert app.result.table("responses")["estimate"][1] == pytest.approx(0.9)


def test_an_experiment_is_drawn_over_the_model(app, builder):
    open_page(app, builder, 2)
    app.click(builder.add_experiment)
    assert builder.experiments.item(0, experiments.TARGET).text() == "Equation: Policy rule"
    edit_cell(app, builder.experiments, 0, experiments.TEXT, "r = 3*pi + u_r")
    (overlay,) = builder.preview.view.shapes.values()
    assert overlay.layers["experiment 1"].values[0, 0, 0, 0] < overlay.layers["baseline"].values[0, 0, 0, 0]
    app.click(builder.remove_experiment)
    assert not app.document.model.experiments


def test_every_output_of_a_solved_model_shows(app, builder):
    tab = app.tab("Results")
    for output in app.result.plan.outputs:
        app.click_item(tab.outputs, output.title)
        assert tab.output.view.shapes, output.name


def test_a_scenario_can_be_entered_without_data(app, builder):
    tab = app.tab("Scenarios")
    assert tab.pages.isEnabled()
    assert list(stacked(tab.preview.output.view.shapes)["date"].unique())[:2] == ["1", "2"]


def test_text_with_a_mistake_is_saved_with_the_study(app, builder, tmp_path):
    write(app, builder.editor, "kappa*(y", "kappa*y")
    app.choose_file(tmp_path / "study.toml")
    app.keys("Ctrl+S")
    assert "kappa*(y" in (tmp_path / "study.toml").read_text()


def test_responses_overlay_on_a_var_s(app, model_file):
    study = model_file.with_name("study.toml")
    study.write_text(f"""format = 1
        data.file = "{(ROOT / "resources/data/us_macrodata.csv").as_posix()}"
        models.svar = {{ kind = "bvar", variables = ["infl", "tbilrate"], draws = 200 }}
        [models.nk]
        kind = "equations"
        file = "nk3.mod"
        shown_as = {{ pi = "infl", r = "tbilrate", e_r = "tbilrate" }}
    """)
    app.open(study)
    tab = app.tab("Results")
    app.click(tab.compare.boxes["nk"])
    assert not tab.compare.stand_ins["nk"].isVisible()
    frame = stacked(tab.output.view.shapes).query(
        "variable == 'infl' and shock == 'tbilrate' and horizon == 0"
    )
    assert list(frame["estimate"]) == pytest.approx([0, -0.102881478])


def start_typing(table, row, column, text):
    table.setFocus()
    table.setCurrentCell(row, column)
    QTest.keyClick(table, Qt.Key.Key_F2)
    QTest.keyClicks(QApplication.focusWidget(), text)


def test_a_cell_that_is_being_typed_in_reaches_its_own_model_and_no_other(app, builder):
    app.click(app.workspace.model_list.duplicate)
    start_typing(builder.parameters, builder.parameters.names.index("sigma"), parameters.VALUE, "7")
    app.click_item(app.workspace.model_list.models, "nk3")
    found = {name: model.parameters for name, model in app.document.study.models.items()}
    assert (found, app.document.current) == ({"nk3": {}, "nk3-2": {"sigma": 7}}, "nk3")


def test_a_cell_or_a_name_that_is_being_typed_is_saved(app, builder, tmp_path):
    app.choose_file(tmp_path / "saved.toml")
    start_typing(builder.parameters, builder.parameters.names.index("sigma"), parameters.VALUE, "7")
    assert app.window.save()
    models = app.workspace.model_list.models
    models.setFocus()
    QTest.keyClick(models, Qt.Key.Key_F2)
    QTest.keyClicks(QApplication.focusWidget(), "hawk")
    assert app.window.save()
    assert app.document.file.state.study.models["hawk"].parameters == {"sigma": 7}
