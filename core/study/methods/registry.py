"""Every `method` other than "solve", and what plans it."""

from collections.abc import Callable
from functools import partial

from wold.core.data.series import Dataset
from wold.core.equations.estimation.settings import EstimationSettings
from wold.core.equations.model_file import ModelFile
from wold.core.study.methods.bayes import Bayes
from wold.core.study.methods.instrumental import Instrumental
from wold.core.study.methods.likelihood import FullInformation, GivenValues, MaximumLikelihood
from wold.core.study.methods.plan import estimation_plan
from wold.core.study.plan import Plan

METHODS: dict[str, Callable[[EstimationSettings, ModelFile, Dataset], Plan]] = {
    "likelihood": partial(estimation_plan, GivenValues),
    "ml": partial(estimation_plan, MaximumLikelihood),
    "fiml": partial(estimation_plan, FullInformation),
    "bayes": partial(estimation_plan, Bayes),
    **dict.fromkeys(("ols", "2sls", "liml", "3sls", "iterated_3sls"), partial(estimation_plan, Instrumental)),
}
