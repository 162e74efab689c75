"""Each built-in scene opens, and shows what its caption claims."""

import numpy as np
import pytest
from scipy import stats

from explorer.lectures.built_in import BUILT_IN_NAMES, load_built_in_lecture
from explorer.views.elements import Player, Plot
from tests.client import Client
from tests.links import compute_numbers


def get_link(name, number):
    return load_built_in_lecture(name, "en").scenes[number - 1].link


def compute_scene(name, number, changes=""):
    return compute_numbers(f"{get_link(name, number)}&{changes}")


@pytest.mark.parametrize("name", BUILT_IN_NAMES)
def test_every_scene_opens_in_lecture_mode_with_a_caption_in_both_languages(name):
    english, chinese = (load_built_in_lecture(name, language) for language in ("en", "zh"))
    for scene, translated in zip(english.scenes, chinese.scenes, strict=True):
        assert translated.link == scene.link
        assert scene.caption.isascii() and not translated.caption.isascii()
        client = Client(f"{scene.link}&lecture=on")
        assert client.errors == [] and client.get_element("ignored-keys") is None
        assert client.list_elements(Plot | Player)
        assert ("lecture_hide" in client.keys) == ("lecture_hide" in scene.keys)


@pytest.mark.parametrize(("number", "mean"), [(3, 10 / 14), (5, 38 / 70), (8, 27 / 6)])
def test_a_scene_that_asks_for_the_posterior_mean_reveals_it(number, mean):
    assert "posterior mean" in load_built_in_lecture("updating", "en").scenes[number - 1].caption
    figure = (
        Client(f"{get_link('updating', number)}&lecture=on").press("Reveal posterior").list_elements(Plot)[0].figure
    )
    assert f"{mean:.4f}"[:4] in "".join(map(str, figure.draw(figure.values).sentence))


@pytest.mark.parametrize("number", [4, 5])
def test_the_pinned_curve_is_the_posterior_of_the_third_scene(number):
    figure = Client(f"{get_link('updating', number)}&lecture=on").list_elements(Plot)[0].figure
    (curve,) = [mark for mark in figure.draw(figure.values).marks if mark.style == "pinned"]
    assert curve.y == pytest.approx(stats.beta.pdf(curve.x, 10, 4), abs=0.005)


def test_the_claims_about_updating():
    assert compute_scene("updating", 1)["posterior"]["ill"] == pytest.approx(0.009 / (0.009 + 0.0891))
    assert compute_scene("updating", 2)["posterior"]["modes"] == pytest.approx([0.5])
    assert compute_scene("updating", 4)["posterior"]["sd"] < compute_scene("updating", 3)["posterior"]["sd"] / 2
    first, second = compute_scene("updating", 6, "seen=300")["priors"]
    assert second["prior"]["mean"] - first["prior"]["mean"] == pytest.approx(0.6)
    assert second["posterior"]["mean"] - first["posterior"]["mean"] < 0.02
    prediction = compute_scene("updating", 7)
    assert prediction["predictive"]["sd"] > 1.2 * prediction["plug_in"]["sd"]


def test_the_claims_about_decisions():
    assert [compute_scene("decisions", number)["decision"] for number in (1, 2)] == ["well", "ill"]
    posterior = stats.beta(4, 10)
    estimates = [compute_scene("decisions", number)["bayes"] for number in (3, 4, 5, 6)]
    assert estimates == pytest.approx([posterior.mean(), posterior.median(), 3 / 12, posterior.ppf(0.9)], abs=0.001)
    repeated = compute_scene("decisions", 7)
    assert repeated["variance"]["bayes"] < repeated["variance"]["mle"] / 3
    assert 0 < abs(repeated["bias"]["bayes"]) < 0.03
    figure = Client(get_link("decisions", 8)).list_elements(Plot)[0].figure
    assert "abstain" in str([mark.text for mark in figure.draw(figure.values).marks]).lower()


def test_the_claims_about_sampling():
    errors = [compute_scene("mcmc", 1, f"draws={count}")["se"] for count in (2000, 8000)]
    assert errors[1] / errors[0] == pytest.approx(0.5, abs=0.03)
    assert max(compute_scene("mcmc", 5)["rhat"]) > 1.01 and compute_scene("mcmc", 5, "burn=100")["verdict"] == "ok"
    tiny_steps, huge_steps, from_map, tempered = (compute_scene("mcmc", number) for number in (6, 7, 8, 9))
    assert tiny_steps["acceptance"] > 0.9 and tiny_steps["verdict"] == "unconverged"
    assert huge_steps["acceptance"] < 0.05
    assert max(from_map["rhat"]) < 1.01 and abs(from_map["mean"][0] - from_map["exact"]["mean"][0]) > 1
    assert tempered["mean"][0] == pytest.approx(tempered["exact"]["mean"][0], abs=0.5)
    race = compute_scene("mcmc", 10)
    assert np.min(race["rival"]["ess_bulk"]) > 5 * np.min(race["ess_bulk"])
    changepoint = compute_scene("mcmc", 11)
    assert changepoint["verdict"] == "ok" and changepoint["before"]["mean"] > 2 * changepoint["after"]["mean"]
