import numpy as np
import pytest

from explorer.sampling.grid import Grid
from explorer.topics.shared.targets.maps import REGION_PROBABILITIES, make_contour_marks, make_region_marks


def compute_normal_log_density(position):
    return -(position[0] ** 2 + position[1] ** 2) / 2


def test_the_regions_of_a_normal_are_circles_that_hold_their_probabilities():
    marks = make_region_marks(Grid.from_box(compute_normal_log_density, ((-5, 5), (-5, 5)), 130), 0)
    for mark, probability in zip(marks, REGION_PROBABILITIES, strict=True):
        assert np.hypot(mark.x, mark.y) == pytest.approx(np.sqrt(-2 * np.log(1 - probability)), abs=0.02)


def test_a_contour_that_leaves_the_grid_closes_outside_it():
    mark = make_contour_marks("prior", Grid.from_box(compute_normal_log_density, ((0, 4), (-4, 4)), 64), 0)[0]
    assert (mark.x[0], mark.y[0]) == (mark.x[-1], mark.y[-1])
    is_visible = mark.x >= 0
    assert np.hypot(mark.x, mark.y)[is_visible] == pytest.approx(np.sqrt(-2 * np.log(0.05)), abs=0.02)
    assert not is_visible.all()


def test_a_flat_top_is_drawn_whole():
    def compute_log_density(position):
        return np.where(np.maximum(abs(position[0]), abs(position[1])) < 1, 0, -np.inf)

    for mark in make_region_marks(Grid.from_box(compute_log_density, ((-2, 2), (-2, 2)), 80), 0):
        assert np.maximum(abs(mark.x), abs(mark.y)) == pytest.approx(1, abs=0.03)
