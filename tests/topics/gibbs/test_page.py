import numpy as np
import pytest

from explorer.core.query import build_link
from explorer.topics.gibbs.model_graph import PICK_KEY
from explorer.topics.gibbs.topic import TOPIC
from tests.client import Client
from tests.links import compute_numbers
from tests.topics.page_checks import build_link_view, check_frames, compute_link_result

PRESETS = {preset.name: build_link("gibbs", preset.keys) for preset in TOPIC.presets}


def test_each_model_and_source_keeps_its_draft():
    client = Client("gibbs?steps=40&shape=3").change(source="typed").change(data="1,2,9,9")
    assert client.change(model="documents").change(steps="20", word_prior="0.5").keys["source"] == "example"
    assert [client.change(model="changepoint").keys[key] for key in ("data", "shape")] == ["1,2,9,9", "3"]
    assert client.change(source="example").keys["steps"] == "40"
    assert client.change(source="typed").keys["data"] == "1,2,9,9"
    assert client.change(model="documents").keys["word_prior"] == "0.5"


def test_the_default_prior_follows_typed_counts_until_it_is_set():
    client = Client("gibbs?data=1,1,2&steps=20").change(data="1000,1000,1000")
    assert client.get_element("rate").value == 0.001
    assert client.change(rate="2").change(data="1,2").get_element("rate").value == 2


def test_a_click_on_the_graph_picks_the_nearest_variable():
    assert Client("gibbs?steps=20").change(**{PICK_KEY: "3.4,3"}).keys["variable"] == "switch"


def test_an_uploaded_corpus_finds_its_columns():
    client = Client("gibbs?model=documents&source=file&steps=20")
    client.upload("news.csv", b"story,topic\nthe team won the cup,sport\nthe law was passed,politics\nthe cup final,\n")
    assert (client.keys["column"], client.keys["label"], client.errors) == ("story", "topic", [])


@pytest.mark.parametrize(
    "keys",
    [
        "variable=switch&tab=ranks&watch=unknown",
        "model=documents&variable=theta&watch=3:other&tab=mixing",
        "model=documents&variable=pi&known=all&tab=mixing",
    ],
)
def test_every_section_is_built(keys):
    client = Client(f"gibbs?steps=40&{keys}")
    assert not client.errors
    assert client.get_element("conditionals")
    assert not (select := client.get_element("watch")) or select.text in select.options


def test_the_exact_curves_follow_the_prior_sliders():
    check_frames(build_link_view("gibbs?steps=20"))


def test_the_changepoint_opens_as_a_model_with_the_same_posterior():
    link = "gibbs?data=4,6,3,5,1,0,2,1&shape=2&rate=0.5&steps=20"
    draws = TOPIC.get_draws(compute_link_result(link)[1])
    topic, result = compute_link_result(build_link("model", build_link_view(link).find("open_as_model").keys))
    exact = compute_numbers(link)["exact"]
    for name in ("before", "after"):
        assert name in draws
        assert np.mean(topic.get_draws(result)[name]) == pytest.approx(exact[name]["mean"], abs=0.1 * exact[name]["sd"])


def test_the_changepoint_presets_show_what_they_claim():
    assert compute_numbers(PRESETS["too_few"])["verdict"] != "ok"
    assert compute_numbers(PRESETS["two_changes"])["diagnostics"]["switch"]["rhat"] > 2
    assert compute_numbers(PRESETS["jumps"])["verdict"] == "ok"


def test_the_document_presets_show_what_they_claim():
    switching = compute_numbers(PRESETS["switching"])
    assert [row["A"] for row in switching["posterior"].values()] == pytest.approx([0.5] * 12, abs=0.15)
    sticky = compute_link_result(PRESETS["sticky"])[1]
    sampled, integrated = (result.build_indicator(8).diagnosis for result in (sticky.sampling, sticky.comparison))
    assert integrated.ess_bulk > 2 * sampled.ess_bulk
    (phases,) = build_link_view(PRESETS["one_document"] + "&steps=20").picture.cue["annotations"][0]
    assert [phase["line"] for phase in phases] == [1, 2, 3, 4]
    assert "document 11" in phases[0]["text"]
