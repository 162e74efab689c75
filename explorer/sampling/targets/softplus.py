"""The costly part of a logistic log likelihood, Σ w·log(1 + exp(α + βx)), from a few weighted nodes."""

from bisect import bisect_left

import numpy as np
from scipy import linalg

from explorer.core.arrays import Array, Real

MAX_NODES = 160
_QUANTILE_BAND_COUNT = MAX_NODES // 4
# A threshold that misclassifies less than this fraction of the points gets narrower bands, which widen by _CUT_RATIO.
_MAX_SEPARATED_ERROR_RATE, _CUT_RATIO = 0.05, 1.5
_RULE_SIZES = np.array([8, 12, 16, 24, 32, 48, 64])
_TOLERANCE = 1e-6
_POINTS_PER_BATCH = 512  # more would not fit the processor's cache
# Below the first logit the softplus is 0, and above the second it is the logit. NumPy is slower with Python floats.
_MIN_LOGIT, _MAX_LOGIT, _ONE = map(np.array, (-40.0, 40.0, 1.0))


def _list_transition_cuts(success_rates: Array) -> list[Array]:
    """Return indices at geometric distances from each threshold that nearly separates the successes from the failures.

    The posterior's slope is then steep, and a wide band at the threshold would make the likelihood unbounded.
    """
    size, cuts = len(success_rates), []
    distances = np.floor(_CUT_RATIO ** np.arange(-1, np.log(size / _QUANTILE_BAND_COUNT) / np.log(_CUT_RATIO) + 3))
    # Entry i is the number of successes less that of failures below the index i.
    excess = np.cumulative_sum(2 * success_rates - 1, include_initial=True)
    success_count = (size + excess[-1]) / 2
    for error_counts in (size - success_count + excess, success_count - excess):
        if error_counts.min() < _MAX_SEPARATED_ERROR_RATE * size:
            cuts.append(error_counts.argmin() + np.concatenate([-distances, distances]).astype(int))
    return cuts


def condense_points(x: Array, weights: Array, successes: Array) -> tuple[Array, Array]:
    """Return two weighted nodes for each narrow band of the sorted `x`, which match its first three moments.

    A smooth sum over a million rows then costs the same as one over about MAX_NODES.
    """
    if len(x) <= MAX_NODES:
        return x, weights
    fractions = np.linspace(0, 1, _QUANTILE_BAND_COUNT + 1)[1:-1]
    quantile_cuts = (fractions * (len(x) - 1)).astype(int) + 1
    even_cuts = np.searchsorted(x, x[0] + fractions * (x[-1] - x[0]), side="right")
    cuts = np.unique(np.concatenate([[0], quantile_cuts, even_cuts, *_list_transition_cuts(successes / weights)]))
    starts = cuts[(cuts >= 0) & (cuts < len(x))]
    total = np.add.reduceat(weights, starts)
    mean = np.add.reduceat(weights * x, starts) / total
    deviations = x - np.repeat(mean, np.diff(starts, append=len(x)))
    squares = weights * deviations * deviations
    second, third = (np.add.reduceat(terms, starts) / total for terms in (squares, squares * deviations))
    shift = np.divide(third, 2 * second, out=np.zeros(len(total)), where=second > 0)
    radius = np.sqrt(second + shift**2)
    upper_fraction = np.divide(radius - shift, 2 * radius, out=np.full(len(total), 0.5), where=radius > 0)
    nodes = np.concatenate([mean + shift - radius, mean + shift + radius])
    return nodes, np.concatenate([total * (1 - upper_fraction), total * upper_fraction])


def _compute_gauss_rules(x: Array, weights: Array, sizes: Array) -> list[tuple[Array, Array]]:
    """Return, for each size n, the n weighted nodes that match 2n − 1 moments (Golub and Welsch 1969)."""
    total, scale = weights.sum(), np.abs(x).max()
    bordered = np.diag(np.append(0, x / scale))
    bordered[0, 1:] = bordered[1:, 0] = np.sqrt(np.maximum(weights, 0) / total)
    jacobi = linalg.hessenberg(bordered)[1:, 1:]
    decompositions = (np.linalg.eigh(jacobi[:size, :size]) for size in sizes)
    return [(nodes * scale, total * vectors[0] ** 2) for nodes, vectors in decompositions]


class SoftplusSum:
    """The sum as a function of α and β. The smaller |β| is, the fewer nodes give it to within the tolerance."""

    def __init__(self, x: Array, weights: Array) -> None:
        sizes = _RULE_SIZES[(len(x) > 2 * _RULE_SIZES) & np.isfinite(x).all()]
        rules, self._max_slopes = [(x, weights)], []
        if len(sizes):
            rules[:0] = _compute_gauss_rules(x, weights, sizes)
            # A rule's error falls geometrically with its size, at a rate set by the singularities at α + βx = ±iπ.
            rates = np.log(max(weights.sum(), 1) / _TOLERANCE) / (2 * sizes)
            self._max_slopes = (np.pi / (np.sinh(rates) * np.ptp(x) / 2)).tolist()
        self._rules = [(np.vander(nodes, 2, increasing=True), rule_weights) for nodes, rule_weights in rules]

    def _evaluate_batch(self, points: Array) -> Array:
        max_slope = np.fmax.reduce(abs(points[1]), initial=0) if self._max_slopes else 0
        design, weights = self._rules[bisect_left(self._max_slopes, max_slope)]
        logits = design.dot(points)
        # np.logaddexp is several times slower, and so is an exponential that underflows.
        terms = np.maximum(np.minimum(logits, _MAX_LOGIT), _MIN_LOGIT)
        np.exp(terms, terms)
        terms += _ONE
        return weights.dot(np.maximum(np.log(terms, terms), logits, out=terms))

    def __call__(self, alpha: Real, beta: Real) -> Array:
        broadcast = np.broadcast(alpha, beta)
        points = np.empty((2, *broadcast.shape))
        points[0], points[1] = alpha, beta
        points = points.reshape(2, -1)
        if broadcast.size <= _POINTS_PER_BATCH:
            return self._evaluate_batch(points).reshape(broadcast.shape)
        sums = np.empty(broadcast.size)
        order = np.argsort(np.abs(points[1])) if self._max_slopes else np.arange(broadcast.size)
        for indices in np.array_split(order, broadcast.size // _POINTS_PER_BATCH):
            sums[indices] = self._evaluate_batch(points.take(indices, 1))
        return sums.reshape(broadcast.shape)
