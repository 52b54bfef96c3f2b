"""What all VARs share: a reduced form, then an identification scheme, ending in the common form."""

from collections.abc import Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Annotated, Any, ClassVar, Protocol

from wold.core.data.periods import Period
from wold.core.data.series import Dataset
from wold.core.dynamics.history import History
from wold.core.dynamics.scenarios.settings import ForecastSettings
from wold.core.dynamics.terms import MAX_HORIZON
from wold.core.errors import InputError, listing
from wold.core.identification.sample import MAX_BYTES, Sample, Scheme, most_draws
from wold.core.identification.schemes import choose_scheme
from wold.core.identification.settings import StructuralSettings
from wold.core.numerics.parallel import Workers
from wold.core.settings import about, fields
from wold.core.study.fit import LinearFit
from wold.core.study.outputs.evaluation import evaluation_outputs
from wold.core.study.outputs.forecasts import check_forecast, forecast_outputs
from wold.core.study.outputs.parameters import PARAMETER_OUTPUTS, quantity_names
from wold.core.study.outputs.past import PAST_OUTPUTS
from wold.core.study.outputs.priors import SHOCK_SCALE
from wold.core.study.outputs.responses import RESPONSE_OUTPUTS
from wold.core.study.outputs.schemes import scheme_outputs
from wold.core.study.outputs.specification import specification_outputs
from wold.core.study.plan import Fit, FurtherTables, LazyNames, Output, Plan, Progress
from wold.core.study.prose.var import describe_var
from wold.core.study.prose.words import Description
from wold.core.var.reduced_form import ReducedForm
from wold.core.var.regressors import ignored_seasons
from wold.core.var.sample import build_history
from wold.core.var.schedule import EvaluationSettings, judging_schedule

MAX_DRAWS = 5_000_000
_READ_BY_OUTPUTS_ALONE = ("horizon", "forecast", "tables", "evaluation")


class Estimator(Protocol):
    """The part that differs between kinds of VAR, already checked against the data."""

    @property
    def onset(self) -> Period | None:
        """The date in 2020 from which it scales the shocks, if it does."""

    @property
    def notes(self) -> Sequence[str]: ...

    @property
    def outputs(self) -> Sequence[Output]: ...

    def reduced_form(self, seed: int, workers: Workers) -> Generator[Progress, None, ReducedForm]: ...

    def summary(self, reduced: Any) -> Mapping[str, Any]: ...

    def describe(self, summary: Mapping[str, Any]) -> Iterator[str]:
        """The sentences of a report that say how it estimates."""


class VarModel(StructuralSettings, frozen=True, kw_only=True, tag_field="kind"):
    noun: ClassVar[str] = "vector autoregression"
    bayesian: ClassVar[bool] = False
    described: ClassVar[tuple[str, ...]] = ()  # by its estimator; a report lists any other setting by name

    draws: Annotated[
        int,
        about(
            "Draws",
            "Accepted draws. More are made if under a quarter of them are effective.",
            section="Simulation",
            ge=1,
            le=MAX_DRAWS,
        ),
    ] = 2000
    horizon: Annotated[
        int,
        about(
            "Horizon",
            "The last period of the responses; 0 is impact.",
            section="Simulation",
            ge=0,
            le=MAX_HORIZON,
        ),
    ] = 40
    forecast: Annotated[ForecastSettings, about("Forecast", "", section="Forecast")] = ForecastSettings()
    evaluation: Annotated[
        EvaluationSettings, about("Evaluation", "", section="Out-of-sample evaluation", advanced=True)
    ] = EvaluationSettings()
    tables: FurtherTables = {}  # noqa: RUF012

    def estimator(self, history: History) -> Estimator:
        raise NotImplementedError

    def prepare(self, dataset: Dataset, folder: Path) -> Plan:
        history = build_history(self, dataset)
        if self.draws > (most := most_draws(history, self.horizon)):
            raise InputError(f"At this size, {most:,} draws fill the limit of {MAX_BYTES >> 30} GB.", "draws")
        judging_schedule(self.evaluation, history, dataset)  # refuses impossible origins before any work
        estimator, scheme = self.estimator(history), choose_scheme(self, history, dataset)
        notes = check_forecast(self.forecast, history, scheme.shocks, dataset)
        return VarPlan(self, dataset, history, estimator, scheme, notes)


