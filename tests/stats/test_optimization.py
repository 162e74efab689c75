import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from explorer.stats.optimization import find_global_minimum, find_root

FUNCTIONS = {
    "smooth": lambda x, root: np.exp(x) - np.exp(root),
    "steep": lambda x, root: np.cbrt(x - root),
    "flat": lambda x, root: (x - root) ** 7,
    "step": lambda x, root: np.where(x > root, 1e-9, -5.0),
    "infinite": lambda x, root: np.where(x > root + 0.1, np.inf, np.where(x < root - 0.1, -np.inf, x - root)),
}


@given(st.sampled_from(list(FUNCTIONS)), st.lists(st.floats(-1, 2), min_size=1, max_size=3))
def test_a_root_has_the_requested_precision_and_stays_in_the_bracket(name, roots):
    actual = find_root(lambda x: FUNCTIONS[name](x, np.array(roots)), 0, 1, 20)
    assert actual == pytest.approx(np.clip(roots, 0, 1), abs=2**-20)


def test_a_smooth_function_needs_few_evaluations():
    points = []
    assert find_root(lambda x: points.append(x) or np.exp(x) - 2, 0, 1) == pytest.approx(np.log(2), abs=1e-13)
    assert len(points) < 15


def test_a_narrow_deep_minimum_beats_a_wide_one():
    def compute_cost(x):
        return np.minimum(np.square(x + 2), 30 * np.abs(x - 3.04) - 0.5)

    assert find_global_minimum(compute_cost, np.linspace(-5, 5, 101), 0) == pytest.approx(3.04, abs=1e-5)


def test_a_minimum_at_an_end_needs_that_end_to_be_closed():
    candidates = np.linspace(0, 1, 11)
    assert find_global_minimum(np.exp, candidates, 0.5, (True, False)) == 0
    assert np.isnan(find_global_minimum(np.exp, candidates, 0.5, (False, True)))
