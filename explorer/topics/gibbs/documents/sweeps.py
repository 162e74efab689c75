"""One sweep over the unlabelled documents, in two ways. Both update `labels` and `counts` in place.

A class is drawn as the argmax of its log score plus Gumbel noise, which needs no normalisation.
"""

import numpy as np
from numpy.random import Generator
from scipy import special

from explorer.core.arrays import Array
from explorer.topics.gibbs.documents.model import (
    Document,
    DocumentModel,
    encode_one_hot,
    split_into_blocks,
    sum_counts_by_class,
)


def _draw_gumbel(rng: Generator, shape: tuple[int, ...]) -> Array:
    return -np.log(rng.standard_exponential(shape))


def draw_log_word_probabilities(model: DocumentModel, counts: Array, rng: Generator) -> Array:
    """Draw log θ for each class from its Dirichlet conditional. The first chain's does not depend on the others."""
    gammas = rng.standard_gamma(counts + model.word_prior)
    np.maximum(gammas, 1e-300, out=gammas)
    gammas /= gammas.sum(axis=-1, keepdims=True)
    return np.log(gammas, out=gammas)


def relabel_sequentially(model: DocumentModel, labels: Array, scores: Array) -> Array:
    """Give each document in turn its best class, counting the new labels before it and the old ones after it.

    A loop over documents would be slow, so this is a fixed-point iteration over all of them. Each pass fixes at least
    one more document, so it ends on exactly the loop's result, usually within three passes.
    """
    old_members = encode_one_hot(labels, model.class_count).astype(np.int32)
    other_sizes = model.compute_sizes(labels)[:, :, None] - old_members
    sizes = other_sizes
    while True:
        new_labels = np.asarray((scores + model.log_sizes.take(sizes)).argmax(axis=1), labels.dtype)
        if np.array_equal(new_labels, labels):
            return new_labels
        changes = encode_one_hot(new_labels, model.class_count) - old_members
        labels, sizes = new_labels, other_sizes + changes.cumsum(axis=2) - changes


def _draw_log_likelihoods(model: DocumentModel, counts: Array, rng: Generator) -> Array:
    """Draw the word probabilities, and return the log likelihoods as (chains, classes, unlabelled documents)."""
    log_probabilities = draw_log_word_probabilities(model, counts, rng).reshape(-1, counts.shape[2])
    return np.asarray(model.unlabeled_words @ log_probabilities.T).T.reshape(*counts.shape[:2], -1)


def _draw_labels(model: DocumentModel, labels: Array, counts: Array, log_likelihoods: Array, rng: Generator) -> None:
    new_labels = relabel_sequentially(model, labels, _draw_gumbel(rng, log_likelihoods.shape) + log_likelihoods)
    changed = np.flatnonzero((new_labels != labels).any(axis=0))
    if len(changed) > labels.shape[1] // 8:
        counts[:] = model.compute_counts(new_labels)
    elif len(changed):
        words = model.unlabeled_words[changed].T
        counts += sum_counts_by_class(words, new_labels[:, changed], model.class_count)
        counts -= sum_counts_by_class(words, labels[:, changed], model.class_count)
    labels[:] = new_labels


def sweep_uncollapsed(model: DocumentModel, labels: Array, counts: Array, rng: Generator) -> None:
    """Draw the word probabilities, and then each label given them."""
    blocks = model.split_chains(len(labels))
    # All word probabilities are drawn before any label, so that the draws do not depend on the blocks.
    log_likelihoods = [_draw_log_likelihoods(model, counts[chains], rng) for chains in blocks]
    for chains, block_log_likelihoods in zip(blocks, log_likelihoods, strict=True):
        _draw_labels(model, labels[chains], counts[chains], block_log_likelihoods, rng)


def compute_log_predictive(model: DocumentModel, document: Document, other_counts: Array) -> Array:
    """Return log p(the document's words | each class's other documents), with the word probabilities integrated out.

    `other_counts` holds the document's rows of a count table.
    """
    total = other_counts[-2] + model.total_word_prior
    token_counts = other_counts.take(document.token_rows, 0) + document.repeat_counts
    log_numerator = np.add.reduce(model.log_counts.take(token_counts))
    return np.asarray(log_numerator + special.gammaln(total) - special.gammaln(total + len(document.token_rows)))


def build_count_table(counts: Array, sizes: Array) -> Array:
    """Return a table with a column for each class of each chain, and rows as described by Document."""
    table = np.empty((counts.shape[-1] + 2, sizes.size), np.intp)
    table[:-2], table[-2], table[-1] = counts.reshape(sizes.size, -1).T, counts.sum(axis=-1).ravel(), sizes.ravel()
    return table


def sweep_collapsed(model: DocumentModel, labels: Array, counts: Array, rng: Generator) -> None:
    """For each document: remove its counts, score each class, draw one, and add the counts to it."""
    chain_count, class_count, _ = counts.shape
    table = build_count_table(counts, model.compute_sizes(labels))
    identity, new_labels = np.identity(class_count, np.intp), []
    for block in split_into_blocks(labels.shape[1], chain_count * class_count):
        members = identity.take(labels[:, block].T, 0).reshape(-1, chain_count * class_count)
        noises = _draw_gumbel(rng, members.shape)
        documents = model.iterate_unlabelled_documents(block)
        for document, membership, noise in zip(documents, members, noises, strict=True):
            other_counts = table.take(document.rows, 0) - document.amounts * membership
            scores = model.log_sizes.take(other_counts[-1]) + compute_log_predictive(model, document, other_counts)
            new_labels.append((scores + noise).reshape(chain_count, class_count).argmax(axis=1))
            table[document.rows] = other_counts + document.amounts * identity.take(new_labels[-1], 0).ravel()
    labels.T[:], counts[:] = new_labels, table[:-2].T.reshape(counts.shape)


# By the value of the link key `words`.
SWEEPS = {"integrated": sweep_collapsed, "sampled": sweep_uncollapsed}
