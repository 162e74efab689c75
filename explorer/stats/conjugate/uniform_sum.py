"""The total of several observations from U(0, θ), for a known θ and for a Pareto one."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache

import numpy as np
from numpy.polynomial import hermite_e, legendre
from scipy import special
lazy from scipy import interpolate, optimize

from explorer.core.arrays import Array, Real, Span
from explorer.stats.distributions.continuous import Distribution
from explorer.stats.distributions.heavy_tailed import Pareto

# Above this many terms, the Edgeworth series of the Irwin–Hall cdf is within 1e-8 of the exact spline.
_MAX_SPLINE_COUNT = 100
# The Irwin–Hall mass beyond this many standard deviations is below 1e-18.
_TAIL_SD_COUNT = 9
# The knots of the Irwin–Hall density bound quadrature panels up to this count, above which it is smooth enough.
_MAX_KNOT_COUNT = 6
_PANEL_COUNT = 6
_NODES, _WEIGHTS = legendre.leggauss(12)
_BISECTION_COUNT = 48

type Function = Callable[[Array], Array]


@cache
def _build_piecewise_pdf(count: int) -> interpolate.PPoly:
    """Return the Irwin–Hall density, by the recurrence f(x) = F(x) − F(x − 1), where F is the cdf for one term less."""
    # PPoly.from_spline is not used: FITPACK overruns its buffers for a spline of high degree.
    if count == 1:
        return interpolate.PPoly(np.ones((1, 1)), [0.0, 1.0])
    coefficients = np.pad(_build_piecewise_pdf(count - 1).antiderivative().c, ((0, 0), (1, 1)))
    coefficients[-1, -1] = 1
    return interpolate.PPoly(np.diff(coefficients, axis=1), np.arange(count + 1.0))


@lru_cache(maxsize=128)
def _build_irwin_hall(count: int) -> tuple[Function, Function]:
    """Return the pdf and the cdf of the sum of `count` standard uniforms, valid on [0, count]."""
    if count <= _MAX_SPLINE_COUNT:
        pdf = _build_piecewise_pdf(count)
        return pdf, pdf.antiderivative()
    sd, series = np.sqrt(count / 12), np.zeros(9)
    series[[0, 4, 6, 8]] = 1, -1 / (20 * count), 1 / (105 * count**2), 1 / (800 * count**2)

    def evaluate_series(x: Array, coefficients: Array) -> Array:
        z = (x - count / 2) / sd
        return np.exp(-z * z / 2) / np.sqrt(2 * np.pi) * hermite_e.hermeval(z, coefficients)

    return (
        lambda x: evaluate_series(x, series) / sd,
        lambda x: special.ndtr((x - count / 2) / sd) - evaluate_series(x, series[1:]),
    )


def _apply_by_count(function: Callable[..., Array], count: Real, *arguments: Real) -> Array:
    """Broadcast the arguments, and call `function` once for each distinct count with its flat arrays."""
    counts, *arrays = np.broadcast_arrays(count, *arguments)
    result = np.full(counts.shape, np.nan)
    for value in np.unique(count):
        mask = counts == value
        result[mask] = function(int(value), *(array[mask] for array in arrays))
    return result


def _compute_sum_pdf(count: int, x: Array) -> Array:
    # The upper half is taken from the lower by symmetry, as the recurrence cancels in the upper tail.
    return np.where(
        (x < 0) | (x > count),
        0,
        np.maximum(_build_irwin_hall(count)[0](np.clip(np.minimum(x, count - x), 0, count)), 0),
    )


def _compute_sum_cdf(count: int, x: Array) -> Array:
    return np.clip(_build_irwin_hall(count)[1](np.clip(x, 0, count)), 0, 1)


def _get_sum_range(count: Real) -> tuple[Real, Real]:
    half_width = np.minimum(_TAIL_SD_COUNT * np.sqrt(count / 12), count / 2)
    return count / 2 - half_width, count / 2 + half_width


def _compute_partial_moment(count: int, bound: Array, power: Array) -> Array:
    """Return E[(S / bound)^power; S < bound] for the sum S of `count` standard uniforms."""
    start, end = _get_sum_range(count)
    high = np.clip(bound, start, end)[:, None]
    low = np.maximum(start, high * np.exp(-40 / power[:, None]))
    edges = low + (high - low) * np.linspace(0, 1, _PANEL_COUNT + 1)
    if count <= _MAX_KNOT_COUNT:
        edges = np.sort(np.hstack([edges, np.clip(np.arange(1, count), low, high)]))
    half_widths = np.diff(edges)[..., None] / 2
    points = edges[:, :-1, None] + half_widths * (1 + _NODES)
    ratios = np.minimum(points / bound[:, None, None], 1) ** power[:, None, None]
    moments = (ratios * _compute_sum_pdf(count, points) * half_widths * _WEIGHTS).sum(axis=(1, 2))
    return np.where(bound <= 0, 0, moments)


def _bisect(is_below: Callable[[Array], Array], low: Real, high: Real) -> Array:
    """Return where `is_below` turns false between `low` and `high`, elementwise."""
    for _ in range(_BISECTION_COUNT):
        middle = (low + high) / 2
        moves_up = is_below(middle)
        low, high = np.where(moves_up, middle, low), np.where(moves_up, high, middle)
    return (low + high) / 2


@dataclass(frozen=True)
class UniformSum(Distribution):
    """The sum of `count` independent draws from U(0, `end`): a scaled Irwin–Hall distribution."""

    count: Real
    end: Real

    @property
    def support(self) -> tuple[Real, Real]:
        return 0.0, self.count * self.end

    def logpdf(self, x: Real) -> Real:
        return np.log(_apply_by_count(_compute_sum_pdf, self.count, x / self.end) / self.end)

    def cdf(self, x: Real) -> Real:
        return _apply_by_count(_compute_sum_cdf, self.count, x / self.end)

    def sf(self, x: Real) -> Real:
        return self.cdf(self.count * self.end - x)

    def ppf(self, p: Real) -> Real:
        standard = UniformSum(self.count, 1.0)
        return self.end * _bisect(lambda x: standard.cdf(x) < p, *_get_sum_range(self.count))

    @property
    def mean(self) -> Real:
        return self.count * self.end / 2

    @property
    def variance(self) -> Real:
        return self.count * np.square(self.end) / 12


@dataclass(frozen=True)
class ParetoUniformSum(Distribution):
    """The sum of `count` draws from U(0, θ), where θ is drawn once from `end`."""

    count: Real
    end: Pareto

    @property
    def support(self) -> tuple[Real, Real]:
        return 0.0, np.inf

    def _compute_excess(self, x: Real) -> Real:
        """Return the probability that the total exceeds `x` only because θ exceeds its minimum."""
        return _apply_by_count(_compute_partial_moment, self.count, x / self.end.scale, self.end.shape)

    def logpdf(self, x: Real) -> Real:
        return np.where(x > 0, np.log(self.end.shape * self._compute_excess(x) / x), -np.inf)

    def cdf(self, x: Real) -> Real:
        return np.maximum(UniformSum(self.count, self.end.scale).cdf(x) - self._compute_excess(x), 0)

    def sf(self, x: Real) -> Real:
        return UniformSum(self.count, self.end.scale).sf(x) + self._compute_excess(x)

    def ppf(self, p: Real) -> Real:
        # The total is at most count·θ, which bounds the search. It runs over logarithms, as the tail is a power law.
        low, high = np.log(1e-12 * self.end.scale), np.log(np.minimum(self.count * self.end.ppf(p), 1e300))
        return np.exp(_bisect(lambda log_x: self.cdf(np.exp(log_x)) < p, low, high))

    @property
    def mean(self) -> Real:
        return self.count * self.end.mean / 2

    @property
    def variance(self) -> Real:
        second_moment = self.end.variance + np.square(self.end.mean)
        return self.count * second_moment / 12 + np.square(self.count) * self.end.variance / 4

    @cached_property
    def modes(self) -> tuple[Real, Real]:
        bounds = self.count / 2, _get_sum_range(self.count)[1]
        standard = ParetoUniformSum(self.count, Pareto(1.0, self.end.shape))
        minimum = optimize.minimize_scalar(lambda x: -float(standard.pdf(x)), bounds=bounds, options={"xatol": 1e-9})
        return minimum.x * self.end.scale, np.nan

    def compute_visible_range(self) -> tuple[Real, Real]:
        low, high = _get_sum_range(self.count)
        return low * self.end.scale, np.minimum(high, 0.75 * self.count + 0.5) * self.end.compute_visible_range()[1]

    def find_highest_density_region(self, level: float) -> list[Span]:
        mode = self.modes[0]

        def find_upper_end(low: float) -> float:
            tail = 1 - level - float(self.cdf(low))
            high = min(self.count * float(self.end.isf(max(tail, 1e-300))), 1e300)
            return np.exp(optimize.brentq(lambda log_x: self.sf(np.exp(log_x)) - tail, np.log(low), np.log(high) + 1))

        max_low = min(mode, float(self.ppf((1 - level) * (1 - 1e-6))))
        minimum = optimize.minimize_scalar(
            lambda low: np.log(find_upper_end(low) - low), bounds=(0, max_low), options={"xatol": 1e-7 * mode}
        )
        return [(minimum.x, find_upper_end(minimum.x))]
