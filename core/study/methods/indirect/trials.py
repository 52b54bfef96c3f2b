"""The progress of a Monte Carlo experiment, on any kind of model."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from wold.core import __version__
from wold.core.equations.model_file import ModelFile
from wold.core.indirect.experiment import Experiment, Tally, run_experiment
from wold.core.numerics.parallel import Workers
from wold.core.settings import Settings, dump
from wold.core.study.outputs.laboratory import BiasStudy, PowerStudy
from wold.core.study.plan import Fit, Progress

Study = PowerStudy | BiasStudy

_NO_BEARING = ("horizon", "percent", "show", "shown_as", "tables", "forecast", "file")


def identity_of(settings: Settings, seed: int, models: Sequence[ModelFile]) -> str:
    keys = {key: value for key, value in dump(settings).items() if key not in _NO_BEARING}
    texts = [sorted({equation.text.source.code for equation in model.equations}) for model in models]
    return json.dumps([__version__, seed, keys, texts])


def trials(
    experiment: Experiment,
    study: Study,
    samples: int | None,
    periods: int,
    identity: str,
    workers: Workers,
    fit_of: Callable[[Mapping[str, Any], Study], Fit],
) -> Iterator[Progress]:
    """`fit_of` takes the summary and the study so far."""
    samples = samples or (1000 if isinstance(study, PowerStudy) else 200)

    def fit(tally: Tally) -> Fit:
        found = replace(study, tally=tally)
        return fit_of({"samples": tally.done, "periods": periods, **found.summary}, found)

    for tally in run_experiment(experiment, samples, identity, workers):
        resumed = f" · resumed at {tally.resumed:,}" * bool(tally.resumed)
        yield Progress(
            tally.done / samples, f"{tally.done:,} of {samples:,} samples{resumed}", partial(fit, tally)
        )
