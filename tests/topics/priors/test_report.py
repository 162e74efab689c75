import numpy as np
import pytest
from scipy import integrate, optimize, special, stats

from explorer.core.arrays import suppress_float_warnings
from explorer.core.query import split_link
from explorer.stats.conjugate.registry import SCALAR_MODELS
from explorer.topics.priors.analysis import compute_result
from explorer.topics.priors.config import parse_config
from tests.links import compute_numbers, get_refusal


def flatten_summary(summary):
    return [
        summary["mean"],
        summary["sd"],
        summary["median"],
        *summary["modes"],
        *summary["eti"],
        *np.ravel(summary["hdi"]),
    ]


@pytest.mark.parametrize(
    ("model", "conjugate", "density", "data"),
    [
        ("beta-binomial", "a=2&b=5", "theta*(1-theta)^4", "successes=4&trials=10"),
        ("beta-binomial", "a=0.5&b=0.5", "(theta*(1-theta))^-0.5", "successes=0&trials=0"),
        ("beta-binomial", "a=1&b=1", "1", "successes=3000000&trials=10000000"),
        ("gamma-poisson", "shape=1&rate=0.05", "exp(-theta/20)", "data=0,0,0"),
        ("gamma-exponential", "shape=3&rate=1e5", "theta^2*exp(-1e5*theta)", "data=30000,90000"),
        ("normal-mean", "mu0=170&sd0=10", "exp(-(theta-170)^2/200)", "data=181,175&sigma=3"),
        ("pareto-uniform", "scale=10&shape=3", "(theta>10)/theta^4", "data=19,40,42,60"),
    ],
)
def test_a_typed_conjugate_density_gives_the_closed_form(model, conjugate, density, data):
    typed, closed = (
        compute_numbers(f"priors?model={model}&{data}&density={density}"),
        compute_numbers(f"updating?model={model}&{data}&{conjugate}"),
    )
    for stage in ("prior", "posterior"):
        assert flatten_summary(typed[stage]) == pytest.approx(
            flatten_summary(closed[stage]), abs=2e-3 * closed[stage]["sd"]
        )
    assert typed["log_evidence"] == pytest.approx(closed["log_evidence"], abs=1e-4)


@pytest.mark.parametrize("model", SCALAR_MODELS)
@pytest.mark.parametrize("ends", [(0.2, 0.6), (0.001, 0.9), (0.5, 0.501)])
def test_a_prior_from_an_interval(model, ends):
    assert compute_numbers(f"priors?model={model}&between={ends[0]},{ends[1]}&level=0.9")["prior"][
        "eti"
    ] == pytest.approx(ends, rel=1e-6)


def test_a_mixture_against_quadrature():
    report = compute_numbers("priors?mixture=5:10:20,2:15:15,3:40:10&successes=5&trials=10")
    shapes = np.array([[10, 20], [15, 15], [40, 10]])
    evidences = [0.5, 0.2, 0.3] * np.exp(special.betaln(*(shapes + 5).T) - special.betaln(*shapes.T))
    weights, parts = evidences / evidences.sum(), stats.beta(*(shapes + 5).T)
    assert (report["mixture_weights"], report["log_evidence"]) == (
        pytest.approx(weights),
        pytest.approx(np.log(evidences.sum())),
    )
    assert weights @ parts.cdf(report["posterior"]["median"]) == pytest.approx(0.5, abs=1e-9)
    for mode in report["posterior"]["modes"]:
        peak = optimize.minimize_scalar(
            lambda x: -weights @ parts.pdf(x), bounds=(mode - 0.02, mode + 0.02), options={"xatol": 1e-9}
        )
        assert mode == pytest.approx(peak.x, rel=1e-4)
    ends = np.ravel(report["posterior"]["hdi"])
    assert np.ptp([weights @ parts.pdf(end) for end in ends]) < 1e-3
    assert np.diff([weights @ parts.cdf(end) for end in ends])[::2].sum() == pytest.approx(0.95, abs=1e-5)