@dataclass(frozen=True, eq=False)
class VarPlan:
    settings: VarModel
    dataset: Dataset
    history: History
    estimator: Estimator
    scheme: Scheme
    forecast_notes: tuple[str, ...]

    @property
    def notes(self) -> Sequence[str]:
        seasonal = listing(ignored_seasons(self.history), most=4)
        advice = (
            [f"There is a strong seasonal pattern in {seasonal}. Add seasonal dummies."] if seasonal else []
        )
        return (*advice, *self.estimation_notes, *self.scheme.notes, *self.forecast_notes)

    @property
    def estimation_notes(self) -> Sequence[str]:
        scaled = (
            f"Shocks from {self.estimator.onset} on are scaled up and fade back (Lenza and Primiceri), so those "
            "dates weigh less in estimates and tests, and responses are to shocks of ordinary size. To weigh all "
            'dates alike, as other programs do, set 2020 shock scale to off (pandemic = "off").'
        )
        return (*self.estimator.notes, *([scaled] if self.estimator.onset else []))

    @property
    def outputs(self) -> Sequence[Output]:
        settings = self.settings
        outputs = (
            *RESPONSE_OUTPUTS,
            *PAST_OUTPUTS,
            *forecast_outputs(settings, self.history),
            *PARAMETER_OUTPUTS,
            *scheme_outputs(self.scheme, self.estimator),
            *([SHOCK_SCALE] if self.estimator.onset else []),
            *specification_outputs(settings),
            *evaluation_outputs(settings),
            *self.estimator.outputs,  # each replaces any other of its name
        )
        return tuple({output.name: output for output in outputs}.values())

    @cached_property
    def choices(self) -> Mapping[str, Sequence[str]]:
        history = self.history
        return {
            "variable": history.variables.names,
            "shock": self.scheme.shocks,
            "quantity": LazyNames(
                partial(quantity_names, history, self.scheme.shocks, self.settings.horizon)
            ),
            "period": history.dates.names,
            "scenario": tuple(self.settings.forecast.scenarios),
        }

    def describe(self, summary: Mapping[str, Any]) -> Description:
        return describe_var(self, summary)

    def estimate(self, seed: int, workers: Workers) -> Iterator[Progress]:
        reduced = yield from self.estimator.reduced_form(seed, workers)
        for sample in self.scheme.sample(reduced, self.settings.draws, seed, workers):
            # Bands from a handful of effective draws would mislead, even for a moment.
            ready = sample.done == 1 or sample.has_point or sample.effective >= 50
            yield Progress(
                sample.done,
                self._status(sample),
                partial(self._fit, reduced, sample, seed) if ready else None,
            )

    def adopt(self, fit: Fit) -> Fit | None:
        if (
            not isinstance(fit, LinearFit)
            or type(fit.settings) is not type(self.settings)
            or fit.dataset is not self.dataset
        ):
            return None
        keys = (key for key in fields(type(self.settings)) if key not in _READ_BY_OUTPUTS_ALONE)
        same = all(getattr(fit.settings, key) == getattr(self.settings, key) for key in keys)
        return replace(fit, settings=self.settings) if same else None

    def _status(self, sample: Sample) -> str:
        if sample.status:
            return sample.status
        count, wanted = len(sample.draws) - sample.has_point, self.settings.draws
        if not wanted:
            return "Point estimate"
        parts = [f"{count:,} of {wanted:,} draws" if count < wanted else f"{count:,} draws"]
        if "acceptance" in sample.summary:
            parts.append(_pass_rate(sample.summary["acceptance"]))
        parts.append(f"{sample.effective:,.0f} effective")
        if "r_hat" in sample.summary:
            parts.append(f"R-hat {sample.summary['r_hat']:.3f}")
        return " · ".join(parts)

    def _fit(self, reduced: ReducedForm, sample: Sample, seed: int) -> LinearFit:
        history = self.history
        own = self.estimator.summary(reduced)
        summary = {
            "draws": len(sample.draws) - sample.has_point,
            "effective_draws": round(sample.effective, 1),
            "acceptance": 1.0,
            **sample.summary,
            "observations": history.periods,
            "estimation_sample": [str(history.first), str(history.last)],
            **own,
        }
        if "warnings" in own:
            summary["warnings"] = [*own["warnings"], *sample.summary.get("warnings", ())]
        model = sample.model(history, self.scheme.shocks, reduced)
        return LinearFit(
            model,
            self.settings,
            self.dataset,
            self.estimator,
            reduced,
            self.scheme,
            seed,
            summary,
            sample.draws.component,
            sample.details,
        )


def _pass_rate(rate: float) -> str:
    if not 0 < rate < 1e-4:
        return f"{100 * rate:.3g}% pass"
    return f"1 in {float(f'{1 / rate:.2g}'):,.0f} pass" if rate > 1e-12 else f"1 in {1 / rate:.1e} pass"
