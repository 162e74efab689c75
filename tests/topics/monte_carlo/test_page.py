import numpy as np
import pytest

from explorer.core.arrays import suppress_float_warnings
from explorer.i18n.number_format import format_number
from explorer.topics.monte_carlo.config import METHOD
from explorer.views.sweeps import list_stops
from tests.client import Client
from tests.links import compute_numbers
from tests.topics.page_checks import build_link_view, check_frames

DIRECT_METHODS = [method for method in METHOD.options if method != "markov"]


@pytest.mark.parametrize("method", DIRECT_METHODS)
def test_every_slider_has_frames(method):
    check_frames(build_link_view(f"monte-carlo?method={method}&draws=12000", "zh"))


@pytest.mark.parametrize("method", DIRECT_METHODS[:-1])
@suppress_float_warnings()
def test_a_frame_states_the_estimate_that_the_page_gives_at_that_stop(method):
    view = build_link_view(f"monte-carlo?method={method}&draws=100")
    figure, stops = view.picture.figure, np.array(list_stops(view.find("draws")))[[20, -10]]
    fields = [
        part for part in figure.draw(figure.values | {"draws": stops[:, None]}).sentence if isinstance(part, list)
    ]
    for stop, texts in zip(stops, zip(*fields, strict=True), strict=True):
        report = compute_numbers(f"monte-carlo?method={method}&draws={stop:.0f}")
        error = 2 * report["se"]
        assert f"{format_number(report['estimate'], error, 1)}\xa0±\xa0{format_number(error, digits=2)}" in texts


def test_a_typed_density_has_its_own_bounds_and_draft():
    client = Client("monte-carlo?method=importance").change(target="beta").change(logp="-x^2/2")
    assert (client.keys["target"], client.keys["bounds"]) == ("typed", "-10,10")
    assert compute_numbers(client.link)["exact"] == pytest.approx(0, abs=1e-9)
    client.change(bounds="-3,9").change(scale="4").change(target="beta")
    assert compute_numbers(client.link)["exact"] == pytest.approx(5 / 12)
    client.change(method="markov").change(method="importance").change(target="typed")
    assert [client.keys[key] for key in ("logp", "bounds", "scale")] == ["-x^2/2", "-3,9", "4"]


def test_new_bounds_keep_the_density_and_move_an_unchanged_proposal():
    client = Client("monte-carlo?method=rejection&target=normal").change(bounds="0,6")
    assert (client.keys["target"], client.keys["logp"]) == ("typed", "-x^2/2")
    assert "x = 0" in client.get_element("piled_bounds").text
    assert float(client.change(bounds="2,6").keys["centre"]) == pytest.approx(2.37)


def test_another_method_starts_with_the_same_expectation_if_it_can():
    client = Client("monte-carlo?method=average").change(f="x^2").change(method="rejection")
    assert (client.keys["target"], client.keys["f"]) == ("two-hills", "x^2")
    assert not client.change(method="adaptive-rejection").errors


def test_an_error_appears_beside_its_box_under_the_visible_label():
    client = Client("monte-carlo?method=average").change(logp="-x^2 + y")
    assert client.get_element("logp").error.startswith("“Log density, in x” cannot use “y”")


@pytest.mark.parametrize("method", ["pi", "markov"])
def test_run_again_takes_the_next_seed(method):
    assert Client(f"monte-carlo?method={method}&seed=7").press("Run again").keys["seed"] == "8"


def test_both_panels_of_the_opening_view_have_titles():
    titles = {panel.title for panel in build_link_view("monte-carlo").picture.figure.panels}
    assert titles == {"Uniform points on a square", "Running estimate"}
