"""What the descriptions of all models written as equations share."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from wold.core.equations.estimation.settings import EstimationSettings
from wold.core.equations.model_file import ModelFile
from wold.core.errors import counted
from wold.core.indirect.nonlinear.settings import NonlinearSettings
from wold.core.settings import display_name
from wold.core.study.plan import Plan
from wold.core.study.prose.forecast import forecast_prose
from wold.core.study.prose.words import (
    Description,
    Text,
    everything,
    file_name,
    fit_statistics,
    in_words,
    other_settings,
    paragraph,
    version_caution,
)

Written = EstimationSettings | NonlinearSettings

_MOST_SHOWN = 10
_MOST_LISTED = 20
_COVERED = (
    *("file", "text", "method", "observed", "sample", "constraints", "derived", "draws", "chains", "forecast"),
    *("tables", "horizon", "show", "shown_as", "experiments", "parameters", "replace", "percent", "estimated"),
    *("auxiliary", "simulations", "samples", "instruments", "constant", "iterated", "moments", "substeps"),
)  # fmt: skip


def describe_equations(
    plan: Plan,
    settings: Written,
    model: ModelFile,
    summary: Mapping[str, Any],
    how: str,
    details: Sequence[str] = (),
) -> Description:
    """`how` is the method's own sentence, and its `details` follow the data and the draws."""
    sentences = [
        how,
        *_estimation(settings, summary),
        *details,
        *plan.notes,
        other_settings(settings, _COVERED),
    ]
    return Description(
        f"{display_name(type(settings))}, {settings.method}",
        list(_method(settings, model, summary, sentences)),
        list(forecast_prose(settings.forecast, plan.choices.get("variable", ()), {}))
        if isinstance(settings, EstimationSettings)
        else (),
        (*summary.get("observed", ()), *plan.choices.get("observable", ()))
        if "observations" in summary
        else (),
        None if settings.show else _MOST_SHOWN,
    )


def _method(
    settings: Written, model: ModelFile, summary: Mapping[str, Any], sentences: list[str]
) -> Iterator[Text]:
    yield from version_caution(summary)
    yield paragraph(*_model(settings, model, summary))
    if len(model.equations) <= _MOST_LISTED:
        for name, definition in model.local_values.items():
            yield Text("code", f"{name} := {' '.join(definition.text.split())}")
        for equation in model.equations:
            yield Text("code", " ".join(equation.text.text.split()))
    if settings.estimated:
        sentences.append(
            f"The study's own starting values, bounds and priors: {in_words(settings.estimated)}."
        )
    yield paragraph(*sentences, fit_statistics(summary))
    if settings.experiments:
        noun = "rival model" if settings.method == "power" else "policy experiment"
        yield Text("body", f"Each {noun} keeps everything else as it is:")
    for name, experiment in settings.experiments.items():
        changes = [f"equation {key} becomes {text}" for key, text in experiment.replace.items()]
        changes += [in_words(experiment.parameters)] * bool(experiment.parameters)
        yield Text("item", f"{name}: {'; '.join(changes) or 'no change'}.")


def _model(settings: Written, model: ModelFile, summary: Mapping[str, Any]) -> Iterator[str]:
    source = (
        f"The model, from {file_name(settings.file)}," if settings.file and not settings.text else "The model"
    )
    size = counted(len(model.equations), "equation")
    size += f" and {counted(len(shocks), 'shock')}" if (shocks := model.names("shock")) else ""
    yield f"{source} has {size}."
    if "states" in summary:
        states = counted(len(summary["states"]), "state")
        forward = counted(len(summary["forward_looking"]), "forward-looking variable")
        yield f"To first order around its steady state it has a unique stable solution, with {states} and {forward}."
    if settings.replace:
        changes = [f"equation {key} by {text}" for key, text in settings.replace.items()]
        yield f"The study replaces {everything(changes)}."
    if settings.parameters:
        yield f"It sets {in_words(settings.parameters)}."


def _estimation(settings: Written, summary: Mapping[str, Any]) -> Iterator[str]:
    if "observed" in summary and "estimation_sample" in summary:
        series, (first, last) = everything(summary["observed"]), summary["estimation_sample"]
        yield f"The data are {summary['observations']:,} observations of {series}, from {first} to {last}."
    if settings.constraints:
        yield f"The parameters are constrained so that {everything(settings.constraints)}."
    if settings.derived:
        derived = [f"{name} = {text}" for name, text in settings.derived.items()]
        yield f"Derived from the parameters: {everything(derived)}."
    if "chains" in summary:
        yield (
            f"Results are posterior medians with 68% and 90% credible bands, from {summary['draws']:,} draws of "
            f"{counted(summary['chains'], 'chain')}, in which {summary['acceptance']:.0%} of proposals were accepted."
        )
        if "r_hat" in summary:
            yield (
                f"The largest R-hat is {summary['r_hat']:.3f}, and the smallest effective sample "
                f"{summary['effective_draws']:,.0f}."
            )
        yield "The likelihood is reported at the posterior mode."
    if isinstance(test := summary.get("hansen_sargan"), Mapping):
        yield (
            f"The Hansen–Sargan statistic is {test['statistic']:.2f} on {counted(test['df'], 'degree')} of freedom "
            f"(p = {test['p_value']:.3f})."
        )
