"""The methods of a VAR or VECM, in prose."""

from collections.abc import Iterator, Mapping
from typing import Any

from wold.core.equations.residuals import counted
from wold.core.identification.assumptions import read_assumptions
from wold.core.identification.settings import AB, Instrument, LongRun
from wold.core.study.export.blocks import Text
from wold.core.study.export.wording import everything, fit_statistics, in_words, other_settings
from wold.core.study.kinds.bvar import Bvar
from wold.core.study.kinds.var import Var
from wold.core.study.kinds.var_family import VarPlan
from wold.core.study.kinds.vecm import Vecm
from wold.core.var.priors import Litterman, Minnesota

_COVERED = (
    *(
        "variables",
        "lags",
        "sample",
        "constant",
        "trend",
        "seasonal",
        "exogenous",
        "exogenous_lags",
        "shocks",
    ),
    *("restrictions", "scheme", "draws", "horizon", "forecast", "tables", "prior", "bias_correction", "rank"),
    "restricted",
)
_HYPERPARAMETERS = {
    "tightness": "overall tightness λ",
    "sum_of_coefficients": "sum-of-coefficients weight μ",
    "single_unit_root": "single-unit-root weight δ",
}


def var_methods(plan: VarPlan, summary: Mapping[str, Any]) -> Iterator[Text]:
    settings = plan.settings
    first = [*_model(plan, summary), *_estimator(plan, summary), other_settings(settings, _COVERED)]
    yield Text("body", " ".join(filter(None, [*first, *plan.estimator.notes, fit_statistics(summary)])))
    last = [*plan.scheme.notes, *_uncertainty(plan, summary)]
    if settings.active_restrictions:
        yield from _restrictions(plan)
    else:
        last.insert(0, _scheme(plan))
    yield Text("body", " ".join(last))


def _model(plan: VarPlan, summary: Mapping[str, Any]) -> Iterator[str]:
    settings, variables = plan.settings, plan.history.variables
    kind = "Bayesian vector autoregression" if isinstance(settings, Bvar) else "vector autoregression"
    lags = counted(settings.lags, "lag")
    if isinstance(settings, Vecm):
        kind, lags = "vector error-correction model", f"{lags} in levels"
    terms = [lags, *["a constant"] * settings.constant, *["a linear trend"] * settings.trend]
    terms += ["centred seasonal dummies"] * settings.seasonal
    named = [
        name if label == name else f"{label} ({name})"
        for name, label in zip(variables.names, variables.labels, strict=True)
    ]
    yield f"The model is a {kind} in {everything(named)}, with {everything(terms)}."
    if settings.exogenous:
        where = f"lag{'s' * (len(settings.exogenous_lags) > 1)} {everything(settings.exogenous_lags)}"
        yield f"It takes {everything(settings.exogenous)} as exogenous, at {where}."
    first, last = summary["estimation_sample"]
    frequency = plan.history.first.frequency.value
    yield f"It explains {summary['observations']:,} {frequency} observations, from {first} to {last}."


def _estimator(plan: VarPlan, summary: Mapping[str, Any]) -> Iterator[str]:
    match settings := plan.settings:
        case Vecm():
            rank = counted(summary["rank"], "cointegrating relation")
            yield f"It is estimated by Johansen's maximum likelihood, with {rank}."
        case Var():
            yield "Each equation is estimated by least squares."
            if settings.bias_correction and not plan.estimator.notes:
                yield "Small-sample bias is corrected by Kilian's bootstrap after bootstrap."
        case Bvar(prior=Minnesota() as prior):
            yield from _minnesota(prior, summary["hyperparameters"])
        case Bvar(prior=Litterman() as prior):
            yield (
                f"Litterman's prior shrinks each equation separately, with overall tightness λ = {prior.tightness:g}, "
                f"relative tightness θ = {prior.cross_tightness:g} on other variables' lags, and prior variances "
                f"that fall with the lag to the power {prior.decay:g}."
            )
            yield _means(prior)
        case Bvar():
            yield "The prior is flat, so the posterior is normal-inverse-Wishart around the least-squares estimate."


def _minnesota(prior: Minnesota, values: Mapping[str, float]) -> Iterator[str]:
    yield "The prior is the conjugate Minnesota prior in the form of Giannone, Lenza and Primiceri (2015)."
    yield _means(prior)
    stated = {
        key: f"the {words}\u00a0=\u00a0{values[key]:.3g}"
        for key, words in _HYPERPARAMETERS.items()
        if key in values
    }
    if estimated := [text for key, text in stated.items() if getattr(prior, key) == "estimate"]:
        how = "Hyperparameters chosen from the data are held at their posterior mode:"
        if prior.hyperparameters == "sample":
            how = "Hyperparameters are sampled, so the bands cover their uncertainty. Their posterior medians are"
        yield f"{how} {everything(estimated)}."
    if fixed := [text for key, text in stated.items() if isinstance(getattr(prior, key), int | float)]:
        yield f"Fixed in advance: {everything(fixed)}."
    if off := [w.split()[0] for key, w in _HYPERPARAMETERS.items() if getattr(prior, key) == "off"]:
        yield f"There is no {' or '.join(off)} prior."
    if values.get("scale_factor", 1) != 1:
        yield f"The prior scale of the residual covariance is multiplied by κ = {values['scale_factor']:.3g}."
    covered = (*_HYPERPARAMETERS, "hyperparameters", "mean")
    yield other_settings(prior, covered, "Other settings of the prior")


def _means(prior: Minnesota | Litterman) -> str:
    usual = "1 for a series that behaves like a level and 0 for one that behaves like a growth rate"
    if isinstance(prior.mean, Mapping):
        usual += f", except that {in_words(prior.mean)}"
    elif prior.mean is not None:
        usual = in_words(prior.mean)
    return f"The prior mean of each variable's own first lag is {usual}."


def _restrictions(plan: VarPlan) -> Iterator[Text]:
    settings, shocks = plan.settings, plan.scheme.shocks
    subject = f"The {everything(shocks)} shock{'s are' if len(shocks) > 1 else ' is'}"
    yield Text("body", f"{subject} identified by these restrictions, where horizon 0 is impact:")
    for restriction in read_assumptions(plan.history, settings.shocks, settings.restrictions).restrictions:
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
        restrictions = read_assumptions(plan.history, settings.shocks, settings.restrictions).restrictions
        if any(restriction.dated for restriction in restrictions):
            yield "Narrative restrictions follow Antolín-Díaz and Rubio-Ramírez (2018)."
    if not count:
        yield "Results are point estimates, with no measure of their uncertainty."
        return
    effective = summary["effective_draws"]
    worth = f", worth {effective:,.0f} independent ones" if effective < 0.995 * count else ""
    if isinstance(settings, Bvar):
        yield f"Results are posterior medians with 68% and 90% credible bands, from {count:,} draws{worth}."
    else:
        bootstrap = "moving-block" if isinstance(settings.scheme, Instrument) else "residual"
        yield f"The 68% and 90% bands are percentiles of {count:,} {bootstrap} bootstrap replications{worth}."
    if isinstance(settings.scheme, Instrument) and settings.scheme.block:
        yield f"The bootstrap is asked for blocks of {counted(settings.scheme.block, 'period')}."
    if summary.get("sampler") == "rejection":
        yield f"The restrictions held in {100 * summary['acceptance']:.2g}% of the candidates tried."
    if "r_hat" in summary:
        yield f"Independent runs of the sampler have an R-hat of {summary['r_hat']:.3f}."
