"""A model's result: its outputs, each computed when first asked for."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from wold.core import __version__
from wold.core.errors import InputError, unknown, within
from wold.core.numerics.parallel import Workers, single_threaded_blas
from wold.core.results.shapes import Shape
from wold.core.settings import Settings, dump, load
from wold.core.study.plan import Fit, Output, Plan

Tables = Mapping[str, Mapping[str, Any]]
"""A model's further tables: for each file name, the output it is `of`, and that output's options."""


def find_output(plan: Plan, tables: Tables, name: str, options: Mapping[str, Any]) -> tuple[Output, Settings]:
    given = {**tables.get(name, {}), **options}
    outputs = {output.name: output for output in plan.outputs}
    source = str(given.pop("of", name))
    if source not in outputs:
        raise InputError(unknown("table", source, [*outputs, *(other for other in tables if other != name)]))
    return outputs[source], load(outputs[source].options, given)


class Result:
    _KEPT_SHAPES = 24

    def __init__(self, plan: Plan, fit: Fit, tables: Tables, seed: int, threads: int) -> None:
        self.plan, self.fit, self.tables = plan, fit, tables
        self.seed, self.threads = seed, threads
        self._shapes: dict[str, Shape] = {}

    @property
    def summary(self) -> dict[str, Any]:
        """The dictionary in `summary.json`."""
        return {
            "version": __version__,
            "seed": self.seed,
            **self.fit.summary,
            "notes": list(self.plan.notes),
        }

    @property
    def names(self) -> list[str]:
        """The tables that can be asked for."""
        return list(dict.fromkeys([*(output.name for output in self.plan.outputs), *self.tables]))

    def table(self, name: str, /, **options: Any) -> pd.DataFrame:
        """The frame in `<name>.csv`, for instance `table("responses", cumulative=True)`."""
        return self.shape(name, options).frame()

    def shape(self, name: str, options: Mapping[str, Any], workers: Workers | None = None) -> Shape:
        with within(*(("tables", name) if name in self.tables else ())):
            output, settings = find_output(self.plan, self.tables, name, options)
            key = f"{output.name} {dump(settings)}"
            if (shape := self._shapes.get(key)) is None:
                with single_threaded_blas():
                    shape = output.compute(self.fit, settings, workers or Workers(self.threads))
                self._shapes = dict([*self._shapes.items(), (key, shape)][-self._KEPT_SHAPES :])
        return shape
