import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("ZOO_AR_DATA"):
        pytest.skip("needs the real data: set ZOO_AR_DATA")
    return Path(os.environ["ZOO_AR_DATA"])
