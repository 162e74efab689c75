"""The built-in models. The string `model.examples.<id>.story` cites the data, or says that they are simulated."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from explorer.topics.shared.model_links import format_data

OWN = "own"


@dataclass(frozen=True)
class Example:
    """The statements of a model, a function that returns those of its data, and the view that it opens with."""

    statements: str
    generate_data: Callable[[], str]
    view: str = "posterior"


def _simulate_line(outlier_shift: float = 0) -> str:
    rng = np.random.default_rng(4)
    x = np.sort(rng.uniform(0, 10, 24)).round(1)
    y = 2 + 0.8 * x + rng.normal(0, 1.2, len(x))
    y[[-4, -2]] -= outlier_shift
    return f"{format_data('x', x)}\n{format_data('y', y.round(1))}"


def _simulate_mixture() -> str:
    rng = np.random.default_rng(1)
    return format_data("y", np.where(rng.random(80) < 0.35, rng.normal(2, 0.6, 80), rng.normal(6, 1, 80)).round(1))


def _simulate_changepoint() -> str:
    return format_data("y", np.random.default_rng(3).poisson(np.repeat([6, 2.5], [18, 22])))


_SCHOOLS = "y = [28, 8, -3, 7, -1, 1, 18, 12]\nse = [15, 10, 16, 11, 9, 11, 10, 18]"
_STACK_LOSS = """\
loss = [42, 37, 37, 28, 18, 18, 19, 20, 15, 14, 14, 13, 11, 12, 8, 7, 8, 8, 9, 15, 15]
air = [80, 80, 75, 62, 62, 62, 62, 62, 58, 58, 58, 58, 58, 58, 50, 50, 50, 50, 50, 56, 70]
heat = [27, 27, 25, 24, 22, 23, 24, 24, 23, 18, 18, 17, 18, 19, 18, 18, 19, 19, 20, 20, 20]
acid = [89, 88, 90, 87, 87, 87, 93, 93, 87, 80, 89, 88, 82, 93, 89, 86, 72, 79, 80, 82, 91]"""
_LINE_PRIORS = "a ~ Normal(0, 10)\nb ~ Normal(0, 2)\nsigma ~ HalfNormal(3)\n"

EXAMPLES = {
    "line": Example(_LINE_PRIORS + "y ~ Normal(a + b * x, sigma)\ny_new ~ Normal(a + b * 12, sigma)", _simulate_line),
    "coin": Example(
        "theta ~ Beta(2, 2)\nheads ~ Binomial(10, theta)\nnext_heads ~ Binomial(10, theta)\nbiased = theta > 0.5",
        lambda: "heads = 4",
    ),
    "trial": Example(
        "p0 ~ Beta(1, 1)\np1 ~ Beta(1, 1)\ncontrol ~ Binomial(674, p0)\ntreated ~ Binomial(680, p1)\n"
        "odds0 = p0 / (1 - p0)\nodds_ratio = p1 / (1 - p1) / odds0",
        lambda: "control = 39\ntreated = 22",
    ),
    "midges": Example(
        "mu ~ Normal(1.9, 0.95)\ntau ~ Gamma(0.5, 0.005)\ny ~ Normal(mu, 1 / sqrt(tau))",
        lambda: "y = [1.64, 1.7, 1.72, 1.74, 1.82, 1.82, 1.82, 1.9, 2.08]",
        "conditional",
    ),
    "bioassay": Example(
        "a ~ Normal(0, 2)\nb ~ Normal(10, 10)\np = inv_logit(a + b * dose)\ndeaths ~ Binomial(5, p)\nld50 = -a / b",
        lambda: "dose = [-0.86, -0.3, -0.05, 0.73]\ndeaths = [0, 1, 3, 5]",
        "fit",
    ),
    "stack-loss": Example(
        "a ~ Normal(0, 100)\nb1 ~ Normal(0, 5)\nb2 ~ Normal(0, 5)\nb3 ~ Normal(0, 5)\nsigma ~ HalfNormal(10)\n"
        "m = a + b1*air + b2*heat + b3*acid\nloss ~ Normal(m, sigma)",
        lambda: _STACK_LOSS,
    ),
    "outliers": Example(_LINE_PRIORS + "y ~ Normal(a + b * x, sigma)", lambda: _simulate_line(14), "check"),
    "robust": Example(_LINE_PRIORS + "y ~ StudentT(3, a + b * x, sigma)", lambda: _simulate_line(14), "fit"),
    "eight-schools": Example(
        "mu ~ Normal(0, 5)\ntau ~ HalfCauchy(5)\ntheta[row] ~ Normal(mu, tau)\ny ~ Normal(theta[row], se)",
        lambda: _SCHOOLS,
        "groups",
    ),
    "schools-offsets": Example(
        "mu ~ Normal(0, 5)\ntau ~ HalfCauchy(5)\nz[row] ~ Normal(0, 1)\ntheta[row] = mu + tau * z[row]\n"
        "y ~ Normal(theta[row], se)",
        lambda: _SCHOOLS,
        "walkers",
    ),
    "pumps": Example(
        "a ~ Exponential(1)\nb ~ Gamma(0.1, 1)\nrate[row] ~ Gamma(a, b)\ny ~ Poisson(rate[row] * time)",
        lambda: (
            "y = [5, 1, 5, 14, 3, 19, 1, 1, 4, 22]\ntime = [94.3, 15.7, 62.9, 126, 5.24, 31.4, 1.05, 1.05, 2.1, 10.5]"
        ),
        "groups",
    ),
    "mixture": Example(
        "w ~ Beta(2, 2)\nm1 ~ Uniform(0, 10)\nm2 ~ Uniform(m1, 10)\ns1 ~ LogNormal(0, 0.5)\ns2 ~ LogNormal(0, 0.5)\n"
        "y ~ Mixture(w, Normal(m1, s1),\n               Normal(m2, s2))",
        _simulate_mixture,
    ),
    "recapture": Example("N ~ DiscreteUniform(50, 500)\nk ~ Hypergeometric(N, 23, 19)", lambda: "k = 4"),
    "changepoint": Example(
        "k ~ DiscreteUniform(1, 39)\nr1 ~ Gamma(1, 0.2)\nr2 ~ Gamma(1, 0.2)\ny ~ Poisson(where(row <= k, r1, r2))",
        _simulate_changepoint,
    ),
    OWN: Example(
        "mu ~ Normal(0, 10)\nsigma ~ HalfNormal(5)\ny ~ Normal(mu, sigma)", lambda: "y = [4.2, 5.1, 3.8, 6, 4.9]"
    ),
}


@cache
def generate_example_code(example_id: str) -> str:
    """Return the text of an example: its model, and then its data."""
    example = EXAMPLES[example_id]
    return f"{example.statements}\n\n{example.generate_data()}"
