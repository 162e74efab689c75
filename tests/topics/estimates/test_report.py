from urllib.parse import urlencode

import numpy as np
import pytest
from scipy import integrate, optimize, special, stats

from explorer.topics.shared.draws import build_estimates_keys
from tests.links import compute_numbers, get_refusal


def test_it_opens_on_four_heads_in_ten():
    report = compute_numbers("estimates")
    assert (report["mle"], report["map"], report["bayes"]) == (0.4, [pytest.approx(5 / 12)], pytest.approx(6 / 14))


def test_estimates_that_do_not_exist():
    report = compute_numbers("estimates?a=1&b=1&data=")
    assert (report["mle"], report["map"], report["expected_loss"]["map"]) == (None, [], None)


@pytest.mark.parametrize(
    ("typed", "built_in"),
    [
        ("abs(guess-theta)", "absolute"),
        ("abs(guess-theta)>0.01", "window&width=0.02"),
        ("exp(2*(guess-theta))-2*(guess-theta)-1", "linex&c=2"),
    ],
)
@pytest.mark.parametrize("problem", ["mixture=4:30:10,6:3:9&"])
def test_a_typed_loss_matches_its_closed_form(problem, typed, built_in):
    numerical, closed = (
        compute_numbers(f"estimates?{problem}formula={typed}"),
        compute_numbers(f"estimates?{problem}loss={built_in}"),
    )
    assert numerical["bayes"] == pytest.approx(closed["bayes"], rel=3e-3)
    assert numerical["expected_loss"] == pytest.approx(closed["expected_loss"], rel=1e-3)


def test_a_jump_in_the_loss():
    report = compute_numbers(
        "estimates?model=normal-mean&mu0=100&sd0=10&data=&formula=where(guess>theta,200,theta-guess)"
    )
    distribution = stats.norm(100, 10)
    minimum = optimize.minimize_scalar(
        lambda g: 200 * distribution.cdf(g) + (100 - g) * distribution.sf(g) + 100 * distribution.pdf(g),
        bounds=(60, 100),
    )
    assert (report["bayes"], report["expected_loss"]["bayes"]) == pytest.approx((minimum.x, minimum.fun), rel=2e-4)


def test_the_minimum_is_the_global_one():
    bimodal = "estimates?model=normal-mean&data=&mixture=0.7:0:3,0.3:20:0.2&"
    assert compute_numbers(bimodal + "formula=abs(guess-theta)>0.5")["bayes"] == pytest.approx(20, abs=0.01)
    assert compute_numbers(bimodal + "loss=window&width=12")["bayes"] == pytest.approx(0, abs=0.01)
    assert compute_numbers(bimodal + "formula=(guess-50*theta)^2")["bayes"] == pytest.approx(300, rel=1e-3)
    assert compute_numbers(bimodal)["map"] == [pytest.approx(20, abs=1e-3)]


def test_a_drawn_v_is_a_quantile_loss():
    assert compute_numbers("estimates?loss=drawn&drawn_loss=3,0,1&reach=1")["bayes"] == pytest.approx(
        stats.beta.ppf(0.75, 6, 8), rel=1e-3
    )


@pytest.mark.parametrize(
    "keys",
    [
        "a=1&b=1&data=TT&formula=(guess-theta)^2/theta^3",
        "model=pareto-uniform&shape=1&data=3&formula=(guess-theta)^2",
        "model=gamma-poisson&shape=1&rate=1&data=1&formula=exp(3*(theta-guess))",
        "a=1&b=1&data=HHH&g=theta/(1-theta)",
        "model=normal-mean&data=0.1&g=1/theta",
    ],
)
def test_an_infinite_expected_loss_is_null(keys):
    report = compute_numbers(f"estimates?{keys}&guess=0.5")
    assert report["expected_loss"]["guess"] is None


def test_the_map_moves_with_the_scale_but_the_mle_and_median_do_not():
    report = compute_numbers("estimates?a=1&b=1&loss=absolute&g=log(theta/(1-theta))")
    assert special.expit([report["mle"], report["bayes"], *report["map"]]) == pytest.approx(
        [0.4, stats.beta.median(5, 7), 5 / 12], rel=1e-4
    )


@pytest.mark.parametrize(
    ("g", "mean"),
    [("1/theta", 13 / 5), ("theta*(1-theta)", 48 / 210), ("theta>0.5", stats.beta.sf(0.5, 6, 8)), ("3", 3)],
)
def test_the_mean_of_a_function(g, mean):
    assert compute_numbers(f"estimates?g={g}")["bayes"] == pytest.approx(mean, rel=1e-4)


