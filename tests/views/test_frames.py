"""A slider's frame must be the picture that the page shows once the slider is released at that stop."""

import re
from dataclasses import replace

import numpy as np
import pytest

from explorer.core.arrays import suppress_float_warnings
from explorer.topics.registry import TOPICS
from explorer.views.controls import Slider
from explorer.views.elements import Plot
from explorer.views.packing import pack_figure, read_array, read_header
from explorer.views.serialization import pack_frames
from explorer.views.sweeps import build_sweep, list_stops
from tests.client import Client

# In 16-bit codes, of which a panel has about 33,000. A picture is at most 1,000 pixels wide.
MAX_CODE_ERROR = 33
NUMBER = re.compile(r"\d+(?:\.\d+)?")


def join_text(text, frame=0):
    return "".join(part if isinstance(part, str) else part[frame] for part in text)


def assert_numbers_agree(frame_text, expected_text):
    """A frame may state fewer decimals than the page, but each of its numbers is the page's, rounded."""
    assert NUMBER.sub("#", frame_text) == NUMBER.sub("#", expected_text)
    for number, expected in zip(NUMBER.findall(frame_text), NUMBER.findall(expected_text), strict=True):
        rounding_error = 0.5 * 10 ** -len(number.partition(".")[2])
        assert float(number) == pytest.approx(float(expected), abs=rounding_error), (frame_text, expected_text)


def list_driven_plots(client):
    """Return each slider that moves a Plot, with that Plot and its name for `pack_frames`."""
    pictures = [element for element in client.page.iterate() if hasattr(element, "figure")]
    return [
        (slider, plot, str(index))
        for index, plot in enumerate(pictures)
        for slider in client.list_elements(Slider)
        if isinstance(plot, Plot) and slider.has_frames and slider.key in plot.figure.values
    ]


def find_next_stop(slider):
    """Return the index of a stop beside the slider's value."""
    stops = list_stops(slider)
    index = int(np.argmin(np.abs(np.array(stops) - min(slider.value, stops[-1]))))
    return index - 1 if index else 1


@pytest.mark.parametrize("slug", TOPICS)
def test_a_frame_equals_the_figure_drawn_for_that_stop_alone(slug):
    client = Client(slug)
    sliders = {slider.key: slider for slider in client.list_elements(Slider)}
    for slider, plot, plot_name in list_driven_plots(client):
        packed_frames, frame = pack_frames(client.page, plot_name, slider.key), find_next_stop(slider)
        sweep = read_header(packed_frames)
        assert sweep["stops"] == list_stops(slider)
        changes = build_sweep(slider, sliders)
        rows = {key: column[[frame]] if np.ndim(column) else column for key, column in changes.items()}
        with suppress_float_warnings():
            packed_base = pack_figure(plot.figure)
            packed_single = pack_figure(replace(plot.figure, values={**plot.figure.values, **rows}))
        base, single = read_header(packed_base), read_header(packed_single)
        if plot.figure.is_costly:
            continue
        assert join_text(sweep["sentence"] or base["sentence"], frame) == join_text(single["sentence"]), slider.key
        for moved, still, expected in zip(sweep["marks"], base["marks"], single["marks"], strict=True):
            context = slider.key, expected["shape"], expected["role"]
            assert join_text((still | moved).get("text", ()), frame) == join_text(expected.get("text", ())), context
            for axis in "xy":
                codes = read_array(packed_base, still[axis])[0]
                if axis in moved:
                    codes = read_array(packed_frames, moved[axis])[frame]
                expected_codes = read_array(packed_single, expected[axis])[0].astype(int)
                # Frames of unequal length are padded with NaN.
                np.testing.assert_allclose(
                    codes[: len(expected_codes)], expected_codes, 0, MAX_CODE_ERROR, err_msg=str(context)
                )


@pytest.mark.parametrize("slug", TOPICS)
def test_the_numbers_of_a_frame_are_those_shown_after_release(slug):
    client = Client(slug)
    opening_link = client.link
    for slider, plot, plot_name in list_driven_plots(client):
        frame = find_next_stop(slider)
        sweep = read_header(pack_frames(client.open(opening_link).page, plot_name, slider.key))
        if not sweep["sentence"] or plot.figure.is_costly:
            continue
        client.change(is_drag=True, **{slider.key: repr(sweep["stops"][frame])})
        released = next(one.figure for _, one, name in list_driven_plots(client) if name == plot_name)
        with suppress_float_warnings():
            expected = released.draw(released.values).sentence
        # A figure holds some numbers still during a drag, as it does its axes: a population's size, for one.
        if all(part in expected for part in sweep["sentence"] if isinstance(part, str)):
            assert_numbers_agree(join_text(sweep["sentence"], frame), join_text(expected))
