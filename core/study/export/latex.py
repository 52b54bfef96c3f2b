"""A table as LaTeX, rounded for print."""

import re
import unicodedata
from collections.abc import Collection

import pandas as pd

from wold.core.study.export.formats import printable
from wold.core.study.export.printed import WIDEST_TEXT, Printed, heading_lines, printed

_SIZES = {r"\small": 98, r"\footnotesize": 106, r"\scriptsize": 116}  # characters across 16 cm
_ROWS_ON_A_PAGE = 40
_LATEX = {
    **{mark: f"\\{mark}" for mark in "&%$#_{}"},
    **{mark: f"{{{mark}}}" for mark in "[]*`"},  # after \\ or a rule, these would be read as options
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "\n": " "},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", '"': r"\texttt{\char34}"},
    **{"−": "$-$", "∞": r"$\infty$", "≤": r"$\leq$", "≥": r"$\geq$", "≈": r"$\approx$", "≠": r"$\neq$"},
    **{"²": "$^2$", "√": r"$\surd$", "′": "$'$", "ο": "o"},
}
for _letter in "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ":
    _name = unicodedata.name(_letter).split()[-1].replace("LAMDA", "LAMBDA")
    _LATEX[_letter] = f"$\\{_name.title() if _letter.isupper() else _name.lower()}$"


def latex(frame: pd.DataFrame, title: str = "", note: str = "", names: Collection[str] = ()) -> str:
    """A fragment to `\\input`: a floating table, or longtables if it runs over a page."""
    table = printed(frame, names)
    size = next((size for size, room in _SIZES.items() if sum(table.widths) <= room), r"\small")
    parts = table.split(_SIZES[size])
    long = len(frame) * len(parts) > _ROWS_ON_A_PAGE
    caption = [rf"\caption{{{_escaped(title)}}}"] * bool(title)
    below = [rf"\par\smallskip{{\footnotesize\noindent {_escaped(note)}\par}}"] * bool(note)
    lines = [rf"% Needs \usepackage{{booktabs{',longtable' * long}}}"]
    lines += [r"\begingroup"] if long else [r"\begin{table}[htbp]", r"\centering", *caption, r"\smallskip"]
    lines.append(size + r"\setlength{\tabcolsep}{4pt}")
    for at, part in enumerate(parts):
        cells = (
            map(_heading, part.header, part.numeric, strict=True),
            *(map(_escaped, row) for row in part.rows),
        )
        header, *rows = (" & ".join(row) + r" \\" for row in cells)
        top, kind = [r"\toprule", header, r"\midrule"], "longtable" if long else "tabular"
        if long:
            top = [*(line + r" \\" for line in caption if not at), *top, r"\endfirsthead", *top, r"\endhead"]
        if at:  # each longtable takes a number of its own
            lines.append(r"\addtocounter{table}{-1}" if long else r"\par\medskip")
        lines += [rf"\begin{{{kind}}}{{{_columns(part)}}}", *top, *rows, r"\bottomrule", rf"\end{{{kind}}}"]
    return "\n".join([*lines, *below, r"\endgroup" if long else r"\end{table}"]) + "\n"


def _heading(text: str, numeric: bool) -> str:
    """Broken into the lines that the table's widths allow for."""
    lines = heading_lines(text)
    stack = r"\\".join(map(_escaped, lines))
    return rf"\shortstack[{'r' if numeric else 'l'}]{{{stack}}}" if len(lines) > 1 else _escaped(text)


def _columns(table: Printed) -> str:
    return "".join(
        "r" if numeric else "p{17em}" if width > WIDEST_TEXT else "l"
        for numeric, width in zip(table.numeric, table.widths, strict=True)
    )


def _escaped(text: str) -> str:
    return re.sub("-(?=-)", "-{}", "".join(_LATEX.get(letter, letter) for letter in printable(text)))
