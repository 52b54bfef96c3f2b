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
    "bvar": "bayesian-var",
    "var": "classical-var",
    "vecm": "classical-var",
    "equations": "estimation",
    "equations solve": "equations",
    **{f"equations {method}": "indirect-inference" for method in ("wald", "indirect", "power", "bias")},
    "nonlinear": "simulation-estimators",
}
"""By kind, or by kind and method."""


def page_in_front(window: Window) -> str:
    if window.workspace is None:
        return "tutorial-first-steps"
    tabs, model = window.workspace.tabs, window.workspace.document.model
    if page := TAB_PAGES.get(tabs.tabText(tabs.currentIndex())):
        return page
    kind, method = model and model.__struct_config__.tag, getattr(model, "method", "")
    return MODEL_PAGES.get(f"{kind} {method}") or MODEL_PAGES.get(str(kind), "window")
