import mpmath
import numpy as np
import pytest
from scipy import stats

from explorer.stats.distributions.continuous import Beta, Gamma, Normal, StudentT
from explorer.stats.distributions.difference import Difference
from explorer.stats.distributions.heavy_tailed import Pareto
from explorer.stats.summaries import summarize_distribution

pytestmark = pytest.mark.usefixtures("ignore_float_warnings")


@pytest.mark.parametrize("seed", range(30))
def test_identical_groups_give_one_half(seed):
    rng = np.random.default_rng(seed)
    first, second = 10 ** rng.uniform(-3, 6, 2)
    group = [Beta(first, second), Gamma(first, second), Pareto(first, second + 1), StudentT(first + 1, 3.0, second)][
        seed % 4
    ]
    assert Difference(group, group).sf(0.0) == pytest.approx(0.5, abs=1e-6)


@pytest.mark.parametrize("seed", range(10))
def test_the_probability_for_two_gammas_is_a_beta_probability(seed):
    shape, other_shape, rate, other_rate = 10 ** np.random.default_rng(seed).uniform(-3, 2, 4)
    expected = stats.beta.cdf(rate / (rate + other_rate), shape, other_shape)
    assert Difference(Gamma(shape, rate), Gamma(other_shape, other_rate)).sf(0.0) == pytest.approx(expected, rel=1e-5)


def test_two_normals_give_a_normal():
    summary = summarize_distribution(Difference(Normal(1.0, 3.0), Normal(2.0, 4.0)), 0.95)
    assert [*summary.modes, *summary.eti, *summary.hdi[0]] == pytest.approx(
        [1, *stats.norm.interval(0.95, 1, 5) * 2], abs=1e-3
    )


@pytest.mark.parametrize(
    "group", [Beta(0.5, 10.5), Beta(10.5, 0.5), Beta(10.01, 0.01), Gamma(0.3, 2.0), Gamma(0.001, 3.0)]
)
def test_a_zero_count_gives_one_mode_and_one_interval(group):
    summary = summarize_distribution(Difference(group, group), 0.95)
    assert (summary.modes, summary.hdi) == ([0], [pytest.approx(summary.eti, rel=1e-3, abs=1e-11)])


def test_the_density_matches_mpmath():
    def compute_kernel(x):
        return x**-0.5 * (1 - x) ** 9.5 * (x + 0.02) ** 0.5 * (0.98 - x) ** 98.5

    expected = mpmath.quad(compute_kernel, [0, 0.01, 0.1, 0.98]) / mpmath.beta(0.5, 10.5) / mpmath.beta(1.5, 99.5)
    assert Difference(Beta(0.5, 10.5), Beta(1.5, 99.5)).pdf(0.02) == pytest.approx(float(expected.real), rel=1e-6)


@pytest.mark.parametrize("shapes", [[3.0], [2.0, 6.0, 30.0]])
def test_a_sliders_frames_match_the_still_picture(shapes):
    gaps, second = np.linspace(-0.4, 0.6, 9), Beta(8.0, 6.0)
    frames = Difference(Beta(np.array(shapes)[:, None], 8.0), second)
    probabilities, densities = frames.sf(0.0), frames.pdf(np.tile(gaps, (len(shapes), 1)))
    for index, shape in enumerate(shapes):
        still = Difference(Beta(shape, 8.0), second)
        assert probabilities[index, 0] == pytest.approx(still.sf(0.0))
        assert densities[index] == pytest.approx(still.pdf(gaps), abs=0.01)


def test_a_difference_beyond_the_resolution_of_floats_has_no_intervals():
    summary = summarize_distribution(Difference(Beta(0.005, 0.005), Beta(0.005, 0.005)), 0.95)
    assert (summary.modes, summary.hdi, np.isnan(summary.eti).all()) == ([], [], True)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_group_that_is_almost_surely_zero_leaves_the_other_groups_interval(sign):
    difference = Difference(*[Gamma(0.001, 100.0), Gamma(5.0, 1.0)][::sign])
    expected = sorted(sign * np.array(stats.gamma.interval(0.95, 5)))
    assert summarize_distribution(difference, 0.95).eti == pytest.approx(expected, rel=1e-4)
