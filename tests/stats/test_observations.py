import numpy as np
import pytest

from explorer.stats.observations import Observations


@pytest.mark.parametrize("scale", [1, 10**8])
def test_repeated_rows_arrive_shuffled(scale):
    weights = scale * np.array([727.0, 583, 137])
    sample = Observations(np.arange(3.0), weights, categories=("a", "b", "c"))
    half, whole = (list(sample.summarize_first(np.array([share * sample.n])).counts.values()) for share in (0.5, 1))
    assert np.ravel(half) == pytest.approx(weights / 2, rel=0.15)
    assert np.ravel(whole).tolist() == weights.tolist()


def test_single_rows_keep_their_order():
    sample = Observations(np.array([5.0, 1, 9]), np.ones(3))
    assert sample.summarize_first(np.arange(4)).total.tolist() == [0, 5, 6, 15]
