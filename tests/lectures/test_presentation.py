"""Hiding, locking and pinning."""

import numpy as np
import pytest
from scipy import stats

from explorer.lectures.host_keys import AXES, PINNED
from explorer.views.controls import Control
from explorer.views.elements import Plot
from tests.client import Client


def present(link):
    return Client(f"{link}{'&' if '?' in link else '?'}lecture=on")


def get_figure(client):
    return client.list_elements(Plot)[0].figure


def list_marks(client):
    figure = get_figure(client)
    return figure.draw(figure.values).marks


def list_pinned(client):
    return [mark for mark in list_marks(client) if mark.style == "pinned"]


def test_locked_axes_and_a_pin_hold_when_the_data_change_and_go_with_the_model():
    client = present("updating?a=2&b=2&successes=4&trials=10").press("Lock axes").press("Pin curve")
    limits = [(panel.x, panel.y) for panel in get_figure(client).panels]
    client.change(successes="4000", trials="10000")
    assert [(panel.x, panel.y) for panel in get_figure(client).panels] == limits
    (pinned,) = list_pinned(client)
    assert pinned.y == pytest.approx(stats.beta.pdf(pinned.x, 6, 8), abs=0.005)
    prior = next(mark for mark in list_marks(client) if (mark.shape, mark.role) == ("curve", "prior"))
    assert np.ravel(prior.x) == pytest.approx([0, 1], abs=0.01)
    assert not {AXES, PINNED} & client.change(model="normal-mean").keys.keys()


def test_neither_a_lock_nor_a_pin_of_the_current_posterior_shows_through_hiding():
    client = present("updating?successes=4000&trials=10000").press("Lock axes").press("Pin curve")
    assert get_figure(client).panels[0].x != (0, 1)
    client.press("Hide posterior")
    assert get_figure(client).panels[0].x == (0, 1) and not list_pinned(client)
    assert list_pinned(client.change(successes="400", trials="1000"))


@pytest.mark.parametrize(
    "query",
    [
        *(f"{AXES}={text}" for text in ("on", "0,1,0", "0,0,0,1,0,1,0,1", "1,0,0,1,0,1,0,1", "0,inf,0,1,0,1,0,1")),
        *(
            f"{PINNED}={text}"
            for text in ("on", "7:line:0,1:0,1", "0:surface:0,1:0,1", "0:line:0,1:0", "0:line:a,b:0,1")
        ),
    ],
)
def test_a_tool_that_does_not_fit_is_reported_and_the_figure_stays(query):
    client = present(f"updating?{query}")
    assert "not fit this figure" in client.errors[0] and list_marks(client)


def test_a_page_without_a_posterior_is_never_hidden():
    for slug in ("distributions", "course"):
        client = present(f"{slug}?lecture_hide=on")
        assert "lecture_hide" not in client.keys and client.get_element("lecture-hide").is_disabled


@pytest.mark.parametrize(
    "link",
    [
        "updating?a=3&b=8&successes=7&trials=10",
        "updating?model=normal-gamma",
        "updating?model=dirichlet-categorical",
        "estimates",
        "landscape",
    ],
)
def test_hiding_keeps_the_prior_and_the_likelihood(link):
    roles = {mark.role for mark in list_marks(present(link).press("Hide posterior"))}
    assert {"prior", "likelihood"} <= roles and "posterior" not in roles


def test_an_error_brings_its_control_into_view():
    client = present("updating")
    assert "without-controls" in client.page.style
    assert "without-controls" not in client.change(a="-1").page.style
    assert any(control.error for control in client.list_elements(Control))
