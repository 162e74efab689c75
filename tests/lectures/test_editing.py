"""Composing, keeping and presenting lectures, as a teacher does it."""

import json
from pathlib import Path

import pytest

from explorer.data.tables import File
from explorer.lectures.file_format import MAX_SCENES
from explorer.lectures.library import LEGACY_STORAGE_NAME
from explorer.views.controls import Edit
from explorer.views.elements import Image, Note
from tests.client import Client

VERSION_1 = (Path(__file__).parents[1] / "fixtures/lecture-version-1.json").read_bytes()
BUILT_IN = "From prior to posterior · scenes: 8"
STORED = "Week 3 · 第三周 · scenes: 3"


def import_lecture(client, content):
    file = File("lecture.json", content)
    client.files[file.fingerprint] = file
    return client.send(Edit(action="lecture:file", file_id=file.fingerprint))


def save_lecture(client):
    return json.loads(b"".join(client.get_element("lecture-save").build()))


def list_pages(client):
    return [scene["link"].partition("?")[0] for scene in save_lecture(client)["scenes"]]


def set_text(client, name, text):
    return client.change(**{f"lecture:{name}": text})


@pytest.fixture
def client():
    return import_lecture(Client("updating").press("Scenes"), VERSION_1)


def test_the_clicker_reveals_before_it_advances_and_stops_at_both_ends(client):
    states = []
    for label in ("Back", "Next", "Next", "Next", "Next", "Back", "Back"):
        keys = client.press(label).keys
        states.append((keys["lecture_scene"], "lecture_hide" in keys))
    assert states == [("1", True), ("1", False), ("2", False), ("3", False), ("3", False), ("2", False), ("1", True)]


def test_text_that_is_committed_by_a_change_of_scene_is_kept_as_earlier_work(client):
    client.send(Edit({"a": "7.25"}), Edit(action="lecture:scene:1"))
    assert client.keys.get("a") != "7.25"
    assert "7.25" in json.dumps(client.tab_state["drafts"])


def test_the_browsers_back_button_returns_to_the_previous_scene(client):
    client.press("Next").press("Next").press("Next").go_back().go_back()
    assert client.get_element("heading").text == "**7 of 10**: where is <b>θ</b>? $x$"
    assert client.press("Next").get_element("scene-counter").text == "2 / 3"


def test_edits_follow_the_scene_on_show_and_can_be_undone(client):
    client.press("Move scene 1 down")
    assert (list_pages(client), client.keys["lecture_scene"]) == (["estimates", "updating", "mcmc"], "2")
    client.press("Remove scene 1")
    assert (list_pages(client), client.keys["lecture_scene"]) == (["updating", "mcmc"], "1")
    assert save_lecture(client.press("Undo").press("Undo")) == json.loads(VERSION_1)


def test_undo_does_not_discard_another_tabs_change(client):
    set_text(client, "title", "First tab")
    set_text(Client("updating", client.storage).press("Scenes"), "title", "Second tab")
    assert "another tab" in client.press("Undo").errors[0]
    assert save_lecture(client)["title"] == "Second tab"


def test_captions_survive_a_change_of_page_and_a_double_click_adds_one_scene():
    client = set_text(Client("updating").press("Scenes"), "new-caption", "One number").open("estimates")
    client.press("Add this view").press("Add this view").open("distributions")
    assert client.get_element("lecture:caption:0").text == "One number"
    assert list_pages(client) == ["estimates"]


def test_a_scene_is_replaced_with_its_caption_kept(client):
    (scene, *_) = save_lecture(client.press("Next").change(a="5").press("Replace scene 1"))["scenes"]
    assert "a=5" in scene["link"] and "lecture_hide" not in scene["link"] and scene["caption"].startswith("**7")


