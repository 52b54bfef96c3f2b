"""The outputs of the indirect Wald test."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from wold.core.indirect.verdict import Verdict
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers
from wold.core.results.axes import Axis
from wold.core.results.draws import Weights
from wold.core.results.shapes import Curves, Table, Tested
from wold.core.study.plan import NoOptions, Output

_HYPOTHESES = {
    "exact": "The errors are recovered exactly, refitted and resampled.",
    "liml": "The errors are recovered by LIML, refitted and resampled.",
    "given": "Every parameter is held as given, those of the error processes too.",
}


def wald_table(fit: Any, options: NoOptions, workers: Workers) -> Table:
    verdict: Verdict = fit.finding
    rows = [
        (f.name, verdict.outcome.wald, f.p_value, f.std_error, f.transformed, f.critical, len(f.statistics))
        for f in verdict.forms
    ]
    columns = ["form", "wald", "p_value", "std_error", "transformed_wald", "wald_95", "samples"]
    return Table("Indirect Wald test", pd.DataFrame(rows, columns=columns), _note(fit))


def wald_distribution(fit: Any, options: NoOptions, workers: Workers) -> Tested:
    verdict: Verdict = fit.finding
    forms = verdict.forms
    titles = tuple(
        f"{f.name.capitalize()}: p = {f.p_value:.3f}, transformed {f.transformed:.2f}" for f in forms
    )
    return _tested(
        "The Wald statistic under the model",
        Axis("form", tuple(form.name for form in forms), titles),
        [form.statistics for form in forms],
        np.array([(0, form.critical) for form in forms]),
        np.full(len(forms), verdict.outcome.wald),
        _note(fit),
        workers,
    )


def feature_table(fit: Any, options: NoOptions, workers: Workers) -> Table:
    verdict: Verdict = fit.finding
    simulated = _simulated(verdict)[0]
    frame = feature_frame(verdict.features, verdict.outcome.features, simulated.mean(axis=1), simulated)
    return Table("Features: data and model", frame, _bounds_note(verdict))


def feature_frame(names: Sequence[str], data: Array, mean: Array, simulated: Array) -> pd.DataFrame:
    """Each feature of the data against the bounds that hold 95% of `simulated` [feature, sample]."""
    low, high = np.quantile(simulated, [0.025, 0.975], axis=1)
    columns = {"feature": names, "data": data, "simulated": mean, "lower": low, "upper": high}
    columns["t"] = (data - mean) / simulated.std(axis=1, ddof=1)
    return pd.DataFrame(columns | {"inside": np.where((low <= data) & (data <= high), "yes", "no")})


def feature_distributions(fit: Any, options: NoOptions, workers: Workers) -> Tested:
    verdict: Verdict = fit.finding
    (simulated, bounds), features = _simulated(verdict), Axis("feature", verdict.features)
    title, note = "Each feature under the model", _bounds_note(verdict)
    return _tested(title, features, list(simulated), bounds, verdict.outcome.features, note, workers)


def process_table(fit: Any, options: NoOptions, workers: Workers) -> Table:
    recovery, recovered = fit.finding.recovery, fit.finding.outcome.recovered
    rows = [
        (f"{each.name} on {each.name}(-{lag})", given, fitted)
        for each in recovery.processes
        for lag, given, fitted in zip(
            each.lags,
            each.coefficients(recovery.solved.matrix),
            each.coefficients(recovered.matrix),
            strict=True,
        )
    ]
    sizes = np.linalg.norm(recovery.solved.solution.factor[recovery.layout.shocks], axis=1)
    spreads = recovered.process.innovations.std(axis=0, ddof=1)
    rows += zip(
        [f"stderr {name}" for name in recovery.solved.subject.active_shocks], sizes, spreads, strict=True
    )
    note = "A process with a unit root keeps it. Standard deviations are over the dates that are resampled."
    return Table("Error processes", pd.DataFrame(rows, columns=["name", "given", "refitted"]), note)


def error_paths(fit: Any, options: NoOptions, workers: Workers) -> Curves:
    verdict, recovery = fit.finding, fit.finding.recovery
    names = Axis("error", tuple(each.name for each in recovery.processes))
    return _paths("Recovered errors", names, verdict, recovery.layout.lost, verdict.outcome.recovered.errors)


def innovation_paths(fit: Any, options: NoOptions, workers: Workers) -> Curves:
    verdict, recovery = fit.finding, fit.finding.recovery
    shocks, values = (
        Axis("shock", recovery.solved.subject.active_shocks),
        verdict.outcome.recovered.innovations.T,
    )
    return _paths("Recovered innovations", shocks, verdict, recovery.layout.first, values)


def _paths(title: str, panels: Axis, verdict: Verdict, lost: int, values: Array) -> Curves:
    assert verdict.first is not None
    dates = Axis("date", (verdict.first + lost).run(values.shape[1]))
    return Curves(title, panels, Axis("source", ("recovered",)), dates, values[:, None], reference=0.0)


def _simulated(verdict: Verdict) -> tuple[Array, Array]:
    simulated = verdict.outcome.reference.features[:, verdict.outcome.reference.kept]
    return simulated, np.quantile(simulated, [0.025, 0.975], axis=1).T


def _tested(
    title: str, panels: Axis, draws: list[Array], bounds: Array, data: Array, note: str, workers: Workers
) -> Tested:
    curves = [Weights(np.ones(len(row))).density("", panels, np.array([row]), workers) for row in draws]
    grid, density = (np.vstack([getattr(curve, part) for curve in curves]) for part in ("grid", "density"))
    return Tested(title, panels, grid, density, bounds, data, note)


def _note(fit: Any) -> str:
    verdict: Verdict = fit.finding
    trust = "Trust the first p-value: the conventional one need not have the right size." * (
        len(verdict.forms) > 1
    )
    parts = [f"{verdict.headline}.", _HYPOTHESES[fit.summary["errors"]], trust, *verdict.warnings]
    return " ".join(filter(None, parts))


def _bounds_note(verdict: Verdict) -> str:
    simulated, bounds = _simulated(verdict)
    outside = int(
        ((verdict.outcome.features < bounds[:, 0]) | (verdict.outcome.features > bounds[:, 1])).sum()
    )
    return (
        f"{outside} of {len(bounds)} features of the data lie outside the bounds that hold 95% of "
        f"{simulated.shape[1]:,} simulations. The test judges them jointly, so it can reject with all inside."
    )


_GROUP = "Wald test"
WALD_OUTPUTS = (
    Output("wald_distribution", "Distribution", _GROUP, wald_distribution, reported=True),
    Output("wald", "Statistics", _GROUP, wald_table, reported=True),
    Output("feature_distributions", "Where the model fails", _GROUP, feature_distributions, written=False),
    Output("features", "Features", _GROUP, feature_table, reported=True),
)
ERROR_OUTPUTS = (
    Output("error_processes", "Error processes", "Errors", process_table, reported=True),
    Output("errors", "Recovered errors", "Errors", error_paths),
    Output("innovations", "Innovations", "Errors", innovation_paths),
)
