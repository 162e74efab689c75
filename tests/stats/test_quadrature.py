import mpmath
import numpy as np
import pytest
from scipy import special

from explorer.core.formula import parse_formula
from explorer.stats.distributions.unnormalized import UnnormalizedDensity
from explorer.stats.log_formula import evaluate_log
from explorer.stats.quadrature import LogValues, integrate

INF = np.inf


def integrate_one(log_integrand, low, high, factor=None):
    return integrate(lambda x, _: log_integrand(x), low, high, factor=factor and (lambda x, _: factor(x)))


@pytest.mark.parametrize(
    ("log_integrand", "low", "high", "factor", "expected"),
    [
        (lambda x: -0.99 * np.log1p(-x), 0, 1, None, 100),
        (lambda x: -0.999 * np.log(x) - x, 0, INF, None, special.gamma(0.001)),
        (lambda x: -np.log1p(x * x), -INF, INF, None, np.pi),
        (lambda x: -1.01 * np.log(x), 1, INF, None, 100),
        (lambda x: -0.999 * np.log(x), 1e-200, 1, None, 1000 * (1 - 10**-0.2)),
        (lambda x: x, -INF, 2, None, np.e**2),
        (lambda x: -0.5 * np.log(np.abs(x - 0.3)), 0, 1, None, 2 * (0.3**0.5 + 0.7**0.5)),
        (np.zeros_like, 0, 1, lambda x: np.where(x > 0.3, 1.0, 0.0), 0.7),
        (np.zeros_like, 0, 100, np.sin, 1 - np.cos(100)),
        (np.zeros_like, 0, 1, np.zeros_like, 0),
        (lambda x: -x * x / 2, -INF, INF, np.exp, np.sqrt(2 * np.pi * np.e)),
        (lambda x: -2.01 * x, 0, INF, lambda x: LogValues(2 * x, -1.0), -100),
    ],
)
def test_an_integral_matches_its_closed_form(log_integrand, low, high, factor, expected):
    integral = integrate_one(log_integrand, low, high, factor)
    assert integral.is_converged[0]
    assert integral.value[0] == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize(
    ("log_integrand", "low", "high", "factor", "expected"),
    [
        (lambda x: -np.log1p(-x), 0, 1, None, INF),
        (lambda x: -np.log(x), 1, INF, lambda x: -np.ones_like(x), -INF),
        (lambda x: -np.log(np.abs(x - 0.3)), 0, 1, None, INF),
        (lambda x: -np.log1p(x * x), -INF, INF, lambda x: x, np.nan),
        (lambda x: -np.square(x - 1) / 2, -INF, INF, lambda x: 1 / x, np.nan),
    ],
)
def test_a_divergent_integral_is_recognized(log_integrand, low, high, factor, expected):
    integral = integrate_one(log_integrand, low, high, factor)
    assert (integral.is_divergent[0], integral.is_converged[0]) == (True, False)
    assert integral.value[0] == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize(
    ("log_integrand", "low", "high", "factor"),
    [
        (lambda x: -np.log(x) - 2 * np.log(np.log(x)), np.e, INF, None),
        (np.zeros_like, 0, 1, lambda x: np.sin(1e7 * x)),
        (np.zeros_like, 0, 1, lambda x: np.sqrt(x - 0.5)),
    ],
)
def test_a_failure_gives_no_number(log_integrand, low, high, factor):
    integral = integrate_one(log_integrand, low, high, factor)
    assert (integral.is_divergent[0], integral.is_converged[0]) == (False, False)
    assert np.isnan(integral.value[0])


def test_rows_are_independent_and_do_not_overflow():
    shapes = np.array([0.01, 1, 150, 1e6])
    integral = integrate(lambda x, rows: (shapes[rows] - 1) * np.log(x) - x, 0, INF, shapes[:, None], row_count=4)
    assert integral.log_value == pytest.approx(special.gammaln(shapes), abs=1e-6)


@pytest.mark.parametrize(
    "text",
    [
        "x**149 * exp(-x)",
        "(exp(x) - exp(x - 1)) / (1 + exp(2 * x))",
        "-sqrt(exp(-3 * x)) * log(exp(x) + 1)",
        "max(exp(-x), exp(-2 * x)) * (-x)**3 + min(exp(-2 * x), 1) * abs(sin(x))",
    ],
)
@pytest.mark.parametrize("x", [0.5, 2000])
def test_a_formula_in_logarithms_matches_mpmath(text, x):
    expected = eval(text, {**vars(mpmath), "x": mpmath.mpf(x)})
    log_magnitude, sign = evaluate_log(parse_formula("f", text, ("x",)), x)
    assert (log_magnitude, sign) == pytest.approx((float(mpmath.log(abs(expected))), float(mpmath.sign(expected))))


@pytest.mark.parametrize(
    ("support", "expected"), [((0, 9), (True, False)), ((-9, 1), (False, True)), ((-9, 9), (False, False))]
)
def test_bounds_that_cut_a_density_off_are_found(support, expected):
    assert UnnormalizedDensity(lambda x: -x * x / 2, support).find_piled_bounds() == expected
