"""Stratified k-fold cross-validation of naive Bayes, in blocks of bounded size."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from explorer.core.arrays import Array, suppress_float_warnings
from explorer.core.execution import Progress
from explorer.stats.hypotheses import normalize_log_kernel
from explorer.stats.loss_matrix import ABSTAIN, LossMatrix
from explorer.topics.naive_bayes.classifier import Attribute, Classifier

BIN_COUNT = 10
# The most log probabilities (rows × classes) that one block holds.
BLOCK_SIZE = 250_000


def assign_stratified_folds(labels: Array, fold_count: int, seed: int) -> Array:
    """Return each row's fold. The rows are shuffled, sorted by class, and assigned to the folds in rotation."""
    order = np.random.default_rng(seed).permutation(len(labels))
    folds = np.empty(len(labels), int)
    folds[order[np.argsort(labels[order], kind="stable")]] = np.arange(len(labels)) % fold_count
    return folds


@dataclass(frozen=True, eq=False)
class HeldOutBlock:
    """Rows scored by a classifier that was fitted to the other folds.

    Attributes:
        duplicated_logs: The log likelihood of the attribute that `copies` duplicates.
        ruled_out_count: The number of rows for which every class had probability 0, and which use the prior instead.
    """

    labels: Array
    log_kernel: Array
    duplicated_logs: Array
    ruled_out_count: int

    def compute_posterior(self, copy_count: float) -> Array:
        """Return the posterior as (classes, rows), with `copy_count` extra copies of the duplicated attribute."""
        log_kernel = self.log_kernel + copy_count * self.duplicated_logs if copy_count else self.log_kernel
        return normalize_log_kernel(log_kernel)[0]


@dataclass(frozen=True, eq=False)
class Calibration:
    """Sums over rows, by bin of the probability given to the most probable class."""

    row_counts: Array
    confidence_sums: Array
    correct_counts: Array
    squared_error: float

    @classmethod
    def from_posterior(cls, labels: Array, posterior: Array) -> Calibration:
        """Return the sums for rows whose true classes are `labels`."""
        confidence, is_correct = posterior.max(axis=0), posterior.argmax(axis=0) == labels
        bins = np.minimum((confidence * BIN_COUNT + 1e-9).astype(int), BIN_COUNT - 1)
        error = np.square(posterior).sum() - 2 * posterior[labels, np.arange(len(labels))].sum() + len(labels)
        counts, confidences, corrects = (
            np.bincount(bins, terms, BIN_COUNT) for terms in (None, confidence, is_correct)
        )
        return cls(counts, confidences, corrects, float(error))

    def __add__(self, other: Calibration) -> Calibration:
        return Calibration(*(own + vars(other)[name] for name, own in vars(self).items()))

    @property
    def confidence(self) -> float:
        """The mean probability given to the most probable class."""
        return float(self.confidence_sums.sum() / self.row_counts.sum())

    @property
    def accuracy(self) -> float:
        """The fraction of rows whose most probable class is the true one."""
        return float(self.correct_counts.sum() / self.row_counts.sum())

    @property
    def brier_score(self) -> float:
        """The mean over rows of the squared error of the posterior."""
        return self.squared_error / int(self.row_counts.sum())

    def list_bins(self) -> list[tuple[int, float, float]]:
        """Return the row count, mean confidence and accuracy of each bin that has rows."""
        bins = zip(self.row_counts.tolist(), self.confidence_sums.tolist(), self.correct_counts.tolist(), strict=True)
        return [(count, confidence / count, correct / count) for count, confidence, correct in bins if count]


@dataclass(frozen=True, eq=False)
class Validation:
    """The outcome of a cross-validation.

    Attributes:
        confusion: Counts by truth and decision. The last column counts abstentions.
        baseline: The calibration without any copies of an attribute.
    """

    confusion: Array
    mean_loss: float
    calibration: Calibration
    baseline: Calibration
    ruled_out_count: int

    def to_report(self) -> dict[str, Any]:
        """Return the report field `validation`."""
        calibration = self.calibration
        return {
            "confusion": self.confusion[:, :-1].tolist(),
            "abstained": self.confusion[:, -1].tolist(),
            "mean_loss": self.mean_loss,
            "accuracy": calibration.accuracy,
            "confidence": calibration.confidence,
            "brier": calibration.brier_score,
            "calibration": [
                dict(zip(("n", "confidence", "accuracy"), row, strict=True)) for row in calibration.list_bins()
            ],
            "ruled_out": self.ruled_out_count,
        }


