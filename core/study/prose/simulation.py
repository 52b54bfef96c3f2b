"""What the descriptions of methods that simulate share."""

from collections.abc import Iterator, Mapping
from typing import Any

from wold.core.errors import counted
from wold.core.settings import dump, fields
from wold.core.study.prose.words import in_words

INDIRECT = {
    "wald": "It is tested by indirect inference: a Wald statistic measures how far an auxiliary model's estimates on "
    "the data lie from their distribution over samples simulated from the model.",
    "indirect": "It is estimated by indirect inference: its parameters are chosen so that an auxiliary model "
    "describes simulated samples as it does the data.",
    "power": "A Monte Carlo experiment measures how often tests reject falsified versions of it, on samples from "
    "the true one.",
    "bias": "A Monte Carlo experiment measures the small-sample bias of indirect inference and of maximum "
    "likelihood, on samples from the model.",
}


def simulation_prose(settings: Any, summary: Mapping[str, Any]) -> Iterator[str]:
    if settings.method in INDIRECT:
        auxiliary = settings.auxiliary
        words = in_words(auxiliary) if auxiliary else fields(settings.__class__)["auxiliary"].hint("blank")
        lags = getattr(auxiliary, "lags", None) if auxiliary and "lags" not in dump(auxiliary) else None
        words += f", with {counted(lags, 'lag')}" if isinstance(lags, int) else ""
        yield f"Auxiliary model: {words}."
    if "samples" in summary and "periods" in summary:
        yield f"It has {summary['samples']:,} samples of {summary['periods']:,} periods."
    if count := summary.get("simulations") or settings.simulations:
        yield f"It uses {count:,} simulations."
    if summary.get("errors") in ("exact", "liml"):
        yield "Its errors are recovered from the data, their processes refitted and their innovations resampled."
    if count := summary.get("calibration_samples"):
        what = "the whole test" if settings.method == "wald" else "the estimate, as are the standard errors,"
        yield f"The p-value is calibrated by repeating {what} on {count:,} samples from the fitted model."
