import numpy as np
import pytest

from explorer.core.query import split_link
from tests.topics.random_problems import check_script, draw_estimates_keys


@pytest.mark.parametrize("seed", range(6))
def test_the_script_prints_the_pages_numbers(seed):
    assert check_script("estimates", draw_estimates_keys(np.random.default_rng(seed)))


@pytest.mark.parametrize(
    "keys",
    [
        "formula=abs(guess-theta)>0.05",
        "a=1&b=1&successes=0&trials=10&formula=(guess-theta)^2/(theta*(1-theta))",
        "a=1&b=1&data=HHH&g=theta/(1-theta)",
        "quantiles=1:0,2:1",
    ],
)
def test_no_script_is_offered_where_it_would_disagree(keys):
    assert not check_script("estimates", split_link(f"estimates?{keys}")[1].keys)
