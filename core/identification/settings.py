"""What a VAR is told about its shocks."""

from typing import Annotated, Literal

from wold.core.settings import Settings, about
from wold.core.var.settings import MAX_VARIABLES, VarSettings

MAX_RESTRICTIONS = 2000

Entries = dict[str, dict[str, float | Literal["free"]]]
"""Entries of a matrix by row and column, both named after variables."""


class SchemeSettings(Settings, frozen=True, kw_only=True, tag_field="kind"):
    names: Annotated[
        dict[str, str],
        about("Shock names", "Each shock is named after its variable, unless renamed here.", pick="variable"),
    ] = {}  # noqa: RUF012


class Ordered(SchemeSettings, frozen=True, kw_only=True):
    order: Annotated[
        tuple[str, ...],
        about(
            "Order",
            "Variables left out follow in the model's order.",
            pick="variable",
            max_length=MAX_VARIABLES,
        ),
    ] = ()


class Recursive(Ordered, frozen=True, kw_only=True, tag="recursive"):
    """Recursive (Cholesky)"""


class LongRun(Ordered, frozen=True, kw_only=True, tag="blanchard-quah"):
    """Long run (Blanchard–Quah)"""


class AB(SchemeSettings, frozen=True, kw_only=True, tag="ab"):
    """A and B matrices"""

    a: Annotated[Entries, about("A", "In A e = B u, the entries that differ from the identity matrix.")] = {}  # noqa: RUF012
    b: Annotated[Entries, about("B", "In A e = B u, the entries that differ from a free diagonal.")] = {}  # noqa: RUF012


class Instrument(SchemeSettings, frozen=True, kw_only=True, tag="instrument"):
    """External instrument"""

    series: Annotated[
        tuple[str, ...],
        about(
            "Instruments",
            "Series that move with the shocks of interest and with no other shock. They may cover fewer dates.",
            pick="series",
            max_length=MAX_VARIABLES,
        ),
    ] = ()
    variables: Annotated[
        tuple[str, ...],
        about(
            "Instrumented",
            "For each shock, the variable that it raises on impact, such as the policy rate.",
            pick="variable",
            max_length=MAX_VARIABLES,
        ),
    ] = ()
    block: Annotated[
        int | None,
        about(
            "Block length",
            "Consecutive periods that the bootstrap keeps together.",
            blank="from the sample size",
            ge=1,
        ),
    ] = None


class StructuralSettings(VarSettings, frozen=True, kw_only=True):
    shocks: Annotated[
        tuple[str, ...],
        about("Shocks", "The shocks to identify, in any order.", editor="none", max_length=MAX_VARIABLES),
    ] = ()
    restrictions: Annotated[
        tuple[str, ...],
        about("Restrictions", "What is assumed of the shocks.", editor="none", max_length=MAX_RESTRICTIONS),
    ] = ()
    scheme: Annotated[
        Recursive | LongRun | AB | Instrument | None,
        about("Scheme", "A standard way to identify shocks, in place of restrictions.", editor="none"),
    ] = None
