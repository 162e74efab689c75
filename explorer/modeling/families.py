"""The distributions of the model language."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.random import Generator

from explorer.core.arrays import Array, Real
from explorer.modeling import log_densities
from explorer.modeling.graph import Node, Operand, apply_operation
from explorer.stats.distributions import continuous, discrete, finite, heavy_tailed, laplace, positive
from explorer.stats.distributions.continuous import Distribution

type Domain = Literal["real", "positive", "nonnegative", "probability", "count", "integer"]
# The lower and the upper bound of a support. None is no bound.
type Bounds = tuple[Operand | None, Operand | None]

# NumPy's generators refuse larger rates and counts.
_MAX_COUNT = 1e18
_MAX_POPULATION = 1e9 - 1


@dataclass(frozen=True, eq=False)
class Family:
    """A named distribution. Each callable takes the family's arguments in order, after any that are stated here.

    Attributes:
        domains: The allowed values of each argument, by its name.
        build_log_density: Takes the value's node, and returns the log density inside the support.
        make_distribution: Returns the distribution for numeric arguments. None for an improper prior.
        get_bounds: Returns the bounds of the support.
        draw: Takes a generator, and returns one draw for each element of the equally shaped arguments. None draws by
            the inverse of the distribution function.
        ordered_pairs: The positions (i, j) of arguments for which argument i may not exceed argument j.
        approximate: Returns the rough location and scale of the unconstrained value, if a hierarchy can use them.
        is_location_scale: Whether the last two arguments are exactly that location and scale.
    """

    name: str
    domains: Mapping[str, Domain]
    build_log_density: Callable[..., Node]
    make_distribution: Callable[..., Distribution] | None
    get_bounds: Callable[..., Bounds] = lambda *arguments: (None, None)
    draw: Callable[..., Array] | None = None
    is_discrete: bool = False
    ordered_pairs: tuple[tuple[int, int], ...] = ()
    approximate: Callable[..., tuple[Node, Node]] | None = None
    is_location_scale: bool = False


def _get_positive_bounds(*arguments: Node) -> Bounds:
    return 0.0, None


def _get_last_two(*arguments: Node) -> tuple[Node, Node]:
    return arguments[-2], arguments[-1]


def _get_trial_bounds(n: Node, *arguments: Node) -> Bounds:
    return 0.0, n


def _get_hypergeometric_bounds(population: Node, marked: Node, draws: Node) -> Bounds:
    return apply_operation("max", marked + draws - population, 0.0), apply_operation("min", marked, draws)


def _approximate_log_gamma(shape: Node, rate: Node) -> tuple[Node, Node]:
    return apply_operation("log", shape / rate), apply_operation("sqrt", (1 + 1 / shape) / shape)


def _approximate_logit_beta(a: Node, b: Node) -> tuple[Node, Node]:
    return apply_operation("log", a / b), apply_operation("sqrt", (1 + 1 / a) / a + (1 + 1 / b) / b)


def _draw_binomial(rng: Generator, n: Array, p: Array) -> Array:
    return rng.binomial(np.minimum(n, _MAX_COUNT).astype(np.int64), p)


def _draw_poisson(rng: Generator, rate: Array) -> Array:
    return np.where(rate < _MAX_COUNT, rng.poisson(np.fmin(rate, _MAX_COUNT)), rate)


def _draw_negative_binomial(rng: Generator, r: Real, p: Array) -> Array:
    return _draw_poisson(rng, rng.gamma(r, (1 - p) / p))


def _draw_hypergeometric(rng: Generator, population: Array, marked: Array, draws: Array) -> Array:
    counts = (np.minimum(count, _MAX_POPULATION).astype(np.int64) for count in (marked, population - marked, draws))
    exact = rng.hypergeometric(*counts)
    # In so large a population, sampling without replacement is nearly binomial.
    return np.where(population < _MAX_POPULATION, exact, _draw_binomial(rng, draws, marked / np.maximum(population, 1)))


def _define_location_scale(
    name: str,
    domains: Mapping[str, Domain],
    build_log_density: Callable[..., Node],
    make_distribution: Callable[..., Distribution],
    draw: Callable[..., Array] | None = None,
) -> Family:
    return Family(
        name,
        domains,
        build_log_density,
        make_distribution,
        draw=draw,
        approximate=_get_last_two,
        is_location_scale=True,
    )


# fmt: off
_FAMILY_LIST = (
    _define_location_scale(
        "Normal", {"mean": "real", "sd": "positive"}, log_densities.build_normal, continuous.Normal, Generator.normal,
    ),
    _define_location_scale(
        "StudentT", {"df": "positive", "location": "real", "scale": "positive"}, log_densities.build_student_t,
        continuous.StudentT, lambda rng, df, location, scale: location + scale * rng.standard_t(df),
    ),
    _define_location_scale(
        "Cauchy", {"location": "real", "scale": "positive"}, log_densities.build_cauchy,
        lambda location, scale: continuous.StudentT(1.0, location, scale),
        lambda rng, location, scale: location + scale * rng.standard_cauchy(scale.shape),
    ),
    _define_location_scale(
        "Laplace", {"location": "real", "scale": "positive"}, log_densities.build_laplace, laplace.Laplace,
    ),
    Family("Flat", {}, log_densities.build_flat, None),
    Family(
        "HalfNormal", {"sd": "positive"}, log_densities.build_half_normal, positive.HalfNormal, _get_positive_bounds,
    ),
    Family(
        "HalfCauchy", {"scale": "positive"}, log_densities.build_half_cauchy, positive.HalfCauchy, _get_positive_bounds,
    ),
    Family(
        "LogNormal", {"mean": "real", "sd": "positive"}, log_densities.build_log_normal, positive.LogNormal,
        _get_positive_bounds, Generator.lognormal, approximate=_get_last_two,
    ),
    Family(
        "Exponential", {"rate": "positive"}, log_densities.build_exponential, lambda rate: continuous.Gamma(1.0, rate),
        _get_positive_bounds, lambda rng, rate: rng.exponential(1 / rate),
    ),
    Family(
        "Gamma", {"shape": "positive", "rate": "positive"}, log_densities.build_gamma, continuous.Gamma,
        _get_positive_bounds, lambda rng, shape, rate: rng.standard_gamma(shape) / rate,
        approximate=_approximate_log_gamma,
    ),
    Family(
        "InverseGamma", {"shape": "positive", "scale": "positive"}, log_densities.build_inverse_gamma,
        positive.InverseGamma, _get_positive_bounds, lambda rng, shape, scale: scale / rng.standard_gamma(shape),
    ),
    Family(
        "Weibull", {"shape": "positive", "scale": "positive"}, log_densities.build_weibull, positive.Weibull,
        _get_positive_bounds,
    ),
    Family(
        "Pareto", {"scale": "positive", "shape": "positive"}, log_densities.build_pareto, heavy_tailed.Pareto,
        lambda scale, shape: (scale, None),
    ),
    Family("HalfFlat", {}, log_densities.build_flat, None, _get_positive_bounds),
    Family(
        "Beta", {"a": "positive", "b": "positive"}, log_densities.build_beta, continuous.Beta,
        lambda a, b: (0.0, 1.0), Generator.beta,
        approximate=_approximate_logit_beta,
    ),
    Family(
        "Uniform", {"low": "real", "high": "real"}, log_densities.build_uniform, heavy_tailed.Uniform,
        lambda low, high: (low, high), ordered_pairs=((0, 1),),
    ),
    Family(
        "Bernoulli", {"p": "probability"}, log_densities.build_bernoulli, lambda p: discrete.Binomial(1.0, p),
        lambda p: (0.0, 1.0), lambda rng, p: rng.binomial(1, p), is_discrete=True,
    ),
    Family(
        "Binomial", {"n": "count", "p": "probability"}, log_densities.build_binomial, discrete.Binomial,
        _get_trial_bounds, _draw_binomial, is_discrete=True,
    ),
    Family(
        "Poisson", {"rate": "nonnegative"}, log_densities.build_poisson, discrete.Poisson, _get_positive_bounds,
        _draw_poisson, is_discrete=True,
    ),
    Family(
        "NegativeBinomial", {"r": "positive", "p": "probability"}, log_densities.build_negative_binomial,
        lambda r, p: discrete.NegativeBinomial(r, np.divide(1 - p, p)), _get_positive_bounds, _draw_negative_binomial,
        is_discrete=True,
    ),
    Family(
        "Geometric", {"p": "probability"}, log_densities.build_geometric,
        lambda p: discrete.NegativeBinomial(1.0, np.divide(1 - p, p)), _get_positive_bounds,
        lambda rng, p: _draw_negative_binomial(rng, 1.0, p), is_discrete=True,
    ),
    Family(
        "BetaBinomial", {"n": "count", "a": "positive", "b": "positive"}, log_densities.build_beta_binomial,
        discrete.BetaBinomial, _get_trial_bounds, lambda rng, n, a, b: _draw_binomial(rng, n, rng.beta(a, b)),
        is_discrete=True,
    ),
    Family(
        "Hypergeometric", {"population": "count", "marked": "count", "draws": "count"},
        log_densities.build_hypergeometric, finite.Hypergeometric,
        _get_hypergeometric_bounds,
        _draw_hypergeometric, is_discrete=True, ordered_pairs=((1, 0), (2, 0)),
    ),
    Family(
        "DiscreteUniform", {"low": "integer", "high": "integer"}, log_densities.build_discrete_uniform,
        finite.DiscreteUniform, lambda low, high: (low, high), is_discrete=True, ordered_pairs=((0, 1),),
    ),
)
# fmt: on

# By name in lower case.
FAMILIES = {family.name.lower(): family for family in _FAMILY_LIST}
MIXTURE_NAME = "Mixture"


def is_in_domain(values: Array, domain: Domain) -> Array:
    """Return whether each of `values` is allowed for an argument with this domain."""
    match domain:
        case "positive":
            return (values > 0) & (values < np.inf)
        case "nonnegative":
            return (values >= 0) & (values < np.inf)
        case "probability":
            return (values >= 0) & (values <= 1)
        case "count":
            return (values >= 0) & is_in_domain(values, "integer")
        case "integer":
            return np.isfinite(values) & (values == np.floor(values))
    return np.isfinite(values)
