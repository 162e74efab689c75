"""A typed density on an interval, and the expectation of a typed function under it."""

import ast
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from explorer.core.arrays import Array, Real, Span
from explorer.core.errors import InputError, truncate_text
from explorer.core.formula import Formula
from explorer.stats.distributions.unnormalized import UnnormalizedDensity
from explorer.stats.log_formula import evaluate_log
from explorer.stats.quadrature import Factor, integrate

LOGP_KEY, BOUNDS_KEY, FUNCTION_KEY = "logp", "bounds", "f"

# Beyond this magnitude, rounding a log density changes the density noticeably.
_MAX_LOG_DENSITY = 1e11
_MAX_CONSTANTS = 12
# The fraction of the bounds on which the formula may be +inf, as it is at a pole.
_MAX_INFINITE_FRACTION = 0.01


def refine_maximum(function: Callable[[Array], Array], points: Array, values: Array) -> float:
    """Return the maximum of `function`, by zooming in on the best of its `values` at the sorted `points`."""
    maximum = float(values.max())
    for _ in range(4):
        index = int(values.argmax())
        points = np.linspace(points[max(index - 1, 0)], points[min(index + 1, len(points) - 1)], 65)
        values = function(points)
        maximum = max(maximum, float(values.max()))
    return maximum


def _list_landmarks(formula: Formula) -> Array:
    """Return 0 and the formula's constants with both signs, which is where its peaks, jumps and poles tend to be."""
    nodes = (node for node in ast.walk(formula.tree) if isinstance(node, ast.Constant))
    constants = np.unique([node.value for node in nodes if isinstance(node.value, float)])[:_MAX_CONSTANTS]
    return np.unique([0, *constants, *-constants])


@dataclass(frozen=True)
class IntervalDensity:
    """The density proportional to exp(`logp`) within `bounds`. It is zero where the formula has no value."""

    logp: Formula
    bounds: Span

    def _evaluate_formula(self, x: Real) -> Array:
        values = self.logp(x)
        if "exp" in self.logp.text and np.isinf(values).any():
            log_magnitude, sign = evaluate_log(self.logp, x)
            return np.where(np.isinf(values), sign * np.exp(log_magnitude), values)
        return values

    @cached_property
    def distribution(self) -> UnnormalizedDensity:
        """The normalised distribution. Reading it raises InputError if the formula defines none."""
        values = self._evaluate_formula(np.linspace(*self.bounds, 1000))
        if (values == np.inf).mean() > _MAX_INFINITE_FRACTION:
            raise InputError("formula_infinite", key=LOGP_KEY, other=BOUNDS_KEY)
        distribution = UnnormalizedDensity(self._evaluate_formula, self.bounds, _list_landmarks(self.logp))
        if not distribution.has_mass:
            raise InputError("formula_nowhere_finite", key=LOGP_KEY, other=BOUNDS_KEY)
        if abs(distribution.compute_log_kernel(distribution.scanned_points).max()) > _MAX_LOG_DENSITY:
            raise InputError("logp_too_large", key=LOGP_KEY, other=BOUNDS_KEY)
        if not distribution.is_converged:
            raise InputError("density_not_converged", key=LOGP_KEY, other=BOUNDS_KEY)
        if not (distribution.is_proper and np.ptp(distribution.ppf(np.array([0.25, 0.75]))) > 0):
            raise InputError("formula_spike", key=LOGP_KEY)
        return distribution

    def logpdf(self, x: Real) -> Array:
        """Return the normalised log density."""
        return self.distribution.logpdf(x)

    def ppf(self, probabilities: Real) -> Array:
        """Return the quantiles."""
        return self.distribution.ppf(np.asarray(probabilities))

    @cached_property
    def interquartile_range(self) -> float:
        """The distance between the quartiles."""
        return float(np.ptp(self.ppf([0.25, 0.75])))

    @cached_property
    def profile(self) -> tuple[Array, Array]:
        """Sorted points that span the bounds and resolve every feature of the density, and its logarithm there."""
        distribution = self.distribution
        x = np.unique(np.concatenate([distribution.quantiles.x, distribution.scanned_points, self.bounds]))
        return x, self.logpdf(x)

    @cached_property
    def is_bounded(self) -> bool:
        """Whether the density has no pole, at which it would be far higher than at points very close by."""
        x, log_densities = self.profile
        peak = x[log_densities.argmax()]
        offset = max(1e-7 * self.interquartile_range, 1e-10 * abs(peak))
        return bool(self.logpdf(np.array([peak - offset, peak + offset])).max() > log_densities.max() - 0.05)

    def compute_expectation(self, function: Callable[[Array], Array], landmarks: Array | None = None) -> float:
        """Return the expectation of `function`: infinite if it diverges, and NaN if the integral does not converge.

        The function may have a jump or a pole at each of `landmarks`.
        """
        distribution, (low, high) = self.distribution, self.bounds
        inner = np.empty(0) if landmarks is None else landmarks[(landmarks > low) & (landmarks < high)]
        factor: Factor = lambda x, _: function(x)  # noqa: E731 (the annotation types its arguments)
        integral = distribution.integrate(factor, 1, inner[None])
        if integral.is_converged[0] or not len(inner):
            return np.inf if integral.is_divergent[0] else float(integral.value[0])
        # The integrator resolves a pole only at an end of its interval.
        pieces = [
            integrate(lambda x, _: distribution.logpdf(x), start, end, distribution.breakpoints, factor=factor)
            for start, end in pairwise([low, *inner, high])
        ]
        return np.inf if any(piece.is_divergent[0] for piece in pieces) else float(sum(p.value[0] for p in pieces))

    def compute_moments(self, function: Formula) -> tuple[float, float]:
        """Return the mean and the standard deviation of `function`. Raise InputError if there is no mean.

        The standard deviation is infinite if it does not exist, and NaN if its integral does not converge.
        """
        typical = function(self.ppf(np.linspace(1e-4, 1 - 3e-4, 200)))
        details = {"key": FUNCTION_KEY, "value": truncate_text(function.text)}
        if np.isnan(typical).any() or np.isinf(typical).sum() > 1:
            raise InputError("no_expectation", **details)
        # Deviations from a typical value are integrated, so that a large offset costs no digits.
        offset, landmarks = float(np.median(typical)), _list_landmarks(function)
        shift = self.compute_expectation(lambda x: function(x) - offset, landmarks)
        if not np.isfinite(shift):
            raise InputError("no_expectation" if np.isinf(shift) else "expectation_not_converged", **details)
        mean = offset + shift
        sd = self.compute_expectation(lambda x: np.square(function(x) - mean), landmarks) ** 0.5
        is_rounding_error = abs(mean) < 1e-9 * np.abs(typical - offset).mean() and abs(mean) < 1e-6 * abs(offset)
        return 0.0 if is_rounding_error else mean, sd
