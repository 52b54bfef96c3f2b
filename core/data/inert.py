"""Users' text, kept from being run as a formula by the spreadsheet that it is pasted into or opened in."""

import re

_FORMULA = re.compile(r"(?=\s*[=+\-@]|[\t\r])(?![-+]?[\d.]+([eE][-+]?\d+)?%?\Z)")


def inert(text: str) -> str:
    """With an apostrophe in front, if it starts as a formula does."""
    return f"'{text}" if _FORMULA.match(text) else text


def unguarded(text: str) -> str:
    """The text that `inert` was given."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text, 1) else text
