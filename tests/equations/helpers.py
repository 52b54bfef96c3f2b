"""Shorthand for solving a model's text as a user would."""

import numpy as np
import pytest

from wold.core import InputError, run


def result(text="", **keys):
    return run({"models": {"m": {"kind": "equations", "text": text, **keys}}}, 1)["m"]


def path(solved, variable, shock="e", table="responses", **options):
    frame = solved.table(table, **options)
    return frame[(frame["variable"] == variable) & (frame["shock"] == shock)]["estimate"].to_numpy()


def steady(solved):
    return solved.table("steady_state").set_index("variable")["value"]


def ar(before="", after="", equation="y = rho*y(-1) + e;"):
    """An AR(1) with statements before and after its model block."""
    return f"var y;\nvarexo e;\nparameters rho;\nrho = 0.5;\n{before}\nmodel;\n{equation}\nend;\n{after}"


def persistence(text, **keys):
    response = path(result(text, **keys), "y")
    return response[1] / response[0]


def refusal(text="", **keys):
    with pytest.raises(InputError) as caught:
        result(text, **keys)
    return str(caught.value)


def assert_close(found, expected, tolerance=1e-10):
    np.testing.assert_allclose(found, expected, rtol=tolerance, atol=tolerance)
