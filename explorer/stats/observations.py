"""Sufficient statistics, and the kinds of value that a model can observe."""

from dataclasses import dataclass, field, replace
from enum import Enum
from functools import cached_property
from typing import Self

import numpy as np
from scipy import special

from explorer.core.arrays import Array, Real
from explorer.core.parameters import MAX_COUNT, MAX_MAGNITUDE

# Repeated observations are shuffled singly up to about this many, and in blocks beyond it.
_MAX_SHUFFLED_BLOCKS = 100_000
_SHUFFLE_SEED = 0


class DataKind(Enum):
    """The set of values that one observation can take."""

    BINARY = "binary"
    COUNT = "count"
    TIME = "time"
    REAL = "real"
    CATEGORY = "category"
    PAIR = "pair"  # a real value with its predictor

    @property
    def is_discrete(self) -> bool:
        """Whether the values are integers."""
        return self in (DataKind.BINARY, DataKind.COUNT)

    def allows(self, values: Array) -> Array:
        """Return whether each of `values` is a valid observation of this kind."""
        low = -MAX_MAGNITUDE if self is DataKind.REAL else 0
        high = {DataKind.BINARY: 1, DataKind.COUNT: MAX_COUNT}.get(self, MAX_MAGNITUDE)
        is_in_range = (values >= low) & (values <= high)
        return is_in_range & (values == np.floor(values)) if self.is_discrete else is_in_range


@dataclass(frozen=True)
class PredictorSums:
    """Sums of u = x − centre, where the centre is the mean of x in the whole sample."""

    centre: float
    total: Real
    squares: Real
    products: Real  # of u with the observations' deviations from their mean


@dataclass(frozen=True)
class SufficientStatistics:
    """The statistics of a sample that any of the conjugate models needs.

    Attributes:
        scatter: The sum of squared deviations from the mean.
        log_factorials: The sum of log x!, less that of x·log(relative exposure). NaN if only a summary is known.
        counts: The count of each category.
        relative_exposure: The total exposure in units of the whole sample's mean exposure. None means `n`.
    """

    n: Real
    total: Real
    scatter: Real = 0.0
    log_factorials: Real = np.nan
    largest: Real = 0.0
    counts: dict[str, Real] = field(default_factory=dict, hash=False)
    predictor: PredictorSums | None = None
    relative_exposure: Real = None

    @property
    def mean(self) -> Real:
        """The sample mean, or 0 for an empty sample."""
        return self.total / np.maximum(self.n, 1)

    @property
    def sd(self) -> Real:
        """The sample standard deviation with divisor n − 1, or 0 for fewer than two observations."""
        return np.sqrt(self.scatter / np.maximum(self.n - 1, 1))

    def resize(self, n: Real) -> SufficientStatistics:
        """Return the statistics of a sample of size `n` with the same mean and mean square."""
        ratio = n / np.maximum(self.n, 1)
        return SufficientStatistics(
            n, self.total * ratio, self.scatter * ratio, largest=np.where(n > 0, self.largest, 0)
        )

    def interpolate_first(self, seen: Real, kind: DataKind) -> SufficientStatistics:
        """Return the statistics of the first `seen` observations, if the total and the counts accrue evenly."""
        n = np.minimum(seen, self.n)
        partial = self.resize(n)
        scatter = self.scatter * np.maximum(n - 1, 0) / np.maximum(self.n - 1, 1)
        counts, remaining_n, remaining_seen = {}, self.n, n
        for name, count in self.counts.items():
            counts[name] = np.round(count * remaining_seen / np.maximum(remaining_n, 1))
            remaining_n, remaining_seen = remaining_n - count, remaining_seen - counts[name]
        total = np.round(partial.total) if kind.is_discrete else partial.total
        return replace(partial, total=total, scatter=scatter, counts=counts)

    def add_observation(self, value: float) -> SufficientStatistics:
        """Return the statistics of this sample extended by `value`."""
        scatter = self.scatter + (value - self.mean) ** 2 * self.n / (self.n + 1)
        return SufficientStatistics(self.n + 1, self.total + value, scatter, largest=max(self.largest, value))


