"""The methods of a model written as equations, in prose."""

from collections.abc import Iterator, Mapping
from typing import Any

from wold.core.equations.model_file import ModelFile
from wold.core.equations.residuals import counted
from wold.core.settings import fields
from wold.core.study.export.blocks import Text
from wold.core.study.export.wording import everything, file_name, fit_statistics, in_words, other_settings
from wold.core.study.kinds.equations import Equations
from wold.core.study.result import Result

_MOST_LISTED = 20
_COVERED = (
    *(
        "file",
        "text",
        "method",
        "observed",
        "sample",
        "constraints",
        "derived",
        "draws",
        "chains",
        "forecast",
    ),
    *("tables", "horizon", "show", "shown_as", "experiments", "parameters", "replace", "percent"),
)
_METHODS = {
    "solve": "It is solved at its calibrated values, and no data are used.",
    "likelihood": "Nothing is estimated: the likelihood is evaluated at the stated parameter values.",
    "ml": "It is estimated by maximum likelihood. Standard errors are asymptotic.",
    "fiml": "It is estimated by full-information maximum likelihood, with the shocks' covariance unrestricted.",
    "bayes": "It is estimated by Bayesian methods, with the posterior sampled by Markov chain Monte Carlo.",
    "ols": "Each equation is estimated by ordinary least squares.",
    "2sls": "Each equation is estimated by two-stage least squares.",
    "liml": "Each equation is estimated by limited-information maximum likelihood.",
    "3sls": "The equations are estimated jointly by three-stage least squares.",
    "iterated_3sls": "The equations are estimated jointly by iterated three-stage least squares.",
}


def equation_methods(settings: Equations, result: Result) -> Iterator[Text]:
    summary, model = result.summary, _model_of(result.plan)
    yield Text("body", " ".join(_model(settings, model, summary)))
    if model and len(model.equations) <= _MOST_LISTED:
        for name, definition in model.local_values.items():
            yield Text("code", f"{name} := {' '.join(definition.text.split())}")
        for equation in model.equations:
            yield Text("code", " ".join(equation.text.text.split()))
    sentences = [*_estimation(settings, summary), *result.plan.notes, other_settings(settings, _COVERED)]
    yield Text("body", " ".join(filter(None, [*sentences, fit_statistics(summary)])))
    if settings.experiments:
        yield Text("body", "Each policy experiment keeps everything else as it is:")
    for name, experiment in settings.experiments.items():
        changes = [f"equation {key} becomes {text}" for key, text in experiment.replace.items()]
        changes += [in_words(experiment.parameters)] * bool(experiment.parameters)
        yield Text("item", f"{name}: {'; '.join(changes) or 'no change'}.")


def _model_of(plan: Any) -> ModelFile | None:
    """A plan holds its solver, or a problem that does."""
    solver = getattr(getattr(plan, "problem", plan), "solver", None)
    return solver.model if solver else None


def _model(settings: Equations, model: ModelFile | None, summary: Mapping[str, Any]) -> Iterator[str]:
    source = (
        f"The model, from {file_name(settings.file)}," if settings.file and not settings.text else "The model"
    )
    if model:
        size = (
            f"{counted(len(model.equations), 'equation')} and {counted(len(model.names('shock')), 'shock')}"
        )
        yield f"{source} has {size}."
    else:
        yield f"{source} is a system of equations."
    if "states" in summary:
        states = counted(len(summary["states"]), "state")
        forward = counted(len(summary["forward_looking"]), "forward-looking variable")
        yield f"To first order around its steady state it has a unique stable solution, with {states} and {forward}."
    if settings.replace:
        changes = [f"equation {key} by {text}" for key, text in settings.replace.items()]
        yield f"The study replaces {everything(changes)}."
    if settings.parameters:
        yield f"It sets {in_words(settings.parameters)}."


def _estimation(settings: Equations, summary: Mapping[str, Any]) -> Iterator[str]:
    yield _METHODS.get(settings.method) or _described(settings.method)
    if "estimation_sample" in summary:
        first, last = summary["estimation_sample"]
        series = f" of {everything(summary['observed'])}" if summary.get("observed") else ""
        count = f"{summary['observations']:,} " if "observations" in summary else ""
        yield f"The data are {count}observations{series}, from {first} to {last}."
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


def _described(method: str) -> str:
    """What the setting's own description says of a method that has no prose here."""
    parts = (fields(Equations)["method"].meta.description or "").split(". ")
    own = [part.partition(": ")[2].rstrip(".") for part in parts if part.startswith(f"{method}: ")]
    return f"The method is '{method}'{''.join(f': {text}' for text in own)}."
