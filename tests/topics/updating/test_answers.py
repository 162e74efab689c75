"""Per-group priors, aggregated columns, derived parameters and predictions."""

import numpy as np
import pytest
from scipy import integrate, stats

from tests.links import compute_numbers, get_refusal

POLICIES = "region,claims,years\nnorth,3,2\nnorth,0,0.5\nsouth,7,10\nsouth,,4\nsouth,2,1.5\n"


def test_each_group_can_have_its_own_prior():
    link = "updating?model=gamma-poisson&shape=120&rate=10&total=117&n=10&total2=113&n2=13&shape2=12&rate2=1"
    report = compute_numbers(link)
    first, second = stats.gamma(237, scale=1 / 20), stats.gamma(125, scale=1 / 14)
    expected = integrate.quad(lambda rate: first.pdf(rate) * second.sf(rate), 5, 20)[0]
    assert (report["comparison"]["probability"], report["ignored_keys"]) == (pytest.approx(expected, rel=1e-5), [])
    assert report["comparison"]["predictive"]["second"]["mean"] == pytest.approx(125 / 14)


def test_seen_has_no_effect_on_two_groups_and_is_listed():
    report = compute_numbers("updating?successes=4&trials=10&successes2=7&trials2=10&seen=2")
    assert (report["n"], report["ignored_keys"]) == (10, ["seen"])


def test_successes_and_trials_in_two_columns():
    table = "arm,shown,clicked\na,50,20\nb,30,12\na,20,6\nb,,3\n"
    link = "updating?a=1&b=1&column=clicked&trials_column=shown"
    pooled, comparison = compute_numbers(link, table), compute_numbers(f"{link}&group=arm", table)["comparison"]
    assert (pooled["n"], pooled["skipped"], pooled["posterior"]["mean"]) == (100, 1, pytest.approx(39 / 102))
    assert (comparison["first"]["mean"], comparison["second"]["mean"]) == pytest.approx((27 / 72, 13 / 32))
    assert "more than that row’s trials" in get_refusal(link, "shown,clicked\n5,6\n9,2\n7,1\n")


def test_each_count_can_have_its_own_exposure():
    link = "updating?model=gamma-poisson&shape=2&rate=1&column=claims&exposure_column=years"
    report, counts, years = compute_numbers(link, POLICIES), [3, 0, 7, 2], np.array([2, 0.5, 10, 1.5])
    evidence = integrate.quad(
        lambda rate: stats.gamma.pdf(rate, 2) * stats.poisson.pmf(counts, rate * years).prod(), 0, 9
    )
    assert (report["posterior"]["mean"], report["log_evidence"]) == pytest.approx(
        (14 / 15, np.log(evidence[0])), rel=1e-5
    )
    assert compute_numbers(f"{link}&seen=2", POLICIES)["posterior"]["mean"] == pytest.approx(5 / 3.5)
    comparison = compute_numbers(f"{link}&group=region", POLICIES)["comparison"]
    assert (comparison["first"]["mean"], comparison["second"]["mean"]) == pytest.approx((5 / 3.5, 11 / 12.5))
    assert "exposure above 0" in get_refusal(link, "claims,years\n3,0\n1,2\n5,7\n")


def test_sigma_and_the_intercept_at_zero():
    precision = compute_numbers("updating?model=normal-precision&shape=2&rate=1&mu=0&data=1,-2,0.5")["posterior"]
    assert precision["sigma"]["median"] == pytest.approx(precision["median"] ** -0.5)
    keys = "kappa0=1e-9&kappa1=1e-9&shape=1e-9&rate=1e-9&data=3,5,8,9,15&data_x=1,2,3,4,6"
    report, fit = (
        compute_numbers(f"updating?model=regression&{keys}"),
        stats.linregress([1, 2, 3, 4, 6], [3, 5, 8, 9, 15]),
    )
    at_zero = report["posterior"]["intercept_at_zero"]
    assert (at_zero["mean"], at_zero["sd"]) == pytest.approx((fit.intercept, fit.intercept_stderr), rel=1e-5)
    assert (report["centre"], report["posterior"]["intercept"]["mean"]) == pytest.approx((3.2, 8))


def test_the_predictive_is_a_full_summary():
    predictive = compute_numbers("updating?a=1&b=1&successes=3&trials=14&future=20")["predictive"]
    assert [predictive["median"], *predictive["eti"]] == stats.betabinom(20, 4, 12).ppf([0.5, 0.025, 0.975]).tolist()


def test_the_pareto_prediction_is_of_the_total_of_the_future_observations():
    rng = np.random.default_rng(0)
    totals = 60 * (1 + rng.pareto(5, 200_000)) * rng.random((200_000, 4)).sum(axis=1)
    predictive = compute_numbers("updating?model=pareto-uniform&future=4")["predictive"]
    assert predictive["eti"] == pytest.approx(np.quantile(totals, [0.025, 0.975]), rel=0.01)


def test_the_poll_arrives_shuffled():
    posterior = compute_numbers("updating?model=dirichlet-categorical&example=poll&seen=200")["posterior"]
    assert posterior["Bush"]["mean"] == pytest.approx(0.5, abs=0.1)
