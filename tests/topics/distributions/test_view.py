"""The figures, presets, state and script of the Distributions page."""

from urllib.parse import urlencode

import numpy as np
import pytest
from scipy import stats

from explorer.core.query import build_link
from explorer.topics.distributions.catalog import CATALOG
from explorer.topics.distributions.topic import TOPIC
from tests.client import Client
from tests.links import compute_numbers
from tests.topics.page_checks import build_link_view, check_frames, check_script

PRESET_LINKS = {preset.name: build_link("distributions", preset.keys) for preset in TOPIC.presets}


def draw_random_keys(family, rng):
    """Return parameters within a factor of 3 of the defaults, and a range that may lie far in a tail."""
    keys = {"family": family}
    for parameter in CATALOG[family].parameters:
        value = min(parameter.default * 3 ** rng.uniform(-1, 0 if parameter.at_most else 1), parameter.high)
        if parameter.name not in ("population", "high"):
            keys[parameter.name] = max(round(value), 1) if parameter.is_integer else f"{value:.3g}"
    return keys | [{}, {"lower": 0.995}, {"lower": 9}, {"upper": 0.01}, {"lower": 25, "upper": 26}][rng.integers(5)]


@pytest.mark.parametrize("family", CATALOG)
def test_the_script_prints_the_report_in_random_states(family):
    rng = np.random.default_rng(list(family.encode()))
    assert any([check_script(f"distributions?{urlencode(draw_random_keys(family, rng))}") for _ in range(4)])  # noqa: C419


def test_the_script_reads_a_precision_and_keeps_a_far_tail():
    assert check_script("distributions?family=normal&tau=4&lower=8")


@pytest.mark.parametrize("family", CATALOG)
def test_every_slider_has_frames(family):
    check_frames(build_link_view(f"distributions?family={family}&draws=50", "zh"))


def test_a_discrete_uniform_below_zero_is_in_view():
    assert build_link_view("distributions?family=discrete-uniform&low=-5&high=-2").picture.figure.panels[0].x[0] < -5


def test_each_family_keeps_its_parameters():
    client = Client("distributions?family=gamma&shape=7&lower=2").change(family="pareto")
    assert client.keys["shape"] == "3"
    assert client.change(family="gamma").keys.items() >= {"shape": "7", "lower": "2"}.items()


def test_the_binomial_keeps_its_mean_on_the_way_to_the_poisson():
    client = Client(PRESET_LINKS["to_poisson"]).change(is_drag=True, n="100")
    assert client.keys["p"] == "0.03"
    report = compute_numbers(client.link)
    assert report["probability"] == pytest.approx(
        stats.poisson(3).pmf(np.arange(report["range"][0], report["range"][1] + 1)).sum(), abs=0.01
    )


def test_the_presets_show_what_they_claim():
    u_shape, cauchy = (compute_numbers(PRESET_LINKS[name]) for name in ("u_shape", "no_mean"))
    assert (u_shape["modes"], cauchy["mean"], cauchy["sd"], cauchy["modes"]) == ([0, 1], None, None, [0])
    binomial = compute_numbers(f"{PRESET_LINKS['to_normal'].replace('n=8', 'n=100')}&upper=24")
    assert binomial["probability"] == pytest.approx(stats.norm(20, 4).cdf(24.5), abs=0.005)
    assert (
        Client("distributions?family=weibull").press("Draw a sample").keys.items()
        >= {"family": "weibull", "draws": "1000"}.items()
    )
