"""The files of Stata, MATLAB and gretl, and pandas frames, as sheets with one named column a variable."""

import io
from collections.abc import Iterator, Mapping, Sequence
from typing import Any
from xml.etree import ElementTree

import numpy as np
lazy import pandas as pd
lazy from scipy.io import loadmat

from wold.core.data.periods import Frequency, Period, parse_period
from wold.core.data.reading.cells.filling import make_sheet
from wold.core.data.reading.cells.sheet import Sheet, check_size
from wold.core.data.source import Source
from wold.core.errors import InputError

_GRETL_FREQUENCIES = {
    "1": Frequency.ANNUAL,
    "4": Frequency.QUARTERLY,
    "12": Frequency.MONTHLY,
    "52": Frequency.WEEKLY,
    "5": Frequency.WEEKDAILY,
    "7": Frequency.DAILY,
}


def _sheet(columns: Sequence[tuple[str, Sequence[Any]]], source: Source, **about: Any) -> Sheet:
    rows = [[name for name, _ in columns], *zip(*(values for _, values in columns), strict=True)]
    return make_sheet(rows, source.missing, named=True, **about)


def frame_sheet(frame: pd.DataFrame, source: Source, titles: Mapping[str, str] | None = None) -> Sheet:
    check_size(*frame.shape)
    columns = [(column_name(name), frame_cells(column)) for name, column in frame.items()]
    index = frame.index
    if not isinstance(index, pd.RangeIndex) or index.start > 1:
        levels = [
            (str(index.names[i] or ""), frame_cells(index.get_level_values(i))) for i in range(index.nlevels)
        ]
        row_numbers = (
            index.dtype.kind in "iu" and index.name is None and not (len(index) and index.min() > 1500)
        )
        columns = columns if row_numbers else levels + columns
    return _sheet(columns, source, titles=dict(titles or {}))


def column_name(key: Any) -> str:
    return ", ".join(map(str, key)) if isinstance(key, tuple) else str(key)


def frame_cells(column: pd.Series | pd.Index) -> list[Any]:
    """Numbers as floats, and everything else as text."""

    values = pd.Index(column)
    if isinstance(values, pd.PeriodIndex):
        if values.freqstr in ("Q-DEC", "M"):
            return list(values.strftime("%YQ%q" if values.freqstr == "Q-DEC" else "%YM%m").fillna(""))
        values = values.to_timestamp(how="end")
    if isinstance(values, pd.DatetimeIndex):
        return list(values.strftime("%Y-%m-%d").fillna(""))
    if values.dtype.kind in "fiub":
        return values.to_numpy(float, na_value=np.nan).tolist()
    return ["" if pd.isna(cell) is True else cell if type(cell) is float else str(cell) for cell in values]


def read_stata(content: bytes, source: Source) -> Sheet:
    with pd.read_stata(io.BytesIO(content), convert_categoricals=False, iterator=True) as reader:
        return frame_sheet(reader.read(), source, reader.variable_labels())


def read_gretl(content: bytes, source: Source) -> Sheet:
    root = ElementTree.fromstring(content)
    variables = root.findall("variables/variable")
    observations = root.findall("observations/obs")
    if not observations:
        raise InputError("It has no observations as text. Save it from gretl as .gdt, not .gdtb.")
    rows = [(row.text or "").split() for row in observations]
    for number, row in enumerate(rows, 1):
        if len(row) != len(variables):
            raise InputError(f"Observation {number} has {len(row)} values for {len(variables)} variables.")
    names = [variable.get("name", "") for variable in variables]
    columns = list(zip(names, zip(*rows, strict=True), strict=True))
    frequency = (
        _GRETL_FREQUENCIES.get(root.get("frequency", "")) if root.get("type") == "time-series" else None
    )
    start = root.get("startobs", "1").replace("/", "-").replace(".", ":")
    if frequency and observations[0].get("label"):
        columns.insert(0, ("date", tuple(row.get("label", "") for row in observations)))
    elif frequency and len(start) >= 4:
        first: Period = parse_period(start, frequency)
        columns.insert(0, ("date", tuple(map(str, first.run(len(rows))))))
    titles = {name: variable.get("label", "") for name, variable in zip(names, variables, strict=True)}
    return _sheet(columns, source, titles=titles)


def read_matlab(content: bytes, source: Source) -> list[Sheet]:
    """One sheet for each length of vector. A list of names goes with the matrix that has as many columns."""

    if content.startswith(b"MATLAB 7.3"):
        raise InputError("It is in MATLAB's 7.3 format. Save it again with the option -v7.")
    arrays = dict(_arrays(loadmat(io.BytesIO(content), simplify_cells=True)))
    texts = {
        name: [str(text).strip() for text in a]
        for name, a in arrays.items()
        if a.dtype.kind in "OU" and a.ndim == 1
    }
    numeric = {name: array.astype(float) for name, array in arrays.items() if array.dtype.kind in "fiub"}
    by_length: dict[int, dict[str, list[Any]]] = {}
    for name, vector in numeric.items():
        if vector.ndim == 1:
            by_length.setdefault(len(vector), {})[name] = vector.tolist()
    vectors = {vector.tobytes() for vector in numeric.values() if vector.ndim == 1}
    for name, matrix in numeric.items():
        if matrix.ndim == 2:
            turned = matrix.shape[1] > matrix.shape[0] and matrix.shape[0] in map(len, texts.values())
            turned = (
                turned
                and matrix.shape[0] not in by_length
                and matrix.shape[1] not in map(len, texts.values())
            )
            _add_matrix(by_length, name, matrix.T if turned else matrix, texts, vectors)
    for name, labels in texts.items():
        if len(labels) in by_length:
            by_length[len(labels)] = {name: labels} | by_length[len(labels)]
    if not by_length:
        raise InputError(
            "It holds no vector or matrix of numbers. Tables and datetimes must be saved as arrays."
        )
    return [
        _sheet(list(columns.items()), source, name=f"{length} rows") for length, columns in by_length.items()
    ]


def _add_matrix(
    by_length: dict[int, dict[str, list[Any]]],
    name: str,
    matrix: Any,
    texts: dict[str, list[str]],
    vectors: set[bytes],
) -> None:
    columns = by_length.setdefault(len(matrix), {})
    fitting = [labels for labels in texts.values() if len(set(labels)) == len(labels) == matrix.shape[1]]
    labels = min(fitting, key=lambda option: len("".join(option)), default=None)
    for number, values in enumerate(matrix.T):
        if values.tobytes() not in vectors:
            label = labels[number] if labels and labels[number] not in columns else f"{name}_{number + 1}"
            columns[label] = values.tolist()


def _arrays(variables: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """The arrays of a file, with those inside structures."""
    for name, value in variables.items():
        if isinstance(value, dict):
            yield from _arrays(value, f"{prefix}{name}_" if len(variables) > 4 or prefix else "")
        elif isinstance(value, np.ndarray) and value.size > 1 and not name.startswith("__"):
            yield prefix + name, value
