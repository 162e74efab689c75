import numpy as np
import pytest

from tests.links import compute_numbers, get_refusal
from tests.topics.page_checks import check_script

NORMAL = "mcmc?target=normal&rho=0&"


@pytest.mark.parametrize(
    ("link", "verdict"),
    [
        ("mcmc", "ok"),
        ("mcmc?walkers=1", "ok"),
        (NORMAL + "step=1e5&start=map&steps=500", "stuck"),
        (NORMAL + "step=1e5&steps=500", "stuck"),
        ("mcmc?target=mixture&gap=20&step=1&steps=1000", "unconverged"),
        (NORMAL + "sampler=gibbs&walkers=2&steps=5", "too-short"),
    ],
)
def test_verdicts(link, verdict):
    assert compute_numbers(link)["verdict"] == verdict


def test_chains_that_never_move_have_no_ess():
    assert compute_numbers(NORMAL + "step=1e9&steps=200")["ess_bulk"] == [None, None]


def test_gibbs_on_a_ridge_has_the_ess_of_an_autoregression():
    report = compute_numbers("mcmc?rho=0.9&sampler=gibbs&walkers=16&steps=4000&burn=0")
    ess = 64_000 * (1 - 0.81) / (1 + 0.81)
    assert report["ess_bulk"] == pytest.approx([ess, ess], rel=0.12)
    assert report["mcse"] == pytest.approx([ess**-0.5] * 2, rel=0.12)


def test_the_acceptance_rate_of_a_round_normal():
    assert compute_numbers(NORMAL + "step=2&walkers=32")["acceptance"] == pytest.approx(1 - 2 / np.sqrt(8), abs=0.005)


def test_dropping_rejections_widens_the_answer():
    kept, dropped = (
        compute_numbers(NORMAL + f"step=4&walkers=32&rejections={rule}")["sd"] for rule in ("repeat", "drop")
    )
    assert max(kept) < 1.03 < 1.08 < min(dropped)


def test_thinning_loses_precision_and_a_seed_is_reproducible():
    whole, repeated, thinned = (compute_numbers(f"mcmc?steps=2000&thin={thin}") for thin in (1, 1, 40))
    assert whole == repeated
    assert thinned["mcse"][0] > 1.2 * whole["mcse"][0]


def test_a_race_scores_both_samplers_per_evaluation():
    report = compute_numbers("mcmc?sampler=metropolis&rival=hmc&steps=300&burn=100")
    assert report["evaluations"] == 8 * 200 < report["rival"]["evaluations"]
    assert report["ess_per_evaluation"] == pytest.approx(min(report["ess_bulk"]) / 1600)


def test_a_moment_that_does_not_exist_is_null():
    assert compute_numbers("mcmc?target=normal-gamma&shape=0.5&data=1&steps=20")["exact"]["sd"][0] is None


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ("walkers=65", "walkers"),
        ("walkers=64&steps=20000", "steps"),
        ("sampler=nuts&walkers=1&steps=600000", "steps"),
        ("sampler=gibbs&step=-1", "step"),
        ("steps=100&burn=100", "burn"),
        ("rho=1", "rho"),
        ("start=here", "here"),
        ("target=normal-gamma&start=0,-1", "start"),
        ("sampler=ensemble&walkers=2", "walkers"),
        ("target=formula&bounds=1,0,0,1", "bounds"),
        ("target=logistic&column=y", "file"),
    ],
)
def test_refusals(keys, expected):
    assert expected in get_refusal(f"mcmc?{keys}")


@pytest.mark.parametrize("link", ["mcmc?steps=200", "gibbs?steps=200", "monte-carlo?method=markov"])
def test_a_players_keys_change_no_number(link):
    assert compute_numbers(f"{link}&speed=slow&at=3") == compute_numbers(link)


def test_quantiles_of_a_standard_normal():
    report = compute_numbers(NORMAL + "sampler=gibbs&steps=3000&level=0.5")
    assert report["median"] == pytest.approx([0, 0], abs=0.03)
    assert np.ravel(report["eti"]) == pytest.approx([-0.6745, 0.6745] * 2, abs=0.03)


def test_half_of_the_moves_of_a_reversible_chain_lower_the_density():
    assert compute_numbers(NORMAL + "steps=3000")["downhill"] == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize(
    "keys",
    [
        "",
        "target=donut&step=0.7&steps=450&thin=3&level=0.8",
        "target=bioassay&steps=300&seed=7",
        "target=two-rates&steps=300&start=map&walkers=1",
        "target=formula&logp=-x%2B2*log(y)&bounds=0,8,0,1&steps=300&start=far",
    ],
)
def test_the_script_prints_the_pages_numbers(keys):
    assert check_script(f"mcmc?{keys}")


@pytest.mark.parametrize("keys", ["sampler=hmc", "rejections=drop"])
def test_a_run_that_the_script_would_not_reproduce_has_none(keys):
    assert not check_script(f"mcmc?steps=50&{keys}")
