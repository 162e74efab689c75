import numpy as np
import pytest
from scipy import integrate, stats

from explorer.core.arrays import suppress_float_warnings
from explorer.stats.conjugate.normal_gamma import InverseRootGamma
from explorer.stats.conjugate.uniform_sum import ParetoUniformSum, UniformSum
from explorer.stats.distributions.continuous import Gamma
from explorer.stats.distributions.heavy_tailed import Pareto
from explorer.stats.summaries import summarize_distribution

pytestmark = pytest.mark.usefixtures("no_float_warnings")


@pytest.fixture
def no_float_warnings():
    with suppress_float_warnings():
        yield


@pytest.mark.parametrize("count", [1, 2, 3, 10, 100, 101, 400])
def test_a_sum_of_uniforms_is_irwin_hall(count):
    expected, actual = stats.irwinhall(count, scale=3), UniformSum(count, 3.0)
    x = expected.mean() + expected.std() * np.array([-1.6, -0.3, 0, 1.1])
    assert actual.cdf(x) == pytest.approx(expected.cdf(x), abs=1e-7)
    assert actual.pdf(x) == pytest.approx(expected.pdf(x), rel=1e-5)
    assert actual.ppf(actual.cdf(x)) == pytest.approx(x)


@pytest.mark.parametrize(("count", "shape"), [(2, 0.7), (3, 5), (10, 5), (40, 300)])
def test_a_pareto_bound_is_integrated_out(count, shape):
    actual, bound = ParetoUniformSum(count, Pareto(2.0, shape)), stats.pareto(shape, scale=2)
    summary, p = summarize_distribution(actual, 0.9), (np.arange(4000) + 0.5) / 4000
    assert stats.irwinhall(count).cdf(summary.eti[1] / bound.ppf(p)).mean() == pytest.approx(0.95, abs=2e-5)
    ((low, high),), (mode,) = summary.hdi, summary.modes
    assert integrate.quad(actual.pdf, low, high, points=[mode], epsrel=1e-5)[0] == pytest.approx(0.9, abs=1e-4)
    assert actual.pdf(low) == pytest.approx(actual.pdf(high), rel=1e-3)
    assert actual.pdf(mode) > max(actual.pdf(0.99 * mode), actual.pdf(1.01 * mode))


@pytest.mark.parametrize("shape", [1.5, 40, 2e4])
def test_sigma_is_the_inverse_root_of_the_precision(shape):
    actual, variance = InverseRootGamma(Gamma(shape, 3.0)), stats.invgamma(shape, scale=3)
    points = np.sqrt(variance.ppf([0.01, 0.5, 0.99]))
    assert actual.ppf(np.array([0.01, 0.5, 0.99])) == pytest.approx(points)
    assert actual.pdf(points) == pytest.approx(2 * points * variance.pdf(points**2))
    mean = integrate.quad(lambda p: np.sqrt(variance.ppf(p)), 0, 1, epsabs=0, epsrel=1e-10, limit=200)[0]
    assert (actual.mean, actual.variance) == pytest.approx((mean, variance.mean() - mean**2), rel=1e-4)
