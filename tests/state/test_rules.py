"""The state rules, on the cases that users meet."""

import pytest

from explorer.core.query import MAX_LINK_LENGTH
from explorer.views.controls import Edit, Slider
from explorer.views.elements import Plot
from tests.client import Client

COIN = "updating?a=3&b=5&successes=7&trials=10"


def get_picture(client):
    return next(iter(client.list_elements(Plot)), None)


def test_an_action_adds_one_history_entry_and_back_undoes_it():
    client = Client(COIN)
    opened_keys = client.keys
    assert client.change(a="4").keys == opened_keys | {"a": "4"}
    assert len(client.history) == 2
    assert client.go_back().keys == opened_keys


@pytest.mark.parametrize(("language", "label"), [("en", "“Successes”"), ("zh", "“成功")])
def test_an_invalid_value_stays_beside_its_labeled_message_and_the_last_picture_is_dimmed(language, label):
    client = Client(f"{COIN}&lang={language}").change(successes="12").reload()
    slider = client.get_element("successes")
    assert (slider.text, client.errors) == ("12", [slider.error])
    assert label in slider.error
    assert "trials" not in slider.error
    assert "stale" in get_picture(client).style
    assert get_picture(client).figure.values["successes"] == 7
    assert client.change(trials="20").errors == []
    assert get_picture(client).figure.values["successes"] == 12


def test_a_bad_link_shows_its_controls_but_no_result_of_the_defaults():
    client = Client("updating?model=gamma-poisson&shape=-1&rate=x&data=3,4")
    assert get_picture(client) is None
    assert [client.get_element(key).text for key in ("shape", "rate", "data")] == ["-1", "x", "3,4"]
    assert client.get_element("details").children == []
    assert client.change(shape="1").change(rate="2").errors == []


def test_a_dragged_slider_takes_its_bound_along():
    assert Client(COIN).change(is_drag=True, successes="15").keys["trials"] == "15"
    assert Client(COIN).change(is_drag=True, trials="2").keys["successes"] == "2"


def test_a_key_without_effect_is_listed_and_leaves_the_address_at_the_next_edit():
    client = Client(f"{COIN}&successes3=5")
    assert "successes3" in client.get_element("ignored-keys").text
    assert "successes3" not in client.change(a="4").keys


def test_a_misspelt_key_is_named_and_does_not_block_the_page():
    client = Client("updating?sucesses=3")
    assert "successes" in client.errors[0]
    assert client.change(a="4").errors == []


def test_a_key_that_a_view_does_not_use_leaves_the_address_and_returns_with_its_view():
    client = Client(f"{COIN}&seen=4")
    assert "seen" not in client.change(view="groups").keys
    assert client.change(view="posterior").keys["seen"] == "4"


def test_work_survives_any_number_of_presets():
    client = Client("mcmc?target=formula&logp=-x^2-y^4&steps=200")
    own_keys = client.keys
    for preset in [element.name for element in client.page.iterate() if element.name.startswith("preset-")][:2]:
        client.press(preset)
    assert client.press("Back to my work").keys == own_keys


def test_a_page_that_cannot_show_the_problem_says_so_and_leaves_it():
    client = Client("priors?form=drawn&drawn=0,0,1,5,9,2")
    assert client.open("updating").get_element("problem-not-shown") is not None
    assert client.reload().open("estimates").keys["drawn"] == "0,0,1,5,9,2"
    assert client.open("priors").keys["drawn"] == "0,0,1,5,9,2"


def test_a_page_keeps_its_own_settings_when_the_problem_changes_elsewhere():
    client = Client("estimates?a=3&b=5&successes=7&trials=10&loss=quantile&q=0.9")
    assert client.open("updating").change(a="6").keys["successes"] == "7"
    assert client.open("estimates").keys.items() >= {"a": "6", "loss": "quantile", "q": "0.9"}.items()


def test_a_link_sets_aside_the_work_on_its_page():
    client = Client(COIN).open("distributions").open("updating?model=gamma-poisson")
    (button,) = client.get_element("earlier-work").children
    assert client.press(button.label).keys["b"] == "5"


def test_text_too_long_for_a_link_is_refused_but_kept():
    text = "1," * (MAX_LINK_LENGTH // 3)
    client = Client("updating?model=gamma-poisson&data=1").change(data=text)
    assert (client.get_element("data").text, len(client.errors)) == (text, 1)


def test_an_embedded_page_has_only_the_figure_and_its_controls():
    client = Client(f"{COIN}&embed=true")
    assert (client.page.navigation, client.page.header, client.get_element("presets")) == ((), (), None)
    assert get_picture(client)
    assert client.list_elements(Slider)


def test_an_invalid_edit_and_a_language_change_in_one_request_keep_the_picture():
    client = Client(COIN).send(Edit({"successes": "12"}), Edit({"lang": "zh"}))
    assert (client.keys["successes"], client.keys["lang"], len(client.errors)) == ("12", "zh", 1)
    assert get_picture(client)
    assert get_picture(client.reload())
