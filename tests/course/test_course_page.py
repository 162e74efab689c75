"""The course as a student uses it."""

import json

import pytest

from explorer.course.progress import STORAGE_NAME
from explorer.views.controls import Edit, TextBox
from explorer.views.elements import Group, Markdown, Note, Player, Plot, Text
from explorer.views.player import conceal_player
from tests.client import Client


def submit_entry(client, text):
    (box,) = [box for box in client.list_elements(TextBox) if box.is_field]
    return client.send(Edit(action=box.submit_action, fields={box.key: text}))


def get_progress(client):
    return json.loads(client.storage[STORAGE_NAME] or "{}")


def get_scene(client):
    figure = client.list_elements(Plot)[0].figure
    return figure.draw(figure.values)


def open_with_progress(stored):
    client = Client("course?view=glossary")
    client.storage[STORAGE_NAME] = stored
    return client.open("course")


def test_a_placed_prediction_hides_the_posterior_until_it_is_made():
    client = Client("course?lesson=updating")
    assert "posterior" not in {mark.role for mark in get_scene(client).marks}
    assert client.change(placed="high").press("Reveal").errors and get_progress(client) == {}
    client.change(placed="0.9").press("Reveal")
    feedback = client.get_element("feedback")
    assert (feedback.lead, feedback.text) == ("Too high.", "You said 0.9. It is 0.643.")
    assert {"posterior", "guess"} <= {mark.role for mark in get_scene(client).marks}
    assert get_progress(client) == {"updating/p1": "0.9"}
    assert get_progress(client.press("Predict again")) == {}


@pytest.mark.parametrize("entry", ["45", "80"])
def test_a_percentage_without_its_sign_gets_the_hint_and_reveals_nothing(entry):
    client = submit_entry(Client("course?lesson=bayes-rule&step=2"), entry)
    assert client.get_element("feedback").text == "If you mean a percentage, add the % sign."
    assert get_progress(client) == {}
    assert submit_entry(client, "45%").get_element("feedback").lead == "Spot on."


def test_an_exercise_gives_a_hint_then_the_solution_then_new_numbers():
    client = Client("course?lesson=updating&step=3")
    assert "“<b>two</b>” is not a number" in submit_entry(client, "<b>two</b>").errors[0]
    assert "you left out the prior" in submit_entry(client, "8/9").get_element("feedback").text
    assert not client.list_elements(Plot)
    assert submit_entry(client, "55%").get_element("feedback").lead == "Right."
    assert any("11/20 = 0.55" in element.source for element in client.list_elements(Markdown))
    assert client.press("New numbers").keys["seed"] == "2"
    assert not client.list_elements(Plot) and get_progress(client) == {"updating/e1": "solved"}


def test_an_unsubmitted_entry_survives_a_change_of_step():
    client = Client("course?lesson=updating&step=3")
    key = client.list_elements(TextBox)[0].key
    client.press("Next: A rate of calls", **{key: "0.5"}).change(**{"course:step": "3"})
    assert client.get_element(key).text == "0.5" and client.get_element("feedback") is None


def test_a_figures_keys_never_meet_those_of_the_course():
    client = Client("course?lesson=metropolis&step=1")
    submit_entry(client, "0.5").change(step="3")
    assert (client.keys["step"], client.get_element("step").value) == ("1", 3)
    assert "went downhill" in client.get_element("figure-reading").text
    assert client.change(step="-1").get_element("step").error
    assert "figure" not in client.press("Reset the figure").keys


@pytest.mark.parametrize("query", ["lesson=nothing", "lesson=updating&step=99", "view=x", "view=sheet&variants=41"])
def test_an_invalid_key_gets_a_message(query):
    assert len(Client(f"course?{query}").errors) == 1


def test_progress_from_the_first_release_opens_and_keeps_unknown_entries():
    stored = {"updating/p1": "0.6", "updating/p2": "2", "updating/e1": "solved", "gone/e1": "solved"}
    client = open_with_progress(json.dumps(stored)).press("Continue: From prior to posterior")
    assert client.keys["step"] == "4"
    assert get_progress(submit_entry(client, "15/7")) == stored | {"updating/e2": "solved"}


@pytest.mark.parametrize("stored", ["[1]", "{", "[" * 100_000, '{"updating/p1": 3, "updating/e1": null}'], ids=len)
def test_damaged_progress_counts_as_none(stored):
    assert open_with_progress(stored).get_element("save-progress").is_disabled


def test_erasing_holds_when_a_second_tab_continues():
    second_tab = submit_entry(Client("course?lesson=updating&step=3"), "0.55")
    Client("course", second_tab.storage).press("Erase all my predictions and solved exercises")
    assert second_tab.reload().get_element("feedback") is None
    second_tab.change(**{"course:step": "2"}).press("About half as wide")
    assert get_progress(second_tab) == {"updating/p2": "2"}


def test_progress_is_saved_to_a_file_and_merged_into_another_browser():
    download = open_with_progress('{"updating/p1": "0.6", "priors/e1": "solved"}').get_element("save-progress")
    client = open_with_progress('{"updating/p1": "0.7", "trust/p1": "2"}').upload("p.json", b"".join(download.build()))
    expected = {"updating/p1": "0.7", "priors/e1": "solved", "trust/p1": "2"}
    assert get_progress(client) == expected
    for content in (b"\xff", b"[]", b'{"format": "bayes-explorer-progress", "version": 2, "entries": {}}'):
        assert "Your progress is unchanged" in client.upload("p.json", content).get_element("course:restore").error
        assert get_progress(client) == expected


def test_a_sheet_has_its_questions_before_its_keys():
    client = Client("course?view=sheet&topic=updating&variants=2")
    papers = [group for group in client.list_elements(Group) if "paper" in group.style.split()]
    assert [paper.children[0].text.partition(" · From prior to posterior")[0] for paper in papers[2:]] == ["Key"] * 2
    question, answer = (paper.children[index].children[1].source for paper, index in ((papers[0], 2), (papers[2], 1)))
    assert "Beta(3, 8)" in question and "0.55" not in question
    assert "11/20 = 0.55" in answer and "course?lesson=updating&step=3&seed=1" in answer
    assert not client.list_elements(Note) and Text("3.") in client.list_elements(Text)


def test_a_preview_can_hide_the_target_that_would_answer_its_question():
    client = Client("course?lesson=trust&step=4")
    (hidden_player,) = client.list_elements(Player)
    (player,) = client.press("No").list_elements(Player)
    prompt = "This is the picture so far. The rest appears once you have predicted."
    assert hidden_player.cue == conceal_player(player, prompt).cue != conceal_player(player, prompt, True).cue
