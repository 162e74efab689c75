import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick", max_examples=60, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile("long", settings.get_profile("quick"), max_examples=3000, derandomize=False)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


@pytest.fixture
def real_files():
    """Published data files, which the repository does not hold."""
    directory = os.environ.get("BAYES_EXPLORER_DATA")
    if not directory:
        pytest.skip("BAYES_EXPLORER_DATA is not set")
    return Path(directory)
