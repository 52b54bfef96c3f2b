"""The values that can be set from outside a model's text: parameters, standard deviations and correlations."""

from collections.abc import Iterable, Mapping

from wold.core.equations.calibration import Calibration
from wold.core.equations.model_file import ModelFile, corr_name, stderr_name
from wold.core.errors import InputError, unknown
from wold.core.language.graph import Graph


def computed(model: ModelFile) -> set[str]:
    """The parameters that the steady_state_model block sets."""
    return {name for name, _ in model.steady_block if model.role(name) == "parameter"}


def check_settable(model: ModelFile, names: Iterable[str]) -> None:
    shocks, derived = model.names("shock"), computed(model)
    known = {*model.names("parameter"), *map(stderr_name, (*shocks, *model.names("variable")))}
    for name in names:
        if name in derived:
            raise InputError(
                f"The steady_state_model block sets {name}, so it cannot be given a value.", name
            )
        pair = name.removeprefix("corr ").split(", ")
        if len(set(pair)) == 2 == len(pair) and set(pair) <= set(shocks):
            known.add(corr_name(*model.pair(*pair)))
        if name not in known:
            raise InputError(unknown("parameter", name, sorted(known, key=lambda name: " " in name)), name)


def current_values(model: ModelFile, fixed: Mapping[str, float]) -> dict[str, float]:
    """Every one that has a value, before any solving."""
    graph = Graph()
    calibration = Calibration(model, graph, {name: graph.constant(value) for name, value in fixed.items()})
    calibration.run_steady_block()
    shocks = model.names("shock")
    values = {name: calibration.values.get(name) for name in model.names("parameter")}
    values |= {stderr_name(name): calibration.stderr(name) for name in shocks}
    values |= {corr_name(*pair): value for pair, value in calibration.correlations(shocks).items()}
    errors = {stderr_name(name): calibration.stderr(name) for name in model.names("variable")}
    values |= {name: value for name, value in errors.items() if value != graph.zero or name in fixed}
    return {name: graph.constants[value] for name, value in values.items() if isinstance(value, int)}


def missing_values(model: ModelFile) -> dict[str, float]:
    """Starting values, or else prior means, of the estimated parameters that the text gives no value."""
    assigned, found = {*computed(model), *model.assignments()}, {}
    for name, row in model.estimated.items():
        middle = None if row.low is None or row.high is None else (row.low + row.high) / 2
        values = [value for value in (row.start, row.mean, middle) if value is not None]
        if values and name not in assigned:
            found[name] = values[0]
    return found
