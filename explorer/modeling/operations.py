"""The NumPy function of each elementwise operation in an expression graph."""

from collections.abc import Callable

import numpy as np
from scipy import special

from explorer.core.arrays import Real

# From this size on, several of NumPy's SIMD functions are faster than one scalar loop of SciPy's.
_SIMD_SIZE = 500
_MAX_GAMMALN_ARGUMENT = 1e11


def _compute_expit(x: Real) -> Real:
    return special.expit(x) if x.size < _SIMD_SIZE else 1 / (1 + np.exp(-x))


def _compute_log_expit(x: Real) -> Real:
    return special.log_expit(x) if x.size < _SIMD_SIZE else np.minimum(x, 0) - np.log(1 + np.exp(-np.abs(x)))


def _compute_logaddexp(first: Real, second: Real) -> Real:
    if first.size < _SIMD_SIZE:
        return np.logaddexp(first, second)
    # `fmin` replaces the NaN of -inf - -inf.
    return np.maximum(first, second) + np.log(1 + np.exp(np.fmin(-np.abs(first - second), 0)))


def _compute_limited_gammaln(x: Real) -> Real:
    """Return NaN where a difference of two log-gammas would be mostly rounding error, which could pass for a mode."""
    return np.where(x < _MAX_GAMMALN_ARGUMENT, special.gammaln(x), np.nan)


def _make_indicator(compare: np.ufunc) -> Callable[[Real, Real], Real]:
    return lambda left, right: compare(left, right).astype(float)


COMPARISON_FUNCTIONS = {
    "<": _make_indicator(np.less),
    "<=": _make_indicator(np.less_equal),
    ">": _make_indicator(np.greater),
    ">=": _make_indicator(np.greater_equal),
    "==": _make_indicator(np.equal),
    "!=": _make_indicator(np.not_equal),
}
ELEMENTWISE_FUNCTIONS: dict[str, Callable[..., Real]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": np.power,
    "negative": np.negative,
    "square": np.square,
    "sqrt": np.sqrt,
    "exp": np.exp,
    "log": np.log,
    "log1p": np.log1p,
    "abs": np.abs,
    "sign": np.sign,
    "sin": np.sin,
    "cos": np.cos,
    "min": np.minimum,
    "max": np.maximum,
    "where": np.where,
    "expit": _compute_expit,
    "log_expit": _compute_log_expit,
    "logaddexp": _compute_logaddexp,
    "xlogy": special.xlogy,
    "gammaln": special.gammaln,
    "limited_gammaln": _compute_limited_gammaln,
    "digamma": special.digamma,
    **COMPARISON_FUNCTIONS,
}
