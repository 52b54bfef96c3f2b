"""Which page of the manual explains what the window is showing."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from wold.gui.window import Window

TAB_PAGES = {
    "Data": "data",
    "Restrictions": "restrictions",
    "Scenarios": "forecasts",
    "Results": "window#charts-and-tables",
}
MODEL_PAGES = {
    "Bvar": "bayesian-var",
    "Var": "classical-var",
    "Vecm": "classical-var",
    "Equations": "equations",
}


def page_in_front(window: "Window") -> str:
    if window.workspace is None:
        return "window"
    tabs, model = window.workspace.tabs, window.workspace.document.model
    return TAB_PAGES.get(tabs.tabText(tabs.currentIndex())) or MODEL_PAGES.get(type(model).__name__, "window")