def summarize_blocks(blocks: Iterable[HeldOutBlock], copy_count: float, matrix: LossMatrix) -> Validation:
    """Return the validation of all `blocks`, holding only one of them at a time."""
    class_count = matrix.losses.shape[-1]
    confusion, ruled_out_count = np.zeros(class_count * (class_count + 1), int), 0
    calibration = baseline = Calibration(np.zeros(BIN_COUNT, int), np.zeros(BIN_COUNT), np.zeros(BIN_COUNT), 0.0)
    for block in blocks:
        posterior = block.compute_posterior(copy_count)
        decisions = np.ravel(matrix.decide(posterior))
        cells = block.labels * (class_count + 1) + np.where(decisions == ABSTAIN, class_count, decisions)
        confusion += np.bincount(cells, minlength=len(confusion))
        calibration += Calibration.from_posterior(block.labels, posterior)
        baseline = (
            baseline + Calibration.from_posterior(block.labels, block.compute_posterior(0))
            if copy_count
            else calibration
        )
        ruled_out_count += block.ruled_out_count
    counts = confusion.reshape(class_count, class_count + 1)
    return Validation(
        counts, float(np.ravel(matrix.compute_mean_loss(counts))[0]), calibration, baseline, ruled_out_count
    )


@dataclass(frozen=True, eq=False)
class CrossValidation:
    """A cross-validation that a worker process can run. A row with a frequency in `weights` counts as that many."""

    attributes: Sequence[Attribute]
    labels: Array
    weights: Array | None
    class_count: int
    fold_count: int
    seed: int
    smoothing: float
    duplicated_index: int

    def _iterate_blocks(self, progress: Progress | None) -> Iterator[HeldOutBlock]:
        indices = np.arange(len(self.labels))
        if self.weights is not None:
            indices = np.repeat(indices, self.weights.astype(int))
        folds, done_count = assign_stratified_folds(self.labels[indices], self.fold_count, self.seed), 0
        block_rows = max(BLOCK_SIZE // max(self.class_count, len(self.attributes) // 10), 1)
        for fold in range(folds.max() + 1):
            classifier = Classifier.fit(self.attributes, self.labels, self.class_count, rows=indices[folds != fold])
            log_prior, test_rows = classifier.compute_log_prior(self.smoothing), indices[folds == fold]
            for start in range(0, len(test_rows), block_rows):
                rows = test_rows[start : start + block_rows]
                cases = [attribute.values[rows] for attribute in self.attributes]
                logs = classifier.compute_log_kernel(cases, self.smoothing)
                is_ruled_out, index = np.isneginf(logs).all(axis=0), self.duplicated_index
                duplicated_logs = classifier.likelihoods[index].compute_logs(cases[index], self.smoothing)
                yield HeldOutBlock(
                    self.labels[rows],
                    np.where(is_ruled_out, log_prior, logs),
                    np.where(is_ruled_out, 0, duplicated_logs),
                    int(is_ruled_out.sum()),
                )
                done_count += len(rows)
                if progress:
                    progress(done_count / len(indices))

    def score_rows(self, progress: Progress | None) -> HeldOutBlock:
        """Return the scores of all rows as one block. Use it only if they fit in BLOCK_SIZE."""
        with suppress_float_warnings():
            blocks = list(self._iterate_blocks(progress))
        return HeldOutBlock(
            np.concatenate([block.labels for block in blocks]),
            np.hstack([block.log_kernel for block in blocks]),
            np.hstack([block.duplicated_logs for block in blocks]),
            sum(block.ruled_out_count for block in blocks),
        )

    def summarize(self, copy_count: float, matrix: LossMatrix, progress: Progress | None) -> Validation:
        """Return the validation, in memory that does not grow with rows × classes."""
        with suppress_float_warnings():
            return summarize_blocks(self._iterate_blocks(progress), copy_count, matrix)
