import numpy as np
import pytest

from explorer.core.query import build_link
from explorer.topics.shared.targets.config import POSTERIOR_TARGET
from tests.client import Client
from tests.links import compute_numbers
from tests.topics.page_checks import build_link_view, check_frames

TABLE = b"dose,cured\n1,no\n2,no\n3,yes\n4,no\n5,yes\n6,yes\n"


@pytest.mark.parametrize(
    "keys", [*(f"target={name}" for name in POSTERIOR_TARGET.options), "view=surface&prior=exponential", "simulate=0"]
)
def test_every_slider_has_frames(keys):
    check_frames(build_link_view(f"landscape?{keys}", "zh"))


def test_the_prior_the_likelihood_and_the_posterior_have_equal_panels():
    panels = build_link_view("landscape").picture.figure.panels
    assert len(panels) == 3
    assert len({(panel.x, panel.y, panel.cell[2:], panel.padding) for panel in panels}) == 1


@pytest.mark.parametrize("view", ["map", "surface"])
def test_hiding_the_posterior_keeps_the_prior_and_the_likelihood(view):
    figure = build_link_view(f"landscape?view={view}").picture.figure.build_neutral()
    shown = {mark.role for mark in figure.draw(figure.values).marks if not mark.is_revealing}
    assert shown == {"prior", "likelihood", "mle"}


@pytest.mark.parametrize("name", POSTERIOR_TARGET.options)
def test_walkers_are_sent_onto_the_posterior_on_show(name):
    client = Client(f"landscape?target={name}&view=surface").change(seen="3")
    link = client.get_element("send_walkers")
    report, expected = (
        compute_numbers(build_link(link.page, {**link.keys, "steps": "10"})),
        compute_numbers(client.link),
    )
    assert (report["exact"]["mean"], report["exact"]["sd"]) == (expected["mean"], expected["sd"])
    assert not report["ignored_keys"]


@pytest.mark.parametrize(
    ("keys", "names"),
    [
        ("upper=5&data=1,0,2&data2=9,8,10&seen=2", ("rate1", "rate2")),
        ("prior=exponential", ("rate1", "rate2")),
        ("target=normal-gamma&seen=7", ("mu", "tau")),
        ("target=normal-gamma&source=sliders", ("mu", "tau")),
        ("target=bioassay", ("alpha", "beta")),
        ("target=logistic&sd0=1", ("alpha", "beta")),
    ],
)
def test_the_model_link_gives_the_same_posterior(keys, names):
    link, expected = build_link_view(f"landscape?{keys}").find("open_as_model"), compute_numbers(f"landscape?{keys}")
    posterior = compute_numbers(build_link(link.page, link.keys))["posterior"]
    means, sds = np.transpose([(posterior[name]["mean"], posterior[name]["sd"]) for name in names])
    assert (means - expected["mean"]) / expected["sd"] == pytest.approx([0, 0], abs=0.15)
    assert sds == pytest.approx(expected["sd"], rel=0.15)


def test_typed_counts_start_from_the_simulated_ones_and_are_kept():
    client = Client("landscape?upper=6")
    simulated = compute_numbers(client.link)
    assert compute_numbers(client.change(source="typed").link)["mean"] == simulated["mean"]
    client.change(seen="4").change(data="1, 2", data2="3")
    assert not client.errors and "seen" not in client.keys
    assert compute_numbers(client.change(source="simulate").link) == simulated
    client.change(target="bioassay").change(target="two-rates").change(source="typed")
    assert (client.keys["data"], client.keys["data2"], client.keys["upper"]) == ("1, 2", "3", "6")


def test_a_prior_that_the_user_has_not_set_follows_typed_counts():
    client = Client("landscape").change(source="typed").change(data="480, 520")
    assert client.get_element("upper").value > 600
    assert client.change(upper="20").change(data="900").get_element("upper").value == 20


def test_a_logistic_regression_takes_an_uploaded_table():
    client = Client("landscape?target=logistic").change(source="file").upload("trial.csv", TABLE)
    assert not client.errors
    assert (client.keys["column"], client.keys["x"]) == ("cured", "dose")
    assert client.get_element("seen").value == 6


def test_a_normal_gamma_problem_follows_the_user_here():
    client = Client("updating?model=normal-gamma").change(source="typed").change(data="5.1, 4.9, 5.6").open("landscape")
    assert (client.keys["target"], client.keys["data"]) == ("normal-gamma", "5.1, 4.9, 5.6")


def test_under_a_flat_prior_the_contours_of_the_likelihood_match_those_of_the_posterior():
    figure = build_link_view("landscape").picture.figure
    contours = [mark for mark in figure.draw(figure.values).marks if mark.shape == "contour"]
    likelihood_widths, posterior_widths = (
        [np.ptp(mark.x) for mark in contours if mark.role == role] for role in ("likelihood", "posterior")
    )
    assert likelihood_widths == pytest.approx(posterior_widths, rel=0.05)


@pytest.mark.parametrize("link", ["landscape", "landscape?view=surface"])
def test_the_figure_fits_the_first_screen_of_a_phone(link):
    assert build_link_view(link).picture.figure.phone_height <= 560
