"""Every page in the registry: lecture mode hides whatever declares that it reveals the posterior."""

import pytest

from explorer.topics.registry import TOPICS
from explorer.views.elements import Player, Plot
from tests.client import Client


def list_revealing(client):
    """Return the revealing elements and marks on show, and the players that are not concealed."""
    figures = [plot.figure for plot in client.list_elements(Plot)]
    return [
        *(element for element in client.page.iterate() if element.reveals),
        *(mark for figure in figures for mark in figure.draw(figure.values).marks if mark.is_revealing),
        *(player for player in client.list_elements(Player) if not player.cue.get("hides_revealing")),
    ]


@pytest.mark.parametrize("slug", TOPICS)
def test_hiding_removes_everything_that_declares_the_posterior(slug):
    client = Client(f"{slug}?lecture=on")
    if client.get_element("lecture-hide").is_disabled:
        assert not any(element.reveals for element in client.page.iterate())
        return
    assert list_revealing(client)
    client.press("Hide posterior")
    # The question mark in an empty panel has a role that is not a clue.
    assert [one for one in list_revealing(client) if getattr(one, "text", None) != ["?"]] == []
    assert not any(checkpoint["notes"] for one in client.list_elements(Player) for checkpoint in one.cue["checkpoints"])
