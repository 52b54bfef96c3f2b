"""A study: data, derived series and named models."""

from typing import Annotated

from wold.core.data.study_data import StudyData
from wold.core.settings import about
from wold.core.study.kinds.bvar import Bvar
from wold.core.study.kinds.equations import Equations
from wold.core.study.kinds.nonlinear import Nonlinear
from wold.core.study.kinds.var import Var
from wold.core.study.kinds.vecm import Vecm

FORMAT = 1

Model = Bvar | Var | Vecm | Equations | Nonlinear
"""Every kind of model; the first is the default."""


class Study(StudyData, frozen=True, kw_only=True):
    title: Annotated[str, about("Title", "What the study is about.")] = ""
    description: Annotated[str, about("Description", "A few sentences for its readers.")] = ""
    seed: Annotated[int, about("Seed", "The same seed gives the same draws.", ge=0)] = 1
    models: dict[str, Model] = {}  # noqa: RUF012
