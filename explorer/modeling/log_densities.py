"""The normalised log density of each family as a graph, valid inside its support.

The classes in `stats.distributions` compute the same values; a graph can also be differentiated and analysed.
"""

import math

from explorer.modeling.graph import Node, Operand, apply_operation

_LOG_ROOT_TWO_PI = math.log(2 * math.pi) / 2


def _log(x: Node) -> Node:
    return apply_operation("log", x)


def _log_gamma(x: Node) -> Node:
    return apply_operation("gammaln" if x.is_constant else "limited_gammaln", x)


def _log_beta(a: Node, b: Node) -> Node:
    return _log_gamma(a) + _log_gamma(b) - _log_gamma(a + b)


def _log_choose(n: Node, k: Node) -> Node:
    return _log_gamma(n + 1) - _log_gamma(k + 1) - _log_gamma(n - k + 1)


def _xlogy(factor: Operand, argument: Node) -> Node:
    return apply_operation("xlogy", factor, argument)


def build_flat(x: Node) -> Node:
    """Return the log density of an improper flat prior."""
    return x.graph.make_constant(0.0)


def build_normal(x: Node, mean: Node, sd: Node) -> Node:
    """Return the normal log density."""
    return -0.5 * apply_operation("square", (x - mean) / sd) - _log(sd) - _LOG_ROOT_TWO_PI


def build_student_t(x: Node, df: Node, location: Node, scale: Node) -> Node:
    """Return Student's t log density."""
    exponent = 0.5 * (df + 1)
    normalizer = _log_gamma(exponent) - _log_gamma(0.5 * df) - 0.5 * _log(math.pi * df) - _log(scale)
    return normalizer - exponent * apply_operation("log1p", apply_operation("square", (x - location) / scale) / df)


def build_cauchy(x: Node, location: Node, scale: Node) -> Node:
    """Return the Cauchy log density."""
    return build_student_t(x, x.graph.make_constant(1.0), location, scale)


def build_laplace(x: Node, location: Node, scale: Node) -> Node:
    """Return the Laplace log density."""
    return -math.log(2) - _log(scale) - apply_operation("abs", x - location) / scale


def build_half_normal(x: Node, sd: Node) -> Node:
    """Return the half-normal log density."""
    return build_normal(x, x.graph.make_constant(0.0), sd) + math.log(2)


def build_half_cauchy(x: Node, scale: Node) -> Node:
    """Return the half-Cauchy log density."""
    return build_cauchy(x, x.graph.make_constant(0.0), scale) + math.log(2)


def build_log_normal(x: Node, mean: Node, sd: Node) -> Node:
    """Return the log-normal log density."""
    return build_normal(_log(x), mean, sd) - _log(x)


def build_exponential(x: Node, rate: Node) -> Node:
    """Return the exponential log density."""
    return _log(rate) - rate * x


def build_gamma(x: Node, shape: Node, rate: Node) -> Node:
    """Return the gamma log density."""
    return shape * _log(rate) - _log_gamma(shape) + _xlogy(shape - 1, x) - rate * x


def build_inverse_gamma(x: Node, shape: Node, scale: Node) -> Node:
    """Return the inverse-gamma log density."""
    return shape * _log(scale) - _log_gamma(shape) - (shape + 1) * _log(x) - scale / x


def build_weibull(x: Node, shape: Node, scale: Node) -> Node:
    """Return the Weibull log density."""
    return _log(shape) - shape * _log(scale) + _xlogy(shape - 1, x) - apply_operation("^", x / scale, shape)


def build_pareto(x: Node, scale: Node, shape: Node) -> Node:
    """Return the Pareto log density."""
    return _log(shape) + shape * _log(scale) - (shape + 1) * _log(x)


def build_beta(x: Node, a: Node, b: Node) -> Node:
    """Return the beta log density."""
    return _xlogy(a - 1, x) + _xlogy(b - 1, 1 - x) - _log_beta(a, b)


def build_uniform(x: Node, low: Node, high: Node) -> Node:
    """Return the uniform log density."""
    return -_log(high - low)


def build_binomial(k: Node, n: Node, p: Node) -> Node:
    """Return the binomial log probability."""
    if p.operation == "expit":
        (log_odds,) = p.arguments
        return _log_choose(n, k) + (k - n) * log_odds + n * apply_operation("log_expit", log_odds)
    return _log_choose(n, k) + _xlogy(k, p) + _xlogy(n - k, 1 - p)


def build_bernoulli(k: Node, p: Node) -> Node:
    """Return the Bernoulli log probability."""
    return build_binomial(k, k.graph.make_constant(1.0), p)


def build_poisson(k: Node, rate: Node) -> Node:
    """Return the Poisson log probability."""
    return _xlogy(k, rate) - rate - _log_gamma(k + 1)


def build_negative_binomial(k: Node, r: Node, p: Node) -> Node:
    """Return the log probability of `k` failures before the r-th success."""
    return _log_gamma(k + r) - _log_gamma(r) - _log_gamma(k + 1) + r * _log(p) + _xlogy(k, 1 - p)


def build_geometric(k: Node, p: Node) -> Node:
    """Return the log probability of `k` failures before the first success."""
    return _log(p) + _xlogy(k, 1 - p)


def build_beta_binomial(k: Node, n: Node, a: Node, b: Node) -> Node:
    """Return the beta-binomial log probability."""
    return _log_choose(n, k) + _log_gamma(a + k) + _log_gamma(b + (n - k)) - _log_gamma(a + b + n) - _log_beta(a, b)


def build_hypergeometric(k: Node, population: Node, marked: Node, draws: Node) -> Node:
    """Return the hypergeometric log probability."""
    return _log_choose(marked, k) + _log_choose(population - marked, draws - k) - _log_choose(population, draws)


def build_discrete_uniform(k: Node, low: Node, high: Node) -> Node:
    """Return the discrete uniform log probability."""
    return -_log(high - low + 1)