def test_risk_by_enumeration():
    report = compute_numbers("estimates?loss=absolute&truth=0.3&level=0.9")
    heads = np.arange(11)
    probabilities, posteriors = stats.binom.pmf(heads, 10, 0.3), stats.beta(2 + heads, 12 - heads)
    low, high = posteriors.interval(0.9)
    assert report["risk"]["bayes"] == pytest.approx(probabilities @ abs(posteriors.median() - 0.3))
    assert report["coverage"] == pytest.approx(probabilities @ ((low < 0.3) & (high > 0.3)))
    assert (report["bias"]["mle"], report["variance"]["mle"]) == pytest.approx((0, 0.021))
    assert compute_numbers("estimates?truth=0.3&formula=abs(guess-theta)")["risk"] == pytest.approx(
        report["risk"], rel=2e-3
    )


def test_risk_without_data_is_the_loss_of_the_priors_guess():
    assert compute_numbers("estimates?a=2&b=2&data=&truth=0.2")["risk"] == {
        "mle": None,
        "map": pytest.approx(0.09),
        "bayes": pytest.approx(0.09),
    }


def test_risk_and_bayes_risk_of_a_normal_mean():
    report = compute_numbers("estimates?model=normal-mean&mu0=0&sd0=1&sigma=2&data=1,2,3,4&truth=3")
    assert report["risk"] == pytest.approx({"mle": 1, "map": 0.25 + 2.25, "bayes": 2.5}, rel=1e-5)
    assert report["bayes_risk"] == pytest.approx({"mle": 1, "map": 0.5, "bayes": 0.5}, rel=1e-3)


def test_risk_with_waiting_times():
    link = "estimates?model=gamma-exponential&shape=2&rate=1&truth=2&data="
    expected = integrate.quad(lambda t: (7 / (1 + t) - 2) ** 2 * stats.gamma.pdf(t, 5, scale=0.5), 0, 50)[0]
    assert compute_numbers(link + "1,1,1,1,1")["risk"] | {"map": 0} == pytest.approx(
        {"mle": 4 * 7 / 12, "map": 0, "bayes": expected}, rel=1e-4
    )
    assert compute_numbers(link + "1,1")["risk"]["mle"] is None


@pytest.mark.parametrize(
    ("keys", "fragment"),
    [
        ("loss=linex&c=0", "c cannot be 0"),
        ("loss=linex&c=1e6", "c must lie"),
        ("loss=quantile&q=1", "q"),
        ("model=normal-gamma", "normal-gamma"),
        ("g=log(theta-0.5)", "g is undefined"),
        ("formula=sqrt(theta-0.5)", "formula is undefined"),
        ("formula=x", "“x”"),
        ("truth=2", "truth"),
        ("quantiles=2:0,1:1", "ascending"),
        ("quantiles=x", "ascending"),
    ],
)
def test_refusals(keys, fragment):
    assert fragment in get_refusal(f"estimates?{keys}")


def test_the_best_guess_is_sought_inside_the_support():
    posterior = stats.beta(5, 7)
    report = compute_numbers("estimates?a=1&b=1&formula=abs(guess-theta)/guess")
    # The derivative vanishes where half of the mean lies below the guess.
    assert report["bayes"] == pytest.approx(stats.beta(6, 7).median(), rel=1e-4)
    report = compute_numbers("estimates?a=1&b=1&formula=guess%2B5*(theta>guess)")
    assert report["bayes"] == pytest.approx(optimize.brentq(lambda x: 5 * posterior.pdf(x) - 1, 0.5, 1), rel=1e-4)


@pytest.mark.parametrize(("successes", "bound"), [(0, 0), (10, 1)])
def test_the_best_guess_may_be_on_a_bound(successes, bound):
    report = compute_numbers(
        f"estimates?a=1&b=1&successes={successes}&trials=10&formula=(guess-theta)^2/(theta*(1-theta))"
    )
    assert (report["bayes"], report["expected_loss"]["bayes"]) == (bound, pytest.approx(0.1))


def test_linex_is_finite_up_to_the_posteriors_rate():
    link = "estimates?model=gamma-poisson&density=1&total=4&n=2&loss=linex&c="
    assert compute_numbers(link + "-1.99")["bayes"] == pytest.approx(5 * np.log(200) / 1.99)
    assert compute_numbers(link + "-2.01")["bayes"] is None


