"""The manual inside the program."""

import re

import pytest
from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QWidget

from wold.core.study.examples import example_path
from wold.gui.app import FinderFiles
from wold.gui.help import context, pages
from wold.gui.help.manual import Manual, show_manual


@pytest.fixture
def parent(qtbot):
    widget = QWidget()
    qtbot.addWidget(widget)
    return widget


@pytest.fixture
def small_manual(tmp_path, monkeypatch):
    filler = "Words.\n\n" * 80
    (tmp_path / "window.md").write_text(f"# The window\n\nSee [lags](var.md#lag-order).\n\n{filler}")
    (tmp_path / "var.md").write_text(
        f"# VARs\n\nThe Akaike order.\n\n```toml\n# no heading\n```\n\n{filler}"
        f"## Lag order\n\nAkaike's criterion, for <b> and `a_b`.\n\n{filler}"
    )
    (tmp_path / "index.md").write_text("# Contents\n\n[Start](window.md), [more](var.md)")
    monkeypatch.setattr(pages, "DOCS", tmp_path)


def test_every_page_shows_all_its_words_and_every_heading_can_be_reached(parent):
    manual = show_manual(parent)
    assert set(manual.pages) == {path.stem for path in pages.DOCS.glob("*.md")}
    for name, page in manual.pages.items():
        assert show_manual(parent, name) is manual
        shown = set(re.findall("[A-Za-z]+", manual.view.toPlainText()))
        prose = re.sub(r"!\[[^\]]*\]|\]\([^)]*\)|```\w+", " ", page.markdown)
        assert set(re.findall("[A-Za-z]+", prose)) - shown == set(), name
        for section in page.sections[1:]:
            manual.view.scroll_to(pages.anchor(section.heading))
            assert manual.view.textCursor().block().text() == section.heading


def test_searching(parent, qtbot, small_manual):
    manual = show_manual(parent, "no-such-page")
    assert manual.page == "index"
    assert [section.heading for section in manual.pages["var"].sections] == ["VARs", "Lag order"]
    qtbot.keyClicks(manual.search, "akaike ORDER")
    assert manual.contents.topLevelItemCount() == 2
    qtbot.keyClick(manual.search, Qt.Key.Key_Return)
    assert manual.view.textCursor().block().text() == "Lag order"
    assert manual.view.verticalScrollBar().value() > 500
    assert len(manual.view.extraSelections()) == 4
    assert "for <b> and a_b" in manual.view.toPlainText()
    qtbot.keyClicks(manual.search, " (zebra")
    assert "No section" in manual.message.text()


def test_links_and_going_back(parent, qtbot, small_manual):
    manual = show_manual(parent, "window")
    assert not manual.back.isEnabled()
    qtbot.keyClick(manual.view, Qt.Key.Key_Tab)
    qtbot.keyClick(manual.view, Qt.Key.Key_Return)
    assert (manual.page, manual.contents.currentItem().text(0)) == ("var", "VARs")
    assert manual.view.verticalScrollBar().value() > 500
    qtbot.mouseClick(manual.back, Qt.MouseButton.LeftButton)
    assert manual.page == "window"
    manual.view.anchorClicked.emit(QUrl("../README.md"))
    assert "outside the manual" in manual.message.text()


def test_f1_opens_the_page_of_the_tab_in_front(app):
    app.keys("F1")
    manual = app.window.findChild(Manual)
    assert (manual.isVisible(), manual.page) == (True, "tutorial-first-steps")
    app.example("supply-and-demand")
    for tab, page in {"Model": "bayesian-var", "Scenarios": "forecasts"}.items():
        app.tab(tab)
        app.keys("F1")
        assert manual.page == page
    app.open(example_path("klein"))
    app.tab("Model")
    app.keys("F1")
    assert manual.page == "estimation"


def test_every_page_that_f1_names_exists():
    known = pages.read_pages()
    for target in (*context.TAB_PAGES.values(), *context.MODEL_PAGES.values()):
        page, _, heading = target.partition("#")
        assert heading in ["", *(pages.anchor(section.heading) for section in known[page].sections)]


def test_a_file_from_the_finder_opens(app):
    event = QFileOpenEvent(str(example_path("supply-and-demand")))
    assert FinderFiles(app.window).eventFilter(app.window, event)
    app.settle()
    assert app.document.current == "slopes"


def test_a_table_after_a_block_of_code_starts_with_its_heading(parent):
    view = show_manual(parent).view
    view.show_markdown("```toml\nlags = 4\n```\n\n| `key` | Meaning |\n|---|---|\n| a | b |\n")
    (table,) = view.document().rootFrame().childFrames()
    assert table.cellAt(0, 0).firstCursorPosition().block().text() == "key"
