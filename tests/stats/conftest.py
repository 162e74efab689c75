import pytest

from explorer.core.arrays import suppress_float_warnings


@pytest.fixture
def ignore_float_warnings():
    """Run a test as the hosts run the mathematics, where infinity and NaN are values."""
    with suppress_float_warnings():
        yield
