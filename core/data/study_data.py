"""The data part of a study: its files and formulas, and the series they give."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from wold.core.data.formulas import derive
from wold.core.data.periods import Frequency, Period, parse_period
from wold.core.data.series import Dataset, Series
from wold.core.errors import within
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
    if isinstance(frame.index, pd.RangeIndex) and "date" in frame:
        frame = frame.set_index("date")
    if isinstance(frame.index, pd.DatetimeIndex):
        frame = frame.to_period("Q" if (frame.index[1] - frame.index[0]).days > 40 else "M")
    first = str(frame.index[0])
    frequency = (
        Frequency.QUARTERLY if "Q" in first else Frequency.ANNUAL if first.isdecimal() else Frequency.MONTHLY
    )
    start = Period(Frequency.UNDATED, 1) if len(first) < 4 else parse_period(first, frequency)
    columns = {str(name): Series(str(name), start, frame[name].to_numpy(float)) for name in frame}
    derived, problems = derive(columns, study.series)
    for name, problem in problems.items():
        with within("series", name):
            raise problem
    return columns | derived
