"""Weak defaults on the scale of the user's data."""

import numpy as np
import pytest
from scipy import stats

from tests.client import Client
from tests.links import compute_numbers

# The power of the data's unit in which each model's first parameter is measured.
UNIT_POWERS = {
    "gamma-exponential": -1,
    "normal-mean": 1,
    "normal-precision": -2,
    "normal-gamma": 1,
    "pareto-uniform": 1,
    "regression": 1,
}


def join_numbers(values):
    return ",".join(map(repr, np.asarray(values).tolist()))


def get_first_posterior(report):
    return report["posterior"] if "mean" in report["posterior"] else next(iter(report["posterior"].values()))


@pytest.mark.parametrize("model", UNIT_POWERS)
def test_a_change_of_units_changes_no_conclusion(model):
    rng = np.random.default_rng(1)
    x, y = rng.random(7), 3 + rng.random(7)

    def compute_interval(unit):
        link = f"updating?model={model}&data={join_numbers(y * unit)}&data_x={join_numbers(x)}"
        return np.array(get_first_posterior(compute_numbers(link))["eti"]) / unit ** UNIT_POWERS[model]

    for unit in (2.54e-7, 3600):
        assert compute_interval(unit) == pytest.approx(compute_interval(1), rel=1e-4)


def test_the_units_of_exposure_and_of_the_predictor_change_nothing():
    hours, seconds = (compute_numbers(f"updating?model=gamma-poisson&data=3,0,7&exposure={unit}") for unit in (1, 3600))
    assert seconds["posterior"]["eti"] == pytest.approx(np.array(hours["posterior"]["eti"]) / 3600, rel=1e-5)
    small, large = (
        compute_numbers(f"updating?model=regression&data=1,3,2,5&data_x={join_numbers(np.arange(4) * unit)}&lower=0")
        for unit in (1e-6, 1e6)
    )
    assert small["probability"] == pytest.approx(large["probability"], rel=1e-5)


def test_a_weak_regression_prior_does_not_blur_a_precise_fit():
    x = np.arange(30.0)
    y = 0.002 * x + 1e-5 * np.random.default_rng(0).normal(size=30)
    slope = compute_numbers(f"updating?model=regression&data={join_numbers(y)}&data_x={join_numbers(x)}")["posterior"][
        "slope"
    ]
    fit = stats.linregress(x, y)
    assert (slope["mean"], slope["sd"]) == (pytest.approx(fit.slope, rel=1e-4), pytest.approx(fit.stderr, rel=0.05))


@pytest.mark.parametrize("data", ["data=171,165,180,158,175", "mean=169.8&sd=8.585&n=5"])
def test_an_unset_sigma_is_the_samples_and_is_reported(data):
    report = compute_numbers(f"updating?model=normal-mean&{data}")
    assert report["scaled_defaults"] == pytest.approx({"mu0": 169.8, "sd0": 85.85, "sigma": 8.585}, rel=1e-3)
    assert report["posterior"]["sd"] == pytest.approx(8.585 / 5**0.5, rel=0.01)


def test_a_set_value_is_never_scaled_and_the_rest_of_the_prior_allows_for_it():
    report = compute_numbers("updating?model=normal-mean&data=171,165,180&mu0=0&sigma=8")
    assert (list(report["scaled_defaults"]), report["prior"]["mean"]) == (["sd0"], 0)
    assert report["posterior"]["mean"] == pytest.approx(172, abs=0.01)


@pytest.mark.parametrize("model", [*UNIT_POWERS, "gamma-poisson", "beta-geometric"])
@pytest.mark.parametrize("data", ["0", "5,5,5"])
def test_data_without_variation_still_give_a_posterior(model, data):
    report = compute_numbers(f"updating?model={model}&data={data}&data_x={data}")
    assert None not in get_first_posterior(report)["eti"]


def test_swapping_the_groups_mirrors_the_answer():
    first, second = "0.002,0.004,0.001", "0.009,0.003,0.02,0.01"
    forward, backward, identical = (
        compute_numbers(f"updating?model=gamma-exponential&data={a}&data2={b}")["comparison"]["probability"]
        for a, b in ((first, second), (second, first), (first, first))
    )
    assert (forward + backward, identical) == pytest.approx((1, 0.5), abs=1e-6)


def test_the_prior_follows_the_data_until_the_user_sets_it():
    client = Client("updating?model=gamma-exponential").change(source="typed").change(data="0.002,0.004")
    assert "rate" not in client.keys
    assert float(client.get_element("rate").text) == pytest.approx(0.003)
    assert "scaled to your data" in client.get_element("prior").children[-1].text
    client.change(shape="3").change(data="20,40")
    assert (client.keys["shape"], client.keys["rate"]) == ("3", "0.003")
