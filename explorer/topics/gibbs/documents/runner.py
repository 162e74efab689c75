"""Runs a document sampler, and replays the update of any one document."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy import special

from explorer.core.arrays import Array
from explorer.core.execution import Progress
from explorer.topics.gibbs.documents.model import UNKNOWN, DocumentModel, sum_counts_by_class
from explorer.topics.gibbs.documents.sweeps import (
    SWEEPS,
    build_count_table,
    compute_log_predictive,
    draw_log_word_probabilities,
)
from explorer.topics.gibbs.monitoring import track_progress

SWAP_INTERVAL = 10


@dataclass(frozen=True)
class LabelUpdate:
    """The first chain's update of one document. The last four arrays have a row for each class.

    Attributes:
        words: The document's distinct words, each of which it uses `word_counts` times.
        other_counts: The counts of those words in the other documents.
        other_sizes: The number of other documents.
        log_likelihoods: log p(the document's words | class).
        probabilities: The full conditional of the label.
    """

    old_label: int
    new_label: int
    words: Array
    word_counts: Array
    other_counts: Array
    other_sizes: Array
    log_likelihoods: Array
    probabilities: Array


def _create_sweep_rng(seed: int, step: int) -> Generator:
    """Return the generator of one sweep, so that the sweep can be replayed alone."""
    return np.random.default_rng([seed, step])


@dataclass(frozen=True, eq=False)
class DocumentRun:
    """The draws of a run.

    Attributes:
        labels: The labellings as (sweeps + 1, chains, unlabelled documents). The first entry is the start.
        log_joint: Their log joint probabilities, as (sweeps + 1, chains).
        swaps: The permutation with which the first chain began a sweep, by sweep, where it accepted one.
    """

    model: DocumentModel
    sweep_name: str
    seed: int
    labels: Array
    log_joint: Array
    swaps: dict[int, Array]

    def _add_known_labels(self, labelling: Array) -> Array:
        labels = self.model.labels.copy()
        labels[self.model.unlabelled] = labelling
        return labels

    def replay_update(self, step: int, document: int) -> LabelUpdate:
        """Return the update in sweep `step`, counted from 1. A labelled document is scored, but keeps its label."""
        model, row = self.model, self.model.words[[document]]
        permutation = self.swaps.get(step, np.arange(model.class_count))
        old_labels = self._add_known_labels(permutation[self.labels[step - 1, 0]])
        new_labels = self._add_known_labels(self.labels[step, 0])
        other_labels = np.concatenate([new_labels[:document], [UNKNOWN], old_labels[document + 1 :]])
        counts = sum_counts_by_class(model.words.T, other_labels[None], model.class_count)[0]
        sizes = np.bincount(other_labels[other_labels != UNKNOWN], minlength=model.class_count)
        if self.sweep_name == "sampled":
            initial_counts = sum_counts_by_class(model.words.T, old_labels[None], model.class_count)[0]
            log_theta = draw_log_word_probabilities(model, initial_counts, _create_sweep_rng(self.seed, step))
            log_likelihoods = log_theta[:, row.indices] @ row.data
        else:
            entries = model.build_document(document)
            log_likelihoods = compute_log_predictive(model, entries, build_count_table(counts, sizes)[entries.rows])
        return LabelUpdate(
            int(old_labels[document]),
            int(new_labels[document]),
            row.indices,
            row.data,
            counts[:, row.indices],
            sizes,
            log_likelihoods,
            special.softmax(model.log_sizes[sizes] + log_likelihoods),
        )

    def replay_updates(self, steps: Sequence[int], document: int, progress: Progress | None) -> dict[int, LabelUpdate]:
        """Return the update of `document` in each of `steps`."""
        return {step: self.replay_update(step, document) for step in track_progress(steps, progress)}


def _swap_classes(model: DocumentModel, labels: Array, counts: Array, log_joint: Array, rng: Generator) -> Array | None:
    """Propose to exchange the unlabelled documents of two classes. Return the first chain's accepted permutation.

    Single-document updates cannot repair a chain that has the right partition with the classes exchanged.
    """
    permutations = np.tile(np.arange(model.class_count, dtype=labels.dtype), (len(labels), 1))
    for permutation in permutations:
        pair = rng.permutation(model.class_count)[:2]
        permutation[pair] = pair[::-1]
    chains = np.arange(len(labels))[:, None]
    new_labels = permutations[chains, labels]
    new_counts = model.labeled_counts + (counts - model.labeled_counts)[chains, permutations]
    is_accepted = np.log(rng.random(len(labels))) < model.compute_log_joint(new_labels, new_counts) - log_joint
    labels[is_accepted], counts[is_accepted] = new_labels[is_accepted], new_counts[is_accepted]
    return permutations[0] if is_accepted[0] else None


def run_document_sampler(
    model: DocumentModel,
    sweep_name: str,
    chain_count: int,
    step_count: int,
    seed: int,
    progress: Progress | None = None,
) -> DocumentRun:
    """Run `step_count` sweeps of `SWEEPS[sweep_name]` from random labellings."""
    if progress:
        # The time to the next report lets an executor move a large job before its first sweep.
        progress(0)
    rng = _create_sweep_rng(seed, 0)
    labels = rng.integers(model.class_count, size=(chain_count, len(model.unlabelled)), dtype=np.int8)
    counts, swaps = model.compute_counts(labels), {}
    history, log_joint = np.empty((step_count + 1, *labels.shape), np.int8), np.empty((step_count + 1, chain_count))
    history[0], log_joint[:] = labels, model.compute_log_joint(labels, counts)
    for step in range(1, step_count + 1 if len(model.unlabelled) else 0):
        if progress:
            progress((step - 1) / step_count)
        if step % SWAP_INTERVAL == 0 and model.labeled_sizes.any():
            permutation = _swap_classes(model, labels, counts, log_joint[step - 1], rng)
            if permutation is not None:
                swaps[step] = permutation
        SWEEPS[sweep_name](model, labels, counts, _create_sweep_rng(seed, step))
        history[step], log_joint[step] = labels, model.compute_log_joint(labels, counts)
    return DocumentRun(model, sweep_name, seed, history, log_joint, swaps)
