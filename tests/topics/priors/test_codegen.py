import numpy as np
import pytest

from explorer.core.query import split_link
from tests.topics.random_problems import check_script, draw_priors_keys


@pytest.mark.parametrize("seed", range(6))
def test_the_script_prints_the_pages_numbers(seed):
    assert check_script("priors", draw_priors_keys(np.random.default_rng(seed)))


@pytest.mark.parametrize(
    "keys",
    [
        "model=gamma-poisson&density=theta^149*exp(-theta)&total=150&n=1",
        "model=normal-mean&density=1/(1%2Btheta^2)&data=",
        "model=gamma-poisson&form=jeffreys&data=3,5&seen=0",
    ],
)
def test_no_script_is_offered_where_it_would_disagree(keys):
    assert not check_script("priors", split_link(f"priors?{keys}")[1].keys)
