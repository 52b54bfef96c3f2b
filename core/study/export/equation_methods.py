"""The methods of a model written as equations, in prose."""

from collections.abc import Iterator, Mapping
from typing import Any

from wold.core.equations.model_file import ModelFile
from wold.core.equations.residuals import counted
from wold.core.settings import dump, fields
from wold.core.study.export.blocks import Text
from wold.core.study.export.wording import everything, file_name, fit_statistics, in_words, other_settings
from wold.core.study.kinds.equations import Equations
from wold.core.study.kinds.nonlinear import Nonlinear, NonlinearPlan
from wold.core.study.result import Result

_MOST_LISTED = 20
_COVERED = (
    *("file", "text", "method", "observed", "sample", "constraints", "derived", "draws", "chains", "forecast"),
    *("tables", "horizon", "show", "shown_as", "experiments", "parameters", "replace", "percent", "estimated"),
    *("auxiliary", "simulations", "samples", "instruments", "constant", "iterated", "moments", "substeps"),
)  # fmt: skip
_METHODS = {
    "solve": "It is solved at its calibrated values, and no data are used.",
    "likelihood": "Nothing is estimated: the likelihood is evaluated at the stated parameter values.",
    "ml": "It is estimated by maximum likelihood.",
    "fiml": "It is estimated by full-information maximum likelihood, with the shocks' covariance unrestricted.",
    "bayes": "It is estimated by Bayesian methods, with the posterior sampled by Markov chain Monte Carlo.",
    "ols": "Each equation is estimated by ordinary least squares.",
    "2sls": "Each equation is estimated by two-stage least squares.",
    "liml": "Each equation is estimated by limited-information maximum likelihood.",
    "3sls": "The equations are estimated jointly by three-stage least squares.",
    "iterated_3sls": "The equations are estimated jointly by iterated three-stage least squares.",
    "simulate": "It is simulated at the stated parameter values.",
    "gmm": "It is estimated by the generalised method of moments.",
    "nls": "It is estimated by nonlinear least squares.",
    "sls": "It is estimated by simulated least squares.",
    "sml": "It is estimated by simulated maximum likelihood.",
    "smm": "It is estimated by the simulated method of moments.",
    "wald": "It is tested by indirect inference: a Wald statistic measures how far an auxiliary model's estimates on "
    "the data lie from their distribution over samples simulated from the model.",
    "indirect": "It is estimated by indirect inference: its parameters are chosen so that an auxiliary model "
    "describes simulated samples as it does the data.",
    "power": "A Monte Carlo experiment measures how often tests reject falsified versions of it, on samples from "
    "the true one.",
    "bias": "A Monte Carlo experiment measures the small-sample bias of indirect inference and of maximum "
    "likelihood, on samples from the model.",
}
_WITH_AUXILIARY = ("wald", "indirect", "power", "bias")

Written = Equations | Nonlinear


def equation_methods(settings: Written, result: Result) -> Iterator[Text]:
    summary, model = result.summary, _model_of(result.plan)
    yield Text("body", " ".join(_model(settings, model, summary)))
    if model and len(model.equations) <= _MOST_LISTED:
        for name, definition in model.local_values.items():
            yield Text("code", f"{name} := {' '.join(definition.text.split())}")
        for equation in model.equations:
            yield Text("code", " ".join(equation.text.text.split()))
    sentences = [*_estimation(settings, summary), *_simulation(settings, summary)]
    sentences += [*result.plan.notes, other_settings(settings, _COVERED)]
    if settings.estimated:
        sentences.append(
            f"The study's own starting values, bounds and priors: {in_words(settings.estimated)}."
        )
    yield Text("body", " ".join(filter(None, [*sentences, fit_statistics(summary)])))
    if settings.experiments:
        yield Text("body", "Each policy experiment keeps everything else as it is:")
    for name, experiment in settings.experiments.items():
        changes = [f"equation {key} becomes {text}" for key, text in experiment.replace.items()]
        changes += [in_words(experiment.parameters)] * bool(experiment.parameters)
        yield Text("item", f"{name}: {'; '.join(changes) or 'no change'}.")


def _model_of(plan: Any) -> ModelFile | None:
    """A plan holds its solver, or a problem or subject that does."""
    if isinstance(plan, NonlinearPlan):
        return plan.problem.model
    holder = getattr(plan, "problem", None) or getattr(plan, "subject", plan)
    return holder.solver.model if hasattr(holder, "solver") else None


def _model(settings: Written, model: ModelFile | None, summary: Mapping[str, Any]) -> Iterator[str]:
    source = (
        f"The model, from {file_name(settings.file)}," if settings.file and not settings.text else "The model"
    )
    if model:
        size = counted(len(model.equations), "equation")
        size += f" and {counted(len(shocks), 'shock')}" if (shocks := model.names("shock")) else ""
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


def _estimation(settings: Written, summary: Mapping[str, Any]) -> Iterator[str]:
    yield _METHODS.get(settings.method) or _described(type(settings), settings.method)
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


def _simulation(settings: Written, summary: Mapping[str, Any]) -> Iterator[str]:
    if settings.method in _WITH_AUXILIARY:
        auxiliary = settings.auxiliary
        words = in_words(auxiliary) if auxiliary else fields(Nonlinear)["auxiliary"].hint("blank")
        lags = getattr(auxiliary, "lags", None) if auxiliary and "lags" not in dump(auxiliary) else None
        words += f", with {counted(lags, 'lag')}" if isinstance(lags, int) else ""
        yield f"Auxiliary model: {words}."
    if isinstance(settings, Nonlinear):
        if settings.method == "gmm":
            instruments = [*["a constant"] * settings.constant, *settings.instruments]
            weights = "iterated until the estimate settles" if settings.iterated else "found in two steps"
            yield f"The weights are {weights}. Instruments: {everything(instruments) or 'none'}."
        if settings.method == "smm" and settings.moments:
            yield f"It matches the averages of {everything(settings.moments)}."
        if settings.steps_a_period > 1:
            yield f"Each period is simulated in {settings.steps_a_period} steps."
    if "samples" in summary and "periods" in summary:
        yield f"It has {summary['samples']:,} samples of {summary['periods']:,} periods."
    if count := summary.get("simulations") or settings.simulations:
        yield f"It uses {count:,} simulations."
    if summary.get("errors") in ("exact", "liml"):
        yield "Its errors are recovered from the data, their processes refitted and their innovations resampled."
    if count := summary.get("calibration_samples"):
        yield f"The p-value is calibrated by repeating the whole test on {count:,} samples from the fitted model."


def _described(kind: type[Written], method: str) -> str:
    """What the setting's own description says of a method that has no prose here."""
    parts = (fields(kind)["method"].meta.description or "").split(". ")
    own = [part.partition(": ")[2].rstrip(".") for part in parts if part.startswith(f"{method}: ")]
    return f"The method is '{method}'{''.join(f': {text}' for text in own)}."
