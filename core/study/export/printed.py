"""A table as it is printed: rounded, with headings in words."""

import math
import re
import textwrap
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from wold.core.numerics.arrays import Array
from wold.core.results.shapes import STATISTICS
from wold.core.study.export.formats import printable

_HEADINGS = {
    **{"q05": "5%", "q16": "16%", "q50": "Median", "q84": "84%", "q95": "95%"},
    **{"std_error": "Std. error", "std": "Std. dev.", "p_value": "p-value", "t": "t", "df": "df", "df2": "df2"},
    **{"r_squared": "R²", "adjusted_r_squared": "Adjusted R²", "r_hat": "R-hat", "durbin_watson": "Durbin–Watson"},
    **{"coverage_68": "68% coverage", "coverage_90": "90% coverage", "cragg_donald": "Cragg–Donald"},
}  # fmt: skip
_WORDS = {word: word.upper() for word in "aic bic hq fpe adf pp kpss rmse crps dm var bvar lr".split()}  # noqa: SIM905
_WORDS |= {"sd": "s.d.", "wald": "Wald", "autocorrelation": "autocorr."}
_P_VALUE = re.compile(r"(.*_)?p(_value)?")
_WIDEST_TEXT = 34  # characters; longer text wraps
_GAP = 1.7
_SHORTEST_RUN = 10


@dataclass(frozen=True)
class Printed:
    """The first `keys` columns name the rows; `numeric` columns are set flush right."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    numeric: Sequence[bool]
    keys: int = 1

    @property
    def widths(self) -> list[float]:
        """Of each column, in characters. Headings wrap between words, and are a little wider for being bold."""
        cells = (
            [
                *(f"{word}." for word in textwrap.wrap(heading, 10, break_long_words=False)),
                *(line for row in self.rows for line in row[at].split("\n")),
            ]
            for at, heading in enumerate(self.header)
        )
        return [min(max(map(_width, texts), default=1), _WIDEST_TEXT) + _GAP for texts in cells]

    def split(self, room: float) -> list["Printed"]:
        """Side by side parts that are each at most `room` characters wide, and repeat the names of the rows."""
        widths, keys = self.widths, list(range(self.keys))
        room -= sum(widths[: self.keys])
        whole = sum(widths[self.keys :])
        even = whole / max(math.ceil(whole / max(room, 1)), 1)
        parts: list[list[int]] = [[]]
        for at in range(self.keys, len(widths)):
            used = sum(widths[each] for each in parts[-1])
            if parts[-1] and (used + widths[at] > room or used >= even):
                parts.append([])
            parts[-1].append(at)
        return [self._with_columns(keys + part) for part in parts]

    def folded(self, room: float) -> "Printed":
        """A long, narrow list in up to three runs side by side."""
        runs = min(int(room // sum(self.widths)), len(self.rows) // _SHORTEST_RUN, 3)
        if runs < 2 or len(self.header) != 2:
            return self
        length = math.ceil(len(self.rows) / runs)
        cells = [*self.rows, *[("", "")] * runs]
        rows = [[cell for run in range(runs) for cell in cells[run * length + at]] for at in range(length)]
        return Printed([*self.header] * runs, rows, [*self.numeric] * runs)

    def _with_columns(self, columns: Sequence[int]) -> "Printed":
        return replace(
            self,
            header=[self.header[at] for at in columns],
            rows=[[row[at] for at in columns] for row in self.rows],
            numeric=[self.numeric[at] for at in columns],
        )


def printed(frame: pd.DataFrame, names: Collection[str] = ()) -> Printed:
    """Columns headed by one of the user's `names`, or by a name that is also in the table, keep their heading."""
    headings = [str(name) for name in frame.columns]
    columns = [frame.iloc[:, at] for at in range(frame.shape[1])]
    numeric = [column.dtype.kind in "fiu" for column in columns]
    names = {*names, *(map(str, columns[0]) if columns else ())}
    floats = {
        at: _denoised(c.to_numpy(float, na_value=np.nan))
        for at, c in enumerate(columns)
        if c.dtype.kind == "f"
    }
    alike = [values for at, values in floats.items() if headings[at] in STATISTICS]
    texts = []
    for at, column in enumerate(columns):
        if at not in floats:
            texts.append([_text(value) for value in column])
        elif _P_VALUE.fullmatch(headings[at]) and headings[at] not in names:
            texts.append(["<0.001" if p < 0.001 else "" if math.isnan(p) else f"{p:.3f}" for p in floats[at]])
        else:
            places = _decimals(np.concatenate(alike) if headings[at] in STATISTICS else floats[at])
            texts.append([_rounded(value, places) for value in floats[at]])
    header = [printable(name) if name in names else _in_words(name) for name in headings]
    keys = min(max(min(floats, default=1), 1), 3, len(columns))
    return Printed(header, list(zip(*texts, strict=True)), numeric, keys)


def _denoised(values: Array) -> Array:
    """Without what rounding leaves of an exact zero."""
    largest = np.abs(values[np.isfinite(values)]).max(initial=0)
    return np.where(np.abs(values) < 1e-10 * min(largest, 1), 0.0, values)


def _decimals(values: Array) -> int:
    """As many as give most values three digits, up to three; none for whole numbers."""
    sizes = np.abs(values[np.isfinite(values) & (values != 0)])
    if not sizes.size or (sizes % 1 == 0).all():
        return 0
    return int(np.clip(2 - math.floor(math.log10(np.quantile(sizes, 0.25))), 0, 3))


def _rounded(value: float, places: int) -> str:
    """To that many decimals, unless they would leave a small value with fewer than two digits."""
    if not math.isfinite(value):
        return "" if math.isnan(value) else "∞" if value > 0 else "−∞"
    if not value:
        text = f"{0:.{places}f}"
    elif abs(value) >= 1e12 or abs(value) < 1e-4:
        text = re.sub(r"e\+?(-?)0?", r"e\1", f"{value:.1e}")
    elif abs(value) < 10.0 ** (1 - places) and value % 1:
        text = f"{value:.{max(places, 1 - math.floor(math.log10(abs(value))))}f}"
    else:
        text = f"{value:,.{places}f}"
    return text.replace("-", "−")


def _width(text: str) -> float:
    """In digits, of which a space or a stop takes about half, and a capital more than one."""
    return sum(
        0.6 if letter in " .,:()ijlt" else 1.3 if letter.isupper() or letter in "mw%−" else 1.0
        for letter in text
    )


def _text(value: object) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, float):
        return _rounded(value, _decimals(np.array([value])))
    return "" if value is None or value is pd.NA else printable(str(value))


def _in_words(name: str) -> str:
    if name in _HEADINGS or not re.fullmatch(r"[a-z][a-z0-9_]*", name):
        return _HEADINGS.get(name, printable(name))
    words = " ".join(_WORDS.get(word, word) for word in name.replace("p_value", "p-value").split("_"))
    return words[0].upper() + words[1:]