@dataclass(frozen=True, eq=False)
class Observations:
    """A sample as rows.

    Attributes:
        weights: How many times each row occurred. Rows that occurred more than once have no order of arrival.
        skipped: The number of rows omitted for an empty cell.
        categories: The names of the categories, if `values` are indices into them.
        x: The predictor of each row.
        exposures: The exposure of each row.
    """

    values: Array
    weights: Array
    skipped: int = 0
    categories: tuple[str, ...] = ()
    x: Array | None = None
    exposures: Array | None = None

    @classmethod
    def from_values(cls, values: Array, skipped: int = 0) -> Self:
        """Return the sample in which each of `values` occurred once."""
        return cls(values, np.ones(len(values)), skipped)

    @cached_property
    def n(self) -> float:
        """The sample size."""
        return float(self.weights.sum())

    @cached_property
    def centre(self) -> float:
        """The mean of the predictor, or 0 without one."""
        return float(self.x @ self.weights / self.n) if self.x is not None and self.n else 0.0

    @cached_property
    def mean_exposure(self) -> float:
        """The mean of `exposures`, or 1 without them."""
        return float(self.exposures @ self.weights / self.n) if self.exposures is not None and self.n else 1.0

    def shuffle_rows(self) -> Observations:
        """Return the same sample in a fixed pseudo-random order, with repeated rows split up."""
        block_counts = np.minimum(self.weights, max(_MAX_SHUFFLED_BLOCKS // max(len(self.weights), 1), 1)).astype(int)
        rows = np.repeat(np.arange(len(self.weights)), block_counts)
        block_indices = np.arange(len(rows)) - (np.cumsum(block_counts) - block_counts)[rows]
        quotients, remainders = np.divmod(self.weights[rows], block_counts[rows])
        weights = np.where(block_indices < remainders, quotients + 1, quotients)
        order = np.random.default_rng(_SHUFFLE_SEED).permutation(len(rows))
        x, exposures = (None if column is None else column[rows[order]] for column in (self.x, self.exposures))
        return replace(self, values=self.values[rows[order]], weights=weights[order], x=x, exposures=exposures)

    @cached_property
    def _shuffled(self) -> Observations | None:
        return self.shuffle_rows() if (self.weights > 1).any() else None

    @property
    def in_arrival_order(self) -> Observations:
        """The sample in the order in which `summarize_first` takes it."""
        return self._shuffled or self

    @cached_property
    def _terms_and_prefix_sums(self) -> tuple[Array, Array]:
        values = np.append(self.values, 0)
        # Squares are taken about the first value, so that a large offset causes no cancellation.
        shifted = values - values[0]
        terms = [np.ones(len(values)), values, shifted, shifted**2, special.gammaln(np.abs(values) + 1)]
        if self.x is not None:
            offsets = np.append(self.x - self.centre, 0)
            terms += [offsets, offsets**2, offsets * shifted]
        elif self.exposures is not None:
            relative_exposures = np.append(self.exposures / self.mean_exposure, 0)
            terms[4] -= special.xlogy(values, relative_exposures)
            terms.append(relative_exposures)
        term_array = np.array(terms)
        sums = np.zeros_like(term_array)
        np.cumsum(term_array[:, :-1] * self.weights, axis=1, out=sums[:, 1:])
        return term_array, sums

    @cached_property
    def _running_maxima(self) -> Array:
        return np.maximum.accumulate(np.append(0, self.values))

    @cached_property
    def _category_counts(self) -> list[tuple[Array, Array]]:
        """For each category, the knots of its count as a piecewise linear function of the number seen."""
        offsets, order = self._terms_and_prefix_sums[1][0], np.argsort(self.values, kind="stable")
        polylines = []
        for rows in np.split(order, np.searchsorted(self.values[order], np.arange(1, len(self.categories)))):
            counts = np.cumsum(self.weights[rows])
            knots = np.array([[offsets[rows], offsets[rows + 1]], [counts - self.weights[rows], counts]])
            polylines.append((np.append(0, knots[0].T), np.append(0, knots[1].T)))
        return polylines

    @cached_property
    def _whole_sample_statistics(self) -> SufficientStatistics:
        """The statistics without prefix sums, which for a large file take longer than reading it."""
        values, weights = self.values, self.weights
        shifted = values - values[0]
        shifted -= shifted @ weights / self.n
        scatter, largest = np.square(shifted, out=shifted) @ weights, np.maximum(values.max(), 0)
        # Only counts have factorials. 0! and 1! add nothing, and a lookup table is faster than one call per row.
        if values[0] % 1:
            log_factorials = np.nan
        elif largest <= 1:
            log_factorials = 0.0
        elif values.min() >= 0 and largest <= len(values) and ((counts := values.astype(int)) == values).all():
            frequencies = np.bincount(counts, weights)
            log_factorials = frequencies @ special.gammaln(np.arange(len(frequencies)) + 1)
        else:
            log_factorials = special.gammaln(np.abs(values) + 1) @ weights
        return SufficientStatistics(np.float64(self.n), values @ weights, scatter, np.float64(log_factorials), largest)

    def _read_prefix_sums(self, seen: Real) -> SufficientStatistics:
        terms, sums = self._terms_and_prefix_sums
        seen = np.minimum(seen, self.n)
        row = np.searchsorted(sums[0], seen, side="right") - 1
        n, total, shifted, squares, log_factorials, *extra = sums[:, row] + (seen - sums[0, row]) * terms[:, row]
        shift = shifted / np.maximum(n, 1)
        return SufficientStatistics(
            n,
            total,
            np.maximum(squares - shifted * shift, 0),
            log_factorials,
            self._running_maxima[np.where(seen > sums[0, row], row + 1, row)],
            {name: np.interp(seen, *self._category_counts[index]) for index, name in enumerate(self.categories)},
            None if self.x is None else PredictorSums(self.centre, extra[0], extra[1], extra[2] - shift * extra[0]),
            None if self.exposures is None else extra[0],
        )

    def summarize_first(self, seen: Real) -> SufficientStatistics:
        """Return the statistics of the first `seen` observations, in time that does not grow with the sample."""
        if np.ndim(seen) or seen < self.n:
            return self.in_arrival_order._read_prefix_sums(seen)
        if self.n and self.x is None and self.exposures is None and not self.categories:
            return self._whole_sample_statistics
        return self._read_prefix_sums(seen)
