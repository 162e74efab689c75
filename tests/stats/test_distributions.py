import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from explorer.stats.conjugate.normal_gamma import NormalGamma
from explorer.stats.distributions.continuous import Beta, Gamma, Normal, StudentT
from explorer.stats.distributions.discrete import BetaNegativeBinomial, Binomial, NegativeBinomial, Poisson
from explorer.stats.summaries import summarize_distribution

pytestmark = pytest.mark.usefixtures("ignore_float_warnings")
shapes = st.floats(0.2, 500)
pairs = st.one_of(
    st.builds(lambda a, b: (Beta(a, b), stats.beta(a, b)), shapes, shapes),
    st.builds(lambda a, b: (Gamma(a, b), stats.gamma(a, scale=1 / b)), shapes, shapes),
    st.builds(lambda a, b: (Normal(a, b), stats.norm(a, b)), shapes, shapes),
    st.builds(lambda a, b: (StudentT(a + 2, b, 3.0), stats.t(a + 2, b, 3)), shapes, shapes),
)


@given(pairs, st.floats(0.02, 0.98))
def test_a_distribution_matches_scipy_stats(pair, p):
    actual, reference = pair
    x = reference.ppf(p)
    values = actual.ppf(p), actual.logpdf(x), actual.cdf(x), actual.sf(x), actual.mean, actual.sd
    assert values == pytest.approx(
        (x, reference.logpdf(x), p, 1 - p, reference.mean(), reference.std()), rel=1e-6, abs=1e-7
    )


@given(pairs, st.floats(0.3, 0.99))
def test_no_interval_with_that_mass_is_shorter_than_the_hdi(pair, level):
    actual, reference = pair
    pieces = summarize_distribution(actual, level).hdi
    assert sum(reference.cdf(high) - reference.cdf(low) for low, high in pieces) == pytest.approx(level, abs=1e-3)
    tails = np.linspace(0, 1 - level, 200)
    assert (
        sum(high - low for low, high in pieces) <= np.nanmin(reference.ppf(tails + level) - reference.ppf(tails)) + 1e-9
    )


@pytest.mark.parametrize(
    ("a", "b", "modes"),
    [
        (1, 1, []),
        (0.5, 0.7, [0, 1]),
        (1, 3, [0]),
        (3, 1, [1]),
        (0.5, 1, [0]),
        (1, 0.5, [1]),
        (0.5, 9, [0]),
        (3, 7, [0.25]),
    ],
)
def test_modes_on_the_boundary(a, b, modes):
    assert summarize_distribution(Beta(float(a), float(b)), 0.95).modes == modes


def test_an_asymmetric_u_shape_has_equal_density_at_the_ends_of_its_gap():
    (start, low), (high, end) = summarize_distribution(Beta(0.3, 0.8), 0.9).hdi
    assert (start, end) == (0, 1)
    assert stats.beta.pdf(low, 0.3, 0.8) == pytest.approx(stats.beta.pdf(high, 0.3, 0.8))


@pytest.mark.parametrize("df", [0.2, 1, 2])
def test_a_heavy_tailed_hdi_is_symmetric(df):
    assert summarize_distribution(StudentT(df, 0.0, 1.0), 0.95).hdi == [
        pytest.approx(stats.t.interval(0.95, df), rel=1e-6)
    ]


def test_a_far_tail_keeps_its_precision():
    expected = mpmath.gammainc(3, 200, mpmath.inf, regularized=True)
    assert Gamma(3.0, 2.0).compute_interval_probability(100, np.inf) == pytest.approx(float(expected), rel=1e-9, abs=0)


@pytest.mark.parametrize("shape", [0.8, 5, 5000])
def test_a_normal_gamma_contour_has_constant_density(shape):
    mu, tau = NormalGamma(1.0, 3.0, shape, 2.0).compute_contour(1.5)
    log_densities = stats.gamma.logpdf(tau, shape, scale=0.5) + stats.norm.logpdf(mu, 1, (3 * tau) ** -0.5)
    assert np.ptp(log_densities) < 1e-6


def test_the_hdi_of_a_deep_u_shape_has_both_pieces():
    end = stats.beta.ppf(0.475, 0.005, 0.005)
    assert np.ravel(summarize_distribution(Beta(0.005, 0.005), 0.95).hdi) == pytest.approx(
        [0, end, 1 - end, 1], rel=1e-5
    )


def test_log_densities_keep_their_precision_with_huge_shapes():
    with mpmath.workdps(40):
        a, b, x, y = (mpmath.mpf(value) for value in (3e11, 7e11, 0.3000004, 3.000005e11))
        beta = (a - 1) * mpmath.log(x) + (b - 1) * mpmath.log1p(-x) - mpmath.log(mpmath.beta(a, b))
        gamma = (a - 1) * mpmath.log(y) - y - mpmath.loggamma(a)
    assert Beta(3e11, 7e11).logpdf(0.3000004) == pytest.approx(float(beta), abs=1e-8)
    assert Gamma(3e11, 1.0).logpdf(3.000005e11) == pytest.approx(float(gamma), abs=1e-8)


@pytest.mark.parametrize(
    ("actual", "reference"),
    [
        (Binomial(12.0, 0.3), stats.binom(12, 0.3)),
        (Poisson(2.5), stats.poisson(2.5)),
        (NegativeBinomial(3.5, 1.5), stats.nbinom(3.5, 0.4)),
        (BetaNegativeBinomial(4.0, 5.0, 3.0), stats.betanbinom(4, 5, 3)),
    ],
)
def test_a_count_matches_scipy_stats(actual, reference):
    counts = np.arange(12.0)
    assert actual.pdf(counts) == pytest.approx(reference.pmf(counts))
    assert actual.cdf(counts) == pytest.approx(reference.cdf(counts))
