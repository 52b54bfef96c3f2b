"""What an external instrument adds to a model's results: its first stage, and bands that allow for its weakness."""

from dataclasses import asdict, replace

import numpy as np
import pandas as pd

from wold.core.identification.first_stage import WEAK_F, weakness
from wold.core.identification.instrument import Instrumented
from wold.core.identification.weak import Strength, strength, unbound
from wold.core.numerics.parallel import Workers
from wold.core.results.shapes import Bands, Table
from wold.core.study.fit import LinearFit
from wold.core.study.plan import NoOptions, Output


def instrument_strength(fit: LinearFit) -> Strength | None:
    """For a model whose one shock is instrumented, and that has draws."""
    model = fit.model
    if not isinstance(fit.scheme, Instrumented) or len(model.shocks) > 1 or model.weights.effective < 2:
        return None
    assert fit.details is not None
    return strength(model.impact, fit.details, model.weights.values)


def vetted(bands: Bands, fit: LinearFit) -> Bands:
    """Say how the bands treat an instrument, and open those of several shocks that are weakly identified."""
    if not isinstance(fit.scheme, Instrumented) or not fit.model.weights.values.any():
        return bands
    title, several = f"{bands.title} (unbounded bands)", len(fit.model.shocks) > 1
    if several and fit.summary["weak_instrument"]:
        unbound(bands.values, bands.shares)
        note = "Weak instruments for several shocks give no valid bounds. Instrument one shock at a time."
    elif np.isinf(bands.values).any():
        note = "A band that fills its panel is unbounded: the instrument is too weak to set the shock's size."
    else:
        title, note = bands.title, "The bands allow for a weak instrument." * (not several)
    return replace(bands, title=title, note=f"{bands.note} {note}".strip())


def first_stage_table(fit: LinearFit, options: NoOptions, workers: Workers) -> Table:
    scheme = fit.scheme
    assert isinstance(scheme, Instrumented)
    stages, joint = scheme.first_stages(fit.reduced)
    frame = pd.DataFrame(map(asdict, stages))
    if len(stages) > 1:
        frame["cragg_donald_f"] = joint
    frame["observations"] = len(scheme.rows)
    frame["first"], frame["last"] = fit.summary["instrument_sample"]
    verdict = (
        weakness(stages, joint)
        or f"The robust F is above {WEAK_F:.0f}, the usual mark of a strong instrument."
    )
    return Table("First stage", frame, f"The residual regressed on {', '.join(scheme.series)}. {verdict}")


FIRST_STAGE = Output("first_stage", "First stage", "Identification", first_stage_table)
