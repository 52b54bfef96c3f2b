"""What a VAR is told about its shocks."""

from collections.abc import Collection
from typing import Annotated, Literal

from wold.core.settings import Settings, about, replace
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


NamedScheme = Recursive | LongRun | AB | Instrument


def restricted_to[S: SchemeSettings](scheme: S, variables: Collection[str]) -> S:
    """The scheme without what it says of any other variable."""

    def entries(matrix: Entries) -> Entries:
        rows = {row: {c: v for c, v in cells.items() if c in variables} for row, cells in matrix.items()}
        return {row: cells for row, cells in rows.items() if cells and row in variables}

    kept = replace(scheme, names={v: name for v, name in scheme.names.items() if v in variables})
    if isinstance(scheme, Ordered):
        return replace(kept, order=tuple(v for v in scheme.order if v in variables))
    if isinstance(scheme, Instrument):
        return replace(kept, variables=tuple(v for v in scheme.variables if v in variables))
    return replace(kept, a=entries(scheme.a), b=entries(scheme.b)) if isinstance(scheme, AB) else kept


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
        NamedScheme | None,
        about("Scheme", "A standard way to identify shocks, in place of restrictions.", editor="none"),
    ] = None

    @property
    def active_restrictions(self) -> tuple[str, ...]:
        """Those that a leading # has not switched off."""
        return tuple(text for text in self.restrictions if not text.lstrip().startswith("#"))