def test_a_zero_prior_stays_zero_and_a_gap_splits_the_region():
    assert compute_numbers("priors?density=theta>0.5&successes=300&trials=1000")["posterior"]["modes"] == [0.5]
    with_gap = compute_numbers("priors?density=abs(theta-0.5)>0.1&successes=5&trials=10")["posterior"]
    assert (with_gap["modes"], with_gap["hdi"][0][1], with_gap["hdi"][1][0]) == ([0.4, 0.6], 0.4, 0.6)


def test_a_drawn_triangle():
    report = compute_numbers("priors?drawn=0,1,0&over=0.2,0.8&successes=4&trials=10")
    distribution = stats.triang(0.5, 0.2, 0.6)
    evidence, first = (
        integrate.quad(lambda x, k=k: x ** (4 + k) * (1 - x) ** 6 * distribution.pdf(x), 0.2, 0.8, points=[0.5])[0]
        for k in (0, 1)
    )
    assert (report["prior"]["sd"], report["posterior"]["mean"]) == pytest.approx(
        (distribution.std(), first / evidence), rel=1e-4
    )
    assert report["prior"]["modes"] == [0.5]


def test_an_improper_prior_has_a_posterior_but_no_evidence():
    report = compute_numbers("priors?model=gamma-poisson&form=jeffreys&data=3,5")
    assert (report["prior"], report["log_evidence"]) == (None, None)
    assert report["posterior"]["mean"] == pytest.approx(8.5 / 2, rel=1e-4)


def test_a_cauchy_prior_has_no_mean():
    report = compute_numbers("priors?model=normal-mean&density=1/(1%2Btheta^2)&data=")["prior"]
    assert (report["mean"], report["sd"], report["eti"][1]) == (None, None, pytest.approx(12.706, rel=1e-3))


def test_bayes_factor_and_conflict():
    first, second = compute_numbers("priors?priors=2&a=2&b=2&a_2=30&b_2=3&successes=2&trials=10")["priors"]
    assert second["bayes_factor"] == pytest.approx(stats.betabinom.pmf(2, 10, 30, 3) / stats.betabinom.pmf(2, 10, 2, 2))
    assert first["surprise"] == pytest.approx(2 * stats.betabinom.cdf(2, 10, 2, 2), rel=1e-4)
    assert (first["conflict"], second["conflict"]) == (False, True)


@pytest.mark.parametrize(
    ("keys", "fragment"),
    [
        ("density=theta-0.5", "negative"),
        ("density=0", "zero"),
        ("model=pareto-uniform&density=theta<5&data=9", "zero"),
        ("model=normal-mean&form=flat&data=", "infinite area"),
        ("between=0.6,0.2", "between"),
        ("between=0,1", "between"),
        ("mixture=1:2", "two parameters"),
        ("mixture=1:2:-3", "-3"),
        ("mixture=1:2:3&density=1", "more than one way"),
        ("drawn=0,0,0", "drawn"),
        ("priors=5", "priors"),
    ],
)
def test_refusals(keys, fragment):
    assert fragment in get_refusal(f"priors?{keys}")


def test_the_evidence_does_not_depend_on_cached_posteriors():
    """These two samples share their size, total, scatter and largest value. The prior is Gamma(1, 1)."""
    for data in ([0, 3, 3, 5], [1, 1, 4, 5]):
        report = compute_numbers(f"priors?model=gamma-poisson&density=exp(-theta)&data={','.join(map(str, data))}")
        exact = special.gammaln(12) - 12 * np.log(5) - special.gammaln(np.add(data, 1)).sum()
        assert report["log_evidence"] == pytest.approx(exact, abs=1e-5)


@pytest.mark.parametrize("name", [name for name, model in SCALAR_MODELS.items() if model.max_closed_form_size])
def test_the_prior_predictive_is_the_same_in_closed_form_as_by_quadrature(name):
    with suppress_float_warnings():
        config = parse_config(split_link(f"priors?model={name}&simulate=12")[1], None)
        predictive = compute_result(config).predictives[1]
        statistics = np.linspace(*predictive.compute_typical_range(), 7)
        assert predictive.closed_form
        for is_upper in (False, True):
            expected = predictive.compute_tails(statistics, is_upper=is_upper)
            assert predictive.integrate_tails(statistics, is_upper=is_upper) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("prior", ["a=50&b=50", "density=(theta*(1-theta))^49", "mixture=1:50:50"])
