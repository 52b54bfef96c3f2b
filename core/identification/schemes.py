"""Choose the identification scheme that a model's settings describe."""

from dataclasses import replace

from wold.core.data.series import Dataset
from wold.core.dynamics.history import History
from wold.core.errors import InputError, within
from wold.core.identification.ab import ab_scheme
from wold.core.identification.assumptions import read_assumptions
from wold.core.identification.exact import exact_scheme
from wold.core.identification.instrument import instrument_scheme
from wold.core.identification.restricted import restricted_scheme
from wold.core.identification.sample import Scheme
from wold.core.identification.settings import AB, Instrument, Recursive, StructuralSettings
from wold.core.identification.triangular import triangular_scheme


def choose_scheme(settings: StructuralSettings, history: History, dataset: Dataset) -> Scheme:
    if settings.scheme is None:
        return _from_restrictions(settings, history)
    if settings.active_restrictions:
        raise InputError("A model has either a scheme or restrictions. Remove one of the two.", "scheme")
    if settings.shocks:
        raise InputError(
            "A scheme names each shock after a variable. To rename one, remove 'shocks' and give the scheme "
            f'names = {{ {history.variables.names[0]} = "{settings.shocks[0]}" }}.',
            "shocks",
        )
    with within("scheme"):
        if isinstance(settings.scheme, AB):
            return ab_scheme(settings.scheme, history)
        if isinstance(settings.scheme, Instrument):
            return instrument_scheme(settings.scheme, history, dataset)
        return triangular_scheme(settings.scheme, history)


def _from_restrictions(settings: StructuralSettings, history: History) -> Scheme:
    shocks, texts = settings.shocks, settings.restrictions
    for position, name in enumerate(shocks):
        if not name.strip() or name in shocks[:position]:
            raise InputError("Each shock needs a name of its own.", "shocks", position)
    if len(shocks) > (most := len(history.variables)):
        raise InputError(f"{most} variables allow at most as many shocks, not {len(shocks)}.", "shocks")
    if settings.active_restrictions:
        if not shocks:
            raise InputError("Name the shocks that the restrictions speak of.", "shocks")
        assumptions = read_assumptions(history, shocks, texts)
        return exact_scheme(assumptions) or restricted_scheme(assumptions)
    scheme = triangular_scheme(Recursive(), history)
    note = "With no restrictions, the shocks are recursive and named after the variables."
    return replace(scheme, notes=(note, *scheme.notes)) if shocks else scheme
