import os

import pytest
from hypothesis import settings

import main
from tests.shared import SHARED

main.mount_package()
os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def shared():
    """The folder of reference results and data that may not ship with Wold."""
    if not SHARED.is_dir():
        pytest.skip("needs ../shared")
    return SHARED