def test_an_expected_loss_that_does_not_converge_has_no_number():
    report = compute_numbers("estimates?formula=(guess-theta)^2%2Babs(theta-0.3)^-0.9")
    assert (report["converged"], report["bayes"], report["expected_loss"]["guess"]) == (False, None, None)


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ("model=gamma-poisson&shape=0.001&rate=0.001&total=9&n=4", {"mle": 0.25, "bayes": 1 / 4.001}),
        ("model=gamma-poisson&density=theta^2*exp(-2*theta)&total=9&n=4", {"mle": 3 / 8, "bayes": 1 / 4}),
        ("model=gamma-poisson&density=1/(1%2Btheta^2)&total=9&n=4", {"mle": np.inf, "bayes": np.inf}),
        ("model=gamma-exponential&mixture=1:3:2&mean=1&n=5", {"mle": 7 / 4, "bayes": 1 / 3}),
        ("model=gamma-exponential&shape=3&rate=2&mean=1&n=2", {"mle": np.inf, "bayes": 1 / 2}),
        ("model=pareto-uniform&scale=2&shape=3&largest=3&n=5", {"mle": 4 / 7, "bayes": 12 / 49}),
        ("model=pareto-uniform&scale=2&shape=2&largest=3&n=5", {"mle": np.inf, "bayes": np.inf}),
        ("a=2&b=3&successes=4&trials=1000000", {"mle": 2e-7, "bayes": 0.2 / 1000005}),
    ],
)
def test_bayes_risks_against_closed_forms(keys, expected):
    risks = compute_numbers(f"estimates?{keys}&truth=0.5")["bayes_risk"]
    assert {name: risks[name] or np.inf for name in expected} == pytest.approx(expected, rel=2e-4)


@pytest.mark.parametrize("prior", ["form=jeffreys", "density=1/theta"])
def test_an_infinite_risk_with_a_finite_bias(prior):
    link = f"estimates?model=gamma-exponential&{prior}&mean=1&truth=1&n="
    report = compute_numbers(link + "2")
    assert (report["risk"]["bayes"], report["bias"]["bayes"]) == (None, pytest.approx(1, rel=1e-4))
    assert compute_numbers(link + "3")["risk"]["bayes"] == pytest.approx(2.5, rel=1e-4)


def test_an_improbable_infinite_estimate_makes_the_risk_infinite():
    report = compute_numbers("estimates?a=2&b=2&successes=4&trials=10&g=theta/(1-theta)&truth=0.01")
    heads = np.arange(11)
    expected = stats.binom.pmf(heads, 10, 0.01) @ np.square((2 + heads) / (11 - heads) - 1 / 99)
    assert (report["risk"]["mle"], report["risk"]["bayes"]) == (None, pytest.approx(expected, rel=1e-4))


def test_the_map_of_a_function_under_a_typed_prior():
    report = compute_numbers("estimates?model=normal-mean&density=exp(-theta^2/2)&sigma=1&data=&g=exp(-theta/3)")
    assert report["map"] == [pytest.approx(np.exp(-1 / 9), rel=1e-4)]


@pytest.mark.parametrize(
    "draws",
    [
        np.random.default_rng(1).gamma(3, size=(4, 1000)),
        np.random.default_rng(2).normal(1e6, 0.01, 4000),
        np.random.default_rng(3).poisson(2, 4000),
        np.random.default_rng(4).random(4000) < 0.3,
        np.full(10, 7.0),
    ],
    ids=["skewed", "offset", "count", "indicator", "constant"],
)
def test_draws_in_a_link_give_their_own_estimates(draws):
    link = f"estimates?{urlencode(build_estimates_keys(draws, 'x'), safe=',:')}&loss=quantile&q=0.9"
    report, draws = compute_numbers(link), draws.astype(float)
    estimates, tolerance = report["bayes_by_loss"], 0.01 * draws.std() + 1e-9
    assert (estimates["squared"], estimates["quantile"]) == pytest.approx(
        (draws.mean(), np.quantile(draws, 0.9)), abs=tolerance
    )
    assert report["scores"]["squared"]["squared"] == pytest.approx(draws.var(), rel=0.02, abs=1e-12)
    assert (report["mle"], report["ignored_keys"]) == (None, [])
    assert len(link) < 1500
