"""The probabilities of events, in the baseline and each scenario."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from wold.core.dynamics.scenarios.outlook import BASELINE
from wold.core.dynamics.scenarios.settings import Event
from wold.core.dynamics.scenarios.units import Measure, source_label
from wold.core.errors import listing
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers
from wold.core.results.shapes import Table
from wold.core.study.fit import LinearFit
from wold.core.study.outputs.projections import outlook_of, projection_of
from wold.core.study.outputs.scenarios import OneScenario, cautioned, chosen_scenarios


def events(fit: LinearFit, options: OneScenario, workers: Workers) -> Table:
    outlook, rows = outlook_of(fit), []
    names = list(dict.fromkeys([BASELINE, *chosen_scenarios(outlook, options.scenario)]))
    for name in names:
        projection = projection_of(fit, outlook, name, workers)
        shares = projection.weights.values / projection.weights.values.sum()
        for position, event in enumerate(outlook.settings.events):
            workers.check()
            variable, measure, dates = outlook.event(event)
            happens = _happens(event, measure.of(projection.paths.values[:, variable], dates))
            labels = [str(date) for date in dates]
            if event.when != "each" and len(dates) > 1:
                happens = (np.any if event.when == "any" else np.all)(happens, axis=0)[None]
                labels = [f"{event.when} of {labels[0]}..{labels[-1]}"]
            words = _describe(event, measure, len(dates[0].steps) > 1)
            for label, row in zip(labels, happens, strict=True):
                probability = 1.0 if row.all() else float(shares @ row)
                error = np.linalg.norm(shares * (row - probability))
                rows.append((position + 1, words, label, name, probability, error))
    frame = pd.DataFrame(rows, columns=["number", "event", "date", "scenario", "probability", "std_error"])
    if approximate := [name for name in names if projection_of(fit, outlook, name, workers).approximate]:
        frame["caution"] = np.where(frame["scenario"].isin(approximate), "approximate", "")
    note = "A probability is the weighted share of paths."
    frame = frame.sort_values("number", kind="stable", ignore_index=True)
    return cautioned(Table("Probabilities of events", frame, note), fit, outlook, names, workers)


def _happens(event: Event, values: Array) -> NDArray[np.bool_]:
    """A value that is assumed to be at the threshold is on neither side of it, whatever the rounding."""
    happens = np.ones(values.shape, bool)
    for bound, sign in ((event.above, 1), (event.below, -1)):
        if bound is not None:
            happens &= sign * (values - bound) > 1e-7 * (abs(bound) + np.median(np.abs(values)))
    return happens


def _describe(event: Event, measure: Measure, yearly: bool) -> str:
    units = measure.describe(yearly)
    bounds = listing(
        f"{word} {bound:g}"
        for word, bound in (("above", event.above), ("below", event.below))
        if bound is not None
    )
    name = source_label(measure.series, measure.units) or measure.series.label
    return f"{name}{f' ({units})' if units else ''} {bounds}"
