"""Every page in the registry: any link gets sensible numbers or a message, and every preset works."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from explorer.core.errors import InputError
from explorer.core.query import build_link
from explorer.i18n.translator import Translator
from explorer.topics.registry import TOPICS, get_topic
from explorer.views.controls import Slider
from explorer.views.packing import read_header
from explorer.views.serialization import pack_frames
from tests.arbitrary import generate_links
from tests.client import Client
from tests.links import compute_numbers


def iterate_summaries(report):
    if isinstance(report, dict):
        if "eti" in report and "median" in report:
            yield report
        for part in report.values():
            yield from iterate_summaries(part)


@pytest.mark.parametrize("slug", TOPICS)
@settings(max_examples=settings().max_examples // 3)
@given(data=st.data())
def test_any_link_gets_consistent_numbers_or_a_message_and_is_drawn(slug, data):
    client = Client(link := data.draw(generate_links(slug)))
    try:
        report = compute_numbers(link)
    except InputError as error:
        assert Translator("en").describe_error(error) != Translator("zh").describe_error(error)
        assert client.get_element("save-summary") is None
        return
    assert client.get_element("save-summary") is not None
    assert -1e-9 <= (report.get("probability") or 0) <= 1 + 1e-9
    for summary in iterate_summaries(report):
        # A page with two parameters has an entry for each. None becomes NaN, which fails no comparison below.
        if summary["eti"] is not None and summary["median"] is not None:
            (low, high), median = np.array(summary["eti"], float).T, np.array(summary["median"], float)
            assert not np.any((median < low - 1e-9 * abs(low)) | (median > high + 1e-9 * abs(high)))
        assert not np.any(np.array(summary["sd"], float) < 0)


@pytest.mark.parametrize("slug", TOPICS)
def test_every_preset_opens_without_an_error_and_has_its_texts(slug):
    topic, translate = get_topic(slug), Translator("zh")
    assert len(topic.presets) >= 3
    for preset in topic.presets:
        client = Client(build_link(slug, {"lang": "zh", **preset.keys}))
        assert (client.errors, client.get_element("ignored-keys")) == ([], None), preset.name
        assert translate(f"{slug}.try.{preset.name}")
        assert translate(f"{slug}.see.{preset.name}")


@pytest.mark.parametrize("slug", TOPICS)
def test_each_live_slider_of_the_opening_view_has_a_frame_for_every_stop(slug):
    client = Client(slug)
    (picture, *_) = (element for element in client.page.iterate() if hasattr(element, "figure"))
    values = picture.figure.values if picture.figure else {}
    moving_count = 0
    for slider in client.list_elements(Slider):
        if slider.has_frames and slider.key in values:
            frames = read_header(pack_frames(client.page, "0", slider.key))
            assert slider.value in frames["stops"] or np.isnan(slider.value)
            row_counts = {part["rows"] for mark in frames["marks"] for part in mark.values() if isinstance(part, dict)}
            assert row_counts <= {len(frames["stops"])}
            moving_count += bool(row_counts)
    assert moving_count or not values