def test_neither_a_built_in_lecture_nor_a_new_one_overwrites_the_teachers(client):
    client.press(BUILT_IN).press("Remove scene 8").press("New").press("Add this view")
    new_tab = Client("updating", client.storage).press("Scenes")
    labels = [getattr(element, "label", "") for element in new_tab.get_element("lecture-library").children]
    assert labels[1:4] == [STORED, BUILT_IN.replace("8", "7"), "Untitled · scenes: 1"] and BUILT_IN in labels
    assert save_lecture(new_tab.press(STORED)) == json.loads(VERSION_1)


def test_a_tab_keeps_its_lecture_when_another_tab_opens_a_different_one(client):
    Client("updating", client.storage).press("Scenes").press(BUILT_IN)
    assert client.reload().get_element("scene-counter").text == "1 / 3"


def test_a_deleted_lecture_returns_with_undo(client):
    assert list_pages(client.press("Delete it from this browser")) == []
    assert save_lecture(client.press("Undo")) == json.loads(VERSION_1)


def test_an_unedited_built_in_lecture_follows_the_language():
    client = Client("updating").press("Scenes").press(BUILT_IN).change(lang="zh")
    assert "患病率" in client.get_element("heading").text


def test_the_lecture_that_the_first_release_stored_opens_whole():
    client = Client("updating")
    client.storage[LEGACY_STORAGE_NAME] = VERSION_1.decode()
    assert save_lecture(client.press("Scenes")) == json.loads(VERSION_1)
    assert save_lecture(client.press("New").press("Add this view").press(STORED)) == json.loads(VERSION_1)


def test_a_damaged_stored_lecture_is_reported_and_not_overwritten():
    client = Client("updating")
    client.storage[LEGACY_STORAGE_NAME] = damaged = VERSION_1.decode()[:200]
    assert "cannot be opened" in client.press("Scenes").errors[0]
    assert list_pages(client.press("Add this view")) == ["updating"]
    assert client.storage[LEGACY_STORAGE_NAME] == damaged


def test_a_refused_change_leaves_the_open_lecture(client):
    assert "The open lecture is unchanged" in import_lecture(client, VERSION_1[:200]).get_element("lecture:file").error
    assert save_lecture(client) == json.loads(VERSION_1)
    full_lecture = json.loads(VERSION_1) | {"scenes": [{"link": "distributions"}] * MAX_SCENES}
    import_lecture(client, json.dumps(full_lecture).encode()).press("Add this view")
    assert "100 scenes" in client.errors[0] and len(list_pages(client)) == MAX_SCENES


def test_a_scene_carries_only_the_used_columns_of_a_large_table_into_another_browser():
    rows = [f"Student {index},s{index}@example.edu,{160 + index % 23}.5" for index in range(2000)]
    content = "\n".join(["name,email,height", *rows]).encode()
    client = Client("updating?model=normal-mean&source=file").upload("class.csv", content).press("Scenes")
    expected_formula = client.get_element("main").children
    assert "example.edu" not in client.press("QR code").get_element("student-link").text
    client.press("Scenes").press("Add this view with its table")
    assert "class.csv" in client.get_element("lecture-tables").text
    saved = json.dumps(save_lecture(client))
    assert "Student" not in saved and "email" not in saved and len(saved) > 10_000

    other_browser = import_lecture(Client("distributions").press("Scenes"), saved.encode())
    assert other_browser.errors == []
    figures = [elements[0].figure for elements in (expected_formula, other_browser.get_element("main").children)]
    assert len({str(figure.draw(figure.values).sentence) for figure in figures}) == 1
    assert "tables" not in save_lecture(client.press("New").press("Add without the table"))


def test_the_qr_panel_opens_a_hidden_view_and_does_not_print_its_link():
    client = Client("estimates?lecture=on&lecture_hide=on").press("QR code")
    (link_text,) = (fold := client.get_element("link")).children
    assert not fold.is_open and link_text.text.endswith("lecture=on&lecture_hide=on")
    assert any("Students cannot reach" in note.text for note in client.list_elements(Note))
    assert set_text(client, "address", "my laptop").get_element("lecture:address").error
    assert not client.list_elements(Image)
