"""The options of a file's `estimation` command."""

from wold.core.data.periods import Period
from wold.core.data.series import Series
from wold.core.equations.estimation.observations import sample_of
from wold.core.equations.estimation.settings import EstimationSettings
from wold.core.equations.model_file import ModelFile
from wold.core.errors import InputError


def file_option(model: ModelFile, name: str) -> int:
    """0 if it is absent, and 1 if it has no value."""
    command = model.commands.get("estimation")
    text = command.options.get(name, "0") if command else "0"
    if text and not (text.isdecimal() and len(text) < 10):
        raise InputError(f"In the estimation command, {name} must be a whole number, not {text[:40]}.")
    return int(text or 1)


def why_filtered(settings: EstimationSettings, model: ModelFile, classical: bool) -> str:
    """What is asked for that only the Kalman filter gives, if anything."""
    if model.trends:
        return "the file has observation_trends"
    for name in ("prefilter", "loglinear"):
        if file_option(model, name):
            return f"the file's estimation command has {name}"
    presample = file_option(model, "presample") if settings.presample is None else settings.presample
    return (
        "the filter's start or a presample is set"
        if (settings.initial or presample) and not classical
        else ""
    )


def dates_used(
    settings: EstimationSettings, model: ModelFile, observed: dict[str, Series]
) -> tuple[Period, Period, int, list[str]]:
    """The first and last, how many rows the file's first_obs passes over, and a note if the file chose them."""
    first, last = sample_of(settings, observed)
    if settings.sample is not None:
        return first, last, 0, []
    skipped, rows = max(file_option(model, "first_obs") - 1, 0), last - first + 1
    count = file_option(model, "nobs") or rows - skipped
    if not 0 < count <= rows - skipped:
        raise InputError(f"The file's first_obs and nobs go beyond the {rows} dates of the data.", "sample")
    first, last = first + skipped, first + (skipped + count - 1)
    return (
        first,
        last,
        skipped,
        [f"The file's first_obs and nobs make the sample {first} to {last}."] * (count < rows),
    )
