"""The data part of a study: its files and formulas, and the series they give."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import numpy as np

from wold.core.data.periods import Frequency, parse_period
from wold.core.data.series import Dataset, Series
from wold.core.language.arithmetic import evaluate
from wold.core.language.parser import parse
from wold.core.language.tree import Call, Name
from wold.core.settings import Settings, about

if TYPE_CHECKING:
    import pandas as pd


class Source(Settings, frozen=True, kw_only=True):
    file: Annotated[str, about("File", "The data file, relative to the study.")] = ""


class StudyData(Settings, frozen=True, kw_only=True):
    data: Source = Source()
    series: dict[str, str] = {}  # noqa: RUF012


def load_dataset(study: StudyData, folder: Path, frame: "pd.DataFrame | None" = None) -> Dataset:
    """The columns of the study's file, or of `frame`, and the series derived from them."""
    import pandas as pd

    if frame is None:
        frame = pd.read_csv(folder / study.data.file, index_col=0)
    first = str(frame.index[0])
    frequency = (
        Frequency.QUARTERLY if "Q" in first else Frequency.ANNUAL if first.isdecimal() else Frequency.MONTHLY
    )
    start = parse_period(first, frequency)
    columns = {str(name): frame[name].to_numpy(float) for name in frame}

    def resolve(node: Name | Call) -> object:
        if isinstance(node, Name):
            return columns[node.text]
        return np.diff(evaluate(node.arguments[0], resolve), prepend=np.nan)

    for name, formula in study.series.items():
        columns[name] = evaluate(parse(formula), resolve)
    return {name: Series(name, start, values) for name, values in columns.items()}
