"""A table for reading, on screen or on paper: rounded, with headings in words."""

import math
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from wold.core.numerics.arrays import Array
from wold.core.results.shapes import STATISTICS

_HEADINGS = {
    **{"q05": "5%", "q16": "16%", "q50": "Median", "q84": "84%", "q95": "95%"},
    **{"std_error": "Std. error", "std": "Std. dev.", "p_value": "p-value", "t": "t", "df": "df", "df2": "df2"},
    **{"r_squared": "R²", "adjusted_r_squared": "Adjusted R²", "r_hat": "R-hat", "durbin_watson": "Durbin–Watson"},
    **{"coverage_68": "68% coverage", "coverage_90": "90% coverage", "cragg_donald": "Cragg–Donald"},
    **{"toda_yamamoto_p": "Toda–Yamamoto p"},
}  # fmt: skip
_WORDS = {word: word.upper() for word in "aic bic hq fpe adf pp kpss rmse crps dm var bvar lr".split()}  # noqa: SIM905
_WORDS |= {"sd": "s.d.", "wald": "Wald", "autocorrelation": "autocorr."}
_P_VALUE = re.compile(r"(.*_)?p_value|.+_p")


@dataclass(frozen=True, eq=False)
class Column:
    heading: str
    values: NDArray[Any]
    numeric: bool
    write: Callable[[Any], str]

    def text(self, row: int) -> str:
        return self.write(self.values[row])


def rounded_columns(frame: pd.DataFrame, names: Collection[str] = ()) -> list[Column]:
    """Columns headed by one of the user's `names`, or by a name that is also in the table, keep their heading."""
    series = [frame.iloc[:, at] for at in range(frame.shape[1])]
    names = {*names, *(map(str, series[0].unique()) if series else ())} - set(STATISTICS)
    values = [
        _denoised(each.to_numpy(float, na_value=np.nan)) if each.dtype.kind == "f" else each.to_numpy(object)
        for each in series
    ]
    alike = [
        own
        for each, own in zip(series, values, strict=True)
        if each.name in STATISTICS and own.dtype == float
    ]
    shared_places = _decimals(np.concatenate(alike)) if alike else 0
    columns = []
    for each, own in zip(series, values, strict=True):
        name = str(each.name)
        write: Callable[[Any], str] = _text
        if own.dtype == float and _P_VALUE.fullmatch(name) and name not in names and not (own < 0).any():
            write = _p_value
        elif own.dtype == float:
            write = partial(_rounded, places=shared_places if name in STATISTICS else _decimals(own))
        columns.append(
            Column(name if name in names else _in_words(name), own, each.dtype.kind in "fiu", write)
        )
    return columns


def _p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else "" if math.isnan(p) else f"{p:.3f}"


def _denoised(values: Array) -> Array:
    """Without what rounding leaves of an exact zero."""
    largest = np.abs(values[np.isfinite(values)]).max(initial=0)
    return np.where(np.abs(values) < 1e-10 * min(largest, 1), 0.0, values)


def _decimals(values: Array) -> int:
    """As many as give most values four digits, up to three; none for whole numbers."""
    sizes = np.abs(values[np.isfinite(values) & (values != 0)])
    if not sizes.size or (sizes % 1 == 0).all():
        return 0
    return int(np.clip(3 - math.floor(math.log10(np.quantile(sizes, 0.25))), 0, 3))


def _rounded(value: float, places: int) -> str:
    """To that many decimals, unless they would leave a small value with fewer than two digits."""
    if not math.isfinite(value):
        return "" if math.isnan(value) else "∞" if value > 0 else "−∞"
    if not value:
        text = f"{0:.{places}f}"
    elif abs(value) >= 1e12 or abs(value) < 1e-4:
        text = re.sub(r"e\+?(-?)0?", r"e\1", f"{value:.2e}")
    elif abs(value) < 10.0 ** (1 - places) and value % 1:
        text = f"{value:.{max(places, 1 - math.floor(math.log10(abs(value))))}f}"
    else:
        text = f"{value:,.{places}f}"
    return text.replace("-", "−")


def _text(value: object) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, float):
        return _rounded(value, _decimals(np.array([value])))
    return "" if value is None or value is pd.NA else str(value)


def _in_words(name: str) -> str:
    if name in _HEADINGS or not re.fullmatch(r"[a-z][a-z0-9_]*", name):
        return _HEADINGS.get(name, name)
    words = " ".join(_WORDS.get(word, word) for word in name.replace("p_value", "p-value").split("_"))
    return words[0].upper() + words[1:]
