"""The two-dimensional integrator and the Laplace approximation, against closed forms."""

import numpy as np
import pytest
from scipy import special, stats

from explorer.core.arrays import suppress_float_warnings
from explorer.core.formula import parse_formula
from explorer.sampling.integration import integrate_planar
from explorer.sampling.targets.shapes import Banana, CorrelatedNormal, Donut, Funnel
from explorer.sampling.targets.typed import TypedTarget


def make_target(logp, bounds):
    bounds = ((-bounds, bounds),) * 2 if np.isscalar(bounds) else bounds
    return TypedTarget(parse_formula("logp", logp, ("x", "y")), bounds)


@pytest.mark.parametrize(
    ("logp", "bounds", "mean", "sd"),
    [
        ("-x^2/2-(y-x^2)^2/0.5", 1000, [0, 1], [1, 1.5]),
        ("-2*log(1+x^2/3)-y^2/2", 1e7, [0, 0], [3**0.5, 1]),
        ("-(x-y-3)^2/2e-12-(x+y)^2/8", 50, [1.5, -1.5], [1, 1]),
        ("-(sqrt(x^2+y^2)-3)^2/2e-6", 50, [0, 0], [4.5**0.5] * 2),
        ("-y^2/18-y/2-x^2*exp(-y)/2", ((-1e6, 1e6), (-40, 40)), [0, 0], [np.exp(2.25), 3]),
        ("log(exp(-(x-30)^2/0.02)+3*exp(-(x+30)^2/0.02))-y^2/2", 100, [-15, 0], [675.01**0.5, 1]),
        ("log(exp(-(x^2+y^2)/2)+1e4*exp(-((x-3.3)^2+y^2)/2e-4))", 10, [1.65, 0], [3.22255**0.5, 0.50005**0.5]),
        ("log(x>y)", ((0, 1), (0, 1)), [2 / 3, 1 / 3], [18**-0.5] * 2),
        ("log((x-40)^2+(y-17)^2<1)", 100, [40, 17], [0.5, 0.5]),
        ("-0.5*log(x)-0.5*log(1-y)", ((0, 1), (0, 1)), [1 / 3, 2 / 3], [(4 / 45) ** 0.5] * 2),
        ("log(x^149*exp(-x))-y^2/2", ((0, 1e5), (-9, 9)), [150, 0], [150**0.5, 1]),
        ("3*x-exp(x)-y^2/2", 700, [special.digamma(3), 0], [special.polygamma(1, 3) ** 0.5, 1]),
        ("0", ((0, 1), (0, 2)), [0.5, 1], [12**-0.5, 3**-0.5]),
    ],
)
def test_moments_of_hard_densities(logp, bounds, mean, sd):
    actual_mean, actual_sd = make_target(logp, bounds).moments
    assert (actual_mean - mean) / sd == pytest.approx([0, 0], abs=1e-4)
    assert actual_sd == pytest.approx(sd, rel=1e-4)


@pytest.mark.parametrize("seed", range(6))
def test_a_narrow_correlated_normal_is_found_anywhere_in_the_box(seed):
    rng = np.random.default_rng(seed)
    mean, sd, rho = rng.uniform(-800, 800, 2), 10 ** rng.uniform(-3, 1, 2), np.tanh(rng.normal(0, 3))

    def compute_log_density(position):
        x, y = ((position[axis] - mean[axis]) / sd[axis] for axis in (0, 1))
        return -(x * x + (y - rho * x) ** 2 / (1 - rho**2)) / 2

    integral = integrate_planar(compute_log_density, ((-1000, 1000), (-1000, 1000)))
    assert (*(integral.mean - mean) / sd, *integral.sd / sd) == pytest.approx([0, 0, 1, 1], abs=1e-5)
    probabilities, scores = np.array([0.025, 0.5, 0.9]), np.linspace(-3, 3, 25)
    quantiles = integral.marginals[0].compute_quantiles(probabilities)
    assert (quantiles - mean[0]) / sd[0] == pytest.approx(stats.norm.ppf(probabilities), abs=5e-4)
    density = integral.compute_marginal_density(1, mean[1] + sd[1] * scores)
    assert density * sd[1] == pytest.approx(stats.norm.pdf(scores), abs=2e-3)


@pytest.mark.parametrize(("logp", "bounds"), [("-log(x)", ((0, 1), (0, 1))), ("sin(1e6*x*y)", 5)])
def test_an_integral_that_does_not_converge_gives_no_number(logp, bounds):
    target = make_target(logp, bounds)
    assert not target.integral.is_converged
    assert np.isnan([*target.moments, target.compute_marginal_density(0, np.array([0.3, 0.6]))]).all()


@pytest.mark.parametrize(
    ("logp", "bounds", "expected"),
    [
        ("-(x-20)^2/2-y^2/2", 5, [(0, 5)]),
        ("-x^2/2-y^2/2", 5, []),
        ("-0.5*log(x)-x-y^2", ((0, 30), (-1, 9)), [(1, -1)]),
    ],
)
@suppress_float_warnings()
def test_bounds_that_cut_the_density_off_are_listed(logp, bounds, expected):
    assert make_target(logp, bounds).list_piled_bounds() == expected


@pytest.mark.parametrize(
    ("target", "mean", "covariance"),
    [
        (CorrelatedNormal(0.999), [0, 0], [[1, 0.999], [0.999, 1]]),
        (Banana(), [0, 0], [[1, 0], [0, 0.25]]),
        (Funnel(), [0, -4.5], [[np.exp(-4.5), 0], [0, 9]]),
        (make_target("-(1-x)^2-100*(y-x^2)^2", 100), [1, 1], [[0.5, 1], [1, 2.005]]),
    ],
)
@suppress_float_warnings()
def test_the_laplace_approximation_has_the_curvature_at_the_mode(target, mean, covariance):
    laplace = target.laplace
    assert laplace.mean == pytest.approx(mean, abs=1e-5)
    assert laplace.factor @ laplace.factor.T == pytest.approx(np.array(covariance), abs=1e-4)
    scores = np.linalg.solve(laplace.factor, laplace.trace_contour(0.9) - laplace.mean[:, None])
    assert np.square(scores).sum(axis=0) == pytest.approx(stats.chi2(2).ppf(0.9))


@pytest.mark.parametrize("logp", ["-(x-20)^2-y^2", "-abs(x)-y^2", "0", "-x^2-y^4", None])
@suppress_float_warnings()
def test_there_is_no_laplace_approximation_without_a_smooth_interior_peak(logp):
    assert (make_target(logp, 5) if logp else Donut()).laplace is None
