import mpmath
import numpy as np
import pytest
from scipy import integrate, stats

from explorer.stats.distributions.continuous import Beta, Gamma, Normal
from explorer.stats.distributions.heavy_tailed import Pareto
from explorer.stats.distributions.numerical import Mixture
from explorer.stats.losses import LOSSES

pytestmark = pytest.mark.usefixtures("ignore_float_warnings")
VALUES = {"q": 0.8, "c": 1.5, "width": 0.3}
REFERENCE_LOSSES = {
    "squared": lambda d: d * d,
    "absolute": abs,
    "quantile": lambda d: 0.2 * d if d > 0 else -0.8 * d,
    "linex": lambda d: np.exp(1.5 * d) - 1.5 * d - 1,
    "window": lambda d: abs(d) > 0.15,
}
POSTERIORS = {
    "beta": (Beta(6.0, 3.0), stats.beta(6, 3).pdf, (0, 1)),
    "u shape": (Beta(0.9, 0.7), stats.beta(0.9, 0.7).pdf, (0, 1)),
    "gamma": (Gamma(1.0, 2.0), stats.expon(scale=0.5).pdf, (0, 40)),
    "normal": (Normal(-1.0, 0.5), stats.norm(-1, 0.5).pdf, (-8, 6)),
    "pareto": (Pareto(2.0, 7.0), stats.pareto(7, scale=2).pdf, (2, 400)),
    "two modes": (
        Mixture((0.45, 0.55), (Normal(0.0, 0.1), Normal(2.0, 0.4))),
        lambda x: 0.45 * stats.norm.pdf(x, 0, 0.1) + 0.55 * stats.norm.pdf(x, 2, 0.4),
        (-3, 6),
    ),
}


@pytest.mark.parametrize("loss", LOSSES.values(), ids=LOSSES)
@pytest.mark.parametrize(("posterior", "density", "span"), POSTERIORS.values(), ids=POSTERIORS)
def test_expected_loss_matches_quadrature_and_no_guess_beats_the_bayes_estimate(loss, posterior, density, span):
    best = float(loss.find_best_guess(posterior, VALUES))
    guess = best + 0.07
    corners = np.clip([guess - 0.15, guess, guess + 0.15], *span)
    expected = integrate.quad(
        lambda x: REFERENCE_LOSSES[loss.name](guess - x) * density(x), *span, points=corners, limit=200
    )[0]
    assert loss.compute_expectation(guess, posterior, VALUES) == pytest.approx(expected, rel=1e-5)
    alternatives = np.linspace(span[0] - 1, min(span[1], 6) + 1, 1001)
    assert (
        loss.compute_expectation(best, posterior, VALUES)
        <= loss.compute_expectation(alternatives, posterior, VALUES).min() + 1e-9
    )


@pytest.mark.parametrize("c", [-3000, -0.001, 900])
def test_linex_on_a_probability_neither_overflows_nor_loses_precision(c):
    expected = -mpmath.log(mpmath.hyp1f1(40, 100, -c)) / c
    assert LOSSES["linex"].find_best_guess(Beta(40.0, 60.0), {"c": c}) == pytest.approx(float(expected), rel=1e-9)


@pytest.mark.parametrize(
    ("name", "posterior", "c"),
    [
        ("linex", Gamma(3.0, 2.0), -2),
        ("linex", Pareto(1.0, 9.0), -0.1),
        ("squared", Pareto(1.0, 2.0), 1),
        ("absolute", Pareto(1.0, 1.0), 1),
    ],
)
def test_an_infinite_expected_loss_has_no_best_guess(name, posterior, c):
    assert LOSSES[name].compute_expectation(1.5, posterior, {"c": c}) == np.inf
    assert np.isnan(LOSSES[name].find_best_guess(posterior, {"c": c}))
