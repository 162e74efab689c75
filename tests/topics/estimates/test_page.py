import numpy as np
import pytest
from scipy import special, stats

from explorer.core.arrays import suppress_float_warnings
from explorer.core.query import build_link
from explorer.topics.estimates.topic import TOPIC
from explorer.topics.shared.draws import build_estimates_keys
from tests.client import Client
from tests.links import compute_numbers
from tests.topics.page_checks import build_link_view, check_frames

PRESET_KEYS = {preset.name: dict(preset.keys) for preset in TOPIC.presets}


def report_preset(name, **keys):
    return compute_numbers(build_link("estimates", PRESET_KEYS[name] | keys))


def list_marks(client, **changes):
    figure = client.get_element("figure").figure
    with suppress_float_warnings():
        return figure.draw({**figure.values, **changes}).marks


def test_three_heads_give_an_mle_of_one():
    report = report_preset("three_heads")
    assert (report["mle"], max(report["bayes"], *report["map"]) < 0.9) == (1, True)


def test_a_narrow_window_approaches_the_map():
    narrow, wide = report_preset("narrow_window"), report_preset("narrow_window", width="0.4")
    assert abs(narrow["bayes"] - narrow["map"][0]) < 0.002 < 0.05 < abs(wide["bayes"] - wide["map"][0])


def test_the_map_of_the_log_odds_is_not_the_mle():
    report = report_preset("log_odds")
    assert special.expit([report["mle"], *report["map"]]) == pytest.approx([0.4, 5 / 12], rel=1e-4)


def test_shrinkage_wins_only_near_the_priors_center():
    near, far = report_preset("shrinkage")["risk"], report_preset("shrinkage", truth="0.95")["risk"]
    assert (near["bayes"] < near["mle"], far["bayes"] > far["mle"]) == (True, True)


@pytest.mark.parametrize(("name", "low", "high"), [("stock", 0.67, 0.68), ("bid", -3, -1.5), ("asymmetric", 1, 2)])
def test_an_asymmetric_loss_moves_the_estimate_by_standard_deviations(name, low, high):
    report = report_preset(name)
    assert low < (report["bayes"] - report["map"][0]) / report["scores"]["squared"]["squared"] ** 0.5 < high


def test_the_flood_wall_is_higher_than_the_worst_flood():
    report = report_preset("flood")
    assert report["bayes"] == pytest.approx((40 * 7 * 3.4**7) ** (1 / 8), rel=1e-5)
    assert report["expected_loss"]["mle"] == pytest.approx(3.4 + 40)


def test_presets_keep_the_current_model_and_data():
    client = Client("estimates?model=gamma-poisson&data=3,5,4")
    for label in ("Guessing low costs more", "Draw a loss", "Repeat the sample"):
        assert (client.press(label).errors, client.keys["data"]) == ([], "3,5,4")


def test_it_opens_on_typed_tosses():
    client = Client("estimates")
    assert (client.keys["source"], client.keys["data"]) == ("typed", "HHHHTTTTTT")
    assert compute_numbers(client.link) == compute_numbers("estimates")


def test_the_page_and_the_report_agree_on_samples_of_size_zero():
    link = "estimates?view=repeat&successes=0&trials=0"
    client = Client(link)
    assert client.errors == []
    assert float(client.get_element("risks").rows[2][3]) == pytest.approx(compute_numbers(link)["risk"]["bayes"])


def test_each_loss_and_view_keeps_its_draft():
    client = Client("estimates").change(loss="formula").change(formula="abs(guess - theta)^3")
    client.change(loss="drawn").change(drawn_loss="5,0,1").change(loss="window").change(width="0.07")
    client.change(guess="0.21").change(view="repeat").change(truth="0.77").change(view="decide")
    assert client.change(loss="formula").keys["formula"] == "abs(guess - theta)^3"
    assert (client.change(loss="drawn").keys["drawn_loss"], client.keys["guess"]) == ("5,0,1", "0.21")
    assert (client.change(loss="window").keys["width"], client.change(view="repeat").keys["truth"]) == ("0.07", "0.77")


def test_the_risk_chart_shows_the_finite_risks_of_the_odds():
    client = Client("estimates?view=repeat&g=theta/(1-theta)")
    curves = {mark.role: mark.y for mark in list_marks(client) if (mark.shape, mark.panel) == ("curve", 1)}
    assert {role: np.isfinite(y).mean() > 0.9 for role, y in curves.items()} == {
        "mle": False,
        "map": True,
        "bayes": True,
    }
    assert client.get_element("risks").rows[0][3] == "∞"


def test_other_samples_can_be_drawn():
    assert Client("estimates?view=repeat").press("Draw other samples").keys["seed"] == "2"


@pytest.mark.parametrize(("prior", "tolerance"), [("a=1&b=1", 1e-9), ("density=1", 0.015)])
def test_the_bayes_estimate_follows_a_slider(prior, tolerance):
    client, successes = Client(f"estimates?{prior}&successes=4&trials=10&loss=absolute"), np.array([[2.0], [7.0]])
    mark = next(mark for mark in list_marks(client, successes=successes) if mark.role == "bayes")
    assert mark.x == pytest.approx(stats.beta.median(1 + successes, 11 - successes), abs=tolerance)


def test_a_failed_integral_is_announced():
    assert Client("estimates?formula=(guess-theta)^2%2Babs(theta-0.3)^-0.9").get_element("not-converged")


@pytest.mark.parametrize(("guess", "roles"), [("", set()), ("&guess=0.5", {"guess"})])
def test_lecture_mode_shows_only_the_clues(guess, roles):
    client = Client(f"estimates?lecture=on&lecture_hide=on{guess}")
    assert {mark.role for mark in list_marks(client) if mark.shape != "label"} == {"prior", "likelihood", "mle"} | roles
    assert client.get_element("explanation") is None


def test_draws_open_without_a_problem_and_leave_the_shared_one_alone():
    keys = build_estimates_keys(np.random.default_rng(1).normal(5, 2, 4000), "<b>effect</b>")
    client = Client("updating?successes=7&trials=9").open(build_link("estimates", keys)).change(loss="linex")
    assert (client.errors, client.get_element("model")) == ([], None)
    assert client.get_element("figure").figure.panels[0].x_title == "θ = <b>effect</b>"
    assert client.open("priors").keys["successes"] == "7"


@pytest.mark.parametrize(
    "keys",
    [
        "loss=linex",
        "form=drawn&g=theta>0.5",
        "view=repeat&form=between",
        "view=repeat&data=",
        "quantiles=1:0,3:1&loss=window",
    ],
)
def test_every_slider_has_frames(keys):
    check_frames(build_link_view(f"estimates?{keys}", "zh"))


@pytest.mark.parametrize(("density", "limit"), [("1", 0.4), ("theta>0.5", 0.5)])
def test_the_estimates_approach_the_mle_unless_the_prior_is_zero_there(density, limit):
    with suppress_float_warnings():
        rows = build_link_view(f"estimates?density={density}").find("growth-fold").load()[0].chart.datasets["rows"]
    assert rows[-1]["value"] == pytest.approx(limit, abs=0.005)
