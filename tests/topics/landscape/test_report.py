import numpy as np
import pytest
from scipy import stats

from explorer.core.query import build_link
from explorer.topics.landscape.topic import TOPIC
from tests.links import compute_numbers
from tests.topics.page_checks import check_script

LOGISTIC = "landscape?target=logistic&x=x&column=y"


def make_table(unit):
    return "x,y\n" + "\n".join(f"{x * unit},{y}" for x, y in enumerate([0, 0, 1, 0, 0, 1, 1, 0, 1, 1] * 3))


def compute_preset(name, **keys):
    preset = next(preset for preset in TOPIC.presets if preset.name == name)
    report = compute_numbers(build_link("landscape", {**preset.keys, **keys}))
    return {
        name: np.array(value, float) for name, value in report.items() if name in ("mean", "sd", "map", "mle", "eti")
    }


def test_two_rates_match_their_gamma_posteriors():
    report = compute_numbers("landscape?prior=exponential&mean1=3&mean2=10&data=1,0,2&data2=0,0,0&level=0.9")
    expected = stats.gamma([4, 1], scale=[1 / (3 + 1 / 3), 1 / 3.1])
    assert report["mean"] + report["sd"] == pytest.approx([*expected.mean(), *expected.std()], rel=1e-6)
    assert report["median"] == pytest.approx(expected.median(), abs=5e-4)
    assert np.transpose(report["eti"]) == pytest.approx(np.array(expected.interval(0.9)), abs=5e-4)


def test_a_posterior_far_beyond_the_prior_is_pressed_against_its_bound():
    report = compute_numbers("landscape?upper=5&data=1&data2=90000,80000")
    assert report["map"] == [1, 5]
    # Near the bound the posterior is exponential, with the slope of the log likelihood as its rate.
    assert (5 - report["mean"][1], report["sd"][1]) == pytest.approx([1 / (170_000 / 5 - 2)] * 2, rel=1e-3)


@pytest.mark.parametrize("weight", [100, 10**4, 10**7])
def test_a_logistic_posterior_of_many_rows_is_normal_around_the_mle(weight):
    rows = [(1, 1, 2), (1, 0, 8), (2, 1, 5), (2, 0, 5), (3, 1, 8), (3, 0, 2)]
    table = "x,y,w\n" + "\n".join(f"{x},{y},{count * weight}" for x, y, count in rows)
    report, expected_sd = compute_numbers(f"{LOGISTIC}&weights=w", table), (np.array([5.7, 3.2]) * weight) ** -0.5
    assert report["mle"] == pytest.approx([0, np.log(4)], abs=1e-7)
    assert (report["mean"] - np.array(report["mle"])) / expected_sd == pytest.approx([0, 0], abs=0.05)
    assert report["sd"] == pytest.approx(expected_sd, rel=3e-3)


def test_a_logistic_posterior_does_not_depend_on_the_units_of_x():
    plain, scaled = (compute_numbers(f"{LOGISTIC}&sd0=1000", make_table(unit)) for unit in (1, 1e6))
    actual = np.multiply(scaled["mean"] + scaled["sd"], [1, 1e6] * 2)
    assert actual == pytest.approx(plain["mean"] + plain["sd"], abs=1e-4)


def test_a_default_prior_is_widened_for_data_on_another_scale():
    plain, scaled = (compute_numbers(LOGISTIC, make_table(unit)) for unit in (1, 1e-5))
    assert not plain["scaled_defaults"] and scaled["scaled_defaults"].keys() == {"sd0"}
    assert scaled["mean"][1] * 1e-5 == pytest.approx(plain["mean"][1], rel=0.05)
    for prior in ("uniform", "exponential"):
        report = compute_numbers(f"landscape?prior={prior}&data=480,520&data2=1,2")
        assert report["mean"][0] == pytest.approx(500, abs=1)


def test_separated_outcomes_have_no_mle():
    assert compute_numbers(LOGISTIC, "x,y\n1,0\n2,0\n3,1\n4,1")["mle"] == [None, None]


def test_the_opening_posterior_rises_in_the_middle_of_its_prior():
    report, prior = compute_numbers("landscape"), compute_numbers("landscape?seen=0")
    assert np.abs(np.subtract(report["mean"], prior["mean"]) / prior["sd"]).max() < 0.5
    assert report["map"] == report["mle"]


def test_each_preset_shows_what_it_claims():
    assert compute_preset("from_prior")["sd"] == pytest.approx([8 / 12**0.5] * 2)
    edge, much_data = compute_preset("edge"), compute_preset("much_data")
    assert edge["map"][1] == much_data["map"][1] == 5 < min(edge["mle"][1], much_data["mle"][1])
    assert edge["mean"][1] < much_data["mean"][1] < 5
    low, high = compute_preset("no_edge")["eti"].T
    assert ((low < [2.5, 6.5]) & (high > [2.5, 6.5])).all()
    assert compute_preset("dependence")["sd"][0] > 1.5 * compute_preset("dependence", seen="9")["sd"][0]
    tight, wide = compute_preset("shrinkage"), compute_preset("shrinkage", sd0="100")
    assert (np.abs(tight["map"]) < 0.7 * np.abs(tight["mle"])).all()
    assert wide["map"] == pytest.approx(wide["mle"], rel=1e-3)
    bioassay = compute_preset("bioassay")
    assert bioassay["mean"][1] - bioassay["map"][1] > 0.5 * bioassay["sd"][1]


@pytest.mark.parametrize("seed", range(10))
def test_the_script_prints_the_pages_numbers(seed):
    rng = np.random.default_rng(seed)
    keys = [
        f"target=two-rates&upper={rng.uniform(2, 12)}&truth1={rng.uniform(0, 9)}&simulate={rng.integers(1, 200)}",
        f"target=two-rates&prior=exponential&data={rng.integers(1, 500)}&data2=0,0",
        f"target=normal-gamma&source=simulate&simulate={rng.integers(15, 200)}",
        f"target=bioassay&seen={rng.integers(1, 21)}",
        f"target=logistic&sd0={rng.uniform(0.1, 20)}",
    ][seed % 5]
    assert check_script(f"landscape?{keys}&seed={seed}", rel=1e-4)


def test_no_script_is_offered_for_a_posterior_that_its_grid_cannot_resolve():
    assert not check_script("landscape?target=normal-gamma&shape=0.6&seen=0")
