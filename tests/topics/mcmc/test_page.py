import gc
import weakref

import pytest

from explorer.core.query import split_link
from explorer.topics.mcmc.config import PICK_KEY
from explorer.views.elements import Player
from tests.client import Client
from tests.links import compute_numbers
from tests.topics.page_checks import build_link_view, check_frames, compute_link_result

FORMULA = "-x^2 - abs(y)"


def get_cue(client):
    return client.list_elements(Player)[0].cue


def test_the_opening_address_gives_the_opening_numbers():
    client = Client("mcmc")
    assert client.keys["start"] == "far"
    assert compute_numbers(client.link) == compute_numbers("mcmc")


def test_a_typed_formula_survives_a_preset_and_a_change_of_target():
    client = Client("mcmc?target=formula&steps=100").change(logp=FORMULA)
    assert client.change(target="normal").change(target="formula").keys["logp"] == FORMULA
    assert client.press("A step too small").change(target="formula").keys["logp"] == FORMULA


def test_each_sampler_keeps_its_settings_for_each_target():
    client = Client("mcmc?rho=0.3&steps=300&walkers=2&step=0.4").change(sampler="ensemble")
    assert not client.errors
    assert "step" not in client.keys
    assert client.change(steps="120").keys["rho"] == "0.3"
    assert client.change(target="mixture").keys["sampler"] == "ensemble"
    assert client.change(steps="50").change(sampler="gibbs").change(target="normal").keys["steps"] != "120"
    assert client.change(sampler="ensemble").keys["steps"] == "120"
    keys = client.change(sampler="metropolis").keys
    assert (keys["steps"], keys["walkers"], keys["step"]) == ("300", "2", "0.4")


def test_a_rival_keeps_the_first_samplers_settings():
    client = Client("mcmc?steps=200&burn=30&walkers=2&step=0.4").change(rival="hmc")
    assert [client.keys[key] for key in ("steps", "burn", "walkers", "step")] == ["200", "30", "2", "0.4"]
    assert not client.change(rival="ensemble").errors


def test_typed_steps_take_the_burn_in_along_only_when_needed():
    client = Client("mcmc?steps=6000").change(steps="500")
    assert (client.keys["burn"], client.errors) == ("50", [])
    assert client.change(burn="80").change(steps="200").keys["burn"] == "80"
    assert client.change(steps="50").keys["burn"] == "20"


def test_a_drag_never_passes_the_limit_on_draws():
    client = Client("mcmc?steps=10000&walkers=1").change(walkers="64", is_drag=True)
    assert (client.keys["steps"], client.errors) == ("9375", [])


def test_a_click_on_zero_density_keeps_the_landscape():
    client = Client("mcmc?target=two-rates&steps=100").change(**{PICK_KEY: "-1,2"})
    assert client.keys["start"] == "spread"
    assert "density is zero" in client.errors[0]
    assert "stale" not in client.list_elements(Player)[0].style
    assert client.change(**{PICK_KEY: "2.50,3"}).keys["start"] == "2.50,3"
    select = client.get_element("start")
    assert select.text in select.options


def test_a_slider_keeps_the_playhead_and_a_new_start_plays_from_the_beginning():
    client = Client("mcmc?steps=200&at=150").change(step_factor="2", is_drag=True)
    assert (get_cue(client)["at"], get_cue(client)["autoplays"]) == (150, False)
    assert get_cue(client.change(start="map"))["autoplays"]


def test_burn_in_and_the_playhead_neither_sample_nor_pack_again():
    link = "mcmc?steps=300&seed=901"
    run = compute_link_result(link)[1].assessments[0].run
    content = build_link_view(link).picture.run
    assert compute_link_result(link + "&burn=100&at=7")[1].assessments[0].run is run
    assert build_link_view(link + "&burn=100&at=7").picture.run is content
    reference = weakref.ref(run)
    del run
    gc.collect()
    assert reference() is None


def test_a_checkpoint_equals_the_report_of_a_run_that_ends_there():
    checkpoints = build_link_view("mcmc?steps=1000&burn=50").picture.cue["checkpoints"]
    texts = [mark["text"] for entry in checkpoints if entry["step"] == 300 for mark in entry["number_marks"]]
    report = compute_numbers("mcmc?steps=300&burn=50")
    assert f"R-hat {max(report['rhat']):.3f}" in texts
    assert f"ESS {int(min(report['ess_bulk'] + report['ess_tail']))}" in texts


@pytest.mark.parametrize("keys", ["laplace=on", "target=logistic&view=surface", "target=mixture&rival=slice"])
def test_the_target_follows_its_sliders(keys):
    check_frames(build_link_view(f"mcmc?steps=20&{keys}"))


@pytest.mark.parametrize(
    "keys",
    [
        "steps=2",
        "steps=5&burn=4&walkers=1&sampler=tempering&tab=ranks",
        "steps=200&step=1e9&rejections=drop&tab=means&rival=mala",
        "steps=30&thin=100&start=1e6,1e6&tab=tuning&sampler=gibbs",
        "steps=30&target=formula&logp=0&bounds=0,1,0,1000&laplace=on&sampler=hmc",
        "steps=30&target=bioassay&sampler=tempering&start=far&seen=0",
    ],
)
def test_a_degenerate_run_has_a_page(keys):
    client = Client(f"mcmc?{keys}")
    assert not client.errors
    assert get_cue(client)["step_count"] == int(split_link(f"mcmc?{keys}")[1].keys["steps"])
