"""How one result appears in a report: as a numbered chart, a table, or both."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from wold.core.results.shapes import Bands, Overlay, Shape, Table
from wold.core.settings import Settings
from wold.core.study.export import digests
from wold.core.study.export.blocks import TABLE_CHARACTERS, Figure, Tabular
from wold.core.study.export.formats import printable
from wold.core.study.export.printed import Printed, printed
from wold.core.study.outputs.fans import FanOptions
from wold.core.study.plan import Layout
from wold.core.study.result import Result

_MOST_ROWS = 100


@dataclass
class Exhibits:
    """Numbers the charts and the tables."""

    counts: dict[str, int] = field(default_factory=lambda: {"Chart": 0, "Table": 0})

    def of(
        self, result: Result, layout: Layout, options: Settings, title: str, shape: Shape
    ) -> Iterator[Figure | Tabular]:
        most, choices = result.description.most_variables, result.plan.choices
        match layout, shape:
            case "events", _:
                table, note = digests.events(shape.frame())
                yield from self.table(title, table, f"{note} {shape.note}")
            case _, Table(data=frame, note=note):
                if layout == "row_per_variable" and most and len(frame) > most:
                    frame, note = frame[:most], f"{note} The first {most} of {len(frame)} variables."
                yield from self.frame(
                    title, frame, note, (*choices.get("variable", ()), *choices.get("shock", ()))
                )
            case "shares", Bands():
                history = getattr(result.plan, "history", None)
                few, cut = _first_variables(shape, most)
                table, note = digests.variance(few, history.first.frequency.per_year if history else 4)
                yield from self.table(title, table, f"{note} {shape.note} {cut}")
            case _ if isinstance(options, FanOptions):
                yield from self._forecast(title, shape, options.by != "period", most)
            case _:
                yield self._chart(title, shape, None if layout == "every_panel" else most)

    def frame(
        self, title: str, frame: pd.DataFrame, note: str, names: Sequence[str] = ()
    ) -> Iterator[Tabular]:
        filled = frame.loc[:, frame.notna().any().to_numpy()] if len(frame) else frame
        return self.table(title, printed(filled, names), note)

    def table(self, title: str, table: Printed, note: str = "") -> Iterator[Tabular]:
        if len(table.rows) > _MOST_ROWS:
            note = f"The first {_MOST_ROWS} of {len(table.rows):,} rows. {note}"
            table = replace(table, rows=table.rows[:_MOST_ROWS])
        caption, parts = self._caption("Table", title), table.folded(TABLE_CHARACTERS).split(TABLE_CHARACTERS)
        for part in parts:
            more = "" if part is parts[0] else " (continued)"
            yield Tabular(caption + more, part, printable(note.strip()) if part is parts[-1] else "")

    def _forecast(
        self, title: str, shape: Shape, yearly: bool, most: int | None
    ) -> Iterator[Figure | Tabular]:
        """A few years read best as a table."""
        layers = shape.layers if isinstance(shape, Overlay) else {"": shape}
        cuts = {
            name: _first_variables(bands, most) for name, bands in layers.items() if isinstance(bands, Bands)
        }
        first, cut = next(iter(cuts.values()))
        if yearly:
            table, note = digests.years({name: bands for name, (bands, _) in cuts.items()})
            yield from self.table(title, table, f"{note} {shape.note} {cut}")
        elif isinstance(shape, Overlay):
            yield self._chart(title, shape if first.zero_line else _one_fan(shape), most)
        else:
            yield self._chart(title, shape, most)
            table, note = digests.periods(first)
            yield from self.table(title, table, f"{note} {cut}")

    def _chart(self, title: str, shape: Shape, most: int | None) -> Figure:
        return Figure(self._caption("Chart", title), shape, most)

    def _caption(self, kind: str, title: str) -> str:
        self.counts[kind] += 1
        return printable(f"{kind} {self.counts[kind]}. {title}")


def _one_fan(scenarios: Overlay) -> Overlay:
    """The baseline's fan, and a line for each scenario: on paper, several fans hide one another."""
    (name, baseline), *others = scenarios.layers.items()
    lines = {
        key: replace(bands, values=np.where(np.arange(bands.values.shape[-1]), np.nan, bands.values))
        for key, bands in others
    }
    return replace(scenarios, layers={name: baseline, **lines})


def _first_variables(bands: Bands, most: int | None) -> tuple[Bands, str]:
    variables, *rest = bands.panels
    if most is None or len(variables) <= most:
        return bands, ""
    few = replace(bands, panels=(variables.take(range(most)), *rest), values=bands.values[:most])
    return few, f"The first {most} of {len(variables)} variables."
