"""Seeded random sequences of edits, presets, page changes, Back and reload, on every topic."""

import os
import random

import pytest

from explorer.core.query import split_link
from explorer.data.exports import write_summary_csv
from explorer.topics.registry import TOPICS
from explorer.topics.report import compute_report
from explorer.views.controls import Button, Edit, FileInput, Select, Slider
from explorer.views.sweeps import list_stops
from tests.client import Client

SEEDS = range(20 if os.environ.get("HYPOTHESIS_PROFILE") == "long" else 1)
STEP_COUNT = 14


def list_link_controls(client, control_type):
    return [one for one in client.list_elements(control_type) if one.key in client.keys and one.key != "lang"]


def drag_slider(client, rng):
    if sliders := list_link_controls(client, Slider):
        slider = rng.choice(sliders)
        # Small moves keep the runs short.
        stops = sorted(list_stops(slider), key=lambda stop: abs(stop - slider.value))[1:4]
        client.send(Edit({slider.key: f"{rng.choice(stops or [slider.value]):.12g}"}, is_drag=True))


def type_invalid_text(client, rng):
    if (sliders := list_link_controls(client, Slider)) and not client.errors:
        keys, key = client.keys, rng.choice(sliders).key
        client.change(**{key: "oops"}).reload()
        assert client.get_element(key).text == "oops"
        assert "oops" in client.get_element(key).error
        assert client.go_back().keys == keys


def switch_and_return(client, rng):
    if (selects := [one for one in list_link_controls(client, Select) if len(one.options) > 1]) and not client.errors:
        keys, select = client.keys, rng.choice(selects)
        option = rng.choice([option for option in select.options if option != select.text])
        client.change(**{select.key: option}).reload().change(**{select.key: select.text})
        # A new run resets the playhead.
        assert (client.keys | {"at": ""}).items() >= (keys | {"at": ""}).items(), (
            f"after {select.key}={option} and back"
        )
        if rng.random() < 0.7:
            client.change(**{select.key: option})


def open_preset_over_own_work(client, rng):
    start_keys = client.keys
    drag_slider(client, rng)
    keys, presets = client.keys, [one for one in client.list_elements(Button) if one.name.startswith("preset-")]
    if presets and keys != start_keys and client.press(rng.choice(presets).name).keys != keys:
        assert client.press("Back to my work").keys == keys
        client.go_back()


def leave_and_return(client, rng):
    slug, keys = client.slug, client.keys
    client.open(rng.choice(["updating", "priors", "estimates", "distributions", "course"]))
    if client.slug != slug:
        assert (client.go_back() if rng.random() < 0.5 else client.open(slug)).keys == keys


def reload_page(client, rng):
    keys = client.keys
    assert client.reload().keys == keys


def go_back(client, rng):
    if len(client.history) > 1 and split_link(client.history[-2])[0] == client.slug:
        expected_link = client.history[-2]
        assert client.go_back().keys == dict(split_link(expected_link)[1].keys)


def check_page_equals_report(client):
    if download := client.get_element("save-summary"):
        report = compute_report(*split_link(client.link))
        assert report.pop("ignored_keys") == []
        assert b"".join(download.build()) == write_summary_csv(report)
    else:
        assert client.errors or client.list_elements(FileInput)


ACTIONS = [drag_slider, type_invalid_text, switch_and_return, switch_and_return, open_preset_over_own_work]
ACTIONS += [leave_and_return, reload_page, go_back]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("slug", TOPICS)
def test_every_draft_is_recoverable_and_the_page_equals_the_report_of_its_address(slug, seed):
    client, rng = Client(slug), random.Random(f"{slug}/{seed}")
    for action in rng.sample(ACTIONS * 2, STEP_COUNT):
        action(client, rng)
        check_page_equals_report(client)
