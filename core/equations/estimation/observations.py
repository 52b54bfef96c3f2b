"""Match a model's variables to series by name."""

from collections import Counter
from dataclasses import replace

from wold.core.data.operations import require_one_frequency
from wold.core.data.periods import Period, parse_period
from wold.core.data.series import Dataset, Series
from wold.core.equations.estimation.settings import EstimationSettings
from wold.core.equations.model_file import ModelFile, stderr_name
from wold.core.equations.source import Snippet
from wold.core.errors import InputError, counted, listing, unknown, within
from wold.core.language.tree import Number
from wold.core.results.axes import Axis


def _sizeless_shocks(model: ModelFile) -> list[str]:
    """A variance of zero is how Dynare is told that a series is not a shock."""
    assigned = model.assignments()

    def is_zero(size: Snippet | InputError | None) -> bool:
        return size is None or (
            isinstance(size, Snippet) and isinstance(size.tree, Number) and not size.tree.value
        )

    sds = {name: stderr_name(name) for name in model.names("shock")}
    return [name for name, sd in sds.items() if is_zero(assigned.get(sd)) and sd not in model.estimated]


def in_the_models_case(settings: EstimationSettings, model: ModelFile, dataset: Dataset) -> Dataset:
    """Also with each series under the name that the model spells in another case, where that is unambiguous."""
    variables = model.names("variable")
    observed = (
        settings.observed or model.observed or [name for name in variables if name in dataset] or variables
    )
    wanted = [*observed, *model.names("exogenous"), *_sizeless_shocks(model)]
    spellings = Counter(map(str.casefold, [*dataset, *model.symbols]))
    folded = {name.casefold(): name for name in dataset}
    respelt = {
        name: dataset[folded[key]]
        for name in wanted
        if name in model.symbols
        and name not in dataset
        and (key := name.casefold()) in folded
        and spellings[key] == 2
    }
    return {**dataset, **respelt} if respelt else dataset


def case_notes(model: ModelFile, observed: dict[str, Series], dataset: Dataset) -> list[str]:
    used = [name for name in (*observed, *model.names("exogenous")) if name in dataset]
    pairs = [f"{name} is {dataset[name].name}" for name in used if dataset[name].name != name]
    return [f"In the data, {listing(pairs, most=6)}."] * bool(pairs)


def with_exogenous(model: ModelFile, dataset: Dataset) -> ModelFile:
    """A `varexo` that names a series, and has no variance, is that series and not a shock."""
    series = [name for name in _sizeless_shocks(model) if name in dataset]
    changed = {name: replace(model.symbols[name], role="exogenous") for name in series}
    return replace(model, symbols=model.symbols | changed)


def exogenous_notes(written: ModelFile, model: ModelFile, dataset: Dataset) -> list[str]:
    """What became of each `varexo` that names a series."""
    taken = [name for name in model.names("exogenous") if written.role(name) == "shock"]
    kept = [name for name in model.names("shock") if name in dataset]
    notes = [f"With a series and no variance, taken as exogenous: {listing(taken, most=8)}."] * bool(taken)
    return notes + [
        f"With a variance, taken as a shock and not from the data: {listing(kept, most=8)}."
    ] * bool(kept)


def observed_series(settings: EstimationSettings, model: ModelFile, dataset: Dataset) -> dict[str, Series]:
    variables = model.names("variable")
    if not dataset:
        raise InputError(f"The method '{settings.method}' needs data, and the study has none.", "method")
    names = settings.observed or model.observed or [name for name in variables if name in dataset]
    if not names:
        raise InputError(
            f"No variable of the model ({listing(variables, most=6)}) has a series of its name. Give the series "
            "those names, by formulas on the Data tab or under [series].",
            "observed",
        )
    with within("observed"):
        for name in names:
            if name not in variables:
                raise InputError(unknown("variable", name, variables))
        found = {name: series_of(name, "observed", dataset) for name in names}
        require_one_frequency(list(found.values()))
    return found


def series_of(name: str, role: str, dataset: Dataset) -> Series:
    if name not in dataset:
        raise InputError(
            f"{name} is {role}, so it needs a series of that name. {unknown('series', name, dataset)}"
        )
    if dataset[name].span is None and not dataset[name].calendar:
        raise InputError(f"The series {name} has no values.")
    return dataset[name]


def sample_of(settings: EstimationSettings, observed: dict[str, Series]) -> tuple[Period, Period]:
    """The dates given, or else all at which anything is observed."""
    spans = [series.span for series in observed.values() if series.span]
    start, end = min(span[0] for span in spans), max(span[1] for span in spans)
    with within("sample"):
        first, last = (
            parse_period(text, start.frequency) if text.strip() else default
            for text, default in zip(settings.sample or ("", ""), (start, end), strict=True)
        )
        if first < start or last > end:
            raise InputError(f"The sample, {first} to {last}, goes beyond the data, {start} to {end}.")
        if last < first:
            raise InputError(f"The sample ends in {last}, before it starts in {first}.")
    return first, last


def variable_axis(model: ModelFile, names: tuple[str, ...], observed: dict[str, Series]) -> Axis:
    def title(name: str) -> str:
        own = model.symbols[name].title if name in model.symbols else ""
        return own or (observed[name].label if name in observed else name)

    units = tuple(observed[name].units if name in observed else "" for name in names)
    return Axis("variable", names, tuple(map(title, names)), units)


def too_many_observed(observed: list[str], shocks: int, errors: int) -> InputError:
    sources = counted(shocks, "shock") + (f" and {counted(errors, 'measurement error')}" if errors else "")
    return InputError(
        f"There are more observed series than shocks: {len(observed)} ({listing(observed)}) against {sources} "
        "with a variance. The model would tie the series together exactly, so the data have no likelihood. "
        f"Observe fewer, add shocks, or give a series a measurement error, as in: shocks; var {observed[-1]}; "
        "stderr 0.1; end;",
        "observed",
    )
