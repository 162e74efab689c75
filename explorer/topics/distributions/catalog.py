"""The families on the Distributions page."""

import tomllib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files

import numpy as np

from explorer.core.parameters import MAX_COUNT, Number, define_count, define_positive
from explorer.stats.conjugate.normal_gamma import NormalGamma
from explorer.stats.distributions import discrete, finite, heavy_tailed, positive
from explorer.stats.distributions.continuous import Beta, Distribution, Gamma, Normal, StudentT
from explorer.stats.distributions.laplace import Laplace


@dataclass(frozen=True)
class Family:
    """A family's parameters, the function that builds a member from them in order, and its conjugate model if any."""

    parameters: tuple[Number, ...]
    build: Callable[..., Distribution]
    model: str = ""


@cache
def load_notation() -> dict[str, dict[str, str]]:
    """Return the templates "formula", "scipy" and "r" of each family."""
    return tomllib.loads(files(__package__).joinpath("notation.toml").read_text("utf-8"))


def _define_shape(name: str, default: float, label: str = "") -> Number:
    return define_positive(name, default, high=MAX_COUNT, label=label or name)


def _define_end(name: str, default: float, label: str) -> Number:
    return Number(name, default, -1e6, 1e6, is_integer=True, slider=(-10, 20), label=label)


_P = Number("p", 0.3, 0, 1, slider=(0, 1))
_POSITIVE_P = Number("p", 0.3, 1e-12, 1, slider=(0.02, 1))
_TRIALS = replace(define_count("n", 10, (1, 100)), label="trials")
_A, _B, _SHAPE = _define_shape("a", 2, "plain_a"), _define_shape("b", 5, "plain_b"), _define_shape("shape", 3)
_RATE = define_positive("rate", 1, (0.01, 10), label="plain_rate")
_SCALE = define_positive("scale", 1, (0.01, 10), label="plain_scale")
_MU = Number("mu", 0, slider=(-5, 5), label="plain_mu")
SD, TAU = define_positive("sd", 1, (0.01, 10), label="plain_sd"), define_positive("tau", 1, (0.01, 10))
UNIFORM_START = Number("start", 0, slider=(-5, 5), label="uniform_start")
UNIFORM_END = Number("end", 2, slider=(-5, 5), label="uniform_end")

CATALOG = {
    "binomial": Family((_TRIALS, _P), discrete.Binomial, "beta-binomial"),
    "bernoulli": Family((_P,), lambda p: discrete.Binomial(1.0, p), "beta-binomial"),
    "poisson": Family((replace(_RATE, default=3, high=1e10, slider=(0.1, 100)),), discrete.Poisson, "gamma-poisson"),
    "geometric": Family((_POSITIVE_P,), lambda p: discrete.NegativeBinomial(1.0, (1 - p) / p), "beta-geometric"),
    "categorical": Family(
        tuple(define_positive(f"p{index}", weight, (0.01, 1)) for index, weight in enumerate((0.5, 0.3, 0.2))),
        lambda *weights: discrete.Categorical(weights),
        "dirichlet-categorical",
    ),
    "hypergeometric": Family(
        (
            define_count("population", 50, (1, 100), low=1, high=100_000),
            replace(define_count("marked", 15, (0, 100), high=100_000), at_most="population"),
            replace(define_count("n", 10, (0, 100), high=100_000), at_most="population"),
        ),
        finite.Hypergeometric,
    ),
    "discrete-uniform": Family(
        (replace(_define_end("low", 1, "uniform_start"), at_most="high"), _define_end("high", 6, "uniform_end")),
        finite.DiscreteUniform,
    ),
    "exponential": Family((_RATE,), lambda rate: Gamma(1.0, rate), "gamma-exponential"),
    "normal": Family((_MU, SD), Normal, "normal-mean"),
    "uniform": Family(
        (UNIFORM_START, UNIFORM_END),
        lambda start, end: heavy_tailed.Uniform(start, np.where(end > start, end, np.nan)),
        "pareto-uniform",
    ),
    "laplace": Family((_MU, _SCALE), Laplace),
    "cauchy": Family((_MU, _SCALE), lambda mu, scale: StudentT(1.0, mu, scale)),
    "log-normal": Family(
        (
            Number("mu", 0, -50, 50, slider=(-2, 2), label="log_mean"),
            Number("sigma", 0.5, 1e-6, 10, slider=(0.1, 2), label="log_sd"),
        ),
        positive.LogNormal,
    ),
    "weibull": Family((Number("shape", 1.5, 0.1, 1e4, slider=(0.3, 10), logarithmic=True), _SCALE), positive.Weibull),
    "beta": Family((_A, _B), Beta, "beta-binomial"),
    "gamma": Family((_SHAPE, _RATE), Gamma, "gamma-poisson"),
    "inverse-gamma": Family((replace(_SHAPE, low=0.05, strict=False), _SCALE), positive.InverseGamma),
    "half-normal": Family((_SCALE,), positive.HalfNormal),
    "half-cauchy": Family((_SCALE,), positive.HalfCauchy),
    "pareto": Family((_SCALE, _SHAPE), heavy_tailed.Pareto, "pareto-uniform"),
    "dirichlet": Family(
        tuple(_define_shape(f"alpha{number}", alpha) for number, alpha in enumerate((6, 4, 3), 1)),
        lambda first, second, third: Beta(first, second + third),
        "dirichlet-categorical",
    ),
    "normal-gamma": Family(
        (_MU, define_positive("kappa", 2), _SHAPE, _RATE), lambda *values: NormalGamma(*values).mu, "normal-gamma"
    ),
    "student-t": Family((_define_shape("df", 3), _MU, _SCALE), StudentT, "normal-gamma"),
    "beta-binomial": Family((replace(_TRIALS, high=100_000), _A, _B), discrete.BetaBinomial, "beta-binomial"),
    "negative-binomial": Family(
        (_define_shape("r", 3), _POSITIVE_P), lambda r, p: discrete.NegativeBinomial(r, (1 - p) / p), "gamma-poisson"
    ),
    "beta-negative-binomial": Family(
        (define_count("r", 2, (1, 10), low=1, high=100), _A.with_default(5), _B),
        discrete.BetaNegativeBinomial,
        "beta-geometric",
    ),
    "beta-prime": Family((_A, _B, _SCALE), heavy_tailed.BetaPrime, "gamma-exponential"),
    "uniform-pareto": Family((_SCALE, _SHAPE), heavy_tailed.UniformPareto, "pareto-uniform"),
}
