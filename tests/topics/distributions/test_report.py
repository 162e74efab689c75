import numpy as np
import pytest
import scipy.stats

from explorer.topics.distributions.catalog import CATALOG, load_notation
from tests.links import compute_numbers, get_refusal


@pytest.mark.parametrize("name", sorted(CATALOG.keys() - {"dirichlet", "normal-gamma", "uniform-pareto"}))
def test_a_family_matches_the_scipy_line_that_its_page_shows(name):
    values = {
        parameter.name: round(parameter.default) if parameter.is_integer else parameter.default
        for parameter in CATALOG[name].parameters
    }
    distribution = eval(load_notation()[name]["scipy"].format(**values), {"scipy": scipy, "numpy": np})
    low, high = distribution.ppf([0.3, 0.9])
    report = compute_numbers(f"distributions?family={name}&lower={low}&upper={high}")
    moments = [moment if np.isfinite(moment) else None for moment in (distribution.mean(), distribution.std())]
    assert [report["mean"], report["sd"], report["median"], *report["eti"]] == pytest.approx(
        [*moments, *distribution.ppf([0.5, 0.025, 0.975])]
    )
    below = low - 1 if hasattr(distribution, "pmf") else low
    assert report["probability"] == pytest.approx(distribution.cdf(high) - distribution.cdf(below), rel=1e-6)


def test_a_uniform_with_a_pareto_end():
    rng = np.random.default_rng(0)
    draws = rng.random(400_000) * 2 * (1 + rng.pareto(6, 400_000))
    report = compute_numbers("distributions?family=uniform-pareto&scale=2&shape=6&lower=1&upper=2.5")
    expected = [draws.mean(), draws.std(), np.quantile(draws, 0.975), np.mean((draws > 1) & (draws < 2.5))]
    assert [report["mean"], report["sd"], report["eti"][1], report["probability"]] == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize(
    ("keys", "modes"),
    [
        ("poisson&rate=2", [1, 2]),
        ("poisson&rate=1000000.5", [1e6]),
        ("binomial&n=9&p=0.5", [4, 5]),
        ("binomial&n=9&p=1", [9]),
        ("binomial&n=0&p=0.5", [0]),
        ("bernoulli&p=0.5", []),
        ("beta-binomial&n=6&a=0.5&b=0.7", [0, 6]),
        ("geometric&p=1e-9", [0]),
        ("uniform", []),
    ],
)
def test_modes(keys, modes):
    assert compute_numbers(f"distributions?family={keys}")["modes"] == modes


def test_the_discrete_hdi_is_the_smallest_set_with_the_level():
    assert compute_numbers("distributions?family=binomial&n=10&p=0.4&level=0.9")["hdi"] == [[2, 7]]


def test_far_tails_and_ends_between_whole_numbers():
    assert compute_numbers("distributions?family=binomial&n=1000&p=0.1&lower=400")["probability"] == pytest.approx(
        scipy.stats.binom.sf(399, 1000, 0.1), rel=1e-9, abs=0
    )
    assert compute_numbers("distributions?family=poisson&rate=2&lower=0.5&upper=1.5")["probability"] == pytest.approx(
        2 * np.exp(-2)
    )
    assert compute_numbers("distributions?family=poisson&lower=0.2&upper=0.7")["probability"] == 0


def test_moments_that_do_not_exist():
    cauchy, pareto = (compute_numbers(f"distributions?family={keys}") for keys in ("student-t&df=1", "pareto&shape=2"))
    assert (cauchy["mean"], cauchy["sd"], pareto["mean"], pareto["sd"]) == (None, None, 2, None)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("normal&sd=1&tau=2", "tau"),
        ("uniform&start=3&end=1", "end"),
        ("binomial&p=1.2", "1.2"),
        ("hypergeometric&marked=60", "population"),
        ("discrete-uniform&low=7", "high"),
        ("beta&lower=1&upper=0", "lower"),
    ],
)
def test_refusals(keys, message):
    assert message in get_refusal(f"distributions?family={keys}")
