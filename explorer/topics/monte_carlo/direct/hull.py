"""Adaptive rejection sampling (Gilks and Wild 1992): each rejected draw adds a tangent to the envelope."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import special

from explorer.core.arrays import Array, Span
from explorer.core.errors import InputError
from explorer.core.formula import Formula
from explorer.core.number_text import serialize_number
from explorer.topics.monte_carlo.direct.draws import Draws, spawn_generators
from explorer.topics.monte_carlo.direct.target import LOGP_KEY, IntervalDensity

MAX_TANGENTS = 60
# The quantiles at which the first two tangents touch.
INITIAL_PROBABILITIES = (0.02, 0.97)
# The finite-difference step of a tangent, as a fraction of the interquartile range.
DIFFERENCE_STEP = 1e-5
# This far below its maximum, in logarithms, a density is zero to double precision.
_MAX_LOG_DEPTH = 600


def _build_concavity_error(x: Array, location: float) -> InputError:
    value = serialize_number(round(location, 3 - int(np.log10(np.ptp(x)))) + 0.0)
    return InputError("not_concave", key=LOGP_KEY, value=value)


def find_concave_support(target: IntervalDensity) -> Span:
    """Return the interval on which `target` has mass. Raise InputError unless its logarithm is concave there."""
    x, log_densities = target.profile
    if not target.is_bounded:
        raise _build_concavity_error(x, x[log_densities.argmax()])
    first, last = np.flatnonzero(log_densities > log_densities.max() - _MAX_LOG_DEPTH)[[0, -1]]
    is_positive, before, after = np.isfinite(log_densities), max(first - 1, 0), min(last + 1, len(x) - 1)
    support = float(x[before if is_positive[before] else first]), float(x[after if is_positive[after] else last])
    x, log_densities = x[first : last + 1], log_densities[first : last + 1]
    tolerance = 1e-7 + 1e-13 * abs(target.distribution.log_normalizer)
    # Between close neighbours a slight convexity is lost in rounding, so chords of every length are tested.
    for gap in 4 ** np.arange(int(np.log(len(x) / 2) / np.log(4)), -1, -1):
        left, middle, right = np.s_[: -2 * gap], np.s_[gap:-gap], np.s_[2 * gap :]
        fraction = (x[middle] - x[left]) / (x[right] - x[left])
        chord = log_densities[left] + fraction * (log_densities[right] - log_densities[left])
        excess = np.nan_to_num(chord - log_densities[middle])
        if excess.max(initial=0) > tolerance:
            raise _build_concavity_error(x, x[middle][excess.argmax()])
    return support


@dataclass(frozen=True, eq=False)
class Hull:
    """The upper hull of tangents to the log density. Tangent i applies between `edges[i]` and `edges[i + 1]`."""

    points: Array
    log_densities: Array
    slopes: Array
    edges: Array

    @classmethod
    def from_points(cls, target: IntervalDensity, points: Array, support: Span) -> Self:
        """Return the hull of the tangents at the sorted `points`, with slopes by central differences."""
        margin = np.minimum(points - support[0], support[1] - points)
        step = np.minimum(DIFFERENCE_STEP * target.interquartile_range, margin / 100)
        step = np.maximum(step, np.spacing(np.abs(points)))
        log_densities, above, below = target.logpdf(points), points + step, points - step
        slopes = (target.logpdf(above) - target.logpdf(below)) / (above - below)
        is_valid = np.isfinite(log_densities + slopes)
        points, log_densities, slopes = points[is_valid], log_densities[is_valid], slopes[is_valid]
        crossings = points[:-1] + (np.diff(log_densities) - slopes[1:] * np.diff(points)) / -np.diff(slopes)
        crossings = np.fmin(np.fmax(crossings, points[:-1]), points[1:])
        return cls(points, log_densities, slopes, np.concatenate([support[:1], crossings, support[1:]]))

    def compute_log_envelope(self, x: Array) -> Array:
        """Return the hull at `x`, and -inf outside its support."""
        piece = np.searchsorted(self.edges[1:-1], x)
        values = self.log_densities[piece] + self.slopes[piece] * (x - self.points[piece])
        return np.where((x >= self.edges[0]) & (x <= self.edges[-1]), values, -np.inf)

    @cached_property
    def _pieces(self) -> tuple[Array, Array, Array]:
        """For each piece: its higher end, the fall of the hull across it, and its log mass."""
        widths = np.diff(self.edges)
        high_ends = np.where(self.slopes > 0, self.edges[1:], self.edges[:-1])
        falls = np.maximum(np.abs(self.slopes) * widths, 1e-12)
        log_peaks = self.log_densities + self.slopes * (high_ends - self.points)
        return high_ends, falls, log_peaks + np.log(widths * special.exprel(-falls))

    @property
    def acceptance_rate(self) -> float:
        """The probability that a draw from the envelope is accepted."""
        return min(float(np.exp(-special.logsumexp(self._pieces[2]))), 1)

    def transform_uniforms(self, uniforms: Array) -> Array:
        """Return draws from the envelope by inversion. Within a piece, the inversion starts at the higher end."""
        high_ends, falls, log_masses = self._pieces
        masses = special.softmax(log_masses)
        cumulative = np.cumsum(masses) - masses
        piece = np.searchsorted(cumulative, uniforms, side="right") - 1
        within = np.clip((uniforms - cumulative[piece]) / masses[piece], 0, 1 - 1e-16)
        fraction = -np.log1p(within * np.expm1(-falls[piece])) / falls[piece]
        return high_ends[piece] + fraction * (np.diff(self.edges) * np.where(self.slopes > 0, -1, 1))[piece]


class HullHistory:
    """The hulls of a run, each with the number of draws after which it took effect."""

    def __init__(self) -> None:
        self.hulls, self.starts = list[Hull](), list[int]()

    def append(self, hull: Hull, draw_count: int) -> None:
        """Record that `hull` applies after `draw_count` draws."""
        self.hulls.append(hull)
        self.starts.append(draw_count)

    def get_hull_after(self, draw_count: float) -> Hull:
        """Return the hull from which the draw after the first `draw_count` is made."""
        return self.hulls[np.searchsorted(self.starts, draw_count, side="right") - 1]


def draw_by_adaptive_rejection(
    target: IntervalDensity, function: Formula, history: HullHistory, seed: int, block_sizes: Iterable[int]
) -> Iterator[Draws]:
    """Yield proposals from an adapting envelope, and record each new hull in the empty `history`."""
    support, generators, previous_count = find_concave_support(target), spawn_generators(seed), 0
    history.append(Hull.from_points(target, target.ppf(INITIAL_PROBABILITIES), support), 0)
    for size in block_sizes:
        proposal_uniforms, uniforms = (rng.random(size) for rng in generators)
        x, log_y, is_accepted, done = np.empty(size), np.empty(size), np.empty(size, bool), 0
        while done < size:
            # A batch is proposed at once, and discarded after its first rejection.
            hull, batch = history.hulls[-1], np.s_[done : min(2 * done + previous_count + 16, size)]
            x[batch] = hull.transform_uniforms(proposal_uniforms[batch])
            log_y[batch] = np.log(uniforms[batch]) + hull.compute_log_envelope(x[batch])
            is_accepted[batch] = log_y[batch] < target.logpdf(x[batch])
            if is_accepted[batch].all() or len(history.hulls) + 1 >= MAX_TANGENTS:
                done = batch.stop
                continue
            done += int(is_accepted[batch].argmin()) + 1
            tightened = Hull.from_points(target, np.union1d(hull.points, x[done - 1]), support)
            history.append(tightened, previous_count + done)
        previous_count += size
        yield Draws(x, np.exp(log_y), function(x), is_accepted.astype(float))
