"""The figures, presets, edits and script of the page on Bayes' rule."""

from urllib.parse import urlencode

import numpy as np
import pytest

from explorer.core.query import build_link
from explorer.topics.bayes_rule.topic import TOPIC
from tests.client import Client
from tests.links import compute_numbers
from tests.topics.page_checks import build_link_view, check_frames, check_script

PRESET_CLAIMS = {
    "rare": lambda report: report["posterior"]["ill"] < compute_numbers("bayes-rule")["posterior"]["ill"],
    "twice": lambda report: report["posterior"]["ill"] / report["posterior"]["well"] == pytest.approx(9 * 9 / 99),
    "monty": lambda report: report["posterior"]["door 2"] == pytest.approx(2 * report["posterior"]["door 1"]),
    "costly_miss": lambda report: report["posterior"]["well"] > 0.5 and report["decision"] == "ill",
    "abstain": lambda report: report["decision"] is None,
    "by_steps": lambda report: report["prior"] != report["posterior"],
    "above_one": lambda report: max(report["likelihood"].values()) > 1,
    "many_tosses": lambda report: report["posterior"]["mean"] == pytest.approx(0.7, abs=0.01),
}


@pytest.mark.parametrize("preset", TOPIC.presets, ids=lambda preset: preset.name)
def test_each_preset_shows_what_it_claims(preset):
    link = build_link("bayes-rule", preset.keys)
    assert PRESET_CLAIMS[preset.name](compute_numbers(link))
    check_frames(build_link_view(link, "zh"))


@pytest.mark.parametrize(
    "keys",
    [
        "prior=0,1,1&likelihood=1,0,1e-30&view=decide",
        "prior=1,1,1,1,1,1,1,1,1,1&likelihood=0,.1,.2,.3,.4,.5,.6,.7,.8,1&focus=2&results=no,yes",
        "loss=0,0;0,0&reject=0",
        "form=score",
    ],
)
def test_extreme_states_have_frames(keys):
    check_frames(build_link_view(f"bayes-rule?{keys}"))


def test_the_posterior_becomes_the_prior_without_the_old_test():
    client = Client("bayes-rule").press("Use it as the prior for other evidence")
    report = compute_numbers(client.link)
    assert (report["prior"]["ill"], report["posterior"]["ill"]) == pytest.approx((1 / 12, 1 / 12))
    assert client.get_element("uninformative") is not None
    assert client.change(example="screening").keys["likelihood"] == "0.9,0.1"


def test_each_example_and_form_keeps_its_own_numbers():
    client = Client("bayes-rule").change(prior_1="1/5").change(example="cabs")
    assert client.keys["prior"] == "0.15,0.85"
    client.change(view="forms").change(heads="3").change(form="bias").change(form="coins")
    assert client.keys["heads"] == "3"
    assert client.change(view="evidence").change(example="screening").keys["prior"] == "1/5,0.8"


def test_typed_hypotheses_survive_an_example():
    client = Client("bayes-rule").change(names="rain,dry").change(likelihood="0.7,0.2").change(example="cabs")
    assert client.change(example="own").keys.items() >= {"names": "rain,dry", "likelihood": "0.7,0.2"}.items()


def test_a_new_hypothesis_extends_the_loss_matrix_and_keeps_the_shown_names():
    client = Client("bayes-rule?lang=zh&loss=0,20;1,0").press("添加一个假设")
    assert (client.keys["names"], client.keys["loss"], client.errors) == ("患病,健康,H3", "0,20,1;1,0,1;1,1,0", [])


def test_results_are_added_and_undone():
    client = Client("bayes-rule").press("＋ A negative").press("＋ Another positive")
    assert client.keys["results"] == "yes,no,yes"
    assert client.press("Undo").keys["results"] == "yes,no"


def test_a_bad_probability_is_refused_beside_its_slider():
    client = Client("bayes-rule").change(likelihood_1="90")
    assert client.keys["likelihood"] == "0.9,0.1"
    assert "Sensitivity" in client.get_element("likelihood_1").error


def test_the_script_prints_the_report_in_random_states():
    rng = np.random.default_rng(0)
    for count in rng.integers(2, 6, 8):
        keys = {
            "prior": ",".join(map(str, rng.integers(1, 50, count))),
            "likelihood": ",".join(map(str, 10 ** rng.uniform(-6, 0, count))),
            "results": ",".join(rng.choice(["yes", "no"], rng.integers(1, 9))),
            "loss": ";".join(",".join(map(str, row)) for row in rng.integers(0, 9, (count, count))),
            "reject": rng.integers(1, 5),
        }
        assert check_script(f"bayes-rule?{urlencode(keys)}")


@pytest.mark.parametrize(
    "keys",
    [
        "names=it's,{b}\\",
        "likelihood=1e-20,1.01e-20&results=" + ",".join(["yes"] * 100),
        "form=coins&heads=1400&tosses=2000",
        "form=signal&x=−0.2",
        "form=bias",
        "form=score",
    ],
)
def test_the_script_prints_the_report(keys):
    assert check_script(f"bayes-rule?{keys}")


@pytest.mark.parametrize("view", ["evidence", "forms"])
def test_the_figure_fits_the_first_screen_of_a_phone(view):
    assert build_link_view(f"bayes-rule?view={view}").picture.figure.phone_height <= 560
