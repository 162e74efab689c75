import pytest

from explorer.topics.registry import TOPICS
from explorer.views.assets import get_asset
from explorer.views.elements import Link
from tests.client import Client


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_gallery_has_a_picture_of_every_page(language):
    cards = Client(f"?lang={language}").get_element("gallery").children
    assert {card.page for card in cards} == TOPICS.keys()
    assert all(get_asset(card.children[0].source) for card in cards)


def test_regression_and_ab_testing_can_be_found():
    client = Client()
    assert client.get_element("gallery-regression").keys["model"] == "regression"
    assert "successes2" in client.get_element("gallery-ab-test").keys


def test_a_link_with_updating_keys_continues_on_that_page():
    client = Client("?model=gamma-poisson&shape=9&rate=2&total=30&n=4")
    link = next(link for link in client.list_elements(Link) if link.label == "Continue with this problem")
    assert (client.errors, link.page) == ([], "updating")
    assert link.keys.items() >= {"model": "gamma-poisson", "shape": "9", "total": "30"}.items()
