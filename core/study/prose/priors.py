"""The Minnesota and Litterman priors, in prose."""

from collections.abc import Iterator, Mapping

from wold.core.dynamics.history import History
from wold.core.numerics.arrays import Array
from wold.core.study.prose.words import everything, other_settings
from wold.core.var.litterman import has_least_squares_scales, weighed_dummies
from wold.core.var.minnesota import MinnesotaPrior, own_lag_means
from wold.core.var.pandemic import calm_rows
from wold.core.var.priors import Litterman, Minnesota

_HYPERPARAMETERS = {
    "tightness": "overall tightness λ",
    "sum_of_coefficients": "sum-of-coefficients weight μ",
    "single_unit_root": "single-unit-root weight δ",
}


def minnesota_prose(prior: Minnesota, built: MinnesotaPrior, values: Mapping[str, float]) -> Iterator[str]:
    yield "The prior is the conjugate Minnesota prior in the form of Giannone, Lenza and Primiceri (2015)."
    yield _means(built.history, built.means)
    stated = {
        key: f"the {words}\u00a0=\u00a0{values[key]:.3g}"
        for key, words in _HYPERPARAMETERS.items()
        if key in values
    }
    if estimated := [text for key, text in stated.items() if getattr(prior, key) == "estimate"]:
        how = "Hyperparameters chosen from the data are held at their posterior mode:"
        if prior.hyperparameters == "sample":
            how = "Hyperparameters are sampled, so the bands cover their uncertainty. At their posterior medians,"
        yield f"{how} {everything(estimated)}."
    if fixed := [text for key, text in stated.items() if isinstance(getattr(prior, key), int | float)]:
        yield f"Fixed in advance: {everything(fixed)}."
    if off := [w.split()[0] for key, w in _HYPERPARAMETERS.items() if key not in values]:
        yield f"There is no {' or '.join(off)} prior."
    if values.get("scale_factor", 1) != 1:
        yield f"The prior scale of the residual covariance is multiplied by κ = {values['scale_factor']:.3g}."
    covered = (*_HYPERPARAMETERS, "hyperparameters", "mean")
    yield other_settings(prior, covered, "Other settings of the prior")


def litterman_prose(prior: Litterman, history: History) -> Iterator[str]:
    yield (
        f"Litterman's prior shrinks each equation separately, with overall tightness λ = {prior.tightness:g}, "
        f"relative tightness θ = {prior.cross_tightness:g} on other variables' lags, and prior variances "
        f"that fall with the lag to the power {prior.decay:g}."
    )
    yield _means(history, own_lag_means(history, prior.mean, calm_rows(history)))
    if not has_least_squares_scales(history):
        yield "As the sample is short, its scales come from autoregressions."
    dummies = (
        (_HYPERPARAMETERS[key], getattr(prior, key)) for key in ("sum_of_coefficients", "single_unit_root")
    )
    if weighed_dummies(history, prior):
        stated = [f"{words} = {size:g}" for words, size in dummies if size != "off"]
        yield f"Unlike Litterman's own, it has dummy observations, with {everything(stated)}."


def _means(history: History, means: Array) -> str:
    names: dict[float, list[str]] = {}
    for name, mean in zip(history.variables.names, means.tolist(), strict=True):
        names.setdefault(mean, []).append(name)
    parts = [f"{mean:g}" + f" for {everything(own)}" * (len(names) > 1) for mean, own in names.items()]
    return f"The prior mean of each variable's own first lag is {'; '.join(parts)}."
