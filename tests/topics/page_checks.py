"""Checks that several pages' tests share: a page's script against its report, and the frames of its sliders."""

import contextlib
import io
import json

import numpy as np
import pytest

from explorer.core.arrays import suppress_float_warnings
from explorer.core.execution import run_inline
from explorer.core.query import split_link
from explorer.data.tables import File
from explorer.i18n.translator import Translator
from explorer.topics.registry import get_topic
from explorer.topics.report import parse_link
from explorer.topics.shared.tables.link_keys import load_table
from explorer.views.controls import Slider
from explorer.views.packing import pack_figure, pack_sweep
from explorer.views.sweeps import build_sweep


@suppress_float_warnings()
def compute_link_result(link, table_text=None):
    """Return the topic of `link` and its result."""
    slug, query = split_link(link)
    topic, file = get_topic(slug), table_text and File("table.csv", table_text.encode())
    return topic, topic.compute_result(parse_link(topic, query, load_table(query, file)), run_inline)


@suppress_float_warnings()
def build_link_view(link, language="en", table_text=None):
    topic, result = compute_link_result(link, table_text)
    return topic.build_view(result, Translator(language))


def assert_subset_agrees(actual, expected, rel=1e-6, path=""):
    """Assert that each number in `actual` equals the one at its position in `expected`."""
    if isinstance(actual, dict):
        assert actual, path
        for key, value in actual.items():
            assert_subset_agrees(value, expected[key], rel, f"{path}/{key}")
    elif isinstance(actual, list):
        for value, expected_value in zip(actual, expected, strict=True):
            assert_subset_agrees(value, expected_value, rel, path)
    elif expected is None or isinstance(expected, str):
        assert actual == expected, path
    elif isinstance(expected, float) and not np.isfinite(expected):
        assert not np.isfinite(actual), path
    else:
        assert actual == pytest.approx(expected, rel=rel, abs=0 if path.endswith("probability") else 1e-10), path


@suppress_float_warnings()
def check_script(link, table_text=None, rel=1e-6):
    """Assert that the script of `link` prints the report's numbers. Return False if the page offers no script."""
    topic, result = compute_link_result(link, table_text)
    if (script := topic.generate_script(result)) is None:
        return False
    with contextlib.redirect_stdout(io.StringIO()) as output:
        exec(script, {})
    assert_subset_agrees(json.loads(output.getvalue()), topic.build_report(result), rel, link)
    return True


@suppress_float_warnings()
def check_frames(view):
    """Assert that the figure, its neutral version and the frames of each of its sliders can be packed."""
    figure = view.picture.figure
    sliders = {one.key: one for one in view.iterate() if isinstance(one, Slider) and one.key in figure.values}
    assert pack_figure(figure)
    assert not figure.build_neutral or pack_figure(figure.build_neutral())
    for key, slider in sliders.items():
        if slider.has_frames:
            sweep = {
                name: np.asarray(column)[::12] if np.ndim(column) else column
                for name, column in build_sweep(slider, sliders).items()
            }
            assert pack_sweep(figure, key, sweep), key
