"""What a VAR is told about its shocks."""

from typing import Annotated

from wold.core.settings import about
from wold.core.var.settings import MAX_VARIABLES, VarSettings

MAX_RESTRICTIONS = 2000


class StructuralSettings(VarSettings, frozen=True, kw_only=True):
    shocks: Annotated[
        tuple[str, ...],
        about("Shocks", "The shocks to identify, in any order.", editor="none", max_length=MAX_VARIABLES),
    ] = ()
    restrictions: Annotated[
        tuple[str, ...],
        about("Restrictions", "What is assumed of the shocks.", editor="none", max_length=MAX_RESTRICTIONS),
    ] = ()
