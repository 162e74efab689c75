import numpy as np
import pytest
from scipy import integrate, stats

from explorer.stats.conjugate.registry import MODELS
from tests.links import compute_numbers, get_refusal


def test_every_source_of_the_same_tosses_gives_the_same_answer():
    reports = [
        compute_numbers(f"updating?{keys}")
        for keys in ("", "data=HHHHTTTTTT", "data=1,0,0,1,0,0,1,0,1,0", "successes=4&trials=10")
    ]
    assert all(report == reports[0] for report in reports)
    assert reports[0]["posterior"]["eti"] == pytest.approx(stats.beta(6, 8).interval(0.95))


def test_ten_million_trials():
    report = compute_numbers("updating?a=1&b=1&successes=3000000&trials=10000000")["posterior"]
    assert report["sd"] == pytest.approx((0.21 / 1e7) ** 0.5, rel=1e-6)
    assert report["hdi"][0] == pytest.approx(report["eti"], abs=1e-7)


def test_a_large_offset_causes_no_cancellation():
    near, far = (
        compute_numbers(f"updating?model=normal-gamma&mu0={o}&data={o + 1},{o + 2},{o + 4}") for o in (0, 10**12)
    )
    assert far["posterior"]["tau"]["mean"] == pytest.approx(near["posterior"]["tau"]["mean"], rel=1e-6)


def test_only_the_observations_seen_count():
    assert (
        compute_numbers("updating?data=HHHTT&seen=3")["posterior"] == compute_numbers("updating?data=HHH")["posterior"]
    )


def test_a_simulation_is_seeded_and_grows_without_changing_its_past():
    link = "updating?model=gamma-poisson&truth=4&seed=9&simulate="
    assert compute_numbers(link + "50&seen=20")["posterior"] == compute_numbers(link + "20")["posterior"]
    assert compute_numbers(link + "20000")["posterior"]["mean"] == pytest.approx(4, abs=0.05)


@pytest.mark.parametrize(
    ("name", "model"), [(example.name, model.name) for model in MODELS.values() for example in model.examples]
)
def test_every_example_opens(name, model):
    assert compute_numbers(f"updating?model={model}&example={name}")["n"] >= 4


def test_a_range_with_one_end():
    assert compute_numbers("updating?example=placenta&upper=0.485")["probability"] == pytest.approx(
        stats.beta.cdf(0.485, 438, 544)
    )


def test_the_plug_in_makes_ten_more_heads_25_times_too_unlikely():
    assert compute_numbers("distributions?family=beta-binomial&n=10&a=6&b=8&lower=10")[
        "probability"
    ] / 0.4**10 == pytest.approx(25, abs=0.1)


def test_categories_keep_their_first_spelling_and_may_be_unseen():
    report = compute_numbers(
        "updating?model=dirichlet-categorical&alpha=1&data=Light red,blue,light RED&categories=green&future=6"
    )
    assert {name: part["mean"] for name, part in report["posterior"].items()} == pytest.approx(
        {"Light red": 3 / 6, "blue": 2 / 6, "green": 1 / 6}
    )
    assert (report["predictive"]["green"]["mean"], report["plug_in"]["green"]["mean"]) == (1, 0)


def test_regression_with_a_vague_prior_is_least_squares():
    x, y = [1, 2, 4, 5, 9], [2.0, 2.5, 4.9, 5.1, 9.7]
    table = "x,y\n" + "\n".join(f"{a},{b}" for a, b in zip(x, y, strict=True)) + "\n3,NA"
    report = compute_numbers(
        "updating?model=regression&column=y&x=x&kappa0=1e-9&kappa1=1e-9&shape=1e-9&rate=1e-9&new_x=10", table
    )
    fit = stats.linregress(x, y)
    assert (report["n"], report["skipped"]) == (5, 1)
    assert (report["posterior"]["slope"]["mean"], report["posterior"]["slope"]["sd"]) == pytest.approx(
        (fit.slope, fit.stderr), rel=1e-5
    )
    assert report["plug_in"]["mean"] == pytest.approx(fit.intercept + 10 * fit.slope)


@pytest.mark.parametrize("second", [(7, 12), (700, 1200), (0, 3)])
def test_the_probability_that_one_group_is_the_greater(second):
    report = compute_numbers(f"updating?a=1&b=1&successes=4&trials=10&successes2={second[0]}&trials2={second[1]}")[
        "comparison"
    ]
    a, b = stats.beta(5, 7), stats.beta(1 + second[0], 1 + second[1] - second[0])

    def compute_exceedance(margin):
        return integrate.quad(lambda p: a.cdf(b.ppf(p) - margin), 0, 1)[0]

    assert report["probability"] == pytest.approx(compute_exceedance(0), abs=1e-6)
    assert compute_exceedance(report["difference"]["eti"][0]) == pytest.approx(0.975, abs=1e-5)
    assert report["difference"]["sd"] == pytest.approx(np.hypot(a.std(), b.std()))


def test_two_groups_from_a_column():
    report = compute_numbers("updating?a=1&b=1&column=won&group=arm", "arm,won\nold,0\nnew,1\nold,0\nNew,1\nold,1")[
        "comparison"
    ]
    assert (report["names"], report["first"]["mean"], report["second"]["mean"]) == (["old", "new"], 0.4, 0.75)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("successes=11&trials=10", "trials"),
        ("successes=2.5", "whole"),
        ("a=nan", "nan"),
        ("level=1", "level"),
        ("sucesses=3", "successes"),
        ("data=HH&successes=2", "more than one way"),
        ("model=gamma-exponential&data=1,-2", "-2"),
        ("model=regression&data=1,2&data_x=1", "data_x"),
        ("model=dirichlet-categorical&data=a,a", "two categories"),
        ("model=normal-mean&example=tanks", "tanks"),
    ],
)
def test_refusals(keys, message):
    assert message in get_refusal(f"updating?{keys}")
