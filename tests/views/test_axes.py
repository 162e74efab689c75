import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from explorer.core.parameters import Number, define_count, define_positive
from explorer.stats.distributions.continuous import Beta
from explorer.views.axes import compute_slider_stops, extend_slider, round_span, round_up
from explorer.views.densities import compute_axis_range, trace_density
from explorer.views.figure import Mark, Scene, fill_template, interpolate_ends, vectorize_draw


@pytest.mark.parametrize(("value", "expected"), [(0.31, 0.4), (2.5, 2.5), (61, 80), (0, 1), (np.nan, 1)])
def test_round_up(value, expected):
    assert round_up(value) == pytest.approx(expected)


@given(st.floats(-1e12, 1e12), st.floats(1e-3, 1e12))
def test_a_rounded_span_contains_the_span(low, width):
    start, end = round_span(low, low + width)
    tolerance = 1e-9 * max(abs(low), width)
    assert start <= low + tolerance
    assert end >= low + width - tolerance


def test_a_slider_reaches_a_value_beyond_its_ends_and_stops_at_round_numbers():
    stops = compute_slider_stops(extend_slider(define_positive("a", 2), 12345.6), 12345.6)
    assert {1000, 12000, 12345.6, 1e6} <= set(stops)
    assert len(stops) > 100


def test_a_slider_from_zero_does_not_start_at_minus_zero():
    assert str(compute_slider_stops(define_count("trials", 10, (0, 100)), 10)[0]) == "0.0"


def test_a_slider_omits_values_that_its_parameter_refuses():
    stops = compute_slider_stops(Number("c", 0.5, -1, 1, strict=True, slider=(-1, 1), excluded=0), 0.5)
    assert (stops[0], stops[-1], 0 in stops) == (-0.98, 0.98, False)


def test_a_very_narrow_posterior_is_still_a_curve():
    posterior = Beta(3e6, 7e6)
    x_range = compute_axis_range(posterior, [Beta(2, 2)])
    ends, heights = trace_density(posterior, x_range)
    x = interpolate_ends(ends)[0]
    assert np.trapezoid(heights[0], x) == pytest.approx(1, abs=0.01)
    assert np.ptp(x) > 0.3 * np.ptp(x_range)


def test_a_scalar_draw_is_stacked_into_frames_and_padded():
    def draw(values):
        count = int(values["count"])
        return Scene([Mark("points", "prior", np.arange(count), 0.5)], fill_template("n = {n}", n=str(count)))

    scene = vectorize_draw(draw)({"count": np.array([[1.0], [2.0]])})
    np.testing.assert_array_equal(scene.marks[0].x, [[0, np.nan], [0, 1]])
    assert (scene.marks[0].y, scene.sentence) == (0.5, ["n = ", ["1", "2"]])