def test_the_strongest_conflict_has_a_tiny_p_value(prior):
    report = compute_numbers(f"priors?{prior}&priors=1&successes=300&trials=3000")
    assert report["surprise"] == pytest.approx(2 * stats.betabinom.cdf(300, 3000, 50, 50), rel=1e-5, abs=0)
    assert report["conflict"]


def test_a_p_value_below_the_range_of_floats_is_a_conflict():
    report = compute_numbers("priors?model=normal-mean&density=exp(-theta^2/2)&sigma=5&mean=172&n=30")
    assert (report["surprise"], report["conflict"]) == (0, True)
    assert report["posterior"]["mean"] == pytest.approx(172 * 1.2 / 2.2)


@pytest.mark.parametrize(
    ("model", "density", "mean", "sd"),
    [
        ("gamma-poisson", "theta^149*exp(-theta)", 150, 150**0.5),
        ("gamma-poisson", "theta^-0.999*exp(-0.001*theta)", 1, 1000**0.5),
        ("gamma-poisson", "theta^-3*exp(-1/theta)", 1, np.inf),
        ("normal-mean", "100<theta<102", 101, 3**-0.5),
        ("normal-mean", "abs(theta-12345.678)<0.001", 12345.678, 0.001 / 3**0.5),
        ("normal-mean", "exp(-(theta-1e6)^2/2)", 1e6, 1),
        ("normal-mean", "exp(theta-3)/(1%2Bexp(theta-3))^2", 3, np.pi / 3**0.5),
    ],
)
def test_a_proper_typed_prior_is_found_at_any_scale(model, density, mean, sd):
    prior = compute_numbers(f"priors?model={model}&density={density}&data=")["prior"]
    assert (prior["mean"], prior["sd"] or np.inf) == pytest.approx((mean, sd), rel=1e-5)


@pytest.mark.parametrize(("density", "converged"), [("1/(1%2Babs(theta))", True), ("sin(theta)^2/theta^2", False)])
def test_an_improper_prior_is_told_from_one_whose_integral_failed(density, converged):
    report = compute_numbers(f"priors?model=normal-mean&sigma=1&data=0&density={density}")
    assert (report["prior"], report["log_evidence"], report["converged"]) == (None, None, converged)
    assert len(report["posterior"]["hdi"]) == 1


@pytest.mark.parametrize("form", ["flat", "jeffreys"])
@pytest.mark.parametrize("name", SCALAR_MODELS)
def test_a_reference_prior_equals_its_typed_density(name, form):
    density = "1" if form == "flat" else SCALAR_MODELS[name].jeffreys
    closed, typed = (
        compute_numbers(f"priors?model={name}&simulate=12&{prior}") for prior in (f"form={form}", f"density={density}")
    )
    tolerance = 1e-3 * closed["posterior"]["sd"]
    assert flatten_summary(closed["posterior"]) == pytest.approx(flatten_summary(typed["posterior"]), abs=tolerance)
    assert closed["log_evidence"] == pytest.approx(typed["log_evidence"], abs=1e-5)


@pytest.mark.parametrize(
    ("density", "piled"), [("theta>0.5", True), ("theta>0.1", False), ("0.299<theta<0.301", False)]
)
def test_a_posterior_piled_against_the_priors_bound_is_flagged(density, piled):
    assert compute_numbers(f"priors?density={density}&successes=30&trials=100")["piled"] == piled


@pytest.mark.parametrize(
    "keys", ["model=normal-mean&mu0=0&sd0=10&data=170,175", "model=gamma-poisson&shape=2&rate=1&data=400,420"]
)
def test_a_drawn_priors_default_range_covers_the_data(keys):
    drawn, flat = (compute_numbers(f"priors?{keys}&form={form}")["posterior"] for form in ("drawn", "flat"))
    assert drawn["mean"] == pytest.approx(flat["mean"], abs=0.3 * flat["sd"])
