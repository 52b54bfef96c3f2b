"""The data that an experiment on a nonlinear model starts from: the study's own, or else a simulated sample."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np

from wold.core.data.periods import Frequency, Period
from wold.core.data.series import Dataset, Series
from wold.core.equations.model_file import ModelFile
from wold.core.equations.reading.bare import mentions
from wold.core.errors import InputError, unknown, within
from wold.core.indirect.nonlinear.problem import Problem
from wold.core.indirect.nonlinear.recursion import definitions
from wold.core.indirect.nonlinear.sample import Sample
from wold.core.indirect.nonlinear.settings import Method, NonlinearSettings
from wold.core.indirect.nonlinear.simulator import Paths
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers
from wold.core.settings import replace as with_settings


@dataclass(frozen=True, eq=False)
class Stage:
    """Every replication has this dataset's length, first values and exogenous series."""

    settings: NonlinearSettings
    model: ModelFile
    dataset: Dataset

    def problem(self, method: str, **changes: Any) -> Problem:
        return Problem(with_settings(self.settings, method=method, **changes), self.model, self.dataset)

    def rival(self, folder: Path) -> Problem | None:
        """The mis-specified model, with the same observed variables."""
        own = self.settings
        if not (own.rival and (own.rival.file or own.rival.text)):
            return None
        shared = {key: getattr(own, key) for key in ("observed", "sample", "substeps", "burn_in")}
        method: Method = "indirect" if own.fit_rivals else "wald"
        settings = NonlinearSettings(file=own.rival.file, text=own.rival.text, method=method, **shared)
        with within("rival"):
            return Problem(settings, settings.read(folder, self.dataset), self.dataset)

    def playing(self, names: Sequence[str], values: Array, sample: Sample) -> Stage:
        """With `values` [name, row] in place of those series' own, on the rows of the sample."""
        dataset, origin = dict(self.dataset), sample.origin or Period(Frequency.UNDATED, 1)
        for name, row in zip(names, values, strict=True):
            last = origin + int(sample.offsets[-1])
            kept = (
                dataset[name].window(origin, last) if name in dataset else np.full(last - origin + 1, np.nan)
            )
            kept[sample.offsets] = row
            dataset[name] = Series(name, origin, kept)
        return replace(self, dataset=dataset)

    @property
    def digest(self) -> str:
        parts = (
            f"{name} {each.start}".encode() + each.values.tobytes() for name, each in self.dataset.items()
        )
        return sha256(b"".join(parts)).hexdigest()


def set_stage(settings: NonlinearSettings, model: ModelFile, dataset: Dataset) -> tuple[Stage, Paths]:
    """And the true model's paths, to look at."""
    with within(settings.place):
        texts = {name: text for name, text in definitions(model).items() if model.role(name)}
    used = {name for owner, text in texts.items() for name, _ in mentions(text.tree) if name != owner}
    observed = (
        settings.observed
        or tuple(name for name in model.observed if name in texts)
        or tuple(name for name in texts if name in dataset)
        or tuple(name for name in texts if name not in {*used, "loglik"})
    )
    if not observed:
        raise InputError("Say which variables are observed, here or with varobs.", "observed")
    for name in observed:
        if name not in texts:
            raise InputError(unknown("variable", name, texts), "observed")
    stage = Stage(with_settings(settings, observed=observed), replace(model, observed=()), dataset)
    if not settings.periods and all(name in dataset for name in observed):
        return stage, Paths(stage.problem("simulate", simulations=None))

    stage = replace(stage, dataset={name: each for name, each in dataset.items() if name not in texts})
    paths = Paths(stage.problem("simulate", observed=(), simulations=1))
    sample = paths.runner.sample
    if sample.origin is None:
        stage = replace(stage, settings=with_settings(stage.settings, sample=None), dataset={})
    elif settings.periods:
        raise InputError(
            "The exogenous series set the length of the samples; set `sample` instead.", "periods"
        )
    values = paths.at({}, 0, Workers())[[paths.names.index(name) for name in observed], :, 0]
    return stage.playing(observed, values, sample), paths
