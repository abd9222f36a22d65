import gc
import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", max_examples=30, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


def pytest_collection_finish():
    gc.freeze()  # every search for cycles would otherwise go through all that the imports made


@pytest.fixture(scope="session")
def mirror():
    """The folder of real data. Without one, a test that needs it is skipped, except in CI."""
    folder = os.environ.get("GRAPHCLUST_MIRROR", "")
    if not folder or not Path(folder).is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("GRAPHCLUST_MIRROR does not name a folder")
    return Path(folder)
