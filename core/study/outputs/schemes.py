"""The outputs that belong to a way of identifying shocks."""

from wold.core.identification.sample import Scheme
from wold.core.study.plan import Output


def scheme_outputs(scheme: Scheme) -> tuple[Output, ...]:
    return ()
