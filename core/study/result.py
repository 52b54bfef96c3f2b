"""A model's result: its outputs, each computed when first asked for."""

import json
import threading
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from wold.core import __version__
from wold.core.errors import InputError, unknown, within
from wold.core.numerics.parallel import Stopped, Workers, single_threaded_blas
from wold.core.results.shapes import Shape
from wold.core.settings import Settings, dump, load
from wold.core.study.plan import Fit, Output, Plan
from wold.core.study.prose.words import Description

Tables = Mapping[str, Mapping[str, Any]]
"""A model's further tables: for each file name, the output it is `of`, and that output's options."""


def find_output(plan: Plan, tables: Tables, name: str, options: Mapping[str, Any]) -> tuple[Output, Settings]:
    given = {**tables.get(name, {}), **options}
    outputs = {output.name: output for output in plan.outputs}
    source = str(given.pop("of", name))
    if source not in outputs:
        raise InputError(unknown("table", source, [*outputs, *(other for other in tables if other != name)]))
    return outputs[source], load(outputs[source].options, given)


@dataclass(frozen=True, eq=False)
class Stored:
    """What a project file keeps of a result: its summary, and shapes by output and options."""

    summary: Mapping[str, Any]
    shapes: Mapping[str, Shape]


class Result:
    """Made from a fit, or from what a project stored, in which case it estimates only if asked for more."""

    _KEPT_SHAPES = 48

    def __init__(
        self, plan: Plan, source: Fit | Stored, tables: Tables, seed: int, threads: int, cluster: str = ""
    ) -> None:
        self.plan, self.tables, self.seed, self.threads = plan, tables, seed, threads
        self.cluster = cluster
        self._fit: Fit | None = None if isinstance(source, Stored) else source
        self._stored = source if isinstance(source, Stored) else None
        self._shapes: dict[str, Shape] = {}
        self._estimating = threading.Lock()

    @property
    def has_fit(self) -> bool:
        return self._fit is not None

    @property
    def fit(self) -> Fit:
        return self.fitted(Workers(self.threads, cluster=self.cluster))

    def fitted(self, workers: Workers) -> Fit:
        with self._estimating, single_threaded_blas():
            if self._fit is None:
                final = deque(self.plan.estimate(self.seed, workers), 1)[0].fit
                assert final is not None
                self._fit = final()
        return self._fit

    @property
    def summary(self) -> dict[str, Any]:
        """The dictionary in `summary.json`."""
        if self._stored:
            return dict(self._stored.summary)
        return {"version": __version__, "seed": self.seed, **self.fit.summary, "notes": list(self.plan.notes)}

    @property
    def description(self) -> Description:
        return self.plan.describe(self.summary)

    @property
    def names(self) -> list[str]:
        """The tables that can be asked for."""
        return list(dict.fromkeys([*(output.name for output in self.plan.outputs), *self.tables]))

    def table(self, name: str, /, **options: Any) -> pd.DataFrame:
        """The frame in `<name>.csv`, for instance `table("responses", cumulative=True)`."""
        return self.shape(name, options).frame()

    def shape(self, name: str, options: Mapping[str, Any], workers: Workers | None = None) -> Shape:
        workers = workers or Workers(self.threads, cluster=self.cluster)
        with within(*(("tables", name) if name in self.tables else ())):
            output, settings = find_output(self.plan, self.tables, name, options)
            key = f"{output.name} {json.dumps(dump(settings), sort_keys=True)}"
            if (shape := self._known().get(key)) is None:
                fit = self.fitted(workers)
                with single_threaded_blas():
                    shape = output.compute(fit, settings, workers)
                if earlier := self._other_version:
                    caution = (
                        f"From Wold {__version__}, unlike the saved results ({earlier}). Run the model again."
                    )
                    shape = replace(shape, note=f"{caution} {shape.note}".strip())
                self._shapes = dict([*self._shapes.items(), (key, shape)][-self._KEPT_SHAPES :])
        return shape

    def to_store(self, workers: Workers) -> Stored:
        """Every table that `wold run` writes, and any other that has been looked at."""
        if self._stored and self._other_version:
            return self._stored  # what this version has added must not pass for that one's
        shapes = self._known()
        if self._stored is None:
            for name in [*(output.name for output in self.plan.outputs if output.written), *self.tables]:
                with suppress(InputError, Stopped):
                    workers.check()
                    self.shape(name, {}, workers)
                shapes |= self._shapes
        return Stored(self.summary, shapes)

    @property
    def _other_version(self) -> str | None:
        """The version that stored the results, if it may estimate differently."""
        version = self._stored and self._stored.summary.get("version")
        return str(version) if version and version != __version__ else None

    def _known(self) -> dict[str, Shape]:
        return {**(self._stored.shapes if self._stored else {}), **self._shapes}
