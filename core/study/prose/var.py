"""What the descriptions of all VARs share: the model, its identification and its bands."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from wold.core.errors import counted
from wold.core.identification.sample import NO_POINT
from wold.core.identification.settings import AB, Instrument, LongRun
from wold.core.settings import display_name
from wold.core.study.prose.forecast import forecast_prose
from wold.core.study.prose.words import (
    Description,
    Text,
    everything,
    fit_statistics,
    other_settings,
    paragraph,
    version_caution,
)
from wold.core.var.priors import Litterman, Minnesota

if TYPE_CHECKING:
    from wold.core.study.kinds.var_family import VarPlan

_COVERED = (
    *("variables", "lags", "sample", "constant", "trend", "seasonal", "exogenous", "exogenous_lags", "shocks"),
    *("restrictions", "scheme", "draws", "horizon", "forecast", "tables", "pandemic"),
)  # fmt: skip


def describe_var(plan: VarPlan, summary: Mapping[str, Any]) -> Description:
    settings = plan.settings
    series = (*settings.variables, *settings.exogenous, *getattr(settings.scheme, "series", ()))
    assumptions = [
        *map(paragraph, plan.forecast_notes),
        *forecast_prose(settings.forecast, settings.variables, plan.dataset),
    ]
    return Description(display_name(type(settings)), list(_method(plan, summary)), assumptions, series)


def _method(plan: VarPlan, summary: Mapping[str, Any]) -> Iterator[Text]:
    settings, estimator = plan.settings, plan.estimator
    yield from version_caution(summary)
    others = other_settings(settings, (*_COVERED, *settings.described))
    yield paragraph(
        *_model(plan, summary),
        *estimator.describe(summary),
        others,
        *_estimation(plan, summary),
        fit_statistics(summary),
    )
    last = [*plan.scheme.notes, *_uncertainty(plan, summary)]
    if settings.active_restrictions:
        yield from _restrictions(plan)
    else:
        last.insert(0, _scheme(plan))
    yield paragraph(*last)


def _model(plan: VarPlan, summary: Mapping[str, Any]) -> Iterator[str]:
    settings, variables = plan.settings, plan.history.variables
    lags = counted(settings.lags, "lag")
    terms = [lags, *["a constant"] * settings.constant, *["a linear trend"] * settings.trend]
    terms += ["centred seasonal dummies"] * settings.seasonal
    named = [
        name if label == name else f"{label} ({name})"
        for name, label in zip(variables.names, variables.labels, strict=True)
    ]
    yield f"The model is a {settings.noun} in {everything(named)}, with {everything(terms)}."
    if settings.exogenous:
        where = f"lag{'s' * (len(settings.exogenous_lags) > 1)} {everything(settings.exogenous_lags)}"
        yield f"It takes {everything(settings.exogenous)} as exogenous, at {where}."
    first, last = summary["estimation_sample"]
    frequency = plan.history.first.frequency.value
    yield f"It explains {summary['observations']:,} {frequency} observations, from {first} to {last}."


def _estimation(plan: VarPlan, summary: Mapping[str, Any]) -> Iterator[str]:
    prior = getattr(plan.settings, "prior", None)
    if not isinstance(prior, Litterman):  # whose notes are advice on the settings
        yield from plan.estimator.notes
    if "rank" in summary and getattr(plan.settings, "rank", 0) is None:
        yield "The trace test at 5% chose the rank."
    if onset := plan.estimator.onset:
        yield (
            f"Shocks from {onset} on are scaled up and fade back (Lenza and Primiceri), so those dates weigh less, "
            "and responses are to shocks of ordinary size."
        )
        if not isinstance(prior, Minnesota):
            yield "The scales are held at their mode under a Minnesota prior."


def _restrictions(plan: VarPlan) -> Iterator[Text]:
    assumptions, shocks = plan.scheme.assumptions, plan.scheme.shocks
    assert assumptions
    subject = f"The {everything(shocks)} shock{'s are' if len(shocks) > 1 else ' is'}"
    yield Text("body", f"{subject} identified by these restrictions, where horizon 0 is impact:")
    for restriction in assumptions.restrictions:
        yield Text("item", restriction.sentence)


def _scheme(plan: VarPlan) -> str:
    settings, shocks = plan.settings, plan.scheme.shocks
    match scheme := settings.scheme:
        case Instrument():
            text = f"Identification uses {everything(scheme.series)} as external instrument"
            text += f"{'s' * (len(scheme.series) > 1)} for the {everything(shocks)} shock{'s' * (len(shocks) > 1)}."
        case AB():
            entries = [
                f"{letter}[{row}, {column}] {'is free' if value == 'free' else f'= {value:g}'}"
                for letter, matrix in (("A", scheme.a), ("B", scheme.b))
                for row, cells in matrix.items()
                for column, value in cells.items()
            ]
            text = "Residuals e and shocks u satisfy A e = B u, where A is the identity and B a free diagonal"
            text += f", except that {everything(entries)}." if entries else "."
        case LongRun():
            text = "Identification is by long-run restrictions, after Blanchard and Quah."
        case _:
            text = "Identification is recursive, by the Cholesky factor of the residual covariance."
    return text


def _uncertainty(plan: VarPlan, summary: Mapping[str, Any]) -> Iterator[str]:
    settings, count = plan.settings, summary["draws"]
    if summary.get("identification") == "set":
        yield (
            "Rotations have a uniform prior, as in Arias, Rubio-Ramírez and Waggoner (2018), "
            "so the bands reflect that prior as well as the data."
        )
        if (stated := plan.scheme.assumptions) and any(
            restriction.dated for restriction in stated.restrictions
        ):
            yield "Narrative restrictions follow Antolín-Díaz and Rubio-Ramírez (2018)."
    if not count:
        yield "Responses and decompositions are point estimates alone."
        return
    effective = summary["effective_draws"]
    worth = f", worth {effective:,.0f} independent ones" if effective < 0.995 * count else ""
    if settings.bayesian:
        at_mean = (
            isinstance(getattr(settings, "prior", None), Litterman)
            and summary.get("identification") == "point"
        )
        if at_mean and NO_POINT not in summary.get("warnings", ()):
            yield "Estimates are at the posterior mean of the coefficients and the covariance."
            yield f"The 68% and 90% credible bands are from {count:,} draws{worth}."
        else:
            yield f"Results are posterior medians with 68% and 90% credible bands, from {count:,} draws{worth}."
    else:
        bootstrap = "moving-block" if isinstance(settings.scheme, Instrument) else "residual"
        yield f"The 68% and 90% bands are percentiles of {count:,} {bootstrap} bootstrap replications{worth}."
        if summary.get("identification") == "set":
            yield "Estimates are their medians."
    if isinstance(settings.scheme, Instrument) and len(settings.scheme.variables) == 1:
        yield "The bands of responses, variance shares and shocks are corrected to allow for a weak instrument."
    if "block_length" in summary:
        yield f"The bootstrap has blocks of {counted(summary['block_length'], 'period')}."
    if summary.get("sampler") == "rejection":
        yield f"The restrictions held in {100 * summary['acceptance']:.2g}% of the candidates tried."
    if "r_hat" in summary:
        yield f"Independent runs of the sampler have an R-hat of {summary['r_hat']:.3f}."
