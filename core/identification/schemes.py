"""Choose the identification scheme that a model's settings describe."""

from wold.core.dynamics.history import History
from wold.core.errors import InputError
from wold.core.identification.recursive import Recursive
from wold.core.identification.restricted import restricted_scheme
from wold.core.identification.sample import Scheme
from wold.core.identification.settings import StructuralSettings


def choose_scheme(settings: StructuralSettings, history: History) -> Scheme:
    shocks, variables = settings.shocks, history.variables.names
    for position, name in enumerate(shocks):
        if not name.strip() or name in shocks[:position]:
            raise InputError("Each shock needs a name of its own.", "shocks", position)
    if len(shocks) > len(variables):
        raise InputError(
            f"{len(variables)} variables allow at most as many shocks, not {len(shocks)}.", "shocks"
        )
    if settings.restrictions:
        if not shocks:
            raise InputError("Name the shocks that the restrictions speak of.", "shocks")
        return restricted_scheme(history, shocks, settings.restrictions)
    notes = (
        ("With no restrictions, the shocks are recursive and named after the variables.",) if shocks else ()
    )
    return Recursive(history, variables, notes)
