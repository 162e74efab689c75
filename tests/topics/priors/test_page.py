import numpy as np
import pytest

from explorer.core.arrays import suppress_float_warnings
from explorer.core.query import build_link
from explorer.topics.priors.topic import TOPIC
from tests.client import Client
from tests.links import compute_numbers

PRESET_KEYS = {preset.name: dict(preset.keys) for preset in TOPIC.presets}


def report_preset(name, **keys):
    return compute_numbers(build_link("priors", PRESET_KEYS[name] | keys))


def draw_scene(figure, **changes):
    with suppress_float_warnings():
        return figure.draw({**figure.values, **changes})


def test_three_priors_come_to_agree():
    before, after = (
        np.ptp([prior["posterior"]["mean"] for prior in report_preset("agree", seen=seen)["priors"]])
        for seen in ("0", "300")
    )
    assert (before > 0.5, after < 0.06) == (True, True)


@pytest.mark.parametrize("scale", [1, 1000])
def test_no_data_overcome_a_prior_of_zero(scale):
    report = report_preset("ruled_out", successes=str(30 * scale), trials=str(100 * scale))
    assert (report["posterior"]["modes"], report["piled"]) == ([0.5], True)


def test_the_interval_preset_has_its_stated_probability():
    assert report_preset("sure_between", level="0.9")["prior"]["eti"] == pytest.approx([0.2, 0.6])


def test_the_flat_prior_peaks_at_zero_on_the_log_odds():
    figure = Client(build_link("priors", PRESET_KEYS["flat_elsewhere"])).get_element("figure").figure
    curve = draw_scene(figure).marks[0]
    assert curve.y[0] == pytest.approx(0.25 / np.cosh(curve.x / 2) ** 2)


def test_few_heads_favor_the_component_that_expects_few():
    report = report_preset("spun_coin")
    assert (len(report["prior"]["modes"]), report["mixture_weights"][0] > 0.7) == (2, True)


@pytest.mark.parametrize("model", ["gamma-poisson", "normal-mean", "pareto-uniform"])
def test_presets_keep_the_current_model_and_data(model):
    client = Client(f"priors?model={model}&data=3,5,4")
    for label in ("Compare with flat and Jeffreys", "Mix two priors", "Draw a prior"):
        assert (client.press(label).errors, client.keys["model"], client.keys["data"]) == ([], model, "3,5,4")


def test_each_form_keeps_its_draft():
    client = Client("priors").change(a="7").change(form="drawn").change(drawn="0,0,1,5")
    client.change(form="density").change(density="theta^3").change(form="between").change(between_high="0.9")
    between = client.change(between_level="0.5").keys["between"]
    assert client.change(form="drawn").keys["drawn"] == "0,0,1,5"
    assert client.change(form="density").keys["density"] == "theta^3"
    assert (client.change(form="between").keys["between"], client.keys["between_level"]) == (between, "0.5")
    assert (client.change(form="conjugate").keys["a"], client.keys["level"]) == ("7", "0.95")


def test_the_interval_form_leaves_the_credible_level_alone():
    client = Client("priors").change(form="between")
    assert (client.keys["between_level"], client.keys["level"]) == ("0.9", "0.95")


@pytest.mark.parametrize("keys", ["drawn=0,0,1,5", "form=jeffreys", "between=0.2,0.6", "mixture=1:2:9,1:9:2"])
def test_the_prior_travels_whole(keys):
    client = Client(f"priors?{keys}")
    expected = compute_numbers(client.link)["posterior"]["mean"]
    assert compute_numbers(client.open("updating").open("estimates").link)["bayes"] == pytest.approx(expected)
    assert compute_numbers(client.open("priors").link)["posterior"]["mean"] == pytest.approx(expected)


def test_a_prior_from_an_interval_opens_on_updating():
    link = Client("priors?between=0.2,0.6&level=0.95").open("updating").link
    assert compute_numbers(link)["prior"]["eti"] == pytest.approx([0.2, 0.6])


def test_a_slider_moves_part_of_a_key():
    assert Client("priors?between=0.2,0.6").change(is_drag=True, between_low="0.8").keys["between"] == "0.6,0.8"
    client = Client("priors?mixture=2:1:1,1:2:2,1:3:3").change(first_weight="0.8")
    assert client.keys["mixture"] == "0.8:1:1,0.1:2:2,0.1:3:3"


@pytest.mark.parametrize(
    ("link", "key", "text"),
    [
        ("between=0.2,0.6", "between_low", "0.7"),
        ("form=mixture", "mixture", "1:2:-3"),
        ("form=density", "density", "-1"),
    ],
)
def test_an_error_appears_beside_its_control(link, key, text):
    assert Client(f"priors?{link}").change(**{key: text}).get_element(key).error


def test_a_drawing_that_misses_the_data_can_be_widened():
    client = Client("priors?model=normal-mean&mu0=0&sd0=10&sigma=1&data=170,175&form=drawn&over=0,10")
    assert client.get_element("excluded")
    assert client.press("Widen the drawing to cover the data").get_element("excluded") is None


@pytest.mark.parametrize("form", ["conjugate", "mixture", "drawn", "jeffreys"])
def test_a_frame_matches_the_still_picture(form):
    figure = Client(f"priors?form={form}&priors=1").get_element("figure").figure
    frames, still = draw_scene(figure, successes=np.array([[2.0], [7.0]])), draw_scene(figure, successes=7.0)
    actual, expected = (next(mark for mark in scene.marks if mark.role == "posterior") for scene in (frames, still))
    assert actual.y[1] == pytest.approx(expected.y[0], rel=1e-4)


def test_lecture_mode_keeps_the_priors_and_the_likelihood():
    figure = Client("priors?lecture=on&lecture_hide=on").get_element("figure").figure
    curves = [(mark.panel, mark.role) for mark in draw_scene(figure).marks if mark.shape == "line"]
    assert [panel for panel, _ in curves] == [0, 0, 0, 1]
    assert curves[-1] == (1, "likelihood")
