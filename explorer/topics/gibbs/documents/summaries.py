"""What is computed from all the draws of a document run. Both functions are jobs for an Executor."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from explorer.core.arrays import Array
from explorer.core.execution import Progress
from explorer.topics.gibbs.documents.model import DocumentModel, split_into_blocks
from explorer.topics.gibbs.documents.relabeling import (
    apply_permutations,
    find_permutations,
    sort_classes_by_appearance,
)
from explorer.topics.gibbs.documents.runner import DocumentRun
from explorer.topics.gibbs.monitoring import track_progress

_DISTINCTIVE_WORD_COUNT = 8


@dataclass(frozen=True, eq=False)
class Alignment:
    """The relabelling of a run's draws, and the exact answers under the same relabelling.

    Attributes:
        permutations: The permutation of each labelling, as (sweeps + 1, chains, classes).
        exact_probabilities: Each unlabelled document's class probabilities, if the labellings can be enumerated.
        exact_log_joint: The posterior mean of the log joint probability, or NaN if they cannot.
    """

    permutations: Array
    exact_probabilities: Array | None
    exact_log_joint: float


def align_draws(run: DocumentRun, is_relabeled: bool, progress: Progress | None) -> Alignment:
    """Return the alignment of `run`. Its permutations are identities unless `is_relabeled`."""
    model, (sweep_count, chain_count, document_count) = run.model, run.labels.shape
    best_draw = run.labels[np.unravel_index(run.log_joint.argmax(), run.log_joint.shape)]
    pivot = sort_classes_by_appearance(model, best_draw)
    permutations: Array = np.tile(np.arange(model.class_count, dtype=np.int8), (sweep_count, chain_count, 1))
    if is_relabeled:
        labellings = run.labels.reshape(sweep_count * chain_count, document_count)
        permutations = find_permutations(model, labellings, pivot, progress).reshape(permutations.shape)
    if model.enumeration is None:
        return Alignment(permutations, None, np.nan)
    labellings, log_joint = model.enumeration
    if is_relabeled:
        labellings = apply_permutations(labellings, find_permutations(model, labellings, pivot))
    weights = special.softmax(log_joint)
    exact = np.column_stack([weights @ (labellings == label) for label in range(model.class_count)])
    return Alignment(permutations, exact, float(weights @ log_joint))


@dataclass(frozen=True, eq=False)
class LabelSummary:
    """The relabelled draws after burn-in, in summary.

    Attributes:
        posterior: The class frequencies over all chains, as (unlabelled documents, classes).
        disagreements: For each unlabelled document, the variance of its frequencies between chains, over all classes.
        distinctive_words: For each class, some words' indices, each with the ratio of its probability in that class to
            that in the other classes.
    """

    posterior: Array
    disagreements: Array
    distinctive_words: list[list[tuple[int, float]]]


def _find_distinctive_words(model: DocumentModel, counts: Array, total_counts: Array) -> list[tuple[int, float]]:
    """Rank words by their term in the Kullback–Leibler divergence, so that a word used once does not lead."""
    inside, outside = (part + model.word_prior for part in (counts, np.maximum(total_counts - counts, 0)))
    inside, outside = (part / part.sum() for part in (inside, outside))
    ratios = inside / outside
    ranking = np.argsort(-inside * np.log(ratios), kind="stable")[:_DISTINCTIVE_WORD_COUNT]
    return [(int(word), float(ratios[word])) for word in ranking if ratios[word] > 1]


def summarize_labels(
    model: DocumentModel, labels: Array, permutations: Array, progress: Progress | None
) -> LabelSummary:
    """Summarise `labels`, shaped (sweeps, chains, unlabelled documents), each relabelled by one of `permutations`."""
    blocks, classes = split_into_blocks(len(labels), labels[0].size), range(model.class_count)
    # Each of the two loops reports half of the progress.
    frequencies = np.zeros((model.class_count, *labels.shape[1:]))
    for block in track_progress(blocks, progress and (lambda fraction: progress(fraction / 2))):
        relabelled = apply_permutations(labels[block], permutations[block])
        for label in classes:
            frequencies[label] += (relabelled == label).sum(axis=0, dtype=np.int32)
    frequencies /= len(labels)
    posterior, disagreements = frequencies.mean(axis=1).T, np.sum([part.var(axis=0) for part in frequencies], axis=0)
    total_counts = model.words.sum(axis=0)
    distinctive_words = [
        _find_distinctive_words(
            model, model.labeled_counts[label] + model.unlabeled_words.T @ posterior[:, label], total_counts
        )
        for label in track_progress(classes, progress and (lambda fraction: progress((1 + fraction) / 2)))
    ]
    return LabelSummary(posterior, disagreements, distinctive_words)
