"""Naive Bayes with categorical and continuous attributes. Every result has one row for each class."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from explorer.core.arrays import Array, Real
from explorer.core.number_text import serialize_number
from explorer.data.labels import MISSING_CODE
from explorer.stats.distributions.continuous import Beta

# A class whose values are all equal gets this fraction of the smallest standard deviation of another class.
CONSTANT_SD_FRACTION = 0.01
# Keeps the square of a z-score finite.
_MAX_Z_SCORE = 1e150


@dataclass(frozen=True, eq=False)
class Attribute:
    """A column of numbers, NaN where missing; or, with `levels`, of indices into them, MISSING_CODE where missing."""

    name: str
    values: Array
    levels: tuple[str, ...] = ()

    def format_value(self, row: int) -> str:
        """Return the value at the index `row` as text, which is empty for a missing value."""
        value = self.values[row]
        if self.levels:
            return "" if value == MISSING_CODE else self.levels[value]
        return "" if np.isnan(value) else serialize_number(value)

    def take_rows(self, rows: Array) -> Attribute:
        """Return the attribute with only the `rows`, given as indices or as a mask."""
        return Attribute(self.name, self.values[rows], self.levels)


def _add_class_axis(smoothing: Real) -> Array:
    return np.asarray(smoothing, float)[..., None]


def _count_codes(codes: Array, weights: Array | None, size: int) -> Array:
    return np.bincount(codes, weights, size).astype(np.int64)


@dataclass(frozen=True, eq=False)
class CategoricalLikelihood:
    """The `counts` of each level in each class, as (classes, levels)."""

    counts: Array

    @classmethod
    def fit(cls, attribute: Attribute, labels: Array, class_count: int, weights: Array | None) -> Self:
        """Count the levels of `attribute` by class."""
        width = len(attribute.levels) + 1
        counts = _count_codes(labels * width + (attribute.values + 1), weights, class_count * width)
        return cls(counts.reshape(class_count, width)[:, 1:])

    @property
    def known_counts(self) -> Array:
        """The number of values in each class that are not missing."""
        return self.counts.sum(axis=1)

    @property
    def is_seen(self) -> Array:
        """Whether each level occurs in any class."""
        return self.counts.sum(axis=0) > 0

    def compute_logs(self, codes: Array, smoothing: Real) -> Array:
        """Return the log likelihood of each of `codes`; 0, which leaves it out, for a missing or unseen value."""
        level_count, totals, is_seen = self.counts.shape[1], self.known_counts[:, None], self.is_seen
        if len(codes) > level_count + 1:
            return self.compute_logs(np.r_[:level_count, MISSING_CODE], smoothing).take(codes, axis=-1)
        # A class with no known value is uniform under any smoothing, and so in the limit of none.
        pseudo_count = np.where(totals == 0, 1, _add_class_axis(smoothing))
        probabilities = (self.counts[:, codes] + pseudo_count) / (totals + pseudo_count * is_seen.sum())
        return np.where((codes != MISSING_CODE) & is_seen[codes], np.log(probabilities), 0)

    def compute_marginal(self, label: int, code: int, smoothing: Real) -> Beta:
        """Return the marginal of the Dirichlet posterior for one probability. Its mean is the smoothed estimate."""
        count = self.counts[label, code]
        return Beta(count + smoothing, self.known_counts[label] - count + smoothing * (self.is_seen.sum() - 1))


@dataclass(frozen=True, eq=False)
class NormalLikelihood:
    """Each class's normal. `sd` is all NaN if the attribute never varies.

    A standard deviation that cannot be estimated gets a substitute that scales with the column: units do not matter.
    """

    known_counts: Array
    mean: Array
    sd: Array
    is_constant: Array

    @classmethod
    def fit(cls, attribute: Attribute, labels: Array, class_count: int, weights: Array | None) -> Self:
        """Estimate the mean and the n-1 standard deviation of `attribute` by class."""
        values = attribute.values
        if (is_missing := np.isnan(values)).any():
            values, labels = values[~is_missing], labels[~is_missing]
            weights = None if weights is None else weights[~is_missing]
        counts = _count_codes(labels, weights, class_count)
        if not len(values) or not (unit := np.ptp(values)):
            return cls(counts, np.full(class_count, np.nan), np.full(class_count, np.nan), np.zeros(class_count, bool))

        def sum_by_class(terms: Array) -> Array:
            return np.bincount(labels, terms if weights is None else terms * weights, class_count)

        # Measured from one of its own values, a constant class has a scatter of exactly zero.
        origins = np.zeros(class_count)
        origins[labels] = values
        offsets = (values - origins.take(labels)) / unit
        shifts = sum_by_class(offsets) / counts
        scatter = sum_by_class(np.square(offsets - shifts.take(labels)))
        mean, sd, varies = origins + unit * shifts, np.sqrt(scatter / (counts - 1)), scatter > 0
        is_constant = ~varies & (counts > 1)
        if not varies.all():
            overall_mean = np.average(values, weights=weights)
            overall_sd = np.sqrt(sum_by_class(np.square((values - overall_mean) / unit)).sum() / (counts.sum() - 1))
            pooled_sd = np.sqrt(scatter.sum() / np.maximum(counts - 1, 0).sum()) if varies.any() else overall_sd
            narrow_sd = CONSTANT_SD_FRACTION * (sd[varies].min() if varies.any() else overall_sd)
            sd = np.select([varies, is_constant, counts == 1], [sd, narrow_sd, pooled_sd], overall_sd)
            mean = np.where(counts > 0, mean, overall_mean)
        return cls(counts, mean, unit * sd, is_constant)

    def compute_logs(self, values: Array, smoothing: Real = 0) -> Array:
        """Return the log density at each of `values`; 0, which leaves it out, for a missing value."""
        logs = (values[..., None, :] - self.mean[:, None]) / self.sd[:, None]
        np.square(np.clip(logs, -_MAX_Z_SCORE, _MAX_Z_SCORE, out=logs), out=logs)
        logs *= -0.5
        logs -= np.log(self.sd[:, None] * np.sqrt(2 * np.pi))
        logs[np.isnan(logs)] = 0
        return logs


@dataclass(frozen=True, eq=False)
class Classifier:
    """The size of each class, and the likelihood of each attribute."""

    class_sizes: Array
    likelihoods: tuple[CategoricalLikelihood | NormalLikelihood, ...]

    @classmethod
    def fit(
        cls,
        attributes: Sequence[Attribute],
        labels: Array,
        class_count: int,
        weights: Array | None = None,
        rows: Array | None = None,
    ) -> Self:
        """Fit to the `rows`, or to all. `weights` are the frequencies of those rows."""
        labels = labels if rows is None else labels[rows]
        likelihoods = (
            (CategoricalLikelihood if attribute.levels else NormalLikelihood).fit(
                attribute if rows is None else attribute.take_rows(rows), labels, class_count, weights
            )
            for attribute in attributes
        )
        return cls(_count_codes(labels, weights, class_count), tuple(likelihoods))

    def compute_log_prior(self, smoothing: Real) -> Array:
        """Return the log of the smoothed class frequencies, as a column."""
        pseudo_count, sizes = _add_class_axis(smoothing), self.class_sizes
        return np.log((sizes[:, None] + pseudo_count) / (sizes.sum() + pseudo_count * len(sizes)))

    def compute_log_kernel(self, cases: Sequence[Array], smoothing: Real) -> Array:
        """Return the log prior plus the log likelihood of each case. `cases` holds the values of each attribute."""
        total = self.compute_log_prior(smoothing)
        for likelihood, values in zip(self.likelihoods, cases, strict=True):
            total = total + likelihood.compute_logs(values, smoothing)
        return total


def subtract_maximum(logs: Array) -> Array:
    """Return `logs` less their maximum over classes, so that a huge term that all share does not round others away."""
    return logs - np.nan_to_num(logs.max(axis=-2, keepdims=True), neginf=0)
