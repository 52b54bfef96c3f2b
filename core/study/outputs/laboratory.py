"""The outputs of Monte Carlo experiments."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from wold.core.indirect.bias import ESTIMATORS
from wold.core.indirect.experiment import Tally
from wold.core.indirect.falseness import HELD
from wold.core.indirect.power import POOLED, TESTS, Rate, rejection_rate
from wold.core.indirect.settings import Test
from wold.core.indirect.wald import LEVEL
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers
from wold.core.results.axes import Axis, long_frame
from wold.core.results.shapes import Curves, Table
from wold.core.study.plan import NoOptions, Output

MAIN = "main"
_COLUMNS = ["rejection_rate", *Rate._fields[1:]]


@dataclass(frozen=True, eq=False)
class TabledCurves(Curves):
    """Curves whose table has more to say than the chart."""

    table: pd.DataFrame | None = None

    def frame(self) -> pd.DataFrame:
        return super().frame() if self.table is None else self.table.copy()


@dataclass(frozen=True, eq=False)
class PowerStudy:
    """Its hypotheses are the levels of falseness, and then the rivals."""

    names: tuple[str, ...]
    true: Array
    levels: tuple[float, ...]
    points: Array  # [level, parameter]
    solvable: Sequence[bool]
    rivals: Mapping[str, Mapping[str, float]]  # their fitted parameters
    variants: Sequence[tuple[str, float]]  # the auxiliary model's name, and the per cent trimmed
    tests: tuple[Test, ...]
    flaw: str  # of a false model that cannot be tested
    tally: Tally | None = None

    @cached_property
    def rates(self) -> Array:
        """[hypothesis, variant, test, Rate]"""
        assert self.tally is not None
        totals = self.tally.totals
        found = [rejection_rate(self.tests[at[2]], totals[at]) for at in np.ndindex(totals.shape[:3])]
        return np.reshape(found, (*totals.shape[:3], -1))

    @property
    def warnings(self) -> list[str]:
        found = [
            f"At {level:g}% falseness the model {self.flaw}, so it cannot be tested."
            for level, solvable in zip(self.levels, self.solvable, strict=True)
            if not solvable
        ]
        if self.tally and self.tally.done < 19 and POOLED & {*self.tests} - {"lr"}:
            found.append(
                "A calibrated test that refits the errors has no rejection rate until there are 19 samples."
            )
        tested = self.rates[[*self.solvable, *[True] * len(self.rivals)]]
        if failed := int(tested[..., Rate._fields.index("failed")].max(initial=0)):
            found.append(
                f"A test failed on up to {failed:,} of the samples; the rates are of the rest (see the tables)."
            )
        return found

    @property
    def summary(self) -> dict[str, Any]:
        failed = int(self.rates[..., Rate._fields.index("failed")].max())
        return {"tests": list(self.tests), "most_failed": failed, "warnings": self.warnings}


def power_curves(fit: Any, options: NoOptions, workers: Workers) -> Curves:
    study: PowerStudy = fit.finding
    rates = study.rates[: len(study.levels), :1].transpose(1, 2, 0, 3)
    return _curves("Size and power", study, Axis("", ("",)), _tests(study, range(len(study.tests))), rates)


def power_table(fit: Any, options: NoOptions, workers: Workers) -> Table:
    study: PowerStudy = fit.finding
    rates = 100 * study.rates[: len(study.levels), 0]
    columns: dict[str, Array] = {"falseness": np.array(study.levels)}
    for t, test in enumerate(study.tests):
        columns |= {test: rates[:, t, 0], f"{test} ±": rates[:, t, 1]}
    legend = " ".join(f"{test}: {TESTS[test]}." for test in study.tests)
    return Table("Per cent rejected at the 5% level", pd.DataFrame(columns), f"{legend} {_note(study)}")


def power_by_auxiliary(fit: Any, options: NoOptions, workers: Workers) -> Curves:
    study: PowerStudy = fit.finding
    picked = {name: v for v, (name, trim) in enumerate(study.variants) if trim == study.variants[0][1]}
    return _by_variant(
        "Power by auxiliary model", study, Axis("auxiliary", tuple(picked)), [*picked.values()]
    )


def power_by_trimming(fit: Any, options: NoOptions, workers: Workers) -> Curves:
    trim = fit.finding.variants[0][1]
    lines = Axis("trim", (trim, 0.0), (f"{trim:g}% trimmed", "not trimmed"))
    return _by_variant("Power with and without trimming", fit.finding, lines, [0, 1])


def power_against(fit: Any, options: NoOptions, workers: Workers) -> Table:
    study: PowerStudy = fit.finding
    axes = Axis("model", tuple(study.rivals)), Axis("test", study.tests)
    frame = _frame(axes, study.rates[len(study.levels) :, 0])
    return Table("Power against mis-specified models", frame, _note(study))


def rival_parameters(fit: Any, options: NoOptions, workers: Workers) -> Table:
    rows = [(model, *each) for model, values in fit.finding.rivals.items() for each in values.items()]
    note = "The values that come closest to the true model. Other parameters are as given."
    return Table(
        "Mis-specified models as fitted", pd.DataFrame(rows, columns=["model", "name", "value"]), note
    )


def false_parameters(fit: Any, options: NoOptions, workers: Workers) -> Table:
    study: PowerStudy = fit.finding
    columns = {f"{level:g}%": point for level, point in zip(study.levels, study.points, strict=True)}
    frame = pd.DataFrame({"name": study.names, "true": study.true, **columns})
    note = f"Where the moves leave no solution, a parameter that they take past one is held at {HELD}."
    return Table("False parameters", frame, note)


def _tests(study: PowerStudy, rows: Sequence[int]) -> Axis:
    tests = tuple(study.tests[row] for row in rows)
    return Axis("test", tests, tuple(TESTS[test] for test in tests))


def _by_variant(title: str, study: PowerStudy, lines: Axis, variants: list[int]) -> Curves:
    """The likelihood ratio has no auxiliary model, and nothing to trim."""
    rows = [t for t, test in enumerate(study.tests) if test.startswith("wald")] or range(len(study.tests))
    rates = study.rates[np.ix_(range(len(study.levels)), variants, rows)].transpose(2, 1, 0, 3)
    return _curves(title, study, _tests(study, rows), lines, rates)


def _curves(title: str, study: PowerStudy, panels: Axis, lines: Axis, rates: Array) -> Curves:
    x = Axis("falseness", study.levels, caption="Falseness, per cent")
    table = _frame((panels, lines, x), rates).drop(columns="", errors="ignore")
    panels = Axis(panels.name, panels.keys, panels.titles, ("share rejected at 5%",) * len(panels))
    return TabledCurves(
        title, panels, lines, x, rates[..., 0], _COLUMNS[0], _note(study), rates[..., 1], LEVEL, table=table
    )


def _frame(axes: Sequence[Axis], rates: Array) -> pd.DataFrame:
    frame = long_frame(axes, dict(zip(_COLUMNS, np.moveaxis(rates, -1, 0), strict=True)))
    return frame.astype(dict.fromkeys(_COLUMNS[2:], int))


def _note(study: PowerStudy) -> str:
    assert study.tally is not None
    return " ".join([f"{study.tally.done:,} samples, with Monte Carlo standard errors.", *study.warnings])


def power_outputs(alternatives: bool, trimming: bool, rivals: bool) -> list[Output]:
    output = partial(Output, group="Power", reported=True)
    return [
        output("power", "Power curves", compute=power_curves),
        output("power_table", "Power table", compute=power_table, written=False),
        *[output("power_by_auxiliary", "By auxiliary model", compute=power_by_auxiliary)] * alternatives,
        *[output("power_by_trimming", "With and without trimming", compute=power_by_trimming)] * trimming,
        *[output("power_against", "Against other models", compute=power_against)] * rivals,
        *[Output("rival_parameters", "Other models as fitted", "Power", rival_parameters)] * rivals,
        Output("false_parameters", "False parameters", "Power", false_parameters),
    ]


@dataclass(frozen=True, eq=False)
class BiasStudy:
    names: tuple[str, ...]
    true: Array
    estimators: tuple[str, ...]
    tally: Tally | None = None

    @cached_property
    def columns(self) -> dict[str, Array]:
        """Each [estimator, parameter]."""
        assert self.tally is not None
        (n, first, second, fourth, at_bound), true = np.moveaxis(self.tally.totals, -1, 0), self.true
        with np.errstate(all="ignore"):
            bias, mse = first / n, second / n
            spreads = np.sqrt(np.maximum([mse - bias**2, fourth / n - mse**2], 0) / (n - 1))
            return {
                "true": np.broadcast_to(true, n.shape),
                "bias": bias,
                "bias_error": spreads[0],
                "bias_percent": np.where(true != 0, 100 * bias / np.abs(true), np.nan),
                "rmse": np.sqrt(mse),
                "rmse_error": spreads[1] / (2 * np.sqrt(mse)),
                "at_bound": at_bound.astype(int),
                "failed": (self.tally.done - n).astype(int),
            }

    def per_cent(self, column: str) -> Array:
        """Of the true values, for the parameters where those are not zero."""
        true = self.true
        return 100 * self.columns[column][:, true != 0] / np.abs(true[true != 0])

    @cached_property
    def averages(self) -> pd.DataFrame:
        def mean(column: str) -> Array:
            sizes = np.abs(self.per_cent(column))
            return sizes.mean(axis=1) if sizes.size else np.full(len(sizes), np.nan)

        columns = {"mean_absolute_bias_percent": mean("bias"), "bias_error_percent": mean("bias_error")}
        columns |= {"mean_rmse_percent": mean("rmse"), "failed": self.columns["failed"][:, 0]}
        return pd.DataFrame({"estimator": list(self.estimators), **columns})

    @property
    def summary(self) -> dict[str, Any]:
        counts = dict(zip(self.estimators, self.columns["failed"][:, 0].tolist(), strict=True))
        warnings = [
            f"{ESTIMATORS[key]} failed on {n:,} of the samples, which do not count."
            for key, n in counts.items()
            if n
        ]
        return {"failed": counts, "warnings": warnings}


def bias_table(fit: Any, options: NoOptions, workers: Workers) -> Table:
    study: BiasStudy = fit.finding
    axes = Axis("name", study.names), Axis("estimator", study.estimators)
    frame = long_frame(axes, {name: values.T for name, values in study.columns.items()})
    return Table("Bias and RMSE", frame, _bias_note(fit))


def bias_summary(fit: Any, options: NoOptions, workers: Workers) -> Table:
    note = "Noise alone gives a mean absolute bias of about 0.8 times its error."
    return Table("Averages over the parameters", fit.finding.averages, f"{_bias_note(fit)} {note}")


def bias_curves(fit: Any, options: NoOptions, workers: Workers) -> Curves:
    study: BiasStudy = fit.finding
    names = [name for name, true in zip(study.names, study.true, strict=True) if true]
    return Curves(
        "Bias and RMSE by parameter",
        Axis("measure", ("bias", "rmse"), ("Bias", "RMSE"), ("per cent of the true value",) * 2),
        Axis("estimator", study.estimators, tuple(ESTIMATORS[key] for key in study.estimators)),
        Axis("parameter", tuple(range(len(names))), tuple(name.removeprefix("stderr ") for name in names)),
        np.array([study.per_cent("bias"), study.per_cent("rmse")]),
        "per_cent",
        _bias_note(fit),
        np.array([study.per_cent("bias_error"), study.per_cent("rmse_error")]),
        0.0,
    )


def _bias_note(fit: Any) -> str:
    start = f"{fit.summary['samples']:,} samples of {fit.summary['periods']} periods, with Monte Carlo standard errors."
    return " ".join(
        [start, "Every search starts from the truth, within the same bounds.", *fit.summary["warnings"]]
    )


BIAS_OUTPUTS = (
    Output("bias_curves", "Bias by parameter", "Bias", bias_curves, written=False),
    Output("bias", "Bias and RMSE", "Bias", bias_table, reported=True),
    Output("bias_summary", "Averages", "Bias", bias_summary, reported=True),
)
